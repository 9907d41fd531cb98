"""LLVM itself: from text to object code, and from object code to addresses.

On Linux and macOS, JITLink links the code. It keeps an object's sections together and makes stubs for calls out of
it, so the code can be position-independent with short addresses. llvmlite has no JITLink on Windows, where the older
RuntimeDyld does neither. There the code has 64-bit addresses throughout, and is an ELF object, for which RuntimeDyld
is complete; it still follows Windows' conventions for calls and for probing the stack.
"""

from __future__ import annotations

import functools
import itertools
import sys
import weakref
from collections.abc import Iterable, Sequence
from typing import NamedTuple

import llvmlite.binding as llvm

from jigo.compiler.llvm import versions
from jigo.compiler.runtime.forking import COMPILING, held_at_fork
from jigo.compiler.runtime.symbols import implicit_symbols, resolve

_LIBRARY_NUMBERS = itertools.count()
_LOADS_PER_LINKER = 32  # a linker keeps 10 kB of every load, even an unloaded one, for as long as it lives
held_at_fork(COMPILING, llvm.ffi.lib._lock)


class Target(NamedTuple):
    """A machine to compile for."""

    triple: str
    cpu: str
    features: str
    width: int  # reals in a vector register


@functools.cache
def target(choice: str) -> Target:
    """This machine, or a lesser x86 that it can stand in for; `choice` is one of options.CPUS."""
    llvm.initialize_native_target()
    llvm.initialize_native_asmprinter()
    triple = llvm.get_process_triple() + ("-elf" if sys.platform == "win32" else "")
    features = versions.host_features()
    if triple.startswith("x86_64"):
        if choice == "baseline":
            return Target(triple, "x86-64", "", 2)
        if choice == "avx2" and features.get("avx2") and features.get("fma"):
            return Target(triple, "x86-64-v3", "", 4)
    if features.get("avx512dq") and features.get("avx512vl"):
        width = 8
    elif features.get("avx"):
        width = 4
    else:
        width = 2  # SSE2 and NEON, which every x86-64 and every 64-bit Arm processor has
    return Target(triple, llvm.get_host_cpu_name(), features.flatten(), width)


@functools.cache
def _machine(chosen: Target) -> llvm.TargetMachine:
    relocation, code_model = ("static", "large") if "windows" in chosen.triple else ("pic", "small")
    return llvm.Target.from_triple(chosen.triple).create_target_machine(
        chosen.cpu, chosen.features, opt=1, reloc=relocation, codemodel=code_model, jit=True
    )


def object_code(text: str, chosen: Target, assembly: bool = False) -> bytes:
    """The object file for LLVM's text, or its assembly listing. Our own passes have done the optimising."""
    machine = _machine(chosen)
    with versions.new_context() as context, llvm.parse_assembly(text, context) as module:
        module.triple, module.data_layout = chosen.triple, str(machine.target_data)
        module.verify()
        versions.clean_up_passes()(module, machine)
        return machine.emit_assembly(module).encode() if assembly else machine.emit_object(module)


@functools.lru_cache(maxsize=1)
def _linker(generation: int) -> llvm.LLJIT:
    return llvm.create_lljit_compiler(use_jit_link=sys.platform != "win32")


class Library(dict[str, int]):
    """The entries' addresses by name. The code is freed with it."""


def load(code: bytes, symbols: Iterable[str], entries: Sequence[str]) -> Library:
    """Link object code, which calls `symbols`, into this process."""
    library = llvm.JITLibraryBuilder().add_object_img(code).add_current_process()
    for symbol in symbols:
        library.import_symbol(symbol, resolve(symbol)[0])
    for name, address in implicit_symbols().items():
        library.import_symbol(name, address)
    for entry in entries:
        library.export_symbol(entry)
    number = next(_LIBRARY_NUMBERS)
    linker = _linker(number // _LOADS_PER_LINKER)
    linked = library.link(linker, f"library{number}")
    loaded = Library((entry, linked[entry]) for entry in entries)
    weakref.finalize(loaded, _unload, linked, linker).atexit = False
    return loaded


def _unload(linked: llvm.ResourceTracker, linker: llvm.LLJIT) -> None:
    """It takes the linker only to keep it alive until now."""
    linked.close()
