"""A fit's values: draws, diagnostics and storage."""

from jigo.posterior.posterior import Posterior
from jigo.posterior.statistics import SamplerStats
from jigo.posterior.variables import BLOCKS, GENERATED, PARAMETERS, TRANSFORMED, Variable

__all__ = ["BLOCKS", "GENERATED", "PARAMETERS", "TRANSFORMED", "Posterior", "SamplerStats", "Variable"]
