"""`bin/stansummary`: a table of each column's mean, quantiles and convergence diagnostics."""

from __future__ import annotations

import csv
import re
import sys
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from jigo.cmdstan.console import SIGNATURE, Parser, guarded, localised
from jigo.cmdstan.reading import StanCsv, bracketed, read_chains
from jigo.messages import cmdstan as say
from jigo.messages.errors import StorageError, UnsupportedError, UsageError
from jigo.posterior.convergence import convergence

_MAD_TO_SD = 1.4826  # a normal distribution's standard deviation over its median absolute deviation
_CSV_DIGITS, _SHOWN_DIGITS = 6, 2


def main() -> int:
    return guarded(lambda: stansummary(sys.argv[1:]))


def stansummary(words: list[str]) -> int:
    parser = Parser("stansummary")
    parser.add_argument("files", nargs="+")
    parser.add_argument("-s", "--sig_figs", type=int, choices=range(1, 19), metavar="1..18")
    parser.add_argument("-c", "--csv_filename")
    parser.add_argument("-p", "--percentiles", default="5,50,95")
    parser.add_argument("-i", "--include_param", action="append", default=[])
    # CmdStanR hands over all of a user's flags as one word.
    options, unknown = parser.parse_known_args([part for word in words for part in _split_flags(word)])
    if unknown:
        raise UnsupportedError(say.NOT_HONOURED(argument=f"stansummary {unknown[0]}"))
    percentiles = _percentiles(options.percentiles)
    files, draws = read_chains(options.files)
    order = _chosen_columns(files[0].names, options.include_param)
    names = [bracketed(files[0].names[column]) for column in order]
    statistics = _statistics(draws[..., order], percentiles, sum(file.seconds.get("Sampling", 0) for file in files))
    about = _about(files, draws.shape[1])
    if options.csv_filename:
        _write_csv(options.csv_filename, names, statistics, options.sig_figs or _CSV_DIGITS, about)
    print(*about, "", *_aligned(names, statistics, options.sig_figs or _SHOWN_DIGITS), sep="\n")
    return 0


def _split_flags(word: str) -> list[str]:
    return re.split(r" +(?=--)", word) if word.startswith("--") else [word]


def _percentiles(text: str) -> list[float]:
    try:
        percentiles = [float(part) for part in text.split(",") if part.strip()]
    except ValueError:
        percentiles = [np.nan]
    if not all(0 <= percentile <= 100 for percentile in percentiles):
        raise UsageError(say.BAD_VALUE(value=text, name="--percentiles", valid=say.NUMBERS(range="0 <= p <= 100")))
    return percentiles


def _chosen_columns(columns: Sequence[str], wanted: Sequence[str]) -> list[int]:
    """The positions of the wanted variables or elements (by default all), each variable's in row-major order."""
    roots = [re.split(r"[.:]", column)[0] for column in columns]
    ranks = {root: rank for rank, root in enumerate(dict.fromkeys(roots))}
    spellings = [{root, column, bracketed(column)} for root, column in zip(roots, columns, strict=True)]
    if unknown := [name for name in wanted if not any(name in names for names in spellings)]:
        raise UsageError(say.NO_COLUMN(file="stansummary", name=unknown[0]))
    chosen = [position for position, names in enumerate(spellings) if not wanted or not names.isdisjoint(wanted)]
    return sorted(chosen, key=lambda k: (ranks[roots[k]], *map(int, re.findall(r"[.:](\d+)", columns[k]))))


@np.errstate(all="ignore")
def _statistics(
    draws: NDArray[np.float64], percentiles: Sequence[float], seconds: float
) -> dict[str, NDArray[np.float64]]:
    pooled, mixing = draws.reshape(-1, draws.shape[2]), convergence(draws)
    deviations = pooled - pooled.mean(axis=0)
    return {
        "Mean": pooled.mean(axis=0),
        "MCSE": mixing.mcse,
        "StdDev": np.sqrt(np.square(deviations).sum(axis=0) / (len(pooled) - 1)),
        "MAD": _MAD_TO_SD * np.median(abs(pooled - np.median(pooled, axis=0)), axis=0),
        **{f"{percentile:g}%": np.percentile(pooled, percentile, axis=0) for percentile in percentiles},
        "ESS_bulk": mixing.ess_bulk,
        "ESS_tail": mixing.ess_tail,
        "ESS_bulk/s": mixing.ess_bulk / seconds,
        "R_hat": mixing.rhat,
    }


def _about(files: Sequence[StanCsv], length: int) -> list[str]:
    warmup, sampling = (sum(file.seconds.get(phase, 0) for file in files) for phase in ("Warm-up", "Sampling"))
    facts = {"chains": len(files), "draws": length, "warmup": warmup, "sampling": sampling}
    return localised(say.SUMMARY_OF(model=files[0].settings.get("model", ""), signature=SIGNATURE, **facts)).split("\n")


def _write_csv(
    file: str, names: list[str], statistics: dict[str, NDArray[np.float64]], digits: int, about: list[str]
) -> None:
    rows = ([name, *(f"{values[k]:.{digits}g}" for values in statistics.values())] for k, name in enumerate(names))
    try:
        with open(file, "x", encoding="utf-8", newline="") as stream:
            csv.writer(stream, lineterminator="\n").writerows([["name", *statistics], *rows])
            stream.writelines(f"# {line}\n" for line in about)
    except OSError as error:
        raise StorageError(say.CANNOT_WRITE(file=file, reason=error.strerror)) from None


def _aligned(names: list[str], statistics: dict[str, NDArray[np.float64]], digits: int) -> list[str]:
    def shown(title: str, value: float) -> str:
        if title == "R_hat" and value < 100:
            return f"{value:.{max(digits, 3)}f}"
        return f"{value:.0f}" if 10 ** (digits - 1) <= abs(value) < 1e9 else f"{value:#.{digits}g}"

    width = max(map(len, names), default=0)
    columns = [[name.ljust(width) for name in ("", *names)]]
    for title, values in statistics.items():
        cells = [title, *(shown(title, value) for value in values)]
        width = max(map(len, cells))
        columns.append([cell.rjust(width) for cell in cells])
    return ["  ".join(row) for row in zip(*columns, strict=True)]
