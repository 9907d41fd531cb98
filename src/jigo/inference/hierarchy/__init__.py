"""Standardising or integrating out the latents of a hierarchy; docs/hierarchies.md describes the method."""

from jigo.inference.hierarchy.planning import describe, find_transform
from jigo.inference.hierarchy.transform import Conditioning, NotGaussianError

__all__ = ["Conditioning", "NotGaussianError", "describe", "find_transform"]
