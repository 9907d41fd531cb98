"""`jigo loo`."""

from __future__ import annotations

from argparse import ArgumentParser, Namespace

from jigo.cli import options, priors
from jigo.cli.output import show

USAGE = priors.USAGE


def add_arguments(parser: ArgumentParser) -> None:
    options.add_input(parser, saved=True)
    options.add_fitting(parser)
    options.add_roles(parser)
    add_criterion(parser)
    parser.add_argument("--pointwise", action="store_true", help="a row for each unit, with its Pareto k")
    options.add_output(parser)
    options.add_plot(parser)


def add_criterion(parser: ArgumentParser) -> None:
    group = parser.add_argument_group("cross-validation")
    group.add_argument("--waic", action="store_true", help="WAIC in place of leave-one-out")
    group.add_argument(
        "--by", metavar="NAME", help="data that groups the observations, pointwise log likelihoods, or the outcome"
    )
    group.add_argument(
        "--refits", type=int, default=8, metavar="N", help="the most units to refit for a high Pareto k (default: 8)"
    )


def run(arguments: Namespace) -> int:
    fit, given = priors.fit_from(arguments), {"by": arguments.by, "roles": dict(arguments.roles or ())}
    fit.lang = arguments.lang
    result = fit.waic(**given) if arguments.waic else fit.loo(refits=arguments.refits, **given)
    return show(result.by_unit() if arguments.pointwise else result, arguments, result.plot)
