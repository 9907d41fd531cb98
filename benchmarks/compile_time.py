"""The CPU time to compile and bind a loop over a thousand and over a million observations, with an empty cache."""

import os
import tempfile
import time
from unittest import mock

import numpy as np

import jigo
from jigo.compiler.pipeline import compile_staged

CODE = """
data { int N; int J; vector[N] x; array[N] int g; array[N] int y; }
parameters { vector[J] a; real b; }
model {
  a ~ normal(0, 1);
  for (n in 1:N) y[n] ~ bernoulli_logit(a[g[n]] + b * x[n]);
}
"""


def measure(rows: int) -> tuple[float, float]:
    random, spent = np.random.default_rng(1), []
    data = {"J": 20, "x": random.normal(size=rows), "g": random.integers(1, 21, rows), "y": random.integers(0, 2, rows)}

    def timed(*arguments, **options):
        start = time.process_time()
        staged = compile_staged(*arguments, **options)
        spent.append(time.process_time() - start)
        return staged

    with (
        tempfile.TemporaryDirectory() as os.environ["JIGO_CACHE_DIR"],
        mock.patch("jigo.model.compiled.compile_staged", timed),
    ):
        start = time.process_time()
        jigo.Model(code=CODE).bind(data | {"N": rows})
        return sum(spent), time.process_time() - start


if __name__ == "__main__":
    for rows in (10**3, 10**6):
        compiling, binding = np.median([measure(rows) for _ in range(5)], axis=0)
        print(f"{rows:>9,} observations: compiling {compiling:.3f} s, all of bind {binding:.3f} s")
