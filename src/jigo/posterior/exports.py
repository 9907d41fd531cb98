"""Draws as tidy data frames, and as CmdStan's CSV files."""

from __future__ import annotations

import itertools
import json
import math
import re
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from jigo.messages.errors import StorageError
from jigo.posterior.groups import stored_name
from jigo.posterior.posterior import Posterior
from jigo.posterior.variables import Variable, part
from jigo.posterior.writing import Content, File, as_path, write_atomically

_STAN_VERSION = {"stan_major_version": "2", "stan_minor_version": "37", "stan_patch_version": "0"}
_SAMPLER_COLUMNS = {
    "lp": "lp__",
    "acceptance": "accept_stat__",
    "step_size": "stepsize__",
    "tree_depth": "treedepth__",
    "steps": "n_leapfrog__",
    "divergent": "divergent__",
    "energy": "energy__",
}


def tidy_columns(posterior: Posterior, names: Iterable[str], *, long: bool) -> dict[str, np.ndarray]:
    """A row for each draw and a column for each element or, if `long`, a row for each element of each draw.

    Chains and draws count from 1.
    """
    chains, length = posterior.shape
    elements: dict[str, np.ndarray] = {}
    owners: dict[str, str] = {}
    for variable, index in posterior.select(names):
        labels = variable.element_names(index, labelled=True)
        if len(set(labels)) < len(labels):
            labels = variable.element_names(index)
        values = part(posterior.draws(variable.name), index)
        elements.update(zip(labels, values.reshape(chains * length, len(labels)).T, strict=True))
        owners.update(dict.fromkeys(labels, variable.name))
    chain, draw = np.indices((chains, length)).reshape(2, -1) + 1
    if not long:
        return {"chain": chain, "draw": draw} | {stored_name(name): values for name, values in elements.items()}
    return {
        "chain": np.tile(chain, len(elements)),
        "draw": np.tile(draw, len(elements)),
        "variable": np.repeat(np.array(list(owners.values()), dtype=object), len(chain)),
        "element": np.repeat(np.array(list(owners), dtype=object), len(chain)),
        "value": np.concatenate([np.zeros(0), *elements.values()]),
    }


def write_cmdstan_csv(posterior: Posterior, folder: File, model: str, names: Iterable[str] = ()) -> list[Path]:
    """MODEL_1.csv and so on, one for each chain, each with the settings file that CmdStanPy 2 reads beside it."""
    variables = posterior.whole(names)
    directory, stem = as_path(folder), re.sub(r"\W", "_", model)
    paths = [directory / f"{stem}_{chain + 1}.csv" for chain in range(posterior.shape[0])]
    if (stale := directory / f"{stem}_{len(paths) + 1}.csv").exists():
        raise StorageError(f"{stale} is from a fit with more chains, and would be read with these. Use another folder.")
    try:
        directory.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise StorageError(f"Cannot make the folder {folder}: {error.strerror}.") from None
    files: dict[File, Content] = {}
    for chain, path in enumerate(paths):
        settings = _settings(posterior, chain, path, stem)
        files[path] = _chain_file(posterior, variables, chain, settings)
        files[path.with_name(f"{path.stem}_config.json")] = [json.dumps(settings, indent=2).encode()]
    write_atomically(files)
    return paths


def _settings(posterior: Posterior, chain: int, path: Path, model: str) -> dict[str, Any]:
    """Draws that no Hamiltonian sampler made are written as CmdStan's fixed_param sampler writes its own."""
    thin = posterior.settings.get("thin") or 1
    sample = {
        "num_samples": posterior.shape[1] * thin,
        "num_warmup": posterior.settings.get("iter_warmup", 1000),  # fixed_param states this default and ignores it
        "save_warmup": 0,
        "thin": thin,
        "algorithm": "fixed_param",
    }
    if posterior.stats.tree_depth is not None:
        # CmdStan's format has no place for our metric, and unit_e is the one that needs no numbers.
        depth = posterior.settings.get("max_treedepth", 10)
        sample |= {"algorithm": "hmc", "engine": "nuts", "max_depth": depth, "metric": "unit_e"}
    return {
        **_STAN_VERSION,
        "model_name": model,
        "method": {"value": "sample", "sample": sample},
        "id": chain + 1,
        "random": {"seed": posterior.seed},
        "output": {"file": path.name, "sig_figs": 17},
    }


def _chain_file(posterior: Posterior, variables: Sequence[Variable], chain: int, settings: Any) -> Iterator[bytes]:
    import polars as pl

    length, sample = posterior.shape[1], settings["method"]["sample"]
    hamiltonian, recorded = sample["algorithm"] == "hmc", posterior.stats.per_draw(posterior.shape)
    statistics = list(_SAMPLER_COLUMNS)[: None if hamiltonian else 2]
    header = [_SAMPLER_COLUMNS[name] for name in statistics]
    columns = [recorded[name][chain] * 1 if name in recorded else np.zeros(length, dtype=int) for name in statistics]
    for variable in variables:
        # Stan's columns are column-major, and a tuple's slots follow a colon.
        indices = itertools.product(*(range(1, extent + 1) for extent in reversed(variable.shape)))
        header += [".".join([variable.name.replace(".", ":"), *map(str, reversed(index))]) for index in indices]
        columns += list(posterior.draws(variable.name)[chain].T.reshape(math.prod(variable.shape), length))
    comments: dict[str, Any] = {f"stan_version_{key.split('_')[1]}": value for key, value in _STAN_VERSION.items()}
    comments |= {"model": settings["model_name"], "written_by": f"jigo ({posterior.method})", "method": "sample"}
    comments |= {**sample, "id": chain + 1, "seed": posterior.seed}
    lines = [*(f"# {key} = {value}" for key, value in comments.items()), ",".join(header)]
    if hamiltonian:
        step = recorded["step_size"][chain].mean() if "step_size" in recorded else math.nan
        lines += ["# Adaptation terminated", f"# Step size = {step}", "# No free parameters for unit metric"]
    yield "".join(f"{line}\n" for line in lines).encode()
    yield pl.DataFrame(dict(zip(header, columns, strict=True))).write_csv(include_header=False).encode()
    # Readers need this block to find the end of the draws. Time is not recorded, so that equal fits give equal files.
    yield b"# \n#  Elapsed Time: 0 seconds (Warm-up)\n#                0 seconds (Sampling)\n"
    yield b"#                0 seconds (Total)\n# \n"
