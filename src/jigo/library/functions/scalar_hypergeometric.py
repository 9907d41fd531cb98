"""The hypergeometric functions, summed term by term."""

from __future__ import annotations

from collections.abc import Callable

from jigo.compiler.dsl import Scalar, Status, is_finite, kernel, maximum, power, real, select, stop_gradient, to_int
from jigo.library.arguments import require, same_size
from jigo.library.distributions.domains import FINITE, Domain
from jigo.library.functions.scalar_elementwise import elementwise
from jigo.library.registry import function
from jigo.library.tensor import Tensor, dense
from jigo.messages import distributions as domain_wording
from jigo.messages import library as say

_MOST_TERMS = 1_000_000
# Terms this many times the sum leave it about nine digits.
_MOST_CANCELLATION = 1e7
_LIST = "vectors | array[] real"


@kernel
def _sum(ratio: Callable[[Scalar], Scalar], past: Scalar, inside: Scalar) -> Scalar:
    """1 + t1 + t2 + ..., where t(k+1) = tk * ratio(k). Up to index `past` the terms may shrink and grow again.

    A zero ratio ends the value but not its derivative, so `inside` the radius of convergence the sum goes on until the
    terms without that one factor are negligible.
    """
    term: Scalar = 1.0
    result: Scalar = 1.0
    size: Scalar = 1.0
    k: Scalar = 0.0
    bound: Scalar = 1.0
    zeros: Scalar = 0
    while (bound * (k + 1) > 1e-17 * abs(result) or k <= past) and zeros <= to_int(inside) and k < _MOST_TERMS:
        factor = ratio(k)
        if zeros > 0 and not is_finite(factor):
            break
        term = term * factor
        bound, zeros = bound * stop_gradient(select(factor == 0, 1.0, abs(factor))), zeros + to_int(factor == 0)
        result, size, k = result + term, size + abs(stop_gradient(term)), k + 1
    converged = (k < _MOST_TERMS) & (size < 1e308)
    require(converged, say.SERIES_DIVERGES, terms=_MOST_TERMS, status=Status.REJECTED)
    accurate = size < _MOST_CANCELLATION * maximum(abs(result), 1e-3)
    require(accurate, say.SERIES_CANCELS, status=Status.REJECTED)
    return result


def _gauss(a: Scalar, b: Scalar, c: Scalar, z: Scalar) -> Scalar:
    """Pfaff's transformation takes a negative z into [0, 1); of its two forms, that with the smaller power is used."""
    left = z < 0
    low, high = select(a < b, a, b), select(a < b, b, a)
    other, x = select(left, c - high, high), select(left, z / (z - 1), z)
    series = _sum(lambda k: (low + k) * (other + k) / ((c + k) * (k + 1)) * x, -c, x < 1)
    return series * power(select(left, 1 - z, 1.0), -low)


@function("hypergeometric_pFq", f"{_LIST}, {_LIST}, real -> real")
@kernel
def hypergeometric_pfq(upper: Tensor, lower: Tensor, z: Scalar) -> Scalar:
    upper, lower = dense(upper), dense(lower)
    past: Scalar = 0.0
    for j in range(lower.size):
        past = maximum(past, -stop_gradient(lower[j]))

    def ratio(k: Scalar) -> Scalar:
        result = real(z) / (k + 1)
        for i in range(upper.size):
            result = result * (upper[i] + k)
        for j in range(lower.size):
            result = result / (lower[j] + k)
        return result

    return _sum(ratio, past, (upper.size <= lower.size) | ((upper.size == lower.size + 1) & (abs(z) < 1)))


@function("hypergeometric_3F2", f"{_LIST}, {_LIST}, real -> real")
def hypergeometric_3f2(upper: Tensor, lower: Tensor, z: Scalar) -> Scalar:
    same_size(upper.size, 3, say.UPPER_PARAMETERS, say.THAT_OF_3F2)
    same_size(lower.size, 2, say.LOWER_PARAMETERS, say.THAT_OF_3F2)
    return hypergeometric_pfq(upper, lower, z)


_INSIDE = Domain(domain_wording.STRICTLY_BETWEEN(low=-1, high=1), -1, 1, "()")
elementwise("hypergeometric_1F0", "real, real -> real", lambda a, z: power(1 - z, -a), FINITE, _INSIDE)
elementwise("hypergeometric_2F1", "real, real, real, real -> real", _gauss, *[FINITE] * 4)
