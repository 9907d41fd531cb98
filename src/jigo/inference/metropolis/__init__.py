"""Random-walk Metropolis, and Metropolis-Hastings with a proposal of the user's."""

from jigo.inference.metropolis.sampler import sample

__all__ = ["sample"]
