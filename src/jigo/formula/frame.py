"""The model frame: all that a formula takes from a table, under the names that its Stan program uses."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from jigo.formula.families import Family, Support
from jigo.formula.functions import Evaluation
from jigo.formula.identifiers import Identifiers
from jigo.formula.matrices import Matrix, design_matrix, refuse_collinear, used_levels
from jigo.formula.outcomes import Outcome, read_outcome
from jigo.formula.parsing import MEAN, Formula, Predictor, Term, Terms
from jigo.formula.rows import Factor, Numbers, Rows
from jigo.formula.smooths import smooth
from jigo.messages import formula as say
from jigo.messages.errors import DataError, UsageError


@dataclass(frozen=True)
class Grouping:
    """The index variable `name`, which says which level of the factor each row has."""

    name: str
    factor: Factor


@dataclass(frozen=True)
class GroupEffects:
    """`name` ends the names of its variables, as in sd_Subject."""

    name: str
    grouping: Grouping
    matrix: Matrix
    correlated: bool
    has_intercept: bool

    @property
    def is_intercept_only(self) -> bool:
        return self.has_intercept and len(self.matrix.labels) == 1

    @property
    def scale_labels(self) -> tuple[str, ...]:
        """Where the group's own name cannot stand in an identifier, the labels carry it: sd_group[店舗:年齢]."""
        title = self.grouping.factor.name
        if title.isascii():
            return () if self.is_intercept_only else self.matrix.labels
        return (title,) if self.is_intercept_only else tuple(f"{title}:{label}" for label in self.matrix.labels)


@dataclass(frozen=True)
class SmoothTerm:
    name: str
    basis: Matrix


@dataclass(frozen=True)
class LinearPredictor:
    """`population` leaves out the intercept's column."""

    parameter: str
    has_intercept: bool
    population: Matrix
    effects: tuple[GroupEffects, ...]
    smooths: tuple[SmoothTerm, ...]
    offset: Numbers | None

    @property
    def suffix(self) -> str:
        return "" if self.parameter == MEAN else f"_{self.parameter}"


@dataclass(frozen=True)
class Frame:
    family: Family
    outcome_title: str
    outcome_name: str
    outcome: Outcome
    groupings: tuple[Grouping, ...]
    predictors: tuple[LinearPredictor, ...]  # that of the mean comes first


def check_predictors(formula: Formula, family: Family) -> None:
    allowed = [name for name in family.parameters if name != "nu"]
    for parameter, predictor in formula.predictors.items():
        if parameter != MEAN and parameter not in allowed:
            raise UsageError(say.NO_PARAMETER(name=parameter, family=family.name, known=", ".join(allowed) or "-"))
        needs_intercept = parameter == MEAN and family.support is Support.ORDINAL
        is_empty = not (predictor.population.products or predictor.groups or predictor.smooths)
        if not predictor.population.intercept and (needs_intercept or is_empty):
            raise UsageError(say.NEEDS_INTERCEPT(parameter=parameter))
        if predictor.offsets and family.support is Support.NOMINAL:
            raise UsageError(say.NO_CATEGORICAL_OFFSET)


def model_frame(formula: Formula, family: Family, rows: Rows, *, to_fit: bool) -> Frame:
    """Rows that are not `to_fit` are new ones: they need no outcome, and may be too few to tell the terms apart."""
    identifiers = Identifiers()
    outcome_name = identifiers.new(formula.outcome.text, "y")
    groupings: dict[Term, Grouping] = {}
    for predictor in formula.predictors.values():
        for group in predictor.groups:
            if group.grouping not in groupings:
                factor = _grouping_factor(group.grouping, rows, to_fit)
                groupings[group.grouping] = Grouping(identifiers.new(factor.name, "group"), factor)
    outcome = read_outcome(formula, family, rows, required=to_fit)
    predictors = tuple(
        _linear_predictor(parameter, predictor, groupings, rows, to_fit)
        for parameter, predictor in formula.predictors.items()
    )
    return Frame(family, formula.outcome.text, outcome_name, outcome, tuple(groupings.values()), predictors)


def _grouping_factor(term: Term, rows: Rows, to_fit: bool) -> Factor:
    """For `school:class`, a level for each pair that occurs."""
    factor, *others = (Evaluation(variable, rows).factor() for variable in term)
    for other in others:
        pairs, codes = np.unique(factor.codes * len(other.levels) + other.codes, return_inverse=True)
        first, second = np.divmod(pairs, len(other.levels))
        levels = tuple(f"{factor.levels[i]}:{other.levels[j]}" for i, j in zip(first, second, strict=True))
        factor = Factor(f"{factor.name}:{other.name}", codes, levels)
        if len(set(levels)) < len(levels):
            raise DataError(say.SAME_LABEL(label=next(level for level in levels if levels.count(level) > 1)))
    if to_fit:
        used_levels(factor, factor.name)
    return factor


def _linear_predictor(
    parameter: str, predictor: Predictor, groupings: dict[Term, Grouping], rows: Rows, to_fit: bool
) -> LinearPredictor:
    suffix, names = "" if parameter == MEAN else f"_{parameter}", _Suffixes()
    population, smooths = predictor.population, []
    for variable in predictor.smooths:
        straight, basis = smooth(variable, rows)
        population = Terms(population.intercept, tuple(dict.fromkeys([*population.products, (straight,)])))
        labels = tuple(f"{variable.text}{column + 1}" for column in range(basis.shape[1]))
        name = names.new(Identifiers().new(straight.text, "smooth").removeprefix("smooth_"))
        smooths.append(SmoothTerm(name + suffix, Matrix(labels, basis)))
    matrix = design_matrix(population, rows)
    effects = []
    for group in predictor.groups:
        grouping, own = groupings[group.grouping], design_matrix(group.effects, rows)
        name = names.new(grouping.name.removeprefix("group_")) + suffix
        effects.append(GroupEffects(name, grouping, own, group.correlated, group.effects.intercept))
    if to_fit:
        refuse_collinear(matrix, population.intercept)
        for grouping in groupings.values():
            _refuse_repeated_effects([term for term in effects if term.grouping is grouping])
    offsets = [Evaluation(variable, rows).numbers() for variable in predictor.offsets]
    return LinearPredictor(
        parameter,
        population.intercept,
        matrix.without_intercept() if population.intercept else matrix,
        tuple(effects),
        tuple(smooths),
        np.sum(offsets, 0) if offsets else None,
    )


class _Suffixes:
    """Tells apart the terms of one group: sd_g, sd_g_2."""

    def __init__(self) -> None:
        self._given: list[str] = []

    def new(self, name: str) -> str:
        self._given.append(name)
        return name if (count := self._given.count(name)) == 1 else f"{name}_{count}"


def _refuse_repeated_effects(terms: list[GroupEffects]) -> None:
    labels = [label for term in terms for label in term.matrix.labels]
    if repeated := [label for label in labels if labels.count(label) > 1]:
        raise UsageError(say.REPEATED_EFFECT(label=repeated[0], group=terms[0].grouping.factor.name))
    for term in terms:
        refuse_collinear(term.matrix, term.has_intercept)
