"""`jigo fit`."""

from __future__ import annotations

from argparse import ArgumentParser, Namespace

from jigo.cli import options, summary

USAGE = "MODEL [DATA ...]"


def add_arguments(parser: ArgumentParser) -> None:
    options.add_input(parser)
    options.add_fitting(parser)
    summary.add_results(parser)


def run(arguments: Namespace) -> int:
    summary.check_destinations(arguments)
    return summary.give_results(options.fit_from(arguments), arguments)
