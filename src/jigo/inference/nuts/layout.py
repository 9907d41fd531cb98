"""The memory that the sampler's kernels share with the host."""

from __future__ import annotations

import math
from enum import IntEnum
from typing import Any, NamedTuple

LANES = 8  # vectors are padded with zeros to a multiple of this, so that their loops have no remainder
ROWS = 4  # matrices are padded with zero rows to a multiple of this, and read that many rows at a time
MOST_DEPTH = 18  # a tree holds three states a level, and a 64-bit mask says which states are in use
MOST_FEATURES = 72  # a constant, the parents of a location, and those of a likelihood
LONGEST_STEP = math.sqrt(2)  # a quarter of a standard Gaussian's orbit
HISTORY = 8  # the pairs that L-BFGS remembers
SPARE_NORMALS = 256  # small models draw their momenta in batches, to fill the SIMD lanes


def padded(size: Any, multiple: int = LANES) -> Any:
    return (size + multiple - 1) & -multiple


class Table(IntEnum):
    """The integers that describe a target and its geometry; one record of `Block` a latent block follows them."""

    DENSITY = 0
    STATE = 1
    WEIGHTS = 2
    DIM = 3
    SCALE = 4
    RANK = 5  # the rows of INNER and OUTER
    DENSE = 6  # whether those are a full factor and its transpose, rather than a low-rank update
    INNER = 7
    OUTER = 8
    SCRATCH = 9  # where a series' working memory begins, in the chain's buffer of totals
    ORDER = 10  # each coordinate's position in Stan's order; null if nothing but the metric lies between the two
    SKEWS = 11
    SKEW_POSITIONS = 12
    SKEW_NUMBERS = 13
    SERIES = 14  # the address of a record of `Band`, or null
    BLOCKS = 15
    SIZE = 16


class Band(IntEnum):
    """The integers that describe a series."""

    CODE = 0  # the address of its compiled function
    START = 1
    COUNT = 2
    FEATURES = 3
    MATRICES = 4  # the leading terms, which add to the precision
    TERMS = 5
    INDICES = 6  # the address of each feature's coordinate, each feature's link, and each term's factors
    NUMBERS = 7  # the address of the matrices, the vectors, the states' centre, and each feature's exponent


class Block(IntEnum):
    """The integers that describe a block of latents that share a scale."""

    START = 0
    COUNT = 1
    CENTRED = 2
    SCALE = 3
    SCALE_LINK = 4
    NOISE = 5  # the likelihood's scale
    NOISE_LINK = 6
    FEATURES = 7
    LOCATION_FEATURES = 8  # the leading features, on which the prior's location depends
    PARENTS = 9  # the address of each feature's coordinate, then of each feature's link
    NUMBERS = 10  # the address of: the two scales' powers, prior precisions, likelihood precisions, and two matrices
    BASIS = 11  # the address of the rows along which the latents are independent, or null
    SIZE = 12


class Header(IntEnum):
    """The numbers at the head of a chain's memory."""

    STEP_SIZE = 0
    TARGET = 1  # the acceptance rate that the step size adapts to
    GAIN = 2  # of that adaptation; 0 fixes the step size
    CURVATURE = 3  # that of the Gaussian for which the integrator is exact
    JITTER = 4
    LEAST_DEPTH = 5  # trees up to this depth are not tested for a U-turn
    USUAL_DEPTH = 6
    MOST_DEPTH = 7
    EXPLORE = 8  # the share of trajectories that take finer steps, and may go past the usual depth
    HALVINGS = 9  # how often a step that does not conserve the energy may be halved
    DONE = 10
    GRADIENTS = 11
    FAILURE = 12
    NORMALS_LEFT = 13
    HEIGHT = 14  # the log density where the last run ended
    CLIMBING = 15  # the coordinates that a climb has to move
    SIZE = 16


class Statistic(IntEnum):
    """The record of one draw."""

    LP = 0
    ENERGY = 1
    ACCEPTANCE = 2
    STEP_SIZE = 3
    DEPTH = 4
    STEPS = 5
    DIVERGENT = 6
    LOG_DENSITY = 7  # in the sampler's coordinates
    SIZE = 8


class State(NamedTuple):
    """A point of a trajectory. The first three vectors are whitened; `values` are indexed by `Value`."""

    position: Any
    momentum: Any
    gradient: Any
    point: Any
    raw_gradient: Any
    values: Any


class Value(IntEnum):
    """The numbers of a state."""

    LOG_DENSITY = 0  # in the sampler's coordinates
    LP = 1  # in Stan's
    KINETIC = 2


class Workspace:
    """Named parts of a chain's memory, which is a staged Buffer in kernels and `Offsets` on the host."""

    def __init__(self, memory: Any, dim: Any) -> None:
        self.memory, self.dim = memory, dim
        self.width = width = padded(dim)
        self.end: Any = 0
        self.header = self._take(Header.SIZE)
        self.level_weights = self._take(padded(MOST_DEPTH + 2))
        self.features, self.slopes = self._take(MOST_FEATURES), self._take(MOST_FEATURES)
        self.normals = self._take(SPARE_NORMALS + 2 * width)
        self.origin, self.inner, self.inner_gradient = self._take(width), self._take(width), self._take(width)
        self.extra, self.coefficients = self._take(width), self._take(width + MOST_FEATURES)
        self.floor, self.ceiling = self._take(width), self._take(width)  # beyond which a climb meets resistance
        self.pull, self.location, self.spread, self.noise = (self._take(width) for _ in range(4))
        self.stride = 5 * width + LANES

    def _take(self, size: Any) -> Any:
        start, self.end = self.end, self.end + size
        return self.memory.view(start, size)

    def state(self, index: Any) -> State:
        start = self.end + index * self.stride
        vectors = [self.memory.view(start + k * self.width, self.width) for k in range(5)]
        return State._make([*vectors, self.memory.view(start + 5 * self.width, LANES)])


class Offsets:
    """Stands for memory on the host: its views are slices."""

    def view(self, start: int, size: int) -> slice:
        return slice(start, start + size)
