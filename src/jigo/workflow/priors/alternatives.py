"""The flatter and differently shaped priors that are tried when the user names none.

None is narrower than the original where the posterior lies, since a prior that the data contradict moves any estimate.
"""

from __future__ import annotations

import math
from collections.abc import Iterator, Sequence

import numpy as np

from jigo.model.swap import Choice, Swap, declared_bounds
from jigo.model.swap.choice import Setting, ends_of, setting_of
from jigo.syntax.unparse import unparse
from jigo.workflow.priors.distributions import Distribution, Numbers
from jigo.workflow.priors.inventory import Prior
from jigo.workflow.priors.scales import data_scale, has_tiny_shape, is_flat
from jigo.workflow.priors.scenario import Scenario

# Kinds, in the order in which they get refits.
KINDS = UNBOUNDED, NEARLY_FLAT, WIDER, HEAVIER, GENTLE = "unbounded", "nearly flat", "wider", "heavier tails", "gentle"
# Three times the scale leaves a ninth of the precision. These are the factors of each family's arguments.
_WIDENING: dict[str, tuple[float, ...]] = {
    **dict.fromkeys(("normal", "cauchy", "double_exponential", "logistic", "lognormal"), (1, 3)),
    **dict.fromkeys(("multi_normal_cholesky", "gumbel"), (1, 3)),
    "student_t": (1, 1, 3),
    "skew_normal": (1, 3, 1),
    "multi_normal": (1, 9),
    "multi_normal_prec": (1, 0.1),
    "exponential": (0.1,),
}
# Multiplying the last argument by c raises the density to the power c to this exponent.
EXPONENTS = {"normal": -2, "double_exponential": -1, "exponential": 1}
_LOCATIONS = {"cauchy": 0, "double_exponential": 0, "logistic": 0, "student_t": 1, "gumbel": 0, "skew_normal": 0}
_LARGEST = 1e100  # draws beyond it have run off, and set no scale
_ROOM = 2.5  # a normal this many times as wide as the values is nearly flat over them
# With the posterior's edge two sds from its mean, 1.7% of a normal lies within a quarter of an sd of it.
_NEAR, _PRESSED = 0.25, 0.01


def alternatives(prior: Prior, count: float, power: float | None) -> Iterator[Scenario]:
    """`count` is the number of observations that bear on it, and `power` is as from `scale_power`."""
    if prior.place is None or not prior.values.size or not abs(prior.values).max() < _LARGEST:
        return
    if prior.is_integer:
        if not is_flat(prior):
            swap = Swap(prior.place, Choice())
            yield Scenario(str(swap), (swap,), kind=NEARLY_FLAT, prior=prior, log_ratios=-prior.log_density)
        return
    if edge := pressed_edges(prior, power):
        yield _unbounded(prior, edge, power)
    if is_flat(prior):
        yield from _shaped(prior, count)
        return
    if prior.term is None or prior.term.density is None:
        return
    family, written, given = _parts(prior)
    if factors := _WIDENING.get(family):
        yield _scaled(prior, family, factors)
    if family == "normal":
        yield _scenario(prior, HEAVIER, "student_t", [3.0, *written], given and (3.0, *given))
    elif family == "dirichlet":
        yield _scenario(prior, NEARLY_FLAT, family, [f"rep_vector(1, {_last_size(prior)})"])
    elif family.startswith("lkj_corr"):
        yield _scenario(prior, NEARLY_FLAT, family, [1.0])
    elif family in ("beta", "beta_proportion"):
        yield _plain(prior, NEARLY_FLAT, "beta", 1, 1)
    elif given and not prior.is_conditional and family != "von_mises":
        yield _nearly_flat(prior, power)


def _parts(prior: Prior) -> tuple[str, list[Setting], tuple[Numbers, ...] | None]:
    """Its family, and its arguments as written and, where they are known, as numbers."""
    assert prior.term is not None and prior.term.density is not None
    given = prior.distribution.arguments if prior.distribution and prior.is_elementwise else None
    if prior.family == "std_normal":
        return "normal", [0.0, 1.0], given if given is None else (0.0, 1.0)
    return prior.family or "", [setting_of(argument) for argument in prior.term.density.arguments[1:]], given


def _scaled(prior: Prior, family: str, factors: Sequence[float]) -> Scenario:
    _, written, given = _parts(prior)
    numbers = given and [factor * number for factor, number in zip(factors, given, strict=True)]
    scenario = _scenario(prior, WIDER, family, list(map(_times, factors, written)), numbers)
    if family in EXPONENTS and not prior.is_conditional:
        scenario.power = factors[-1] ** EXPONENTS[family]
    return scenario


def far_wider(prior: Prior) -> Scenario:
    """For a normal prior: so wide that the data can show where they would put the parameter."""
    scenario = _scaled(prior, "normal", (1, 100))
    scenario.needs_refit = True  # that may be a mode far from every draw
    return scenario


def _times(factor: float, setting: Setting) -> Setting:
    if isinstance(setting, str):
        return setting if factor == 1 else f"{factor} * " + (setting if setting.isidentifier() else f"({setting})")
    return float(f"{factor * setting:.15g}")


def _rounded_up(value: float) -> float:
    """To one digit."""
    unit = 10.0 ** math.floor(math.log10(value := min(max(value, 1e-150), 1e150)))
    return float(f"{math.ceil(value / unit - 1e-9) * unit:.1g}")


def _last_size(prior: Prior) -> str:
    declared = prior.parameters[0].declared
    return unparse(declared.sizes[-1]) if declared and declared.sizes else f"num_elements({prior.name})"


def _scenario(
    prior: Prior, kind: str, family: str, written: Sequence[Setting], numbers: Sequence[Numbers] | None = None
) -> Scenario:
    """It keeps the support that the original has."""
    assert prior.place is not None
    cut = prior.term.truncation if prior.term else None
    ends = list(ends_of(cut))
    choice = Choice(family, tuple(written))
    if prior.is_elementwise and not cut and not prior.is_conditional:
        low, high = float(prior.support[0].min()), float(prior.support[1].max())
        ends = [
            low if low > max(prior.bounds[0], choice.support[0]) else None,
            high if high < min(prior.bounds[1], choice.support[1]) else None,
        ]
    swap = Swap(prior.place, Choice(family, tuple(written), (ends[0], ends[1])))
    ratios = None
    # A truncation's normaliser is constant unless the arguments vary.
    if numbers and not (prior.is_conditional and prior.term and (not prior.term.is_plain or prior.place.removed)):
        ratios = Distribution.of(family, numbers).log_shape(prior.values).sum(axis=1) - prior.log_density
    return Scenario(str(swap), (swap,), kind=kind, prior=prior, log_ratios=ratios, keeps_support=True)


def _plain(prior: Prior, kind: str, family: str, *numbers: float) -> Scenario:
    return _scenario(prior, kind, family, numbers, numbers)


def _nearly_flat(prior: Prior, power: float | None) -> Scenario:
    """A normal that is wide beside the posterior; for a variance or a precision, a half-normal on its sd."""
    assert prior.distribution is not None
    if power in (0.5, -0.5):
        # If sd ~ half-normal(s), then sd² ~ gamma(1/2, 1 / 2s²).
        scale = _rounded_up(_ROOM * np.quantile(prior.values**power, 0.99, axis=0).max())
        return _plain(prior, NEARLY_FLAT, "gamma" if power > 0 else "inv_gamma", 0.5, float(f"{0.5 / scale**2:.2g}"))
    centre, least = _anchor(prior), 0.0
    if (position := _LOCATIONS.get(prior.family or "")) is not None:
        location, scales = prior.distribution.arguments[position : position + 2]
        centre, least = float(np.median(location)), 3 * float(scales.max())
    reach = np.quantile(abs(prior.values - centre), 0.99, axis=0).max()
    return _plain(prior, NEARLY_FLAT, "normal", centre, _rounded_up(max(_ROOM * reach, least)))


def _anchor(prior: Prior) -> float:
    """Zero, or the end of the support that is nearest to it."""
    return float(np.clip(0, prior.support[0].min(), prior.support[1].max()))


def _shaped(prior: Prior, count: float) -> Iterator[Scenario]:
    """Nothing is flatter than flat, so try Jeffreys's prior, or a normal on the data's scale."""
    declared = prior.parameters[0].declared
    kind = declared.name if declared else ""
    if prior.family == "dirichlet" or (kind == "simplex" and not prior.term and declared and declared.rank < 2):
        yield _scenario(prior, GENTLE, "dirichlet", [f"rep_vector(0.5, {_last_size(prior)})"])
    elif "lkj" in (prior.family or "") or ("corr" in kind and declared and not declared.rank):
        yield _scenario(
            prior, GENTLE, prior.family or ("lkj_corr" if kind == "corr_matrix" else "lkj_corr_cholesky"), [2.0]
        )
    elif prior.is_conditional:
        return
    elif prior.term or kind in (
        "real",
        "vector",
        "row_vector",
        "matrix",
        "ordered",
        "positive_ordered",
        "sum_to_zero_vector",
    ):
        if (prior.support[0] == 0).all() and (prior.support[1] == 1).all():
            yield _plain(prior, GENTLE, "beta", 0.5, 0.5)
        else:
            centre = _anchor(prior)
            yield _plain(
                prior, GENTLE, "normal", centre, _rounded_up(_ROOM * data_scale(prior.values, count, centre).max())
            )


def is_epsilon(prior: Prior, power: float | None) -> bool:
    """Whether it is inv_gamma(ε, ε) on a variance or an sd, or gamma(ε, ε) on a precision."""
    return has_tiny_shape(prior) and (prior.family == "inv_gamma" or power == -0.5)


def pressed_edges(prior: Prior, power: float | None) -> dict[int, tuple[float, float]]:
    """The chosen limits that the posterior presses against: for the side 0 or 1, the limit and the share near it.

    A bound of 0 or of ±1, or one that the program computes, belongs to the parameter's meaning, and is no choice.
    """
    if prior.is_integer or prior.is_conditional or not prior.values.size or (prior.family and not prior.is_elementwise):
        return {}
    parameter = prior.place.parameter if prior.place else None
    declared = (
        (parameter.declared.lower, parameter.declared.upper) if parameter and parameter.declared else (None, None)
    )
    spread, found = prior.values.std(axis=0), {}
    for side, edges in enumerate(prior.support):
        edge = float(edges.max() if side else edges.min())
        is_declared = edge == prior.bounds[side]
        node = declared[side]
        is_chosen = node and not isinstance(setting_of(node), str) if is_declared else _has_limits(prior)
        meant = (0, math.pi, 2 * math.pi, *[1] * (power is None))
        if is_chosen and math.isfinite(edge) and not np.isclose(abs(edge), meant, 1e-3, 0).any():
            share = float((abs(prior.values - edges) < _NEAR * spread).mean(axis=0).max())
            if share > _PRESSED:
                found[side] = edge, share
    return found


def _has_limits(prior: Prior) -> bool:
    return prior.family == "uniform" or bool(prior.term and prior.term.truncation)


def _unbounded(prior: Prior, edges: dict[int, tuple[float, float]], power: float | None) -> Scenario:
    """The same prior without those limits; in place of a flat one a Cauchy, which lets the data go anywhere."""
    assert prior.place is not None
    ends = [float(prior.support[0].min()), float(prior.support[1].max())]
    if 0 in edges:
        ends[0] = 0.0 if ends[0] > 0 else -math.inf
    if 1 in edges:
        ends[1] = 0.0 if ends[1] < 0 else 1.0 if ends[1] < 1 and ends[0] >= 0 and power is None else math.inf
    bounds, kept = None, list(prior.bounds)
    if parameter := prior.place.parameter:
        own = declared_bounds(parameter)
        low, high = (ends[side] if side in edges and edges[side][0] == own[side] else own[side] for side in (0, 1))
        bounds, kept = (
            (low, high),
            [end if not isinstance(end, str) else prior.bounds[side] for side, end in enumerate((low, high))],
        )
    cut = (ends[0] if ends[0] > kept[0] else None, ends[1] if ends[1] < kept[1] else None)
    if prior.is_elementwise and not is_flat(prior) and prior.term and prior.term.density:
        choice = Choice(prior.family, tuple(map(setting_of, prior.term.density.arguments[1:])), cut)
    else:
        centre = _anchor(prior)
        choice = Choice("cauchy", (centre, _rounded_up(float(abs(prior.values - centre).max()))), cut)
    swap = Swap(prior.place, choice, bounds if bounds and parameter and bounds != declared_bounds(parameter) else None)
    return Scenario(f"{swap}{_limits(swap)}", (swap,), kind=UNBOUNDED, prior=prior, needs_refit=True)


def _limits(swap: Swap) -> str:
    if swap.bounds is None:
        return ""
    low, high = (end if isinstance(end, str) else f"{end:g}" for end in swap.bounds)
    return f" on ({low}, {high})"
