"""`jigo predict`, and the results that it shares with `jigo prior`."""

from __future__ import annotations

from argparse import ArgumentParser, Namespace
from functools import partial
from typing import TYPE_CHECKING

from jigo.cli import options, priors
from jigo.cli.output import show
from jigo.messages.errors import UsageError

if TYPE_CHECKING:
    from jigo.api.prediction import Prediction

USAGE = priors.USAGE


def add_arguments(parser: ArgumentParser) -> None:
    options.add_input(parser, saved=True)
    options.add_fitting(parser)
    group = parser.add_argument_group("prediction")
    group.add_argument("--new", action="append", metavar="DATA", help="a file or a NAME=VALUE word to predict for")
    group.add_argument("--generate", action="store_true", help="run the generated quantities, not the likelihood")
    add_results(parser)


def add_results(parser: ArgumentParser) -> None:
    options.add_roles(parser)
    options.add_output(parser)
    options.add_plot(parser)
    group = parser.add_argument_group("results")
    options.add_variables(group, "names")  # which may be outcomes, and so no variables of the fit
    options.add_interval(group)
    group.add_argument(
        "--check",
        nargs="?",
        const=[],
        type=options.split_names,
        metavar="STATISTICS",
        help="set the observed outcome against the predicted, by some of mean,sd,median,min,max,zeros",
    )


def run(arguments: Namespace) -> int:
    if arguments.generate and (arguments.check is not None or arguments.plot):
        raise UsageError("--check and --plot are for the likelihood's predictions, so they do not go with --generate.")
    fit = priors.fit_from(arguments)
    fit.lang, reading = arguments.lang, options.reading_from(arguments) if arguments.new else {}
    if not arguments.generate:
        return give_results(
            fit.predict(arguments.new, seed=arguments.seed, roles=dict(arguments.roles or ()), **reading), arguments
        )
    again = fit.generate(arguments.new, seed=arguments.seed, **reading)
    generated = [name for name, one in again.posterior.variables.items() if one.block == "generated quantities"]
    return show(again.summary(*(arguments.names or generated), prob=arguments.interval), arguments)


def give_results(prediction: Prediction, arguments: Namespace) -> int:
    if arguments.check is None:
        return show(
            prediction.summary(*arguments.names, prob=arguments.interval),
            arguments,
            partial(prediction.plot, *arguments.names),
        )
    checks = prediction.check(*arguments.check, outcome=next(iter(arguments.names), None))
    return show(checks, arguments, checks.plot)
