"""The order of the passes, from a traced function to LLVM's text. Each step gives a function that prints."""

from __future__ import annotations

import functools
from collections.abc import Callable, Mapping

from jigo.compiler.autodiff.differentiate import differentiate
from jigo.compiler.ir.dependence import mark_independent
from jigo.compiler.ir.nodes import Function
from jigo.compiler.llvm.module import Module
from jigo.compiler.options import Options
from jigo.compiler.passes.carry import carry
from jigo.compiler.passes.contract import contract
from jigo.compiler.passes.fuse import fuse
from jigo.compiler.passes.hoist import hoist
from jigo.compiler.passes.shard import shard, workload
from jigo.compiler.passes.simplify import simplify, small_buffers
from jigo.compiler.passes.stage import stage
from jigo.compiler.passes.sums import distribute

_MOST_ROUNDS = 6


def improve(function: Function, options: Options) -> Function:
    """An optimised copy."""
    function = _simplify(function, options)
    if not options.allows("simplify"):
        return function
    for _ in range(_MOST_ROUNDS):
        fused = options.allows("fuse") and (fuse(function) or contract(function) or hoist(function))
        if not (fused or small_buffers(function)):
            break
        function = _simplify(function, options)
    if options.allows("fuse") and distribute(function):
        function = _simplify(function, options)
    return mark_independent(function)


@functools.cache
def _improver(options: Options) -> Callable[[Function], Function]:
    return functools.partial(improve, options=options)


def _simplify(function: Function, options: Options) -> Function:
    return simplify(function, unroll=options.allows("unroll"), optimise=options.allows("simplify"))


def entry_points(
    function: Function, wrt: Mapping[int, int] | None, staged: bool, options: Options, sharded: bool = False
) -> list[Function]:
    """The function ready to emit, after its preparation if it has one."""
    function, preparation = improve(function, options), []
    if staged and options.allows("stage"):
        prepare, function = stage(function, options.allows("compress"))
        function, preparation = _simplify(function, options), [_simplify(prepare, options)]
        preparation[0].workload = workload(function)
        function = _simplify(shard(function), options) if sharded else function
    if options.allows("fuse") and carry(function):
        function = _simplify(function, options)
    if wrt:
        function = _simplify(differentiate(function, wrt, _improver(options), options.allows("joint")), options)
        function = _simplify(function, options) if small_buffers(function) else function
    return [*preparation, function]


def emit(entries: list[Function], width: int, options: Options) -> tuple[str, list[str]]:
    """LLVM's text, and the outside symbols that it needs."""

    def improved(routine: Function) -> Function:
        if options not in routine.derived:
            routine.derived[options] = improve(routine, options)
        return routine.derived[options]

    module = Module(width if options.allows("vectorise") else 0, improved)
    return module.write(entries, cold=len(entries) - 1), sorted(module.symbols)
