"""What the named distributions share: checked parameters that broadcast, draws, and a Stan statement."""

from __future__ import annotations

import re
from abc import abstractmethod
from typing import Any, ClassVar

import numpy as np
from numpy.typing import ArrayLike

from jigo.marginals.arguments import generator, numbers, sample_shape
from jigo.marginals.base import Marginal, Plain
from jigo.marginals.types import Seed, Size, Subscript
from jigo.messages import marginals as say
from jigo.messages.errors import UsageError


def stan_statement(variable: str, call: str) -> str:
    """`variable ~ call;`, or the call alone if there is no variable."""
    return f"{check_variable(variable)} ~ {call};" if variable else call


def check_variable(variable: str) -> str:
    if not isinstance(variable, str) or not re.fullmatch(r"[A-Za-z]\w*(\[[\w, ]+\])*", variable, re.ASCII):
        raise UsageError(say.NOT_A_VARIABLE(name=variable))
    return variable


def stan_number(value: float, digits: int = 6) -> str:
    """A real literal. Whole numbers past 32 bits get a point, since Stan would read them as integers."""
    text = f"{value:.{max(digits, min(len(f'{abs(value):.0f}'), 17))}g}"
    return f"{text}.0" if text.lstrip("-").isdigit() and abs(value) >= 2**31 else text


class Closed(Marginal):
    """A distribution with a name and parameters, which are Stan's."""

    kind = "closed"
    name: ClassVar[str]
    parameters: dict[str, Any]

    def _take(self, **given: ArrayLike) -> tuple[Any, ...]:
        """Check, broadcast and keep the parameters."""
        called = {key: say.PARAMETER(family=self.name, name=key) for key in given}
        arrays = {key: numbers(value, called[key]).copy() for key, value in given.items()}
        for key, array in arrays.items():
            valid, rule = self._rule(key, array)
            if not valid.all():
                raise UsageError(say.BAD_PARAMETER(what=called[key], rule=rule, value=array[~valid].flat[0]))
        try:
            self.shape = np.broadcast_shapes(*(array.shape for array in arrays.values()))
        except ValueError:
            shapes = ", ".join(str(array.shape) for array in arrays.values())
            raise UsageError(say.PARAMETER_SHAPES(family=self.name, shapes=shapes)) from None
        self.parameters = {key: np.broadcast_to(array, self.shape)[()] for key, array in arrays.items()}
        return tuple(self.parameters.values())

    def _rule(self, key: str, values: np.ndarray) -> tuple[np.ndarray, str]:
        """Which values the parameter may take, and the rule in words."""
        if key == "mu":
            return np.isfinite(values), say.FINITE
        return (values > 0) & (values < np.inf), say.POSITIVE

    @abstractmethod
    def _draw(self, rng: np.random.Generator, size: tuple[int, ...]) -> np.ndarray: ...

    @np.errstate(all="ignore")
    def rvs(self, size: Size = None, random_state: Seed = None) -> Any:
        self._require_proper()
        return self._draw(generator(random_state), sample_shape(size, self.shape))[()]

    def _select(self, index: Subscript) -> Marginal:
        return type(self)(**{key: np.asarray(value)[index] for key, value in self.parameters.items()})

    def to_plain(self) -> Plain:
        return self.name, {key: np.array(value) for key, value in self.parameters.items()}

    def stan(self, variable: str = "") -> str:
        """The Stan statement that gives `variable` this distribution, such as `pi ~ beta(50, 50);`."""
        self._require_proper()
        if self.shape:
            raise UsageError(say.ONLY_SCALARS(shape=self.shape))
        # Six digits of the spread are kept, however large the mean is beside it.
        with np.errstate(all="ignore"):
            extra = np.log10(np.abs(self._mean()) / self.parameters.get("sigma", self._sd()))
        digits = 6 + (int(np.clip(extra, 0, 11)) if np.isfinite(extra) else 0)
        values = ", ".join(stan_number(value, digits) for value in self.parameters.values())
        return stan_statement(variable, f"{self.name}({values})")

    def __repr__(self) -> str:
        if self.shape:
            return f"<{type(self).__name__} of shape {self.shape}>"
        return f"{type(self).__name__}({', '.join(f'{key}={value:.12g}' for key, value in self.parameters.items())})"
