"""Turn a belief into a distribution, whose `stan("name")` is the statement to paste into a program."""

from __future__ import annotations

import numpy as np
import scipy

from jigo.families.conjugate import parameter
from jigo.families.scalars import Beta, Gamma, InvGamma, Normal
from jigo.families.types import Floats
from jigo.marginals.arguments import check_mass
from jigo.marginals.closed import Closed
from jigo.marginals.continuous import LogNormal, StudentT
from jigo.marginals.roots import find_root
from jigo.messages import families as say
from jigo.messages.errors import NoAnswerError, UsageError

_SUPPORTS = {
    "beta": (0, 1),
    "gamma": (0, np.inf),
    "inv_gamma": (0, np.inf),
    "lognormal": (0, np.inf),
    "normal": (-np.inf, np.inf),
    "student_t": (-np.inf, np.inf),
}


def _number(value: object, what: str, least: float = -np.inf) -> float:
    array = parameter(value, what, least, strict=True)
    if array.ndim:
        raise UsageError(say.NOT_ONE_NUMBER(name=what))
    return float(array)


def _inside(family: str, value: object, what: str) -> float:
    if not isinstance(family, str) or family not in _SUPPORTS:
        raise UsageError(say.NO_SUCH_FAMILY(names=", ".join(_SUPPORTS), given=family))
    (low, high), value = _SUPPORTS[family], _number(value, what)
    if not low < value < high:
        raise UsageError(say.OUTSIDE_SUPPORT(name=what, family=family, low=low, high=high, value=value))
    return value


def from_moments(family: str, mean: float, sd: float, *, nu: float = 4) -> Closed:
    """The distribution with this mean and standard deviation. `nu` is for student_t."""
    mean, sd = _inside(family, mean, say.MEAN), _number(sd, say.THE_SD, 0)
    if family == "normal":
        return Normal(mean, sd)
    if family == "student_t":
        return StudentT(nu, mean, sd * np.sqrt(1 - 2 / _number(nu, "nu", 2)))
    if family == "beta":
        total = mean * (1 - mean) / sd**2 - 1
        if total <= 0:
            raise NoAnswerError(say.SD_TOO_LARGE(mean=mean, most=np.sqrt(mean * (1 - mean))))
        return Beta(mean * total, (1 - mean) * total)
    ratio = (mean / sd) ** 2
    if family == "lognormal":
        return LogNormal(np.log(mean) - np.log1p(1 / ratio) / 2, np.sqrt(np.log1p(1 / ratio)))
    return Gamma(ratio, ratio / mean) if family == "gamma" else InvGamma(ratio + 2, mean * (ratio + 1))


@np.errstate(all="ignore")
def from_range(family: str, low: float, high: float, prob: float = 0.95, *, nu: float = 4) -> Closed:
    """The distribution with `prob` between `low` and `high`, and the rest split evenly between the two tails.

    An end may be a bound of the family. The density then peaks on that bound, and the other tail has all the rest.
    """
    if (prob := check_mass(prob)) == 1:
        raise UsageError(say.CERTAIN_RANGE)
    low, high, special = _number(low, say.LOW_END), _number(high, say.HIGH_END), scipy.special
    if not low < high:
        raise UsageError(say.REVERSED_RANGE(low=low, high=high))
    if low == 0 and family in ("beta", "gamma"):
        high = _inside(family, high, say.HIGH_END)
        return Beta(1, np.log1p(-prob) / np.log1p(-high)) if family == "beta" else Gamma(1, -np.log1p(-prob) / high)
    if high == 1 and family == "beta":
        return Beta(np.log1p(-prob) / np.log(_inside(family, low, say.LOW_END)), 1)
    low, high, tail = _inside(family, low, say.LOW_END), _inside(family, high, say.HIGH_END), (1 - prob) / 2
    if family == "normal":
        return Normal((low + high) / 2, (high - low) / 2 / Normal(0, 1).isf(tail))
    if family == "student_t":
        return StudentT(nu, (low + high) / 2, (high - low) / 2 / StudentT(_number(nu, "nu", 0)).isf(tail))
    if family == "lognormal":
        return LogNormal((np.log(low) + np.log(high)) / 2, np.log(high / low) / 2 / Normal(0, 1).isf(tail))
    if family == "beta":
        # For each alpha, one beta puts the low tail right; the high tail then thins as alpha grows.
        def partner(alpha: Floats) -> Floats:
            return np.exp(find_root(lambda b: special.betainc(alpha, np.exp(b), low) - tail, -40, 80, 1e-16))

        alpha = np.exp(find_root(lambda a: special.betaincc(np.exp(a), partner(np.exp(a)), high) - tail, -12, 30))
        found: Closed = Beta(alpha, partner(alpha))
    else:
        # The ratio of two quantiles fixes the shape, whatever the scale.
        def excess(a: Floats) -> Floats:
            return np.log(special.gammainccinv(np.exp(a), tail) / special.gammaincinv(np.exp(a), tail) * low / high)

        alpha = np.exp(find_root(excess, np.log(-np.log(tail) / 600), 40))
        lowest = special.gammaincinv(alpha, tail)
        found = Gamma(alpha, lowest / low) if family == "gamma" else InvGamma(alpha, lowest * high)
    if not np.allclose([found.cdf(low), found.sf(high)], tail, rtol=1e-4, atol=0):
        raise NoAnswerError(say.UNREACHABLE_RANGE(family=family, prob=prob, low=low, high=high))
    return found


def from_observations(family: str, mean: float, count: float, *, sd: float | None = None) -> Closed:
    """The prior worth `count` observations that averaged `mean`.

    They are trials for a beta, Poisson counts for a gamma, measurements with a known `sd` for a normal, and squared
    deviations for an inv_gamma.
    """
    mean, count = _inside(family, mean, say.MEAN), _number(count, say.COUNT, 0)
    if (family == "normal") != (sd is not None):
        raise UsageError(say.SD_FOR_NORMAL)
    if family == "beta":
        return Beta(mean * count, (1 - mean) * count)
    if family == "gamma":
        return Gamma(mean * count, count)
    if family == "inv_gamma":
        return InvGamma(count / 2, count * mean / 2)
    if family == "normal":
        return Normal(mean, _number(sd, say.THE_SD, 0) / np.sqrt(count))
    raise UsageError(say.NOT_CONJUGATE(family=family))
