"""The `jigo` command: it finds the subcommand, and turns every failure into a message and an exit code."""

from __future__ import annotations

import argparse
import gc
import io
import os
import sys
from collections.abc import Sequence
from importlib import import_module

import jigo
from jigo.messages.errors import JigoError, NoAnswerError, StorageError

# Each is a module of this package with USAGE, `add_arguments(parser)` and `run(arguments)`, which gives the exit code.
COMMANDS = {
    "fit": "Estimate a Stan program's posterior and print its summary.",
    "optimize": "Find the maximum likelihood estimate and the posterior mode.",
    "methods": "Run every method that applies, and compare their answers and speed.",
    "priors": "List every prior, implied ones too, with its level and its faults.",
    "sensitivity": "Measure how much the estimates owe to the priors.",
    "elicit": "Turn a belief into a prior and its Stan statement.",
    "report": "Write a fit's model, priors, diagnostics, estimates and checks as one HTML file.",
    "prior": "Draw from the prior, or from the prior predictive distribution.",
    "predict": "Predict the outcomes, for the same or for new data, and check them against those observed.",
    "loo": "Estimate predictive accuracy by leave-one-out cross-validation or WAIC.",
    "evidence": "Compute the log marginal likelihood and the free energy.",
    "compare": "Compare models by cross-validation and by Bayes factors.",
    "calibrate": "Test a method on data simulated from the program's own priors and likelihood.",
    "check": "Validate a program, and its data if given, without fitting.",
    "summary": "Print the summary of a saved fit.",
}
SUCCESS, BUG, BAD_INPUT, FAILED_DIAGNOSTICS, NO_ANSWER, CANNOT_STORE = range(6)
INTERRUPTED, CLOSED_PIPE = 130, 141  # as a shell reports SIGINT and SIGPIPE
_EXIT_CODES = """exit codes:
  0 success      2 bad input           4 the question has no answer
  1 our own bug  3 failed diagnostics  5 a result cannot be written, or a saved fit read"""


def main(words: Sequence[str] | None = None) -> int:
    if words is None:
        _own_the_process()
    try:
        return _dispatch(list(sys.argv[1:] if words is None else words))
    except BrokenPipeError:
        return CLOSED_PIPE
    except JigoError as error:
        codes = {NoAnswerError: NO_ANSWER, StorageError: CANNOT_STORE, JigoError: BAD_INPUT}
        return _fail(str(error), next(code for kind, code in codes.items() if isinstance(error, kind)))
    except KeyboardInterrupt:
        return _fail("Interrupted.", INTERRUPTED)
    except MemoryError:
        return _fail("Out of memory. Ask for fewer draws, or for fewer variables with --variables.", BAD_INPUT)
    except Exception as error:
        if os.environ.get("JIGO_TRACEBACK"):
            raise
        return _fail(f"This is a bug in jigo; JIGO_TRACEBACK=1 shows where. {type(error).__name__}: {error}", BUG)
    finally:
        if words is None:
            gc.freeze()  # spares the interpreter its collections on the way out


def _own_the_process() -> None:
    # Imports make many objects and no garbage. Chains use the cores themselves, and idle BLAS threads spin.
    gc.set_threshold(200_000)
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="replace")


def _dispatch(words: list[str]) -> int:
    if not words or words[0] not in COMMANDS:
        parser = _parser("jigo", jigo.__doc__)
        parser.add_argument("--version", action="version", version=f"jigo {jigo.__version__}")
        commands = parser.add_subparsers(title="commands", metavar="COMMAND", required=True)
        for name, purpose in COMMANDS.items():
            commands.add_parser(name, help=purpose)
        if words and words[0].endswith(".stan"):
            parser.error(f"a command comes first, as in: jigo fit {words[0]}")
        parser.parse_args(words[:1] or ["--help"])
    arguments = command_parser(words[0]).parse_intermixed_args(words[1:])
    return import_module(f"jigo.cli.{words[0]}").run(arguments)


def command_parser(name: str) -> argparse.ArgumentParser:
    command, parser = import_module(f"jigo.cli.{name}"), _parser(f"jigo {name}", COMMANDS[name])
    command.add_arguments(parser)
    parser.usage = f"jigo {name} {command.USAGE} [options]"
    return parser


def _parser(name: str, purpose: str | None) -> argparse.ArgumentParser:
    raw = argparse.RawDescriptionHelpFormatter
    return argparse.ArgumentParser(name, None, purpose, _EXIT_CODES, formatter_class=raw, allow_abbrev=False)


def _fail(message: str, status: int) -> int:
    print(f"jigo: {message}", file=sys.stderr)
    return status
