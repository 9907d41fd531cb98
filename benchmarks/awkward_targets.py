"""Targets on which a sampler can be wrong with no warning, each with an event whose probability is known."""

import math
from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from scipy import integrate, stats

# Component k has independent coordinates with sds `sd[k]`, stretched `along[k]` times along the diagonal.
MIXTURE = """
data { int D; int K; vector[K] w; array[K] vector[D] mu; array[K] vector[D] sd; vector[K] along; }
parameters { vector[D] x; }
model {
  vector[K] parts;
  for (k in 1:K) {
    vector[D] z = (x - mu[k]) ./ sd[k];
    parts[k] = log(w[k] / along[k]) - sum(log(sd[k])) - (dot_self(z) + square(sum(z)) / D * (along[k] ^ -2 - 1)) / 2;
  }
  target += log_sum_exp(parts);
}"""
STUDENT = "data { int D; real nu; } parameters { vector[D] x; } model { x ~ student_t(nu, 0, 1); }"
SPHERICAL_STUDENT = """data { int D; real nu; } parameters { vector[D] x; }
model { target += -(nu + D) / 2 * log1p(dot_self(x) / nu); }"""
BOUNDED_RIDGE = """data { real width; } parameters { vector<lower=0, upper=1>[2] x; }
model { target += -0.5 * square((x[1] + x[2] - 1) / width); }"""
BANANA = """data { real width; } parameters { vector[2] x; }
model { target += -0.5 * (square(x[1]) + square((x[2] - square(x[1])) / width)); }"""
PRODUCT = """data { real width; } parameters { vector[2] x; }
model { target += -0.5 * (dot_self(x) + square((x[1] * x[2] - 1) / width)); }"""
FUNNEL = """data { int D; } parameters { vector[D] x; }
model { target += -square(x[1]) / 18 - (D - 1) * x[1] / 2 - dot_self(x[2:]) * exp(-x[1]) / 2; }"""
RING = """data { real width; } parameters { vector[2] x; }
model { target += -0.5 * square((sqrt(dot_self(x)) - 2) / width); }"""
PERIODIC = """data { int N; vector[N] t; vector[N] y; } parameters { vector<lower=0, upper=5>[1] x; }
model { y ~ normal(sin(2 * pi() * x[1] * t), 0.5); }"""
GAMMA = "data { int D; real shape; } parameters { vector<lower=0>[D] x; } model { x ~ gamma(shape, 1); }"


class Target(NamedTuple):
    """`event` takes rows of draws of x. A target that `is_sound` is easy, and no fit of it should warn."""

    code: str
    data: dict
    event: Callable[[np.ndarray], np.ndarray]
    probability: float
    is_sound: bool = False

    def is_wrong(self, draws: np.ndarray) -> bool:
        """Off by 0.15, or by a factor of three: six standard errors for an ESS of 400, or 2.5 at the rarest."""
        share, rarer = self.event(draws.reshape(-1, draws.shape[-1])).mean(), min(self.probability, 0.5)
        return bool(abs(share - self.probability) > 0.15 or (rarer < 0.2 and not rarer / 3 < share < 3 * rarer))


def mixture(dim, *components, direction=None, above=None, beyond=None, is_sound=False):
    """Components are (weight, mean, sd) or (weight, mean, sd, along). The event is about the projection u'x."""
    weights = np.array([component[0] for component in components], float)
    means, sds = (np.array([np.broadcast_to(c[k], dim) for c in components], float) for k in (1, 2))
    along = np.array([c[3] if len(c) > 3 else 1.0 for c in components])
    u = np.eye(dim)[0] if direction is None else np.full(dim, dim**-0.5)
    spreads = np.sqrt(np.square(sds * u).sum(1) + (sds @ u) ** 2 / dim * (along**2 - 1))
    projected = stats.norm(means @ u, spreads)
    data = {"D": dim, "K": len(weights), "w": weights, "mu": means, "sd": sds, "along": along}
    if beyond is None:
        return Target(MIXTURE, data, lambda x: x @ u > above, weights @ projected.sf(above), is_sound)
    probability = weights @ (projected.sf(beyond) + projected.cdf(-beyond))
    return Target(MIXTURE, data, lambda x: abs(x @ u) > beyond, probability, is_sound)


def first(dim, value):
    """A vector of ones but for its first element."""
    return np.r_[value, np.ones(dim - 1)]


def outer_share(code, data, law, share=0.05, is_sound=False):
    """The event that the first coordinate, whose law this is, is in its two tails of that share."""
    low, high = law.ppf([share / 2, 1 - share / 2])
    return Target(code, data, lambda x: (x[:, 0] < low) | (x[:, 0] > high), share, is_sound)


def bounded_ridge(width):
    def density(x):
        return stats.norm.cdf(x / width) - stats.norm.cdf((x - 1) / width)

    probability = integrate.quad(density, 0, 0.02)[0] / integrate.quad(density, 0, 0.5, points=[0.05])[0]
    return Target(BOUNDED_RIDGE, {"width": width}, lambda x: abs(x[:, 0] - 0.5) > 0.48, probability)


def periodic(frequency, span):
    random = np.random.default_rng(1)
    t = np.sort(random.uniform(0, span, 60))
    y = np.sin(2 * math.pi * frequency * t) + random.normal(0, 0.5, 60)
    grid = np.linspace(0, 5, 50_001)
    logs = -2 * np.square(y - np.sin(2 * math.pi * np.outer(grid, t))).sum(1)
    weights = np.exp(logs - logs.max())
    probability = weights[abs(grid - frequency) < 0.3 / span].sum() / weights.sum()
    return Target(PERIODIC, {"N": 60, "t": t, "y": y}, lambda x: abs(x[:, 0] - frequency) < 0.3 / span, probability)


TARGETS = {
    "gaussian, 1": mixture(1, (1, 3, 2), above=5, is_sound=True),
    "gaussian, 50": mixture(50, (1, 0, np.geomspace(0.1, 10, 50)), beyond=0.2, is_sound=True),
    "correlated gaussian, 10": mixture(10, (1, 1, 0.1, 30), direction=1, above=8, is_sound=True),
    "skewed, 5": outer_share(GAMMA, {"D": 5, "shape": 1.0}, stats.gamma(1), is_sound=True),
    "t(5), 10": outer_share(STUDENT, {"D": 10, "nu": 5.0}, stats.t(5), is_sound=True),
    "spike of 1%, 2": mixture(2, (0.01, 0, 0.02), (0.99, 0, 1), beyond=1),
    "spike of 1%, 10": mixture(10, (0.01, 0, 0.05), (0.99, 0, 1), beyond=1),
    "spike of 50%, 5": mixture(5, (0.5, 0, 0.1), (0.5, 0, 1), beyond=0.5),
    "spike of 1% off centre, 20": mixture(20, (0.01, 0.3, 0.2), (0.99, 0, np.geomspace(2, 0.7, 20)), beyond=1),
    "spike of 5%, 50": mixture(50, (0.05, 0, 0.3), (0.95, 0, 1.5), beyond=1),
    "shoulder, 1": mixture(1, (0.95, 0, 1), (0.05, 0, 10), beyond=4),
    "shoulder in one coordinate, 3": mixture(3, (0.95, 0, 1), (0.05, 0, first(3, 10)), beyond=4),
    "wide shoulder in one coordinate, 20": mixture(20, (0.95, 0, 1), (0.05, 0, first(20, 50)), beyond=4),
    "oblique shoulder, 10": mixture(10, (0.93, 0, 1), (0.07, 0, 1, 15), direction=1, beyond=4),
    "shoulder all round, 5": mixture(5, (0.9, 0, 1), (0.1, 0, 8), beyond=4),
    "one-sided shoulder, 2": mixture(2, (0.93, 0, 1), (0.07, [10, 0], [6, 1]), above=4),
    "equal modes, 1": mixture(1, (0.5, -1.5, 0.1), (0.5, 1.5, 0.1), above=0),
    "equal modes, 3": mixture(3, (0.5, -1.5, 0.2), (0.5, 1.5, 0.2), above=0),
    "equal modes, 50": mixture(50, (0.5, -1, 0.7), (0.5, 1, 0.7), direction=1, above=0),
    "unequal modes, 2": mixture(2, (0.9, -1, 0.1), (0.1, 1, 0.3), above=0),
    "heavy mode with a small basin, 4": mixture(4, (0.2, -0.5, 0.3), (0.8, 1.6, 0.3), above=0.5),
    "narrow mode with a tiny basin, 3": mixture(3, (0.3, -1.5, 1), (0.7, 1.5, 0.1), above=1),
    "mode beyond the starts, 8": mixture(8, (0.7, -4, 1), (0.3, 4, 0.5), above=0),
    "three modes, 5": mixture(5, (0.2, -1.2, 0.15), (0.3, 0, 0.15), (0.5, 1.2, 0.15), above=0.6),
    "narrow ridge and wide mode, 20": mixture(20, (0.5, 1.5, 0.2, 10), (0.5, -1.5, 0.3), direction=1, above=-3),
    "periodic, 1": periodic(1.85, 100),
    "periodic near a bound, 1": periodic(0.4, 20),
    "bounded ridge, 2": bounded_ridge(0.02),
    "banana, 2": outer_share(BANANA, {"width": 0.3}, stats.norm()),
    "two curved ridges, 2": Target(PRODUCT, {"width": 0.1}, lambda x: x[:, 0] > 0, 0.5),
    "ring, 2": Target(RING, {"width": 0.1}, lambda x: x[:, 0] > 0, 0.5),
    "funnel, 5": Target(FUNNEL, {"D": 5}, lambda x: x[:, 0] < -4, stats.norm.cdf(-4 / 3)),
    "cauchy, 3": outer_share(STUDENT, {"D": 3, "nu": 1.0}, stats.t(1)),
    "spherical t(2), 10": outer_share(SPHERICAL_STUDENT, {"D": 10, "nu": 2.0}, stats.t(2)),
    "very skewed, 2": outer_share(GAMMA, {"D": 2, "shape": 0.1}, stats.gamma(0.1), share=0.1),
}
