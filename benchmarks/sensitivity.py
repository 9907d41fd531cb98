"""A sweep of 20 priors on a regression, against 20 refits with stanli. Figures are CPU seconds.

Both sides draw 4 x 1,000 and give the mean and 95% interval of every coefficient under every prior.
"""

import os
import tempfile
import time

os.environ |= {"OPENBLAS_NUM_THREADS": "1", "JIGO_CACHE_DIR": (CACHE := tempfile.TemporaryDirectory()).name}

import numpy as np
import stanli

import jigo

SCALES = np.geomspace(0.1, 10, 20)
HEAD = "data { int N; int K; matrix[N, K] X; real width; "
PROGRAMS = {
    "linear": HEAD
    + """vector[N] y; }
    parameters { real alpha; vector[K] beta; real<lower=0> sigma; }
    model { beta ~ normal(0, width); sigma ~ cauchy(0, 2.5); y ~ normal_id_glm(X, alpha, beta, sigma); }""",
    "logistic": HEAD
    + """array[N] int y; }
    parameters { real alpha; vector[K] beta; }
    model { beta ~ normal(0, width); y ~ bernoulli_logit_glm(X, alpha, beta); }""",
}


def simulated(kind, rows=1000, columns=5):
    rng = np.random.default_rng(1)
    X = rng.normal(size=(rows, columns))
    mean = 0.3 + X @ np.linspace(-0.5, 0.5, columns)
    y = rng.normal(mean, 1) if kind == "linear" else rng.binomial(1, 1 / (1 + np.exp(-mean)))
    return {"N": rows, "K": columns, "X": X.tolist(), "y": y.tolist(), "width": 1.0}


def timed(work):
    start = time.process_time()
    return work(), time.process_time() - start


def sweep(fit):
    return fit.sensitivity(priors={"beta": "normal(0, s)"}, sweep={"s": SCALES}, variables="beta")


def refits(code, data, metric):
    """The program is translated once."""
    translated, means = stanli.stan_to_mir(code, fast_math=True), []
    for seed, scale in enumerate(SCALES):
        model = stanli.Model(mir=translated, data=data | {"width": float(scale)}, fast_math=True)
        fit = model.sample(seed=seed, refresh=0, parallel_chains=1, metric=metric)
        draws = np.array([fit.draws(f"beta[{k + 1}]").ravel() for k in range(data["K"])])
        np.quantile(draws, [0.025, 0.975], axis=1)
        means.append(draws.mean(axis=1))
    return np.array(means)


def main():
    # Imports and the sampler's own code are paid for once on each machine, and are left out on both sides.
    warm = jigo.Model(code="parameters { vector[3] beta; } model { beta ~ cauchy(0, 1); 1 ~ normal(beta, 1); }")
    sweep(warm.fit(seed=1, method="nuts", cores=1))
    print("| Regression | Cold fit | Sweep | Refits in it | 20 stanli refits | Ratio | With the fit | Largest gap |")
    for kind, code in PROGRAMS.items():
        data = simulated(kind)
        fit, fitting = timed(lambda: jigo.Model(code=code).fit(data, seed=1, cores=1))
        result, sweeping = timed(lambda: sweep(fit))
        runs = [timed(lambda: refits(code, data, metric)) for metric in ("diag_e", "dense_e")]
        means, peer = min(runs, key=lambda run: run[1])
        ours, count = result.along("beta"), sum(one.method == "nuts" for one in result.answers[1:])
        gap = abs((ours["mean"] - means) / ours["sd"]).max()
        print(
            f"| {kind} | {fitting:.2f} | {sweeping:.3f} | {count} | {peer:.2f} | {peer / sweeping:.0f}× "
            f"| {peer / (fitting + sweeping):.0f}× | {gap:.2f} sd |"
        )


if __name__ == "__main__":
    main()
