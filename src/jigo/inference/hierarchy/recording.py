"""Recording the log density as a tape, with the data's values and indices folded in.

The program's own code is run once, as `rewriting.py` has changed it. Loops, locals and user functions leave no trace,
so the tape is the same however the program is spelt. It may differ from the density where a branch on a parameter
goes the other way; `transform.py` says why that cannot give a wrong posterior.
"""

from __future__ import annotations

from collections.abc import Hashable, Sequence
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from jigo.compiler.dsl import (
    INT,
    REAL,
    Buffer,
    Cell,
    Scalar,
    branch,
)
from jigo.compiler.ir.nodes import POINTER, Function, Op
from jigo.compiler.kernels.routines import define
from jigo.compiler.runtime.context import Context
from jigo.graph import Term
from jigo.inference.hierarchy.matrices import recorded_cholesky
from jigo.inference.hierarchy.native import Ints
from jigo.inference.hierarchy.rewriting import CAPACITY, COUNT, HEADER, Rewriter, record_inputs
from jigo.inference.hierarchy.surrogates import MULTI_NORMALS, ON_HALF_LINE, ON_UNIT_INTERVAL, summed
from jigo.inference.hierarchy.tape import (
    WIDTH,
    Functions,
)
from jigo.library import transforms
from jigo.library.tensor import VECTOR, Packed, Tensor
from jigo.lowering import storage
from jigo.lowering.entry import Entry
from jigo.lowering.slots import Slot
from jigo.lowering.table import Constants, Table
from jigo.messages.errors import LimitError
from jigo.model.cost import gradient_nanoseconds
from jigo.syntax import tree

if TYPE_CHECKING:
    from jigo.model.density import Density

_RECORD = 0.0  # as the entry point's first input; any other is the number of a function to evaluate
_FIRST_CAPACITY, _GROWTH = 2**12, 8
# Beyond these lengths the program is sampled as written: a base, more for a slow gradient, and at most 5 GB.
_BASE_NODES, _NODES_PER_NANOSECOND, _MOST_NODES = 2**21, 30, 2**27


class Recording(NamedTuple):
    """The first nodes are the unconstrained coordinates, in order."""

    nodes: Ints
    totals: Ints  # an operand for the total of each term, then for the constraints' Jacobian
    constrained: Ints  # an operand for the value of each coordinate that is constrained by bounds alone
    functions: Functions


def record(density: Density, point: np.ndarray) -> Recording:
    """The tape of the density at a valid point. Raises LimitError or EvaluationError if there can be none."""
    prepared = density.prepare(Recorder, *density.skipped)
    capacity, dim, point = _FIRST_CAPACITY, density.dim, np.ascontiguousarray(point, float)
    results = np.zeros(dim + len(density.weights))
    while True:
        tape = np.empty(HEADER + (WIDTH + 1) * capacity)
        tape[COUNT], tape[CAPACITY] = 0, capacity
        try:
            prepared(Context(), np.array([_RECORD]), point, results, tape)
        except LimitError:
            if capacity >= min(_BASE_NODES + _NODES_PER_NANOSECOND * gradient_nanoseconds(density), _MOST_NODES):
                raise
            capacity *= _GROWTH
            continue
        nodes = tape[HEADER : HEADER + WIDTH * int(tape[COUNT])].view(np.int64).reshape(-1, WIDTH)
        operands = results.view(np.int64)
        return Recording(nodes, operands[dim:], operands[:dim], Functions(prepared.address, prepared.state))


class Recorder(Entry):
    """With the input `_RECORD`, it writes the tape to `out` and the fields of a Recording to `gradient`.

    With the inputs (function, a, b, c), it writes that function's value and three partial derivatives to `out`.
    With a `Request`, it writes a matrix there.
    """

    def build(self, inputs: Buffer, q: Buffer, out: Buffer, *skipped: int) -> None:
        self.skipped = skipped
        self.sums = [Cell(0.0) for _ in range(len(self.terms) + 1)]
        self.unconstrained: dict[tree.Declaration, Tensor | Scalar] = {}  # of the parameters with bounds
        self.results = inputs  # `trace` passes the buffer for them here

        def constrain(slot: Slot, declared: transforms.Declared, start: Scalar) -> object:
            value = storage.computed(declared.constrain(q.view(start), self.add_jacobian))
            if not slot.is_structured:
                kind, shape = (value.kind, value.shape) if isinstance(value, Tensor) else (VECTOR, (1,))
                Packed(kind, shape, self.results.view(start)).assign(value)
            if slot.bounds:
                free = Packed(value.kind, value.shape, q.view(start)) if isinstance(value, Tensor) else q[start]
                self.unconstrained[slot.declaration] = free
            return value

        self.each_parameter(constrain)
        self.run_blocks("transformed parameters", "model")
        for index, total in enumerate(self.sums):
            self.results[self.dim + index] = total.get()

    def increment(self, term: Term | None, value: Scalar) -> None:
        super().increment(term, value)
        position = -1 if term is None else term.index
        if position not in self.skipped:
            self.sums[position].add(value)

    def call(self, node: tree.Call, arguments: list[Tensor | Scalar]) -> object:
        if tree.is_user_call(node):
            return super().call(node, arguments)
        if node.name in MULTI_NORMALS:
            return MULTI_NORMALS[node.name](*arguments)
        if node.name == "cholesky_decompose" and isinstance(matrix := arguments[0], Tensor):
            return recorded_cholesky(matrix)
        formula = (ON_UNIT_INTERVAL | ON_HALF_LINE).get(node.name.removesuffix("_lpdf"))
        variable = tree.root_variable(node.arguments[0]) if formula and self.is_added_density(node) else None
        if formula and variable and variable.declaration in self.unconstrained:
            outer, self.variables = self.variables, self.variables | self.unconstrained
            coordinates, self.variables = self.evaluate(node.arguments[0]), outer
            return summed(formula, coordinates, *arguments)
        return super().call(node, arguments)

    @classmethod
    def trace(
        cls,
        program: tree.Program,
        terms: Sequence[Term],
        layout: Table,
        constants: Constants,
        options: Sequence[Hashable],
    ) -> Function:
        params = tuple(Op("param", POINTER, (), k) for k in range(5))
        table, inputs, q, results, tape = Buffer(params[0], INT), *(Buffer(param, REAL) for param in params[1:])
        rewriter = Rewriter()
        references = Op("param", POINTER, (), len(params))  # stands for q until the rewriting

        def with_data() -> Recorder:
            entry = cls(program, terms, layout)
            entry.read_table(table, dict(constants))
            return entry

        def density() -> None:
            with_data().build(results, Buffer(references, REAL), tape, *options)  # type: ignore[arg-type]

        plain = rewriter.optimised(define(Function(cls.__name__, (*params, references)), density))

        def recording() -> None:
            rewriter.rewrite(plain, [references], tape, {references: record_inputs(tape, q, with_data().dim).pointer})

        def body() -> None:
            branch(inputs[0] == _RECORD, recording, lambda: rewriter.evaluate(inputs, tape))

        return define(Function(cls.__name__, params), body)
