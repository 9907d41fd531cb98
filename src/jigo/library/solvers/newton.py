"""Roots of systems of equations, with the gradient that the implicit function theorem gives."""

from __future__ import annotations

from collections.abc import Callable

from jigo.compiler.dsl import INF, Scalar, check, kernel, minimum, poll, select, sqrt, stop_gradient, total
from jigo.library.solvers.linearise import invert, jacobian, largest, vector
from jigo.library.tensor import MATRIX, Packed, Stored, Tensor, copy, empty
from jigo.messages import solvers as say

System = Callable[[Tensor], Tensor]
_HALVINGS = 60
_SLOW = 0.9  # a Newton step that leaves this share of the residual is followed by steepest descent
_SETTLED = 1e-11  # a relative step; the last digits are cheap, so no root is left rougher than this
# Each differentiated step multiplies the gradient's error by that of the finite-difference Jacobian.
_DIFFERENTIATED_STEPS = 3


def _product(matrix: Tensor, x: Tensor) -> Packed:
    return vector(x.shape[0], lambda i: total(x.shape[0], lambda j: matrix[i, j] * x[j]))


def _squared_norm(x: Tensor) -> Scalar:
    return total(x.shape[0], lambda i: x[i] * x[i])


@kernel
def _descend(system: System, point: Stored, residual: Stored, direction: Tensor, norm: Scalar) -> Scalar:
    """Move against `direction` as far as lowers the residual's `norm`, and give the new norm."""
    length = 1.0
    for _ in range(_HALVINGS):
        trial = vector(point.shape[0], lambda i: point[i] - length * direction[i])
        value = copy(system(trial).map(stop_gradient))
        lower = sqrt(_squared_norm(value))
        if lower < norm:
            point.assign(trial)
            residual.assign(value)
            return lower
        length *= 0.5
    return norm


@kernel
def find_root(name: str, system: System, guess: Tensor, tolerance: Scalar, most_steps: Scalar) -> Packed:
    """Damped Newton steps, or steepest descent where those fail, until the residual's norm is within `tolerance`."""
    size = guess.shape[0]
    point = copy(guess.map(stop_gradient))
    residual = copy(system(point).map(stop_gradient))
    norm = sqrt(_squared_norm(residual))
    check(norm < INF, say.GUESS_NOT_FINITE, function=name)
    inverse = empty(MATRIX, (size, size))
    steps = 0
    while size > 0:
        poll()
        slopes = jacobian(system, size, point, 1e-3 + minimum(norm, 1e3))
        inverse.assign(invert(slopes))
        direction = _product(inverse, residual)
        settled = largest(size, lambda i: direction[i] / (abs(point[i]) + 1e-8)) <= _SETTLED
        if (settled and norm <= tolerance) or steps >= most_steps:
            break
        before = norm
        for attempt in range(2):
            if attempt == 1:
                descent = vector(size, lambda j: total(size, lambda i: slopes[i, j] * residual[i]))
                length = _squared_norm(descent) / _squared_norm(_product(slopes, descent))
                direction.assign(descent.map(lambda x: length * x))
            if norm > _SLOW * before and largest(size, lambda i: direction[i]) < INF:
                norm = _descend(system, point, residual, direction, norm)
        steps += 1
        if norm == before:
            break
    check(norm <= tolerance, say.NO_ROOT, function=name, steps=steps, norm=norm, tolerance=tolerance)
    root = copy(point)
    for _ in range(_DIFFERENTIATED_STEPS):
        correction = _product(inverse, copy(system(root)))
        for i in range(size):
            # The value stays, and only the derivative is corrected.
            root[i] -= select(abs(correction[i]) < INF, correction[i] - stop_gradient(correction[i]), 0.0)
    return root
