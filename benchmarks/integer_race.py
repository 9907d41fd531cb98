"""Six classic models with integer parameters: effective samples per CPU second, against JAGS and NumPyro.

Run as `python benchmarks/integer_race.py --jags PATH --numpyro PYTHON [NAME ...]`, where PYTHON has numpyro and funsor.
Each program runs four chains on one core with its usual settings: ours and NumPyro 1,000 draws after their own warm-up,
and JAGS 5,000 after 1,000. The time includes warm-up. Ours and NumPyro's leave out compilation, and JAGS's leaves out
its start and the building of its graph. ESS is the least bulk or tail ESS of any real parameter. The data is simulated.
"""

import argparse
import json
import resource
import subprocess
import tempfile
import time
from pathlib import Path

import numpy as np

import jigo
from jigo.posterior.convergence import convergence

generator = np.random.default_rng(1)


def mixture():
    return {"N": 1000, "K": 3, "y": generator.normal(generator.choice([-3.0, 0, 3], 1000, p=[0.3, 0.5, 0.2]), 1)}


def hidden_markov():
    states = generator.integers(3, size=500)[np.maximum.accumulate(np.arange(500) * (generator.random(500) < 0.2))]
    return {"N": 500, "K": 3, "y": generator.normal(3 * states - 3.0, 1)}


def change_point():
    return {"N": 112, "y": generator.poisson(np.where(np.arange(112) < 40, 3.1, 0.9))}


def occupancy():
    x = generator.normal(size=300)
    occupied = generator.random(300) < 1 / (1 + np.exp(-0.3 - x))
    return {"N": 300, "J": 4, "x": x, "y": generator.binomial(1, 0.35 * occupied[:, None], (300, 4))}


def capture_recapture():
    alive = np.cumprod(np.c_[np.ones(300), generator.random((300, 6)) < 0.75], axis=1)
    return {"N": 300, "T": 7, "y": np.c_[np.ones(300, int), generator.binomial(1, 0.5 * alive[:, 1:])]}


def unknown_counts():
    x = generator.normal(size=100)
    counts = generator.poisson(np.exp(1.2 + 0.5 * x))
    return {"N": 100, "J": 4, "K": 50, "x": x, "y": generator.binomial(counts[:, None], 0.4, (100, 4))}


# For each: its data, the real parameters, our program, JAGS's, and JAGS's initial values.
MODELS = {
    "mixture": (
        mixture,
        ("w", "mu", "sigma"),
        """data { int N, K; vector[N] y; }
        parameters { simplex[K] w; ordered[K] mu; real<lower=0> sigma; array[N] int<lower=1, upper=K> z; }
        model { mu ~ normal(0, 10); sigma ~ exponential(1); z ~ categorical(w); y ~ normal(mu[z], sigma); }""",
        """for (k in 1:K) { free[k] ~ dnorm(0, 0.01); ones[k] <- 1 }
        mu <- sort(free); w ~ ddirch(ones); sigma ~ dexp(1); tau <- pow(sigma, -2)
        for (n in 1:N) { z[n] ~ dcat(w); y[n] ~ dnorm(free[z[n]], tau) }""",
        lambda data: {"free": np.array([-2.0, 0, 2])},
    ),
    "hidden_markov": (
        hidden_markov,
        ("G", "mu", "sigma"),
        """data { int N, K; vector[N] y; }
        parameters { array[K] simplex[K] G; ordered[K] mu; real<lower=0> sigma; array[N] int<lower=1, upper=K> z; }
        model {
          mu ~ normal(0, 10); sigma ~ exponential(1);
          for (t in 2:N) z[t] ~ categorical(G[z[t - 1]]);
          y ~ normal(mu[z], sigma);
        }""",
        """for (k in 1:K) { free[k] ~ dnorm(0, 0.01); ones[k] <- 1; G[k, 1:K] ~ ddirch(ones) }
        mu <- sort(free); sigma ~ dexp(1); tau <- pow(sigma, -2); z[1] ~ dcat(ones)
        for (t in 2:N) { z[t] ~ dcat(G[z[t - 1], 1:K]) }
        for (t in 1:N) { y[t] ~ dnorm(free[z[t]], tau) }""",
        lambda data: {"free": np.array([-2.0, 0, 2]), "z": np.digitize(data["y"], [-1.5, 1.5]) + 1},
    ),
    "change_point": (
        change_point,
        ("early", "late"),
        """data { int N; array[N] int y; } parameters { real<lower=0> early, late; int<lower=1, upper=N> s; }
        model {
          early ~ exponential(1); late ~ exponential(1);
          for (t in 1:N) y[t] ~ poisson(t < s ? early : late);
        }""",
        """early ~ dexp(1); late ~ dexp(1); s ~ dcat(ones)
        for (t in 1:N) { ones[t] <- 1; y[t] ~ dpois(ifelse(t < s, early, late)) }""",
        lambda data: {},
    ),
    "occupancy": (
        occupancy,
        ("a", "b", "p"),
        """data { int N, J; vector[N] x; array[N, J] int y; }
        parameters { real a, b; real<lower=0, upper=1> p; array[N] int<lower=0, upper=1> z; }
        model {
          a ~ normal(0, 2); b ~ normal(0, 2); z ~ bernoulli_logit(a + b * x);
          for (n in 1:N) y[n] ~ bernoulli(z[n] * p);
        }""",
        """a ~ dnorm(0, 0.25); b ~ dnorm(0, 0.25); p ~ dbeta(1, 1)
        for (n in 1:N) { z[n] ~ dbern(ilogit(a + b * x[n])); for (j in 1:J) { y[n, j] ~ dbern(z[n] * p) } }""",
        lambda data: {"z": np.ones(data["N"], int)},
    ),
    "capture_recapture": (
        capture_recapture,
        ("phi", "p"),
        """data { int N, T; array[N, T] int y; }
        parameters { vector<lower=0, upper=1>[T - 1] phi; real<lower=0, upper=1> p;
          array[N, T] int<lower=0, upper=1> z; }
        model {
          for (n in 1:N) {
            z[n, 1] ~ bernoulli(1);
            for (t in 2:T) { z[n, t] ~ bernoulli(phi[t - 1] * z[n, t - 1]); y[n, t] ~ bernoulli(p * z[n, t]); }
          }
        }""",
        """p ~ dbeta(1, 1); for (t in 1:(T - 1)) { phi[t] ~ dbeta(1, 1) }
        for (n in 1:N) {
          z[n, 1] ~ dbern(1)
          for (t in 2:T) { z[n, t] ~ dbern(phi[t - 1] * z[n, t - 1]); y[n, t] ~ dbern(p * z[n, t]) }
        }""",
        lambda data: {"z": np.ones((data["N"], data["T"]), int)},
    ),
    "unknown_counts": (
        unknown_counts,
        ("a", "b", "p"),
        """data { int N, J, K; vector[N] x; array[N, J] int y; }
        parameters { real a, b; real<lower=0, upper=1> p; array[N] int<lower=0, upper=K> count; }
        model {
          a ~ normal(0, 2); b ~ normal(0, 2); count ~ poisson_log(a + b * x);
          for (n in 1:N) y[n] ~ binomial(count[n], p);
        }""",
        """a ~ dnorm(0, 0.25); b ~ dnorm(0, 0.25); p ~ dbeta(1, 1)
        for (n in 1:N) { count[n] ~ dpois(exp(a + b * x[n])); for (j in 1:J) { y[n, j] ~ dbin(p, count[n]) } }""",
        lambda data: {"count": data["y"].max(axis=1) + 1},
    ),
}


def ours(name, data):
    _, names, code, _, _ = MODELS[name]
    model, runs = jigo.Model(code=code), []
    for seed in range(4):
        start = time.process_time()
        fit = model.fit(data, seed=seed, cores=1)
        draws = np.concatenate([fit.draws(name).reshape(4, 1000, -1) for name in names], axis=2)
        runs.append((draws, time.process_time() - start))
    return sorted(runs[1:], key=lambda run: speed(*run))[1]


def dump(values):
    """In R's format, whose arrays run by columns."""
    lines = []
    for name, value in values.items():
        array = np.asarray(value)
        numbers = f"c({', '.join(map(repr, array.ravel('F').tolist()))})"
        lines.append(f"`{name}` <- " + (f"structure({numbers}, .Dim=c{array.shape})" if array.ndim > 1 else numbers))
    return "\n".join(lines) + "\n"


def child_seconds(command, folder):
    before = resource.getrusage(resource.RUSAGE_CHILDREN)
    subprocess.run(command, cwd=folder, check=True, stdout=subprocess.DEVNULL)
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    return after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime


def jags(name, data, program, folder):
    _, names, _, code, inits = MODELS[name]
    (folder / "model.bug").write_text(f"model {{\n{code}\n}}")
    (folder / "data.R").write_text(dump(data))
    (folder / "inits.R").write_text(dump(inits(data)))
    given = 'parameters in "inits.R"\n' if inits(data) else ""
    start = f'model in "model.bug"\ndata in "data.R"\ncompile, nchains(4)\n{given}initialize\n'
    monitors = "".join(f"monitor {name}\n" for name in names)
    (folder / "start").write_text(start + "exit\n")
    (folder / "run").write_text(f"{start}update 1000\n{monitors}update 5000\ncoda *\nexit\n")
    seconds = child_seconds([program, "run"], folder) - child_seconds([program, "start"], folder)
    chains = [np.loadtxt(folder / f"CODAchain{chain}.txt")[:, 1].reshape(-1, 5000).T for chain in range(1, 5)]
    return np.array(chains), seconds


def numpyro(name, data, python, folder):
    (folder / "data.json").write_text(json.dumps({key: np.asarray(value).tolist() for key, value in data.items()}))
    child_seconds([python, Path(__file__).with_name("integer_race_numpyro.py").resolve(), name], folder)
    with np.load(folder / "draws.npz") as saved:
        draws = [saved[key].reshape(4, 1000, -1) for key in MODELS[name][1]]
        return np.concatenate(draws, axis=2), float(saved["seconds"])


def speed(draws, seconds):
    found = convergence(draws)
    return min(found.ess_bulk.min(), found.ess_tail.min()) / seconds


if __name__ == "__main__":
    parser = argparse.ArgumentParser()
    parser.add_argument("names", nargs="*", default=list(MODELS))
    parser.add_argument("--jags")
    parser.add_argument("--numpyro")
    arguments, ratios = parser.parse_args(), []
    data_sets = {name: model[0]() for name, model in MODELS.items()}
    print("model | our seconds | ours | JAGS | NumPyro | ratio | largest gap of the means, in sds")
    for name in arguments.names:
        runs = [ours(name, data_sets[name])]
        for peer, program in ((jags, arguments.jags), (numpyro, arguments.numpyro)):
            with tempfile.TemporaryDirectory() as folder:
                runs += [peer(name, data_sets[name], program, Path(folder))] if program else []
        speeds = [speed(*run) for run in runs]
        means = np.sort([draws.mean(axis=(0, 1)) for draws, _ in runs])  # JAGS lists a matrix by columns
        gap = abs(means - means[0]).max() / runs[0][0].std(axis=(0, 1)).max()
        ratios.append(speeds[0] / max(speeds[1:], default=np.nan))
        figures = " | ".join(f"{value:,.0f}" for value in speeds)
        print(f"{name} | {runs[0][1]:.3f} | {figures} | {ratios[-1]:.1f} | {gap:.2f}", flush=True)
    print(f"geometric mean {np.exp(np.log(ratios).mean()):.1f}, least {min(ratios):.1f}")
