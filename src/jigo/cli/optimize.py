"""`jigo optimize`."""

from __future__ import annotations

from argparse import ArgumentParser, Namespace

from jigo.cli import options, summary
from jigo.cli.output import show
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
    group.add_argument("--interval", type=float, default=0.95, metavar="P", help="its level (default: 0.95)")
    group.add_argument("--seed", type=int, metavar="N", help="for random numbers in the transformed data block")
    summary.add_variables(group)
    options.add_roles(parser)


def run(arguments: Namespace) -> int:
    from jigo.inference.optimise.estimates import estimate
    from jigo.marginals.base import check_mass
    from jigo.present.estimates import estimates_table

    prob = check_mass(arguments.interval)
    density = options.model_from(arguments).bind(arguments.data, seed=arguments.seed, **options.reading_from(arguments))
    optima, reasons = [], []
    for kind in [arguments.estimate] if arguments.estimate else ["mle", "map"]:
        try:
            optima.append(estimate(kind, density, stated=dict(arguments.roles or ())))
        except (NoAnswerError, LimitError) as error:
            reasons.append(error.args[0])
    if not optima:
        raise NoAnswerError("\n".join(reasons))
    return show(estimates_table(optima, arguments.variables, prob, arguments.ci, reasons, arguments.lang), arguments)
