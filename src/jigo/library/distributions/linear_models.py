"""Generalised linear models: a lazy linear predictor, handed to the distribution that the model is named after."""

from __future__ import annotations

from functools import partial
from typing import Any

from jigo.compiler.dsl import Scalar, select, total
from jigo.library.arguments import argument_text, calling, function_name, same_extent
from jigo.library.distributions.categories import category
from jigo.library.distributions.domains import FINITE
from jigo.library.distributions.multivariate import checked
from jigo.library.functions.reductions import log_sum_exp
from jigo.library.linear_algebra import dot, multiply
from jigo.library.linear_algebra.views import as_matrix
from jigo.library.registry import function, overloads
from jigo.library.tensor import MATRIX, VECTOR, Tensor, dense


def _predictor(x: Tensor, intercept: Any, slopes: Tensor, positions: tuple[int, int, int]) -> Any:
    """intercept + x * slopes, where a row vector `x` serves every outcome."""
    at_x, at_intercept, at_slopes = positions
    same_extent(x, len(x.shape) - 1, slopes, 0, (at_x, at_slopes))
    x, slopes = checked(FINITE, x, at_x), checked(FINITE, slopes, at_slopes)
    if x.kind != MATRIX:
        shared = dot(x, slopes)
        return intercept.map(lambda value: value + shared) if isinstance(intercept, Tensor) else intercept + shared
    product = multiply(x, slopes)
    if not isinstance(intercept, Tensor):
        return product.map(lambda value: intercept + value)
    return Tensor(VECTOR, (same_extent(x, 0, intercept, 0, (at_x, at_intercept)),), lambda n: intercept[n] + product[n])


def _linear_model(base: str, before: int, has_intercept: bool, *args: Any) -> Any:
    """Call `base` with the predictor in place of the arguments that make it, which follow `before` others."""
    after = before + 2 + has_intercept
    x, slopes = args[before], args[after - 1]
    predictor = _predictor(x, args[before + 1] if has_intercept else 0.0, slopes, (before, before + 1, after - 1))
    texts = [argument_text(position) for position in range(len(args))]
    texts[before:after] = [f"{texts[before + 1]} + " * has_intercept + f"{texts[before]} * {texts[after - 1]}"]
    with calling(function_name(), texts):
        return overloads(base)[0].implementation(*args[:before], predictor, *args[after:])


_X = "matrix | row_vector"
_LINEAR = f"{_X}, real | vector, vector"
for _name, _base, _before, _signature in (
    ("normal_id_glm_lpdf", "normal_lpdf", 1, f"real | vector, {_LINEAR}, real | vector -> real"),
    ("bernoulli_logit_glm_lpmf", "bernoulli_logit_lpmf", 1, f"ints, {_LINEAR} -> real"),
    ("bernoulli_logit_glm_rng", "bernoulli_logit_rng", 0, f"{_X}, vector, vector -> array[] int"),
    ("binomial_logit_glm_lpmf", "binomial_logit_lpmf", 2, f"ints, ints, {_LINEAR} -> real"),
    ("poisson_log_glm_lpmf", "poisson_log_lpmf", 1, f"ints, {_LINEAR} -> real"),
    ("neg_binomial_2_log_glm_lpmf", "neg_binomial_2_log_lpmf", 1, f"ints, {_LINEAR}, real -> real"),
):
    function(_name, _signature)(partial(_linear_model, _base, _before, True))
function("ordered_logistic_glm_lpmf", f"ints, {_X}, vector, vector -> real")(
    partial(_linear_model, "ordered_logistic_lpmf", 1, False)
)


@function("categorical_logit_glm_lpmf", f"ints, {_X}, vector, matrix -> real")
def categorical_logit_glm(y: Any, x: Tensor, intercepts: Tensor, slopes: Tensor) -> Scalar:
    size = same_extent(intercepts, 0, slopes, 1, (2, 3))
    same_extent(x, len(x.shape) - 1, slopes, 0, (1, 3))
    if x.kind == MATRIX:
        count = same_extent(y, 0, x, 0) if isinstance(y, Tensor) else x.shape[0]
    else:
        count = y.shape[0] if isinstance(y, Tensor) else 1
    intercepts = checked(FINITE, intercepts, 2)
    product = dense(multiply(as_matrix(checked(FINITE, x, 1)), checked(FINITE, slopes, 3)))

    def one(n: Scalar) -> Scalar:
        row, chosen = n if x.kind == MATRIX else 0, category(y, n, size)

        def logit(k: Scalar) -> Scalar:
            return intercepts[k] + product[row, k]

        return total(size, lambda k: select(k == chosen, logit(k), 0.0)) - log_sum_exp(Tensor(VECTOR, (size,), logit))

    return total(count, one)
