"""Gibbs sampling: exact draws from conjugate full conditionals, and slice steps for the other parameters."""

from jigo.inference.gibbs.sampler import sample

__all__ = ["sample"]
