"""What to tell a user whose program does not fit the grammar."""

from __future__ import annotations

import difflib
from collections.abc import Callable, Sequence
from itertools import pairwise

from jigo.messages.errors import JigoError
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
UNUSED_VALUE = "This computes a value and does nothing with it. Assign it, as in x = ...;"
_LOOP = "Write a loop as for (n in 1:N) { ... }."


def syntax_error(read: Sequence[Token], token: Token, accepts: Callable[[str], bool]) -> JigoError:
    """The error for `token`, which cannot follow the tokens `read`. `accepts` tells the kinds that could."""
    opened: list[Token] = []
    for previous, one in pairwise(read):
        if opened and one.kind == "{" and previous.text in BLOCKS and token.kind == END:
            return previous.span.error(f"A '}}' is missing before the {previous.text} block.")
        if one.kind in _CLOSERS:
            opened.append(one)
        elif one.kind in _CLOSERS.values():
            opened.pop()
    if not read:
        return token.span.error("A program is made of blocks, such as data { ... } and model { ... }.")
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
            return token.span, "This '}' closes nothing. Remove it, or look for a missing '{' above."
        if last.kind == "}":
            return token.span, "This is outside every block. Move it into one, or look for an extra '}' above."
        return both, "A block starts with its name and a '{', as in model { ... }."
    if pair == "**":
        return both, "Write '^' for a power."
    if pair in ("%*", "%%"):
        return both, "Write '*' for a matrix product." if token.text == "*" else "Write '%' for a remainder."
    if before + last.text in ("++", "--") and token.kind in (";", ")"):
        return read[-2].span.to(last.span), f"Stan has no '{before * 2}'. Write {before}= 1."
    if "for" in (last.kind, before) or (len(read) > 2 and read[-3].kind == "for"):
        return token.span, _LOOP
    if last.kind in ("if", "while"):
        return token.span, f"Put the condition in parentheses: {last.text} (...)."
    if last.kind == "TARGET":
        return last.span, "'target' is not a variable. Add to it with target += ...; and read it with target()."
    if last.kind == "NAME" and starts_statement and token.kind in ("NAME", "DATA"):
        if f"{last.text} {token.text}" in BLOCKS:
            return both, f"A '}}' is missing before the {last.text} {token.text} block."
        if last.span.line == token.span.line:
            return last.span, _not_a_type(last.text)
    start = next((place + 1 for place in range(len(read) - 1, -1, -1) if read[place].kind in ("{", "}", ";")), 0)
    statement = [one.kind for one in read[start:]]
    if statement[:4] == ["NAME", "<", "NAME"] and token.kind == "=":
        return read[start].span, _not_a_type(read[start].text)
    if statement[:2] == ["NAME", "["] and last.kind == "]" and token.kind == "NAME" and "=" not in statement:
        return (read[start].span, _not_a_type(read[start].text)) if "~" not in statement else None
    if token.kind == "<" and statement[:1] in (["TYPE"], ["array"]) and "=" not in statement:
        return token.span, "Bounds come straight after the type's name, as in vector<lower=0>[N] x."
    if token.kind == "=" and accepts("EQUALITY") and opened and opened[-1].kind == "(":
        return token.span, "Write '==' to compare. Arguments are given by position, without names."
    if token.kind == "|" and "~" in statement:
        return token.span, "After '~' the variate is on the left and there is no '|', as in y ~ normal(mu, sigma)."
    if token.kind == "|":
        return token.span, "A '|' can only follow the first argument of a density. Write '||' for \"or\"."
    if token.kind == ":" and accepts("SIGN"):
        return token.span, "A range such as 1:N can be used only as an index or in a for loop."
    if token.kind == ";" and accepts("~"):
        return read[min(start, len(read) - 1)].span.to(last.span), UNUSED_VALUE
    if token.kind == "else":
        return token.span, "This 'else' follows no 'if'. Put braces around the statements that the 'if' governs."
    if "~" in (last.kind, before) and not accepts("SIGN"):
        return token.span, "After '~' write a distribution and its arguments, as in y ~ normal(mu, sigma)."
    return None


def _not_a_type(word: str) -> str:
    close = difflib.get_close_matches(word[:40], [*TYPE_SIZES, *_FOREIGN_TYPES, "array"], 1)
    advice = repr(_FOREIGN_TYPES.get(close[0], close[0])) if close else "int, real, vector, matrix or array"
    return f"'{word}' is not a type. Write {advice}."


def _general(
    read: Sequence[Token], token: Token, opened: list[Token], accepts: Callable[[str], bool]
) -> tuple[Span, str]:
    last = read[-1]
    after_last = Span(last.span.source, last.span.end, last.span.end)
    found = "the end" if token.kind == END else f"'{token.text}'"
    if token.kind == END and opened:
        return opened[-1].span, f"This '{opened[-1].text}' is never closed. Add a '{_CLOSERS[opened[-1].kind]}'."
    if accepts(";") and not accepts("NAME"):
        if token.kind in (")", "]"):
            return token.span, f"This {found} closes nothing. Remove it, or add its partner."
        if token.kind == "}" or token.span.line != last.span.line or not accepts("SIGN"):
            return after_last, "A ';' is missing at the end of this statement."
        return token.span, f"Expected an operator or a ';' before {found}."
    if token.kind in _WORDS and accepts("NAME"):
        return token.span, f"{found} is a reserved word, so it cannot be a name or a value."
    if opened and accepts(closer := _CLOSERS[opened[-1].kind]) and not accepts("NAME"):
        if token.kind in (";", "{", *_CLOSERS.values()):
            return opened[-1].span, f"This '{opened[-1].text}' is not closed. Add a '{closer}' before the {found}."
        return token.span, f"Expected {'an operator, ' * accepts('SIGN')}a ',' or a '{closer}' before {found}."
    if accepts("if"):
        return token.span, f"A statement cannot start with {found}."
    if accepts("NUMBER"):
        return token.span, f"Expected a value before {found}."
    names = {"NAME": "a name", "TYPE": "a type", "SIGN": "an operator"}
    kinds = [kind for kind in (*names, "=", "~", ":", ",", ">", "(", ")", "[") if accepts(kind)]
    if "NAME" in kinds or "SIGN" in kinds:
        kinds = [kind for kind in kinds if kind not in ("(", "[") and (kind != ">" or not accepts("ORDER"))]
    return token.span, f"Expected {' or '.join(names.get(kind, repr(kind)) for kind in kinds)} before {found}."
