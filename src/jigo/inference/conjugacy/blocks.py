"""Groups of parameters whose form is proved, and how each reads its distribution off the compiled gradient.

On the unconstrained scale the gradient is linear in the natural parameters, so a few points determine them. The points
lie far out, where all statistics but one vanish, so that no parameter is found as a difference of large numbers.
"""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from typing import Generic, TypeVar

import numpy as np

from jigo import families
from jigo.compiler.dsl import Scalar
from jigo.compiler.helmert import from_contrasts, to_contrasts
from jigo.data.declared import element_name
from jigo.families.conjugate import Conjugate
from jigo.families.matrices import diagonal, has_full_rank
from jigo.families.types import Numbers
from jigo.marginals import Marginal
from jigo.messages import exact as say
from jigo.messages.errors import ImproperError
from jigo.model.outputs import Output

Law = TypeVar("Law", bound=Conjugate)  # a distribution of jigo.families
NormalLaw = TypeVar("NormalLaw", families.Normal, families.MultiNormal)
Gradient = Callable[[np.ndarray], np.ndarray]
FAR = 100.0  # on a log scale; exp(-100) is lost in rounding beside 1, and exp(200) is still a float
REST = 2.0**-30  # the program may compute 1 - θ, which is exact this near either end
LOGIT = float(np.log(1 / REST - 1))
STRIDE = 2.0**100  # along a quadratic, a longer step only gives its curvature more digits


def tidy(values: np.ndarray, scale: np.ndarray | None = None) -> np.ndarray:
    """Take rounding error off numbers that were written with few digits, since a shape of exactly 0 or 1 is special."""
    allowed = 4e-14 * np.fmax(np.abs(values) if scale is None else scale, 1)
    result = values
    for unit in (1e6, 1e3, 1.0):
        short = np.rint(values * unit) / unit
        result = np.where(np.abs(values - short) <= allowed, short, result)
    return result


Slopes = TypeVar("Slopes", np.ndarray, Scalar)


def beta_shapes(low: Slopes, high: Slopes) -> tuple[Slopes, Slopes]:
    """From the slopes where θ is REST and 1 - REST."""
    return (low * (1 - REST) - high * REST) / (1 - 2 * REST), (low * REST - high * (1 - REST)) / (1 - 2 * REST)


def log_gamma_draws(shape: Numbers, rng: np.random.Generator, count: int) -> np.ndarray:
    """A gamma of small shape underflows, but it is gamma(shape + 1) times a uniform to the power 1 / shape."""
    size = (count, *np.shape(shape))
    return np.log(rng.standard_gamma(shape + 1, size)) - rng.standard_exponential(size) / shape


class Block(ABC, Generic[Law]):
    """`places` are its coordinates in q. Points have shape (n, dim)."""

    power = 1.0  # the distribution is that of the parameter raised to this
    reach = 12.0  # how far from the centre its coordinates can go and keep their digits

    def __init__(self, outputs: Sequence[Output], places: np.ndarray | None = None) -> None:
        self.outputs = tuple(outputs)
        self.places = outputs[0].places if places is None else places

    @abstractmethod
    def probe(self, gradient: Gradient, q: np.ndarray) -> Law:
        """Its distribution given the rest of q, from jigo.families. Moves its own part of q to the centre of that."""

    @abstractmethod
    def log_density(self, distribution: Law, points: np.ndarray) -> np.ndarray:
        """On the unconstrained scale."""

    @abstractmethod
    def draw(self, distribution: Law, rng: np.random.Generator, points: np.ndarray) -> None:
        """Overwrite its part of each point with an independent draw."""

    def marginals(self, distribution: Law) -> dict[str, Marginal]:
        return self.split(distribution.marginals()[""])

    def split(self, marginal: Marginal) -> dict[str, Marginal]:
        """Each parameter's share of the marginal of all its elements."""
        return {self.outputs[0].name: marginal}

    def slope_at(self, gradient: Gradient, q: np.ndarray, coordinates: Numbers) -> np.ndarray:
        q[self.places] = coordinates
        return gradient(q)[self.places]

    def require(self, proper: np.ndarray, output: Output | None = None) -> None:
        """Refuse, naming the first element for which `proper` is false."""
        if not np.all(proper):
            index = np.argwhere(~np.asarray(proper))[0].tolist() if np.ndim(proper) else []
            raise ImproperError(say.IMPROPER(name=element_name((output or self.outputs[0]).name, index)))


def per_point(values: Numbers) -> np.ndarray:
    """The sum over all axes but the first."""
    return np.reshape(values, (np.shape(values)[0], -1)).sum(axis=1)


class Proportions(Block[families.Beta]):
    """With u = logit θ, the log density is a log θ + b log(1 - θ), and its slope a (1 - θ) - b θ."""

    reach = 8.0

    def probe(self, gradient: Gradient, q: np.ndarray) -> families.Beta:
        a, b = map(tidy, beta_shapes(*(self.slope_at(gradient, q, u) for u in (-LOGIT, LOGIT))))
        self.require((a > 0) & (b > 0))
        q[self.places] = np.log(a / b).clip(-6, 6)  # further out, a program's 1 - θ loses digits
        return families.Beta(a, b)

    def log_density(self, distribution: families.Beta, points: np.ndarray) -> np.ndarray:
        u = points[:, self.places]
        logs = -distribution.alpha * np.logaddexp(0, -u) - distribution.beta * np.logaddexp(0, u)
        return per_point(logs - distribution.log_normaliser())

    def draw(self, distribution: families.Beta, rng: np.random.Generator, points: np.ndarray) -> None:
        first, second = (log_gamma_draws(shape, rng, len(points)) for shape in distribution.natural())
        points[:, self.places] = first - second


class Scales(Block[families.Gamma | families.InvGamma]):
    """With w = log θ^exponent, the log density is a w - b exp(w), and its slope a - b exp(w)."""

    def __init__(self, output: Output, exponent: float) -> None:
        super().__init__([output])
        self.exponent = exponent
        self.power = 1.0 if exponent == -1 else exponent
        self.reach = 12 / abs(exponent)

    def shape_and_rate(self, gradient: Gradient, q: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        far = FAR * min(1, abs(self.exponent))

        def about(middle: Numbers) -> tuple[np.ndarray, np.ndarray]:
            ends = middle - far, middle + far
            low, high = (self.slope_at(gradient, q, w / self.exponent) / self.exponent for w in ends)
            fall = np.where(np.abs(low - high) > 1e-9 * (1 + np.abs(low)), low - high, 0)
            return tidy(low + fall * np.exp(-2 * far)), fall * np.exp(-ends[1])

        shape, rate = about(0.0)
        # In extreme units both points can lie on one side of the mode.
        middle = -np.log(np.abs(rate)).clip(-2 * far, 2 * far)
        return about(middle) if np.any(np.abs(middle) > far / 2) else (shape, rate)

    def settle(self, shape: np.ndarray, rate: np.ndarray, q: np.ndarray) -> families.Gamma | families.InvGamma:
        self.require((shape > 0) & (rate > 0))
        q[self.places] = np.log(shape / rate) / self.exponent
        return (families.InvGamma if self.exponent == -1 else families.Gamma)(shape, rate)

    def probe(self, gradient: Gradient, q: np.ndarray) -> families.Gamma | families.InvGamma:
        return self.settle(*self.shape_and_rate(gradient, q), q)

    def log_density(self, distribution: families.Gamma | families.InvGamma, points: np.ndarray) -> np.ndarray:
        w = self.exponent * points[:, self.places]
        logs = distribution.alpha * w - distribution.beta * np.exp(w) - distribution.log_normaliser()
        return per_point(logs + np.log(abs(self.exponent)))

    def draw(
        self, distribution: families.Gamma | families.InvGamma, rng: np.random.Generator, points: np.ndarray
    ) -> None:
        logs = log_gamma_draws(distribution.alpha, rng, len(points)) - np.log(distribution.beta)
        points[:, self.places] = logs / self.exponent

    def marginals(self, distribution: families.Gamma | families.InvGamma) -> dict[str, Marginal]:
        return {self.outputs[0].name: distribution if self.power == 1 else distribution.transform(1 / self.power)}


class Simplexes(Block[families.Dirichlet]):
    """The log density is Σ alpha log θ, and its slope in the logits alpha - θ Σ alpha."""

    reach = 4.0

    def probe(self, gradient: Gradient, q: np.ndarray) -> families.Dirichlet:
        size = self.outputs[0].shape[-1]
        even = from_contrasts(self.slope_at(gradient, q, 0.0))
        tilted = from_contrasts(self.slope_at(gradient, q, to_contrasts(np.log(size) * (np.arange(size) == size - 1))))
        total = tidy((even - tilted)[..., -1:] / (size / (2 * size - 1) - 1 / size))
        alpha = tidy(even + total / size, total)
        self.require(alpha > 0)
        q[self.places] = to_contrasts(np.log(alpha))
        return families.Dirichlet(alpha)

    def log_density(self, distribution: families.Dirichlet, points: np.ndarray) -> np.ndarray:
        logits = from_contrasts(points[:, self.places])
        logits -= logits.max(axis=-1, keepdims=True)
        logs = logits - np.log(np.exp(logits).sum(axis=-1, keepdims=True))
        constant = np.log(distribution.size) / 2 - distribution.log_normaliser()
        return per_point((distribution.alpha * logs).sum(axis=-1) + constant)

    def draw(self, distribution: families.Dirichlet, rng: np.random.Generator, points: np.ndarray) -> None:
        points[:, self.places] = to_contrasts(log_gamma_draws(distribution.alpha, rng, len(points)))


class _Gaussian(Block[NormalLaw]):
    reach = np.inf

    def log_density(self, distribution: NormalLaw, points: np.ndarray) -> np.ndarray:
        return per_point(distribution.logpdf(points[:, self.places]))

    def draw(self, distribution: NormalLaw, rng: np.random.Generator, points: np.ndarray) -> None:
        points[:, self.places] = distribution.draws(len(points), rng)


class Normals(_Gaussian[families.Normal]):
    """Elements that are independent, so that one step along all of them gives each its precision."""

    def probe(self, gradient: Gradient, q: np.ndarray) -> families.Normal:
        mean = q[self.places]
        slope = self.slope_at(gradient, q, mean)
        precision = (slope - self.slope_at(gradient, q, mean + STRIDE)) / STRIDE
        self.require(precision > 0)
        mean = mean + slope / precision
        q[self.places] = mean = mean + self.slope_at(gradient, q, mean) / precision
        return families.Normal(mean, precision**-0.5)


class Coefficients(_Gaussian[families.MultiNormal]):
    """Elements that are jointly normal, in row-major order, one parameter after another."""

    def __init__(self, outputs: Sequence[Output]) -> None:
        super().__init__(outputs, np.concatenate([output.places.ravel() for output in outputs]))

    def probe(self, gradient: Gradient, q: np.ndarray) -> families.MultiNormal:
        mean = q[self.places]
        slope = self.slope_at(gradient, q, mean)
        root = self._root(lambda step: (slope - self.slope_at(gradient, q, mean + STRIDE * step)) / STRIDE)
        factor = np.linalg.inv(root)
        for _ in range(3):
            mean = mean + factor @ (self.slope_at(gradient, q, mean) @ factor)
        q[self.places] = mean
        return families.MultiNormal(mean, root=root)

    def _root(self, curvature: Gradient) -> np.ndarray:
        """The precision's triangular root. Measuring again along whitened axes restores what squaring it would lose."""
        root = np.eye(len(self.places))
        for attempt in range(4):
            axes = np.linalg.inv(root)
            precision = np.array([curvature(axis) for axis in axes.T]) @ axes
            if not attempt:
                self._require_each(diagonal(precision) > 0)
            scales = np.sqrt(np.abs(diagonal(precision))) if not attempt else np.ones(len(root))
            values, vectors = np.linalg.eigh((precision + precision.T) / 2 / np.outer(scales, scales))
            root = np.linalg.qr(np.sqrt(values.clip(1e-14))[:, None] * vectors.T * scales, mode="r") @ root
            if values[0] > 1e-3 or (attempt and values[0] < 1e-10):
                break
        if values[0] <= 1e-3 or not has_full_rank(root):
            flat = np.abs(axes @ vectors[:, 0]) * np.linalg.norm(root, axis=0)
            self._require_each(flat < flat.max() / 2)
        return root

    def _require_each(self, proper: np.ndarray) -> None:
        for output, index in self.indices().items():
            self.require(proper[index], output)

    def indices(self) -> dict[Output, np.ndarray]:
        """Where each parameter's elements lie in the joint vector."""
        ends = np.cumsum([output.size for output in self.outputs])
        pairs = zip(self.outputs, ends, strict=True)
        return {output: np.arange(end - output.size, end).reshape(output.shape) for output, end in pairs}

    def split(self, marginal: Marginal) -> dict[str, Marginal]:
        return {output.name: marginal[index] for output, index in self.indices().items()}
