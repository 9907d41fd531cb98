"""What a program writes for each draw."""

from __future__ import annotations

import itertools
import math
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from jigo.compiler.ir.builder import Builder
from jigo.compiler.runtime.machine import most_bytes
from jigo.data.declared import Size
from jigo.lowering.entry import free_size
from jigo.lowering.slots import Slot, slots
from jigo.messages import running as say
from jigo.messages.errors import LimitError
from jigo.model.binding import Binding
from jigo.model.data_checks import as_size
from jigo.syntax.tree import SIMPLEX_TYPES, Declaration

_BYTES_PER_COORDINATE = 256  # any method keeps dozens of vectors
_IMPLIED_BOUNDS: dict[str, tuple[Any, Any]] = {
    **dict.fromkeys(SIMPLEX_TYPES, (0.0, 1.0)),
    **dict.fromkeys(("unit_vector", "corr_matrix", "cholesky_factor_corr"), (-1.0, 1.0)),
    "positive_ordered": (0.0, math.inf),
}


@dataclass(frozen=True, eq=False)
class Output:
    """A parameter, a transformed parameter or a generated quantity. A tuple comes slot by slot, as `pair.1`.

    The bounds broadcast against `shape` and hold in every draw, so one that depends on a parameter is infinite here.
    """

    name: str
    block: str
    shape: tuple[int, ...]
    integer: bool
    lower: float | np.ndarray
    upper: float | np.ndarray
    sizes: tuple[Size, ...]  # as declared, for `Data.axis_labels`
    constraint: str  # the declared type's name: "real", "vector", "simplex"...
    free: slice | np.ndarray | None  # where a parameter lies in q; an array of positions inside an array of tuples
    declaration: Declaration

    @property
    def size(self) -> int:
        return math.prod(self.shape)

    @property
    def free_size(self) -> int:
        if isinstance(self.free, slice):
            return int(self.free.stop - self.free.start)
        return 0 if self.free is None else len(self.free)

    @property
    def places(self) -> np.ndarray:
        """Where in q each element lies; for a simplex or a covariance matrix, its coordinates along a last axis."""
        assert self.free is not None
        places, shape = np.r_[self.free], self.shape
        if self.constraint == "matrix":
            return places.reshape(*shape[:-2], shape[-1], shape[-2]).mT
        inner = {"simplex": 1, "cov_matrix": 2}.get(self.constraint)
        return places.reshape((*shape[:-inner], -1) if inner else shape)


class Generated(NamedTuple):
    """Every output's draws. In a draw that failed, the generated quantities are NaN."""

    values: dict[str, np.ndarray]
    failures: int
    first_failure: str | None


def describe_outputs(binding: Binding) -> tuple[tuple[Output, ...], np.ndarray]:
    """The outputs, and for each free coordinate, taken slot by slot, its position in q."""
    shapes = {slot: binding.shape(slot) for slot in binding.setup.outputs}
    parameters = slots(*binding.setup.program.parameters)
    with Builder([]).active():
        lengths = [free_size(slot, shapes[slot]) for slot in parameters]
    if (dim := sum(lengths)) > (most := most_bytes() // _BYTES_PER_COORDINATE):
        raise LimitError(say.TOO_MANY_PARAMETERS(dim=dim, limit=most))
    ends = itertools.accumulate(lengths)
    free: dict[Slot, Any] = {
        slot: slice(end - length, end) for slot, length, end in zip(parameters, lengths, ends, strict=True)
    }
    order = np.empty(0, np.int64)
    if any(slot.outer for slot in parameters):
        runs = iter([np.arange(place.start, place.stop) for place in free.values()])
        types = [declaration.declared for declaration in binding.setup.program.parameters]
        order = np.argsort(np.concatenate([_interleave(type, 1, runs, binding) for type in types], axis=None))
        free = {slot: order[place] if slot.outer else place for slot, place in free.items()}
    outputs = []
    for slot, shape in shapes.items():
        bounds = {role: bound if bound.ndim else float(bound) for role, bound in binding.bounds(slot).items()}
        lower, upper = _IMPLIED_BOUNDS.get(slot.declared.name, (-math.inf, math.inf))
        lower, upper = bounds.get("lower", lower), bounds.get("upper", upper)
        sizes, block = tuple(map(as_size, slot.axes)), slot.declaration.origin
        details = sizes, slot.declared.name, free.get(slot), slot.declaration
        outputs.append(Output(slot.name, block, shape, slot.integer, lower, upper, *details))
    return tuple(outputs), order


def _interleave(declared: Any, copies: int, runs: Iterator[np.ndarray], binding: Binding) -> np.ndarray:
    """The slots' coordinates in Stan's order, tuple by tuple, with a row for each enclosing tuple."""
    if declared.name == "tuple":
        inner = copies * math.prod(int(binding.value(size)) for size in declared.dimensions)
        run = np.hstack([_interleave(member, inner, runs, binding) for member in declared.elements])
    else:
        run = next(runs)
    return run.reshape(copies, run.size // max(copies, 1))


def split_columns(rows: np.ndarray, outputs: Iterable[Output]) -> dict[str, np.ndarray]:
    """Each output's part of rows that hold them side by side."""
    values, start = {}, 0
    for output in outputs:
        values[output.name] = rows[..., start : start + output.size].reshape(rows.shape[:-1] + output.shape)
        start += output.size
    return values
