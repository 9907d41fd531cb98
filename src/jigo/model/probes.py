"""Reading a prior's scale, and its pull on other coordinates, off the compiled gradient."""

from __future__ import annotations

import math
from dataclasses import dataclass
from enum import IntEnum
from typing import TYPE_CHECKING

import numpy as np

if TYPE_CHECKING:
    from jigo.model.density import Density

MOST_PARENTS = 48


class Link(IntEnum):
    """A function of an unconstrained coordinate, which is its parameter up to a shift and a factor."""

    CONSTANT = 0
    IDENTITY = 1
    EXP = 2
    LOGISTIC = 3


def linked(x: np.ndarray, links: np.ndarray) -> np.ndarray:
    """Each entry of the last axis through its link."""
    result = np.where(links == Link.CONSTANT, 1.0, x)
    if (links > Link.IDENTITY).any():
        result = np.where(links == Link.EXP, np.exp(x), np.where(links == Link.LOGISTIC, 1 / (1 + np.exp(-x)), result))
    return result


@dataclass(frozen=True)
class Scale:
    """tau = link(q[position]) ** power."""

    position: int
    link: Link
    power: float

    def logarithm(self, u: np.ndarray) -> np.ndarray:
        return self.power * (-np.logaddexp(0, -u) if self.link == Link.LOGISTIC else u)

    def slope(self, u: np.ndarray) -> np.ndarray | float:
        """The derivative of the logarithm."""
        return self.power / (1 + np.exp(u)) if self.link == Link.LOGISTIC else self.power


class Probe:
    """A density near one valid point. `links` has the link of each coordinate."""

    def __init__(self, density: Density, point: np.ndarray) -> None:
        self.density, self.point = density, point
        self.point = np.where(point == 0, self.shifts(2), point)  # at a start of zeros no prior pulls
        self.links = np.full(density.dim, int(Link.IDENTITY))

    def gradients(self, points: np.ndarray) -> np.ndarray:
        return self.density.log_densities(points, gradients=True)[1]

    def prior_pull(self, points: np.ndarray, scale: Scale) -> np.ndarray:
        """The coefficient of 1 / tau^2 in the gradient."""
        pair = np.stack([points, points])
        pair[1, :, scale.position] -= math.copysign(1.0, scale.power)
        precision = np.exp(-2 * scale.logarithm(pair[..., scale.position, None]))
        gradients = self.gradients(pair)
        return (gradients[1] - gradients[0]) / (precision[1] - precision[0])

    def shifts(self, row: int) -> np.ndarray:
        """Irregular steps, so that nothing cancels by symmetry."""
        size = len(self.point)
        return 0.1 + 0.2 * ((row * size + np.arange(1, size + 1)) * math.sqrt(2) % 1) ** 2
