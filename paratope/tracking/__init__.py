"""The study store, which is the truth, and its mirror in MLflow."""
