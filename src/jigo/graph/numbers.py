"""The values of expressions in the data, such as indices and conditions, for all passes of their loops at once."""

from __future__ import annotations

import functools
from collections.abc import Callable, Mapping, Sequence

import numpy as np
from numpy.typing import ArrayLike, NDArray

from jigo.graph.expression import Expr, Inexpressible
from jigo.library.types import INT

Values = Mapping[str, ArrayLike]  # by the variables' names
Numbers = NDArray[np.number]  # int64 or float64, as the expression's type is
Grid = Mapping[Expr, NDArray[np.int64]]  # for each counter, its value in each pass; the arrays have one length

_FUNCTIONS: dict[str, Callable[..., ArrayLike]] = {
    **{name: getattr(np, name) for name in ("exp", "log", "log1p", "expm1", "abs", "floor", "ceil", "fmin", "fmax")},
    "max": np.maximum,
    "min": np.minimum,
    "modulus": np.fmod,
    "int_divide": lambda x, y: (x - np.fmod(x, y)) // y,
    "to_int": np.trunc,
    "is_nan": np.isnan,
    "is_inf": np.isinf,
    "logical_lt": np.less,
    "logical_lte": np.less_equal,
    "logical_eq": np.equal,
    "logical_negation": np.logical_not,
}
_REDUCTIONS: dict[str, Callable[..., ArrayLike]] = {
    "max": np.max,
    "min": np.min,
    "size": len,
    "sd": functools.partial(np.std, ddof=1),
    "variance": functools.partial(np.var, ddof=1),
}


def passes(grid: Grid) -> int:
    return len(next(iter(grid.values()))) if grid else 1


@np.errstate(all="ignore")
def evaluate(node: Expr, values: Values, grid: Grid) -> Numbers:
    """A scalar expression in each pass. Raises Inexpressible if it needs more than `values` and plain arithmetic."""
    kind = np.int64 if node.type == INT else np.float64
    if grid and not node.counters and passes(grid):
        return np.broadcast_to(evaluate(node, values, {}), passes(grid))
    found = _evaluate(node, values, grid) if passes(grid) else ()
    return np.broadcast_to(np.asarray(found).astype(kind, copy=False), passes(grid))


def _evaluate(node: Expr, values: Values, grid: Grid) -> ArrayLike:
    if node.number is not None:
        return node.number
    if node in grid:
        return grid[node]
    if (variable := node.variable) and variable.name in values and node.type.is_scalar:
        array = np.asarray(values[variable.name])
        indices = tuple(evaluate(index, values, grid).astype(np.int64) - 1 for index in node.args[1:])
        if any(index.min() < 0 or index.max() >= size for index, size in zip(indices, array.shape, strict=True)):
            raise Inexpressible("an index is out of range")
        return array[indices]
    if node.op == "choice":
        holds = evaluate(node.args[0], values, grid) != 0
        result = np.empty(len(holds), np.int64 if node.type == INT else np.float64)
        for branch, chosen in zip(node.args[1:], (holds, ~holds), strict=True):
            if chosen.any():
                result[chosen] = evaluate(branch, values, _chosen(grid, chosen))
        return result
    if node.op == "total":
        inner, owners = _extended({key: grid[key] for key in node.counters if key in grid}, node.args[0], values)
        return np.bincount(owners, evaluate(node.args[1], values, inner), passes(grid))
    if node.name in _REDUCTIONS and len(node.args) == 1 and node.args[0].op == "variable":
        whole = node.args[0].variable
        if whole and whole.name in values and np.size(values[whole.name]):
            return _REDUCTIONS[node.name](values[whole.name])
    if not all(argument.type.is_scalar for argument in node.args):
        raise Inexpressible(node.name or node.op)
    parts = [evaluate(argument, values, grid) for argument in node.args]
    if node.op in ("sum", "product"):
        return functools.reduce(np.add if node.op == "sum" else np.multiply, parts)
    if node.op == "power":
        return np.power(*parts) if node.type == INT else np.float_power(*parts)
    if node.name in _FUNCTIONS:
        return _FUNCTIONS[node.name](*parts)
    raise Inexpressible(node.name or node.op)


def _chosen(grid: Grid, chosen: NDArray[np.bool_] | NDArray[np.int64]) -> Grid:
    return {counter: values[chosen] for counter, values in grid.items()}


def _extended(grid: Grid, counter: Expr, values: Values) -> tuple[Grid, NDArray[np.int64]]:
    """The grid with one more loop inside, and for each new pass the old one that it belongs to."""
    counts = np.maximum(evaluate(counter.args[1], values, grid), 0).astype(np.int64)
    owners = np.repeat(np.arange(len(counts)), counts)
    own = np.arange(len(owners)) - (np.cumsum(counts) - counts)[owners] + 1
    return {**_chosen(grid, owners), counter: own}, owners


def grid_of(counters: Sequence[Expr], conditions: Sequence[Expr], values: Values) -> Grid | None:
    """The passes in which no condition is zero, in the order of the loops. None if there is no such pass."""
    grid: Grid = {}
    waiting = list(conditions)
    for counter in (None, *counters):
        if counter:
            grid, _ = _extended(grid, counter, values)
        while waiting and waiting[0].counters <= grid.keys():
            if not (holds := evaluate(waiting.pop(0), values, grid) != 0).any():
                return None
            grid = _chosen(grid, holds)
    return grid if passes(grid) else None
