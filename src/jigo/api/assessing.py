"""How well a density and its posterior predict the data: cross-validation, WAIC and the evidence."""

from __future__ import annotations

from concurrent.futures import Executor
from functools import cached_property

from jigo.data.options import LARGEST_SEED, whole_number
from jigo.inference.joint import are_all_latent, as_written
from jigo.lowering.simulation.outcomes import Outcomes, Stated
from jigo.messages import comparing as say
from jigo.messages.errors import UsageError
from jigo.model.density import Density
from jigo.posterior import Posterior
from jigo.present.comparing import Criterion, LogEvidence
from jigo.present.progress import progress_bar
from jigo.workflow import loo
from jigo.workflow.many import Cluster
from jigo.workflow.pointwise import Units, checked_units
from jigo.workflow.prediction import probes_of
from jigo.workflow.rows.new_rows import Fitted
from jigo.workflow.running import APPROXIMATIONS, points_of
from jigo.workflow.scale import with_guessed_real
from jigo.workflow.simulator import with_guessed_outcome
from jigo.workflow.standard_form import standard_form, with_plain_densities


class Assessment:
    """The questions about predictive accuracy that a density and its posterior answer."""

    def __init__(
        self,
        density: Density,
        posterior: Posterior,
        roles: Stated = None,
        progress: bool | None = None,
        lang: str = "en",
    ) -> None:
        self.density, self.posterior, self.roles, self.progress, self.lang = density, posterior, roles, progress, lang

    @property
    def inherited(self) -> list[str]:
        """What is wrong with the draws is wrong with all that is computed from them."""
        if self.posterior.method in APPROXIMATIONS:
            return [say.APPROXIMATE_FIT]
        return [say.UNSOUND_FIT(text=text) for text in self.posterior.warnings[:1]] if self.posterior.is_markov else []

    @cached_property
    def _standard(self) -> tuple[Posterior, Fitted]:
        density, posterior = standard_form(self.density, self.posterior, self.roles)
        points, outcomes = points_of(posterior), Outcomes(density.model, self.roles, known=False)
        for guess in (with_guessed_outcome, with_guessed_real):
            outcomes = guess(density, outcomes, probes_of(points))
        return posterior, Fitted(density, outcomes, points)

    def _units(self, by: object) -> tuple[Posterior, Units]:
        if self.density.model.summed and not self._names_output(by):
            return self.posterior, self._summed_units(by)
        posterior, fitted = self._standard
        return posterior, checked_units(fitted.density, fitted.outcomes, probes_of(fitted.points), by)

    def _names_output(self, by: object) -> bool:
        return isinstance(by, str) and any(output.name == by for output in self.density.outputs)

    def _summed_units(self, by: object) -> Units:
        from jigo.workflow.summed_units import SummedUnits

        return SummedUnits(self.density, self.roles, probes_of(points_of(self.posterior)), by)

    def units_as_written(self) -> Units:
        """Those of the program as it stands, with no Jacobian and no check of its `log_lik`."""
        if self.density.model.summed:
            return self._summed_units(None)
        return Units(
            self.density, Outcomes(self.density.model, self.roles, known=False), points_of(self.posterior)[0, 0]
        )

    def loo(self, by: object, refits: int | bool) -> Criterion:
        refits = (2**31 - 1) * refits if isinstance(refits, bool) else whole_number("refits", refits, 0)
        with progress_bar(self.progress, self.lang) as report:
            scores = loo.loo(*self._units(by), refits * (self.posterior.method not in APPROXIMATIONS), report)
        return Criterion(loo.on_data_scale(scores), self.inherited, self.lang)

    def waic(self, by: object) -> Criterion:
        with progress_bar(self.progress, self.lang) as report:
            return Criterion(loo.on_data_scale(loo.waic(*self._units(by), report)), self.inherited, self.lang)

    def kfold(self, folds: int, by: object, seed: int, executor: Executor | Cluster | None) -> Criterion:
        from jigo.workflow.kfold import kfold

        folds, seed = whole_number("folds", folds, 2), whole_number("seed", seed, 0, LARGEST_SEED)
        with progress_bar(self.progress, self.lang) as report:
            scores = loo.on_data_scale(kfold(*self._units(by), folds, seed, executor, report))
        return Criterion(scores, self.inherited if len(scores.refitted) < len(scores.elpd) else [], self.lang)

    def lfo(self, first: int | None, executor: Executor | Cluster | None) -> Criterion:
        from jigo.workflow.lfo import lfo

        # A row's integer that has no distribution of its own would add the number of its values to the row's density.
        own = (
            self if are_all_latent(self.density) else Assessment(*as_written(self.density, self.posterior), self.roles)
        )
        first, (posterior, fitted) = None if first is None else whole_number("first", first), own._standard
        fitted.outcomes.roles.require_known()
        with progress_bar(self.progress, self.lang) as report:
            return Criterion(lfo(posterior, fitted, first, executor, report), [], self.lang)

    def evidence(self, method: str, normalised: bool, seed: int | None) -> LogEvidence:
        from jigo.workflow.evidence import log_evidence

        if method not in ("auto", "bridge", "wbic"):
            raise UsageError(say.NO_EVIDENCE_METHOD(method=repr(method)))
        seed = self.posterior.seed or 0 if seed is None else whole_number("seed", seed, 0, LARGEST_SEED)
        density, posterior = with_plain_densities(self.density, self.posterior, self.roles)
        found = log_evidence(posterior, density, Outcomes(density.model, self.roles), method, normalised, seed)
        return LogEvidence(found, self.inherited if found.method == "bridge" else [], self.lang)
