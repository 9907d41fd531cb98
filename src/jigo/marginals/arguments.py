"""Checks on what is passed to a marginal or a family."""

from __future__ import annotations

import numpy as np

from jigo.marginals.types import Seed, Size
from jigo.messages import marginals as say
from jigo.messages.errors import UsageError
from jigo.messages.results import BAD_REFERENCE, BAD_ROPE


def generator(seed: Seed) -> np.random.Generator:
    """NumPy's generator for a seed, or for a generator that one itself."""
    try:
        return np.random.default_rng(seed)
    except (TypeError, ValueError):
        raise UsageError(say.BAD_SEED(value=seed)) from None


def sample_shape(size: Size, shape: tuple[int, ...]) -> tuple[int, ...]:
    """The shape of all the draws. As in SciPy, `size` includes the quantity's own shape."""
    try:
        wanted = shape if size is None else np.broadcast_shapes(size)
        if np.broadcast_shapes(wanted, shape) == wanted:
            return wanted
    except (TypeError, ValueError):
        pass
    raise UsageError(say.BAD_SIZE(shape=shape, value=size))


def numbers(values: object, what: str) -> np.ndarray:
    """`values` as an array of floats."""
    try:
        return np.asarray(values, dtype=float)
    except (TypeError, ValueError, OverflowError):
        raise UsageError(say.NOT_NUMBERS(what=what, value=values)) from None


def check_mass(prob: object) -> float:
    """The probability of an interval, as a float in (0, 1]."""
    value = numbers(prob, say.PROBABILITY)
    if value.ndim or not 0 < value <= 1:
        raise UsageError(say.BAD_MASS(value=prob))
    return float(value)


def check_rope(rope: object) -> tuple[float, float] | None:
    """A region of practical equivalence, if one is given. An end may be infinite."""
    if rope is None:
        return None
    ends = numbers(rope, "rope")
    if ends.shape != (2,) or not ends[0] <= ends[1]:
        raise UsageError(BAD_ROPE(rope=rope))
    return float(ends[0]), float(ends[1])


def check_reference(reference: object) -> float:
    if not isinstance(reference, int | float | np.integer | np.floating) or not np.isfinite(reference):
        raise UsageError(BAD_REFERENCE(value=reference))
    return float(reference)
