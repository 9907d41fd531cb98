"""Crossed effects against lme4: the CPU time and peak memory of a process that fits them on one core.

    python benchmarks/crossed.py [--rscript Rscript]

The first row is lme4's InstEval. The others are simulated, with as many students and lecturers for each rating.
"""

import argparse
import os
import shlex
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
import polars as pl

FORMULA = "y ~ service + (1 | s) + (1 | d) + (1 | dept)"
OURS = f"""import sys, jigo
fit = jigo.Model(formula="{FORMULA}").fit(sys.argv[1], seed=1, cores=1)
assert not fit.warnings, fit.warnings"""
THEIRS = f"suppressMessages(library(lme4)); invisible(lmer({FORMULA}, read.csv(commandArgs(TRUE)[1])))"
EXPORT = "write.csv(lme4::InstEval, commandArgs(TRUE)[1], row.names = FALSE)"


def simulated(times):
    generator = np.random.default_rng(times)
    rows, students, lecturers = 73_421 * times, 2_972 * times, 1_128 * times
    s, d, service = (generator.integers(count, size=rows) for count in (students, lecturers, 2))
    effects = [generator.normal(0, sd, count) for sd, count in ((0.3, students), (0.5, lecturers), (0.1, 14))]
    y = 3 - 0.1 * service + effects[0][s] + effects[1][d] + effects[2][d % 14] + generator.normal(0, 1.2, rows)
    return pl.DataFrame({"y": y, "service": service, "s": s, "d": d, "dept": d % 14})


def measured(command):
    process = subprocess.Popen(command, env=os.environ | {"OPENBLAS_NUM_THREADS": "1", "OMP_NUM_THREADS": "1"})
    _, status, usage = os.wait4(process.pid, 0)
    assert status == 0
    return f"{usage.ru_utime + usage.ru_stime:.1f} s, {usage.ru_maxrss * 1024 / 1e6:,.0f} MB"


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rscript", type=shlex.split, default=["Rscript"])
    rscript = parser.parse_args().rscript
    with tempfile.TemporaryDirectory() as folder:
        table = Path(folder, "ratings.csv")
        ours, theirs = [sys.executable, "-c", OURS, table], [*rscript, "-e", THEIRS, table]
        subprocess.run([*rscript, "-e", EXPORT, table], check=True)
        measured(ours)  # what is compiled once for a machine
        print(f"InstEval: jigo {measured(ours)}; lmer {measured(theirs)}", flush=True)
        for times in (1, 3, 10):
            simulated(times).write_csv(table)
            print(f"{times} times its size: jigo {measured(ours)}", flush=True)


if __name__ == "__main__":
    main()
