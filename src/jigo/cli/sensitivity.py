"""`jigo sensitivity`."""

from __future__ import annotations

from argparse import ArgumentParser, ArgumentTypeError, Namespace
from functools import partial

from jigo.cli import options, priors
from jigo.cli.output import show
from jigo.cli.parser import in_language
from jigo.messages import study_commands as say
from jigo.present.pictures import SENSITIVITY_KINDS

USAGE = priors.USAGE
_SWEEP_STEPS = 20
_MOST_STEPS = 1000


def add_arguments(parser: ArgumentParser) -> None:
    priors.add_study(parser, swaps=False)
    group = parser.add_argument_group(say.SENSITIVITY_GROUP)
    group.add_argument(
        "--prior",
        dest="alternatives",
        action="append",
        type=options.named_prior,
        metavar="NAME=PRIOR",
        help=say.ALTERNATIVE,
    )
    group.add_argument(
        "--sweep",
        type=_sweep,
        metavar="NAME=VALUES",
        help=say.SWEEP,
    )
    group.add_argument("--conclusion", metavar="CONDITION", help=say.CONCLUSION)
    group.add_argument("--level", type=options.mass, default=0.95, metavar="P", help=say.LEVEL)
    group.add_argument(
        "--how",
        choices=("auto", "reweight", "refit"),
        default="auto",
        help=say.HOW,
    )
    options.add_variables(group)
    options.add_interval(group)
    options.add_plot(parser, SENSITIVITY_KINDS)


def run(arguments: Namespace) -> int:
    fit = priors.fit_from(arguments)
    with options.executor_from(arguments) as executor:
        result = fit.sensitivity(
            arguments.conclusion,
            priors=arguments.alternatives and [dict([pair]) for pair in arguments.alternatives],
            sweep=arguments.sweep,
            variables=arguments.variables,
            prob=arguments.interval,
            level=arguments.level,
            how=arguments.how,
            refits=arguments.refits,
            roles=dict(arguments.roles or ()),
            executor=executor,
            progress=arguments.progress,
            lang=arguments.lang,
        )
    return show(result, arguments, partial(result.plot, kind=arguments.plot_kind))


def _sweep(word: str) -> dict[str, list[float]]:
    import numpy as np

    name, _, values = word.partition("=")
    try:
        if ":" not in values:
            return {name.strip(): [float(value) for value in values.split(",")]}
        low, high, *rest = values.split(":")
        (count,) = map(int, rest or [str(_SWEEP_STEPS)])
        if not 1 <= count <= _MOST_STEPS:
            raise ArgumentTypeError(in_language(say.SWEEP_LENGTH(most=_MOST_STEPS, count=count)))
        spacing = np.geomspace if min(float(low), float(high)) > 0 else np.linspace
        return {name.strip(): [float(f"{value:.6g}") for value in spacing(float(low), float(high), count)]}
    except ValueError:
        raise ArgumentTypeError(in_language(say.BAD_SWEEP(word=word))) from None
