"""Exact random draws from the standard forms of the basic distributions. Arguments are not checked."""

from __future__ import annotations

import math
from collections.abc import Callable

from jigo.compiler.dsl import (
    INF,
    Scalar,
    exp,
    floor,
    kernel,
    log,
    log1p,
    quotient,
    random_bits,
    random_uniform,
    real,
    remainder,
    routine,
    select,
    sqrt,
    to_int,
)
from jigo.library.special.gamma import log_gamma_density
from jigo.library.special.integrals import versine
from jigo.library.special.logistic import inv_logit, log_below_tangent

# Below this mean, counts come from a search of the distribution function; above it, from transformed rejection.
_SEARCHED_MEAN = 10.0


def draw_uniform() -> Scalar:
    """A real strictly between 0 and 1."""
    return ((random_bits() >> 12) + 0.5) * 2.0**-52


def draw_exponential() -> Scalar:
    return -log(draw_uniform())


@kernel
def draw_below(count: Scalar) -> Scalar:
    """An integer from 0 to count - 1. Bits beyond the last whole multiple of `count` are drawn again."""
    limit = quotient(2**63 - 1, count) * count
    drawn = limit
    while drawn >= limit:
        drawn = random_bits() >> 1
    return remainder(drawn, count)


@routine
def draw_normal() -> Scalar:
    """Kinderman and Monahan's ratio of uniforms, with Leva's (1992) ellipses, which nearly always save the log."""
    ratio: Scalar = 0.0
    while True:
        u = 1 - random_uniform()
        v = 1.7156 * (random_uniform() - 0.5)
        x, y = u - 0.449871, abs(v) + 0.386595
        ellipse = x * x + y * (0.196 * y - 0.25472 * x)
        ratio = v / u
        if ellipse < 0.27597 or (ellipse < 0.27846 and ratio * ratio < -4 * log(u)):
            break
    return ratio


@routine
def _draw_gamma_from_one(shape: Scalar) -> Scalar:
    """Marsaglia and Tsang (2000), for shape >= 1."""
    d = shape - 1 / 3
    spread = 1 / sqrt(9 * d)
    cube = 0.0
    while True:
        z, u = draw_normal(), draw_uniform()
        cube = (1 + spread * z) ** 3
        if cube > 0 and (u < 1 - 0.0331 * z**4 or log(u) < 0.5 * z * z + d * log_below_tangent(cube)):
            break
    return d * cube


@kernel
def _gamma_factors(shape: Scalar) -> tuple[Scalar, Scalar]:
    """A gamma draw as a factor and the log of another: G(a) = G(a + 1) U^(1/a)."""
    small = shape < 1
    factor = _draw_gamma_from_one(real(select(small, shape + 1, shape)))
    return factor, -draw_exponential() / shape if small else 0.0


def draw_gamma(shape: Scalar) -> Scalar:
    """A gamma draw with rate 1."""
    factor, log_rest = _gamma_factors(shape)
    return factor * exp(log_rest)


def draw_log_gamma(shape: Scalar) -> Scalar:
    """The log of a gamma draw, which does not underflow for tiny shapes."""
    factor, log_rest = _gamma_factors(shape)
    return log(factor) + log_rest


def draw_beta(a: Scalar, b: Scalar) -> Scalar:
    return inv_logit(draw_log_gamma(a) - draw_log_gamma(b))


def _log_poisson(count: Scalar, mean: Scalar) -> Scalar:
    return log_gamma_density(count + 1, mean)


@kernel
def _invert_by_search(first: Scalar, ratio: Callable[[Scalar], Scalar]) -> Scalar:
    """Inversion, from the probability of 0 and `ratio(k)` = P(k) / P(k - 1). It starts again if rounding runs out."""
    count, mass, left = 0.0, first, random_uniform()
    while left >= mass:
        left = left - mass
        count = count + 1
        mass = mass * ratio(count)
        if mass <= 0:
            count, mass, left = 0.0, first, random_uniform()
    return count


@kernel
def _transformed_rejection(hat: tuple[Scalar, ...], most: Scalar, log_mass: Callable[[Scalar], Scalar]) -> Scalar:
    """Hörmann's (1993) method with a squeeze; `hat` holds the constants of its dominating density."""
    a, b, centre, squeeze, height = hat
    count: Scalar = 0.0
    while True:
        u, v = draw_uniform() - 0.5, draw_uniform()
        edge = 0.5 - abs(u)
        count = floor((2 * a / edge + b) * u + centre)
        if 0 <= count <= most and (
            (edge >= 0.07 and v <= squeeze) or log(v * height / (a / (edge * edge) + b)) <= log_mass(count)
        ):
            break
    return count


@routine
def _draw_poisson(mean: Scalar) -> Scalar:
    if mean < _SEARCHED_MEAN:
        return to_int(_invert_by_search(exp(-mean), lambda k: mean / k))
    b = 0.931 + 2.53 * sqrt(mean)
    hat = (-0.059 + 0.02483 * b, b, mean + 0.43, 0.9277 - 3.6224 / (b - 2), 1.1239 + 1.1328 / (b - 3.4))
    return to_int(_transformed_rejection(hat, INF, lambda k: _log_poisson(k, mean)))


def draw_poisson(mean: Scalar) -> Scalar:
    return _draw_poisson(real(mean))


def log_binomial_mass(count: Scalar, trials: Scalar, p: Scalar) -> Scalar:
    """The binomial log probability as that of two Poisson counts given their sum; it is accurate for huge counts."""
    both = _log_poisson(count, trials * p) + _log_poisson(trials - count, trials * (1 - p))
    return both - _log_poisson(trials, trials)


@routine
def _draw_binomial(trials: Scalar, p: Scalar) -> Scalar:
    """For p <= 1/2."""
    mean = trials * p
    if mean < _SEARCHED_MEAN:
        odds = p / (1 - p)
        return to_int(_invert_by_search(exp(trials * log1p(-p)), lambda k: odds * (trials - k + 1) / k))
    deviation = sqrt(mean * (1 - p))
    b = 1.15 + 2.53 * deviation
    peak = exp(log_binomial_mass(floor(mean + p), trials, p))
    hat = (-0.0873 + 0.0248 * b + 0.01 * p, b, mean + 0.5, 0.92 - 4.2 / b, (2.83 + 5.1 / b) * deviation * peak)
    return to_int(_transformed_rejection(hat, trials, lambda k: log_binomial_mass(k, trials, p)))


def draw_binomial(trials: Scalar, p: Scalar) -> Scalar:
    flipped = p > 0.5
    count = _draw_binomial(real(trials), real(select(flipped, 1 - p, p)))
    return select(flipped, trials - count, count)


@kernel
def draw_log_concave(mode: Scalar, low: Scalar, high: Scalar, log_mass: Callable[[Scalar], Scalar]) -> Scalar:
    """Devroye's (1987) rejection from any log-concave distribution on the whole numbers from low to high."""
    log_peak = log_mass(mode)
    peak = exp(log_peak)
    flat = 1 + peak / 2
    count: Scalar = 0.0
    while True:
        beyond = draw_exponential() if random_uniform() * (1 + flat) > flat else 0.0
        distance = floor(select(beyond > 0, flat + beyond, flat * random_uniform()) / peak + 0.5)
        count = mode + select(random_uniform() < 0.5, distance, -distance)
        if low <= count <= high and log(draw_uniform()) - beyond <= log_mass(count) - log_peak:
            break
    return to_int(count)


@routine
def draw_angle(concentration: Scalar) -> Scalar:
    """A von Mises draw about 0, under a flat hat or a normal one: cos x - 1 <= -2 x² / π² on [-π, π]."""
    angle: Scalar = 0.0
    while True:
        z = 0.0 if concentration < 1 else draw_normal()
        angle = math.pi * (2 * draw_uniform() - 1 if concentration < 1 else z / (2 * sqrt(concentration)))
        if abs(angle) < math.pi and log(draw_uniform()) <= 0.5 * z * z - concentration * versine(angle):
            break
    return angle
