"""A sampler's diagnostics as two short tables, however many quantities there are."""

from __future__ import annotations

import numpy as np

from jigo.messages import report as say
from jigo.messages.tables import VARIABLE
from jigo.posterior import Posterior
from jigo.posterior.convergence import energy_fraction
from jigo.present.columns import Column
from jigo.present.table import Table


def by_variable(posterior: Posterior) -> Table:
    """The worst value among each variable's elements."""
    variables = [variable for variable in posterior.diagnosed if variable.size]
    found = [posterior.convergence(variable.name) for variable in variables]
    return Table(
        [
            Column.text("variable", VARIABLE, (variable.name for variable in variables)),
            Column.numbers("elements", say.ELEMENTS, [variable.size for variable in variables], spec=",.0f"),
            Column.numbers(
                "rhat", say.WORST_RHAT, [np.fmax.reduce(figures.rhat, None) for figures in found], spec=".3f"
            ),
            Column.numbers(
                "bulk", say.WORST_BULK, [np.fmin.reduce(figures.ess_bulk, None) for figures in found], spec=",.0f"
            ),
            Column.numbers(
                "tail", say.WORST_TAIL, [np.fmin.reduce(figures.ess_tail, None) for figures in found], spec=",.0f"
            ),
        ]
    )


def by_chain(posterior: Posterior) -> Table | None:
    recorded = posterior.stats.per_draw(posterior.shape)
    ways = {
        "divergent": (lambda values: values.sum(axis=1), ",.0f"),
        "step_size": (lambda values: np.median(values, axis=1), ".3g"),
        "acceptance": (lambda values: values.mean(axis=1), ".2f"),
        "tree_depth": (lambda values: values.max(axis=1), ".0f"),
        "energy": (energy_fraction, ".2f"),
    }
    columns = [
        Column.numbers(key, say.BY_CHAIN[key], reduce(recorded[key]), spec=spec)
        for key, (reduce, spec) in ways.items()
        if key in recorded
    ]
    chains = Column.text("chain", say.CHAIN, (str(chain + 1) for chain in range(posterior.shape[0])))
    return Table([chains, *columns]) if columns else None


def by_block(posterior: Posterior) -> Table | None:
    """Which parameters have which closed form, or get which update."""
    if not (blocks := posterior.details.get("blocks")):
        return None
    heading = say.UPDATED_BY if posterior.is_markov else say.FAMILY
    names = Column.text("parameters", say.PARAMETERS, (", ".join(block["parameters"]) for block in blocks))
    return Table([names, Column.text("family", heading, (block.get("family") or say.SLICE for block in blocks))])
