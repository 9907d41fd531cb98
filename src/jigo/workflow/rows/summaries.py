"""Rewriting a program so that, on new rows, every summary over the rows keeps the value that it had in the fit.

The rewritten program takes the fit's data beside the new, and computes what it needs from both. A value that changes
with the rows, and yet belongs to no one row, is a summary, and is read from the fit's side. So

    vector[N] z = (x - mean(x)) / sd(x);      becomes      vector[N] z = (x - mean(fitted x)) / sd(fitted x);

and likewise for `x[1]`, `N / 2.0`, a sum that a loop gathers, or any of those in a user's function. Sizes and the ends
of loops count the new rows.
"""

from __future__ import annotations

import copy
import dataclasses
from collections.abc import Callable, Collection, Sequence
from typing import TypeVar

from jigo.graph.sums import is_density
from jigo.graph.usage import usage
from jigo.lowering.simulation.outcomes import FITTED
from jigo.syntax import tree
from jigo.syntax.tree import Call, Declaration, Expression, FunctionDefinition, Node, Statement
from jigo.syntax.unparse import unparse
from jigo.typecheck import check
from jigo.workflow.rows.axes import RowAxes

N = TypeVar("N", bound=Node)
_COMPARISONS = ("<", "<=", ">", ">=", "==", "!=")


def keep_summaries(program: tree.Program, axes: RowAxes, with_generated: bool) -> tree.Program | None:
    """The rewritten and checked program, or None if it has no summary."""
    names = tree.BLOCKS[1 : None if with_generated else -1]
    functions: list[FunctionDefinition] = []
    scope = _Scope(axes, functions)
    blocks = scope.rewrite_blocks({name: program.block(name) for name in names})
    if not scope.needed:
        return None
    twins = [scope.fitted(variable) for variable in program.data if variable in scope.needed]
    functions, data = [*map(tree.clone, program.functions), *functions], [*map(tree.clone, program.data), *twins]
    result = tree.Program(program.span, functions, data, sources=program.sources)
    for name in names[1:]:
        result.block(name).extend(blocks[name])
    return check(result)


def _rebuilt(node: N, rewrite: Callable[[Expression], Expression]) -> N:
    """A copy with each outermost expression under the node rewritten."""
    twin = copy.copy(node)
    children = set(tree.children(node))
    for field in dataclasses.fields(node):
        value = getattr(node, field.name)
        members = value if isinstance(value, list) else [value]
        if field.repr and members and all(isinstance(member, Node) and member in children for member in members):
            new = [rewrite(x) if isinstance(x, Expression) else _rebuilt(x, rewrite) for x in members]
            setattr(twin, field.name, new if isinstance(value, list) else new[0])
    return twin


class _Scope:
    """Rewrites the blocks, or one call of a function. `needed` gathers the variables whose twins are read."""

    def __init__(self, axes: RowAxes, functions: list[FunctionDefinition]) -> None:
        self.axes, self.functions = axes, functions
        self.needed: set[Declaration] = set()
        self.of_row: set[Declaration] = set()  # in a loop over the rows, the variables that belong to its pass
        self.is_in_rows = False
        self.is_at_row = False  # in a statement about one row, such as `y[1] ~ ...`, which is one of the new rows
        self.specialised: dict[Call, tuple[str, list[int]]] = {}
        self.summaries: set[str] = set()  # those of the model, in canonical form
        self.is_generating = False

    def rewrite_blocks(self, blocks: dict[str, list[Statement]]) -> dict[str, list[Statement]]:
        """The first pass finds which twins are read, and the second computes just those."""
        for _ in range(2):
            result = {}
            for name, statements in blocks.items():
                self.is_generating = name == "generated quantities"
                result[name] = [] if name == "data" else self.statements(statements)
            pending = list(self.needed)
            while pending:
                variable = pending.pop()
                sources = [*self.axes.sources.get(variable, ()), *self.axes.conditions.get(variable, ())]
                pending += (more := self._twinned(*sources) - self.needed)
                self.needed |= more
        return result

    def _twinned(self, *nodes: Node) -> set[Declaration]:
        read = {node.declaration for node in tree.walk(*nodes) if isinstance(node, tree.Variable)}
        return {variable for variable in read & self.axes.varying if variable.origin != "loop"}

    def fitted(self, node: N) -> N:
        """A copy that reads and declares the twins."""
        twin = tree.clone(node)
        for old, new in zip(tree.walk(node), tree.walk(twin), strict=True):
            variable = old.declaration if isinstance(old, tree.Variable) else old
            if variable in self.axes.varying and variable.origin != "loop":
                assert isinstance(new, tree.Variable | Declaration)
                new.name = FITTED + new.name
        return twin

    def _fitted_part(self, statement: Statement) -> list[Statement]:
        """What the statement does to the twins that are needed."""
        own = {node for node in tree.walk(statement) if isinstance(node, Declaration)} | usage(statement).writes
        if own.isdisjoint(self.needed):
            return [tree.clone(statement)] if isinstance(statement, tree.Break | tree.Continue) else []
        if isinstance(statement, Declaration | tree.Assign):
            return [self.fitted(statement)]
        return [self._with_bodies(statement, self.fitted, self._fitted_inside)]

    def _fitted_inside(self, statements: Sequence[Statement]) -> list[Statement]:
        return [part for statement in statements for part in self._fitted_part(statement)]

    @staticmethod
    def _with_bodies(
        statement: Statement,
        heading: Callable[[Expression], Expression],
        body: Callable[[Sequence[Statement]], list[Statement]],
    ) -> Statement:
        """A copy of a block, a branch or a loop, with its conditions and its bodies rewritten."""
        if isinstance(statement, tree.Block):
            return tree.Block(statement.span, body(statement.statements))
        twin = copy.copy(statement)
        for field in dataclasses.fields(statement):
            value = getattr(statement, field.name)
            if isinstance(value, Declaration):
                setattr(twin, field.name, copy.copy(value))
            elif isinstance(value, Expression):
                setattr(twin, field.name, heading(value))
            elif isinstance(value, Statement):
                inner = value.statements if isinstance(value, tree.Block) else [value]
                setattr(twin, field.name, tree.Block(value.span, body(inner)))
        return twin

    def statements(self, statements: Sequence[Statement]) -> list[Statement]:
        """The new rows go first, so that `z = z - mean(z)` reads the twin as it was before."""
        result: list[Statement] = []
        for statement in statements:
            is_compound = isinstance(statement, tree.Block | tree.If | tree.For | tree.ForEach | tree.While)
            if is_compound and not self._runs_over_rows(statement):
                result.append(self._with_bodies(statement, self.value, self.statements))
                continue
            result.append(self._over_rows(statement) if is_compound else self._simple(statement))
            if not self.is_in_rows and not isinstance(statement, tree.Break | tree.Continue):
                result += self._fitted_part(statement)
        return result

    def _runs_over_rows(self, statement: Statement) -> bool:
        match statement:
            case tree.For():
                return any(
                    self.axes.changes(end) or self._belongs_to_rows(end) for end in (statement.low, statement.high)
                )
            case tree.ForEach():
                return self._belongs_to_rows(statement.container)
            case tree.While():
                return self.axes.changes(statement.condition)
            case tree.If():
                return self._belongs_to_rows(statement.condition) or self._guards_size(statement.condition)
        return False

    def _guards_size(self, condition: Expression) -> bool:
        """Whether it is such as `if (N > 0)`."""
        match condition:
            case Call(arguments=[count, tree.IntLiteral(value=0 | 1)]) if condition.operator in _COMPARISONS:
                return count.type.base == "int" and self.axes.changes(count)
        return isinstance(condition, tree.Variable) and self.axes.changes(condition)

    def _over_rows(self, statement: Statement) -> Statement:
        outer = self.of_row, self.is_in_rows
        declared = {node for node in tree.walk(statement) if isinstance(node, Declaration) and node.origin != "loop"}
        counter = {statement.variable} if isinstance(statement, tree.For | tree.ForEach) else set()
        self.of_row, self.is_in_rows = self.of_row | declared | counter | usage(statement).writes, True
        result = self._with_bodies(statement, self.count, self.statements)
        self.of_row, self.is_in_rows = outer
        return result

    def _simple(self, statement: Statement) -> Statement:
        variates = [node.arguments[0] for node in tree.walk(statement) if is_density(node) and node.arguments]
        subjects = [statement.target] if isinstance(statement, tree.Assign) else []
        self.is_at_row = not self.is_in_rows and any(map(self._is_element, [*subjects, *variates]))
        result, self.is_at_row = self._rewritten(statement), False
        return result

    def _is_element(self, node: Expression) -> bool:
        """Whether it picks some rows out by number."""
        root = tree.root_variable(node)
        return root is not None and any(self.axes.of(root)) and not any(self.axes.of(node))

    def _picks_rows(self, node: Node) -> bool:
        """Whether it reads such rows, other than to sum them up."""
        if isinstance(node, Expression) and self._is_element(node):
            return True
        is_reduced = isinstance(node, Call) and any(part.type.ndim > node.type.ndim for part in node.arguments)
        return not is_reduced and any(map(self._picks_rows, tree.children(node)))

    def _rewritten(self, statement: Statement) -> Statement:
        match statement:
            case Declaration():
                twin = copy.copy(statement)
                twin.declared = statement.declared and self._declared(statement.declared)
                twin.value = statement.value and self._assigned(statement, statement.value)
                return twin
            case tree.Assign() if root := tree.root_variable(statement.target):
                value = self._assigned(root.declaration, statement.value)
                return tree.Assign(statement.span, self._place(statement.target), value)
            case tree.Assign():
                return tree.Assign(statement.span, tree.clone(statement.target), self.value(statement.value))
            case tree.Tilde():
                density = self._call(statement.density)
                family = density.name.removesuffix(statement.density.name) + statement.family
                cut = statement.truncation and _rebuilt(statement.truncation, self.value)
                return tree.Tilde(statement.span, family, density, cut)
            case tree.CallStatement():
                return tree.CallStatement(statement.span, self._call(statement.call))
        return _rebuilt(statement, self.value)

    def _declared(self, declared: tree.DeclaredType) -> tree.DeclaredType:
        sizes = {*declared.dimensions, *declared.sizes}
        twin = _rebuilt(declared, lambda node: self.count(node) if node in sizes else self.value(node))
        twin.elements = [self._declared(member) for member in declared.elements]
        return twin

    def _assigned(self, variable: Declaration, value: Expression) -> Expression:
        """The new side of a summary is read only as a size, so an integer's follows the new rows."""
        is_count = variable.type.base == "int" and not any(self.axes.of_variable(variable))
        return self.count(value) if is_count and not self.is_generating else self.value(value)

    def _place(self, target: Expression) -> Expression:
        if not isinstance(target, tree.Index):
            return tree.clone(target)
        return _rebuilt(target, lambda node: self._place(node) if node is target.base else self.count(node))

    def count(self, node: Expression) -> Expression:
        """The expression as a size or a position among the new rows."""
        is_number = node.type.base != "int" and not (isinstance(node, tree.Promote) or any(self.axes.of(node)))
        if is_number or not self.axes.changes(node):
            return self.value(node)
        return self._call(node) if isinstance(node, Call) and tree.is_user_call(node) else _rebuilt(node, self.count)

    def _belongs_to_rows(self, node: Expression) -> bool:
        if self.is_at_row and self._picks_rows(node):
            return True
        read = (part.declaration for part in tree.walk(node) if isinstance(part, tree.Variable))
        return any(self.axes.of(node)) or not self.of_row.isdisjoint(read) or not self.axes.is_repeatable(node)

    def value(self, node: Expression) -> Expression:
        """The expression as a number or a container for the new rows."""
        if not any(self.axes.read_by(node)):
            return tree.clone(node)
        if not self._belongs_to_rows(node) and self._may_keep(node):
            self.needed |= self._twinned(node)
            return self.fitted(node)
        match node:
            case tree.Index():
                return _rebuilt(node, lambda part: self.value(part) if part is node.base else self.count(part))
            case Call():
                return self._call(node)
        return _rebuilt(node, self.value)

    def _may_keep(self, node: Expression) -> bool:
        """Generated quantities may well sum up the new rows, so there only the model's own summaries are kept."""
        if not self.is_generating:
            self.summaries.add(unparse(node))
            return True
        root = tree.root_variable(node)
        return unparse(node) in self.summaries or (root is not None and not any(self.axes.of(root)))

    def _call(self, call: Call) -> Call:
        has_rows = any(any(self.axes.of(argument)) for argument in call.arguments)
        if call.name == "qr_thin_Q" and not tree.is_user_call(call) and self._has_twin(call.arguments[0]):
            (matrix,) = call.arguments  # Q = X R⁻¹ holds row by row
            self.needed |= self._twinned(matrix)
            factor = Call(call.span, "qr_thin_R", [self.fitted(matrix)])
            return Call(call.span, "mdivide_right", [self.value(matrix), factor])
        is_position = call.operator in _COMPARISONS and all(part.type.base == "int" for part in call.arguments)
        is_own = tree.is_user_call(call)

        def argument(node: Expression) -> Expression:
            counts = (is_position or is_own) and node.type.base == "int"
            return self.count(node) if counts or self.axes.is_size(call, node) else self.value(node)

        twin = _rebuilt(call, argument)
        has_twins = is_own and not call.resolved.recursive and any(map(self._has_twin, call.arguments))
        if has_twins and (not has_rows or self._may_keep(call)):
            twin.name, places = self._specialise(call)
            self.needed |= self._twinned(*(call.arguments[place] for place in places))
            twin.arguments += [self.fitted(call.arguments[place]) for place in places]
        return twin

    def _has_twin(self, node: Expression) -> bool:
        read = {part.declaration for part in tree.walk(node) if isinstance(part, tree.Variable)}
        return any(self.axes.read_by(node)) and self.axes.is_repeatable(node) and self.of_row.isdisjoint(read)

    def _specialise(self, call: Call) -> tuple[str, list[int]]:
        """The name of a version of the function that also takes the twins of the arguments at these places."""
        if call not in self.specialised:
            function: FunctionDefinition = call.resolved
            assert function.body is not None
            axes = RowAxes([function.body], self.axes.literals)
            for variable, given in zip(function.arguments, call.arguments, strict=True):
                axes.given_axes[variable] = self.axes.of(given)
                if self._has_twin(given) or self._belongs_to_rows(given):
                    axes.varying.add(variable)
                    axes.unrepeatable.update([] if self._has_twin(given) else [variable])
            axes.settle()
            inner = _Scope(axes, self.functions)
            (body,) = inner.rewrite_blocks({"functions": [function.body]})["functions"]
            places = [place for place, variable in enumerate(function.arguments) if variable in inner.needed]
            name = f"version {len(self.functions)} of {function.name}" if places else function.name
            arguments = [*map(tree.clone, function.arguments), *(inner.fitted(function.arguments[k]) for k in places)]
            if places:
                self.functions.append(FunctionDefinition(function.span, name, function.returns, arguments, body))
            self.specialised[call] = name, places
        return self.specialised[call]


def twin_names(program: tree.Program) -> Collection[str]:
    """The data of the fit that a rewritten program takes."""
    return [variable.name.removeprefix(FITTED) for variable in program.data if variable.name.startswith(FITTED)]
