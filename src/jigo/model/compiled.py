"""A checked program, and the machine code that has been made for it."""

from __future__ import annotations

from collections.abc import Sequence
from pathlib import Path
from typing import Any

from jigo.data import Data, Declared
from jigo.model.density import Density
from jigo.syntax.tree import Program


class CompiledModel:
    """Built from source text or from a checked Program. Entry points compile when first used."""

    program: Program
    terms: Sequence[Any]
    declared: list[Declared]

    def __init__(self, source: str | Program, name: str = "model.stan", include_paths: Sequence[Path] = ()) -> None:
        raise NotImplementedError

    def bind(self, data: Data, seed: int | None = None) -> Density:
        """Check the data and run the transformed data block, whose random numbers come from `seed`."""
        raise NotImplementedError
