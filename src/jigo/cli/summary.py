"""`jigo summary`, and the results that it shares with `jigo fit`."""

from __future__ import annotations

from argparse import ArgumentParser, Namespace
from functools import partial
from typing import TYPE_CHECKING

from jigo.cli import options
from jigo.cli.output import show
from jigo.messages import tables as say
from jigo.messages.errors import UsageError
from jigo.present.pictures import KINDS

if TYPE_CHECKING:
    from jigo.api.fit import Fit

USAGE = "FIT"


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("fit", metavar="FIT", help="a file from `jigo fit --save` or `fit.save`")
    add_results(parser)


def run(arguments: Namespace) -> int:
    from jigo.api.saving import load

    check_destinations(arguments)
    return give_results(load(arguments.fit), arguments)


def add_results(parser: ArgumentParser) -> None:
    options.add_output(parser)
    group = parser.add_argument_group("results")
    options.add_variables(group)
    options.add_interval(group)
    group.add_argument(
        "--prob",
        action="append",
        type=_condition,
        default=[],
        metavar="CONDITION",
        help="the probability of a condition: 'a > b'",
    )
    group.add_argument("--save", metavar="FILE", help="save the fit as netCDF")
    group.add_argument("--cmdstan-csv", metavar="FOLDER", help="write the draws as CmdStan does")
    options.add_plot(parser, KINDS)


def _condition(word: str) -> str:
    if word.replace(".", "").isdigit():
        raise UsageError(f"--prob takes a condition, such as 'a > b'. For intervals, write --interval {word}.")
    return word


def check_destinations(arguments: Namespace) -> None:
    """Refuse before the fit what would otherwise fail after it."""
    if arguments.plot_kind and not arguments.plot:
        raise UsageError("--plot-kind needs --plot FILE.")
    if arguments.save is not None:
        from jigo.posterior.writing import destination

        destination(arguments.save)


def give_results(fit: Fit, arguments: Namespace) -> int:
    if arguments.save is not None:
        fit.save(arguments.save)
    if arguments.cmdstan_csv is not None:
        fit.to_cmdstan_csv(arguments.cmdstan_csv, *arguments.variables)
    table = fit.summary(*arguments.variables, prob=arguments.interval, lang=arguments.lang)
    if probabilities := {condition: fit.prob(condition) for condition in arguments.prob}:
        table.facts["probabilities"] = probabilities
        table.notes += tuple(say.PROBABILITY(condition=key, value=value) for key, value in probabilities.items())
    mass = {"prob": arguments.interval} if arguments.plot_kind in (None, "halfeye", "forest", "steps") else {}
    return show(table, arguments, partial(fit.plot, *arguments.variables, kind=arguments.plot_kind, **mass))
