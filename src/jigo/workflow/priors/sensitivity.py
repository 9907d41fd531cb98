"""A whole sensitivity analysis."""

from __future__ import annotations

import functools
import math
from collections.abc import Mapping

import numpy as np

from jigo.graph import Role
from jigo.messages import swaps
from jigo.messages.errors import UsageError
from jigo.posterior import PARAMETERS, TRANSFORMED
from jigo.workflow.priors.alternatives import KINDS, alternatives
from jigo.workflow.priors.conclusion import EVEN, conclude, measure, sweep_crossing
from jigo.workflow.priors.scales import observations, scale_power
from jigo.workflow.priors.scenario import Scenario, read_scenarios
from jigo.workflow.priors.study import DEFAULT_REFITS, Study
from jigo.workflow.priors.verdicts import Verdict, judge, scaled_priors

WAYS = ("auto", "reweight", "refit")
_LARGEST_TRANSFORMED = 200  # elements; a larger one is mostly a prediction for each observation


class Analysis:
    """`answers` starts with the fit's own. A variable is judged when it is first asked for."""

    def __init__(
        self,
        study: Study,
        condition: str | None,
        priors: object,
        sweep: Mapping[str, object] | None,
        *,
        level: float,
        how: str,
        refits: int | None,
    ) -> None:
        if not isinstance(how, str) or how not in WAYS:
            raise UsageError(swaps.NO_SUCH_WAY(given=f"{how!r:.40}"))
        self.is_named = priors is not None or sweep is not None
        budget = 0 if how == "reweight" else DEFAULT_REFITS if refits is None else refits
        if condition is not None:
            measure(study.base, condition)  # a fault in it is named before any long work
        if self.is_named:
            self._compare(study, read_scenarios(study.program, study.roles, priors, sweep), how, refits)
        else:
            study.roles.require_known()
            # Nothing is learnt from a comparison with chains that have not mixed.
            refits = refits if how == "refit" else budget * study.base.is_trusted
            self._compare(study, _default_scenarios(study), how, refits)
            is_in_doubt = budget and any(self.verdict(name).is_close for name in self.default_names())
            if is_in_doubt and (longer := study.lengthened()):
                self._compare(
                    longer, _default_scenarios(longer), how, None if how == "refit" else budget * longer.base.is_trusted
                )
        self.swept, self.conclusion = next(iter(sweep or ()), None), None
        if condition is not None:
            for answer in self.answers:
                measure(answer, condition)
            self.conclusion = conclude(self.study, condition, level, budget)
            self._refits_left = budget
            for series in dict.fromkeys(filter(None, (answer.scenario.series for answer in self.answers))):
                own = [answer for answer in self.answers if answer.scenario.series == series and answer.is_trusted]
                curve = {answer.value or 0.0: answer.probability for answer in own}
                at = functools.partial(self._probability_at, priors, series, condition)
                self.conclusion.sweeps[series] = {
                    threshold: sweep_crossing(curve, threshold, at) for threshold in (level, EVEN)
                }

    def _probability_at(self, priors: object, series: str, condition: str, value: float) -> float:
        """At one more value of a sweep; NaN where there is no answer, as between two values of an int."""
        study = self.study
        try:
            scenarios = read_scenarios(study.program, study.roles, priors, {self.swept: [value]})
        except UsageError:
            return math.nan
        (answer,) = study.answers(
            [next(scenario for scenario in scenarios if scenario.series == series)], refits=self._refits_left
        )
        self._refits_left -= answer.method == "nuts"
        measure(answer, condition)
        return answer.probability if answer.is_trusted else math.nan

    def _compare(self, study: Study, scenarios: list[Scenario], how: str, refits: int | None) -> None:
        self.study, self._verdicts = study, dict[str, Verdict]()
        self.answers = [study.base, *study.answers(scenarios, how=how, refits=refits)]

    def verdict(self, name: str) -> Verdict:
        self.study.posterior.resolve(name)
        if name not in self._verdicts:
            self._verdicts[name] = judge(self.study, self.answers[1:], name, power_scaling=not self.is_named)
        return self._verdicts[name]

    @np.errstate(all="ignore")
    def default_names(self) -> list[str]:
        """The parameters, and the transformed ones apart from large ones, constants and the log prior itself."""
        study, names = self.study, []
        for variable in study.posterior.affordable:
            if variable.block == TRANSFORMED and 0 < variable.size <= _LARGEST_TRANSFORMED:
                values = study.base.columns(variable.name).values
                is_log_prior = not variable.shape and np.allclose(values[:, 0], study.total(Role.PRIOR))
                if not is_log_prior and (np.ptp(values, axis=0) > 0).any():
                    names.append(variable.name)
            elif variable.block == PARAMETERS and variable.size:
                names.append(variable.name)
        return names

    def untested(self) -> list[str]:
        """The priors that have neither an alternative nor a power that changes them."""
        tested = {*scaled_priors(self.study), *(answer.scenario.prior for answer in self.answers)}
        return [] if self.is_named else [prior.statement for prior in self.study.priors if prior not in tested]


@np.errstate(all="ignore")
def _default_scenarios(study: Study) -> list[Scenario]:
    found = [
        scenario
        for prior in study.priors
        for scenario in alternatives(
            prior, observations(prior, study.density, study.roles), scale_power(study.density.model.graph, prior)
        )
    ]
    return sorted(found, key=lambda scenario: KINDS.index(scenario.kind))
