"""Time and peak memory of one chain of a logistic regression on 10^5 to 10^7 rows, on one core and on all."""

import multiprocessing
import resource
import time

import numpy as np

import jigo

CODE = """data { int N; matrix[N, 4] X; array[N] int y; } parameters { real a; vector[4] b; }
model { b ~ normal(0, 2); y ~ bernoulli_logit(a + X * b); }"""


def measure(rows, cores):
    generator = np.random.default_rng(1)
    X = generator.normal(size=(rows, 4))
    y = generator.binomial(1, 1 / (1 + np.exp(-X @ [0.5, -0.3, 0.2, 0])))
    start = time.perf_counter()
    fit = jigo.Model(code=CODE).fit({"X": X, "y": y}, chains=1, draws=100, seed=1, cores=cores)
    each = 1e3 * (time.perf_counter() - start) / fit.posterior.details["gradients"]
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1e3
    return each, peak, (X.nbytes + y.nbytes) / 1e6, fit.draws("b").tobytes()


if __name__ == "__main__":
    for rows in (10**5, 10**6, 10**7):
        with multiprocessing.get_context("spawn").Pool(1, maxtasksperchild=1) as pool:
            one, many = (pool.apply(measure, (rows, cores)) for cores in (1, None))
        times = f"{one[0]:.2f} ms a gradient on one core, {many[0]:.2f} ms on all"
        print(
            f"{rows:>10,} rows: {times}; data {one[2]:.0f} MB, peak {many[1]:.0f} MB; same draws: {one[3] == many[3]}"
        )
