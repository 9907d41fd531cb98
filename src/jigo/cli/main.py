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
from jigo.cli.parser import Parser, in_language, language_of
from jigo.messages import commands as say
from jigo.messages.errors import JigoError, NoAnswerError, StorageError
from jigo.messages.text import Text

# Each is a module of this package with USAGE, `add_arguments(parser)` and `run(arguments)`, which gives the exit code.
COMMANDS = {
    "fit": Text("Estimate a Stan program's posterior and print its summary.", "事後分布を推定し、要約を表示します。"),
    "optimize": Text(
        "Find the maximum likelihood estimate and the posterior mode.", "最尤推定値と事後モードを求めます。"
    ),
    "methods": Text(
        "Run every method that applies, and compare their answers and speed.",
        "使えるすべての方法を実行し、結果と速さを比べます。",
    ),
    "priors": Text(
        "List every prior, implied ones too, with its level and its faults.",
        "暗黙のものも含めてすべての事前分布を、階層と問題点とともに一覧します。",
    ),
    "sensitivity": Text(
        "Measure how much the estimates owe to the priors.", "推定値が事前分布にどれだけ依存するかを測ります。"
    ),
    "elicit": Text(
        "Turn a belief into a prior and its Stan statement.", "事前の見込みから、事前分布とその Stan の文を作ります。"
    ),
    "report": Text(
        "Write a fit's model, priors, diagnostics, estimates and checks as one HTML file.",
        "モデル、事前分布、診断、推定値、検証を一つの HTML ファイルに書き出します。",
    ),
    "prior": Text(
        "Draw from the prior, or from the prior predictive distribution.",
        "事前分布または事前予測分布からサンプルを生成します。",
    ),
    "predict": Text(
        "Predict the outcomes, for the same or for new data, and check them against those observed.",
        "同じデータや新しいデータの結果を予測し、観測値と照らし合わせます。",
    ),
    "effect": Text(
        "Average the expected outcome's slope in a column, or its difference between two values.",
        "ある列に対する期待値の傾き、またはふたつの値の間の差を、行について平均します。",
    ),
    "forecast": Text("Predict the next steps of a series.", "系列の次の期を予測します。"),
    "loo": Text(
        "Estimate predictive accuracy by leave-one-out cross-validation or WAIC.",
        "一個抜き交差検証か WAIC で予測精度を推定します。",
    ),
    "evidence": Text(
        "Compute the log marginal likelihood and the free energy.", "対数周辺尤度と自由エネルギーを計算します。"
    ),
    "compare": Text(
        "Compare models by cross-validation and by Bayes factors.", "交差検証とベイズファクターでモデルを比べます。"
    ),
    "calibrate": Text(
        "Test a method on data simulated from the program's own priors and likelihood.",
        "プログラムの事前分布と尤度から生成したデータで、推定法を検証します。",
    ),
    "check": Text(
        "Validate a program, and its data if given, without fitting.",
        "推定せずに、プログラムと（あれば）データを検査します。",
    ),
    "summary": Text("Print the summary of a saved fit.", "保存した推定結果の要約を表示します。"),
    "cmdstan": Text(
        "Write a folder that CmdStanR, brms and CmdStanPy accept as CmdStan.",
        "CmdStanR・brms・CmdStanPy から CmdStan として使えるフォルダを作ります。",
    ),
}
SUCCESS, BUG, BAD_INPUT, FAILED_DIAGNOSTICS, NO_ANSWER, CANNOT_STORE = range(6)
INTERRUPTED, CLOSED_PIPE = 130, 141  # as a shell reports SIGINT and SIGPIPE


def main(words: Sequence[str] | None = None) -> int:
    if words is None:
        _own_the_process()
    given = list(sys.argv[1:] if words is None else words)
    try:
        with language_of(given):
            return _run(given)
    finally:
        if words is None:
            gc.freeze()  # spares the interpreter its collections on the way out


def _run(words: list[str]) -> int:
    try:
        return _dispatch(words)
    except BrokenPipeError:
        return CLOSED_PIPE
    except JigoError as error:
        codes = {NoAnswerError: NO_ANSWER, StorageError: CANNOT_STORE, JigoError: BAD_INPUT}
        return _fail(str(error), next(code for kind, code in codes.items() if isinstance(error, kind)))
    except KeyboardInterrupt:
        return _fail(say.INTERRUPTED, INTERRUPTED)
    except MemoryError:
        return _fail(say.OUT_OF_MEMORY, BAD_INPUT)
    except Exception as error:
        if os.environ.get("JIGO_TRACEBACK"):
            raise
        return _fail(say.BUG(kind=type(error).__name__, error=error), BUG)


def _own_the_process() -> None:
    # Imports make many objects and no garbage. Chains use the cores themselves, and idle BLAS threads spin.
    gc.set_threshold(200_000)
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="replace")


def _dispatch(words: list[str]) -> int:
    if not words or words[0] not in COMMANDS:
        parser = Parser("jigo", say.PURPOSE)
        parser.add_argument("--version", action="version", version=f"jigo {jigo.__version__}")
        commands = parser.add_subparsers(title="commands", metavar="COMMAND", required=True)
        for name, purpose in COMMANDS.items():
            commands.add_parser(name, help=purpose)
        if words and words[0].endswith(".stan"):
            parser.error(in_language(say.COMMAND_FIRST(model=words[0])))
        parser.parse_args(words[:1] if words and not words[0].startswith("--lang") else ["--help"])
    arguments = command_parser(words[0]).parse_intermixed_args(words[1:])
    return import_module(f"jigo.cli.{words[0]}").run(arguments)


def command_parser(name: str) -> argparse.ArgumentParser:
    command, parser = import_module(f"jigo.cli.{name}"), Parser(f"jigo {name}", COMMANDS[name])
    command.add_arguments(parser)
    parser.usage = f"jigo {name} {command.USAGE} [options]"
    return parser


def _fail(message: str, status: int) -> int:
    print(f"jigo: {in_language(message)}", file=sys.stderr)
    return status
