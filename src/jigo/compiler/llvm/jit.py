"""LLVM itself: from text to object code, and from object code to addresses."""

from __future__ import annotations

import functools
import itertools
import platform
import weakref
from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple

import llvmlite.binding as llvm

from jigo.compiler.runtime.forking import COMPILING, held_at_fork
from jigo.compiler.runtime.symbols import resolve

_NUMBERS = itertools.count()
_LOADS_PER_LINKER = 32  # a linker keeps 10 kB of every load, even an unloaded one, for as long as it lives
held_at_fork(COMPILING, llvm.ffi.lib._lock)


class Target(NamedTuple):
    triple: str
    cpu: str
    features: str
    width: int  # reals in a vector


@functools.cache
def target(choice: str) -> Target:
    """The machine to compile for: this one, or a lesser x86 that it can stand in for."""
    llvm.initialize_native_target()
    llvm.initialize_native_asmprinter()
    triple = llvm.get_process_triple()
    features = llvm.get_host_cpu_features()
    if platform.machine().lower() in ("x86_64", "amd64"):
        if choice == "baseline":
            return Target(triple, "x86-64", "", 2)
        if choice == "avx2" and features.get("avx2") and features.get("fma"):
            return Target(triple, "x86-64-v3", "", 4)
    width = 8 if features.get("avx512dq") and features.get("avx512vl") else 4 if features.get("avx") else 2
    return Target(triple, llvm.get_host_cpu_name(), features.flatten(), width)


@functools.cache
def _machine(chosen: Target) -> Any:
    return llvm.Target.from_triple(chosen.triple).create_target_machine(
        chosen.cpu, chosen.features, opt=1, reloc="pic", codemodel="small", jit=True
    )


@functools.cache
def _tidying() -> Any:
    """Made once, since llvmlite never frees a pass manager."""
    passes = llvm.create_new_module_pass_manager()
    passes.add_sroa_pass()
    passes.add_simplify_cfg_pass()
    passes.add_instruction_combine_pass()
    passes.add_global_dead_code_eliminate_pass()
    return passes


def object_code(text: str, chosen: Target) -> bytes:
    """Our own passes have done the optimising, so LLVM only puts variables in registers and tidies up."""
    machine = _machine(chosen)
    with llvm.create_context() as context, llvm.parse_assembly(text, context) as module:
        module.triple, module.data_layout = chosen.triple, str(machine.target_data)
        module.verify()
        with llvm.create_pipeline_tuning_options(1) as tuning, llvm.create_pass_builder(machine, tuning) as builder:
            _tidying().run(module, builder)
        return machine.emit_object(module)


@functools.lru_cache(maxsize=1)
def _linker(generation: int) -> Any:
    """JITLink keeps an object's sections together, which the small code model needs, and reports missing symbols."""
    return llvm.create_lljit_compiler(use_jit_link=True)


class Library(dict[str, int]):
    """The entries' addresses by name. The code is freed with it."""


def load(code: bytes, symbols: Iterable[str], entries: Sequence[str]) -> Library:
    library = llvm.JITLibraryBuilder().add_object_img(code).add_current_process()
    for symbol in symbols:
        library.import_symbol(symbol, resolve(symbol)[0])
    for entry in entries:
        library.export_symbol(entry)
    number = next(_NUMBERS)
    linker = _linker(number // _LOADS_PER_LINKER)
    linked = library.link(linker, f"library{number}")
    loaded = Library((entry, linked[entry]) for entry in entries)
    weakref.finalize(loaded, _unload, linked, linker).atexit = False
    return loaded


def _unload(linked: Any, linker: Any) -> None:
    """It takes the linker only to keep it alive until now."""
    linked.close()
