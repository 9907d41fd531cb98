"""The Stan statements that carry out a step of the elimination: the sum forwards, and the draw backwards."""

from __future__ import annotations

from collections.abc import Sequence
from functools import cached_property
from importlib import resources

from jigo.integers import algebra, thresholds
from jigo.integers.algebra import Names, affine, integer, operation, variable
from jigo.integers.elimination import Step, Table
from jigo.integers.factors import Factor, Loop, Nest, Unknown
from jigo.library.types import INT
from jigo.syntax import tree
from jigo.syntax.parser import parse
from jigo.syntax.tree import Expression, Node, Span, Statement


class Writer:
    """Statements are written as text, in which `writer(node)` stands for a copy of the node with its span."""

    def __init__(self, names: Names) -> None:
        self.names, self.nodes = names, dict[str, Expression]()
        self.functions: list[tree.FunctionDefinition] = []
        self.local = {
            stem: names.fresh(stem)
            for stem in ("lp", "total", "states", "moves", "path", "above", "below", "up", "down", "j")
        }

    def __call__(self, *nodes: Expression) -> str:
        holes = {f"hole_{len(self.nodes) + k}_": node for k, node in enumerate(nodes)}
        self.nodes |= holes
        return ", ".join(holes)

    def statements(self, text: str, span: Span) -> list[Statement]:
        """What the user did not write is reported at `span`."""

        def fill(node: Node) -> Node | None:
            return (
                tree.clone(self.nodes[node.name])
                if isinstance(node, tree.Variable) and node.name in self.nodes
                else None
            )

        program = parse(f"model {{ {text} }}")
        program = tree.transform(program, fill)
        for node in tree.walk(program):
            if node.span is algebra.UNWRITTEN or node.span.source is program.sources[0]:
                node.span = span
        return program.model

    def nested(self, nest: Nest | Sequence[Loop], body: str) -> str:
        for item in reversed(nest):
            head = (
                f"for ({item.name} in {self(item.low)}:{self(item.high)})"
                if isinstance(item, Loop)
                else f"if ({self(item)})"
            )
            body = f"{head} {{ {body} }}"
        return body

    def array(self, name: str, sizes: Sequence[Expression]) -> str:
        return f"array[{self(*sizes)}] real {name};"

    @cached_property
    def chain_functions(self) -> dict[str, str]:
        """Adds those of chains.stan to the program, and gives the name that each has there."""
        self.functions = parse(
            resources.files(__package__).joinpath("chains.stan").read_text("utf-8"), "chains.stan"
        ).functions
        renamed = {function.name: self.names.fresh(function.name) for function in self.functions}
        for node in tree.walk(*self.functions):
            node.span = algebra.UNWRITTEN
            if isinstance(node, tree.FunctionDefinition | tree.Call):
                node.name = renamed.get(node.name, node.name)
        return renamed


def forwards(step: Step, write: Writer, to_target: bool) -> str:
    """Fill the step's tables. A step with parents stores its sums; one without adds them to the target, if asked."""
    text = "".join(_table(step, table, write) for table in step.tables)
    if not (step.parents or to_target):
        return text
    loops, given = step.loops(), [_states(parent.state, parent.read.unknown) for parent in step.parents]
    if step.axis is None:
        total = f"log_sum_exp({write.local['lp']})"
    else:
        total = f"{write.chain_functions['chain_log_sum']}({write.local['states']}, {write.local['moves']})"
    if step.parents:
        places = [algebra.position(variable(loop.name), loop.low) for loop in loops + given]
        text += write.array(step.result, [algebra.position(loop.high, loop.low) for loop in loops + given])
        use = f"{step.result}[{write(*places)}] = {total};"
    else:
        use = f"target += {total};"
    body = _weights(step, write) + use
    return text + (write.nested(loops + given, body) if loops or given else f"{{ {body} }}")


def backwards(step: Step, write: Writer) -> str:
    """Draw the unknown given its parents, which were summed later and so have been drawn."""
    unknown, body = step.unknown, ""
    for (parent, indices), state, exists in step.parents:
        value = parent.at(indices) if exists is None else algebra.choice(exists, parent.at(indices), parent.low)
        body += f"int {state} = {write(value)};"
    body += _weights(step, write)
    target = write(unknown.at(tuple(map(variable, step.cell))))
    offset = affine(unknown.low) - 1
    plus = f" + {write(offset.expression)}" if offset.number is None else f"{offset.number:+}" if offset.number else ""
    if step.axis is None:
        body += f"{target} = categorical_rng(softmax({write.local['lp']})){plus};"
    else:
        along, path = step.loops(with_axis=True)[step.axis], write.local["path"]
        draw = f"{write.chain_functions['chain_rng']}({write.local['states']}, {write.local['moves']})"
        body += f"array[{write(along.high)}] int {path} = {draw};"
        body += write.nested([along], f"{target} = {path}[{along.name}]{plus};")
    return write.nested(step.loops(), body) if step.loops() else f"{{ {body} }}"


def _states(name: str, unknown: Unknown) -> Loop:
    return Loop(name, unknown.low, unknown.high)


def _table(step: Step, table: Table, write: Writer) -> str:
    loops = [_states(*pair) for pair in table.states]
    sizes = [*step.unknown.dimensions, *(unknown.state_count for _, unknown in table.states)]
    places = [*table.cell, *(unknown.position(variable(state)) for state, unknown in table.states)]
    zeros = f"rep_array(0.0, {write(sizes[-1])})"
    for size in reversed(sizes[:-1]):
        zeros = f"rep_array({zeros}, {write(size)})"
    add = f"{table.name}[{write(*places)}] += {write(table.factor.value)};"
    return f"array[{write(*sizes)}] real {table.name} = {zeros};" + write.nested((*table.factor.nest, *loops), add)


def _weights(step: Step, write: Writer) -> str:
    """The log weights of one cell's states, as `lp`; or of one chain's, as `states` and `moves`."""
    unknown, local = step.unknown, write.local
    count, place = write(unknown.state_count), write(unknown.position(variable(step.state)))
    current = _states(step.state, unknown)
    if step.axis is None:
        splits = [(factor, split(step, factor)) for factor in step.single]
        plain = [factor for factor, sides in splits if sides is None]
        text = f"vector[{count}] {local['lp']};" + write.nested(
            [current], _total(plain, f"{local['lp']}[{place}]", write)
        )
        return text + _running_sums(unknown, [(factor, sides) for factor, sides in splits if sides], write)
    along = step.loops(with_axis=True)[step.axis]
    text = f"matrix[{write(along.high)}, {count}] {local['states']};"
    text += write.nested([along, current], _total(step.single, f"{local['states']}[{along.name}, {place}]", write))
    loops, size, index = [_states(step.previous, unknown), current], "1", "1"
    if any(along.name in factor.names for factor in step.pairs):
        loops.insert(0, along._replace(low=integer(2)))
        size, index = f"max({write(algebra.shifted(along.high, -1))}, 0)", f"{along.name} - 1"
    move = f"{local['moves']}[{index}, {write(unknown.position(variable(step.previous)))}, {place}]"
    text += f"array[{size}] matrix[{count}, {count}] {local['moves']};"
    return text + write.nested(loops, _total(step.pairs, move, write))


def _total(factors: Sequence[Factor], target: str, write: Writer) -> str:
    always = " + ".join(write(factor.value) for factor in factors if not factor.nest) or "0"
    total = write.local["total"]
    rest = "".join(write.nested(factor.nest, f"{total} += {write(factor.value)};") for factor in factors if factor.nest)
    return f"real {total} = {always}; {rest} {target} = {total};" if rest else f"{target} = {always};"


def split(step: Step, factor: Factor) -> thresholds.Split | None:
    """The two sides of a factor that is to be added up by running sums."""
    return thresholds.split(factor.value, step.state) if factor.loops and step.axis is None else None


def _running_sums(unknown: Unknown, splits: Sequence[tuple[Factor, thresholds.Split]], write: Writer) -> str:
    """`above[j]` gets the terms of the states from the j-th on, and `below[j]` those of the states up to the j-th."""
    if not splits:
        return ""
    lp, above, below, up, down, j = (write.local[stem] for stem in ("lp", "above", "below", "up", "down", "j"))
    count, back = write(unknown.state_count), write(algebra.position(unknown.state_count, variable(j)))
    text = f"vector[{count}] {above} = rep_vector(0, {count}), {below} = rep_vector(0, {count});"
    text += f"real {up} = 0, {down} = 0;"
    for factor, sides in splits:
        cut, high, low = unknown.position(sides.threshold), write(sides.above), write(sides.below)
        inside = f"{above}[{write(algebra.shifted(cut, 1))}] += {high}; {below}[{write(cut)}] += {low};"
        bodies = f"{up} += {high};", inside, f"{up} += {low};"
        text += "".join(map(write.nested, _by_region(factor.nest, cut, unknown.state_count), bodies))
    running = f"{up} += {above}[{j}]; {above}[{j}] = {up}; {down} += {below}[{back}]; {below}[{back}] = {down};"
    return text + f"for ({j} in 1:{count}) {{ {running} }} {lp} += {above} + {below};"


def _by_region(nest: Nest, cut: Expression, count: Expression) -> list[Nest]:
    """The passes whose threshold lies below all the states, among them, and above them all."""
    *outer, last = nest
    if isinstance(last, Loop):
        offset = affine(cut) - affine(variable(last.name))
        if last.name not in algebra.names(offset.expression):  # then each region is a range, which runs much faster
            first, stop = ((affine(end) - offset).expression for end in (integer(1), count))

            def extreme(name: str, end: Expression, other: Expression) -> Expression:
                return algebra.call(name, end, other, type=INT)

            ranges = [
                (last.low, extreme("min", last.high, algebra.shifted(first, -1))),
                (extreme("max", last.low, first), extreme("min", last.high, algebra.shifted(stop, -1))),
                (extreme("max", last.low, stop), last.high),
            ]
            return [(*outer, Loop(last.name, *ends)) for ends in ranges]
    is_below, is_above = operation(cut, "<", integer(1)), operation(cut, ">=", count)
    return [(*nest, test) for test in (is_below, algebra.negation(operation(is_below, "||", is_above)), is_above)]
