"""The entry point that takes recorded draws of the parameters back to the unconstrained scale."""

from __future__ import annotations

from collections.abc import Hashable

from jigo.compiler.dsl import Buffer, Scalar
from jigo.library import transforms
from jigo.library.tensor import Tensor
from jigo.lowering.entry import Entry
from jigo.lowering.points import read_rows
from jigo.lowering.slots import Slot


class UnconstrainRecorded(Entry):
    """`q` holds each parameter's value in row-major order, and `out` gets the free coordinates, sorted by slot.

    The constraints are not checked, since a simplex that was rounded in a file no longer sums to 1.
    """

    def build(self, inputs: Buffer, q: Buffer, out: Buffer, *options: Hashable) -> None:
        def parameter(slot: Slot, type: transforms.Declared, start: Scalar) -> Tensor | Scalar:
            nonlocal q
            value, q = read_rows(q, slot, type.shape)
            type.unconstrain(value, out.view(start))
            return value

        self.each_parameter(parameter)
