"""`jigo elicit`."""

from __future__ import annotations

from argparse import ArgumentParser, Namespace
from functools import partial

from jigo.cli import options
from jigo.cli.output import show
from jigo.messages import study_commands as say

USAGE = "FAMILY (--between LOW HIGH [--prob P] | --mean M --sd S | --mean M --observations N)"


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("family", metavar="FAMILY", help=say.FAMILY)
    parser.add_argument("--name", default="theta", help=say.NAME)
    group = parser.add_argument_group(say.BELIEF_GROUP)
    group.add_argument("--between", nargs=2, type=float, metavar=("LOW", "HIGH"), help=say.BETWEEN)
    group.add_argument("--prob", type=float, metavar="P", help=say.RANGE_PROB)
    group.add_argument("--mean", type=float, metavar="M", help=say.MEAN)
    group.add_argument("--sd", type=float, metavar="S", help=say.SD)
    group.add_argument("--observations", type=float, metavar="N", help=say.OBSERVATIONS)
    group.add_argument("--nu", type=float, default=4, help=say.NU)
    options.add_output(parser)
    options.add_plot(parser)


def run(arguments: Namespace) -> int:
    from jigo.api.priors import elicit
    from jigo.present.belief import belief_table

    belief = {key: getattr(arguments, key) for key in ("between", "prob", "mean", "sd", "observations", "nu")}
    prior = elicit(arguments.family, **belief)
    plot = partial(prior.plot, label=arguments.name, interval="eti")
    return show(belief_table(prior, arguments.name, arguments.lang), arguments, plot)
