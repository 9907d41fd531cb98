"""Finding the normal latents of a hierarchy, and their locations and scales, from the compiled gradient.

However a program spells it, a centred latent x ~ normal(location, tau / sqrt(c)) adds -c (x - location) / tau^2
to the gradient, and a non-centred one has the gradient -x once tau vanishes. A few gradients reveal both forms.
They only guide a change of variables whose Jacobian is exact, so a wrong guess costs speed and never accuracy.
"""

from __future__ import annotations

import contextlib
import math
from dataclasses import dataclass
from enum import IntEnum
from typing import TYPE_CHECKING

import numpy as np

from jigo.messages.errors import EvaluationError

if TYPE_CHECKING:
    from jigo.model.density import Density

MOST_PARENTS = 48
_MOST_SCALES = 48
_POWERS = (1.0, 0.5, -0.5)  # tau is the parameter itself, the root of a variance, or of a precision's inverse
_LEVELS = np.array([[-2.5], [-2.0], [-1.5], [-16.0], [-18.0]])  # where a candidate for a scale is tried
_ELEMENTWISE = ("real", "vector", "row_vector", "matrix")


class Link(IntEnum):
    """A function of an unconstrained coordinate, which is its parameter up to a shift and a factor."""

    CONSTANT = 0
    IDENTITY = 1
    EXP = 2
    LOGISTIC = 3


def linked(x: np.ndarray, links: np.ndarray) -> np.ndarray:
    """Each entry of the last axis through its link."""
    result = np.where(links == Link.CONSTANT, 1.0, x)
    if (links > Link.IDENTITY).any():
        result = np.where(links == Link.EXP, np.exp(x), np.where(links == Link.LOGISTIC, 1 / (1 + np.exp(-x)), result))
    return result


@dataclass(frozen=True)
class Scale:
    """tau = link(q[position]) ** power."""

    position: int
    link: Link
    power: float

    def logarithm(self, u: np.ndarray) -> np.ndarray:
        return self.power * (-np.logaddexp(0, -u) if self.link == Link.LOGISTIC else u)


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


def find_latents(density: Density, point: np.ndarray) -> list[Latents]:
    """The latents that can be standardised, each after those it depends on. Any valid `point` will do."""
    found: list[Latents] = []
    if any(output.free is not None and output.size > 1 for output in density.outputs) and density.dim > 2:
        # A program may fail outright at a probe, which the sampler itself would never visit.
        with contextlib.suppress(EvaluationError), np.errstate(all="ignore"):
            found = _Search(density, point).run()
    ordered: list[Latents] = []
    while found:
        waiting = np.zeros(density.dim, bool)
        waiting[np.concatenate([one.positions for one in found])] = True
        ready = [one for one in found if not waiting[one.scale.position] and not waiting[one.parents[1:]].any()]
        ordered += ready
        found = [one for one in found if one not in ready] if ready else found[:-1]
    return ordered


class _Search:
    def __init__(self, density: Density, point: np.ndarray) -> None:
        self.density, self.point = density, point
        self.links = np.full(density.dim, int(Link.IDENTITY))
        self.free = np.ones(density.dim, bool)
        self.variables: list[tuple[str, np.ndarray]] = []
        candidates, everything = [], np.arange(density.dim)
        for output in sorted(density.outputs, key=lambda output: output.size):
            if output.free is None or output.constraint not in _ELEMENTWISE:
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
        self.candidates = np.array(candidates[:_MOST_SCALES], int)

    def gradients(self, points: np.ndarray) -> np.ndarray:
        return self.density.log_densities(points, gradients=True)[1]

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

        found = []
        for centred, members, usable in ((True, affine, terms < 3), (False, vanishing, powers[:, 0] > 0)):
            members[:, rows, self.candidates] = False
            pairs = np.argwhere(usable & (members.sum(-1) > 1)).tolist()
            for power, row in sorted(pairs, key=lambda pair: terms[pair[0], pair[1]]):
                scale = Scale(int(self.candidates[row]), Link.LOGISTIC if logistic[row] else Link.EXP, _POWERS[power])
                found += self.latents_of(scale, members[power, row], centred)
        return found

    def latents_of(self, scale: Scale, members: np.ndarray, centred: bool) -> list[Latents]:
        """Larger variables come first, since a location is affine in 1 / tau^2 just as its latents are."""
        found, constant = [], np.zeros(1, int)
        if not centred:
            members = self.multiplied(scale, members)
        for name, positions in self.variables:
            chosen = positions[members[positions] & self.free[positions]]
            if len(chosen) < 2:
                continue
            if centred:
                latents = self.centred(name, chosen, scale, members)
            else:
                ones = np.ones(len(chosen))
                latents = Latents(name, chosen, scale, False, ones, constant, constant, np.zeros((1, len(chosen))))
            if latents:
                found.append(latents)
                self.free[chosen] = members[latents.parents[1:]] = False
        return found

    def multiplied(self, scale: Scale, members: np.ndarray) -> np.ndarray:
        """Those members that the likelihood sees only as tau * x."""
        pair = np.stack([self.point, self.point])
        pair[1, scale.position] += 0.5
        tau = np.exp(scale.logarithm(pair[:, scale.position, None]))
        pair[1, members] *= tau[0] / tau[1]
        before, after = (self.gradients(pair) + pair) / tau
        return members & (abs(after - before) <= 1e-6 * abs(before) + 1e-12)

    def prior_pull(self, points: np.ndarray, scale: Scale) -> np.ndarray:
        """The coefficient of 1 / tau^2 in the gradient."""
        pair = np.stack([points, points])
        pair[1, :, scale.position] -= math.copysign(1.0, scale.power)
        precision = np.exp(-2 * scale.logarithm(pair[..., scale.position, None]))
        gradients = self.gradients(pair)
        return (gradients[1] - gradients[0]) / (precision[1] - precision[0])

    def centred(self, name: str, chosen: np.ndarray, scale: Scale, members: np.ndarray) -> Latents | None:
        size = len(self.point)
        # Irregular shifts, so that nothing cancels by symmetry.
        shifts = 0.1 + 0.2 * (np.arange(1, 2 * size + 1) * math.sqrt(2) % 1).reshape(2, size) ** 2
        points = np.stack([self.point, self.point, self.point - shifts[1]])
        points[1, chosen] += shifts[0, chosen]
        base, moved, trial = self.prior_pull(points, scale)
        precision = (base - moved)[chosen] / shifts[0, chosen]
        coupled = members & (abs(moved - base) > 1e-7 * (abs(base) + precision.min()))
        coupled[chosen] = False
        parents = np.flatnonzero(coupled)
        if not (precision > 0).all() or len(parents) > MOST_PARENTS:
            return None
        nudged = np.tile(self.point, (len(parents), 1))
        nudged[np.arange(len(parents)), parents] += 0.1
        changes = (self.prior_pull(nudged, scale) - base)[:, chosen] / precision
        location, trial_location = (
            self.point[chosen] + base[chosen] / precision,
            points[2, chosen] + trial[chosen] / precision,
        )
        for links in (self.links[parents], np.full(len(parents), int(Link.IDENTITY))):
            here = linked(self.point[parents], links)
            slopes = changes / (linked(self.point[parents] + 0.1, links) - here)[:, None]
            intercept = location - here @ slopes
            if (abs(intercept + linked(points[2, parents], links) @ slopes - trial_location) < 1e-5).all():
                features = np.r_[0, parents], np.r_[int(Link.CONSTANT), links]
                return Latents(name, chosen, scale, True, precision, *features, np.vstack([intercept, slopes]))
        return None
