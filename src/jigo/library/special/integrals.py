"""Tail areas that only quadrature gives to full relative accuracy: the skew normal's and the von Mises'."""

from __future__ import annotations

import math

from jigo.compiler.dsl import (
    Primitive,
    Scalar,
    exp,
    floor,
    kernel,
    log,
    maximum,
    minimum,
    primitive,
    select,
    sqrt,
)
from jigo.library.special.lanewise import sin
from jigo.library.special.normal import Phi, normal_density, scaled_tail
from jigo.library.special.primitives import no_partials
from jigo.library.special.standard import asin

# The trapezoid rule's step after a double-exponential change of variable.
_STEP = 1 / 16
# Where the log of an integrand has fallen by this much, the rest is below rounding.
_FALL = 40.0


def _wedge_partials(result: Scalar, h: Scalar, a: Scalar) -> list[Scalar]:
    inverse, stretch = exp(-result), 1 + a * a
    by_h = h * stretch - math.sqrt(2 / math.pi) * scaled_tail(a * h) * inverse
    return [by_h, h * h * a - inverse / (math.pi * stretch)]


@primitive(_wedge_partials)
def _log_scaled_wedge(h: Scalar, a: Scalar) -> Scalar:
    width = 1 / (h * h * a + h + 1 / (1 + a))
    v = -3.75
    term: Scalar = 1.0
    area: Scalar = 0.0
    while v < 1 or term > 1e-18 * area:
        decay = exp(-v)
        u = width * exp(v - decay)
        term = u * (1 + decay) * exp(-h * h * u * (a + 0.5 * u)) / (1 + (a + u) ** 2)
        v, area = v + 2 * _STEP, area + term
    return log(area * (2 * _STEP / math.pi))


def log_wedge(h: Scalar, a: Scalar) -> Scalar:
    """log(Φ(-h) - 2 T(h, a)) for h, a >= 0: the integral of exp(-h² (1 + t²) / 2) / (π (1 + t²)) from a upwards."""
    return _log_scaled_wedge(h, a) - 0.5 * h * h * (1 + a * a)


def _owens_partials(result: Scalar, h: Scalar, a: Scalar) -> list[Scalar]:
    stretch = 1 + a * a
    return [normal_density(h) * (0.5 - Phi(a * h)), exp(-0.5 * h * h * stretch) / (2 * math.pi * stretch)]


owens_t = Primitive("owens_t", _owens_partials, symbol="special.owens_t")


def versine(angle: Scalar) -> Scalar:
    """1 - cos, which keeps its digits near 0."""
    return 2 * sin(0.5 * angle) ** 2


@kernel
def _arc(low: Scalar, high: Scalar, concentration: Scalar) -> tuple[Scalar, Scalar]:
    """The log integral of exp(-concentration * versine) over at most a turn, and the versine's mean under it.

    Between multiples of π the integrand is monotone, so each such piece is integrated outwards from its peak.
    """
    turn = 2 * math.pi
    least = select(floor(high / turn) > floor(low / turn), 0.0, minimum(versine(low), versine(high)))
    reach = 2 * asin(sqrt(minimum(0.5 * (least + _FALL / concentration), 1.0)))
    area: Scalar = 0.0
    moment: Scalar = 0.0
    for piece in range(3):
        half_turns = floor(low / math.pi) + piece
        peak = turn * floor(0.5 * (half_turns + 1))
        start = maximum(maximum(low, half_turns * math.pi), peak - reach) - peak
        width = minimum(minimum(high, (half_turns + 1) * math.pi), peak + reach) - peak - start
        for node in range(select(width > 0, 103, 0)):
            growth = exp((node - 51) * _STEP)
            odds = exp(0.5 * math.pi * (growth - 1 / growth))
            depth = versine(start + width * odds / (1 + odds))
            weight = width * (growth + 1 / growth) * odds / (1 + odds) ** 2 * exp(concentration * (least - depth))
            area, moment = area + weight, moment + weight * depth
    return log(area * (0.5 * math.pi * _STEP)) - concentration * least, moment / area


def _arc_partials(result: Scalar, low: Scalar, high: Scalar, concentration: Scalar) -> list[Scalar]:
    at_low, at_high = (exp(-concentration * versine(end) - result) for end in (low, high))
    return [-at_low, at_high, -_mean_versine(low, high, concentration)]


_mean_versine = Primitive("mean_versine", no_partials, body=lambda *args: _arc(*args)[1])
log_arc = Primitive("log_arc", _arc_partials, body=lambda *args: _arc(*args)[0])
