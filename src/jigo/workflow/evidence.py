"""The log evidence: log Z(all terms) - log Z(the terms other than the likelihood)."""

from __future__ import annotations

import contextlib
import math
from dataclasses import dataclass, field

import numpy as np

from jigo.graph import Term
from jigo.inference.chains import stream
from jigo.inference.joint import joint_density, joint_points
from jigo.inference.starts import RADIUS
from jigo.lowering.simulation.outcomes import Outcomes, quoted, reads
from jigo.messages import comparing as say
from jigo.messages.errors import EvaluationError, ImproperError, NoAnswerError
from jigo.messages.sampler import NO_EVIDENCE_IN_DOUBT, UNSAMPLED_MODES
from jigo.model.density import Density
from jigo.posterior import Posterior
from jigo.posterior.convergence import convergence
from jigo.syntax import tree
from jigo.workflow.bridge import Region, bridge
from jigo.workflow.observed import Observed, observed, scale_notes
from jigo.workflow.prediction import replicate
from jigo.workflow.prior_draws import Mass, prior_mass, require_stated
from jigo.workflow.running import APPROXIMATIONS, points_of, refit_options, refusing

_KEY = (0, 4)
_FEWEST_DRAWS = 200
_ROUGH, _USELESS = 0.1, 0.3  # past the second, the error's own estimate is known to be far too small
_DISAGREEING = 1.05


@dataclass
class Evidence:
    method: str
    value: float
    mcse: float
    observed: Observed
    notes: list[str] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)


def log_evidence(
    posterior: Posterior, density: Density, outcomes: Outcomes, method: str, normalised: bool, seed: int
) -> Evidence:
    """`method` is "auto", "bridge" or "wbic". With `normalised`, the user answers for the likelihood."""
    # Only the program as it is written shows the priors of its integer parameters, and what its likelihood is.
    joint = joint_density(density)
    written = outcomes if joint is density else Outcomes(joint.model, outcomes.stated)
    written.require_likelihood()
    require_stated(joint, written)
    if reason := written.prior_on_outcome():
        raise NoAnswerError(say.NO_EVIDENCE(reason=reason))
    probes = points_of(posterior)[:, :: max(points_of(posterior).shape[1] // 2, 1)]
    seen, notes = _modelled_outcomes(joint_points(density, joint, probes, stream(0)), joint, written, normalised)
    prior = _prior_mass(joint, written, seed)
    if method == "wbic":
        return _wbic(posterior, density, outcomes, seen, notes, seed)
    if abs(prior.value) > max(1e-6, 3 * prior.mcse):
        notes.append(say.PRIOR_MASS(mass=prior.value))
    if not density.dim:
        method, whole = "exact", Mass(density.log_density(np.empty(0)), 0.0)
    elif method == "auto" and "log_normaliser" in posterior.details:
        method, whole = posterior.method, Mass(posterior.details["log_normaliser"], 0.0)
    elif method == "auto" and posterior.method in APPROXIMATIONS and (solved := _integral(density)):
        method, whole = solved
    else:
        with refusing(say.NO_EVIDENCE):
            method, whole = "bridge", _by_bridge(posterior, density, outcomes, seed)
    found = Evidence(method, float(whole.value - prior.value), math.hypot(whole.mcse, prior.mcse), seen, notes)
    if found.mcse > _ROUGH:
        found.warnings.append(say.ROUGH(mcse=found.mcse))
    return found


def _modelled_outcomes(
    points: np.ndarray, density: Density, outcomes: Outcomes, normalised: bool
) -> tuple[Observed, list[str]]:
    """A likelihood from which the outcomes can be drawn, each just once, is a normalised density of them."""
    notes = scale_notes(outcomes)
    try:
        with refusing(say.NOT_NORMALISED):
            drawn = replicate(density, outcomes, points, stream(0)).drawn
    except NoAnswerError:
        if not normalised:
            raise
        return observed(density, outcomes), [*notes, say.TRUSTED]
    notes += [say.CONDITIONAL(count=int((~mask).sum()), name=name) for name, mask in drawn.items() if not mask.all()]
    return observed(density, outcomes, np.concatenate([np.empty(0, bool), *map(np.ravel, drawn.values())])), notes


def _prior_mass(density: Density, outcomes: Outcomes, seed: int) -> Mass:
    """By drawing, which is exact for most priors; else without Monte Carlo error where an integral is possible."""
    try:
        mass, refusal = prior_mass(density, outcomes, seed), None
    except NoAnswerError as error:
        mass, refusal = Mass(math.nan, math.inf), error
    if mass.mcse:
        if reason := outcomes.constraint_on_outcome():
            raise NoAnswerError(say.NO_EVIDENCE(reason=reason))
        from jigo.inference import integrals

        with contextlib.suppress(NoAnswerError):
            try:
                return Mass(integrals.solve(integrals.prior_of(density, outcomes.likelihood)).log_normaliser, 0.0)
            except ImproperError as error:
                refusal = NoAnswerError(say.IMPROPER_PRIOR(reason=error.args[0]))
    if refusal:
        raise refusal
    return mass


def _integral(density: Density) -> tuple[str, Mass] | None:
    from jigo.inference import integrals

    try:
        solution = integrals.solve(density)
    except NoAnswerError:
        return None
    return "exact" if hasattr(solution, "factors") else "quadrature", Mass(solution.log_normaliser, 0.0)


def _by_bridge(posterior: Posterior, density: Density, outcomes: Outcomes, seed: int) -> Mass:
    density.require_reals()
    points = points_of(posterior)
    if posterior.method in APPROXIMATIONS:
        raise NoAnswerError(say.NEEDS_POSTERIOR)
    if math.prod(points.shape[:2]) < _FEWEST_DRAWS or points.shape[1] < 2:
        raise NoAnswerError(say.TOO_FEW_DRAWS(least=_FEWEST_DRAWS))
    if posterior.is_markov:
        if density.model.summed:
            from jigo.inference.integers.relabelling import misses_relabelled_modes

            if misses_relabelled_modes(density, points.reshape(-1, density.dim)):
                raise NoAnswerError(say.LABEL_SWITCHING(where=quoted(outcomes.likelihood[-1])))
        elif term := next((term for term in outcomes.likelihood if _can_swap_labels(term)), None):
            raise NoAnswerError(say.LABEL_SWITCHING(where=quoted(term)))
        for output in density.parameters:
            if (rhat := np.nanmax(posterior.convergence(output.name).rhat, initial=1.0)) > _DISAGREEING:
                raise NoAnswerError(say.NOT_CONVERGED(rhat=rhat, name=output.name))
        _require_every_mode(posterior, density, seed)
    whole = bridge(density, points, posterior.is_markov, stream(seed, *_KEY), _heaviest_mode(posterior))
    if not whole.mcse < _USELESS:
        raise NoAnswerError(say.NO_OVERLAP(dim=density.dim))
    return whole


def _require_every_mode(posterior: Posterior, density: Density, seed: int) -> None:
    """A fit that made no search for other modes, as when the user gave `inits`, gets one now."""
    details = posterior.details
    if details.get("doubts"):
        raise NoAnswerError(NO_EVIDENCE_IN_DOUBT(warning=posterior.method_warnings[0]))
    if details.get("searched") or density.has_integers:
        return
    from jigo.inference.nuts.survey import survey

    with contextlib.suppress(EvaluationError):  # the user may have given inits because no random start is valid
        _, modes, doubts = survey(density, 1, RADIUS, seed)
        if modes > max(len(details.get("modes", ())), 1):
            doubts.append(UNSAMPLED_MODES(count=modes))
        if doubts:
            raise NoAnswerError(NO_EVIDENCE_IN_DOUBT(warning=doubts[0]))


def _heaviest_mode(posterior: Posterior) -> Region | None:
    """If the chains jumped between modes: the points that are likeliest under the heaviest one's means and sds."""
    if not (modes := posterior.details.get("modes")):
        return None
    means, sds = (np.array([mode[key] for mode in modes]) for key in ("mean", "sd"))
    heaviest = np.argmax([mode["probability"] for mode in modes])

    def region(points: np.ndarray) -> np.ndarray:
        costs = [
            np.square((points - mean) / sd).sum(-1) / 2 + np.log(sd).sum() for mean, sd in zip(means, sds, strict=True)
        ]
        return np.argmin(costs, axis=0) == heaviest

    return region


def _can_swap_labels(term: Term) -> bool:
    """Whether it mixes densities of one family, each with parameters of its own, and nothing puts them in order."""
    if term.density is not None or not (uses := [use for use in term.uses if not use.is_cdf]):
        return False
    own = [frozenset(part for argument in use.arguments for part in argument.parameter_parts) for use in uses]
    variables = {part.variable for parts in own for part in parts}
    for variable in variables:
        assert variable.declared is not None
        if "ordered" in variable.declared.name or reads(variable.declared) & variables:
            return False
    pairs = [(a, b) for i, a in enumerate(own) for j, b in enumerate(own) if i < j and uses[i].family == uses[j].family]
    sums = [node for node in tree.walk(term.statement) if getattr(node, "name", "") in ("log_sum_exp", "log_mix")]
    is_looped = len(uses) == 1 and any(tree.children(node)[-1].type.ndim for node in sums)  # type: ignore[attr-defined]
    is_looped = is_looped and any(part.variable.type.ndim for part in own[0])
    return is_looped or any(a - b and b - a for a, b in pairs)


def _wbic(
    posterior: Posterior, density: Density, outcomes: Outcomes, seen: Observed, notes: list[str], seed: int
) -> Evidence:
    """Watanabe (2013): the mean log likelihood under the posterior at inverse temperature 1 / log n."""
    from jigo.inference.sampling import sample
    from jigo.workflow.pointwise import Units

    points = points_of(posterior)
    try:
        count = Units(density, outcomes, points[0, 0]).count
    except NoAnswerError:
        count = seen.values.size
    if count < 3:
        raise NoAnswerError(say.TOO_FEW_FOR_WBIC)
    tempered = density.weighted(
        [1 / math.log(count) if term in outcomes.likelihood else 1.0 for term in outcomes.terms]
    )
    again = sample(
        tempered, chains=points.shape[0], draws=max(points.shape[1], 100), seed=seed, **refit_options(posterior)
    )
    logs = density.term_totals(points_of(again))[..., [term.index for term in outcomes.likelihood]].sum(axis=-1)
    mixing = convergence(logs)
    # In a singular model the parameters need not agree between chains; the likelihood must.
    warnings: list[str] = [say.UNMIXED(rhat=float(mixing.rhat))] if mixing.rhat > _DISAGREEING else []
    return Evidence(
        "wbic",
        float(logs.mean()),
        float(np.nan_to_num(mixing.mcse)),
        seen,
        [*notes, say.WBIC_NOTE(count=count)],
        warnings,
    )
