"""Conjugate and exponential families."""
