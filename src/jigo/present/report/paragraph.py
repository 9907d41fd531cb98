"""The methods paragraph: sentences that state only what was done and what was found."""

from __future__ import annotations

import functools
import math
import re
from collections.abc import Collection, Iterable, Iterator, Sequence

import numpy as np

from jigo.graph import Role, Roles, Term
from jigo.messages import report as say
from jigo.messages.text import Text
from jigo.model.density import Density
from jigo.posterior import Posterior
from jigo.present.report.diagnostics import by_variable
from jigo.present.sensitivity import Sensitivity
from jigo.syntax.tree import Declaration
from jigo.syntax.unparse import unparse
from jigo.workflow.priors.verdicts import SENSITIVE, UNCLEAR, scaled_priors

_MOST_STATEMENTS, _LONGEST = 10, 160
_OWN_SUPPORT = {"beta": ("0", "1")} | dict.fromkeys(("gamma", "inv_gamma", "exponential", "lognormal"), ("0", "∞"))


def sentences(texts: Iterable[str]) -> str:
    return functools.reduce(lambda first, second: say.SPACE(first=first, second=second), texts)


def _listed(items: Sequence[str], comma: Text = say.COMMA) -> str:
    if len(items) > _MOST_STATEMENTS:
        items = [*items[: _MOST_STATEMENTS - 1], say.MORE(count=len(items) - _MOST_STATEMENTS + 1)]
    return functools.reduce(lambda first, second: comma(first=first, second=second), items)


def statement(term: Term) -> str:
    """With a tilde where it is one density, however it was written, and without comments."""
    text = unparse(term.statement)
    if term.density is not None and term.is_plain:
        variate, *arguments = map(unparse, term.density.arguments)
        text = f"{variate} ~ {re.sub('_lu?p[dm]f$', '', term.density.name)}({', '.join(arguments)})"
    text = " ".join(text.split()).rstrip(";")
    return text if len(text) <= _LONGEST else text[:_LONGEST] + "…"


def model(density: Density, roles: Roles) -> Iterator[str]:
    if roles.terms(Role.UNKNOWN):
        yield say.SEE_PROGRAM
        return
    for role, sentence in ((Role.LIKELIHOOD, say.LIKELIHOOD), (Role.LATENT, say.LATENT)):
        if terms := roles.terms(role):
            yield sentence(statements=_listed(list(dict.fromkeys(map(statement, terms)))))
    if statements := priors(density, roles):
        yield say.PRIORS(statements=_listed(statements))


def priors(density: Density, roles: Roles) -> list[str]:
    outputs = {output.declaration: output for output in density.parameters}

    found = [
        _bounded(
            statement(verdict.term), {part.variable for part in verdict.subjects} & outputs.keys(), verdict.term.family
        )
        for verdict in roles.verdicts
        if verdict.role is Role.PRIOR and not verdict.partner
    ]
    found += [
        _bounded(say.FLAT(name=variable.name), [variable], None) for variable in roles.flat if outputs[variable].size
    ]
    return list(dict.fromkeys(found))


def _bounded(text: str, parameters: Collection[Declaration], family: str | None) -> str:
    """Declared bounds are part of a prior where they cut it: a normal on a scale is in truth a half-normal."""
    declared = next(iter(parameters)).declared if len(parameters) == 1 else None
    if not declared or not (declared.lower or declared.upper):
        return text
    ends = tuple(unparse(end) if end else sign + "∞" for end, sign in ((declared.lower, "−"), (declared.upper, "")))
    if ends == _OWN_SUPPORT.get(family or ""):
        return text
    return say.WITHIN(statement=text, bounds=f"({', '.join(ends)})")


def method(posterior: Posterior, dim: int) -> Iterator[Text]:
    """How the posterior was found, and what the diagnostics say of it."""
    (chains, draws), details, settings = posterior.shape, posterior.details, posterior.settings
    sizes = {"chains": chains, "draws": draws, "total": chains * draws, "seed": posterior.seed}
    yield say.HOW[posterior.method] if dim else say.NO_PARAMETERS
    if details.get("algorithm") in say.APPROXIMATIONS:
        yield say.APPROXIMATIONS[details["algorithm"]]
    if posterior.is_markov and dim:
        yield (say.CHAINS if chains > 1 else say.ONE_CHAIN)(warmup=settings.get("iter_warmup", 0), **sizes)
        if settings.get("thin", 1) > 1:
            yield say.THINNED(thin=settings["thin"])
        table = by_variable(posterior)
        if math.isfinite(rhat := np.fmax.reduce(table["rhat"], initial=-np.inf)):
            yield say.CONVERGENCE(rhat=rhat, bulk=np.fmin.reduce(table["bulk"]), tail=np.fmin.reduce(table["tail"]))
    elif not all(posterior.is_exact(variable).all() for variable in posterior.variables.values()):
        yield (say.PARTLY_INDEPENDENT if posterior.exact else say.INDEPENDENT)(**sizes)
    if posterior.stats.divergent is not None:
        count = int(np.count_nonzero(posterior.stats.divergent))
        yield say.DIVERGENCES(count=count) if count else say.NO_DIVERGENCES
    if posterior.method == "variational" and details.get("elbo") is not None:
        yield say.ELBO(value=np.ravel(details["elbo"])[-1])
    if details.get("pareto_k") is not None:
        yield say.PARETO(value=details["pareto_k"])
    if posterior.warnings:
        yield say.DOUBT


def sensitivity(result: Sensitivity) -> Iterator[Text]:
    analysis = result.analysis
    is_compared = any(not answer.failure for answer in result.answers[1:])
    is_scaled = not analysis.is_named and bool(scaled_priors(analysis.study))
    if not (is_compared or is_scaled):
        return
    yield say.SENSITIVITY if is_compared and is_scaled else say.COMPARED if is_compared else say.SCALED
    verdicts = {name: analysis.verdict(name).verdict for name in result.names}
    for wanted, sentence in ((SENSITIVE, say.SENSITIVE), (UNCLEAR, say.UNSETTLED)):
        if names := [name for name, verdict in verdicts.items() if verdict == wanted]:
            yield sentence(names=_listed(names, say.NAMES))
    if not {SENSITIVE, UNCLEAR} & set(verdicts.values()):
        yield say.ROBUST
