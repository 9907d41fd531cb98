"""Simulation-based calibration of the programs in calibration/, and of samplers that are wrong on purpose.

    python benchmarks/calibrate.py [--simulations 1000] [--seed 1] [--cores 1] [NAME ...]

It prints rows for docs/calibration.md, and fails if a right method fails or a wrong one passes.
"""

import argparse
import sys
import time
from pathlib import Path

import numpy as np

import jigo
from jigo.api.calibration import calibrate
from jigo.inference.nuts import sample
from jigo.inference.outputs import posterior_from


def line(count):
    return np.linspace(-1.5, 1.5, count)


GROUPS = np.repeat(np.arange(1, 7), [1, 2, 3, 5, 8, 11])
STUDIES = {
    "proportion": ("exact", {"N": 12}),
    "regression": ("exact", {"X": np.vander(line(8), 3)}),
    "categories": ("exact", {"N": 10}),
    "dose_response": ("quadrature", {"x": line(12)}),
    "cauchy_location": ("quadrature", {"N": 3}),
    "schools": ("nuts", {"error": [1, 2, 4, 6, 9, 12, 15, 18]}),
    "varying_slopes": ("nuts", {"g": GROUPS, "x": np.sin(np.arange(30.0))}),
    "volatility": ("nuts", {"N": 20}),
    "nested": ("nuts", {"batch": np.arange(16) // 4 + 1, "cask": np.arange(16) // 2 + 1}),
    "crossed_counts": ("nuts", {"row": np.arange(30) % 6 + 1, "column": np.arange(30) // 6 + 1}),
    "crossed_ratings": ("nuts", {"row": np.arange(1400) % 70 + 1, "column": np.arange(1400) ** 2 % 997 % 60 + 1}),
    "horseshoe": ("nuts", {"X": np.sin(np.outer(np.arange(1, 21), np.arange(1, 7)))}),
    "process": ("nuts", {"x": 2 * line(10)}),
    "long_process": ("nuts", {"x": 2 * line(24)}),
    "trend": ("nuts", {"N": 15}),
    "beta_rates": ("nuts", {"n": [5, 10, 10, 20, 20, 40, 80, 160]}),
    "gamma_rates": ("nuts", {"hours": [0.5, 1, 2, 2, 5, 10, 20, 50]}),
    "ratings": ("nuts", {"x": line(30)}),
    "mixture": ("nuts", {"N": 30}),
    "labelled_mixture": ("nuts", {"N": 20}),
    "hidden_markov": ("nuts", {"T": 20}),
    "groups": ("gibbs", {"g": GROUPS}),
    "failure_rates": ("gibbs", {"hours": [0.2, 0.5, 1, 2, 5, 20]}),
}


def distorted(density, seed, shift, scale):
    points = sample(density, seed=seed, cores=1, draws=250).unconstrained
    mean, sd = points.mean(axis=(0, 1)), points.std(axis=(0, 1))
    return posterior_from(density, "nuts", mean + scale * (points - mean) + shift * sd, seed=seed)


def reweighted(density, seed, likelihood, jacobian):
    weights = [*np.ones(len(density.model.terms) - 1), likelihood]
    return sample(density.weighted(weights, jacobian), seed=seed, cores=1, draws=250)


# Each is run on `ratings`, whose last term is its likelihood.
WRONG = {
    "shifted by 0.15 sd": lambda density, seed: distorted(density, seed, 0.15, 1),
    "15% too narrow": lambda density, seed: distorted(density, seed, 0, 0.85),
    "no Jacobian": lambda density, seed: reweighted(density, seed, 1, 0),
    "ignores the data": lambda density, seed: reweighted(density, seed, 0, 1),
}


def run(name, **settings):
    program = name if name in STUDIES else "ratings"
    model, (method, data) = jigo.Model(Path(__file__).parent / "calibration" / f"{program}.stan"), STUDIES[program]
    if name in WRONG:
        return calibrate(model, data, WRONG[name], **settings)
    return model.calibrate(data, method=method, **settings)


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("names", nargs="*", default=[*STUDIES, *WRONG])
    parser.add_argument("--simulations", type=int, default=1000)
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--cores", type=int, default=1)
    settings, surprises = vars(parser.parse_args()), 0
    print("| Study | Method | Quantities | Least p-value | Fails at | Fits with warnings | CPU seconds | Verdict |")
    print("|---" * 8 + "|")
    for name in settings.pop("names"):
        start = time.process_time()
        result = run(name, **settings)
        faults = ", ".join(f"{row['quantity']} {row['verdict']}" for row in result if row["quantity"] in result.failed)
        lost = f"; {result.facts['failures']} fits failed" * bool(result.facts["failures"])
        cells = [name, ", ".join(result.facts["methods"]), len(result), f"{result['p_value'].min():.2g}"]
        cells += [f"{result.facts['threshold']:.1g}", result.facts["warned"], f"{time.process_time() - start:.0f}"]
        print("| " + " | ".join(map(str, [*cells, (faults or "passes") + lost])) + " |", flush=True)
        surprises += result.passed == (name in WRONG)
    return bool(surprises)


if __name__ == "__main__":
    sys.exit(main())
