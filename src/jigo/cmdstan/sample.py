"""The method `sample`: jigo's NUTS, with CmdStan's progress lines and files."""

from __future__ import annotations

import math
import time
from typing import NamedTuple

import numpy as np

from jigo.cmdstan.console import SIGNATURE, localised
from jigo.cmdstan.metrics import read_metric, reported_metric, step_size_for
from jigo.cmdstan.run import Run
from jigo.inference import nuts
from jigo.inference.chains import stream
from jigo.inference.outputs import require_room
from jigo.inference.starts import Init, initial_points
from jigo.messages import cmdstan as say
from jigo.model.improper import refuse_unused_parameters
from jigo.posterior import stan_csv
from jigo.posterior.stan_csv import Floats

_LEAST_FOR_METRIC = 20  # as in Stan, a shorter warm-up leaves a given metric as it is


class Rows(NamedTuple):
    """The saved iterations of all chains, warm-up first: points (chains, rows, dim), and `SamplerStats` by field."""

    points: Floats
    stats: dict[str, np.ndarray]

    def then(self, later: Rows) -> Rows:
        stats = {field: np.hstack([self.stats[field], values]) for field, values in later.stats.items()}
        return Rows(np.concatenate([self.points, later.points], axis=1), stats)


class Progress:
    """The "Iteration:" lines. CmdStanR takes the last as proof of success, so it waits for `finish`."""

    def __init__(self, run: Run, warmup: int) -> None:
        self.warmup, self.total = warmup, warmup + run.arguments.integer("num_samples")
        self.prefixes = [f"Chain [{chain_id}] " for chain_id in run.ids] if len(run.ids) > 1 else [""]
        self.refresh, self.reached = run.arguments.integer("output.refresh"), 0

    def __call__(self, done: int, total: int) -> None:
        self._reach(min(self.total * done // max(total, 1), self.total - 1))

    def finish(self) -> None:
        self._reach(self.total)

    def _reach(self, iteration: int) -> None:
        for count in range(self.reached + 1, iteration + 1) if self.refresh else ():
            if count % self.refresh == 0 or count in (1, self.warmup + 1, self.total):
                share = f"{count:{len(str(self.total))}} / {self.total} [{100 * count // self.total:3}%]"
                for prefix in self.prefixes:
                    print(f"{prefix}Iteration: {share}  ({'Warmup' if count <= self.warmup else 'Sampling'})")
        self.reached = max(self.reached, iteration)


def sample(run: Run) -> int:
    arguments, thin = run.arguments, run.arguments.integer("thin")
    is_hamiltonian = arguments["algorithm"] == "hmc"
    warmup = arguments.integer("num_warmup") if is_hamiltonian else 0
    warmup_rows, kept_rows = math.ceil(warmup / thin), math.ceil(arguments.integer("num_samples") / thin)
    first_saved = 0 if arguments["save_warmup"] else warmup_rows
    progress, started = Progress(run, warmup), time.perf_counter()
    if run.ids[0] <= 1 and progress.refresh:
        print(localised(say.SAMPLED_BY(signature=SIGNATURE)))
    require_room(len(run.ids), warmup + kept_rows, run.density.dim)
    is_adapted = is_hamiltonian and warmup > 0 and bool(arguments["adapt.engaged"])
    keeps_metric = is_adapted and bool(arguments["metric_file"]) and warmup < _LEAST_FOR_METRIC
    given_metrics = _given_metrics(run) if is_hamiltonian else []
    if not (is_hamiltonian and run.density.dim):
        rows = _fixed(run, warmup_rows + kept_rows)
    elif keeps_metric:
        rows = _step_size_adapted(run, kept_rows, given_metrics, progress)
    elif is_adapted:
        if arguments["metric_file"]:
            print(localised(say.METRIC_REPLACED))
        rows = _adapted(run, kept_rows, progress)
    else:
        step_sizes = [arguments.real("stepsize")] * len(run.ids)
        rows = _unadapted(run, warmup_rows + kept_rows, given_metrics, step_sizes, run.inits(), progress)
    seconds = time.perf_counter() - started
    # The sampler does not time its phases, so they share the time as they share the gradients.
    steps = rows.stats["steps"].sum(axis=0)
    warmup_seconds = seconds * steps[:warmup_rows].sum() / max(steps.sum(), 1)
    times = stan_csv.times(warmup_seconds, seconds - warmup_seconds)

    chains, metric_files = [], {}
    for chain, (chain_id, file) in enumerate(zip(run.ids, run.output_files, strict=True)):
        recorded = {field: values[chain, first_saved:] for field, values in rows.stats.items()}
        points, adaptation = rows.points[chain, first_saved:], []
        draws = run.draws(stan_csv.sampler_columns(recorded, len(points), hamiltonian=is_hamiltonian), points, chain_id)
        if is_hamiltonian:
            step_size, metric = arguments.real("stepsize") if run.density.dim else math.nan, given_metrics[chain]
            if is_adapted and run.density.dim:
                settled = rows.points[chain, warmup_rows // 2 :]
                metric = metric if keeps_metric else reported_metric(settled, arguments.text("metric"))
                step_size = step_size_for(run.density, settled, metric)
            adaptation = stan_csv.adaptation(step_size, None if arguments["metric"] == "unit_e" else metric)
            if arguments["adapt.save_metric"]:
                document = {"stepsize": step_size, "metric_type": arguments["metric"], "inv_metric": metric.tolist()}
                metric_files[stan_csv.beside(file, "metric")] = document
        before, after = (draws._replace(rows=part) for part in np.split(draws.rows, [warmup_rows - first_saved]))
        chains.append((draws.header, before, adaptation, after, times))
    run.write(chains, metric_files)
    progress.finish()
    print(*times, sep="\n")
    return 0


def _given_metrics(run: Run) -> list[Floats]:
    """Each chain's inverse metric before any adaptation."""
    kind, dim = run.arguments.text("metric"), run.density.dim
    if not run.arguments["metric_file"]:
        return [np.eye(dim) if kind == "dense_e" else np.ones(dim)] * len(run.ids)
    return [read_metric(file, kind, dim) for file in run.files("metric_file")]


def _fixed(run: Run, length: int) -> Rows:
    """Every row is at the initial values: for fixed_param, and for a program with no parameters."""
    starts = initial_points(run.density, run.inits(), [stream(run.seed(chain_id), 0) for chain_id in run.ids])
    shape = (len(run.ids), length)
    stats = {"steps": np.zeros(shape, np.int64), "step_size": np.full(shape, math.nan)}
    return Rows(np.repeat(np.array(starts)[:, None], length, axis=1), stats)


def _adapted(run: Run, kept_rows: int, progress: Progress | None) -> Rows:
    arguments, thin = run.arguments, run.arguments.integer("thin")
    # Where the user states nothing, jigo's warm-up chooses, and is not held to CmdStan's defaults.
    options = nuts.Options(
        iter_warmup=arguments.integer("num_warmup"),
        adapt_delta=arguments.real("adapt.delta") if "adapt.delta" in arguments.given else None,
        max_treedepth=arguments.integer("max_depth"),
        thin=thin,
        metric=arguments.text("metric") if "metric" in arguments.given else None,
        step_size=arguments.real("stepsize") if "stepsize" in arguments.given else None,
        save_warmup=True,
    )
    result = _nuts(run, options, kept_rows, run.inits(), progress)
    assert result.warmup_points is not None and result.warmup_stats is not None
    assert result.warmup_points.shape[1] == options.iter_warmup  # clients tell the warm-up from the draws by counting
    stats = result.warmup_stats.per_draw(result.warmup_points.shape[:2])
    warmup = Rows(result.warmup_points[:, ::thin], {field: values[:, ::thin] for field, values in stats.items()})
    return warmup.then(_kept(result, kept_rows))


def _step_size_adapted(run: Run, kept_rows: int, metrics: list[Floats], progress: Progress) -> Rows:
    """After a short warm-up, draws with the given metrics and step sizes that suit them."""
    density, warmup = run.density, _adapted(run, 0, None)
    step_sizes = [step_size_for(density, *chain) for chain in zip(warmup.points, metrics, strict=True)]
    ends: list[Init] = [density.constrain(points[-1], transformed=False) for points in warmup.points]
    return warmup.then(_unadapted(run, kept_rows, metrics, step_sizes, ends, progress))


def _unadapted(
    run: Run, length: int, metrics: list[Floats], step_sizes: list[float], inits: list[Init], progress: Progress
) -> Rows:
    """Plain NUTS on Stan's unconstrained scale, with the metric and the step size as given."""
    options = nuts.Options(
        iter_warmup=0,
        max_treedepth=run.arguments.integer("max_depth"),
        thin=run.arguments.integer("thin"),
        step_size=step_sizes,
        inv_metric=metrics,
    )
    return _kept(_nuts(run, options, length, inits, progress), length)


def _nuts(run: Run, options: nuts.Options, draws: int, inits: list[Init], progress: Progress | None) -> nuts.Run:
    refuse_unused_parameters(run.density)
    result = nuts.run(
        run.density,
        options,
        chains=len(run.ids),
        draws=max(draws, 1),
        seed=run.seed(run.ids[0]),
        cores=run.cores,
        progress=progress,
        inits=None if inits[0] is None else inits,
    )
    # The client judges the chains together; these are what only this process saw.
    for warning in result.posterior.method_warnings:
        run.warn(warning)
    return result


def _kept(result: nuts.Run, length: int) -> Rows:
    posterior = result.posterior
    assert posterior.unconstrained is not None
    stats = {field: values[:, :length] for field, values in posterior.stats.per_draw(posterior.shape).items()}
    return Rows(posterior.unconstrained[:, :length], stats)
