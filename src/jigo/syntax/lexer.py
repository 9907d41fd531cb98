"""Text to tokens, with `#include` expanded."""

from __future__ import annotations

import re
import unicodedata
from collections.abc import Iterable, Iterator, Mapping
from os import PathLike
from pathlib import Path
from typing import NamedTuple

from jigo.messages import syntax as say
from jigo.messages.errors import JigoError, LimitError, UnsupportedError
from jigo.syntax.files import find_include, read_source
from jigo.syntax.limits import MAX_CHARACTERS, MAX_INCLUDE_DEPTH, MAX_INCLUDES
from jigo.syntax.source import Source, Span

# How many sizes each type takes.
TYPE_SIZES = {
    **dict.fromkeys(("int", "real", "void"), (0,)),
    **dict.fromkeys(("vector", "row_vector", "simplex", "ordered", "positive_ordered", "unit_vector"), (1,)),
    **dict.fromkeys(("sum_to_zero_vector", "cov_matrix", "corr_matrix", "cholesky_factor_corr"), (1,)),
    **dict.fromkeys(("matrix", "row_stochastic_matrix", "column_stochastic_matrix", "sum_to_zero_matrix"), (2,)),
    "cholesky_factor_cov": (1, 2),
}
COMPLEX_TYPES = ("complex", "complex_vector", "complex_row_vector", "complex_matrix")

_CLASSES = {
    "TYPE": " ".join([*TYPE_SIZES, *COMPLEX_TYPES]),
    "DATA": "data",
    "TARGET": "target",
    "JUMP": "break continue",
    "ASSIGN": "+= -= *= /= .*= ./=",
    "EQUALITY": "== !=",
    "ORDER": "<= >=",
    "SIGN": "+ -",
    "PRODUCT": "* / % .* ./",
    "QUOTIENT": "\\ %/%",
    "POWER": "^ .^",
    "NOT": "!",
}
_KINDS = {word: kind for kind, words in _CLASSES.items() for word in words.split()}
_KINDS |= {word: word for word in ("if", "else", "while", "for", "in", "return", "array", "tuple", "T")}

_TOKEN = re.compile(
    r"""[ \t\n\f\v]*(?:
      (?P<NAME>[A-Za-z]\w*)
    | (?P<include>\#include(?=[\s"<])\s*(?:"[^"\n]*"|<[^>\n]*>|[^\s"<]+)?)
    | (?P<comment>(?://|\#)[^\n]*|/\*.*?\*/|\Z)
    | (?P<DOT_DIGITS>\.\d+(?!\w))
    | (?P<NUMBER>(?:\d+(?:_\d+)*(?:\.(?:\d+(?:_\d+)*)?)?|\.\d+(?:_\d+)*)(?:[eE][-+]?\d+(?:_\d+)*)?(?:i\b)?)
    | (?P<STRING>"[^"\n]*")
    | (?P<symbol>%/%|\.[*/]=?|\.\^|<-|&&|\|\||(?!/\*)[-+*/=!<>]=?|[%\\^'?:;,|~(){}\[\]])
    | (?P<stray>.)
    )""",
    re.VERBOSE | re.DOTALL | re.ASCII,
)
# Look-alikes that Unicode's compatibility forms do not map to ASCII.
_TWINS = {
    **dict.fromkeys("“”„″", '"'), **dict.fromkeys("‘’′´`", "'"), **dict.fromkeys("−–—‐‑―ー", "-"),
    **dict.fromkeys("〜∼˜", "~"), **dict.fromkeys("×∗·・", "*"), **dict.fromkeys("¥￥", "\\"),
    "、": ",", "。": ".", "「": "[", "」": "]", "÷": "/", "≤": "<=", "≦": "<=", "≥": ">=", "≧": ">=", "≠": "!=",
    "∣": "|", "ˆ": "^", "²": "^2", "³": "^3", "←": "=",
}  # fmt: skip
_STRAY_HINTS = {
    "&": say.WRITE_AND,
    ".": say.NAME_CHARACTERS,
    "$": say.NAME_CHARACTERS,
    "_": say.NAME_START,
}


# Folders to search, or the included texts themselves by name, as `Program.sources` has them.
IncludePaths = Iterable[str | PathLike[str]] | Mapping[str, str]


class Token(NamedTuple):
    kind: str
    text: str
    span: Span


class Lexer:
    """Reads one program. `sources` gathers the main text and each included one."""

    def __init__(self, include_paths: IncludePaths) -> None:
        self.texts = include_paths if isinstance(include_paths, Mapping) else {}
        self.folders = [] if isinstance(include_paths, Mapping) else [Path(path) for path in include_paths]
        self.sources: list[Source] = []
        self._characters = 0

    def tokens(self, text: str, name: str, including: tuple[str, ...] = ()) -> Iterator[Token]:
        self._characters += len(text)
        if self._characters > MAX_CHARACTERS:
            raise LimitError(say.TOO_LONG(name=name, limit=MAX_CHARACTERS))
        source = Source(name, text.removeprefix("\ufeff").replace("\r\n", "\n").replace("\r", "\n"))
        self.sources.append(source)
        for match in _TOKEN.finditer(source.text):
            kind = match.lastgroup or ""
            if kind == "comment":
                continue
            word, span = match[kind], Span(source, match.start(kind), match.end())
            if kind == "NAME":
                yield Token(_KINDS.get(word, kind), word, span)
            elif kind == "symbol":
                yield Token(_KINDS.get(word, word), word, span)
            elif kind == "include":
                yield from self._included(word.removeprefix("#include").strip().strip('"<>'), span, including)
            elif kind == "stray":
                raise _stray(word, span)
            elif word[-1] == "i":
                raise span.error(say.NO_COMPLEX, UnsupportedError)
            else:
                yield Token(kind, word, span)

    def _included(self, name: str, span: Span, including: tuple[str, ...]) -> Iterator[Token]:
        if not name:
            raise span.error(say.INCLUDE_NEEDS_NAME)
        if name in including:
            raise span.error(say.INCLUDES_ITSELF(name=name))
        if len(including) >= MAX_INCLUDE_DEPTH:
            raise span.error(say.INCLUDES_TOO_DEEP(limit=MAX_INCLUDE_DEPTH), LimitError)
        if len(self.sources) > MAX_INCLUDES:
            raise span.error(say.TOO_MANY_INCLUDES(limit=MAX_INCLUDES), LimitError)
        text = self.texts[name] if name in self.texts else read_source(find_include(name, self.folders, span))
        return self.tokens(text, name, (*including, name))


def _stray(character: str, span: Span) -> JigoError:
    if character == "/":
        return span.error(say.OPEN_COMMENT)
    if character == '"':
        return span.error(say.OPEN_STRING)
    if character in "\ufffd\0":
        return span.error(say.BAD_ENCODING)
    twin = _TWINS.get(character) or unicodedata.normalize("NFKC", character)
    shown = repr(character) if character.isascii() else f"'{character}'" if character.isprintable() else "' '"
    if not character.isascii():
        shown += f" (U+{ord(character):04X} {unicodedata.name(character, 'unnamed').lower()})"
    if twin != character and twin.isascii():
        advice = say.WRITE_ASCII_SPACE if twin == " " else say.WRITE_ASCII(twin=twin)
    elif character.isalpha():
        advice = say.ASCII_NAMES_ONLY
    else:
        advice = _STRAY_HINTS.get(character, say.REMOVE_IT)
    return span.error(say.STRAY_CHARACTER(character=shown, advice=advice))
