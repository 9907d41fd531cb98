"""The settings that a user may give the sampler, under CmdStanPy's names."""

from __future__ import annotations

import math
import numbers
from dataclasses import dataclass

from jigo.data.spelling import listing
from jigo.inference.nuts.layout import MOST_DEPTH
from jigo.messages.errors import UsageError

METRICS = ("diag_e", "dense_e")


@dataclass(frozen=True)
class Options:
    """None leaves the choice to the warm-up."""

    iter_warmup: int | None = None
    adapt_delta: float | None = None
    max_treedepth: int = 10
    thin: int = 1
    metric: str | None = None
    step_size: float | None = None

    def __post_init__(self) -> None:
        if self.iter_warmup is not None:
            _require_whole("iter_warmup", self.iter_warmup, 0, 10**7)
        _require_whole("max_treedepth", self.max_treedepth, 1, MOST_DEPTH)
        _require_whole("thin", self.thin, 1, 10**7)
        _require_below("adapt_delta", self.adapt_delta, 1)
        _require_below("step_size", self.step_size, math.inf)
        if self.metric is not None and not (isinstance(self.metric, str) and self.metric in METRICS):
            raise UsageError(f"metric must be one of {listing(METRICS)}, or left out; not {self.metric!r:.40}.")


def _require_whole(name: str, value: object, least: int, most: int) -> None:
    if isinstance(value, bool) or not isinstance(value, numbers.Integral) or not least <= int(value) <= most:
        raise UsageError(f"{name} must be a whole number from {least} to {most:,}, not {value!r:.40}.")


def _require_below(name: str, value: object, limit: float) -> None:
    if value is not None and (
        isinstance(value, bool) or not isinstance(value, numbers.Real) or not 0 < float(value) < limit
    ):
        span = "above 0" if limit == math.inf else f"between 0 and {limit}"
        raise UsageError(f"{name} must be a number {span}, not {value!r:.40}.")
