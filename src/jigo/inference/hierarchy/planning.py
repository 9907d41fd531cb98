"""Choosing a model's transform: prove from the graph, extract from the tape, verify against the compiled density."""

from __future__ import annotations

import contextlib
from collections.abc import Callable, Iterator, Sequence
from functools import cached_property
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from jigo.graph import Role, Roles
from jigo.inference.hierarchy.candidates import Candidate, candidates
from jigo.inference.hierarchy.expansion import Separation, Treatment
from jigo.inference.hierarchy.native import Flags, Reals
from jigo.inference.hierarchy.recording import Recording, record
from jigo.inference.hierarchy.selection import choose
from jigo.inference.hierarchy.structure import Analysis, Structure
from jigo.inference.hierarchy.tape import Operation, are_references, node_of
from jigo.inference.hierarchy.transform import Conditioning, Hierarchy
from jigo.inference.starts import initial_points
from jigo.messages import hierarchy as say
from jigo.messages.errors import EvaluationError, LimitError
from jigo.messages.text import Text
from jigo.model.cost import gradient_nanoseconds

if TYPE_CHECKING:
    from jigo.inference.hierarchy.blocks import Blocks
    from jigo.model.density import Density

# The plans are compared by the time of a step over the factor by which they save steps. These are rough figures from
# posteriordb's and brms's programs. They are counts rather than timings, so that a seed repeats.
_STEP_NANOSECONDS = 10.0  # what the sampler itself spends on a coordinate in each step
_DIAGONAL_NANOSECONDS = 8.0  # and what the simplest transform spends on it
_NEGLIGIBLE_NANOSECONDS = 2000.0
_GAIN_BY_INTEGRATING = {True: 8.0, False: 4.0}  # with the locations, and without them
_GAIN_BY_STANDARDISING = {True: 1.3, False: 1.1}  # the sampler's own metric does nearly as much for the locations
_GAIN_BY_COUPLING, _MOST_COUPLING = 20.0, 3.0
_TOLERATED = 8.0  # times the simplest transform's cost, beyond which the program is better sampled as written
_LAST_RESORT = 200.0  # times the simplest transform's cost: what a prior's own coupling is worth in a funnel
_LONGEST_SQUARE = 40  # coordinates; see `Separation`
_QUICK_FACTOR = 2e4  # nanoseconds; with so quick a factor for all the latents, a fit takes under half a second
_BLOCK_GRADIENTS = 1.5  # of the program's, the most that one of a block's may cost; NUTS needs seven for a draw


Variables = list[Candidate]


class _Plan(NamedTuple):
    with_locations: bool
    separation: Separation | None = None


_WHOLE, _OWN = _Plan(True), _Plan(False)


class _Analyses:
    """The density expanded in the latents, with the locations and without them, and the structures of each plan."""

    def __init__(
        self, density: Density, recording: Recording, is_observed: Flags, latents: Variables, locations: Variables
    ) -> None:
        self.density, self.latents, self.locations = density, latents, locations
        self.by_locations = {
            False: Analysis(recording, density.weights, is_observed, latents),
            True: Analysis(recording, density.weights, is_observed, latents + locations),
        }
        self.count, self.program = sum(len(variable.nodes) for variable in latents), gradient_nanoseconds(density)
        own = _STEP_NANOSECONDS * density.dim + _DIAGONAL_NANOSECONDS * self.count
        self.simplest = self.program + own + _NEGLIGIBLE_NANOSECONDS

    @cached_property
    def whole(self) -> Structure | None:
        """That with no entry left out."""
        return self.structure(_WHOLE if self.locations else _OWN)

    def structure(self, plan: _Plan, is_last_resort: bool = False) -> Structure | None:
        def budget(coupling: float) -> float:
            gain = _GAIN_BY_INTEGRATING[plan.with_locations] * _gain(coupling)
            return self.simplest * (_LAST_RESORT if is_last_resort else gain)

        try:
            structure = self.by_locations[plan.with_locations].structure(plan.separation, budget)
        except (EvaluationError, LimitError):
            return None
        return structure if structure and _is_useful(structure, self.density.dim) else None


class Latents:
    """A model's latents, with the tape from which a way to sample them is worked out.

    Each way is valid at the `points`, which are one or more rows of the program's coordinates.
    """

    def __init__(self, density: Density, points: Reals) -> None:
        self._density, self._points, self._verdicts = density, np.atleast_2d(points), density.model.roles()
        self._recording: Recording | None = None
        self._found: list[Candidate] = []
        self._analysed: dict[bool, _Analyses | None] = {}
        if self._verdicts.latents and all(isinstance(output.free, slice) for output in density.parameters):
            # It may be too large, or call a routine that cannot be recorded.
            with contextlib.suppress(EvaluationError, LimitError):
                self._recording = record(density, self._points[0])
                self._found = candidates(density, self._verdicts, self._recording)
        self._has_bounded = any(candidate.is_bounded for candidate in self._found)

    @np.errstate(all="ignore")
    def transform(self) -> Conditioning | None:
        """The best transform, if there is any."""
        if self._has_bounded:
            return self._best(True, lambda: self._best(False, lambda: None))
        return self._best(False, lambda: None)

    @np.errstate(all="ignore")
    def blocks(self) -> Blocks | None:
        """Blocks to update in turn, if the likelihood is normal and its effects are crossed and many."""
        analyses = None if self._has_bounded else self._analyses(False)
        if not analyses or len(analyses.latents) < 2 or (analyses.whole and analyses.whole.nanoseconds < _QUICK_FACTOR):
            return None
        from jigo.inference.hierarchy.blocks import divide

        try:
            form = analyses.by_locations[True].whole_form()
        except (EvaluationError, LimitError):
            return None
        variables, most = analyses.latents + analyses.locations, _BLOCK_GRADIENTS * gradient_nanoseconds(self._density)
        return divide(variables, *form, self._density.dim, most) if form else None

    def _analyses(self, with_bounded: bool) -> _Analyses | None:
        if with_bounded not in self._analysed:
            variables = [candidate for candidate in self._found if with_bounded or not candidate.is_bounded]
            recording = self._recording
            self._analysed[with_bounded] = recording and _analyses(self._density, self._verdicts, recording, variables)
        return self._analysed[with_bounded]

    def _best(self, with_bounded: bool, fallback: Callable[[], Conditioning | None]) -> Conditioning | None:
        density, points = self._density, self._points
        if not (analyses := self._analyses(with_bounded)):
            return fallback()
        neutral = np.zeros(density.dim)  # every scale is 1
        neutral = neutral if np.isfinite(density.log_densities(neutral)) else points[0]
        nanoseconds = gradient_nanoseconds(density)
        for structure in _structures(density, analyses):
            residuals = structure.sites.residuals(neutral) if len(structure.sites.nodes) else np.zeros(0, bool)
            unfitted = Conditioning(Hierarchy(density, structure, nanoseconds, residuals, fallback), integrates=True)
            for transform in dict.fromkeys([unfitted.started(neutral), unfitted]):
                if transform.is_valid_at(points):
                    return transform
                if structure.has_widths and (simpler := transform.simpler()) and simpler.is_valid_at(points):
                    return simpler
        return fallback()


def describe(density: Density) -> list[Text]:
    """What sampling will do with the latents, in a line for each treatment."""
    try:
        latents = Latents(density, initial_points(density, None, [np.random.default_rng(0)])[0])
    except EvaluationError:  # there is no valid start, which sampling will explain
        return []
    if blocks := latents.blocks():
        return [say.IN_BLOCKS(names="; ".join(map(", ".join, blocks.names)))]
    if (transform := latents.transform()) is None:
        return []
    standardised = [name for name in transform.names if name not in transform.integrated]
    lines = (say.INTEGRATED, transform.integrated), (say.STANDARDISED, standardised)
    return [text(names=", ".join(names)) for text, names in lines if names]


def _analyses(
    density: Density, verdicts: Roles, recording: Recording, variables: Sequence[Candidate]
) -> _Analyses | None:
    is_observed = np.array([*(verdict.role is Role.LIKELIHOOD for verdict in verdicts.verdicts), False])
    priors = recording.totals[~is_observed & are_references(recording.totals)]
    try:
        latents, locations = choose(recording.nodes, node_of(priors), variables)
    except LimitError:
        return None
    return _Analyses(density, recording, is_observed, latents, locations) if latents else None


def _structures(density: Density, found: _Analyses) -> Iterator[Structure]:
    """The structures that are worth trying, the likely fastest first."""
    count, program, simplest = found.count, found.program, found.simplest
    elementwise = _Plan(False, Separation(Treatment.OBSERVED, np.arange(count), _LONGEST_SQUARE))
    plans = [*[_WHOLE] * bool(found.locations), _OWN, *_crossed(found.latents, found.locations), elementwise]
    waiting: list[tuple[float, Structure]] = []
    for plan in plans:
        if not (structure := found.whole if plan is plans[0] else found.structure(plan, plan is elementwise)):
            continue
        cost = (
            program + structure.nanoseconds + _STEP_NANOSECONDS * (density.dim - np.count_nonzero(structure.is_normal))
        )
        gains = _GAIN_BY_INTEGRATING if structure.is_normal.mean() > 0.5 else _GAIN_BY_STANDARDISING
        cost /= gains[plan.with_locations]
        if (score := cost / _gain(structure.coupling)) > _TOLERATED * simplest:
            continue
        waiting.append((score, structure))
        # The next plan would keep the coupling if it only leaves out the locations.
        if (cost if plan is _WHOLE else score) <= simplest or (plan is _OWN and not structure.coupling):
            yield from _cheapest_first(waiting)
    yield from _cheapest_first(waiting)
    # Last, for a field whose factor fills in, even the prior's entries are left out.
    structure = found.structure(_Plan(False, Separation(Treatment(0), np.arange(count), _LONGEST_SQUARE)))
    if structure and structure.nanoseconds < _TOLERATED * simplest:
        yield structure


def _crossed(latents: Sequence[Candidate], locations: Sequence[Candidate]) -> list[_Plan]:
    """Crossed effects fill the factor in. If the largest variables are kept apart, all the rest may stay together."""
    sizes = [len(variable.nodes) for variable in (*latents, *locations)]
    is_largest = [
        variable.is_latent and size == sizes[0] for variable, size in zip((*latents, *locations), sizes, strict=True)
    ]
    if sum(is_largest) == len(latents):
        return []
    return [_Plan(True, Separation(Treatment.OBSERVED, np.repeat(is_largest, sizes).astype(np.int64), _LONGEST_SQUARE))]


def _gain(coupling: float) -> float:
    return 1 + _GAIN_BY_COUPLING * min(coupling, _MOST_COUPLING)


def _cheapest_first(waiting: list[tuple[float, Structure]]) -> Iterator[Structure]:
    """It empties the list."""
    waiting.sort(key=lambda pair: -pair[0])
    while waiting:
        yield waiting.pop()[1]


def _is_useful(structure: Structure, dim: int) -> bool:
    """A map that depends on no hyperparameter is linear, and the sampler's own metric does as well.

    Trajectories would run into the bounds of any bounded coordinate that is not integrated out.
    """
    if (np.isfinite(structure.bounds).any(1) & ~structure.is_normal).any():
        return False
    return len(structure.positions) < dim and bool((structure.coefficients.nodes[:, 0] == Operation.INPUT).any())
