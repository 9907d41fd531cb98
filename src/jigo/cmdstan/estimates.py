"""The methods `optimize`, `laplace` and `variational`."""

from __future__ import annotations

import math
from pathlib import Path

import numpy as np

from jigo.cmdstan.console import SIGNATURE, localised
from jigo.cmdstan.evaluations import given_points, with_jacobian
from jigo.cmdstan.run import Run
from jigo.inference.chains import stream
from jigo.inference.gaussian import Gaussian, prepare
from jigo.inference.optimise.ascent import ascend
from jigo.inference.optimise.objective import Objective
from jigo.inference.optimise.search import maximise
from jigo.inference.starts import initial_points
from jigo.inference.variational import fit_gaussian
from jigo.messages import approximations
from jigo.messages import cmdstan as say
from jigo.messages.errors import LimitError, NoAnswerError
from jigo.model.density import Density
from jigo.model.improper import refuse_unused_parameters
from jigo.posterior.stan_csv import Floats

# CmdStan's codes in the column converged__.
_FAILED, _GOING_ON, _SMALL_CHANGE, _MOST_ITERATIONS = -1, 0, 20, 40
# A search that stops where the gradient is larger than this has met a kink, a bad scale, or a density with no maximum.
_STEEP = 1e-2
_DIFFERENCE = 1e-4  # of a conditional standard deviation, in the Hessian's central differences
_MOST_LAPLACE = 5000  # dimensions: the Hessian then takes 200 MB


@np.errstate(all="ignore")
def optimize(run: Run) -> int:
    """A local search from the initial values. It stops on `tol_obj` alone; the other tolerances only allow less."""
    arguments, density = run.arguments, with_jacobian(run)
    prepare(density, "optimize", 1, 1)
    refuse_unused_parameters(density)
    (start,) = initial_points(density, run.inits(), [stream(run.seed(run.ids[0]), 0)])
    objective, path = Objective(density), [(start, density.log_density(start))]
    print(f"Initial log joint probability = {path[0][1]:g}")

    def recording(point: Floats) -> tuple[float, Floats]:
        value, gradient = objective(point)
        if arguments["save_iterations"] and value > path[-1][1]:
            path.append((point.copy(), value))
        return value, gradient

    steps, tolerance, limited = arguments.integer("iter"), arguments.real("tol_obj"), arguments["algorithm"] == "lbfgs"
    point, _, converged = ascend(recording, start, steps=steps, tolerance=tolerance, limited=limited)
    code, reason = _SMALL_CHANGE if converged else _MOST_ITERATIONS, ""
    if converged and not abs(objective(point)[1]).max() < _STEEP:
        try:
            point = maximise(objective, density.model.roles(), point[None], False).best.mode.point
        except (NoAnswerError, LimitError) as error:
            code, reason = _FAILED, error.message
    earlier = [step for step, _ in path if not np.array_equal(step, point)] if arguments["save_iterations"] else []
    points = np.array([*earlier, point])
    codes = np.array([_GOING_ON] * len(earlier) + [code])
    draws = run.draws({"lp__": density.log_densities(points), "converged__": codes}, points, run.ids[0])
    run.write([(draws.header, draws)])
    if code == _FAILED:
        print("Optimization terminated with error: ", f"  {localised(say.NO_MAXIMUM(reason=reason))}", sep="\n")
        return 1
    # CmdStanR looks for the first of these lines. As in CmdStan, it also ends a search that ran out of iterations.
    print("Optimization terminated normally: ")
    print(" ", localised((say.CONVERGED if converged else say.OUT_OF_ITERATIONS)(signature=SIGNATURE)))
    return 0


def laplace(run: Run) -> int:
    """Draws from the normal distribution with the curvature at the given mode, on the unconstrained scale."""
    density, count = with_jacobian(run), run.arguments.integer("draws")
    prepare(density, "laplace", 1, count)
    if density.dim > _MOST_LAPLACE:
        raise LimitError(approximations.TOO_LARGE(method="laplace", count=density.dim, limit=_MOST_LAPLACE))
    mode = given_points(run, *run.files("mode"))[-1]
    value, gradient = density.log_density_gradient(mode)
    hessian = _hessian(density, mode)
    try:
        factor = np.linalg.inv(np.linalg.cholesky(-hessian)).T
    except np.linalg.LinAlgError:
        raise NoAnswerError(say.NOT_A_MODE) from None
    if not np.isfinite(factor).all():
        raise NoAnswerError(say.NOT_A_MODE)
    noise = stream(run.seed(run.ids[0]), 0).standard_normal((count, density.dim))
    points = Gaussian(mode, factor).at(noise)
    log_p = density.log_densities(points) if run.arguments["calculate_lp"] else np.full(count, math.nan)
    draws = run.draws({"log_p__": log_p, "log_q__": -np.square(noise).sum(axis=1) / 2}, points, run.ids[0])
    diagnostics = {"lp_mode": value, "gradient": gradient.tolist(), "Hessian": hessian.tolist()}
    file = run.arguments.text("output.diagnostic_file")
    run.write([(draws.header, draws)], {Path(file): diagnostics} if file else {})
    print(localised(say.APPROXIMATED_BY(signature=SIGNATURE)))
    return 0


@np.errstate(all="ignore")
def _hessian(density: Density, point: Floats) -> Floats:
    """Central differences of the gradient. A first pass finds each coordinate's scale, which sets the second's step."""

    def differences(steps: Floats) -> Floats:
        steps = (point + steps) - point
        above, below = (density.log_densities(point + sign * np.diag(steps), gradients=True)[1] for sign in (1, -1))
        return np.asarray((above - below) / (2 * steps[:, None]))

    least = 1e4 * np.spacing(abs(point))
    scales = abs(np.diag(differences(np.maximum(1e-6, least)))) ** -0.5
    hessian = differences(np.maximum(_DIFFERENCE * np.fmin(scales, 1 + abs(point)), least))
    return (hessian + hessian.T) / 2


def variational(run: Run) -> int:
    """jigo's Gaussian fit, which needs no learning rate. The first row is its mean."""
    arguments, density, (init,) = run.arguments, run.density, run.inits()
    count = arguments.integer("output_samples")
    prepare(density, "variational", 1, count)
    refuse_unused_parameters(density)
    seed, steps = run.seed(run.ids[0]), arguments.integer("iter")
    gaussian, posterior = fit_gaussian(density, arguments.text("algorithm"), init, (1, count), seed, steps)
    assert posterior.unconstrained is not None
    points = np.vstack([gaussian.mean, posterior.unconstrained[0]])
    deviations, factor = points - gaussian.mean, gaussian.factor
    noise = deviations / factor if factor.ndim == 1 else np.linalg.solve(factor, deviations.T).T
    log_p, log_g = np.append(0, density.log_densities(points[1:])), 0 - np.square(noise).sum(axis=1) / 2
    draws = run.draws({"lp__": np.zeros(count + 1), "log_p__": log_p, "log_g__": log_g}, points, run.ids[0])
    # CmdStanPy needs these two lines, though nothing here has a step size.
    run.write([(draws.header, ["Stepsize adaptation complete.", "eta = 1"], draws)])
    print(localised(say.APPROXIMATED_BY(signature=SIGNATURE)))
    for warning in posterior.method_warnings:
        run.warn(warning)
    if not posterior.details["converged"]:
        print("The algorithm may not have converged.")  # CmdStanPy raises an error on these words
    return 0
