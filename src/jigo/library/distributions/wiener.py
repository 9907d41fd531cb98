"""The Wiener distribution: the time at which a diffusion with drift first reaches the upper of two boundaries.

The boundaries are at 0 and `alpha`; the diffusion starts at `beta * alpha`, after a non-decision time `tau`, with the
drift `delta`. From trial to trial the drift may vary normally, and the start and the non-decision time uniformly
(Ratcliff and Tuerlinckx 2002; Henrich and others 2024, "The seven-parameter diffusion model").
"""

from __future__ import annotations

import math

from jigo.compiler.dsl import INF, Scalar, exp, log, log1p, maximum, minimum, select, stop_gradient
from jigo.library.arguments import function_name
from jigo.library.distributions.domains import FINITE, INNER_PROBABILITY, NONNEGATIVE_FINITE, POSITIVE_FINITE
from jigo.library.distributions.family import Argument, Family, Rule
from jigo.library.distributions.vectorised import log_density
from jigo.library.registry import function
from jigo.library.solvers.quadrature import integrate
from jigo.library.special.gamma import LOG_ROOT_TWO_PI
from jigo.library.special.lanewise import cos, sin
from jigo.library.tensor import Tensor
from jigo.messages import solvers as say

# On its side of this scaled time, each series below is short by less than 1e-20 of its first term.
_LONG_TIME = 0.5
_REFLECTIONS = 3
# The integrals over the start and the non-decision time stop when two sums agree so well; the last is far closer.
_LOOSEST, _TIGHTEST = 1e-4, 1e-12


def _log_standard(time: Scalar, distance: Scalar) -> Scalar:
    """With no drift and boundaries 1 apart, the log density of reaching first the one that lies `distance` away.

    The two series of Navarro and Fuss (2009), equations 5 and 6, each with its first term taken out:
    (2π t³)^-½ Σ (w + 2k) exp(-(w + 2k)² / 2t) over all k, and π Σ k exp(-k² π² t / 2) sin(k π w) over k ≥ 1.
    """
    w, short, long = distance, minimum(time, _LONG_TIME), maximum(time, _LONG_TIME)
    reflections = [k for k in range(-_REFLECTIONS, _REFLECTIONS + 1) if k]
    images = w + sum((w + 2 * k) * exp(-2 * k * (w + k) * (1 / short)) for k in reflections)
    # sin(k π w) / sin(π w) is a Chebyshev polynomial of the second kind in c.
    c, q = cos(math.pi * w), exp(-0.5 * math.pi**2 * long)
    q3 = q * q * q
    q8 = q3 * q3 * q * q
    q15 = q8 * q3 * q3 * q
    modes = math.pi * sin(math.pi * w) * (1 + 4 * q3 * c + 3 * q8 * (4 * c * c - 1) + 16 * q15 * c * (2 * c * c - 1))
    is_short = time < _LONG_TIME
    first = select(is_short, -LOG_ROOT_TWO_PI - 1.5 * log(short) - 0.5 * w * w / short, -0.5 * math.pi**2 * long)
    return first + log(select(is_short, images, modes))


def _log_decision(time: Scalar, alpha: Scalar, beta: Scalar, delta: Scalar, drift_sd: Scalar) -> Scalar:
    """The log density of the decision time, with the drift integrated out (Blurton and others 2017, equation 1)."""
    gap, variance = alpha * (1 - beta), drift_sd * drift_sd
    exponent = (variance * gap * gap + 2 * gap * delta - delta * delta * time) / (2 * (1 + variance * time))
    return _log_standard(time / (alpha * alpha), 1 - beta) - 2 * log(alpha) + exponent - 0.5 * log1p(variance * time)


def _five_parameters(
    y: Scalar, alpha: Scalar, tau: Scalar, beta: Scalar, delta: Scalar, drift_sd: Scalar = 0.0, precision: Scalar = 0.0
) -> Scalar:
    """The series are exact to rounding, so any `precision` is met."""
    return _log_decision(y - tau, alpha, beta, delta, drift_sd)


def _seven_parameters(
    y: Scalar,
    alpha: Scalar,
    tau: Scalar,
    beta: Scalar,
    delta: Scalar,
    drift_sd: Scalar,
    beta_range: Scalar,
    tau_range: Scalar,
    precision: Scalar = _LOOSEST,
) -> Scalar:
    """The mean over starts in beta ± beta_range / 2, and over non-decision times from tau to tau + tau_range."""
    name, longest = function_name(), y - tau
    tolerance = maximum(minimum(precision, _LOOSEST), _TIGHTEST)
    is_cut = tau_range > longest  # the later non-decision times would leave no time to decide
    span = select(is_cut, longest, tau_range)

    def log_at(time_share: Scalar, start_share: Scalar) -> Scalar:
        time, start = longest - span + time_share * span, beta + (start_share - 0.5) * beta_range
        return _log_decision(maximum(time, 1e-50 * longest), alpha, start, delta, drift_sd)

    # The integrand is taken relative to its largest value on a coarse grid, so that a far tail does not underflow.
    level: Scalar = -INF
    for time_share, start_share in ((1.0, 0.0), (1.0, 1.0), (0.1, 1.0), (0.0, 1.0)):
        level = maximum(level, stop_gradient(log_at(time_share, start_share)))

    def over_starts(time_share: Scalar, _: Scalar) -> Scalar:
        return integrate(
            name, lambda share, _: exp(log_at(time_share, share) - level) + 1e-300, 0.0, 1.0, tolerance, 0.0
        )

    mean = integrate(name, over_starts, 0.0, 1.0, tolerance, 0.0)
    return level + log(mean) + log(longest / select(is_cut, tau_range, longest))


_PARAMETERS = (
    Argument("alpha", POSITIVE_FINITE, say.BOUNDARY_SEPARATION),
    Argument("tau", NONNEGATIVE_FINITE, say.NON_DECISION_TIME),
    Argument("beta", INNER_PROBABILITY, say.STARTING_POINT),
    Argument("delta", FINITE, say.DRIFT_RATE),
    Argument("var_delta", NONNEGATIVE_FINITE, say.DRIFT_SD),
    Argument("var_beta", NONNEGATIVE_FINITE, say.STARTING_RANGE),
    Argument("var_tau", NONNEGATIVE_FINITE, say.NON_DECISION_RANGE),
)
_PRECISION = Argument("precision", POSITIVE_FINITE, say.WIENER_PRECISION)
_AFTER_NON_DECISION = Rule(0, lambda y, alpha, tau, *rest: y > tau, say.AFTER_NON_DECISION)
_WITHIN_BOUNDARIES = Rule(6, lambda *values: values[6] < 2 * minimum(values[3], 1 - values[3]), say.WITHIN_BOUNDARIES)


def _family(parameters: tuple[Argument, ...]) -> Family:
    is_full = len(parameters) >= len(_PARAMETERS)
    return Family(
        "wiener",
        Argument("y", POSITIVE_FINITE, say.RESPONSE_TIME),
        parameters,
        ("tau", INF),
        _seven_parameters if is_full else _five_parameters,
        rules=(_AFTER_NON_DECISION, _WITHIN_BOUNDARIES) if is_full else (_AFTER_NON_DECISION,),
    )


# By the number of parameters. The table of families holds one form for each name, so these stay out of it.
_FORMS = {
    len(parameters): _family(parameters)
    for parameters in (
        _PARAMETERS[:4],
        _PARAMETERS[:5],
        (*_PARAMETERS[:5], _PRECISION),
        _PARAMETERS,
        (*_PARAMETERS, _PRECISION),
    )
}


@function("wiener_lpdf", *(f"{', '.join(['reals'] * (1 + count))} -> real" for count in _FORMS))
def wiener_lpdf(y: Scalar | Tensor, *parameters: Scalar | Tensor) -> Scalar:
    return log_density(_FORMS[len(parameters)], y, *parameters)
