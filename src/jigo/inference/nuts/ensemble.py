"""A fit's chains as one object that runs them side by side, with the settings that hold for the whole fit."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from jigo.inference.chains import Chains
from jigo.inference.nuts.chain import Chain, Draws, Geometry, Stopping, Tuning
from jigo.inference.nuts.constants import WARMUP_CHAINS
from jigo.inference.nuts.devices import Devices
from jigo.inference.nuts.layout import Header, Statistic
from jigo.inference.nuts.options import Options
from jigo.inference.nuts.transform import Transform
from jigo.model.density import Density

_THREAD_NANOSECONDS = 3e5  # shorter work is done sooner than other threads are woken for it


class Ensemble:
    """The first `kept` chains give the draws, and any others only take part in the warm-up."""

    def __init__(self, density: Density, team: Chains, kept: int, options: Options) -> None:
        self.density, self.team, self.kept, self.options = density, team, kept, options
        self.devices = Devices.from_environment()
        self.generator = team.generators[0]
        self._chains: dict[int, list[Chain]] = {}
        self._expected, self._warmup = (0, 0, 0), 0

    def chains(self, geometry: Geometry) -> list[Chain]:
        dim = geometry.transform.dim
        if dim not in self._chains:
            self._chains[dim] = [Chain(context, dim, self.options.deepest) for context in self.team.contexts]
        return self._chains[dim]

    def gradients(self) -> int:
        return int(sum(chain.header[Header.GRADIENTS] for chains in self._chains.values() for chain in chains))

    def _transitions(self) -> int:
        return int(sum(chain.header[Header.DONE] for row in list(self._chains.values()) for chain in row[: self.kept]))

    def expect(self, transitions: int) -> None:
        """Note, for the progress reports, that the warm-up is over and each chain is to make so many transitions."""
        self._expected = self._transitions(), transitions * self.kept, self._expected[2] + 1

    def progress(self, draws: int) -> tuple[int, int]:
        """The iterations done and in all, as the user counts them. Another thread may ask.

        The total grows during a warm-up of unknown length, and with each run that a remedy adds.
        """
        (before, expected, runs), done = self._expected, self._transitions()
        asked, warmup = self.kept * draws * self.options.thin, self.options.iter_warmup
        if not runs:
            self._warmup = done if warmup is None else self.kept * warmup
            return min(done, self._warmup), self._warmup + asked
        self._warmup = self._warmup if warmup is None else self.kept * warmup
        share = min((done - before) / max(expected, 1), 1.0)
        return self._warmup + int(asked * (runs - 1 + share)), self._warmup + asked * runs

    def in_stans_terms(self, transform: Transform, draws: Draws, check: bool = True) -> tuple[np.ndarray, np.ndarray]:
        """The draws' unconstrained points, and their statistics with the program's own log density as LP."""
        shape, statistics = draws.points.shape[:2], draws.statistics.copy()
        points, log_jacobians = transform.to_unconstrained(
            draws.points.reshape(-1, transform.dim), self.generator, check
        )
        if log_jacobians is None:
            statistics[..., Statistic.LP] = self.density.log_densities(points).reshape(shape)
        else:
            statistics[..., Statistic.LP] -= log_jacobians.reshape(shape)
        return points.reshape(*shape, -1), statistics

    def sample(
        self,
        geometries: Sequence[Geometry],
        points: np.ndarray,
        tunings: Sequence[Tuning],
        count: int,
        thin: int = 1,
        gradients: bool = True,
    ) -> Draws:
        """`count` draws from each chain that has a row in `points`, which are in the transform's coordinates."""
        first, chains = geometries[0], self.chains(geometries[0])
        if all(geometry is first for geometry in geometries):
            origins = first.unwarp(points)
        else:
            origins = np.vstack([geometry.unwarp(points[[k]]) for k, geometry in enumerate(geometries)])
        out = Draws.empty(len(points), count, first.transform.dim, gradients)
        work = count * thin * 2 ** min(tunings[0].usual_depth, 4) * first.transform.nanoseconds
        self.team.each(
            lambda k: chains[k].sample(geometries[k], origins[k], tunings[k], out.of(k), thin),
            range(len(points)),
            in_turn=work < _THREAD_NANOSECONDS,
        )
        return out

    def optimise(
        self, geometry: Geometry, starts: np.ndarray, limits: np.ndarray, stopping: Stopping
    ) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """For each start, what `lbfgs.optimise` gives: the optimum, two rows of squares, and the log density."""
        count, dim = starts.shape
        out, chains = (np.array(starts, order="C"), np.zeros((count, 2, dim)), np.empty(count)), self.chains(geometry)
        in_turn = 10 * count * geometry.transform.nanoseconds < _THREAD_NANOSECONDS
        parts = 1 if in_turn else min(WARMUP_CHAINS, count)

        def work(k: int) -> None:
            rows = slice(k * count // parts, (k + 1) * count // parts)
            chains[k].optimise(geometry, limits, stopping, tuple(array[rows] for array in out))

        self.team.each(work, range(parts), in_turn=in_turn)
        return out

    def along(self, geometry: Geometry, paths: np.ndarray, least: float | np.ndarray = -np.inf) -> np.ndarray:
        return self.chains(geometry)[0].along(geometry, paths, least)

    def along_each(self, geometry: Geometry, paths: np.ndarray) -> np.ndarray:
        """As `along`, with a path for each chain, side by side."""
        chains, work = self.chains(geometry), paths.shape[1] * geometry.transform.nanoseconds
        if work < _THREAD_NANOSECONDS:
            return self.along(geometry, paths)
        return np.vstack(self.team.each(lambda k: chains[k].along(geometry, paths[[k]], -np.inf), range(len(paths))))

    def evaluate(self, geometry: Geometry, points: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        return self.chains(geometry)[0].evaluate(geometry, points)
