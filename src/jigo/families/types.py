"""The types that the families share."""

from __future__ import annotations

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.floating]
Flags = NDArray[np.bool_]
Numbers = float | Floats  # a number for one posterior, and an array for many
Estimate = Numbers | dict[str, Numbers]  # by the name of each part, for a parameter that has several
Parts = tuple[Floats, ...]  # natural parameters, or the statistics that they multiply
Terms = tuple[Numbers, ...]  # what observations add to the natural parameters; a number stands for all alike
Named = dict[str, Floats]  # the parts of a parameter, or the columns of some data
Seed = int | np.random.Generator | None
