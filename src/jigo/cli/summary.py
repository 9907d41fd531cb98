"""`jigo summary`, and the results that it shares with `jigo fit`."""

from __future__ import annotations

import re
from argparse import ArgumentParser, Namespace
from functools import partial
from typing import TYPE_CHECKING, Any

from jigo.cli import options
from jigo.cli.output import show
from jigo.messages import results as say
from jigo.messages.errors import UsageError
from jigo.messages.tables import PROBABILITY
from jigo.present.pictures import KINDS

if TYPE_CHECKING:
    from jigo.api.fit import Fit

USAGE = "FIT"


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("fit", metavar="FIT", help=say.HELP_FIT)
    add_results(parser)


def run(arguments: Namespace) -> int:
    from jigo.api.loading import load

    check_destinations(arguments)
    return give_results(load(arguments.fit), arguments)


def add_results(parser: ArgumentParser) -> None:
    options.add_output(parser)
    group = parser.add_argument_group("results")
    options.add_variables(group)
    options.add_interval(group)
    group.add_argument("--prob", action="append", type=_condition, default=[], metavar="CONDITION", help=say.HELP_PROB)
    group.add_argument("--rope", type=_rope, metavar="LOW,HIGH", help=say.HELP_ROPE)
    group.add_argument("--reference", type=float, metavar="VALUE", help=say.HELP_REFERENCE)
    parser._negative_number_matcher = re.compile(r"-\.?\d")  # as from Python 3.14, so that -0.1,0.1 is no option
    group.add_argument("--save", metavar="FILE", help=say.HELP_SAVE)
    group.add_argument("--cmdstan-csv", metavar="FOLDER", help=say.HELP_CMDSTAN_CSV)
    options.add_plot(parser, KINDS).add_argument("--plot-x", metavar="COLUMN", help=say.HELP_PLOT_X)


def _condition(word: str) -> str:
    if word.replace(".", "").isdigit():
        raise UsageError(say.PROB_IS_NUMBER(word=word))
    return word


def _rope(word: str) -> tuple[float, float] | None:
    from jigo.marginals.arguments import check_rope

    try:
        low, high = map(float, word.split(","))
    except ValueError:
        raise UsageError(say.ROPE_WORD(word=word)) from None
    return check_rope((low, high))


def decisions_from(arguments: Namespace) -> dict[str, Any]:
    """Those of the keywords `rope` and `reference` that were given."""
    return {key: value for key in ("rope", "reference") if (value := getattr(arguments, key)) is not None}


def check_destinations(arguments: Namespace) -> None:
    """Refuse before the fit what would otherwise fail after it."""
    for option, value in (("plot-kind", arguments.plot_kind), ("plot-x", arguments.plot_x)):
        if value and not arguments.plot:
            raise UsageError(say.NEEDS_PLOT(option=option))
    if arguments.save is not None:
        from jigo.posterior.writing import destination

        inputs = [arguments.fit] if "fit" in arguments else [arguments.model, *arguments.data]
        destination(arguments.save, "fit", inputs)


def give_results(fit: Fit, arguments: Namespace) -> int:
    if arguments.save is not None:
        fit.save(arguments.save)
    if arguments.cmdstan_csv is not None:
        fit.to_cmdstan_csv(arguments.cmdstan_csv, *arguments.variables)
    marks = {"prob": arguments.interval, **decisions_from(arguments)}
    table = fit.summary(*arguments.variables, lang=arguments.lang, **marks)
    if probabilities := {condition: fit.prob(condition) for condition in arguments.prob}:
        table.facts["probabilities"] = probabilities
        table.notes += tuple(PROBABILITY(condition=key, value=value) for key, value in probabilities.items())
    if arguments.plot_kind not in (None, "halfeye", "forest"):
        marks = {"prob": arguments.interval} if arguments.plot_kind == "steps" else {}
    if arguments.plot_x:
        marks = (marks if arguments.variables else {"prob": arguments.interval}) | {"x": arguments.plot_x}
    return show(table, arguments, partial(fit.plot, *arguments.variables, kind=arguments.plot_kind, **marks))
