"""Maxima of a density: the estimates MLE and MAP, and the modes from which other methods start."""
