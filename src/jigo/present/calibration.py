"""The table and the verdict of simulation-based calibration."""

from __future__ import annotations

import math
from collections.abc import Iterable
from typing import TYPE_CHECKING, Any

import numpy as np

from jigo.data.spelling import listing
from jigo.messages import calibration as say
from jigo.messages.many import reason
from jigo.messages.text import Text, translate
from jigo.present.columns import Column
from jigo.present.table import Table
from jigo.workflow.calibration import FALSE_ALARM, MOST_RANK, Ranks

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_PERCENT, _BINS = 90, 10
# A shift of b sds moves the ranks' normal scores by b sqrt(n) errors; at this many, the test fails 6 times in 7.
_ERRORS_SEEN = 5


class Calibration(Table):
    """A row for each quantity. `passed` is the verdict, `failed` names the quantities, and `ranks` run from 0 to 99."""

    def __init__(self, found: Ranks, seed: int, notes: Iterable[str], warnings: Iterable[str], lang: str) -> None:
        self._found, self.ranks, self.false_alarm = found, found.ranks, FALSE_ALARM
        ranks, fails = np.array(list(found.ranks.values())), found.p_values <= found.threshold
        self.failed = tuple(name for name, fail in zip(found.ranks, fails, strict=True) if fail)
        self.passed = not self.failed
        shares = (ranks + 0.5) / (MOST_RANK + 1)
        covered = (abs(shares - 0.5) < _PERCENT / 200).mean(axis=1)
        verdicts = [_fault(ranks) if fail else say.UNIFORM for ranks, fail in zip(shares, fails, strict=True)]
        heights = np.array([np.bincount((ranks * _BINS).astype(int), minlength=_BINS) for ranks in shares])
        columns = [
            Column.text("quantity", say.QUANTITY, found.ranks),
            Column.bars(say.RANKS, heights),
            Column.numbers("mean_rank", say.MEAN_RANK, shares.mean(axis=1), spec=".3f"),
            Column.numbers("coverage", say.COVERAGE(percent=_PERCENT), covered, spec=".1%"),
            Column.numbers("p_value", say.P_VALUE, found.p_values, spec=".2g"),
            Column.text("verdict", say.VERDICT, verdicts),
        ]
        notes, warnings = [say.RULE(threshold=found.threshold, alarm=FALSE_ALARM), *notes], list(warnings)
        if self.passed:
            notes[:0] = [say.PASSED, say.POWER(bias=_ERRORS_SEEN / math.sqrt(found.count))]
        else:
            names = (listing(translate(name, language) for name in self.failed) for language in ("en", "ja"))
            warnings.insert(0, say.FAILED(names=Text(*names)))
        if found.warned:
            notes.append(say.WARNED(count=len(found.warned), first=found.warned[0]))
        if failures := found.failures:
            total = found.count + len(failures)
            warnings.append(say.LEFT_OUT(count=len(failures), total=total, first=reason(failures[0])))
        facts: dict[str, Any] = {
            "passed": self.passed,
            "false_alarm": FALSE_ALARM,
            "threshold": found.threshold,
            "seed": seed,
        }
        facts |= {"methods": dict(found.methods), "failures": len(failures), "warned": len(found.warned)}
        title = say.TITLE(methods=", ".join(found.methods), count=found.count, seed=seed)
        super().__init__(columns, title=title, notes=notes, warnings=warnings, facts=facts, lang=lang)

    def plot(self, *, lang: str | None = None, **options: Any) -> Figure:
        """Each ECDF less the uniform, in the band that it leaves just if it fails. It takes `ax` and `file`."""
        from jigo.present.plots import calibration, render

        band: dict[str, Any] = {"prob": 1 - FALSE_ALARM, "gamma": self._found.level}
        return render(calibration.rank_ecdf, self.ranks, MOST_RANK, lang=lang or self.lang, **band, **options)


def _fault(shares: np.ndarray) -> Text:
    """By the larger of the ranks' departures, in mean and in spread. Low ranks mean that the draws are too high."""
    centred = shares - 0.5
    shift, spread = centred.mean() * math.sqrt(12), (centred.var() - 1 / 12) * math.sqrt(180)
    if max(abs(shift), abs(spread)) * math.sqrt(len(shares)) < 2.5:
        return say.MISSHAPEN
    if abs(shift) > abs(spread):
        return say.TOO_LOW if shift > 0 else say.TOO_HIGH
    return say.TOO_NARROW if spread > 0 else say.TOO_WIDE
