"""Checks on the options that a user passes."""

from __future__ import annotations

import math
import numbers
from collections.abc import Sequence
from typing import Any

from jigo.data.spelling import listing
from jigo.messages.errors import UsageError


def whole_number(name: str, value: Any, least: int = 1, most: int = 2**31 - 1) -> int:
    if isinstance(value, bool) or not isinstance(value, numbers.Integral) or not least <= int(value) <= most:
        raise UsageError(f"{name} must be a whole number from {least} to {most:,}, not {value!r:.40}.")
    return int(value)


def optional_positive(name: str, value: Any, below: float = math.inf) -> None:
    if value is not None and (
        isinstance(value, bool) or not isinstance(value, numbers.Real) or not 0 < float(value) < below
    ):
        span = "above 0" if below == math.inf else f"between 0 and {below}"
        raise UsageError(f"{name} must be a number {span}, not {value!r:.40}.")


def optional_choice(name: str, value: Any, choices: Sequence[str]) -> None:
    if value is not None and not (isinstance(value, str) and value in choices):
        raise UsageError(f"{name} must be one of {listing(choices)}, or left out; not {value!r:.40}.")
