"""Stan expressions on a fit's variables, in which labels may stand for indices: `exp(b[age])`, `m[OJ] - m[VC]`."""

from __future__ import annotations

import math
import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from jigo.library import registry
from jigo.library.types import REAL
from jigo.lowering.slots import slots
from jigo.messages import results as say
from jigo.messages.errors import NoAnswerError, ProgramError, UsageError
from jigo.model import given
from jigo.model.data_checks import as_size
from jigo.posterior.subscripts import Axis, ambiguous, narrowed, read_subscripts
from jigo.posterior.variables import BLOCKS, GENERATED, NAME, Variable
from jigo.syntax import tree
from jigo.typecheck import check_expression

if TYPE_CHECKING:
    from jigo.model.density import Density

Axes = list[Axis | None]  # None where the length is known only once the expression runs
_BY_POSITION = ("col", "row", "segment", "block", "sub_col", "sub_row")  # functions that take indices
_MATRIX_PRODUCTS = ("*", "/", "\\")
_SAME_ELEMENTS = ("softmax", "log_softmax", "cumulative_sum", "to_vector", "to_row_vector", "to_array_1d")
_RANGES = dict.fromkeys(("exp", "square", "sqrt", "abs", "log1p_exp"), (0.0, math.inf)) | dict.fromkeys(
    ("inv_logit", "Phi", "inv_cloglog", "softmax"), (0.0, 1.0)
)


@dataclass(frozen=True, eq=False, kw_only=True)
class Computed(Variable):
    """An expression that serves as a variable. Its name is what the user typed."""

    stan: str  # with positions in place of labels
    expression: tree.Expression

    @property
    def stem(self) -> str:
        node = tree.unpromoted(self.expression)
        return self.name if isinstance(node, tree.Call) and not node.operator else f"({self.name})"


class Reader:
    """Reads expressions against the variables of one fit, and the data of its density."""

    def __init__(self, variables: Mapping[str, Variable], density: Density) -> None:
        self.program = density.model.program
        self.variables = dict(variables)
        for slot in slots(*self.program.declarations("data", "transformed data")):
            labels = density.data.axis_labels([as_size(size) for size in slot.axes])
            self.variables[slot.name] = Variable(slot.name, "data", density.values[slot.name].shape, labels=labels)

    def read(self, text: str) -> tuple[str, tree.Expression]:
        """The expression with positions for its labels, as text and as a checked tree."""
        stan = self._numbered(narrowed(text))
        expression = self._checked(stan)
        for call in tree.walk(expression):
            if isinstance(call, tree.Call) and call.name in _BY_POSITION and not tree.is_user_call(call):
                for axis in self.axes(call.arguments[0]):
                    if axis and axis.is_ambiguous:
                        raise ambiguous(text, call.name, axis)
        return stan, expression

    def _checked(self, stan: str) -> tree.Expression:
        program = self.program
        return check_expression(stan, program.declarations("data", "transformed data", *BLOCKS), program.functions)

    def _numbered(self, text: str) -> str:
        stan, at = "", 0
        opened: list[int] = []  # for each open parenthesis or brace, where in `stan` its operand starts
        while at < len(text):
            word = NAME.match(text, at)
            token, start = word[0] if word else text[at], len(stan)
            if word and text[word.end() :].lstrip().startswith("("):
                token = text[at : text.index("(", at) + 1]
            stan, at = stan + token, at + len(token)
            if token[-1] in "({":
                opened.append(start)
            elif word or (token in ")}" and opened):
                start = start if word else opened.pop()
                if text[at:].lstrip().startswith(("[", "'")):
                    axes = self._own_axes(token) if word else self.axes(self._checked(stan[start:]))
                    suffix, at = self._suffixes(text, at, axes)
                    stan = stan[:start] + self._in_stans_order(token, suffix) if word else stan + suffix
        return stan

    def _suffixes(self, text: str, at: int, axes: Axes) -> tuple[str, int]:
        """The brackets and transpositions that follow an operand with these axes, and where they end."""
        stan = ""
        while (sign := text[at:].lstrip()[:1]) in ("[", "'"):
            at = text.index(sign, at)
            if sign == "'":
                stan, at, axes = stan + sign, at + 1, axes[::-1]
                continue
            subscripts, at = read_subscripts(text, at, axes, self.variables)
            written = [self._numbered(index) if chosen is None else index for index, chosen in subscripts]
            stan += "[" + ",".join(written) + "]" * (at <= len(text))
            picks = [
                0 if chosen is None and self._is_single(index) else chosen
                for index, (_, chosen) in zip(written, subscripts, strict=True)
            ]
            axes = _remaining(axes, picks)
        return stan, at

    def _in_stans_order(self, name: str, suffix: str) -> str:
        """A summary prints a member of an array of tuples as `pairs.1[2]`, which Stan writes `pairs[2].1`."""
        root, dot, members = name.partition(".")
        ranks = [variable.type.rank for variable in self.program.declarations(*BLOCKS) if variable.name == root]
        indices = re.fullmatch(r"\[([0-9,]+)\]", suffix)
        if not (dot and any(ranks) and indices):
            return name + suffix
        outer, inner = indices[1].split(",")[: ranks[0]], indices[1].split(",")[ranks[0] :]
        return f"{root}[{','.join(outer)}].{members}" + (f"[{','.join(inner)}]" if inner else "")

    def _is_single(self, index: str) -> bool:
        try:
            return self._checked(index).type.is_scalar
        except ProgramError:
            return False  # a range; any true fault is named when the whole expression is checked

    def _own_axes(self, name: str) -> Axes:
        """An array of tuples is held slot by slot, and each slot's axes start with the array's."""
        own = (variable for key, variable in self.variables.items() if key == name or key.startswith(f"{name}."))
        return list(variable.axes) if (variable := next(own, None)) else []

    def axes(self, node: tree.Expression) -> Axes:
        """The axes of a value. Labels pass through indexing, and through functions that work element by element."""
        node, unknown = tree.unpromoted(node), [None] * node.type.ndim
        match node:
            case tree.Variable():
                return self._own_axes(node.name)[: node.type.ndim]
            case tree.Index():
                base = self.axes(node.base)
                return _remaining(base, list(map(_written_places, node.indices, base)))
            case tree.ArrayLiteral():
                return [None, *self._shared(node.elements, node.type.ndim - 1)]
            case tree.Conditional():
                return self._shared([node.then, node.otherwise], node.type.ndim)
            case tree.Call(name="transpose"):
                return self.axes(node.arguments[0])[::-1]
            case tree.Call() if not tree.is_user_call(node):
                containers = [argument for argument in node.arguments if argument.type.ndim]
                on_scalars = registry.resolve(node.name, [REAL] * len(node.arguments))
                is_elementwise = on_scalars is not None and not (node.operator in _MATRIX_PRODUCTS and containers[1:])
                if containers and (
                    is_elementwise or node.operator in (".*", "./", ".^") or node.name in _SAME_ELEMENTS
                ):
                    return self._shared(containers, node.type.ndim)
        return list(unknown)

    def _shared(self, operands: Sequence[tree.Expression], rank: int) -> Axes:
        """Each axis on whose labels all the operands that have any agree."""
        each = [self.axes(operand) for operand in operands]
        if any(len(axes) != rank for axes in each):
            return [None] * rank
        labelled = [
            {axis.labels: axis for axis in column if axis and axis.labels} for column in zip(*each, strict=True)
        ]
        return [next(iter(found.values())) if len(found) == 1 else None for found in labelled]


def _written_places(index: tree.Expression | tree.Slice, axis: Axis | None) -> int | Sequence[int] | None:
    """The 0-based places that an index of a checked tree picks, where they are written out. Any single one is 0."""
    if isinstance(index, tree.Slice):
        ends = [index.low and tree.literal_value(index.low), index.high and tree.literal_value(index.high)]
        if axis is None or (index.low and not ends[0]) or (index.high and not ends[1]):
            return None
        return range(int(ends[0] or 1) - 1, int(ends[1] or len(axis.positions)))
    if isinstance(index, tree.ArrayLiteral):
        numbers = [tree.literal_value(element) for element in index.elements]
        return [int(number or 0) - 1 for number in numbers] if all(numbers) else None
    return 0 if index.type.is_scalar else None


def _remaining(axes: Axes, picks: Sequence[int | Sequence[int] | None]) -> Axes:
    kept = [
        axis.take(chosen) if axis and chosen is not None else None
        for axis, chosen in zip(axes, picks, strict=False)
        if not isinstance(chosen, int)
    ]
    return [*kept, *axes[len(picks) :]]


def evaluate(
    stan: str, density: Density, variables: Mapping[str, Variable], draws: Callable[[str], np.ndarray], count: int
) -> np.ndarray:
    """The expression's value in each of `count` draws, along a first axis."""

    def flat(name: str) -> np.ndarray:
        values = draws(name)
        if variables[name].integer and (missing := int(np.isnan(values).reshape(count, -1).any(axis=1).sum())):
            raise NoAnswerError(say.BLOCK_FAILED(name=name, missing=missing, count=count))
        return values.reshape(count, *variables[name].shape)

    return given.evaluate(density, stan, flat, count)


def read_name(name: str, reader: Reader) -> tuple[str, tree.Expression]:
    """As `Reader.read`, for an expression that is to serve as a variable."""
    try:
        stan, expression = reader.read(name)
    except ProgramError as error:
        raise UsageError(error.message) from None
    if not any(isinstance(node, tree.Variable) and node.declaration.origin in BLOCKS for node in tree.walk(expression)):
        raise UsageError(say.ONLY_DATA(name=name))
    return stan, expression


def compute(
    name: str, density: Density, variables: Mapping[str, Variable], draws: Callable[[str], np.ndarray], count: int
) -> tuple[Computed, np.ndarray]:
    """The variable that an expression makes, and its values."""
    reader = Reader(variables, density)
    stan, expression = read_name(name, reader)
    values, outermost = evaluate(stan, density, variables, draws, count), tree.unpromoted(expression)
    function = outermost.name if isinstance(outermost, tree.Call) and not tree.is_user_call(outermost) else ""
    lower, upper = _RANGES.get(function, (-math.inf, math.inf))
    labels = tuple(axis and axis.labels for axis in reader.axes(expression))
    integer = expression.type.base == "int"
    variable = Computed(
        name, GENERATED, values.shape[1:], integer, lower, upper, labels, stan=stan, expression=expression
    )
    return variable, values
