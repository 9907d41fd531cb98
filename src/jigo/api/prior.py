"""Draws from the prior, and from the prior predictive distribution."""

from __future__ import annotations

from collections.abc import Sequence
from functools import cached_property, partial
from typing import TYPE_CHECKING, Any

import numpy as np

from jigo.api.fit import Derived
from jigo.api.fitted import FittedModel, ModelType
from jigo.api.prediction import STREAM, Prediction, check_reading, chosen_seed
from jigo.data import Data
from jigo.data.options import whole_number
from jigo.inference.chains import stream
from jigo.lowering.simulation.outcomes import Outcomes, Stated, quoted, reads
from jigo.messages import simulation as say
from jigo.messages.errors import NoAnswerError
from jigo.model.density import Density
from jigo.posterior import GENERATED, Posterior
from jigo.present.summary import Summary
from jigo.workflow import prediction
from jigo.workflow.rows.reading import read_partly, with_stand_ins
from jigo.workflow.rows.scenario import Scenario
from jigo.workflow.running import points_of

if TYPE_CHECKING:
    from matplotlib.figure import Figure

    from jigo.marginals import Marginal
    from jigo.present.table import Table


class Prior(Derived[ModelType]):
    """Draws of a model's variables from its prior. An outcome's name gives its prior predictive distribution."""

    roles: Stated = None

    @cached_property
    def predictive(self) -> Prediction:
        """One simulated set of outcomes for each draw."""
        return self.predict(roles=self.roles)

    def _holder(self, name: str) -> Posterior:
        stem = name.partition("[")[0].strip() if isinstance(name, str) else name
        is_data = isinstance(stem, str) and stem in self.density.values
        return self.predictive.posterior if is_data else self.posterior

    def __getitem__(self, name: str) -> Marginal:
        return self._holder(name).labelled(name, self.lang)

    def draws(self, name: str) -> np.ndarray:
        return self._holder(name).draws(name)

    def summary(
        self,
        *names: str,
        prob: float = 0.95,
        rope: Sequence[float] | None = None,
        reference: float = 0.0,
        lang: str | None = None,
    ) -> Table:
        if names and all(self._holder(name) is not self.posterior for name in names):
            return self.predictive.summary(*names, prob=prob, rope=rope, reference=reference, lang=lang)
        notes = [] if self.posterior.details["independent"] else [say.PRIOR_BY_NUTS]
        return Summary(
            self.posterior, names, prob=prob, rope=rope, reference=reference, notes=notes, lang=lang or self.lang
        )

    def plot(self, *names: str, kind: str | None = None, **options: Any) -> Figure:  # type: ignore[override]
        """As `Fit.plot`; an outcome's name, or the kind "predictive", gives the prior predictive distribution."""
        if kind == "predictive" or (names and all(self._holder(name) is not self.posterior for name in names)):
            return self.predictive.plot(*names, kind=None if kind == "predictive" else kind, **options)
        return super().plot(*names, kind=kind, **options)

    def simulate(self, index: int = 0) -> tuple[dict[str, np.ndarray], Data]:
        """The parameters in one draw, counted from 0 along the chains, and a complete data set simulated from them."""
        points = points_of(self.posterior)
        index = whole_number("index", index, 0, points.shape[0] * points.shape[1] - 1)
        point, outcomes = points[divmod(index, points.shape[1])], self._outcomes
        if reason := outcomes.prior_on_outcome():
            raise NoAnswerError(say.NO_DATA_SET(reason=reason))
        if outcomes.has_latent_times:
            raise NoAnswerError(
                say.NO_DATA_SET(
                    reason=say.CENSORING_UNKNOWN(where=quoted(next(iter(outcomes.tails), outcomes.likelihood[0])))
                )
            )
        if derived := [source.name for source in outcomes.simulated if source.origin != "data"]:
            raise NoAnswerError(say.NO_DATA_SET(reason=say.NOT_DATA(name=derived[0])))
        generator = stream(self.seed or 0, *STREAM, index)
        scenario = Scenario(self.density, self.density, outcomes, absent=tuple(self.absent))
        found = prediction.predict(scenario, point[None, None], generator, method="")
        arrays = {name: np.array(found.draws(name)[0, 0]) for name in found.variables}
        origins = {name: origin for name, origin in self.data.origins.items() if name not in arrays}
        return self.density.constrain(point), Data({**self.data, **arrays}, self.data.labels, origins)

    @cached_property
    def _outcomes(self) -> Outcomes:
        return Outcomes(self.model.compiled.joint, self.roles)


def prior_of(
    model: ModelType,
    data: object,
    chains: int,
    draws: int,
    seed: int | None,
    roles: Stated,
    lang: str,
    **reading: object,
) -> Prior[ModelType]:
    from jigo.workflow.prior_draws import draw_prior

    outcomes, seed = Outcomes(model.compiled.joint, roles), chosen_seed(seed, None)
    check_reading(reading)
    optional = [] if outcomes.prior_on_outcome() else _optional(model, outcomes)
    given = read_partly(model.compiled.joint, data, reading, optional)
    joint, absent = model.compiled.joint, given.absent
    density = with_stand_ins(joint.declared, given, None, partial(Density.of, joint, seed=seed))
    chains, draws = whole_number("chains", chains), whole_number("draws", draws)
    posterior = draw_prior(density, outcomes, chains=chains, draws=draws, seed=seed)
    prior = Prior(model, density.data, posterior, density=density, lang=lang)
    prior.roles, prior.absent = roles, absent
    if absent and reads(*model.compiled.joint.program.generated_quantities) & outcomes.origins.keys():
        # Quantities such as log_lik would be computed from the stand-ins.
        variables = prior.posterior.variables
        prior.posterior.variables = {
            name: variable for name, variable in variables.items() if variable.block != GENERATED
        }
    return prior


def _optional(model: FittedModel, outcomes: Outcomes) -> list[str]:
    """The outcomes that the data may leave out: those on which no parameter, plain or transformed, depends."""
    program = model.compiled.joint.program
    needed = outcomes.touched(*program.parameters, *program.transformed_parameters)
    return [
        variable.name for variable in outcomes.data if not any(variable in outcomes.origins[other] for other in needed)
    ]
