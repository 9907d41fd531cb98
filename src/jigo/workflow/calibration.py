"""Simulation-based calibration: the truth's rank among a right method's draws is uniform (Talts et al. 2018).

The log likelihood is ranked too, since the parameters alone would pass a method that ignored the data (Modrák et al.
2023). Leaving out the fits that failed keeps the ranks uniform, as far as failure depends on the data alone.
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from concurrent.futures import Executor
from functools import cached_property
from typing import NamedTuple

import numpy as np

from jigo.data import Data
from jigo.inference.chains import Progress, stream
from jigo.inference.joint import joint_density, joint_points
from jigo.inference.outputs import variables
from jigo.messages import calibration as say
from jigo.messages.errors import JigoError, NoAnswerError, UsageError
from jigo.model.compiled import CompiledModel
from jigo.model.density import Density
from jigo.posterior import GENERATED, PARAMETERS, Posterior
from jigo.posterior.variables import part, resolve
from jigo.workflow.many import Cluster, run_each
from jigo.workflow.uniformity import Uniformity

MOST_RANK = 99  # draws that the truth is ranked among: few, so that a chain's are far apart and nearly independent
FALSE_ALARM = 0.01  # for all quantities together
_SEEDS_KEY, _RANKS_KEY = (0, 7), (0, 8)
Infer = Callable[[Density, int], Posterior]


class Simulation(NamedTuple):
    """A point from the prior, and the outcomes that were drawn given it."""

    point: np.ndarray
    outcomes: Mapping[str, np.ndarray]


class _Study(NamedTuple):
    model: CompiledModel
    density: Density  # of the model as it is written, with no integer summed out
    infer: Infer
    names: Sequence[str]
    likelihood: Sequence[int]  # the indices of its terms


class _Ranked(NamedTuple):
    ranks: np.ndarray
    varies: np.ndarray
    method: str
    warning: str | None


class Ranks:
    """The ranks by quantity, and their tests. Quantities that never vary, as a correlation's diagonal, are left out."""

    def __init__(self, labels: Sequence[str], results: Sequence[_Ranked | Exception]) -> None:
        fits = [result for result in results if isinstance(result, _Ranked)]
        self.failures = [result for result in results if isinstance(result, JigoError)]
        if bugs := [result for result in results if not isinstance(result, _Ranked | JigoError)]:
            raise bugs[0]
        if not fits:
            raise type(self.failures[0])(say.ALL_FAILED(reason=self.failures[0].message))
        self.count, self.methods = len(fits), Counter(fit.method for fit in fits)
        self.warned = [fit.warning for fit in fits if fit.warning]
        varies, ranks = np.any([fit.varies for fit in fits], axis=0), np.array([fit.ranks for fit in fits])
        self.ranks = {label: ranks[:, k] for k, label in enumerate(labels) if varies[k]}
        if not self.ranks:
            raise NoAnswerError(say.NOTHING_VARIES)
        self._test = Uniformity(self.count, MOST_RANK)
        self.p_values = np.array([self._test.p_value(column) for column in self.ranks.values()])
        self.threshold = FALSE_ALARM / len(self.ranks)  # Bonferroni's, which holds however the quantities depend

    @cached_property
    def level(self) -> float:
        """The pointwise tail probability of the band that an ECDF leaves just when its test fails."""
        return self._test.level(self.threshold)


def rank_truths(
    model: CompiledModel,
    density: Density,
    likelihood: Sequence[int],
    simulations: Sequence[Simulation],
    infer: Infer,
    *,
    names: Sequence[str] = (),
    seed: int,
    executor: Executor | Cluster | None = None,
    cores: int | None = None,
    progress: Progress | None = None,
) -> Ranks:
    """Fit each simulation by `infer(density, seed)`. `names` are the variables to rank; by default, the parameters."""
    known = {variable.name: variable for variable in variables(density)}
    names = list(dict.fromkeys(names or (name for name in known if known[name].block == PARAMETERS)))
    labels = []
    for variable, index in (resolve(known, name) for name in names):
        if variable.block == GENERATED:
            raise UsageError(say.NOT_RANKED(name=variable.name))
        labels += variable.element_names(index, labelled=True)
    seeds = stream(seed, *_SEEDS_KEY).integers(2**48, size=len(simulations)).tolist()
    study, items = _Study(model, density, infer, names, likelihood), zip(simulations, seeds, strict=True)
    results = run_each(_rank, study, items, executor=executor, cores=cores, progress=progress)
    return Ranks([*labels, say.LOG_LIKELIHOOD], results)


def _rank(study: _Study, item: tuple[Simulation, int]) -> _Ranked:
    """The number of draws below the truth, for each quantity. Ties are broken at random."""
    ((point, outcomes), seed), template = item, study.density
    fitted = Density.of(study.model, Data({**template.data, **outcomes}, template.data.labels), template.seed)
    posterior, generator, density = study.infer(fitted, seed), stream(seed, *_RANKS_KEY), joint_density(fitted)
    points = posterior.unconstrained
    assert points is not None
    count = points.shape[0] * points.shape[1]
    # The truth comes first.
    spaced = points.reshape(count, fitted.dim)[np.arange(MOST_RANK) * count // MOST_RANK]
    points = np.vstack([point, joint_points(fitted, density, spaced, generator)])
    parts = [posterior.resolve(name) for name in study.names]
    values = density.constrain(points, transformed=any(variable.block != PARAMETERS for variable, _ in parts))
    columns = [part(values[variable.name][None], index).reshape(len(points), -1) for variable, index in parts]
    table = np.column_stack([*columns, density.term_totals(points)[:, study.likelihood].sum(axis=1)])
    if np.isnan(table).any():
        raise NoAnswerError(say.UNDEFINED)
    tied = np.isclose(table[1:], table[0], rtol=1e-13, atol=0)
    ranks = ((table[1:] < table[0]) & ~tied).sum(axis=0) + generator.integers(tied.sum(axis=0) + 1)
    start = 0
    for name, (variable, index), column in zip(study.names, parts, columns, strict=True):
        own = slice(start, start := start + column.shape[1])
        if variable.block == PARAMETERS and not variable.integer and posterior.is_exact(variable)[index].all():
            # An exact marginal is what the user is shown, so it is what is tested: this is the rank among its draws.
            shares = posterior.marginal(name).cdf(column[0].reshape(variable.shape[len(index) :]))
            by_marginal = generator.binomial(MOST_RANK, np.ravel(shares).clip(0, 1))
            ranks[own] = np.where(tied[:, own].any(axis=0), ranks[own], by_marginal)
    return _Ranked(ranks, ~tied.all(axis=0), posterior.method, next(iter(posterior.warnings), None))
