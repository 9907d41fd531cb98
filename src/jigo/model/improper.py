"""Refusing a posterior that the program's text alone shows to be improper."""

from __future__ import annotations

from jigo.messages.errors import ImproperError
from jigo.model.density import Density
from jigo.model.lowering.slots import slots
from jigo.model.lowering.usage import usage
from jigo.syntax import tree


def refuse_unused_parameters(density: Density) -> None:
    """A parameter that the density never reads is flat, which has no finite mass on an unbounded range."""
    program = density.model.program
    reads = usage(*program.parameters, *program.transformed_parameters, *program.model).reads
    for slot, output in zip(slots(*program.parameters), density.parameters, strict=True):
        is_bounded = len(slot.bounds) == 2 or output.constraint in tree.COMPACT_TYPES
        if output.free_size and not is_bounded and not reads[slot.declaration]:
            raise slot.declaration.span.error(
                f"The posterior is improper, because the model never uses the parameter {slot.name}: nothing limits "
                "it. Remove it, or give it a prior.",
                ImproperError,
            )
