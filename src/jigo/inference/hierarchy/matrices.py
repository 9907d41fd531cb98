"""Cholesky factors and their inverses as single operations of a tape.

Element by element, a factor of n rows would take n³ / 3 nodes. As one operation it takes n², and runs in the
library's own routine. `tape.py` describes the nodes.
"""

from __future__ import annotations

from collections.abc import Callable
from enum import IntEnum

from jigo.compiler.dsl import (
    Buffer,
    Cell,
    Integer,
    Primitive,
    bits,
    branch,
    from_bits,
    loop,
    real,
    select,
    to_int,
    total,
)
from jigo.inference.hierarchy.tape import Request
from jigo.library.linear_algebra import cholesky, invert_lower, multiply, transpose
from jigo.library.linear_algebra.symmetric import cholesky_adjoint
from jigo.library.tensor import MATRIX, Packed, Tensor, copy, dense, filled

_FEWEST_ROWS = 20  # below this, latents that share one factor are quicker with its elements, and may be integrated out

# While the program is recorded, each of these appends the node of its name. They are never differentiated.
ARGUMENT = Primitive("tape_argument", lambda *_: (), body=lambda value, previous: value)
WHOLE_MATRIX = Primitive("tape_matrix", lambda *_: (), body=lambda last, size, function: size)
ELEMENT = Primitive("tape_element", lambda *_: (), body=lambda matrix, argument, value: value)


class _Function(IntEnum):
    """Each reads a lower triangle, and gives one."""

    CHOLESKY = 0
    INVERSE = 1


def recorded_cholesky(a: Tensor) -> Tensor:
    return _recorded(_Function.CHOLESKY, dense(a))


def recorded_inverse(factor: Tensor) -> Tensor:
    return _recorded(_Function.INVERSE, dense(factor))


def _value(function: _Function, a: Tensor) -> Tensor:
    """Whether the matrix is singular is for the program's own density to say."""
    return cholesky(a, may_be_singular=True) if function is _Function.CHOLESKY else invert_lower(a)


def _each_lower(size: Integer, body: Callable[[Integer, Integer], object]) -> None:
    loop(size, lambda j: loop(size - j, lambda k: body(j + k, j)))


def _recorded(function: _Function, a: Tensor) -> Tensor:
    """A small or a sparse matrix is recorded element by element, which keeps its zeros."""
    size = a.shape[0]
    result = filled(MATRIX, a.shape)
    nonzero = total(size, lambda j: total(size - j, lambda k: select(a[j + k, j] == 0, 0.0, 1.0)))
    branch(
        (size >= _FEWEST_ROWS) & (4 * nonzero > real(size * size)),
        lambda: _record_whole(function, a, result),
        lambda: result.assign(_value(function, a)),
    )
    return result


def _record_whole(function: _Function, a: Tensor, result: Packed) -> None:
    size, last = a.shape[0], Cell(0.0)
    # The bits of a recorded real are those of the number that it stands for, so this leaves no nodes.
    values = _value(function, copy(Tensor(MATRIX, a.shape, lambda i, j: from_bits(bits(a[i, j])))))

    def link(i: Integer, j: Integer) -> None:
        last.set(ARGUMENT(a[i, j], last.get()))
        result[i, j] = last.get()

    _each_lower(size, link)
    whole = WHOLE_MATRIX(last.get(), real(size), float(function))
    _each_lower(size, lambda i, j: result.__setitem__((i, j), ELEMENT(whole, result[i, j], values[i, j])))


def answer_request(request: Buffer, out: Buffer) -> None:
    """Write to `out` a function of a matrix; or, given its result and that result's adjoint, its argument's adjoint."""
    size = to_int(request[Request.SIZE])
    given, by_result, answer = (
        Packed(MATRIX, (size, size), buffer)
        for buffer in (request.view(Request.MATRICES), request.view(Request.MATRICES + size * size), out)
    )

    def adjoint(function: _Function) -> None:
        if function is _Function.CHOLESKY:
            answer.assign(0.0)
            cholesky_adjoint(given, by_result, answer)
        else:  # X = L⁻¹ gives L̄ = -X' X̄ X'
            product = multiply(multiply(transpose(given), by_result), transpose(given))
            answer.assign(Tensor(MATRIX, answer.shape, lambda i, j: -product[i, j]))

    for function in _Function:
        branch(
            request[Request.FUNCTION] == float(function),
            lambda: branch(
                request[Request.IS_ADJOINT] != 0,
                lambda: adjoint(function),
                lambda: answer.assign(_value(function, given)),
            ),
        )
