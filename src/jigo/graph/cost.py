"""About how many arithmetic operations one gradient takes. It sets budgets, so a factor of three does not matter."""

from __future__ import annotations

import math
from collections.abc import Sequence

import numpy as np

from jigo.graph.algebra import Algebra
from jigo.graph.expression import Expr, Inexpressible, inputs, walk
from jigo.graph.numbers import Values, evaluate
from jigo.library import registry
from jigo.library.effects import Action
from jigo.syntax import tree

_REVERSE_MODE = 3  # a gradient costs about three evaluations (Griewank and Walther 2008, section 4.6)
_FUNCTION = 10  # operations in an exponential, a logarithm or a density
# Evaluations of a user's function in one ODE solution, integral or root. An explicit method's step takes 7, and a stiff
# method's 45.
_SOLVER_CALLS, _EXPLICIT_CALLS, _STIFF_CALLS = 500, 100, 1000
_UNKNOWN_SIZE = 10  # stands for a size that the data do not give directly
_FACTORISED = ("multi_normal_lpdf", "multi_normal_prec_lpdf", "multi_student_t_lpdf", "wishart_lpdf", "lkj_corr_lpdf")


def is_solver(node: Expr) -> bool:
    """Whether it calls a user's function until it converges."""
    return node.op == "call" and node.name != "map_rect" and any(part.op == "function" for part in node.args)


def _calls(solver: Expr) -> int:
    method = set((solver.name or "").split("_"))
    return _EXPLICIT_CALLS if method & {"rk45", "ckrk"} else _STIFF_CALLS if "bdf" in method else _SOLVER_CALLS


def gradient_cost(algebra: Algebra, roots: Sequence[Expr], values: Values) -> float:
    """Each node that depends on a parameter counts once for each value of its counters."""
    sizes: dict[Expr, float] = {}

    def size(node: Expr) -> float:
        if node not in sizes:
            middle = {counter: np.array([max(int(size(counter.args[1])) // 2, 1)]) for counter in node.counters}
            try:
                sizes[node] = max(float(evaluate(node, values, middle)[0]), 0)
            except Inexpressible:
                sizes[node] = _UNKNOWN_SIZE
        return sizes[node]

    def shape(node: Expr) -> list[float]:
        return [size(extent) for extent in algebra.shape(node)]

    def passes(node: Expr) -> float:
        return math.prod(size(counter.args[1]) for counter in node.counters)

    def work(node: Expr) -> float:
        """For all passes."""
        if node.op not in ("call", "user"):
            return passes(node) * (len(node.args) - 1 if node.op in ("sum", "product", "power", "total") else 0)
        effect = registry.effect_of(node.name or "")
        cells = max(math.prod(shape(part)) for part in (node, *node.args))
        if is_solver(node):
            body = sum(1 for part in node.args if isinstance(part.label, tree.Node) for _ in tree.walk(part.label))
            return passes(node) * _calls(node) * body * max(shape(node)[-1:], default=1)
        if effect.is_cubic or (node.name or "").removeprefix("inv_") in _FACTORISED:
            matrix = max(node.args, key=lambda part: math.prod(shape(part)))
            return passes(node) * cells + passes(matrix) * cells * min(shape(matrix), default=1)
        if effect.action is Action.CONTRACTS and all(part.type.ndim == 2 for part in (node, *node.args)):
            return passes(node) * math.prod(shape(node)) * shape(node.args[0])[1]
        is_function = effect.action is Action.OTHER and all(part.type.ndim < 2 for part in node.args)
        return passes(node) * cells * (_FUNCTION if is_function else 1)

    moving: set[Expr] = set()
    for node in walk(*roots, under=inputs):
        is_parameter = node.op == "variable" and node.variable is not None and node.variable.origin == "parameters"
        if is_parameter or node.stored or not moving.isdisjoint(node.args):
            moving.add(node)
    return _REVERSE_MODE * math.fsum(map(work, moving))
