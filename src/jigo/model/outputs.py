"""What a program writes for each draw."""

from __future__ import annotations

import math
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from jigo.data.declared import Size
from jigo.syntax.tree import Declaration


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


class Generated(NamedTuple):
    """Every output's draws. In a draw that failed, the generated quantities are NaN."""

    values: dict[str, np.ndarray]
    failures: int
    first_failure: str | None
