"""The syntax tree of a Stan program, before and after type checking.

Nodes compare and hash by identity, and no node occurs twice in a tree. Fields marked "checker" are links that
`jigo.typecheck.check` fills in; `children`, `walk` and `transform` do not follow them.

The tree has one form for each meaning:
- old syntax is gone (`real y[N]`, `<-`, `increment_log_prob`; after checking also `foo_log` and renamed functions);
- an operator is a `Call` under Stan's function name, except `&&`, `||` and `?:`;
- `x += e` is `x = x + e`; `real a, b;` is two declarations; parentheses and empty statements leave no node.
"""

from __future__ import annotations

import copy
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field, fields
from functools import cache
from typing import Any, TypeVar

from jigo.syntax.source import Source as Source
from jigo.syntax.source import Span as Span

BLOCKS = (
    "functions", "data", "transformed data", "parameters", "transformed parameters", "model", "generated quantities",
)  # fmt: skip
DATA_BLOCKS = ("data", "transformed data")
LIMITS = ("lower", "upper", "offset", "multiplier")
SIZE_QUERIES = frozenset({"size", "rows", "cols", "num_elements", "dims"})
# The types of reals whose elements are constrained one by one, and which alone may have LIMITS.
PLAIN_TYPES = ("real", "vector", "row_vector", "matrix")
SIMPLEX_TYPES = ("simplex", "column_stochastic_matrix", "row_stochastic_matrix")
# The types whose values fill a set of finite volume. Stan gives a unit vector's length a density of its own.
COMPACT_TYPES = (*SIMPLEX_TYPES, "unit_vector", "corr_matrix", "cholesky_factor_corr")


@dataclass(slots=True, eq=False)
class Node:
    span: Span = field(repr=False)


@dataclass(slots=True, eq=False)
class Expression(Node):
    type: Any = field(default=None, kw_only=True)  # checker: a jigo.library.types.Type


@dataclass(slots=True, eq=False)
class IntLiteral(Expression):
    value: int


@dataclass(slots=True, eq=False)
class RealLiteral(Expression):
    value: float


@dataclass(slots=True, eq=False)
class StringLiteral(Expression):
    """Occurs only among the arguments of `Message`."""

    value: str


@dataclass(slots=True, eq=False)
class Variable(Expression):
    name: str
    declaration: Any = field(default=None, repr=False)  # checker: the Declaration that it names


@dataclass(slots=True, eq=False)
class FunctionReference(Expression):
    """A user function passed to a higher-order built-in. The checker makes it from a Variable."""

    name: str
    resolved: Any = field(default=None, repr=False)  # checker: a FunctionDefinition


@dataclass(slots=True, eq=False)
class Call(Expression):
    """A function call, or an operator (then `operator` is its symbol, and `name` is `add`, `transpose`...).

    After checking, `name` is the modern name (`_lupdf` becomes `_lpdf`), and the arguments have exactly the types
    that the callee takes.
    """

    name: str
    arguments: list[Expression]
    operator: str | None = None
    has_bar: bool = False  # written f(y | ...)
    resolved: Any = field(default=None, repr=False)  # checker: a registry.Resolution or a FunctionDefinition


@dataclass(slots=True, eq=False)
class Logical(Expression):
    """`&&` or `||`: the right side runs only if needed. Each side is an int or a real; the result is 0 or 1."""

    operator: str
    left: Expression
    right: Expression


@dataclass(slots=True, eq=False)
class Conditional(Expression):
    condition: Expression
    then: Expression
    otherwise: Expression


@dataclass(slots=True, eq=False)
class Slice(Node):
    """`low:high` as an index, both ends included. A missing end is None; `:` and an empty index have neither."""

    low: Expression | None
    high: Expression | None


@dataclass(slots=True, eq=False)
class Index(Expression):
    """`base[indices]`. An index is an int, an array[] int or a Slice. `x[i][j]` is two nested nodes."""

    base: Expression
    indices: list[Expression | Slice]


@dataclass(slots=True, eq=False)
class TupleIndex(Expression):
    base: Expression
    position: int  # from 1


@dataclass(slots=True, eq=False)
class ArrayLiteral(Expression):
    elements: list[Expression]


@dataclass(slots=True, eq=False)
class RowLiteral(Expression):
    """`[...]`: a row_vector of reals, or a matrix of row_vectors."""

    elements: list[Expression]


@dataclass(slots=True, eq=False)
class TupleLiteral(Expression):
    elements: list[Expression]


@dataclass(slots=True, eq=False)
class Promote(Expression):
    """`value` with ints turned into reals, to give `type`: a scalar, an array or a tuple. Made by the checker."""

    value: Expression


@dataclass(slots=True, eq=False)
class TargetValue(Expression):
    """`target()`."""


@dataclass(slots=True, eq=False)
class DeclaredType(Node):
    """A type as written: `array[dimensions] name<lower=..., ...>[sizes]`.

    `name` is `int`, `real`, `vector`, `simplex`, `cov_matrix`... or `tuple`, whose members are `elements`. `sizes` are
    as written, so `cov_matrix[K]` has one. The checker promotes the bounds of a real-valued type to real.
    Function arguments, results and loop variables have no sizes: only `name`, `rank` and `elements` are set.
    """

    name: str
    rank: int = 0
    dimensions: list[Expression] = field(default_factory=list)
    sizes: list[Expression] = field(default_factory=list)
    lower: Expression | None = None
    upper: Expression | None = None
    offset: Expression | None = None
    multiplier: Expression | None = None
    elements: list[DeclaredType] = field(default_factory=list)


@dataclass(slots=True, eq=False)
class Statement(Node):
    pass


@dataclass(slots=True, eq=False)
class Declaration(Statement):
    """A variable. `origin` is the name of its block if it is declared at the top level of one other than the model,
    and otherwise "local", "argument" or "loop". Names can repeat in disjoint scopes, so key variables by this node.
    """

    name: str
    declared: DeclaredType | None  # None for a loop variable
    value: Expression | None = None
    origin: str = "local"
    data_only: bool = False  # an argument marked `data`
    type: Any = None  # checker


@dataclass(slots=True, eq=False)
class Assign(Statement):
    """`target = value`. The target is a Variable under any Index and TupleIndex nodes, or a TupleLiteral of targets.

    `x += e` has operator "+" and the value `add(x, e)`, with its own copy of `x`.
    """

    target: Expression
    value: Expression
    operator: str | None = None


@dataclass(slots=True, eq=False)
class Truncation(Node):
    """`T[lower, upper]`.

    The checker writes all that it means as `correction`: typed statements, with resolved `_lcdf` and `_lccdf` calls,
    to run after the density is added. The Increments in there belong to the term of the enclosing Tilde.
    """

    lower: Expression | None
    upper: Expression | None
    correction: Any = field(default=None, repr=False)  # checker: a Block


@dataclass(slots=True, eq=False)
class Tilde(Statement):
    """`y ~ family(a, b)`. `density` is the call `family_lpdf(y | a, b)` (or `_lpmf`; the checker adds the suffix)."""

    family: str
    density: Call
    truncation: Truncation | None = None


@dataclass(slots=True, eq=False)
class Increment(Statement):
    """`target += value` or `jacobian += value`. The value is a real, or a container of reals to be summed."""

    value: Expression
    jacobian: bool = False


@dataclass(slots=True, eq=False)
class CallStatement(Statement):
    call: Call


@dataclass(slots=True, eq=False)
class Block(Statement):
    """Braces, or the body of a `profile` statement."""

    statements: list[Statement]


@dataclass(slots=True, eq=False)
class If(Statement):
    """The condition is an int or a real, true unless it is zero."""

    condition: Expression
    then: Statement
    otherwise: Statement | None = None


@dataclass(slots=True, eq=False)
class For(Statement):
    variable: Declaration
    low: Expression
    high: Expression
    body: Statement


@dataclass(slots=True, eq=False)
class ForEach(Statement):
    """Over an array's first dimension, or the elements of a vector or (column by column) a matrix."""

    variable: Declaration
    container: Expression
    body: Statement


@dataclass(slots=True, eq=False)
class While(Statement):
    condition: Expression
    body: Statement


@dataclass(slots=True, eq=False)
class Break(Statement):
    pass


@dataclass(slots=True, eq=False)
class Continue(Statement):
    pass


@dataclass(slots=True, eq=False)
class Return(Statement):
    value: Expression | None


@dataclass(slots=True, eq=False)
class Message(Statement):
    """`kind` is "print", "reject" or "fatal_error"."""

    kind: str
    arguments: list[Expression]


@dataclass(slots=True, eq=False)
class FunctionDefinition(Node):
    """A user function. The checker drops forward declarations, which have no body."""

    name: str
    returns: DeclaredType | None  # None for void
    arguments: list[Declaration]
    body: Statement | None
    type: Any = None  # checker: a function Type
    recursive: bool = False  # checker: it can reach itself through calls


@dataclass(slots=True, eq=False)
class Program(Node):
    """The seven blocks; one that is absent is empty."""

    functions: list[FunctionDefinition] = field(default_factory=list)
    data: list[Declaration] = field(default_factory=list)
    transformed_data: list[Statement] = field(default_factory=list)
    parameters: list[Declaration] = field(default_factory=list)
    transformed_parameters: list[Statement] = field(default_factory=list)
    model: list[Statement] = field(default_factory=list)
    generated_quantities: list[Statement] = field(default_factory=list)
    sources: tuple[Source, ...] = field(default=(), repr=False)  # the main file, then each included one

    def block(self, name: str) -> list[Any]:
        """The contents of a block, by its Stan name."""
        contents: list[Any] = getattr(self, name.replace(" ", "_"))
        return contents

    def declarations(self, *blocks: str) -> list[Declaration]:
        """The top-level variables of these blocks, in order."""
        return [item for name in blocks for item in self.block(name) if isinstance(item, Declaration)]


N = TypeVar("N", bound=Node)


def _find_child_fields(kind: type[Node]) -> tuple[str, ...]:
    holds_nodes = ("Expression", "Statement", "Declar", "Call", "Truncation", "FunctionDefinition")
    return tuple(f.name for f in fields(kind) if any(word in str(f.type) for word in holds_nodes))


_child_fields: Callable[..., tuple[str, ...]] = cache(_find_child_fields)


def children(node: Node) -> list[Node]:
    """The nodes directly under `node`, in source order."""
    found: list[Node] = []
    for name in _child_fields(type(node)):
        value = getattr(node, name)
        if isinstance(value, list):
            found += value
        elif value is not None:
            found.append(value)
    return found


def walk(*nodes: Node) -> Iterator[Node]:
    """Every node in and under `nodes`, parents first, in source order."""
    stack = list(reversed(nodes))
    while stack:
        node = stack.pop()
        yield node
        stack += reversed(children(node))


def transform(node: N, rule: Callable[[Any], Any]) -> N:
    """Rewrite in place, children first. `rule(node)` gives a replacement, or None to keep the node.

    For a member of a list, the replacement may be a list, which is spliced in.
    """
    for name in _child_fields(type(node)):
        value = getattr(node, name)
        if isinstance(value, list):
            items: list[Node] = []
            for item in value:
                new = transform(item, rule)
                items += new if isinstance(new, list) else [new]
            setattr(node, name, items)
        elif value is not None:
            new = transform(value, rule)
            setattr(node, name, Block(value.span, new) if isinstance(new, list) else new)
    replacement = rule(node)
    return node if replacement is None else replacement


def clone(node: N) -> N:
    """A copy of a subtree. The checker's links still point at the original nodes."""
    twin = copy.copy(node)
    for name in _child_fields(type(node)):
        value = getattr(node, name)
        if isinstance(value, list):
            setattr(twin, name, [clone(item) for item in value])
        elif value is not None:
            setattr(twin, name, clone(value))
    return twin


def root_variable(expression: Expression) -> Variable | None:
    """The variable in `x`, `x[i]`, `x.1[j]`...; None for any other expression."""
    while isinstance(expression, Index | TupleIndex | Promote):
        expression = expression.value if isinstance(expression, Promote) else expression.base
    return expression if isinstance(expression, Variable) else None


def unpromoted(expression: Expression) -> Expression:
    return expression.value if isinstance(expression, Promote) else expression


def literal_value(expression: Expression) -> float | None:
    """The number that is written, promoted or not; None for any other expression."""
    literal = unpromoted(expression)
    return literal.value if isinstance(literal, IntLiteral | RealLiteral) else None


def written_number(expression: Expression) -> float | None:
    """As `literal_value`, but with any minus signs that stand before the number."""
    match unpromoted(expression):
        case Call(operator="-", arguments=[inner]):
            return None if (value := written_number(inner)) is None else 0.0 - value
    return None if (value := literal_value(expression)) is None else float(value)


def is_user_call(node: Node) -> bool:
    return isinstance(node, Call) and isinstance(node.resolved, FunctionDefinition)


def calls_suffix(suffix: str | tuple[str, ...], *nodes: Node) -> bool:
    """Whether they call a function whose name ends so."""
    return any(isinstance(node, Call) and node.name.endswith(suffix) for node in walk(*nodes))


def holds_terms(statement: Node) -> bool:
    """Whether it calls a function that may add to the target."""
    return calls_suffix(("_lp", "_jacobian"), statement)
