"""The quantities that a plot shows, chosen from a posterior or a marginal."""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from jigo.marginals import Marginal
from jigo.messages import plots as say
from jigo.messages.errors import NoAnswerError
from jigo.posterior import PARAMETERS, Posterior, Variable
from jigo.posterior.variables import Index, along, part
from jigo.present.plots.canvas import Canvas

_MOST_COLUMNS = 6  # a matrix with more, and with fewer rows, most likely has a column for each group


@dataclass(frozen=True)
class Group:
    """A variable or a part of it. Its marginal is made only if it is drawn."""

    variable: Variable
    index: Index
    marginal: Callable[[], Marginal]
    is_ratio: bool = False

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
        axis = 0 if self.shape[1] > max(self.shape[0], _MOST_COLUMNS) else 1

        def marginal(place: int) -> Marginal:
            return self.marginal()[place] if axis == 0 else self.marginal()[:, place]

        return [
            replace(self, variable=along(self.variable, self.index, axis, k), index=(), marginal=partial(marginal, k))
            for k in range(self.shape[axis])
        ]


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
    found = [Group(*named, partial(posterior.marginal_at, *named), posterior.is_ratio(named[0])) for named in parts]
    if not (found := [group for group in found if group.size]):
        raise NoAnswerError(say.NOTHING)
    return found


def group_of(marginal: Marginal, name: str, labels: Sequence[object] | None = None) -> Group:
    """A marginal on its own. As in Python its elements count from 0, unless the last axis has `labels`."""
    axes = [tuple(map(str, range(extent))) for extent in marginal.shape]
    if labels is not None and axes:
        axes[-1] = tuple(map(str, labels))
    return Group(Variable(name, shape=marginal.shape, labels=tuple(axes)), (), lambda: marginal)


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
