"""The one dense kernel, C += factor * A B, on which products, solves and factorisations are built."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

from jigo.compiler.dsl import Buffer, Cell, Integer, Scalar, loop, routine, select
from jigo.library.linear_algebra.lapack import fortran
from jigo.library.tensor import Packed

# Columns that are updated together: each load from A then feeds this many independent sums.
PANEL = 4
# From this size of a square problem on, our loops outgrow the cache, and BLAS takes over in wide panels.
LARGE = 480
WIDE_PANEL = 96


@dataclass
class Block:
    """The corner of a matrix in memory, with the steps to the next row and the next column."""

    buffer: Buffer
    down: Scalar
    across: Scalar

    def __getitem__(self, index: tuple[Integer, Integer]) -> Scalar:
        return self.at(*index).buffer[0]

    def __setitem__(self, index: tuple[Integer, Integer], value: Scalar) -> None:
        self.at(*index).buffer[0] = value

    def at(self, i: Integer, j: Integer) -> Block:
        return Block(self.buffer.view(i * self.down + j * self.across), self.down, self.across)

    def transposed(self) -> Block:
        return Block(self.buffer, self.across, self.down)

    def parts(self) -> tuple[object, tuple[object, ...]]:
        return None, (self.buffer, self.down, self.across)

    @classmethod
    def from_parts(cls, fixed: None, parts: tuple[Any, ...]) -> Block:
        return Block(*parts)


def block(a: Packed) -> Block:
    return Block(a.buffer, 1, a.shape[0])


@routine
def _update_columns(
    columns: tuple[Buffer, ...], a: Buffer, step: Scalar, b: Block, m: Integer, k: Integer, factor: Scalar
) -> None:
    # Each column is its own buffer, which tells the compiler that the rows are independent.
    for i in range(m):
        sums = [Cell(0.0) for _ in columns]
        for p in range(k):
            value = a[i + p * step]
            for j, cell in enumerate(sums):
                cell.add(value * b[p, j])
        for target, cell in zip(columns, sums, strict=True):
            target[i] = target[i] + factor * cell.get()


def update_column(c: Block, a: Block, b: Block, m: Integer, k: Integer, factor: Scalar) -> None:
    """C += factor * A B, where A is m by k and B is one column. The columns of C and A are contiguous."""
    _update_columns((c.buffer,), a.buffer, a.across, b, m, k, factor)


@routine
def update(c: Block, a: Block, b: Block, m: Integer, n: Integer, k: Integer, factor: Scalar) -> None:
    """C += factor * A B, where A is m by k and B is k by n. The columns of C and A are contiguous."""
    whole = n // PANEL * PANEL
    for j in range(0, whole, PANEL):
        columns = tuple(c.at(0, j + offset).buffer for offset in list(range(PANEL)))
        _update_columns(columns, a.buffer, a.across, b.at(0, j), m, k, factor)
    for j in range(whole, n):
        update_column(c.at(0, j), a, b.at(0, j), m, k, factor)


@routine
def update_large(c: Block, a: Block, b: Block, m: Integer, n: Integer, k: Integer, factor: Scalar) -> None:
    """`update` by BLAS, for a B whose columns or rows are contiguous."""
    letter, step = select(b.down == 1, ord("N"), ord("T")), select(b.down == 1, b.across, b.down)
    operands = (a.buffer, a.across, b.buffer, step, 1.0, c.buffer, c.across)
    fortran("blas.dgemm", "N", letter, m, n, k, factor, *operands, writes=[11])


def scale_column(c: Block, m: Integer, factor: Scalar) -> None:
    loop(m, lambda i: c.buffer.__setitem__(i, c.buffer[i] * factor))
