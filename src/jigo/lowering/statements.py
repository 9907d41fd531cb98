"""Stan's statements and user functions as IR."""

from __future__ import annotations

import functools
from collections.abc import Callable, Collection, Sequence
from typing import Any

from jigo.compiler.dsl import Cell, Flow, Integer, Scalar, Status, at_site, check, in_range, negate, phrase, poll, real
from jigo.compiler.runtime.context import MOST_SLOTS
from jigo.graph.term import Term
from jigo.graph.usage import is_data, usage
from jigo.library import types
from jigo.library.arguments import argument, calling, jacobian_into
from jigo.library.distributions.table import FAMILIES
from jigo.library.distributions.vectorised import added_to_target
from jigo.library.tensor import MATRIX, SCALAR, Packed, Record, Tensor, copy, dense, packed
from jigo.lowering import storage
from jigo.lowering.expressions import Expressions, Site
from jigo.lowering.factorisations import Factorisations
from jigo.lowering.printing import message
from jigo.lowering.recursion import as_routine, blank
from jigo.lowering.slots import Slot, assemble, slots
from jigo.lowering.usage import Keep, leaves_loop, plan
from jigo.messages import running as say
from jigo.messages.errors import UnsupportedError
from jigo.syntax import tree
from jigo.syntax.tree import Declaration, Expression, FunctionDefinition, Statement


class Lowering(Expressions):
    """Builds the IR of statements, with user functions inlined.

    An analysis subclasses it, and overrides the hooks `visit_term`, `increment` and `call`.
    """

    def __init__(self, terms: Sequence[Term] = ()) -> None:
        super().__init__()
        self.terms = {term.key: term for term in terms}
        self.term: Any = None  # the one being built
        self.added: Expression | None = None  # what is being evaluated to go straight to the target
        self.calls: tuple[tree.Call, ...] = ()
        self.flow = Flow()
        self.sizes: dict[Expression, Integer] = {}  # of top-level variables, where evaluating them again will not do
        self.functions: dict[object, Callable[..., Any]] = {}
        self.recursion: dict[Term, Cell] = {}  # inside a recursive function, the sums of its terms

    def visit_term(self, term: Term, statement: Statement) -> None:
        """Hook: build the statement of a term."""
        self.execute(statement)

    def increment(self, term: Term | None, value: Scalar) -> None:
        """Hook: a term adds a real to the target. The constraints' Jacobian has no term."""

    def current_target(self) -> Scalar:
        """Hook: the value of `target()`."""
        raise NotImplementedError

    def target(self, node: tree.TargetValue) -> Scalar:
        if any(call.resolved.recursive for call in self.calls):
            raise node.span.error(say.TARGET_IN_RECURSION, UnsupportedError)
        return self.current_target()

    def run(self, statements: Sequence[Statement], read_after: Collection[Declaration] = ()) -> None:
        """Build a list of statements. `read_after` lists variables of theirs that the caller will read."""
        definitions = plan(statements, read_after)
        outer, self.factorisations = self.factorisations, Factorisations()
        for statement in statements:
            self.factorisations.before(statement)
            with at_site(Site(statement.span)):
                if statement in definitions:
                    self._define(statement, definitions[statement])
                else:
                    self._visit(statement)
            self.factorisations.after(statement)
            if self.flow.stopped:
                break
        self.factorisations = outer

    def _visit(self, statement: Statement) -> None:
        term = self._term_at(statement)
        if term is None:
            self.execute(statement)
            return
        outer, self.term = self.term, term
        self.visit_term(term, statement)
        self.term = outer

    def _term_at(self, node: Statement | tree.Call) -> Term | None:
        if self.recursion:
            return next((term for term in self.recursion if term.statement is node), None)
        return self.terms.get((self.calls, node))

    def execute(self, node: Statement) -> None:
        match node:
            case tree.Assign():
                self._assign(node)
            case tree.Tilde():
                self._add(node.density)
                if node.truncation:
                    self._check_truncated_data(node.density.arguments[0], node.truncation)
                    self.run([node.truncation.correction])
            case tree.Increment():
                self._add(node.value)
            case tree.CallStatement():
                self.evaluate(node.call)
            case tree.Block():
                self.run(node.statements)
            case tree.If():
                otherwise = [node.otherwise] if node.otherwise else []
                self.flow.if_(self.evaluate(node.condition), lambda: self.run([node.then]), lambda: self.run(otherwise))
            case tree.For():
                self._for(node)
            case tree.ForEach():
                self._for_each(node)
            case tree.While():
                self.flow.while_(lambda: self.evaluate(node.condition), lambda: self._iteration(node.body))
            case tree.Break():
                self.flow.break_()
            case tree.Continue():
                self.flow.continue_()
            case tree.Return():
                self.flow.return_(node.value and self.evaluate(node.value))
            case tree.Message():
                message(node.kind, [self.evaluate(part) for part in node.arguments], Site(node.span))

    def _check_truncated_data(self, variate: Expression, cut: tree.Truncation) -> None:
        """Data outside fixed ends has no density at any point, so name it rather than give -inf."""
        for end, is_lower in ((cut.lower, True), (cut.upper, False)):
            if end and is_data(variate, end):
                value = self.evaluate(variate)
                with calling("T[,]", [self.written(variate)]):
                    _check_end(value, self.evaluate(end), is_lower)

    def _add(self, node: Expression) -> None:
        outer, self.added = self.added, node
        term, value = self.term, self.evaluate(node)
        self.added = outer
        if isinstance(value, Tensor):
            value.each(lambda *index: self._increment(term, real(value.element(*index))))
        else:
            self._increment(term, real(value))

    def _increment(self, term: Term, value: Scalar) -> None:
        if self.recursion:
            self.recursion[term].add(value)
        else:
            self.increment(term, value)

    def _iteration(self, body: Statement) -> None:
        poll()
        self.run([body])

    def _loop(self, node: tree.For | tree.ForEach, count: Integer, item: Callable[[Integer], Any]) -> None:
        def body(index: Integer) -> None:
            self.variables[node.variable] = item(index)
            self.run([node.body])

        self.flow.for_(count, body, leaves_loop(node.body))

    def _for(self, node: tree.For) -> None:
        low = self.evaluate(node.low)
        if usage(node.body).writes.isdisjoint(usage(node.high).reads):
            self._loop(node, self.evaluate(node.high) - low + 1, lambda index: low + index)
            return
        counter = Cell(low)  # Stan reads the upper end anew before each iteration

        def step() -> None:
            self.variables[node.variable] = counter.get()
            counter.add(1)
            self._iteration(node.body)

        self.flow.while_(lambda: counter.get() <= self.evaluate(node.high), step)

    def _for_each(self, node: tree.ForEach) -> None:
        container = storage.computed(self.evaluate(node.container))
        if isinstance(container, Tensor) and container.kind == MATRIX and not container.array_rank:
            container = Packed(SCALAR, (container.size,), packed(container).buffer)
        changes = not usage(node.body).writes.isdisjoint(usage(node.container).reads)
        item = (lambda index: _snapshot(container[index])) if changes else container.__getitem__
        self._loop(node, container.shape[0], item)

    def size(self, node: Expression, slot: Slot) -> Integer:
        """One of the sizes that a variable is declared with."""
        size = self.evaluate(node)
        fault = phrase(say.SIZE_OUTSIDE, name=slot.name, size=size, limit=MOST_SLOTS)
        check(in_range(size, MOST_SLOTS + 1), fault, status=Status.FAULT)
        return size

    def shape(self, slot: Slot) -> list[Integer]:
        new = {node: self.size(node, slot) for node in dict.fromkeys(slot.axes) if node not in self.sizes}
        return [new[node] if node in new else self.sizes[node] for node in slot.axes]

    def _define(self, node: Statement, keep: Keep) -> None:
        """Bind a variable to a whole new value."""
        assert isinstance(node, Declaration | tree.Assign)
        if isinstance(node, Declaration):
            variable = node
            parts = [storage.unassigned(slot.kind, self.shape(slot), slot.type) for slot in slots(node)]
            value = assemble(node.type, parts)
        else:
            assert isinstance(node.target, tree.Variable)
            variable = node.target.declaration
            value = self.variables[variable]
        if node.value:
            value = storage.fitted(self.evaluate(node.value), value, variable.name)
        if keep is not Keep.LAZY:
            value = storage.owned(value) if keep is Keep.OWN else storage.computed(value)
        self.variables[variable] = value

    def _assign(self, node: tree.Assign) -> None:
        target = node.target
        if isinstance(target, tree.Variable) and target.type.is_scalar and (step := _step(target, node.value)):
            # A sum that is only added to can be vectorised, and its derivative needs no record of the old value.
            self.variables[target.declaration].add(self.evaluate(step))
            return
        value = self.evaluate(node.value)
        if isinstance(value, Record):
            self._unpack(target, _snapshot(value))
            return
        place = self.place(target, writing=True)
        value = storage.fitted(value, place, target.span.text)
        if isinstance(value, Tensor) and not usage(node).writes.isdisjoint(usage(node.value).reads):
            if not _may_repeat(target) and storage.store_in_place(place, value):
                return
            value = copy(value)
        storage.store(place, value)

    def _unpack(self, target: Expression, value: Any) -> None:
        if isinstance(target, tree.TupleLiteral):
            for element, field in zip(target.elements, value.fields, strict=True):
                self._unpack(element, field)
        else:
            place = self.place(target, writing=True)
            storage.store(place, storage.fitted(value, place, target.span.text))

    def is_added_density(self, node: tree.Call) -> bool:
        """Whether it is a built-in univariate density that goes straight to the target."""
        family, _, suffix = node.name.rpartition("_")
        return node is self.added and suffix in ("lpdf", "lpmf") and family in FAMILIES and not tree.is_user_call(node)

    def call(self, node: tree.Call, arguments: list[Any]) -> Any:
        if self.is_added_density(node):
            with added_to_target([is_data(argument) for argument in node.arguments]):
                return super().call(node, arguments)
        if not node.name.endswith("_jacobian") or tree.is_user_call(node):
            return super().call(node, arguments)
        term = self._term_at(node)
        assert term is not None
        with jacobian_into(lambda value: self._increment(term, real(value))):
            return storage.computed(super().call(node, arguments))

    def call_function(self, call: tree.Call, arguments: list[Any]) -> Any:
        outer, self.calls = self.calls, (*self.calls, call)
        if call.resolved.recursive and call.name.endswith(("_lp", "_jacobian")):
            result = self._call_with_terms(call.resolved, arguments)
        else:
            result = self.function_value(call.resolved)(*arguments)
        self.calls = outer
        return result

    def _call_with_terms(self, definition: FunctionDefinition, arguments: list[Any]) -> Any:
        """A routine cannot add to its caller's sums, so it returns the total of each of its terms."""
        depth, returns = len(self.calls), definition.type.returns
        terms = tuple(self.recursion or (term for term in self.terms.values() if term.calls[:depth] == self.calls))

        def inlined(*arguments: Any) -> Record:
            outer, self.recursion = self.recursion, {term: Cell(0.0) for term in terms}
            result = self.inline(definition, *arguments)
            totals, self.recursion = [cell.get() for cell in self.recursion.values()], outer
            return Record((0 if result is None else result, *totals))

        type = types.tuple_of(returns if definition.returns else types.INT, *[types.REAL] * len(terms))
        routine = self.functions.setdefault((definition, terms), as_routine(definition.name, type, inlined))
        result, *totals = routine(*arguments).fields
        for term, total in zip(terms, totals, strict=True):
            self._increment(term, total)
        return result if definition.returns else None

    def function_value(self, definition: FunctionDefinition) -> Callable[..., Any]:
        """A user function as a Python function of staged values."""
        if definition not in self.functions:
            inlined = functools.partial(self.inline, definition)
            routine = definition.recursive and as_routine(definition.name, definition.type.returns, inlined)
            self.functions[definition] = routine or inlined
        return self.functions[definition]

    def inline(self, definition: FunctionDefinition, *arguments: Any) -> Any:
        assert definition.body is not None
        reads, outer = usage(definition.body).reads, (self.variables, self.flow)
        self.variables, self.flow = {}, Flow()
        for variable, given in zip(definition.arguments, arguments, strict=True):
            value = storage.promote(given, variable.type)
            self.variables[variable] = storage.map_slots(dense, value) if reads[variable] > 1 else value
        self.run([definition.body])
        result = self.flow.finish()
        self.variables, self.flow = outer
        # A function whose every path rejects returns nothing, but its caller still needs a value to build on.
        return result if result is not None or not definition.returns else blank(definition.type.returns)


def _check_end(value: Scalar | Tensor, end: Scalar, is_lower: bool) -> None:
    def element(*index: Integer) -> None:
        x = value[index] if isinstance(value, Tensor) else value
        outside = x < end if is_lower else x > end
        wording = say.BELOW_TRUNCATION if is_lower else say.ABOVE_TRUNCATION
        check(negate(outside), wording, name=argument(0, *index), value=x, end=end)

    value.each(element) if isinstance(value, Tensor) else element()


def _snapshot(value: Any) -> Any:
    """A copy that later writes cannot change."""
    return storage.map_slots(lambda part: copy(part) if isinstance(part, Tensor) else part, value)


def _step(target: tree.Variable, value: Expression) -> Expression | None:
    """The e of `x = x + e`."""
    match value:
        case tree.Call(operator="+", arguments=[tree.Variable() as first, step]):
            return step if first.declaration is target.declaration else None
    return None


def _may_repeat(target: Expression) -> bool:
    """Whether the target has an array of indices, which may name an element twice."""
    indices = [index for node in tree.walk(target) if isinstance(node, tree.Index) for index in node.indices]
    return any(isinstance(index, Expression) and not index.type.is_scalar for index in indices)
