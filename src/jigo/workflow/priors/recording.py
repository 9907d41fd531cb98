"""The numbers that a density statement is given: its variate and its arguments, element by element, in every draw."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from jigo.compiler.dsl import Buffer, Cell, Scalar, branch, loop, real, to_int
from jigo.graph import Term
from jigo.library.tensor import Tensor
from jigo.lowering.entry import Entry
from jigo.messages.errors import UsageError
from jigo.model.density import Density
from jigo.posterior import Posterior
from jigo.syntax import tree
from jigo.syntax.unparse import unparse

_BATCH_VALUES = 2**22


class Record(NamedTuple):
    """Each has a column for every element, and a row for every draw, or just one if it is the same in all."""

    values: np.ndarray
    arguments: tuple[np.ndarray, ...]


class Arguments(Entry):
    """For the terms with the given indices, `out` gets the count of each one's elements, and later their numbers.

    The inputs hold for each term where its numbers start, and how many elements have room.
    """

    def build(self, inputs: Buffer, q: Buffer, out: Buffer, *wanted: int) -> None:
        self.inputs, self.out, self.wanted = inputs, out, wanted
        self.counts = [Cell(0) for _ in wanted]
        self.constrain(q)
        self.run_blocks("transformed parameters", "model")
        for k, count in enumerate(self.counts):
            out[k] = real(count.get())

    def visit_term(self, term: Term, statement: tree.Statement) -> None:
        if (
            term.index in self.wanted
            or tree.holds_terms(statement)
            or not isinstance(statement, tree.Tilde | tree.Increment)
        ):
            super().visit_term(term, statement)

    def call(self, node: tree.Call, arguments: list[Tensor | Scalar]) -> Tensor | Scalar:
        if self.term is None or node is not self.term.density or self.term.index not in self.wanted:
            return super().call(node, arguments)
        k = self.wanted.index(self.term.index)
        start, room, count = to_int(self.inputs[2 * k]), to_int(self.inputs[2 * k + 1]), self.counts[k]

        def element(i: Scalar) -> None:
            def write() -> None:
                for j, argument in enumerate(arguments):
                    self.out[start + j * room + position] = real(
                        argument[i] if isinstance(argument, Tensor) else argument
                    )

            position = count.get()
            branch(position < room, write)
            count.set(position + 1)

        containers = [argument for argument in arguments if isinstance(argument, Tensor)]
        loop(containers[0].shape[0], element) if containers else element(0)
        return 0.0


def record(density: Density, posterior: Posterior, terms: Sequence[Term]) -> dict[Term, Record]:
    """For terms of univariate families. One whose number of elements differs between draws is left out."""
    found = {term: numbers for term in terms if (numbers := _read(density, posterior, term))}
    if not (rest := [term for term in terms if term not in found]):
        return found
    points = np.asarray(posterior.unconstrained).reshape(-1, density.dim)
    prepared = density.prepare(Arguments, *(term.index for term in rest))
    counts = np.nan_to_num(density.run(prepared, points[:1], len(rest), np.zeros(2 * len(rest))).out[0]).astype(int)
    depths = np.array([len(term.uses[0].call.arguments) for term in rest])
    starts = len(rest) + np.r_[0, np.cumsum(counts * depths)]
    inputs, step = np.column_stack([starts[:-1], counts]).ravel(), max(_BATCH_VALUES // starts[-1], 1)
    pieces: dict[Term, list[np.ndarray]] = {term: [] for term in rest}
    for first in range(0, len(points), step):
        out = density.run(prepared, points[first : first + step], starts[-1], inputs).out
        for k, term in enumerate(rest):
            if (out[:, k] != counts[k]).any():
                pieces.pop(term, None)
            elif term in pieces:
                block = out[:, starts[k] : starts[k + 1]].reshape(len(out), depths[k], counts[k])
                is_needed = not first or term.argument_reach.parameters
                pieces[term].append((block if is_needed else block[:, :1]).copy())
    for term, blocks in pieces.items():
        given = np.concatenate(blocks) if term.argument_reach.parameters else blocks[0][:1]
        found[term] = Record(np.concatenate([block[:, 0] for block in blocks]), tuple(given.swapaxes(0, 1)[1:]))
    return found


def _read(density: Density, posterior: Posterior, term: Term) -> Record | None:
    """Most priors name a parameter and give numbers or data, and need no code."""
    assert term.density is not None and term.variate is not None
    variable = tree.root_variable(term.variate)
    if term.loops or term.calls or term.control.values or not variable or variable.declaration.origin != "parameters":
        return None
    arguments = []
    for node in term.density.arguments[1:]:
        value = tree.written_number(node) if not isinstance(node, tree.Variable) else density.values.get(node.name)
        if value is None:
            return None
        arguments.append(np.ravel(value).astype(float))
    indices = [node.indices for node in tree.walk(term.variate) if isinstance(node, tree.Index)]
    if not all(isinstance(index, tree.IntLiteral) for some in indices for index in some):
        return None
    try:
        draws = posterior.draws(unparse(term.variate))
    except UsageError:
        return None
    values = draws.reshape(draws.shape[0] * draws.shape[1], -1 if draws.size else 0)
    if any(len(argument) not in (1, values.shape[1]) for argument in arguments):
        return None
    return Record(values, tuple(np.broadcast_to(argument, (1, values.shape[1])) for argument in arguments))
