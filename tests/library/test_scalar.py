"""Stan's scalar functions against mpmath, in value and gradient."""

import math
from functools import cache

import pytest
from library.univariate_calls import Compiled, disagreements, exact
from library.univariate_oracles import beta_tails, gamma_tails, lbeta, student_tails
from mpmath import mp

from jigo.compiler.runtime.context import RejectedError

INF, NAN = math.inf, math.nan
log, exp = mp.log, mp.exp


def lgamma(x):
    return mp.loggamma(x).real


def inverse(function, guess):
    """The x at which `function(x, *rest)` is the first argument."""
    return lambda y, *rest: mp.findroot(lambda x: function(x, *rest) - y, (guess, guess * 1.01))


def each(*values):
    return [(x,) for x in values]


ANY, POSITIVE, UNIT = each(-30.0, -0.7, 1e-9, 2.3), each(1e-9, 0.7, 31.0), each(1e-9, 0.3, 0.999)
WIDE = [*ANY, *each(0.0, 45.0, -800.0, 800.0)]
GAMMAS = each(-20.25, -0.7, 1e-200, 0.3, 1.0, 2.0, 7.99, 8.0, 55.5, 1e14)
PAIRS = [(0.3, 2.5), (4.0, 1.0), (1e-7, 9.0), (2.5, 3e15), (700.0, 900.0)]
ORDERS = [(0, 0.7), (1, 3.5), (-2, 11.0)]
# name: (argument kinds, mpmath's version, points)
CASES = {
    **{name: ("r", getattr(mp, name), ANY) for name in ("tan", "atan", "sinh", "cosh", "asinh", "exp", "expm1")},
    **{name: ("r", getattr(mp, name), [*ANY, *each(0.0, math.pi, 4.0, 5.5, 9e5, 3e6)]) for name in ("sin", "cos")},
    **{name: ("r", getattr(mp, name), each(-3.0, -0.49, 1e-9, 0.51, 9.0)) for name in ("erf", "erfc")},
    **{name: ("r", getattr(mp, name), POSITIVE) for name in ("sqrt", "cbrt", "log", "log10", "log1p")},
    **{name: ("r", getattr(mp, name), UNIT) for name in ("asin", "acos", "atanh")},
    "acosh": ("r", mp.acosh, each(1.001, 40.0)),
    "tanh": ("r", mp.tanh, [*ANY, (0.0,)]),
    "exp2": ("r", lambda x: 2**x, ANY),
    "log2": ("r", lambda x: log(x, 2), POSITIVE),
    "inv_sqrt": ("r", lambda x: x**-0.5, POSITIVE),
    "inv_square": ("r", lambda x: x**-2, ANY),
    "logit": ("r", lambda p: log(p / (1 - p)), UNIT),
    "inv_logit": ("r", lambda x: 1 / (1 + exp(-x)), WIDE),
    "inv_cloglog": ("r", lambda x: -mp.expm1(-exp(x)), ANY),
    "log1m": ("r", lambda x: mp.log1p(-x), UNIT),
    "log1p_exp": ("r", lambda x: mp.log1p(exp(x)), WIDE),
    "log1m_exp": ("r", lambda x: log(-mp.expm1(x)), each(-1e-20, -0.69, -0.7, -50.0)),
    "log_inv_logit": ("r", lambda x: -mp.log1p(exp(-x)), WIDE),
    "log1m_inv_logit": ("r", lambda x: -mp.log1p(exp(x)), WIDE),
    "Phi": ("r", mp.ncdf, [*ANY, (0.0,), (7.0,)]),
    "Phi_approx": ("r", lambda x: 1 / (1 + exp(-0.07056 * x**3 - 1.5976 * x)), ANY),
    "inv_Phi": ("r", lambda p: mp.sqrt(2) * mp.erfinv(2 * p - 1), UNIT),
    "std_normal_log_qf": ("r", inverse(lambda x: log(mp.ncdf(x)), -1.0), each(-0.3, -2000.0)),
    "inv_erfc": ("r", lambda x: mp.erfinv(1 - x), UNIT),
    "tgamma": ("r", mp.gamma, GAMMAS[:2] + GAMMAS[3:-1]),
    "lgamma": ("r", lgamma, GAMMAS),
    "digamma": ("r", mp.digamma, GAMMAS[:2] + GAMMAS[3:]),
    "trigamma": ("r", lambda x: mp.psi(1, x), each(-2.25, 0.3, 9.0, 1e14)),
    "lambert_w0": ("r", mp.lambertw, each(-0.36787, -0.3, -0.19, 1e-30, 0.0, 1.0, 1e200)),
    "lambert_wm1": ("r", lambda x: mp.lambertw(x, -1).real, each(-0.36787, -0.3, -0.19, -1e-200)),
    "pow": ("rr", mp.power, [(0.3, 2.5), (4.0, -1.0), (1e-7, 0.0), (0.3, 1.7), (9.0, 200.1)]),
    "hypot": ("rr", mp.hypot, PAIRS),
    "atan2": ("rr", mp.atan2, [*PAIRS, (-1.0, -2.0)]),
    "fmod": ("rr", lambda x, y: x - y * int(x / y), [(7.5, 2.0), (-7.5, 2.0), (0.3, -4.0)]),
    "fdim": ("rr", lambda x, y: max(x - y, 0), PAIRS),
    "fmax": ("rr", max, PAIRS),
    "fmin": ("rr", min, PAIRS),
    "fma": ("rrr", lambda x, y, z: x * y + z, [(2.0, -3.5, 0.25)]),
    "ldexp": ("ri", lambda x, n: x * 2**n, [(1.5, 3), (-3.0, -20)]),
    "lmultiply": ("rr", lambda x, y: x * log(y), PAIRS),
    "binary_log_loss": ("ir", lambda y, p: -log(p if y else 1 - p), [(0, 0.3), (1, 0.3), (0, 1e-20)]),
    "log_sum_exp": ("rr", lambda a, b: log(exp(a) + exp(b)), [*PAIRS, (1.0, 1.0)]),
    "log_diff_exp": ("rr", lambda a, b: log(exp(a) - exp(b)), [(2.5, 0.3), (900.0, 899.999), (0.0, -50.0)]),
    "log_inv_logit_diff": ("rr", lambda a, b: log(1 / (1 + exp(b)) - 1 / (1 + exp(a))), [(2.5, 0.3), (60.0, 59.0)]),
    "log_mix": (
        "rrr",
        lambda w, a, b: log(w * exp(a) + (1 - w) * exp(b)),
        [(0.3, -1.0, 2.0), (0.3, 1.0, 1.0), (0.0, 2.0, -1.0), (1.0, -1.0, 2.0), (0.9, -900.0, -2000.0)],
    ),
    "beta": ("rr", mp.beta, PAIRS[:4]),
    "lbeta": ("rr", lbeta, PAIRS),
    "lchoose": ("rr", lambda n, k: log(mp.binomial(n, k)), [(9.0, 4.0), (2.0, 2.5), (6.0, 0.0), (1e15, 3.0)]),
    "lmgamma": ("ir", lambda k, x: sum(lgamma(x - j / 2) + j / 2 * log(mp.pi) for j in range(int(k))), [(3, 2.2)]),
    "falling_factorial": ("ri", mp.ff, [(4.5, 3), (2.0, 4), (3.0, 0)]),
    "rising_factorial": ("ri", mp.rf, [(4.5, 3), (-2.5, 2)]),
    "log_falling_factorial": ("rr", lambda x, n: log(mp.ff(x, n)), [(4.5, 2.2), (1e15, 3.0)]),
    "log_rising_factorial": ("rr", lambda x, n: log(mp.rf(x, n)), [*PAIRS, (1e15, 3.0), (9.5, -4.0)]),
    "gamma_p": ("rr", lambda a, x: gamma_tails(a, x)[0], PAIRS[:2]),
    "gamma_q": ("rr", lambda a, x: gamma_tails(a, x)[1], PAIRS[:3]),
    "inc_beta": ("rrr", lambda a, b, x: beta_tails(a, b, x)[0], [(2.0, 3.0, 0.2), (0.5, 9.0, 0.3)]),
    "inv_inc_beta": (
        "rrr",
        lambda a, b, p: inverse(lambda x: beta_tails(a, b, x)[0], 0.4)(p),
        [(2.0, 3.0, 0.3), (2.0, 3.0, 0.7)],
    ),
    "student_t_qf": ("rrrr", inverse(lambda *x: student_tails(*x)[0], 1.5), [(0.9, 3.5, 0.2, 1.1)]),
    "owens_t": ("rr", lambda h, a: mp.ncdf(h) * mp.ncdf(-h) / 2 + (a - 1) * exp(-h * h) / 4 / mp.pi, [(0.7, 1.0)]),
    "bessel_first_kind": ("ir", mp.besselj, ORDERS),
    "bessel_second_kind": ("ir", lambda n, x: mp.bessely(n, x), ORDERS[:1]),
    "modified_bessel_first_kind": ("ir", mp.besseli, [*ORDERS, (1, -2.0), (1, 0.0)]),
    "modified_bessel_second_kind": ("ir", mp.besselk, ORDERS[:1]),
    "log_modified_bessel_first_kind": (
        "rr",
        lambda v, z: log(mp.besseli(v, z)),
        [(0.5, 0.3), (-0.5, 1.0), (3.0, 59.0), (3.0, 61.0), (70.0, 0.01), (45.0, 45.0), (2.0, 1e6), (-0.5, 200.0)],
    ),
    "hypergeometric_1F0": ("rr", lambda a, z: (1 - z) ** -a, [(2.5, 0.3)]),
    "hypergeometric_2F1": (
        "rrrr",
        mp.hyp2f1,
        [
            (1.2, 2.0, 3.5, 0.6),
            (1.2, 2.0, 3.7, -3.0),
            (0.5, 1.5, 2.0, 0.0),
            (1.0, 1.0, 1.0, -0.5),
            (-2.0, 1.5, 2.5, 0.4),
        ],
    ),
}
EXACT = {
    ("abs", "i"): {(-3,): 3},
    ("abs", "r"): {(-2.5,): 2.5},
    ("round", "r"): {(2.5,): 3, (-0.5,): -1, (0.49999999999999994,): 0},
    ("step", "r"): {(0.0,): 1, (-1e-300,): 0},
    ("int_step", "r"): {(0.0,): 0, (1e-300,): 1},
    ("to_int", "r"): {(-2.7,): -2, (3e12,): 3 * 10**12},
    ("is_inf", "r"): {(-INF,): 1, (NAN,): 0},
    ("is_nan", "r"): {(INF,): 0, (NAN,): 1},
    ("choose", "ii"): {(5, 2): 10, (2, 5): 0, (0, 0): 1, (66, 33): float(math.comb(66, 33))},
    ("rising_factorial", "ii"): {(3, 4): 360, (-2, 5): 0},
    ("pow", "rr"): {(10.0, 2.0): 100, (9.0, 1.5): 27, (-2.0, 3.0): -8, (-2.0, 0.3): NAN, (0.0, 0.3): 0, (1.0, NAN): 1},
    ("cos", "r"): {(0.0,): 1, (math.pi,): -1, (INF,): NAN, (NAN,): NAN},
    ("erf", "r"): {(0.0,): 0, (-INF,): -1, (NAN,): NAN},
    ("fmax", "rr"): {(NAN, 1.0): 1, (1.0, NAN): 1},
    ("ldexp", "ri"): {(2.0**-1074, 2000): 2.0**926, (1.0, 5000): INF},
    ("lgamma", "r"): {(0.0,): INF, (-3.0,): INF, (INF,): INF, (-INF,): INF, (NAN,): NAN, (1.0,): 0},
    ("digamma", "r"): {(0.0,): NAN, (-3.0,): NAN, (INF,): INF, (NAN,): NAN},
    ("lbeta", "rr"): {(0.0, 2.0): INF, (INF, 2.0): -INF, (NAN, 1.0): NAN, (1.0, NAN): NAN},
    ("lchoose", "rr"): {(2.0, 3.0): -INF, (2.0, -1.0): -INF, (7.0, 7.0): 0},
    ("Phi", "r"): {(0.0,): 0.5, (INF,): 1, (-INF,): 0},
    ("inv_logit", "r"): {(INF,): 1, (-INF,): 0, (NAN,): NAN},
    ("log1p_exp", "r"): {(INF,): INF, (-INF,): 0, (NAN,): NAN},
    ("lmultiply", "rr"): {(0.0, 0.0): 0, (0.0, -1.0): NAN},
    ("log_sum_exp", "rr"): {(-INF, -INF): -INF, (INF, INF): INF, (-INF, 2.0): 2, (NAN, -INF): NAN, (INF, NAN): NAN},
    ("log_diff_exp", "rr"): {(-INF, -INF): -INF, (2.0, 2.0): -INF, (2.0, -INF): 2, (1.0, 2.0): NAN},
    ("log_mix", "rrr"): {(0.5, -INF, -INF): -INF, (0.0, 0.0, -2000.0): -2000, (1.0, 3.0, INF): 3, (0.5, NAN, 1): NAN},
    ("gamma_p", "rr"): {(2.0, 0.0): 0, (2.0, INF): 1, (1e-5, 0.0): 0},
    ("inc_beta", "rrr"): {(2.0, 3.0, 0.0): 0, (2.0, 3.0, 1.0): 1},
    ("inv_inc_beta", "rrr"): {(2.0, 3.0, 0.0): 0, (2.0, 3.0, 1.0): 1},
    ("log_modified_bessel_first_kind", "rr"): {(0.0, 0.0): 0, (1.0, 0.0): -INF},
    ("hypergeometric_2F1", "rrrr"): {(-2.0, 1.0, 1.0, 5.0): 16, (-1.0, 2.0, -4.0, 0.5): 1.25},
    ("lambert_w0", "r"): {(-math.exp(-1),): -1, (INF,): INF},
}


@cache
def compiled():
    return Compiled({**dict.fromkeys((name, case[0]) for name, case in CASES.items()), **EXACT})


@pytest.mark.parametrize("name", CASES)
def test_values_and_gradients(name):
    kinds, function, points = CASES[name]
    faults = []
    for point, *got in zip(points, *compiled()((name, kinds), points), strict=True):
        (value,), (slopes,) = exact(function, point, kinds)
        faults += disagreements(name, point, got, (value, slopes), 1e-300 if value else 1e-14)
    assert not faults, "\n".join(faults)


@pytest.mark.parametrize("call", EXACT, ids="-".join)
def test_exact_values(call):
    values, _ = compiled()(call, list(EXACT[call]))
    assert values.tolist() == pytest.approx(list(EXACT[call].values()), rel=0, abs=0, nan_ok=True)


@pytest.mark.parametrize(
    ("name", "point", "message"),
    [
        ("log1p", (-2.0,), "log1p: a is -2, but it must be at least -1."),
        ("inv_Phi", (NAN,), "inv_Phi: a is nan, but it must be from 0 to 1."),
        ("to_int", (1e30,), "to_int: a is 1e+30, but it must be within the range of integers."),
        ("choose", (70, 35), "choose: the result, about 1.12186277817e+20, is too large for an integer."),
        (
            "hypergeometric_2F1",
            (1, 2, 2.5, 1.5),
            "hypergeometric_2F1: the series does not converge in 1,000,000 terms.",
        ),
    ],
)
def test_refusals(name, point, message):
    with pytest.raises(RejectedError) as raised:
        compiled()(name, [point])
    assert str(raised.value) == message


@pytest.mark.parametrize(("name", "point"), [("sqrt", (0.0,)), ("cbrt", (0.0,)), ("pow", (0.0, 0.3))])
def test_roots_are_flat_at_zero(name, point):
    """An infinite slope would turn the gradient of sqrt(variance * 0) into NaN."""
    values, slopes = compiled()(name, [point])
    assert values[0] == 0
    assert not slopes.any()
