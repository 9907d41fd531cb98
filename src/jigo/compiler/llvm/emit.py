"""Entry points, and the routines that they reach, as one module of LLVM's text."""

from __future__ import annotations

from collections.abc import Callable, Sequence

from jigo.compiler.ir.nodes import VOID, Function
from jigo.compiler.llvm.helpers import HELPERS, SYMBOLS
from jigo.compiler.llvm.module import Module
from jigo.compiler.llvm.scalar import Writer
from jigo.compiler.llvm.vector import VectorisingWriter

# Without the widths, LLVM would split each AVX-512 vector in two on most of Intel's processors.
_ATTRIBUTES = 'attributes #0 = { nounwind "prefer-vector-width"="512" "min-legal-vector-width"="512" }'


def write_module(
    entries: Sequence[Function], width: int, improve: Callable[[Function], Function]
) -> tuple[str, list[str]]:
    """The text, in which the entry points are `entry0`, `entry1`..., and the outside symbols that it calls.

    All entries but the last are preparations, which run once, so they are compiled quickly and not well.
    """
    module = Module(width, improve)
    functions = [
        _write_function(module, entry, f"@entry{k}", is_entry=True, runs_once=k < len(entries) - 1)
        for k, entry in enumerate(entries)
    ]
    while module.pending:
        routine = module.pending.pop()
        name = module.routines[routine]
        functions.append(_write_function(module, improve(routine), name, is_entry=False, runs_once=False))
    for symbol in SYMBOLS:  # the helpers declare these
        module.globals.declarations.pop(f'@"{symbol}"', None)
    text = "\n".join([HELPERS, *module.globals.declarations.values(), *functions, _ATTRIBUTES])
    return text, sorted(module.symbols.union(SYMBOLS))


def _write_function(module: Module, function: Function, name: str, is_entry: bool, runs_once: bool) -> str:
    params = ["ptr %context", *(f"{param.type} %p{k}" for k, param in enumerate(function.params))]
    if function.returns != VOID:
        params.append("ptr %result")
    linkage = "" if is_entry else "internal "
    attributes = "noinline optnone #0" if runs_once else "#0"
    writer = VectorisingWriter if module.width and not runs_once else Writer
    return writer(module, function).write(f"define {linkage}i64 {name}({', '.join(params)}) {attributes}", is_entry)
