"""What a piece of a program can see, and what it may do where it stands."""

from __future__ import annotations

import difflib
from collections import ChainMap
from collections.abc import Iterable
from dataclasses import dataclass, field, replace

from jigo.library.types import Type
from jigo.messages import typecheck as say
from jigo.messages.errors import JigoError
from jigo.messages.text import joined
from jigo.syntax import tree
from jigo.syntax.tree import Declaration, Expression, FunctionDefinition, Span

_RESERVED = ("print", "reject", "fatal_error", "true", "false")
_FOREIGN_VALUES = {
    **dict.fromkeys(("true", "TRUE", "True"), "1"),
    **dict.fromkeys(("false", "FALSE", "False"), "0"),
    **dict.fromkeys(("Inf", "inf"), "positive_infinity()"),
    "NaN": "not_a_number()",
    "pi": "pi()",
}
# What is allowed only in some places: the blocks, and the endings of the functions' names.
_PLACES = {
    "random": (("transformed data", "generated quantities"), ("_rng",)),
    "increment": (("model",), ("_lp",)),
    "target": (("transformed parameters", "model"), ("_lp",)),
    "jacobian": (("transformed parameters",), ("_jacobian",)),
    "unnormalised": (("model",), ("_lpdf", "_lpmf", "_lp")),
}


@dataclass
class Scope:
    block: str
    variables: ChainMap[str, Declaration] = field(default_factory=ChainMap)
    functions: dict[str, list[FunctionDefinition]] = field(default_factory=dict)
    everywhere: dict[str, Declaration] = field(default_factory=dict)  # each block's variables, for hints
    function: FunctionDefinition | None = None
    in_loop: bool = False

    def inner(self, *, loop: bool = False) -> Scope:
        """A scope whose own variables end with it."""
        return replace(self, variables=self.variables.new_child(), in_loop=self.in_loop or loop)

    def declare(self, declaration: Declaration) -> None:
        name = declaration.name
        check_name(name, declaration.span)
        if earlier := self.variables.get(name):
            raise declaration.span.error(say.ALREADY_DECLARED(name=name, line=earlier.span.line))
        self.variables[name] = declaration

    def undeclared(self, variable: tree.Variable) -> JigoError:
        name, elsewhere = variable.name, self.everywhere.get(variable.name)
        advice: str
        if elsewhere and self.function:
            advice = say.PASS_AS_ARGUMENT
        elif elsewhere and elsewhere.origin == "local" and self.block == "generated quantities":
            advice = say.LOCAL_TO_MODEL
        elif elsewhere and elsewhere.span.start <= variable.span.start < elsewhere.span.end:
            advice = say.USES_ITSELF
        elif elsewhere:
            advice = say.DECLARED_LATER(line=elsewhere.span.line)
        elif name == "lp__":
            advice = say.WRITE_TARGET
        elif name in _FOREIGN_VALUES:
            advice = say.WRITE(what=_FOREIGN_VALUES[name])
        elif name in self.functions:
            advice = say.IS_A_FUNCTION(name=name)
        else:
            advice = suggestion(name, self.variables) or say.DECLARE_IT
        return variable.span.error(say.NOT_DECLARED(name=name, advice=advice))

    def require(self, ability: str, what: str, span: Span) -> None:
        """Refuse `what` unless this is one of the places that have the ability."""
        blocks, endings = _PLACES[ability]
        if self.block not in blocks and not (self.function and self.function.name.endswith(endings)):
            raise span.error(
                say.WRONG_PLACE(
                    what=what,
                    blocks=joined(blocks, say.AND),
                    s="s" if len(blocks) > 1 else "",
                    endings=joined(endings, say.OR),
                )
            )

    def is_data(self, expression: tree.Node) -> bool:
        """Whether a checked expression needs no derivative, as an argument marked `data` must not."""
        if self.block in (*tree.DATA_BLOCKS, "generated quantities", "expression"):
            return True
        if isinstance(expression, Expression) and holds_only_ints(expression.type):
            return True
        if isinstance(expression, tree.Variable):
            return bool(expression.declaration.origin in tree.DATA_BLOCKS or expression.declaration.data_only)
        return not isinstance(expression, tree.TargetValue) and all(map(self.is_data, tree.children(expression)))


def holds_only_ints(kind: Type) -> bool:
    return all(map(holds_only_ints, kind.elements)) if kind.base == "tuple" else kind.base == "int"


def check_name(name: str, span: Span) -> None:
    if name in _RESERVED:
        raise span.error(say.RESERVED_NAME(name=name))
    if name.endswith("__"):
        raise span.error(say.SAMPLERS_NAME(name=name))
    if name.endswith(("_lupdf", "_lupmf")):
        raise span.error(say.UNNORMALISED_NAME(ending=name[-6:], stem=name[:-6], kind=name[-3:]))


def suggestion(name: str, known: Iterable[str]) -> str:
    """A sentence that offers the closest known name, or nothing."""
    spellings = {word.lower(): word for word in known if len(word) <= 60}
    close = difflib.get_close_matches(name.lower()[:60], spellings, 1, 0.75)
    return say.DID_YOU_MEAN(name=spellings[close[0]]) if close else ""


def promoted(expression: Expression, wanted: Type) -> Expression:
    """A checked expression as one of type `wanted`, to which it is known to promote."""
    return expression if expression.type == wanted else tree.Promote(expression.span, expression, type=wanted)


def a(kind: Type) -> str:
    """A type with its article."""
    return say.A_TYPE(article="an" if str(kind)[0] in "ai" else "a", type=kind)
