"""The No-U-Turn sampler."""

from jigo.inference.nuts.sampler import sample

__all__ = ["sample"]
