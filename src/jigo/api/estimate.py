"""What `mle()` and `map()` return, and the share of it that a summary shows."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping
from typing import TYPE_CHECKING

import numpy as np

from jigo.inference.optimise.estimates import Optimum, estimate
from jigo.inference.optimise.objective import Budget
from jigo.messages import estimates as say
from jigo.messages.errors import JigoError, LimitError, NoAnswerError
from jigo.messages.text import translate

if TYPE_CHECKING:
    from jigo.marginals import Interval
    from jigo.model.density import Density
    from jigo.posterior import Posterior
    from jigo.present.table import Table

Value = float | np.ndarray
Reader = Callable[[str], np.ndarray | None]  # from a variable's name to its estimate, if it has one
# A summary spends on each estimate at most a small part of what a sampler spends.
_SUMMARY_DIMENSIONS, _SUMMARY_BUDGET = 100, Budget(gradients=5000, seconds=2.0)


class Estimate:
    """A value for each variable, named as in a fit: "beta", "beta[2]" or "a[Osaka]"; or for a Stan expression."""

    def __init__(self, optimum: Optimum, lang: str = "en") -> None:
        self.optimum, self.lang = optimum, lang

    def __getitem__(self, name: str) -> Value:
        variable, index = self.optimum.resolve(name)
        return _plain(self.optimum.value(variable.name)[index])

    def __iter__(self) -> Iterator[str]:
        return iter(self.optimum.names)

    def keys(self) -> list[str]:
        """The variables' names, so that `dict(estimate)` holds every value and can serve as `inits`."""
        return list(self)

    @property
    def log_density(self) -> float:
        """The maximum itself, with all constants and no Jacobian: for an MLE, the log likelihood."""
        return float(self.optimum.mode.value)

    @property
    def warnings(self) -> tuple[str, ...]:
        """Doubts about the search, such as separate maxima of equal height."""
        return tuple(translate(warning, self.lang) for warning in self.optimum.warnings)

    def se(self, name: str) -> Value:
        """The standard error from the observed information. NaN on a boundary or at a kink."""
        variable, index = self._likelihood().resolve(name)
        return _plain(self.optimum.standard_error(variable.name)[index])

    def ci(self, name: str, prob: float = 0.95, method: str = "wald") -> Interval:
        """A confidence interval: "wald" or "profile", or for a proportion "wilson" or "clopper-pearson".

        Under "wald", a monotone function of a linear predictor, such as an odds ratio, gets the predictor's interval
        with its ends transformed. Any other function of the parameters is profiled.
        """
        from jigo.inference.optimise.intervals import interval
        from jigo.marginals import Interval

        ends = interval(self._likelihood(), *self.optimum.resolve(name), prob, method)
        low, high = ends.limits
        if np.isnan(ends.limits.reshape(2, -1)[:, ends.profiled]).any():
            raise NoAnswerError(say.NO_PROFILE(name=name))
        if low.size and np.isnan(low).all():
            raise NoAnswerError(say.NO_ERROR + say.FOR_A_PROPORTION)
        return Interval(_plain(low), _plain(high))

    def summary(self, *names: str, prob: float = 0.95, method: str = "wald", lang: str | None = None) -> Table:
        """The estimates and, for an MLE, standard errors and confidence intervals by `method`."""
        from jigo.present.estimates import estimates_table

        return estimates_table([self.optimum], names, prob, method, (), lang or self.lang)

    def __repr__(self) -> str:
        return self.summary().to_text()

    def _repr_html_(self) -> str:
        return self.summary().to_html()

    def _likelihood(self) -> Optimum:
        if self.optimum.kind != "mle":
            raise NoAnswerError(say.MAP_HAS_NO_ERROR)
        return self.optimum


def _plain(values: np.ndarray) -> Value:
    return np.array(values) if np.ndim(values) else float(values)


def estimate_for(
    density: Density,
    posterior: Posterior,
    optima: dict[str, Optimum],
    kind: str,
    stated: Mapping[int | str, str] | None,
) -> Optimum:
    """`optima` keeps those that were found with no stated roles."""
    if stated is not None:
        return estimate(kind, density, posterior, stated)
    if kind not in optima:
        optima[kind] = estimate(kind, density, posterior)
    return optima[kind]


def summary_points(
    density: Density, posterior: Posterior, optima: dict[str, Optimum]
) -> tuple[dict[str, Reader], list[str]]:
    """The summary's columns of estimates, and notes that say why one is empty."""
    points, notes = dict[str, Reader](), list[str]()
    # A hierarchy has no MLE, and its joint mode says more about how it was written than about the posterior.
    is_wanted = density.dim and not density.has_integers and not density.model.roles().latents
    for kind in say.NAMES:
        points[kind] = lambda _: None
        if not is_wanted:
            continue
        try:
            if kind not in optima and density.dim > _SUMMARY_DIMENSIONS:
                raise LimitError(say.TOO_MUCH_WORK)
            optimum = optima.get(kind) or estimate(kind, density, posterior, budget=_SUMMARY_BUDGET)
        except LimitError:
            notes.append(say.LEFT_OUT(estimate=say.NAMES[kind], kind=kind))
        except JigoError as error:
            notes.append(error.message)
        else:
            optima[kind], points[kind] = optimum, _reader(optimum)
            notes += optimum.warnings
    return points, notes


def _reader(optimum: Optimum) -> Reader:
    def read(name: str) -> np.ndarray | None:
        try:
            return optimum.value(name)
        except JigoError:
            return None

    return read
