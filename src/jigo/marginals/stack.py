"""An array-valued marginal whose elements are of different kinds."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from jigo.marginals.base import Marginal, Plain, by_element, nested
from jigo.marginals.intervals import Region
from jigo.marginals.types import Ends, Pieces, Subscript
from jigo.messages import marginals as say
from jigo.messages.errors import UsageError


class Stack(Marginal):
    """Scalar marginals, in row-major order, arranged in `shape`."""

    kind = "stack"

    def __init__(self, elements: Sequence[Marginal], shape: Sequence[int] | None = None) -> None:
        self.elements = tuple(elements)
        self.shape = (len(self.elements),) if shape is None else tuple(int(extent) for extent in shape)
        if np.prod(self.shape) != len(self.elements) or any(element.shape for element in self.elements):
            raise UsageError(say.BAD_STACK(shape=self.shape))
        self.discrete = all(element.discrete for element in self.elements)

    def _each(self, method: str) -> np.ndarray:
        return np.reshape([getattr(element, method)() for element in self.elements], self.shape)

    def _at(self, method: str, x: np.ndarray) -> np.ndarray:
        return by_element(self.shape, x, lambda position, values: getattr(self.elements[position], method)(values))

    def _mean(self) -> np.ndarray:
        return self._each("mean")

    def _sd(self) -> np.ndarray:
        return self._each("sd")

    def _mode(self) -> np.ndarray:
        return self._each("mode")

    def _support(self) -> Ends:
        return Region.stack([[element.support()] for element in self.elements], self.shape)[0]

    def _quantile(self, p: np.ndarray) -> np.ndarray:
        return self._at("quantile", p)

    def _isf(self, p: np.ndarray) -> np.ndarray:
        return self._at("isf", p)

    def _cdf(self, x: np.ndarray) -> np.ndarray:
        return self._at("cdf", x)

    def _sf(self, x: np.ndarray) -> np.ndarray:
        return self._at("sf", x)

    def _logpdf(self, x: np.ndarray) -> np.ndarray:
        return self._at("logpdf", x)

    def _hdi(self, prob: float) -> Pieces:
        return Region.stack([element.hdi(prob) for element in self.elements], self.shape)

    def _transform(self, function: str, argument: float) -> Marginal:
        return Stack([element._transform(function, argument) for element in self.elements], self.shape)

    def _select(self, index: Subscript) -> Marginal:
        chosen = np.arange(len(self.elements)).reshape(self.shape)[index]
        if not chosen.shape:
            return self.elements[chosen]
        return Stack([self.elements[position] for position in chosen.ravel()], chosen.shape)

    def to_plain(self) -> Plain:
        arrays = {"shape": np.array(self.shape, dtype=int)}
        for position, element in enumerate(self.elements):
            arrays.update(nested(str(position), element))
        return "stack", arrays
