"""The LALR tables that Lark makes from `stan.lark`, kept on disk so that most runs need not even import Lark."""

from __future__ import annotations

import json
import zlib
from functools import cache
from pathlib import Path
from typing import NamedTuple

from jigo.syntax.cache import cache_directory, read_cached, write_cached

_GRAMMAR = Path(__file__).with_name("stan.lark")
END = "$END"


class Rule(NamedTuple):
    symbol: str  # what it reduces to; the children of a symbol that starts with "_" are spliced into its parent
    length: int
    builder: str
    kept: list[int]  # the positions of the children other than punctuation
    transparent: bool  # a lone child stands for the whole


class Tables(NamedTuple):
    actions: list[dict[str, int]]  # for each state and symbol: the next state, or ~rule to reduce by
    rules: list[Rule]
    start: int
    accept: int


def _generate(grammar: str) -> Tables:
    from lark import Lark
    from lark.parsers.lalr_analysis import Shift

    lark = Lark(grammar, parser="lalr", lexer="basic", maybe_placeholders=False)
    table = lark.parse_interactive("").parser_state.parse_conf.parse_table
    spelling = {terminal.name: terminal.pattern.value for terminal in lark.terminals}
    numbers = {rule: number for number, rule in enumerate(lark.rules)}
    actions = [
        {
            spelling.get(symbol, str(symbol)): argument if action is Shift else ~numbers[argument]
            for symbol, (action, argument) in table.states[state].items()
        }
        for state in range(len(table.states))
    ]
    rules = []
    for rule in lark.rules:
        symbol, builder = str(rule.origin.name), str(rule.alias or rule.origin.name)
        kept = [place for place, part in enumerate(rule.expansion) if not getattr(part, "filter_out", False)]
        lone = len(rule.expansion) == 1 and not rule.expansion[0].name.startswith("_")
        transparent = lone and rule.options.expand1 and builder in (symbol, "chain")
        rules.append(Rule(symbol, len(rule.expansion), builder, kept, transparent))
    return Tables(actions, rules, table.start_states["start"], table.end_states["start"])


@cache
def load_tables() -> Tables:
    """The tables, from the cache if it holds a sound copy."""
    grammar = _GRAMMAR.read_bytes()
    path = cache_directory() / f"grammar-{zlib.crc32(grammar + Path(__file__).read_bytes()):08x}"
    if content := read_cached(path):
        actions, rules, start, accept = json.loads(content)
        return Tables(actions, [Rule(*rule) for rule in rules], start, accept)
    tables = _generate(grammar.decode())
    write_cached(path, json.dumps(tables, separators=(",", ":")).encode())
    return tables
