"""The groups of options that commands share, and what each group's values make."""

from __future__ import annotations

import os
import re
from argparse import ArgumentParser, ArgumentTypeError, Namespace, _ArgumentGroup
from collections.abc import Sequence
from contextlib import suppress
from functools import partial
from typing import TYPE_CHECKING, Any

from jigo.cli.parser import in_language
from jigo.cli.questions import check_questions
from jigo.messages import commands as say
from jigo.messages.errors import UsageError
from jigo.messages.text import LANGUAGES, default_language
from jigo.present.pictures import picture_format

if TYPE_CHECKING:
    from contextlib import AbstractContextManager

    from jigo.api.model import Model

FORMATS = ("table", "json", "csv", "markdown")
_FITTING = (
    *("method", "chains", "draws", "seed", "cores", "progress"),
    *("iter_warmup", "adapt_delta", "max_treedepth", "thin", "inits", "metric", "step_size", "algorithm"),
)


def add_input(parser: ArgumentParser, *, saved: bool = False) -> None:
    parser.add_argument("model", metavar="MODEL", help=say.MODEL_OR_FIT if saved else say.MODEL)
    parser.add_argument(
        "data",
        metavar="DATA",
        nargs="*",
        default=[],
        help=say.DATA,
    )
    group = parser.add_argument_group("input")
    group.add_argument("--encoding", help=say.ENCODING)
    group.add_argument("--sheet", help=say.SHEET)
    group.add_argument("--decimal", choices=(".", ","), metavar="MARK", help=say.DECIMAL)
    group.add_argument("--missing", choices=("refuse", "drop"), help=say.MISSING)
    group.add_argument("--levels", action="append", type=_levels, metavar="NAME=A,B", help=say.LEVELS)
    group.add_argument("--family", help=say.FAMILY)
    group.add_argument("--link", help=say.LINK)
    group.add_argument("--include-path", action="append", metavar="FOLDER", help=say.INCLUDE_PATH)


def add_fitting(parser: ArgumentParser, *, swaps: bool = True) -> None:
    """Without `swaps`, the command has its own use for --prior."""
    from jigo.api.methods import METHODS

    group = parser.add_argument_group("fitting")
    group.add_argument("--method", help=say.METHOD(methods=", ".join(METHODS)))
    parser.set_defaults(swaps=None)
    if swaps:
        add_swaps(group)
    add_chains(group)
    group = parser.add_argument_group("sampler")
    group.add_argument("--iter-warmup", "--warmup", type=int, metavar="N", help=say.WARMUP)
    group.add_argument("--adapt-delta", type=float, metavar="P", help=say.ADAPT_DELTA)
    group.add_argument("--max-treedepth", type=int, metavar="N", help=say.MAX_TREEDEPTH)
    group.add_argument("--thin", type=int, metavar="N", help=say.THIN)
    group.add_argument("--inits", type=_inits, metavar="R|FILE", help=say.INITS)
    group.add_argument("--metric", help=say.METRIC)
    group.add_argument("--step-size", type=float, metavar="SIZE", help=say.STEP_SIZE)
    group.add_argument("--algorithm", metavar="NAME", help=say.ALGORITHM)


def add_swaps(group: _ArgumentGroup) -> None:
    group.add_argument("--prior", dest="swaps", action="append", type=named_prior, metavar="NAME=PRIOR", help=say.PRIOR)


def add_draws(group: _ArgumentGroup) -> None:
    group.add_argument("--chains", type=int, metavar="N", help=say.CHAINS)
    group.add_argument("--draws", type=int, metavar="N", help=say.DRAWS)
    group.add_argument("--seed", type=int, metavar="N", help=say.SEED)


def add_chains(group: _ArgumentGroup) -> None:
    add_draws(group)
    group.add_argument("--cores", type=int, metavar="N", help=say.CORES)
    group.add_argument("--no-progress", dest="progress", action="store_false", default=None, help=say.NO_PROGRESS)


def add_roles(parser: ArgumentParser, metavar: str = "LINE=ROLE") -> None:
    parser.add_argument(
        "--role",
        dest="roles",
        action="append",
        type=_role,
        metavar=metavar,
        help=say.ROLE,
    )


def add_executor(parser: ArgumentParser | _ArgumentGroup) -> None:
    parser.add_argument(
        "--executor",
        default="threads",
        metavar="WHERE",
        help=say.EXECUTOR,
    )


def add_output(parser: ArgumentParser) -> None:
    group = parser.add_argument_group("output")
    group.add_argument("--format", choices=FORMATS, default="table", help=say.FORMAT)
    add_language(group)
    group.add_argument("--all", action="store_true", help=say.ALL)


def add_language(group: _ArgumentGroup) -> None:
    group.add_argument("--lang", choices=LANGUAGES, default=default_language(), help=say.LANG)


def add_variables(group: _ArgumentGroup, dest: str = "variables") -> None:
    group.add_argument(
        "--variables", dest=dest, action="extend", type=split_names, default=[], metavar="A,B[2]", help=say.VARIABLES
    )


def add_interval(group: _ArgumentGroup) -> None:
    group.add_argument("--interval", type=mass, default=0.95, metavar="P", help=say.INTERVAL)


def add_plot(parser: ArgumentParser, kinds: Sequence[str] = ()) -> _ArgumentGroup:
    group = parser.add_argument_group("plot")
    group.add_argument("--plot", type=picture, metavar="FILE", help=say.PLOT)
    if kinds:
        group.add_argument("--plot-kind", choices=kinds, metavar="KIND", help=say.PLOT_KIND(kinds=", ".join(kinds)))
    return group


def picture(word: str) -> str:
    """A name that would fail after the work is refused before it."""
    picture_format(word)
    return word


def is_saved(word: str) -> bool:
    """Whether it names a saved fit: by its ending, or else by the signature that every netCDF-4 file starts with."""
    if word.endswith((".nc", ".stan")) or not os.path.isfile(word):
        return word.endswith(".nc")
    with suppress(OSError), open(word, "rb") as file:
        return file.read(4) == b"\x89HDF"
    return False


def is_formula(word: str) -> bool:
    """A path may have a tilde too: at its start, or in a short name of Windows such as PROGRA~1."""
    is_path = os.path.exists(word) or re.search(r"^~|\.(stan|nc|csv|tsv|txt|json|xlsx?|parquet)$", word.lower())
    return not is_path and re.search("[~～〜]", word) is not None


def model_from(arguments: Namespace) -> Model:
    from jigo.api.model import Model

    if is_saved(arguments.model):
        raise UsageError(say.NEEDS_PROGRAM(file=arguments.model))
    if is_formula(arguments.model):
        return Model(formula=arguments.model, family=arguments.family, link=arguments.link)
    return Model(
        arguments.model, family=arguments.family, link=arguments.link, include_paths=arguments.include_path or ()
    )


def reading_from(arguments: Namespace) -> dict[str, Any]:
    """The keywords of `Model.read`."""
    given = {key: getattr(arguments, key) for key in ("encoding", "sheet", "decimal", "missing")}
    return given | {"levels": dict(arguments.levels or ())}


def executor_from(arguments: Namespace) -> AbstractContextManager[Any]:
    """The executor, for a `with` block; None stands for local threads."""
    from jigo.cli.executors import opened

    return opened(arguments.executor, arguments.cores)


def fitting_from(arguments: Namespace) -> dict[str, Any]:
    """Those keywords of `Model.fit` that were given."""
    return {key: value for key in _FITTING if (value := getattr(arguments, key)) is not None}


def swaps_from(arguments: Namespace) -> dict[str | int, str]:
    if len(swaps := dict(arguments.swaps or ())) < len(arguments.swaps or ()):
        raise UsageError(say.SWAPPED_TWICE)
    return swaps


def fit_from(arguments: Namespace, **more: Any) -> Any:
    """The fit that the input, fitting and output groups describe."""
    given: dict[str, Any] = fitting_from(arguments) | {"preflight": partial(check_questions, arguments)}
    if arguments.swaps:
        given |= {"priors": swaps_from(arguments), "roles": dict(arguments.roles or ())}
    return model_from(arguments).fit(arguments.data, lang=arguments.lang, **reading_from(arguments), **given, **more)


def mass(word: str) -> float:
    from jigo.marginals.arguments import check_mass

    return check_mass(float(word))


def split_names(word: str) -> list[str]:
    from jigo.posterior import subscripts

    return subscripts.split_names(word)


def named_prior(word: str) -> tuple[str, str]:
    name, sign, prior = word.partition("~" if "~" in word else "=")
    if not (name.strip() and sign and prior.strip()):
        raise ArgumentTypeError(in_language(say.BAD_PRIOR(word=word)))
    return name.strip(), prior.strip()


def _levels(word: str) -> tuple[str, list[str]]:
    from jigo.data.sources import split_items

    if not (match := re.fullmatch(r"\s*([^=＝]+?)\s*[=＝](.*)", word, re.DOTALL)):
        raise ArgumentTypeError(in_language(say.BAD_LEVELS(word=word)))
    return match[1], split_items(match[2])


def _role(word: str) -> tuple[str, str]:
    place, equals, role = word.partition("=")
    if not equals:
        raise ArgumentTypeError(in_language(say.BAD_ROLE(word=word)))
    return place, role


def _inits(word: str) -> float | str:
    try:
        return float(word)
    except ValueError:
        return word
