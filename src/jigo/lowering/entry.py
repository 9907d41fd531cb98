"""Entry points: functions of one point, which see the data through the table."""

from __future__ import annotations

from collections.abc import Callable, Collection, Hashable, Iterator, Sequence
from functools import cached_property
from typing import Any, ClassVar

from jigo.compiler.dsl import INT, INTS, REALS, Buffer, Cell, Integer, Scalar, at_site, trace
from jigo.compiler.ir.nodes import Function
from jigo.graph.roots import covariance_roots
from jigo.graph.term import Term
from jigo.graph.usage import usage
from jigo.library import transforms
from jigo.library.arguments import calling
from jigo.library.tensor import VECTOR, Packed, Tensor, copy
from jigo.lowering import storage
from jigo.lowering.expressions import Site
from jigo.lowering.slots import Slot, assemble, flatten, slots
from jigo.lowering.statements import Lowering
from jigo.lowering.table import Constants, Table, read_entry
from jigo.syntax import tree
from jigo.syntax.tree import Declaration, Expression, Program


class Blocks(Lowering):
    """What the blocks of a program share: declarations with constraints."""

    def declared(self, slot: Slot) -> transforms.Declared:
        """A slot's type, with its sizes and bounds evaluated."""
        shape, rank, outer = self.shape(slot), len(slot.dimensions), len(slot.outer)
        limits = {
            role: self.evaluate(node) for role in tree.LIMITS if (node := getattr(slot.declared, role)) is not None
        }
        for role, limit in limits.items():
            if outer and isinstance(limit, Tensor):
                limits[role] = limit.view(limit.kind, (*shape[:outer], *limit.shape), lambda *index: index[outer:])
        result = transforms.declared(slot.declared.name, shape[:rank], shape[rank:], **limits)
        result.check_sizes(slot.name)
        return result

    def slot_values(self, declarations: Sequence[Declaration]) -> Iterator[tuple[Slot, Any]]:
        for declaration in declarations:
            yield from zip(slots(declaration), flatten(storage.load(self.variables[declaration])), strict=True)

    def check_constraints(self, declarations: Sequence[Declaration]) -> None:
        for slot, value in self.slot_values(declarations):
            if slot.is_structured or slot.bounds:
                with at_site(Site(slot.declaration.span)):
                    self.declared(slot).check(value, slot.name)


class Entry(Blocks):
    """status = f(context, state, inputs, q, gradient, out), where a subclass's `build` gives the buffers meaning.

    `Density.prepare(Subclass, *options)` compiles one, and `Density.run` calls it on many points. The options are
    passed to `build`, and their `repr` goes into the key of the cache. With `differentiated`, `gradient` is overwritten
    with the derivative in q of the Objectives that `build` makes.
    """

    differentiated: ClassVar[bool] = False

    def __init__(self, program: Program, terms: Sequence[Term], layout: Table) -> None:
        super().__init__(terms)
        self.program, self.layout = program, layout
        self.skipped: Collection[int] = ()  # the indices of terms to leave out
        self.dim: Integer = 0
        self.order: Buffer | None = None  # Stan interleaves the slots of an array of tuples; this sorts q by slot
        # target() is differentiated like any other value, so it needs a sum of its own.
        self.running = Cell(0.0) if any(isinstance(node, tree.TargetValue) for node in tree.walk(program)) else None

    def build(self, inputs: Buffer, q: Buffer, out: Buffer, *options: Any) -> None:
        raise NotImplementedError

    @classmethod
    def trace(
        cls, program: Program, terms: Sequence[Term], layout: Table, constants: Constants, options: Sequence[Hashable]
    ) -> Function:
        def body(table: Buffer, inputs: Buffer, q: Buffer, gradient: Buffer, out: Buffer) -> None:
            entry = cls(program, terms, layout)
            entry.read_table(table, dict(constants))
            if cls.differentiated:
                Packed(VECTOR, (entry.dim,), gradient).assign(0.0)
            entry.build(inputs, q, out, *options)

        return trace(cls.__name__, body, [INTS, REALS, REALS, REALS, REALS])

    def read_table(self, table: Buffer, constants: dict[int, int]) -> None:
        self.sizes = {size: constants[k] if k in constants else table[k] for size, k in self.layout.sizes.items()}
        position = 0
        for declaration in self.program.declarations("data", "transformed data"):
            parts = []
            for slot in slots(declaration):
                known = position in constants
                parts.append(constants[position] if known else read_entry(table, position, slot, self.shape(slot)))
                position += 1
            self.variables[declaration] = assemble(declaration.type, parts)
        parameters = slots(*self.program.parameters)
        self.dim = sum(free_size(slot, self.shape(slot)) for slot in parameters)
        if any(slot.outer for slot in parameters):
            self.order = table.follow(position + len(self.sizes), INT)

    def size(self, node: Expression, slot: Slot) -> Integer:
        if slot.declaration.origin not in tree.BLOCKS:
            return super().size(node, slot)
        return self.evaluate(node)  # checked when the data was bound

    def visit_term(self, term: Term, statement: tree.Statement) -> None:
        """A skipped term still runs where it has other effects: an assignment, or the terms of a function."""
        is_pure = isinstance(statement, tree.Tilde | tree.Increment) and not tree.holds_terms(statement)
        if not (is_pure and term.index in self.skipped):
            super().visit_term(term, statement)

    def call(self, node: tree.Call, arguments: list[Any]) -> Any:
        if not self.is_covariance_root(node):
            return super().call(node, arguments)
        with calling(node.name, [self.written(node.arguments[0])]):
            return node.resolved.implementation(*arguments, may_be_singular=True)

    def is_covariance_root(self, node: tree.Call) -> bool:
        return node.name == "cholesky_decompose" and node in self._covariance_roots

    @cached_property
    def _covariance_roots(self) -> Collection[tree.Call]:
        return covariance_roots(self.program)

    def increment(self, term: Term | None, value: Scalar) -> None:
        """Hook: a term adds a real to the target. The term is None for the Jacobian of the declared constraints."""
        if self.running:
            self.running.add(value)

    def current_target(self) -> Scalar:
        assert self.running is not None
        return self.running.get()

    def constrain(self, q: Buffer) -> None:
        """Give the parameters their values at q."""
        order = self.order
        free = q if order is None else copy(Tensor(VECTOR, (self.dim,), lambda k: q[order[k]])).buffer
        self.each_parameter(lambda slot, type, start: type.constrain(free.view(start), self.add_jacobian))

    def add_jacobian(self, value: Scalar) -> None:
        self.increment(None, value)

    def each_parameter(self, value: Callable[[Slot, transforms.Declared, Integer], Any]) -> None:
        """Bind the parameters in order; `value` gets each slot, its type and where its free coordinates start."""
        start: Integer = 0
        for declaration in self.program.parameters:
            parts = []
            with at_site(Site(declaration.span)):
                for slot in slots(declaration):
                    type = self.declared(slot)
                    parts.append(storage.computed(value(slot, type, start)))
                    start = start + type.free_size
            self.variables[declaration] = assemble(declaration.type, parts)

    def run_blocks(self, *blocks: str, kept: bool = False) -> None:
        """Build blocks that follow the parameters, and check their constraints.

        With `kept`, the caller will read their variables.
        """
        later = [statement for block in blocks for statement in self.program.block(block)]
        for block in blocks:
            statements = self.program.block(block)
            later = later[len(statements) :]
            declarations = self.program.declarations(block) if block != "model" else []
            checked = [slot for slot in slots(*declarations) if slot.is_structured or slot.bounds]
            reads = usage(*later, *(slot.declared for slot in checked)).reads
            reads.update([slot.declaration for slot in checked] + declarations * kept)
            self.run(statements, reads)
            self.check_constraints(declarations)


def free_size(slot: Slot, shape: Sequence[Integer]) -> Integer:
    rank = len(slot.dimensions)
    return transforms.declared(slot.declared.name, shape[:rank], shape[rank:]).free_size
