"""One variable of a formula, such as `age` or `log(x + 1)`, as a tree. The tree is read, and never run."""

from __future__ import annotations

import ast
import re
from dataclasses import dataclass, field

from jigo.data.spelling import NARROW, tidy
from jigo.messages import formula as say
from jigo.messages.errors import UsageError

_QUOTED = r"""`[^`]*`|"[^"]*"|'[^']*'"""
_NUMBER = r"(?:[0-9]+\.?[0-9]*|\.[0-9]+)(?:[eE][+-]?[0-9]+)?(?![\w.])"
_PIECES = re.compile(rf"({_QUOTED})|({_NUMBER})|([\w.]+)|(!=|&&?|\|\|?|[!^])")
_PYTHON_OPERATORS = {"^": "**", "&": " and ", "&&": " and ", "|": " or ", "||": " or ", "!": " not ", "!=": "!="}
_LOGICAL = {"TRUE": "True", "FALSE": "False", "True": "True", "False": "False"}
# A Japanese keyboard types these for ~ and the quotation marks.
_TO_NARROW = str.maketrans(NARROW | {"〜": "~", "　": " ", "“": '"', "”": '"', "‘": "'"})


@dataclass(frozen=True)
class Variable:
    """Two variables are the same if they are written the same, but for spaces."""

    text: str
    node: ast.expr = field(compare=False)

    @property
    def function(self) -> str | None:
        return function_name(self.node)

    @property
    def columns(self) -> list[str]:
        """The names of the table's columns that it reads."""
        callees = [node.func for node in ast.walk(self.node) if isinstance(node, ast.Call)]
        return [node.id for node in ast.walk(self.node) if isinstance(node, ast.Name) and node not in callees]

    def part(self, node: ast.expr) -> Variable:
        return Variable(node.id if isinstance(node, ast.Name) else ast.unparse(node), node)


def function_name(node: ast.expr) -> str | None:
    return node.func.id if isinstance(node, ast.Call) and isinstance(node.func, ast.Name) else None


def narrowed(formula: str) -> str:
    """The formula on one line, with half-width operators. Quoted names and labels keep their characters."""
    parts = re.split(f"({_QUOTED})", tidy(formula))
    return "".join(part if position % 2 else part.translate(_TO_NARROW) for position, part in enumerate(parts))


def split_outside_brackets(text: str, separators: str) -> list[str]:
    parts, depth, start = [], 0, 0
    for match in re.finditer(f"{_QUOTED}|.", text):
        depth += (match[0] == "(") - (match[0] == ")")
        if depth == 0 and len(match[0]) == 1 and match[0] in separators:
            parts.append(text[start : match.start()].strip())
            start = match.end()
    return [*parts, text[start:].strip()]


def column(name: str) -> Variable:
    return Variable(name, ast.Name(name))


def parse_variable(text: str) -> Variable:
    """R's arithmetic, by Python's parser: each name stands aside, since R's may hold dots or be Python's keywords."""
    names: dict[str, str] = {}
    labels: dict[str, str] = {}

    def to_python(match: re.Match[str]) -> str:
        quoted, number, name, operator = match.groups()
        if number or operator or name in _LOGICAL:
            return number or _PYTHON_OPERATORS.get(operator) or _LOGICAL[name]
        stand_in = f"_{len(names) + len(labels)}"
        if name or quoted[0] == "`":
            names[stand_in] = name or quoted[1:-1]
            return stand_in
        labels[stand_in] = quoted[1:-1]
        return repr(stand_in)

    try:
        tree = ast.parse(_PIECES.sub(to_python, text).strip(), mode="eval").body
    except (SyntaxError, ValueError, RecursionError, MemoryError):
        raise UsageError(say.BAD_TERM(term=text)) from None
    for node in ast.walk(tree):
        if isinstance(node, ast.Name):
            node.id = names.get(node.id, node.id)
        elif isinstance(node, ast.keyword) and node.arg:
            node.arg = names[node.arg]
        elif isinstance(node, ast.Constant) and isinstance(node.value, str):
            node.value = labels.get(node.value, node.value)
    if isinstance(tree, ast.Name):
        return column(tree.id)
    return Variable(re.sub(rf"({_QUOTED})|\s+", lambda match: (match[1] or "").strip("`"), text), tree)
