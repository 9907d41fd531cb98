"""Opening what the user passed as data: words, mappings, files and frames."""

from __future__ import annotations

import json
import os
import re
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Any

from jigo.data.declared import Declared
from jigo.data.files import read_bytes, read_json, read_text, read_utf8
from jigo.data.spelling import NARROW, PLAIN_NUMBER, listing, suggestion
from jigo.messages import data as say
from jigo.messages.errors import DataError, UsageError

if TYPE_CHECKING:
    from jigo.data.table import DataTable

WORD = re.compile(r"\s*(\w+(?:\.[0-9]+)*)\s*[=＝](.*)", re.DOTALL)
TO_NARROW = str.maketrans(NARROW)
WORKBOOKS = (".xlsx", ".xlsm", ".xlsb", ".xls", ".ods")
R_DUMPS = (".r", ".rdump", ".dump")
UNREADABLE = (".rds", ".rda", ".rdata", ".zip", ".gz", ".sav", ".dta", ".npy", ".npz", ".pkl", ".nc", ".stan", ".pdf")
Columns = Mapping[str, str | Sequence[str]]


@dataclass(frozen=True)
class Values:
    """Named values. Those `typed` by the user, as words or a mapping, override the ones in files."""

    source: str
    values: Mapping[str, Any]
    typed: bool = False


@dataclass
class Sources:
    """Everything that was passed, opened. `columns` holds the bindings such as y=売上."""

    named: list[Values] = field(default_factory=list)
    tables: list[DataTable] = field(default_factory=list)
    columns: dict[str, str | Sequence[str]] = field(default_factory=dict)
    dropped: int = 0  # rows
    notes: tuple[str, ...] = ()


def open_sources(
    declared: Sequence[Declared],
    sources: Any,
    columns: Columns | None,
    *,
    also: Collection[str] = (),
    encoding: str | None = None,
    sheet: str | int | None = None,
    decimal: str | None = None,
) -> Sources:
    if decimal not in (None, ".", ","):
        raise UsageError(say.BAD_DECIMAL(value=decimal))
    if not isinstance(columns or {}, Mapping):
        raise UsageError(say.BAD_COLUMNS)
    variables = {variable.name: variable for variable in declared}
    opened, others, words = Sources(), [], dict[str, str]()
    for name, binding in (columns or {}).items():
        single = isinstance(binding, str) or not hasattr(binding, "__iter__")
        opened.columns[known_variable(name, variables).name] = str(binding) if single else list(map(str, binding))
    for source in sources if isinstance(sources, list | tuple) else [sources]:
        if word := _as_word(source):
            name = known_variable(word[1].translate(TO_NARROW), variables).name
            if words.setdefault(name, word[2].strip()) != word[2].strip():
                raise DataError(say.WORD_TWICE(name=name, first=words[name], second=word[2]))
        elif source is not None:
            others.append(source)
    bindings = [*opened.columns.values(), *words.values(), *(split_items(text) for text in words.values())]
    bound = [name for binding in bindings for name in ([binding] if isinstance(binding, str) else binding)]
    plain = {name for name in bound if not re.fullmatch(PLAIN_NUMBER, name)}
    wanted = {*(variables.keys() - words.keys() - opened.columns.keys()), *plain, *also}
    for source in others:
        content = _open(source, wanted, encoding, sheet, decimal)
        if isinstance(content, Values):
            opened.named.append(content)
        else:
            opened.tables.append(content)
    for name, text in words.items():
        _add_word(opened, variables[name], text)
    return opened


def _as_word(source: Any) -> re.Match[str] | None:
    word = WORD.fullmatch(source) if isinstance(source, str) else None
    return word if word and not os.path.isfile(source) else None


def has_table(sources: Any) -> bool:
    """Whether a source is a data frame or a file that is read as one."""
    return any(
        Path(source).suffix.lower() not in (".json", *R_DUMPS) and not _as_word(source)
        if isinstance(source, str | os.PathLike)
        else hasattr(type(source), "columns")
        for source in (sources if isinstance(sources, list | tuple) else [sources])
    )


def known_variable(name: str, variables: Mapping[str, Declared]) -> Declared:
    if name not in variables:
        others = say.VARIABLES_ARE(names=listing(variables)) if variables else say.NO_VARIABLES
        raise DataError(say.NO_VARIABLE(name=name, hint=suggestion(str(name), variables) or others))
    return variables[name]


def _open(
    source: Any, wanted: Collection[str], encoding: str | None, sheet: str | int | None, decimal: str | None
) -> Values | DataTable:
    if isinstance(source, Mapping):
        return Values("", source, typed=True)
    if not isinstance(source, str | os.PathLike):
        from jigo.data.table import DataTable

        if isinstance(source, DataTable):
            return source
        if not (hasattr(type(source), "columns") and type(source).__name__ in ("DataFrame", "LazyFrame", "Table")):
            raise UsageError(say.BAD_SOURCE(kind=type(source).__name__))
        from jigo.data.frames import read_frame

        return read_frame(source, say.THE_FRAME, decimal)
    path, name = Path(os.path.expanduser(source)), os.fspath(source)
    suffix = path.suffix.lower()
    if suffix == ".json":
        return Values(name, read_json(path, encoding))
    if suffix in R_DUMPS:
        from jigo.data.rdump import read_rdump

        return Values(name, read_rdump(read_text(path, encoding), name))
    if suffix in UNREADABLE:
        raise DataError(say.UNREADABLE(name=name))
    if suffix in WORKBOOKS:
        from jigo.data.frames import read_workbook

        return read_workbook(read_bytes(path), name, wanted, sheet, decimal)
    if suffix in (".parquet", ".pq"):
        from jigo.data.frames import read_parquet

        return read_parquet(read_bytes(path), name, decimal)
    from jigo.data.delimited import read_delimited

    return read_delimited(read_utf8(path, encoding), name, wanted, decimal)


def split_items(text: str) -> list[str]:
    return [item.strip() for item in re.split("[,，、]", text)]


def _add_word(opened: Sources, variable: Declared, text: str) -> None:
    """NAME=VALUE is a number, a list, a JSON array, a column or a list of columns."""

    def is_column(name: str) -> bool:
        in_table = any(table.find(name, exact=False) is not None for table in opened.tables)
        return in_table or any(name in holder.values for holder in opened.named if holder.source)

    narrow, items = text.translate(TO_NARROW), split_items(text)
    literals = [_literal(item) for item in items]
    value: Any
    if variable.rank == 0 and re.fullmatch(r"[+-]?[1-9][0-9]{0,2}(,[0-9]{3})+(\.[0-9]*)?", narrow):
        if not variable.integer and re.fullmatch(r"[^,.]*,[^,.]*", narrow):
            raise DataError(say.WORD_TWO_WAYS(name=variable.name, text=text))
        value = _literal(narrow.replace(",", ""))
    elif variable.rank == 0 and len(items) == 1 and not isinstance(literals[0], str):
        value = literals[0]
    elif is_column(text) or (variable.rank == 2 and any(map(is_column, items))):
        opened.columns[variable.name] = text if is_column(text) else items
        return
    elif narrow.startswith(("[", "{")):
        try:
            value = json.loads(narrow)
        except (ValueError, RecursionError):
            raise DataError(say.WORD_NOT_JSON(name=variable.name, text=text)) from None
    elif (
        opened.tables and any(isinstance(item, str) for item in literals) and (len(items) == 1 or not variable.is_index)
    ):
        opened.columns[variable.name] = items if len(items) > 1 else text
        return
    elif len(items) > 1 and any(re.fullmatch("0[0-9]{2}", item) for item in items[1:]):
        raise DataError(say.WORD_THOUSANDS(name=variable.name, text=text))
    else:
        value = (literals if text else []) if variable.rank else text or None
    opened.named.append(Values("", {variable.name: value}, typed=True))


def _literal(text: str) -> int | float | str | None:
    narrow = text.translate(TO_NARROW).lower()
    if re.fullmatch(r"[+-]?[0-9]{1,30}", narrow):
        return int(narrow)
    if re.fullmatch(rf"{PLAIN_NUMBER}|[+-]?(inf|infinity|nan)", narrow):
        return float(narrow)
    return {"true": 1, "false": 0, "": None}.get(narrow, text)
