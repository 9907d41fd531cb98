"""The one interface between NUTS and a change of variables. NUTS sees only the log density at z and its gradient."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Protocol

import numpy as np

from jigo.model.cost import gradient_nanoseconds
from jigo.model.density import Density, Native

_SMALL = 8  # elements


class Transform(Protocol):
    """A map from coordinates z to Stan's unconstrained q. It is immutable, and safe to share by threads."""

    @property
    def native(self) -> Native:
        """As `Density.native`, but at z and with the log Jacobian."""

    @property
    def out_size(self) -> int:
        """The numbers that `native` may use in `out`, which starts on a cache line."""

    @property
    def dim(self) -> int:
        """The length of z, which is below that of q if latents are integrated out."""

    @property
    def names(self) -> Sequence[str]:
        """The variables that are standardised."""

    @property
    def integrated(self) -> Sequence[str]:
        """Those of them that are integrated out, and drawn afterwards."""

    @property
    def nanoseconds(self) -> float:
        """About the time of one call of `native`."""

    @property
    def standard(self) -> np.ndarray:
        """For each coordinate of z, whether it is known to be about standard normal given the others."""

    @property
    def source(self) -> np.ndarray:
        """For each coordinate of z, its position in q if it is that coordinate unchanged, and otherwise -1."""

    def from_unconstrained(self, points: np.ndarray) -> np.ndarray:
        """Rows of q as rows of z."""

    def to_unconstrained(
        self, points: np.ndarray, generator: np.random.Generator, check: bool = True
    ) -> tuple[np.ndarray, np.ndarray | None]:
        """Rows of z as rows of q, with any integrated latents drawn; and native(z) - log p(q), if that is known.

        With `check`, it verifies at each row whatever it has assumed of the density.
        """

    def refitted(self, points: np.ndarray) -> Transform:
        """A transform that has learnt from these rows of z; itself, if it learns nothing."""

    def simpler(self) -> Transform | None:
        """A transform that assumes less of the density; None for Stan's own coordinates."""


def converted(points: np.ndarray, old: Transform, new: Transform, generator: np.random.Generator) -> np.ndarray:
    """Rows of one transform's coordinates in another's."""
    if new is old or (np.array_equal(old.source, new.source) and old.source.min() >= 0):
        return points
    return new.from_unconstrained(old.to_unconstrained(points, generator, check=False)[0])


def bounded_coordinates(density: Density, transform: Transform) -> np.ndarray:
    """The positions in z of the small parameters with a lower bound. In a hierarchy, most are logarithms of scales."""
    is_bounded = np.zeros(density.dim + 1, bool)  # the last place stands for the coordinates that are none of Stan's
    for output in density.parameters:
        is_bounded[output.free] = output.free_size <= _SMALL and np.isfinite(output.lower).all()
    return np.flatnonzero(is_bounded[transform.source])


def bounded_sides(density: Density, transform: Transform) -> np.ndarray:
    """For each coordinate of z, whether it is that of a parameter with 0, 1 or 2 bounds."""
    sides = np.zeros(density.dim + 1, int)  # the last place stands for the coordinates that are none of Stan's
    for output in density.parameters:
        sides[output.free] = int(np.isfinite(output.lower).all()) + int(np.isfinite(output.upper).all())
    return sides[transform.source]


class Identity:
    """Stan's own coordinates."""

    def __init__(self, density: Density) -> None:
        self.native, self.out_size, self.dim = density.native, len(density.weights) + 1, density.dim
        self.names: Sequence[str] = ()
        self.integrated: Sequence[str] = ()
        self.nanoseconds = gradient_nanoseconds(density)
        self.standard, self.source = np.zeros(density.dim, bool), np.arange(density.dim)

    def from_unconstrained(self, points: np.ndarray) -> np.ndarray:
        return points

    def to_unconstrained(
        self, points: np.ndarray, generator: np.random.Generator, check: bool = True
    ) -> tuple[np.ndarray, np.ndarray]:
        return points, np.zeros(len(points))

    def refitted(self, points: np.ndarray) -> Transform:
        return self

    def simpler(self) -> Transform | None:
        return None


class Conditional(Identity):
    """The coordinates at `source`, under a density in which a Gibbs sweep holds the others fixed."""

    def __init__(self, density: Density, native: Native, source: np.ndarray, names: Sequence[str] = ()) -> None:
        """`names` are those of any latents that `native` integrates out."""
        super().__init__(density)
        self.native, self.source, self.dim = native, source, len(source)
        self.standard, self.names, self.integrated = np.zeros(len(source), bool), names, names

    def from_unconstrained(self, points: np.ndarray) -> np.ndarray:
        return points[:, self.source]
