"""Stan's unsized types, and the promotion of int to real."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

_OWN_DIMENSIONS = {"vector": 1, "row_vector": 1, "matrix": 2}


class Type(NamedTuple):
    """An array of `rank` dimensions (none for rank 0) of `base`.

    `base` is "int", "real", "vector", "row_vector", "matrix", "tuple" (of `elements`), "function" (from `elements`
    to `returns`), "string" or "void".
    """

    base: str
    rank: int = 0
    elements: tuple[Type, ...] = ()
    returns: Type | None = None

    @property
    def is_scalar(self) -> bool:
        return self.rank == 0 and self.base in ("int", "real")

    @property
    def is_numeric(self) -> bool:
        """Whether it is a scalar, a vector, a matrix, or an array of one of those."""
        return self.base in ("int", "real", "vector", "row_vector", "matrix")

    @property
    def ndim(self) -> int:
        """The array's dimensions and the vector's or matrix's together."""
        return self.rank + _OWN_DIMENSIONS.get(self.base, 0)

    @property
    def element(self) -> Type:
        """What one int index gives."""
        if self.rank:
            return self.with_rank(self.rank - 1)
        return ROW_VECTOR if self.base == "matrix" else REAL

    @property
    def scalar(self) -> Type:
        """The type of one cell of a numeric type."""
        return INT if self.base == "int" else REAL

    @property
    def as_real(self) -> Type:
        """The same shape with reals for ints."""
        if self.base == "tuple":
            return Type("tuple", self.rank, tuple(member.as_real for member in self.elements))
        return Type("real", self.rank) if self.base == "int" else self

    def with_rank(self, rank: int) -> Type:
        return Type(self.base, rank, self.elements, self.returns)

    def __str__(self) -> str:
        members = ", ".join(map(str, self.elements))
        if self.base == "function":
            return f"function({members}) -> {self.returns}"
        base = f"tuple({members})" if self.base == "tuple" else self.base
        return f"array[{',' * (self.rank - 1)}] {base}" if self.rank else base

    def __repr__(self) -> str:
        return str(self)


INT = Type("int")
REAL = Type("real")
VECTOR = Type("vector")
ROW_VECTOR = Type("row_vector")
MATRIX = Type("matrix")
STRING = Type("string")
VOID = Type("void")

# The unsized type behind each name that a declaration can use.
DECLARED_BASES = {
    **{name: name for name in ("int", "real", "vector", "row_vector", "matrix", "tuple")},
    **dict.fromkeys(("simplex", "ordered", "positive_ordered", "unit_vector", "sum_to_zero_vector"), "vector"),
    **dict.fromkeys(("cov_matrix", "corr_matrix", "cholesky_factor_cov", "cholesky_factor_corr"), "matrix"),
    **dict.fromkeys(("row_stochastic_matrix", "column_stochastic_matrix", "sum_to_zero_matrix"), "matrix"),
}


def array_of(element: Type, rank: int = 1) -> Type:
    return element.with_rank(element.rank + rank)


def tuple_of(*members: Type) -> Type:
    return Type("tuple", 0, members)


def function_of(arguments: Sequence[Type], returns: Type) -> Type:
    return Type("function", 0, tuple(arguments), returns)


def promotion_cost(given: Type, wanted: Type) -> int | None:
    """How many int-to-real promotions turn `given` into `wanted`; None if none do."""
    if given == wanted:
        return 0
    if given.rank != wanted.rank:
        return None
    if given.base == wanted.base == "tuple":
        return total_promotion_cost(given.elements, wanted.elements)
    return 1 if (given.base, wanted.base) == ("int", "real") else None


def total_promotion_cost(given: Sequence[Type], wanted: Sequence[Type]) -> int | None:
    if len(given) != len(wanted):
        return None
    total = 0
    for kind, other in zip(given, wanted, strict=True):
        cost = promotion_cost(kind, other)
        if cost is None:
            return None
        total += cost
    return total


def common_type(first: Type, second: Type) -> Type | None:
    """The least type to which both promote."""
    if first.base == second.base == "tuple" and (first.rank, len(first.elements)) == (
        second.rank,
        len(second.elements),
    ):
        members = [common_type(member, other) for member, other in zip(first.elements, second.elements, strict=True)]
        return None if None in members else Type("tuple", first.rank, tuple(m for m in members if m is not None))
    if promotion_cost(first, second) is not None:
        return second
    return first if promotion_cost(second, first) is not None else None
