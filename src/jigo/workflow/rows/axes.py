"""Which variables change with the rows of the data, and which of their axes run over the rows."""

from __future__ import annotations

from collections.abc import Collection, Iterable, Iterator

from jigo.graph.sums import is_cdf, is_density
from jigo.graph.usage import usage
from jigo.lowering.slots import slots
from jigo.syntax import tree
from jigo.syntax.tree import Call, Declaration, Expression, Node

Axes = tuple[bool, ...]  # for each axis of a value, whether it runs over the rows
# The results of these have an axis for each column of their argument, or for none.
_OVER_COLUMNS = ("crossprod", "qr_thin_R", "columns_dot_product", "columns_dot_self", "quantile", "dims", "svd_V")


class RowAxes:
    """The facts for one scope: a program's blocks, or one call of a user's function.

    `varying` holds the variables that change with the rows. `unrepeatable` holds those whose values in the fit cannot
    be computed again beside new rows, since they come from a row's own parameter, a density or a random number.
    """

    def __init__(self, statements: Iterable[Node], literals: Collection[int] = ()) -> None:
        self.literals = literals  # numbers of rows that the program writes out
        self.varying: set[Declaration] = set()
        self.unrepeatable: set[Declaration] = set()
        self.given_axes: dict[Declaration, Axes] = {}  # of a function's arguments
        self.sources: dict[Declaration, list[Expression]] = {}
        self.conditions: dict[Declaration, list[Expression]] = {}
        for statement in statements:
            self._note(statement, [])

    def _note(self, node: Node, control: list[Expression]) -> None:
        written: Iterable[Declaration] = ()
        values: list[Expression] = []
        match node:
            case Declaration():
                written, values = [node], [part for part in _parts(node) if isinstance(part, Expression)]
            case tree.Assign():
                written, values = usage(node).writes, [node.target, node.value]
            case tree.If() | tree.While():
                control = [*control, node.condition]
            case tree.For():
                self.sources[node.variable], control = [node.low, node.high], [*control, node.low, node.high]
                self.conditions[node.variable] = []
            case tree.ForEach():
                self.sources[node.variable], control = [node.container], [*control, node.container]
                self.conditions[node.variable] = []
        for variable in written:
            self.sources.setdefault(variable, []).extend(values)
            self.conditions.setdefault(variable, []).extend(control)
        for child in tree.children(node):
            if isinstance(child, tree.Statement) and not (isinstance(child, Declaration) and child.origin == "loop"):
                self._note(child, control)

    def settle(self) -> None:
        """Spread `varying` and `unrepeatable` to all that is computed from their members."""
        while True:
            before = len(self.varying) + len(self.unrepeatable)
            for variable, sources in self.sources.items():
                if variable.origin == "parameters":
                    if any(self.of_variable(variable)):
                        self.varying.add(variable)
                        self.unrepeatable.add(variable)
                    continue
                if variable.origin == "data":
                    self.varying.update([variable] if any(self.of_variable(variable)) else [])
                    continue
                if any(map(self.changes, [*sources, *self.conditions[variable]])):
                    self.varying.add(variable)
                    if not all(map(self.is_repeatable, [*sources, *self.conditions[variable]])):
                        self.unrepeatable.add(variable)
            if before == len(self.varying) + len(self.unrepeatable):
                return

    def read_by(self, node: Node) -> Iterator[Declaration]:
        """The varying variables that it reads. The number of a matrix's columns is the same for any rows."""
        if isinstance(node, tree.Variable):
            yield from [node.declaration] if node.declaration in self.varying else []
        elif not self._is_fixed_size(node):
            for child in tree.children(node):
                yield from self.read_by(child)

    def _is_fixed_size(self, node: Node) -> bool:
        if not isinstance(node, Call) or node.name not in tree.SIZE_QUERIES or tree.is_user_call(node):
            return False
        axes = self.of(node.arguments[0])
        asked = {"cols": axes[-1:], "rows": axes[:1], "size": axes[: 1 if node.arguments[0].type.rank else None]}
        return not any(asked.get(node.name, axes))

    def changes(self, node: Node) -> bool:
        """Whether its value may change with the rows. The `max(g)` that counts the groups is kept from the fit."""
        return (isinstance(node, tree.IntLiteral) and node.value in self.literals) or self._follows_rows(node)

    def _follows_rows(self, node: Node) -> bool:
        if isinstance(node, tree.Variable):
            return node.declaration in self.varying
        is_largest = isinstance(node, Call) and node.name == "max" and any(self.of(node.arguments[0]))
        if self._is_fixed_size(node) or (is_largest and self.is_repeatable(node)):
            return False
        return any(map(self._follows_rows, tree.children(node)))

    def is_repeatable(self, node: Node) -> bool:
        return self.unrepeatable.isdisjoint(self.read_by(node)) and not any(map(_is_special, tree.walk(node)))

    def of_variable(self, variable: Declaration) -> Axes:
        if variable in self.given_axes:
            return self.given_axes[variable]
        if variable.origin in ("loop", "argument") or not variable.type.is_numeric:
            return (False,) * variable.type.ndim
        return tuple(map(self.changes, slots(variable)[0].axes))

    def of(self, node: Expression) -> Axes:
        """Where it is in doubt, an axis is taken to run over the rows, so that nothing is wrongly kept from the fit."""
        rank = node.type.ndim if node.type else 0
        match node:
            case _ if not rank:
                return ()
            case tree.Variable():
                return self.of_variable(node.declaration)
            case tree.Promote():
                return self.of(node.value)
            case tree.Index():
                base = self.of(node.base)
                kept = [self._of_index(index, axis) for index, axis in zip(node.indices, base, strict=False)]
                return (*(axis for axes in kept for axis in axes), *base[len(node.indices) :])
            case Call() if not tree.is_user_call(node):
                return self._of_call(node, rank)
        parts = [child for child in tree.children(node) if isinstance(child, Expression)]
        return (any(any(self.of(part)) or self.is_size(node, part) for part in parts),) * rank

    def _of_index(self, index: Expression | tree.Slice, is_row: bool) -> Axes:
        if isinstance(index, tree.Slice):
            return ((is_row and index.high is None) or any(map(self.changes, tree.children(index))),)
        return self.of(index)

    def _of_call(self, call: Call, rank: int) -> Axes:
        arguments = [self.of(argument) for argument in call.arguments]
        if call.name in _OVER_COLUMNS:
            return (False,) * rank
        if call.name == "transpose":
            return arguments[0][::-1]
        if call.name == "multiply" and all(arguments):
            left, right = (argument.type.base for argument in call.arguments)
            return arguments[0][: left != "row_vector"] + (arguments[1][-1:] if right != "vector" else ())
        if call.name == "rep_matrix" and len(arguments[0]) == 1:
            axes = (arguments[0][0], self.changes(call.arguments[1]))
            return axes if call.arguments[0].type.base == "vector" else axes[::-1]
        if any(self.is_size(call, argument) for argument in call.arguments):
            return (True,) * rank
        if all(len(axes) in (0, rank) for axes in arguments):
            return tuple(any(axes[k] for axes in arguments if axes) for k in range(rank))
        return (any(map(any, arguments)),) * rank

    def is_size(self, call: Expression, argument: Expression) -> bool:
        """Whether the argument counts rows for a function that makes a container, as in `rep_vector(0, N)`."""
        if not isinstance(call, Call) or call.operator or not call.type.ndim:
            return False
        is_count = argument.type.base == "int" or call.name.startswith("linspaced_")
        return is_count and argument.type.is_scalar and self.changes(argument)


def _parts(declaration: Declaration) -> list[Node]:
    """Its sizes, bounds and first value."""
    types = [node for node in tree.walk(declaration) if isinstance(node, tree.DeclaredType)]
    return [*(child for type in types for child in tree.children(type)), *filter(None, [declaration.value])]


def _is_special(node: Node) -> bool:
    is_effect = isinstance(node, Call) and node.name.endswith(("_rng", "_lp", "_jacobian"))
    is_sum = isinstance(node, Call) and node.name.startswith(("reduce_sum", "map_rect"))
    return is_effect or is_sum or is_density(node) or is_cdf(node) or isinstance(node, tree.TargetValue)


def row_axes(program: tree.Program, sizes: Collection[int | str], changed: Collection[str] = ()) -> RowAxes:
    """The facts for a program whose rows these sizes count, and whose `changed` data has new values too."""
    blocks = [statement for name in tree.BLOCKS[1:] for statement in program.block(name)]
    found = RowAxes(blocks, {size for size in sizes if isinstance(size, int)})
    found.varying = {variable for variable in program.data if variable.name in sizes or variable.name in changed}
    found.unrepeatable = set(program.declarations("generated quantities"))
    found.settle()
    return found
