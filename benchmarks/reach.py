"""Which analyses answer, and which refuse, on each NAME.stan + NAME.json of a folder. Anything else is a fault."""

import argparse
import contextlib
import multiprocessing
import sys
import time
from collections import Counter
from pathlib import Path

import jigo

CALLS = ["loo", "lfo", "waic", "log_evidence", "predict", "priors", "sensitivity"]


def last_steps(fit):
    """`lfo` for the last two rows. The series' length is the largest size in the data that it accepts."""
    for size in sorted({int(value) for value in fit.data.values() if not value.ndim and value > 2}, reverse=True):
        with contextlib.suppress(jigo.UsageError):
            return fit.lfo(size - 2)
    return fit.lfo()


def outcomes(stan, calls, options):
    fit = jigo.Model(stan).fit(stan.with_suffix(".json"), seed=1, cores=1, **options)
    found = {}
    for call in calls:
        if call == "lfo" and found.get("loo", [""])[0] == "answers":
            continue
        start = time.process_time()
        try:
            str(last_steps(fit) if call == "lfo" else getattr(fit, call)())
            verdict, reason = "answers", ""
        except jigo.JigoError as error:
            verdict, reason = "refuses", " ".join(str(error).split())[:150]
        except Exception as error:
            verdict, reason = "FAULT", repr(error)[:150]
        found[call] = verdict, f"{time.process_time() - start:6.1f} s  {reason}"
    return found


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--only", nargs="+", metavar="NAME")
    parser.add_argument("--draws", type=int, default=500, help="for each chain, and as many to warm up")
    parser.add_argument("--short", action="store_true", help="one chain of short trees, and no extra sampling")
    parser.add_argument("--calls", nargs="+", default=CALLS, choices=CALLS, help="lfo is tried where loo refuses")
    parser.add_argument("--limit", type=float, default=300, help="seconds for one program")
    arguments, tally = parser.parse_args(), Counter()
    options = {"draws": arguments.draws, "iter_warmup": arguments.draws}
    options |= {"chains": 1, "max_treedepth": 3, "extra_gradients": 0} if arguments.short else {}
    for name in arguments.only or sorted(path.stem for path in arguments.folder.glob("*.stan")):
        with multiprocessing.get_context("spawn").Pool(1) as pool:
            task = pool.apply_async(outcomes, (arguments.folder / f"{name}.stan", arguments.calls, options))
            try:
                found = task.get(arguments.limit)
            except multiprocessing.TimeoutError:
                found = dict.fromkeys(arguments.calls, ("unfinished", ""))
        for call, (verdict, detail) in found.items():
            tally[call, verdict] += 1
            print(f"{name:60} {call:13} {verdict:10} {detail}", flush=True)
    for call in arguments.calls:
        print(call, {verdict: count for (own, verdict), count in tally.items() if own == call})
    return any(verdict == "FAULT" for _, verdict in tally)


if __name__ == "__main__":
    sys.exit(main())
