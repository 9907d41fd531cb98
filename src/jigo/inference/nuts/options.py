"""The settings that a user may give the sampler, under CmdStanPy's names."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from jigo.data.options import optional_choice, optional_positive, whole_number
from jigo.inference.nuts.layout import MOST_DEPTH
from jigo.inference.nuts.metric import Metric, covariance_metric
from jigo.messages import sampler as say
from jigo.messages.errors import UsageError

METRICS = ("diag_e", "dense_e", "unit_e")
_USUAL_DEPTH, _FURTHER_DEPTH = 10, 12  # Stan's limit, and the one that its users try next


@dataclass(frozen=True)
class Options:
    """None leaves the choice to the sampler. `step_size` and `inv_metric` may be lists with one for each chain.

    `inv_metric` is on Stan's unconstrained scale, and serves only where there is no warm-up.
    """

    iter_warmup: int | None = None
    adapt_delta: float | None = None
    max_treedepth: int | None = None
    thin: int = 1
    metric: str | None = None
    step_size: float | Sequence[float] | None = None
    extra_gradients: int | None = None
    inv_metric: np.ndarray | Sequence[np.ndarray] | None = None
    save_warmup: bool = False

    def __post_init__(self) -> None:
        if self.iter_warmup is not None:
            whole_number("iter_warmup", self.iter_warmup, 0, 10**7)
        if self.max_treedepth is not None:
            whole_number("max_treedepth", self.max_treedepth, 1, MOST_DEPTH)
        if self.extra_gradients is not None:
            whole_number("extra_gradients", self.extra_gradients, 0, 10**15)
        whole_number("thin", self.thin, 1, 10**7)
        optional_positive("adapt_delta", self.adapt_delta, 1)
        for step in self.step_size if isinstance(self.step_size, (list, tuple)) else [self.step_size]:
            optional_positive("step_size", step)
        optional_choice("metric", self.metric, METRICS)

    @property
    def depth(self) -> int:
        """The limit on a tree's depth at first."""
        return self.max_treedepth or _USUAL_DEPTH

    @property
    def deepest(self) -> int:
        """The limit to which that may be raised unasked."""
        return self.max_treedepth or _FURTHER_DEPTH

    def step_sizes(self, chains: int, default: float) -> np.ndarray:
        if isinstance(self.step_size, (list, tuple)) and len(self.step_size) != chains:
            raise UsageError(say.ONE_FOR_EACH_CHAIN(name="step_size", count=len(self.step_size), chains=chains))
        return np.resize(np.array(self.step_size or default, float), chains)

    def metrics(self, chains: int, dim: int) -> list[Metric]:
        given = np.ones(dim) if self.inv_metric is None else self.inv_metric
        each = list(given) if isinstance(given, (list, tuple)) else [given] * chains
        if len(each) != chains:
            raise UsageError(say.ONE_FOR_EACH_CHAIN(name="inv_metric", count=len(each), chains=chains))
        return [_checked_metric(np.asarray(matrix, float), dim) for matrix in each]


def _checked_metric(matrix: np.ndarray, dim: int) -> Metric:
    is_shaped = matrix.shape in ((dim,), (dim, dim)) and np.isfinite(matrix).all() and np.allclose(matrix, matrix.T)
    if is_shaped and (matrix.diagonal() if matrix.ndim == 2 else matrix).min() > 0:
        with np.errstate(invalid="ignore"):
            metric = covariance_metric(matrix)
        if (metric.stretch > 0).all():
            return metric
    raise UsageError(say.BAD_METRIC(dim=dim))
