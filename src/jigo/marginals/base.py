"""What every marginal distribution answers, however it is represented."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator
from typing import TYPE_CHECKING, Any, ClassVar, NamedTuple, Protocol

import numpy as np
from numpy.typing import ArrayLike

from jigo import figures
from jigo.marginals.arguments import check_mass, generator, numbers, sample_shape
from jigo.marginals.intervals import Interval, Region, plain
from jigo.marginals.types import Ends, Pieces, Seed, Size, Subscript
from jigo.messages import marginals as say
from jigo.messages.errors import UsageError

if TYPE_CHECKING:
    from matplotlib.figure import Figure

Plain = tuple[str, dict[str, np.ndarray]]
# Logits of cumulative probabilities, between which any smooth distribution changes little.
LADDER = np.array([-42, -33, -25, -19, -14, -10, -7, -4.5, -2.5, -1, 0, 1, 2.5, 4.5, 7, 10, 14, 19, 25, 33, 42])


def logistic(x: np.ndarray) -> np.ndarray:
    return np.exp(-np.logaddexp(0, -x))


def logit(p: np.ndarray) -> np.ndarray:
    return np.log(p) - np.log1p(-p)


class Origin(NamedTuple):
    """The part of a fit's variable that a marginal is of, and the fit's language: what its plot is labelled by."""

    variable: Any
    at: tuple[int, ...]
    lang: str
    is_posterior: bool
    is_ratio: bool


class Transformations(Protocol):
    """What makes functions of a marginal. Those are marginals themselves, so the package hands this in from above."""

    Affine: Callable[[Marginal, float, float], Marginal]
    Transformed: Callable[[Marginal, str, float], Marginal]
    resolve: Callable[[Marginal, str | float], tuple[str, float]]


class Marginal(ABC):
    """The distribution of a scalar, or of each element of an array.

    A scalar quantity gives Python numbers and an array-valued one gives arrays. Arguments broadcast against `shape`.
    A moment that diverges is infinite, and one that is undefined is NaN. Indexing is NumPy's, from 0.
    The shape decides which, so those results are typed Any.
    Subclasses supply the methods with a leading underscore, on arrays and free of checks.
    """

    kind: ClassVar[str]  # "closed", "grid", "transformed", "draws" or "stack"
    _transformations: ClassVar[staticmethod[[], Transformations]]
    shape: tuple[int, ...] = ()
    discrete: bool = False
    origin: Origin | None = None

    @abstractmethod
    def _mean(self) -> np.ndarray: ...
    @abstractmethod
    def _sd(self) -> np.ndarray: ...
    @abstractmethod
    def _mode(self) -> np.ndarray: ...
    @abstractmethod
    def _support(self) -> Ends: ...
    @abstractmethod
    def _quantile(self, p: np.ndarray) -> np.ndarray: ...
    @abstractmethod
    def _cdf(self, x: np.ndarray) -> np.ndarray: ...
    @abstractmethod
    def _logpdf(self, x: np.ndarray) -> np.ndarray: ...
    @abstractmethod
    def _hdi(self, prob: float) -> Pieces:
        """Pairs (low, high), one for each piece."""

    @abstractmethod
    def _select(self, index: Subscript) -> Marginal: ...
    @abstractmethod
    def to_plain(self) -> Plain:
        """A name and numeric arrays, from which `rebuild` makes an equal marginal."""

    def _sf(self, x: np.ndarray) -> np.ndarray:
        return 1 - self._cdf(x)

    def _isf(self, p: np.ndarray) -> np.ndarray:
        return self._quantile(1 - p)

    def _require_proper(self) -> None:  # noqa: B027
        """Refuse if the density has no finite integral, as only a prior's may not."""

    def _landmarks(self, ndim: int = 0) -> np.ndarray:
        """Values, along a first axis before `ndim` others, between which the distribution is smooth."""
        z = LADDER.reshape(-1, *[1] * ndim)
        return np.concatenate([self.quantile(logistic(z[LADDER < 0])), self.isf(logistic(-z[LADDER >= 0]))])

    def _full(self, values: ArrayLike) -> Any:
        self._require_proper()
        values = np.asarray(values, dtype=float)
        return plain(values if values.shape == self.shape else np.broadcast_to(values, self.shape).copy())

    def _argument(self, x: ArrayLike, what: str = say.VALUE) -> np.ndarray:
        self._require_proper()
        array = numbers(x, what)
        try:
            return np.broadcast_to(array, np.broadcast_shapes(array.shape, self.shape))
        except ValueError:
            raise UsageError(say.NO_BROADCAST(what=what, given=array.shape, shape=self.shape)) from None

    def _probability(self, p: ArrayLike) -> np.ndarray:
        array = self._argument(p, say.PROBABILITY)
        if not np.all((array >= 0) & (array <= 1)):
            raise UsageError(say.BAD_PROBABILITY(value=p))
        return array

    @np.errstate(all="ignore")
    def mean(self) -> Any:
        """The mean (EAP)."""
        return self._full(self._mean())

    def median(self) -> Any:
        """The median (MED)."""
        return self.quantile(0.5)

    @np.errstate(all="ignore")
    def mode(self) -> Any:
        """The point of highest density (the marginal MAP). It may lie on a bound."""
        return self._full(self._mode())

    @np.errstate(all="ignore")
    def sd(self) -> Any:
        return self._full(self._sd())

    def var(self) -> Any:
        return plain(np.square(self.sd()))

    @np.errstate(all="ignore")
    def support(self) -> Interval:
        return Interval(*map(self._full, self._support()))

    @np.errstate(all="ignore")
    def quantile(self, p: ArrayLike) -> Any:
        return plain(self._quantile(self._probability(p)))

    @np.errstate(all="ignore")
    def isf(self, p: ArrayLike) -> Any:
        """The value that is exceeded with probability `p`."""
        return plain(self._isf(self._probability(p)))

    @np.errstate(all="ignore")
    def cdf(self, x: ArrayLike) -> Any:
        """P(X <= x)."""
        return plain(self._cdf(self._argument(x)))

    @np.errstate(all="ignore")
    def sf(self, x: ArrayLike) -> Any:
        """P(X > x)."""
        return plain(self._sf(self._argument(x)))

    @np.errstate(all="ignore")
    def logpdf(self, x: ArrayLike) -> Any:
        return plain(self._logpdf(self._argument(x)))

    def pdf(self, x: ArrayLike) -> Any:
        """The density, or for a discrete quantity the probability, at `x`."""
        return plain(np.exp(self.logpdf(x)))

    def eti(self, prob: float = 0.95) -> Interval:
        """The equal-tailed interval."""
        tail = (1 - check_mass(prob)) / 2
        return Interval(self.quantile(tail), self.isf(tail))

    @np.errstate(all="ignore")
    def hdi(self, prob: float = 0.95) -> Region:
        """The highest-density region: one interval for each peak that is high enough."""
        prob = check_mass(prob)
        pieces = [self.eti(1)] if prob == 1 else self._hdi(prob)
        return Region((self._full(low), self._full(high)) for low, high in pieces)

    def one_sided(self, prob: float = 0.95, side: str = "upper") -> Interval:
        """With "upper", from the bottom of the support to an upper limit; with "lower", from a lower limit up."""
        prob = check_mass(prob)
        if side not in ("upper", "lower"):
            raise UsageError(say.BAD_SIDE(value=side))
        low, high = self.support()
        return Interval(low, self.quantile(prob)) if side == "upper" else Interval(self.isf(prob), high)

    def between(self, low: float, high: float) -> Any:
        """P(low <= X <= high)."""
        return plain(np.maximum(self.cdf(high) - self._less(low), 0))

    def direction(self, reference: float = 0.0) -> Any:
        """The probability of direction: the larger of P(X > reference) and P(X < reference)."""
        return plain(np.maximum(self.sf(reference), self._less(reference)))

    def _less(self, x: float) -> np.ndarray:
        return self.cdf(np.nextafter(x, -np.inf))

    def affine(self, scale: float = 1.0, shift: float = 0.0) -> Marginal:
        """The distribution of scale * X + shift."""
        return self._transformations().Affine(self, scale, shift)

    def transform(self, function: str | float) -> Marginal:
        """The distribution of a monotone function of X, given by Stan's name for it or by an exponent.

        The names are log, exp, logit, inv_logit, sqrt, inv_sqrt, inv and square.
        """
        return self._transform(*self._transformations().resolve(self, function))

    def _transform(self, function: str, argument: float) -> Marginal:
        return self._transformations().Transformed(self, function, argument)

    def plot(
        self, kind: str | None = None, *, label: str | None = None, lang: str | None = None, **options: Any
    ) -> Figure:
        """A half-eye, or for an array a forest. The options are those of `Fit.plot`."""
        return figures.plot(self, kind, label=label, lang=lang, **options)

    # SciPy's spellings.

    def rvs(self, size: Size = None, random_state: Seed = None) -> Any:
        """Independent draws."""
        return self.quantile(generator(random_state).random(sample_shape(size, self.shape)))

    def pmf(self, k: ArrayLike) -> Any:
        return self.pdf(k)

    def logpmf(self, k: ArrayLike) -> Any:
        return self.logpdf(k)

    @np.errstate(all="ignore")
    def logcdf(self, x: ArrayLike) -> Any:
        return plain(np.log(self.cdf(x)))

    @np.errstate(all="ignore")
    def logsf(self, x: ArrayLike) -> Any:
        return plain(np.log(self.sf(x)))

    def std(self) -> Any:
        return self.sd()

    def ppf(self, q: ArrayLike) -> Any:
        return self.quantile(q)

    def interval(self, confidence: float) -> Interval:
        return self.eti(confidence)

    def __getitem__(self, index: Any) -> Marginal:
        try:
            np.broadcast_to(0, self.shape)[index]
        except IndexError:
            raise UsageError(say.BAD_INDEX(index=index, shape=self.shape)) from None
        return self._select(index)

    def __iter__(self) -> Iterator[Marginal]:
        if not self.shape:
            raise TypeError("A scalar marginal has no elements to iterate over.")  # as Python expects
        return (self._select(position) for position in range(self.shape[0]))

    def __repr__(self) -> str:
        if self.shape:
            return f"<{type(self).__name__} marginal of shape {self.shape}>"
        return f"<{type(self).__name__} marginal: mean {self.mean():.6g}, sd {self.sd():.6g}>"


def by_element(shape: tuple[int, ...], x: np.ndarray, evaluate: Callable[[int, np.ndarray], np.ndarray]) -> np.ndarray:
    """Call `evaluate(position, values)` for each row-major element of `shape`, with its share of the broadcast `x`."""
    size = int(np.prod(shape))
    owners = np.broadcast_to(np.arange(size).reshape(shape), x.shape).ravel()
    flat, result = x.ravel(), np.empty(x.size)
    if x.size:
        for position, cells in enumerate(np.argsort(owners, kind="stable").reshape(size, -1)):
            result[cells] = evaluate(position, flat[cells])
    return result.reshape(x.shape)


def nested(prefix: str, marginal: Marginal) -> dict[str, np.ndarray]:
    """The arrays of a marginal that is part of another, under keys `prefix.name.key`."""
    name, arrays = marginal.to_plain()
    return {f"{prefix}.{name}.{key}": value for key, value in arrays.items()}
