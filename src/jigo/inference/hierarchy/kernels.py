"""The density in the sampler's coordinates, and the maps to and from the program's, as machine code.

The sampler's point is the hyperparameters θ, then the z that are not integrated out. All three entry points are
compiled once, and read the model from a `Layout`.
"""

from __future__ import annotations

from typing import NamedTuple

from jigo.compiler.dsl import (
    INF,
    INT,
    INTS,
    NAN,
    REALS,
    Buffer,
    Integer,
    Scalar,
    allocate,
    call_address,
    check,
    context,
    is_finite,
    kernel,
    log,
    poll,
    real,
    routine,
    select,
)
from jigo.inference.hierarchy.factor import Factor, Sparsity, factorise, pull_back, standardise, substitute
from jigo.inference.hierarchy.native import Fields, Ints, Reals, call_entry, compiled, copy, gather, scatter
from jigo.inference.hierarchy.tape import OPERANDS, Functions, backpropagate, clear, evaluate
from jigo.library.special import inv_logit, log1p_exp
from jigo.messages import hierarchy as say

# The gradient for an integrated z must be -z. This is the root mean square of the difference that rounding may explain,
# relative to z; the log density is then right to about this much.
_TOLERANCE = 0.01
_HARD = 40.0  # times its softness, the distance at which a soft bound changes nothing in double precision


class Layout(NamedTuple):
    """Integers and arrays. In machine code it is a table with the address of each array."""

    density: int  # the address of the program's entry point
    state: int
    weights: Reals
    total_count: int
    dim: int
    hyper_count: int
    hypers: Ints  # positions in the program's point
    positions: Ints  # of x there
    free_count: int
    free: Ints  # the z that the sampler moves
    integrated_count: int
    integrated: Ints
    fixed: Reals  # the z at which the density is evaluated, where it is integrated out
    bounded_count: int
    bounded: Ints  # the x that are values between bounds, rather than unconstrained coordinates
    bounds: Reals  # the lower, the upper, and their softness; see `_Wall`
    # The tape of the coefficients.
    function_address: int
    function_state: int
    node_count: int
    nodes: Ints
    numbers: Reals  # which multiply them in A
    # A Sparsity.
    size: int
    auxiliary: int
    entry_count: int
    round_count: int
    starts: Ints
    runs: Ints
    singles: Ints
    stages: Ints


class _Model:
    """A Layout's table, as kernels see it."""

    def __init__(self, table: Buffer) -> None:
        fields = Fields(table, Layout._fields)
        number, integers, reals = fields.number, fields.integers, fields.reals
        self.density, self.state, self.weights = number("density"), number("state"), reals("weights")
        self.total_count, self.dim, self.positions = number("total_count"), number("dim"), integers("positions")
        self.hyper_count, self.hypers = number("hyper_count"), integers("hypers")
        self.free_count, self.free, self.fixed = number("free_count"), integers("free"), reals("fixed")
        self.integrated_count, self.integrated = number("integrated_count"), integers("integrated")
        self.bounded_count, self.bounded, self.bounds = number("bounded_count"), integers("bounded"), reals("bounds")
        self.functions = Functions(number("function_address"), number("function_state"))
        self.node_count, self.nodes, self.numbers = number("node_count"), integers("nodes"), reals("numbers")
        self.size, self.sparsity = number("size"), Sparsity.read(fields)


class _Work(NamedTuple):
    values: Buffer  # of the coefficients
    partials: Buffer
    factor: Factor
    z: Buffer
    x: Buffer

    @staticmethod
    def empty(model: _Model) -> _Work:
        values, partials = allocate(model.node_count), allocate(len(OPERANDS) * model.node_count)
        return _Work(values, partials, Factor.empty(model.sparsity), allocate(model.size), allocate(model.size + 1))


@routine
def _condition(table: Buffer, work: _Work, q: Buffer) -> Scalar:
    """Factorise A at the hyperparameters in q, and give log |dx / dz|."""
    model = _Model(table)
    evaluate(model.nodes, model.node_count, model.functions, q, work.values, work.partials)
    return factorise(model.sparsity, model.numbers, work.values, work.factor)


def _start(model: _Model, work: _Work, point: Buffer, q: Buffer) -> None:
    """Copy the sampler's point to the hyperparameters in q, and to z."""
    scatter(q, model.hypers, point, model.hyper_count)
    copy(work.z, model.fixed, model.size)
    scatter(work.z, model.free, point.view(model.hyper_count), model.free_count)


class _Wall(NamedTuple):
    """The distance d to a bound, which may be infinite. With softness s, d = s log(1 + exp(gap / s)) is positive."""

    distance: Scalar
    rate: Scalar  # of log d, as x moves inward
    curvature: Scalar  # the derivative of that


@kernel
def _wall(gap: Scalar, softness: Scalar) -> _Wall:
    distance, rate, bending = gap, 1 / gap, real(0.0)
    if gap < _HARD * softness and softness > 0:
        distance, inside = softness * log1p_exp(gap / softness), inv_logit(gap / softness)
        rate, bending = inside / distance, (1 - inside) / softness
    return _Wall(distance, rate, rate * (bending - rate))


def _walls(model: _Model, x: Buffer, k: Integer) -> tuple[_Wall, _Wall]:
    """The lower and the upper one of the k-th bounded coordinate."""
    value, own = x[model.bounded[k]], model.bounds.view(3 * k)
    return _wall(value - own[0], own[2]), _wall(own[1] - value, own[2])


@routine
def _place(table: Buffer, work: _Work, q: Buffer) -> Scalar:
    """Write x at `work.z` into q. Gives log |dq / dx|, which is NaN if x is out of its bounds."""
    model = _Model(table)
    log_jacobian: Scalar = 0.0
    substitute(model.sparsity, work.factor, work.z, work.x)
    scatter(q, model.positions, work.x, model.size)
    for k in range(model.bounded_count):
        lower, upper = _walls(model, work.x, k)
        above, below = lower.distance, upper.distance
        q[model.positions[model.bounded[k]]] = log(select(above < INF, above, 1.0) / select(below < INF, below, 1.0))
        log_jacobian += select((above > 0) & (below > 0), log(lower.rate + upper.rate), NAN)
    return log_jacobian


@compiled(INTS, REALS, REALS, REALS, REALS)
def log_density(table: Buffer, weights: Buffer, point: Buffer, gradient: Buffer, out: Buffer) -> None:
    """It has the signature of the program's own entry point."""
    model = _Model(table)
    work, q, by_q, by_x = _Work.empty(model), allocate(model.dim), allocate(model.dim), allocate(model.size + 1)
    _start(model, work, point, q)
    log_jacobian = _condition(table, work, q) + _place(table, work, q)
    check(is_finite(log_jacobian), say.NO_CONDITIONAL)
    call_entry(model.density, model.state, weights, q, by_q, out, writes=(3, 4))
    out[0] = out[0] + log_jacobian

    gather(by_x, by_q, model.positions, model.size)
    by_x[model.size] = 0.0
    for k in range(model.bounded_count):
        lower, upper = _walls(model, work.x, k)
        slope, j = lower.rate + upper.rate, model.bounded[k]
        by_x[j] = by_x[j] * slope + (lower.curvature - upper.curvature) / slope
    by_value = allocate(model.node_count)
    clear(by_value, model.node_count)
    pull_back(model.sparsity, model.numbers, work.factor, work.z, work.x, by_x, by_value)

    integrated = model.integrated
    errors: Scalar = 0.0
    squares: Scalar = 0.0
    for k in range(model.integrated_count):
        errors += (by_x[integrated[k]] + work.z[integrated[k]]) ** 2
        squares += work.z[integrated[k]] ** 2
    check(errors * model.integrated_count <= _TOLERANCE**2 * squares, say.NOT_NORMAL)

    backpropagate(model.nodes, model.node_count, model.functions, work.partials, by_value, by_q)
    gather(gradient, by_q, model.hypers, model.hyper_count)
    gather(gradient.view(model.hyper_count), by_x, model.free, model.free_count)


@routine
def _log_density_of_x(table: Buffer, work: _Work, q: Buffer, out: Buffer) -> Scalar:
    """Place x, and give its log density, or NaN if it has none. The program's own log density is left in out[0]."""
    model, log_jacobian = _Model(table), _place(table, work, q)
    if not is_finite(log_jacobian):
        return NAN
    arguments = model.state, model.weights, q, allocate(model.dim), out
    status = call_address(model.density, context(), *arguments, returns=INT, writes=(4, 5))
    return select(status == 0, out[0] + log_jacobian, NAN)


@compiled(INTS, INT, REALS, REALS, REALS, REALS, INT)
def to_program(
    table: Buffer, count: Integer, points: Buffer, results: Buffer, excess: Buffer, errors: Buffer, checked: Integer
) -> None:
    """Each row of `results` starts with standard normal numbers for the integrated z, and becomes the program's point.

    `excess` gets the log density at the sampler's point less the program's. With `checked`, `errors` gets how far the
    density is from standard normal in the integrated z, between their fixed values and the drawn ones.
    """
    model = _Model(table)
    work, out, noise = _Work.empty(model), allocate(model.total_count), allocate(model.integrated_count)
    for row in range(count):
        poll()
        point, q = points.view(row * (model.hyper_count + model.free_count)), results.view(row * model.dim)
        copy(noise, q, model.integrated_count)
        _start(model, work, point, q)
        log_jacobian = _condition(table, work, q)
        sampled: Scalar = 0.0
        fall: Scalar = 0.0
        if checked != 0:
            sampled = _log_density_of_x(table, work, q, out)
        for k in range(model.integrated_count):
            fall += (noise[k] ** 2 - work.z[model.integrated[k]] ** 2) / 2
        scatter(work.z, model.integrated, noise, model.integrated_count)
        if checked != 0:
            errors[row] = sampled - fall - _log_density_of_x(table, work, q, out)
            excess[row] = log_jacobian + sampled - out[0]
        else:
            excess[row] = log_jacobian + _place(table, work, q) + fall


@compiled(INTS, INT, REALS, REALS, REALS)
def from_program(table: Buffer, count: Integer, points: Buffer, values: Buffer, results: Buffer) -> None:
    """`values` has each point's x, and the constant."""
    model = _Model(table)
    work = _Work.empty(model)
    for row in range(count):
        poll()
        q, point = points.view(row * model.dim), results.view(row * (model.hyper_count + model.free_count))
        gather(point, q, model.hypers, model.hyper_count)
        _condition(table, work, q)
        standardise(model.sparsity, work.factor, values.view(row * (model.size + 1)), work.z)
        gather(point.view(model.hyper_count), work.z, model.free, model.free_count)
