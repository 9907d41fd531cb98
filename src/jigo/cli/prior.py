"""`jigo prior`."""

from __future__ import annotations

from argparse import ArgumentParser, Namespace
from functools import partial

from jigo.cli import options, predict
from jigo.cli.output import show
from jigo.messages import study_commands as say

USAGE = "MODEL [DATA ...]"


def add_arguments(parser: ArgumentParser) -> None:
    options.add_input(parser)
    group = parser.add_argument_group(say.DRAWING_GROUP)
    options.add_swaps(group)
    options.add_draws(group)
    group.add_argument("--predictive", action="store_true", help=say.PREDICTIVE)
    predict.add_results(parser)


def run(arguments: Namespace) -> int:
    given = {
        key: value for key in ("chains", "draws", "seed", "lang") if (value := getattr(arguments, key)) is not None
    }
    model, roles = options.model_from(arguments), dict(arguments.roles or ())
    if arguments.swaps:
        model = model.with_priors(options.swaps_from(arguments), roles=roles)
    prior = model.prior(arguments.data, roles=roles, **given, **options.reading_from(arguments))
    if arguments.predictive or arguments.check is not None:
        return predict.give_results(prior.predictive, arguments)
    return show(
        prior.summary(*arguments.names, prob=arguments.interval),
        arguments,
        partial(prior.plot, *arguments.names),
    )
