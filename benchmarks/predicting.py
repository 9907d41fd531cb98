"""CPU seconds of each call after the fit, at a usual size and at ten times that, from Python and as a whole command.

The Python time is of a first call, so it includes compiling. The command starts from a saved fit.
"""

import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import polars as pl

import jigo

MIXED = "y ~ x + (x | g)"
SERIES = """data { int T; vector[T] y; } parameters { real a, b; real<lower=0> s; }
model { a ~ normal(0, 5); b ~ normal(0, 1); s ~ exponential(1); y[2:T] ~ normal(a + b * y[1:T - 1], s); }"""


def grouped(rows, generator):
    groups, x = np.arange(rows) // 10, generator.normal(size=rows)
    effects = generator.normal(size=(rows // 10, 2))[groups]
    y = 1 + effects[:, 0] + (2 + effects[:, 1]) * x + generator.normal(size=rows)
    return pl.DataFrame({"g": [f"g{group}" for group in groups], "x": x, "y": y})


def series(rows, generator):
    y = np.zeros(rows)
    for t in range(1, rows):
        y[t] = 1 + 0.7 * y[t - 1] + generator.normal()
    return {"y": y}


def seconds(call):
    start = time.process_time()
    str(call())
    return time.process_time() - start


def command_seconds(*words):
    before = os.times()
    subprocess.run([sys.executable, "-m", "jigo", *map(str, words)], capture_output=True, check=False)
    return sum(os.times()[2:4]) - sum(before[2:4])


def measure(rows, folder):
    generator, new, picture = np.random.default_rng(1), folder / "new.csv", folder / "curve.png"
    table = grouped(rows, generator)
    table.drop("y").with_columns(g="new " + pl.col("g")).write_csv(new)
    mixed, walk = (
        jigo.Model(formula=MIXED).fit(table, seed=1),
        jigo.Model(code=SERIES).fit(series(rows, generator), seed=1),
    )
    mixed.save(first := folder / f"mixed{rows}.nc")
    walk.save(second := folder / f"series{rows}.nc")
    calls = {
        "expected": (mixed.expected, "predict", first, "--expected"),
        "predict, new levels": (
            lambda: mixed.predict(new, new_levels=True),
            "predict",
            first,
            "--new",
            new,
            "--new-levels",
        ),
        "effect": (lambda: mixed.effect("x"), "effect", first, "--of", "x"),
        "plot(x=)": (lambda: mixed.plot(x="x", file=picture), "effect", first, "--of", "x", "--curve", picture),
        "kfold(10)": (mixed.kfold, "loo", first, "--kfold", 10),
        "forecast(14)": (lambda: walk.forecast(14), "forecast", second, "--steps", 14),
        "lfo(20)": (lambda: walk.lfo(20), "loo", second, "--lfo", 20),
    }
    for name, (call, *words) in calls.items():
        print(f"{rows:6,} rows  {name:20} {seconds(call):6.2f} s  command {command_seconds(*words):6.2f} s", flush=True)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as name:
        for count in (200, 2000):
            measure(count, Path(name))
