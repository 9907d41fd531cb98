"""A likelihood with its conjugate prior. The update, the evidence and the predictive are written here, once.

A family gives log p(y | θ) = log_base(y) + statistics(y) · prior.statistics(θ). Then the posterior's natural
parameters are the prior's plus the summed statistics, and the evidence is the summed log_base plus the change in the
log normaliser. The predictive density of y is the evidence of y alone, under the posterior.
"""

from __future__ import annotations

import copy
from abc import ABC, abstractmethod
from functools import cached_property
from typing import TYPE_CHECKING, Any, ClassVar, Generic, Self, TypeVar

import numpy as np
from numpy.typing import ArrayLike

from jigo import figures
from jigo.data.options import whole_number
from jigo.families.conjugate import Conjugate, Frame, combine, common_shape, parameter
from jigo.families.dirichlet import DirichletMultinomial
from jigo.families.display import Summary, WeightedAverage
from jigo.families.observations import Data, Observations, reals
from jigo.families.types import Estimate, Floats, Named, Numbers, Parts, Seed, Terms
from jigo.families.vectors import MultiNormal, MultiStudentT
from jigo.marginals.base import Marginal
from jigo.marginals.intervals import plain
from jigo.messages import families as say
from jigo.messages.errors import NoAnswerError, UsageError
from jigo.messages.language import chosen_language
from jigo.messages.text import joined

if TYPE_CHECKING:
    from matplotlib.figure import Figure

Prior = TypeVar("Prior", bound=Conjugate)
Predictive = Marginal | MultiNormal | MultiStudentT | DirichletMultinomial
_CELLS = 2_000_000  # numbers held at once when every observation has its own natural parameters


class Family(ABC, Generic[Prior, Frame]):
    """A prior and the data seen so far. An update returns a new object.

    To add a family, set `priors` and write `statistics` and `log_base`. Both get the arrays that `read` made, with one
    observation along the first axis.
    """

    priors: ClassVar[tuple[type[Conjugate], ...]]
    parameter_name = "theta"
    event_ranks: ClassVar[dict[str, int]] = {}  # the trailing axes that belong to one observation, where there are any
    support: ClassVar[tuple[float, float] | None] = None  # of a continuous y, for a predictive with no known name

    def __init__(self, prior: Prior, shape: tuple[int, ...] = ()) -> None:
        """`shape` is that of a subclass's known parameters, which broadcast against the prior's."""
        self._check_prior(prior)
        self.prior = prior
        self.observations = Observations(self.event_ranks, common_shape(prior.shape, shape))
        self._earlier: tuple[Prior, Observations] | None = None  # the last posterior, and the data since

    def _check_prior(self, prior: object) -> None:
        if not isinstance(prior, self.priors):
            wanted = joined((f"jigo.families.{kind.__name__}" for kind in self.priors), say.OR)
            raise UsageError(say.WRONG_PRIOR(family=type(self).__name__, wanted=wanted, given=prior))

    def check(self, data: Data) -> None:
        """Refuse what is impossible only in combination. The arrays are known to broadcast together."""

    def read(self, y: object, *_: Any, **given: Any) -> Data:
        """The observations as named arrays, having refused any that are impossible."""
        return {name: reals(value, name) for name, value in {"y": y, **given}.items()}

    @abstractmethod
    def statistics(self, data: Data, frame: Frame | None = None) -> Terms:
        """What each observation adds to the natural parameters."""

    @abstractmethod
    def log_base(self, data: Data, frame: Frame | None = None) -> Numbers:
        """The part of each observation's log likelihood that is free of θ."""

    def frame(self, prior: Prior, data: Data) -> Frame | None:
        """Where to centre the update of `prior`."""
        return None

    def total(self, data: Data, frame: Frame | None) -> Parts:
        """The weighted sum of the statistics. Override it where the terms would be too many to hold."""
        parts = zip(self.statistics(data, frame), self.prior.ranks, strict=True)
        return tuple(_weighted_sum(data["weights"], part, rank) for part, rank in parts)

    def _worth(self) -> Estimate:
        raise NoAnswerError(say.NO_WORTH(family=type(self).__name__))

    @np.errstate(all="ignore")
    def _updated(self, prior: Prior, data: Data) -> tuple[Prior, Frame | None]:
        frame = self.frame(prior, data)
        return prior.with_natural(combine(prior.natural(frame), self.total(data, frame)), frame), frame

    def _evidence(self, prior: Prior, data: Data) -> Floats:
        posterior, frame = self._updated(prior, data)
        base = _weighted_sum(data["weights"], self.log_base(data, frame), 0)
        return base + posterior.log_normaliser(frame) - prior.log_normaliser(frame)

    def _read(self, y: object, given: dict[str, object]) -> Data:
        try:
            return self.read(y, **given)
        except TypeError as error:
            raise UsageError(say.BAD_ARGUMENTS(call=type(self).__name__, reason=error)) from None

    def _arranged(self, y: object, weights: ArrayLike, given: dict[str, object], each: bool) -> Observations:
        data = {**self._read(y, given), "weights": parameter(weights, say.WEIGHTS, 0)}
        latest = self.observations.fresh(data, each)
        self.check(data)
        return latest

    def _seen(self, latest: Observations) -> Self:
        after = copy.copy(self)
        known = vars(after).pop("posterior", None)
        after.observations = self.observations.then(latest)
        after._earlier = (known, latest) if known is not None and np.all(known.proper) else None
        return after

    def update(self, y: object, *, weights: ArrayLike = 1.0, **given: object) -> Self:
        """Add one observation, or many along the first axis. `weights` raise their likelihoods to a power."""
        return self._seen(self._arranged(y, weights, given, each=False))

    def update_each(self, y: object, *, weights: ArrayLike = 1.0, **given: object) -> Self:
        """Give each element of `y` a posterior of its own, with that one observation."""
        return self._seen(self._arranged(y, weights, given, each=True))

    @property
    def count(self) -> int:
        """The number of observations."""
        return self.observations.count

    @cached_property
    def posterior(self) -> Prior:
        prior, observations = self._earlier or (self.prior, self.observations)
        return self._updated(prior, observations.data)[0] if observations.count else prior

    def after(self, count: int) -> Prior:
        """The posterior after the first `count` observations."""
        if not whole_number("count", count, 0, self.count):
            return self.prior
        return self._updated(self.prior, {name: values[:count] for name, values in self.observations.data.items()})[0]

    def tempered(self, *, prior: float = 1.0, likelihood: float = 1.0) -> Prior:
        """The posterior with the prior and the likelihood each raised to a power."""
        start, power = self.prior.tempered(prior), parameter(likelihood, say.POWER, 0)
        if not self.observations.count:
            return start
        data = self.observations.data
        return self._updated(start, {**data, "weights": data["weights"] * power})[0]

    @np.errstate(all="ignore")
    def log_evidence(self) -> Numbers:
        """The log marginal likelihood of all the data."""
        if not np.all(self.prior.proper):
            raise NoAnswerError(say.NO_EVIDENCE)
        return plain(self._evidence(self.prior, self.observations.data) if self.observations.count else 0.0)

    @np.errstate(all="ignore")
    def log_predictive(self, y: object, **given: object) -> Numbers:
        """The log density of each element of `y` as the next observation."""
        self.posterior._require_proper()
        return plain(self._evidence(self.posterior, self._arranged(y, 1.0, given, each=True).data))

    def predictive(self, *arguments: object, **given: object) -> Predictive:
        """The distribution of the next observation."""
        self.posterior._require_proper()
        try:
            return self._predictive(self.posterior, *arguments, **given)
        except TypeError as error:
            raise UsageError(say.BAD_ARGUMENTS(call=f"{type(self).__name__}.predictive", reason=error)) from None

    def _predictive(self, posterior: Prior, *arguments: Any, **given: Any) -> Predictive:
        from jigo.marginals.grid import Grid

        if self.support is None or posterior.shape:
            raise NoAnswerError(say.NO_PREDICTIVE)
        return Grid.from_log_density(lambda y: self.log_predictive(y, *arguments, **given), *self.support, name="y")

    @np.errstate(all="ignore")
    def loo(self) -> Floats:
        """For each observation, its log predictive density given all the others. The sum is the LOO elpd."""
        # The posterior without an observation has the natural parameters of the whole less that observation's.
        data = self._data(say.LEAVE_ONE_OUT)
        posterior, frame = self._updated(self.prior, data)
        posterior._require_proper()
        start, total = self.prior.natural(frame), self.total(data, frame)
        step, scores = max(1, _CELLS // sum(map(np.size, posterior.natural(frame)))), []
        for first in range(0, self.observations.count, step):
            part = {name: values[first : first + step] for name, values in data.items()}
            weights, parts = part["weights"], zip(self.statistics(part, frame), self.prior.ranks, strict=True)
            own = tuple(_expanded(weights, rank) * term for term, rank in parts)
            try:
                others = self.prior.with_natural(combine(start, combine(total, own, -1)), frame)
                others._require_proper()
            except (UsageError, NoAnswerError):
                raise NoAnswerError(say.IMPROPER_WITHOUT_ONE) from None
            change = posterior.log_normaliser(frame) - others.log_normaliser(frame)
            scores.append(weights * self.log_base(part, frame) + change)
        return np.concatenate(scores)

    def _data(self, purpose: str) -> Data:
        if not self.observations.count:
            raise NoAnswerError(say.NO_DATA(answer=purpose))
        return self.observations.data

    @np.errstate(all="ignore")
    def _mode(self, distribution: Conjugate, what: str) -> Estimate:
        mode = distribution.joint_mode()
        parts = mode if isinstance(mode, dict) else {"": mode}
        if not distribution.shape and any(np.isnan(part).any() for part in parts.values()):
            raise NoAnswerError(say.NO_MODE(answer=what))
        return {name: plain(part) for name, part in parts.items()} if isinstance(mode, dict) else plain(mode)

    def mle(self) -> Estimate:
        """The maximum likelihood estimate. Among many posteriors, it is NaN for those that have none."""
        return self._mode(self._updated(self.prior.flattened(), self._data(say.MLE))[0], say.MLE)

    def map(self) -> Estimate:
        """The joint mode of the posterior."""
        return self._mode(self.posterior, say.MAP)

    def eap(self) -> Estimate:
        """The posterior mean."""
        return self.posterior.summarised(lambda marginal: marginal.mean())

    def med(self) -> Estimate:
        """The posterior median of each element."""
        return self.posterior.summarised(lambda marginal: marginal.median())

    def draws(self, count: int = 1000, seed: Seed = None) -> Floats | Named:
        """Independent draws from the posterior."""
        return self.posterior.draws(count, seed)

    def marginals(self) -> dict[str, Marginal]:
        """The posterior of each part of θ, by name."""
        return {name or self.parameter_name: marginal for name, marginal in self.posterior.marginals().items()}

    def prior_worth(self) -> Estimate:
        """How many observations the prior is worth."""
        worth = self._worth()
        return {name: plain(part) for name, part in worth.items()} if isinstance(worth, dict) else plain(worth)

    @np.errstate(all="ignore")
    def weighted_average(self) -> WeightedAverage:
        """The posterior mean as an average of the prior mean and the MLE. For a θ of two parts, of its location."""
        means = self.prior.summarised(lambda marginal: marginal.mean()), self.mle(), self.eap()
        values = [value[self.prior.location_name] if isinstance(value, dict) else value for value in means]
        if not np.isfinite(values[0]).all():
            raise NoAnswerError(say.NO_PRIOR_MEAN)
        before, after = self.prior.strength, self.posterior.strength
        weight = np.linalg.solve(after, before) if max(self.prior.ranks) == 2 else before / after
        return WeightedAverage(plain(weight), *values)

    def summary(self, prob: float = 0.95, lang: str | None = None) -> Summary:
        """Every estimate side by side, for a terminal or a notebook."""
        return Summary(self, prob, chosen_language(lang))

    def plot(self, kind: str | None = None, *, lang: str | None = None, **options: Any) -> Figure:
        """`kind` is "update", "steps", "halfeye" or "forest". The options are those of `Fit.plot`."""
        return figures.plot(self, kind, lang=lang, **options)

    def __repr__(self) -> str:
        return str(self.summary())

    def _repr_html_(self) -> str:
        return self.summary()._repr_html_()


def _expanded(weights: Floats, rank: int) -> Floats:
    """With `rank` more axes, to meet a statistic that is a vector or a matrix."""
    return weights.reshape(weights.shape + (1,) * rank)


def _weighted_sum(weights: Floats, terms: Numbers, rank: int) -> Floats:
    return (_expanded(weights, rank) * terms).sum(axis=0)
