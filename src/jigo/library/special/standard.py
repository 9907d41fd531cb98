"""The functions that always come from the C library, with their derivatives."""

from __future__ import annotations

import math
from collections.abc import Callable

from jigo.compiler.dsl import Primitive, Scalar, round_away, scale, select, sqrt
from jigo.library.special.gamma import digamma


def _from_c(name: str, partials: Callable[..., list[Scalar]], in_python: str | None = None) -> Primitive:
    return Primitive(name, partials, symbol=f"c.{name}", evaluate=getattr(math, in_python or name))


def _atan2_partials(result: Scalar, y: Scalar, x: Scalar) -> list[Scalar]:
    radius = hypot(x, y)
    return [x / radius / radius, -y / radius / radius]


def _hypot_partials(radius: Scalar, x: Scalar, y: Scalar) -> list[Scalar]:
    return [scale(x, 1 / radius), scale(y, 1 / radius)]


tan = _from_c("tan", lambda y, x: [1 + y * y])
asin = _from_c("asin", lambda y, x: [1 / sqrt((1 - x) * (1 + x))])
acos = _from_c("acos", lambda y, x: [-1 / sqrt((1 - x) * (1 + x))])
atan = _from_c("atan", lambda y, x: [1 / (1 + x * x)])
atan2 = _from_c("atan2", _atan2_partials)
hypot = _from_c("hypot", _hypot_partials)
sinh: Primitive = _from_c("sinh", lambda y, x: [cosh(x)])
cosh: Primitive = _from_c("cosh", lambda y, x: [sinh(x)])
asinh = _from_c("asinh", lambda y, x: [1 / hypot(x, 1.0)])
acosh = _from_c("acosh", lambda y, x: [1 / (sqrt(x - 1) * sqrt(x + 1))])
atanh = _from_c("atanh", lambda y, x: [1 / ((1 - x) * (1 + x))])
cbrt = _from_c("cbrt", lambda y, x: [select(y == 0, 0.0, 1 / (3 * y * y))])
exp2 = _from_c("exp2", lambda y, x: [y * math.log(2)])
log2 = _from_c("log2", lambda y, x: [1 / (x * math.log(2))])
log10 = _from_c("log10", lambda y, x: [1 / (x * math.log(10))])
tgamma = _from_c("tgamma", lambda y, x: [y * digamma(x)], in_python="gamma")
fmod = _from_c("fmod", lambda remainder, x, y: [1.0, -round_away((x - remainder) / y)])
