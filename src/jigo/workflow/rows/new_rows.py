"""What a fit's draws mean for new data: which parameters keep them, which are drawn afresh, and what is refused."""

from __future__ import annotations

from collections.abc import Collection, Iterable
from dataclasses import dataclass, field

import numpy as np

from jigo.data import Data
from jigo.data.spelling import listing
from jigo.graph import Role
from jigo.lowering.simulation.outcomes import FITTED, Outcomes, quoted, reads
from jigo.lowering.slots import slots
from jigo.messages import prediction as say
from jigo.messages.errors import DataError, NoAnswerError
from jigo.model.data_checks import as_size
from jigo.model.density import Density
from jigo.model.outputs import Output
from jigo.syntax import tree
from jigo.workflow.rows.plan import Dependence, RowPlan, Size
from jigo.workflow.rows.reading import PartialData, Reading, read_partly, with_stand_ins
from jigo.workflow.rows.scenario import Scenario, has_own_distribution, leading_block, require_own_distribution


@dataclass
class Fitted:
    """A density with its unconstrained draws, (chains, draws, dim). Its `absent` data holds stand-ins."""

    density: Density
    outcomes: Outcomes
    points: np.ndarray
    absent: tuple[str, ...] = ()
    plans: dict[object, RowPlan] = field(default_factory=dict)

    def plan(self, sizes: Collection[Size], others: Collection[Size] = (), with_generated: bool = False) -> RowPlan:
        key = frozenset(sizes), frozenset(others) - frozenset(sizes), with_generated
        if key not in self.plans:
            self.plans[key] = RowPlan(self.density, self.outcomes, self.points[[0, -1], [0, -1]], *key)
        return self.plans[key]

    @property
    def outcome_axes(self) -> list[tuple[Size, ...]]:
        """The declared sizes of each outcome. A formula names none, so then all the data that it reads serves."""
        variables = self.outcomes.data or {x for term in self.outcomes.likelihood for x in term.reach.data}
        names = {variable.name for variable in variables}
        axes = [x.sizes for x in self.density.model.declared if x.name in names]
        packed = [
            slots(source)[0].axes[:1] for source in self.outcomes.simulated if len(self.outcomes.origins[source]) > 1
        ]
        axes += [tuple(size for size in map(as_size, sizes) if size in self.density.data) for sizes in packed]
        return [tuple(filter(None, sizes)) for sizes in axes]

    @property
    def optional(self) -> list[str]:
        """The data that a prediction does not need."""
        return [variable.name for variable in self.outcomes.data | self.outcomes.indicators]

    def own_rows(self) -> Scenario:
        return Scenario(self.density, self.density, self.outcomes, absent=self.absent)

    def series_plan(self) -> RowPlan:
        """For the axis of the outcomes along which rows depend on one another, or else for the first."""
        sizes = list(dict.fromkeys(size for axes in self.outcome_axes for size in axes if isinstance(size, str)))
        if not sizes:
            raise NoAnswerError(say.NO_LENGTH)
        plans = [self.plan([size]) for size in sizes]
        ordered = (plan for plan in plans if len(plans) > 1 and plan.dependence is not Dependence.NONE)
        return next(ordered, plans[0])


def new_rows(fitted: Fitted, sources: object, reading: Reading, new_levels: bool = False) -> Scenario:
    """The scenario for data that may leave out the outcomes, and whatever has not changed."""
    density = fitted.density
    partial = read_partly(density.model, sources, reading, fitted.optional, density.data, new_levels)
    changed = _changed(density.data, partial)
    if not changed:
        return Scenario(density, density, fitted.outcomes, absent=partial.absent)
    sizes, others = _changed_sizes(fitted, changed)
    plan = fitted.plan(sizes, others)
    if plan.dependence is Dependence.KERNEL:
        scenario = with_stand_ins(plan.declared, partial, density.data, plan.continued)
        scenario.notes.append(say.CONDITIONED)
    else:
        scenario = Scenario(density, with_stand_ins(plan.declared, partial, density.data, plan.bind), plan.outcomes)
        if plan.dependence is Dependence.ORDER:
            _require_same_positions(plan, scenario, partial)
        else:
            _draw_own_latents(plan, scenario, partial, changed)
    _draw_new_levels(plan, scenario, new_levels)
    _require_same_meaning(plan, scenario, changed)
    scenario.absent = partial.absent
    scenario.notes += _kept_notes(plan, partial, scenario.density.data)
    return scenario


def next_rows(fitted: Fitted, steps: int, sources: object, reading: Reading, new_levels: bool = False) -> Scenario:
    """The scenario for the rows that follow the fit's. `sources` give their predictors."""
    plan, old = fitted.series_plan(), fitted.density.data
    (size,) = plan.sizes
    needed = [x.name for x in plan.declared if size in x.sizes and x.name not in fitted.optional]
    listed = [*sources] if isinstance(sources, list | tuple) else [] if sources is None else [sources]
    if needed and not listed:
        raise DataError(say.NEEDS_PREDICTORS(names=listing(needed), steps=steps))
    partial = read_partly(fitted.density.model, listed or [{size: steps}], reading, fitted.optional, old, new_levels)
    if lacking := [name for name in needed if name not in partial.given]:
        raise DataError(say.NEEDS_PREDICTORS(names=listing(lacking), steps=steps))
    if not needed and size in partial.kept:
        partial = partial._replace(data=Data({**partial.data, str(size): np.array(steps)}, partial.data.labels))
    if (count := int(partial.data[str(size)])) != steps:
        raise DataError(say.OTHER_STEPS(count=count, steps=steps))
    changed = _changed(old, partial)
    plan = fitted.plan([size], _changed_sizes(fitted, changed)[1])
    scenario = with_stand_ins(plan.declared, partial, old, plan.continued)
    _draw_new_levels(plan, scenario, new_levels)
    _require_same_meaning(plan, scenario, changed)
    scenario.absent = partial.absent
    return scenario


def for_generating(fitted: Fitted, sources: object, reading: Reading, optional: Collection[str]) -> Scenario:
    """The scenario in which the generated quantities run again. Every parameter keeps its draws."""
    density = fitted.density
    partial = read_partly(density.model, sources, reading, optional, density.data)
    modelled = {variable.name for term in density.model.terms for variable in term.reach.data | term.control.data}
    modelled |= {str(size) for x in density.model.declared if x.name in modelled for size in x.sizes}
    changed = _changed(density.data, partial) & modelled
    plan = fitted.plan(*_changed_sizes(fitted, changed), with_generated=True)
    scenario = Scenario(density, with_stand_ins(plan.declared, partial, density.data, plan.bind), plan.outcomes)
    _draw_new_levels(plan, scenario, is_allowed=False)
    if plan.dependence is Dependence.KERNEL and not changed <= set(fitted.optional):
        raise NoAnswerError(say.KERNEL_IN_GENERATED)
    if plan.dependence is Dependence.ORDER and not changed <= set(fitted.optional):
        _require_same_positions(plan, scenario, partial)
    _require_same_meaning(plan, scenario, changed)
    scenario.absent = partial.absent
    return scenario


def _changed(old: Data, partial: PartialData) -> set[str]:
    return {name for name, values in partial.data.items() if not np.array_equal(values, old[name], equal_nan=True)}


def _changed_sizes(fitted: Fitted, changed: Collection[str]) -> tuple[set[Size], set[Size]]:
    """The sizes that count the outcomes' rows, if those are new; and any others along which data has changed."""
    declared = fitted.density.model.declared
    touched: set[Size] = {size for variable in declared for size in variable.sizes if size and size in changed}
    touched |= {first for x in declared if x.name in changed and x.rank and (first := x.sizes[0])}
    touched |= {x.upper for x in declared if x.is_index and x.upper in changed and x.upper is not None}
    touched |= {size for output in fitted.density.parameters for size in output.sizes if size in changed and size}
    touched |= {size for axes in fitted.outcome_axes for size in axes if size in changed}
    firsts = (next((size for size in axes if size in touched), None) for axes in fitted.outcome_axes)
    return {size for size in firsts if size}, touched


def _require_same_positions(plan: RowPlan, scenario: Scenario, partial: PartialData) -> None:
    """The new rows are taken as a series from its start. A few rows of predictors might be meant to stand anywhere."""
    old, new = plan.fitted.data, scenario.density.data
    own = {output.name for output in plan.parameters}
    if any(name in own for name, _, _ in _resized(scenario)):
        raise NoAnswerError(say.ORDERED_ROWS)
    predictors = [x.name for x in plan.declared if x.name in partial.given and plan.sizes & set(x.sizes)]
    for name in set(predictors) - {variable.name for variable in plan.original.data}:
        if new[name].size < old[name].size and not _starts_with(old[name], new[name]):
            raise NoAnswerError(say.ORDERED_ROWS)
    # Where the first row is special, `x[1]` may mean the first of either series, unless they start alike.
    picked = (
        tree.root_variable(x) for x in tree.walk(plan.model.program) if isinstance(x, tree.Index) and x.type.is_scalar
    )
    origins = {root.name.removeprefix(FITTED) for root in picked if root and root.name.startswith(FITTED)}
    if any(not np.array_equal(old[name].flat[:1], new[name].flat[:1]) for name in origins & set(predictors)):
        raise NoAnswerError(say.ORDERED_ROWS)
    plan.require_causal()
    scenario.notes.append(say.SAME_POSITIONS)


def _starts_with(whole: np.ndarray, first: np.ndarray) -> bool:
    return np.array_equal(whole[tuple(map(slice, first.shape))], first, equal_nan=True)


def _resized(scenario: Scenario) -> Iterable[tuple[str, Output, Output]]:
    pairs = zip(scenario.fitted.parameters, scenario.density.parameters, strict=True)
    return [(after.name, before, after) for before, after in pairs if before.shape != after.shape]


def _draw_own_latents(plan: RowPlan, scenario: Scenario, partial: PartialData, changed: Collection[str]) -> None:
    """A row's own parameter is drawn afresh, unless the model has no other, as with a rate for each arm."""
    outcomes, own = plan.outcomes, {output.name for output in plan.parameters}
    latents = {variable.name for variable in outcomes.roles.latents}
    shares = any(variable.name not in own for term in outcomes.likelihood for variable in term.reach.parameters)
    resized = {name for name, _, _ in _resized(scenario)}
    names = {variable.name for variable in plan.original.data}
    moves = any(x.name in changed and x.rank and not x.integer for x in plan.declared if x.name not in names)
    for output in scenario.density.parameters:
        is_noise = shares and (moves or output.name in resized) and has_own_distribution(outcomes, output)
        if output.name in own and (output.name in latents or is_noise):
            require_own_distribution(outcomes, output)
            scenario.drawn[output.name] = np.ones(output.shape, bool)
    if own and (given := names & partial.given) and names - given:
        raise NoAnswerError(say.LATENT_NEEDS_OUTCOME(latent=min(own), name=min(given)))
    if scenario.drawn:
        scenario.notes.append(say.DRAWN_AFRESH(names=", ".join(scenario.drawn)))
    if kept := sorted(own - set(scenario.drawn)):
        scenario.notes.append(say.SAME_UNITS(names=", ".join(kept)))


def _draw_new_levels(plan: RowPlan, scenario: Scenario, is_allowed: bool) -> None:
    """Any other parameter may grow only by new levels, which come from the population of its old ones."""
    outcomes, own, grown = plan.outcomes, {output.name for output in plan.parameters}, []
    for name, before, after in _resized(scenario):
        if name not in own or name not in scenario.drawn:
            if name in own or not is_allowed or np.less(after.shape, before.shape).any():
                hint = say.ASK_NEW_LEVELS if after.declaration in outcomes.roles.latents and not is_allowed else ""
                raise NoAnswerError(say.OTHER_SHAPE(name=name, old=list(before.shape), new=list(after.shape)) + hint)
            if after.declaration not in outcomes.roles.latents:
                raise NoAnswerError(say.NO_POPULATION(name=name))
            scenario.drawn[name] = ~leading_block(before.shape, after.shape)
            grown.append(name)
        require_own_distribution(outcomes, after)
    if grown:
        scenario.notes.append(say.NEW_LEVELS(names=", ".join(grown)))


def _require_same_meaning(plan: RowPlan, scenario: Scenario, changed: Collection[str]) -> None:
    """Refuse new data that moves the bounds, the scale or the population of a parameter that keeps its draws."""
    old, new, outcomes = scenario.fitted, scenario.density, plan.outcomes
    fresh = {name for name, mask in scenario.drawn.items() if mask.all()}
    replaced = {name for name in changed if name not in plan.sizes and not _starts_with(new.data[name], old.data[name])}
    for verdict in outcomes.roles.verdicts:
        kept = sorted({part.variable.name for part in verdict.subjects} - fresh)
        moved = sorted({variable.name for variable in verdict.term.reach.data if variable.type.ndim} & replaced)
        if verdict.role is Role.LATENT and kept and moved:
            raise NoAnswerError(say.STALE_LATENT(name=moved[0], latent=kept[0], where=quoted(verdict.term)))
    types = [node for node in tree.walk(*new.model.program.parameters) if isinstance(node, tree.DeclaredType)]
    limits = reads(*(limit for type in types for name in tree.LIMITS if (limit := getattr(type, name))))
    if not scenario.drawn and any(variable.origin in tree.DATA_BLOCKS for variable in limits):
        before, after = (density.constrain(plan.probes, False) for density in (old, new))
        for name, values in before.items():
            if not np.allclose(values, after[name], rtol=1e-12, atol=0):
                raise NoAnswerError(say.OTHER_BOUNDS(name=name))


def _kept_notes(plan: RowPlan, partial: PartialData, data: Data) -> list[str]:
    sizes = {size for variable in plan.declared for size in (*variable.sizes, variable.upper)}
    kept = [name for name in partial.kept if name not in sizes and data[name].size]
    notes: list[str] = [say.KEPT(names=listing(kept))] if kept else []
    return notes + ([say.SUMMARIES_KEPT] if plan.model is not plan.fitted.model else [])
