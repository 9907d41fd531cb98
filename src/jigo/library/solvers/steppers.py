"""Single steps of an ordinary differential equation, each with an estimate of its error."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from itertools import zip_longest
from typing import NamedTuple

from jigo.compiler.dsl import Integer, Scalar, kernel, known, loop, real, select, stop_gradient, to_int, total
from jigo.compiler.ir.builder import current
from jigo.compiler.ir.nodes import Region, walk
from jigo.library.solvers.linearise import invert, jacobian, vector
from jigo.library.tensor import MATRIX, VECTOR, Packed, Tensor, empty, filled

Derivative = Callable[[Scalar, Tensor], Tensor]
# From a state to its change over the step and that change's error. The flag is off for a probe (see ode.py).
Advance = Callable[[Tensor, bool], tuple[Tensor, Tensor]]


class Method(NamedTuple):
    """`prepare(derivative, time, state, step, least_scale)` serves every state near `state`."""

    prepare: Callable[..., Advance]
    error_order: int  # the error estimate shrinks as this power of the step


# Tsitouras (2011): order 5, whose last stage is at the result and serves only the error estimate.
_NODES = (0.0, 0.161, 0.327, 0.9, 0.9800255409045097, 1.0, 1.0)
_STAGES = (
    (),
    (0.161,),
    (-0.008480655492356989, 0.335480655492357),
    (2.8971530571054935, -6.359448489975075, 4.3622954328695815),
    (5.325864828439257, -11.748883564062828, 7.4955393428898365, -0.09249506636175525),
    (5.86145544294642, -12.92096931784711, 8.159367898576159, -0.071584973281401, -0.028269050394068383),
    (0.09646076681806523, 0.01, 0.4798896504144996, 1.379008574103742, -3.290069515436081, 2.324710524099774),
)
_ERROR = (
    -0.0017800110522257772, -0.0008164344596567469, 0.007880878010261995, -0.1447110071732629,
    0.5823571654525552, -0.45808210592918697, 1 / 66,
)  # fmt: skip
_MOST_UNROLLED_OPERATIONS = 300

# Counts of substeps. Bader and Deuflhard's (1983) 2, 6, 10, 14 all agree, wrongly, on a jump a quarter of the way in.
_SUBSTEPS = (4, 8, 12, 16)


def _lookup(index: Integer, values: Sequence[Scalar]) -> Scalar:
    result: Scalar = values[0]
    for position, value in enumerate(values[1:], 1):
        result = select(index == position, value, result)
    return result


def _frozen(derivative: Derivative, differentiated: bool) -> Derivative:
    return derivative if differentiated else lambda time, state: derivative(time, state).map(stop_gradient)


def _operations(build: Callable[[], object]) -> int:
    scratch: Region = []
    with current().inside(scratch):
        build()
    return sum(1 for _ in walk(scratch))


def _runge_kutta(derivative: Derivative, time: Scalar, state: Tensor, step: Scalar, least_scale: Scalar) -> Advance:
    size = state.shape[0]
    small = _operations(lambda: derivative(time, state)) <= _MOST_UNROLLED_OPERATIONS

    def advance(start: Tensor, differentiated: bool) -> tuple[Tensor, Tensor]:
        slopes = filled(VECTOR, (len(_NODES), size))

        def change(weights: Sequence[Scalar], i: Integer, origin: Scalar = 0.0) -> Scalar:
            # In this order, only one multiply-add waits for the latest slope.
            return sum(((step * w) * slopes[j, i] for j, w in enumerate(weights) if known(w) != 0), origin)

        def stage(k: Integer) -> None:
            weights = [_lookup(k, column) for column in zip_longest(*_STAGES, fillvalue=0.0)]
            point = vector(size, lambda i: change(weights, i, start[i]))
            slopes[k] = _frozen(derivative, differentiated)(time + _lookup(k, _NODES) * step, point)

        if differentiated and small:
            for k in range(len(_NODES)):
                stage(k)
        else:
            loop(len(_NODES), stage)
        return vector(size, lambda i: change(_STAGES[-1], i)), vector(size, lambda i: stop_gradient(change(_ERROR, i)))

    return advance


def _extrapolation_weights(counts: Sequence[int]) -> list[float]:
    """The weights with which values at steps 1 / count give the value at step 0, if the error is even in the step."""
    weights = [1.0] * len(counts)
    for k, count in enumerate(counts):
        for other in counts:
            if other != count:
                weights[k] *= count**2 / (count**2 - other**2)
    return weights


@kernel
def _midpoint_rule(
    derivative: Derivative, time: Scalar, start: Tensor, step: Scalar, count: Integer, inverse: Tensor, drift: Tensor
) -> Packed:
    """The change over `count` linearly implicit midpoint substeps, the last smoothed; `drift` is ∂f/∂t."""
    size = start.shape[0]
    substep = step / count
    change = filled(VECTOR, (size,))
    last = vector(size, lambda i: -substep * substep * drift[i])  # it enters only the first residual
    for k in range(count + 1):
        slope = derivative(time + k * substep, vector(size, lambda i: start[i] + change[i]))
        residual = vector(size, lambda i: substep * slope[i] - last[i])
        inner = select((k > 0) & (k < count), 1.0, 0.0)
        for i in range(size):
            latest = inner * last[i] + (1 + inner) * total(size, lambda j: inverse[j, i] * residual[j])
            last[i] = latest
            change[i] += latest
    return change


def _extrapolation(derivative: Derivative, time: Scalar, state: Tensor, step: Scalar, least_scale: Scalar) -> Advance:
    """The order holds with any matrix in place of the Jacobian, so derivatives may treat it as a constant."""
    size, columns = state.shape[0], len(_SUBSTEPS)
    # Time is one more coordinate, in a unit that makes its difference a thousandth of the step.
    unit = stop_gradient(step) * (1e4 / least_scale)
    origin = filled(VECTOR, (size + 1,))
    loop(size, lambda i: origin.__setitem__(i, stop_gradient(state[i])))
    slopes = jacobian(lambda x: derivative(time + unit * x[size], vector(size, x.element)), size, origin, least_scale)
    drift = vector(size, lambda i: select(unit > 0, slopes[i, size] / unit, 0.0))
    inverses = empty(MATRIX, (columns, size, size))  # transposed, so that products read them in order

    def factor(k: Integer) -> None:
        substep = step / _lookup(k, _SUBSTEPS)
        inverses[k] = invert(Tensor(MATRIX, (size, size), lambda i, j: real(i == j) - substep * slopes[j, i]))

    loop(columns, factor)
    best = _extrapolation_weights(_SUBSTEPS)
    gaps = [a - b for a, b in zip(best, [0.0, *_extrapolation_weights(_SUBSTEPS[1:])], strict=True)]

    def advance(start: Tensor, differentiated: bool) -> tuple[Tensor, Tensor]:
        changes, slope = empty(VECTOR, (columns, size)), _frozen(derivative, differentiated)

        def column(k: Integer) -> None:
            changes[k] = _midpoint_rule(slope, time, start, step, to_int(_lookup(k, _SUBSTEPS)), inverses[k], drift)

        loop(columns, column)

        def blend(weights: Sequence[float], i: Integer) -> Scalar:
            return sum(weight * changes[k, i] for k, weight in enumerate(weights))

        return vector(size, lambda i: blend(best, i)), vector(size, lambda i: stop_gradient(blend(gaps, i)))

    return advance


EXPLICIT = Method(_runge_kutta, error_order=5)
STIFF = Method(_extrapolation, error_order=7)
