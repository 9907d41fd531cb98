"""The integral of a density without sampling. The evidence is the ratio of two of them."""

from __future__ import annotations

from collections.abc import Iterable
from typing import TYPE_CHECKING

from jigo.inference import exact, quadrature
from jigo.messages.errors import ImproperError, NoAnswerError

if TYPE_CHECKING:
    from jigo.graph import Term
    from jigo.inference.conjugacy.solution import Solution
    from jigo.inference.quadrature.integral import Integral
    from jigo.model.density import Density


def solve(density: Density) -> Solution | Integral:
    """The closed form if there is one, else by quadrature. Both have `log_normaliser`, `marginals` and `draw`."""
    try:
        return exact.solve(density)
    except NoAnswerError as error:
        if isinstance(error, ImproperError) or density.dim > 2:
            raise
    return quadrature.solve(density)


def prior_of(density: Density, likelihood: Iterable[Term]) -> Density:
    """The density without these terms."""
    weights = density.weights[:-1].copy()
    weights[[term.index for term in likelihood]] = 0
    return density.weighted(list(weights))
