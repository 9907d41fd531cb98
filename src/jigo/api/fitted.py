"""What a Fit uses of its Model, and what plots, reports and files use of both, so that imports point one way."""

from __future__ import annotations

from collections.abc import Callable, Collection, Mapping
from typing import TYPE_CHECKING, Protocol, TypeVar

if TYPE_CHECKING:
    from jigo.api.prediction import Prediction, Predictive
    from jigo.data import Data
    from jigo.formula.design import Design
    from jigo.formula.header import Specification
    from jigo.model.compiled import CompiledModel
    from jigo.model.density import Density
    from jigo.posterior import Posterior
    from jigo.present.priors import Audit
    from jigo.present.sensitivity import Sensitivity
    from jigo.present.table import Table

Roles = Mapping[int | str, str] | None


class FittedModel(Protocol):
    name: str
    design: Design | None
    specification: Specification | None

    @property
    def compiled(self) -> CompiledModel: ...
    @property
    def title(self) -> str: ...
    @property
    def stem(self) -> str: ...
    @property
    def prior(self) -> Callable[..., Fitted]: ...
    def fit(self, data: object, /, *, seed: int | None, progress: bool, lang: str = ...) -> Fitted: ...
    def new_rows(self, data: object, reading: Mapping[str, object]) -> tuple[object, dict[str, object]]: ...
    def default_prior_notes(self, name: str) -> tuple[str, ...]: ...


ModelType = TypeVar("ModelType", bound=FittedModel)  # `Model`, which makes fits and so lies above them


class Fitted(Protocol):
    data: Data
    posterior: Posterior
    lang: str
    is_posterior: bool
    absent: Collection[str]
    versions: dict[str, str] | None

    @property
    def model(self) -> FittedModel: ...
    @property
    def density(self) -> Density: ...
    @property
    def method(self) -> str: ...
    @property
    def seed(self) -> int | None: ...
    @property
    def summary(self) -> Callable[..., Table]: ...
    @property
    def priors(self) -> Callable[..., Audit]: ...
    @property
    def sensitivity(self) -> Callable[..., Sensitivity]: ...
    @property
    def predict(self) -> Callable[..., Prediction]: ...
    def _predictive(self, roles: Roles, seed: int | None, progress: bool | None = ...) -> Predictive: ...
