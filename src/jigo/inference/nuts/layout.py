"""The memory that the sampler's kernels share with the host."""

from __future__ import annotations

from enum import IntEnum
from typing import NamedTuple, TypeVar

from jigo.compiler.dsl import Buffer, Integer, Scalar

LANES = 8  # vectors are padded with zeros to a multiple of this, so that their loops have no remainder
ROWS = 4  # matrices are padded with zero rows to a multiple of this, and read that many rows at a time
MOST_DEPTH = 18  # a tree holds three states a level, and a 64-bit mask says which states are in use
MOST_WARPS = 48  # coordinates with a warp
HISTORY = 8  # the pairs that L-BFGS remembers
SPARE_NORMALS = 256  # small models draw their momenta in batches, to fill the SIMD lanes

Size = TypeVar("Size", int, Integer)


def padded(size: Size, multiple: int = LANES) -> Size:
    return (size + multiple - 1) & -multiple


class Table(IntEnum):
    """The integers and addresses that describe a target and its geometry."""

    DENSITY = 0
    STATE = 1
    WEIGHTS = 2
    DIM = 3
    SCALE = 4
    RANK = 5  # the rows of INNER and OUTER
    DENSE = 6  # whether those are a full factor and its transpose, rather than a low-rank update
    INNER = 7
    OUTER = 8
    WARPS = 9
    WARP_POSITIONS = 10
    WARP_NUMBERS = 11
    TAILS = 12
    TAIL_DIRECTIONS = 13  # a padded row for each tail
    TAIL_REACHES = 14
    SIZE = 15


class Task(IntEnum):
    """What one call of the compiled sampler does."""

    SAMPLE = 0
    OPTIMISE = 1
    EVALUATE = 2


class Header(IntEnum):
    """The numbers at the head of a chain's memory. The first are the fields of `Tuning`."""

    STEP_SIZE = 0
    TARGET = 1
    GAIN = 2
    CURVATURE = 3
    JITTER = 4
    LEAST_DEPTH = 5
    USUAL_DEPTH = 6
    MOST_DEPTH = 7
    EXPLORE = 8
    HALVINGS = 9
    RADIAL_MOVES = 10
    DONE = 11  # transitions
    GRADIENTS = 12
    FAILURE = 13
    NORMALS_LEFT = 14
    LEAST_GAIN = 15  # in the log density, at which L-BFGS stops
    PATIENCE = 16  # the steps over which that gain is measured
    MOVING = 17  # the coordinates that L-BFGS has to move
    SIZE = 24


class Statistic(IntEnum):
    """The record of one draw."""

    LP = 0  # the transform's log density
    ENERGY = 1
    ACCEPTANCE = 2
    STEP_SIZE = 3
    DEPTH = 4
    STEPS = 5
    DIVERGENT = 6
    LOG_DENSITY = 7  # with the warps' Jacobian
    SIZE = 8


class State(NamedTuple):
    """A point of a trajectory. The first three vectors are whitened, and the next two in the transform's terms."""

    position: Buffer
    momentum: Buffer
    gradient: Buffer
    point: Buffer
    raw_gradient: Buffer
    values: Buffer  # indexed by `Value`


class Value(IntEnum):
    """The numbers of a state."""

    LOG_DENSITY = 0  # with the warps' Jacobian
    LP = 1  # without
    KINETIC = 2


class Workspace:
    """Named parts of a chain's memory. On the host, only their `start` and `size` are of use."""

    def __init__(self, memory: Buffer, dim: Integer) -> None:
        self.memory, self.dim = memory, dim
        self.width = width = padded(dim)
        self.end: Integer = 0
        self.header = self._take(int(Header.SIZE))
        self.level_weights = self._take(padded(MOST_DEPTH + 2))
        self.warp_slopes, self.warp_shifts, self.warp_saved = (self._take(MOST_WARPS) for _ in range(3))
        self.normals = self._take(SPARE_NORMALS + 2 * width)
        self.origin = self._take(width)  # the point whose whitened position is 0
        self.offset = self._take(width)  # the origin's whitened displacement from the centre of the radial moves
        self.floor, self.ceiling = self._take(width), self._take(width)  # beyond which L-BFGS meets a penalty
        self.extra, self.coefficients = self._take(width), self._take(width + LANES)
        self.stride = 5 * width + LANES

    def _take(self, size: Integer) -> Buffer:
        start, self.end = self.end, self.end + size
        return self.memory.view(start, size)

    def state(self, index: Scalar) -> State:
        start = self.end + index * self.stride
        vectors = [self.memory.view(start + k * self.width, self.width) for k in range(5)]
        return State._make([*vectors, self.memory.view(start + 5 * self.width, LANES)])
