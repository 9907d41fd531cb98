"""Differential equations, algebraic equations and integrals, staged around a user's function."""
