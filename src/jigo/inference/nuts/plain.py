"""Stan's own adaptation: its coordinates, its windows, a diagonal metric from variances, and trees that always turn.

It is slower than `warmup.py` on most posteriors, but it assumes nothing of them, so it is the fallback.
"""

from __future__ import annotations

import numpy as np

from jigo.inference.nuts.chain import Geometry, Tuning
from jigo.inference.nuts.constants import STAN_WINDOWS
from jigo.inference.nuts.ensemble import Ensemble
from jigo.inference.nuts.metric import Metric
from jigo.inference.nuts.transform import Identity, converted
from jigo.inference.nuts.warmup import Abandon, Adaptation, refuse_if_runaway, sample_window, try_step_size


def plain_warm_up(
    ensemble: Ensemble, state: Adaptation, windows: tuple[int, ...] = STAN_WINDOWS, abandon: Abandon | None = None
) -> Adaptation | None:
    """From where `state` has its chains. Unlike Stan's, the chains pool their variances."""
    transform = Identity(ensemble.density)
    points = converted(state.points, state.geometry.transform, transform, ensemble.generator)
    state = state._replace(points=points, is_plain=True, pooled=None)
    state = state.with_geometry(Geometry(transform, Metric(np.ones(transform.dim))))
    for window, length in enumerate(windows[:-1]):
        tuning = Tuning(0, state.target, gain=2.5, curvature=0, usual_depth=state.most_depth)
        state, draws = sample_window(ensemble, state, length, tuning)
        refuse_if_runaway(ensemble, transform, state.points)
        if abandon and abandon(state):
            return None
        if window:
            count = draws.points[..., 0].size
            variances = (count * draws.points.var(axis=1, ddof=1).mean(axis=0) + 5e-3) / (count + 5)  # Stan's shrinkage
            state = state.with_geometry(Geometry(transform, Metric(np.sqrt(variances))))._replace(pooled=draws)
    return try_step_size(ensemble, state, windows[-1])
