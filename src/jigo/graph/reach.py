"""Which parameters and data reach a value, and how built-in functions pass them on."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from typing import NamedTuple

from jigo.library import registry
from jigo.library.effects import Action
from jigo.syntax import tree
from jigo.syntax.tree import Declaration, DeclaredType


class Part(NamedTuple):
    """A parameter or a data variable, or only `x[position]` of it where the program writes out that number."""

    variable: Declaration
    position: int | None = None

    @property
    def is_parameter(self) -> bool:
        return self.variable.origin == "parameters"

    def overlaps(self, others: Iterable[Part]) -> bool:
        return any(
            other.variable is self.variable and (self.position == other.position or None in (self[1], other[1]))
            for other in others
        )


Parts = frozenset[Part]
CallSite = tuple[tuple[tree.Call, ...], tree.Call]  # a call, after the calls of user functions that lead to it


class Reach(NamedTuple):
    """All that a value may depend on. Transformed variables and locals are traced back to parameters and data."""

    values: Parts = frozenset()  # its numbers are made of these
    selectors: Parts = frozenset()  # these only choose or count: indices, conditions and the bounds of loops
    computed: Parts = frozenset()  # the values that pass through arithmetic, and are not merely copied
    linear: Parts = frozenset()  # parameters that enter linearly, and data that is added on with no parameter's factor
    scaled: frozenset[tuple[Part, Part]] = frozenset()  # (z, s) where a linear form of z is multiplied by a scale of s
    densities: frozenset[CallSite] = frozenset()  # the density and CDF calls whose results are among its values

    @property
    def parameters(self) -> frozenset[Declaration]:
        return frozenset(part.variable for part in self.values | self.selectors if part.is_parameter)

    @property
    def data(self) -> frozenset[Declaration]:
        """The data that reach it in any way."""
        return frozenset(part.variable for part in self.values | self.selectors if not part.is_parameter)

    @property
    def data_values(self) -> frozenset[Declaration]:
        """The data that reach it other than as selectors."""
        return frozenset(part.variable for part in self.values if not part.is_parameter)

    @property
    def parameter_parts(self) -> Parts:
        return frozenset(part for part in self.values | self.selectors if part.is_parameter)

    @property
    def scale_parts(self) -> Parts:
        return frozenset(scale for _, scale in self.scaled)

    def selected_by(self, *others: Reach) -> Reach:
        chosen = self.selectors.union(*(other.values | other.selectors for other in others))
        return self if len(chosen) == len(self.selectors) else self._replace(selectors=chosen)


NOTHING = Reach()


def source(variable: Declaration, position: int | None = None, *, is_linear: bool = True) -> Reach:
    parts = frozenset({Part(variable, position)})
    return Reach(parts, linear=parts if is_linear else frozenset())


def join(*reaches: Reach) -> Reach:
    distinct = [reach for reach in reaches if reach is not NOTHING]
    if len(distinct) < 2:
        return distinct[0] if distinct else NOTHING
    return Reach(*(first.union(*rest) for first, *rest in zip(*distinct, strict=True)))


def blend(*reaches: Reach) -> Reach:
    """The result of any function of these."""
    joined = join(*reaches)
    return joined._replace(computed=joined.values, linear=frozenset() if joined.parameters else joined.values)


def through(name: str, arguments: Sequence[Reach]) -> Reach:
    """What reaches the result of a built-in."""
    effect = registry.effect_of(name)
    operands = [arguments[position] for position in effect.operands]
    if effect.action is Action.MEASURES:
        return NOTHING.selected_by(*(Reach(selectors=argument.selectors) for argument in arguments))
    if effect.action is Action.REARRANGES:
        return join(*operands).selected_by(*arguments[len(operands) :])
    result = blend(*arguments)
    if effect.action in (Action.ADDS, Action.SUMS):
        return result._replace(linear=join(*operands).linear)
    if effect.action is Action.DIVIDES:
        numerator, denominator = operands
        return result._replace(linear=numerator.linear, scaled=result.scaled | _scalings(numerator, denominator))
    is_bilinear = effect.action in (Action.MULTIPLIES, Action.CONTRACTS) and len(set(effect.operands)) == len(operands)
    if is_bilinear and result.parameters:
        left, right = operands
        linear = {
            part
            for factor, other in ((left, right), (right, left))
            for part in factor.linear
            if part.is_parameter or not other.parameters
        }
        added = join(*(arguments[position] for position in effect.added))
        scaled = result.scaled | _scalings(left, right) | _scalings(right, left)
        return result._replace(linear=added.linear | linear, scaled=scaled)
    return result


def is_free_container(variable: Declaration) -> bool:
    """Whether a variable holds many reals, each free to take either sign."""
    declared: DeclaredType | None = variable.declared
    kinds = ("real", "vector", "row_vector", "matrix", "sum_to_zero_vector", "sum_to_zero_matrix")
    if not (declared and variable.type.ndim and declared.name in kinds):
        return False
    ends = ((declared.lower, -1), (declared.upper, 1))
    return all(end is None or sign * (tree.written_number(end) or 0) > 0 for end, sign in ends)


def _scalings(noise: Reach, factor: Reach) -> set[tuple[Part, Part]]:
    """A factor is no scale if it is itself a free vector, as a coefficient is, or only shares out a simplex."""
    if any(part.is_parameter and is_free_container(part.variable) for part in factor.linear):
        return set()
    if any(not part.is_parameter or part.variable.type.is_scalar for part in noise.linear - noise.scale_parts):
        return set()  # with data or an intercept added on, it is a residual or a linear predictor
    scales = [part for part in factor.parameter_parts if getattr(part.variable.declared, "name", "") != "simplex"]
    vectors = [part for part in noise.linear if part.is_parameter and is_free_container(part.variable)]
    return {(vector, scale) for vector in vectors for scale in scales if scale.variable is not vector.variable}
