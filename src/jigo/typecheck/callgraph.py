"""Which functions call which: recursion, and the size of a program once its calls are written out."""

from __future__ import annotations

from graphlib import TopologicalSorter

from jigo.messages import typecheck as say
from jigo.messages.errors import LimitError
from jigo.syntax import tree
from jigo.syntax.limits import MAX_INLINED_NESTING, MAX_INLINED_NODES, allow_recursion
from jigo.syntax.tree import FunctionDefinition, Node


class _Outline:
    """The depth and size of some checked code, and each user function that it calls or passes on, with the level."""

    def __init__(self, level: list[Node]) -> None:
        self.depth = self.size = 0
        self.calls: list[tuple[int, FunctionDefinition]] = []
        while level:
            self.depth, self.size = self.depth + 1, self.size + len(level)
            below: list[Node] = []
            for node in level:
                below += [node.correction] if isinstance(node, tree.Truncation) else tree.children(node)
                if isinstance(callee := getattr(node, "resolved", None), FunctionDefinition):
                    self.calls.append((self.depth, callee))
            level = below

    def inline(self, outlines: dict[FunctionDefinition, _Outline], node: Node) -> None:
        self.size += sum(outlines[callee].size for _, callee in self.calls)
        self.depth = max([self.depth, *(level + outlines[callee].depth for level, callee in self.calls)])
        if self.size > MAX_INLINED_NODES:
            raise node.span.error(say.TOO_MANY_OPERATIONS(limit=MAX_INLINED_NODES), LimitError)
        if self.depth > MAX_INLINED_NESTING:
            raise node.span.error(say.CALLS_TOO_DEEP(limit=MAX_INLINED_NESTING), LimitError)


def check_calls(program: tree.Program) -> None:
    """Mark the recursive functions, and refuse a program that is too large to have its calls inlined."""
    if not program.functions:
        return
    outlines = {function: _Outline([function]) for function in program.functions}
    called = {function: {callee for _, callee in outline.calls} for function, outline in outlines.items()}
    for function in program.functions:
        reached, waiting = set(called[function]), list(called[function])
        while waiting and function not in reached:
            new = called[waiting.pop()] - reached
            reached |= new
            waiting += new
        function.recursive = function in reached
    # A recursive function is compiled once, but perhaps from within all the others.
    recursive = {function for function in program.functions if function.recursive}
    shared_depth = sum(outlines[function].depth for function in recursive)
    for function in recursive:
        called[function] -= recursive
        outlines[function].calls = [call for call in outlines[function].calls if call[1] not in recursive]
        outlines[function].depth = shared_depth
    for function in TopologicalSorter(called).static_order():
        outlines[function].inline(outlines, function)
    whole = _Outline([statement for name in tree.BLOCKS[1:] for statement in program.block(name)])
    whole.inline(outlines, program)
    allow_recursion(max(outline.depth for outline in (whole, *outlines.values())))
