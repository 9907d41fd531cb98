"""Stan text to a syntax tree, by running the grammar's LALR tables over the tokens."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from itertools import chain
from typing import Any

from jigo.messages import syntax as say
from jigo.messages.errors import LimitError, ProgramError
from jigo.syntax import build
from jigo.syntax.files import read_source as read_source
from jigo.syntax.lexer import IncludePaths, Lexer, Token
from jigo.syntax.limits import MAX_NESTING, TOO_DEEP, check_nesting
from jigo.syntax.mistakes import syntax_error
from jigo.syntax.tables import END, Tables, load_tables
from jigo.syntax.tree import Expression, Program, Source, Span

_MAX_STACK = 8 * MAX_NESTING  # one level of nesting keeps at most this many symbols waiting
_NAMES_TOO = ("DATA", "array", "tuple", "T")  # keywords that are names wherever the keyword makes no sense


class _Spliced(list[Any]):
    """Children that belong to the enclosing rule."""


def parse(text: str, name: str = "model", include_paths: IncludePaths = ()) -> Program:
    """The tree of a program. `#include` reads only under `include_paths`, so put the model's own folder first."""
    lexer = Lexer(include_paths)
    tokens = lexer.tokens(text, name)
    first = next(tokens, None)
    program = _run(chain([first], tokens)) if first else Program(Span(lexer.sources[0], 0, 0))
    program.sources = tuple(lexer.sources)
    return program


def parse_expression(text: str, name: str = "expression") -> Expression:
    """The tree of one expression, such as `a > b`."""
    if not text.strip():
        raise ProgramError(say.EMPTY_EXPRESSION(name=name))
    marker = Token("EXPRESSION", "", Span(Source(name, text), 0, 0))
    expression: Expression = _run(chain([marker], Lexer(()).tokens(text, name)))
    return expression


def _run(tokens: Iterator[Token]) -> Any:
    tables = load_tables()
    actions, rules = tables.actions, tables.rules
    states = [tables.start]
    values: list[Any] = []
    spans: list[Span] = []
    read: list[Token] = []
    waiting: list[Token] = []
    while True:
        token = waiting.pop() if waiting else next(tokens, None) or Token(END, "", read[-1].span)
        kind = token.kind
        while (action := actions[states[-1]].get(kind)) is not None and action < 0:
            symbol, length, builder, kept, transparent = rules[~action]
            if transparent:
                states[-1] = actions[states[-2]][symbol]
                continue
            base = len(values) - length
            span = spans[base].to(spans[-1]) if length else Span(token.span.source, token.span.start, token.span.start)
            # A repetition grows in place, which keeps long lists linear.
            parts = _Spliced()
            for place in kept:
                value = values[base + place]
                if type(value) is not _Spliced:
                    parts.append(value)
                elif parts:
                    parts += value
                else:
                    parts = value
            del states[base + 1 :]
            states.append(actions[states[-1]][symbol])
            values[base:] = [parts if symbol[0] == "_" else getattr(build, builder)(span, *parts)]
            spans[base:] = [span]
            if states[-1] == tables.accept:
                check_nesting(values[0])
                return values[0]
        if action is not None:
            states.append(action)
            values.append(token)
            spans.append(token.span)
            read.append(token)
            if len(states) > _MAX_STACK:
                raise token.span.error(TOO_DEEP, LimitError)
        elif other := _other_reading(token):
            waiting += other
        else:
            raise syntax_error(read, token, _acceptor(tables, read))


def _other_reading(token: Token) -> list[Token]:
    """What else a token can be where the grammar has no use for it, last token first."""
    if token.kind == "<-":
        source, start = token.span.source, token.span.start
        return [Token("SIGN", "-", Span(source, start + 1, start + 2)), Token("<", "<", Span(source, start, start + 1))]
    return [token._replace(kind="NAME")] if token.kind in _NAMES_TOO else []


def _acceptor(tables: Tables, read: list[Token]) -> Callable[[str], bool]:
    """Tells which kinds could follow `read`. It starts afresh, since the tables may reduce on a faulty token."""

    def advance(states: list[int], kind: str) -> bool:
        while (action := tables.actions[states[-1]].get(kind)) is not None and action < 0:
            rule = tables.rules[~action]
            del states[len(states) - rule.length :]
            states.append(tables.actions[states[-1]][rule.symbol])
        states.append(action or 0)
        return action is not None

    reached = [tables.start]
    for token in read:
        advance(reached, token.kind)
    return lambda kind: advance(reached.copy(), kind)
