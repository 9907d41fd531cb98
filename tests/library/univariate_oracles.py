"""Textbook formulas of the univariate distributions in mpmath, with everyday and extreme points for each.

An entry holds the log density, the lower and the upper tail, and points (outcome, *parameters). The first point's
parameters also serve the test of random draws.
"""

from typing import NamedTuple

from mpmath import mp

log, exp, sqrt, pi, lgamma, Phi = mp.log, mp.exp, mp.sqrt, mp.pi, mp.loggamma, mp.ncdf


class Oracle(NamedTuple):
    density: object
    tails: object
    points: list


def lbeta(a, b):
    return lgamma(a) + lgamma(b) - lgamma(a + b)


def lchoose(n, k):
    return lgamma(n + 1) - lgamma(k + 1) - lgamma(n - k + 1)


def survival(hazard):
    return -mp.expm1(-hazard), exp(-hazard)


def gamma_tails(a, x):
    if x < a + 1:
        lower = exp(a * log(x) - x - lgamma(a + 1)) * mp.hyp1f1(1, a + 1, x, maxterms=10**5)
        return lower, 1 - lower
    upper = mp.gammainc(a, x, regularized=True)
    return 1 - upper, upper


def beta_tails(a, b, x):
    """By a series of positive terms, from whichever end it converges sooner."""
    if x > (a + 1) / (a + b + 2):
        return beta_tails(b, a, 1 - x)[::-1]
    if x > 0.9:
        upper = beta_series(b, a, 1 - x)
        return 1 - upper, upper
    lower = beta_series(a, b, x)
    return lower, 1 - lower


def beta_series(a, b, x):
    term, total, k = mp.one, mp.one, 0
    while term > total * mp.eps:
        term *= (a + b + k) / (a + 1 + k) * x
        total, k = total + term, k + 1
    return exp(a * log(x) + b * mp.log1p(-x) - lbeta(a, b)) / a * total


def normal(y, mu, sigma):
    return -(((y - mu) / sigma) ** 2) / 2 - log(sigma * sqrt(2 * pi))


def normal_tails(y, mu, sigma):
    return Phi((y - mu) / sigma), Phi((mu - y) / sigma)


def student(y, nu, mu, sigma):
    return -lbeta(nu / 2, 0.5) - log(sigma * sqrt(nu)) - (nu + 1) / 2 * mp.log1p(((y - mu) / sigma) ** 2 / nu)


def student_tails(y, nu, mu, sigma):
    beyond = beta_tails(nu / 2, mp.mpf(0.5), nu / (nu + ((y - mu) / sigma) ** 2))[0] / 2 if y != mu else mp.mpf(0.5)
    return (beyond, 1 - beyond) if y < mu else (1 - beyond, beyond)


def logistic_tails(z):
    return 1 / (1 + exp(-z)), 1 / (1 + exp(z))


def skew_normal(y, xi, omega, alpha):
    return log(2 * Phi(alpha * (y - xi) / omega)) + normal(y, xi, omega)


def skew_normal_tails(y, xi, omega, alpha):
    """Φ(z) - 2 T(z, alpha), with Owen's series for T, whose cancellation extra digits absorb."""
    with mp.extradps(int((y - xi) ** 2 / omega**2 * (1 + alpha**2) / 4)):
        z = (y - xi) / omega

        def owen(h, a):
            if abs(a) > 1:
                first, second = Phi(abs(h)), Phi(abs(a * h))
                return mp.sign(a) * ((first + second) / 2 - first * second) - owen(a * h, 1 / a)
            mass = exp(-h * h / 2)
            beyond, power, total, j = 1 - mass, a, mp.atan(a), 0
            while abs(beyond * power) > mp.eps:
                total -= power * beyond / (2 * j + 1)
                j += 1
                mass *= h * h / 2 / j
                beyond, power = beyond - mass, -power * a * a
            return total / (2 * pi)

        wedge = 2 * owen(z, alpha)
        return Phi(z) - wedge, Phi(-z) + wedge


def delayed(y, mu, sigma, rate):
    return exp(rate * (mu - y) + (rate * sigma) ** 2 / 2) * Phi((y - mu) / sigma - rate * sigma)


def exp_mod_normal_tails(y, mu, sigma, rate):
    lower, upper = normal_tails(y, mu, sigma)
    return lower - delayed(y, mu, sigma, rate), upper + delayed(y, mu, sigma, rate)


def skew_laplace(y, mu, sigma, tau):
    return log(2 * tau * (1 - tau) / sigma) - 2 * abs(y - mu) * (1 - tau if y < mu else tau) / sigma


def skew_laplace_tails(y, mu, sigma, tau):
    tail = exp(skew_laplace(y, mu, sigma, tau)) * sigma / (2 * (1 - tau if y < mu else tau))
    return (tail, 1 - tail) if y < mu else (1 - tail, tail)


def gamma(y, a, b):
    return a * log(b) - lgamma(a) + (a - 1) * log(y) - b * y


def inverse_gamma(convert, points):
    def tails(y, *given):
        a, b = convert(*given)
        return gamma_tails(a, b / y)[::-1]

    return Oracle(lambda y, *given: gamma(1 / y, *convert(*given)) - 2 * log(y), tails, points)


def beta(y, a, b):
    return (a - 1) * log(y) + (b - 1) * mp.log1p(-y) - lbeta(a, b)


def von_mises_tails(y, mu, kappa):
    """The Fourier series, with the ratios I(j) / I(j - 1) from their backward recurrence."""
    with mp.extradps(int(kappa)):
        total, ratio = mp.zero, mp.zero
        for j in range(int(2 * kappa) + 60, 0, -1):
            ratio = kappa / (2 * j + kappa * ratio)
            total = ratio * (total + (mp.sin(j * (y - mu)) + mp.sin(j * (pi + mu))) / j)
        lower = (y + pi) / (2 * pi) + total / pi
        return lower, 1 - lower


def binomial(n, trials, p):
    return lchoose(trials, n) + n * log(p) + (trials - n) * mp.log1p(-p)


def beta_binomial(n, trials, a, b):
    return lchoose(trials, n) + lbeta(n + a, trials - n + b) - lbeta(a, b)


def summed(density, first=0):
    def tails(n, *given):
        lower = mp.fsum(exp(density(mp.mpf(k), *given)) for k in range(first, int(n) + 1))
        return lower, 1 - lower

    return tails


def neg_binomial_2(n, mu, phi):
    return lchoose(n + phi - 1, n) + n * log(mu / (mu + phi)) + phi * log(phi / (mu + phi))


def beta_neg_binomial(n, r, a, b):
    return lchoose(n + r - 1, n) + lbeta(a + r, b + n) - lbeta(a, b)


def yule_simon(n, alpha):
    return log(alpha) + lbeta(n, alpha + 1)


def poisson(n, rate):
    return n * log(rate) - rate - lgamma(n + 1)


LOCATED = [(0.3, -0.4, 1.7), (-2.5, 1.0, 0.5), (2.0, 2.0, 3.0), (46.0, 1.0, 1.0), (-300.0, 0.0, 0.5)]
SHAPED = [(1.3, 2.5, 0.7), (0.2, 0.3, 2.0), (4.0, 1.0, 3.0), (90.0, 3.0, 2.0), (1e-9, 40.0, 1.0)]
GAMMA = [*SHAPED, (260.0, 244.7, 1.0), (3.0, 0.001, 0.001), (1e7, 2.0, 5.0), (7.9, 8.0, 1.0), (1.01, 2e4, 2e4)]
CHI = [(1.3, 2.5), (0.2, 0.3), (900.0, 4.0), (1e-4, 60.0)]
BETA = [(0.3, 2.5, 1.7), (0.75, 1.65, 42.5), (1e-12, 0.2, 0.4), (0.999999, 3.0, 1.0), (0.41, 800.0, 1200.0)]
COUNTED = [
    (3, 4.5, 2.2),
    (0, 0.3, 0.1),
    (200, 2.0, 5.0),
    (1, 900.0, 60.0),
    (23, 7.4, 4e15),
    (0, 7.4, 4e15),
    (0, 2.0, 1e-12),
]

ORACLES = {
    "normal": Oracle(normal, normal_tails, [*LOCATED, (-1e9, 0.0, 1.0)]),
    "std_normal": Oracle(
        lambda y: normal(y, 0, 1), lambda y: normal_tails(y, 0, 1), [(z,) for z in (-120, -5, -0.6, 0, 0.9, 2.3, 12)]
    ),
    "student_t": Oracle(
        student,
        student_tails,
        [
            *((y, 3.5, mu, sigma) for y, mu, sigma in LOCATED),
            *((y, nu, 0.25, 1.0) for y, nu in [(-2e9, 0.37), (1.0, 1.0), (3.0, 2.0), (-4.0, 1e13), (0.5, 1e13)]),
        ],
    ),
    "cauchy": Oracle(
        lambda y, mu, sigma: student(y, mp.one, mu, sigma),
        lambda y, mu, sigma: (mp.atan2(sigma, mu - y) / pi, mp.atan2(sigma, y - mu) / pi),
        [*LOCATED, (1e30, 0.0, 1.0)],
    ),
    "double_exponential": Oracle(
        lambda *x: skew_laplace(*x, mp.mpf(0.5)), lambda *x: skew_laplace_tails(*x, mp.mpf(0.5)), LOCATED
    ),
    "logistic": Oracle(
        lambda y, mu, sigma: log(mp.fprod(logistic_tails((y - mu) / sigma)) / sigma),
        lambda y, mu, sigma: logistic_tails((y - mu) / sigma),
        [*LOCATED, (5000.0, 0.0, 1.0)],
    ),
    "gumbel": Oracle(
        lambda y, mu, beta: (mu - y) / beta - exp((mu - y) / beta) - log(beta),
        lambda y, mu, beta: survival(exp((mu - y) / beta))[::-1],
        [*LOCATED[:4], (5000.0, 0.0, 1.0)],
    ),
    "skew_normal": Oracle(
        skew_normal,
        skew_normal_tails,
        [
            (y, 0.5, 1.5, a)
            for y, a in [(1, 2.5), (-9, 3), (-20, -0.4), (18, 0.6), (4, -5), (0.5, 0.3), (2, 0), (0.6, 80)]
        ],
    ),
    "exp_mod_normal": Oracle(
        lambda y, mu, sigma, rate: log(rate * delayed(y, mu, sigma, rate)),
        exp_mod_normal_tails,
        [*((*point, 0.8) for point in LOCATED), (1.0, 0.0, 1.0, 1e7), (0.7, 0.0, 1.0, 1e-12), (-8e5, 0.0, 0.004, 3e-6)],
    ),
    "skew_double_exponential": Oracle(
        skew_laplace, skew_laplace_tails, [(*point, 0.3) for point in LOCATED if point[0] != point[1]]
    ),
    "exponential": Oracle(lambda y, b: log(b) - b * y, lambda y, b: survival(b * y), [*CHI, (1e-30, 2.0)]),
    "lognormal": Oracle(
        lambda y, mu, sigma: normal(log(y), mu, sigma) - log(y), lambda y, *x: normal_tails(log(y), *x), SHAPED
    ),
    "gamma": Oracle(gamma, lambda y, a, b: gamma_tails(a, b * y), [*GAMMA, (0.5, 1e-9, 1.0)]),
    "chi_square": Oracle(lambda y, nu: gamma(y, nu / 2, 0.5), lambda y, nu: gamma_tails(nu / 2, y / 2), CHI),
    "inv_gamma": inverse_gamma(lambda a, b: (a, b), GAMMA[:7]),
    "inv_chi_square": inverse_gamma(lambda nu: (nu / 2, mp.mpf(0.5)), CHI),
    "scaled_inv_chi_square": inverse_gamma(lambda nu, s: (nu / 2, nu * s * s / 2), SHAPED[:4]),
    "weibull": Oracle(
        lambda y, a, s: log(a / s) + (a - 1) * log(y / s) - (y / s) ** a, lambda y, a, s: survival((y / s) ** a), SHAPED
    ),
    "frechet": Oracle(
        lambda y, a, s: log(a / s) + (a + 1) * log(s / y) - (s / y) ** a,
        lambda y, a, s: survival((s / y) ** a)[::-1],
        [*SHAPED[:4], (1e9, 40.0, 1.0), (0.01, 3.0, 1.0)],
    ),
    "rayleigh": Oracle(lambda y, s: log(y / s**2) - (y / s) ** 2 / 2, lambda y, s: survival((y / s) ** 2 / 2), CHI),
    "loglogistic": Oracle(
        lambda y, a, b: log(b / a) + (b - 1) * log(y / a) - 2 * mp.log1p((y / a) ** b),
        lambda y, a, b: logistic_tails(b * log(y / a)),
        SHAPED,
    ),
    "pareto": Oracle(
        lambda y, low, a: log(a) + a * log(low) - (a + 1) * log(y),
        lambda y, low, a: survival(a * log(y / low)),
        [(2.0, 0.7, 2.5), (1 + 1e-9, 1.0, 3.0), (1e100, 2.0, 9.0)],
    ),
    "pareto_type_2": Oracle(
        lambda y, mu, s, a: log(a / s) - (a + 1) * mp.log1p((y - mu) / s),
        lambda y, mu, s, a: survival(a * mp.log1p((y - mu) / s)),
        [(2.0, -0.7, 1.5, 2.5), (1e-9, 0.0, 1.0, 3.0), (1e100, 2.0, 1.0, 9.0), (2.0, 0.0, 1e14, 1e14)],
    ),
    "uniform": Oracle(
        lambda y, a, b: -log(b - a),
        lambda y, a, b: ((y - a) / (b - a), (b - y) / (b - a)),
        [(0.3, -1.0, 2.5), (1e-14, 0.0, 2.0), (-1e-14, -2.0, 0.0)],
    ),
    "beta": Oracle(
        beta, lambda y, a, b: beta_tails(a, b, y), [*BETA, (3e-13, 2.0, 1e13), (0.1, 1e-8, 2.0), (0.9, 1e-5, 9e-4)]
    ),
    "beta_proportion": Oracle(
        lambda y, mu, k: beta(y, mu * k, (1 - mu) * k),
        lambda y, mu, k: beta_tails(mu * k, (1 - mu) * k, y),
        [(y, a / (a + b), a + b) for y, a, b in BETA],
    ),
    "von_mises": Oracle(
        lambda y, mu, k: k * mp.cos(y - mu) - log(2 * pi * mp.besseli(0, k)),
        von_mises_tails,
        [(1.0, 0.0, 2.0), (0.5, 0.5, 0.3), (-3.0, 0.5, 15.0), (1.5, -7.0, 70.0)],
    ),
    "bernoulli": Oracle(lambda n, p: log(p if n else 1 - p), lambda n, p: (1 - p, p), [(0, 0.3), (0, 1e-20)]),
    "bernoulli_logit": Oracle(
        lambda n, x: -mp.log1p(exp(-x if n else x)), None, [(n, x) for n in (0, 1) for x in (0.7, 0, 21, -900)]
    ),
    "binomial": Oracle(
        binomial,
        lambda n, trials, p: beta_tails(n + 1, trials - n, p)[::-1],
        [(4, 13, 0.3), (0, 9, 0.9), (8, 9, 1e-9), (20, 5000, 0.6), (2950, 5000, 0.6)],
    ),
    "binomial_logit": Oracle(
        lambda n, trials, x: lchoose(trials, n) - n * mp.log1p(exp(-x)) - (trials - n) * mp.log1p(exp(x)),
        None,
        [(4, 13, 0.3), (0, 9, 0.0), (9, 9, 30.0), (3, 9, -900.0)],
    ),
    "beta_binomial": Oracle(
        beta_binomial,
        summed(beta_binomial),
        [(4, 13, 2.5, 0.7), (0, 9, 0.1, 0.2), (11, 12, 1.0, 300.0), (3, 10, 3e14, 7e14), (2, 900, 5e3, 1e2)],
    ),
    "hypergeometric": Oracle(
        lambda n, drawn, a, b: lchoose(a, n) + lchoose(b, drawn - n) - lchoose(a + b, drawn),
        None,
        [(4, 13, 20, 30), (0, 0, 0, 0), (3, 7, 3, 4), (0, 5, 2, 9), (510, 1000, 10**12, 10**12)],
    ),
    "discrete_range": Oracle(
        lambda y, a, b: -log(b - a + 1),
        lambda y, a, b: ((y - a + 1) / (b - a + 1), (b - y) / (b - a + 1)),
        [(1, -2, 6), (0, 0, 10**12)],
    ),
    "poisson": Oracle(
        poisson,
        lambda n, rate: gamma_tails(n + 1, rate)[::-1],
        [(3, 4.5), (0, 1e-12), (200, 2.0), (1, 900.0), (1000, 990.0)],
    ),
    "poisson_log": Oracle(lambda n, x: poisson(n, exp(x)), None, [(3, 3.5), (0, -900.0), (200, 2.0)]),
    "neg_binomial": Oracle(
        lambda n, a, b: neg_binomial_2(n, a / b, a),
        lambda n, a, b: beta_tails(a, n + 1, b / (1 + b)),
        [(n, phi, phi / mu) for n, mu, phi in COUNTED],
    ),
    "neg_binomial_2": Oracle(neg_binomial_2, lambda n, mu, phi: beta_tails(phi, n + 1, phi / (mu + phi)), COUNTED),
    "neg_binomial_2_log": Oracle(
        lambda n, eta, phi: neg_binomial_2(n, exp(eta), phi), None, [(n, float(log(m)), phi) for n, m, phi in COUNTED]
    ),
    "beta_neg_binomial": Oracle(
        beta_neg_binomial,
        summed(beta_neg_binomial),
        [(3, 2.0, 3.0, 4.0), (50, 1.5, 9.0, 2.0), (12, 0.5, 150.0, 90.5), (1, 60.0, 0.5, 30.0), (20, 3.0, 8e9, 2e9)],
    ),
    "yule_simon": Oracle(yule_simon, summed(yule_simon, 1), [(3, 1.5), (1, 0.01), (30, 12.0)]),
}
