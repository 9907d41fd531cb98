"""The variables of a fit, and the names of their elements."""

from __future__ import annotations

import itertools
import math
import re
import unicodedata
from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from jigo.data.declared import Labels, element_name
from jigo.data.spelling import listing, suggestion
from jigo.messages.errors import UsageError

PARAMETERS, TRANSFORMED, GENERATED = BLOCKS = ("parameters", "transformed parameters", "generated quantities")
Index = tuple[int, ...]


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

    def bounds(self, index: Index = ()) -> tuple[np.ndarray, np.ndarray]:
        """The lower and upper bounds of the part at a 0-based index, in that part's shape."""
        return np.broadcast_to(self.lower, self.shape)[index], np.broadcast_to(self.upper, self.shape)[index]

    def axis_labels(self, axis: int) -> Labels | None:
        labels = self.labels[axis] if axis < len(self.labels) else None
        return labels if labels is not None and len(labels) == self.shape[axis] else None

    def element_name(self, index: Index) -> str:
        return element_name(self.name, index)

    def element_names(self, index: Index = (), *, labelled: bool = False) -> list[str]:
        """The elements under `index` in row-major order: `a[2]`, or `a[Osaka]` when labelled."""
        if not self.shape:
            return [self.name]
        axes = [
            (labelled and self.axis_labels(axis)) or [str(i + 1) for i in range(length)]
            for axis, length in enumerate(self.shape)
        ]
        axes[: len(index)] = [[axes[axis][i]] for axis, i in enumerate(index)]
        return [f"{self.name}[{','.join(parts)}]" for parts in itertools.product(*axes)]


def part(draws: np.ndarray, index: Index) -> np.ndarray:
    """A view of the elements at `index` in every draw."""
    whole: tuple[int | slice, ...] = (slice(None), slice(None))
    return draws[whole + index]


def resolve(variables: Mapping[str, Variable], name: str) -> tuple[Variable, Index]:
    """The variable and 0-based index of `L`, `L[2]`, `L[2,1]`, `L[2][1]` or `a[Osaka]`."""
    if not isinstance(name, str):
        raise UsageError(f"A variable is named by a string, such as 'beta' or 'beta[2]', not by {name!r}.")
    if name in variables:
        return variables[name], ()
    # An array of tuples is held slot by slot, so pairs[2].1 is pairs.1[2].
    plain = re.sub(r"(\[[^\]]*\])((?:\.[0-9]+)+)", r"\2\1", unicodedata.normalize("NFKC", name))
    match = re.fullmatch(r"\s*([^\[\]\s]+)\s*(?:\[(.*)\])?\s*", plain, re.DOTALL)
    if not match or match[1] not in variables:
        raise _unknown(variables, match[1] if match else name)
    variable, inside = variables[match[1]], match[2]
    if inside is None:
        return variable, ()
    whole_label = len(variable.shape) == 1 and _label_position(variable, 0, inside.strip()) is not None
    parts = [inside] if whole_label else re.split(r",|\]\s*\[", inside)
    if len(parts) > len(variable.shape):
        shape = f"has shape {list(variable.shape)}" if variable.shape else "is a single number"
        raise UsageError(f"{name} has too many indices: {variable.name} {shape}.")
    return variable, tuple(_position(variable, axis, text.strip(), name) for axis, text in enumerate(parts))


def _label_position(variable: Variable, axis: int, text: str) -> int | None:
    labels = [unicodedata.normalize("NFKC", label) for label in variable.axis_labels(axis) or ()]
    return next((labels.index(form) for form in (text, text.strip("'\"")) if form in labels), None)


def _position(variable: Variable, axis: int, text: str, name: str) -> int:
    length = variable.shape[axis]
    if (position := _label_position(variable, axis, text)) is not None:
        return position
    if not re.fullmatch(r"-?[0-9]{1,18}", text):
        labels = variable.axis_labels(axis)
        choices = f", or one of {listing(labels)}" if labels else ""
        raise UsageError(f"In {name}, the index {text!r} must be a whole number from 1 to {length}{choices}.")
    if not 1 <= int(text) <= length:
        last = variable.element_name(tuple(extent - 1 for extent in variable.shape))
        extent = f"elements count from 1, and the last is {last}" if variable.size else f"{variable.name} is empty"
        raise UsageError(f"There is no {name}: {extent}.")
    return int(text) - 1


def _unknown(variables: Mapping[str, Variable], name: str) -> UsageError:
    hint = suggestion(name, variables) or f" It has {listing(variables, 20) or 'none'}."
    return UsageError(f"The fit has no variable {name!r}.{hint}")
