"""Large hyperparameter studies of immune and evolutionary classifiers."""

__version__ = "0.1.0"
