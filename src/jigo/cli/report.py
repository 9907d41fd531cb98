"""`jigo report`."""

from __future__ import annotations

import sys
from argparse import ArgumentParser, Namespace
from pathlib import PurePath

from jigo.cli import options, priors
from jigo.cli.main import FAILED_DIAGNOSTICS, SUCCESS
from jigo.messages import report as say
from jigo.messages import results
from jigo.messages.tables import WARNING
from jigo.messages.text import translate

USAGE = priors.USAGE


def add_arguments(parser: ArgumentParser) -> None:
    options.add_input(parser, saved=True)
    options.add_fitting(parser)
    options.add_roles(parser)
    group = parser.add_argument_group("report")
    group.add_argument("-o", "--output", "--out", metavar="FILE", help=results.HELP_OUTPUT)
    options.add_language(group)
    group.add_argument("--title", metavar="TEXT", help=results.HELP_TITLE)
    group.add_argument("--justification", metavar="TEXT", help=results.HELP_JUSTIFICATION)
    group.add_argument("--conclusion", metavar="CONDITION", help=results.HELP_CONCLUSION)
    options.add_interval(group)
    options.add_variables(group)


def run(arguments: Namespace) -> int:
    from jigo.api.report import report_path
    from jigo.messages.pages import printable

    path = report_path(
        arguments.output, "formula" if options.is_formula(arguments.model) else PurePath(arguments.model).stem
    )
    fit, lang, names = priors.fit_from(arguments), arguments.lang, arguments.variables
    shared = {"prob": arguments.interval, "roles": dict(arguments.roles or ()), "lang": lang}
    study = fit.sensitivity(arguments.conclusion, variables=names, **shared) if arguments.conclusion else None
    fit.report(path, *names, title=arguments.title, justification=arguments.justification, sensitivity=study, **shared)
    print(printable(translate(say.WROTE(file=path), lang)))
    for warning in fit.posterior.warnings:
        print(printable(translate(WARNING(text=warning), lang)), file=sys.stderr)
    return FAILED_DIAGNOSTICS if fit.posterior.warnings else SUCCESS
