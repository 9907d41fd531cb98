"""The groups of options that commands share, and what each group's values make."""

from __future__ import annotations

import os
import re
from argparse import ArgumentParser, ArgumentTypeError, Namespace, _ArgumentGroup
from collections.abc import Sequence
from contextlib import suppress
from functools import partial
from typing import TYPE_CHECKING, Any

from jigo.cli.questions import check_questions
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
    parser.add_argument("model", metavar="MODEL", help="a Stan program" + ", or a saved fit (.nc)" * saved)
    parser.add_argument(
        "data",
        metavar="DATA",
        nargs="*",
        default=[],
        help="files (CSV, TSV, xlsx, Parquet, Stan JSON, R dump) and words such as N=100, y=1,0,1, y=COLUMN or X=A,B",
    )
    group = parser.add_argument_group("input")
    group.add_argument("--encoding", help="of text data files, such as cp932 (default: detected)")
    group.add_argument("--sheet", help="a workbook's sheet, by name or number (default: the one with the columns)")
    group.add_argument("--decimal", choices=(".", ","), metavar="MARK", help="a table's decimal mark: . or ,")
    group.add_argument(
        "--levels", action="append", type=_levels, metavar="NAME=A,B", help="an index variable's labels, in order"
    )
    group.add_argument("--include-path", action="append", metavar="FOLDER", help="another folder for #include")


def add_fitting(parser: ArgumentParser, *, swaps: bool = True) -> None:
    """Without `swaps`, the command has its own use for --prior."""
    from jigo.api.methods import METHODS

    group = parser.add_argument_group("fitting")
    group.add_argument("--method", help=f"auto (default), {', '.join(METHODS)}")
    parser.set_defaults(swaps=None)
    if swaps:
        add_swaps(group)
    add_chains(group)
    group = parser.add_argument_group("sampler")
    group.add_argument("--iter-warmup", "--warmup", type=int, metavar="N", help="warm-up iterations in each chain")
    group.add_argument("--adapt-delta", type=float, metavar="P", help="target acceptance; raise it against divergences")
    group.add_argument("--max-treedepth", type=int, metavar="N", help="the deepest tree (default: 10)")
    group.add_argument("--thin", type=int, metavar="N", help="keep every N-th draw")
    group.add_argument("--inits", type=_inits, metavar="R|FILE", help="a radius for random starts, or a JSON file")
    group.add_argument("--metric", help="diag_e or dense_e (default: chosen during warm-up)")
    group.add_argument(
        "--step-size", type=float, metavar="SIZE", help="NUTS's first step size, or a fixed one for Metropolis"
    )
    group.add_argument("--algorithm", metavar="NAME", help="for variational: coordinate, meanfield or fullrank")


def add_swaps(group: _ArgumentGroup) -> None:
    purpose = "in place of the program's own, such as 'pi=beta(5, 2)'"
    group.add_argument("--prior", dest="swaps", action="append", type=named_prior, metavar="NAME=PRIOR", help=purpose)


def add_draws(group: _ArgumentGroup) -> None:
    group.add_argument("--chains", type=int, metavar="N", help="the number of chains (default: 4)")
    group.add_argument("--draws", type=int, metavar="N", help="kept from each chain (default: 1000)")
    group.add_argument("--seed", type=int, metavar="N", help="repeats a run (default: a random one, which is printed)")


def add_chains(group: _ArgumentGroup) -> None:
    add_draws(group)
    group.add_argument("--cores", type=int, metavar="N", help="the most cores to use (default: all)")
    group.add_argument("--no-progress", dest="progress", action="store_false", default=None, help="never show a bar")


def add_roles(parser: ArgumentParser, metavar: str = "LINE=ROLE") -> None:
    parser.add_argument(
        "--role",
        dest="roles",
        action="append",
        type=_role,
        metavar=metavar,
        help="state that a line's term is a likelihood, latent, prior or jacobian",
    )


def add_executor(parser: ArgumentParser | _ArgumentGroup) -> None:
    parser.add_argument(
        "--executor",
        default="threads",
        metavar="WHERE",
        help="for many fits: threads (default), processes, or a Dask scheduler's address, tcp://HOST:PORT",
    )


def add_output(parser: ArgumentParser) -> None:
    group = parser.add_argument_group("output")
    group.add_argument("--format", choices=FORMATS, default="table", help="of the result on stdout (default: table)")
    add_language(group)
    group.add_argument("--all", action="store_true", help="print every row of a long table")


def add_language(group: _ArgumentGroup) -> None:
    group.add_argument(
        "--lang", choices=LANGUAGES, default=default_language(), help="English or Japanese (default: JIGO_LANG, or en)"
    )


def add_variables(group: _ArgumentGroup, dest: str = "variables") -> None:
    group.add_argument(
        "--variables", dest=dest, action="extend", type=split_names, default=[], metavar="A,B[2]", help="only these"
    )


def add_interval(group: _ArgumentGroup) -> None:
    group.add_argument("--interval", type=mass, default=0.95, metavar="P", help="of the intervals (default: 0.95)")


def add_plot(parser: ArgumentParser, kinds: Sequence[str] = ()) -> None:
    group = parser.add_argument_group("plot")
    group.add_argument("--plot", type=_picture, metavar="FILE", help="save a plot as .png, .svg or .pdf")
    if kinds:
        group.add_argument("--plot-kind", choices=kinds, metavar="KIND", help=", ".join(kinds))


def _picture(word: str) -> str:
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


def model_from(arguments: Namespace) -> Model:
    from jigo.api.model import Model

    if is_saved(arguments.model):
        raise UsageError(f"{arguments.model} is a saved fit, and this command needs a Stan program. Try jigo summary.")
    return Model(arguments.model, include_paths=arguments.include_path or ())


def reading_from(arguments: Namespace) -> dict[str, Any]:
    """The keywords of `Model.read`."""
    given = {key: getattr(arguments, key) for key in ("encoding", "sheet", "decimal")}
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
        raise UsageError("--prior names a parameter twice. To compare priors, use jigo sensitivity.")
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
    return re.findall(r"(?:\[[^\]]*\]|[^,\s])+", word)


def named_prior(word: str) -> tuple[str, str]:
    name, sign, prior = word.partition("~" if "~" in word else "=")
    if not (name.strip() and sign and prior.strip()):
        raise ArgumentTypeError(f"write NAME=PRIOR, such as 'pi=beta(5, 2)', and not {word!r}")
    return name.strip(), prior.strip()


def _levels(word: str) -> tuple[str, list[str]]:
    from jigo.data.sources import WORD, split_items

    if not (match := WORD.fullmatch(word)):
        raise ArgumentTypeError(f"write NAME=LABEL,LABEL,... and not {word!r}")
    return match[1], split_items(match[2])


def _role(word: str) -> tuple[str, str]:
    place, equals, role = word.partition("=")
    if not equals:
        raise ArgumentTypeError(f"write LINE=ROLE, as in 12=prior, and not {word!r}")
    return place, role


def _inits(word: str) -> float | str:
    try:
        return float(word)
    except ValueError:
        return word
