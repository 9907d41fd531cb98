"""A series' normal approximation, fitted to warm-up draws; `bands.py` has the formulas and the kernel."""

from __future__ import annotations

import contextlib
from typing import Any

import numpy as np

from jigo.compiler.runtime.context import Context
from jigo.inference.nuts.bands import FACTORS, Scratch, Way, compiled_series
from jigo.inference.nuts.layout import ROWS, Band, padded
from jigo.inference.nuts.metric import aligned
from jigo.model.probes import Link
from jigo.model.series import MOST_REST_TERMS, Feature, Series, Term, band_of, pull_of, times

_CURVATURES, _PULLS = 6, 64  # the draws over which each is averaged
_LEAST_PRECISION = 1e-3  # of the series' level, over that of the draws; a random walk's prior gives it none
_RIDGE = 1e-13  # keeps P clear of rounding where a vanishing scale makes one term dwarf the others
_CONSTANT = Feature(0, Link.CONSTANT)


class StandardSeries:
    """The program's normal terms, and others that stand for the rest of the gradient. `order` is the sampler's.

    It is ready for use after `guess` or `fit`.
    """

    def __init__(self, series: Series, order: np.ndarray) -> None:
        self.series, self.order, self.place = series, order, np.argsort(order)
        count, width = len(series.positions), series.width
        self.scratch_size = sum(Scratch.sizes(count, width))
        self.nanoseconds = count * (20 + 0.3 * width**2)
        self.centre = np.zeros(count)

    def guess(self) -> bool:
        """Before any draws; gives whether the rest is linear, so that w is exactly standard normal.

        Otherwise the guess is a likelihood of unit precision at zero, which leaves no funnel.
        """
        series, point, positions = self.series, self.series.probe.point, self.series.positions
        far = point[None].copy()
        far[:, positions] += 1e5 * series.probe.shifts(6)[positions]
        terms, pull = self._linearised(point[None], np.ones(len(point)), 0.0), series.rest(far)
        is_exact = (abs(pull_of(terms, far, positions) - pull) < 1e-6 * abs(pull).max() + 1e-9).all()
        if not is_exact:
            terms = [Term((), np.zeros(len(positions)), np.eye(1, series.width + 1).repeat(len(positions), axis=0))]
        self._pack(terms)
        return bool(is_exact)

    def fit(self, points: np.ndarray) -> None:
        positions, steps = self.series.positions, points.std(0) + 1e-9 * (1 + abs(points[0]))
        points = points[:: -(-len(points) // _PULLS)]
        self.centre = points[:, positions].mean(0)
        rest = self._linearised(points, steps, _LEAST_PRECISION / (len(positions) * steps[positions].max() ** 2))
        self._pack(rest)
        # Away from equilibrium the gradients point far from the draws, and so would put w far out in its tails.
        offsets = self.standardise(points, None)[0][:, positions].mean(0)
        if not (offsets @ offsets < len(positions) and abs(offsets).max() < 4):
            excess = pull_of([*self.series.terms, *rest], points, positions).mean(0)
            self._pack([rest[0]._replace(vector=rest[0].vector - excess), *rest[1:]])

    def _linearised(self, points: np.ndarray, steps: np.ndarray, least: float) -> list[Term]:
        """The rest's mean, and its mean slopes over secants as wide as `steps`. The constant term comes first."""
        series, positions = self.series, self.series.positions
        some = points[:: -(-len(points) // _CURVATURES)]
        bands = [band_of(series.rest, point, positions, series.width, steps[positions]) for point in some]
        band = _definite(np.nan_to_num(np.mean(bands, axis=0), posinf=0, neginf=0), least)
        parents = np.setdiff1d(self.order[: -len(positions)], [scale.position for scale in series.scales])
        parents = parents[: len(parents) * (len(parents) < MOST_REST_TERMS)]
        moves = np.zeros((len(parents), len(steps)))
        moves[np.arange(len(parents)), parents] = steps[parents]
        moved = some[:, None, None] + np.array([moves, -moves])
        pulls = series.rest(moved.reshape(-1, len(steps))).reshape(len(some), 2, len(parents), len(positions)).mean(0)
        slopes = np.nan_to_num((pulls[0] - pulls[1]) / (2 * steps[parents, None]), posinf=0, neginf=0)
        constant = series.rest(points) + times(band, points[:, positions]) - points[:, parents] @ slopes
        terms = [Term((Feature(int(at), Link.IDENTITY),), slope) for at, slope in zip(parents, slopes, strict=True)]
        return [Term((), np.nan_to_num(constant.mean(0), posinf=0, neginf=0), band), *terms]

    def standardise(self, points: np.ndarray, gradients: np.ndarray | None) -> tuple[np.ndarray, Any]:
        """Rows with w in the place of the states, and their gradients to match. All are in Stan's order."""
        run, running, scratch = compiled_series(self.series.width), Context(), aligned(self.scratch_size)
        inner = points.take(self.order, axis=1)
        changed = inner if gradients is None else gradients.take(self.order, axis=1)
        record, x, g, memory = (one.ctypes.data for one in (self.record, inner, changed, scratch))
        for start in range(0, inner.nbytes, 8 * len(self.order)):
            for way in (Way.IN,) if gradients is None else (Way.IN, Way.BACK):
                run(running, record, x + start, g + start, memory, way)
        return inner[:, self.place], None if gradients is None else changed[:, self.place]

    def _pack(self, rest: list[Term]) -> None:
        """Write the kernel's `record`, for the program's terms and these. The arrays that it points to are kept too."""
        series, count = self.series, len(self.series.positions)
        terms = sorted([*series.terms, *rest], key=lambda term: term.band is None)
        features = list(dict.fromkeys([_CONSTANT, *(one for term in terms for one in term.factors)]))
        sizes = Scratch._make(Scratch.sizes(count, series.width))
        bands = np.zeros((padded(sum(term.band is not None for term in terms), ROWS), sizes.band))
        vectors = np.zeros((padded(len(terms), ROWS), sizes.pull))
        factors = np.zeros((len(vectors), FACTORS), np.int64)
        for k, term in enumerate(terms):
            factors[k, : len(term.factors)] = [features.index(one) for one in term.factors]
            vectors[k, :count] = term.vector
            if term.band is not None:
                band = term.band * np.r_[1 + _RIDGE, np.ones(series.width)]
                bands[k, : band.size] = band.ravel()
                vectors[k, :count] -= times(term.band, self.centre[None])[0]
        positions, links, exponents = zip(*features, strict=True)
        indices = np.concatenate([self.place[list(positions)], links, factors.ravel()], dtype=np.int64)
        parts = [bands.ravel(), vectors.ravel(), self.centre, np.array(exponents)]
        numbers = np.concatenate(parts, out=aligned(sum(map(len, parts))))
        record = {
            Band.CODE: compiled_series(series.width).address,
            Band.START: len(self.order) - count,
            Band.COUNT: count,
            Band.FEATURES: len(features),
            Band.MATRICES: len(bands),
            Band.TERMS: len(vectors),
            Band.INDICES: indices.ctypes.data,
            Band.NUMBERS: numbers.ctypes.data,
        }
        self.record, self._arrays = np.array([record[slot] for slot in Band], np.int64), (indices, numbers)


def _definite(band: np.ndarray, least: float) -> np.ndarray:
    """The band, or only its diagonal if it is no precision matrix."""
    band[:, 0] = band[:, 0].clip(least)
    if (abs(band[:, 1:]) > 1e-6 * band[:, 0].max()).any():
        from scipy.linalg import cholesky_banded

        band[:, 0] *= 1.001
        with contextlib.suppress(np.linalg.LinAlgError):
            cholesky_banded(band.T + 1e-9 * band[:, 0].max() * np.eye(band.shape[1], 1), lower=True)
            return band
    band[:, 1:] = 0
    return band
