"""`jigo prior`."""

from __future__ import annotations

from argparse import ArgumentParser, Namespace
from functools import partial

from jigo.cli import options, predict
from jigo.cli.output import show

USAGE = "MODEL [DATA ...]"


def add_arguments(parser: ArgumentParser) -> None:
    options.add_input(parser)
    group = parser.add_argument_group("drawing")
    group.add_argument("--draws", type=int, default=1000, metavar="N", help="in each of 4 chains (default: 1000)")
    group.add_argument("--seed", type=int, metavar="N", help="default: a random one, which is printed")
    group.add_argument("--predictive", action="store_true", help="show the simulated outcomes, not the parameters")
    predict.add_results(parser)


def run(arguments: Namespace) -> int:
    given = {"draws": arguments.draws, "seed": arguments.seed, "roles": dict(arguments.roles or ())}
    prior = options.model_from(arguments).prior(
        arguments.data, lang=arguments.lang, **given, **options.reading_from(arguments)
    )
    if arguments.predictive or arguments.check is not None:
        return predict.give_results(prior.predictive, arguments)
    return show(
        prior.summary(*arguments.variables, prob=arguments.interval),
        arguments,
        partial(prior.plot, *arguments.variables),
    )
