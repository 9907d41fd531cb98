"""About how long one gradient takes. It is counted and never timed, so that a seed repeats on any machine."""

from __future__ import annotations

from functools import lru_cache
from typing import TYPE_CHECKING

from jigo.graph.expression import inputs, walk
from jigo.graph.model_graph import ModelGraph
from jigo.library import registry
from jigo.lowering.points import Gradient

if TYPE_CHECKING:
    from jigo.model.density import Density

# Measured on posteriordb's and brms's programs, where the result is within a factor of three for most.
_CALL_NANOSECONDS, _COORDINATE_NANOSECONDS = 150, 5
_VECTORISED, _SEQUENTIAL, _IN_MATRICES, _IN_SOLVERS = 20, 4, 50, 40  # operations in a nanosecond
_SMALL_MATRICES = 3000  # nanoseconds up to which a matrix routine is as slow as sequential code


def gradient_nanoseconds(density: Density) -> float:
    """The compiled loops over rows are counted after equal rows have been merged, and all other work by the graph."""
    graph = density.model.graph
    rows = density.prepare(Gradient, *density.skipped).divisible / _VECTORISED
    has_recurrence, has_factorisation = _kinds_of_work(graph)
    rest = 0.0
    if graph.has_solver:
        rest = graph.cost(density.values) / _IN_SOLVERS
    elif has_factorisation:
        operations = graph.cost(density.values)
        rest = min(operations / _SEQUENTIAL, _SMALL_MATRICES + operations / _IN_MATRICES)
    elif has_recurrence:
        rest = graph.cost(density.values) / _SEQUENTIAL
    return _CALL_NANOSECONDS + _COORDINATE_NANOSECONDS * density.dim + max(rows, rest)


@lru_cache(maxsize=16)
def _kinds_of_work(graph: ModelGraph) -> tuple[bool, bool]:
    nodes = list(walk(*(part for factor in graph.factors for part in factor.parts), under=inputs))
    calls = {node.name for node in nodes if node.op == "call" and node.name}
    is_cubic = any(registry.effect_of(name).is_cubic or name.startswith("multi_") for name in calls)
    return any(node.stored for node in nodes) or "hmm_marginal" in calls, is_cubic
