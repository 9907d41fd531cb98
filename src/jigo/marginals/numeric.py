"""Marginals with a density in closed form, whose other summaries come from integrating it."""

from __future__ import annotations

from abc import abstractmethod
from functools import cached_property
from typing import Any

import numpy as np

from jigo.marginals.base import Marginal
from jigo.marginals.stack import Stack
from jigo.marginals.types import Pieces
from jigo.messages import marginals as say
from jigo.messages.errors import NoAnswerError


class Numeric(Marginal):
    """Subclasses give a normalised `_logpdf` and `_hints`, and override whatever else they know in closed form."""

    @abstractmethod
    def _hints(self) -> np.ndarray:
        """For a scalar, values at which the density has mass or a kink."""

    @cached_property
    def _grid(self) -> Marginal:
        from jigo.marginals.grid import Grid

        if self.shape:
            elements: list[Any] = [self._select(index) for index in np.ndindex(self.shape)]
            return Stack([element._grid for element in elements], self.shape)
        grid = Grid.from_log_density(self._logpdf, *self._support(), hints=self._hints())
        if abs(grid.log_normaliser) > 1e-6:
            raise NoAnswerError(say.BEYOND_FLOATS)
        return grid

    def _mean(self) -> np.ndarray:
        return self._grid._mean()

    def _sd(self) -> np.ndarray:
        return self._grid._sd()

    def _mode(self) -> np.ndarray:
        return self._grid._mode()

    def _hdi(self, prob: float) -> Pieces:
        return self._grid._hdi(prob)

    def _quantile(self, p: np.ndarray) -> np.ndarray:
        return self._grid._quantile(p)

    def _isf(self, p: np.ndarray) -> np.ndarray:
        return self._grid._isf(p)

    def _cdf(self, x: np.ndarray) -> np.ndarray:
        return self._grid._cdf(x)

    def _sf(self, x: np.ndarray) -> np.ndarray:
        return self._grid._sf(x)

    def _landmarks(self, ndim: int = 0) -> np.ndarray:
        return self._grid._landmarks(ndim)
