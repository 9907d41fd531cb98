"""`jigo check`."""

from __future__ import annotations

from argparse import ArgumentParser, Namespace

from jigo.cli import options
from jigo.cli.output import show

USAGE = "MODEL [DATA ...]"


def add_arguments(parser: ArgumentParser) -> None:
    options.add_input(parser)
    options.add_output(parser)


def run(arguments: Namespace) -> int:
    model = options.model_from(arguments)
    return show(model.check(arguments.data or None, lang=arguments.lang, **options.reading_from(arguments)), arguments)
