"""Runs fits, in this process or on Ray."""
