"""Which of a formula's variables a reader wants first, and which only serve the computation."""

from __future__ import annotations

import itertools
from collections.abc import Iterable

from jigo.posterior.variables import Variable


def headline_names(variables: Iterable[Variable]) -> list[str]:
    """Intercepts first and each level's effects last. Correlations come once, and spline coefficients not at all."""
    by_name = {variable.name: variable for variable in variables}
    names = []
    for name, variable in by_name.items():
        if name.endswith("_centred") and name.removesuffix("_centred") in by_name:
            names.append(name.removesuffix("_centred"))
        elif name.startswith("cor_") and len(variable.shape) == 2 and variable.shape[0] == variable.shape[1]:
            names += map(variable.element_name, itertools.combinations(range(variable.shape[0]), 2))
        elif not (name.startswith("s_") and f"sd{name}" in by_name):
            names.append(name)
    return sorted(dict.fromkeys(names), key=lambda name: name.startswith("r_"))
