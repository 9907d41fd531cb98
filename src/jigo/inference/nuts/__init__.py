"""The No-U-Turn sampler."""

from jigo.inference.nuts.options import Options
from jigo.inference.nuts.sampler import Run, run, sample

__all__ = ["Options", "Run", "run", "sample"]
