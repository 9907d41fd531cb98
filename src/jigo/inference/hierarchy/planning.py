"""Choosing a model's transform: prove from the graph, extract from the tape, verify against the compiled density."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from jigo.graph import Role, Roles
from jigo.inference.hierarchy.candidates import Candidate, candidates
from jigo.inference.hierarchy.expansion import Treatment
from jigo.inference.hierarchy.native import Reals
from jigo.inference.hierarchy.recording import Recording, record
from jigo.inference.hierarchy.selection import choose
from jigo.inference.hierarchy.structure import Analysis, Structure
from jigo.inference.hierarchy.tape import Operation, is_reference, node_of
from jigo.inference.hierarchy.transform import Conditioning, Model
from jigo.inference.starts import initial_points
from jigo.messages import hierarchy as say
from jigo.messages.errors import EvaluationError, LimitError
from jigo.messages.text import Text
from jigo.model.cost import gradient_nanoseconds

if TYPE_CHECKING:
    from jigo.model.density import Density

_STEP_NANOSECONDS = 10.0  # what the sampler itself spends on a coordinate in each step
_DIAGONAL_NANOSECONDS = 8.0  # and what the simplest transform spends on it


class _Plan(NamedTuple):
    """`gains` are how many times fewer steps it needs than the last plan, if most of x integrates out and if not."""

    with_locations: bool
    separated: Treatment | None
    gains: tuple[float, float]


_PLANS = (
    _Plan(True, None, (16.0, 1.25)),
    _Plan(False, None, (12.0, 1.2)),
    _Plan(False, Treatment.OBSERVED, (1.0, 1.0)),  # crossed effects
    _Plan(False, Treatment(0), (0.02, 0.02)),  # a field whose factor fills in
)


def find_transform(density: Density, points: Reals) -> Conditioning | None:
    """The best transform that is valid at one or more rows of the program's coordinates, if the model has latents."""
    verdicts = density.model.roles()
    if not verdicts.latents or any(not isinstance(output.free, slice) for output in density.parameters):
        return None
    points = np.atleast_2d(points)
    try:
        recording = record(density, points[0])
    except (EvaluationError, LimitError):  # it is too large, or calls a routine that cannot be recorded
        return None
    neutral = np.zeros(density.dim)  # every scale is 1
    neutral = neutral if np.isfinite(density.log_densities(neutral)) else points[0]
    found = candidates(density, verdicts, recording)
    unbounded = [candidate for candidate in found if not candidate.is_bounded]

    def best(variables: Sequence[Candidate], fallback: Callable[[], Conditioning | None]) -> Conditioning | None:
        nanoseconds = gradient_nanoseconds(density)
        for structure in _structures(density, verdicts, recording, variables, nanoseconds):
            residuals = structure.sites.residuals(neutral) if len(structure.sites.nodes) else np.zeros(0, bool)
            unfitted = Conditioning(Model(density, structure, nanoseconds, residuals, fallback), integrates=True)
            for transform in dict.fromkeys([unfitted.started(neutral), unfitted]):
                if transform.is_valid_at(points):
                    return transform
                if not structure.is_bounded and (simpler := transform.simpler()) and simpler.is_valid_at(points):
                    return simpler
        return fallback()

    with np.errstate(all="ignore"):
        if len(unbounded) < len(found):
            return best(found, lambda: best(unbounded, lambda: None))
        return best(found, lambda: None)


def describe(density: Density) -> list[Text]:
    """What sampling will do with the latents, in a line for each treatment."""
    try:
        transform = find_transform(density, initial_points(density, None, [np.random.default_rng(0)])[0])
    except EvaluationError:  # there is no valid start, which sampling will explain
        return []
    if transform is None:
        return []
    standardised = [name for name in transform.names if name not in transform.integrated]
    lines = (say.INTEGRATED, transform.integrated), (say.STANDARDISED, standardised)
    return [text(names=", ".join(names)) for text, names in lines if names]


def _structures(
    density: Density, verdicts: Roles, recording: Recording, variables: Sequence[Candidate], nanoseconds: float
) -> Iterator[Structure]:
    """The structures that are worth trying, the likely fastest first."""
    is_observed = np.array([*(verdict.role is Role.LIKELIHOOD for verdict in verdicts.verdicts), False])
    priors = recording.totals[~is_observed & is_reference(recording.totals)]
    try:
        latents, locations = choose(recording.nodes, node_of(priors), variables)
    except LimitError:
        return
    if not latents:
        return
    count = sum(len(variable.nodes) for variable in latents)
    baseline = nanoseconds + _STEP_NANOSECONDS * density.dim + _DIAGONAL_NANOSECONDS * count + 2000
    analyses = {True: Analysis(recording, density.weights, is_observed, latents + locations)}
    analyses[False] = Analysis(recording, density.weights, is_observed, latents) if locations else analyses[True]
    costly: list[tuple[float, Structure]] = []
    for plan in _PLANS[0 if locations else 1 :]:
        if costly and plan is _PLANS[-1]:
            break
        try:
            most = baseline * (2 * max(plan.gains) if plan in _PLANS[:2] else 200)
            structure = analyses[plan.with_locations].structure(plan.separated, most)
        except (EvaluationError, LimitError):
            continue
        if structure is None or not _is_useful(structure, density.dim):
            continue
        gain = plan.gains[0 if structure.is_normal.mean() > 0.5 else 1]
        cost = (nanoseconds + structure.nanoseconds + _STEP_NANOSECONDS * np.count_nonzero(~structure.is_normal)) / gain
        if cost <= baseline:
            yield structure
        else:
            costly.append((cost, structure))
    yield from (structure for _, structure in sorted(costly, key=lambda pair: pair[0]))


def _is_useful(structure: Structure, dim: int) -> bool:
    """A map that depends on no hyperparameter is linear, and the sampler's own metric does as well.

    Trajectories would run into the bounds of any bounded coordinate that is not integrated out.
    """
    if (np.isfinite(structure.bounds).any(1) & ~structure.is_normal).any():
        return False
    return len(structure.positions) < dim and bool((structure.coefficients.nodes[:, 0] == Operation.INPUT).any())
