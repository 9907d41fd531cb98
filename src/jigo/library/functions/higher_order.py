"""Built-ins that take a user's function: solvers, integrals and partial sums."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial
from typing import Any

from jigo.compiler.dsl import INF, Integer, Scalar, Status, check, choose, is_finite, kernel, loop, real, to_int, total
from jigo.library import types
from jigo.library.arguments import argument, function_name
from jigo.library.registry import function
from jigo.library.signatures import Signature, match_signature, read_signature
from jigo.library.solvers.linearise import largest
from jigo.library.solvers.newton import find_root
from jigo.library.solvers.ode import Control, solve_ode
from jigo.library.solvers.quadrature import integrate
from jigo.library.solvers.steppers import EXPLICIT, STIFF, Method
from jigo.library.tensor import VECTOR, Packed, Record, Tensor, dense, empty, packed
from jigo.library.types import Type
from jigo.messages import solvers as say

UserFunction = Callable[..., Any]
_OLD_ARGUMENTS = "array[] real, array[] real, array[] int"


def _taking(callback: str, own: str, *, variadic: bool = False) -> Signature:
    """A function whose type fits `callback`, then `own`, then any arguments that the function takes besides."""

    def signature(given: tuple[Type, ...]) -> tuple[Type, tuple[Type, ...]] | None:
        if not given or given[0].base != "function":
            return None
        own_count, fixed_count = len(read_signature(own)[0]), len(read_signature(callback)[0])
        taken, passed = given[0].elements, given[1 + own_count :]
        inner = match_signature(callback, taken[:fixed_count])
        outer = match_signature(own, given[1 : 1 + own_count])
        if inner is None or outer is None or inner.cost or inner.result != given[0].returns:
            return None
        if len(passed) != len(taken) - fixed_count or (passed and not variadic):
            return None
        return outer.result, (given[0], *outer.arguments, *taken[fixed_count:])

    rest = ", ..." if variadic else ""
    signature.__doc__ = f"function({callback.replace(' ->', f'{rest}) ->')}, {own.replace(' ->', f'{rest} ->')}"
    return signature


def _stored(value: Any) -> Any:
    """An argument that the user's function will read many times."""
    return Record(tuple(map(_stored, value.fields)), value.shape) if isinstance(value, Record) else dense(value)


def _check_finite(x: Tensor, position: int) -> None:
    name = function_name()
    loop(
        x.shape[0],
        lambda i: check(is_finite(x[i]), say.NOT_FINITE, function=name, name=argument(position, i), value=x[i]),
    )


def _check_positive(**settings: Scalar) -> None:
    for name, value in settings.items():
        check((value > 0) & (value < INF), say.NOT_POSITIVE, function=function_name(), name=name, value=value)


def _sized(name: str, result: Tensor, size: Integer, wanted: str) -> Tensor:
    returned = result.shape[0]
    check(
        returned == size, say.OTHER_SIZE, function=name, returned=returned, name=wanted, size=size, status=Status.FAULT
    )
    return result


def _ode(
    method: Method,
    control: Control,
    system: UserFunction,
    initial: Tensor,
    start: Scalar,
    times: Tensor,
    *rest: Any,
) -> Packed:
    name, kind, size = function_name(), initial.kind, initial.shape[0]
    initial, times, rest = dense(initial), dense(times), tuple(map(_stored, rest))
    _check_positive(rel_tol=control.relative_tolerance, abs_tol=control.absolute_tolerance)
    _check_positive(max_num_steps=control.most_steps)
    check(times.shape[0] > 0, say.NO_TIMES, function=name, name=argument(3), status=Status.FAULT)
    check(is_finite(start), say.NOT_FINITE, function=name, name=say.INITIAL_TIME, value=start)
    _check_finite(initial, 1)
    _check_finite(times, 3)

    def check_order(i: Integer) -> None:
        earlier = choose(i > 0, lambda: times[i - 1], lambda: start)
        check(
            times[i] >= earlier,
            say.TIMES_OUT_OF_ORDER,
            function=name,
            name=argument(3, i),
            value=times[i],
            earlier=earlier,
        )

    loop(times.shape[0], check_order)

    def derivative(time: Scalar, state: Tensor) -> Tensor:
        slope = system(real(time), Packed(kind, (size,), packed(state).buffer), *rest)
        return _sized(name, slope, size, say.STATE)

    solution = solve_ode(name, method, derivative, initial, start, times, control)
    return Packed(kind, solution.shape, solution.buffer)


def _ode_with_tolerances(method: Method, *args: Any) -> Packed:
    return _ode(method, Control(*args[4:7]), *args[:4], *args[7:])


def _old_ode_with_tolerances(method: Method, *args: Any) -> Packed:
    return _ode(method, Control(args[7], args[8], to_int(args[9])), *args[:7])


def _register_ode(name: str, method: Method, default: Control) -> None:
    system, problem = "real, vector -> vector", "vector, real, array[] real"
    function(name, _taking(system, f"{problem} -> array[] vector", variadic=True))(partial(_ode, method, default))
    with_tolerances = _taking(system, f"{problem}, real, real, int -> array[] vector", variadic=True)
    function(f"{name}_tol", with_tolerances)(partial(_ode_with_tolerances, method))


def _register_old_ode(name: str, method: Method, default: Control) -> None:
    system = f"real, array[] real, {_OLD_ARGUMENTS} -> array[] real"
    problem = f"array[] real, real, array[] real, {_OLD_ARGUMENTS}"
    function(name, _taking(system, f"{problem} -> array[,] real"))(partial(_ode, method, default))
    with_tolerances = _taking(system, f"{problem}, real, real, real -> array[,] real")
    function(name, with_tolerances)(partial(_old_ode_with_tolerances, method))


# Stan's defaults, but for its absolute 1e-6, under which the log of a decayed state is noise.
_LOOSE, _TIGHT = Control(1e-6, 1e-10, 10**6), Control(1e-10, 1e-10, 10**8)
_register_ode("ode_rk45", EXPLICIT, _LOOSE)
_register_ode("ode_ckrk", EXPLICIT, _LOOSE)
_register_ode("ode_adams", STIFF, _TIGHT)
_register_ode("ode_bdf", STIFF, _TIGHT)
_register_old_ode("integrate_ode_rk45", EXPLICIT, _LOOSE)
_register_old_ode("integrate_ode_adams", STIFF, _TIGHT)
_register_old_ode("integrate_ode_bdf", STIFF, _TIGHT)


@function(
    "ode_adjoint_tol_ctl",
    _taking(
        "real, vector -> vector",
        "vector, real, array[] real, real, vector, real, vector, real, real, int, int, int, int, int -> array[] vector",
        variadic=True,
    ),
)
def ode_adjoint_tol_ctl(*args: Any) -> Packed:
    """The gradient comes from the forward steps, so only their tolerances and their limit apply."""
    relative, absolutes, most_steps = args[4], dense(args[5]), args[10]
    loop(absolutes.shape[0], lambda i: _check_positive(abs_tol_forward=absolutes[i]))
    absolute = 1 / largest(absolutes.shape[0], lambda i: 1 / absolutes[i])
    return _ode(STIFF, Control(relative, absolute, most_steps), *args[:4], *args[15:])


_ROOT_ROUNDING = 2.0**-26
_INTEGRAND = f"real, real, {_OLD_ARGUMENTS} -> real"


@function(
    "integrate_1d",
    _taking(_INTEGRAND, f"real, real, {_OLD_ARGUMENTS} -> real"),
    _taking(_INTEGRAND, f"real, real, {_OLD_ARGUMENTS}, real -> real"),
)
def integrate_1d(integrand: UserFunction, low: Scalar, high: Scalar, *rest: Any) -> Scalar:
    return _integral(integrand, low, high, rest[3] if len(rest) > 3 else _ROOT_ROUNDING, 0.0, *rest[:3])


def _integral(
    integrand: UserFunction, low: Scalar, high: Scalar, relative: Scalar, absolute: Scalar, *rest: Any
) -> Scalar:
    name, low, high, rest = function_name(), real(low), real(high), tuple(map(_stored, rest))
    _check_positive(relative_tolerance=relative)
    check(absolute >= 0, say.NEGATIVE, function=name, name="absolute_tolerance", value=absolute)
    valid = (low < high) | ((low == high) & is_finite(low))
    check(valid, say.BAD_LIMITS, function=name, low=low, high=high)
    return integrate(name, lambda x, distance: integrand(x, distance, *rest), low, high, relative, absolute)


function("integrate_1d_double_exponential", _taking("real, real -> real", "real, real -> real", variadic=True))(
    lambda *args: _integral(*args[:3], _ROOT_ROUNDING, 0.0, *args[3:])
)
function(
    "integrate_1d_double_exponential_tol",
    _taking("real, real -> real", "real, real, real, real, int -> real", variadic=True),
)(lambda *args: _integral(*args[:5], *args[6:]))


def _root_with_tolerances(
    system: UserFunction, guess: Tensor, step: Scalar, tolerance: Scalar, most_steps: Scalar, *rest: Any
) -> Packed:
    name, guess, rest = function_name(), dense(guess), tuple(map(_stored, rest))
    for label, value in ((say.STEP_TOLERANCE, step), (say.FUNCTION_TOLERANCE, tolerance)):
        check(value >= 0, say.NEGATIVE, function=name, name=label, value=value)
    _check_positive(max_steps=most_steps)
    _check_finite(guess, 1)

    def residual(point: Tensor) -> Tensor:
        return _sized(name, system(point, *rest), guess.shape[0], say.GUESS)

    return find_root(name, residual, guess, tolerance, most_steps)


def _root(system: UserFunction, guess: Tensor, *rest: Any) -> Packed:
    return _root_with_tolerances(system, guess, 0.0, 1e-6, 1000, *rest)


def _old_root_with_tolerances(*args: Any) -> Packed:
    return _root_with_tolerances(args[0], args[1], args[5], args[6], to_int(args[7]), *args[2:5])


for _name in ("solve_newton", "solve_powell"):
    function(_name, _taking("vector -> vector", "vector -> vector", variadic=True))(_root)
    function(f"{_name}_tol", _taking("vector -> vector", "vector, real, real, int -> vector", variadic=True))(
        _root_with_tolerances
    )
for _name in ("algebra_solver", "algebra_solver_newton"):
    _system = "vector, vector, array[] real, array[] int"
    function(_name, _taking(f"{_system} -> vector", f"{_system} -> vector"))(_root)
    function(_name, _taking(f"{_system} -> vector", f"{_system}, real, real, real -> vector"))(
        _old_root_with_tolerances
    )


def _partial_sum_signature(given: tuple[Type, ...]) -> tuple[Type, tuple[Type, ...]] | None:
    """function(array[] T, int, int, ...) -> real, array[] T, int, ... -> real"""
    if len(given) < 3 or given[0].base != "function" or given[0].returns != types.REAL or not given[1].rank:
        return None
    taken = given[0].elements
    if taken[1:3] != (types.INT, types.INT):
        return None
    return types.REAL, (given[0], taken[0], types.INT, *taken[3:])


@function("reduce_sum", _partial_sum_signature)
@function("reduce_sum_static", _partial_sum_signature)
def reduce_sum(partial_sum: UserFunction, sliced: Tensor | Record, grainsize: Scalar, *rest: Any) -> Scalar:
    """One slice holds everything, which lets the sum fuse with the code around it."""
    _check_positive(grainsize=grainsize)
    count = sliced.shape[0]
    return choose(count > 0, lambda: partial_sum(sliced, 1, count, *rest), lambda: 0.0)


@function(
    "map_rect",
    _taking(
        "vector, vector, array[] real, array[] int -> vector",
        "vector, array[] vector, array[,] real, array[,] int -> vector",
    ),
)
@kernel
def map_rect(job: UserFunction, shared: Tensor, own: Tensor, reals: Tensor, ints: Tensor) -> Packed:
    shared, own, reals, ints = map(dense, (shared, own, reals, ints))
    count = own.shape[0]
    for position, data in ((3, reals), (4, ints)):
        rows = data.shape[0]
        check(rows == count, say.OTHER_JOBS, name=argument(position), rows=rows, jobs=count, status=Status.FAULT)
    # The first pass needs only the sizes, so the optimiser drops its arithmetic.
    result = empty(VECTOR, (total(count, lambda k: job(shared, own[k], reals[k], ints[k]).shape[0], 0),))
    start = 0
    for k in range(count):
        part = job(shared, own[k], reals[k], ints[k])
        for i in range(part.shape[0]):
            result[start + i] = part[i]
        start += part.shape[0]
    return result
