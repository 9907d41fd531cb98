"""`jigo elicit`."""

from __future__ import annotations

from argparse import ArgumentParser, Namespace
from functools import partial

from jigo.cli import options
from jigo.cli.output import show

USAGE = "FAMILY (--between LOW HIGH [--prob P] | --mean M --sd S | --mean M --observations N)"


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("family", metavar="FAMILY", help="beta, gamma, inv_gamma, normal, lognormal or student_t")
    parser.add_argument("--name", default="theta", help="the parameter that the statement is for (default: theta)")
    group = parser.add_argument_group("belief")
    group.add_argument("--between", nargs=2, type=float, metavar=("LOW", "HIGH"), help="a range")
    group.add_argument("--prob", type=float, metavar="P", help="the range's probability (default: 0.95)")
    group.add_argument("--mean", type=float, metavar="M", help="the parameter's mean")
    group.add_argument("--sd", type=float, metavar="S", help="of the parameter; with --observations, of one of them")
    group.add_argument("--observations", type=float, metavar="N", help="how many observations the mean is worth")
    group.add_argument("--nu", type=float, default=4, help="a student_t's degrees of freedom (default: 4)")
    options.add_output(parser)
    options.add_plot(parser)


def run(arguments: Namespace) -> int:
    from jigo.api.priors import elicit
    from jigo.present.belief import belief_table

    belief = {key: getattr(arguments, key) for key in ("between", "prob", "mean", "sd", "observations", "nu")}
    prior = elicit(arguments.family, **belief)
    plot = partial(prior.plot, label=arguments.name, interval="eti")
    return show(belief_table(prior, arguments.name, arguments.lang), arguments, plot)
