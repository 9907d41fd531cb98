"""The order of the passes, from a traced function to LLVM's text. Each step gives a function that prints."""

from __future__ import annotations

import functools
from collections.abc import Callable, Mapping

from jigo.compiler.autodiff.differentiate import differentiate
from jigo.compiler.ir.dependence import mark_independent
from jigo.compiler.ir.nodes import Function
from jigo.compiler.ir.verify import verify
from jigo.compiler.llvm.emit import write_module
from jigo.compiler.options import Options
from jigo.compiler.passes.array_contraction import contract_arrays
from jigo.compiler.passes.code_motion import hoist_invariant_loops
from jigo.compiler.passes.fusion import fuse_loops
from jigo.compiler.passes.scalar_replacement import replace_recurrences
from jigo.compiler.passes.shard import shard, workload
from jigo.compiler.passes.simplify import simplify, small_buffers
from jigo.compiler.passes.stage import stage
from jigo.compiler.passes.sums import distribute_sums

# Each round fuses or contracts one more level of nested loops. The limit bounds the time that compiling takes.
_MOST_ROUNDS = 6


def improve(function: Function, options: Options) -> Function:
    """An optimised copy."""
    function = _simplify(function, options, after="tracing")
    if not options.allows("simplify"):
        return function
    loop_passes = (fuse_loops, contract_arrays, hoist_invariant_loops) if options.allows("fuse") else ()
    for _ in range(_MOST_ROUNDS):
        changed_by = next((rewrite.__name__ for rewrite in loop_passes if rewrite(function)), None)
        if not (changed_by or small_buffers(function)):
            break
        function = _simplify(function, options, after=changed_by or "the loop passes")
    if options.allows("fuse") and distribute_sums(function):
        function = _simplify(function, options, after="distribute_sums")
    return mark_independent(function)


@functools.cache
def _improver(options: Options) -> Callable[[Function], Function]:
    """One object for each set of options, since derivatives of routines are kept under it."""
    return functools.partial(improve, options=options)


def _simplify(function: Function, options: Options, after: str) -> Function:
    """Every pass is followed by this clean-up, so here the work of both is verified. `after` names the pass."""
    if options.verify:
        verify(function, after)
    function = simplify(function, unroll=options.allows("unroll"), optimise=options.allows("simplify"))
    if options.verify:
        verify(function, f"{after} and simplify")
    return function


def entry_points(
    function: Function, wrt: Mapping[int, int] | None, staged: bool, options: Options, sharded: bool = False
) -> list[Function]:
    """The function ready to emit, after its preparation if it has one."""
    function = improve(function, options)
    preparations = []
    if staged and options.allows("stage"):
        preparation, function = stage(function, options.allows("compress"))
        preparation = _simplify(preparation, options, after="stage")
        function = _simplify(function, options, after="stage")
        preparation.workload = workload(function)
        preparations.append(preparation)
        if sharded:
            function = _simplify(shard(function), options, after="shard")
    if options.allows("fuse") and replace_recurrences(function):
        function = _simplify(function, options, after="replace_recurrences")
    if wrt:
        function = differentiate(function, wrt, _improver(options), options.allows("joint"))
        function = _simplify(function, options, after="differentiate")
        if small_buffers(function):
            function = _simplify(function, options, after="simplify")
    return [*preparations, function]


def emit(entries: list[Function], width: int, options: Options) -> tuple[str, list[str]]:
    """LLVM's text, and the outside symbols that it needs."""

    def improved(routine: Function) -> Function:
        if options not in routine.derived:
            routine.derived[options] = improve(routine, options)
        return routine.derived[options]

    return write_module(entries, width if options.allows("vectorise") else 0, improved)
