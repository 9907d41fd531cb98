"""Stan's expressions as staged values."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from jigo.compiler.dsl import Scalar, at_site, branch, is_scalar, real, select, to_int, truth
from jigo.library.arguments import Written, calling
from jigo.library.registry import PartOf
from jigo.library.tensor import MATRIX, ROW_VECTOR, Record, Tensor, copy, dense, empty
from jigo.lowering.factorisations import Factorisations
from jigo.lowering.indexing import Axis, Pick, axis_of, take
from jigo.lowering.storage import Parts, computed, load, promote, stack
from jigo.messages import running as say
from jigo.messages.errors import JigoError
from jigo.messages.library import OPERATOR
from jigo.syntax import tree
from jigo.syntax.tree import Declaration, Expression, Span

_LONGEST_NAME = 60
_TOTAL_OPERATORS = frozenset({"+", "-", "*", "!", "<", "<=", ">", ">=", "==", "!="})


@dataclass(frozen=True, slots=True)
class Site:
    """Where a failure is reported."""

    span: Span

    @property
    def line(self) -> int:
        return self.span.line

    def describe(self) -> str:
        return say.SITE(where=self.span.where, excerpt=self.span.excerpt())

    def error(self, problem: str, kind: type[JigoError]) -> JigoError:
        """An error that Python found, worded as those of compiled code are."""
        return kind(problem + "\n" + self.describe()).about(problem, self.line)


class Expressions:
    """Builds the IR of expressions. `variables` holds each variable's value, or the place where it is kept."""

    def __init__(self) -> None:
        self.variables: dict[Declaration, Any] = {}
        self.factorisations = Factorisations()
        self._elements: dict[Expression, Parts] = {}

    def call_function(self, call: tree.Call, arguments: list[Any]) -> Any:
        """The result of a user's function."""
        raise NotImplementedError

    def function_value(self, definition: tree.FunctionDefinition) -> Callable[..., Any]:
        raise NotImplementedError

    def target(self, node: tree.TargetValue) -> Scalar:
        raise NotImplementedError

    def evaluate(self, node: Expression) -> Any:
        """A scalar, a Tensor (perhaps lazy, so use it before anything is overwritten) or a Record."""
        match node:
            case tree.Variable() | tree.Index() | tree.TupleIndex():
                return load(self.place(node))
            case tree.IntLiteral() | tree.StringLiteral():
                return node.value
            case tree.RealLiteral():
                return real(node.value)
            case tree.Call():
                arguments = [self.evaluate(argument) for argument in node.arguments]
                with at_site(Site(node.span)):
                    return promote(self.call(node, arguments), node.type)
            case tree.Promote():
                return promote(self.evaluate(node.value), node.type)
            case tree.Logical():
                return to_int(self._logical(node))
            case tree.Conditional():
                return self._conditional(node)
            case tree.ArrayLiteral() | tree.RowLiteral():
                return self._literal(node)
            case tree.TupleLiteral():
                return Record(tuple(self.evaluate(element) for element in node.elements))
            case tree.FunctionReference():
                return self.function_value(node.resolved)
        assert isinstance(node, tree.TargetValue)
        return self.target(node)

    def call(self, node: tree.Call, arguments: list[Any]) -> Any:
        """Hook: the result of any call or operator, densities and user functions included."""
        if tree.is_user_call(node):
            return self.call_function(node, arguments)
        name = OPERATOR(symbol=node.operator) if node.operator else node.name
        with calling(name, [self.written(argument) for argument in node.arguments]):
            if isinstance(implementation := node.resolved.implementation, PartOf):
                return self.factorisations.part(node, implementation, *arguments)
            result = implementation(*arguments)
        return computed(result) if node.name.endswith("_rng") else result

    def written(self, node: Expression) -> Written:
        """How messages name an expression that has just been evaluated."""
        return Written(_text(node), self._element_name(node) if node.type.is_scalar else ())

    def place(self, node: Expression, writing: bool = False) -> Any:
        """The variable, or the part of one, that an expression names; the value of any other."""
        if isinstance(node, tree.Variable):
            return self.variables[node.declaration]
        if isinstance(node, tree.TupleIndex):
            return self.place(node.base, writing).fields[node.position - 1]
        if not isinstance(node, tree.Index):
            return self.evaluate(node)
        container = self.place(node.base, writing)
        name = self._element_name(node.base) or [_text(node.base)]
        with at_site(Site(node.span)):
            picks = [self._pick(axis_of(container, k, name), index, writing) for k, index in enumerate(node.indices)]
        if all(pick.length is None for pick in picks) and tree.root_variable(node):
            numbers = [part for pick in picks for part in (",", pick.start + 1)]
            self._elements[node] = [*name, "[", *numbers[1:], "]"]
        return take(container, picks)

    def _pick(self, axis: Axis, node: Expression | tree.Slice, writing: bool) -> Pick:
        if isinstance(node, tree.Slice):
            return axis.between(*(self.evaluate(end) if end else None for end in (node.low, node.high)))
        index = self.evaluate(node)
        name = self._element_name(node) or ([] if isinstance(node, tree.IntLiteral) else [_text(node)])
        if is_scalar(index):
            return axis.single(to_int(index), name)
        # The indices of a write may be the very array that it changes.
        return axis.several(copy(index) if writing else dense(index), lambda k: [*name, "[", k + 1, "]"])

    def _element_name(self, node: Expression) -> Parts:
        """For `y[n]`, just evaluated, message parts that show the value of n."""
        return self._elements.get(tree.unpromoted(node), [])

    def _logical(self, node: tree.Logical) -> Scalar:
        left = truth(self.evaluate(node.left))

        def right() -> Scalar:
            return truth(self.evaluate(node.right))

        if _cannot_fail(node.right):
            return left & right() if node.operator == "&&" else left | right()
        return branch(left, right, lambda: False) if node.operator == "&&" else branch(left, lambda: True, right)

    def _conditional(self, node: tree.Conditional) -> Any:
        condition = self.evaluate(node.condition)
        if _cannot_fail(node.then) and _cannot_fail(node.otherwise):
            return select(condition, self.evaluate(node.then), self.evaluate(node.otherwise))
        return branch(condition, lambda: self.evaluate(node.then), lambda: self.evaluate(node.otherwise))

    def _literal(self, node: tree.ArrayLiteral | tree.RowLiteral) -> Any:
        values = [self.evaluate(element) for element in node.elements]
        with at_site(Site(node.span)):
            if isinstance(node, tree.ArrayLiteral):
                return stack(values)
            if not values:
                return empty(ROW_VECTOR, (0,))
            return stack(values, MATRIX if isinstance(values[0], Tensor) else ROW_VECTOR)


def _text(node: Expression) -> str:
    if isinstance(node, tree.Variable):
        return node.name
    if node.span.end - node.span.start <= _LONGEST_NAME:
        return node.span.text
    return Span(node.span.source, node.span.start, node.span.start + _LONGEST_NAME).text + "..."


def _cannot_fail(expression: Expression) -> bool:
    """Whether it is plain arithmetic on scalars, which may as well run without a branch."""
    plain = (tree.Variable, tree.IntLiteral, tree.RealLiteral, tree.Promote, tree.Logical)
    return all(
        (isinstance(node, plain) or (isinstance(node, tree.Call) and node.operator in _TOTAL_OPERATORS))
        and node.type.is_scalar
        for node in tree.walk(expression)
    )
