"""Finding the latents of a hierarchy, and their locations and scales, from the compiled gradient.

However a program spells it, a centred latent x ~ normal(location, tau / sqrt(c)) adds -c (x - location) / tau^2
to the gradient, and a non-centred one has the gradient -x once tau vanishes. A few gradients reveal both forms;
other location-scale families take a bisection. They only guide a change of variables whose Jacobian is exact,
so a wrong guess costs speed and never accuracy.
"""

from __future__ import annotations

import contextlib
import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from jigo.messages.errors import EvaluationError
from jigo.model.probes import MOST_PARENTS, Link, Probe, Scale, linked
from jigo.model.series import Series, find_series
from jigo.syntax import tree

if TYPE_CHECKING:
    from jigo.model.density import Density

_MOST_SCALES = 48
_MOST_CORRELATED = 500  # turning them costs the square of this at every step
_POWERS = (1.0, 0.5, -0.5)  # tau is the parameter itself, the root of a variance, or of a precision's inverse
_LEVELS = np.array([[-2.5], [-2.0], [-1.5], [-16.0], [-18.0]])  # where a candidate for a scale is tried
_MOST_FREEDOM = 40  # Student's t with more degrees of freedom, for each latent, must be scaling observations
_BRACKET, _BISECTIONS, _DEEPEST = 8.0, 32, -22.0
_DEVIATIONS = np.arange(-13, 1, 0.3)[:, None]  # their logarithms


@dataclass(frozen=True, eq=False)
class Latents:
    """Coordinates that share a scale. Their location is `linked(q[parents], links) @ location`."""

    name: str
    positions: np.ndarray
    scale: Scale
    centred: bool
    precision: np.ndarray
    parents: np.ndarray
    links: np.ndarray
    location: np.ndarray
    # For a family other than the normal: the gradients at some points, less this prior's part.
    likelihood_gradients: Callable[[np.ndarray], np.ndarray] | None = None
    # For a random walk or a field: the orthonormal rows along which it is independent, and to which the rest refers.
    basis: np.ndarray | None = None
    noise: Scale | None = None  # that of the normal likelihood which they enter

    def part(self, rows: np.ndarray) -> np.ndarray:
        return rows[:, self.positions] if self.basis is None else rows[:, self.positions] @ self.basis.T


class Hierarchy(NamedTuple):
    """All that can be standardised. Each block of latents comes after those it depends on, and the series last."""

    latents: Sequence[Latents] = ()
    series: Series | None = None

    @property
    def names(self) -> list[str]:
        return list(dict.fromkeys([*(one.name for one in self.latents), *(self.series.names if self.series else ())]))


def find_hierarchy(density: Density, point: np.ndarray) -> Hierarchy:
    """Any valid `point` will do."""
    found: list[Latents] = []
    series = None
    if any(output.free is not None and output.size > 1 for output in density.outputs) and density.dim > 2:
        # A program may fail outright at a probe, which the sampler itself would never visit.
        with contextlib.suppress(EvaluationError), np.errstate(all="ignore"):
            search = _Search(density, point)
            found, series = search.run(), search.series
    if series:
        found = [one for one in found if not np.isin([one.scale.position, *one.parents[1:]], series.positions).any()]
    ordered: list[Latents] = []
    while found:
        waiting = np.zeros(density.dim, bool)
        waiting[np.concatenate([one.positions for one in found])] = True
        ready = [one for one in found if not waiting[one.scale.position] and not waiting[one.parents[1:]].any()]
        ordered += ready
        found = [one for one in found if one not in ready] if ready else found[:-1]
    return Hierarchy(ordered, series)


class _Search(Probe):
    def __init__(self, density: Density, point: np.ndarray) -> None:
        super().__init__(density, point)
        self.series: Series | None = None
        self.scales: list[tuple[Scale, np.ndarray]] = []  # to try for a series, each with the coordinates it pulls
        self.free = np.ones(density.dim, bool)
        self.variables: list[tuple[str, np.ndarray]] = []
        candidates, everything = [], np.arange(density.dim)
        for output in sorted(density.outputs, key=lambda output: output.size):
            if output.free is None or output.constraint not in tree.PLAIN_TYPES:
                continue
            positions = everything[output.free].ravel()
            self.variables.insert(0, (output.name, positions))
            lower, upper = (
                bound if isinstance(bound, float) else np.max(bound, initial=-math.inf)
                for bound in (output.lower, output.upper)
            )
            if lower > -math.inf:
                self.links[positions] = Link.LOGISTIC if upper < math.inf else Link.EXP
            if lower == 0 or (lower == -math.inf and upper == math.inf and output.size <= 4):
                candidates += positions.tolist() if output.size < density.dim // 2 + 1 else []
        self.candidates = np.array(candidates[: min(_MOST_SCALES, 4 + 10**6 // density.dim)], int)

    def run(self) -> list[Latents]:
        if not (count := len(self.candidates)):
            return []
        rows, probes = np.arange(count), np.tile(self.point, (len(_LEVELS), count, 1))
        probes[:, rows, self.candidates] = _LEVELS
        below, middle, above, neck, deeper = self.gradients(probes)
        logistic = self.links[self.candidates] == Link.LOGISTIC
        powers = np.array(_POWERS)[:, None, None]

        # Centred: the gradient is affine in 1 / tau^2.
        logarithms = np.where(logistic, -np.logaddexp(0, -_LEVELS[:3]), _LEVELS[:3])
        low, base, high = np.exp(-2 * powers * logarithms).transpose(1, 0, 2)[..., None]
        rise = above - middle
        affine = abs(rise - (middle - below) * (high - base) / (base - low)) < 1e-6 * abs(rise) - 1e-13 * abs(middle)
        # The gradient for log tau is a multiple of 1 / tau^2, less the number of normal terms. Far more of those than
        # of coordinates means that tau scales observations, and makes no funnel.
        first, second = np.stack([below, middle])[:, rows, self.candidates] * (1 + logistic * np.exp(_LEVELS[:2]))
        terms = (first * base[..., 0] - second * low[..., 0]) / (low - base)[..., 0] / powers[:, 0]
        terms /= np.maximum(affine.sum(-1), 1)
        # Non-centred: the gradient is -x plus a multiple of tau.
        rest, deeper_rest = neck + self.point, deeper + self.point
        vanishing = abs(rest - deeper_rest * np.exp(powers * (_LEVELS[3] - _LEVELS[4]))) < 0.02 * abs(rest)

        # Any other family: lp falls fast in the neck, where the latents' gradients grow fastest or have settled.
        growth = abs(deeper / neck)
        pulled = (abs(deeper - above) > 1e-7 * abs(above)) & ~vanishing[0]
        pulled[rows, self.candidates] = False
        pulled &= growth > 0.5 * np.where(pulled, growth, 0).max(1, keepdims=True)
        fall = deeper[rows, self.candidates]
        steep = (fall > 2.5) & ((fall < _MOST_FREEDOM * pulled.sum(1)) | (growth[rows, self.candidates] > 2))
        steep &= ~(((affine & pulled).sum(-1) > 1) & (terms >= 3)).any(0)

        affine[:, rows, self.candidates] = False
        self.scales = [(self.scale(*pair), affine[*pair].copy()) for pair in np.argwhere(affine.any(-1))]
        # Where scales compete for the same latents, the one whose own prior resists least makes the funnel.
        resistance = abs(terms - 1)
        found: list[Latents] = []
        for recognise, members, usable, rank in (
            (self.correlated, affine, terms < 1.2, resistance),
            (self.normal, affine, terms < 3, resistance),
            (self.non_centred, vanishing, powers[:, 0] > 0, resistance),
            (self.other_family, pulled[None], steep, np.where(growth[rows, self.candidates] > 2, resistance, fall)),
        ):
            members[:, rows, self.candidates] = False
            viable = usable & (members.sum(-1) > 1)
            for power, row in np.argwhere(viable)[np.argsort(rank[: len(viable)][viable], kind="stable")]:
                scale = self.scale(power, row)
                if not any(one.scale.position == scale.position for one in found):
                    found += self.latents_of(scale, members[power, row], recognise)
        return [self.with_noise(one, affine) for one in found]

    def scale(self, power: int, row: int) -> Scale:
        position = int(self.candidates[row])
        return Scale(position, Link.LOGISTIC if self.links[position] == Link.LOGISTIC else Link.EXP, _POWERS[power])

    def with_noise(self, latents: Latents, affine: np.ndarray) -> Latents:
        """Add the scale of a normal likelihood that these latents enter, and no others."""
        others = ~self.free
        others[latents.positions] = False
        eligible = (self.candidates != latents.scale.position) & self.free[self.candidates]
        eligible = eligible & (affine[..., latents.positions].mean(-1) > 0.5) & ~affine[..., others].any(-1)
        # The last power would also fit the intercept of a log link.
        eligible[-1] &= self.links[self.candidates] > Link.IDENTITY
        pairs = np.argwhere(eligible)
        return replace(latents, noise=self.scale(*pairs[0])) if len(pairs) == 1 else latents

    def latents_of(self, scale: Scale, members: np.ndarray, recognise: Callable[..., Latents | None]) -> list[Latents]:
        """Larger variables come first, since a location is affine in 1 / tau^2 just as its latents are."""
        found = []
        for name, positions in self.variables:
            chosen = positions[members[positions] & self.free[positions]]
            if len(chosen) > 1 and (latents := recognise(name, chosen, scale, members)):
                found.append(latents)
                self.free[latents.positions] = members[latents.parents[1:]] = False
        return found

    def non_centred(self, name: str, chosen: np.ndarray, scale: Scale, members: np.ndarray) -> Latents | None:
        """Those that the likelihood sees only as tau * x."""
        pair = np.stack([self.point, self.point])
        pair[1, scale.position] += 0.5
        tau = np.exp(scale.logarithm(pair[:, scale.position, None]))
        pair[1, members] *= tau[0] / tau[1]
        before, after = (self.gradients(pair) + pair) / tau
        chosen, constant = chosen[(abs(after - before) <= 1e-6 * abs(before) + 1e-12)[chosen]], np.zeros(1, int)
        if len(chosen) < 2:
            return None
        return Latents(name, chosen, scale, False, np.ones(len(chosen)), constant, constant, np.zeros((1, len(chosen))))

    def normal(self, name: str, chosen: np.ndarray, scale: Scale, members: np.ndarray) -> Latents | None:
        points, shifts = np.stack([self.point, self.point]), self.shifts(0)[chosen]
        points[1, chosen] += shifts
        base, moved = self.prior_pull(points, scale)
        precision = (base - moved)[chosen] / shifts
        if not (precision > 0).all():
            return None

        def locate(points: np.ndarray) -> np.ndarray:
            return points[:, chosen] + self.prior_pull(points, scale)[:, chosen] / precision

        features = self.location(chosen, members & (abs(moved - base) > 1e-7 * (abs(base) + precision.min())), locate)
        return features and Latents(name, chosen, scale, True, precision, *features)

    def correlated(self, name: str, chosen: np.ndarray, scale: Scale, members: np.ndarray) -> Latents | None:
        """Normal latents whose precision is a fixed matrix over tau^2, which its eigenvectors make independent.

        If they are a series, that is kept instead.
        """
        points, half = np.stack([self.point] * 3), self.shifts(3)[chosen] > 0.15
        points[1, chosen[half]] += self.shifts(0)[chosen[half]]
        points[2, chosen] += self.shifts(0)[chosen]
        base, half_moved, moved = self.prior_pull(points, scale)
        least = 1e-7 * (abs(base) + abs(moved - base)[chosen].max())
        if not (abs(half_moved - base) > least)[chosen[~half]].any():
            return None
        if self.series is None and (series := find_series(self, name, scale, self.scales, self.free)):
            self.series, self.free[series.positions] = series, False
            return None
        if len(chosen) > _MOST_CORRELATED or len(chosen) * len(self.point) > 10**6:
            return None
        points = np.tile(self.point, (len(chosen), 1))
        points[np.arange(len(chosen)), chosen] += 1
        matrix = (base - self.prior_pull(points, scale))[:, chosen]
        if not np.isfinite(matrix).all():
            return None
        precision, vectors = np.linalg.eigh(matrix)
        # A random walk's level has no prior, and so no location.
        proper, basis = precision > 1e-9 * precision[-1], np.ascontiguousarray(vectors.T)
        if not precision[0] > -1e-7 * precision[-1]:
            return None
        precision = np.maximum(precision, 1e-12 * precision[-1])

        def locate(points: np.ndarray) -> np.ndarray:
            pull = (self.prior_pull(points, scale)[:, chosen] + points[:, chosen] @ matrix) @ vectors
            return pull * proper / np.sqrt(precision)  # in prior sds, since rounding swamps the softest directions

        if not (features := self.location(chosen, members & (abs(moved - base) > least), locate)):
            return None
        parents, links, location = features
        return Latents(name, chosen, scale, True, precision, parents, links, location / np.sqrt(precision), basis=basis)

    def location(
        self, chosen: np.ndarray, coupled: np.ndarray, locate: Callable[[np.ndarray], np.ndarray]
    ) -> tuple[np.ndarray, np.ndarray, np.ndarray] | None:
        """Parents, links and coefficients, if what `locate` finds is linear in the coupled coordinates alone."""
        coupled[chosen] = False
        parents = np.flatnonzero(coupled)
        if len(parents) > MOST_PARENTS:
            return None
        points = np.tile(self.point, (2 + len(parents), 1))
        points[1] -= self.shifts(1)
        points[2 + np.arange(len(parents)), parents] += 0.1
        found = locate(points)
        for links in (self.links[parents], np.full(len(parents), int(Link.IDENTITY))):
            features = linked(points[:, parents], links)
            slopes = (found[2:] - found[0]) / (features[2:].diagonal() - features[0])[:, None]
            intercept = found[0] - features[0] @ slopes
            if (abs(intercept + features[1] @ slopes - found[1]) < 1e-5).all():
                return np.r_[0, parents], np.r_[int(Link.CONSTANT), links], np.vstack([intercept, slopes])
        return None

    def pull(self, points: np.ndarray, position: int, level: float) -> np.ndarray:
        """How the gradient changes as a scale falls to `level`: that is its prior's part, since the rest cancels."""
        pair = np.stack([points, points])
        pair[0, ..., position], pair[1, ..., position] = level, 2.0
        narrow, wide = self.gradients(pair)
        return narrow - wide

    def other_family(self, name: str, chosen: np.ndarray, scale: Scale, members: np.ndarray) -> Latents | None:
        """Student's t, Laplace or multivariate normal latents, say. The pull changes sign at their location."""
        points = np.stack([self.point] * 4)
        points[1, chosen[::2]] += 0.3
        points[2:, chosen] += [[-_BRACKET], [_BRACKET]]
        base, half_moved, lowered, raised = self.pull(points, scale.position, _LEVELS[3, 0])
        independent = (abs(half_moved - base) < 1e-4 * abs(base))[chosen[1::2]].all()
        if not (independent and (lowered[chosen] > 0).all() and (raised[chosen] < 0).all()):
            return None

        def locate(points: np.ndarray) -> np.ndarray:
            points = points.copy()
            for step in _BRACKET * 0.5 ** np.arange(_BISECTIONS):
                points[:, chosen] += step * np.sign(self.pull(points, scale.position, _DEEPEST)[:, chosen])
            return points[:, chosen]

        if not (features := self.location(chosen, members & (abs(raised - lowered) > 1e-4 * abs(base)), locate)):
            return None
        # A typical deviation e has pull * e = -1. How it shrinks with the parameter gives the power.
        points, deviations = np.tile(self.point, (2, len(_DEVIATIONS), 1)), np.exp(_DEVIATIONS)
        points[..., chosen] = linked(self.point[features[0]], features[1]) @ features[2] + [-deviations, deviations]
        pulls = (self.pull(points, scale.position, level)[..., chosen] for level in (-4, -8))
        beyond = [(below - above) / 2 * deviations > 1 for below, above in pulls]
        wide, narrow = (_DEVIATIONS[one.argmax(0), 0] for one in beyond)
        power = round(float(np.median(wide - narrow)) / 2) / 2
        if power not in _POWERS or not beyond[0].any(0).all():
            return None
        precision, scale = np.exp(-2 * (wide + 4 * power)), replace(scale, power=power)
        return Latents(name, chosen, scale, True, precision, *features, partial(self.unpulled, scale.position))

    def unpulled(self, position: int, points: np.ndarray) -> np.ndarray:
        """The gradients with a scale so wide that its prior hardly pulls."""
        points = points.copy()
        points[:, position] = max(points[:, position].max(), 0) + 8
        return np.nan_to_num(self.gradients(points), posinf=0, neginf=0)
