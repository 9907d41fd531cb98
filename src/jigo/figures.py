"""The one way by which a distribution or a family is plotted, although they lie below the plotting code.

`jigo/__init__.py` hands in the function that draws. This module imports nothing, so `import jigo` stays quick.
"""

from __future__ import annotations

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable

    from matplotlib.figure import Figure

_draw: Callable[..., Figure]


def draw_with(draw: Callable[..., Figure]) -> None:
    global _draw
    _draw = draw


def plot(subject: object, kind: str | None, **options: object) -> Figure:
    """The figure of a Marginal, a Conjugate distribution or a Family."""
    return _draw(subject, kind, **options)
