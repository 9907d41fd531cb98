"""`jigo methods`."""

from __future__ import annotations

from argparse import ArgumentParser, Namespace
from functools import partial

from jigo.cli import options
from jigo.cli.output import show
from jigo.messages import study_commands as say

USAGE = "MODEL [DATA ...]"


def add_arguments(parser: ArgumentParser) -> None:
    options.add_input(parser)
    options.add_output(parser)
    options.add_plot(parser)
    group = parser.add_argument_group(say.COMPARISON_GROUP)
    group.add_argument("--only", type=options.split_names, metavar="A,B", help=say.ONLY)
    options.add_interval(group)
    options.add_variables(group)
    options.add_chains(group)


def run(arguments: Namespace) -> int:
    keys = ("only", "chains", "draws", "seed", "cores", "progress", "lang")
    given = {key: value for key in keys if (value := getattr(arguments, key)) is not None}
    given |= options.reading_from(arguments)
    model = options.model_from(arguments)
    table = model.methods(arguments.data, *arguments.variables, prob=arguments.interval, **given)
    return show(table, arguments, partial(table.plot, prob=arguments.interval, interval="eti"))
