"""The ranks of simulation-based calibration, as the difference of their ECDF from the uniform."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

import numpy as np

from jigo.marginals.arguments import check_mass
from jigo.messages import plots as say
from jigo.messages.errors import NoAnswerError, UsageError
from jigo.present.plots.canvas import Band, Canvas
from jigo.present.plots.style import BLUE, GREY, ORANGE, RULE
from jigo.workflow.uniformity import binomial_tails

MOST_PANELS = 12
_MOST_POINTS = 100  # at which the ECDF is taken
_SIMULATIONS = 4000


def rank_ecdf(
    canvas: Canvas, ranks: Mapping[str, Any], most: int, *, prob: float = 0.95, gamma: float | None = None
) -> None:
    """`ranks` are whole numbers from 0 to `most`. Uniform ones stay wholly inside the band with probability `prob`.

    The band is made of pointwise binomial intervals, each of which leaves out `gamma` (Säilynoja et al. 2022).
    Of too many quantities, those that stray furthest are shown.
    """
    if not ranks:
        raise NoAnswerError(say.NOTHING)
    cuts = np.unique(np.linspace(0, most + 1, min(most + 1, _MOST_POINTS) + 1).round())
    z, prob, curves = cuts / (most + 1), check_mass(prob), {}
    for name, given in ranks.items():
        values = np.sort(np.asarray(given, float), axis=None)
        if not len(values) or not 0 <= values[0] <= values[-1] <= most:
            raise UsageError(say.BAD_RANKS(name=name, most=most))
        curves[name] = np.searchsorted(values, cuts), len(values)
    shown = list(curves)
    if len(shown) > (room := canvas.room(MOST_PANELS)):
        worst = sorted(shown, key=lambda name: binomial_tails(*curves[name], z).min())[:room]
        canvas.note(say.SOME_SHOWN(shown=room, total=len(shown)))
        shown = [name for name in shown if name in worst]
    bands = {total: band(total, z, prob, gamma) for total in {curves[name][1] for name in shown}}
    axes = canvas.panels(Band(len(shown), 3, 1.6 if len(shown) > 1 else 2.3))
    for place, (ax, name) in enumerate(zip(axes, shown, strict=True)):
        counts, total = curves[name]
        low, high = bands[total]
        area = ax.fill_between(z, low / total - z, high / total - z, color=RULE, linewidth=0)
        ax.axhline(0, color=GREY, linewidth=0.5)
        canvas.key(say.RANKS, ax.plot(z, counts / total - z, color=BLUE, linewidth=1.1, gid="ecdf")[0])
        canvas.key(say.SIMULTANEOUS(percent=100 * prob), area)
        outside = (counts < low) | (counts > high)
        ax.plot(z[outside], (counts / total - z)[outside], "o", color=ORANGE, markersize=1.8, gid="outside")
        ax.set(xlim=(0, 1), xticks=[0, 0.5, 1])
        last = place >= len(shown) - 3
        canvas.label(ax, x=say.FRACTIONAL_RANK if last else "", title=name)
    canvas.label(axes[0], y=say.ECDF_DIFFERENCE)


def band(total: int, z: np.ndarray, prob: float, gamma: float | None = None) -> tuple[np.ndarray, np.ndarray]:
    """The least and the greatest count allowed below each share z, which runs from 0 to 1."""
    tails = binomial_tails(np.arange(total + 1)[:, None], total, z)
    if gamma is None:
        counts = np.random.default_rng(0).multinomial(total, np.diff(z), _SIMULATIONS).cumsum(axis=1)
        gamma = np.quantile(tails[counts, np.arange(1, len(z))].min(axis=1), 1 - prob, method="lower")
    allowed = tails >= gamma
    return allowed.argmax(axis=0), total - allowed[::-1].argmax(axis=0)
