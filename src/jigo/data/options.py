"""Checks on the options that a user passes."""

from __future__ import annotations

import math
import numbers
from collections.abc import Sequence

from jigo.data.spelling import listing
from jigo.messages import data as say
from jigo.messages.errors import UsageError

READING = ("columns", "levels", "encoding", "sheet", "decimal", "missing")  # the options of `Model.read`
LARGEST_SEED = 2**63 - 1


def whole_number(name: str, value: object, least: int = 1, most: int = 2**31 - 1) -> int:
    if isinstance(value, bool) or not isinstance(value, numbers.Integral) or not least <= int(value) <= most:
        raise UsageError(say.NOT_WHOLE(name=name, least=least, most=most, value=value))
    return int(value)


def optional_positive(name: str, value: object, below: float = math.inf) -> None:
    if value is not None and (
        isinstance(value, bool) or not isinstance(value, numbers.Real) or not 0 < float(value) < below
    ):
        raise UsageError(
            (say.NOT_POSITIVE if below == math.inf else say.NOT_BETWEEN)(name=name, below=below, value=value)
        )


def optional_choice(name: str, value: object, choices: Sequence[str]) -> None:
    if value is not None and not (isinstance(value, str) and value in choices):
        raise UsageError(say.NOT_A_CHOICE(name=name, choices=listing(choices), value=value))
