"""Random well-typed Stan expressions, whose indices are in range wherever they are evaluated."""

from dataclasses import dataclass, replace
from typing import NamedTuple

from generated.inputs import is_parameter, name_of
from generated.text import REAL, Node, phrase

SMOOTH = ["sin(@)", "cos(@)", "tanh(@)", "inv_logit(@)", "log1p_exp(@)", "square(@)", "atan(@)", "exp(tanh(@))"]
SMOOTH += ["log1p(square(@))", "sqrt(1 + square(@))", "lgamma(1.5 + square(@))", "Phi(@)", "(-@)"]
ARITHMETIC = ["(@ + @)", "(@ - @)", "(@ * @)"] * 4 + ["(@ / (1 + square(@)))", "log_sum_exp(@, @)"]
ARITHMETIC += ["fmax(@, @ + 0.0137)", "fmin(@, @ + 0.0173)", "(abs(@ + 0.0119) * @)", "pow(1.5 + sin(@), tanh(@))"]


class Variable(NamedTuple):
    name: str
    kind: str  # real, int, vector, row_vector, array, matrix, table (array[,] real), vectors, or indices
    axes: tuple = ()
    into: str = ""  # the size that indices point into
    writable: bool = True


class Index(NamedTuple):
    """An integer in 1 + below .. size - above."""

    text: str
    size: str
    below: int = 0
    above: int = 0


@dataclass(frozen=True)
class Scope:
    """What the code at one place can see and do."""

    variables: tuple = ()
    indices: tuple = ()
    parameters: bool = True
    target: bool = False
    in_loop: bool = False
    returns: bool = False
    runs: int = 1  # how often this place runs, at most
    depth: int = 0

    def seeing(self, *variables):
        return replace(self, variables=self.variables + variables)

    def indexed(self, *indices):
        return replace(self, indices=self.indices + indices)


def real(template, *parts):
    return Node(REAL, template, list(parts))


class Expressions:
    def __init__(self, random, sizes):
        self.random, self.sizes = random, sizes
        self.plain = False  # whether parameters are few, as in a regression
        self.pick, self.chance = random.choice, lambda share: random.random() < share

    def choose(self, *options):
        """Call one of the (weight, function) options; a function declines by giving None."""
        while True:
            ((_, function),) = self.random.choices(options, [weight for weight, _ in options])
            if (found := function()) is not None:
                return found

    def recent(self, items):
        return items[-1] if self.chance(0.5) else self.pick(items)

    def size(self, scope):
        return self.recent(scope.indices).size if scope.indices and self.chance(0.6) else self.pick(list(self.sizes))

    def affordable(self, scope, outer=None):
        """A size to loop over, without making the program slow; None if there is none."""
        runs = scope.runs * max(self.sizes.get(outer, 1), 1)
        fitting = [size for size, value in self.sizes.items() if runs * value <= (1100 if self.plain else 400)]
        return self.pick(fitting) if fitting else None

    def has_index(self, scope, size):
        # Code that never runs may hold any index, which must not be checked ahead of its loop.
        return self.sizes[size] > 0 or not scope.runs or any(index.size == size for index in scope.indices)

    def index(self, scope, size):
        own = [index for index in scope.indices if index.size == size]
        if self.sizes[size] and self.chance(0.2) and (counter := self.local(scope, "int")):
            return f"min(max({counter.name}, 1), {size})"
        if own and self.chance(0.85):
            index = self.recent(own)
            shifted = [f"{index.text} - {k + 1}" for k in range(index.below)]
            shifted += [f"{index.text} + 1"] * index.above
            if shifted and self.chance(0.55):
                return self.pick(shifted)
            return index.text if self.chance(0.9) else f"{size} + 1 - {index.text}"
        if scope.indices and self.sizes[size] and self.chance(0.8):
            other = self.recent(scope.indices)
            if self.chance(0.15):
                return f"({other.text} * {self.pick([1, 3])}) % {size} + 1"
            return f"{self.indices(scope, other.size, size)}[{other.text}]"
        return self.pick(["1", size, str(self.random.randint(1, max(self.sizes[size], 1)))])

    def indices(self, scope, size, into):
        own = [one.name for one in scope.variables if one.axes == (size,) and one.into == into]
        return self.pick([*own, *own, name_of("group", size, into)])

    def element(self, scope, variable):
        if not all(self.has_index(scope, axis) for axis in variable.axes):
            return None
        return variable.name + (
            f"[{', '.join(self.index(scope, axis) for axis in variable.axes)}]" * bool(variable.axes)
        )

    def given(self, scope, prefixes, rank=None):
        """An element of a data variable or parameter."""
        rank = self.pick([0, 1, 1, 1, 2] if scope.indices else [0, 0, 1]) if rank is None else rank
        axes = tuple(self.size(scope) for _ in range(rank))
        if self.plain and is_parameter(name_of(prefixes[0])):
            axes = tuple(axis.replace("N", "J") for axis in axes[:1])
        if len(axes) == 2 and self.sizes[axes[0]] * self.sizes[axes[1]] > 700:
            axes = axes[:1]
        return self.element(scope, Variable(name_of(self.pick(prefixes), *axes), "", axes)) or self.given(
            scope, prefixes, 0
        )

    def local(self, scope, *kinds, axes=None, writable=False):
        found = [
            one
            for one in scope.variables
            if one.kind in kinds and axes in (None, one.axes) and (one.writable or not writable)
        ]
        return self.recent(found) if found else None

    def real_element(self, scope, writable=False):
        kinds = ("real", "vector", "row_vector", "array", "matrix", "table", "vectors")
        variable = self.local(scope, *kinds, writable=writable)
        return variable and self.element(scope, variable)

    def literal(self):
        return self.pick(["0.5", "0.3", "2.0", "1.0", "(-0.7)", "(-1.0)", "1.25", "0.0"])

    def datum(self, scope):
        return self.given(scope, "xxzy")

    def parameter(self, scope):
        if not scope.parameters:
            return self.datum(scope)
        return (
            self.given(scope, "aabc") if self.chance(0.9) else self.given(scope, ["s", "p", "above"], self.pick([0, 1]))
        )

    def positive(self, scope):
        return self.choose(
            (5 * scope.parameters, lambda: self.given(scope, "s", self.pick([0, 0, 1]))),
            (2, lambda: self.given(scope, "w")),
            (1, lambda: "1.5"),
            (1, lambda: phrase("exp(tanh(@))", self.real(scope, 1))),
            (1, lambda: phrase("(0.5 + square(@))", self.real(scope, 0))),
        )

    def integer(self, scope):
        return self.choose(
            (2, lambda: self.recent(scope.indices).text if scope.indices else None),
            (3, lambda: self.given(scope, ["count", "bit"])),
            (3, lambda: (one := self.local(scope, "int")) and one.name),
            (1, lambda: self.pick(["0", "1", "2", "3", *self.sizes])),
            (0.3, lambda: "({0} > 0 ? 7 %/% {0} : 0)".format(self.given(scope, ["count"]))),
            (1, lambda: f"({self.integer(scope)} {self.pick(['% 2', '% 3', '%/% 2', '- 1'])})"),
        )

    def condition(self, scope):
        return self.choose(
            (3, lambda: phrase("@ == 1", self.given(scope, ["bit"]))),
            (2, lambda: phrase("@ > 0", self.datum(scope))),
            (3, lambda: phrase("@ @ @", self.integer(scope), self.pick(["<", ">", "==", "!="]), self.integer(scope))),
            (3, lambda: phrase("@ > @ + 0.0713", self.real(scope, 1), self.real(scope, 0))),
            (1, lambda: phrase("(@) @ (@)", self.condition(scope), self.pick(["&&", "||"]), self.condition(scope))),
        )

    def guard(self, scope):
        """A condition, and the scope in which it makes one more index valid."""
        size = self.size(scope)
        if not scope.indices:
            return f"{size} > 0", scope.indexed(Index(size, size))
        index = self.recent(scope.indices)
        missing = f"{name_of('maybe', index.size, size)}[{index.text}]"
        return self.pick(
            [
                (f"{index.text} > 1", scope.indexed(index._replace(below=1))),
                (f"{index.text} < {index.size}", scope.indexed(index._replace(above=1))),
                (f"{index.text} <= {size}", scope.indexed(Index(index.text, size))),
                (f"{missing} != 0", scope.indexed(Index(missing, size))),
            ]
        )

    def real(self, scope, depth=2):
        if depth <= 0 or self.chance(0.15):
            leaf = self.choose(
                (7, lambda: self.real_element(scope)),
                (4, lambda: self.parameter(scope)),
                (3, lambda: self.datum(scope)),
                (1, self.literal),
                (0.5, lambda: f"(0.1 * {self.integer(scope)})"),
            )
            return real("@", leaf)

        def inner(within=scope):
            return self.real(within, depth - 1)

        def guarded():
            condition, within = self.guard(scope)
            return real("(@ ? @ : @)", condition, inner(within), inner())

        def partial():
            """The side that is not taken has no value, or no derivative."""
            if self.chance(0.5):
                x = self.real(scope, 0)
                return real("(@ > 0.0171 ? @(@) : @)", x, self.pick(["log", "sqrt"]), x, inner())
            x = self.given(scope, ["holed"])
            return real("(@ > 0 && !is_inf(@) ? @ * log(@) : @)", x, x, inner(), x, inner())

        return self.choose(
            (0.5, partial),
            (0.1, lambda: real("log_sum_exp(@ ? negative_infinity() : @, @)", self.condition(scope), inner(), inner())),
            (12, lambda: real(self.pick(ARITHMETIC), inner(), inner())),
            (4, lambda: real(self.pick(SMOOTH), inner())),
            (0.7, lambda: real("(@ ? @ : @)", self.condition(scope), inner(), inner())),
            (0.4, guarded),
            (2, lambda: self.reduction(scope, depth - 1)),
            (0.4, lambda: self.call(scope)),
        )

    def reduction(self, scope, depth):
        if not (size := self.affordable(scope)):
            return None
        one, filled = self.vector(scope, size, depth), self.sizes[size] > 0
        return self.choose(
            (3, lambda: real(self.pick(["(0.1 * sum(@))", "(0.1 * dot_self(@))"]), one)),
            (3, lambda: real(self.pick(["dot_product(@, @)", "((@)' * @)"]), one, self.vector(scope, size, 0))),
            (2 * filled, lambda: real(self.pick(["mean(@)", "log_sum_exp(@)", "prod(cos(@))"]), one)),
            (
                0.5 * filled,
                lambda: real("@(@ + 1e-3 * linspaced_vector(@, 0, 1))", self.pick(["max", "min"]), one, size),
            ),
            (filled, lambda: real("(@)[@]", one, self.index(scope, size))),
            (3, lambda: (part := self.range(scope, size)) and real("sum((@)[@])", one, part)),
        )

    def range(self, scope, size):
        """A slice of 1:size, which may be empty and may differ from one iteration to the next."""
        if not self.has_index(scope, size):
            return None
        if scope.indices and self.chance(0.4):
            index = self.recent(scope.indices)
            return ":".join(f"{name_of(end, index.size, size)}[{index.text}]" for end in ("first", "last"))
        return self.pick(["1:({})", "({}):" + size, "1:({} - 1)"]).format(self.index(scope, size))

    def vector(self, scope, size, depth=1):
        def node(template, *parts):
            return Node(f"vector {size}", template, list(parts))

        def inner(length=size):
            return self.vector(scope, length, depth - 1)

        def local():
            one = self.local(scope, "vector", "row_vector", "array", axes=(size,))
            return one and node({"vector": "@", "row_vector": "(@')", "array": "to_vector(@)"}[one.kind], one.name)

        def part():
            one = self.local(scope, "matrix", "vectors")
            if one and one.axes[1] == size and self.has_index(scope, one.axes[0]):
                return node("(@[@]')" if one.kind == "matrix" else "@[@]", one.name, self.index(scope, one.axes[0]))
            if one and one.axes[0] == size and self.has_index(scope, one.axes[1]):
                template = self.pick(["@[:, @]", "col(@, @)"]) if one.kind == "matrix" else "to_vector(@[:, @])"
                return node(template, one.name, self.index(scope, one.axes[1]))
            return None

        other, length = self.affordable(scope, size), self.sizes[size]
        parameters = scope.parameters and not (self.plain and size == "N")
        if depth <= 0 or self.chance(0.2):
            constrained = ["s", "p", "above"] + ["simplex", "ordered", "unit", "centred"] * (1 < length < 20)
            return self.choose(
                (8, local),
                (4, part),
                (3, lambda: node("@", name_of(self.pick("xz"), size))),
                (3 * parameters, lambda: node("@", name_of(self.pick("ab"), size))),
                (parameters, lambda: node("@", name_of(self.pick(constrained), size))),
                (0.5, lambda: node("rep_vector(@, @)", self.real(scope, 0), size)),
            )
        source = self.size(scope)
        return self.choose(
            (4, lambda: node(self.pick(["(@ + @)", "(@ - @)", "(@ .* @)"]), inner(), inner())),
            (4, lambda: node(self.pick(["(@ * @)", "(@ + @)"]), self.real(scope, 0), inner())),
            (2, lambda: node(self.pick(SMOOTH), inner())),
            (3 * bool(self.sizes[source]), lambda: node("(@)[@]", inner(source), self.indices(scope, size, source))),
            (2, lambda: other and node("(@ * @)", self.matrix(scope, size, other, depth - 1), inner(other))),
            (1, lambda: node(self.pick(["reverse(@)", "(0.2 * cumulative_sum(@))"]), inner())),
            (0.3 * bool(length), lambda: node(self.pick(["softmax(@)", "log_softmax(@)"]), inner())),
            (0.5 * (length > 1), lambda: node("append_row(@, head(@, @ - 1))", self.real(scope, 0), inner(), size)),
            (0.5, lambda: node("(@ ? @ : @)", self.condition(scope), inner(), inner())),
            (0.4, lambda: self.call(scope, size)),
        )

    def matrix(self, scope, rows, columns, depth=1):
        def node(template, *parts):
            return Node(f"matrix {rows} {columns}", template, list(parts))

        def inner(first=rows, second=columns):
            return self.matrix(scope, first, second, depth - 1)

        if depth <= 0 or self.chance(0.2):
            square = scope.parameters and rows == columns and 1 < self.sizes[rows] < 8
            return self.choose(
                (8, lambda: (one := self.local(scope, "matrix", axes=(rows, columns))) and node("@", one.name)),
                (3, lambda: node("@", name_of("x", rows, columns))),
                (2 * scope.parameters, lambda: node("@", name_of("a", rows, columns))),
                (2 * square, lambda: node("@", name_of(self.pick(["factor", "covariance"]), rows, rows))),
            )
        middle, filled = self.pick(["J", "K"]), bool(self.sizes[rows])
        cheap = scope.runs * self.sizes[rows] * self.sizes[columns] * self.sizes[middle] < 2000
        return self.choose(
            (3, lambda: node(self.pick(["(@ + @)", "(@ .* @)"]), inner(), inner())),
            (2, lambda: node("(@ * @)", self.real(scope, 0), inner())),
            (2, lambda: node("((@)')", inner(columns, rows))),
            (1, lambda: node(self.pick(SMOOTH), inner())),
            (2 * cheap, lambda: node("(@ * @)", inner(rows, middle), inner(middle, columns))),
            (1, lambda: node("(@ * (@)')", self.vector(scope, rows, 0), self.vector(scope, columns, 0))),
            (1, lambda: node("diag_pre_multiply(@, @)", self.vector(scope, rows, 0), inner())),
            (1, lambda: node("rep_matrix(@, @)", self.vector(scope, rows, 0), columns)),
            (filled, lambda: node("(@)[@]", inner(), self.indices(scope, rows, rows))),
        )
