"""A declared variable as its numeric slots: itself, or each member of its tuples."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from typing import Any, NamedTuple

from jigo.compiler.dsl import INT, REAL
from jigo.library.tensor import MATRIX, ROW_VECTOR, SCALAR, VECTOR, Record
from jigo.library.types import DECLARED_BASES, Type
from jigo.syntax import tree
from jigo.syntax.tree import Declaration, DeclaredType, Expression

KINDS = {"int": SCALAR, "real": SCALAR, "vector": VECTOR, "row_vector": ROW_VECTOR, "matrix": MATRIX}


class Slot(NamedTuple):
    """`outer` holds the dimensions of the arrays of tuples around it, with which its own shape starts."""

    name: str
    declaration: Declaration
    declared: DeclaredType
    outer: tuple[Expression, ...]

    @property
    def dimensions(self) -> list[Expression]:
        return [*self.outer, *self.declared.dimensions]

    @property
    def axes(self) -> list[Expression]:
        """The size of each axis; a square matrix that is declared with one size has it twice."""
        sizes = self.declared.sizes
        return [*self.dimensions, *(sizes * 2 if self.kind == MATRIX and len(sizes) == 1 else sizes)]

    @property
    def kind(self) -> str:
        return KINDS[DECLARED_BASES[self.declared.name]]

    @property
    def integer(self) -> bool:
        return self.declared.name == "int"

    @property
    def type(self) -> str:
        return INT if self.integer else REAL

    @property
    def is_structured(self) -> bool:
        """Whether the type itself constrains the values, as `simplex` does."""
        return self.declared.name not in KINDS

    @property
    def bounds(self) -> dict[str, Expression]:
        """Those of `lower` and `upper` that it has."""
        return {name: bound for name in tree.LIMITS[:2] if (bound := getattr(self.declared, name)) is not None}


def slots(*declarations: Declaration) -> list[Slot]:
    def under(slot: Slot) -> Iterator[Slot]:
        if slot.declared.name != "tuple":
            yield slot
        for number, member in enumerate(slot.declared.elements, 1):
            yield from under(Slot(f"{slot.name}.{number}", slot.declaration, member, tuple(slot.dimensions)))

    return [slot for node in declarations if node.declared for slot in under(Slot(node.name, node, node.declared, ()))]


def flatten(value: Any) -> list[Any]:
    """The value of each slot."""
    return [part for field in value.fields for part in flatten(field)] if isinstance(value, Record) else [value]


def assemble(type: Type, parts: Iterable[Any], outer: int = 0) -> Any:
    """The value of a Type whose slots have these values."""
    remaining = iter(parts)
    if type.base != "tuple":
        return next(remaining)
    rank = outer + type.rank
    fields = tuple(assemble(member, remaining, rank) for member in type.elements)
    return Record(fields, fields[0].shape[:rank] if rank else ())
