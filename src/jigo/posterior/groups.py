"""A fit in ArviZ's groups, as plain arrays with named dimensions."""

from __future__ import annotations

from collections.abc import Collection, Iterable, Mapping, Sequence
from typing import Any

import numpy as np

from jigo.posterior.posterior import Posterior
from jigo.posterior.variables import PARAMETERS, Variable

# Each name's dimensions and values. A coordinate is its own dimension, as in xarray and netCDF.
Group = dict[str, tuple[tuple[str, ...], np.ndarray]]
SAMPLE = ("chain", "draw")
_STATISTICS = {"divergent": "diverging", "steps": "n_steps", "acceptance": "acceptance_rate"}


def stored_name(name: str) -> str:
    """A variable's name, with an underscore added if a dimension could have it."""
    stem, marked, axis = name.rstrip("_").rpartition("_dim_")
    return f"{name}_" if (marked and stem and axis.isdigit()) or name.rstrip("_") in SAMPLE else name


def group_of(variable: Variable) -> str:
    """Stan programs give their pointwise likelihood the name log_lik."""
    is_likelihood = variable.name == "log_lik" and variable.block != PARAMETERS and variable.shape
    return "log_likelihood" if is_likelihood else "posterior"


def make_groups(
    posterior: Posterior,
    data: Mapping[str, np.ndarray],
    variables: Iterable[Variable],
    extra: Mapping[str, Mapping[str, np.ndarray]] | None = None,
    observed: Collection[str] = (),
) -> dict[str, Group]:
    """`extra` adds groups of (chains, draws, *shape) arrays, such as log_likelihood, prior or posterior_predictive.

    The data named in `observed` is observed_data, and the rest is constant_data. Elements count from 1, as in Stan.
    """
    groups: dict[str, Group] = {}
    drawn: dict[str, dict[str, np.ndarray]] = {}
    for variable in variables:
        title = "prior" if posterior.method == "prior" else group_of(variable)
        drawn.setdefault(title, {})[variable.name] = posterior.draws(variable.name)
    if statistics := posterior.stats.per_draw(posterior.shape):
        drawn["sample_stats"] = {_STATISTICS.get(name, name): values for name, values in statistics.items()}
    for title, arrays in {**(extra or {}), **drawn}.items():
        for name, values in arrays.items():
            known = posterior.variables.get(name)
            labels = [known.axis_labels(axis) for axis in range(len(known.shape))] if known else []
            _add(groups.setdefault(title, {}), name, values, SAMPLE, labels)
    for name, values in data.items():
        _add(groups.setdefault("observed_data" if name in observed else "constant_data", {}), name, values, (), [])
    return groups


def _add(group: Group, name: str, values: np.ndarray, leading: tuple[str, ...], labels: Sequence[Any]) -> None:
    for dimension, length in zip(leading, values.shape, strict=False):
        group[dimension] = (dimension,), np.arange(length)
    own = tuple(f"{name}_dim_{axis}" for axis in range(values.ndim - len(leading)))
    for axis, (dimension, length) in enumerate(zip(own, values.shape[len(leading) :], strict=True)):
        named = labels[axis] if axis < len(labels) else None
        group[dimension] = (dimension,), np.array(named, dtype=object) if named else np.arange(1, length + 1)
    group[stored_name(name)] = (*leading, *own), values


def to_arviz(groups: Mapping[str, Group], attributes: Mapping[str, str], own: Collection[str]) -> Any:
    """An InferenceData where ArviZ 0.x is installed, and otherwise the DataTree that ArviZ 1.x works with.

    The caller may change its arrays, so they are copies, but for the `own` groups, which nothing else holds.
    """
    from importlib.util import find_spec

    import xarray

    datasets: dict[str, Any] = {
        title: xarray.Dataset(group, attrs=attributes).copy(deep=title not in own) for title, group in groups.items()
    }
    if find_spec("arviz"):
        import arviz

        if arviz.__version__.startswith("0."):
            return arviz.InferenceData(**datasets)
    return xarray.DataTree.from_dict(datasets)
