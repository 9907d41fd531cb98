"""Integer parameters against the best sums written by hand: CPU time of a gradient and of a whole fit, at two sizes.

Run as `python benchmarks/integer_scaling.py [--gradients-only]`.
"""

import sys
import time

import numpy as np

import jigo

MIXTURE = """data { int N, K; vector[N] y; } parameters { simplex[K] w; ordered[K] mu; vector<lower=0>[K] sigma; %s }
model { mu ~ normal(0, 5); sigma ~ lognormal(0, 1); %s }"""
CHAIN = """data { int N, K; vector[N] y; } parameters { array[K] simplex[K] G; ordered[K] mu; real<lower=0> sigma; %s }
model { mu ~ normal(0, 5); sigma ~ lognormal(0, 1); %s }"""
CHANGE = """data { int N; vector[N] y; } parameters { real early, late; real<lower=0> sigma; %s }
model { early ~ normal(0, 5); late ~ normal(0, 5); sigma ~ lognormal(0, 1); %s }"""
LABELS = "array[N] int<lower=1, upper=K> z;"
# For each model: the larger size, the program with integers, and the sums by hand.
MODELS = {
    "mixture": (
        100_000,
        MIXTURE % (LABELS, "z ~ categorical(w); y ~ normal(mu[z], sigma[z]);"),
        MIXTURE
        % (
            "",
            """vector[K] log_w = log(w);
            for (n in 1:N) {
              vector[K] lp = log_w;
              for (k in 1:K) lp[k] += normal_lpdf(y[n] | mu[k], sigma[k]);
              target += log_sum_exp(lp);
            }""",
        ),
    ),
    "chain": (
        10_000,
        CHAIN % (LABELS, "for (t in 2:N) z[t] ~ categorical(G[z[t - 1]]); y ~ normal(mu[z], sigma);"),
        CHAIN
        % (
            "",
            """matrix[K, N] emitted; matrix[K, K] moves;
            for (k in 1:K) moves[k] = G[k]';
            for (t in 1:N) for (k in 1:K) emitted[k, t] = normal_lpdf(y[t] | mu[k], sigma);
            target += hmm_marginal(emitted, moves, rep_vector(1.0 / K, K));""",
        ),
        CHAIN
        % (
            "",
            """matrix[K, N] density; matrix[K, K] moves; vector[K] forward = rep_vector(1, K); vector[N] totals;
            for (k in 1:K) moves[:, k] = G[k];
            for (t in 1:N) for (k in 1:K) density[k, t] = exp(normal_lpdf(y[t] | mu[k], sigma));
            for (t in 1:N) {
              vector[K] joint = forward .* density[:, t];
              totals[t] = sum(joint);
              forward = moves * joint / totals[t];
            }
            target += log(totals);""",
        ),
    ),
    "change point": (
        10_000,
        CHANGE % ("int<lower=1, upper=N> s;", "for (t in 1:N) y[t] ~ normal(t < s ? early : late, sigma);"),
        CHANGE
        % (
            "",
            """vector[N] before, after;
            for (t in 1:N) {
              before[t] = normal_lpdf(y[t] | early, sigma);
              after[t] = normal_lpdf(y[t] | late, sigma);
            }
            vector[N] gain = before - after;
            target += sum(after) + log_sum_exp(cumulative_sum(gain) - gain);""",
        ),
    ),
}


def data_for(name, size):
    generator = np.random.default_rng(1)
    if name == "change point":
        return {"N": size, "y": generator.normal(size=size) + (np.arange(size) > 0.4 * size)}
    states = generator.integers(3, size=size)
    if name == "chain":
        states = states[np.maximum.accumulate(np.arange(size) * (generator.random(size) < 0.2))]
    return {"N": size, "K": 3, "y": generator.normal(3 * states - 3.0, 1)}


def seconds(action, repeats):
    action()  # compiles
    times = []
    for _ in range(repeats):
        start = time.process_time()
        action()
        times.append(time.process_time() - start)
    return min(times)


def measure(code, data):
    model = jigo.Model(code=code)
    density = model.bind(data)
    points = np.zeros((20, density.dim)) + 0.1
    gradient = seconds(lambda: density.log_densities(points, gradients=True), 7) / len(points)
    if "--gradients-only" in sys.argv:
        return gradient, np.nan
    start = time.process_time()
    for seed in (1, 2):
        assert not model.fit(data, seed=seed, cores=1).warnings
    return gradient, (time.process_time() - start) / 2


if __name__ == "__main__":
    print("model | size | gradient, µs | by hand | fit, s | by hand | ratio")
    for name, (largest, *programs) in MODELS.items():
        for size in (largest // 10, largest):
            ours, *by_hand = np.array([measure(code, data_for(name, size)) for code in programs])
            best = np.min(by_hand, axis=0)
            figures = (
                f"{1e6 * ours[0]:.0f} | {1e6 * best[0]:.0f} | {ours[1]:.2f} | {best[1]:.2f} | {ours[1] / best[1]:.2f}"
            )
            print(f"{name} | {size:,} | {figures}", flush=True)
