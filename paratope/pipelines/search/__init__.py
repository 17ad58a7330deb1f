"""Asks samplers for points, has them computed, and stores the trials."""
