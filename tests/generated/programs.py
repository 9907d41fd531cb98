"""Seeded, well-typed Stan programs with data."""

import random
import re
from dataclasses import replace

from generated import inputs
from generated.expressions import Index, Scope, Variable, real
from generated.idioms import Idioms
from generated.text import REJECTION, Case, Node, essential, line, lines, names, phrase

# Up to 6, a size is a constant and its loops unroll; vectors have 8 lanes; from 24 rows, tables are compressed.
SIZES = {
    "N": [0, 1, 3, 7, 13, 13, 13, 40, 40, 40, 40, 67, 100],
    "J": [1, 2, 3, 7, 8, 13],
    "K": [0, 1, 2, 3, 3, 7, 7, 9],
}
# The share of programs that have each block.
BLOCKS = {"transformed data": 0.15, "transformed parameters": 0.25, "model": 1, "generated quantities": 0.15}
DECLARED = {
    "vector": "vector[{}]",
    "row_vector": "row_vector[{}]",
    "array": "array[{}] real",
    "indices": "array[{}] int",
    "matrix": "matrix[{}, {}]",
    "table": "array[{}, {}] real",
    "vectors": "array[{}] vector[{}]",
}
FROM_VECTOR = {"vector": "@", "row_vector": "(@)'", "array": "to_array_1d(@)"}


def generate(seed):
    chooser = random.Random(seed)
    sizes = {name: chooser.choice(values) for name, values in SIZES.items()}
    if seed % 5:
        return _Generator(chooser, sizes).program(seed)
    return _Generator(
        chooser, sizes | {"N": chooser.choice([24, 40, 100, 150]), "J": chooser.choice([1, 3, 7])}
    ).regression(seed)


class _Generator(Idioms):
    def __init__(self, chooser, sizes):
        super().__init__(chooser, sizes)
        self.functions = {}
        self.room = 0  # for statements, in the present block

    def program(self, seed):
        blocks, scope = {}, Scope()
        for name, share in BLOCKS.items():
            scope = replace(scope, parameters=name != "transformed data", target=name == "model")
            blocks[name] = lines([])
            if self.chance(share):
                self.room = self.pick([2, 4, 6] if name == "model" else [2, 3])
                blocks[name], after = self.block(
                    scope, self.pick([1, 2, 3]), declares=name != "model" or self.chance(0.6)
                )
                if name != "model":
                    scope = replace(after, variables=tuple(one._replace(writable=False) for one in after.variables))
        return Case(seed, self.sizes, self.functions, blocks)

    def regression(self, seed):
        """Many rows, with nothing in the way of compressing them."""
        scope, self.room, self.plain = Scope(target=True, depth=1), -9, True
        model = self.loop(scope, self.rows, "N") if self.chance(0.7) else self.increment(scope, "N")
        blocks = {name: lines([model] * (name == "model")) for name in BLOCKS}
        return Case(seed, self.sizes, self.functions, blocks)

    def block(self, scope, count, declares=False):
        """Statements that end by using what they declared; and the scope after them."""
        statements, inner = [], replace(scope, depth=scope.depth + 1)
        for position in range(count + declares):
            if (declares and not position) or (position < count - 1 and self.chance(0.35)):
                statement, variable = self.declaration(inner)
                inner = inner.seeing(variable)
            else:
                statement = self.statement(inner)
            statements.append(statement)
        statements += [self.use(inner, scope, one) for one in inner.variables[len(scope.variables) :]]
        return lines(statements), replace(inner, depth=scope.depth)

    def body(self, scope):
        return self.block(scope, self.pick([1, 1, 2, 2, 3]) if self.room > 0 else 1)[0]

    def use(self, scope, outer, variable):
        """Let each cell of a variable count, with its own weight."""
        if variable.kind == "indices":
            return ""
        if not variable.axes:
            return self.sink(scope, outer, real(self.pick(["@", "sin(@)", "(-0.5 * @)"]), variable.name))
        if self.chance(0.4):
            whole = {"table": "to_matrix(@)", "vectors": None, "matrix": "@"}.get(variable.kind, "to_vector(@)")
            weights = inputs.name_of("z", *variable.axes)
            if whole:
                return self.sink(scope, outer, real(f"sum(@ .* sin({whole}))", weights, variable.name))

        def term(within, element):
            template = self.pick(["@ * @", "@ * sin(@)", "normal_lpdf(@ | @, 2)"])
            return self.sink(within, outer, real(template, self.datum(within), element))

        return self.every_cell(scope, variable, term)

    # Declarations

    def declaration(self, scope):
        name, first = self.fresh("v"), self.affordable(scope)
        kind = self.pick(["real"] * 5 + ["vector"] * 4 + ["int", *DECLARED]) if first else "real"
        if kind in ("real", "int"):
            value = self.integer(scope) if kind == "int" else self.pick(["0", self.real(scope), self.real(scope)])
            if kind == "int" and scope.depth == 1 and not scope.target and scope.parameters:
                kind = "real"  # transformed parameters hold no integers
            return line("@ @ = @;", kind, name, value), Variable(name, kind)
        axes = (first,)
        if kind in ("matrix", "table", "vectors"):
            axes += (self.affordable(scope, first),)
        if None in axes or (kind == "indices" and scope.depth == 1 and not scope.target and scope.parameters):
            kind, axes = "vector", (first,)
        variable = Variable(name, kind, axes, "J" * (kind == "indices"))
        declared = f"{DECLARED[kind].format(*axes)} {name}"
        if self.chance(0.4) and (value := self.whole(scope, variable)):
            return line("@ = @;", declared, value), variable
        return line("@;\n@", declared, self.filling(scope, variable)), variable

    def whole(self, scope, variable):
        if variable.kind in FROM_VECTOR:
            return phrase(FROM_VECTOR[variable.kind], self.vector(scope, *variable.axes, self.pick([0, 1, 2])))
        if variable.kind == "matrix":
            return self.matrix(scope, *variable.axes, self.pick([0, 1, 2]))
        if variable.kind == "vectors":
            return phrase("rep_array(@, @)", self.vector(scope, variable.axes[1]), variable.axes[0])
        return None

    def filling(self, scope, variable):
        """Code that sets every cell."""
        (size, *others), name = variable.axes, variable.name
        if variable.kind != "indices" and not others and self.sizes[size] and self.chance(0.3):
            i = self.fresh("i")
            within = replace(scope.indexed(Index(i, size, below=1)), runs=scope.runs * self.sizes[size])
            step = self.pick(["0.6 * @ + @", "tanh(@) * @"])
            parts = name, self.real(scope, 1), i, size, name, i, f"{name}[{i} - 1]", self.real(within, 1)
            return phrase(f"@[1] = @;\nfor (@ in 2:@) {{\n@[@] = {step};\n}}", *parts)

        def assign(within, element):
            if variable.kind == "indices":
                return line("@ = @;", element, self.index(within, variable.into))
            return line("@ = @;", element, self.predictor(within) if self.chance(0.4) else self.real(within))

        return essential(self.every_cell(scope, variable, assign))

    # Statements

    def statement(self, scope):
        self.room -= 1
        nests = self.room > 0 and scope.depth < 5
        return self.choose(
            (6, lambda: self.assignment(scope)),
            (2.5, lambda: self.container_assignment(scope)),
            (1.5, lambda: (one := self.local(scope, "int", writable=True)) and self.counting(scope, one.name)),
            (nests * (4 if scope.indices else 14), lambda: self.loop(scope, self.body)),
            (nests * (4 if scope.indices else 1.5), lambda: self.branch(scope, self.body)),
            (nests * 0.8, lambda: self.while_loop(scope)),
            (scope.in_loop * 1.2, lambda: self.leaving(scope, self.pick(["break;", "continue;"]))),
            (scope.returns * 1, lambda: self.leaving(scope, phrase("return @;", self.real(scope, 1)))),
            (scope.target * 0.05, lambda: line('if (@ > 0.7) reject("@");', self.parameter(scope), REJECTION)),
            (scope.target * 2, lambda: line("target += @;", self.real(scope, 3))),
            (scope.target * 3 * bool(scope.indices), lambda: self.increment(scope)),
            (scope.target * 2, lambda: (size := self.affordable(scope)) and self.increment(scope, size)),
            (scope.target * 5 * (not scope.indices), lambda: self.loop(scope, self.rows, "N")),
            (nests * 4, lambda: self.idiom(scope)),
            (scope.target * 0.15, lambda: line("target += sin(0.1 * target());")),
            (0.01, lambda: line(";")),  # where nothing else is possible
        )

    def rows(self, scope):
        """The body of a loop that only adds to the target."""
        shallow = scope.depth < 4

        def deeper(within):
            return self.rows(replace(within, depth=within.depth + 1))

        def named():
            name = self.fresh("v")
            return line(
                "real @ = @;\n@", name, self.predictor(scope), self.increment(scope.seeing(Variable(name, "real")))
            )

        return self.choose(
            (7, lambda: self.increment(scope)),
            (1, lambda: line("target += @;", self.real(scope, 3))),
            (1, named),
            (1, lambda: (size := self.affordable(scope)) and self.increment(scope, size)),
            (2 * shallow, lambda: self.loop(scope, deeper)),
            (2 * shallow, lambda: self.branch(scope, deeper)),
            (shallow, lambda: lines([deeper(scope), deeper(scope)])),
        )

    def assignment(self, scope):
        if not (place := self.real_element(scope, writable=True)):
            return None
        # Values stay moderate however often a loop repeats the statement.
        value = self.real(scope)
        gentle = "tanh(@)" if scope.runs > 3 and re.search(r"\b(v\d|result)", value.text()) else "@"
        return self.choose(
            (4, lambda: line(f"@ = {gentle};", place, value)),
            (4, lambda: line(f"@ @ {gentle};", place, self.pick(["+=", "+=", "-="]), value)),
            (1, lambda: line("@ @ 1 + 0.1 * sin(@);", place, self.pick(["*=", "/="]), value)),
            (2, lambda: line(f"@ = @ @ {gentle};", place, place, self.pick(["+", "-", "* 0.5 +"]), value)),
            (2, lambda: line("@ = @;", place, self.real_element(scope) or "0")),
            (1, lambda: line("@ += 0.1 * tanh(@);", place, self.log_density(scope))),
            (1, lambda: line("@ += @;", place, self.log_density(replace(scope, variables=())))),
        )

    def counting(self, scope, name):
        return line(self.pick(["@ += @ % 2;", "@ = @;", "@ += (@ > 1);"]), name, self.integer(scope))

    def container_assignment(self, scope):
        one = self.local(scope, "vector", "row_vector", "array", "matrix", "vectors", writable=True)
        if not one or scope.runs * max(self.sizes[axis] for axis in one.axes) > 700:
            return None
        name, size, kind = one.name, one.axes[-1], one.kind
        if len(one.axes) == 2:
            if kind == "matrix" and self.chance(0.3):
                return line("@ = sin(@);", name, self.whole(scope, one))
            across = kind == "vectors" or self.chance(0.5)
            fixed, size = one.axes if across else one.axes[::-1]
            if not self.has_index(scope, fixed):
                return None
            index, kind = self.index(scope, fixed), "row_vector" if across and kind == "matrix" else "vector"
            place = f"{name}[{index}, {{}}]" if across else f"{name}[{{}}, {index}]"
        else:
            place = name + "[{}]"
        whole = name if len(one.axes) == 1 else place.format(":")
        value = phrase(FROM_VECTOR[kind], self.vector(scope, size, self.pick([0, 1, 2])))
        value = phrase("sin(@)", value) if scope.runs > 3 else value
        shifts = self.pick([[f"2:{size}", f"1:({size} - 1)"], [f"1:({size} - 1)", f"2:{size}"]])
        many, length = self.indices(scope, self.pick([size, "K"]), size), self.sizes[size]
        return self.choose(
            (3, lambda: line("@ = @;", whole, value)),
            (2 * (kind != "array"), lambda: line("@ @ @;", whole, self.pick(["+=", "-=", ".*="]), value)),
            (length > 1, lambda: line("@ = @;", *map(place.format, shifts))),
            (length > 1, lambda: line("@ = (@)[@];", place.format(shifts[0]), value, shifts[1])),
            (length > 0, lambda: line("@ = (@)[@];", place.format(many), value, many)),
            (length > 0, lambda: line("@ = @;", whole, place.format(self.indices(scope, size, size)))),
            (2, lambda: (part := self.range(scope, size)) and line("@ = (@)[@];", place.format(part), value, part)),
        )

    def loop(self, scope, body, size=None):
        known = self.recent(scope.variables).axes if scope.variables else ()
        size = size or (self.pick(known) if known and self.chance(0.6) else self.affordable(scope))
        if not size or scope.runs * self.sizes[size] > 1100:
            return None
        i, runs = self.fresh("i"), scope.runs * self.sizes[size]
        scope = replace(scope, in_loop=True, runs=runs)

        def over(span, **margins):
            return line("for (@ in @) {\n@}", i, span, body(scope.indexed(Index(i, size, **margins))))

        def backward():
            inner = body(scope.indexed(Index(i, size, above=1)))
            return line("for (@r in 1:(@ - 1)) {\nint @ = @ - @r;\n@}", i, size, i, size, i, inner)

        def each():
            inner = body(scope.seeing(Variable(i, "real", writable=False)))
            return line("for (@ in @) {\n@}", i, self.vector(replace(scope, variables=(), runs=1), size, 0), inner)

        outside = replace(scope, runs=1)
        return self.choose(
            (10, lambda: over(f"1:{size}")),
            (3, lambda: over(f"2:{size}", below=1)),
            (1, lambda: over(f"3:{size}", below=2)),
            (1, lambda: over(f"1:({size} - 1)", above=1)),
            (1, backward),
            (0.5, each),
            (4 * bool(scope.indices), lambda: (span := self.range(outside, size)) and over(span)),
        )

    def while_loop(self, scope):
        if not (size := self.affordable(scope)):
            return None
        i = self.fresh("i")
        condition = phrase(" && (@ < 2 || @)", i, self.condition(scope)) if self.chance(0.5) else ""
        inner = replace(scope.indexed(Index(i, size)), in_loop=True, runs=scope.runs * self.sizes[size])
        return line("{\nint @ = 0;\nwhile (@ < @@) {\n@ += 1;\n@}\n}", i, i, size, condition, i, self.body(inner))

    def branch(self, scope, body):
        condition, within = self.guard(scope) if self.chance(0.35) else (self.condition(scope), scope)
        if self.chance(0.5):
            return line("if (@) {\n@}", condition, body(within))
        return line("if (@) {\n@} else {\n@}", condition, body(within), body(scope))

    def leaving(self, scope, how):
        return line("if (@) @", self.condition(scope), how)

    # Functions

    def call(self, scope, size=None):
        """A call of a new function, which gives a real or a vector. It takes the data and parameters that it names."""
        length = size or self.affordable(scope)
        recursive = self.chance(0.3)
        if not length or self.room < -3 or scope.runs * (3 if recursive else 1) > 100:
            return None
        name, result = self.fresh("f"), Variable("result", "vector", (size,)) if size else Variable("result", "real")
        own = Variable("u", "real", writable=False), Variable("t", "vector", (length,), writable=False)
        inner = Scope(own, parameters=scope.parameters, runs=max(scope.runs, 1) * (3 if recursive else 1), depth=2)
        self.room -= 1
        start = self.vector(inner, size, 0) if size else self.real(inner, 1)
        body = self.body(replace(inner.seeing(result), returns=not size))
        again = [self.real(inner.seeing(result), 1), self.vector(inner.seeing(result), length, 0)]
        text = phrase("@ @ @ @", start, body, *again).text()
        passed = [*self.sizes, *(one for one in names(text) if inputs.is_data(one) or inputs.is_parameter(one))]
        formal = ", ".join(map(inputs.argument, passed))
        template = f"{name}(@, @, @, {', '.join(passed)})"
        last = phrase(f"if (depth > 0) result += sin({template});\n", "depth - 1", *again)
        self.functions[name] = phrase(
            f"{result.kind} {name}(int depth, real u, vector t, {formal}) {{\n@ result = @;\n@@return result;\n}}\n",
            f"vector[{size}]" if size else "real",
            start,
            body,
            last if recursive else "",
        )
        arguments = [self.pick(["2", "K % 3"]), self.real(scope, 0), self.vector(scope, length, 0)]
        return Node(f"vector {size}" if size else "real", template, arguments)
