"""Standardising or integrating out the latents of a hierarchy; docs/hierarchies.md describes the method."""

from jigo.inference.hierarchy.planning import Latents, describe
from jigo.inference.hierarchy.transform import Conditioning, NotGaussianError

__all__ = ["Conditioning", "Latents", "NotGaussianError", "describe"]
