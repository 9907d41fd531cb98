"""Rebuild a marginal from the name and numeric arrays that its `to_plain` gave, with no pickle."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from jigo import marginals
from jigo.marginals.base import Marginal
from jigo.marginals.transformed import FUNCTIONS, Affine, Transformed
from jigo.messages import marginals as say
from jigo.messages.errors import JigoError, StorageError


def rebuild(name: str, arrays: Mapping[str, ArrayLike]) -> Marginal:
    """The inverse of `Marginal.to_plain`. The arrays may have come back as nested lists."""
    try:
        return _rebuild(name, {key: np.asarray(value, dtype=float) for key, value in arrays.items()})
    except (JigoError, LookupError, TypeError, ValueError) as error:
        raise StorageError(say.DAMAGED(name=name, reason=getattr(error, "message", error))) from None


def _rebuild(name: str, arrays: dict[str, Any]) -> Marginal:
    own: dict[str, Any] = {key: value for key, value in arrays.items() if "." not in key}
    groups: dict[tuple[str, str], dict[str, Any]] = {}
    for key in arrays.keys() - own.keys():
        prefix, kind, rest = key.split(".", 2)
        groups.setdefault((prefix, kind), {})[rest] = arrays[key]
    parts = {prefix: _rebuild(kind, group) for (prefix, kind), group in groups.items()}
    if name == "stack":
        return marginals.Stack([parts[str(position)] for position in range(len(parts))], own["shape"])
    if name == "affine":
        return Affine(parts["base"], **own)
    if name in FUNCTIONS:
        return Transformed(parts["base"], name, **own)
    if name == "grid":
        return marginals.Grid.from_plain(**own)
    classes = {key.lower(): key for key in marginals.HOMES if key[0].isupper()}
    return getattr(marginals, classes[name.replace("_", "")])(**own)
