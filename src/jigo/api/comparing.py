"""How good a fit's model is, alone and beside others."""

from __future__ import annotations

import math
from collections.abc import Callable, Mapping, Sequence
from numbers import Real
from typing import Any, TypeVar

from jigo.api import methods
from jigo.api.fit import Fit
from jigo.api.model import LARGEST_SEED
from jigo.lowering.simulation.outcomes import Outcomes
from jigo.messages import comparing as say
from jigo.messages.errors import NoAnswerError, UsageError
from jigo.present.comparing import Comparison, Criterion, LogEvidence
from jigo.workflow import comparison, loo
from jigo.workflow.observed import observed
from jigo.workflow.pointwise import Units
from jigo.workflow.running import APPROXIMATIONS, points_of

T = TypeVar("T")
Stated = Mapping[int | str, str] | None


def _inherited(fit: Fit) -> list[str]:
    """What is wrong with the draws is wrong with all that is computed from them."""
    if fit.method in APPROXIMATIONS:
        return [say.APPROXIMATE_FIT]
    return [say.UNSOUND_FIT(text=text) for text in fit.posterior.warnings[:1]] if fit.posterior.is_markov else []


def units_of(fit: Fit, by: Any = None, roles: Stated = None) -> Units:
    return Units(fit.density, Outcomes(fit.density.model, roles, known=False), points_of(fit.posterior)[0, 0], by)


def loo_of(fit: Fit, by: Any, refits: int | bool, roles: Stated) -> Criterion:
    refits = (2**31 - 1) * refits if isinstance(refits, bool) else methods.whole_number("refits", refits, 0)
    is_posterior = fit.method not in APPROXIMATIONS
    return Criterion(loo.loo(fit.posterior, units_of(fit, by, roles), refits * is_posterior), _inherited(fit), fit.lang)


def waic_of(fit: Fit, by: Any, roles: Stated) -> Criterion:
    return Criterion(loo.waic(fit.posterior, units_of(fit, by, roles)), _inherited(fit), fit.lang)


def evidence_of(fit: Fit, method: str, normalised: bool, seed: int | None, roles: Stated) -> LogEvidence:
    from jigo.workflow import evidence

    if method not in ("auto", "bridge", "wbic"):
        raise UsageError(f"The evidence's method is 'auto', 'bridge' or 'wbic', not {method!r}.")
    seed = fit.seed or 0 if seed is None else methods.whole_number("seed", seed, 0, LARGEST_SEED)
    found = evidence.log_evidence(
        fit.posterior, fit.density, Outcomes(fit.density.model, roles), method, normalised, seed
    )
    return LogEvidence(found, _inherited(fit) if found.method == "bridge" else [], fit.lang)


def compare(
    fits: Mapping[str, Fit] | Sequence[Fit],
    *,
    criterion: str = "loo",
    by: Any = None,
    refits: int | bool = 8,
    prior: Mapping[str, float] | None = None,
    normalised: bool = False,
    roles: Mapping[str, Mapping[int | str, str]] | None = None,
    lang: str | None = None,
) -> Comparison:
    """Fits to the same outcomes, by "loo" or "waic" and by their evidence. Where one has no answer, a note says why.

    `prior` gives each model's prior probability, and `roles` the stated roles of each that needs them.
    """
    named = _named(fits)
    if criterion not in ("loo", "waic"):
        raise UsageError(f"criterion is 'loo' or 'waic', not {criterion!r}.")
    if prior is not None and not _is_distribution(prior, named):
        raise UsageError("prior must give each model's name a probability, and not all of them 0.")
    if not isinstance(stated := roles or {}, Mapping) or not set(stated) <= set(named):
        raise UsageError("roles must map a model's name to its roles, as in roles={'a': {12: 'likelihood'}}.")
    refusals: list[str] = []

    def answers(question: Callable[[Fit, Stated], T]) -> dict[str, T]:
        found = {}
        for name, fit in named.items():
            try:
                found[name] = question(fit, stated.get(name))
            except NoAnswerError as error:
                refusals.append(say.OF_MODEL(name=name, text=error.args[0]))
        return found

    evidences = answers(lambda fit, own: fit.log_evidence(normalised=normalised, roles=own))
    criteria = answers(
        lambda fit, own: fit.loo(by=by, refits=refits, roles=own) if criterion == "loo" else fit.waic(by=by, roles=own)
    )
    seen = {name: one.evidence.observed for name, one in evidences.items()}
    seen |= {name: one.scores.units.observed for name, one in criteria.items() if name not in seen}
    for name, fit in named.items():
        if name not in seen:
            seen[name] = observed(fit.density, Outcomes(fit.density.model, stated.get(name), known=False))
    comparison.require_same_outcomes({name: seen[name] for name in named})
    criteria, evidences = criteria if len(criteria) == len(named) else {}, evidences if len(evidences) > 1 else {}
    if not (criteria or evidences):
        raise NoAnswerError(say.joined([say.NOTHING_TO_COMPARE, *dict.fromkeys(refusals)]))
    if criteria:
        comparison.require_same_units({name: one.scores.units for name, one in criteria.items()})
    lang = lang or next(iter(named.values())).lang
    refusals += [note for name in evidences for note in named[name].model.default_prior_notes(name)]
    return Comparison(list(named), criteria, evidences, prior, dict.fromkeys(refusals), lang)


def _named(fits: Any) -> dict[str, Fit]:
    values = list(fits.values()) if isinstance(fits, Mapping) else fits
    if not isinstance(values, list | tuple) or len(values) < 2 or not all(isinstance(fit, Fit) for fit in values):
        raise UsageError("compare takes two or more fits by name, as in jigo.compare({'a': fit_a, 'b': fit_b}).")
    names = list(map(str, fits)) if isinstance(fits, Mapping) else [fit.model.name for fit in values]
    if len(set(names)) < len(names):
        names = [f"{number}: {name}" for number, name in enumerate(names, 1)]
    return dict(zip(names, values, strict=True))


def _is_distribution(prior: Any, names: Mapping[str, Fit]) -> bool:
    is_complete = isinstance(prior, Mapping) and set(prior) == set(names)
    return (
        is_complete
        and all(isinstance(one, Real) and 0 <= float(one) < math.inf for one in prior.values())
        and any(prior.values())
    )
