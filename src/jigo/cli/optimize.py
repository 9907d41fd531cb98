"""`jigo optimize`."""

from __future__ import annotations

from argparse import ArgumentParser, Namespace

from jigo.cli import options
from jigo.cli.output import show
from jigo.cli.questions import check_questions
from jigo.messages.errors import LimitError, NoAnswerError

USAGE = "MODEL [DATA ...]"


def add_arguments(parser: ArgumentParser) -> None:
    options.add_input(parser)
    options.add_output(parser)
    group = parser.add_argument_group("estimates")
    group.add_argument("--estimate", choices=("mle", "map"), help="only this one (default: both, where they exist)")
    group.add_argument(
        "--ci", choices=("wald", "wilson", "clopper-pearson"), default="wald", help="the MLE's confidence interval"
    )
    options.add_interval(group)
    group.add_argument("--seed", type=int, metavar="N", help="for random numbers in the transformed data block")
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
            reasons.append(error.args[0])
    if not optima:
        raise NoAnswerError("\n".join(reasons))
    return show(
        estimates_table(optima, arguments.variables, arguments.interval, arguments.ci, reasons, arguments.lang),
        arguments,
    )
