"""Covariance functions of Gaussian processes."""

from __future__ import annotations

import math
from collections.abc import Callable
from functools import partial

from jigo.compiler.dsl import Integer, Scalar, branch, exp, kernel, real, select, sqrt, total
from jigo.library.arguments import same_extent
from jigo.library.distributions.domains import FINITE, NONNEGATIVE_FINITE, POSITIVE_FINITE
from jigo.library.distributions.multivariate import checked
from jigo.library.registry import function
from jigo.library.special import sin
from jigo.library.tensor import MATRIX, VECTOR, Packed, Tensor, copy, empty


def _inputs(args: tuple[Scalar | Tensor, ...]) -> tuple[list[Tensor], list[Scalar | Tensor]]:
    """The one or two arrays of points, and the settings after them."""
    count = 2 if isinstance(args[1], Tensor) else 1
    points = [checked(FINITE, x, position) for position, x in enumerate(args[:count])]
    first, last = points[0], points[-1]
    if count == 2 and first.kind == VECTOR:
        branch((first.shape[0] > 0) & (last.shape[0] > 0), lambda: same_extent(first, 1, last, 1))
    return points, list(args[count:])


def _over_coordinates(a: Tensor, i: Integer, b: Tensor, j: Integer, term: Callable[[Scalar, Scalar], Scalar]) -> Scalar:
    return total(a.shape[1], lambda d: term(a[i, d], b[j, d])) if a.kind == VECTOR else term(a[i], b[j])


@kernel
def _symmetric(
    size: Integer, separation: Callable[..., Scalar], covariance: Callable[[Scalar], Scalar], variance: Scalar
) -> Packed:
    """Each pair once, in one flat loop. Separations have a loop of their own, which for data runs only once."""
    separations = empty(VECTOR, (size * (size - 1) // 2,))

    def first_pair(j: Integer) -> Scalar:
        return (j * (j - 1)) >> 1

    for j in range(size):
        for i in range(j):
            separations[first_pair(j) + i] = separation(i, j)
    values = copy(separations.map(covariance))
    result = empty(MATRIX, (size, size))
    for j in range(size):
        for i in range(j):
            result[i, j] = values[first_pair(j) + i]
        result[j, j] = variance
        for i in range(j + 1, size):
            result[i, j] = values[first_pair(i) + j]
    return result


def _rescaled(points: Tensor, lengths: Tensor, positions: tuple[int, int]) -> Packed:
    branch(points.shape[0] > 0, lambda: same_extent(points, 1, lengths, 0, positions))
    return copy(Tensor(VECTOR, points.shape, lambda n, d: points[n, d] / lengths[d]))


def _stationary(correlation: Callable[..., Scalar], squared: bool, *args: Scalar | Tensor) -> Packed:
    """`correlation` takes the distance or its square, one over the length scale, and any further settings."""
    points, settings = _inputs(args)
    magnitude, length, *rest = (checked(POSITIVE_FINITE, x, k) for k, x in enumerate(settings, len(points)))
    if isinstance(length, Tensor):
        lengths, length = length, 1.0
        points = [_rescaled(x, lengths, (position, len(args) - 1)) for position, x in enumerate(points)]
    a, b, variance = points[0], points[-1], magnitude * magnitude

    def separation(i: Integer, j: Integer) -> Scalar:
        square = _over_coordinates(a, i, b, j, lambda x, y: (x - y) * (x - y))
        # The root has no derivative at 0, where every smooth kernel is flat.
        return square if squared else select(square > 0, sqrt(square), 0.0)

    def covariance(gap: Scalar) -> Scalar:
        return variance * correlation(gap, 1 / real(length), *rest)

    if len(points) == 1:
        return _symmetric(a.shape[0], separation, covariance, variance)
    return copy(copy(Tensor(MATRIX, (a.shape[0], b.shape[0]), separation)).map(covariance))


def _exp_quad(square: Scalar, rate: Scalar) -> Scalar:
    return exp(square * (-0.5 * rate * rate))


def _exponential(distance: Scalar, rate: Scalar) -> Scalar:
    return exp(distance * -rate)


def _matern32(distance: Scalar, rate: Scalar) -> Scalar:
    z = distance * (math.sqrt(3) * rate)
    return (1 + z) * exp(-z)


def _matern52(distance: Scalar, rate: Scalar) -> Scalar:
    z = distance * (math.sqrt(5) * rate)
    return (1 + z + z * z * (1 / 3)) * exp(-z)


def _periodic(distance: Scalar, rate: Scalar, period: Scalar) -> Scalar:
    return exp(sin(distance * (math.pi / real(period))) ** 2 * (-2 * rate * rate))


def _signatures(settings: str, kinds: tuple[str, ...] = ("real", "vector")) -> list[str]:
    return [f"{f'array[] {kind}, ' * count}{settings} -> matrix" for kind in kinds for count in (1, 2)]


@function("gp_dot_prod_cov", *_signatures("real"))
def gp_dot_prod_cov(*args: Scalar | Tensor) -> Packed:
    points, (magnitude,) = _inputs(args)
    a, b, variance = points[0], points[-1], checked(NONNEGATIVE_FINITE, magnitude, len(points)) ** 2
    shape = (a.shape[0], b.shape[0])
    return copy(Tensor(MATRIX, shape, lambda i, j: variance + _over_coordinates(a, i, b, j, lambda x, y: x * y)))


for _correlation in (_exp_quad, _exponential, _matern32, _matern52):
    function(
        f"gp{_correlation.__name__}_cov", *_signatures("real, real"), *_signatures("real, array[] real", ("vector",))
    )(partial(_stationary, _correlation, _correlation is _exp_quad))
function("gp_periodic_cov", *_signatures("real, real, real"))(partial(_stationary, _periodic, False))
