"""Stan's CSV format: the settings as comments, the columns, the adaptation block and the times.

The format is described in the CmdStan guide, under "Stan CSV File Format".
"""

from __future__ import annotations

import itertools
import math
from collections.abc import Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import NamedTuple, Protocol

import numpy as np
from numpy.typing import NDArray

from jigo.stan_version import STAN_VERSION
from jigo.syntax.tree import BLOCKS, DeclaredType, Program

Floats = NDArray[np.float64]
# CmdStan's arguments as its JSON has them. A choice is {"value": "hmc", "hmc": {...its own arguments...}}.
Settings = Mapping[str, object]

_SAMPLER_COLUMNS = {
    "lp": "lp__",
    "acceptance": "accept_stat__",
    "step_size": "stepsize__",
    "tree_depth": "treedepth__",
    "steps": "n_leapfrog__",
    "divergent": "divergent__",
    "energy": "energy__",
}
_VERSION_PARTS = ("major", "minor", "patch")
_BLOCK_VALUES = 2**18  # numbers that are turned into text at a time


class Shaped(Protocol):
    """A variable, or one slot of a tuple, which is named as in `pair.1`."""

    @property
    def name(self) -> str: ...
    @property
    def shape(self) -> tuple[int, ...]: ...
    @property
    def integer(self) -> bool: ...


class Header(NamedTuple):
    names: list[str]


class Draws(NamedTuple):
    """Rows of numbers, with the name of each column and whether it holds integers."""

    header: Header
    integer: list[bool]
    rows: Floats


class Columns:
    """The columns of some variables, with Stan's names and in Stan's order.

    The first index runs fastest, and an array of tuples comes tuple by tuple: `t.1:1, t.1:2, t.2:1, t.2:2`.
    `positions` gives each column's place among the same variables laid side by side, each in row-major order.
    """

    def __init__(self, program: Program, variables: Sequence[Shaped]) -> None:
        types = {declaration.name: declaration.declared for declaration in program.declarations(*BLOCKS)}
        roots = {root: rank for rank, root in enumerate(dict.fromkeys(_root(variable) for variable in variables))}
        elements: list[tuple[tuple[int, ...], str, int, bool]] = []
        for variable in variables:
            levels = _tuple_levels(variable, types)
            for index in itertools.product(*(range(1, extent + 1) for extent in variable.shape)):
                key, name = _place(index, levels)
                elements.append(
                    ((roots[_root(variable)], *key), _root(variable) + name, len(elements), variable.integer)
                )
        elements.sort()
        self.variables = [variable.name for variable in variables]
        self.names = [name for _, name, _, _ in elements]
        self.positions = np.array([position for _, _, position, _ in elements], np.int64)
        self._integer = [integer for *_, integer in elements]

    def table(self, leading: Mapping[str, np.ndarray], values: Mapping[str, np.ndarray], length: int) -> Draws:
        """A method's own `leading` columns, then the variables, whose `values` have the shape (length, *shape)."""
        flat = [values[name].reshape(length, math.prod(values[name].shape[1:])) for name in self.variables]
        variables = np.hstack([np.empty((length, 0)), *flat])[:, self.positions]
        integer = [column.dtype.kind in "bi" for column in leading.values()] + self._integer
        return Draws(Header([*leading, *self.names]), integer, np.column_stack([*leading.values(), variables]))


def _root(variable: Shaped) -> str:
    return variable.name.partition(".")[0]


def _tuple_levels(variable: Shaped, types: Mapping[str, DeclaredType | None]) -> list[tuple[int, int]]:
    """For each tuple around a slot, outermost first: the rank of the array of such tuples, and the slot's number."""
    root, *slots = variable.name.split(".")
    declared, levels = types.get(root), []
    for slot in map(int, slots):
        assert declared is not None
        levels.append((declared.rank, slot))
        declared = declared.elements[slot - 1]
    return levels


def _place(index: tuple[int, ...], levels: Sequence[tuple[int, int]]) -> tuple[tuple[int, ...], str]:
    """An element's key in Stan's order, and what follows the variable's name in its column's."""
    key: tuple[int, ...] = ()
    name = ""
    for rank, slot in levels:
        outer, index = index[:rank], index[rank:]
        key += (*outer[::-1], slot)
        name += "".join(f".{i}" for i in outer) + f":{slot}"
    return key + index[::-1], name + "".join(f".{i}" for i in index)


def sampler_columns(recorded: Mapping[str, np.ndarray], length: int, *, hamiltonian: bool) -> dict[str, np.ndarray]:
    """The columns that lead a chain's rows, from the fields of `SamplerStats`; zero where one was not recorded."""
    fields = list(_SAMPLER_COLUMNS)[: None if hamiltonian else 2]
    return {_SAMPLER_COLUMNS[field]: recorded.get(field, np.zeros(length, np.int64)) for field in fields}


def config(model: str, settings: Settings) -> Settings:
    """What CmdStan writes as JSON under `save_cmdstan_config`."""
    version = {f"stan_{part}_version": str(number) for part, number in zip(_VERSION_PARTS, STAN_VERSION, strict=True)}
    return {**version, "model_name": model, **settings}


def opening(model: str, settings: Settings) -> list[str]:
    """The comments that come before the header."""
    version = [f"stan_version_{part} = {number}" for part, number in zip(_VERSION_PARTS, STAN_VERSION, strict=True)]
    return [*version, f"model = {model}", *settings_lines(settings)]


def settings_lines(settings: Settings, indent: str = "") -> Iterator[str]:
    for name, value in settings.items():
        if not isinstance(value, Mapping):
            text = str(value).lower() if isinstance(value, bool) else " ".join(str(value).splitlines())
            yield f"{indent}{name} = {text}"
            continue
        yield f"{indent}{name} = {value['value']}" if "value" in value else f"{indent}{name}"
        yield from settings_lines({key: inner for key, inner in value.items() if key != "value"}, indent + "  ")


def adaptation(step_size: float, inverse_metric: Floats | None) -> list[str]:
    """The comments between a chain's warm-up and its draws. The metric is a diagonal, a matrix or None for unit_e."""
    lines = ["Adaptation terminated", f"Step size = {step_size:.8g}"]
    if inverse_metric is None:
        return [*lines, "No free parameters for unit metric"]
    title = "Diagonal elements" if inverse_metric.ndim == 1 else "Elements"
    rows = (", ".join(f"{value:.8g}" for value in row) for row in np.atleast_2d(inverse_metric).tolist())
    return [*lines, f"{title} of inverse mass matrix:", *rows]


def times(warmup: float, sampling: float) -> list[str]:
    """The comments that end a chain, from seconds."""
    return [
        "",
        f" Elapsed Time: {round(warmup, 3):g} seconds (Warm-up)",
        f"               {round(sampling, 3):g} seconds (Sampling)",
        f"               {round(warmup + sampling, 3):g} seconds (Total)",
        "",
    ]


def beside(csv_file: Path, kind: str) -> Path:
    """The JSON file, of the kind "config" or "metric", that goes with a CSV file."""
    return csv_file.with_name(f"{csv_file.stem}_{kind}.json")


def content(parts: Iterable[list[str] | Header | Draws], sig_figs: int | None) -> Iterator[bytes]:
    """A file's bytes, from comments, its header and draws. With no `sig_figs` the numbers read back exactly."""
    for part in parts:
        if isinstance(part, Header):
            yield f"{','.join(part.names)}\n".encode()
        elif isinstance(part, Draws):
            yield from [_exact_rows(part)] if sig_figs is None else _rounded_rows(part, sig_figs)
        else:
            yield "".join(f"# {line}\n" for line in part).encode(errors="replace")


def _exact_rows(draws: Draws) -> bytes:
    import polars as pl

    frame = pl.DataFrame(draws.rows, orient="row")
    integers = [name for name, integer in zip(frame.columns, draws.integer, strict=True) if integer]
    frame = frame.with_columns(pl.col(integers).cast(pl.Int64, strict=False))
    return frame.write_csv(include_header=False, null_value="nan").encode()


def _rounded_rows(draws: Draws, sig_figs: int) -> Iterator[bytes]:
    """Integers keep all their digits. For the usual chain, importing Polars would take longer than this does."""
    template = ",".join("%.17g" if integer else f"%.{sig_figs}g" for integer in draws.integer) + "\n"
    step = max(_BLOCK_VALUES // max(len(draws.integer), 1), 1)
    for start in range(0, len(draws.rows), step):
        yield "".join(template % tuple(row) for row in draws.rows[start : start + step].tolist()).encode()
