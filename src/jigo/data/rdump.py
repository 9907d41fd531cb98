"""The R dump format, as `dump` and `stan_rdump` write it. Nothing in the file is evaluated."""

from __future__ import annotations

import math
import re
from typing import Any

import numpy as np

from jigo.data.levels import Coded
from jigo.data.spelling import PLAIN_NUMBER
from jigo.messages import data as say
from jigo.messages.errors import DataError, LimitError

TOKEN = re.compile(rf"""\s+|\#[^\r\n]*|(<-|{PLAIN_NUMBER}L?|[+-]?[\w.]+|"[^"]*"|'[^']*'|`[^`]*`|.)""", re.DOTALL)
NUMBER = re.compile(rf"{PLAIN_NUMBER}L?|[+-]?(?i:inf|infinity|nan)")
CONSTANTS = {"TRUE": 1, "FALSE": 0, "T": 1, "F": 0} | dict.fromkeys(["NA", "NA_real_", "NA_integer_", "NA_character_"])
LONGEST_SEQUENCE = 10**7


def read_rdump(text: str, source: str) -> dict[str, Any]:
    """The variables that the file assigns."""
    reader = _Reader(text, source)
    values: dict[str, Any] = {}
    while reader.peek():
        if reader.accept(";"):
            continue
        name = reader.take().strip("\"'`")
        if not (reader.accept("<-") or reader.accept("=")):
            raise reader.fault(say.NOT_ASSIGNMENT(name=name, token=reader.peek()), -1)
        if name in values:
            raise reader.fault(say.ASSIGNED_TWICE(name=name), -1)
        try:
            values[name] = reader.value()
        except RecursionError:
            raise reader.fault(say.TOO_DEEP) from None
    return values


class _Reader:
    def __init__(self, text: str, source: str) -> None:
        self.text, self.source, self.at = text, source, 0
        self.tokens = [(match[1], match.start()) for match in TOKEN.finditer(text) if match[1]] + [("", len(text))]

    def peek(self, ahead: int = 0) -> str:
        return self.tokens[min(self.at + ahead, len(self.tokens) - 1)][0]

    def take(self) -> str:
        if not (token := self.peek()):
            raise self.fault(say.ENDS_EARLY)
        self.at += 1
        return token

    def accept(self, token: str) -> bool:
        found = self.peek() == token
        self.at += found
        return found

    def fault(self, cause: str, offset: int = 0) -> DataError:
        line = self.text.count("\n", 0, self.tokens[self.at + offset][1]) + 1
        return DataError(say.ON_LINE(source=self.source, line=line, cause=cause))

    def value(self) -> Any:
        token = self.take()
        if NUMBER.fullmatch(token):
            digits = token.removesuffix("L")
            first = int(digits) if re.fullmatch(r"[+-]?[0-9]{1,30}", digits) else float(digits)
            return self.sequence(first, self.value()) if self.accept(":") else first
        if token in CONSTANTS:
            return CONSTANTS[token]
        if len(token) > 1 and token[0] in "\"'":
            return token[1:-1]
        if not self.accept("("):
            raise self.fault(say.NOT_A_VALUE(token=token[:20]), -1)
        if token not in ("c", "list", "structure", "integer", "double", "numeric", "logical", "character"):
            raise self.fault(say.R_CODE(name=token), -1)
        arguments = self.arguments()
        if token == "c":
            return [item for _, part in arguments for item in _as_list(part)]
        if token == "list":
            return {name or str(i + 1): part for i, (name, part) in enumerate(arguments)}
        if token == "structure" and arguments:
            return self.structure(arguments[0][1], {name.lstrip(".").lower(): part for name, part in arguments[1:]})
        length = arguments[0][1] if arguments else 0
        return [0] * len(self.sequence(1, length)) if length != 0 else []

    def arguments(self) -> list[tuple[str, Any]]:
        arguments: list[tuple[str, Any]] = []
        while not self.accept(")"):
            if arguments and self.take() != ",":
                raise self.fault(say.NO_COMMA(token=self.peek(-1)[:20]), -1)
            name = ""
            if self.peek(1) == "=":
                name, _ = self.take().strip("\"'`"), self.take()
            arguments.append((name, None if self.accept("NULL") else self.value()))
        return arguments

    def sequence(self, first: Any, last: Any) -> list[int]:
        if not (isinstance(first, int) and isinstance(last, int)):
            raise self.fault(say.SEQUENCE_NOT_WHOLE, -1)
        if abs(last - first) >= LONGEST_SEQUENCE:
            raise LimitError(self.fault(say.LONG_SEQUENCE(limit=LONGEST_SEQUENCE), -1).message)
        step = 1 if first <= last else -1
        return list(range(first, last + step, step))

    def structure(self, content: Any, attributes: dict[str, Any]) -> Any:
        """An array, which R stores column-major, or a factor."""
        if isinstance(content, dict):
            return content
        cells = _as_list(content)
        if labels := attributes.get("levels") or attributes.get("label"):
            labels = [str(label) for label in _as_list(labels)]
            if not all(isinstance(code, int) and 1 <= code <= len(labels) for code in cells):
                raise self.fault(say.BAD_FACTOR, -1)
            return Coded(np.array(cells, dtype=np.int64) - 1, tuple(labels), ordered=True)
        shape = _as_list(attributes.get("dim", len(cells)))
        sound = 0 < len(shape) <= 32 and all(isinstance(size, int) and 0 <= size < 2**31 for size in shape)
        if not sound or math.prod(shape) != len(cells):
            raise self.fault(say.BAD_DIMENSIONS(count=len(cells), shape=shape[:8]), -1)
        array = np.fromiter(cells, dtype=object).reshape(shape, order="F")
        return array.tolist() if array.size else array


def _as_list(value: Any) -> list[Any]:
    return value if isinstance(value, list) else [value]
