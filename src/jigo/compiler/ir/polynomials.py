"""Integer expressions in a normal form, for reasoning about indices."""

from __future__ import annotations

from jigo.compiler.ir.builder import Builder
from jigo.compiler.ir.nodes import INT, ZERO, Op, const

# Each product of operations, with its coefficient.
Polynomial = dict[tuple[Op, ...], int]
UNIT: Polynomial = {(): 1}
_MOST_TERMS = 64


def expand(op: Op, depth: int = 40) -> Polynomial:
    if op.kind == "const":
        return {(): op.attr} if op.attr else {}
    if op.kind in ("add", "sub", "mul") and depth:
        a = expand(op.args[0], depth - 1)
        b = a if op.args[1] is op.args[0] else expand(op.args[1], depth // 2)
        if len(a) * len(b) <= _MOST_TERMS:
            return times(a, b) if op.kind == "mul" else plus(a, b, 1 if op.kind == "add" else -1)
    return {(op,): 1}


def plus(a: Polynomial, b: Polynomial, sign: int = 1) -> Polynomial:
    result = dict(a)
    for term, coefficient in b.items():
        result[term] = result.get(term, 0) + sign * coefficient
    return {term: coefficient for term, coefficient in result.items() if coefficient}


def times(a: Polynomial, b: Polynomial) -> Polynomial:
    result: Polynomial = {}
    for term, coefficient in a.items():
        result = plus(result, {tuple(sorted(term + other, key=id)): coefficient * c for other, c in b.items()})
    return result


def divide(a: Polynomial, by: Polynomial) -> tuple[Polynomial, Polynomial]:
    """a = quotient * by + rest, where the quotient takes the terms that a one-term divisor goes into."""
    if len(by) != 1:
        return {}, a
    ((factors, scale),) = by.items()
    quotient, rest = {}, {}
    for term, coefficient in a.items():
        left = list(term)
        for factor in factors:
            if factor in left:
                left.remove(factor)
        if len(left) + len(factors) == len(term) and coefficient % scale == 0:
            quotient[tuple(left)] = coefficient // scale
        else:
            rest[term] = coefficient
    return quotient, rest


def split_stride(index: Op, loop: Op) -> tuple[Polynomial, Polynomial]:
    """An index as stride * loop + rest."""
    return divide(expand(index), {(loop,): 1})


def build(builder: Builder, polynomial: Polynomial) -> Op:
    result = ZERO
    for term, coefficient in polynomial.items():
        product = const(coefficient, INT)
        for factor in term:
            product = builder.pure("mul", INT, factor, product)
        result = builder.pure("add", INT, result, product)
    return result
