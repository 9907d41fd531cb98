"""One battery for every univariate distribution: values and gradients against mpmath, edges, and random draws."""

import math
from functools import cache

import numpy as np
import pytest
from library.univariate_calls import Compiled, disagreements, exact
from library.univariate_oracles import ORACLES
from mpmath import mp

from jigo.library import registry
from jigo.library.distributions.table import FAMILIES

DRAWS = 20_000
# By the Dvoretzky-Kiefer-Wolfowitz inequality, a true sampler's distribution function strays this far once in 10^6.
STRAY = math.sqrt(math.log(2e6) / (2 * DRAWS))


def kinds_of(family):
    return "".join("i" if one.domain.integer else "r" for one in (family.variate, *family.parameters))


def density_of(family):
    return f"{family.name}_{'lpmf' if family.discrete else 'lpdf'}"


def offered(family, *suffixes):
    return [name for suffix in suffixes if registry.overloads(name := f"{family.name}_{suffix}")]


@cache
def compiled(name):
    family = FAMILIES[name]
    tails = offered(family, "lcdf", "lccdf") or offered(family, "cdf")
    return Compiled([(one, kinds_of(family)) for one in (density_of(family), *tails)])


def log_tails(lower, upper):
    return (mp.log(lower), mp.log1p(-lower)) if lower < upper else (mp.log1p(-upper), mp.log(upper))


def test_every_family_has_an_oracle():
    assert FAMILIES.keys() == ORACLES.keys()


@pytest.mark.parametrize("name", FAMILIES)
def test_values_and_gradients(name):
    family, (density, tails, points) = FAMILIES[name], ORACLES[name]
    names = [one for one, _ in compiled(name).calls]

    def truth(*point):
        if len(names) == 1:
            return [density(*point)]
        return [density(*point), *(log_tails(*tails(*point)) if len(names) == 3 else tails(*point)[:1])]

    expected = [exact(truth, point, kinds_of(family)) for point in points]
    faults = []
    for k, one in enumerate(names):
        # A log tail near 0 is minus the other tail, and must keep its relative accuracy.
        floor = 1e-300 if k else 1e-12
        for point, *got, (values, slopes) in zip(points, *compiled(name)(one, points), expected, strict=True):
            faults += disagreements(one, point, got, (values[k], slopes[k]), floor)
    assert not faults, "\n".join(faults)


@pytest.mark.parametrize("name", [name for name, family in FAMILIES.items() if offered(family, "lcdf")])
def test_tails_at_the_ends_of_the_support(name):
    """Truncation meets these, with infinite bounds too, so the gradients must be finite."""
    family, (_, *parameters) = FAMILIES[name], ORACLES[name].points[0]
    low, high = family.bounds(*parameters)
    ends = [(low - family.discrete, *parameters)]
    if not (family.discrete and high == math.inf):
        ends.append((high, *parameters))
    for suffix, expected in (("lcdf", [-math.inf, 0]), ("lccdf", [0, -math.inf])):
        values, slopes = compiled(name)(f"{name}_{suffix}", ends)
        assert values.tolist() == expected[: len(ends)]
        assert not slopes.any()


@pytest.mark.parametrize(
    ("name", "point", "value", "slopes"),
    [
        ("poisson", (0, 0.0), 0, [0, -1]),
        ("poisson_log", (0, -math.inf), 0, [0, 0]),
        ("bernoulli", (0, 0.0), 0, [0, -1]),
        ("bernoulli", (1, 1.0), 0, [0, 1]),
        ("bernoulli_logit", (1, math.inf), 0, [0, 0]),
        ("binomial", (0, 5, 0.0), 0, [0, 0, -5]),
        ("binomial", (5, 5, 1.0), 0, [0, 0, 5]),
        ("binomial", (0, 0, 1.0), 0, [0, 0, 0]),
        ("beta_binomial", (6, 5, 1.0, 2.0), -math.inf, [0, 0, 0, 0]),
        ("beta", (0.0, 1.0, 3.0), math.log(3), [-2, -math.inf, 1 / 3]),
        ("beta", (1.0, 20.0, 1.0), math.log(20), [19, 1 / 20, -math.inf]),
        ("exponential", (0.0, 2.0), math.log(2), [-2, 0.5]),
        ("double_exponential", (1.0, 1.0, 0.5), 0, [0, 0, -2]),
        ("lognormal", (0.0, 1.0, 1.0), -math.inf, [0, 0, 0]),
        ("inv_gamma", (-1.0, 1.0, 1.0), -math.inf, [0, 0, 0]),
        ("uniform", (3.0, 0.0, 2.0), -math.inf, [0, 0, 0]),
        ("pareto", (0.5, 1.0, 2.0), -math.inf, [0, 0, 0]),
        ("von_mises", (9.0, 9.0, 0.0), -math.log(2 * math.pi), [0, 0, 1]),
    ],
)
def test_densities_at_exact_edges(name, point, value, slopes):
    values, gradient = compiled(name)(density_of(FAMILIES[name]), [point])
    assert values[0] == pytest.approx(value, abs=1e-13)
    assert gradient[0] == pytest.approx(slopes, abs=1e-12)


@pytest.mark.parametrize(
    ("name", "point"),
    [
        ("gamma", (1 + 2.0**-21, 2.0**44, 2.0**44)),
        ("inv_gamma", (1.0, 2.0**44, 2.0**44 + 2.0**22)),
        ("chi_square", (2.0**44 + 2.0**23, 2.0**44)),
        ("beta", (0.25 + 2.0**-23, 2.0**42, 3 * 2.0**42)),
        ("beta_proportion", (0.25 + 2.0**-23, 0.25, 2.0**44)),
        ("von_mises", (0.5 + 2.0**-22, 0.5, 2.0**44)),
        ("von_mises", (0.49, 0.5, 2981.0)),
    ],
)
def test_densities_at_huge_concentration(name, point):
    """The textbook formulas are wrong here in the first digit; one rounding of an argument moves the ninth."""
    (value,), (slopes,) = exact(ORACLES[name].density, point, "rrr"[: len(point)])
    values, gradient = compiled(name)(f"{name}_lpdf", [point])
    assert values[0] == pytest.approx(value, abs=1e-8)
    assert gradient[0] == pytest.approx(slopes, rel=1e-6)


@cache
def samplers():
    return Compiled([(f"{name}_rng", kinds_of(FAMILIES[name])[1:]) for name in drawn()], gradients=False)


def drawn():
    return [name for name, family in FAMILIES.items() if offered(family, "rng")]


def distribution_function(name, at, parameters):
    """From the family's own formulas, which the tests above hold against mpmath."""
    family, native = FAMILIES[name], compiled(name)
    if len(native.calls) == 1:
        masses = np.exp(native(density_of(family), [(k, *parameters) for k in range(int(at.max()) + 1)])[0])
        return np.cumsum(masses)[at.astype(int)]
    tail = native.calls[1][0]
    values = native(tail, [(x, *parameters) for x in at])[0]
    return values if tail.endswith("_cdf") else np.exp(values)


@pytest.mark.parametrize(
    ("name", "parameters"),
    [
        *((name, ORACLES[name].points[0][1:]) for name in drawn()),
        *(("gamma", (shape, 2.0)) for shape in (0.02, 1.0, 1e9)),
        *(("poisson", (mean,)) for mean in (0.0, 9.99, 10.0, 300.0, 1e12)),
        *(
            ("binomial", given)
            for given in [(0, 0.5), (7, 1.0), (20, 0.5), (900, 0.97), (10**12, 0.3), (10**12, 4e-12)]
        ),
        *(("hypergeometric", given) for given in [(0, 5, 0), (1, 1, 2), (1000, 10**12, 3 * 10**12)]),
        *(("von_mises", (0.0, kappa)) for kappa in (0.0, 0.9, 1e9)),
        ("beta", (0.05, 0.4)),
        ("student_t", (0.2, 0.0, 1.0)),
        ("neg_binomial_2", (5.0, 1e15)),
        ("discrete_range", (-(2**61), 2**62)),
    ],
)
def test_draws_follow_the_distribution_function(name, parameters):
    draws = np.sort(samplers()(f"{name}_rng", np.tile(parameters, (DRAWS, 1)))[0])
    at = np.unique(draws[DRAWS // 40 :: DRAWS // 20])
    observed = np.searchsorted(draws, at, side="right") / DRAWS
    assert observed == pytest.approx(distribution_function(name, at, parameters), abs=STRAY)
