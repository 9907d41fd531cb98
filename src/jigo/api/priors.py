"""Swapping, auditing, varying and choosing priors."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from typing import TYPE_CHECKING, NamedTuple

from jigo.data.options import whole_number
from jigo.marginals.arguments import check_mass
from jigo.messages import swaps as refusals
from jigo.messages.errors import UsageError
from jigo.posterior.variables import Variable, resolve
from jigo.present.progress import progress_bar

if TYPE_CHECKING:
    from concurrent.futures import Executor

    from jigo.marginals.closed import Closed
    from jigo.model.compiled import CompiledModel
    from jigo.model.density import Density
    from jigo.posterior import Posterior
    from jigo.present.priors import Audit
    from jigo.present.sensitivity import Sensitivity
    from jigo.workflow.many import Cluster

Stated = Mapping[int | str, str] | None


class Swapped(NamedTuple):
    """The names and texts of a program's files with other priors; none if nothing changed."""

    sources: Sequence[tuple[str, str]]
    has_gap: bool = False  # whether a prior is zero between two ranges, which only quadrature can cross


def swap_priors(model: CompiledModel, priors: object, stated: Stated, bind: Callable[[], Density] | None) -> Swapped:
    """`bind` gives the data's labels, for a key such as `a[Osaka]`."""
    from jigo.inference.outputs import variables
    from jigo.model.swap import rewrite
    from jigo.workflow.priors.scenario import read_swaps

    if bind and isinstance(priors, Mapping) and any("[" in str(key) for key in priors):
        priors = _numbered(priors, {variable.name: variable for variable in variables(bind())})
    if not (swaps := read_swaps(model.joint.program, model.joint.roles(stated), priors)):
        return Swapped(())
    return Swapped(rewrite(model.joint.graph, swaps).sources, any(swap.choice.has_gap for swap in swaps))


def _numbered(priors: object, variables: Mapping[str, Variable]) -> object:
    """The priors, with `a[2]` for a key such as `a[Osaka]`. Any other key is for the program's text to judge."""

    def number(key: str) -> str:
        try:
            variable, index = resolve(variables, key)
        except UsageError:
            return key
        return variable.element_name(index)

    if isinstance(priors, list | tuple):
        return [_numbered(mapping, variables) for mapping in priors]
    return {number(key): prior for key, prior in priors.items()} if isinstance(priors, Mapping) else priors


def audit(
    density: Density,
    posterior: Posterior,
    title: str,
    stated: Stated,
    refits: int | None,
    executor: Executor | Cluster | None,
    lang: str,
    progress: bool | None = None,
) -> Audit:
    from jigo.present.priors import Audit
    from jigo.workflow.priors import audit
    from jigo.workflow.priors.study import DEFAULT_REFITS, Study

    budget = DEFAULT_REFITS if refits is None else whole_number("refits", refits, 0)
    with progress_bar(progress, lang) as report:
        study = Study(density, posterior, stated, executor, may_sample=budget > 0, progress=report)
        rows = audit.audit(study, budget)
    return Audit(study, rows, title, lang)


def sensitivity(
    density: Density,
    posterior: Posterior,
    title: str,
    conclusion: str | None,
    priors: object,
    sweep: Mapping[str, object] | None,
    *,
    variables: str | Sequence[str],
    prob: float,
    level: float,
    how: str,
    refits: int | None,
    roles: Stated,
    executor: Executor | Cluster | None,
    lang: str,
    progress: bool | None = None,
) -> Sensitivity:
    from jigo.present.sensitivity import Sensitivity
    from jigo.workflow.priors.sensitivity import Analysis
    from jigo.workflow.priors.study import Study

    names = [variables] if isinstance(variables, str) else list(variables)
    prob, level = check_mass(prob), check_mass(level)
    refits = None if refits is None else whole_number("refits", refits, 0)
    for name in names:
        posterior.resolve(name)
    priors = _numbered(priors, posterior.variables)
    may_sample = refits != 0 and how != "reweight"
    with progress_bar(progress, lang) as report:
        study = Study(density, posterior, roles, executor, may_sample, report)
        analysis = Analysis(study, conclusion, priors, sweep, level=level, how=how, refits=refits)
    return Sensitivity(analysis, names, prob, title, lang)


def elicit(
    family: str,
    *,
    between: Sequence[float] | None = None,
    prob: float | None = None,
    mean: float | None = None,
    sd: float | None = None,
    observations: float | None = None,
    nu: float = 4,
) -> Closed:
    """The distribution for a belief; its `stan("pi")` is the statement to paste, and `priors=` takes it as it is.

    State a range (`between`, holding `prob`, by default 0.95), a `mean` and an `sd`, or a `mean` and the number of
    `observations` that it is worth. `nu` is for student_t.
    """
    from jigo.families import elicitation

    if between is not None and mean is None and sd is None and observations is None:
        if not hasattr(between, "__len__") or len(between) != 2:
            raise UsageError(refusals.BETWEEN_IS_A_PAIR(given=f"{between!r:.40}"))
        return elicitation.from_range(family, between[0], between[1], 0.95 if prob is None else prob, nu=nu)
    if between is None and prob is None and mean is not None:
        if observations is not None:
            return elicitation.from_observations(family, mean, observations, sd=sd)
        if sd is not None:
            return elicitation.from_moments(family, mean, sd, nu=nu)
    raise UsageError(refusals.ONE_BELIEF)
