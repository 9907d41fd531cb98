"""Initial value problems: steps are chosen by their error, and the gradient is that of the steps taken.

A state at rest has no error to limit the step, although its sensitivities have. So until every component is
seen to move, a probe starts each step a little way off, and its distance from the state must be accurate too.
"""

from __future__ import annotations

from typing import NamedTuple

from jigo.compiler.dsl import (
    Integer,
    Scalar,
    bits,
    check,
    from_bits,
    kernel,
    maximum,
    minimum,
    poll,
    real,
    select,
    stop_gradient,
    to_int,
)
from jigo.library.solvers.linearise import largest, vector
from jigo.library.solvers.steppers import Advance, Derivative, Method
from jigo.library.tensor import VECTOR, Packed, Stored, Tensor, copy, empty
from jigo.messages import solvers as say

_ONE_BITS = 1023 << 52
_FIRST_STEP = 0.1  # no longer than Stan's, so that an early pulse which Stan would see is not stepped over
_SAFETY, _LEAST_FACTOR, _MOST_FACTOR = 0.85, 0.02, 5.0
# The error control does not see the sensitivities, which are less accurate than the state; this is their margin.
_TIGHTENING = 0.3
_LEAST_RELATIVE_TOLERANCE = 1e-15
_PROBE_DISTANCE, _PROBE_TOLERANCE = 1e-5, 1e-5
_MOVING = 1e-3  # of a component's scale, in one step
_MOST_PROBES = 5_000  # a probe that sits on a discontinuity would never let the step grow


class Control(NamedTuple):
    relative_tolerance: Scalar
    absolute_tolerance: Scalar
    most_steps: Scalar


def _step_factor(error: Scalar, order: int) -> Scalar:
    """error^(-1 / order), within limits. A float's bits are nearly its logarithm, which is close enough here."""
    root = from_bits(_ONE_BITS + to_int((_ONE_BITS - bits(error)) * (1 / order)))
    return minimum(maximum(_SAFETY * root, _LEAST_FACTOR), _MOST_FACTOR)


@kernel
def _probe(
    advance: Advance, state: Tensor, change: Tensor, error: Tensor, offset: Stored, scales: Tensor, own_error: Scalar
) -> Scalar:
    """The probe's error as a share of its tolerance. `offset` moves on if the step will be accepted."""
    size = state.shape[0]
    other_change, other_error = advance(vector(size, lambda i: stop_gradient(state[i]) + offset[i]), False)
    share = largest(size, lambda i: (other_error[i] - error[i]) / scales[i]) / (_PROBE_DISTANCE * _PROBE_TOLERANCE)
    if share <= 1 and own_error <= 1:
        moved = vector(size, lambda i: offset[i] + stop_gradient(other_change[i] - change[i]))
        excess = maximum(largest(size, lambda i: moved[i] / scales[i]) / _PROBE_DISTANCE, 1.0)
        offset.assign(moved.map(lambda x: x / excess))
    return select(share < float("inf"), share, 0.0)  # the probe may have left the function's domain


@kernel
def solve_ode(
    name: str, method: Method, derivative: Derivative, initial: Tensor, start: Scalar, times: Tensor, control: Control
) -> Packed:
    """The state at each of the sorted `times`, on which steps end exactly."""
    size, count = initial.shape[0], times.shape[0]
    relative = maximum(_TIGHTENING * stop_gradient(control.relative_tolerance), _LEAST_RELATIVE_TOLERANCE)
    absolute = _TIGHTENING * stop_gradient(control.absolute_tolerance)
    least_scale = minimum(absolute / relative, 1.0)
    solution, state = empty(VECTOR, (count, size)), copy(initial)
    # Unequal shares, so that the probe does not lie along a symmetry of the system.
    offset = vector(size, lambda i: _PROBE_DISTANCE * (abs(stop_gradient(state[i])) + least_scale) / (1 + 0.37 * i))
    probes: Integer = _MOST_PROBES
    time = real(start)
    span = stop_gradient(select(times[0] > start, times[0], times[count - 1]) - start)
    step = _FIRST_STEP * minimum(span, 1.0)
    for output in range(count):
        end = times[output]
        steps: Integer = 0
        arrived: Integer = False
        while not arrived:
            poll()
            remaining = stop_gradient(end - time)
            last = remaining <= 1.1 * step
            taken = select(last, end - time, minimum(step, 0.5 * remaining))
            advance = method.prepare(derivative, time, state, taken, least_scale)
            change, error = advance(state, True)
            share = largest(size, lambda i: error[i] / (absolute + relative * abs(state[i])))
            if probes > 0:
                scales = vector(size, lambda i: abs(stop_gradient(state[i])) + least_scale)
                moving = share <= 1 and largest(size, lambda i: scales[i] / change[i]) * _MOVING < 1
                share = maximum(share, _probe(advance, state, change, error, offset, scales, share))
                probes = select(moving and share <= 1, 0, probes - 1)
            proposed = stop_gradient(taken) * _step_factor(share, method.error_order)
            if share <= 1:
                for i in range(size):
                    state[i] += change[i]
                time = select(last, end, time + taken)
                arrived = last
                steps += select(probes > 0, 0, 1)
                # A step cut short by an output time says little about the next one.
                step = select(taken < 0.5 * step, maximum(step, proposed), proposed)
                limit = control.most_steps
                check(arrived | (steps < limit), say.TOO_MANY_STEPS, function=name, steps=limit, end=end, time=time)
            else:
                step = proposed
                check(time + step != time and step > 1e-100, say.NO_ACCURATE_STEP, function=name, time=time)
        solution[output] = state
    return solution
