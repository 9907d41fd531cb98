"""Fits side by side."""

from __future__ import annotations

import math
from collections.abc import Callable, Mapping, Sequence
from concurrent.futures import Executor
from numbers import Real
from typing import TypeVar

from jigo.api.fit import Fit
from jigo.data.spelling import listing
from jigo.lowering.simulation.outcomes import Outcomes, Stated
from jigo.messages import comparing as say
from jigo.messages.errors import NoAnswerError, UsageError
from jigo.messages.text import joined
from jigo.present.comparing import Comparison, Criterion, LogEvidence
from jigo.workflow import comparison
from jigo.workflow.many import Cluster
from jigo.workflow.observed import observed

T = TypeVar("T")
CRITERIA = ("loo", "waic", "kfold", "lfo")


def compare(
    fits: Mapping[str, Fit] | Mapping[str, Criterion] | Sequence[Fit],
    *,
    criterion: str = "loo",
    by: object = None,
    refits: int | bool = 8,
    folds: int = 10,
    first: int | None = None,
    executor: Executor | Cluster | None = None,
    prior: Mapping[str, float] | None = None,
    normalised: bool = False,
    roles: Mapping[str, Mapping[int | str, str]] | None = None,
    lang: str | None = None,
) -> Comparison:
    """Fits to the same outcomes, by "loo", "waic", "kfold" or "lfo", and by their evidence; or results of those calls.

    Where a criterion or an evidence has no answer, a note says why. `prior` gives each model's prior probability, and
    `roles` the stated roles of each that needs them. `normalised` vouches for likelihoods that cannot be checked.
    """
    named = _named(fits)
    if criterion not in CRITERIA:
        raise UsageError(say.NO_CRITERION(known=listing(CRITERIA), given=repr(criterion)))
    if prior is not None and not _is_distribution(prior, named):
        raise UsageError(say.BAD_PRIOR)
    if not isinstance(stated := roles or {}, Mapping) or not set(stated) <= set(named):
        raise UsageError(say.BAD_ROLES)
    models, refusals = {name: fit for name, fit in named.items() if isinstance(fit, Fit)}, list[str]()

    def answers(question: Callable[[Fit, Stated], T]) -> dict[str, T]:
        found = {}
        for name, fit in models.items():
            try:
                found[name] = question(fit, stated.get(name))
            except NoAnswerError as error:
                refusals.append(say.OF_MODEL(name=name, text=error.message))
        return found

    keywords: dict[str, dict[str, object]] = {
        "loo": {"by": by, "refits": refits},
        "waic": {"by": by},
        "kfold": {"by": by, "folds": folds, "executor": executor},
        "lfo": {"first": first, "executor": executor},
    }
    evidences = answers(lambda fit, own: fit.log_evidence(normalised=normalised, roles=own))
    criteria = answers(lambda fit, own: getattr(fit, criterion)(roles=own, **keywords[criterion]))
    criteria |= {name: result for name, result in named.items() if isinstance(result, Criterion)}
    for name, result in list(criteria.items()):
        if result.scores.units.doubt and not normalised:
            refusals.append(say.OF_MODEL(name=name, text=say.NOT_COMPARABLE(reason=result.scores.units.doubt)))
            del criteria[name]
    if len(criteria) == len(named):
        comparison.require_same_outcomes({name: result.scores.units.observed for name, result in criteria.items()})
        comparison.require_same_units({name: result.scores for name, result in criteria.items()})
        evidences = _on_one_scale(evidences, refusals)
    else:
        criteria = {}
        seen = {
            name: observed(fit.density, Outcomes(fit.density.model, stated.get(name), False))
            for name, fit in models.items()
        }
        if seen:
            comparison.require_same_outcomes(
                seen | {name: found.evidence.observed for name, found in evidences.items()}
            )
    evidences = evidences if len(evidences) > 1 else {}
    refusals += [note for name in evidences for note in models[name].model.default_prior_notes(name)]
    if not (criteria or evidences):
        raise NoAnswerError(joined([say.NOTHING_TO_COMPARE, *dict.fromkeys(refusals)], "\n"))
    lang = lang or next(iter(named.values())).lang
    return Comparison(list(named), criteria, evidences, prior, dict.fromkeys(refusals), lang)


def _on_one_scale(evidences: dict[str, LogEvidence], refusals: list[str]) -> dict[str, LogEvidence]:
    """An evidence has no Jacobian added, so elpds may be comparable where evidences are not."""
    try:
        if evidences:
            comparison.require_same_outcomes({name: found.evidence.observed for name, found in evidences.items()})
    except NoAnswerError as error:
        refusals.append(say.NO_BAYES_FACTOR(reason=error.message))
        return {}
    return evidences


def _named(fits: object) -> dict[str, Fit | Criterion]:
    values = list(fits.values()) if isinstance(fits, Mapping) else list(fits) if isinstance(fits, list | tuple) else []
    if len(values) < 2 or not any(all(isinstance(value, kind) for value in values) for kind in (Fit, Criterion)):
        raise UsageError(say.NEEDS_FITS)
    own = [value.model.name if isinstance(value, Fit) else "model" for value in values]
    names = list(map(str, fits)) if isinstance(fits, Mapping) else own
    if len(set(names)) < len(names):
        names = [f"{number}: {name}" for number, name in enumerate(names, 1)]
    return dict(zip(names, values, strict=True))


def _is_distribution(prior: object, names: Mapping[str, object]) -> bool:
    return (
        isinstance(prior, Mapping)
        and set(prior) == set(names)
        and all(isinstance(chance, Real) and 0 <= float(chance) < math.inf for chance in prior.values())
        and any(prior.values())
    )
