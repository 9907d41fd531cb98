"""A program with integer parameters as a plain one, which sums them out and draws them as generated quantities."""

from __future__ import annotations

import copy
import dataclasses
from collections.abc import Collection, Iterator, Sequence

from jigo.graph.slices import needed_for
from jigo.graph.term import Term
from jigo.integers import algebra, writing
from jigo.integers.algebra import Names, integer, operation, variable
from jigo.integers.elimination import eliminate
from jigo.integers.factors import Factor, Loop, NotSummable, Unknown
from jigo.integers.partition import mentioned, partition
from jigo.integers.reading import Reader
from jigo.library.types import INT
from jigo.syntax import tree
from jigo.syntax.tree import Declaration, Expression, Span, Statement
from jigo.typecheck import check


class Summation:
    """The elimination of some of a checked program's integer parameters. NotSummable says why there is none.

    Statements that name a variable in `also_moved` become factors too.
    """

    def __init__(
        self,
        program: tree.Program,
        terms: Sequence[Term],
        summed: Sequence[Declaration],
        also_moved: Sequence[Declaration] = (),
    ) -> None:
        self.source, self.names = program, Names(program)
        self._extremes: list[Declaration] = []
        self.unknowns = {declaration.name: self._unknown(declaration) for declaration in summed}
        self.parts = partition(program, [*summed, *also_moved])
        self._require_movable()
        self.reader = Reader(program, terms, self.parts, self.unknowns, self.names)
        self.factors = [*self.reader.factors, *self._own_bounds()]
        self.steps = eliminate(self.unknowns, self.factors, copy.deepcopy(self.names))[0]
        self.plain = self.program()

    def factors_without(self, terms: Collection[Term]) -> list[Factor]:
        return [factor for factor in self.factors if factor.term not in terms]

    def _unknown(self, declaration: Declaration) -> Unknown:
        """If the elements have bounds of their own, all take the states from the least bound to the greatest."""
        declared, ends = declaration.declared, []
        assert declared is not None
        for bound, extreme in ((declared.lower, "min"), (declared.upper, "max")):
            assert bound is not None
            if bound.type != INT:
                elements = algebra.call("to_array_1d", bound, type=INT.with_rank(1))
                some = algebra.call("num_elements", bound, type=INT)
                value = algebra.choice(some, algebra.call(extreme, elements, type=INT), integer(1))
                name, span = self.names.fresh(f"{declaration.name}_{extreme}"), declaration.span
                self._extremes.append(
                    Declaration(span, name, tree.DeclaredType(span, "int"), value, "transformed data")
                )
                bound = variable(name)
            ends.append(algebra.normal(bound))
        return Unknown(declaration, tuple(map(algebra.normal, declared.dimensions)), *ends)

    def _own_bounds(self) -> Iterator[Factor]:
        for unknown in self.unknowns.values():
            declared = unknown.declaration.declared
            assert declared is not None
            for bound, symbol in ((declared.lower, ">="), (declared.upper, "<=")):
                if bound is not None and bound.type != INT:
                    loops, cell = self.loops_over(unknown.dimensions)
                    holds = operation(unknown.at(cell), symbol, algebra.element(bound, cell, INT))
                    yield Factor(
                        loops, algebra.choice(holds, integer(0), algebra.impossible()), unknown.declaration.span
                    )

    def loops_over(self, sizes: Sequence[Expression]) -> tuple[tuple[Loop, ...], tuple[Expression, ...]]:
        """Loops over all the indices of an array, and those indices."""
        loops = tuple(Loop(self.names.fresh("i"), integer(1), size) for size in sizes)
        return loops, tuple(variable(loop.name) for loop in loops)

    def _require_movable(self) -> None:
        """The moved transformed parameters will be generated quantities, where nothing can add to the target."""
        for declaration in self.source.parameters:
            if bounding := algebra.names(declaration) & self.unknowns.keys():
                raise NotSummable(bounding, declaration.span)
        for node in tree.walk(self.source):
            if isinstance(node, tree.TargetValue):
                raise NotSummable({*self.unknowns}, node.span)
        for node in tree.walk(*self.parts.moved_transformed):
            if isinstance(node, tree.Increment) or tree.holds_terms(node):
                raise NotSummable({*self.unknowns}, node.span)

    def program(
        self,
        factors: Sequence[Factor] | None = None,
        inputs: Sequence[tuple[str, Sequence[Expression]]] = (),
        generated: bool = True,
        summed: bool = True,
        data: Sequence[Declaration] = (),
    ) -> tree.Program:
        """The checked plain program. Without `generated`, the draws of the integers are its only generated quantities.

        Given other `factors`, it draws nothing. They may read more `data`, and `inputs`: arrays of reals with these
        names and sizes, which follow the parameters. Unless they are to be `summed`, they read no unknown.
        """
        source, parts, names = self.source, self.parts, copy.deepcopy(self.names)
        steps, rest = eliminate(
            self.unknowns if summed else {}, list(self.factors if factors is None else factors), names
        )
        write, unknowns = writing.Writer(names), [unknown.declaration for unknown in self.unknowns.values()]
        model = [s for step in steps for s in write.statements(writing.forwards(step, write, True), step.span)]
        for factor in rest:
            model += write.statements(write.nested(factor.nest, f"target += {write(factor.value)};"), factor.span)
        parameters = [declaration for declaration in source.parameters if declaration not in unknowns]
        for name, sizes in inputs:
            declared = tree.DeclaredType(source.span, "real", len(sizes), list(sizes))
            parameters.append(Declaration(source.span, name, declared, origin="parameters"))
        later: list[Statement] = []
        if factors is None:
            draws = [s for step in steps for s in write.statements(writing.forwards(step, write, False), step.span)]
            draws += [s for step in steps[::-1] for s in write.statements(writing.backwards(step, write), step.span)]
            needed = needed_for(parts.kept_model, (), mentioned(*draws) & set(parts.kept_model))
            if tree.holds_terms(tree.Block(source.span, needed)):
                raise NotSummable({*self.unknowns}, needed[0].span)
            later = [*unknowns, tree.Block(unknowns[0].span, needed + draws)]
            later += [*parts.moved_transformed, *source.generated_quantities] if generated else []
        program = dataclasses.replace(
            source,
            functions=[*source.functions, *self.reader.functions, *write.functions],
            data=[*source.data, *data],
            transformed_data=[*source.transformed_data, *self._extremes],
            parameters=parameters,
            transformed_parameters=parts.kept_transformed,
            model=[*parts.kept_model, *model],
            generated_quantities=later,
        )
        program = tree.clone(program)
        for declaration in program.declarations("generated quantities"):
            declaration.origin = "generated quantities"
        for node in tree.walk(program):
            node.span = unknowns[0].span if node.span is algebra.UNWRITTEN else node.span
        return check(program)


def integer_parameters(program: tree.Program) -> list[Declaration]:
    return [declaration for declaration in program.parameters if declaration.type.base == "int"]


def sum_out(program: tree.Program, terms: Sequence[Term]) -> tuple[Summation | None, dict[str, Span]]:
    """The summation of as many integer parameters as can be, and for each of the others what stands in the way."""

    def attempt(summed: list[Declaration]) -> Summation | NotSummable:
        try:
            return Summation(program, terms, summed)
        except NotSummable as obstacle:
            return obstacle

    summed, sampled = integer_parameters(program), dict[str, Span]()
    while summed:
        if isinstance(found := attempt(summed), Summation):
            return found, sampled
        # Of those that obstruct each other, sample one that frees the rest; the first declared tends to be a parent.
        blamed = [declaration for declaration in summed if declaration.name in found.names]
        others = {declaration: [other for other in summed if other is not declaration] for declaration in blamed}
        frees = (d for d in blamed if others[d] and isinstance(attempt(others[d]), Summation))
        chosen = next(frees, blamed[0])
        summed, sampled[chosen.name] = others[chosen], found.span
    return None, sampled
