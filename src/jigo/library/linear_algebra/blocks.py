"""The one dense kernel, C += factor * A B, on which products, solves and factorisations are built."""

from __future__ import annotations

from typing import NamedTuple

from jigo.compiler.dsl import Buffer, Cell, Scalar, kernel, loop, routine
from jigo.library.tensor import Packed

# Columns that are updated together: each load from A then feeds this many independent sums.
PANEL = 4
# From this size of a square problem on, LAPACK's cache blocking repays the cost of calling it.
LARGE = 256


class Block(NamedTuple):
    """The corner of a matrix in memory, with the steps to the next row and the next column."""

    buffer: Buffer
    down: Scalar
    across: Scalar

    def at(self, i: Scalar, j: Scalar) -> Block:
        return Block(self.buffer.view(i * self.down + j * self.across), self.down, self.across)

    def get(self, i: Scalar, j: Scalar) -> Scalar:
        return self.buffer[i * self.down + j * self.across]

    def transposed(self) -> Block:
        return Block(self.buffer, self.across, self.down)


def block(a: Packed) -> Block:
    return Block(a.buffer, 1, a.shape[0])


@routine
def _update_columns(
    columns: tuple[Buffer, ...], a: Buffer, step: Scalar, b: Block, m: Scalar, k: Scalar, factor: Scalar
) -> None:
    # Each column is its own buffer, which tells the compiler that the rows are independent.
    for i in range(m):
        sums = [Cell(0.0) for _ in columns]
        for p in range(k):
            value = a[i + p * step]
            for j, cell in enumerate(sums):
                cell.add(value * b.get(p, j))
        for target, cell in zip(columns, sums, strict=True):
            target[i] = target[i] + factor * cell.get()


def update_column(c: Block, a: Block, b: Block, m: Scalar, k: Scalar, factor: Scalar) -> None:
    """C += factor * A B, where A is m by k and B is one column. The columns of C and A are contiguous."""
    _update_columns((c.buffer,), a.buffer, a.across, b, m, k, factor)


@kernel
def update(c: Block, a: Block, b: Block, m: Scalar, n: Scalar, k: Scalar, factor: Scalar) -> None:
    """C += factor * A B, where A is m by k and B is k by n. The columns of C and A are contiguous."""
    whole = n // PANEL * PANEL
    for j in range(0, whole, PANEL):
        columns = tuple(c.at(0, j + offset).buffer for offset in list(range(PANEL)))
        _update_columns(columns, a.buffer, a.across, b.at(0, j), m, k, factor)
    for j in range(whole, n):
        update_column(c.at(0, j), a, b.at(0, j), m, k, factor)


def scale_column(c: Block, m: Scalar, factor: Scalar) -> None:
    loop(m, lambda i: c.buffer.__setitem__(i, c.buffer[i] * factor))
