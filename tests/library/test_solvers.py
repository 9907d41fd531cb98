"""Differential equations, roots, integrals and partial sums, against closed forms and SciPy."""

import functools

import numpy as np
import pytest
from scipy import integrate, linalg, special, stats

import jigo


def program(functions, cases, size):
    """One compiled program whose datum `which` picks the expression that is the target."""
    branches = "\n".join(f"if (which == {k}) target += {case};" for k, case in enumerate(cases))
    model = jigo.Model(
        code=f"""functions {{ {functions} }} data {{ int which; }}
        transformed data {{ array[0] real x_r; array[0] int x_i; }}
        parameters {{ vector[{size}] q; }} model {{ {branches} }}"""
    )
    bound = functools.cache(lambda case: model.bind({"which": cases.index(case)}))
    return lambda case, q: bound(case).log_density_gradient(np.array(q, float))


def assert_matches(found, function, q, tolerance):
    q = np.array(q, float)
    steps = np.diag(1e-4 * np.maximum(abs(q), 1e-2))
    slopes = [
        (8 * (function(q + h) - function(q - h)) - (function(q + 2 * h) - function(q - 2 * h))) / (12 * h.sum())
        for h in steps
    ]
    assert found[0] == pytest.approx(function(q), rel=tolerance, abs=tolerance)
    assert found[1] == pytest.approx(slopes, rel=10 * tolerance, abs=10 * tolerance)


def reference(system, initial, start, times, method="DOP853"):
    return integrate.solve_ivp(system, (start, times[-1]), initial, method, times, rtol=1e-12, atol=1e-14).y.T


SYSTEMS = """
vector spring(real t, vector y, real k, real damping) { return [y[2], -k * y[1] - damping * y[2] + sin(t)]'; }
array[] real old_spring(real t, array[] real y, array[] real theta, array[] real x_r, array[] int x_i) {
  return to_array_1d(spring(t, to_vector(y), theta[1], theta[2]));
}
vector relax(real t, vector y, real rate, real level) { return rate * (level - y); }
vector dose(real t, vector y, real rate, real start) { return -rate * y + (t > start ? 1 : 0); }
vector drain(real t, vector y, real rate) { return -rate * y .* sqrt(y); }
vector follow(real t, vector y, real rate, real pace) { return rate * (cos(pace * t) - y); }
vector explode(real t, vector y) { return y .* y; }
vector too_long(real t, vector y) { return append_row(y, 1); }
vector robertson(real t, vector y, vector k) {
  real slow = 0.04 * k[1] * y[1] - 1e4 * k[2] * y[2] * y[3];
  real fast = 3e7 * k[3] * square(y[2]);
  return [-slow, slow - fast, fast]';
}
vector chain(real t, vector y, matrix A) { return A * y; }
matrix rates(int n, real a, real b) {
  matrix[n, n] A = diag_matrix(rep_vector(-a, n));
  for (i in 2:n) { A[i, i - 1] = a; A[i - 1, i] = b; A[i, i] -= b; }
  return A;
}
"""
SPRING = "(spring, q[1:2], q[3], {{2.0, q[4]}}, {}q[5], q[6])[2, 1]"
OLD_SPRING = "(old_spring, {{q[1], q[2]}}, q[3], {{2.0, q[4]}}, {{q[5], q[6]}}, x_r, x_i{})[2, 1]"
SPRINGS = {
    "ode_rk45" + SPRING.format(""): 1e-5,
    "ode_ckrk_tol" + SPRING.format("1e-10, 1e-10, 10000, "): 1e-8,
    "ode_bdf" + SPRING.format(""): 1e-8,
    "ode_adjoint_tol_ctl"
    + SPRING.format("1e-9, [1e-9, 1e-8]', 1e-9, [1e-9, 1e-9]', 1e-9, 1e-9, 1000, 10, 1, 2, 2, "): 1e-7,
    "integrate_ode_rk45" + OLD_SPRING.format(", 1e-8, 1e-8, 1e4"): 1e-7,
}
RELAX = [f"ode_{name}(relax, [q[1]]', 0, {{3.0, 50.0}}, q[2], q[3])[1, 1]" for name in ("rk45", "bdf")]
DOSES = {
    f"ode_{name}(dose, [q[1]]', 0, {{2.0}}, q[2], q[3])[1, 1]": most for name, most in (("rk45", 1e-4), ("adams", 1e-7))
}
DECAY = "log(ode_rk45(relax, [q[1]]', 0, {8.0}, q[2], 0)[1, 1])"
DRAINS = [f"ode_{name}(drain, [q[1]]', 0, {{2.0}}, q[2])[1, 1]" for name in ("rk45", "bdf")]
FORCED = "ode_bdf_tol(follow, [0]', 0, {10.0}, 1e-10, 1e-10, 500, q[1], q[2])[1, 1]"
ROBERTSON = "log(ode_bdf(robertson, [1, 0, 0]', 0, {0.4, 400.0}, q[1:3])[2, 2])"
CHAIN = "ode_bdf(chain, linspaced_vector(which, 1, 2), 0, {0.02}, rates(which, q[1], q[2]))[1, 3]"
FAILURES = {
    "ode_rk45(explode, [1]', 0, {2.0})[1, 1]": "no step from time (1|0.9999)",
    "ode_rk45_tol(spring, [1, 1]', 0, {500.0}, 1e-6, 1e-6, 20, 1, 0.1)[1, 1]": r"20 steps \(max_num_steps\)",
    "ode_rk45(relax, [1]', 0, {q[1], q[2] - 1}, 1, 1)[1, 1]": "element 2 of .* is 0, after 1; times must rise",
    "ode_rk45(too_long, rep_vector(1, which), 0, {1.0})[1, 1]": "the function returned .* values, but the state has",
}


@pytest.fixture(scope="module")
def odes():
    return program(SYSTEMS, ODES, 6)


ODES = [*SPRINGS, *RELAX, *DOSES, DECAY, *DRAINS, FORCED, ROBERTSON, CHAIN, *FAILURES]


@pytest.mark.parametrize("case", SPRINGS)
def test_gradients_reach_the_state_the_times_and_the_arguments(odes, case):
    def position(q):
        return reference(lambda t, y: [y[1], -q[4] * y[0] - q[5] * y[1] + np.sin(t)], q[:2], q[2], [q[3]])[0, 0]

    q = [1.0, -0.5, 0.3, 6.0, 2.0, 0.2]
    assert_matches(odes(case, q), position, q, SPRINGS[case])


@pytest.mark.parametrize("case", RELAX)
@pytest.mark.parametrize("rate", [0.8, 40.0])
def test_a_state_at_rest_has_its_true_sensitivities(odes, case, rate):
    q = [2.0, rate, 2.0, 0, 0, 0]
    assert_matches(odes(case, q), lambda q: q[2] + (q[0] - q[2]) * np.exp(-3 * q[1]), q, 1e-5)


@pytest.mark.parametrize("case", DOSES)
def test_a_jump_in_the_input_is_found(odes, case):
    for start in np.linspace(0.01, 1.99, 150):
        expected = np.exp(-1.4) - np.expm1(-0.7 * (2 - start)) / 0.7
        assert odes(case, [1.0, 0.7, start, 0, 0, 0])[0] == pytest.approx(expected, abs=DOSES[case])


def test_the_log_of_a_decayed_state_is_accurate_by_default(odes):
    q = [1.0, 2.0, 0, 0, 0, 0]
    assert_matches(odes(DECAY, q), lambda q: np.log(q[0]) - 8 * q[1], q, 1e-4)


@pytest.mark.parametrize("case", DRAINS)
def test_trial_steps_outside_the_domain_leave_no_trace(odes, case):
    q = [1e4, 5.0, 0, 0, 0, 0]
    assert_matches(odes(case, q), lambda q: (q[0] ** -0.5 + q[1]) ** -2, q, 1e-6)


def test_a_stiff_forced_system_needs_few_steps(odes):
    q = [1e5, 0.9, 0, 0, 0, 0]
    assert_matches(odes(FORCED, q), lambda q: (q[0] * np.exp(10j * q[1]) / (q[0] + 1j * q[1])).real, q, 1e-5)


def test_stiff_kinetics(odes):
    def second(k):
        def system(t, y):
            slow, fast = 0.04 * k[0] * y[0] - 1e4 * k[1] * y[1] * y[2], 3e7 * k[2] * y[1] ** 2
            return [-slow, slow - fast, fast]

        return np.log(
            integrate.odeint(system, [1, 0, 0], [0, 400], tfirst=True, rtol=1e-13, atol=1e-19, mxstep=10**5)[1, 1]
        )

    q = [1.0, 1.2, 0.9, 0, 0, 0]
    assert_matches(odes(ROBERTSON, q), second, q, 1e-5)


def test_a_system_whose_size_is_data(odes):
    size = ODES.index(CHAIN)

    def third(q):
        rates = np.diag([-q[0]] + [-q[0] - q[1]] * (size - 1)) + q[0] * np.eye(size, k=-1) + q[1] * np.eye(size, k=1)
        return (linalg.expm(0.02 * rates) @ np.linspace(1, 2, size))[2]

    q = [300.0, 20.0, 0, 0, 0, 0]
    assert_matches(odes(CHAIN, q), third, q, 1e-8)


@pytest.mark.parametrize("case", FAILURES)
def test_failures_name_their_cause(odes, case):
    with pytest.raises(jigo.JigoError, match=FAILURES[case]):
        odes(case, [1.0] * 6)


FUNCTIONS = """
real bell(real x, real xc, array[] real p, array[] real x_r, array[] int x_i) {
  return exp(-0.5 * square((x - p[1]) / p[2]));
}
real power(real x, real xc, array[] real p, array[] real x_r, array[] int x_i) {
  return x ^ (p[1] - 1) * exp(-x * p[2]);
}
real poles(real x, real xc, array[] real p, array[] real x_r, array[] int x_i) {
  return x ^ (p[1] - 1) * (x > 0.5 ? xc : 1 - x) ^ (p[2] - 1);
}
real wave(real x, real xc, real rate) { return cos(rate * x); }
vector pair(vector y, real a, real b) { return [y[1] * y[2] - a, log(y[1]) - b * y[2]]'; }
vector flat(vector y, vector p, array[] real x_r, array[] int x_i) { return atan(y) - p; }
vector none(vector y) { return square(y) + 1; }
real part(array[] real y, int start, int end, vector scale) { return dot_product(to_vector(y), scale[start:end]); }
vector job(vector shared, vector own, array[] real x, array[] int n) {
  return rep_vector(shared[1] * own[1] * x[1], n[1]);
}
"""


def bell(low, high, mean, sd):
    return np.sqrt(2 * np.pi) * sd * (stats.norm.cdf(high, mean, sd) - stats.norm.cdf(low, mean, sd))


def pair_root(q):
    return q[0] * q[1] / special.lambertw(q[0] * q[1]).real


INFINITY = "positive_infinity()"
OTHERS = {
    "integrate_1d(bell, -q[1], q[2], {q[3], q[4]}, x_r, x_i)": lambda q: bell(-q[0], q[1], q[2], q[3]),
    f"integrate_1d(bell, -{INFINITY}, q[2], {{q[3], q[4]}}, x_r, x_i)": lambda q: bell(-np.inf, q[1], q[2], q[3]),
    f"integrate_1d(bell, -{INFINITY}, {INFINITY}, {{100 * q[3], q[4]}}, x_r, x_i)": lambda q: bell(
        -np.inf, np.inf, 0, q[3]
    ),
    f"integrate_1d(power, 0, {INFINITY}, {{q[1], q[2]}}, x_r, x_i, 1e-10)": lambda q: (
        special.gamma(q[0]) / q[1] ** q[0]
    ),
    f"log(integrate_1d(power, 0, {INFINITY}, {{20 * q[1], 1.0}}, x_r, x_i))": lambda q: special.gammaln(20 * q[0]),
    "integrate_1d(poles, 0, 1, {q[1], q[3]}, x_r, x_i)": lambda q: special.beta(q[0], q[2]),
    "integrate_1d_double_exponential(wave, 0, 9, q[1])": lambda q: np.sin(9 * q[0]) / q[0],
    "integrate_1d_double_exponential_tol(wave, 0, q[2], 1e-9, 0, 15, 2)": lambda q: np.sin(2 * q[1]) / 2,
    "solve_newton(pair, [5, 5]', q[1], q[2])[1]": pair_root,
    "solve_powell_tol(pair, [0.1, 3]', 1e-10, 1e-8, 100, q[1], q[2])[1]": pair_root,
    "sum(algebra_solver(flat, [30, -8]', q[1:2], x_r, x_i))": lambda q: np.tan(q[:2]).sum(),
    "reduce_sum(part, to_array_1d(q), 1, exp(q))": lambda q: q @ np.exp(q),
    "reduce_sum_static(part, x_r, 1, q) + q[1]": lambda q: q[0],
    "map_rect(job, q[1:1], {q[2:2], q[3:3], q[4:4]}, {{2.0}, {3.0}, {4.0}}, {{2}, {0}, {1}})' * [1, 2, 3]'": (
        lambda q: q[0] * (6 * q[1] + 12 * q[3])
    ),
}
REFUSALS = {
    "integrate_1d(power, 0, 1, {0.0, q[1]}, x_r, x_i)": "did not settle",
    "integrate_1d(power, -1, 1, {0.5, q[1]}, x_r, x_i)": "the integrand is not finite at -",
    "integrate_1d(bell, q[2], q[1], {0.0, 1.0}, x_r, x_i)": "the limits are 1.3 and 0.6",
    "solve_newton(none, q[1:1])[1]": "found no root",
}


@pytest.fixture(scope="module")
def others():
    return program(FUNCTIONS, [*OTHERS, *REFUSALS], 4)


@pytest.mark.parametrize("case", OTHERS)
def test_integrals_roots_and_sums(others, case):
    q = [0.6, 1.3, 0.4, 0.9]
    assert_matches(others(case, q), OTHERS[case], q, 1e-8)


@pytest.mark.parametrize("case", REFUSALS)
def test_problems_with_no_answer_are_rejected(others, case):
    with pytest.raises(jigo.JigoError, match=REFUSALS[case]):
        others(case, [0.6, 1.3, 0.4, 0.9])
