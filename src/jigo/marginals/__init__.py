"""One quantity's distribution (closed form, grid or draws), with its modes and intervals."""

from __future__ import annotations

from importlib import import_module
from typing import TYPE_CHECKING, cast

from jigo.marginals.base import Marginal as Marginal
from jigo.marginals.base import Transformations
from jigo.marginals.intervals import Interval as Interval
from jigo.marginals.intervals import Region as Region

if TYPE_CHECKING:
    from jigo.marginals.comparison import probability_greater as probability_greater
    from jigo.marginals.continuous import Beta as Beta
    from jigo.marginals.continuous import BetaPrime as BetaPrime
    from jigo.marginals.continuous import Gamma as Gamma
    from jigo.marginals.continuous import GammaPower as GammaPower
    from jigo.marginals.continuous import InvGamma as InvGamma
    from jigo.marginals.continuous import LogNormal as LogNormal
    from jigo.marginals.continuous import Normal as Normal
    from jigo.marginals.continuous import StudentT as StudentT
    from jigo.marginals.discrete import BetaBinomial as BetaBinomial
    from jigo.marginals.discrete import BetaNegBinomial as BetaNegBinomial
    from jigo.marginals.discrete import NegBinomial as NegBinomial
    from jigo.marginals.drawn import Drawn as Drawn
    from jigo.marginals.draws import Draws as Draws
    from jigo.marginals.entries import InvWishartEntry as InvWishartEntry
    from jigo.marginals.entries import WishartEntry as WishartEntry
    from jigo.marginals.grid import Grid as Grid
    from jigo.marginals.stack import Stack as Stack
    from jigo.marginals.tabulated import Tabulated as Tabulated

# Loaded on first use, so that a fit imports only the kinds that it has.
HOMES = {
    "probability_greater": "comparison",
    "Beta": "continuous",
    "BetaPrime": "continuous",
    "Gamma": "continuous",
    "GammaPower": "continuous",
    "InvGamma": "continuous",
    "LogNormal": "continuous",
    "Normal": "continuous",
    "StudentT": "continuous",
    "BetaBinomial": "discrete",
    "BetaNegBinomial": "discrete",
    "NegBinomial": "discrete",
    "Drawn": "drawn",
    "Draws": "draws",
    "InvWishartEntry": "entries",
    "WishartEntry": "entries",
    "Grid": "grid",
    "Stack": "stack",
    "Tabulated": "tabulated",
}
Marginal._transformations = staticmethod(lambda: cast(Transformations, import_module(f"{__name__}.transformed")))


def __getattr__(name: str) -> object:
    if name not in HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{HOMES[name]}"), name)
