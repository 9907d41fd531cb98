"""`jigo effect`."""

from __future__ import annotations

from argparse import ArgumentParser, Namespace
from functools import partial

from jigo.cli import options, priors
from jigo.cli.output import show
from jigo.messages import prediction as say

USAGE = priors.USAGE + " --of COLUMN"


def add_arguments(parser: ArgumentParser) -> None:
    from jigo.data.sources import split_items

    options.add_input(parser, saved=True)
    options.add_fitting(parser)
    options.add_roles(parser)
    group = parser.add_argument_group(say.RESULTS)
    group.add_argument("--of", required=True, metavar="COLUMN", help=say.OF)
    group.add_argument("--between", type=split_items, metavar="A,B", help=say.BETWEEN)
    group.add_argument("--by", type=split_items, metavar="COLUMN", help=say.BY)
    group.add_argument("--outcome", metavar="NAME", help=say.OUTCOME)
    options.add_interval(group)
    group.add_argument("--curve", type=options.picture, metavar="FILE", help=say.CURVE)
    options.add_output(parser)
    options.add_plot(parser)


def run(arguments: Namespace) -> int:
    fit, by = priors.fit_from(arguments), arguments.by
    fit.lang, by = arguments.lang, by[0] if by and len(by) == 1 else by
    questions = fit._predictive(dict(arguments.roles or ()), arguments.seed, arguments.progress)
    effect = questions.effect(arguments.of, arguments.between, by, arguments.outcome)
    status = show(
        effect.summary(prob=arguments.interval), arguments, partial(effect.plot, kind="forest" if by else "halfeye")
    )
    if arguments.curve:
        questions.plot(arguments.of, by, arguments.outcome, arguments.interval, file=arguments.curve)
    return status
