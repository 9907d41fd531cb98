"""Every inference method on one posterior, each timed and measured against the most exact answer."""

from __future__ import annotations

import math
import time
from collections.abc import Callable, Mapping, Sequence
from typing import NamedTuple

import numpy as np

from jigo.messages.errors import ImproperError, LimitError, NoAnswerError
from jigo.messages.text import joined
from jigo.posterior import PARAMETERS, Posterior

# From the most exact to the least.
ORDER = ("exact", "quadrature", "nuts", "gibbs", "metropolis", "variational", "laplace")
_QUICK = 1.0  # seconds; a shorter run is timed again, free of imports and compilation


class Run(NamedTuple):
    posterior: Posterior
    seconds: float


class Measures(NamedTuple):
    """One method's figures for the elements of a variable. Errors are in the reference's standard deviations."""

    mean: np.ndarray
    sd: np.ndarray
    low: np.ndarray  # the ends of the equal-tailed interval
    high: np.ndarray
    mean_error: np.ndarray
    sd_ratio: np.ndarray
    ess_per_second: np.ndarray


class Comparison:
    """`runs` holds the methods that apply, and `refusals` the reason for each of the others."""

    def __init__(self, methods: Mapping[str, Callable[[], Posterior]]) -> None:
        self.runs: dict[str, Run] = {}
        self.refusals: dict[str, str] = {}
        for name in sorted(methods, key=ORDER.index):
            try:
                first = _timed(methods[name])
                self.runs[name] = _timed(methods[name]) if first.seconds < _QUICK else first
            except ImproperError:
                raise
            except (NoAnswerError, LimitError) as error:
                self.refusals[name] = error.message
        if not self.runs:
            raise NoAnswerError(joined(self.refusals.values(), "\n"))
        # A sampler with no warnings is a better reference than one with some; an approximation never is.
        sound = (name for name, run in self.runs.items() if run.posterior.is_markov and not run.posterior.warnings)
        best = next(iter(self.runs))
        self.reference = next(sound, best) if self.runs[best].posterior.is_markov else best

    def parameters(self) -> Sequence[str]:
        variables = self.runs[self.reference].posterior.variables
        return [name for name, variable in variables.items() if variable.block == PARAMETERS] or list(variables)

    @np.errstate(all="ignore")
    def measures(self, method: str, name: str, prob: float) -> Measures:
        """Only Markov chains have an ESS: an approximation's draws are independent, but not of the posterior."""
        posterior, seconds = self.runs[method]
        own, reference = posterior.marginal(name), self.runs[self.reference].posterior.marginal(name)
        mean, sd = own.mean(), own.sd()
        unit = np.nan if method == self.reference else reference.sd()
        unit = np.where(np.isfinite(unit) & (unit > 0), unit, np.nan)
        ess = posterior.convergence(name).ess_bulk if posterior.is_markov else np.full(np.shape(mean), math.nan)
        figures = mean, sd, *own.eti(prob), (mean - reference.mean()) / unit, sd / unit, ess / seconds
        return Measures(*map(np.ravel, figures))


def _timed(method: Callable[[], Posterior]) -> Run:
    start = time.perf_counter()
    return Run(method(), time.perf_counter() - start)
