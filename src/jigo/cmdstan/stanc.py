"""`bin/stanc`: checking a program, listing its variables and formatting it."""

from __future__ import annotations

import json
import sys
from argparse import Namespace
from pathlib import Path
from typing import NamedTuple

from jigo.cmdstan.console import SIGNATURE, Parser, guarded
from jigo.compiler.runtime.store import keep, recall
from jigo.messages import cmdstan as say
from jigo.messages.errors import JigoError, ProgramError, StorageError, UnsupportedError
from jigo.stan_version import STAN_VERSION
from jigo.syntax import tree
from jigo.syntax.files import find_include, read_source
from jigo.syntax.parser import parse

VERSION = f"stanc3 v{'.'.join(map(str, STAN_VERSION))} ({SIGNATURE})"
_CANONICAL = "deprecations,includes,parentheses,braces"
# jigo always optimises. A function with no body is still refused, by its name, where it is called.
_ALWAYS_SO = ("--O", "--O0", "--O1", "--Oexperimental", "--allow-undefined")
# CmdStanR keeps the C++ of every model that it builds, so there must be a file.
_IN_PLACE_OF_CXX = f'// [[stan::function]]\n#error "{say.NO_CXX}"\n'
_DENSITY_SUFFIXES = ("_lpdf", "_lupdf", "_lpmf", "_lupmf", "_cdf", "_lcdf", "_lccdf")


def main() -> int:
    return guarded(lambda: stanc(sys.argv[1:]))


def options(words: list[str]) -> Namespace:
    parser = Parser("stanc")
    parser.add_argument("file")
    parser.add_argument("--version", action="version", version=VERSION)
    parser.add_argument("-o", "--o", "--output", dest="output")
    parser.add_argument("-I", "--include-paths", "--include_paths", action="append", default=[])
    parser.add_argument("--name")
    parser.add_argument("--filename-in-msg")
    parser.add_argument("--max-line-length", type=int, default=78)
    parser.add_argument("--canonicalize", default="")
    for flag in ("--info", "--auto-format", "--print-canonical", "--standalone-functions", *_ALWAYS_SO):
        parser.add_argument(flag, action="store_true")
    chosen, unknown = parser.parse_known_args(words)
    if unknown:
        raise UnsupportedError(say.NOT_HONOURED(argument=f"stanc {unknown[0]}"))
    listed = [folder for folders in chosen.include_paths for folder in folders.split(",") if folder]
    # CmdStanR quotes a folder that has a space as if for a shell, whether or not there is one.
    chosen.include_paths = [*(Path(folder.strip("'")) for folder in listed), Path(chosen.file).parent]
    return chosen


class Checked(NamedTuple):
    """A valid program's files, the main one first, and what `--info` says of it."""

    sources: tuple[tree.Source, ...]
    info: dict[str, object]


def checked(chosen: Namespace) -> Checked:
    """The program's faults are headed as stanc heads them, which is what clients look for."""
    text = read_source(chosen.file)
    if chosen.file.endswith(".stanfunctions"):
        text = f"functions {{ {text}\n}}"
    # CmdStanR builds from a copy under a random name, and gives the true one only as the model's.
    file = chosen.name.strip("'").removesuffix("_model") + ".stan" if chosen.name else Path(chosen.file).name
    heading = say.SYNTAX_ERROR
    try:
        program = parse(text, chosen.filename_in_msg or file, chosen.include_paths)
        heading = say.SEMANTIC_ERROR
        info = _cached_info(program)
    except JigoError as error:
        raise ProgramError(heading(message=error.message)) from None
    included = [str(find_include(source.name, chosen.include_paths, program.span)) for source in program.sources[1:]]
    return Checked(program.sources, info | {"included_files": included})


def _cached_info(program: tree.Program) -> dict[str, object]:
    """A client has a program checked up to five times for one build, and the checker's imports are most of each."""
    key = json.dumps(["stanc --info", *(source.text for source in program.sources)])
    if kept := recall(key):
        return dict(kept[0])
    from jigo.typecheck import check

    if integers := [parameter for parameter in check(program).parameters if parameter.type.base == "int"]:
        raise integers[0].span.error(say.INTEGER_PARAMETER)
    keep(key, info := _info(program), b"")
    return info


def stanc(words: list[str]) -> int:
    chosen = options(words)
    info = checked(chosen).info
    if chosen.info:
        print(json.dumps(info, indent=2))
    elif chosen.auto_format or chosen.print_canonical:
        from jigo.cmdstan.formatting import formatted

        changes = _CANONICAL if chosen.print_canonical else chosen.canonicalize
        text = formatted(Path(chosen.file), chosen.include_paths, chosen.max_line_length, changes)
        _write(chosen.output, text) if chosen.output else _print_exactly(text)
    else:
        _write(chosen.output or Path(chosen.file).with_suffix(".hpp"), _IN_PLACE_OF_CXX)
    return 0


def _write(file: str | Path, text: str) -> None:
    try:
        Path(file).write_text(text, encoding="utf-8")
    except OSError as error:
        raise StorageError(say.CANNOT_WRITE(file=file, reason=error.strerror)) from None


def _print_exactly(text: str) -> None:
    """Clients overwrite the user's program with this text, so no character of it may be replaced."""
    try:
        text.encode(sys.stdout.encoding)
    except UnicodeError:
        raise StorageError(say.CANNOT_PRINT_PROGRAM(encoding=sys.stdout.encoding)) from None
    print(text, end="")


def _info(program: tree.Program) -> dict[str, object]:
    blocks = {"inputs": "data"} | {block: block for block in tree.BLOCKS[3:] if block != "model"}
    info: dict[str, object] = {
        key: {variable.name: _type(variable.declared) for variable in program.declarations(block) if variable.declared}
        for key, block in blocks.items()
    }
    nodes = list(tree.walk(program))
    unnormalised = {node.density for node in nodes if isinstance(node, tree.Tilde)}
    called = {node.kind for node in nodes if isinstance(node, tree.Message)} | {
        node.name.replace("_lp", "_lup") if node in unnormalised else node.name
        for node in nodes
        if isinstance(node, tree.Call) and not node.operator and not tree.is_user_call(node)
    }
    return info | {
        "functions": sorted(name for name in called if not name.endswith(_DENSITY_SUFFIXES)),
        "distributions": sorted(name for name in called if name.endswith(_DENSITY_SUFFIXES)),
    }


def _type(declared: tree.DeclaredType) -> dict[str, object]:
    from jigo.library.types import DECLARED_BASES

    if declared.name == "tuple":
        return {"type": list(map(_type, declared.elements)), "dimensions": declared.rank}
    base = DECLARED_BASES[declared.name]
    axes = {"vector": 1, "row_vector": 1, "matrix": 2}.get(base, 0)
    return {"type": "int" if base == "int" else "real", "dimensions": declared.rank + axes}
