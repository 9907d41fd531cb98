"""`jigo evidence`."""

from __future__ import annotations

from argparse import ArgumentParser, Namespace

from jigo.cli import options, priors
from jigo.cli.output import show
from jigo.messages import study_commands as say

USAGE = priors.USAGE


def add_arguments(parser: ArgumentParser) -> None:
    options.add_input(parser, saved=True)
    options.add_fitting(parser)
    options.add_roles(parser)
    parser.add_argument("--wbic", action="store_true", help=say.WBIC)
    add_normalised(parser)
    options.add_output(parser)


def add_normalised(parser: ArgumentParser) -> None:
    parser.add_argument("--normalised", action="store_true", help=say.NORMALISED)


def run(arguments: Namespace) -> int:
    fit = priors.fit_from(arguments)
    fit.lang, method = arguments.lang, "wbic" if arguments.wbic else "auto"
    return show(fit.log_evidence(method, normalised=arguments.normalised, roles=dict(arguments.roles or ())), arguments)
