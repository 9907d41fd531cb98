"""From Stan source to a LOO table: jigo beside stanli with ArviZ, in CPU time.

    python benchmarks/loo.py

Each run is a new process that has never seen the model, and takes 4 chains of 1,000 draws on one core. Only the peer's
program has a `log_lik`, which it needs. The two sides take turns, their elpds must agree, and the median is shown.
jigo's cache holds only what any earlier fit leaves, which is its grammar and its sampler; with --first it is empty.
"""

import argparse
import json
import os
import statistics
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np

# Each prints the CPU time from the start of the process, the part of it that follows the imports, and the elpd.
OURS = """
import time, json, jigo, jigo.api.comparing, jigo.inference.nuts
start = time.process_time()
table = jigo.Model("plain.stan").fit("data.json", method="nuts", seed={seed}, cores=1).loo()
str(table)
print(json.dumps([time.process_time(), time.process_time() - start, table.elpd]))
"""
EARLIER = '''
import jigo
model = jigo.Model(code="""parameters { real m; real<lower=0> t; vector[3] x; }
    model { m ~ normal(0, 1); t ~ normal(0, 1); x ~ normal(m, t); [1, 2, 4] ~ normal(x, 1); }""")
str(model.fit(method="nuts", cores=1))
'''
PEER = """
import time, json, arviz, stanli
start = time.process_time()
model = stanli.Model(stan_file="pointwise.stan", data="data.json", fast_math=True)
fit = model.sample(seed={seed}, refresh=0, parallel_chains=1)
groups = {{"posterior": {{"b": fit.draws("b")}}, "log_likelihood": {{"y": fit.draws("log_lik")}}}}
table = arviz.loo(arviz.from_dict(**groups) if arviz.__version__.startswith("0.") else arviz.from_dict(groups))
str(table)
elpd = float(getattr(table, "elpd", None) or table.elpd_loo)
print(json.dumps([time.process_time(), time.process_time() - start, elpd]))
"""
PROGRAM = """
data {{ int N; int K; int J; matrix[N, K] X; array[N] int g; {outcome} y; }}
parameters {{ vector[K] b; {parameters} }}
model {{ b ~ normal(0, 2); {priors} y ~ {family}({mean}{scale}); }}
"""
POINTWISE = """generated quantities {{
  vector[N] log_lik;
  {{ vector[N] mean = {mean}; for (n in 1:N) log_lik[n] = {family}_{suffix}(y[n] | mean[n]{scale}); }}
}}"""
NORMAL = {"outcome": "vector[N]", "family": "normal", "suffix": "lpdf", "scale": ", s", "mean": "X * b"}
SCALE = {"parameters": "real<lower=0> s;", "priors": "s ~ normal(0, 2);"}
LOGISTIC = {"outcome": "array[N] int", "family": "bernoulli_logit", "suffix": "lpmf", "scale": "", "mean": "X * b"}
GROUPS = {
    "parameters": "real<lower=0> s; real<lower=0> tau; vector[J] z;",
    "priors": "s ~ normal(0, 2); tau ~ normal(0, 2); z ~ std_normal();",
    "mean": "X * b + tau * z[g]",
}
CASES = {
    "Linear regression, 100 rows": (100, NORMAL | SCALE),
    "Linear regression, 1,000 rows": (1000, NORMAL | SCALE),
    "Varying intercepts, 1,000 rows in 50 groups": (1000, NORMAL | GROUPS),
    "Logistic regression, 3,000 rows": (3000, LOGISTIC | {"parameters": "", "priors": ""}),
}


def write_case(folder, rows, parts):
    rng = np.random.default_rng(rows)
    x, groups = np.c_[np.ones(rows), rng.normal(size=(rows, 3))], rng.integers(50, size=rows)
    mean = x @ [0.5, 1, -0.5, 0] + ("[g]" in parts["mean"]) * rng.normal(0, 0.5, 50)[groups]
    y = mean + rng.normal(size=rows) if parts["family"] == "normal" else (mean > rng.logistic(size=rows)).astype(int)
    data = {"N": rows, "K": 4, "J": 50, "X": x.tolist(), "g": (groups + 1).tolist(), "y": y.tolist()}
    (folder / "data.json").write_text(json.dumps(data))
    (folder / "plain.stan").write_text(PROGRAM.format(**parts))
    (folder / "pointwise.stan").write_text((PROGRAM + POINTWISE).format(**parts))


def run(script, folder, seed, first):
    with tempfile.TemporaryDirectory() as cache:
        environment = os.environ | {"OPENBLAS_NUM_THREADS": "1", "JIGO_CACHE_DIR": cache}
        if script is OURS and not first:
            subprocess.run([sys.executable, "-c", EARLIER], env=environment, check=True)
        command = [sys.executable, "-c", script.format(seed=seed)]
        done = subprocess.run(command, cwd=folder, env=environment, capture_output=True, text=True, check=True)
    return json.loads(done.stdout.splitlines()[-1])


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--repeats", type=int, default=3)
    parser.add_argument("--first", action="store_true", help="time the very first use on a machine")
    arguments = parser.parse_args()
    print("| Model | jigo | stanli with ArviZ | Ratio | Ratio without imports |\n|---|--:|--:|--:|--:|")
    for title, (rows, parts) in CASES.items():
        with tempfile.TemporaryDirectory() as folder:
            write_case(Path(folder), rows, parts)
            runs = [
                [run(script, folder, seed, arguments.first) for script in (OURS, PEER)]
                for seed in range(1, 1 + arguments.repeats)
            ]
        ours, peer = (
            [statistics.median(column) for column in zip(*side, strict=True)] for side in zip(*runs, strict=True)
        )
        assert abs(ours[2] - peer[2]) < 1, f"{title}: the elpds are {ours[2]} and {peer[2]}"
        print(
            f"| {title} | {ours[0]:.2f} s | {peer[0]:.2f} s | {peer[0] / ours[0]:.1f}× | {peer[1] / ours[1]:.1f}× |",
            flush=True,
        )


if __name__ == "__main__":
    main()
