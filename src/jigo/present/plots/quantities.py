"""The quantities that a plot shows, chosen from a posterior or a marginal."""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import TYPE_CHECKING

import numpy as np

from jigo.data.times import as_dates, calendar_orders
from jigo.marginals import Marginal
from jigo.messages import plots as say
from jigo.messages.errors import NoAnswerError
from jigo.posterior import PARAMETERS, Posterior, Variable
from jigo.posterior.variables import Index, Selection, along, part
from jigo.present.plots.canvas import Canvas

if TYPE_CHECKING:
    from jigo.model.density import Density

_MOST_COLUMNS = 6  # a matrix with more, and with fewer rows, most likely has a column for each group


@dataclass(frozen=True)
class Group:
    """A variable or a part of it. Its marginal is made only if it is drawn."""

    variable: Variable
    index: Index
    marginal: Callable[[], Marginal]
    is_ratio: bool = False
    is_exchangeable: bool = False  # so that a long forest may sort it

    @property
    def shape(self) -> tuple[int, ...]:
        return self.variable.shape[len(self.index) :]

    @property
    def size(self) -> int:
        return math.prod(self.shape)

    @property
    def names(self) -> list[str]:
        return self.variable.element_names(self.index, labelled=True)

    @property
    def title(self) -> str:
        return self.variable.title(self.index)

    def flat(self, positions: np.ndarray | None = None) -> Marginal:
        """The marginal of the elements at these row-major positions, along one axis."""
        if not self.shape:
            return self.marginal()[None]
        return self.marginal()[np.unravel_index(np.arange(self.size) if positions is None else positions, self.shape)]

    def split(self) -> list[Group]:
        """A matrix's columns, which seldom share a scale; or its rows, if it is wide. Correlations stay together."""
        if len(self.shape) != 2 or np.isfinite(self.variable.bounds()).all():
            return [self]
        return self._along(0 if self.shape[1] > max(self.shape[0], _MOST_COLUMNS) else 1)

    def vectors(self, length: int) -> list[Group]:
        """Its vectors of this length: down its first axis, or else along its last."""
        if len(self.shape) == 1:
            return [self]
        return [vector for part in self._along(int(self.shape[0] == length)) for vector in part.vectors(length)]

    def _along(self, axis: int) -> list[Group]:
        """A part for each index of the first axis (0) or of the second (1)."""

        def marginal(place: int) -> Marginal:
            return self.marginal()[place] if axis == 0 else self.marginal()[:, place]

        return [
            replace(self, variable=along(self.variable, self.index, axis, k), index=(), marginal=partial(marginal, k))
            for k in range(self.shape[axis])
        ]

    def whole_axes(self) -> list[tuple[int, np.ndarray]]:
        """For its first and last axes: their lengths in the variable that it is part of, and its places along them."""
        variable, positions = self.variable, self.variable.positions(self.index).reshape(self.shape)
        while isinstance(variable, Selection):
            positions = variable.chosen.ravel()[positions]
            variable = variable.source
        found = []
        for line in (positions.reshape(len(positions), -1)[:, 0], positions.reshape(-1, self.shape[-1])[0]):
            indices = np.unravel_index(line, variable.shape)
            axis = int(np.argmax([np.ptp(index) for index in indices]))
            found.append((variable.shape[axis], indices[axis]))
        return found


@dataclass(frozen=True)
class Element:
    variable: Variable
    index: Index

    @property
    def title(self) -> str:
        return self.variable.title(self.index)

    def draws(self, posterior: Posterior) -> np.ndarray:
        return part(posterior.draws(self.variable.name), self.index)

    def marginal(self, posterior: Posterior) -> Marginal:
        return posterior.marginal_at(self.variable, self.index)


def groups(posterior: Posterior, names: Sequence[str]) -> list[Group]:
    """The named parts; with no names, the parameters, or all that a program without parameters has."""
    if names:
        parts = posterior.select(names)
    else:
        variables = [variable for variable in posterior.variables.values() if variable.size]
        parameters = [variable for variable in variables if variable.block == PARAMETERS]
        parts = [(variable, ()) for variable in parameters or variables]
    found = [
        Group(
            variable,
            index,
            partial(posterior.marginal_at, variable, index),
            posterior.is_ratio(variable),
            is_exchangeable(variable, posterior.find_density),
        )
        for variable, index in parts
    ]
    if not (found := [group for group in found if group.size]):
        raise NoAnswerError(say.NOTHING)
    return found


def is_exchangeable(variable: Variable, find_density: Callable[[], Density] | None = None) -> bool:
    """Whether its elements belong to groups or to predictors, whose order means nothing."""
    while isinstance(variable, Selection):
        variable = variable.source
    labels = list(filter(None, map(variable.axis_labels, range(len(variable.shape)))))
    if not variable.shape or any(as_dates(own) or calendar_orders(own) for own in labels):
        return False
    if find_density is None:
        return bool(labels)
    density = find_density()
    sizes = {size for output in density.outputs if output.name == variable.name for size in output.sizes}
    sizes |= {name for name, own in density.data.labels.items() if own in labels}
    indices = [index for index in density.model.declared if index.is_index and index.upper in sizes]
    counts = [size for size in density.model.declared if not size.rank and size.name in sizes]
    return bool(labels or indices) and not any(declared.use.is_ordered for declared in (*indices, *counts))


def group_of(marginal: Marginal, name: str, labels: Sequence[object] | None = None) -> Group:
    """A marginal on its own. As in Python its elements count from 0, unless the last axis has `labels`."""
    axes = [tuple(map(str, range(extent))) for extent in marginal.shape]
    if labels is not None and axes:
        axes[-1] = tuple(map(str, labels))
    return Group(
        Variable(name, shape=marginal.shape, labels=tuple(axes)), (), lambda: marginal, False, labels is not None
    )


def elements(canvas: Canvas, posterior: Posterior, names: Sequence[str], most: int, hardest: bool) -> list[Element]:
    """Up to `most` elements, shared evenly among the variables: the first ones, or those that mixed worst."""
    found = groups(posterior, names)
    sizes, counts = np.array([group.size for group in found]), np.zeros(len(found), int)
    for _ in range(min(most, sizes.sum())):
        counts[np.where(counts < sizes, counts, most).argmin()] += 1
    hardest, chosen = hardest and posterior.is_markov, []
    for group, count in zip(found, counts, strict=True):
        order = np.arange(group.size)
        if hardest and 0 < count < group.size:
            order = np.argsort(posterior.convergence(group.variable.name).ess_bulk[group.index], None, kind="stable")
        for position in sorted(order[:count]):
            rest = tuple(map(int, np.unravel_index(position, group.shape)))
            chosen.append(Element(group.variable, group.index + rest))
    if len(chosen) < sizes.sum():
        canvas.note((say.HARDEST_SHOWN if hardest else say.SOME_SHOWN)(shown=len(chosen), total=sizes.sum()))
    return chosen
