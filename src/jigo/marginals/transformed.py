"""Monotone functions of a marginal. Quantiles carry over; means, modes and HDIs do not, except under affine maps."""

from __future__ import annotations

from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from jigo.marginals.arguments import numbers
from jigo.marginals.base import Marginal, Plain, logistic, logit, nested
from jigo.marginals.numeric import Numeric
from jigo.marginals.types import Ends, Numbers, Pieces, Seed, Size, Subscript
from jigo.messages import marginals as say
from jigo.messages.errors import UsageError

_POWERS = {"sqrt": 0.5, "inv_sqrt": -0.5, "inv": -1.0, "square": 2.0}


# The domain, the function of (x, argument), its inverse, and the log of the inverse's absolute slope.
FUNCTIONS: dict[str, Any] = {
    "log": ((0, np.inf), lambda x, _: np.log(x), lambda y, _: np.exp(y), lambda y, _: y),
    "exp": ((-np.inf, np.inf), lambda x, _: np.exp(x), lambda y, _: np.log(y), lambda y, _: -np.log(y)),
    "logit": ((0, 1), lambda x, _: logit(x), lambda y, _: logistic(y), lambda y, _: -y - 2 * np.logaddexp(0, -y)),
    "inv_logit": (
        (-np.inf, np.inf),
        lambda x, _: logistic(x),
        lambda y, _: logit(y),
        lambda y, _: -np.log(y * (1 - y)),
    ),
    "power": ((0, np.inf), np.power, lambda y, k: y ** (1 / k), lambda y, k: (1 / k - 1) * np.log(y) - np.log(abs(k))),
}


def _scalar(value: ArrayLike, what: str, *, nonzero: bool = True) -> float:
    number = numbers(value, what)
    if number.ndim or not np.isfinite(number) or (nonzero and number == 0):
        raise UsageError((say.NOT_NONZERO if nonzero else say.NOT_ONE_NUMBER)(what=what, value=value))
    return float(number)


def _require_continuous(base: Marginal) -> None:
    if base.discrete or base.kind == "draws":
        raise UsageError(say.NOT_CONTINUOUS)


def resolve(base: Marginal, function: str | float) -> tuple[str, float]:
    """The entry of FUNCTIONS and its argument, once the function is known to be monotone over the support."""
    _require_continuous(base)
    if not isinstance(function, str) or function in _POWERS:
        name, argument = "power", _POWERS[function] if isinstance(function, str) else _scalar(function, say.EXPONENT)
    elif function in FUNCTIONS and function != "power":
        name, argument = function, 1.0
    else:
        known = ", ".join(name for name in (*FUNCTIONS, *_POWERS) if name != "power")
        raise UsageError(say.NO_FUNCTION(known=known, value=function))
    (least, most), (low, high) = FUNCTIONS[name][0], base.support()
    if np.any(low < least) or np.any(high > most):
        raise UsageError(say.OUTSIDE_DOMAIN(function=function, least=least, most=most))
    return name, argument


class Transformed(Numeric):
    """The distribution of `function(base)`, as `Marginal.transform` makes it."""

    kind = "transformed"

    def __init__(self, base: Marginal, function: str, argument: Numbers = 1.0) -> None:
        self.base, self.function, self.argument, self.shape = base, function, float(argument), base.shape

    def _forward(self, x: Numbers) -> np.ndarray:
        return FUNCTIONS[self.function][1](np.asarray(x, dtype=float), self.argument)

    def _backward(self, y: np.ndarray) -> np.ndarray:
        return FUNCTIONS[self.function][2](np.clip(y, *self._support()), self.argument)

    def _log_slope(self, y: np.ndarray) -> np.ndarray:
        return FUNCTIONS[self.function][3](y, self.argument)

    def _support(self) -> Ends:
        low, high = map(self._forward, self.base._support())
        return np.minimum(low, high), np.maximum(low, high)

    def _quantile(self, p: np.ndarray) -> np.ndarray:
        return self._forward(self.base._quantile(p) if self.argument > 0 else self.base._isf(p))

    def _isf(self, p: np.ndarray) -> np.ndarray:
        return self._forward(self.base._isf(p) if self.argument > 0 else self.base._quantile(p))

    def _cdf(self, x: np.ndarray) -> np.ndarray:
        return (self.base._cdf if self.argument > 0 else self.base._sf)(np.asarray(self._backward(x)))

    def _sf(self, x: np.ndarray) -> np.ndarray:
        return (self.base._sf if self.argument > 0 else self.base._cdf)(np.asarray(self._backward(x)))

    def _logpdf(self, x: np.ndarray) -> np.ndarray:
        low, high = self._support()
        logs = self.base._logpdf(np.asarray(self._backward(x))) + self._log_slope(x)
        # Where the inverse has rounded to a pole of the base, the true density is all but zero.
        return np.where(np.isnan(x), np.nan, np.where((x >= low) & (x <= high) & (logs < np.inf), logs, -np.inf))

    def _landmarks(self, ndim: int = 0) -> np.ndarray:
        return self._forward(self.base._landmarks(ndim))

    def _hints(self) -> np.ndarray:
        return self.quantile(np.linspace(0.02, 0.98, 9))

    def rvs(self, size: Size = None, random_state: Seed = None) -> Any:
        return self._forward(self.base.rvs(size, random_state))[()]

    def _select(self, index: Subscript) -> Marginal:
        return Transformed(self.base._select(index), self.function, self.argument)

    def to_plain(self) -> Plain:
        return self.function, {"argument": np.array(self.argument), **nested("base", self.base)}


class Affine(Transformed):
    """The distribution of `scale * base + shift`."""

    def __init__(self, base: Marginal, scale: ArrayLike = 1.0, shift: ArrayLike = 0.0) -> None:
        _require_continuous(base)
        super().__init__(base, "affine", _scalar(scale, say.SCALE))
        self.shift = _scalar(shift, say.SHIFT, nonzero=False)

    def _forward(self, x: Numbers) -> np.ndarray:
        return self.argument * np.asarray(x, dtype=float) + self.shift

    def _backward(self, y: np.ndarray) -> np.ndarray:
        return (y - self.shift) / self.argument

    def _logpdf(self, x: np.ndarray) -> np.ndarray:
        return self.base._logpdf(np.asarray(self._backward(x))) - np.log(abs(self.argument))

    def _mean(self) -> np.ndarray:
        return self._forward(self.base._mean())

    def _sd(self) -> np.ndarray:
        return abs(self.argument) * self.base._sd()

    def _mode(self) -> np.ndarray:
        return self._forward(self.base._mode())

    def _hdi(self, prob: float) -> Pieces:
        ends = self._forward(np.array(self.base.hdi(prob)))
        # Sorting puts the pieces in order again, and leaves last those that an element lacks.
        return np.sort(ends.reshape(-1, *self.shape), axis=0).reshape(ends.shape)

    def _select(self, index: Subscript) -> Marginal:
        return Affine(self.base._select(index), self.argument, self.shift)

    def to_plain(self) -> Plain:
        return "affine", {"scale": np.array(self.argument), "shift": np.array(self.shift), **nested("base", self.base)}
