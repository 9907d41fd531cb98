"""The value that every inference method returns."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, fields
from typing import Any

import numpy as np

from jigo.messages.errors import NoAnswerError
from jigo.posterior.variables import Index, Variable, resolve

# Draws now, or a function that makes them when first asked. One function may serve several variables
# (a whole block, say) by returning a mapping of them all: it is then called once.
Draws = np.ndarray | Callable[[], np.ndarray | Mapping[str, np.ndarray]]
MARKOV_METHODS = ("nuts", "gibbs", "metropolis")


@dataclass(frozen=True, eq=False)
class SamplerStats:
    """What a sampler recorded, each of shape (chains, draws); `step_size` may be (chains,)."""

    lp: np.ndarray | None = None
    divergent: np.ndarray | None = None
    energy: np.ndarray | None = None
    tree_depth: np.ndarray | None = None
    steps: np.ndarray | None = None
    step_size: np.ndarray | None = None
    acceptance: np.ndarray | None = None

    def recorded(self) -> dict[str, np.ndarray]:
        """The statistics that are present, by name."""
        return {one.name: np.asarray(value) for one in fields(self) if (value := getattr(self, one.name)) is not None}


class Posterior:
    """Draws, exact marginals where there are any, and the record of how they were made.

    `draws` maps each variable's name to (chains, draws, *shape); `unconstrained` is (chains, draws, dim).
    `exact` maps a variable (`beta`) or an element (`beta[2]`) to its marginal from jigo.marginals.
    `settings` and `details` hold JSON values; diagnostics read `max_treedepth` and `adapt_delta` from `settings`.
    `warnings` are the method's own; the attribute of that name adds those of the diagnostics.
    """

    def __init__(
        self,
        method: str,
        variables: Iterable[Variable],
        draws: Mapping[str, Draws],
        *,
        unconstrained: np.ndarray | Callable[[], np.ndarray] | None = None,
        exact: Mapping[str, Any] | None = None,
        stats: SamplerStats | None = None,
        seed: int | None = None,
        settings: Mapping[str, Any] | None = None,
        log_evidence: float | None = None,
        details: Mapping[str, Any] | None = None,
        warnings: Iterable[str] = (),
    ) -> None:
        self.method = method
        self.variables = {variable.name: variable for variable in variables}
        self.exact = dict(exact or {})
        self.stats = stats or SamplerStats()
        self.seed = seed
        self.settings = dict(settings or {})
        self.log_evidence = log_evidence
        self.details = dict(details or {})
        self.method_warnings = tuple(warnings)
        self._draws = dict(draws)
        self._unconstrained = unconstrained

    def __repr__(self) -> str:
        return f"<Posterior by {self.method}: {', '.join(self.variables)}>"

    @property
    def is_markov(self) -> bool:
        """Whether the draws form Markov chains, so that R-hat and ESS apply; other methods draw independently."""
        return self.method in MARKOV_METHODS

    def resolve(self, name: str) -> tuple[Variable, Index]:
        """The variable and 0-based index that `name` stands for: `L`, `L[2]`, `L[2,1]` or `a[Osaka]`."""
        return resolve(self.variables, name)

    def draws(self, name: str) -> np.ndarray:
        """The draws of a variable or a part of it: a read-only (chains, draws, *shape)."""
        variable, index = self.resolve(name)
        source = self._draws.get(variable.name)
        if source is None:
            raise NoAnswerError(f"This fit holds no draws of {variable.name}.")
        if callable(source):
            made = source()
            self._draws.update(made if isinstance(made, Mapping) else {variable.name: made})
        array = np.asarray(self._draws[variable.name], dtype=np.int64 if variable.integer else np.float64)
        self._draws[variable.name] = array
        view = array[(slice(None), slice(None), *index)]
        view.flags.writeable = False
        return view

    @property
    def unconstrained(self) -> np.ndarray | None:
        """The draws of Stan's unconstrained vector, (chains, draws, dim)."""
        if callable(self._unconstrained):
            self._unconstrained = self._unconstrained()
        return self._unconstrained

    @property
    def shape(self) -> tuple[int, int]:
        """The number of chains, and of draws in each."""
        made = [*self.stats.recorded().values(), self._unconstrained, *self._draws.values()]
        array = next((one for one in made if isinstance(one, np.ndarray) and one.ndim > 1), None)
        if array is None:
            array = self.draws(next(iter(self._draws))) if self._draws else np.empty((0, 0))
        return array.shape[0], array.shape[1]

    @property
    def warnings(self) -> tuple[str, ...]:
        """The method's own warnings, then those of the diagnostics. Empty for a sound fit."""
        return self.method_warnings
