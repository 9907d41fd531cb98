"""`jigo fit`."""

from __future__ import annotations

from argparse import ArgumentParser, Namespace
from functools import partial

from jigo.cli import options, summary
from jigo.cli.output import show
from jigo.messages import results as say
from jigo.messages.errors import UsageError

USAGE = "MODEL [DATA ...]"
_FOR_ONE_FIT = ("save", "cmdstan-csv", "plot-kind", "plot-x")


def add_arguments(parser: ArgumentParser) -> None:
    options.add_input(parser)
    options.add_fitting(parser)
    options.add_roles(parser)
    summary.add_results(parser)
    group = parser.add_argument_group("many fits")
    group.add_argument("--by", metavar="COLUMN", help=say.HELP_BY)
    options.add_executor(group)


def run(arguments: Namespace) -> int:
    summary.check_destinations(arguments)
    if arguments.by is not None:
        return _run_by(arguments)
    if arguments.executor != "threads":
        raise UsageError(say.EXECUTOR_NEEDS_BY)
    return summary.give_results(options.fit_from(arguments), arguments)


def _run_by(arguments: Namespace) -> int:
    from jigo.messages.many import ABOUT
    from jigo.messages.tables import PROBABILITY

    for option in _FOR_ONE_FIT:
        if getattr(arguments, option.replace("-", "_"), None) is not None:
            raise UsageError(say.NOT_WITH_BY(option=option))
    with options.executor_from(arguments) as executor:
        fits = options.fit_from(arguments, by=arguments.by, executor=executor)
    marks = {"prob": arguments.interval, **summary.decisions_from(arguments)}
    table = fits.summary(*arguments.variables, **marks)
    if probabilities := {condition: fits.prob(condition) for condition in arguments.prob}:
        table.facts["probabilities"] = probabilities
        table.notes += tuple(
            ABOUT(name=name, text=PROBABILITY(condition=condition, value=value))
            for condition, values in probabilities.items()
            for name, value in values.items()
        )
    return show(table, arguments, partial(fits.plot, *arguments.variables, **marks))
