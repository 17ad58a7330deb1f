"""What the methods have in common: compiled kernels, parameters, preprocessing, distances and voting."""
