"""A compiled Stan program, and its log density for some data."""
