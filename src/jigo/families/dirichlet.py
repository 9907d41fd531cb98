"""The Dirichlet prior, with labelled categories, and the Dirichlet-multinomial that it predicts."""

from __future__ import annotations

import copy
from collections.abc import Hashable, Iterable, Mapping, Sequence
from functools import cached_property
from itertools import repeat
from typing import Protocol, Self, TypeGuard

import numpy as np
import scipy
from numpy.typing import ArrayLike

from jigo import marginals
from jigo.families.conjugate import Joint, common_shape, parameter
from jigo.families.observations import counts, require, vectors
from jigo.families.types import Flags, Floats, Numbers, Parts, Seed
from jigo.marginals.arguments import generator, sample_shape
from jigo.marginals.base import Marginal
from jigo.marginals.gammas import log_multichoose
from jigo.marginals.intervals import plain
from jigo.marginals.roots import find_root
from jigo.messages import families as say
from jigo.messages.errors import DataError, NoAnswerError, UsageError


class Labelled(Protocol):
    """A mapping, or something with items like one, such as a pandas Series."""

    def items(self) -> Iterable[tuple[Hashable, object]]: ...


def is_labelled(values: object) -> TypeGuard[Labelled]:
    """A table has items too, but they are its columns."""
    return isinstance(values, Mapping) or (hasattr(values, "items") and getattr(values, "ndim", None) == 1)


def _split(labelled: Labelled) -> tuple[list[Hashable], list[object]]:
    items = list(labelled.items())
    return [label for label, _ in items], [value for _, value in items]


class Labels:
    """The names of the categories, shared by a prior and its posteriors."""

    def __init__(self, names: Iterable[Hashable]) -> None:
        self.names = tuple(names)
        self.positions = dict(zip(self.names, range(len(self.names)), strict=True))
        if len(self.positions) < len(self.names):
            raise UsageError(say.REPEATED_LABEL)

    def find(self, names: list[Hashable]) -> np.ndarray:
        found = np.fromiter(map(self.positions.get, names, repeat(-1)), dtype=np.int64, count=len(names))
        if found.min(initial=0) < 0:
            raise DataError(say.NO_SUCH_CATEGORY(name=names[found.argmin()], count=len(self.names)))
        return found


class Dirichlet(Joint[Floats, Floats]):
    """`alpha` is a vector, a mapping from labels, or one number for all `labels`. Statistics: (log θ)."""

    ranks = (1,)

    def __init__(self, alpha: object, labels: Iterable[Hashable] | None = None) -> None:
        if is_labelled(alpha) and labels is None:
            labels, alpha = _split(alpha)
        try:
            self._labels = None if labels is None else Labels(labels)
        except TypeError:
            raise UsageError(say.BAD_LABELS(given=labels)) from None
        self._keep(alpha)

    def _keep(self, alpha: object) -> Self:
        self.alpha = parameter(alpha, "alpha", 0)
        if self._labels is not None:
            self.alpha = np.broadcast_to(self.alpha, common_shape(self.alpha.shape, (len(self._labels.names),)))
        if not self.alpha.ndim or self.alpha.shape[-1] < 2 or self.alpha.shape[-1] != len(self.labels):
            raise UsageError(say.TOO_FEW_CATEGORIES)
        self.shape, self.size = self.alpha.shape[:-1], self.alpha.shape[-1]
        return self

    @classmethod
    def flat(cls, size: int) -> Self:
        """The prior of constant density."""
        return cls(np.ones(size))

    @classmethod
    def by_evidence(cls, observed: object, base: object = None) -> Self:
        """The prior, proportional to `base` (by default even), whose concentration makes the counts most probable.

        `observed` is a vector or mapping of counts, or a matrix whose rows are groups with a θ each.
        """
        if base is not None:
            shape = cls(base)
        else:
            shape = (
                cls(1, _split(observed)[0])
                if is_labelled(observed)
                else cls(np.ones(counts(observed, "counts").shape[-1:]))
            )
        shape._require_proper()
        table, shares = shape.tally(observed).reshape(-1, shape.size), shape.alpha / shape.strength
        # Cells that share a count and a base have equal terms, and in text there are few such pairs.
        rows, columns = np.nonzero(table)
        pairs, repeats = np.unique(table[rows, columns] + 1j * shares[columns], return_counts=True)
        totals, digamma = table.sum(axis=1), scipy.special.digamma

        def evidence(log_total: float) -> Floats:
            total = np.exp(log_total)
            return repeats @ log_multichoose(total * pairs.imag, pairs.real) - log_multichoose(total, totals).sum()

        def slope(log_total: Floats) -> Floats:
            total = np.exp(log_total)
            cells = pairs.imag * (digamma(total * pairs.imag + pairs.real) - digamma(total * pairs.imag))
            return repeats @ cells - (digamma(total + totals) - digamma(total)).sum()

        grid = np.arange(-14, np.log(totals.max(initial=1) + shape.size) + 12)
        with np.errstate(all="ignore"):
            values = np.array([evidence(point) for point in grid])
        best = int(values.argmax())
        if values[best] <= max(values[0], values[-1]) + 1e-9:
            raise NoAnswerError(say.NO_OVERDISPERSION if values[-1] >= values[0] else say.CONCENTRATION_VANISHES)
        return shape.with_natural((np.exp(find_root(slope, grid[best - 1], grid[best + 1], 1e-11)) * shares,))

    @property
    def labels(self) -> Sequence[Hashable]:
        """The categories' names, or their positions from 0."""
        return range(self.alpha.shape[-1]) if self._labels is None else self._labels.names

    def positions(self, values: object) -> np.ndarray:
        """The position of each category in `values`, which are labels if there are any."""
        if self._labels is None:
            found = counts(values, "y")
            require(found < self.size, found, "y", say.A_CATEGORY(last=self.size - 1))
            return found.astype(np.int64)
        if isinstance(values, Hashable) and values in self._labels.positions:
            return np.array(self._labels.positions[values])
        if isinstance(values, np.ndarray):
            return self._labels.find(values.ravel().tolist()).reshape(values.shape)
        return self._labels.find(
            list(values) if isinstance(values, Iterable) and not isinstance(values, str) else [values]
        )

    def tally(self, observed: object) -> Floats:
        """Counts along a last axis of categories, from such an array or from a mapping."""
        if not is_labelled(observed):
            return counts(vectors(observed, "y", self.size), "y")
        names, values = _split(observed)
        return np.bincount(self.positions(names), counts(values, say.COUNTS), self.size).astype(float)

    def flattened(self) -> Self:
        return self.with_natural((np.ones(self.size),))

    def natural(self, frame: Floats | None = None) -> Parts:
        return (self.alpha,)

    def with_natural(self, natural: Parts, frame: Floats | None = None) -> Self:
        return copy.copy(self)._keep(natural[0])

    def statistics(self, value: Floats, frame: Floats | None = None) -> Parts:
        return (np.log(value),)

    def expected_statistics(self, frame: Floats | None = None) -> Parts:
        return (scipy.special.digamma(self.alpha) - scipy.special.digamma(self.strength)[..., None],)

    def log_normaliser(self, frame: Floats | None = None) -> Floats:
        return scipy.special.gammaln(self.alpha).sum(axis=-1) - scipy.special.gammaln(self.strength)

    @property
    def proper(self) -> Flags:
        return np.min(self.alpha, axis=-1) > 0

    @property
    def strength(self) -> Floats:
        return self.alpha.sum(axis=-1)

    def joint_mode(self) -> Floats:
        excess = self.alpha - 1
        return np.where((excess >= 0).all(axis=-1, keepdims=True), excess / excess.sum(axis=-1, keepdims=True), np.nan)

    def rest(self) -> Floats:
        """For each category, the sum of the others' alphas, without subtracting it from a total that it dominates."""
        largest = np.arange(self.size) == self.alpha.argmax(axis=-1)[..., None]
        others = np.where(largest, 0, self.alpha).sum(axis=-1, keepdims=True)
        return np.where(largest, others, self.strength[..., None] - self.alpha)

    def marginals(self) -> dict[str, Marginal]:
        self._require_proper()
        return {"": marginals.Beta(self.alpha, self.rest())}

    def __getitem__(self, key: object) -> Marginal:
        """The marginal of a label or a list of labels. Without labels, the key is a NumPy index."""
        return super().__getitem__(key if self._labels is None else (..., self.positions(key)))

    def _sample(self, rng: np.random.Generator, size: tuple[int, ...]) -> Floats:
        # In logs, since a gamma of small shape underflows: gamma(a) is gamma(a + 1) times a uniform to the power 1/a.
        full = (*size, self.size)
        logs = np.log(rng.standard_gamma(self.alpha + 1, full)) - rng.standard_exponential(full) / self.alpha
        weights = np.exp(logs - logs.max(axis=-1, keepdims=True))
        return weights / weights.sum(axis=-1, keepdims=True)


class DirichletMultinomial:
    """The counts in `trials` further observations."""

    def __init__(self, trials: ArrayLike, dirichlet: Dirichlet) -> None:
        self.trials, self.dirichlet = counts(trials, "trials"), dirichlet
        self.shape = common_shape(self.trials.shape, dirichlet.shape)

    @cached_property
    def _marginal(self) -> Marginal:
        return marginals.BetaBinomial(self.trials[..., None], self.dirichlet.alpha, self.dirichlet.rest())

    def marginal(self) -> Marginal:
        """The distribution of each category's count."""
        return self._marginal

    def __getitem__(self, category: object) -> Marginal:
        return self._marginal[..., self.dirichlet.positions(category)]

    def mean(self) -> Numbers:
        return self._marginal.mean()

    @np.errstate(all="ignore")
    def logpmf(self, observed: object) -> Numbers:
        table = self.dirichlet.tally(observed)
        logs = log_multichoose(self.dirichlet.alpha, table).sum(axis=-1)
        logs = logs - log_multichoose(self.dirichlet.strength, self.trials)
        return plain(np.where(table.sum(axis=-1) == self.trials, logs, -np.inf))

    def pmf(self, observed: object) -> Numbers:
        return plain(np.exp(self.logpmf(observed)))

    def rvs(self, size: int | tuple[int, ...] | None = None, random_state: Seed = None) -> np.ndarray:
        rng, shape = generator(random_state), sample_shape(size, self.shape)
        return rng.multinomial(self.trials.astype(int), self.dirichlet._sample(rng, shape))

    def __repr__(self) -> str:
        return f"DirichletMultinomial(trials={self.trials}, {self.dirichlet!r})"
