"""An elicited prior as a table, so that its owner can check it against the belief."""

from __future__ import annotations

from jigo.marginals.closed import Closed
from jigo.messages import priors as say
from jigo.present.columns import Column
from jigo.present.table import Table


def belief_table(prior: Closed, name: str, lang: str) -> Table:
    low, high = prior.eti(0.95)
    error = (high - low) / 2000
    columns = [
        Column.text("statement", say.PRIOR, [prior.stan(name)]),
        Column.numbers("mean", say.PRIOR_MEAN, [prior.mean()], error),
        Column.numbers("median", say.PRIOR_MEDIAN, [prior.median()], error),
        Column.numbers("sd", say.PRIOR_SD, [prior.sd()], error),
        Column.intervals("eti", say.PRIOR_INTERVAL, [([low], [high])], error),
    ]
    return Table(columns, lang=lang)
