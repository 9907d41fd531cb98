"""Reading the files that CmdStan reads: values as JSON or an R dump, and Stan CSV."""

from __future__ import annotations

import re
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from jigo.data.files import read_bytes, read_json, read_text
from jigo.messages import cmdstan as say
from jigo.messages.errors import DataError

_SETTING = re.compile(r"#\s*(\w+) = (.*?)\s*(?:\(Default\))?\s*")
_SECONDS = re.compile(r"#.*?([\d.e+-]+) seconds \((Warm-up|Sampling)\)\s*")


def read_values(path: Path) -> dict[str, object]:
    """As in CmdStan, a file is an R dump unless its name ends in .json."""
    if path.suffix.lower() == ".json":
        return read_json(path, None)
    from jigo.data.rdump import read_rdump

    return read_rdump(read_text(path, None), str(path))


class StanCsv(NamedTuple):
    """One file. `settings` has the first value of each name in its comments; `rows` includes any saved warm-up."""

    path: Path
    settings: dict[str, str]
    names: list[str]
    rows: NDArray[np.float64]
    seconds: dict[str, float]

    @property
    def warmup_rows(self) -> int:
        if self.settings.get("save_warmup") not in ("1", "true") or self.settings.get("algorithm") == "fixed_param":
            return 0
        return -(-int(self.settings.get("num_warmup", 0)) // int(self.settings.get("thin", 1)))

    def columns(self, names: Sequence[str]) -> NDArray[np.float64]:
        positions = {name: position for position, name in enumerate(self.names)}
        if missing := [name for name in names if name not in positions]:
            raise DataError(say.NO_COLUMN(file=self.path, name=missing[0]))
        return self.rows[:, [positions[name] for name in names]]


def read_csv(path: Path) -> StanCsv:
    lines = read_bytes(path).decode("utf-8-sig", errors="replace").splitlines()
    comments = [line for line in lines if line.startswith("#")]
    table = [line for line in lines if line.strip() and not line.startswith("#")]
    if not table:
        raise DataError(say.NOT_STAN_CSV(file=path, reason=say.NO_HEADER))
    names = [name.strip('" ') for name in table[0].split(",")]
    try:
        rows = np.loadtxt(table[1:], delimiter=",", ndmin=2) if table[1:] else np.empty((0, len(names)))
    except ValueError as error:
        raise DataError(say.NOT_STAN_CSV(file=path, reason=error)) from None
    if rows.shape[1] != len(names):
        raise DataError(say.NOT_STAN_CSV(file=path, reason=say.OTHER_WIDTH(names=len(names), values=rows.shape[1])))
    settings = {match[1]: match[2] for line in reversed(comments) if (match := _SETTING.fullmatch(line))}
    seconds = {match[2]: float(match[1]) for line in comments if (match := _SECONDS.fullmatch(line))}
    return StanCsv(path, settings, names, rows, seconds)


def read_chains(paths: Sequence[str]) -> tuple[list[StanCsv], NDArray[np.float64]]:
    """The files of one fit, and their draws after the warm-up, of shape (chains, draws, columns)."""
    files = [read_csv(Path(path)) for path in paths]
    # The first row of a variational fit is its mean, and no draw.
    kept = [file.rows[file.warmup_rows + (file.settings.get("method") == "variational") :] for file in files]
    for file, rows in zip(files, kept, strict=True):
        if not len(rows):
            raise DataError(say.NO_DRAWS(file=file.path))
        if file.names != files[0].names or len(rows) != len(kept[0]):
            raise DataError(say.OTHER_FIT(file=file.path, first=files[0].path))
    return files, np.array(kept)


def bracketed(column: str) -> str:
    """A column's name as Stan's language has it: `t[1].2[3,4]` for `t.1:2.3.4`."""
    parts = (part.split(".") for part in column.split(":"))
    return ".".join(f"{name}[{','.join(indices)}]" if indices else name for name, *indices in parts)
