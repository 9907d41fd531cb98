"""The methods that evaluate a program at given points: `generate_quantities`, `log_prob` and `diagnose`."""

from __future__ import annotations

import time
from pathlib import Path

import numpy as np

from jigo.cmdstan.reading import bracketed, read_csv, read_values
from jigo.cmdstan.run import Run
from jigo.inference.chains import stream
from jigo.inference.starts import initial_points
from jigo.lowering.recorded import UnconstrainRecorded
from jigo.messages import cmdstan as say
from jigo.messages.errors import DataError, UsageError
from jigo.model.density import Density
from jigo.model.given import unconstrain
from jigo.posterior import GENERATED, PARAMETERS
from jigo.posterior.stan_csv import Draws, Floats, Header

# A recorded value may move by this share of itself, or of 1, when its constraint is restored. It allows for files
# with as few as three significant digits.
_ROUNDING = 0.02


def generate_quantities(run: Run) -> int:
    columns = run.columns(GENERATED)
    if not columns.names:
        raise UsageError(say.NOTHING_TO_GENERATE)
    chains = []
    for chain_id, file in zip(run.ids, run.files("fitted_params"), strict=True):
        started = time.perf_counter()
        draws = run.draws({}, recorded_points(run, file), chain_id, columns)
        seconds = f" Elapsed Time: {time.perf_counter() - started:.3f} seconds (Generated Quantities)"
        chains.append((draws.header, draws, ["", seconds, ""]))
    run.write(chains)
    return 0


def log_prob(run: Run) -> int:
    if bool(run.arguments["unconstrained_params"]) == bool(run.arguments["constrained_params"]):
        raise UsageError(say.ONE_SCALE)
    if run.arguments["constrained_params"]:
        points = given_points(run, *run.files("constrained_params"))
    else:
        points = _unconstrained_points(run.density.dim, *run.files("unconstrained_params"))
    density = with_jacobian(run)
    rows = np.array([np.append(*density.log_density_gradient(point)) for point in points])
    header = Header(["lp__", *(f"g_{name}" for name in _coordinate_names(run))])
    run.write([(header, Draws(header, [False] * len(header.names), rows))])
    return 0


def diagnose(run: Run) -> int:
    """The gradient at the initial values, beside central differences."""
    density, step = run.density, run.arguments.real("epsilon")
    (point,) = initial_points(density, run.inits(), [stream(run.seed(run.ids[0]), 0)])
    value, gradient = density.log_density_gradient(point)
    lines = [
        "",
        f" Log probability={value:g}",
        "",
        " param idx           value           model     finite diff           error",
    ]
    errors = np.empty(density.dim)
    for k in range(density.dim):
        move = np.where(np.arange(density.dim) == k, step, 0)
        above, below = density.log_densities(np.array([point + move, point - move])).tolist()
        difference = (above - below) / (2 * step)
        errors[k] = gradient[k] - difference
        lines.append(f"{k:10}{point[k]:16g}{gradient[k]:16g}{difference:16g}{errors[k]:16g}")
    print("TEST GRADIENT MODE", *lines, sep="\n")
    run.write([[lines]])
    return 0 if (abs(errors) <= run.arguments.real("error")).all() else 1


def with_jacobian(run: Run) -> Density:
    """The density with or without the Jacobian of the constraints, as the argument `jacobian` asks."""
    return run.density.weighted([1.0] * len(run.density.model.terms), jacobian=run.arguments.real("jacobian"))


def given_points(run: Run, file: Path) -> Floats:
    """The unconstrained points for the draws in a CSV file, or for the one value of each parameter in another."""
    if file.suffix.lower() == ".csv":
        return recorded_points(run, file)
    values = run.parameter_values(file)
    for output in run.density.parameters:
        if output.size and output.declaration.name not in values:
            raise DataError(say.NO_COLUMN(file=file, name=output.declaration.name))
    return unconstrain(run.density, values)[None]


def recorded_points(run: Run, file: Path) -> Floats:
    """The unconstrained point for each row of a Stan CSV file."""
    density, columns = run.density, run.columns(PARAMETERS)
    stated = read_csv(file)
    recorded = stated.columns(columns.names)
    if not len(recorded):
        raise DataError(say.NO_DRAWS(file=file))
    expected = set(columns.names)
    roots = {name.partition(".")[0] for name in expected}
    if extra := [name for name in stated.names if name not in expected and name.partition(".")[0] in roots]:
        raise DataError(say.EXTRA_COLUMN(file=file, name=bracketed(extra[0])))
    row_major = recorded[:, np.argsort(columns.positions)]
    points = density.run(density.prepare(UnconstrainRecorded), row_major, density.dim).out
    if len(density.order):
        points = points[:, np.argsort(density.order)]
    restored = columns.table({}, density.constrain(points, transformed=False), len(points)).rows
    if len(faults := np.argwhere(~np.isclose(restored, recorded, _ROUNDING, _ROUNDING))):
        # One bad element spoils its whole vector, or row, so only the variable can be named.
        names = density.names(~np.isfinite(points[faults[0, 0]])) or bracketed(columns.names[faults[0, 1]])
        raise DataError(say.BREAKS_CONSTRAINT(file=file, row=faults[0, 0] + 1, names=names))
    return points


def _unconstrained_points(dim: int, file: Path) -> Floats:
    try:
        points = np.array(read_values(file).get("params_r"), float, ndmin=2)
    except (TypeError, ValueError):
        raise DataError(say.BAD_PARAMS_R(file=file, dim=dim)) from None
    if points.shape[1:] != (dim,) or np.isnan(points).any():
        raise DataError(say.BAD_PARAMS_R(file=file, dim=dim))
    return points


def _coordinate_names(run: Run) -> list[str]:
    """An element's own name where it has a coordinate of its own; otherwise its variable's, and a count."""
    columns = run.columns(PARAMETERS)
    elements = iter([columns.names[column] for column in np.argsort(columns.positions)])
    names = np.empty(run.density.dim, object)
    for output in run.density.parameters:
        own = [next(elements) for _ in range(output.size)]
        if output.free_size == output.size and output.constraint != "cholesky_factor_cov":
            names[output.places.ravel()] = own
        else:
            names[output.free] = [f"{output.name.replace('.', ':')}.{k + 1}" for k in range(output.free_size)]
    return list(names)
