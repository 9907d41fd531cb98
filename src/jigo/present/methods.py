"""Methods side by side, and the note in which a method's own summary gives its figures."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any

import numpy as np

from jigo.messages import approximations as say
from jigo.messages import exact, integers, tables
from jigo.messages.text import Text, joined
from jigo.present.columns import Column, rounded
from jigo.present.sampling import sampler_notes
from jigo.present.table import Table

if TYPE_CHECKING:
    from matplotlib.figure import Figure

    from jigo.posterior import Posterior
    from jigo.workflow.methods import Comparison


class Methods(Table):
    posteriors: dict[str, Posterior]
    names: Sequence[str]

    def plot(self, *names: str, lang: str | None = None, **options: Any) -> Figure:
        """A forest for each element, with a row for each method. The options are those of `Fit.plot`."""
        from jigo.present.plots import comparing, render

        return render(comparing.across, self.posteriors, names or self.names, lang=lang or self.lang, **options)


def method_notes(posterior: Posterior) -> list[str]:
    details = posterior.details
    if "pareto_k" in details:
        elbo, error = details["elbo"], details["elbo_mcse"]
        bound = f"{rounded(elbo, error)} ± {rounded(error, error)}" if error > 1e-4 else f"{elbo:.4f}"
        return [say.QUALITY(family=say.FAMILIES[details.get("algorithm")], elbo=bound, k=details["pareto_k"])]
    if "acceptance" in details:
        return [say.ACCEPTANCE(percent=100 * details["acceptance"], thin=posterior.settings["thin"])]
    if posterior.is_markov and "blocks" in details:
        return [_updates(details["blocks"])]
    return list(sampler_notes(posterior))


def _updates(blocks: Sequence[Mapping[str, Any]]) -> Text:
    """Which parameters got which update."""
    parts = [
        integers.UPDATES.get(block.get("update", ""), exact.DRAWN_FROM if block["family"] else exact.SLICED)(
            names=", ".join(block["parameters"]), **block
        )
        for block in blocks
    ]
    return exact.UPDATES(updates=joined(parts, Text("; ", "、")))


def methods_table(comparison: Comparison, names: Sequence[str], prob: float, seed: int, lang: str) -> Methods:
    """A row for each element and method. The table warns only if its reference is in doubt."""
    runs, reference = comparison.runs, comparison.reference
    posterior, names = runs[reference].posterior, names or comparison.parameters()
    parts = [posterior.resolve(name) for name in names]
    labels = [label for variable, index in parts for label in variable.element_names(index, labelled=True)]
    figures = np.array([np.hstack([comparison.measures(method, name, prob) for name in names]) for method in runs])
    mean, sd, low, high, mean_error, sd_ratio, rate = figures.transpose(1, 2, 0).reshape(figures.shape[1], -1)
    error = np.repeat(np.fmin.reduce(figures[:, 3] - figures[:, 2]), len(runs)) / 400
    seconds = np.tile([run.seconds for run in runs.values()], len(labels))
    counts = np.tile([len(run.posterior.warnings) for run in runs.values()], len(labels))
    columns = [
        Column.text("variable", tables.VARIABLE, (label for label in labels for _ in runs)),
        Column.text("method", say.METHOD, list(runs) * len(labels)),
        Column.numbers("mean", tables.MEAN, mean, error),
        Column.numbers("sd", tables.SD, sd, error),
        Column.intervals("eti", tables.ETI(percent=100 * prob), [[low, high]], error),
        Column.numbers("mean_error", say.MEAN_ERROR, mean_error, 0.001),
        Column.numbers("sd_ratio", say.SD_RATIO, sd_ratio, spec=".3f"),
        Column.numbers("ess_per_second", say.ESS_RATE, rate, spec=",.0f"),
        Column.numbers("seconds", say.SECONDS, seconds, seconds / 30),
        Column.numbers("warnings", say.WARNINGS, counts),
    ]
    notes = [
        say.ABOUT_METHOD(method=name, text=text)
        for name, run in runs.items()
        for text in (*method_notes(run.posterior), *run.posterior.warnings)
    ]
    notes += [say.DOES_NOT_APPLY(method=name, reason=reason) for name, reason in comparison.refusals.items()]
    table = Methods(
        columns,
        title=say.COMPARISON(reference=reference, seed=seed),
        notes=notes,
        warnings=[say.DOUBTFUL_REFERENCE(reference=reference)] if posterior.warnings else [],
        facts={"reference": reference, "seed": seed, "probability": prob, "not_applicable": comparison.refusals},
        lang=lang,
    )
    table.posteriors, table.names = {name: run.posterior for name, run in runs.items()}, names
    return table
