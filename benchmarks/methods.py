"""`variational` against CmdStan's ADVI, and `metropolis` against PyMC's Metropolis, on ten posteriordb posteriors.

    python benchmarks/methods.py POSTERIORS REFERENCES [--cmdstan FOLDER] [--pymc PYTHON] [--seeds 5]

POSTERIORS holds NAME.stan and NAME.json, and REFERENCES holds posteriordb's reference draws as NAME.json. FOLDER holds
the programs as CmdStan built them, and PYTHON is an interpreter that has PyMC. Times are CPU seconds with no
compilation, and each figure is a median over seeds. An error is the root mean square, over the parameters, of the
distance from the reference mean in reference standard deviations. ESS is the least bulk ESS of any parameter.
"""

import argparse
import json
import resource
import subprocess
import tempfile
import time
from pathlib import Path

import numpy as np
from threadpoolctl import threadpool_limits

import jigo
from jigo.posterior.convergence import convergence

NAMES = (
    "arK-arK",
    "diamonds-diamonds",
    "earnings-logearn_interaction",
    "eight_schools-eight_schools_noncentered",
    "gp_pois_regr-gp_pois_regr",
    "kidiq-kidscore_momiq",
    "low_dim_gauss_mix-low_dim_gauss_mix",
    "mesquite-logmesquite",
    "nes2000-nes",
    "sblrc-blr",
)


def error(means, reference):
    return np.sqrt(np.mean([((means(name) - draws.mean()) / draws.std()) ** 2 for name, draws in reference.items()]))


def timed_fit(model, data, method, seed):
    """As for CmdStan, the time covers reading the data and making every variable's draws."""
    start = time.process_time()
    fit = model.fit(data, method=method, seed=seed, cores=1, progress=False)
    for name in fit:
        fit.draws(name)
    return fit, time.process_time() - start


def our_variational(model, data, reference, seed):
    fit, seconds = timed_fit(model, data, "variational", seed)
    return seconds, error(lambda name: fit.draws(name).mean(), reference)


def cmdstan_advi(program, data, reference, seed, algorithm):
    """NaN where ADVI fails."""
    with tempfile.TemporaryDirectory() as folder:
        out, before = Path(folder) / "draws.csv", resource.getrusage(resource.RUSAGE_CHILDREN)
        words = f"variational algorithm={algorithm} random seed={seed}".split()
        done = subprocess.run([program, *words, "data", f"file={data}", "output", f"file={out}"], capture_output=True)
        after = resource.getrusage(resource.RUSAGE_CHILDREN)
        if done.returncode:
            return np.nan, np.nan
        header, _, *rows = (line.split(",") for line in out.read_text().splitlines() if not line.startswith("#"))
    means = dict(zip(header, np.array(rows, float).mean(axis=0), strict=True))
    seconds = after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime
    return seconds, error(lambda name: means[name.replace("[", ".").rstrip("]")], reference)


def our_metropolis(model, data, seed):
    fit, seconds = timed_fit(model, data, "metropolis", seed)
    return min(fit.posterior.convergence(one.name).ess_bulk.min() for one in fit.density.parameters) / seconds


def pymc_metropolis(python, name, data):
    with tempfile.TemporaryDirectory() as folder:
        out = Path(folder) / "draws.npz"
        subprocess.run([python, Path(__file__).with_name("methods_pymc.py"), name, data, out], check=True)
        result = np.load(out)
        return convergence(result["draws"]).ess_bulk.min() / result["seconds"]


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("posteriors", type=Path)
    parser.add_argument("references", type=Path)
    parser.add_argument("--cmdstan", type=Path)
    parser.add_argument("--pymc")
    parser.add_argument("--seeds", type=int, default=5)
    arguments = parser.parse_args()
    seeds = range(1, arguments.seeds + 1)
    for name in NAMES:
        model, data = jigo.Model(arguments.posteriors / f"{name}.stan"), arguments.posteriors / f"{name}.json"
        line = f"{name:40}"
        if arguments.cmdstan:
            chains = json.loads((arguments.references / f"{name}.json").read_text())
            reference = {key: np.concatenate([chain[key] for chain in chains]) for key in chains[0]}
            our_variational(model, data, reference, 0)
            seconds, wrong = np.median([our_variational(model, data, reference, seed) for seed in seeds], axis=0)
            line += f" jigo {seconds:.4f} s, error {wrong:.3f}"
            for algorithm in ("meanfield", "fullrank"):
                runs = np.array([cmdstan_advi(arguments.cmdstan / name, data, reference, k, algorithm) for k in seeds])
                finished = runs[~np.isnan(runs[:, 0])]
                theirs, wrong = np.median(finished, axis=0) if len(finished) else runs[0]
                line += f" | ADVI {algorithm} {theirs:.3f} s ({theirs / seconds:.1f}x), error {wrong:.3f}"
                line += f", {len(runs) - len(finished)} failed" * (len(finished) < len(runs))
        if arguments.pymc:
            our_metropolis(model, data, 0)
            ours = np.median([our_metropolis(model, data, seed) for seed in seeds])
            theirs = pymc_metropolis(arguments.pymc, name, data)
            line += f" ESS/s: jigo {ours:,.0f}, PyMC {theirs:,.1f} ({ours / theirs:,.0f}x)"
        print(line, flush=True)


if __name__ == "__main__":
    with threadpool_limits(1):
        main()
