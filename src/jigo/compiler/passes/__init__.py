"""Rewrites of the IR that leave its results as they are."""
