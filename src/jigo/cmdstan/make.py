"""`make`, as clients call it in CmdStan's folder: it checks a program, and writes the launcher that runs it."""

from __future__ import annotations

import os
import re
import shlex
import sys
from pathlib import Path

from jigo.cmdstan.console import SIGNATURE, guarded, localised
from jigo.messages import cmdstan as say
from jigo.messages.errors import UnsupportedError, UsageError

_ASSIGNMENT = re.compile(r"\s*(\w+)\s*([+:?]?)=\s*(.*)", re.DOTALL)
_HARMLESS_OPTION = re.compile(r"-s|--silent|-B|-j\d*")
# These ask only for a faster executable or a faster build, and cannot change an answer.
_SPEED_VARIABLES = ("O", "STAN_CPP_OPTIMS", "STAN_NO_RANGE_CHECKS", "PRECOMPILED_HEADERS")
_ALREADY_BUILT = ("build", "clean", "clean-all")


def main(home: str) -> int:
    return guarded(lambda: make(Path(home), sys.argv[1:]))


def make(home: Path, words: list[str]) -> int:
    if not (home.is_dir() and home.samefile(".")):
        # R builds its own packages with whatever MAKE names.
        from jigo.cmdstan.shadowed import run_shadowed

        if (status := run_shadowed("make", home, words)) is None:
            raise UsageError(say.NO_SYSTEM_TOOL(tool="make"))
        return status
    variables = _variables([*_local_lines(home), *filter(_ASSIGNMENT.fullmatch, words)])
    for target in (word for word in words if not (_ASSIGNMENT.fullmatch(word) or _HARMLESS_OPTION.fullmatch(word))):
        if target == "print-STANCFLAGS":
            print("STANCFLAGS = ")  # those of make/local are applied when a program is built
        elif target.startswith("print-"):
            raise UnsupportedError(say.NO_CXX)
        elif target.startswith("-"):
            raise UnsupportedError(say.NOT_HONOURED(argument=f"make {target}"))
        elif target in _ALREADY_BUILT:
            print(localised(say.NOTHING_TO_BUILD(signature=SIGNATURE)))
        else:
            _build(Path(target), variables)
    return 0


def _local_lines(home: Path) -> list[str]:
    """The settings that a user keeps in make/local."""
    local = home / "make" / "local"
    lines = local.read_text(encoding="utf-8", errors="replace").splitlines() if local.is_file() else []
    return [line for line in lines if line.strip() and not line.lstrip().startswith("#")]


def _variables(assignments: list[str]) -> dict[str, str]:
    variables: dict[str, str] = {}
    for assignment in assignments:
        if not (match := _ASSIGNMENT.fullmatch(assignment)):
            raise UnsupportedError(say.NOT_HONOURED(argument=f"make/local: {assignment}"))
        name, operator, value = match.groups()
        variables[name] = f"{variables.get(name, '')} {value}".strip() if operator == "+" else value.strip()
    return variables


def _build(target: Path, variables: dict[str, str]) -> None:
    from jigo.cmdstan import stanc
    from jigo.cmdstan.launchers import EXTENSION, write_launcher

    for name, value in variables.items():
        if name not in ("STANCFLAGS", "STAN_THREADS", *_SPEED_VARIABLES) and value.lower() not in ("", "false"):
            raise UnsupportedError(say.NOT_HONOURED(argument=f"{name}={value}") + " " + say.NO_CXX)
    stem = target.with_suffix("") if target.suffix.lower() == EXTENSION != "" else target
    flags = variables.get("STANCFLAGS", "")
    try:
        options = stanc.options([*shlex.split(flags), "--", f"{stem}.stan"])
    except ValueError as error:
        raise UsageError(say.BAD_OPTIONS(tool="STANCFLAGS", reason=error)) from None
    main_source, *included = stanc.checked(options).sources
    # Like a compiled executable, the launcher holds the program as it is now, and needs none of its files.
    built = {
        "name": options.name or re.sub(r"\W", "_", stem.name) + "_model",
        "file": main_source.name,
        "code": main_source.text,
        "includes": {source.name: source.text for source in included},
        # As in make, any value at all turns a switch on, and so does the environment.
        "threads": bool(variables.get("STAN_THREADS", os.environ.get("STAN_THREADS"))),
        "stancflags": flags,
    }
    write_launcher(Path(f"{stem}{EXTENSION}"), "jigo.cmdstan.executable", built)
    print(localised(say.BUILT(signature=SIGNATURE, file=target)))
