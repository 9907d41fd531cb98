"""Every univariate distribution, by name."""

from __future__ import annotations

from jigo.library.distributions import bounded, counts, half_line, real_line, trials
from jigo.library.distributions.family import Family
from jigo.library.distributions.vectorised import register

FAMILIES = {
    family.name: family for module in (real_line, half_line, bounded, trials, counts) for family in module.FAMILIES
}


def family(name: str) -> Family:
    return FAMILIES[name]


for _family in FAMILIES.values():
    register(_family)
