"""The variables of a fit, and the names of their elements."""

from __future__ import annotations

import math
import re
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from jigo.data.declared import Labels, element_name
from jigo.data.spelling import listing, suggestion
from jigo.messages import results as say
from jigo.messages.errors import UsageError
from jigo.posterior.subscripts import Axis, are_distinct, narrowed, quoted, read_subscripts

PARAMETERS, TRANSFORMED, GENERATED = BLOCKS = ("parameters", "transformed parameters", "generated quantities")
Index = tuple[int, ...]
NAME = re.compile(r"[^\W\d]\w*(?:\.[0-9]+)*")  # with the slots of a tuple


@dataclass(frozen=True, eq=False)
class Variable:
    """One output of the program. Bounds broadcast against `shape`; `labels` has an entry per dimension, or none."""

    name: str
    block: str = PARAMETERS
    shape: tuple[int, ...] = ()
    integer: bool = False
    lower: float | np.ndarray = -math.inf
    upper: float | np.ndarray = math.inf
    labels: tuple[Labels | None, ...] = ()

    @property
    def size(self) -> int:
        return math.prod(self.shape)

    @property
    def axes(self) -> list[Axis]:
        return [Axis(range(length), self.axis_labels(axis)) for axis, length in enumerate(self.shape)]

    def bounds(self, index: Index = ()) -> tuple[np.ndarray, np.ndarray]:
        """The lower and upper bounds of the part at a 0-based index, in that part's shape."""
        return np.broadcast_to(self.lower, self.shape)[index], np.broadcast_to(self.upper, self.shape)[index]

    def axis_labels(self, axis: int) -> Labels | None:
        labels = self.labels[axis] if axis < len(self.labels) else None
        return labels if labels and len(labels) == self.shape[axis] and are_distinct(tuple(labels)) else None

    def positions(self, index: Index = ()) -> np.ndarray:
        """The row-major positions of the elements under `index`."""
        count = math.prod(self.shape[len(index) :])
        first = int(np.ravel_multi_index(index, self.shape[: len(index)])) if index else 0
        return first * count + np.arange(count)

    def element_name(self, index: Index) -> str:
        """As the program writes it, by position. Where labels are numbers, that may not be the name to look up."""
        return element_name(self.name, index)

    def title(self, index: Index = ()) -> str:
        """The name of the part at `index`, as it is printed and typed: `m`, `m[Osaka]` or `m[Osaka,2]`."""
        if len(index) == len(self.shape):
            return self.element_names(index, labelled=True)[0]
        return self._printed([[i] for i in index], labelled=True)[0] if index else self.name

    def element_names(self, index: Index = (), *, labelled: bool = False) -> list[str]:
        """The elements under `index` in row-major order: `a[2]`, or `a[Osaka]` when labelled."""
        return self.names_at(self.positions(index), labelled=labelled)

    def names_at(self, positions: np.ndarray, *, labelled: bool = True) -> list[str]:
        if not (self.shape and len(positions)):
            return [self.name] * len(positions)
        return self._printed([axis.tolist() for axis in np.unravel_index(positions, self.shape)], labelled)

    @property
    def stem(self) -> str:
        """What stands before the brackets in its elements' names."""
        return self.name

    def _printed(self, indices: Sequence[Sequence[int]], labelled: bool) -> list[str]:
        """The names for 0-based indices, given axis by axis."""
        words = []
        for axis, places in enumerate(indices):
            if labels := labelled and self.axis_labels(axis):
                words.append([labels[i] if len(self.shape) == 1 else quoted(labels[i]) for i in places])
            else:
                words.append([str(i + 1) for i in places])
        stem = self.stem
        return [f"{stem}[{','.join(inside)}]" for inside in zip(*words, strict=True)]


@dataclass(frozen=True, eq=False, kw_only=True)
class Selection(Variable):
    """Some elements of `source`, as `b[,2]` or `a[2:5]` picks them. They keep their names and their exact marginals."""

    source: Variable
    chosen: np.ndarray  # their row-major positions in the source, in this variable's shape

    @property
    def stem(self) -> str:
        return self.source.name

    def title(self, index: Index = ()) -> str:
        is_part = 0 < len(index) < len(self.shape)
        return self.name + element_name("", index) if is_part else super().title(index)

    def names_at(self, positions: np.ndarray, *, labelled: bool = True) -> list[str]:
        return self.source.names_at(self.chosen.ravel()[positions], labelled=labelled)


def part(draws: np.ndarray, index: Index) -> np.ndarray:
    """A view of the elements at `index` in every draw."""
    whole: tuple[int | slice, ...] = (slice(None), slice(None))
    return draws[whole + index]


def resolve(variables: Mapping[str, Variable], name: str) -> tuple[Variable, Index]:
    """The variable and 0-based index of `L`, `L[2]`, `L[2,1]`, `L[2][1]` or `a[Osaka]`."""
    found = look_up(variables, name)
    if found is None or isinstance(found[0], Selection):
        raise UsageError(say.ONLY_ELEMENTS(name=name))
    return found


def look_up(
    variables: Mapping[str, Variable], name: str, others: Collection[str] = ()
) -> tuple[Variable, Index] | None:
    """As `resolve`, with a Selection for ranges and lists, and None for what must be computed.

    `others` are the names of the data, which an expression may read.
    """
    if not isinstance(name, str):
        raise UsageError(say.NAME_NOT_TEXT(name=name))
    if name in variables:
        return variables[name], ()
    # An array of tuples is held slot by slot, so pairs[2].1 is pairs.1[2].
    text = re.sub(r"^(\w+)(\[[^\]]*\])((?:\.[0-9]+)+)", r"\1\3\2", narrowed(name).strip())
    if not (head := NAME.match(text)) or text[head.end() :].lstrip()[:1] not in ("", "["):
        if text:
            return None
        raise no_variable(variables, name)
    if head[0] not in variables:
        if head[0] in others:
            return None
        raise no_variable(variables, head[0])
    variable, at = variables[head[0]], head.end()
    picked: dict[int, int] = {}
    left = dict(enumerate(variable.axes))
    while text[at:].lstrip().startswith("["):
        subscripts, at = read_subscripts(text, text.index("[", at), list(left.values()), {*variables, *others})
        if len(subscripts) > len(left):
            fault = say.TOO_MANY_INDICES if variable.shape else say.INDEXED_SCALAR
            raise UsageError(fault(name=name, variable=variable.name, shape=list(variable.shape)))
        for number, (_, chosen) in zip(list(left), subscripts, strict=False):
            if chosen is None:
                return None
            if isinstance(chosen, int):
                picked[number] = left.pop(number).positions[chosen]
            elif chosen != range(len(left[number].positions)):
                left[number] = left[number].take(chosen)
    if at != len(text):
        return None
    is_whole = all(axis.positions == range(variable.shape[number]) for number, axis in left.items())
    if is_whole and sorted(picked) == list(range(len(picked))):
        return variable, tuple(picked[number] for number in sorted(picked))
    return _selection(name.strip(), variable, picked, left), ()


def _selection(name: str, source: Variable, picked: Mapping[int, int], left: Mapping[int, Axis]) -> Selection:
    places = [left[number].positions if number in left else [picked[number]] for number in range(len(source.shape))]
    shape = tuple(len(axis.positions) for axis in left.values())
    chosen = np.arange(source.size).reshape(source.shape)[np.ix_(*places)].reshape(shape)
    lower, upper = (bound.ravel()[chosen] for bound in source.bounds())
    labels = tuple(axis.labels for axis in left.values())
    return Selection(name, source.block, shape, source.integer, lower, upper, labels, source=source, chosen=chosen)


def along(variable: Variable, index: Index, axis: int, place: int) -> Selection:
    """One row (`axis` 0) or column (1) of the matrix at `index`."""
    picked = dict(enumerate(index)) | {len(index) + axis: place}
    left = {number: own for number, own in enumerate(variable.axes) if number not in picked}
    words = [
        "" if number in left else quoted(own.labels[picked[number]]) if own.labels else str(picked[number] + 1)
        for number, own in enumerate(variable.axes)
    ]
    base = variable.name if isinstance(variable, Selection) else variable.stem
    return _selection(f"{base}[{','.join(words)}]", variable, picked, left)


def no_variable(variables: Collection[str], name: str) -> UsageError:
    hint = suggestion(name, variables) or say.IT_HAS(names=listing(variables, 20) or say.NONE)
    return UsageError(say.NO_VARIABLE(name=name, hint=hint))
