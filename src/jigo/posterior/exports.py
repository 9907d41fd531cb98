"""A fit's draws as tidy data frames, and as CmdStan's CSV files."""

from __future__ import annotations

import json
import re
from collections.abc import Iterable, Iterator
from pathlib import Path

import numpy as np

from jigo.messages import cmdstan as say
from jigo.messages.errors import StorageError
from jigo.posterior import stan_csv
from jigo.posterior.groups import stored_name
from jigo.posterior.posterior import Posterior
from jigo.posterior.variables import part
from jigo.posterior.writing import Content, File, as_path, write_atomically
from jigo.syntax.tree import Program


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


def write_cmdstan_csv(
    posterior: Posterior, program: Program, folder: File, model: str, names: Iterable[str] = ()
) -> list[Path]:
    """MODEL_1.csv and so on, one for each chain, each with the settings file that CmdStanPy 2 reads beside it."""
    columns = stan_csv.Columns(program, posterior.whole(names))
    directory, stem = as_path(folder), re.sub(r"\W", "_", model)
    paths = [directory / f"{stem}_{chain + 1}.csv" for chain in range(posterior.shape[0])]
    if (stale := directory / f"{stem}_{len(paths) + 1}.csv").exists():
        raise StorageError(say.STALE_CHAIN(file=stale))
    try:
        directory.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise StorageError(say.CANNOT_MAKE_FOLDER(folder=folder, reason=error.strerror)) from None
    files: dict[File, Content] = {}
    for chain, path in enumerate(paths):
        settings = _settings(posterior, chain, path)
        files[path] = _chain_file(posterior, columns, chain, stan_csv.opening(stem, settings))
        files[stan_csv.beside(path, "config")] = [json.dumps(stan_csv.config(stem, settings), indent=2).encode()]
    write_atomically(files)
    return paths


def _is_hamiltonian(posterior: Posterior) -> bool:
    return posterior.stats.tree_depth is not None


def _settings(posterior: Posterior, chain: int, path: Path) -> stan_csv.Settings:
    """Draws that no Hamiltonian sampler made are written as CmdStan's fixed_param sampler writes its own."""
    thin = posterior.settings.get("thin") or 1
    algorithm: stan_csv.Settings = {"value": "fixed_param"}
    if _is_hamiltonian(posterior):
        # A fit keeps no metric, and unit_e is the one that needs no numbers.
        engine = {"value": "nuts", "nuts": {"max_depth": posterior.settings.get("max_treedepth", 10)}}
        algorithm = {"value": "hmc", "hmc": {"engine": engine, "metric": {"value": "unit_e"}}}
    sample = {
        "num_samples": posterior.shape[1] * thin,
        "num_warmup": posterior.settings.get("iter_warmup", 1000),  # fixed_param states this default and ignores it
        "save_warmup": False,
        "thin": thin,
        "algorithm": algorithm,
    }
    return {
        "written_by": f"jigo ({posterior.method})",
        "method": {"value": "sample", "sample": sample},
        "id": chain + 1,
        "random": {"seed": posterior.seed},
        "output": {"file": path.name, "sig_figs": 17},
    }


def _chain_file(posterior: Posterior, columns: stan_csv.Columns, chain: int, opening: list[str]) -> Iterator[bytes]:
    length = posterior.shape[1]
    recorded = {name: values[chain] for name, values in posterior.stats.per_draw(posterior.shape).items()}
    statistics = stan_csv.sampler_columns(recorded, length, hamiltonian=_is_hamiltonian(posterior))
    draws = columns.table(statistics, {name: posterior.draws(name)[chain] for name in columns.variables}, length)
    adaptation = stan_csv.adaptation(statistics["stepsize__"].mean(), None) if _is_hamiltonian(posterior) else []
    # Readers need the times to find the end of the draws. They are zero, so that equal fits give equal files.
    yield from stan_csv.content([opening, draws.header, adaptation, draws, stan_csv.times(0, 0)], sig_figs=None)
