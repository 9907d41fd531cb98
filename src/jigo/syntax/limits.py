"""How large and how deeply nested a program may be."""

import sys

from jigo.messages.errors import LimitError
from jigo.syntax.tree import Node, children

MAX_CHARACTERS = 1_000_000  # with all included files; the largest programs in use have about 100,000
MAX_NESTING = 250  # levels of the syntax tree; each `else if` is one
MAX_INCLUDE_DEPTH = 16
MAX_INCLUDES = 1000
MAX_DIMENSIONS = 16  # of one array

# Python frames that a recursive pass may spend on one level of the tree, and on all that is above and below the tree.
_FRAMES_PER_LEVEL = 12
_OTHER_FRAMES = 600

TOO_DEEP = f"This is nested more than {MAX_NESTING} levels deep. Give some of its parts a variable or a function."


def check_nesting(root: Node) -> None:
    """Refuse a tree that is too deep, and let Python recurse through one that is not."""
    depth, level = 0, [root]
    while level:
        depth += 1
        if depth > MAX_NESTING:
            raise level[0].span.error(TOO_DEEP, LimitError)
        level = [child for node in level for child in children(node)]
    if sys.getrecursionlimit() < (frames := _OTHER_FRAMES + _FRAMES_PER_LEVEL * depth):
        sys.setrecursionlimit(frames)
