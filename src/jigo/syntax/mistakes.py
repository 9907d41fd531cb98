"""What to tell a user whose program does not fit the grammar."""

from __future__ import annotations

import difflib
from collections.abc import Callable, Sequence
from itertools import pairwise

from jigo.messages import syntax as say
from jigo.messages.errors import JigoError
from jigo.messages.text import joined
from jigo.syntax.lexer import TYPE_SIZES, Token
from jigo.syntax.source import Span
from jigo.syntax.tables import END
from jigo.syntax.tree import BLOCKS

_CLOSERS = {"(": ")", "[": "]", "{": "}"}
_FOREIGN_TYPES = {
    **dict.fromkeys(("double", "float", "numeric"), "real"),
    **dict.fromkeys(("integer", "bool", "boolean", "long"), "int"),
}
_WORDS = ("TYPE", "JUMP", "TARGET", "if", "else", "while", "for", "in", "return")


def syntax_error(read: Sequence[Token], token: Token, accepts: Callable[[str], bool]) -> JigoError:
    """The error for `token`, which cannot follow the tokens `read`. `accepts` tells the kinds that could."""
    opened: list[Token] = []
    for previous, current in pairwise(read):
        if opened and current.kind == "{" and previous.text in BLOCKS and token.kind == END:
            return previous.span.error(say.BRACE_MISSING_BEFORE(block=previous.text))
        if current.kind in _CLOSERS:
            opened.append(current)
        elif current.kind in _CLOSERS.values():
            opened.pop()
    if not read:
        return token.span.error(say.MADE_OF_BLOCKS)
    span, message = _familiar(read, token, opened, accepts) or _general(read, token, opened, accepts)
    return span.error(message)


def _familiar(
    read: Sequence[Token], token: Token, opened: list[Token], accepts: Callable[[str], bool]
) -> tuple[Span, str] | None:
    """Habits from other languages, and slips that have one likely cause."""
    last, before = read[-1], read[-2].text if len(read) > 1 else ""
    pair, both = last.text + token.text, last.span.to(token.span)
    starts_statement = before in ("{", "}", ";")
    if not opened and read[0].kind != "EXPRESSION":
        if token.kind == "}":
            return token.span, say.BRACE_CLOSES_NOTHING
        if last.kind == "}":
            return token.span, say.OUTSIDE_BLOCKS
        return both, say.BLOCK_START
    if pair == "**":
        return both, say.WRITE_POWER
    if pair in ("%*", "%%"):
        return both, say.WRITE_MATRIX_PRODUCT if token.text == "*" else say.WRITE_REMAINDER
    if before + last.text in ("++", "--") and token.kind in (";", ")"):
        return read[-2].span.to(last.span), say.NO_INCREMENT(operator=before * 2, sign=before)
    if "for" in (last.kind, before) or (len(read) > 2 and read[-3].kind == "for"):
        return token.span, say.LOOP_FORM
    if last.kind in ("if", "while"):
        return token.span, say.CONDITION_FORM(word=last.text)
    if last.kind == "TARGET":
        return last.span, say.TARGET_IS_NO_VARIABLE
    if last.kind == "NAME" and starts_statement and token.kind in ("NAME", "DATA"):
        if f"{last.text} {token.text}" in BLOCKS:
            return both, say.BRACE_MISSING_BEFORE(block=f"{last.text} {token.text}")
        if last.span.line == token.span.line:
            return last.span, _not_a_type(last.text)
    start = next((place + 1 for place in range(len(read) - 1, -1, -1) if read[place].kind in ("{", "}", ";")), 0)
    statement = [current.kind for current in read[start:]]
    if statement[:4] == ["NAME", "<", "NAME"] and token.kind == "=":
        return read[start].span, _not_a_type(read[start].text)
    if statement[:2] == ["NAME", "["] and last.kind == "]" and token.kind == "NAME" and "=" not in statement:
        return (read[start].span, _not_a_type(read[start].text)) if "~" not in statement else None
    if token.kind == "<" and statement[:1] in (["TYPE"], ["array"]) and "=" not in statement:
        return token.span, say.MISPLACED_BOUNDS
    if token.kind == "=" and accepts("EQUALITY") and opened and opened[-1].kind == "(":
        return token.span, say.WRITE_EQUALS
    if token.kind == "|" and "~" in statement:
        return token.span, say.BAR_AFTER_TILDE
    if token.kind == "|":
        return token.span, say.MISPLACED_BAR
    if token.kind == ":" and accepts("SIGN"):
        return token.span, say.MISPLACED_RANGE
    if token.kind == ";" and accepts("~"):
        return read[min(start, len(read) - 1)].span.to(last.span), say.UNUSED_VALUE
    if token.kind == "else":
        return token.span, say.LONE_ELSE
    if "~" in (last.kind, before) and not accepts("SIGN"):
        return token.span, say.DISTRIBUTION_FORM
    return None


def _not_a_type(word: str) -> str:
    close = difflib.get_close_matches(word[:40], [*TYPE_SIZES, *_FOREIGN_TYPES, "array"], 1)
    advice = repr(_FOREIGN_TYPES.get(close[0], close[0])) if close else say.COMMON_TYPES
    return say.NOT_A_TYPE(word=word, advice=advice)


def _general(
    read: Sequence[Token], token: Token, opened: list[Token], accepts: Callable[[str], bool]
) -> tuple[Span, str]:
    last = read[-1]
    after_last = Span(last.span.source, last.span.end, last.span.end)
    found = say.THE_END if token.kind == END else f"'{token.text}'"
    if token.kind == END and opened:
        return opened[-1].span, say.NEVER_CLOSED(opener=opened[-1].text, closer=_CLOSERS[opened[-1].kind])
    if accepts(";") and not accepts("NAME"):
        if token.kind in (")", "]"):
            return token.span, say.CLOSES_NOTHING(found=found)
        if token.kind == "}" or token.span.line != last.span.line or not accepts("SIGN"):
            return after_last, say.SEMICOLON_MISSING
        return token.span, say.EXPECTED_OPERATOR(found=found)
    if token.kind in _WORDS and accepts("NAME"):
        return token.span, say.RESERVED_WORD(found=found)
    if opened and accepts(closer := _CLOSERS[opened[-1].kind]) and not accepts("NAME"):
        if token.kind in (";", "{", *_CLOSERS.values()):
            return opened[-1].span, say.NOT_CLOSED(opener=opened[-1].text, closer=closer, found=found)
        wording = say.EXPECTED_OPERATOR_OR_COMMA if accepts("SIGN") else say.EXPECTED_COMMA
        return token.span, wording(closer=closer, found=found)
    if accepts("if"):
        return token.span, say.BAD_STATEMENT_START(found=found)
    if accepts("NUMBER"):
        return token.span, say.EXPECTED_VALUE(found=found)
    names = {"NAME": say.A_NAME, "TYPE": say.A_TYPE, "SIGN": say.AN_OPERATOR}
    kinds = [kind for kind in (*names, "=", "~", ":", ",", ">", "(", ")", "[") if accepts(kind)]
    if "NAME" in kinds or "SIGN" in kinds:
        kinds = [kind for kind in kinds if kind not in ("(", "[") and (kind != ">" or not accepts("ORDER"))]
    return token.span, say.EXPECTED(kinds=joined((names.get(kind, repr(kind)) for kind in kinds), say.OR), found=found)
