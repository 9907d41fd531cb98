"""Constant folding and local identities, all valid at infinity and NaN."""

from __future__ import annotations

import math
import operator
import struct
from collections.abc import Callable
from typing import Any

from jigo.compiler.ir.nodes import BOOL, FALSE, INT, ONE, REAL, TRUE, ZERO, Op, const

Make = Callable[..., Op]


def _quotient(a: int, b: int) -> int:
    return abs(a) // abs(b) * (1 if (a < 0) == (b < 0) else -1)


_EVALUATE: dict[str, Callable[..., float]] = {
    "add": operator.add,
    "sub": operator.sub,
    "mul": operator.mul,
    "div": operator.truediv,
    "neg": operator.neg,
    "quotient": _quotient,
    "remainder": lambda a, b: a - b * _quotient(a, b),
    "lt": operator.lt,
    "le": operator.le,
    "eq": operator.eq,
    "ne": operator.ne,
    "below": lambda a, b: a % 2**64 < b % 2**64,
    "and": operator.and_,
    "or": operator.or_,
    "xor": operator.xor,
    "not": operator.not_,
    "shl": lambda a, b: a << (b & 63),
    "shr": lambda a, b: a % 2**64 >> (b & 63),
    "sqrt": math.sqrt,
    "abs": abs,
    "copysign": math.copysign,
    "floor": math.floor,
    "ceil": math.ceil,
    "trunc": math.trunc,
    "to_real": float,
    "to_int": lambda x: max(-(2**63), min(2**63 - 1, int(x))),
    "widen": int,
    "bits": lambda x: struct.unpack("q", struct.pack("d", x))[0],
    "from_bits": lambda n: struct.unpack("d", struct.pack("q", n))[0],
    "stop": lambda x: x,
}
_COMMUTATIVE = frozenset({"add", "mul", "and", "or", "xor", "eq", "ne"})
_REAL_ZERO, _REAL_ONE, _REAL_MINUS_ONE = (const(value, REAL) for value in (0, 1, -1))


def fold(make: Make, kind: str, type: str, args: tuple[Op, ...], attr: Any) -> Op | None:
    """A simpler equal of the operation, built with `make(kind, type, *args)`, or None."""
    first = args[0]
    if first.kind == "const":
        if all(arg.kind == "const" for arg in args):
            evaluate = attr.evaluate if kind == "apply" else _EVALUATE.get(kind)
            try:
                if evaluate:
                    return const(evaluate(*(arg.attr for arg in args)), type)
            except (ArithmeticError, ValueError):
                return None  # the machine gives the infinity or NaN that Python refuses to
        elif kind in _COMMUTATIVE:
            return make(kind, type, args[1], first)
    if kind == "apply":
        return first.args[0] if first.kind == "apply" and first.attr is attr.undoes else None
    rule = (_INTEGER_RULES if type == INT else _REAL_RULES).get(kind) or _RULES.get(kind)
    return rule(make, *args) if rule else None


def split_constant(op: Op) -> tuple[Op, int]:
    """An integer as a base plus a constant."""
    if op.kind == "const":
        return ZERO, op.attr
    if op.kind == "add" and op.args[1].kind == "const":
        return op.args[0], op.args[1].attr
    return op, 0


def _add_integers(make: Make, a: Op, b: Op) -> Op | None:
    """Constants move outward, so that (i + 1) - 1 is i."""
    if b is ZERO:
        return a
    (x, c), (y, d) = split_constant(a), split_constant(b)
    if c or (d and y is not ZERO):
        return make("add", INT, make("add", INT, x, y), const(c + d, INT))
    return None


def _subtract_integers(make: Make, a: Op, b: Op) -> Op | None:
    if a is b or b is ZERO:
        return ZERO if a is b else a
    if a.kind == "add" and b in a.args:
        return a.args[a.args[0] is b]
    (x, c), (y, d) = split_constant(a), split_constant(b)
    if d or (c and x is not ZERO):
        return make("add", INT, make("sub", INT, x, y), const(c - d, INT))
    return None


def _multiply_integers(make: Make, a: Op, b: Op) -> Op | None:
    if b is ZERO or b is ONE:
        return a if b is ONE else ZERO
    x, c = split_constant(a)
    if c and b.kind == "const":
        return make("add", INT, make("mul", INT, x, b), const(c * b.attr, INT))
    return None


def _add_reals(make: Make, a: Op, b: Op) -> Op | None:
    if b.kind == "neg":
        return make("sub", REAL, a, b.args[0])
    return a if b is _REAL_ZERO else None


def _multiply_reals(make: Make, a: Op, b: Op) -> Op | None:
    if a.kind == "mul" and a.args[0] is b and a.args[1].kind == "const" and abs(a.args[1].attr) == 0.5:
        return make("mul", REAL, make("mul", REAL, b, b), a.args[1])  # a square has a cheaper derivative
    return a if b is _REAL_ONE else make("neg", REAL, a) if b is _REAL_MINUS_ONE else None


def _scale(make: Make, adjoint: Op, partial: Op) -> Op | None:
    """`scale` is a product in which a zero first factor wins; finite constants need no such care."""
    if adjoint is _REAL_ZERO:
        return adjoint
    if adjoint.kind == "const" or (partial.kind == "const" and math.isfinite(partial.attr)):
        return make("mul", REAL, adjoint, partial)
    return None


def _select(make: Make, condition: Op, a: Op, b: Op) -> Op | None:
    if condition.kind == "const" or a is b:
        return a if condition is TRUE else b
    if condition.kind == "not":
        return make("select", a.type, condition.args[0], b, a)
    if b is FALSE or a is TRUE:
        return make("and", BOOL, condition, a) if b is FALSE else make("or", BOOL, condition, b)
    return None


def _equal(make: Make, a: Op, b: Op) -> Op | None:
    if a.kind == "widen" and b is ZERO:
        return make("not", BOOL, a.args[0])
    return TRUE if a is b and a.type != REAL else None


def _unequal(make: Make, a: Op, b: Op) -> Op | None:
    if a.kind == "widen" and b is ZERO:
        return a.args[0]
    return FALSE if a is b and a.type != REAL else None


_INTEGER_RULES: dict[str, Callable[..., Op | None]] = {
    "add": _add_integers,
    "sub": _subtract_integers,
    "mul": _multiply_integers,
    "quotient": lambda make, a, b: a if b is ONE else None,
}
_REAL_RULES: dict[str, Callable[..., Op | None]] = {
    "add": _add_reals,
    "sub": lambda make, a, b: a if b is _REAL_ZERO else make("neg", REAL, b) if a is _REAL_ZERO else None,
    "mul": _multiply_reals,
    "div": lambda make, a, b: a if b is _REAL_ONE else None,
    "scale": _scale,
}
_RULES: dict[str, Callable[..., Op | None]] = {
    "neg": lambda make, a: a.args[0] if a.kind == "neg" else None,
    "not": lambda make, a: a.args[0] if a.kind == "not" else None,
    "and": lambda make, a, b: a if b is TRUE or a is b else b if b is FALSE else None,
    "or": lambda make, a, b: a if b is FALSE or a is b else b if b is TRUE else None,
    "select": _select,
    "eq": _equal,
    "ne": _unequal,
    "le": lambda make, a, b: TRUE if a is b and a.type == INT else None,
    "lt": lambda make, a, b: FALSE if a is b else None,
    "offset": lambda make, pointer, by: pointer if by is ZERO else None,
}
