"""The nodes of the model graph.

| op | args | label |
|---|---|---|
| number | | its value |
| variable | | the Declaration of data, transformed data or a parameter |
| counter | 1, the last value | its depth among the loops; negative where a total or an array binds it |
| sum, product | two or more scalars, in a fixed order, a number first | |
| power | base, exponent | |
| call | the arguments | a built-in's name |
| user | the arguments | a FunctionDefinition that cannot be substituted, because it is recursive |
| function | | a FunctionDefinition that is passed to a built-in |
| element | a container, scalar indices | |
| choice | condition, then, otherwise | |
| total | a counter, the summand | |
| array | a counter for each dimension, the element | |
| updated | a container, the new part, its indices (ints or arrays of ints) | |
| literal | the elements of `{...}`, `[...]` or `(...)` | |
| member | a tuple | its position, from 1 |
| undefined | the sizes of a variable that has no value yet | |
| stored | the counters of the loops around it | a Stored |

Scalars are in normal form. Operations on whole containers stay calls, and their elements are in normal form.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from typing import TypeVar

from jigo.library.types import Type
from jigo.syntax.tree import Declaration, FunctionDefinition

BINDERS = ("total", "array")
_Fact = TypeVar("_Fact")


class Inexpressible(Exception):
    """The graph has no closed form for what was asked. An analysis catches it, and yields to a general method."""


@dataclass(eq=False)
class Stored:
    """A value with no closed form, of which the graph knows only what it depends on.

    It is a recurrence, the result of a `while` loop, a random number, or an expression too large to substitute.
    """

    name: str
    variable: Declaration | None = None
    counters: tuple[Expr, ...] = ()  # in whose terms the other fields are written
    shape: tuple[Expr, ...] | None = None
    # Its elements are copies of theirs. For a recurrence: the value before the loop, and that after one pass.
    sources: list[Expr] = field(default_factory=list)
    controls: list[Expr] = field(default_factory=list)  # it may be any function of these
    closed: Expr | None = None  # a closed form that was found after the value had been used


Label = int | float | str | Declaration | FunctionDefinition | Stored | None


@dataclass(eq=False, slots=True, repr=False)
class Expr:
    """One value. An Algebra makes each only once, so `a is b` tests equality in normal form."""

    op: str
    args: tuple[Expr, ...]
    type: Type  # the narrowest that holds it, so 2.0 is an int
    label: Label
    counters: frozenset[Expr]  # the free ones
    key: int  # a hash of the structure that is the same in every run; it orders sums and products
    leaves: int  # a Bloom filter of the variables and stored values under it
    binders: int  # how deeply totals and arrays nest in it
    depth: int
    size: int  # the nodes that it would have as a tree

    @property
    def number(self) -> float | None:
        """Its value, if it is a number."""
        return self.label if self.op == "number" and isinstance(self.label, int | float) else None

    @property
    def name(self) -> str | None:
        """The built-in that it calls, if it is a call."""
        return self.label if isinstance(self.label, str) else None

    @property
    def variable(self) -> Declaration | None:
        """The variable that it is, or is an element of."""
        label = self.args[0].label if self.op == "element" else self.label
        return label if isinstance(label, Declaration) else None

    @property
    def stored(self) -> Stored | None:
        return self.label if isinstance(self.label, Stored) else None

    def __repr__(self) -> str:
        return _show(self, {})


def inputs(node: Expr) -> tuple[Expr, ...]:
    """Its arguments, and for a stored value what it is computed from."""
    return (*node.args, *stored.sources, *stored.controls) if (stored := node.stored) else node.args


def arguments(node: Expr) -> tuple[Expr, ...]:
    return node.args


def walk(*roots: Expr, under: Callable[[Expr], tuple[Expr, ...]] = arguments) -> Iterator[Expr]:
    """Each node once, after the nodes `under` it unless they form a cycle."""
    seen: set[Expr] = set()
    pending = [(root, False) for root in reversed(roots)]
    while pending:
        node, is_expanded = pending.pop()
        if is_expanded:
            yield node
        elif node not in seen:
            seen.add(node)
            pending.append((node, True))
            pending += [(child, False) for child in reversed(under(node)) if child not in seen]


def infer(
    root: Expr,
    rule: Callable[[Expr, Callable[[Expr], _Fact]], _Fact],
    bottom: _Fact,
    under: Callable[[Expr], tuple[Expr, ...]],
    known: dict[Expr, _Fact],
) -> _Fact:
    """The least solution of fact(node) = rule(node, fact), where the facts form a lattice of finite height.

    `known` has the facts of earlier calls with this rule, and gets the new ones.
    """
    order = [node for node in walk(root, under=lambda node: () if node in known else under(node)) if node not in known]
    has_cycle = any(node.op == "stored" for node in order)
    is_changing = True
    while is_changing:
        is_changing = False
        for node in order:
            fact = rule(node, lambda other: known.get(other, bottom))
            is_changing |= has_cycle and fact != known.get(node)
            known[node] = fact
    return known[root]


def _show(node: Expr, names: dict[Expr, str]) -> str:
    """Stan's notation, with `total(i in 1:N, ...)` and `array(i in 1:N, ...)`. Sums and products sort by their text."""
    if node.op in BINDERS:
        *counters, body = node.args
        names = names | {counter: f"k{len(names) + place + 1}" for place, counter in enumerate(counters)}
        ranges = ", ".join(f"{names[counter]} in 1:{_show(counter.args[1], names)}" for counter in counters)
        return f"{node.op}({ranges}, {_show(body, names)})"
    if node.op == "counter":
        return names.get(node) or f"i{node.label}"
    parts = [_show(argument, names) for argument in node.args]
    tight = [
        f"({part})" if argument.op in ("sum", "product", "choice") else part
        for argument, part in zip(node.args, parts, strict=True)
    ]
    label = node.label.name if isinstance(node.label, Declaration | FunctionDefinition | Stored) else node.label
    match node.op:
        case "number" | "variable" | "function":
            return str(label)
        case "sum":
            return " + ".join(sorted(parts, key=lambda part: (not part[0].isalpha(), part))).replace("+ -", "- ")
        case "product":
            text = " * ".join(sorted(tight, key=lambda part: (part[0] not in "-0123456789", part)))
            return "-" + text.removeprefix("-1 * ") if text.startswith("-1 * ") else text
        case "power":
            return "^".join(tight)
        case "element":
            return f"{tight[0]}[{', '.join(parts[1:])}]"
        case "choice":
            return f"{tight[0]} ? {tight[1]} : {tight[2]}"
        case "member":
            return f"{tight[0]}.{label}"
        case "stored":
            return f"<{label}>"
    return f"{label or node.op}({', '.join(parts)})"
