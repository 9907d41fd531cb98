"""`stanc --auto-format`. Unless changes are asked for it moves only white space, and comments always stay."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from pathlib import Path

from jigo.cmdstan.layout import Piece, laid_out
from jigo.messages import cmdstan as say
from jigo.messages.errors import UnsupportedError, UsageError
from jigo.syntax import tree
from jigo.syntax.files import find_include, read_source
from jigo.syntax.lexer import Lexer
from jigo.syntax.parser import parse
from jigo.syntax.unparse import unparse

CHANGES = ("deprecations", "includes", "parentheses", "braces", "strip-comments")
_BETWEEN_TOKENS = re.compile(r'#include(?=[\s"<])\s*(?:"[^"\n]*"|<[^>\n]*>|[^\s"<]+)|(?://|#)[^\n]*|/\*.*?\*/', re.S)
_SIMPLE = tree.Declaration | tree.Assign | tree.Tilde | tree.Increment | tree.CallStatement | tree.Return | tree.Message
Edit = tuple[int, int, str]  # the text that takes the place of the characters from start to end


def formatted(file: Path, folders: Sequence[Path], width: int, changes: str) -> str:
    """The program's text laid out afresh, after any of CHANGES, which are listed with commas."""
    wanted = set(filter(None, changes.split(",")))
    if unknown := sorted(wanted.difference(CHANGES)):
        raise UsageError(say.BAD_VALUE(value=unknown[0], name="--canonicalize", valid=", ".join(CHANGES)))
    if file.suffix == ".stanfunctions":
        raise UnsupportedError(say.NOT_HONOURED(argument=f"stanc --auto-format {file.name}"))
    try:
        # Any other encoding is only guessed, and a wrong guess would be written over the user's comments.
        original = parse(file.read_text(encoding="utf-8"), file.name, folders)
    except UnicodeError:
        raise UsageError(say.NOT_UTF8(file=file)) from None
    text = original.sources[0].text
    if "includes" in wanted:
        text = _with_includes(text, folders, original.span)
    if "braces" in wanted:
        text = _edited(text, list(_braces(parse(text, file.name, folders))))
    if wanted & {"deprecations", "parentheses"}:
        text = _edited(text, list(_restated(parse(text, file.name, folders), _pieces(text, folders))))
    pieces = [piece for piece in _pieces(text, folders) if piece.kind != "comment" or "strip-comments" not in wanted]
    text = laid_out(pieces, width)
    # Clients overwrite the user's file with this.
    assert unparse(parse(text, file.name, folders)) == unparse(original), "formatting would change the program"
    return text


def _pieces(text: str, folders: Sequence[Path]) -> list[Piece]:
    lexer = Lexer(folders)
    tokens = [token for token in lexer.tokens(text, "") if token.span.source is lexer.sources[0]]
    text = lexer.sources[0].text
    found = [(token.span.start, token.span.end, token.kind) for token in tokens]
    gaps = zip([0, *(end for _, end, _ in found)], [*(start for start, _, _ in found), len(text)], strict=True)
    for match in [match for start, end in gaps for match in _BETWEEN_TOKENS.finditer(text, start, end)]:
        found.append((*match.span(), "include" if re.match(r'#include[\s"<]', match[0]) else "comment"))
    pieces, last = [], 0
    for start, end, kind in sorted(found):
        word = text[start:end].rstrip()
        word = "//" + word[1:] if kind == "comment" and word.startswith("#") else word
        pieces.append(Piece(kind, word, start, text.count("\n", last, start)))
        last = end
    return pieces


def _edited(text: str, edits: list[Edit]) -> str:
    for start, end, replacement in sorted(edits, reverse=True):
        text = text[:start] + replacement + text[end:]
    return text


def _with_includes(text: str, folders: Sequence[Path], span: tree.Span) -> str:
    while includes := [piece for piece in _pieces(text, folders) if piece.kind == "include"]:
        edits = []
        for piece in includes:
            name = piece.text.removeprefix("#include").strip().strip('"<>')
            included = "\n".join(read_source(find_include(name, folders, span)).splitlines())
            edits.append((piece.start, piece.start + len(piece.text), included + "\n"))
        text = _edited(text, edits)
    return text


def _braces(program: tree.Program) -> Iterator[Edit]:
    """Around each body of a loop or a branch that has none."""
    for node in tree.walk(program):
        bodies = [node.body] if isinstance(node, tree.For | tree.ForEach | tree.While) else []
        if isinstance(node, tree.If):
            bodies = [node.then] if isinstance(node.otherwise, tree.If | None) else [node.then, node.otherwise]
        for body in bodies:
            if not isinstance(body, tree.Block) and body.span.source is program.sources[0]:
                yield from [(body.span.start, body.span.start, "{"), (body.span.end, body.span.end, "}")]


def _restated(program: tree.Program, pieces: list[Piece]) -> Iterator[Edit]:
    """Each simple statement and function's head in today's syntax, below any comments that were inside it."""
    restated: dict[tuple[int, int], str] = {}
    for node in tree.walk(program):
        if node.span.source is not program.sources[0]:
            continue
        if isinstance(node, tree.FunctionDefinition) and isinstance(node.body, tree.Block | None):
            end = node.body.span.start if node.body else node.span.end
            restated[node.span.start, end] = unparse(node).partition("{")[0]
        elif isinstance(node, _SIMPLE) and getattr(node, "origin", "") not in ("argument", "loop"):
            place = node.span.start, node.span.end  # which the variables of `real a, b;` share
            restated[place] = restated.get(place, "") + unparse(node)
    asides = [piece for piece in pieces if piece.kind in ("comment", "include")]
    for (start, end), text in restated.items():
        inside = [piece for piece in asides if start <= piece.start < end]
        if all(piece.kind == "comment" for piece in inside):
            yield start, end, "".join(f"\n{piece.text}\n" for piece in inside) + text
