"""`jigo predict`, and the results that it shares with `jigo prior`."""

from __future__ import annotations

from argparse import ArgumentParser, Namespace
from collections.abc import Mapping
from functools import partial
from typing import TYPE_CHECKING, TypedDict, cast

from jigo.cli import options, priors
from jigo.cli.output import show
from jigo.messages import prediction as say
from jigo.messages.errors import UsageError

if TYPE_CHECKING:
    from jigo.api.prediction import Prediction

USAGE = priors.USAGE


def add_arguments(parser: ArgumentParser) -> None:
    options.add_input(parser, saved=True)
    options.add_fitting(parser)
    group = parser.add_argument_group(say.PREDICTION)
    group.add_argument("--new", action="append", metavar="DATA", help=say.NEW)
    group.add_argument("--new-levels", action="store_true", help=say.NEW_LEVELS_HELP)
    group.add_argument("--expected", action="store_true", help=say.EXPECTED_HELP)
    group.add_argument("--generate", action="store_true", help=say.GENERATE)
    add_results(parser)


def add_results(parser: ArgumentParser) -> None:
    options.add_roles(parser)
    options.add_output(parser)
    options.add_plot(parser)
    group = parser.add_argument_group(say.RESULTS)
    options.add_variables(group, "names")  # which may be outcomes, and so no variables of the fit
    options.add_interval(group)
    group.add_argument("--check", nargs="?", const=[], type=options.split_names, metavar="STATISTICS", help=say.CHECK)


class Asked(TypedDict, total=False):
    """The keywords that `predict`, `expected` and `forecast` share; those for reading data come with them."""

    new_levels: bool
    seed: int | None
    progress: bool | None
    roles: Mapping[int | str, str]


def asked(arguments: Namespace) -> Asked:
    given = {key: getattr(arguments, key) for key in ("new_levels", "seed", "progress")}
    reading = options.reading_from(arguments) if arguments.new else {}
    return cast(Asked, given | {"roles": dict(arguments.roles or ())} | reading)


def run(arguments: Namespace) -> int:
    if arguments.generate and (
        arguments.check is not None or arguments.plot or arguments.expected or arguments.new_levels
    ):
        raise UsageError(say.NOT_WITH_GENERATE)
    fit = priors.fit_from(arguments)
    fit.lang = arguments.lang
    if not arguments.generate:
        question = fit.expected if arguments.expected else fit.predict
        return give_results(question(arguments.new, **asked(arguments)), arguments)
    again = fit.generate(arguments.new, seed=arguments.seed, **options.reading_from(arguments) if arguments.new else {})
    generated = [
        name for name, variable in again.posterior.variables.items() if variable.block == "generated quantities"
    ]
    return show(again.summary(*(arguments.names or generated), prob=arguments.interval), arguments)


def give_results(prediction: Prediction, arguments: Namespace) -> int:
    if arguments.check is None:
        return show(
            prediction.summary(*arguments.names, prob=arguments.interval),
            arguments,
            partial(prediction.plot, *arguments.names),
        )
    checks = prediction.check(*arguments.check, outcome=next(iter(arguments.names), None))
    return show(checks, arguments, checks.plot)
