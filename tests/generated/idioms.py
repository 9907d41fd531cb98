"""Random instances of longer patterns, which single random statements would seldom form."""

import itertools
import math
from dataclasses import replace

from generated import inputs
from generated.expressions import Index, Variable, real
from generated.likelihoods import Likelihoods
from generated.text import essential, line, lines, phrase


class Idioms(Likelihoods):
    def __init__(self, random, sizes):
        super().__init__(random, sizes)
        self.counter = itertools.count(1)

    def fresh(self, prefix):
        return f"{prefix}{next(self.counter)}"

    def sink(self, scope, outer, value):
        place = self.real_element(replace(scope, variables=outer.variables), writable=True)
        if scope.target and (not place or self.chance(0.6)):
            return line("target += @;", value)
        return line("@ += 0.1 * @;", place, value) if place else ""

    def every_cell(self, scope, variable, statement):
        indices = [Index(self.fresh("i"), axis) for axis in variable.axes]
        runs = scope.runs
        for axis in variable.axes:
            runs *= self.sizes[axis]
        element = f"{variable.name}[{', '.join(index.text for index in indices)}]"
        result = statement(replace(scope.indexed(*indices), runs=runs), element)
        for index in self.pick([indices, indices[::-1]]):
            result = line("for (@ in 1:@) {\n@}", index.text, index.size, result)
        return result

    def idiom(self, scope):
        return self.pick([self.flattened, self.flattened, self.filtered, self.covariance, self.forward, self.cube])(
            scope
        )

    def flattened(self, scope):
        """A table that the program lays out in one vector by its own arithmetic, in passes that may disagree."""
        rows = self.affordable(scope)
        if not (rows and (columns := self.affordable(scope, rows))):
            return None
        name, table, spare = self.fresh("v"), Variable("", "table", (rows, columns)), self.chance(0.5)

        def place(element):
            i, j = element.strip("[]").split(", ")
            by_row, by_column = f"({i} - 1) * {columns} + {j}", f"{i} + {rows} * ({j} - 1)"
            orders = [by_row] * 4 + [by_column] * 3 + [f"{rows} * {columns} + 1 - ({by_row})", f"{i} * {j}"]
            beyond = [f"{by_row} + 1", f"{i} + {j}", f"2 * {i}", f"2 * {i} - 1"]
            return f"{name}[{self.pick(orders + beyond * spare)}]"

        def write(within, element):
            template = self.pick(["@ = @;", "@ += @;", "@ = @ + 0.5 * tanh(#);"]).replace("#", place(element))
            return line(template, place(element), self.real(within, 1))

        def read(within, element):
            return self.sink(within, scope, real("@ * sin(@)", self.datum(within), place(element)))

        passes = [self.every_cell(scope, table, one) for one in [write] * self.pick([1, 1, 2]) + [read]]
        size = f"{rows} * {columns}" + f" + {rows} + 1" * spare
        return line("{\nvector[@] @ = rep_vector(@, @);\n@}", size, name, self.real(scope, 0), size, lines(passes))

    def filtered(self, scope):
        """Values that pass a test are packed at the front of a vector, whose other cells stay undefined."""
        if not (size := self.affordable(scope)):
            return None
        name, used, i = self.fresh("v"), self.fresh("v"), self.fresh("i")
        within = replace(scope.indexed(Index(i, size)), runs=scope.runs * self.sizes[size])
        total = real("dot_product(@[1:@], sin(head(@, @)))", inputs.name_of("z", size), used, name, used)
        template = f"{{\nvector[{size}] {name};\nint {used} = 0;\nfor ({i} in 1:{size}) {{\nif (@) {{\n"
        template += f"{used} += 1;\n{name}[{used}] = @;\n}}\n}}\n@}}"
        return line(template, self.condition(within), self.real(within), self.sink(scope, scope, total))

    def over_rows(self, scope):
        """A small size that is not zero, and the header and scope of a loop in which such a size is affordable."""
        small = self.pick(["J", "K"])
        if not (0 < self.sizes[small] < 9 and (rows := self.affordable(scope, small))):
            return None
        index = Index(self.fresh("i"), rows)
        within = replace(scope.indexed(index), runs=scope.runs * self.sizes[rows])
        return small, f"for ({index.text} in 1:{rows})", within

    def covariance(self, scope):
        """Matrix routines on arguments that stay fixed in a loop, or that it overwrites."""
        if not (found := self.over_rows(scope)):
            return None
        (size, header, within), name = found, self.fresh("v")

        def vector():
            return self.vector(self.pick([scope, within]), size, 0)

        def use():
            template = self.pick(
                [
                    "multi_normal_lpdf(@ | @, #)",
                    "multi_normal_cholesky_lpdf(@ | @, cholesky_decompose(#))",
                    "dot_product(@, # \\ (@))",
                    "dot_product(@, mdivide_left_tri_low(cholesky_decompose(#), @))",
                    "quad_form(#, @ + @) + log_determinant(#)",
                ]
            )
            return self.sink(within, scope, real(f"0.1 * ({template.replace('#', name)})", vector(), vector()))

        def change():
            k = self.index(within, size)
            return self.choose(
                (3, lambda: ""),
                (2, lambda: line(f"{name}[{k}, {k}] += inv_logit(@);", self.real(within, 1))),
                (1, lambda: line(f"{name} = add_diag(inverse_spd({name}), @);", self.positive(within))),
                (1, lambda: line(f"{name} = 0.5 * {name} + diag_matrix(inv_logit(@));", vector())),
            )

        start = phrase("add_diag(tcrossprod(sin(@)), 1)", self.matrix(scope, size, size, 0))
        body = lines([use(), change(), use() if self.chance(0.4) else ""])
        return line(f"{{\nmatrix[{size}, {size}] {name} = @;\n{header} {{\n@}}\n}}", start, body)

    def forward(self, scope):
        """A mixture, or a hidden Markov model's forward pass, with scratch space declared in or out of the loop."""
        if not (found := self.over_rows(scope)):
            return None
        (size, header, within), old, new, k = found, self.fresh("v"), self.fresh("v"), self.fresh("i")
        inner = replace(within.indexed(Index(k, size)), runs=within.runs * self.sizes[size])
        before = self.pick([f"{old}[{k}]", f"log_sum_exp({old} + {inputs.name_of('z', size, size)}[:, {k}])"])
        term = self.log_density(replace(inner, variables=()))
        scratch, inside = f"vector[{size}] {new};\n", self.chance(0.5)
        carried = line(f"{old} = {new} - log_sum_exp({new});") if self.chance(0.5) else ""
        template = f"{{\nvector[{size}] {old} = @;\n{scratch * (not inside)}{header} {{\n{scratch * inside}"
        template += f"for ({k} in 1:{size}) {{\n{new}[{k}] = {before} + @;\n}}\n@@}}\n}}"
        total = self.sink(within, scope, real(f"log_sum_exp({new})"))
        return line(template, self.vector(scope, size, 0), term, total, carried)

    def cube(self, scope):
        """A container with three axes, filled in one order of loops and read in another."""
        axes = tuple(self.random.sample(list(self.sizes), 3)) if self.chance(0.5) else ("K", "J", "K")
        if scope.runs * math.prod(self.sizes[axis] for axis in axes) > 700:
            return None
        cube = Variable(self.fresh("v"), "cube", axes)
        declared = self.pick(["array[{}, {}, {}] real", "array[{}, {}] vector[{}]", "array[{}] matrix[{}, {}]"])

        def change(within, element):
            return line("@ += sin(@);", element, self.element(within, cube))

        def read(within, element):
            return self.sink(within, scope, real("@ * sin(@)", self.datum(within), element))

        fill = self.every_cell(scope, cube, lambda within, element: line("@ = @;", element, self.real(within, 1)))
        passes = [self.every_cell(scope, cube, one) for one in [change] * self.pick([0, 1]) + [read]]
        return line("{\n@ @;\n@@}", declared.format(*axes), cube.name, essential(fill), lines(passes))
