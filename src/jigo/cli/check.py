"""`jigo check`."""

from __future__ import annotations

from argparse import ArgumentParser, Namespace

from jigo.cli import options
from jigo.cli.output import show
from jigo.messages.integers import STAN_HELP

USAGE = "MODEL [DATA ...]"


def add_arguments(parser: ArgumentParser) -> None:
    options.add_input(parser)
    options.add_output(parser)
    parser.add_argument("--stan", action="store_true", help=STAN_HELP)


def run(arguments: Namespace) -> int:
    model = options.model_from(arguments)
    if arguments.stan:
        if model.specification and arguments.data:
            model = model.for_table(arguments.data, **options.reading_from(arguments))
        print(model.plain_code(), end="")
        return 0
    return show(model.check(arguments.data or None, lang=arguments.lang, **options.reading_from(arguments)), arguments)
