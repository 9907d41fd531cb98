"""One draw from a built-in distribution, between limits if it has any."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import cast

from jigo.compiler.dsl import (
    INF,
    Integer,
    Scalar,
    exp,
    floor,
    kernel,
    known,
    log,
    maximum,
    minimum,
    poll,
    real,
    select,
    to_int,
    total,
)
from jigo.library.distributions.family import Family
from jigo.library.distributions.table import FAMILIES
from jigo.library.registry import overloads
from jigo.library.special import draw_uniform, inv_logit, log1m, log_diff_exp, log_sum_exp
from jigo.library.special.logistic import Tails
from jigo.library.tensor import Tensor
from jigo.lowering.simulation.cells import Drawn
from jigo.lowering.simulation.elements import Elements, typed

# A vague prior such as gamma(0.001, 0.001) has half its mass beyond what a float can hold.
_LARGEST = 1e300
# Below this log probability of the range, inverting the distribution function is quicker than drawing again.
_RARE = -4.0
_COUNTED = ("multinomial", "multinomial_logit", "dirichlet_multinomial")


def can_draw(family: str) -> bool:
    return bool(FAMILIES[family].draw if family in FAMILIES else overloads(f"{family}_rng"))


def needs_total(family: str) -> bool:
    """Whether the number of trials is known only from the observed counts."""
    return family in _COUNTED


def is_cut(family: Family, low: Scalar, high: Scalar) -> bool:
    """Whether the limits may lie inside the support."""
    first, last = (far if isinstance(end, str) else end for end, far in zip(family.support, (-INF, INF), strict=True))
    least, most = known(low), known(high)
    return least is None or most is None or least > first or most < last


def _tails(family: Family, point: Scalar, parameters: Sequence[Scalar]) -> Tails:
    if (end := known(point)) in (-INF, INF):
        return Tails(-INF, 0.0) if end == -INF else Tails(0.0, -INF)
    is_finite = abs(point) < INF
    inner = select(is_finite, point, 1.0)
    lower, upper = family.tails_anywhere(to_int(inner) if family.discrete else inner, *parameters)
    return Tails(
        select(is_finite, lower, select(point < 0, -INF, 0.0)), select(is_finite, upper, select(point < 0, 0.0, -INF))
    )


class Range:
    """A family's values from `low` to `high`, both included. The nearer tail is used, so far ranges keep digits."""

    def __init__(self, family: Family, parameters: Sequence[Scalar], low: Scalar, high: Scalar) -> None:
        self.family, self.parameters = family, parameters
        self.low, self.high = real(low), real(high)
        self.before = self.low - 1 if family.discrete else self.low
        start, end = _tails(family, self.before, parameters), _tails(family, self.high, parameters)
        self.from_above = start[0] > start[1]
        self.larger, self.smaller = select(self.from_above, start[1], end[0]), select(self.from_above, end[1], start[0])
        self.log_mass = select(self.larger > self.smaller, log_diff_exp(self.larger, self.smaller), -INF)


@kernel
def _by_inversion(within: Range) -> Scalar:
    """Bisection on the log of the tail, with doubling steps while an end is infinite."""
    share = draw_uniform()
    wanted = log_sum_exp(log(share) + within.larger, log1m(share) + within.smaller)
    low = within.before + 0.0
    high = within.high + 0.0
    going: Integer = True
    while going:
        middle = select(low == -INF, high - maximum(abs(high), 1.0), 0.5 * low + 0.5 * high)
        middle = select(high == INF, low + maximum(abs(low), 1.0), middle)
        middle = floor(middle) if within.family.discrete else middle
        going = (low < middle) & (middle < high)
        if going:
            lower, upper = _tails(within.family, middle, within.parameters)
            is_reached = select(within.from_above, upper <= wanted, lower >= wanted)
            low, high = select(is_reached, low, middle), select(is_reached, middle, high)
    return high


@kernel
def _draw_within(within: Range, draw: Callable[[], Scalar]) -> Scalar:
    value: Scalar = 0.0
    going = within.log_mass > _RARE
    if not going:
        value = _by_inversion(within)
    while going:
        poll()
        value = real(draw())
        going = (value < within.low) | (value > within.high)
    return value


def draw_between(family: Family, parameters: Sequence[Scalar], low: Scalar, high: Scalar) -> Scalar:
    """One draw of a single number, for parameters that are known to be valid."""
    draw = family.draw
    assert draw is not None
    if not is_cut(family, low, high):
        return draw(*parameters)
    if family.tails is None:  # a count on the log or logit scale, which has a twin on the plain one
        *settings, last = parameters
        if family.name == "neg_binomial_2_log":
            return draw_between(FAMILIES["neg_binomial_2"], [exp(parameters[0]), last], low, high)
        plain, _, scale = family.name.rpartition("_")
        return draw_between(FAMILIES[plain], [*settings, exp(last) if scale == "log" else inv_logit(last)], low, high)
    return _draw_within(Range(family, parameters, low, high), lambda: draw(*parameters))


def draw_element(
    elements: Elements, variable: Drawn, values: Sequence[Scalar | Tensor], low: Scalar = -INF, high: Scalar = INF
) -> Scalar:
    """Write a draw into the cells `values[0]`, and give the log probability of the limits on a single number."""
    cells, *given = values
    name = elements.family
    log_mass: Scalar = 0.0
    if name.startswith("lkj_corr"):
        assert isinstance(cells, Tensor)
        given.insert(0, cells.shape[0])
    elif needs_total(name):
        assert isinstance(cells, Tensor)
        given.append(total(cells.shape[0], lambda k: variable.values.buffer[cells[k]], 0))
    family = FAMILIES.get(name)

    def draw() -> Scalar | Tensor:
        with elements.naming(1):
            if registered := overloads(f"{name}_rng"):
                return registered[0].implementation(*given)
            return FAMILIES[name].draw(*typed(name, given))  # type: ignore[misc]

    if family and is_cut(family, low, high):
        within = Range(family, typed(name, given), low, high)
        value: Scalar = _draw_within(within, cast(Callable[[], Scalar], draw))
        log_mass = within.log_mass
        value = to_int(value) if family.discrete else value
    else:
        value = cast(Scalar, draw())  # or a container, if the cells are one
    if family and not family.discrete:
        value = minimum(maximum(value, 1 / _LARGEST if family.support[0] == 0 else -_LARGEST), _LARGEST)
    if isinstance(cells, Tensor):
        cells.each(lambda *index: variable.write(cells[index], cast(Tensor, value)[index]))
    else:
        variable.write(cells, value)
    return log_mass
