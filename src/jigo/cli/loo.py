"""`jigo loo`: leave-one-out, K-fold and leave-future-out cross-validation, and WAIC."""

from __future__ import annotations

from argparse import ArgumentParser, Namespace
from typing import TYPE_CHECKING, TypedDict

from jigo.cli import options, priors
from jigo.cli.output import show
from jigo.messages import comparing as say
from jigo.messages.errors import UsageError

if TYPE_CHECKING:
    from concurrent.futures import Executor

    from jigo.workflow.many import Cluster

USAGE = priors.USAGE


class Keywords(TypedDict, total=False):
    by: str | None
    refits: int
    folds: int
    first: int
    executor: Executor | Cluster | None


def add_arguments(parser: ArgumentParser) -> None:
    options.add_input(parser, saved=True)
    options.add_fitting(parser)
    options.add_roles(parser)
    add_criterion(parser)
    parser.add_argument("--pointwise", action="store_true", help=say.POINTWISE_HELP)
    options.add_output(parser)
    options.add_plot(parser)


def add_criterion(parser: ArgumentParser) -> None:
    group = parser.add_argument_group(say.CROSS_VALIDATION)
    group.add_argument("--waic", action="store_true", help=say.WAIC_HELP)
    group.add_argument("--kfold", type=int, metavar="K", help=say.KFOLD_HELP)
    group.add_argument("--lfo", type=int, metavar="FIRST", help=say.LFO_HELP)
    group.add_argument("--by", metavar="NAME", help=say.BY_HELP)
    group.add_argument("--refits", type=int, default=8, metavar="N", help=say.REFITS_HELP)
    options.add_executor(group)


def criterion_from(arguments: Namespace, executor: Executor | Cluster | None) -> tuple[str, Keywords]:
    """The criterion's name, and the keywords of its call."""
    is_kfold, is_lfo = arguments.kfold is not None, arguments.lfo is not None
    if arguments.waic + is_kfold + is_lfo > 1 or (is_lfo and arguments.by):
        raise UsageError(say.ONE_CRITERION)
    if is_kfold:
        return "kfold", {"folds": arguments.kfold, "by": arguments.by, "executor": executor}
    if is_lfo:
        return "lfo", {"first": arguments.lfo, "executor": executor}
    return (
        ("waic", {"by": arguments.by}) if arguments.waic else ("loo", {"by": arguments.by, "refits": arguments.refits})
    )


def run(arguments: Namespace) -> int:
    with options.executor_from(arguments) as executor:
        name, given = criterion_from(arguments, executor)
        fit = priors.fit_from(arguments)
        fit.lang = arguments.lang
        result = getattr(fit, name)(roles=dict(arguments.roles or ()), progress=arguments.progress, **given)
    return show(result.by_unit() if arguments.pointwise else result, arguments, result.plot)
