"""How a failed check travels from compiled code to Python: as constant JSON texts, and the values that it shows."""

from __future__ import annotations

import json
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from jigo.compiler.ir.nodes import REAL, Failure, Site, Status
from jigo.messages.errors import EvaluationError, JigoError, LimitError
from jigo.messages.text import Text, translate


class RejectedError(EvaluationError):
    """The program rejected this point; it may accept another."""


_ERRORS = {Status.REJECTED: RejectedError, Status.FAULT: EvaluationError, Status.LIMIT: LimitError}


def encode_failure(failure: Failure, types: Sequence[str]) -> str:
    is_real = [type == REAL for type in types]
    return json.dumps([is_real, failure.reason, *_both_languages(failure.message)], ensure_ascii=False)


def encode_site(site: Site) -> str:
    return json.dumps([site.line, *_both_languages(site.describe())], ensure_ascii=False)


def _both_languages(text: str) -> tuple[str, str]:
    return translate(text, "en"), translate(text, "ja")


def decode_failure(status: Status, failure: bytes, values: NDArray[np.int64], site: bytes | None) -> JigoError:
    """The error for an encoded failure. `values` holds the bits of the numbers that it shows."""
    is_real, reason, english, japanese = json.loads(failure)
    shown = [f"{values.view(np.float64)[k]:.12g}" if real else str(values[k]) for k, real in enumerate(is_real)]
    error = located_error(status, Text(english.format(*shown), japanese.format(*shown)), site)
    error.reason = reason
    return error


def located_error(status: Status, problem: str, site: bytes | None) -> JigoError:
    """The error that states a problem, followed by its encoded site."""
    if site is None:
        return _ERRORS[status](problem)
    line, english, japanese = json.loads(site)
    return _ERRORS[status](problem + Text("\n" + english, "\n" + japanese)).about(problem, line)
