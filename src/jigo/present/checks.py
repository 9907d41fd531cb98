"""Statistics of the observed outcomes beside those of predicted ones."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, Any

import numpy as np

from jigo.data.spelling import listing
from jigo.messages import results
from jigo.messages import simulation as say
from jigo.messages.errors import UsageError
from jigo.present.columns import Column
from jigo.present.table import Table

if TYPE_CHECKING:
    from matplotlib.figure import Figure

Statistic = str | Callable[[np.ndarray], Any]
# Each takes a row of values for each data set.
_NAMED: dict[str, Callable[[np.ndarray], np.ndarray]] = {
    "mean": lambda rows: rows.mean(axis=1),
    "sd": lambda rows: rows.std(axis=1, ddof=min(rows.shape[1] - 1, 1)),
    "median": lambda rows: np.median(rows, axis=1),
    "min": lambda rows: rows.min(axis=1),
    "max": lambda rows: rows.max(axis=1),
    "zeros": lambda rows: (rows == 0).mean(axis=1),
}
_SELDOM = 0.01
_PART_VALUES = 2**18


def _values(statistic: Statistic, sets: np.ndarray, drawn: np.ndarray) -> np.ndarray:
    if isinstance(statistic, str) and statistic in _NAMED:
        parts = np.array_split(sets.reshape(len(sets), -1), min(1 + sets.size // _PART_VALUES, len(sets)))
        return np.concatenate([_NAMED[statistic](rows if drawn.all() else rows[:, drawn.ravel()]) for rows in parts])
    if not callable(statistic):
        raise UsageError(results.BAD_STATISTIC(names=listing(_NAMED), statistic=statistic))
    values = np.array([statistic(rows) for rows in sets], float)
    if values.ndim != 1:
        raise UsageError(results.STATISTIC_NOT_SCALAR)
    return values


class Checks(Table):
    """A row for each statistic. `replicated` holds its value in every predicted data set, and `p_value` the first's."""

    @np.errstate(all="ignore")  # a vague prior predicts numbers whose squares overflow
    def __init__(
        self,
        name: str,
        observed: np.ndarray,
        predicted: np.ndarray,
        drawn: np.ndarray,
        statistics: Sequence[Statistic],
        lang: str,
    ) -> None:
        usual = ("mean", "sd", "min", "max") if drawn.sum() > 1 else ("mean",)
        statistics = statistics or (*usual, *["zeros"] * (observed.dtype.kind == "i" and len(usual) > 1))
        sets = predicted.reshape(-1, *observed.shape)
        has_failed = np.isnan(sets.reshape(len(sets), -1)[:, drawn.argmax()])
        sets = sets[~has_failed] if has_failed.any() else sets
        seen = np.concatenate([_values(statistic, observed[None], drawn) for statistic in statistics])
        values = np.array([_values(statistic, sets, drawn) for statistic in statistics], float)
        labels = [
            say.STATISTICS[statistic] if isinstance(statistic, str) else getattr(statistic, "__name__", "statistic")
            for statistic in statistics
        ]
        above, below = (values >= seen[:, None]).mean(axis=1), (values <= seen[:, None]).mean(axis=1)
        above[np.isnan(seen) | np.isnan(values).any(axis=1)] = np.nan
        low, middle, high = np.quantile(values, [0.025, 0.5, 0.975], axis=1)
        error = (high - low) / 200
        columns = [
            Column.text("statistic", say.STATISTIC, labels),
            Column.numbers("observed", say.OBSERVED, seen, error),
            Column.numbers("median", say.PREDICTED, middle, error),
            Column.intervals("eti", say.PREDICTED_INTERVAL, [(low, high)], error),
            Column.numbers("p_value", say.P_VALUE, above, spec=".3f"),
        ]
        # The observed data set counts as one more, as in a permutation test, so a few sets alone prove nothing.
        notes = [
            sentence(statistic=label)
            for label, reaching, within in zip(labels, above, below, strict=True)
            for sentence, share in ((results.PREDICTS_LESS, reaching), (results.PREDICTS_MORE, within))
            if not np.isnan(reaching) and (share * len(sets) + 1) / (len(sets) + 1) < _SELDOM
        ]
        super().__init__(columns, title=say.CHECK_TITLE(name=name), notes=notes, lang=lang)
        self.replicated, self.p_value = dict(zip(map(str, labels), values, strict=True)), float(above[0])
        self.plotted = labels, list(values), seen

    def plot(self, *, lang: str | None = None, **options: Any) -> Figure:
        """Each statistic's predictive distribution, with its observed value. It takes `ax` and `file`."""
        from jigo.present.plots import predictive, render

        return render(predictive.statistics, *self.plotted, lang=lang or self.lang, **options)
