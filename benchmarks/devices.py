"""What each of the sampler's devices buys: the same fits with it switched off by JIGO_DISABLE, and with no remedies.

Speed is the least bulk or tail ESS for each CPU second on race_programs.py, as a share of that with every device on.
The counts are of the fits of awkward_targets.py that are wrong with no warning, and that warn.
"""

import argparse
import os
import time

os.environ["OPENBLAS_NUM_THREADS"] = "1"

import numpy as np
from awkward_targets import TARGETS
from race_programs import PROGRAMS
from silent_errors import compiled, counts, jigo_fits

from jigo.compiler.options import DEVICES
from jigo.posterior.convergence import convergence


def speed(code, data, seed):
    started = time.process_time()
    points = compiled(code).fit(data, method="nuts", seed=seed, cores=1, extra_gradients=0).posterior.unconstrained
    seconds, found = time.process_time() - started, convergence(points[..., :: -(-points.shape[2] // 100)])
    return min(found.ess_bulk.min(), found.ess_tail.min()) / seconds


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seeds", type=int, default=2)
    seeds, usual = range(1, parser.parse_args().seeds + 1), None
    for code, data in PROGRAMS.values():
        compiled(code).fit(data, method="nuts", seed=0, draws=10)
    print("| Off | Speed, geometric mean | Least | Silently wrong | Warned |\n|---|--:|--:|--:|--:|")
    for device in ("", *DEVICES):
        os.environ["JIGO_DISABLE"] = device
        speeds = np.array([np.median([speed(*program, seed) for seed in seeds]) for program in PROGRAMS.values()])
        usual = speeds if usual is None else usual
        tallies = [counts(target, jigo_fits(target, seeds, extra_gradients=0)) for target in TARGETS.values()]
        (wrong, warned), shares = np.sum(tallies, axis=0), speeds / usual
        mean = np.exp(np.log(shares).mean())
        print(
            f"| {f'`{device}`' if device else 'none'} | {mean:.2f} | {shares.min():.2f} | {wrong} | {warned} |",
            flush=True,
        )


if __name__ == "__main__":
    main()
