"""Whether a likelihood is a density of the data as it was given, and the Jacobian that makes it one.

Two elpds can be compared only if each is the log of a normalised density of the same values. A model of v = g(y) is
a model of y with log |g'(y)| added for each observed value.
"""

from __future__ import annotations

from contextlib import suppress
from typing import NamedTuple

import numpy as np

from jigo.data import Data
from jigo.inference.chains import stream
from jigo.lowering.simulation.cells import selected_variable
from jigo.lowering.simulation.descriptions import LogSlopes
from jigo.lowering.simulation.hurdles import point_masses
from jigo.lowering.simulation.links import peel
from jigo.lowering.simulation.outcomes import Outcomes, quoted
from jigo.lowering.simulation.partition import Partition
from jigo.lowering.simulation.units import Profile
from jigo.messages import comparing as say
from jigo.messages.errors import DataError, NoAnswerError
from jigo.model.density import Density
from jigo.syntax import tree
from jigo.syntax.tree import Declaration
from jigo.workflow.rows.plan import RowPlan
from jigo.workflow.running import refusing, survey
from jigo.workflow.simulator import Simulator, declared_range
from jigo.workflow.survival import censoring_of

_STEP = 1e-7  # relative, for the slope of transformed data
_MASS_TOLERANCE = 0.01  # the trapezoid rule errs by less at a jump in the density; a lost constant is far larger
_CHECKED_UNITS = 5
_NODES = 6000
_MOST_WORK = 2e8  # nodes times units, since each node scores them all


class Scale(NamedTuple):
    """`log_jacobians` has a value for each cell of the simulated outcomes, row-major; it is None if there is no way to
    the scale of the data. `given` maps each such outcome to the data that it stands for.

    `doubt` says why the likelihood may not be a normalised density.
    """

    log_jacobians: np.ndarray | None
    given: dict[Declaration, Declaration]
    doubt: str | None = None


def find_scale(density: Density, outcomes: Outcomes, probes: np.ndarray) -> Scale:
    width = sum(density.values[source.name].size for source in outcomes.simulated)
    variates = [use.call.arguments[0] for term in outcomes.likelihood for use in term.uses]
    changed = [variate for variate in variates if outcomes.touched(variate) and not _is_shifted(variate, outcomes)]
    is_plain = all((term.family and not term.corrections) or term in outcomes.tails for term in outcomes.likelihood)
    slopes, doubt = np.zeros(width), None
    if changed or not is_plain or len(outcomes.likelihood) > len(outcomes.simulated):
        try:
            simulator = Simulator(density, outcomes, probes)
            if simulator.is_by_terms:
                slopes = _log_slopes(density, outcomes, probes[0], width)
        except NoAnswerError:
            if is_plain and changed:
                _require_fixed_transform(outcomes)
                return Scale(None, {})
            doubt = _doubt_mass(density, outcomes, probes)
    given, parts = {}, [np.empty(0)]
    for source in outcomes.simulated:
        if (found := _from_data(density, outcomes, probes, source)) is None:
            return Scale(None, {}, doubt)
        given[source] = found[0]
        parts.append(found[1].ravel())
    # A censored cell has a probability, and that needs no Jacobian.
    return Scale(slopes + np.concatenate(parts) * _has_density(density, outcomes, probes[0], parts), given, doubt)


def _is_shifted(variate: tree.Expression, outcomes: Outcomes) -> bool:
    """Whether it is some cells of an outcome, perhaps with something added."""
    inner, steps = peel(variate)
    root = selected_variable(inner)
    is_source = root is not None and root.declaration in outcomes.sources
    return is_source and all(
        x.name in ("add", "subtract") and x.operand and not outcomes.touched(x.operand) for x in steps
    )


def _log_slopes(density: Density, outcomes: Outcomes, point: np.ndarray, width: int) -> np.ndarray:
    is_transformed = any(peel(use.call.arguments[0])[1] for term in outcomes.likelihood for use in term.uses)
    if not is_transformed:
        return np.zeros(width)
    return np.nan_to_num(density.run(density.prepare(LogSlopes, outcomes), point[None], width, np.zeros(width)).out[0])


def _has_density(
    density: Density, outcomes: Outcomes, point: np.ndarray, jacobians: list[np.ndarray]
) -> np.ndarray | bool:
    if not outcomes.censored_families or not any(part.any() for part in jacobians):
        return True
    if outcomes.tobits:
        raise NoAnswerError(say.TOBIT_ON_OTHER_SCALE)
    return censoring_of(density, outcomes, point, is_limit=False) == 0


def _require_fixed_transform(outcomes: Outcomes) -> None:
    """The Jacobian of `(y - mu) / sigma` moves with the parameters, so without it the weights would be wrong."""
    for term in outcomes.likelihood:
        inner = peel(term.variate)[0] if term.variate else None
        root = selected_variable(inner) if inner else None
        if term.variate_reach.parameters and (root is None or root.declaration not in outcomes.sources):
            raise NoAnswerError(say.SCALED_RESIDUAL(where=quoted(term)))


def _from_data(
    density: Density, outcomes: Outcomes, probes: np.ndarray, source: Declaration
) -> tuple[Declaration, np.ndarray] | None:
    """The data of which the source is a monotone function, cell by cell, and the log of that function's slope."""
    (origin, *others), values = outcomes.origins[source], density.values[source.name]
    if origin is source and not others:
        return source, np.zeros(values.shape)
    original = density.values[origin.name]
    if others or origin.origin != "data" or original.shape != values.shape:
        return None
    if "int" in (origin.type.base, source.type.base):
        return (origin, np.zeros(values.shape)) if np.array_equal(original, values) else None
    sizes = next(variable.sizes for variable in density.model.declared if variable.name == origin.name)
    plan, slopes = RowPlan(density, outcomes, probes, (), list(filter(None, sizes[:1]))), []
    size = _STEP * np.maximum(abs(original), 1e-3 * original.std())
    for pattern in (1, 2):  # if a cell's slope depends on which others move, the function is not cell by cell
        for sign in (1, -1):
            moved = original + sign * size * stream(pattern).uniform(1, 2, original.shape)
            with suppress(DataError), np.errstate(all="ignore"):
                after = plan.bind(Data({**density.data, origin.name: moved})).values[source.name]
                slopes.append((after - values) / (moved - original))
                break
    is_monotone = len(slopes) == 2 and ((slopes[0] > 0).all() or (slopes[0] < 0).all())
    return (
        (origin, np.log(abs(slopes[0])))
        if is_monotone and np.allclose(slopes[0], slopes[1], rtol=1e-3, atol=0)
        else None
    )


def _doubt_mass(density: Density, outcomes: Outcomes, probes: np.ndarray) -> str | None:
    """Integrate a few units where that can be done. Otherwise built-in densities are trusted."""
    uses = [use for term in outcomes.likelihood for use in term.uses if not tree.is_user_call(use.call)]
    is_censored = any(use.is_cdf for use in uses)
    masses = None if is_censored else unit_masses(density, outcomes, probes[0])
    if masses is None:
        is_built_in = any(use.variate.data & outcomes.data for use in uses)
        return None if is_built_in else say.MASS_UNKNOWN(where=quoted(outcomes.likelihood[0]))
    worst = masses[np.argmax(abs(masses - 1))]
    if abs(worst - 1) <= _MASS_TOLERANCE:
        return None
    return say.WRONG_MASS(where=quoted(outcomes.likelihood[0]), mass=worst)


def unit_masses(density: Density, outcomes: Outcomes, point: np.ndarray) -> np.ndarray | None:
    """The integral or the sum of some units' likelihoods over their one value; None unless each unit is one value."""
    try:
        with refusing():
            partition = Partition(outcomes)
            owners, is_scored = survey(density, partition, point)
    except NoAnswerError:
        return None
    cells = np.flatnonzero(np.append(is_scored, False)[owners])
    if len(partition.watched) != 1 or partition.rows or not len(cells) or len(np.unique(owners[cells])) != len(cells):
        return None
    name = partition.watched[0].name
    observed, prepared = density.values[name].ravel("K"), density.prepare(Profile, partition)
    count = int(np.clip(_MOST_WORK / _NODES / len(cells), 1, _CHECKED_UNITS))
    ranked, masses = cells[np.argsort(observed[cells])], []
    for cell in np.unique(ranked[((np.arange(count) + 0.5) * len(ranked) / count).astype(int)]):
        nodes, weights = _rule(density, name, observed, observed[cell], point_masses(outcomes))
        rows = np.column_stack([np.tile(point, (len(nodes), 1)), nodes])
        try:
            with refusing():
                logs = density.run(prepared, rows, 1, [len(is_scored), owners[cell], cell]).out[:, 0]
        except NoAnswerError:
            return None
        # Where the program adds nothing or rejects, the value is a code for a missing one, or is impossible.
        masses.append(weights @ np.where((logs == 0) | np.isnan(logs), 0.0, np.exp(logs.clip(max=700))))
    return np.array(masses)


def _rule(
    density: Density, name: str, observed: np.ndarray, value: float, points: tuple[float, ...]
) -> tuple[np.ndarray, np.ndarray]:
    """Nodes and weights. For a real, they thin out from its value and crowd in towards 0, 1 and the data's bounds."""
    lower, upper = declared_range(density, name)
    if observed.dtype.kind == "i":
        least = min(0, observed.min()) if lower is None else lower
        nodes = np.arange(max(least, value - _NODES), min(np.inf if upper is None else upper, value + _NODES) + 1.0)
        return nodes, np.ones(len(nodes))
    spread = observed.std() or abs(value) or 1.0
    offsets = spread * np.exp(np.linspace(-25, 15, _NODES // 6))
    nodes = np.unique([centre + sign * offsets for centre in (value, 0.0, 1.0) for sign in (-1, 1)])
    nodes = nodes[(nodes >= (-np.inf if lower is None or observed.min() < lower else lower)) & ~np.isin(nodes, points)]
    return np.r_[nodes, points], np.r_[np.gradient(nodes), np.ones(len(points))]


def with_guessed_real(density: Density, outcomes: Outcomes, probes: np.ndarray) -> Outcomes:
    """A formula names no outcome. If it integrates to 1 over just one of the reals that it reads, that is it."""
    if outcomes.data or not all(term.loops for term in outcomes.likelihood):
        return outcomes
    read, found = {variable for term in outcomes.likelihood for variable in term.reach.data_values}, []
    for variable in outcomes.program.data:
        if variable in read and variable.type.base != "int" and variable.type.ndim:
            guess = Outcomes(outcomes.model, outcomes.stated, known=False, guess=variable.name)
            masses = unit_masses(density, guess, probes[0])
            found += [guess] if masses is not None and np.all(abs(masses - 1) <= _MASS_TOLERANCE) else []
    return found[0] if len(found) == 1 else outcomes
