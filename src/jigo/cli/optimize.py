"""`jigo optimize`."""

from __future__ import annotations

from argparse import ArgumentParser, Namespace

from jigo.cli import options
from jigo.cli.output import show
from jigo.cli.questions import check_questions
from jigo.messages import estimates as say
from jigo.messages.errors import LimitError, NoAnswerError
from jigo.messages.text import joined

USAGE = "MODEL [DATA ...]"


def add_arguments(parser: ArgumentParser) -> None:
    options.add_input(parser)
    options.add_output(parser)
    group = parser.add_argument_group(say.OPTIONS)
    group.add_argument("--estimate", choices=("mle", "map"), help=say.ESTIMATE_HELP)
    group.add_argument(
        "--ci", choices=("wald", "profile", "wilson", "clopper-pearson"), default="wald", help=say.CI_HELP
    )
    options.add_interval(group)
    group.add_argument("--seed", type=int, metavar="N", help=say.SEED_HELP)
    options.add_variables(group)
    options.add_roles(parser)


def run(arguments: Namespace) -> int:
    from jigo.inference.optimise.estimates import estimate
    from jigo.present.estimates import estimates_table

    density = options.model_from(arguments).bind(arguments.data, seed=arguments.seed, **options.reading_from(arguments))
    check_questions(arguments, density)
    optima, reasons = [], []
    for kind in [arguments.estimate] if arguments.estimate else ["mle", "map"]:
        try:
            optima.append(estimate(kind, density, stated=dict(arguments.roles or ())))
        except (NoAnswerError, LimitError) as error:
            reasons.append(error.message)
    if not optima:
        raise NoAnswerError(joined(reasons, "\n"))
    return show(
        estimates_table(optima, arguments.variables, arguments.interval, arguments.ci, reasons, arguments.lang),
        arguments,
    )
