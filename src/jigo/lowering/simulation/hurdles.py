"""Hurdle and zero-inflated outcomes, and densities that a user's function wraps: point masses and one built-in family.

The program is asked, and not read. Setting the outcome to each point gives that point's probability. Setting it to any
other value shows which built-in density f is called on it, and with what arguments. The outcome's density there must
be f(y) (1 - P(points)) / (1 - f(points)), which is checked at the value tried and again at the value drawn.
"""

from __future__ import annotations

from collections.abc import Callable, Hashable, Sequence

from jigo.compiler.dsl import (
    INF,
    INT,
    REAL,
    Buffer,
    Scalar,
    Status,
    branch,
    check,
    exp,
    expm1,
    log,
    loop,
    real,
    select,
    to_int,
)
from jigo.graph.sums import family_of, is_density
from jigo.library.distributions.table import FAMILIES
from jigo.library.special import draw_uniform
from jigo.library.tensor import VECTOR, Tensor, copy, filled
from jigo.lowering.simulation.cells import in_memory
from jigo.lowering.simulation.counting import MEAN, write_owned
from jigo.lowering.simulation.elements import typed
from jigo.lowering.simulation.means import MEANS
from jigo.lowering.simulation.outcomes import Outcomes
from jigo.lowering.simulation.units import Rescored
from jigo.lowering.simulation.variates import draw_between
from jigo.messages import simulation as say
from jigo.syntax import tree

_TOLERANCE = 1e-7  # by which the probabilities may miss a sum of 1
_ROUNDING = 1e-14  # of a log density, which is huge where a rate is far from the value tried


def point_masses(outcomes: Outcomes) -> tuple[float, ...]:
    """The numbers with which the program compares an outcome."""
    program, found = outcomes.program, set()
    for node in tree.walk(*program.functions, *program.transformed_parameters, *program.model):
        if isinstance(node, tree.If | tree.Conditional) and outcomes.touched(node.condition):
            numbers = [
                tree.written_number(side) for side in tree.children(node.condition) if isinstance(side, tree.Expression)
            ]
            found |= {number for number in numbers if number is not None} or {0.0}
    return tuple(sorted(found))


class Hurdle(Rescored):
    """The second option lists the points. The inputs are the number of units, DRAW or MEAN, a value that is no point,
    and each cell's unit or -1. `out` is as for Replicate.
    """

    def build(self, inputs: Buffer, q: Buffer, out: Buffer, *options: Hashable) -> None:
        source = self.start_scoring(options[0], q, to_int(inputs[0]))
        points = options[1]
        assert isinstance(points, tuple)
        values, owners = in_memory(self.variables[source], INT if source.type.base == "int" else REAL), inputs.view(3)
        self.points, self.is_mean = points, inputs[1] == MEAN
        self.stage: Scalar = 0
        self.tried, self.other, self.expected, self.meetings = (filled(VECTOR, self.scores.shape) for _ in range(4))
        uniforms = copy(Tensor(VECTOR, (values.size,), lambda _: draw_uniform()))
        masses, results = filled(VECTOR, (values.size,)), filled(VECTOR, (values.size,))

        def each_cell(body: Callable[[Scalar, Scalar], None]) -> None:
            loop(values.size, lambda cell: branch(owners[cell] >= 0, lambda: body(cell, to_int(owners[cell]))))

        def try_value(cell: Scalar, unit: Scalar) -> None:
            value = select((self.stage > len(points)) & (self.is_mean == 0), self.other[unit], inputs[2])
            for number, point in enumerate(points):
                value = select(self.stage == number, point, value)
            self.tried[unit], self.meetings[unit] = value, 0.0
            values.buffer[cell] = to_int(value) if values.type == INT else value

        def add_point(cell: Scalar, unit: Scalar) -> None:
            chance, point = exp(self.scores[unit]), self.tried[unit]
            is_chosen = (masses[cell] <= uniforms[cell]) & (uniforms[cell] < masses[cell] + chance)
            results[cell] += point * select(self.is_mean, chance, real(is_chosen))
            masses[cell] += chance

        def add_rest(cell: Scalar, unit: Scalar) -> None:
            total = masses[cell] + exp(self.scores[unit] - self.expected[unit])
            is_right = abs(total - 1) < _TOLERANCE + _ROUNDING * abs(self.expected[unit])
            check((self.meetings[unit] == 1) & is_right, say.BAD_PROBABILITIES, status=Status.FAULT)
            share = select(self.is_mean, 1 - masses[cell], real(uniforms[cell] >= masses[cell]))
            results[cell] += select(self.stage == len(points), share * self.other[unit], 0.0)

        def run_stage(stage: Scalar) -> None:
            self.stage = stage
            each_cell(try_value)
            self.rescore(source, values)
            branch(stage < len(points), lambda: each_cell(add_point), lambda: each_cell(add_rest))

        loop(to_int(select(self.is_mean, len(points) + 1, len(points) + 2)), run_stage)
        write_owned(out, values, owners, results)

    def call(self, node: tree.Call, arguments: list[Scalar]) -> Scalar:
        result = super().call(node, arguments)
        is_scalar = all(argument.type.is_scalar for argument in node.arguments)
        is_built_in = is_density(node) and not tree.is_user_call(node) and family_of(node) in FAMILIES
        if is_built_in and is_scalar and self.unit is not None and self.partition.outcomes.touched(node.arguments[0]):
            is_outcome = (self.stage >= len(self.points)) & (arguments[0] == self.tried[self.unit])
            branch(is_outcome, lambda: self._meet(family_of(node), typed(family_of(node), arguments)))
        return result

    def _meet(self, name: str, arguments: Sequence[Scalar]) -> None:
        """Keep f(y) / (1 - f(points)), and a draw from f outside the points, or the mean there."""
        assert self.unit is not None
        family, unit, (value, *parameters) = FAMILIES[name], self.unit, arguments
        is_cut = family.discrete and bool(self.points)
        is_known = name in MEANS and (not is_cut or (self.points == (0,) and family.support[0] == 0))
        check(is_known, say.BAD_PROBABILITIES, status=Status.FAULT)
        if not is_known:
            return
        beyond_zero = -expm1(family.log_density_anywhere(0, *parameters)) if is_cut else 1.0
        self.meetings[unit] += 1.0
        self.expected[unit] = family.log_density_anywhere(value, *parameters) - log(beyond_zero)

        def keep() -> None:
            self.other[unit] = branch(
                self.is_mean,
                lambda: real(MEANS[name](*parameters)) / beyond_zero,
                lambda: real(draw_between(family, parameters, 1.0 if is_cut else -INF, INF)),
            )

        branch(self.stage == len(self.points), keep)
