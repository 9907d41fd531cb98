"""How large and how deeply nested a program may be."""

import sys

from jigo.messages import syntax as say
from jigo.messages.errors import LimitError
from jigo.syntax.tree import Node, children

MAX_CHARACTERS = 1_000_000  # with all included files
MAX_NESTING = 250  # levels of the syntax tree; each `else if` is one
MAX_FUNCTIONS = 2000
MAX_INLINED_NESTING = 500  # the same levels, through chains of calls
MAX_INLINED_NODES = 500_000
MAX_INCLUDE_DEPTH = 16
MAX_INCLUDES = 1000
MAX_DIMENSIONS = 16  # of one array

# Python frames that a recursive pass may spend on one level of the tree, and on all that is above and below the tree.
_FRAMES_PER_LEVEL = 12
_OTHER_FRAMES = 600

TOO_DEEP = say.TOO_DEEP(limit=MAX_NESTING)


def check_nesting(root: Node) -> None:
    """Refuse a tree that is too deep, and let Python recurse through one that is not."""
    depth, level = 0, [root]
    while level:
        depth += 1
        if depth > MAX_NESTING:
            raise level[0].span.error(TOO_DEEP, LimitError)
        level = [child for node in level for child in children(node)]
    allow_recursion(depth)


def allow_recursion(depth: int) -> None:
    """Raise Python's own limit, if passes over a tree this deep need that."""
    if sys.getrecursionlimit() < (frames := _OTHER_FRAMES + _FRAMES_PER_LEVEL * depth):
        sys.setrecursionlimit(frames)
