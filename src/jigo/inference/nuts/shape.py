"""Whether a program's form invites separate modes. This decides only how hard the search tries."""

from __future__ import annotations

from functools import lru_cache

from jigo.graph import Dependence, ModelGraph
from jigo.syntax.tree import Declaration

_HEAVY_TAILED = ("student_t", "cauchy", "multi_student_t", "von_mises")  # two of these in conflict give two modes
_SIMPLE = (Dependence.NONE, Dependence.AFFINE, Dependence.MONOTONE)


@lru_cache(maxsize=16)
def invites_modes(graph: ModelGraph, parameters: tuple[Declaration, ...], has_latents: bool) -> bool:
    """False for generalised linear models and their hierarchies, where latents may be multiplied by their scales."""
    simple = (*_SIMPLE, Dependence.QUADRATIC) if has_latents else _SIMPLE
    for factor in graph.factors:
        roots = factor.value.args if factor.variate is not None else (factor.value,)
        parts = [graph.dependence(root, parameters) for root in roots]
        if factor.family in _HEAVY_TAILED and any(parts[1:]):
            return True
        if not all(part in simple for part in parts):
            return True
    return False
