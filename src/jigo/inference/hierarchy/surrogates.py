"""Densities that are recorded in another form than the library's, so that their latents can be standardised."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial

from jigo.compiler.dsl import Integer, Scalar, choose, log, log1p, real, sqrt, total
from jigo.inference.hierarchy.matrices import recorded_cholesky, recorded_inverse
from jigo.library.distributions.multivariate import member
from jigo.library.linear_algebra import cholesky, log_diagonal
from jigo.library.tensor import Tensor, dense

_MOST_FACTORISED = 12  # rows; the tape grows as their cube


def _multi_normal(
    precision: Callable[[Tensor], Tensor], is_root: bool, y: Tensor, mean: Tensor, matrix: Tensor
) -> Scalar:
    """With each residual's coefficients explicit. It lacks a constant, and the determinant of a large precision matrix.

    The library sums an array into its scatter matrix and solves by substitution, both of which would hide sparsity.
    """
    y, mean, weights = dense(y), dense(mean), dense(precision(dense(matrix)))
    size, count = matrix.shape[0], y.shape[0] if y.array_rank else mean.shape[0] if mean.array_rank else 1

    def form(n: Integer) -> Scalar:
        def residual(i: Scalar) -> Scalar:
            return member(y, n)[i] - member(mean, n)[i]

        def row(i: Scalar) -> Scalar:
            return total(size, lambda j: weights[i, j] * residual(j))

        return total(size, lambda i: row(i) ** 2 if is_root else residual(i) * row(i))

    if is_root:
        normaliser = log_diagonal(weights)
    else:
        normaliser = choose(size <= _MOST_FACTORISED, lambda: log_diagonal(cholesky(weights)), lambda: 0.0)
    return count * normaliser - 0.5 * total(count, form)


MULTI_NORMALS: dict[str, Callable[..., Scalar]] = {
    "multi_normal_lpdf": partial(_multi_normal, lambda matrix: recorded_inverse(recorded_cholesky(matrix)), True),
    "multi_normal_cholesky_lpdf": partial(_multi_normal, recorded_inverse, True),
    "multi_normal_prec_lpdf": partial(_multi_normal, lambda matrix: matrix, False),
}


def _near_normal(u: Scalar, mode: Scalar, precision: Scalar, log_jacobian: Scalar) -> Scalar:
    """A density of x whose unconstrained coordinate u is normal. The declaration adds the Jacobian back."""
    return -0.5 * precision * (u - mode) ** 2 - log_jacobian


def _beta(u: Scalar, p: Scalar, a: Scalar, b: Scalar) -> Scalar:
    return _near_normal(u, log(a / b), a * b / (a + b), log(p) + log1p(-p))


def _gamma(u: Scalar, x: Scalar, shape: Scalar, log_mode: Scalar) -> Scalar:
    # Written as log(x), the Jacobian would fold to u, and the latent would pass for exactly normal.
    return _near_normal(u, log_mode, shape, 2 * log(sqrt(x)))


# The Laplace approximation of each family in u = logit(p) or log(x). Each takes u, then the density's own arguments.
ON_UNIT_INTERVAL: dict[str, Callable[..., Scalar]] = {
    "beta": _beta,
    "beta_proportion": lambda u, p, mean, count: _beta(u, p, mean * count, (1 - mean) * count),
}
ON_HALF_LINE: dict[str, Callable[..., Scalar]] = {
    "gamma": lambda u, x, shape, rate: _gamma(u, x, shape, log(shape / rate)),
    "inv_gamma": lambda u, x, shape, scale: _gamma(u, x, shape, log(scale / shape)),
    "exponential": lambda u, x, rate: _gamma(u, x, 1.0, -log(rate)),
}


def summed(formula: Callable[..., Scalar], *arguments: Tensor | Scalar) -> Scalar:
    """Over the elements of a vectorised call."""
    sizes = [argument.shape[0] for argument in arguments if isinstance(argument, Tensor)]

    def element(k: Scalar) -> Scalar:
        return formula(*(real(argument[k] if isinstance(argument, Tensor) else argument) for argument in arguments))

    return total(sizes[0], element) if sizes else element(0)
