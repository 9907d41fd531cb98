"""Generalised linear models: a lazy linear predictor, handed to the distribution that the model is named after."""

from __future__ import annotations

from collections.abc import Sequence
from functools import partial
from typing import Any, NamedTuple

from jigo.compiler.dsl import Integer, Scalar, select, total
from jigo.library.arguments import argument_text, calling, function_name, same_extent
from jigo.library.distributions.categories import category
from jigo.library.distributions.domains import FINITE
from jigo.library.distributions.multivariate import checked, member
from jigo.library.linear_algebra import dot, multiply
from jigo.library.linear_algebra.views import as_matrix
from jigo.library.registry import function, overloads
from jigo.library.sums import log_sum_exp
from jigo.library.tensor import MATRIX, VECTOR, Tensor, dense


def _predictor(x: Tensor, intercept: Scalar | Tensor, slopes: Tensor, positions: tuple[int, int, int]) -> Any:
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


class LinearModel(NamedTuple):
    """The family `base`, with a predictor in place of the arguments that make it, which follow `before` others."""

    base: str
    before: int = 1
    has_intercept: bool = True

    def reduce(self, args: Sequence[Any]) -> tuple[list[Any], list[str]]:
        """The arguments of the base family, and their texts."""
        before, after = self.before, self.before + 2 + self.has_intercept
        x, slopes = args[before], args[after - 1]
        intercept: Any = args[before + 1] if self.has_intercept else 0.0
        texts = [argument_text(position) for position in range(len(args))]
        texts[before:after] = [f"{texts[before + 1]} + " * self.has_intercept + f"{texts[before]} * {texts[after - 1]}"]
        if slopes.kind == MATRIX:
            predictor = _logits(x, intercept, slopes)
        else:
            predictor = _predictor(x, intercept, slopes, (before, before + 1, after - 1))
        return [*args[:before], predictor, *args[after:]], texts

    def call(self, suffix: str, *args: Any) -> Any:
        arguments, texts = self.reduce(args)
        with calling(function_name(), texts):
            return overloads(f"{self.base}_{suffix}")[0].implementation(*arguments)


def _logits(x: Tensor, intercepts: Tensor, slopes: Tensor) -> Tensor:
    """A vector for each row of a matrix `x`, or one that serves every outcome."""
    size = same_extent(intercepts, 0, slopes, 1, (2, 3))
    same_extent(x, len(x.shape) - 1, slopes, 0, (1, 3))
    intercepts = checked(FINITE, intercepts, 2)
    product = dense(multiply(as_matrix(checked(FINITE, x, 1)), checked(FINITE, slopes, 3)))
    rows = Tensor(VECTOR, (product.shape[0], size), lambda n, k: intercepts[k] + product[n, k])
    return rows if x.kind == MATRIX else rows[0]


LINEAR_MODELS = {
    "normal_id_glm": LinearModel("normal"),
    "bernoulli_logit_glm": LinearModel("bernoulli_logit"),
    "binomial_logit_glm": LinearModel("binomial_logit", before=2),
    "poisson_log_glm": LinearModel("poisson_log"),
    "neg_binomial_2_log_glm": LinearModel("neg_binomial_2_log"),
    "ordered_logistic_glm": LinearModel("ordered_logistic", has_intercept=False),
    "categorical_logit_glm": LinearModel("categorical_logit"),
}
_X = "matrix | row_vector"
_LINEAR = f"{_X}, real | vector, vector"
for _name, _suffix, _signature in (
    ("normal_id_glm", "lpdf", f"real | vector, {_LINEAR}, real | vector -> real"),
    ("bernoulli_logit_glm", "lpmf", f"ints, {_LINEAR} -> real"),
    ("binomial_logit_glm", "lpmf", f"ints, ints, {_LINEAR} -> real"),
    ("poisson_log_glm", "lpmf", f"ints, {_LINEAR} -> real"),
    ("neg_binomial_2_log_glm", "lpmf", f"ints, {_LINEAR}, real -> real"),
    ("ordered_logistic_glm", "lpmf", f"ints, {_X}, vector, vector -> real"),
):
    function(f"{_name}_{_suffix}", _signature)(partial(LINEAR_MODELS[_name].call, _suffix))
function("bernoulli_logit_glm_rng", f"{_X}, vector, vector -> array[] int")(
    partial(LinearModel("bernoulli_logit", before=0).call, "rng")
)


@function("categorical_logit_glm_lpmf", f"ints, {_X}, vector, matrix -> real")
def categorical_logit_glm(y: Scalar | Tensor, x: Tensor, intercepts: Tensor, slopes: Tensor) -> Scalar:
    logits = _logits(x, intercepts, slopes)
    size = logits.shape[-1]
    if x.kind == MATRIX:
        count = same_extent(y, 0, x, 0) if isinstance(y, Tensor) else x.shape[0]
    else:
        count = y.shape[0] if isinstance(y, Tensor) else 1

    def of_outcome(n: Integer) -> Scalar:
        own, chosen = member(logits, n), category(y, n, size)
        return total(size, lambda k: select(k == chosen, own[k], 0.0)) - log_sum_exp(own)

    return total(count, of_outcome)
