"""Hold the compiler against stanli, finite differences and its own unoptimised code, on generated programs.

python benchmarks/generated.py 0 10000     judges those seeds, and lists each that is not plain agreement
python benchmarks/generated.py --shrink 17  prints the smallest program found that fails as seed 17 does
"""

import argparse
import json
import os
import sys
import tempfile
from collections import Counter
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))

from generated.judge import AGREES, Judge
from generated.programs import generate
from generated.settings import setting_for


def survey(judge: Judge, seeds: range) -> bool:
    tally, sound = Counter[str](), True
    for done, seed in enumerate(seeds, 1):
        verdict = judge(generate(seed), setting_for(seed))
        tally[verdict.kind] += 1
        sound &= verdict.is_sound
        if verdict.kind != AGREES:
            print(f"{seed}: {verdict.kind}: {' '.join(verdict.detail.split())[:240]}", flush=True)
        if done % 250 == 0 or done == len(seeds):
            print(f"After {done}: {dict(tally.most_common())}", flush=True)
    return sound


def shrink(judge: Judge, seed: int) -> None:
    case, setting = generate(seed), setting_for(seed)
    first = judge(case, setting)
    if first.kind != AGREES:
        case.shrink(lambda smaller: judge(smaller, setting).signature == first.signature)
    print(
        seed,
        *judge(case, setting),
        case.code() + json.dumps(case.data(), default=lambda array: array.tolist()),
        sep="\n",
        flush=True,
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("seeds", type=int, nargs="+", help="the first and one past the last; or those to shrink")
    parser.add_argument("--shrink", action="store_true")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as os.environ["JIGO_CACHE_DIR"], Judge() as judge:
        if not arguments.shrink:
            sys.exit(not survey(judge, range(*arguments.seeds)))
        for seed in arguments.seeds:
            shrink(judge, seed)


if __name__ == "__main__":
    main()
