"""Which analyses answer, and which refuse, on each NAME.stan + NAME.json of a folder. Anything else is a fault."""

import argparse
import multiprocessing
import sys
import time
from collections import Counter
from pathlib import Path

import jigo

CALLS = ["loo", "waic", "log_evidence", "predict", "priors", "sensitivity"]


def outcomes(stan, draws):
    fit = jigo.Model(stan).fit(stan.with_suffix(".json"), seed=1, cores=1, draws=draws, iter_warmup=draws)
    found = {}
    for call in CALLS:
        start = time.process_time()
        try:
            str(getattr(fit, call)())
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
    parser.add_argument("--limit", type=float, default=300, help="seconds for one program")
    arguments, tally = parser.parse_args(), Counter()
    for name in arguments.only or sorted(path.stem for path in arguments.folder.glob("*.stan")):
        with multiprocessing.get_context("spawn").Pool(1) as pool:
            task = pool.apply_async(outcomes, (arguments.folder / f"{name}.stan", arguments.draws))
            try:
                found = task.get(arguments.limit)
            except multiprocessing.TimeoutError:
                found = dict.fromkeys(CALLS, ("unfinished", ""))
        for call, (verdict, detail) in found.items():
            tally[call, verdict] += 1
            print(f"{name:60} {call:13} {verdict:10} {detail}", flush=True)
    for call in CALLS:
        print(call, {verdict: count for (own, verdict), count in tally.items() if own == call})
    return any(verdict == "FAULT" for _, verdict in tally)


if __name__ == "__main__":
    sys.exit(main())
