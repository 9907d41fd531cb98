"""The families of outcomes and their links, under brms's names and in its parameterisations."""

from __future__ import annotations

import math
import re
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from enum import Enum, auto
from statistics import NormalDist
from typing import NamedTuple

from jigo.data.spelling import listing, suggestion
from jigo.messages import formula as say
from jigo.messages.errors import UsageError


class Support(Enum):
    REAL = auto()
    POSITIVE = auto()
    PROPORTION = auto()  # strictly between 0 and 1
    PROPORTION_OR_ZERO = auto()
    BINARY = auto()
    COUNT = auto()
    SUCCESSES = auto()  # out of trials()
    ORDINAL = auto()
    NOMINAL = auto()


class Link(NamedTuple):
    """`inverse` is Stan's function from the linear predictor to the mean."""

    function: Callable[[float], float]
    inverse: str


LINKS = {
    "identity": Link(lambda mean: mean, ""),
    "log": Link(math.log, "exp"),
    "sqrt": Link(math.sqrt, "square"),
    "inverse": Link(lambda mean: 1 / mean, "inv"),
    "logit": Link(lambda mean: math.log(mean / (1 - mean)), "inv_logit"),
    "probit": Link(NormalDist().inv_cdf, "Phi"),
    "cloglog": Link(lambda mean: math.log(-math.log1p(-mean)), "inv_cloglog"),
}
_FOR_PROBABILITIES = ("logit", "probit", "cloglog")
_FOR_COUNTS = ("log", "identity", "sqrt")
_FOR_POSITIVES = ("log", "identity", "inverse")


@dataclass(frozen=True)
class Family:
    """`arguments` are those of Stan's `distribution`, with blanks for the mean and the other `parameters`.

    The first of `links` is the one in use. `on_link_scale` names the distributions of Stan that take the linear
    predictor itself in place of the mean.
    """

    name: str
    support: Support
    links: tuple[str, ...]
    distribution: str
    arguments: str = "{mu}"
    parameters: tuple[str, ...] = ()
    on_link_scale: dict[str, str] = field(default_factory=dict)

    @property
    def link(self) -> str:
        return self.links[0]

    @property
    def is_discrete(self) -> bool:
        return self.support in (Support.BINARY, Support.COUNT, Support.SUCCESSES, Support.ORDINAL, Support.NOMINAL)

    @property
    def can_be_censored(self) -> bool:
        return "zi" not in self.parameters and self.support not in (Support.BINARY, Support.ORDINAL, Support.NOMINAL)


def _zero_inflated(family: Family) -> Family:
    support = Support.PROPORTION_OR_ZERO if family.support is Support.PROPORTION else family.support
    return replace(family, name=f"zero_inflated_{family.name}", support=support, parameters=(*family.parameters, "zi"))


_INFLATABLE = (
    Family("poisson", Support.COUNT, _FOR_COUNTS, "poisson", on_link_scale={"log": "poisson_log"}),
    Family(
        "negbinomial",
        Support.COUNT,
        _FOR_COUNTS,
        "neg_binomial_2",
        "{mu}, {shape}",
        ("shape",),
        {"log": "neg_binomial_2_log"},
    ),
    Family(
        "binomial", Support.SUCCESSES, _FOR_PROBABILITIES, "binomial", "{trials}, {mu}", (), {"logit": "binomial_logit"}
    ),
    Family("beta", Support.PROPORTION, _FOR_PROBABILITIES, "beta_proportion", "{mu}, {phi}", ("phi",)),
)
_FAMILIES = (
    Family("gaussian", Support.REAL, ("identity", "log", "inverse"), "normal", "{mu}, {sigma}", ("sigma",)),
    Family(
        "student", Support.REAL, ("identity", "log", "inverse"), "student_t", "{nu}, {mu}, {sigma}", ("sigma", "nu")
    ),
    Family("lognormal", Support.POSITIVE, ("identity",), "lognormal", "{mu}, {sigma}", ("sigma",)),
    Family("gamma", Support.POSITIVE, _FOR_POSITIVES, "gamma", "{shape}, {shape} ./ {mu}", ("shape",)),
    Family("exponential", Support.POSITIVE, _FOR_POSITIVES, "exponential", "inv({mu})"),
    Family(
        "weibull", Support.POSITIVE, _FOR_POSITIVES, "weibull", "{shape}, {mu} ./ tgamma(1 + inv({shape}))", ("shape",)
    ),
    Family("bernoulli", Support.BINARY, _FOR_PROBABILITIES, "bernoulli", on_link_scale={"logit": "bernoulli_logit"}),
    *_INFLATABLE,
    *map(_zero_inflated, _INFLATABLE),
    Family(
        "cumulative",
        Support.ORDINAL,
        ("logit", "probit"),
        "",
        "{mu}, Intercept",
        on_link_scale={"logit": "ordered_logistic", "probit": "ordered_probit"},
    ),
    Family("categorical", Support.NOMINAL, ("logit",), "", on_link_scale={"logit": "categorical_logit"}),
)
FAMILIES = {family.name: family for family in _FAMILIES}
_OTHER_NAMES = {"normal": "gaussian", "t": "student", "negativebinomial": "negbinomial"}
_WITH_LINK = re.compile(r"""\s*(\w+)\s*(?:\(\s*(?:link\s*=\s*)?["']?(\w*)["']?\s*\))?\s*""")


def find_family(text: str) -> Family:
    """From "bernoulli", "bernoulli(probit)" or brms's `bernoulli(link = "probit")`."""
    match = _WITH_LINK.fullmatch(text)
    name = match[1].lower() if match else text
    if not match or name not in FAMILIES:
        hint = suggestion(_OTHER_NAMES.get(name, name), FAMILIES)
        raise UsageError(say.NO_FAMILY(name=name, known=", ".join(FAMILIES)) + hint)
    family, link = FAMILIES[name], match[2]
    if link and link not in family.links:
        raise UsageError(say.NO_LINK(family=name, link=link, known=listing(family.links)))
    return replace(family, links=(link or family.link,))
