"""One Gibbs chain: its memory, and the calls into the compiled updates."""

from __future__ import annotations

from collections.abc import Callable, Sequence

import numpy as np

from jigo.compiler.dsl import INTS, REALS, trace
from jigo.compiler.pipeline import compile_cached, once
from jigo.compiler.runtime.context import Context
from jigo.compiler.runtime.native import Native
from jigo.inference.gibbs import updates
from jigo.inference.gibbs.schedule import Step
from jigo.inference.gibbs.updates import Field, Update
from jigo.model.density import Density

# Shares of the warm-up. After the second and the third, slice steps turn to the axes of the draws so far.
_WINDOWS = (0.0, 0.2, 0.45, 0.85, 1.0)


@once
def _compiled_sweeps() -> Native:
    return compile_cached("gibbs sweeps", lambda: trace("sweeps", updates.sweeps, [INTS, INTS, *[REALS] * 4]))


@once
def _compiled(update: Callable[[Update], None]) -> Native:
    """Each kernel compiles when a model first needs it."""
    name = update.__name__
    return compile_cached(f"gibbs {name}", lambda: trace(name, lambda *own: update(Update(*own)), [INTS, REALS, REALS]))


class Chain:
    """A draw keeps the coordinates at the places `kept`, which include all those of slice steps."""

    def __init__(
        self, density: Density, steps: Sequence[Step], kept: np.ndarray, start: np.ndarray, context: Context
    ) -> None:
        self.density, self.context, self.q, self.trial = density, context, start.copy(), start.copy()
        self.steps = [step._replace(numbers=np.array(step.numbers, float, order="C")) for step in steps]
        self.records, self.plan = (
            np.zeros((len(steps), Field.SIZE), np.int64),
            np.r_[np.zeros(5, np.int64), len(kept), kept],
        )
        self.kept = kept
        self.sweeps, self.limits = _compiled_sweeps(), np.empty((density.dim, 2))
        for record, (update, places, numbers, order, limits, native, extra) in zip(
            self.records, self.steps, strict=True
        ):
            self.limits[places] = limits
            native = native or density.native
            fields = {
                Field.UPDATE: _compiled(update).address,
                Field.DENSITY: native.address,
                Field.STATE: native.state,
                Field.WEIGHTS: native.weights.ctypes.data,
                Field.TERMS: len(native.weights) + 1,
                Field.DIM: density.dim,
                Field.PLACES: places.ctypes.data,
                Field.COUNT: len(places),
                Field.ORDER: order,
                Field.NUMBERS: numbers.ctypes.data,
                Field.EXTRA: 0 if extra is None else extra.ctypes.data,
            }
            record[list(fields)] = list(fields.values())

    @property
    def sweeps_done(self) -> int:
        return int(self.plan[3])

    def run(self, out: np.ndarray, thin: int = 1) -> None:
        self.plan[:3] = len(self.records), len(out), thin
        self.sweeps(self.context, self.records, self.plan, self.limits, self.q, self.trial, out)
        if self.plan[4]:
            self.density.log_density(self.trial)  # raises the program's own error
            raise self.context.failure(int(self.plan[4]))

    def warm_up(self, iterations: int) -> np.ndarray:
        """Gives the draws of the second half."""
        windows = []
        self.records[:, Field.ADAPTING] = 1
        for window, length in enumerate(np.diff(np.multiply(_WINDOWS, iterations).astype(int))):
            self.run(points := np.empty((length, len(self.kept))))
            windows.append(points)
            for step in self.steps:
                if window in (1, 2) and step.update is updates.slices and length > 10:
                    _turn(step.numbers, points[:, np.searchsorted(self.kept, step.places)])
        self.records[:, [Field.ADAPTING, Field.FAILURES]] = 0
        return np.concatenate(windows)[iterations // 2 :]


@np.errstate(all="ignore")
def _turn(axes: np.ndarray, points: np.ndarray) -> None:
    """Set the rows to three times the symmetric root of the covariance, shrunk toward the rows that are there."""
    count, size = points.shape
    scores = np.linalg.solve(axes.T / 3, (points - points.mean(axis=0)).T).T
    if np.all(np.isfinite(sds := scores.std(axis=0)) & (sds > 0)):
        weight = count / (count + size**2 / 8)
        values, vectors = np.linalg.eigh(
            weight * (scores / sds).T @ (scores / sds) / count + (1 - weight) * np.eye(size)
        )
        axes[:] = (vectors * np.sqrt(values)) @ vectors.T * sds @ axes
