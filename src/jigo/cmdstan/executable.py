"""A model's executable: it reads CmdStan's arguments, and runs the method that they name."""

from __future__ import annotations

import contextlib
import sys
from pkgutil import resolve_name
from typing import TypedDict

from jigo.cmdstan.arguments import Arguments, outline
from jigo.cmdstan.console import SIGNATURE, guarded, report_on_stderr
from jigo.stan_version import STAN_VERSION

# Each is `function(run) -> exit code`.
_METHODS = {
    "sample": "jigo.cmdstan.sample:sample",
    "optimize": "jigo.cmdstan.estimates:optimize",
    "laplace": "jigo.cmdstan.estimates:laplace",
    "variational": "jigo.cmdstan.estimates:variational",
    "generate_quantities": "jigo.cmdstan.evaluations:generate_quantities",
    "log_prob": "jigo.cmdstan.evaluations:log_prob",
    "diagnose": "jigo.cmdstan.evaluations:diagnose",
}


class Built(TypedDict):
    """What `make` keeps in a launcher. Users keep their launchers across upgrades, so these keys must not change."""

    name: str
    file: str
    code: str
    includes: dict[str, str]
    threads: bool
    stancflags: str


def main(built: Built) -> int:
    words = sys.argv[1:]
    is_sampling = "sample" in words or "method=sample" in words
    return guarded(lambda: execute(built, words), _report_among_progress if is_sampling else _report)


def execute(built: Built, words: list[str]) -> int:
    if words == ["info"]:
        for part, number in zip(("major", "minor", "patch"), STAN_VERSION, strict=True):
            print(f"stan_version_{part} = {number}")
        print(f"STAN_THREADS={str(built['threads']).lower()}")
        print("STAN_MPI=false", "STAN_OPENCL=false", "STAN_NO_RANGE_CHECKS=false", SIGNATURE, sep="\n")
        return 0
    if {"help", "help-all", "--help"} & set(words):
        print(f"{built['name']} ({SIGNATURE})", *outline(), sep="\n")
        return 0
    arguments = Arguments(words)
    from jigo.cmdstan.run import Run

    # A program's `print` goes to standard error in jigo, and to standard output in CmdStan.
    with contextlib.redirect_stderr(sys.stdout):
        run = Run(built["name"], built["stancflags"], arguments)
        run.bind(built["code"], built["file"], built["includes"])
        status: int = resolve_name(_METHODS[arguments.text("method")])(run)
    return status


def _as_exception(message: str) -> str:
    """CmdStanPy quotes only the lines that start with "Ex" or "Er"; CmdStanR gives weight to "Exception:"."""
    return "Exception: " + "\nError: ".join(message.splitlines())


def _report(message: str) -> None:
    report_on_stderr(_as_exception(message))


def _report_among_progress(message: str) -> None:
    """brms hides a chain's standard error, and shows its standard output."""
    print(_as_exception(message), flush=True)
