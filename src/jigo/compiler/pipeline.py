"""Compiling a function, or finding it already compiled.

With `wrt={a: b}`, the code also adds to buffer parameter b the gradient of the weighted objectives with respect to
buffer parameter a. A `key` is any text that determines the traced function, given this edition of jigo.
"""

from __future__ import annotations

import functools
from collections.abc import Callable, Hashable, Mapping
from typing import TypeVar

import llvmlite

from jigo.compiler.ir.nodes import Function
from jigo.compiler.llvm import jit
from jigo.compiler.options import Options
from jigo.compiler.runtime import store
from jigo.compiler.runtime.forking import COMPILING
from jigo.compiler.runtime.native import Facts, Native, Prepared, Staged

__all__ = ["Native", "Prepared", "Staged", "compile_cached", "compile_function", "compile_staged", "kept", "once"]

Key = TypeVar("Key", bound=Hashable)
Code = TypeVar("Code")


def kept(results: dict[Key, Code], key: Key, compiling: Callable[[], Code]) -> Code:
    """`results[key]`, compiled if it is missing: only once, even for threads that ask together."""
    if key not in results:
        with COMPILING:
            if key not in results:
                results[key] = compiling()
    return results[key]


def once(compiling: Callable[..., Code]) -> Callable[..., Code]:
    """Keep a function's code for each tuple of its arguments."""
    results: dict[tuple[Hashable, ...], Code] = {}

    @functools.wraps(compiling)
    def cached(*arguments: Hashable) -> Code:
        return kept(results, arguments, lambda: compiling(*arguments))

    return cached


def compile_function(function: Function, wrt: Mapping[int, int] | None = None) -> Native:
    return _compile(None, lambda: function, wrt, staged=False)[0]


def compile_cached(key: str | None, build: Callable[[], Function], wrt: Mapping[int, int] | None = None) -> Native:
    return _compile(key, build, wrt, staged=False)[0]


def compile_staged(
    key: str | None, build: Callable[[], Function], wrt: Mapping[int, int] | None = None, sharded: bool = False
) -> Staged:
    """Parameter 0 is a table of sizes and addresses of memory that never changes; see stage.py and shard.py."""
    *preparation, run = _compile(key, build, wrt, staged=True, sharded=sharded)
    return Staged(preparation[0] if preparation else None, run)


def _compile(
    key: str | None, build: Callable[[], Function], wrt: Mapping[int, int] | None, staged: bool, sharded: bool = False
) -> list[Native]:
    options = Options.from_environment()
    target = jit.target(options.cpu)
    key = key and repr((key, wrt, staged, sharded, options, target, llvmlite.__version__))
    found = store.recall(key) if key else None
    if found is None:
        with COMPILING:
            from jigo.compiler import stages  # a cache hit needs none of them

            entries = stages.entry_points(build(), wrt, staged, options, sharded)
            text, symbols = stages.emit(entries, target.width, options)
        facts = [Facts([param.type for param in entry.params], entry.returns, entry.workload) for entry in entries]
        found = (symbols, facts), jit.object_code(text, target)
        if key:
            store.keep(key, *found)
    (symbols, facts), code = found
    library = jit.load(code, symbols, [f"entry{k}" for k in range(len(facts))])
    return [Native(library[f"entry{k}"], Facts(*own), library) for k, own in enumerate(facts)]
