"""A prior in exponential-family form, and what follows from the form alone.

The log density is (natural - flat) · statistics(θ) - log_normaliser, where `flat` is the natural parameters of the
member whose density is constant. Each of the three is a tuple of arrays. A family with a location takes them about a
`frame` near the data, so that squares of large numbers never have to cancel; the frame changes no result.

Diaconis and Ylvisaker (1979), "Conjugate priors for exponential families".
"""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator
from typing import TYPE_CHECKING, Any, ClassVar, Generic, Self, TypeVar

import numpy as np

from jigo import figures
from jigo.data.options import whole_number
from jigo.families.types import Estimate, Flags, Floats, Named, Numbers, Parts, Seed
from jigo.marginals.arguments import generator, numbers
from jigo.marginals.base import Marginal
from jigo.marginals.intervals import Interval, Region, plain
from jigo.messages import families as say
from jigo.messages.errors import NoAnswerError, UsageError
from jigo.messages.text import joined

if TYPE_CHECKING:
    from matplotlib.figure import Figure

Frame = TypeVar("Frame")  # where statistics are centred: an array, a Basis, or None for a family with no location
Answer = TypeVar("Answer")
Theta = TypeVar("Theta")  # a value of the parameter: an array, or arrays by name if it has several parts


def combine(first: Parts, second: Parts, weight: float = 1.0) -> Parts:
    """first + weight * second."""
    return tuple(a + weight * b for a, b in zip(first, second, strict=True))


def parameter(value: object, what: str, least: float = -np.inf, *, strict: bool = False) -> Floats:
    """A finite array of floats that is at least `least`, or with `strict` above it."""
    array = numbers(value, what).copy()
    valid = np.isfinite(array) & (array > least if strict else array >= least)
    if not valid.all():
        rule = say.FINITE if least == -np.inf else (say.ABOVE if strict else say.AT_LEAST)(least=least)
        raise UsageError(say.BAD_PARAMETER(name=what, rule=rule, value=array[~valid].flat[0]))
    return array


def common_shape(*shapes: tuple[int, ...]) -> tuple[int, ...]:
    try:
        return np.broadcast_shapes(*shapes)
    except ValueError:
        raise UsageError(say.NO_COMMON_SHAPE(shapes=joined(map(str, shapes), say.AND))) from None


class Conjugate(ABC, Generic[Frame, Theta]):
    """A conjugate prior or posterior. `shape` counts independent copies; each is for one value of the parameter θ."""

    shape: tuple[int, ...]
    location_name: ClassVar[str] = ""  # of the part of θ that is a mean, if it has several
    ranks: ClassVar[tuple[int, ...]]  # how many trailing axes of each natural parameter belong to one copy

    @abstractmethod
    def natural(self, frame: Frame | None = None) -> Parts:
        """The natural parameters, to which data add their sufficient statistics."""

    @abstractmethod
    def with_natural(self, natural: Parts, frame: Frame | None = None) -> Self:
        """The member of this family that has these natural parameters."""

    @abstractmethod
    def statistics(self, value: Theta, frame: Frame | None = None) -> Parts:
        """The functions of θ that the natural parameters multiply."""

    @abstractmethod
    def expected_statistics(self, frame: Frame | None = None) -> Parts:
        """Their means, which are the gradient of the log normaliser."""

    @abstractmethod
    def log_normaliser(self, frame: Frame | None = None) -> Floats:
        """The log of the integral over θ of exp((natural - flat) · statistics(θ))."""

    @abstractmethod
    def flattened(self) -> Self:
        """The member of constant density: what a Stan program with no prior statement means."""

    @property
    @abstractmethod
    def proper(self) -> Flags:
        """For each copy, whether its density has a finite integral."""

    @property
    @abstractmethod
    def strength(self) -> Floats:
        """The denominator of the mean, whose growth under an update gives the prior's weight in it."""

    @abstractmethod
    def joint_mode(self) -> Theta:
        """The θ of highest density. It is NaN where there is none, and may exist though the density is improper."""

    @abstractmethod
    def marginals(self) -> dict[str, Marginal]:
        """The elements' distributions, for each part of θ. A θ of one part has the key ""."""

    @abstractmethod
    def _sample(self, rng: np.random.Generator, size: tuple[int, ...]) -> Theta: ...

    @property
    def frame(self) -> Frame | None:
        """The frame centred on this distribution."""
        return None

    def summarised(self, summary: Callable[[Marginal], Answer]) -> Answer | dict[str, Answer]:
        """A summary of the elements' marginals, in a mapping if θ has several parts."""
        answers = {name: summary(marginal) for name, marginal in self.marginals().items()}
        return answers.get("", answers)

    def _require_proper(self) -> None:
        if not np.all(self.proper):
            raise NoAnswerError(say.NO_PROBABILITIES(distribution=repr(self)))

    def _dot(self, first: Parts, second: Parts) -> Floats:
        # A statistic that is infinite on a bound counts for nothing if its coefficient is zero.
        products = (np.where(a == 0, 0, a * b) for a, b in zip(first, second, strict=True))
        return np.asarray(
            sum(part.sum(axis=tuple(range(-rank, 0))) for part, rank in zip(products, self.ranks, strict=True))
        )

    def _excess(self, frame: Frame | None) -> Parts:
        return combine(self.natural(frame), self.flattened().natural(frame), -1)

    @np.errstate(all="ignore")
    def log_density(self, value: Theta) -> Numbers:
        """The joint log density at a valid θ."""
        self._require_proper()
        return plain(self.log_shape(value) - self.log_normaliser(self.frame))

    @np.errstate(all="ignore")
    def log_shape(self, value: Theta) -> Floats:
        """The log density up to a constant, which an improper member has too."""
        return self._dot(self._excess(self.frame), self.statistics(value, self.frame))

    def entropy(self) -> Numbers:
        """-E[log density] = log_normaliser - (natural - flat) · expected_statistics."""
        self._require_proper()
        frame = self.frame
        return plain(self.log_normaliser(frame) - self._dot(self._excess(frame), self.expected_statistics(frame)))

    def divergence(self, other: Conjugate) -> Numbers:
        """KL(self ‖ other), for another member of the same family."""
        if type(other) is not type(self):
            raise UsageError(say.OTHER_FAMILY(family=type(self).__name__, given=other))
        self._require_proper()
        other._require_proper()
        frame = self.frame
        gap = self._dot(combine(self.natural(frame), other.natural(frame), -1), self.expected_statistics(frame))
        return plain(gap - self.log_normaliser(frame) + other.log_normaliser(frame))

    def tempered(self, power: float) -> Self:
        """The distribution whose density is proportional to this one's raised to `power`."""
        frame, power = self.frame, float(parameter(power, say.POWER, 0, strict=True))
        return self.with_natural(combine(self.flattened().natural(frame), self._excess(frame), power), frame)

    @np.errstate(all="ignore")
    def draws(self, count: int = 1000, seed: Seed = None) -> Theta:
        """Independent draws of θ along a new first axis; a mapping of such arrays if θ has several parts."""
        count = whole_number(say.NUMBER_OF_DRAWS, count, 0)
        self._require_proper()
        return self._sample(generator(seed), (count, *self.shape))


class Joint(Conjugate[Frame, Theta]):
    """A θ of several numbers. Its summaries are those of its elements, in a mapping if θ has several parts."""

    def mean(self) -> Estimate:
        return self.summarised(lambda marginal: marginal.mean())

    def median(self) -> Estimate:
        return self.summarised(lambda marginal: marginal.median())

    def sd(self) -> Estimate:
        return self.summarised(lambda marginal: marginal.sd())

    def eti(self, prob: float = 0.95) -> Interval | dict[str, Interval]:
        return self.summarised(lambda marginal: marginal.eti(prob))

    def hdi(self, prob: float = 0.95) -> Region | dict[str, Region]:
        return self.summarised(lambda marginal: marginal.hdi(prob))

    def plot(self, kind: str | None = None, *, lang: str | None = None, **options: Any) -> Figure:
        """A half-eye for each scalar part and a forest for each array. The options are those of `Fit.plot`."""
        return figures.plot(self, kind, lang=lang, **options)

    def __getitem__(self, key: object) -> Marginal:
        """The marginal of a part, by name, or of elements, by NumPy index."""
        marginals = self.marginals()
        if "" in marginals:
            return marginals[""][key]
        if not isinstance(key, str) or key not in marginals:
            raise UsageError(say.NO_SUCH_PART(name=key, parts=", ".join(marginals)))
        return marginals[key]

    def __iter__(self) -> Iterator[Marginal | str]:
        marginals = self.marginals()
        return iter(marginals.get("", marginals))

    def _fields(self) -> Named:
        """The parameters to show."""
        return {key: value for key, value in vars(self).items() if isinstance(value, np.ndarray) and key[0] != "_"}

    def __repr__(self) -> str:
        shown = {
            key: np.array2string(np.asarray(value), threshold=16, precision=6, separator=", ")
            for key, value in self._fields().items()
        }
        return f"{type(self).__name__}({', '.join(key + '=' + ' '.join(text.split()) for key, text in shown.items())})"
