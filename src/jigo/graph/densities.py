"""A vectorised density as the sum of the densities of its elements."""

from __future__ import annotations

from collections.abc import Sequence

from jigo.graph.binders import Binders
from jigo.graph.containers import flattened
from jigo.graph.expression import Expr
from jigo.library.distributions.linear_models import LINEAR_MODELS
from jigo.library.distributions.table import FAMILIES

LOG_SUFFIXES = ("lpdf", "lpmf", "lcdf", "lccdf")
# For the multivariate families that take arrays, the dimensions of each argument for one element.
_DIMENSIONS = {
    **dict.fromkeys(("multi_normal", "multi_normal_cholesky", "multi_normal_prec"), (1, 1, 2)),
    **dict.fromkeys(("multi_student_t", "multi_student_t_cholesky"), (1, 0, 1, 2)),
    **dict.fromkeys(("categorical", "categorical_logit"), (0, 1)),
    **dict.fromkeys(("ordered_logistic", "ordered_probit"), (0, 0, 1)),
    "dirichlet": (1, 1),
}


def by_element(algebra: Binders, name: str, arguments: Sequence[Expr]) -> Expr | None:
    """None unless it is a log density or log tail that can be written with plainer calls."""
    family, _, suffix = name.rpartition("_")
    if suffix not in LOG_SUFFIXES:
        return None
    if family == "std_normal":
        return algebra.call(f"normal_{suffix}", *arguments, algebra.zero, algebra.one)
    if (model := LINEAR_MODELS.get(family)) and family != "categorical_logit_glm":
        after = model.before + 2 + model.has_intercept
        predictor = algebra.call("multiply", arguments[model.before], arguments[after - 1])
        if model.has_intercept:
            predictor = algebra.call("add", arguments[model.before + 1], predictor)
        return algebra.call(f"{model.base}_{suffix}", *arguments[: model.before], predictor, *arguments[after:])
    if (dimensions := (0,) * len(arguments) if family in FAMILIES else _DIMENSIONS.get(family)) is None:
        return None
    repeated = {k: argument for k, argument in enumerate(arguments) if argument.type.ndim > dimensions[k]}
    if not repeated:
        return None
    shape = algebra.shape(next(iter(repeated.values())))[:1]
    if family in FAMILIES and (matrices := _same_matrices(algebra, repeated)):
        repeated, shape = matrices, algebra.shape(next(iter(matrices.values())))

    def summand(*indices: Expr) -> Expr:
        parts = (algebra.element(repeated[k], *indices) if k in repeated else x for k, x in enumerate(arguments))
        return algebra.call(name, *parts)

    return algebra.sum_over(shape, summand)


def _same_matrices(algebra: Binders, lists: dict[int, Expr]) -> dict[int, Expr] | None:
    """The containers behind `to_vector(z)` and its like, if they all list their elements in one order."""
    wholes = {position: flattened(listed) for position, listed in lists.items()}
    layouts = {(whole.type.as_real, algebra.shape(whole)) for whole in wholes.values()}
    is_nested = any(listed.args[0] is not wholes[position] for position, listed in lists.items() if listed.args)
    return wholes if len(layouts) == 1 and (len(lists) == 1 or not is_nested) else None
