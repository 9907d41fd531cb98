"""The maximum likelihood estimate and the posterior mode, on the declared scale."""

from __future__ import annotations

from collections.abc import Mapping
from functools import cached_property

import numpy as np

from jigo.graph import Role, Roles
from jigo.graph.verdicts import listed
from jigo.inference.chains import stream
from jigo.inference.optimise.ascent import ascend
from jigo.inference.optimise.objective import Budget, Objective
from jigo.inference.optimise.search import Maximum, maximise
from jigo.inference.outputs import variables
from jigo.inference.starts import initial_points
from jigo.messages import estimates as say
from jigo.messages.errors import EvaluationError, LimitError, NoAnswerError
from jigo.model.density import Density
from jigo.posterior import BLOCKS, GENERATED, PARAMETERS, Posterior
from jigo.posterior.variables import Index, Selection, Variable, look_up
from jigo.syntax import tree

_STEP = 1e-4  # of a standard error, in the delta method's differences


class Optimum:
    """Every variable that is not random, at a maximum. `kind` is "mle" or "map"."""

    def __init__(self, kind: str, density: Density, maximum: Maximum) -> None:
        self.kind, self.density = kind, density
        self.mode, self._outward, _ = maximum.best
        doubts = ((say.TIED, maximum.is_tied), (say.MANY_MAXIMA, maximum.is_doubtful))
        self.warnings = tuple(text(estimate=say.NAMES[kind]) for text, holds in doubts if holds)
        self.variables = {variable.name: variable for variable in variables(density)}
        self._expressions: dict[str, str] = {}  # the Stan of each that has been asked for
        self._values: dict[str, np.ndarray] = {}
        self._errors: dict[str, np.ndarray] = {}

    @property
    def is_on_boundary(self) -> bool:
        return bool(self._outward.any())

    @cached_property
    def names(self) -> list[str]:
        """Generated quantities count only if their block draws nothing at random and reads no summed integer."""
        model, written = self.density.model, self.density.model.joint
        is_random = tree.calls_suffix("_rng", *written.program.generated_quantities)
        declarations = {declaration.name: declaration for declaration in written.program.declarations(*BLOCKS)}

        def is_fixed(declaration: tree.Declaration) -> bool:
            read = written.graph.variables(written.graph.definition(declaration)) if model.summed else frozenset()
            is_drawn = is_random and declaration.origin == GENERATED
            return not is_drawn and all(variable.name not in model.summed for variable in read)

        outputs = self.density.outputs
        return [o.name for o in outputs if o.block != GENERATED or is_fixed(declarations[o.declaration.name])]

    def resolve(self, name: str) -> tuple[Variable, Index]:
        """As `Posterior.resolve`: a slice or any other Stan expression becomes a variable of its own."""
        found = look_up(self.variables, name, self.density.values)
        if found and not isinstance(found[0], Selection):
            return found
        from jigo.posterior.expressions import compute

        variable, _ = compute(name, self.density, self.variables, lambda read: self.value(read)[None], 1)
        if tree.calls_suffix("_rng", variable.expression):
            raise NoAnswerError(say.IS_RANDOM(name=name))
        self.variables[name], self._expressions[name] = variable, variable.stan
        return variable, ()

    def value(self, name: str) -> np.ndarray:
        if name not in self._values:
            near = self.outputs(name, self.mode.point[None])
            try:
                far = self.outputs(name, (self.mode.point + self._outward)[None]) if self.is_on_boundary else near
            except EvaluationError:  # the program may fail on the boundary itself
                far = near
            self._values = {key: np.where(np.isnan(far[key]), near[key], far[key])[0] for key in near} | self._values
        return self._values[name]

    @np.errstate(all="ignore")
    def standard_error(self, name: str) -> np.ndarray:
        """From the observed information, by the delta method. NaN where the maximum has no curvature to give one."""
        if name not in self._errors:
            for key, slopes in self.slopes(name, self.mode.point).items():
                variable = self.variables[key]
                error = np.linalg.norm(slopes, axis=1).reshape(variable.shape)
                at_bound = (error == 0) | (self.value(key) == variable.lower) | (self.value(key) == variable.upper)
                self._errors[key] = np.where((at_bound & self.is_on_boundary) | (not self.mode.regular), np.nan, error)
        return self._errors[name]

    def slopes(self, name: str, point: np.ndarray) -> dict[str, np.ndarray]:
        """For each of `outputs`, a row for each element: its derivatives along the columns of the mode's basis."""
        basis = self.mode.basis
        # The steps stay short in q too, where the transforms curve, but span many of the point's last digits.
        coarse = np.spacing(abs(point)) @ (basis != 0) / abs(basis).max(axis=0, initial=1e-300)
        steps = np.maximum(_STEP / abs(basis).max(axis=0, initial=1.0) ** 0.5, np.minimum(1e6 * coarse, 1.0))
        moves, count = (basis * steps).T, len(steps)
        return {
            key: (values[:count] - values[count:]).reshape(count, self.variables[key].size).T / (2 * steps)
            for key, values in self.outputs(name, np.r_[point + moves, point - moves]).items()
        }

    def outputs(self, name: str, points: np.ndarray) -> dict[str, np.ndarray]:
        """The variables of this name's block, and of those before it."""
        if name in self._expressions:
            from jigo.posterior.expressions import evaluate

            def read(other: str) -> np.ndarray:
                return self.outputs(other, points)[other]

            values = evaluate(self._expressions[name], self.density, self.variables, read, len(points))
            return self.density.constrain(points, transformed=False) | {name: values}
        if name not in self.names:
            raise NoAnswerError(say.IS_RANDOM(name=name))
        if (block := self.variables[name].block) == GENERATED:
            return self.density.generate(points, stream(0)).values
        return self.density.constrain(points, transformed=block != PARAMETERS)


def estimate(
    kind: str,
    density: Density,
    posterior: Posterior | None = None,
    stated: Mapping[int | str, str] | None = None,
    budget: Budget | None = None,
) -> Optimum:
    """A posterior's draws serve as starts. `stated` settles terms' roles, and `budget` limits the work."""
    found = density.model.roles(stated)
    is_exact = posterior is not None and posterior.method == "exact"
    try:
        density.require_reals()
        if not density.dim:
            raise NoAnswerError(say.NO_PARAMETERS)
        if kind == "mle" and density.model.summed:
            _require_no_real_latents(density.model.joint.roles(stated))
        weights = _likelihood_weights(found) if kind == "mle" else np.ones(len(found.verdicts))
        draws = None
        if posterior is not None and not is_exact:
            draws = posterior.unconstrained if posterior.landmarks is None else posterior.landmarks
        hints = None if draws is None else draws.reshape(-1, density.dim)
        if posterior is None and not weights.all():
            hints = _guided_start(density)
        objective = Objective(density.weighted(list(weights), jacobian=0.0), budget)
        return Optimum(kind, objective.density, maximise(objective, found, hints, is_exact))
    except (NoAnswerError, LimitError) as error:
        raise type(error)(say.NONE[kind](reason=error.message)) from None


@np.errstate(all="ignore")
def _guided_start(density: Density) -> np.ndarray | None:
    """An ascent with the priors still in, which keep it away from where a likelihood is flat or slow to compute."""
    try:
        (start,) = initial_points(density, None, [stream(0)])
    except EvaluationError:
        return None
    return ascend(Objective(density), start, steps=100, tolerance=0.01).point[None]


def _require_no_real_latents(written: Roles) -> None:
    """The distribution of a real that an integer governs is inside the sum, where it would pass for likelihood."""
    if reals := [variable for variable in written.latents if variable.type.base != "int"]:
        raise NoAnswerError(say.HAS_LATENTS(names=listed(reals)))


def _likelihood_weights(found: Roles) -> np.ndarray:
    if found.latents:
        raise NoAnswerError(say.HAS_LATENTS(names=listed(found.latents)))
    found.require_known()
    if not found.terms(Role.LIKELIHOOD):
        raise NoAnswerError(say.NO_LIKELIHOOD)
    return np.array([found[v.partner or v.term].role is Role.LIKELIHOOD for v in found.verdicts], float)
