"""Rewrites that give each density its own statement, and leave the target's total as it is."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

from jigo.graph.sums import Summand, density_groups, summands
from jigo.graph.usage import usage
from jigo.library import registry
from jigo.library.types import REAL
from jigo.syntax import tree
from jigo.syntax.operators import BINARY
from jigo.syntax.tree import Declaration, Expression, Increment, Node, Statement

_MOST_ACCUMULATORS = 32  # in one list of statements, since each costs a pass over it; any more stay whole terms


def split_terms(program: tree.Program) -> tree.Program:
    """Rewrite a checked program in place, and return it. It stays a valid program with the same outputs.

    A variable that only gathers a sum for the target, as `lprior` does, gives way to increments of the target. A sum
    of densities becomes one increment for each. Any other sum may be one distribution's formula, so it stays whole.
    """
    nodes = list(tree.walk(*program.functions, *program.transformed_parameters, *program.model))
    if any(isinstance(node, tree.TargetValue) for node in nodes):
        return program
    for variable in _accumulators(program.model, program.transformed_parameters):
        _replay(variable, program)
    for statements in (program.model, *(node.statements for node in nodes if isinstance(node, tree.Block))):
        for variable in _accumulators(statements, statements):
            _dissolve(variable, statements)
    for name in ("functions", "model"):
        holder = tree.Block(program.span, program.block(name))
        program.block(name)[:] = tree.transform(holder, _split).statements
    return program


def _split(node: Node) -> list[Statement] | None:
    if not isinstance(node, Increment) or node.jacobian or not _is_pure(node):
        return None
    groups = density_groups(node.value)
    if len(groups) < 2 or not _stand_alone(node.value):
        return None
    return [Increment(value.span, value) for value in map(_total, groups)]


def _variates(value: Expression) -> list[set[Declaration]]:
    """The variables in the variate of each density of a sum of densities."""
    return [_reads(tree.children(group[0].value)[0]) for group in density_groups(value)]


def _stand_alone(value: Expression) -> bool:
    """In `bernoulli_lpmf(1 | psi) + binomial_lpmf(y | n, p)` the densities do not: together they make up that of y."""
    variates = _variates(value)
    return bool(variates) and all(variates)


def _total(parts: Sequence[Summand]) -> Expression:
    total = parts[0].value
    if parts[0].is_negative:
        total = _operation(total.span, "minus", "-", total)
    for value, is_negative in parts[1:]:
        symbol = "-" if is_negative else "+"
        span = total.span.to(value.span) if value.span.end > total.span.end else total.span
        total = _operation(span, BINARY[symbol][0], symbol, total, value)
    return total


def _operation(span: tree.Span, name: str, symbol: str, *operands: Expression) -> Expression:
    resolved = registry.resolve(name, [operand.type for operand in operands])
    return tree.Call(span, name, list(operands), symbol, resolved=resolved, type=REAL)


def _reads(*nodes: Node) -> set[Declaration]:
    return {node.declaration for node in tree.walk(*nodes) if isinstance(node, tree.Variable)}


def _is_pure(*nodes: Node) -> bool:
    """Whether running it twice, or elsewhere, shows in nothing but its value."""
    seen: set[Node] = set()
    waiting = list(nodes)
    while waiting:
        for node in tree.walk(waiting.pop()):
            if getattr(node, "kind", "") == "print":
                return False
            if isinstance(node, tree.Call | tree.FunctionReference):
                if node.name.endswith(("_lp", "_jacobian")):
                    return False
                if tree.is_user_call(node) and node.resolved not in seen:
                    seen.add(node.resolved)
                    waiting.append(node.resolved)
    return True


def _names(part: Summand, variable: Declaration) -> bool:
    return not part.is_negative and getattr(part.value, "declaration", None) is variable


def _accumulators(statements: Sequence[Statement], home: Sequence[Statement]) -> Iterator[Declaration]:
    """The real variables of `home` that one of the statements, which may change meanwhile, adds to the target."""
    untried = {statement for statement in home if isinstance(statement, Declaration) and statement.type == REAL}
    for _ in range(_MOST_ACCUMULATORS):
        parts = (
            part for statement in statements if isinstance(statement, Increment) for part in summands(statement.value)
        )
        added = (part.value.declaration for part in parts if isinstance(part.value, tree.Variable))
        if (variable := next((variable for variable in added if variable in untried), None)) is None:
            return
        untried.remove(variable)
        yield variable


def _flush(variable: Declaration, statements: Sequence[Statement]) -> tuple[int, list[Statement]] | None:
    """The place of the last statement that names the variable, if it adds it to the target, and what else it adds."""
    place = max(place for place, statement in enumerate(statements) if variable in _reads(statement))
    last = statements[place]
    if not isinstance(last, Increment) or last.jacobian:
        return None
    parts = summands(last.value)
    rest = [part for part in parts if not _names(part, variable)]
    if len(rest) != len(parts) - 1 or variable in _reads(*(part.value for part in rest)):
        return None
    # Beside a formula, the variable may hold a piece of that formula.
    if rest and not all(isinstance(part.value, tree.Variable) for part in rest) and not density_groups(_total(rest)):
        return None
    return place, [Increment(last.span, _total(rest))] if rest else []


def _as_increments(variable: Declaration, statements: Sequence[Statement]) -> list[list[Statement]] | None:
    """For each statement, a copy with the target in the variable's place; None unless it only gathers densities."""
    added: list[Expression] = []

    def increment(node: Node, parts: list[Summand]) -> list[Statement]:
        value = _total(parts)
        if tree.literal_value(value) == 0:
            return []
        added.append(value)
        return [Increment(node.span, value)]

    def rule(node: Node) -> list[Statement] | None:
        if isinstance(node, tree.Assign) and _names(Summand(node.target), variable):
            parts = summands(node.value)
            rest = [part for part in parts if not _names(part, variable)]
            if rest and len(rest) == len(parts) - 1:
                return increment(node, rest)
        return None

    result: list[list[Statement]] = []
    is_started = False
    for statement in statements:
        if statement is variable:
            is_started = variable.value is not None
            result.append(increment(statement, [Summand(tree.clone(variable.value))]) if variable.value else [])
        elif variable not in _reads(statement):
            result.append([statement])
        elif is_started:
            result.append(tree.transform(tree.Block(statement.span, [_copy(statement)]), rule).statements)
        elif isinstance(statement, tree.Assign) and _names(Summand(statement.target), variable):
            is_started = True
            result.append(increment(statement, [Summand(tree.clone(statement.value))]))
        else:
            return None
    is_gone = variable not in _reads(*(statement for part in result for statement in part))
    origins = {read.origin for value in added for variate in _variates(value) for read in variate}
    is_worthwhile = "parameters" in origins or (origins and all(map(_stand_alone, added)))
    return result if is_started and is_gone and is_worthwhile else None


def _copy(statement: Statement) -> Statement:
    """A copy whose own variables are new. A declaration stays the same node, since later statements link to it."""
    if isinstance(statement, Declaration):
        return statement
    twin = tree.clone(statement)
    pairs = list(zip(tree.walk(statement), tree.walk(twin), strict=True))
    for old, new in pairs:
        if isinstance(old, tree.Truncation) and isinstance(new, tree.Truncation):
            new.correction = tree.clone(old.correction)
            pairs += zip(tree.walk(old.correction), tree.walk(new.correction), strict=True)
    renewed = dict(pairs)
    for _, new in pairs:
        if isinstance(new, tree.Variable):
            new.declaration = renewed.get(new.declaration, new.declaration)
    return twin


def _dissolve(variable: Declaration, statements: list[Statement]) -> None:
    """Replace a local accumulator that is declared among the statements, if that can be done."""
    if (flush := _flush(variable, statements)) is None:
        return
    start, (end, rest) = statements.index(variable), flush
    between = statements[start:end]
    if any(isinstance(node, tree.Break | tree.Continue | tree.Return) for node in tree.walk(*between)):
        return
    if (rewritten := _as_increments(variable, between)) is None:
        return
    statements[start : end + 1] = [statement for part in (*rewritten, rest) for statement in part]


def _replay(variable: Declaration, program: tree.Program) -> None:
    """Repeat in the model the statements that gather a transformed parameter, which must remain as an output."""
    block = program.transformed_parameters
    if (flush := _flush(variable, program.model)) is None or (rewritten := _as_increments(variable, block)) is None:
        return
    end, rest = flush
    repeated: list[Statement] = []
    taken = {statement.name for statement in (*block, *program.model[:end]) if isinstance(statement, Declaration)}
    changed: set[Declaration] = set()  # by this statement or a later one
    for statement, part in zip(reversed(block), reversed(rewritten), strict=True):
        changed |= usage(statement).writes
        if part != [statement]:
            own = {node for node in tree.walk(*part) if isinstance(node, Declaration)}
            if changed & _reads(*part) or not _is_pure(*part) or taken & {inner.name for inner in own}:
                return
            repeated[:0] = part
    program.model[end : end + 1] = [*repeated, *rest]
