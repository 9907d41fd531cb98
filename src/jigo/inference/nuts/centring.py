"""Each latent's degree of centring, fitted to warm-up draws; `latents.py` has the formulas and the kernels."""

from __future__ import annotations

import math
from dataclasses import replace
from functools import cached_property
from typing import Any

import numpy as np

from jigo.inference.nuts.layout import ROWS, Block, padded
from jigo.inference.nuts.series import StandardSeries
from jigo.inference.nuts.skew import Skews, fit_skews, with_scales
from jigo.model.centring import Hierarchy, Latents
from jigo.model.probes import Link, Scale, linked

_MOST_REGRESSORS = 20
_DRAWS_PER_REGRESSOR = 6


class Conditional:
    """A normal approximation to the likelihood of some latents: exp(b e - a e^2 / 2), with b linear in features."""

    def __init__(self, latents: Latents) -> None:
        """Before any draws, a = c and b = 0: that leaves no mode in the funnel's neck for a climb to fall into."""
        self.latents, self.parents, self.links = latents, latents.parents, latents.links
        self.precision, self.pull = latents.precision, np.zeros_like(latents.location)
        if latents.basis is not None:
            self.precision = np.full_like(self.precision, self.precision.mean())
        self.noise: Scale | None = None

    def fit(self, shared: np.ndarray, points: np.ndarray, gradients: np.ndarray) -> None:
        """Regress the likelihood's gradient on each latent, its location's parents and the coordinates `shared`."""
        latents, self.noise = self.latents, self.latents.noise
        extra = shared[(shared != latents.parents[1:, None]).all(0)]
        self.parents = np.concatenate([latents.parents, extra])
        self.links = np.concatenate([latents.links, np.full(len(extra), int(Link.IDENTITY))])
        features = linked(points[:, self.parents], self.links)
        deviation, prior, unit = self._prior(points, features)
        if latents.likelihood_gradients:
            likelihood_gradient = latents.likelihood_gradients(points)[:, latents.positions]
        else:
            likelihood_gradient = latents.part(gradients) * unit + prior * deviation
        effect, weight = latents.part(points) if latents.centred else deviation, self._weight(points)
        likelihood_gradient, typical = likelihood_gradient / weight, math.exp(np.log(weight).mean())

        columns = np.arange(1, len(self.parents))
        if len(columns) * _DRAWS_PER_REGRESSOR > len(points):
            columns = columns[:0]
        self.precision, slopes, evidence = _regress(
            features[:, columns], effect, likelihood_gradient, prior.mean(0), typical
        )
        if not evidence.all():
            columns = columns[evidence]
            self.precision, slopes, _ = _regress(
                features[:, columns], effect, likelihood_gradient, prior.mean(0), typical
            )
        self.pull = np.zeros((len(self.parents), len(latents.positions)))
        self.pull[columns] = slopes
        self.pull[0] = (likelihood_gradient + self.precision * effect).mean(0) - features[:, columns].mean(0) @ slopes
        self.pull[: len(latents.parents)] -= self.precision * latents.location
        # Away from equilibrium the gradients point far from the draws, and so would put w far out in its tails.
        spread = (self.precision * weight + prior) ** -0.5
        offset = ((deviation - features @ self.pull * weight * spread**2) / spread).mean(0)
        self.pull[0] += (offset - np.clip(offset, -1, 1)) / (weight * spread).mean(0)
        kept = sorted({*range(len(latents.parents)), *columns.tolist()})
        self.parents, self.links, self.pull = self.parents[kept], self.links[kept], self.pull[kept]

    def _weight(self, points: np.ndarray) -> np.ndarray | float:
        """1 / sigma^2."""
        return np.exp(-2 * self.noise.logarithm(points[:, self.noise.position, None])) if self.noise else 1.0

    def _prior(self, points: np.ndarray, features: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray | float]:
        """The deviations e, their prior precisions, and dx/de."""
        latents = self.latents
        inverse = np.exp(-latents.scale.logarithm(points[:, latents.scale.position, None]))
        x, prior = latents.part(points), latents.precision * inverse**2
        if latents.centred:
            return x - features[:, : len(latents.parents)] @ latents.location, prior, 1.0
        return x / inverse, prior, inverse

    def standardise(self, points: np.ndarray, inner: np.ndarray, gradients: np.ndarray | None) -> None:
        """Write these latents' w into `inner`, and change `gradients` to match. All are in Stan's order."""
        latents, scale = self.latents, self.latents.scale
        features = linked(points[:, self.parents], self.links)
        deviation, prior, unit = self._prior(points, features)
        weight = self._weight(points)
        variance = 1 / (self.precision * weight + prior)
        mean, spread = features @ self.pull * (weight * variance), np.sqrt(variance)
        inner[:, latents.positions] = (deviation - mean) / spread
        if gradients is None:
            return
        g = latents.part(gradients) * unit
        by_scale = (prior * variance * (1 + g * (mean + deviation))).sum(1)
        if self.noise:
            by_noise = (1 + g * (deviation - mean)).sum(1) - by_scale
            gradients[:, self.noise.position] += self.noise.slope(points[:, self.noise.position]) * by_noise
        by_feature = (g * weight * variance) @ self.pull.T
        if latents.centred:
            by_feature[:, : len(latents.parents)] += g @ latents.location.T
        else:
            by_scale -= (1 + g * deviation).sum(1)
        slopes = np.where(self.links == Link.IDENTITY, 1.0, features * (1 - features * (self.links == Link.LOGISTIC)))
        gradients[:, latents.positions] = g * spread
        gradients[:, scale.position] += scale.slope(points[:, scale.position]) * by_scale
        gradients[:, self.parents[1:]] += (by_feature * slopes)[:, 1:]

    def pack(self, place: np.ndarray) -> tuple[list[int], tuple[Any, ...]]:
        """The kernels' record, and the arrays that it points to. `place` maps Stan's order to the sampler's."""
        latents, used = self.latents, len(self.parents)
        features = padded(used, ROWS)
        located = padded(len(latents.parents), ROWS) if latents.location.any() else 0
        parents = np.zeros((2, features), np.int64)
        parents[:, :used] = place[self.parents], self.links
        rows = np.zeros((2 + 2 * features, len(latents.positions)))
        rows[0], rows[1], rows[2 : 2 + used] = latents.precision, self.precision, self.pull
        rows[2 + features : 2 + features + len(latents.parents)] = latents.location
        noise = self.noise or replace(latents.scale, power=0.0)
        numbers = np.concatenate([[latents.scale.power, noise.power], rows.ravel()])
        basis = None if latents.basis is None else np.pad(latents.basis, [(0, -len(latents.basis) % ROWS), (0, 0)])
        record = {
            Block.START: place[latents.positions[0]],
            Block.COUNT: len(latents.positions),
            Block.CENTRED: latents.centred,
            Block.SCALE: place[latents.scale.position],
            Block.SCALE_LINK: latents.scale.link,
            Block.NOISE: place[noise.position],
            Block.NOISE_LINK: noise.link,
            Block.BASIS: 0 if basis is None else basis.ctypes.data,
            Block.FEATURES: features,
            Block.LOCATION_FEATURES: located,
            Block.PARENTS: parents.ctypes.data,
            Block.NUMBERS: numbers.ctypes.data,
        }
        return [int(record[slot]) for slot in sorted(record)], (parents, numbers, basis)


def _regress(
    features: np.ndarray, effect: np.ndarray, gradient: np.ndarray, prior: np.ndarray, weight: float
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Fit gradient = constant + features @ slopes - a * effect for each latent; say which features stand out."""
    features, effect, gradient = (one - one.mean(0) for one in (features, effect, gradient))
    gram = features.T @ features
    inverse = np.linalg.inv(gram + np.diag(1e-9 * gram.diagonal() + 1e-100))
    on_effect, on_gradient = inverse @ (features.T @ effect), inverse @ (features.T @ gradient)
    effect, gradient = effect - features @ on_effect, gradient - features @ on_gradient
    squares = (effect * effect).sum(0)
    precision = np.maximum(-(effect * gradient).sum(0) / (squares + 1e-100), 0)
    # The residual comes from other latents. By Stein's identity, its variance is the curvature that they hide.
    precision += weight * ((gradient + precision * effect) ** 2).mean(0)
    slopes, variance = on_gradient + precision * on_effect, weight**2 / (precision * weight + prior)
    noise = ((gradient + precision * effect) ** 2).mean(0) @ variance
    signal = slopes**2 @ variance / inverse.diagonal()
    return precision, slopes, signal > 4 * noise + 0.01 * len(effect)


class Centring:
    """The nonlinear part of the sampler's coordinates. In order they are: others, blocks of latents, a series."""

    def __init__(self, hierarchy: Hierarchy, dim: int) -> None:
        (found, series), other = hierarchy, np.ones(dim, bool)
        parts = [one.positions for one in (*found, series) if one]
        for positions in parts:
            other[positions] = False
        self.others = int(other.sum())
        self.order = np.concatenate([np.flatnonzero(other), *parts], dtype=np.int64)
        self.series = StandardSeries(series, self.order) if series else None
        other[[scale.position for latents in found for scale in (latents.scale, latents.noise) if scale]] = False
        self.shared = np.flatnonzero(other)
        self.blocks = [Conditional(latents) for latents in found]
        self.skews: Skews | None = None

    def __bool__(self) -> bool:
        return bool(self.blocks or self.series or self.skews)

    def fit(self, points: np.ndarray, gradients: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Fit the latents to rows of draws, and give those in the new coordinates."""
        if self.series:
            self.series.fit(points)
            points, gradients = self.series.standardise(points, gradients)
        for block in self.blocks:
            block.fit(self.shared if len(self.shared) <= _MOST_REGRESSORS else self.shared[:0], points, gradients)
        return self._standardise_blocks(points, gradients) if self.blocks or self.series else (points, gradients)

    def straighten(self, points: np.ndarray, gradients: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Fit the skews to what `fit` gave, and give that in the new coordinates."""
        self.skews = fit_skews(points[:, : self.others], gradients[:, : self.others], not self.blocks)
        if self.series:
            powers = {int(self.series.place[scale.position]): scale.power for scale in self.series.series.scales}
            powers = {at: power for at, power in powers.items() if at < self.others}
            self.skews = with_scales(self.skews, points, gradients, powers)
        if self.skews:
            points, gradients = points.copy(), gradients.copy()
            self.skews.straighten(points, gradients)
        return points, gradients

    def standardise(self, points: np.ndarray, gradients: np.ndarray | None = None) -> tuple[np.ndarray, Any]:
        """Rows of Stan's coordinates, and their gradients if given, in the sampler's coordinates."""
        return self._standardise_blocks(
            *(self.series.standardise(points, gradients) if self.series else (points, gradients))
        )

    def _standardise_blocks(self, points: np.ndarray, gradients: np.ndarray | None) -> tuple[np.ndarray, Any]:
        inner, changed = points.copy(), None if gradients is None else gradients.copy()
        for block in reversed(self.blocks):
            block.standardise(points, inner, changed)
        inner, changed = inner[:, self.order], None if changed is None else changed[:, self.order]
        if self.skews:
            self.skews.straighten(inner, changed)
        return inner, changed

    def entries(self) -> list[int]:
        """The kernels' table from `Table.ORDER` on."""
        skews = [len(self.skews.positions), *(array.ctypes.data for array in self.skews)] if self.skews else [0, 0, 0]
        series = self.series.record.ctypes.data if self.series else 0
        records = [number for record, _ in self._packed for number in record]
        return [self.order.ctypes.data, *skews, series, len(self.blocks), *records]

    @cached_property
    def _packed(self) -> list[tuple[list[int], tuple[Any, ...]]]:
        return [block.pack(np.argsort(self.order)) for block in self.blocks]
