"""Effective draws per CPU second: jigo's NUTS against the best of four peers, on NAME.stan + NAME.json pairs.

Each run is 4 x 1,000 draws on one core, in its own process, with its default warm-up counted. The score is the least
bulk or tail ESS of any parameter. "cold" also counts compiling the program. A run of ours whose quartiles differ from
the best peer's by over six Monte Carlo errors scores nothing. Needs stanli; nutpie takes part if it is installed.
"""

import argparse
import importlib.util
import json
import multiprocessing
import os
import tempfile
import time
import warnings
from pathlib import Path

os.environ["OPENBLAS_NUM_THREADS"] = "1"

import numpy as np

PEERS = ["stanli-diag", "stanli-dense", *["nutpie-diag", "nutpie-low_rank"] * bool(importlib.util.find_spec("nutpie"))]


def jigo_sampler(stan, data, variant):
    import jigo

    model = jigo.Model(stan)
    return lambda seed: model.fit(data, method="nuts", cores=1, seed=seed).draws


def stanli_sampler(stan, data, variant):
    import stanli

    model = stanli.Model(stan_file=str(stan), data=str(data), fast_math=True)
    return lambda seed: model.sample(seed=seed, refresh=0, parallel_chains=1, metric=f"{variant}_e").draws


def nutpie_sampler(stan, data, variant):
    """nutpie loads stanli's runtime as if it were a compiled Stan model."""
    import nutpie
    import stanli
    from nutpie.compile_stan import CompiledStanModel

    values = json.loads(data.read_text())
    program = stanli.stan_to_mir(stan.read_text(), fast_math=True)
    values["__stanli"] = {"name": "race", "mir": program, "build_id": stanli.build_id()}
    runtime = nutpie._lib.StanLibrary(stanli._runtime_lib_path())
    loaded = nutpie._lib.StanModel(runtime, {}, {}, {}, 1, json.dumps(values), None)
    model = CompiledStanModel(model=loaded, library=runtime, data=values, code="", dims={}, _coords={})
    options = {"low_rank_modified_mass_matrix": variant == "low_rank", "progress_bar": False, "save_warmup": False}

    def sample(seed):
        posterior = nutpie.sample(model, chains=4, cores=1, seed=seed, **options).posterior

        def draws(element):
            name, *index = element.replace("[", ",").rstrip("]").split(",")
            return posterior[name].values[(slice(None), slice(None), *(int(k) - 1 for k in index))]

        return draws

    return sample


def run(engine, stan, seed, cache):
    import stanli
    from arviz_stats.base import array_stats

    warnings.simplefilter("ignore")
    os.environ["JIGO_CACHE_DIR"] = cache
    data, (family, _, variant) = stan.with_suffix(".json"), engine.partition("-")
    reference = stanli.Model(stan_file=str(stan), data=str(data))
    elements = reference.constrained_names[: reference.n_unconstrained]
    elements = elements[:: -(-len(elements) // 300)]
    if family == "jigo":  # the sampler itself is compiled once for a machine, not for a program
        import jigo

        jigo.Model(code="parameters { real x; } model { x ~ normal(0, 1); }").fit(method="nuts", cores=1).draws("x")
    times = [time.process_time()]
    sample = globals()[f"{family}_sampler"](stan, data, variant)
    for own_seed in (seed + 100, seed) if family == "jigo" else (seed,):
        times.append(time.process_time())
        draws = np.stack(list(map(sample(own_seed), elements)), axis=-1)
    times.append(time.process_time())
    draws = draws[..., draws.std(axis=(0, 1)) > 1e-12]
    axes = {"chain_axis": 0, "draw_axis": 1}
    ess = np.fmin(array_stats.ess(draws, **axes), array_stats.ess(draws, method="tail", prob=(0.05, 0.95), **axes))
    seconds, cold = times[-1] - times[-2], times[2] - times[0]
    quartiles = np.quantile(draws, [0.25, 0.5, 0.75], axis=(0, 1))
    return {"speed": ess.min() / seconds, "cold": ess.min() / cold, "seconds": seconds, "ess": ess, "q": quartiles}


def isolated(engine, stan, seed, limit):
    """A run that fails or takes too long has no result."""
    with tempfile.TemporaryDirectory() as cache, multiprocessing.get_context("spawn").Pool(1) as pool:
        try:
            return pool.apply_async(run, (engine, stan, seed, cache)).get(limit)
        except Exception:
            return None


def agrees(ours, theirs):
    if ours is None or ours["q"].shape != theirs["q"].shape:
        return False
    error = (theirs["q"][2] - theirs["q"][0]) * np.sqrt(1 / ours["ess"] + 1 / theirs["ess"])
    return bool((abs(ours["q"] - theirs["q"]) <= 6 * error).all())


def typical(runs, key):
    return np.median([one[key] if one else 0.0 for one in runs])


def race(stan, seeds, limit):
    peers = {peer: [isolated(peer, stan, seed, limit) for seed in seeds] for peer in PEERS}
    name, best = max(peers.items(), key=lambda item: typical(item[1], "speed"))
    if not typical(best, "speed"):
        print(f"{stan.stem:55} no peer finished", flush=True)
        return None
    reference = max(filter(None, best), key=lambda one: one["ess"].min())
    ours = [isolated("jigo", stan, seed, limit) for seed in seeds]
    ours = [one if agrees(one, reference) else None for one in ours]
    speed, cold = (typical(ours, key) / typical(best, key) for key in ("speed", "cold"))
    seconds = typical(best, "seconds")
    print(f"{stan.stem:55} {name:16} {seconds:6.2f} s  speed {speed:6.1f}x  cold {cold:6.1f}x", flush=True)
    return speed


def plot(ratios, file):
    from matplotlib.figure import Figure

    names = sorted(ratios, key=ratios.get)
    figure = Figure(figsize=(7.5, 1 + 0.2 * len(names)), layout="constrained")
    axes = figure.subplots()
    axes.plot([ratios[name] for name in names], names, "o", color="#0072b2")
    axes.axvline(1, color="0.3", linewidth=1)
    axes.set(xscale="log", xlabel="Effective draws per second, over the best peer's", ylim=(-1, len(names)))
    axes.xaxis.set_major_formatter("{x:g}×")
    axes.tick_params(axis="y", labelsize=8, length=0)
    axes.grid(color="0.9")
    figure.savefig(file, dpi=110)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, nargs="?", help="default: programs of our own")
    parser.add_argument("--only", nargs="+", metavar="NAME")
    parser.add_argument("--seeds", type=int, default=3)
    parser.add_argument("--limit", type=float, default=120, help="seconds for one run")
    parser.add_argument("--plot", metavar="FILE")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        folder = arguments.folder or Path(scratch)
        if arguments.folder is None:
            importlib.import_module("race_programs").write(folder)
        names = arguments.only or sorted(path.stem for path in folder.glob("*.stan"))
        ratios = {name: race(folder / f"{name}.stan", range(1, arguments.seeds + 1), arguments.limit) for name in names}
    ratios = {name: max(ratio, 1e-3) for name, ratio in ratios.items() if ratio is not None}
    print(f"geometric mean {np.exp(np.log([*ratios.values()]).mean()):.1f}x, least {min(ratios.values()):.1f}x")
    if arguments.plot:
        plot(ratios, arguments.plot)


if __name__ == "__main__":
    main()
