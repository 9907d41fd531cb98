"""Binding data: its checks, the transformed data block, and the sizes and bounds of every output.

Sizes and bounds that are literals or data variables are simply read. If there is anything else, a compiled function
evaluates it, and hands each result to the host.
"""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np

from jigo.compiler.dsl import INT, INTS, Buffer, at_site, call_host, trace, type_of
from jigo.compiler.ir.nodes import Function
from jigo.compiler.runtime.context import Context, array_at
from jigo.data import Data
from jigo.library.tensor import MATRIX, SCALAR, Tensor, packed
from jigo.lowering.entry import Blocks
from jigo.lowering.expressions import Site
from jigo.lowering.slots import Slot, assemble, slots
from jigo.lowering.table import OUTPUT_BLOCKS, entry, in_stan_order, read_entry
from jigo.messages import running as say
from jigo.messages.errors import DataError, EvaluationError
from jigo.model import data_checks
from jigo.syntax import tree
from jigo.syntax.tree import Expression, Program


@contextmanager
def blaming_data() -> Iterator[None]:
    """A failure that no parameter has a part in is a fault of the data."""
    try:
        yield
    except EvaluationError as error:
        raise error.recast(DataError) from None


class Setup:
    """What must be found before any point is evaluated."""

    def __init__(self, program: Program) -> None:
        self.program = program
        self.data = slots(*program.data)
        self.transformed = slots(*program.declarations("transformed data"))
        self.outputs = slots(*program.declarations(*OUTPUT_BLOCKS))
        self.computed = {slot: _computed(slot) for slot in self.data + self.outputs}
        # The host and the compiled function, which may come from the cache, refer to things by their place here.
        self.subjects: list[Any] = [*self.data, *self.transformed, *(n for ns in self.computed.values() for n in ns)]
        self.needs_code = bool(
            program.transformed_data or any(self.computed.values()) or any(slot.is_structured for slot in self.data)
        )

    def trace(self) -> Function:
        return trace("setup", lambda table: _SetupCode(self).build(table), [INTS])


class _SetupCode(Blocks):
    def __init__(self, setup: Setup) -> None:
        super().__init__()
        self.setup = setup

    def build(self, table: Buffer) -> None:
        program = self.setup.program
        for declaration in program.data:
            parts = []
            for slot in slots(declaration):
                position = self.setup.data.index(slot)
                if self.setup.computed[slot]:
                    self._send_expressions(slot)
                    call_host(check_variable, position)
                parts.append(read_entry(table, position, slot, [self.evaluate(size) for size in slot.axes]))
                if slot.is_structured:
                    with at_site(Site(declaration.span)):
                        self.declared(slot).check(parts[-1], slot.name)
            self.variables[declaration] = assemble(declaration.type, parts)
        declarations = program.declarations("transformed data")
        self.run(program.transformed_data, declarations * 2)
        for slot, value in self.slot_values(declarations):
            self.sizes.update(zip(slot.axes, getattr(value, "shape", ()), strict=True))
            self._send(slot, value)
        self.check_constraints(declarations)
        for slot in self.setup.outputs:
            self._send_expressions(slot)

    def _send_expressions(self, slot: Slot) -> None:
        for node in self.setup.computed[slot]:
            self._send(node, self.evaluate(node))

    def _send(self, subject: Slot | Expression, value: Any) -> None:
        tensor = value if isinstance(value, Tensor) else Tensor(SCALAR, (), lambda: value, type_of(value))
        traits = int(tensor.type == INT), int(tensor.kind == MATRIX)
        call_host(receive, self.setup.subjects.index(subject), packed(tensor).buffer, *traits, *tensor.shape)


class Binding(Context):
    """One data set. `values` has the data and the transformed data by slot, in Stan's order."""

    def __init__(self, setup: Setup, data: Data, generator: np.random.BitGenerator) -> None:
        super().__init__(generator)
        self.setup, self.data = setup, data
        self.results: dict[Expression, np.ndarray] = {}
        if missing := [slot.name for slot in setup.data if slot.name not in data]:
            raise DataError(say.MISSING_DATA(names=", ".join(missing)))
        self.values = {slot.name: in_stan_order(data[slot.name], slot) for slot in setup.data}
        for slot in setup.data:
            if not setup.computed[slot]:
                self.check(slot)

    def data_table(self) -> np.ndarray:
        return np.array([entry(array) for array in self.values.values()], np.int64)

    def value(self, node: Expression) -> np.ndarray:
        """A size, or a bound that depends on data alone."""
        if node in self.results:
            return self.results[node]
        if isinstance(node, tree.Variable):
            return self.values[node.name]
        if isinstance(node, tree.IntLiteral | tree.RealLiteral):
            return np.array(node.value)
        return self.value(node.value) if isinstance(node, tree.Promote) else -self.value(tree.children(node)[0])  # type: ignore[arg-type]

    def shape(self, slot: Slot) -> tuple[int, ...]:
        shape = tuple(int(self.value(size)) for size in slot.axes)
        data_checks.check_sizes(slot, shape)
        return shape

    def bounds(self, slot: Slot) -> dict[str, np.ndarray]:
        return {role: self.value(node) for role, node in slot.bounds.items() if _is_fixed(node)}

    def check(self, slot: Slot) -> None:
        shape = self.shape(slot)
        data_checks.check_shape(self.data, slot, shape)
        if not self.values[slot.name].size:
            self.values[slot.name] = self.values[slot.name].reshape(shape)
        data_checks.check_bounds(self.data, slot, self.values[slot.name], self.bounds(slot))


def check_variable(binding: Binding, position: int) -> None:
    binding.check(binding.setup.subjects[position])


def receive(binding: Binding, position: int, address: int, integer: int, matrix: int, *shape: int) -> None:
    flat = array_at(address, int(np.prod(shape)), np.int64 if integer else np.float64).copy()
    array = flat.reshape((*shape[:-2], shape[-1], shape[-2])).swapaxes(-1, -2) if matrix else flat.reshape(shape)
    subject = binding.setup.subjects[position]
    if isinstance(subject, Slot):
        binding.values[subject.name] = array
        binding.results.update(zip(subject.axes, map(np.array, shape), strict=True))
    else:
        binding.results[subject] = array


def _computed(slot: Slot) -> list[Expression]:
    """The sizes and the bounds that need code."""
    bounds = [bound for bound in slot.bounds.values() if _is_fixed(bound)]
    return [node for node in dict.fromkeys([*slot.axes, *bounds]) if not _is_plain(node)]


def _is_plain(node: Expression) -> bool:
    match node:
        case tree.Promote(value=inner) | tree.Call(name="minus", operator="-", arguments=[inner]):
            return _is_plain(inner)
        case tree.Variable():
            return bool(node.declaration.origin == "data")
    return isinstance(node, tree.IntLiteral | tree.RealLiteral)


def _is_fixed(bound: Expression) -> bool:
    """Whether it is the same in every draw."""
    return not any(
        (isinstance(node, tree.Variable) and node.declaration.origin in OUTPUT_BLOCKS)
        or (isinstance(node, tree.Call) and node.name.endswith(("_rng", "_lp") if tree.is_user_call(node) else "_rng"))
        for node in tree.walk(bound)
    )
