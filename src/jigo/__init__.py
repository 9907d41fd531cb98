"""Bayesian estimation from Stan programs: exact where possible, sampled fast otherwise."""

from jigo.messages.errors import JigoError

__version__ = "0.1.0"
__all__ = ["JigoError"]
