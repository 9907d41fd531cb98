"""`jigo forecast`."""

from __future__ import annotations

from argparse import ArgumentParser, Namespace

from jigo.cli import options, predict, priors
from jigo.messages import prediction as say

USAGE = priors.USAGE + " --steps N"


def add_arguments(parser: ArgumentParser) -> None:
    options.add_input(parser, saved=True)
    options.add_fitting(parser)
    group = parser.add_argument_group(say.PREDICTION)
    group.add_argument("--steps", type=int, required=True, metavar="N", help=say.STEPS)
    group.add_argument("--new", action="append", metavar="DATA", help=say.FUTURE)
    group.add_argument("--new-levels", action="store_true", help=say.NEW_LEVELS_HELP)
    predict.add_results(parser)


def run(arguments: Namespace) -> int:
    fit = priors.fit_from(arguments)
    fit.lang = arguments.lang
    return predict.give_results(fit.forecast(arguments.steps, arguments.new, **predict.asked(arguments)), arguments)
