"""The settings that a user may give the sampler, under CmdStanPy's names."""

from __future__ import annotations

from dataclasses import dataclass

from jigo.data.options import optional_choice, optional_positive, whole_number
from jigo.inference.nuts.layout import MOST_DEPTH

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
            whole_number("iter_warmup", self.iter_warmup, 0, 10**7)
        whole_number("max_treedepth", self.max_treedepth, 1, MOST_DEPTH)
        whole_number("thin", self.thin, 1, 10**7)
        optional_positive("adapt_delta", self.adapt_delta, 1)
        optional_positive("step_size", self.step_size)
        optional_choice("metric", self.metric, METRICS)
