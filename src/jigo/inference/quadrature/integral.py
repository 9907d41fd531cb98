"""The integral and every marginal, from a sweep of each coordinate. In two dimensions the sweeps must agree."""

from __future__ import annotations

import contextlib
from collections.abc import Iterator

import numpy as np

from jigo.inference.quadrature.charts import further_charts, plain_charts
from jigo.inference.quadrature.conditional import conditional_quantiles
from jigo.inference.quadrature.sweep import Sweep
from jigo.marginals import Marginal
from jigo.messages import exact as say
from jigo.messages.errors import EvaluationError, NoAnswerError
from jigo.model.density import Density

_AGREEMENT = 1e-6  # of the two log normalisers
_LANDMARKS = 60


class Integral:
    """`log_normaliser` is the log of the integral of the density as the program states it."""

    def __init__(self, density: Density, sweeps: list[Sweep]) -> None:
        self.sweeps, self.log_normaliser = sweeps, sweeps[0].grid.log_normaliser
        self.marginals: dict[str, Marginal] = {s.own.element: s.grid for s in sweeps if s.own.element}
        for output in density.parameters:
            if output.constraint == "simplex" and output.shape == (2,):
                self.marginals[f"{output.name}[2]"] = self.marginals[f"{output.name}[1]"].affine(-1, 1)
            if output.constraint == "corr_matrix" and output.shape == (2, 2):
                self.marginals[f"{output.name}[1,2]"] = self.marginals[f"{output.name}[2,1]"]

    @np.errstate(all="ignore")
    def landmarks(self) -> np.ndarray:
        """Points at even shares of the first coordinate's mass; in two dimensions, the nearest lines' peaks."""
        sweep = self.sweeps[0]
        x, weights = sweep.grid.nodes()
        order = np.argsort(x)
        first = sweep.own.inside(
            np.interp((np.arange(_LANDMARKS) + 0.5) / _LANDMARKS, weights[order].cumsum(), x[order])
        )
        return sweep.ridge(first) if sweep.lines else first[:, None]

    @np.errstate(all="ignore")
    def draw(self, rng: np.random.Generator, count: int) -> np.ndarray:
        """Independent points on the unconstrained scale."""
        sweep = self.sweeps[0]
        first = sweep.own.inside(sweep.grid.rvs(count, rng))
        if len(self.sweeps) == 1:
            return first[:, None]
        return np.c_[first, conditional_quantiles(sweep, first, rng.random(count))]


@np.errstate(all="ignore")
def integrate(density: Density, most_points: float) -> Integral:
    charts = plain_charts(density)
    try:
        sweeps = [Sweep(density, charts[0], most_points)]
        if density.dim == 2:
            sweeps.append(Sweep(density, charts[1], most_points, *sweeps[0].advice()))
            if not _agree(*sweeps):  # the second may have found a mode that the first can now be told of
                sweeps[0] = Sweep(density, charts[0], most_points, *sweeps[1].advice())
            if not _agree(*sweeps):
                raise NoAnswerError(say.UNRESOLVED(names=", ".join(sweep.own.name for sweep in sweeps)))
            sweeps += _further_sweeps(density, Integral(density, sweeps))
    except EvaluationError as error:
        raise NoAnswerError(say.SCAN_FAILED(cause=error.message)) from None
    return Integral(density, sweeps)


def _further_sweeps(density: Density, integral: Integral) -> Iterator[Sweep]:
    """A few draws show where to look. An element whose sweep fails is summarised from draws, like any other value."""
    first = integral.sweeps[0]
    for chart in further_charts(density):
        points = integral.draw(np.random.default_rng(0), 12)
        values = density.constrain(points, transformed=False)[chart.own.name.partition("[")[0]]
        with contextlib.suppress(NoAnswerError):
            if _agree(first, sweep := Sweep(density, chart, first.most_points, values.ravel(), points[:, 0])):
                yield sweep


def _agree(first: Sweep, second: Sweep) -> bool:
    # Data near 10⁹ ± 1 leave the parameter itself only a few digits of its spread.
    ends = [sweep.grid.eti(0.5) for sweep in (first, second)]
    grain = max((np.spacing(abs(low)) / (high - low) for low, high in ends if high > low), default=0)
    gap = abs(first.grid.log_normaliser - second.grid.log_normaliser)
    return bool(gap < _AGREEMENT + 1e-14 * abs(first.grid.log_normaliser) + min(grain, 1e-3))
