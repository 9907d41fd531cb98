"""Forward differentiation of series and continued fractions.

Reverse mode would stop a sum where its value has converged, which at whole-numbered shapes is before its derivative
has. These sums carry one derivative along, and stop when both have.
"""

from __future__ import annotations

from collections.abc import Callable

from jigo.compiler.dsl import NAN, Cell, Primitive, Scalar, kernel, log, real, scale, select, sqrt
from jigo.library.special.primitives import no_partials

_NEGLIGIBLE = 1e-17
# A fraction needs about 9 a^(1/3) terms at the centre of a distribution with shape a.
_MOST_TERMS = 10_000_000
_RESCALE = 2.0**500


class Dual:
    """A staged value with its slope in one direction; the slope is None where it is known to be zero."""

    __slots__ = ("slope", "value")

    def __init__(self, value: Scalar, slope: Scalar | None = None) -> None:
        self.value = real(value)
        self.slope = slope

    def __add__(self, other: Dual | float) -> Dual:
        other = _dual(other)
        return Dual(self.value + other.value, _sum(self.slope, other.slope))

    def __neg__(self) -> Dual:
        return Dual(-self.value, _times(self.slope, -1.0))

    def __sub__(self, other: Dual | float) -> Dual:
        return self + -_dual(other)

    def __rsub__(self, other: float) -> Dual:
        return -self + other

    def __mul__(self, other: Dual | float) -> Dual:
        other = _dual(other)
        return Dual(self.value * other.value, _sum(_times(self.slope, other.value), _times(other.slope, self.value)))

    def __truediv__(self, other: Dual | float) -> Dual:
        other = _dual(other)
        ratio = self.value / other.value
        return Dual(ratio, _times(_sum(self.slope, _times(other.slope, -ratio)), 1 / other.value))

    __radd__, __rmul__ = __add__, __mul__

    def inverse(self) -> Dual:
        """1 / self; inside a kernel, `/` is for scalars only."""
        return Dual(1.0) / self

    def apply(self, function: Primitive) -> Dual:
        result = function(self.value)
        return Dual(result, None if self.slope is None else self.slope * function.partials(result, self.value)[0])

    def sqrt(self) -> Dual:
        root = sqrt(self.value)
        return Dual(root, _times(self.slope, 0.5 / root))

    def times_log(self, x: Dual) -> Dual:
        """self * log x, which is 0 when self is."""
        log_x = log(x.value)
        slope = _sum(_times(self.slope, log_x), _times(x.slope, scale(self.value, 1 / x.value)))
        return Dual(scale(self.value, log_x), slope)

    def parts(self) -> tuple[object, tuple[Scalar | None, ...]]:
        return None, (self.value, self.slope)

    @classmethod
    def from_parts(cls, fixed: object, parts: tuple[Scalar, ...]) -> Dual:
        return Dual(*parts)


def _dual(x: Dual | float) -> Dual:
    return x if isinstance(x, Dual) else Dual(x)


def _sum(a: Scalar | None, b: Scalar | None) -> Scalar | None:
    return b if a is None else a if b is None else a + b


def _times(slope: Scalar | None, factor: Scalar) -> Scalar | None:
    return None if slope is None else slope * factor


class _DualCell:
    """A Dual that a loop changes."""

    def __init__(self, initial: Dual, sloped: bool) -> None:
        self.value = Cell(initial.value)
        self.slope = Cell(0.0 if initial.slope is None else real(initial.slope)) if sloped else None

    def get(self) -> Dual:
        return Dual(self.value.get(), None if self.slope is None else self.slope.get())

    def set(self, x: Dual) -> None:
        self.value.set(x.value)
        if self.slope:
            self.slope.set(0.0 if x.slope is None else x.slope)


def _matters(step: Dual, total: Dual, tolerance: float) -> Scalar:
    """Whether a step changes the total or its slope; false for NaN, so that every loop ends."""
    matters = abs(step.value) > tolerance * abs(total.value)
    if step.slope is None or total.slope is None:
        return matters
    return matters | (abs(step.slope) > tolerance * abs(total.slope))


@kernel
def continued_fraction(first: Dual, terms: Callable[[Dual], tuple[Dual, Dual]]) -> Dual:
    """first + a1 / (b1 + a2 / (b2 + ...)), where `terms(k)` is (ak, bk), by Steed's sum of differences."""
    a, b = terms(Dual(1.0))
    sloped = (a + b).slope is not None
    start = a * b.inverse()
    inverse, step, total = _DualCell(b.inverse(), sloped), _DualCell(start, sloped), _DualCell(first + start, sloped)
    k = 1.0
    while _matters(step.get(), total.get(), _NEGLIGIBLE) and k < _MOST_TERMS:
        k = k + 1
        numerator, denominator = terms(Dual(k))
        carried = numerator * inverse.get()
        inverse.set((denominator + carried).inverse())
        step.set(-carried * inverse.get() * step.get())
        total.set(total.get() + step.get())
    return total.get() * Dual(select(k < _MOST_TERMS, 1.0, NAN))


@kernel
def log_series(count: Scalar, ratio: Callable[[Dual], Dual], tolerance: float = _NEGLIGIBLE) -> Dual:
    """The log of the sum of up to `count` terms, of which the 0th is 1 and the next is the kth times `ratio(k)`."""
    sloped = ratio(Dual(0.0)).slope is not None
    term, total = _DualCell(Dual(1.0), sloped), _DualCell(Dual(1.0), sloped)
    k: Scalar = 0.0
    removed: Scalar = 0.0
    while k + 1 < count and _matters(term.get(), total.get(), tolerance):
        large = total.get().value > _RESCALE
        shrink = Dual(select(large, 1 / _RESCALE, 1.0))
        term.set(term.get() * shrink * ratio(Dual(k)))
        total.set(total.get() * shrink + term.get())
        k, removed = k + 1, removed + select(large, 1.0, 0.0)
    return total.get().apply(log) + Dual(removed * log(_RESCALE))


def differentiated(
    function: Callable[..., Dual], closed_forms: Callable[..., dict[int, Scalar]] = lambda *args: {}
) -> Primitive:
    """A Primitive from a function of Duals. `closed_forms(result, *args)` gives those partials that need no sum."""
    name = function.__name__.lstrip("_")
    slopes: dict[int, Primitive] = {}

    def slope(position: int) -> Primitive:
        def body(*args: Scalar) -> Scalar:
            result = function(*(Dual(x, real(1.0) if k == position else None) for k, x in enumerate(args)))
            return 0.0 if result.slope is None else result.slope

        return slopes.setdefault(position, Primitive(f"{name}_slope_{position}", no_partials, body=body))

    def partials(result: Scalar, *args: Scalar) -> list[Scalar]:
        given = closed_forms(result, *args)
        return [given[k] if k in given else slope(k)(*args) for k in range(len(args))]

    return Primitive(name, partials, body=lambda *args: function(*map(Dual, args)).value)
