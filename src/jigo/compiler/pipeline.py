"""Compiling a function, or finding it already compiled.

With `wrt={a: b}`, the code also adds to buffer parameter b the gradient of the weighted objectives with respect to
buffer parameter a. A `key` is any text that determines the traced function, given this edition of jigo.
"""

from __future__ import annotations

from collections.abc import Callable, Mapping

import llvmlite

from jigo.compiler import store
from jigo.compiler.ir import Function
from jigo.compiler.llvm import jit
from jigo.compiler.native import Native, Prepared, Staged
from jigo.compiler.options import Options
from jigo.compiler.routines import TRACING

__all__ = ["Native", "Prepared", "Staged", "compile_cached", "compile_function", "compile_staged"]


def compile_function(function: Function, wrt: Mapping[int, int] | None = None) -> Native:
    return _compile(None, lambda: function, wrt, staged=False)[0]


def compile_cached(key: str | None, build: Callable[[], Function], wrt: Mapping[int, int] | None = None) -> Native:
    return _compile(key, build, wrt, staged=False)[0]


def compile_staged(key: str | None, build: Callable[[], Function], wrt: Mapping[int, int] | None = None) -> Staged:
    """Parameter 0 is a table of sizes and addresses of memory that never changes; see stage.py."""
    *preparation, run = _compile(key, build, wrt, staged=True)
    return Staged(preparation[0] if preparation else None, run)


def _compile(
    key: str | None, build: Callable[[], Function], wrt: Mapping[int, int] | None, staged: bool
) -> list[Native]:
    options = Options.from_environment()
    target = jit.target(options.cpu)
    key = key and repr((key, wrt, staged, options, target, llvmlite.__version__))
    found = store.recall(key) if key else None
    if found is None:
        from jigo.compiler import passes  # a cache hit needs none of them

        with TRACING:
            entries = passes.entry_points(build(), wrt, staged, options)
            text, symbols = passes.emit(entries, target.width, options)
        signatures = [([param.type for param in entry.params], entry.returns) for entry in entries]
        found = (symbols, signatures), jit.object_code(text, target)
        if key:
            store.keep(key, *found)
    (symbols, signatures), code = found
    names = [f"entry{k}" for k in range(len(signatures))]
    library = jit.load(code, symbols, names)
    return [Native(library[name], signature, library) for name, signature in zip(names, signatures, strict=True)]
