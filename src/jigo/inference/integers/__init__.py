"""Sampling and coordinate ascent for integer parameters."""
