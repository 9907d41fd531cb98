"""Blocks for a covariance or precision matrix, and for a location together with the scale or matrix of its spread."""

from __future__ import annotations

from typing import Generic, TypeVar

import numpy as np

from jigo import families
from jigo.families.matrices import diagonal, is_definite, log_determinant, times
from jigo.families.scaled import Scaled
from jigo.families.wisharts import NormalWishartForm, WishartForm
from jigo.inference.conjugacy import forms
from jigo.inference.conjugacy.analysis import obstacle
from jigo.inference.conjugacy.blocks import (
    FAR,
    Block,
    Coefficients,
    Gradient,
    Normals,
    Proportions,
    Scales,
    Simplexes,
    per_point,
    tidy,
)
from jigo.inference.conjugacy.matching import Match
from jigo.marginals import Marginal
from jigo.marginals.continuous import LOG_TWO_PI
from jigo.messages import exact as say
from jigo.model.density import Density
from jigo.model.outputs import Output

Joined = TypeVar("Joined", Scaled, NormalWishartForm)
Location = TypeVar("Location", bound=Block)
Spread = TypeVar("Spread", bound=Block)
MOST_COEFFICIENTS = 2000  # each costs a gradient, and all of them a dense decomposition


class Matrices(Block[WishartForm]):
    """The coordinates are the Cholesky factor by rows, with its diagonal logged. The probes are multiples of I."""

    reach = 1.0

    def __init__(self, output: Output, exponent: float) -> None:
        super().__init__([output])
        self.exponent, self.size = exponent, output.shape[-1]
        self.family = families.Wishart if exponent > 0 else families.InvWishart
        self.rows, self.columns = np.tril_indices(self.size)
        self.on_diagonal = self.rows == self.columns
        self.jacobian = self.size + 1.0 - np.arange(self.size)  # the powers of the factor's diagonal in it

    def factor(self, free: np.ndarray) -> np.ndarray:
        result = np.zeros((*free.shape[:-1], self.size, self.size))
        result[..., self.rows, self.columns] = np.where(self.on_diagonal, np.exp(free * self.on_diagonal), free)
        return result

    def free(self, half: np.ndarray) -> np.ndarray:
        """The coordinates of half · halfᵀ."""
        upper = np.asarray(np.linalg.qr(half.mT, mode="r"))
        entries = (upper.mT * np.sign(diagonal(upper))[..., None, :])[..., self.rows, self.columns]
        return np.where(self.on_diagonal, np.log(np.where(self.on_diagonal, entries, 1)), entries)

    def degrees_and_scatter(self, gradient: Gradient, q: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        sign, far = self.exponent, FAR / 2
        low, high = (self.slope_at(gradient, q, sign * side * far * self.on_diagonal) for side in (-1, 1))
        # At the factor s I, the slope in its first entry is ±(nu - S s^±2), and off the diagonal it is ∓S s^(±2 - 1).
        fall = np.where(np.abs(low - high) > 1e-9 * (1 + np.abs(low)), sign * (low - high), 0)
        entries = np.where(self.on_diagonal, fall, -sign * high * np.exp(sign * far)) / np.exp(2 * far)
        scatter = np.zeros((*entries.shape[:-1], self.size, self.size))
        scatter[..., self.rows, self.columns] = scatter[..., self.columns, self.rows] = entries
        return tidy(sign * low[..., 0]), scatter

    def settle(self, nu: np.ndarray, scatter: np.ndarray, q: np.ndarray) -> WishartForm:
        self.require((nu > self.size - 1) & is_definite(scatter))
        half = np.linalg.cholesky(scatter / nu[..., None, None])
        q[self.places] = self.free(np.linalg.inv(half.mT) if self.exponent > 0 else half)
        return self.family.flat(self.size).with_natural((nu, scatter))

    def probe(self, gradient: Gradient, q: np.ndarray) -> WishartForm:
        return self.settle(*self.degrees_and_scatter(gradient, q), q)

    def root(self, points: np.ndarray) -> np.ndarray:
        """An R for which RᵀR is the precision."""
        factor = self.factor(points[:, self.places])
        return factor.mT if self.exponent > 0 else np.linalg.inv(factor)

    def log_density(self, distribution: WishartForm, points: np.ndarray) -> np.ndarray:
        root, logs = self.root(points), points[:, self.places][..., self.on_diagonal]
        power = self.exponent * distribution.nu - self.size - 1
        trace = ((root @ distribution.scatter) * root).sum(axis=(-1, -2))
        jacobian = logs @ self.jacobian + self.size * np.log(2)
        return per_point(power * logs.sum(axis=-1) - trace / 2 + jacobian - distribution.log_normaliser())

    def draw(self, distribution: WishartForm, rng: np.random.Generator, points: np.ndarray) -> None:
        half = distribution.draw_with_factor(rng, (len(points), *distribution.shape))[1]
        points[:, self.places] = self.free(np.linalg.inv(half.mT) if self.exponent > 0 else half)


class _Pair(Block[Joined], Generic[Joined, Location, Spread]):
    """A normal `location` whose precision is a fixed multiple of what `spread` is linear in."""

    def __init__(self, location: Location, spread: Spread) -> None:
        super().__init__([*location.outputs, *spread.outputs], np.r_[location.places.ravel(), spread.places.ravel()])
        self.location, self.spread, self.power = location, spread, spread.power
        self.reach = min(spread.reach, 4.0)

    def marginals(self, distribution: Joined) -> dict[str, Marginal]:
        location = distribution.marginals()[distribution.location_name]
        return self.location.split(location) | self.spread.marginals(distribution.spread)


class NormalsAndScales(_Pair[Scaled, Normals | Coefficients, Scales]):
    """Coefficients that share one scale, or independent normals with a scale each."""

    def probe(self, gradient: Gradient, q: np.ndarray) -> Scaled:
        q[self.spread.places] = 0  # where the spread is 1
        normal, inverse = self.location.probe(gradient, q), self.spread.exponent == -1
        shape, rate = self.spread.shape_and_rate(gradient, q)
        spread = self.spread.settle(tidy(shape - getattr(normal, "size", 1) / 2), rate, q)
        if isinstance(normal, families.Normal):
            family = families.NormalInvGamma if inverse else families.NormalGamma
            return family(normal.mu, normal.strength, *spread.natural())
        joint = families.MultiNormalInvGamma if inverse else families.MultiNormalGamma
        return joint.flat(normal.size)._like(normal, *spread.natural())

    def _sd(self, distribution: Scaled, points: np.ndarray) -> np.ndarray:
        return np.asarray(distribution._lift(np.exp(-self.spread.exponent * points[:, self.spread.places] / 2)))

    def log_density(self, distribution: Scaled, points: np.ndarray) -> np.ndarray:
        normal, sd = distribution.conditional, self._sd(distribution, points)
        offsets = (points[:, self.location.places] - normal.mu) / sd
        constant = float(np.sum(normal.log_normaliser(normal.frame)))
        assert isinstance(normal, families.Normal | families.MultiNormal)
        scores = offsets / normal.sigma if isinstance(normal, families.Normal) else times(normal.root, offsets)
        logs = -per_point(scores**2 / 2 + np.log(sd)) - constant
        return logs + self.spread.log_density(distribution.spread, points)

    def draw(self, distribution: Scaled, rng: np.random.Generator, points: np.ndarray) -> None:
        self.spread.draw(distribution.spread, rng, points)
        noise = distribution.conditional.noise(rng, (len(points), *distribution.shape))
        points[:, self.location.places] = distribution.mu + noise * self._sd(distribution, points)


class NormalsAndMatrices(_Pair[NormalWishartForm, Normals, Matrices]):
    """Mean vectors, with a matrix each."""

    def probe(self, gradient: Gradient, q: np.ndarray) -> NormalWishartForm:
        q[self.spread.places] = 0  # where the matrix is the identity
        normal = self.location.probe(gradient, q)
        nu, scatter = self.spread.degrees_and_scatter(gradient, q)
        spread = self.spread.settle(nu - 1, scatter, q)
        family = families.NormalWishart if self.spread.exponent > 0 else families.NormalInvWishart
        return family.flat(spread.size)._keep(normal.mu, normal.strength[..., 0], spread)

    def log_density(self, distribution: NormalWishartForm, points: np.ndarray) -> np.ndarray:
        root = np.sqrt(distribution.kappa)[..., None, None] * self.spread.root(points)
        scores = times(root, points[:, self.location.places] - distribution.mu)
        logs = per_point(log_determinant(root)) - per_point(scores**2 + LOG_TWO_PI) / 2
        return logs + self.spread.log_density(distribution.spread, points)

    def draw(self, distribution: NormalWishartForm, rng: np.random.Generator, points: np.ndarray) -> None:
        self.spread.draw(distribution.spread, rng, points)
        noise = rng.standard_normal((len(points), *distribution.mu.shape)) / np.sqrt(distribution.kappa)[..., None]
        points[:, self.location.places] = distribution.mu + times(np.linalg.inv(self.spread.root(points)), noise)


def block_for(match: Match, density: Density) -> Block:
    """The block for a match. How a location's elements pair with a spread's is a guess, for the caller to check."""
    outputs = {output.name: output for output in density.parameters}
    locations = [outputs[subject.name] for subject in match.locations]
    if match.bounded is None:
        return _coefficients(locations) if match.coupled else Normals(locations)
    own, support = outputs[match.bounded.name], match.bounded.support
    if support in (forms.UNIT, forms.SIMPLEX):
        return Proportions([own]) if support == forms.UNIT else Simplexes([own])
    spread = Matrices(own, match.power) if support == forms.MATRIX else Scales(own, match.power)
    shapes = [output.shape for output in locations]
    if not locations:
        return spread
    if isinstance(spread, Matrices) and shapes == [own.shape[:-1]]:
        return NormalsAndMatrices(Normals(locations), spread)
    if isinstance(spread, Scales) and shapes == [own.shape] and not match.coupled:
        return NormalsAndScales(Normals(locations), spread)
    if isinstance(spread, Scales) and not own.shape:
        return NormalsAndScales(_coefficients(locations), spread)
    raise obstacle(match.terms[-1], say.NO_FAMILY(names=", ".join(output.name for output in (*locations, own))))


def _coefficients(outputs: list[Output]) -> Coefficients:
    if (size := sum(output.size for output in outputs)) > MOST_COEFFICIENTS:
        raise obstacle(outputs[0].declaration, say.TOO_MANY(size=size, limit=MOST_COEFFICIENTS))
    return Coefficients(outputs)
