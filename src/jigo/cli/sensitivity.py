"""`jigo sensitivity`."""

from __future__ import annotations

from argparse import ArgumentParser, ArgumentTypeError, Namespace
from functools import partial

from jigo.cli import options, priors
from jigo.cli.output import show
from jigo.present.pictures import SENSITIVITY_KINDS

USAGE = priors.USAGE
_SWEEP_STEPS = 20
_MOST_STEPS = 1000


def add_arguments(parser: ArgumentParser) -> None:
    priors.add_study(parser, swaps=False)
    group = parser.add_argument_group("sensitivity")
    group.add_argument(
        "--prior",
        dest="alternatives",
        action="append",
        type=options.named_prior,
        metavar="NAME=PRIOR",
        help="a prior to set beside the fit's own, such as 'pi=beta(1, 1)' (default: flatter and other shapes)",
    )
    group.add_argument(
        "--sweep",
        type=_sweep,
        metavar="NAME=VALUES",
        help="a blank in --prior, or a number in the data: s=1,2,5 or s=LOW:HIGH[:COUNT], in equal ratios if LOW > 0",
    )
    group.add_argument("--conclusion", metavar="CONDITION", help="a condition to follow, such as 'pi > 0.2'")
    group.add_argument(
        "--level", type=options.mass, default=0.95, metavar="P", help="at which it counts as shown (default: 0.95)"
    )
    group.add_argument(
        "--how",
        choices=("auto", "reweight", "refit"),
        default="auto",
        help="reweight never samples, and refit never reweights",
    )
    options.add_variables(group)
    options.add_interval(group)
    options.add_plot(parser, SENSITIVITY_KINDS)


def run(arguments: Namespace) -> int:
    fit = priors.fit_from(arguments)
    with options.executor_from(arguments) as executor:
        result = fit.sensitivity(
            arguments.conclusion,
            priors=arguments.alternatives and [dict([one]) for one in arguments.alternatives],
            sweep=arguments.sweep,
            variables=arguments.variables,
            prob=arguments.interval,
            level=arguments.level,
            how=arguments.how,
            refits=arguments.refits,
            roles=dict(arguments.roles or ()),
            executor=executor,
            lang=arguments.lang,
        )
    return show(result, arguments, partial(result.plot, kind=arguments.plot_kind))


def _sweep(word: str) -> dict[str, list[float]]:
    import numpy as np

    name, _, values = word.partition("=")
    try:
        if ":" not in values:
            return {name.strip(): [float(one) for one in values.split(",")]}
        low, high, *rest = values.split(":")
        (count,) = map(int, rest or [str(_SWEEP_STEPS)])
        if not 1 <= count <= _MOST_STEPS:
            raise ArgumentTypeError(f"a sweep has from 1 to {_MOST_STEPS:,} values, not {count:,}")
        spacing = np.geomspace if min(float(low), float(high)) > 0 else np.linspace
        return {name.strip(): [float(f"{one:.6g}") for one in spacing(float(low), float(high), count)]}
    except ValueError:
        raise ArgumentTypeError(f"write NAME=1,2,5 or NAME=LOW:HIGH[:COUNT], and not {word!r}") from None
