"""Staged scalars: Python objects whose operators build IR.

A scalar is a Value, or a Python bool, int or float for one that is known while compiling. Results
that fold to an integer or a truth value come back as Python's own. `/` is real division; `//` and
`%` round toward zero on Values, so use `quotient` and `remainder` where a constant may be negative.
"""

from __future__ import annotations

from typing import TypeGuard, cast, overload

from jigo.compiler.ir.builder import current
from jigo.compiler.ir.nodes import BOOL, INT, POINTER, REAL, VOID, Op, const
from jigo.compiler.kernels.scalars import Integer as Integer
from jigo.compiler.kernels.scalars import Scalar as Scalar

_RANK = {BOOL: 0, INT: 1, REAL: 2}


class Value:
    """A scalar that is known only when the code runs."""

    __slots__ = ("op",)
    __array_ufunc__ = None

    def __init__(self, op: Op) -> None:
        self.op = op

    def __bool__(self) -> bool:
        raise TypeError("A run-time value decides a branch only inside a @kernel, or through branch() or select().")

    def __index__(self) -> int:
        raise TypeError("A run-time value counts a loop only inside a @kernel, or through loop() or total().")

    def __add__(self, other: Scalar) -> Integer:
        return _arithmetic("add", self, other)

    def __radd__(self, other: Scalar) -> Integer:
        return _arithmetic("add", other, self)

    def __sub__(self, other: Scalar) -> Integer:
        return _arithmetic("sub", self, other)

    def __rsub__(self, other: Scalar) -> Integer:
        return _arithmetic("sub", other, self)

    def __mul__(self, other: Scalar) -> Integer:
        return _arithmetic("mul", self, other)

    def __rmul__(self, other: Scalar) -> Integer:
        return _arithmetic("mul", other, self)

    def __truediv__(self, other: Scalar) -> Scalar:
        return divide(self, other)

    def __rtruediv__(self, other: Scalar) -> Scalar:
        return divide(other, self)

    def __floordiv__(self, other: Scalar) -> Integer:
        return quotient(self, other)

    def __rfloordiv__(self, other: Scalar) -> Integer:
        return quotient(other, self)

    def __mod__(self, other: Scalar) -> Integer:
        return remainder(self, other)

    def __rmod__(self, other: Scalar) -> Integer:
        return remainder(other, self)

    def __pow__(self, exponent: int) -> Integer:
        if not isinstance(exponent, int) or exponent < 1:
            raise TypeError("** takes a positive constant integer; use power() otherwise.")
        if exponent == 1:
            return self
        half = self ** (exponent // 2)
        return half * half * self if exponent % 2 else half * half

    def __neg__(self) -> Integer:
        return build("neg", REAL, self) if self.op.type == REAL else 0 - self

    def __abs__(self) -> Integer:
        return build("abs", REAL, self) if self.op.type == REAL else select(self < 0, -self, self)

    def __lt__(self, other: Scalar) -> Integer:
        return _compare("lt", self, other)

    def __le__(self, other: Scalar) -> Integer:
        return _compare("le", self, other)

    def __gt__(self, other: Scalar) -> Integer:
        return _compare("lt", other, self)

    def __ge__(self, other: Scalar) -> Integer:
        return _compare("le", other, self)

    def __eq__(self, other: object) -> Integer:  # type: ignore[override]
        return _compare("eq", self, other)

    def __ne__(self, other: object) -> Integer:  # type: ignore[override]
        return _compare("ne", self, other)

    def __and__(self, other: Scalar) -> Integer:
        return build("and", common_type(self, other), self, other)

    def __or__(self, other: Scalar) -> Integer:
        return build("or", common_type(self, other), self, other)

    def __xor__(self, other: Scalar) -> Integer:
        return build("xor", common_type(self, other), self, other)

    def __lshift__(self, other: Scalar) -> Integer:
        return build("shl", INT, self, other)

    def __rlshift__(self, other: Scalar) -> Integer:
        return build("shl", INT, other, self)

    def __rshift__(self, other: Scalar) -> Integer:
        """The logical shift: zeros come in from the left."""
        return build("shr", INT, self, other)

    __rand__, __ror__, __rxor__ = __and__, __or__, __xor__
    __hash__ = None  # type: ignore[assignment]


def is_scalar(x: object) -> TypeGuard[Scalar]:
    return isinstance(x, (Value, int, float))


def type_of(x: Scalar) -> str:
    if isinstance(x, Value):
        return x.op.type
    if not isinstance(x, (int, float)):
        raise TypeError(f"Expected a scalar, not {x!r}.")
    return BOOL if isinstance(x, bool) else INT if isinstance(x, int) else REAL


def common_type(*scalars: Scalar) -> str:
    return max(map(type_of, scalars), key=lambda type: _RANK.get(type, 3))


def known(x: Scalar) -> bool | int | float | None:
    """The scalar's value if it is a constant, else None."""
    if isinstance(x, Value):
        return x.op.attr if x.op.kind == "const" else None
    return cast(float, x)


def lift(x: Scalar, type: str | None = None) -> Op:
    """The operation behind a scalar, promoted to `type`. Anything converts to a truth value."""
    own = type_of(x)
    type = type or own
    if own == REAL and type == INT:
        raise TypeError("A real stands where an integer is needed: start it at 0.0, or convert with to_int().")
    if not isinstance(x, Value):
        return const(x, type)
    op = x.op
    if own == type:
        return op
    pure = current().pure
    if type == BOOL:
        return pure("ne", BOOL, op, const(0, own))
    if own == BOOL:
        op = pure("widen", INT, op)
    return pure("to_real", REAL, op) if type == REAL else op


def wrap(op: Op) -> Integer:
    return op.attr if op.kind == "const" and op.type in (INT, BOOL) else Value(op)


def build(kind: str, type: str, *args: Scalar, returns: str | None = None, attr: object = None) -> Integer:
    """A pure operation on arguments that are all promoted to `type`."""
    return wrap(current().pure(kind, returns or type, *[lift(arg, type) for arg in args], attr=attr))


def _arithmetic(kind: str, a: Scalar, b: Scalar) -> Integer:
    return build(kind, REAL if REAL in (type_of(a), type_of(b)) else INT, a, b)


def _compare(kind: str, a: object, b: object) -> Integer:
    if not (is_scalar(a) and is_scalar(b)):
        return NotImplemented
    return build(kind, REAL if REAL in (type_of(a), type_of(b)) else INT, a, b, returns=BOOL)


def divide(a: Scalar, b: Scalar) -> Scalar:
    return build("div", REAL, a, b)


def quotient(a: Scalar, b: Scalar) -> Integer:
    """Integer division toward zero. It never traps, so check the divisor where zero is an error."""
    return build("quotient", INT, a, b)


def remainder(a: Scalar, b: Scalar) -> Integer:
    return build("remainder", INT, a, b)


def in_range(index: Scalar, size: Scalar) -> Integer:
    """Whether 0 <= index < size, for a size that is not negative."""
    return build("below", INT, index, size, returns=BOOL)


def truth(x: Scalar) -> Integer:
    return wrap(lift(x, BOOL))


def negate(x: Scalar) -> Integer:
    """Logical not."""
    return build("not", BOOL, x)


@overload
def select(condition: Scalar, a: Integer, b: Integer) -> Integer: ...
@overload
def select(condition: Scalar, a: Scalar, b: Scalar) -> Scalar: ...
def select(condition: Scalar, a: Scalar, b: Scalar) -> Scalar:
    """One of two values that are both computed. The other's derivative is ignored, even if NaN."""
    type = common_type(a, b)
    return wrap(current().pure("select", type, lift(condition, BOOL), lift(a, type), lift(b, type)))


@overload
def minimum(a: Integer, b: Integer) -> Integer: ...
@overload
def minimum(a: Scalar, b: Scalar) -> Scalar: ...
def minimum(a: Scalar, b: Scalar) -> Scalar:
    """The smaller; `a` if either is NaN."""
    return select(b < a, b, a)


@overload
def maximum(a: Integer, b: Integer) -> Integer: ...
@overload
def maximum(a: Scalar, b: Scalar) -> Scalar: ...
def maximum(a: Scalar, b: Scalar) -> Scalar:
    """The larger; `a` if either is NaN."""
    return select(b > a, b, a)


def real(x: Scalar) -> Scalar:
    """`x` as a real Value, on which no operator raises Python's arithmetic errors."""
    return Value(lift(x, REAL))


def to_int(x: Scalar) -> Integer:
    """Toward zero, saturating; NaN gives 0."""
    return build("to_int", REAL, x, returns=INT) if type_of(x) == REAL else wrap(lift(x, INT))


def bits(x: Scalar) -> Integer:
    return build("bits", REAL, x, returns=INT)


def from_bits(n: Scalar) -> Scalar:
    return build("from_bits", INT, n, returns=REAL)


def stop_gradient(x: Scalar) -> Scalar:
    """`x`, treated as a constant by differentiation."""
    return build("stop", REAL, x) if type_of(x) == REAL else x


def scale(factor: Scalar, x: Scalar) -> Scalar:
    """factor * x, but exactly zero when `factor` is, even if `x` is infinite or NaN."""
    return build("scale", REAL, factor, x)


def poll() -> None:
    """Leave with Status.INTERRUPTED if the host asked for that."""
    current().emit("poll", VOID)


def string(text: str) -> Value:
    """The address of a constant, zero-terminated UTF-8 text."""
    return Value(Op("string", POINTER, (), text))


def as_pointer(address: Scalar) -> Op:
    op = lift(address)
    return op if op.type == POINTER else current().pure("to_pointer", POINTER, op)
