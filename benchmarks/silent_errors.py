"""How often a default fit is wrong with no warning: jigo against stanli, on the targets of awkward_targets.py.

stanli warns where Stan's diagnose does: a divergence, a tree at its limit, E-BFMI under 0.3, R-hat over 1.01, or an
ESS under 400. The run fails if jigo is silently wrong on a target more often than stanli (Fisher's test at 5%), over
half as often in all, or if it warns in more than 5% of the fits of an easy target.
"""

import argparse
import functools
import json
import sys
import time
from pathlib import Path

import numpy as np
from awkward_targets import TARGETS
from scipy import stats

import jigo
from jigo.posterior.convergence import convergence


@functools.cache
def compiled(code):
    return jigo.Model(code=code)


def jigo_fits(target, seeds, **options):
    """For each seed, the draws and whether the fit warned."""
    for seed in seeds:
        fit = compiled(target.code).fit(target.data, method="nuts", seed=seed, cores=1, **options)
        yield fit.draws("x"), bool(fit.warnings)


def stanli_fits(target, seeds):
    import stanli

    model = stanli.Model(stan_code=target.code, data={k: np.asarray(v).tolist() for k, v in target.data.items()})
    for seed in seeds:
        fit = model.sample(seed=seed, refresh=0, parallel_chains=1)
        draws, found = fit.draws(), convergence(fit.draws())
        is_unmixed = not (found.rhat.max() <= 1.01 and min(found.ess_bulk.min(), found.ess_tail.min()) >= 400)
        is_rough = np.any(fit.divergences) or np.any(fit.max_treedepth_hits) or np.min(fit.ebfmi()) < 0.3
        yield draws, bool(is_unmixed or is_rough)


def counts(target, fits):
    """The fits that are silently wrong, and those that warn."""
    verdicts = [(target.is_wrong(draws) and not warned, warned) for draws, warned in fits]
    return [int(total) for total in np.sum(verdicts, axis=0)]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seeds", type=int, default=40)
    parser.add_argument("--chains", type=int, default=4, help="of jigo's; they share 4,000 draws")
    parser.add_argument("--only", nargs="+", default=[""], help="parts of the targets' names")
    parser.add_argument("--keep", type=Path, help="a JSON file in which stanli's counts are kept between runs")
    args = parser.parse_args()
    kept = json.loads(args.keep.read_text(encoding="utf-8")) if args.keep and args.keep.exists() else {}
    seeds, totals, failed = range(1, args.seeds + 1), np.zeros(4, int), False
    print(f"{'target, dimensions':38}{'silently wrong':>16}{'warned':>16}\n{'':38}" + f"{'jigo':>8}{'stanli':>8}" * 2)
    for name, target in TARGETS.items():
        if not any(part in name for part in args.only):
            continue
        if (key := f"{name}; {args.seeds} seeds") not in kept:
            kept[key] = counts(target, stanli_fits(target, seeds))
            if args.keep:
                args.keep.write_text(json.dumps(kept), encoding="utf-8")
        started = time.process_time()
        ours, warned = counts(target, jigo_fits(target, seeds, chains=args.chains, draws=4000 // args.chains))
        row = ours, kept[key][0], warned, kept[key][1]
        table = [[wrong, args.seeds - wrong] for wrong in row[:2]]
        is_bad = stats.fisher_exact(table, "greater").pvalue < 0.05 or (target.is_sound and warned > args.seeds / 20)
        totals, failed = totals + row, failed or is_bad
        seconds = (time.process_time() - started) / args.seeds
        print(
            f"{name:38}" + "".join(f"{count:8}" for count in row) + f"{seconds:8.2f} s" + " FAILS" * int(is_bad),
            flush=True,
        )
    print(f"{'all':38}" + "".join(f"{count:8}" for count in totals))
    sys.exit(bool(failed or 2 * totals[0] > totals[1]))


if __name__ == "__main__":
    main()
