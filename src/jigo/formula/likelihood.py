"""The Stan statements of a model frame's likelihood."""

from __future__ import annotations

from jigo.formula.families import LINKS, Support
from jigo.formula.frame import Frame
from jigo.formula.parsing import MEAN


def likelihood(frame: Frame) -> list[str]:
    family, y = frame.family, frame.outcome_name
    if family.support is Support.NOMINAL:
        return [f"for (n in 1:N) {y}[n] ~ categorical_logit(append_row(0, eta[n]'));"]
    if "zi" in family.parameters:
        return _zero_inflated(frame)
    if frame.outcome.censoring is not None:
        return _censored(frame)
    return ["{} ~ {}({});".format(y, *_distribution(frame, ""))]


def _element(frame: Frame, parameter: str, index: str) -> str:
    return parameter + index if any(parameter == other.parameter for other in frame.predictors) else parameter


def _distribution(frame: Frame, index: str, *, by_mean: bool = False) -> tuple[str, str]:
    """Its name and arguments, for all rows or with the index "[n]". A tail is always `by_mean`, as Stan's are."""
    family = frame.family
    blanks = {parameter: _element(frame, parameter, index) for parameter in family.parameters}
    if family.link in family.on_link_scale and not by_mean:
        name, mean = family.on_link_scale[family.link], f"eta{index}"
    else:
        inverse = LINKS[family.link].inverse
        name, mean = family.distribution, f"{inverse}(eta{index})" if inverse else MEAN + index
    arguments = family.arguments.replace("./", "/") if index else family.arguments
    return name, arguments.format(mu=mean, trials=f"trials{index}", **blanks)


def _censored(frame: Frame) -> list[str]:
    y, (name, arguments) = f"{frame.outcome_name}[n]", _distribution(frame, "[n]", by_mean=True)
    return [
        "for (n in 1:N) {",
        f"  if (censored[n] == 0) {y} ~ {name}({arguments});",
        f"  else if (censored[n] == 1) target += {name}_lccdf({y} | {arguments});",
        f"  else target += {name}_lcdf({y} | {arguments});",
        "}",
    ]


def _zero_inflated(frame: Frame) -> list[str]:
    """A continuous distribution gives no zeros of its own."""
    y, zi, (name, arguments) = f"{frame.outcome_name}[n]", _element(frame, "zi", "[n]"), _distribution(frame, "[n]")
    if frame.family.is_discrete:
        zero, other = f"log_mix({zi}, 0, {name}_lpmf(0 | {arguments}))", f"{name}_lpmf({y} | {arguments})"
    else:
        zero, other = f"log({zi})", f"{name}_lpdf({y} | {arguments})"
    return [
        "for (n in 1:N) {",
        f"  if ({y} == 0) target += {zero};",
        f"  else target += log1m({zi}) + {other};",
        "}",
    ]
