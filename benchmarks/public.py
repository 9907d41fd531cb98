"""Try other people's programs: bind each, compare it with stanli at three points, and run a very short fit.

A program NAME.stan takes its data from NAME.data.json, NAME.data.R or NAME.json beside it, if there is one.
"""

import argparse
import sys
from collections import Counter
from pathlib import Path

import numpy as np

sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))

from generated.child import Child

import jigo
from jigo.syntax.unparse import unparse

TOLERANCE = 1e-8


def bind(path: Path) -> tuple:
    files = [path.with_suffix(suffix) for suffix in (".data.json", ".data.R", ".json")]
    model, data = jigo.Model(path), next(filter(Path.exists, files), None)
    return model, data, model.bind(data, seed=1)


def modern_form(path: Path) -> tuple[str, dict]:
    model, _, density = bind(path)
    return unparse(model.compiled.program), {name: density.data[name] for name in density.data}


def reference(code: str, data: dict) -> list | str:
    import stanli

    model, random, points = stanli.Model(stan_code=code, data=data), np.random.default_rng(1), []
    for radius in (0.5,) * 6 + (2.0,) * 20:
        q = random.uniform(-radius, radius, model.n_unconstrained)
        try:
            value, gradient = model.log_prob_grad(q)
        except RuntimeError:
            continue
        points += [(q, value, gradient)] * bool(np.isfinite([value, *gradient]).all())
    return points[:3] or "no finite point"


def error(path: Path, points: list) -> float:
    """Stan drops constants, so log densities are compared by their differences."""
    qs, values, gradients = map(np.array, zip(*points, strict=True))
    ours, slopes = bind(path)[2].log_densities(qs, gradients=True)
    steep = abs(slopes - gradients).max(axis=1, initial=0) / (1 + abs(gradients).max(axis=1, initial=0))
    return float(np.max([np.ptp(ours - values) / (1 + abs(values).max()), *steep]))


def fit(path: Path) -> None:
    model, data, _ = bind(path)
    model.fit(data, method="nuts", chains=1, draws=10, iter_warmup=20, max_treedepth=3, seed=1, progress=False)


def verdict(path: Path, ours: Child, theirs: Child) -> tuple[str, object]:
    if isinstance(form := ours(modern_form, path), str):
        return "not bound", form
    if failure := ours(fit, path):
        return "not fitted", failure
    if isinstance(points := theirs(reference, *form), str):
        return "no reference", points
    found = ours(error, path, points)
    return "agrees" if isinstance(found, float) and found <= TOLERANCE else "differs", found


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("folder", type=Path)
    tally, ours, theirs = Counter[str](), Child(), Child()
    for path in sorted(parser.parse_args().folder.rglob("*.stan")):
        kind, detail = verdict(path, ours, theirs)
        tally[kind] += 1
        if kind != "agrees":
            print(f"{path}: {kind}: {' '.join(str(detail).split())[:200]}", flush=True)
    print(dict(tally.most_common()))


if __name__ == "__main__":
    main()
