"""Expressions in normal form: the calls of built-ins, and the elements and sizes of containers."""

from __future__ import annotations

import math
from collections.abc import Sequence

from jigo.graph import containers, densities
from jigo.graph.binders import Binders
from jigo.graph.expression import Expr, Inexpressible
from jigo.library import registry

_POWERS = {"sqrt": 0.5, "square": 2, "inv": -1, "inv_sqrt": -0.5, "inv_square": -2}
_CONSTANTS = {"pi": math.pi, "e": math.e, "positive_infinity": math.inf, "negative_infinity": -math.inf}
_INVERSES = (("log", "exp"), ("exp", "log"), ("logit", "inv_logit"), ("inv_logit", "logit"))


class Algebra(Binders):
    """Builds the expressions of one graph."""

    def __init__(self) -> None:
        super().__init__()
        self._elements: dict[tuple[Expr, ...], Expr] = {}
        self._shapes: dict[Expr, tuple[Expr, ...]] = {}

    def call(self, name: str, *arguments: Expr) -> Expr:
        """A built-in function or operator, under its function name. `divide` is never the division of ints."""
        if all(argument.type.is_scalar for argument in arguments):
            found = self._arithmetic(name, arguments)
        else:
            found = containers.reduced(self, name, arguments)
        if found is None:
            found = densities.by_element(self, name, arguments)
        if found is not None:
            return found
        if (resolved := registry.resolve(name, [argument.type for argument in arguments])) is None:
            raise Inexpressible(f"{name}{arguments}")
        return self.node("call", arguments, resolved.result, name)

    def _arithmetic(self, name: str, arguments: Sequence[Expr]) -> Expr | None:
        match name, arguments:
            case "add", _:
                return self.add(*arguments)
            case "subtract", _:
                return self.subtract(*arguments)
            case "minus", [value]:
                return self.negative(value)
            case "plus", [value]:
                return value
            case "multiply" | "elt_multiply", _:
                return self.multiply(*arguments)
            case "divide" | "elt_divide", _:
                return self.divide(*arguments)
            case "pow" | "elt_pow", _:
                return self.power(*arguments)
            case "fma", [left, right, added]:
                return self.add(self.multiply(left, right), added)
            case "squared_distance", _:
                return self.power(self.subtract(*arguments), self.number(2))
            case "logical_lt" | "logical_gt", _:
                return self.less(*arguments[:: 1 if name == "logical_lt" else -1])
            case "logical_lte" | "logical_gte", _:
                return self.at_most(*arguments[:: 1 if name == "logical_lte" else -1])
            case "logical_eq", _:
                return self.equal(*arguments)
            case "logical_neq", _:
                return self.negation(self.equal(*arguments))
            case "logical_negation", [value]:
                return self.negation(value)
            case _, [value] if name in _POWERS:
                return self.power(value, self.number(_POWERS[name]))
            case _, [value] if (name, value.name) in _INVERSES:
                return value.args[0]
            case _, [] if name in _CONSTANTS:
                return self.number(_CONSTANTS[name])
        return None

    def element(self, container: Expr, *indices: Expr) -> Expr:
        """`container[indices]`, for scalar indices, taken as far towards the variables as it goes."""
        if not indices:
            return container
        if (found := self._elements.get((container, *indices))) is None:
            found = self._elements[container, *indices] = containers.element(self, container, indices)
        return found

    def shape(self, container: Expr) -> tuple[Expr, ...]:
        """The size of each dimension."""
        if not container.type.ndim:
            return ()
        if container not in self._shapes:
            self._shapes[container] = containers.shape(self, container)
        return self._shapes[container]
