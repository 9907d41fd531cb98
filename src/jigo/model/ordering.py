"""Whether a program's answer depends on the order of an index's levels, or of the data's rows.

Groups in a hierarchy are exchangeable, so labels may be numbered in any order. The months of a random walk, the doses
of a trend and the categories between cutpoints are not.
"""

from __future__ import annotations

import itertools
from collections.abc import Iterator, Sequence
from functools import cached_property

from jigo.data.declared import Use
from jigo.graph import find_terms
from jigo.graph.expression import Expr, inputs, walk
from jigo.graph.model_graph import ModelGraph
from jigo.library.types import INT, REAL
from jigo.syntax import tree
from jigo.syntax.tree import Declaration

_EQUALITIES = ("logical_eq", "logical_neq")
_IN_SEQUENCE = (
    "cumulative_sum",
    "linspaced_vector",
    "linspaced_row_vector",
    "linspaced_array",
    "gaussian_dlm_obs_lpdf",
    "hmm_marginal",
)
_BLOCKS = ("transformed parameters", "generated quantities")


class Uses:
    """Called with the name of an index variable or of a size. The graph is built only if some data makes it matter."""

    def __init__(self, program: tree.Program) -> None:
        self._program = program
        self._variables = {variable.name: variable for variable in program.declarations("data", "transformed data")}
        self._found: dict[str, Use] = {}

    def __call__(self, name: str) -> Use:
        if name not in self._found:
            variable = self._variables.get(name)
            self._found[name] = _Levels(self._graph, variable).use() if variable else Use()
        return self._found[name]

    def __reduce__(self) -> tuple[object, ...]:
        """Another process gets the answers, and not the program."""
        return getattr, ({name: self(name) for name in self._variables}, "__getitem__")

    @cached_property
    def _graph(self) -> ModelGraph:
        return ModelGraph(self._program, find_terms(self._program))


class _Levels:
    """The levels that an index variable takes, or that a size counts, and the places where the graph names one."""

    def __init__(self, graph: ModelGraph, variable: Declaration) -> None:
        self.graph, self.index = graph, variable if variable.type.ndim else None
        upper = variable.declared and variable.declared.upper and tree.unpromoted(variable.declared.upper)
        self.size = variable if self.index is None else upper.declaration if isinstance(upper, tree.Variable) else None

    def use(self) -> Use:
        graph = self.graph
        statements = [factor.parts for factor in graph.factors]
        statements += [(graph.definition(variable),) for variable in graph.program.declarations(*_BLOCKS)]
        statements = [tuple(map(graph.expanded, parts)) for parts in statements]
        numbers = [level for parts in statements for level in self._as_numbers(parts)]
        is_number = any(level.op != "counter" for level in numbers)
        return Use(bool(numbers) or any(map(self._is_sequential, statements)), is_number)

    def _counts_levels(self, extent: Expr) -> bool:
        return any(part.op == "variable" and part.variable is self.size for part in _arithmetic(extent))

    def _is_level(self, node: Expr) -> bool:
        if node.op == "counter":
            return self._counts_levels(node.args[1])
        return self.index is not None and node.variable is self.index

    def _as_numbers(self, roots: Sequence[Expr]) -> Iterator[Expr]:
        """The levels that serve as numbers: not as subscripts, as categories, or to tell one level from the others."""
        seen: set[tuple[Expr, bool]] = set()
        pending = [(root, False) for root in roots if root.op != "counter"]
        while pending:
            node, is_subscript = item = pending.pop()
            if item in seen or node.name in tree.SIZE_QUERIES:
                continue
            seen.add(item)
            if self._is_level(node) and not is_subscript:
                yield node
            pending += [(part, is_subscript or only_names) for part, only_names in self._operands(node)]

    def _operands(self, node: Expr) -> list[tuple[Expr, bool]]:
        """Each with whether it only names a level."""
        parts = inputs(node)
        if node.op == "counter":
            return []
        if node.op == "total":  # a sum of the first g terms takes g as a number
            extent = parts[0].args[1]
            return [(extent, False), (parts[1], False)]
        if node.stored:  # its integers are the extents of loops
            return [(part, part.type == INT and not self._reads_index(part)) for part in parts]
        naming = {
            "element": range(1, len(parts)),
            "updated": range(2, len(parts)),
            "array": range(len(parts) - 1),
            "undefined": range(len(parts)),
        }.get(node.op, range(0))
        if node.name in _EQUALITIES or (node.name == "logical_lt" and self._parts_one_level(node)):
            naming = range(2)
        elif node.name and node.name.startswith("categorical") and node.name.endswith("_lpmf"):
            naming = range(1)
        return [(part, place in naming) for place, part in enumerate(parts)]

    def _reads_index(self, node: Expr) -> bool:
        return self.index is not None and any(part.variable is self.index for part in walk(node))

    def _parts_one_level(self, comparison: Expr) -> bool:
        """As `1 < g` and `g < J` set a reference level apart. Tests on counters guard the ends of loops."""
        if not self._reads_index(comparison):
            return True
        algebra, (low, high) = self.graph.algebra, comparison.args
        level = next((part for part in _arithmetic(comparison) if part.op == "element" and self._is_level(part)), None)
        if level is None:
            return False
        distances = [algebra.subtract(level, algebra.one)]  # from the first level, and from the last
        distances += [algebra.subtract(algebra.variable(self.size), level)] if self.size else []
        gap = algebra.subtract(high, low)
        return any(gap in (distance, algebra.subtract(algebra.one, distance)) for distance in distances)

    def _is_sequential(self, roots: Sequence[Expr]) -> bool:
        """Whether one statement joins neighbouring levels, or reads something that was built level by level."""
        nodes = list(walk(*roots, under=inputs))
        places: dict[tuple[object, int, frozenset[Expr]], set[Expr]] = {}
        for node in nodes:
            if node.op in ("element", "updated"):
                container, subscripts = node.args[0], node.args[1 if node.op == "element" else 2 :]
                is_offsets = container.type.base == "int" and not container.variable  # as of a ragged array
                for axis, subscript in enumerate(() if is_offsets else subscripts):
                    if levels := frozenset(filter(self._is_level, _arithmetic(subscript))):
                        if _is_increasing(container) or container.name in _IN_SEQUENCE:
                            return True
                        places.setdefault((_identity(container), axis, levels), set()).add(subscript)
            elif node.name in _IN_SEQUENCE and node.type.base != "int" and self._spans_levels(node):
                return True
        filled = [node for node in nodes if node.op in ("array", "updated")]
        if any(map(self._is_carried, walk(*roots, *filled))):
            return True
        if any(self._are_neighbours(*pair) for found in places.values() for pair in itertools.combinations(found, 2)):
            return True
        return any(map(_is_increasing, nodes)) and any(map(self._selects, nodes))

    def _spans_levels(self, call: Expr) -> bool:
        containers = [part for part in (call, *call.args) if part.type.ndim]
        return any(self._counts_levels(extent) for part in containers for extent in self.graph.algebra.shape(part))

    def _is_carried(self, node: Expr) -> bool:
        """Whether it is a real number that a pass of the loop over the levels takes from the pass before."""
        return bool(node.stored and node.type == REAL and node.args) and self._is_level(node.args[-1])

    def _are_neighbours(self, first: Expr, second: Expr) -> bool:
        """x[t] and x[t - 1] are, also in a cycle; x[2 * j] and x[2 * j - 1], or x[j] and x[J + j], are not."""
        parts = [*_arithmetic(first), *_arithmetic(second)]
        if any(part.op == "choice" or part.name == "modulus" for part in parts):
            return True
        is_strided = any(part.op == "product" and part.args[0].number != -1 for part in parts)
        lag = self.graph.algebra.subtract(first, second)
        return not is_strided and (lag.number is not None or bool(lag.counters))

    def _selects(self, node: Expr) -> bool:
        """Whether the index itself is an outcome here, or chooses a branch."""
        is_test = node.name in _EQUALITIES or (node.name or "").startswith("categorical")
        operands = node.args if node.name in _EQUALITIES else node.args[:1]
        return is_test and any(part.op != "counter" and self._is_level(part) for part in operands)


def _arithmetic(subscript: Expr) -> Iterator[Expr]:
    """Its parts, down to counters and to elements of data."""
    return walk(subscript, under=lambda node: () if node.op in ("counter", "element", "stored") else node.args)


def _identity(container: Expr) -> object:
    """The same for a variable before and after some of its elements are assigned."""
    while container.op == "updated":
        container = container.args[0]
    return container.stored.variable or container if container.stored else container


def _is_increasing(node: Expr) -> bool:
    variable = node.variable if node.op == "variable" else None
    return bool(variable and variable.declared and variable.declared.name in ("ordered", "positive_ordered"))
