"""`jigo calibrate`."""

from __future__ import annotations

from argparse import ArgumentParser, Namespace

from jigo.cli import options
from jigo.cli.output import show
from jigo.messages import study_commands as say

USAGE = "MODEL [DATA ...]"


def add_arguments(parser: ArgumentParser) -> None:
    options.add_input(parser)
    group = parser.add_argument_group(say.CALIBRATION_GROUP)
    group.add_argument("--simulations", type=int, default=1000, metavar="N", help=say.SIMULATIONS)
    options.add_variables(group)
    options.add_executor(group)
    options.add_fitting(parser, swaps=False)
    options.add_roles(parser)
    options.add_output(parser)
    options.add_plot(parser)


def run(arguments: Namespace) -> int:
    model = options.model_from(arguments)
    with options.executor_from(arguments) as executor:
        result = model.calibrate(
            arguments.data,
            *arguments.variables,
            simulations=arguments.simulations,
            roles=dict(arguments.roles or ()),
            executor=executor,
            lang=arguments.lang,
            **options.reading_from(arguments),
            **options.fitting_from(arguments),
        )
    return show(result, arguments, result.plot)
