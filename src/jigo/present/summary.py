"""A posterior's estimates and diagnostics in one table, rounded to the digits that their error supports."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from functools import cached_property
from typing import Any

import numpy as np

from jigo.data.spelling import listing
from jigo.marginals import Draws, Marginal
from jigo.marginals.arguments import check_mass, check_reference, check_rope
from jigo.messages import integers
from jigo.messages import tables as say
from jigo.messages.errors import JigoError, NoAnswerError
from jigo.messages.results import DIAGNOSED_IN_PART
from jigo.posterior import Posterior, Variable
from jigo.posterior.convergence import Convergence
from jigo.posterior.posterior import is_large
from jigo.posterior.variables import Selection
from jigo.present.columns import ROUNDING, Column
from jigo.present.methods import method_notes
from jigo.present.table import Table

# A variable's name to its estimate, in the variable's shape; None where it has none.
PointEstimate = Callable[[str], Any]
Part = tuple[Variable, np.ndarray]  # a variable, and the row-major positions of some of its elements
Fields = dict[str, np.ndarray]

BINS = 12
_BATCH_VALUES = 2**20  # draws that are summarised together
_EXACT_ERROR = 1 / 500  # of the spread: exact answers show about three digits of it
_MODE_ERROR = 5  # a mode from draws is about this many times as noisy as a mean


class Summary(Table):
    """One row for each element. Rows are computed on demand, so that a page of a large fit comes quickly.

    `points` adds a column for each of "mle" and "map" that it holds. `rope` adds the probability of that range of
    practical equivalence (Kruschke 2018), and the probability of direction: the larger of P(x > reference) and
    P(x < reference) (Makowski et al. 2019).
    """

    def __init__(
        self,
        posterior: Posterior,
        names: Iterable[str] = (),
        *,
        prob: float = 0.95,
        rope: Sequence[float] | None = None,
        reference: float = 0.0,
        points: Mapping[str, PointEstimate] | None = None,
        notes: Iterable[str] = (),
        lang: str = "en",
    ) -> None:
        self.posterior, self.prob, self.points = posterior, check_mass(prob), dict(points or {})
        self.rope, self.reference = check_rope(rope), check_reference(reference)
        names, notes = list(names), [*method_notes(posterior), *notes]
        hidden = [name for name in posterior.summed if is_large(posterior.variables[name]) and not names]
        shown = [(variable, ()) for variable in posterior.affordable if variable.name not in hidden]
        selected = posterior.select(names) if names else shown
        if hidden:
            notes.append(integers.LEFT_OUT(names=listing(hidden)))
        self.parts = [(variable, variable.positions(index)) for variable, index in selected]
        flags = (posterior.is_exact(variable).ravel()[positions] for variable, positions in self.parts)
        exact = np.concatenate([np.zeros(0, bool), *flags])
        self.sampled = not exact.all()
        title: str = say.METHODS[posterior.method]
        chains, length = posterior.shape if self.sampled else (0, 0)
        if self.sampled and exact.any():
            notes.append(say.PARTLY_SAMPLED(draws=chains * length, seed=posterior.seed))
        elif self.sampled and posterior.is_markov:
            title = say.FROM_CHAINS(method=title, chains=chains, draws=length, seed=posterior.seed)
        elif self.sampled:
            title = say.FROM_DRAWS(method=title, draws=chains * length, seed=posterior.seed)
        left = [name for name, variable in posterior.variables.items() if variable not in posterior.affordable]
        if not names and (left := [name for name in left if name not in hidden]):
            notes.append(say.LEFT_OUT(names=listing(left)))
        large = [variable.name for variable, _ in self.parts if is_large(variable)]
        if large and posterior.is_markov:
            notes.append(DIAGNOSED_IN_PART(names=listing(dict.fromkeys(large))))
        facts: dict[str, object] = {"method": posterior.method, "seed": posterior.seed, "probability": self.prob}
        if self.rope:
            notes.append(say.ROPE_NOTE(low=self.rope[0], high=self.rope[1], reference=self.reference))
            facts |= {"rope": self.rope, "reference": self.reference}
        super().__init__((), title=title, notes=notes, warnings=posterior.warnings, facts=facts, lang=lang)

    def __len__(self) -> int:
        return sum(len(positions) for _, positions in self.parts)

    @property
    def names(self) -> list[str]:
        """The rows' names, which need no estimate."""
        return [name for variable, positions in self.parts for name in variable.names_at(positions)]

    @cached_property
    def columns(self) -> Sequence[Column]:
        return self._columns_for(self.parts)

    def _excerpt(self, most: int) -> tuple[np.ndarray, Sequence[Column]]:
        """The first elements of every variable: as many of each as fit, so that short variables stay whole."""
        sizes = np.array([len(positions) for _, positions in self.parts])
        each = max((n for n in range(1, most + 1) if np.minimum(sizes, n).sum() <= most), default=1)
        counts = np.diff(np.minimum(sizes, each).cumsum().clip(max=most), prepend=0)
        rows = [start + np.arange(count) for start, count in zip(sizes.cumsum() - sizes, counts, strict=True)]
        parts = [(variable, at[:count]) for (variable, at), count in zip(self.parts, counts, strict=True)]
        return np.concatenate(rows), self._columns_for(parts)

    def _columns_for(self, parts: Sequence[Part]) -> list[Column]:
        parts = [(variable, positions) for variable, positions in parts if len(positions)]
        names = [variable.names_at(positions) for variable, positions in parts]
        columns = [Column.text("variable", say.VARIABLE, (name for some in names for name in some))]
        if not parts:
            return columns
        of = _joined(
            [_estimates(marginal, self.prob) | self._decisions(marginal) for marginal in self._marginals(parts)]
        )
        of |= _joined([self._diagnostics(*part) for part in parts])
        with np.errstate(all="ignore"):
            of["mcse"] = np.where(of["independent"], of["sd"] / np.sqrt(of["ess_bulk"]), of["mcse"])
            columns += self._estimate_columns(of, parts)
        if self.rope:
            columns.append(Column.numbers("rope", say.IN_ROPE, of["rope"], spec=".3f"))
            columns.append(Column.numbers("p_direction", say.DIRECTION, of["p_direction"], spec=".3f"))
        if self.sampled:
            columns.append(Column.numbers("mcse", say.MCSE, of["mcse"], _second_digit(of["mcse"])))
        if self.sampled and self.posterior.is_markov:
            columns.append(Column.numbers("ess_bulk", say.ESS_BULK, of["ess_bulk"], spec=".0f"))
            columns.append(Column.numbers("ess_tail", say.ESS_TAIL, of["ess_tail"], spec=".0f"))
            columns.append(Column.numbers("rhat", say.RHAT, of["rhat"], spec=".3f"))
        if self.posterior.method.startswith("prior"):
            return [replace(column, heading=say.without_posterior(column.heading)) for column in columns]
        return columns

    def _decisions(self, marginal: Marginal) -> Fields:
        if not self.rope:
            return {}
        return {"rope": marginal.between(*self.rope), "p_direction": marginal.direction(self.reference)}

    def _point(self, estimate: PointEstimate, variable: Variable) -> np.ndarray:
        """In row-major order. That of an expression is its value at the estimates of its variables."""
        missing = np.full(variable.size, np.nan)
        if isinstance(variable, Selection):
            return self._point(estimate, variable.source)[variable.chosen.ravel()]
        if variable.name in self.posterior.variables:
            return missing if (value := estimate(variable.name)) is None else np.ravel(value)
        from jigo.posterior.expressions import Computed, evaluate

        assert isinstance(variable, Computed) and self.posterior.find_density
        known, density = self.posterior.variables, self.posterior.find_density()

        def read(name: str) -> np.ndarray:
            if np.isnan(values := self._point(estimate, known[name])).all():
                raise NoAnswerError(name)
            return values

        try:
            return evaluate(variable.stan, density, known, read, 1).ravel()
        except JigoError:
            return missing

    def _estimate_columns(self, of: Fields, parts: Sequence[Part]) -> list[Column]:
        # With heavy tails the quartiles are known far better than the mean, so each has its own error.
        spread = np.where(of["scale"] > 0, of["scale"], of["sd"])
        relative = np.where(of["exact"], _EXACT_ERROR, np.minimum(np.fmin(of["ess_bulk"], of["ess_tail"]) ** -0.5, 0.2))
        sampling = np.fmin(np.fmax(of["mcse"], spread * relative), of["sd"] / 5)
        moments = np.where(of["exact"], np.fmin(of["sd"], 100 * spread) * _EXACT_ERROR, sampling)

        def error(values: np.ndarray, factor: Any = 1) -> np.ndarray:
            continuous = np.fmax(spread, abs(values - of["median"]) / 3) * np.minimum(relative * factor, 0.2)
            # A quantile near a bound of 0 is known to a fraction of its own size.
            continuous = np.where(
                of["positive"] & (factor == 1) & (values > 0), np.minimum(continuous, values / 2), continuous
            )
            return np.where(of["discrete"], 1, continuous)

        columns = [Column.bars(say.DENSITY, of["heights"].T)]
        for key, estimate in self.points.items():
            values = np.concatenate([self._point(estimate, variable)[at] for variable, at in parts])
            heading = None if np.isnan(values).all() else say.POINT_ESTIMATES[key]
            columns.append(Column.numbers(key, heading, values, np.fmin(moments, spread * relative)))
        noise, percent = np.where(of["exact"], 1, _MODE_ERROR), 100 * self.prob
        widths = np.diff(of["hdi"], axis=1)  # the pieces of a split region can be far narrower than the spread
        narrow = np.where((widths > ROUNDING * abs(of["median"])) & (spread > 0) & ~of["discrete"], widths / 5, np.nan)
        return [
            *columns,
            Column.numbers("mode", say.MODE, of["mode"], error(of["mode"], noise)),
            Column.numbers("mean", say.MEAN, of["mean"], moments),
            Column.numbers("median", say.MEDIAN, of["median"], error(of["median"])),
            Column.numbers("sd", say.SD, of["sd"], moments),
            Column.intervals("eti", say.ETI(percent=percent), list(of["eti"]), error(of["eti"])),
            Column.intervals("hdi", say.HDI(percent=percent), list(of["hdi"]), np.fmin(error(of["hdi"]), narrow)),
        ]

    def _marginals(self, parts: Sequence[Part]) -> Iterator[Marginal]:
        """One-dimensional marginals that cover the parts in order. Neighbours from draws share one, for speed."""
        posterior, batch = self.posterior, list[Part]()
        for variable, positions in parts:
            if posterior.is_exact(variable).any() or variable.name in posterior.summed:
                yield from _from_draws(posterior, batch)
                batch, marginal = [], posterior.marginal(variable.name)
                yield marginal[np.unravel_index(positions, variable.shape) if variable.shape else None]
                continue
            if batch and batch[0][0].integer != variable.integer:
                yield from _from_draws(posterior, batch)
                batch = []
            batch.append((variable, positions))
        yield from _from_draws(posterior, batch)

    def _diagnostics(self, variable: Variable, positions: np.ndarray) -> Fields:
        posterior = self.posterior
        exact = posterior.is_exact(variable).ravel()[positions]
        values = np.full((len(Convergence._fields), len(positions)), np.nan)
        if posterior.is_markov and not exact.all():
            values = np.array(posterior.convergence_at(variable, positions))
        fields = dict(zip(Convergence._fields, np.where(exact, np.nan, values), strict=True))
        independent = ~exact & (not posterior.is_markov)
        if independent.any():
            fields["ess_bulk"][independent] = math.prod(posterior.shape)
        return fields | {"exact": exact, "independent": independent}


def _from_draws(posterior: Posterior, parts: Sequence[Part]) -> Iterator[Marginal]:
    if not parts:
        return
    count = math.prod(posterior.shape)
    pieces = [posterior.columns(variable, at).reshape(count, -1) for variable, at in parts]
    values = pieces[0] if len(pieces) == 1 else np.hstack(pieces)
    lower, upper = np.hstack([np.reshape(variable.bounds(), (2, -1))[:, at] for variable, at in parts])
    step = max(_BATCH_VALUES // count, 1)
    for some in (slice(start, start + step) for start in range(0, len(lower), step)):
        yield Draws(values[:, some], lower=lower[some], upper=upper[some], integer=parts[0][0].integer)


@np.errstate(all="ignore")
def _estimates(marginal: Marginal, prob: float) -> Fields:
    """The last axis of each field counts the elements."""
    bottom, lower, median, upper, top = marginal.quantile(np.array([[0.005], [0.25], [0.5], [0.75], [0.995]]))
    # A heavy tail would leave all the mass in one bar.
    reach = np.where(upper > lower, 4 * (upper - lower), np.inf)
    edges = np.linspace(
        np.maximum(bottom, lower - reach) - marginal.discrete / 2,
        np.minimum(top, upper + reach) + marginal.discrete / 2,
        BINS + 1,
    )
    if marginal.discrete:
        first = np.floor(edges[:-1] + 0.5 + 1e-9)
        last = np.maximum(np.ceil(edges[1:] - 0.5 - 1e-9), first)
        heights = (marginal.cdf(last) - marginal.cdf(first - 1)) / (last - first + 1)
    else:
        edges[0] = np.nextafter(edges[0], -np.inf)  # so that a point mass at the least value has a bar
        heights = np.diff(marginal.cdf(edges), axis=0)
    sd = marginal.sd()
    constant = sd <= ROUNDING * abs(median)
    return {
        "mean": marginal.mean(),
        "median": median,
        "mode": marginal.mode(),
        "sd": np.where(constant & (marginal.kind == "draws"), 0, sd),
        "scale": np.where(constant, 0, (upper - lower) / 1.349),
        "eti": np.array([marginal.eti(prob)]),
        "hdi": np.array(marginal.hdi(prob)),
        "heights": np.where(constant, 0, heights),
        "positive": marginal.support().low == 0,
        "discrete": np.full(marginal.shape, marginal.discrete),
    }


def _joined(groups: Sequence[Fields]) -> Fields:
    if "hdi" in groups[0]:
        most = max(len(group["hdi"]) for group in groups)
        for group in groups:
            group["hdi"] = np.pad(group["hdi"], ((0, most - len(group["hdi"])), (0, 0), (0, 0)), constant_values=np.nan)
    return {key: np.concatenate([group[key] for group in groups], axis=-1) for key in groups[0]}


@np.errstate(all="ignore")
def _second_digit(values: np.ndarray) -> np.ndarray:
    return 10 ** (np.floor(np.log10(values)) - 1)
