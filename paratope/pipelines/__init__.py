"""From a study file to trials on Ray, and from stored trials to exports and reports."""
