"""Kernels give the values that NumPy gives, and gradients that match finite differences, however they are compiled."""

import math

import mpmath
import numpy as np
import pytest

from jigo.compiler import stages
from jigo.compiler.dsl import (
    INT,
    INTS,
    REAL,
    REALS,
    Objective,
    allocate,
    branch,
    check,
    exp,
    expm1,
    is_finite,
    kernel,
    log,
    log1p,
    power,
    quotient,
    remainder,
    routine,
    sqrt,
    total,
    trace,
)
from jigo.compiler.ir.nodes import walk
from jigo.compiler.options import Options
from jigo.compiler.pipeline import compile_cached, compile_function, compile_staged
from jigo.compiler.runtime.context import Context, RejectedError, Slot
from jigo.messages.errors import LimitError

K = 7


@routine
def cumulative(x, out):
    running = 0.0
    for i in range(x.size):
        running += x[i] * x[i]
        out[i] = sqrt(running)


@routine(returns=REAL)
def horner(x, n):
    if n == 0:
        return 1.0
    return 1 + x * horner(x, n - 1) / n


@routine
def squares(x):
    out = allocate(x.size)
    for i in range(x.size):
        out[i] = x[i] * x[i]
    return out


@kernel
def regression(n, k, x, y, g, q):
    mean = allocate(n)
    for i in range(n):
        mean[i] = math.nan
    for i in range(n):
        mean[i] = q[g[i]] + total(k, lambda j: x[i + j * n] * q[j])
    result = 0.0
    for i in range(n):
        check(is_finite(mean[i]), "mean[", i + 1, "] is ", mean[i])
        z = (y[i] - mean[i]) * exp(q[0])
        result += -0.5 * z * z + q[0] + log(abs(y[i]))
    return result


def regression_value(x, y, g, q):
    return np.sum(-0.5 * ((y - q[g] - q @ x) * np.exp(q[0])) ** 2 + q[0] + np.log(abs(y)))


@kernel
def logistic(n, k, x, y, g, q):
    result = 0.0
    for i in range(n):
        eta = q[g[i]] * q[1]
        if y[i] > 0:
            result += y[i] * eta - log1p(exp(eta))
        else:
            result -= power(1 + eta * eta, 0.3)
    return result


def logistic_value(x, y, g, q):
    eta = q[g] * q[1]
    return np.where(y > 0, y * eta - np.log1p(np.exp(eta)), -((1 + eta**2) ** 0.3)).sum()


@kernel
def recurrence(n, k, x, y, g, q):
    state = allocate(n + 1)
    state[0] = q[0]
    for i in range(n):
        state[i + 1] = log1p(exp(state[i] * q[1] + y[i]))
        for j in range(g[i]):
            state[i + 1] = state[i + 1] * exp(q[j] / 10)
        state[i] = state[i] * state[i + 1]
    return total(n + 1, lambda i: expm1(-state[i] * state[i]))


def recurrence_value(x, y, g, q):
    state = [q[0]]
    for i in range(len(y)):
        state.append(np.log1p(np.exp(state[i] * q[1] + y[i])) * np.exp(q[: g[i]].sum() / 10))
        state[i] *= state[i + 1]
    return np.expm1(-np.square(state)).sum()


@kernel
def iteration(n, k, x, y, g, q):
    result = 0.0
    for i in range(n):
        root = q[g[i]] * y[i]
        if y[i] > 0.5:
            target = 1 + root * root
            root = 1.0
            while abs(root * root - target) > 1e-14:
                root = (root + target / root) / 2
        result += root
    return result


def iteration_value(x, y, g, q):
    return np.where(y > 0.5, np.hypot(1, q[g] * y), q[g] * y).sum()


@kernel
def calls(n, k, x, y, g, q):
    work, out = allocate(k), allocate(k)
    for j in range(k):
        work[j] = q[j]
    for _ in range(2):
        cumulative(work, out)
        for j in range(k):
            work[j] = out[j] + q[j] / 2
    chosen = branch(q[0] > 0, lambda: squares(work), lambda: out)
    return total(k, lambda j: chosen[j]) + total(n, lambda i: horner(q[1] * y[i], g[i]))


def calls_value(x, y, g, q):
    out = np.sqrt(np.cumsum((np.sqrt(np.cumsum(q**2)) + q / 2) ** 2))
    series = sum(
        (q[1] * v) ** m * math.factorial(h - m) / math.factorial(h)
        for v, h in zip(y, g, strict=True)
        for m in range(h + 1)
    )
    return ((out + q / 2) ** 2 if q[0] > 0 else out).sum() + series


@kernel
def nested(n, k, x, y, g, q):
    grid = allocate(n * k)
    for j in range(k):
        for i in range(n):
            grid[i + j * n] = exp(x[i + j * n] * q[j]) + sqrt(abs(y[n - 1 - i]))
    result = 0.0
    for i in range(n):
        pair = allocate(2)
        for m in range(2):
            pair[m] = q[m] * total(k, lambda j: log(grid[i + j * n]) * j)
        result += pair[0] * pair[1] / (1 + pair[0] * pair[0])
    return result


def nested_value(x, y, g, q):
    sums = np.arange(K) @ np.log(np.exp(x * q[:, None]) + np.sqrt(abs(y[::-1])))
    return (q[0] * q[1] * sums**2 / (1 + (q[0] * sums) ** 2)).sum()


def objective_of(model):
    def body(table, q, gradient):
        objective = Objective(2.0)
        data = table.follow(2, REAL), table.follow(3, REAL), table.follow(4, INT)
        objective.add(model(table[0], table[1], *data, q))
        return objective.total()

    return trace("objective", body, [INTS, REALS, REALS])


def make_data(n, rng):
    arrays = rng.normal(size=(K, n)), rng.normal(size=n), rng.integers(0, K, n)
    return np.array([n, K, *(array.ctypes.data for array in arrays)]), arrays


MODELS = [
    (regression, regression_value),
    (logistic, logistic_value),
    (recurrence, recurrence_value),
    (iteration, iteration_value),
    (calls, calls_value),
    (nested, nested_value),
]


@pytest.mark.parametrize(
    ("cpu", "disabled"), [("native", ""), ("native", "all"), ("avx2", "compress"), ("baseline", "joint,stage")]
)
@pytest.mark.parametrize(("model", "expected"), MODELS, ids=[model.__name__ for model, _ in MODELS])
def test_value_and_gradient(model, expected, cpu, disabled, monkeypatch):
    monkeypatch.setenv("JIGO_CPU", cpu)
    monkeypatch.setenv("JIGO_DISABLE", disabled)
    staged = compile_staged(None, lambda: objective_of(model), wrt={1: 2})
    rng, context = np.random.default_rng(1), Context()
    for n in (0, 1, 13, 300):
        table, arrays = make_data(n, rng)
        prepared = staged.prepare(table)
        for sign in (1, -1):
            q, gradient = sign * np.linspace(0.2, -0.4, K), np.zeros(K)
            assert prepared(context, q, gradient) == pytest.approx(expected(*arrays, q), rel=1e-11)
            slopes = [(expected(*arrays, q + h) - expected(*arrays, q - h)) / 2e-6 for h in 1e-6 * np.eye(K)]
            assert gradient / 2 == pytest.approx(slopes, rel=1e-5, abs=1e-5)


def test_a_gaussian_loop_fuses_and_loses_its_data_only_work():
    _, run = stages.entry_points(objective_of(regression), {1: 2}, True, Options())
    ops = list(walk(run.body))
    assert [op.attr.name for op in ops if op.kind == "apply"] == ["exp"]
    assert sum(op.kind == "for" for op in run.body) == 2  # over the rows, or over fewer that stand for them
    assert not any(op.kind == "alloc" for op in ops)


@pytest.mark.parametrize("function", [exp, expm1, log, log1p], ids=lambda function: function.name)
def test_elementary_functions_on_all_lanes(function):
    @kernel
    def apply(x, n, out):
        for i in range(n):
            out[i] = function(x[i])

    sizes = np.r_[np.geomspace(1e-320, 1e308, 200), np.linspace(0.01, 3, 200), 709.7, 745.0]
    edges = [0.0, -1.0, np.inf, -np.inf, np.nan]
    x = np.r_[edges, sizes, -sizes]
    out = np.empty_like(x)
    compile_function(trace("apply", apply, [REALS, INT, REALS]))(Context(), x, len(x), out)
    with np.errstate(all="ignore"):
        reference = getattr(np, function.name)(x)
    for k in np.flatnonzero(np.isfinite(reference) & (abs(x) < 1e4)):
        reference[k] = float(getattr(mpmath, function.name)(x[k]))
    np.testing.assert_allclose(out, reference, rtol=5e-16, atol=1e-323)


def test_a_failed_check_names_the_first_bad_element():
    @kernel
    def positive(x, n):
        for i in range(n):
            check(x[i] > 0, "x[", i + 1, "] is ", x[i], ".")

    x = np.ones(40)
    x[[18, 21]] = -1.5
    with pytest.raises(RejectedError, match=r"^x\[19\] is -1.5.$"):
        compile_function(trace("positive", positive, [REALS, INT]))(Context(), x, len(x))


def test_integer_division_rounds_toward_zero_and_never_traps():
    native = compile_function(trace("divide", lambda a, b: quotient(a, b) * 10 + remainder(a, b), [INT, INT]))
    assert [native(Context(), *pair) for pair in [(7, 2), (-7, 2), (7, -1), (7, 0), (-(2**63), -1)]] == [
        31,
        -31,
        -70,
        0,
        0,
    ]


def test_endless_recursion_and_huge_allocations_are_errors():
    context = Context()
    with pytest.raises(LimitError, match="Recursive calls"):
        compile_function(trace("endless", lambda n: horner(0.5, n), [INT]))(context, -1)
    with pytest.raises(LimitError, match="1,000,000,000,000"):
        compile_function(trace("huge", lambda n: squares(allocate(n))[0], [INT]))(context, 10**12)


def test_the_cache_skips_tracing_and_survives_damage(tmp_path, monkeypatch):
    monkeypatch.setenv("JIGO_CACHE_DIR", str(tmp_path))
    traced = []

    def build():
        traced.append(True)
        return trace("double", lambda x: 2 * x, [REAL])

    assert [compile_cached("double", build)(Context(), 4.0) for _ in range(2)] == [8, 8]
    assert len(traced) == 1
    (path,) = (tmp_path / "code").iterdir()
    path.write_bytes(path.read_bytes()[:-40] + bytes(40))
    assert compile_cached("double", build)(Context(), 4.0) == 8
    assert len(traced) == 2


@pytest.mark.parametrize("model", [logistic, recurrence], ids=lambda model: model.__name__)
def test_shards_add_up_to_the_whole(model):
    table, _arrays = make_data(101, np.random.default_rng(2))
    q, whole, parts, context = np.linspace(0.2, -0.4, K), np.zeros(K), np.zeros(K), Context()
    value = compile_staged(None, lambda: objective_of(model), {1: 2}).prepare(table)(context, q, whole)
    prepared = compile_staged(None, lambda: objective_of(model), {1: 2}, sharded=True).prepare(table)
    for shard in range(3):
        context.slots[[Slot.SHARD, Slot.SHARDS]] = shard, 3
        value -= prepared(context, q, parts)
    assert value == pytest.approx(0, abs=1e-10)
    assert parts == pytest.approx(whole)
