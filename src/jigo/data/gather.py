"""Bind the program's data variables to files, frames, mappings and NAME=VALUE words."""

from __future__ import annotations

import json
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from jigo.data.arrays import to_array
from jigo.data.declared import Data, Declared, Origin
from jigo.data.sizes import infer_sizes
from jigo.messages.errors import DataError


def gather(
    declared: Sequence[Declared],
    sources: Any,
    *,
    columns: Mapping[str, str | Sequence[str]] | None = None,
    encoding: str | None = None,
    sheet: str | int | None = None,
    levels: Mapping[str, Sequence[str]] | None = None,
) -> Data:
    """The declared variables from one source or a list of them: paths, frames, mappings, NAME=VALUE words."""
    values: dict[str, Any] = {}
    for source in sources if isinstance(sources, list | tuple) else [sources or {}]:
        if isinstance(source, str) and "=" in source:
            values[source.partition("=")[0]] = json.loads(source.partition("=")[2])
        else:
            values |= source if isinstance(source, Mapping) else json.loads(Path(source).read_bytes())
    origins = {one.name: Origin() for one in declared if one.name in values}
    arrays = {one.name: to_array(values[one.name], one, Origin()) for one in declared if one.name in values}
    infer_sizes(declared, arrays, origins, {})
    if missing := [one.name for one in declared if one.name not in arrays]:
        raise DataError(f"The data has no value for {', '.join(missing)}.")
    return Data(arrays, {}, origins)
