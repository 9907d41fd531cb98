"""What differs between the supported releases of llvmlite: 0.44 has LLVM 15, and later ones LLVM 20 or more."""

from __future__ import annotations

import functools
from collections.abc import Callable

import llvmlite.binding as llvm

_IS_LLVM_15 = llvm.llvm_version_info[0] == 15


def new_context() -> llvm.ContextRef:
    """A context that reads the opaque pointer type, `ptr`.

    In llvmlite 0.44 the public switch for that is an environment variable, which would change Numba's code too.
    """
    if _IS_LLVM_15:
        return llvm.ContextRef(llvm.ffi.lib.LLVMPY_ContextCreate(True))
    return llvm.create_context()


def host_features() -> llvm.FeatureMap:
    """The processor's features. LLVM 15 cannot list those of Apple's processors, whose names imply them."""
    try:
        return llvm.get_host_cpu_features()
    except RuntimeError:
        return llvm.FeatureMap()


@functools.cache
def clean_up_passes() -> Callable[[llvm.ModuleRef, llvm.TargetMachine], object]:
    """Runs the passes that put variables in registers and tidy up. Made once: llvmlite never frees a pass manager."""
    if _IS_LLVM_15:
        legacy = llvm.create_module_pass_manager()
        legacy.add_sroa_pass()
        legacy.add_cfg_simplification_pass()
        legacy.add_instruction_combining_pass()
        legacy.add_global_dce_pass()
        return lambda module, machine: legacy.run(module)

    passes = llvm.create_new_module_pass_manager()
    passes.add_sroa_pass()
    passes.add_simplify_cfg_pass()
    passes.add_instruction_combine_pass()
    passes.add_global_dead_code_eliminate_pass()

    def run(module: llvm.ModuleRef, machine: llvm.TargetMachine) -> None:
        with llvm.create_pipeline_tuning_options(1) as tuning, llvm.create_pass_builder(machine, tuning) as builder:
            passes.run(module, builder)

    return run
