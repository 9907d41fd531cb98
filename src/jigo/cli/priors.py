"""`jigo priors`, and the input that it shares with `jigo sensitivity`."""

from __future__ import annotations

from argparse import ArgumentParser, Namespace
from functools import partial
from typing import TYPE_CHECKING

from jigo.cli import options
from jigo.cli.output import show
from jigo.messages import study_commands as say
from jigo.messages.errors import UsageError

if TYPE_CHECKING:
    from jigo.api.fit import Fit

USAGE = "MODEL [DATA ...] | FIT.nc"
_FOR_ANY_FIT = ("seed", "cores", "progress")


def add_arguments(parser: ArgumentParser) -> None:
    add_study(parser, swaps=True)
    options.add_plot(parser)


def add_study(parser: ArgumentParser, *, swaps: bool) -> None:
    options.add_input(parser, saved=True)
    options.add_fitting(parser, swaps=swaps)
    options.add_roles(parser)
    options.add_executor(parser)
    options.add_output(parser)
    parser.add_argument("--refits", type=int, metavar="N", help=say.REFITS)


def run(arguments: Namespace) -> int:
    fit = fit_from(arguments)
    with options.executor_from(arguments) as executor:
        given = {
            "refits": arguments.refits,
            "executor": executor,
            "lang": arguments.lang,
            "progress": arguments.progress,
        }
        return show(
            fit.priors(roles=dict(arguments.roles or ()), **given),
            arguments,
            partial(fit.plot, kind="update", roles=dict(arguments.roles or ())),
        )


def fit_from(arguments: Namespace) -> Fit:
    """A new fit of a program, or a saved one."""
    if not options.is_saved(arguments.model):
        return options.fit_from(arguments)
    if arguments.data or arguments.swaps:
        hint = say.NEW_DATA_HINT if "new" in arguments else ""
        raise UsageError(say.SAVED_HAS_DATA + hint)
    if unused := [key for key in options.fitting_from(arguments) if key not in _FOR_ANY_FIT]:
        raise UsageError(say.SAVED_NOT_REFITTED(option=unused[0].replace("_", "-")))
    from jigo.api.loading import load

    return load(arguments.model)
