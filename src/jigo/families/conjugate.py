"""A prior in exponential-family form, and what follows from the form alone.

The log density is (natural - flat) · statistics(θ) - log_normaliser, where `flat` is the natural parameters of the
member whose density is constant. Each of the three is a tuple of arrays. A family with a location takes them about a
`frame` near the data, so that squares of large numbers never have to cancel; the frame changes no result.
"""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Iterator
from typing import TYPE_CHECKING, Any, ClassVar, Self

import numpy as np

from jigo.data.options import whole_number
from jigo.marginals.arguments import generator, numbers
from jigo.marginals.base import Marginal
from jigo.marginals.intervals import plain
from jigo.messages.errors import NoAnswerError, UsageError

if TYPE_CHECKING:
    from matplotlib.figure import Figure

Parts = tuple[Any, ...]


def combine(first: Parts, second: Parts, weight: Any = 1.0) -> Parts:
    """first + weight * second."""
    return tuple(a + weight * b for a, b in zip(first, second, strict=True))


def parameter(value: Any, what: str, least: float = -np.inf, *, strict: bool = False) -> np.ndarray:
    """A finite array of floats that is at least `least`, or with `strict` above it."""
    array = numbers(value, what).copy()
    valid = np.isfinite(array) & (array > least if strict else array >= least)
    if not valid.all():
        rule = "" if least == -np.inf else f" and above {least:g}" if strict else f" and at least {least:g}"
        raise UsageError(f"{what} must be finite{rule}, not {array[~valid].flat[0]:g}.")
    return array


def common_shape(*shapes: tuple[int, ...]) -> tuple[int, ...]:
    try:
        return np.broadcast_shapes(*shapes)
    except ValueError:
        raise UsageError(f"Shapes {' and '.join(map(str, shapes))} do not broadcast.") from None


class Conjugate(ABC):
    """A conjugate prior or posterior. `shape` counts independent copies; each is for one value of the parameter θ."""

    shape: tuple[int, ...]
    ranks: ClassVar[tuple[int, ...]]  # how many trailing axes of each natural parameter belong to one copy

    @abstractmethod
    def natural(self, frame: Any = None) -> Parts:
        """The natural parameters, to which data add their sufficient statistics."""

    @abstractmethod
    def with_natural(self, natural: Parts, frame: Any = None) -> Self:
        """The member of this family that has these natural parameters."""

    @abstractmethod
    def statistics(self, value: Any, frame: Any = None) -> Parts:
        """The functions of θ that the natural parameters multiply."""

    @abstractmethod
    def expected_statistics(self, frame: Any = None) -> Parts:
        """Their means, which are the gradient of the log normaliser."""

    @abstractmethod
    def log_normaliser(self, frame: Any = None) -> Any: ...

    @abstractmethod
    def flattened(self) -> Self:
        """The member of constant density: what a Stan program with no prior statement means."""

    @property
    @abstractmethod
    def proper(self) -> Any:
        """For each copy, whether its density has a finite integral."""

    @property
    @abstractmethod
    def strength(self) -> Any:
        """The denominator of the mean, whose growth under an update gives the prior's weight in it."""

    @abstractmethod
    def joint_mode(self) -> Any:
        """The θ of highest density. It is NaN where there is none, and may exist though the density is improper."""

    @abstractmethod
    def marginals(self) -> dict[str, Marginal]:
        """The elements' distributions, for each part of θ. A θ of one part has the key ""."""

    @abstractmethod
    def _sample(self, rng: np.random.Generator, size: tuple[int, ...]) -> Any: ...

    @property
    def frame(self) -> Any:
        """The frame centred on this distribution."""
        return None

    def _require_proper(self) -> None:
        if not np.all(self.proper):
            raise NoAnswerError(f"{self!r} is improper, so it has no probabilities. Add data, or use a proper prior.")

    def _dot(self, first: Parts, second: Parts) -> Any:
        # A statistic that is infinite on a bound counts for nothing if its coefficient is zero.
        products = (np.where(a == 0, 0, a * b) for a, b in zip(first, second, strict=True))
        return sum(one.sum(axis=tuple(range(-rank, 0))) for one, rank in zip(products, self.ranks, strict=True))

    def _excess(self, frame: Any) -> Parts:
        return combine(self.natural(frame), self.flattened().natural(frame), -1)

    @np.errstate(all="ignore")
    def log_density(self, value: Any) -> Any:
        """The joint log density at a valid θ."""
        self._require_proper()
        return plain(self.log_shape(value) - self.log_normaliser(self.frame))

    @np.errstate(all="ignore")
    def log_shape(self, value: Any) -> Any:
        """The log density up to a constant, which an improper member has too."""
        return self._dot(self._excess(self.frame), self.statistics(value, self.frame))

    def entropy(self) -> Any:
        self._require_proper()
        frame = self.frame
        return plain(self.log_normaliser(frame) - self._dot(self._excess(frame), self.expected_statistics(frame)))

    def divergence(self, other: Conjugate) -> Any:
        """KL(self ‖ other), for another member of the same family."""
        if type(other) is not type(self):
            raise UsageError(f"The divergence needs another {type(self).__name__}, not {other!r:.60}.")
        self._require_proper()
        other._require_proper()
        frame = self.frame
        gap = self._dot(combine(self.natural(frame), other.natural(frame), -1), self.expected_statistics(frame))
        return plain(gap - self.log_normaliser(frame) + other.log_normaliser(frame))

    def tempered(self, power: float) -> Self:
        """The distribution whose density is proportional to this one's raised to `power`."""
        frame, power = self.frame, float(parameter(power, "The power", 0, strict=True))
        return self.with_natural(combine(self.flattened().natural(frame), self._excess(frame), power), frame)

    @np.errstate(all="ignore")
    def draws(self, count: int = 1000, seed: Any = None) -> Any:
        """Independent draws of θ along a new first axis; a mapping of such arrays if θ has several parts."""
        count = whole_number("The number of draws", count, 0)
        self._require_proper()
        return self._sample(generator(seed), (count, *self.shape))


class Joint(Conjugate):
    """A θ of several numbers. Its summaries are those of its elements, in a mapping if θ has several parts."""

    def _each(self, method: str, *arguments: Any) -> Any:
        answers = {name: getattr(marginal, method)(*arguments) for name, marginal in self.marginals().items()}
        return answers.get("", answers)

    def mean(self) -> Any:
        return self._each("mean")

    def median(self) -> Any:
        return self._each("median")

    def sd(self) -> Any:
        return self._each("sd")

    def eti(self, prob: float = 0.95) -> Any:
        return self._each("eti", prob)

    def hdi(self, prob: float = 0.95) -> Any:
        return self._each("hdi", prob)

    def plot(self, kind: str | None = None, *, lang: str = "en", **options: Any) -> Figure:
        """A half-eye for each scalar part and a forest for each array. The options are those of `Fit.plot`."""
        from jigo.present.plots.families import plot_distribution

        return plot_distribution(self, kind, lang, **options)

    def __getitem__(self, key: Any) -> Marginal:
        """The marginal of a part, by name, or of elements, by NumPy index."""
        marginals = self.marginals()
        if "" in marginals:
            return marginals[""][key]
        if not isinstance(key, str) or key not in marginals:
            raise UsageError(f"There is no part {key!r:.60}. The parts are {', '.join(marginals)}.")
        return marginals[key]

    def __iter__(self) -> Iterator[Any]:
        marginals = self.marginals()
        return iter(marginals.get("", marginals))

    def _fields(self) -> dict[str, Any]:
        """The parameters to show."""
        return {key: value for key, value in vars(self).items() if isinstance(value, np.ndarray) and key[0] != "_"}

    def __repr__(self) -> str:
        shown = {
            key: np.array2string(np.asarray(value), threshold=16, precision=6, separator=", ")
            for key, value in self._fields().items()
        }
        return f"{type(self).__name__}({', '.join(key + '=' + ' '.join(text.split()) for key, text in shown.items())})"
