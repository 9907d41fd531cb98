"""What a fit answers. Each method hands the work to a lower layer, which it imports when first called."""

from __future__ import annotations

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    import numpy as np

    from jigo.api.model import Model
    from jigo.data import Data
    from jigo.marginals import Marginal
    from jigo.model.density import Density
    from jigo.posterior import Posterior


class Fit:
    """The posterior of a model for some data, by any method."""

    def __init__(
        self, model: Model, data: Data, posterior: Posterior, *, density: Density | None = None, lang: str = "en"
    ) -> None:
        self.model, self.data, self.posterior, self.lang = model, data, posterior, lang
        self._density = density

    @property
    def method(self) -> str:
        return self.posterior.method

    @property
    def warnings(self) -> tuple[str, ...]:
        return self.posterior.warnings

    def draws(self, name: str) -> np.ndarray:
        return self.posterior.draws(name)

    def __getitem__(self, name: str) -> Marginal:
        return self.posterior.marginal(name)
