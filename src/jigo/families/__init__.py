"""Conjugate and exponential families: exact answers with no Stan program."""

from jigo.families.categories import Categorical, Multinomial
from jigo.families.conjugate import Conjugate
from jigo.families.counting import Bernoulli, Binomial, Exponential, GammaRate, Geometric, NegativeBinomial, Poisson
from jigo.families.dirichlet import Dirichlet, DirichletMultinomial
from jigo.families.elicitation import from_moments, from_observations, from_range
from jigo.families.family import Family
from jigo.families.multinormals import (
    MultiNormalCovariance,
    MultiNormalMean,
    MultiNormalMeanCovariance,
    MultiNormalMeanPrecision,
    MultiNormalPrecision,
)
from jigo.families.normals import NormalMean, NormalMeanPrecision, NormalMeanVariance, NormalPrecision, NormalVariance
from jigo.families.regression import LinearRegression
from jigo.families.scalars import Beta, Gamma, InvGamma, Normal
from jigo.families.scaled import MultiNormalGamma, MultiNormalInvGamma, NormalGamma, NormalInvGamma
from jigo.families.vectors import MultiNormal, MultiStudentT
from jigo.families.wisharts import InvWishart, NormalInvWishart, NormalWishart, Wishart
from jigo.marginals.comparison import probability_greater
from jigo.marginals.drawn import Drawn

__all__ = [
    "Bernoulli",
    "Beta",
    "Binomial",
    "Categorical",
    "Conjugate",
    "Dirichlet",
    "DirichletMultinomial",
    "Drawn",
    "Exponential",
    "Family",
    "Gamma",
    "GammaRate",
    "Geometric",
    "InvGamma",
    "InvWishart",
    "LinearRegression",
    "MultiNormal",
    "MultiNormalCovariance",
    "MultiNormalGamma",
    "MultiNormalInvGamma",
    "MultiNormalMean",
    "MultiNormalMeanCovariance",
    "MultiNormalMeanPrecision",
    "MultiNormalPrecision",
    "MultiStudentT",
    "Multinomial",
    "NegativeBinomial",
    "Normal",
    "NormalGamma",
    "NormalInvGamma",
    "NormalInvWishart",
    "NormalMean",
    "NormalMeanPrecision",
    "NormalMeanVariance",
    "NormalPrecision",
    "NormalVariance",
    "NormalWishart",
    "Poisson",
    "Wishart",
    "from_moments",
    "from_observations",
    "from_range",
    "probability_greater",
]
