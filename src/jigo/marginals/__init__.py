"""One quantity's distribution (closed form, grid or draws), with its modes and intervals."""

from __future__ import annotations

from importlib import import_module
from typing import TYPE_CHECKING

from jigo.marginals.base import Marginal
from jigo.marginals.intervals import Interval, Region

if TYPE_CHECKING:
    from jigo.marginals.draws import Draws as Draws
    from jigo.marginals.stack import Stack as Stack

# Loaded on first use, so that a sampled fit never imports SciPy for its summary.
_HOMES = {"Draws": "draws", "Stack": "stack"}

__all__ = ["Draws", "Interval", "Marginal", "Region", "Stack"]


def __getattr__(name: str) -> object:
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_HOMES[name]}"), name)
