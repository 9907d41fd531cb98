"""Checks in compiled code, with messages in both languages that show values known only when the code runs.

    TOO_SMALL = Text("{name} is {value}, below 1.", "{name} は {value} で、1 未満です。")
    check(x[i] >= 1, TOO_SMALL, name=["x[", i + 1, "]"], value=x[i])

The error that Python then gets has TOO_SMALL as its `reason`, so callers tell failures apart without reading them.
"""

from __future__ import annotations

import functools
from collections.abc import Sequence
from string import Formatter
from typing import NamedTuple, TypeAlias

from jigo.compiler.ir.builder import current
from jigo.compiler.ir.nodes import BOOL, INT, MOST_FAILURE_VALUES, REAL, TRUE, VOID, Failure, Op, Status
from jigo.compiler.kernels.values import Scalar, Value, lift
from jigo.messages.text import LANGUAGES, Text, translate


class Phrase(NamedTuple):
    """A Text with what fills its fields. It is made of tuples, so that it can be an argument of a routine."""

    wording: str
    fields: tuple[tuple[str, Part], ...]


# A piece of a message. A plain string is the user's own text, and a sequence stands for its parts in order.
Part: TypeAlias = "Scalar | str | Phrase | Sequence[Part]"


def phrase(wording: str, /, **fields: Part) -> Phrase:
    """`wording` with its `{fields}` filled, as a part of a message."""
    return Phrase(wording, tuple(fields.items()))


def check(condition: Scalar, /, *message: Part, status: Status = Status.REJECTED, **fields: Part) -> None:
    """Fail unless `condition` holds. The message is its parts joined; `fields` fill the last of them."""
    test = lift(condition, BOOL)
    if test is TRUE:
        return
    if fields:
        *opening, wording = message
        assert isinstance(wording, str)
        message = (*opening, phrase(wording, **fields))
    values: dict[Op, int] = {}
    english, japanese = (_template(message, lang, values) for lang in LANGUAGES)
    shown = [lift(Value(op), REAL if op.type == REAL else INT) for op in values]
    current().emit("check", VOID, test, *shown, attr=Failure(status, _reason(message), Text(english, japanese)))


def _reason(message: Sequence[Part]) -> str | None:
    """The wording of the message's main part: its first Phrase, or else its first Text."""
    wordings = [part.wording for part in message if isinstance(part, Phrase)]
    wordings += [part for part in message if isinstance(part, Text)]
    return wordings[0] if wordings else None


def _template(part: Part, lang: str, values: dict[Op, int], format_spec: str = "") -> str:
    """The part as a template for `str.format`, whose fields are the numbers that run-time values get in `values`."""
    if isinstance(part, str):
        return _literal(translate(part, lang))
    if isinstance(part, Value):
        if part.op not in values and len(values) == MOST_FAILURE_VALUES:
            return "..."
        return f"{{{values.setdefault(part.op, len(values))}}}"
    if isinstance(part, Phrase):
        fields = dict(part.fields)
        return "".join(
            text if name is None else text + _template(fields[name], lang, values, spec)
            for text, name, spec in _pieces(translate(part.wording, lang))
        )
    if isinstance(part, Sequence):
        return "".join(_template(inner, lang, values) for inner in part)
    return format(part, format_spec)


@functools.lru_cache(maxsize=1024)
def _pieces(wording: str) -> list[tuple[str, str | None, str]]:
    """Each run of literal text, with the name and the format of the field that follows it."""
    return [(_literal(text), name, spec or "") for text, name, spec, _ in Formatter().parse(wording)]


def _literal(text: str) -> str:
    return text.replace("{", "{{").replace("}", "}}")
