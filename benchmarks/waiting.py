"""The wait for a first answer, by the clock.

    python benchmarks/waiting.py [FOLDER]

It times whole processes that print the mean and HDI of examples/rating.stan. With a folder of NAME.stan + NAME.json
pairs, it also gives the median time from source to first gradient, with none of them in the cache.
"""

import os
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

RATING = Path(__file__).parents[1] / "examples" / "rating.stan"
OURS = [Path(sys.executable).with_name("jigo"), "fit", RATING, "N=100", "K=13", "--method", "nuts", "--seed", "1"]
THEIRS = f"""
import arviz, stanli
model = stanli.Model(stan_file={str(RATING)!r}, data={{"N": 100, "K": 13}})
draws = model.sample(seed=1, refresh=0).draws("pi").ravel()
print(draws.mean(), arviz.hdi(draws, 0.95))
"""


def seconds(work, *arguments):
    start = time.perf_counter()
    work(*arguments)
    return time.perf_counter() - start


def run(command):
    subprocess.run(command, check=True, capture_output=True)


def first_gradient(stan):
    import jigo

    density = jigo.Model(stan).bind(stan.with_suffix(".json"))
    density.log_densities([[0.1] * density.dim], gradients=True)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as os.environ["JIGO_CACHE_DIR"]:
        print(f"jigo, first use on a machine  {seconds(run, OURS):.2f} s")
        for name, command in (("jigo", OURS), ("stanli and ArviZ", [sys.executable, "-c", THEIRS])):
            print(f"{name:29} {statistics.median(seconds(run, command) for _ in range(7)):.2f} s")
        for folder in sys.argv[1:]:
            times = [seconds(first_gradient, stan) for stan in sorted(Path(folder).glob("*.stan"))]
            print(f"source to first gradient: median {statistics.median(times):.3f} s, most {max(times):.2f} s")
