"""Programs of our own for the race, each with simulated data."""

import json

import numpy as np

rng = np.random.default_rng(1)
X = rng.normal(size=(2000, 8)) + rng.normal(size=(2000, 1))
GROUP = rng.integers(0, 60, 2000)
MEAN = X @ np.linspace(-0.4, 0.4, 8)
EFFECT = rng.normal(0, 0.7, 60)[GROUP]
ROWS = "int N; int K; matrix[N, K] X;"
TABLE = {"N": 2000, "K": 8, "X": X}


def _coin(logits):
    return rng.binomial(1, 1 / (1 + np.exp(-logits)))


def _autoregression(length):
    values = np.zeros(length)
    for t in range(1, length):
        values[t] = 0.7 * values[t - 1] + rng.standard_t(5)
    return values


PROGRAMS = {
    "linear": (
        f"""data {{ {ROWS} vector[N] y; }}
        parameters {{ real a; vector[K] b; real<lower=0> s; }}
        model {{ b ~ normal(0, 2); s ~ exponential(1); y ~ normal(a + X * b, s); }}""",
        {**TABLE, "y": rng.normal(MEAN)},
    ),
    "logistic": (
        f"""data {{ {ROWS} array[N] int y; }}
        parameters {{ real a; vector[K] b; }}
        model {{ b ~ normal(0, 2); y ~ bernoulli_logit(a + X * b); }}""",
        {**TABLE, "y": _coin(MEAN)},
    ),
    "counts-by-group": (
        """data { int N; int J; array[N] int g; vector[N] x; array[N] int y; }
        parameters { real mu; real b; real<lower=0> tau; vector[J] a; }
        model { tau ~ normal(0, 1); a ~ normal(mu, tau); y ~ poisson_log(a[g] + b * x); }""",
        {"N": 2000, "J": 60, "g": GROUP + 1, "x": X[:, 0], "y": rng.poisson(np.exp(EFFECT + 0.2 * X[:, 0]))},
    ),
    "mixture": (
        """data { int N; vector[N] y; }
        parameters { ordered[2] mu; vector<lower=0>[2] s; real<lower=0, upper=1> w; }
        model {
          mu ~ normal(0, 5); s ~ normal(0, 2);
          for (v in y) target += log_mix(w, normal_lpdf(v | mu[1], s[1]), normal_lpdf(v | mu[2], s[2]));
        }""",
        {"N": 500, "y": rng.normal(rng.choice([-2, 2], 500))},
    ),
    "robust-series": (
        """data { int T; vector[T] y; }
        parameters { real<lower=-1, upper=1> rho; real<lower=0> s; real<lower=1> nu; }
        model { nu ~ gamma(2, 0.1); for (t in 2:T) y[t] ~ student_t(nu, rho * y[t - 1], s); }""",
        {"T": 400, "y": _autoregression(400)},
    ),
    "items": (
        """data { int P; int Q; array[P, Q] int y; }
        parameters { vector[P] skill; vector[Q] difficulty; }
        model {
          skill ~ normal(0, 1); difficulty ~ normal(0, 2);
          for (p in 1:P) y[p] ~ bernoulli_logit(skill[p] - difficulty);
        }""",
        {"P": 150, "Q": 20, "y": _coin(rng.normal(size=(150, 1)) - rng.normal(size=20))},
    ),
    "local-trend": (
        """data { int T; vector[T] y; }
        parameters { vector[T] level; vector[T] slope; vector<lower=0>[3] s; }
        model {
          s ~ normal(0, 5);
          slope[2:] ~ normal(slope[:T - 1], s[1]);
          level[2:] ~ normal(level[:T - 1] + slope[:T - 1], s[2]);
          y ~ normal(level, s[3]);
        }""",
        {"T": 120, "y": rng.normal((rng.normal(0, 0.2, 120).cumsum() + rng.normal(size=120)).cumsum(), 3)},
    ),
    "volatility": (
        """data { int T; vector[T] y; }
        parameters { real mu; real<lower=0, upper=1> phi; real<lower=0> s; vector[T] h; }
        model {
          mu ~ normal(0, 2); s ~ normal(0, 1);
          h[1] ~ normal(mu, s / sqrt(1 - phi^2));
          h[2:] ~ normal(mu + phi * (h[:T - 1] - mu), s);
          y ~ normal(0, exp(h / 2));
        }""",
        {"T": 400, "y": rng.normal(0, np.exp(_autoregression(400) / 4))},
    ),
}


def write(folder):
    for name, (code, data) in PROGRAMS.items():
        (folder / f"{name}.stan").write_text(code)
        (folder / f"{name}.json").write_text(json.dumps(data, default=np.ndarray.tolist))
