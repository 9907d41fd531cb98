"""The value of a formula's variable on some rows. Only the functions and operators listed here can run."""

from __future__ import annotations

import ast
import inspect
import itertools
from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import NamedTuple, TypeVar

import numpy as np
from numpy.typing import NDArray

from jigo.data.levels import label_of, positions_in, stated_levels
from jigo.data.spelling import listing, suggestion
from jigo.formula.rows import Factor, Numbers, Rows
from jigo.formula.syntax import Variable, function_name
from jigo.messages import formula as say
from jigo.messages.errors import DataError, UsageError

_Learnt = TypeVar("_Learnt")
_OPERATORS: dict[type[ast.AST], np.ufunc] = {
    ast.Add: np.add,
    ast.Sub: np.subtract,
    ast.Mult: np.multiply,
    ast.Div: np.divide,
    ast.Pow: np.power,
    ast.USub: np.negative,
    ast.UAdd: np.positive,
    ast.Not: np.logical_not,
    ast.And: np.logical_and,
    ast.Or: np.logical_or,
    ast.Eq: np.equal,
    ast.NotEq: np.not_equal,
    ast.Lt: np.less,
    ast.LtE: np.less_equal,
    ast.Gt: np.greater,
    ast.GtE: np.greater_equal,
}
_ELEMENTWISE: dict[str, np.ufunc] = {
    "I": np.positive,
    "abs": np.abs,
    "cos": np.cos,
    "exp": np.exp,
    "log": np.log,
    "log10": np.log10,
    "log1p": np.log1p,
    "log2": np.log2,
    "offset": np.positive,
    "sin": np.sin,
    "sqrt": np.sqrt,
}
_SUMMARIES: dict[str, Callable[[Numbers], np.floating]] = {
    "max": np.max,
    "mean": np.mean,
    "median": np.median,
    "min": np.min,
    "sd": lambda values: np.std(values, ddof=1),
}
HIGHEST_DEGREE = 20


class Basis(NamedTuple):
    """Several columns from one variable, as poly() gives."""

    columns: Sequence[Numbers]


Value = Numbers | Factor | Basis


class Evaluation:
    """One variable on some rows. Whatever summarises the rows is learnt once, from those of the fit."""

    def __init__(self, variable: Variable, rows: Rows) -> None:
        self.variable, self.rows = variable, rows
        self._summaries = itertools.count()

    def value(self) -> Value:
        with np.errstate(all="ignore"):
            value = self._evaluate(self.variable.node)
        return self.rows.finite(self.variable.text, value) if isinstance(value, np.ndarray) else value

    def numbers(self) -> Numbers:
        with np.errstate(all="ignore"):
            return self.rows.finite(self.variable.text, self._numbers(self.variable.node))

    def factor(self) -> Factor:
        return self._factor(self.variable.node)

    def _remember(self, learn: Callable[[], _Learnt]) -> _Learnt:
        return self.rows.remember(f"summary {next(self._summaries)}: {self.variable.text}", learn)

    def _refusal(self) -> UsageError:
        return UsageError(say.BAD_TERM(term=self.variable.text))

    def _evaluate(self, node: ast.expr) -> Value:
        match node:
            case ast.Name("pi") if self.rows.remember("pi is a constant", lambda: self.rows.find("pi") is None):
                return np.full(self.rows.count, np.pi)
            case ast.Name(name):
                return self.rows.value(name)
            case ast.Constant(int() | float() as number):
                return np.full(self.rows.count, float(number))
            case ast.Compare(left, [ast.Eq() | ast.NotEq() as operator], [ast.Constant(str() as label)]):
                return (self._has_label(left, label) == isinstance(operator, ast.Eq)).astype(float)
            case ast.BinOp(left, operator, right) | ast.Compare(left, [operator], [right]):
                return self._apply(operator, left, right)
            case ast.UnaryOp(operator, operand):
                return self._apply(operator, operand)
            case ast.BoolOp(operator, operands):
                return _OPERATORS[type(operator)].reduce([self._numbers(part) for part in operands]).astype(float)
            case ast.Call():
                return self._call(node)
        raise self._refusal()

    def _apply(self, operator: ast.AST, *operands: ast.expr) -> Numbers:
        if type(operator) not in _OPERATORS:
            raise self._refusal()
        return _OPERATORS[type(operator)](*map(self._numbers, operands)).astype(float)

    def _numbers(self, node: ast.expr) -> Numbers:
        if isinstance(node, ast.Name) and node.id != "pi":
            return self.rows.numbers(node.id)
        if not isinstance(value := self._evaluate(node), np.ndarray):
            raise UsageError(say.NEEDS_NUMBERS(term=self.variable.text, part=self.variable.part(node).text))
        return value

    def _factor(self, node: ast.expr) -> Factor:
        if isinstance(node, ast.Name):
            return self.rows.factor(node.id)
        if isinstance(value := self._evaluate(node), Basis):
            raise self._refusal()
        if isinstance(value, Factor):
            return value
        distinct, codes = np.unique(self.rows.finite(self.variable.text, value), return_inverse=True)
        return Factor(self.variable.text, codes, tuple(label_of(float(number)) for number in distinct))

    def _has_label(self, node: ast.expr, label: str) -> NDArray[np.bool_]:
        factor = self._factor(node)
        self._remember(lambda: self._level(factor, label))  # a misspelt label would make a column of zeros
        return factor.codes == positions_in(factor.levels, [label])[0]

    def _level(self, factor: Factor, label: str) -> int:
        if (position := positions_in(factor.levels, [label])[0]) < 0:
            raise DataError(say.NO_LEVEL(term=self.variable.text, label=label, levels=listing(factor.levels)))
        return int(position)

    def _call(self, node: ast.Call) -> Value:
        name = function_name(node) or ""
        own: dict[str, Callable[..., Value]] = {
            "C": self._as_factor,
            "as.factor": self._as_factor,
            "center": self._centre,
            "factor": self._as_factor,
            "poly": self._polynomial,
            "relevel": self._relevel,
            "scale": self._scale,
        }
        if name in own:
            return call_with(own[name], node, self.variable)
        if name not in _ELEMENTWISE and name not in _SUMMARIES:
            known = sorted([*own, *_ELEMENTWISE, *_SUMMARIES, "s"], key=str.lower)
            message = say.UNKNOWN_FUNCTION(term=self.variable.text, name=name or "?", known=", ".join(known))
            raise UsageError(message + suggestion(name, known))
        argument = call_with(lambda x: self._numbers(x), node, self.variable)
        if name in _ELEMENTWISE:
            return _ELEMENTWISE[name](argument)
        return np.full(self.rows.count, self._remember(lambda: float(_SUMMARIES[name](argument))))

    def _centre(self, x: ast.expr) -> Numbers:
        values = self._numbers(x)
        return values - self._remember(lambda: float(values.mean()))

    def _scale(self, x: ast.expr, center: ast.expr | None = None, scale: ast.expr | None = None) -> Numbers:
        """As R's: the divisor is the root mean square, with n - 1, of the values after any centring."""
        values = self._centre(x) if center is None or constant(center, bool, self.variable) else self._numbers(x)
        if scale is not None and not constant(scale, bool, self.variable):
            return values
        return values / self._remember(lambda: float(np.sqrt(values @ values / (len(values) - 1))))

    def _polynomial(self, x: ast.expr, degree: ast.expr, raw: ast.expr | None = None) -> Basis:
        """R's orthogonal polynomials, by the three-term recurrence that formulaic has."""
        from formulaic.transforms import poly

        values, highest = self.rows.finite(self.variable.text, self._numbers(x)), constant(degree, int, self.variable)
        if not 1 <= highest <= self._remember(lambda: min(len(np.unique(values)) - 1, HIGHEST_DEGREE)):
            raise DataError(say.BAD_DEGREE(term=self.variable.text, most=HIGHEST_DEGREE))
        if raw is not None and constant(raw, bool, self.variable):
            return Basis([values**power for power in range(1, highest + 1)])
        recurrence: dict[str, object] = self._remember(dict)
        return Basis(list(np.asarray(poly(values, highest, _state=recurrence)).T))

    def _as_factor(self, x: ast.expr, levels: ast.expr | None = None) -> Factor:
        factor = self._factor(x)
        if levels is None:
            return factor
        listed = levels.args if isinstance(levels, ast.Call) and function_name(levels) == "c" else ()
        labels = [constant(label, object, self.variable) for label in getattr(levels, "elts", listed)]
        return with_levels(factor, stated_levels(factor.name, labels), self.variable.text, self.rows)

    def _relevel(self, x: ast.expr, ref: ast.expr) -> Factor:
        factor, label = self._factor(x), label_of(constant(ref, object, self.variable))
        reference = self._remember(lambda: factor.levels[self._level(factor, label)])
        levels = (reference, *(level for level in factor.levels if level != reference))
        return with_levels(factor, levels, self.variable.text, self.rows)


def with_levels(factor: Factor, levels: Sequence[str], term: str, rows: Rows) -> Factor:
    """The same labels, counted by other levels."""
    codes = positions_in(tuple(levels), factor.levels)[factor.codes]
    if len(unknown := np.flatnonzero(codes < 0)):
        label, place = factor.levels[factor.codes[unknown[0]]], rows.place(unknown[0])
        raise DataError(say.UNSEEN_LEVEL(term=term, label=label, place=place, levels=listing(levels)))
    return replace(factor, codes=codes, levels=tuple(levels), ordered=True)


def call_with(function: Callable[..., _Learnt], node: ast.expr, variable: Variable) -> _Learnt:
    """Call one of our functions with the unevaluated arguments of a call in the formula."""
    assert isinstance(node, ast.Call)
    signature = inspect.signature(function)
    try:
        bound = signature.bind(*node.args, **{str(keyword.arg): keyword.value for keyword in node.keywords})
    except TypeError:
        usage = f"{function_name(node)}({', '.join(signature.parameters)})"
        raise UsageError(say.BAD_ARGUMENTS(term=variable.text, usage=usage)) from None
    return function(*bound.args, **bound.kwargs)


def constant(node: ast.expr, kind: type[_Learnt], variable: Variable) -> _Learnt:
    """An argument that must be written out: a number, a quoted label, TRUE or FALSE."""
    value: object = None
    match node:
        case ast.Constant(written):
            value = written
        case ast.UnaryOp(ast.USub(), ast.Constant(int() | float() as number)):
            value = -number
        case ast.Name("T" | "F" as letter) if kind is bool:
            value = letter == "T"
    if value is None or not isinstance(value, kind):
        raise UsageError(say.NEEDS_CONSTANT(term=variable.text, part=variable.part(node).text))
    return value
