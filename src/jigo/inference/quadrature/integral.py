"""Each coordinate's marginal as a grid. In two dimensions the other is integrated out, and both orders must agree."""

from __future__ import annotations

import numpy as np

from jigo.inference.quadrature.coordinates import coordinates
from jigo.inference.quadrature.rows import Rows
from jigo.marginals import Marginal
from jigo.marginals.grid import Grid
from jigo.marginals.stack import Stack
from jigo.messages import exact as say
from jigo.messages.errors import EvaluationError, ImproperError, NoAnswerError
from jigo.model.density import Density

_AGREEMENT = 1e-6  # of the two log normalisers
_MOST_POINTS = 3_000_000  # in one sweep, where a rejected point counts as ten
_BATCH = 2000  # lines at once, which bounds the memory


class Sweep:
    """The marginal of the coordinate `axis`, as `grid`. In two dimensions, each of its values has a line across it."""

    def __init__(self, density: Density, axis: int, earlier: Sweep | None = None) -> None:
        self.density, self.axis, self.coordinates = density, axis, coordinates(density)
        self.own, self.other = self.coordinates[axis], self.coordinates[axis - 1]
        self.floor, self.budget = -np.inf, float(_MOST_POINTS)
        self.lines: list[np.ndarray] = []  # for each: its value, log integral, peak, and whether it failed
        self.hints, hints = np.empty(0), np.empty(0)
        if earlier:
            self.hints = self.other.free(earlier.grid.quantile([0.001, 0.1, 0.5, 0.9, 0.999]))
            hints = self.own.value(earlier.crests())
        marginal = self._across if density.dim == 2 else lambda x: self.evaluate(self.own.free(x))
        self.grid = Grid.from_log_density(
            lambda x: marginal(x) - self.own.log_slope(x), *self.own[2:4], hints=hints, name=self.own.name
        )
        self.budget = np.inf
        if self.lines:
            self._require_resolved()

    def evaluate(self, *columns: np.ndarray) -> np.ndarray:
        """The log density where this coordinate and then the other have these values; zero density where undefined."""
        points = np.stack(np.broadcast_arrays(*columns[:: -1 if self.axis else 1]), axis=-1)
        values = self.density.log_densities(points) if points.size else np.empty(points.shape[:-1])
        self.budget -= values.size + 9 * np.isinf(values).sum()
        if self.budget < 0:
            raise NoAnswerError(say.TOO_ROUGH(limit=_MOST_POINTS))
        # Where a value has rounded onto a bound, a pole there gives +inf.
        return np.where(np.isfinite(values), values, -np.inf)

    def rows(self, u: np.ndarray, tolerance: float = 1e-8) -> Rows:
        def f(line: np.ndarray, across: np.ndarray) -> np.ndarray:
            return self.evaluate(u[line], across)

        return Rows(f, len(u), self.other.limits, self.hints, self.floor, tolerance)

    def _across(self, x: np.ndarray) -> np.ndarray:
        if len(x) > _BATCH:
            return np.concatenate([self._across(part) for part in np.array_split(x, 2)])
        rows = self.rows(self.own.free(x))
        if not self.lines and rows.rising.sum() > np.isfinite(rows.logs).sum() / 2:
            raise ImproperError(say.IMPROPER(name=self.other.name))
        failed = rows.rising | rows.blurred
        logs = np.where(failed, -np.inf, rows.logs)
        self.floor = max(self.floor, logs.max() - 1000)
        self.lines.append(np.c_[x, logs, rows.peak, failed])
        self._require_falling()
        # A rough figure will do far below the rest, where a gap would only draw the grid to look for its edge.
        return np.where(rows.logs < self.floor, rows.logs, logs)

    def _table(self) -> tuple[np.ndarray, ...]:
        """For the lines in order: u, the log integral, the peak, and whether it failed."""
        table = np.concatenate(self.lines)
        x, logs, peaks, failed = table[np.argsort(table[:, 0])].T
        return self.own.free(x), logs, peaks, failed > 0

    def _require_falling(self) -> None:
        """A ridge that is still gaining mass where floats can no longer follow it has no finite integral."""
        u, logs, _, failed = self._table()
        top = np.argmax(logs + self.own.is_free * np.log1p(np.abs(u)))
        beyond = failed[top + 1 :] if u[top] > 0 else failed[:top]
        if len(beyond) and beyond.all() and abs(u[top]) > (1e11 if self.own.is_free else 25):
            raise ImproperError(say.IMPROPER(name=self.own.name))

    def _require_resolved(self) -> None:
        """Lines that failed count as empty, which is safe only if the mass had died away before them."""
        u, logs, _, failed = self._table()
        spans = np.log(np.abs(u - self.grid.median())) if self.own.is_free else 0
        shares = logs + spans - self.grid.log_normaliser
        beside = (np.r_[failed[1:], False] | np.r_[False, failed[:-1]]) & ~failed
        if np.any(shares[beside] > -20):
            raise NoAnswerError(say.UNRESOLVED(names=self.own.name))

    def crests(self) -> np.ndarray:
        """The other coordinate at each mode of this one."""
        _, logs, peaks, _ = self._table()
        padded = np.r_[-np.inf, logs, -np.inf]
        tops = np.flatnonzero((logs > np.maximum(padded[:-2], padded[2:])) & (logs > logs.max() - 40))
        return peaks[tops[np.argsort(-logs[tops])[:8]]]


class Integral:
    """`log_normaliser` is the log of the integral of the density as the program states it."""

    def __init__(self, density: Density, sweeps: list[Sweep]) -> None:
        self.sweeps, self.log_normaliser = sweeps, sweeps[0].grid.log_normaliser
        self.marginals: dict[str, Marginal] = {one.own.element: one.grid for one in sweeps if one.own.element}
        for output in density.parameters:
            if output.constraint == "simplex" and output.shape == (2,):
                first = self.marginals.pop(f"{output.name}[1]")
                self.marginals[output.name] = Stack([first, first.affine(-1, 1)])

    @np.errstate(all="ignore")
    def draw(self, rng: np.random.Generator, count: int) -> np.ndarray:
        """Independent points on the unconstrained scale."""
        sweep = self.sweeps[0]
        first = sweep.own.inside(sweep.grid.rvs(count, rng))
        if len(self.sweeps) == 1:
            return first[:, None]
        parts = np.array_split(first, 1 + count // _BATCH)
        return np.c_[first, np.concatenate([sweep.rows(part, 1e-4).draw(rng) for part in parts])]


@np.errstate(all="ignore")
def integrate(density: Density) -> Integral:
    try:
        sweeps = [Sweep(density, 0)]
        if density.dim == 2:
            sweeps.append(Sweep(density, 1, sweeps[0]))
            if not _agree(sweeps):  # the second may have found a mode that the first can now be told of
                sweeps[0] = Sweep(density, 0, sweeps[1])
    except EvaluationError as error:
        raise NoAnswerError(say.SCAN_FAILED(cause=error)) from None
    if not _agree(sweeps):
        raise NoAnswerError(say.UNRESOLVED(names=", ".join(sweep.own.name for sweep in sweeps)))
    return Integral(density, sweeps)


def _agree(sweeps: list[Sweep]) -> bool:
    first, last = sweeps[0].grid.log_normaliser, sweeps[-1].grid.log_normaliser
    # Data near 10⁹ ± 1 leave the parameter itself only a few digits of its spread.
    ends = [sweep.grid.eti(0.5) for sweep in sweeps]
    grain = max((np.spacing(abs(low)) / (high - low) for low, high in ends if high > low), default=0)
    return bool(abs(first - last) < _AGREEMENT + 1e-14 * abs(first) + min(grain, 1e-3))
