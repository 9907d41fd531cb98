"""The types that the marginals share."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from types import EllipsisType

import numpy as np

Numbers = float | np.ndarray  # a number for a scalar quantity, and an array for an array-valued one
Ends = tuple[Numbers, Numbers]
Pieces = Iterable[Sequence[Numbers]] | np.ndarray  # the ends of each interval of a region
Size = int | tuple[int, ...] | None
Seed = int | np.random.Generator | None
_Part = int | np.integer | slice | np.ndarray | list[int] | EllipsisType | None
Subscript = _Part | tuple[_Part, ...]  # as NumPy takes it
