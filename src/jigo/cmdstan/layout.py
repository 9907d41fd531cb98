"""Laying out a program's tokens: a statement on each line, blocks indented, and long lines broken."""

from __future__ import annotations

from collections.abc import Iterator
from itertools import pairwise
from typing import NamedTuple

from jigo.messages.text import display_width

_INDENT, _CONTINUATION = "  ", "    "
_OPERAND_ENDS = ("NAME", "NUMBER", "DOT_DIGITS", "STRING", "T", "array", "'", ")", "]", "}")
_BEFORE_BLOCKS = ("", ";", "else", "NAME", "DATA", ")", "head)", "block{", "block}")
_NO_SPACE_BEFORE = (",", ";", ")", "head)", "]", "}", "'", "bounds<", "bounds>", "bound=", ":")
_NO_SPACE_AFTER = ("(", "head(", "[", "{", "bounds<", "bound=", "prefix", ":")
_BREAK_BEFORE = ("SIGN", "PRODUCT", "QUOTIENT", "~", "&&", "||", "?", "?:")
_BREAK_AFTER = (",", "|", "head)", "=", "ASSIGN")
_CLOSES = {"(": ")", "head(": "head)", "[": "]", "{": "}", "block{": "block}", "bounds<": "bounds>", "?": "?:"}


class Piece(NamedTuple):
    """A token, a "comment" or an "include", and the number of line breaks that came before it."""

    kind: str
    text: str
    start: int
    breaks: int


def laid_out(pieces: list[Piece], width: int) -> str:
    lines: list[str] = []
    depth, is_continued = 0, False
    for line in _lines(list(_with_roles(pieces))):
        kinds = [piece.kind for piece in line if piece.kind not in ("comment", "include")]
        depth -= kinds[:1] == ["block}"]
        if line[0].breaks > 1 and lines:
            lines.append("")
        lines += _wrapped(line, _INDENT * depth + _CONTINUATION * is_continued, width)
        depth += kinds[-1:] == ["block{"]
        if kinds:
            is_continued = kinds[-1] not in (";", "block{", "block}")
    return "".join(f"{line}\n" for line in lines)


def _with_roles(pieces: list[Piece]) -> Iterator[Piece]:
    """The pieces, with a kind of its own for each use of a symbol that has several, such as "block{" and "bounds<"."""
    last, around = "", [""]
    for piece in pieces:
        kind = piece.kind
        if kind == "{" and last in _BEFORE_BLOCKS:
            kind = "block{"
        elif kind == "(" and last in ("if", "for", "while"):
            kind = "head("
        elif kind == "<" and last == "TYPE":
            kind = "bounds<"
        elif kind == "=" and around[-1] == "bounds<":
            kind = "bound="
        elif kind in ("SIGN", "NOT") and last not in _OPERAND_ENDS:
            kind = "prefix"
        elif kind == _CLOSES.get(around[-1], " ")[-1]:
            kind = _CLOSES[around.pop()]
        if kind in _CLOSES:
            around.append(kind)
        if kind not in ("comment", "include"):
            last = kind
        yield piece._replace(kind=kind)


def _lines(pieces: list[Piece]) -> Iterator[list[Piece]]:
    line: list[Piece] = []
    for piece in pieces:
        if line and _starts_line(line, piece):
            yield line
            line = []
        line.append(piece)
    if line:
        yield line


def _starts_line(line: list[Piece], piece: Piece) -> bool:
    if line[-1].text.startswith(("//", "#include")) or piece.kind in ("block}", "include"):
        return True
    if piece.kind == "comment":
        return piece.breaks > 0
    last = next((earlier.kind for earlier in reversed(line) if earlier.kind != "comment"), ";")
    return last in (";", "block{") or (last == "block}" and piece.kind != "else")


def _wrapped(line: list[Piece], indent: str, width: int) -> list[str]:
    phrases = [line[0].text]  # between which the line may be broken
    for last, piece in pairwise(line):
        if not _is_spaced(last.kind, piece.kind):
            phrases[-1] += piece.text
        elif piece.kind in _BREAK_BEFORE or (last.kind in _BREAK_AFTER and piece.kind not in ("block{", "comment")):
            phrases.append(piece.text)
        else:
            phrases[-1] += f" {piece.text}"
    lines = [indent + phrases[0]]
    for phrase in phrases[1:]:
        if display_width(f"{lines[-1]} {phrase.partition(' //')[0]}") > width:
            lines.append(indent + _CONTINUATION + phrase)
        else:
            lines[-1] += f" {phrase}"
    return lines


def _is_spaced(left: str, right: str) -> bool:
    if "comment" in (left, right):
        return True
    if right in ("(", "["):
        return left not in (*_NO_SPACE_AFTER, *_OPERAND_ENDS, "TYPE", "TARGET", "tuple", "bounds>")
    if left == "," and right == ":":
        return True
    is_slot = right == "DOT_DIGITS" and left in _OPERAND_ENDS
    return not (is_slot or left in _NO_SPACE_AFTER or right in _NO_SPACE_BEFORE)
