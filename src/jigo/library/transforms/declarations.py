"""A declared type with its sizes and bounds: how it is laid out in free coordinates, and what values it admits."""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

from jigo.compiler.dsl import INT, REAL, Buffer, Integer, Scalar, Status, check, maximum, real, to_int
from jigo.library.arguments import element_name, extent_text
from jigo.library.tensor import MATRIX, SCALAR, VECTOR, Packed, Shape, Stored, Tensor, dense, each_index, empty
from jigo.library.transforms import checks, matrices, vectors
from jigo.library.transforms.matrices import trapezium, triangle
from jigo.library.transforms.scalars import Add, Affine, Bounds, Name
from jigo.library.types import DECLARED_BASES
from jigo.messages import library as say
from jigo.messages.integers import NOT_WHOLE

LIMIT_NAMES = {
    "lower": say.ITS_LOWER_BOUND,
    "upper": say.ITS_UPPER_BOUND,
    "offset": say.ITS_OFFSET,
    "multiplier": say.ITS_MULTIPLIER,
}

Numeric = Scalar | Tensor


class Structure(NamedTuple):
    """A constraint that ties together the elements of one vector or matrix."""

    free_shape: Callable[..., Shape]
    constrain: Callable[[Tensor, Stored, Add], None]
    unconstrain: Callable[[Tensor, Stored], None]
    check: Callable[[Tensor, Name, Status], None]
    nonempty_axis: int | None = None


def _one_fewer(size: Integer) -> Integer:
    return maximum(size - 1, 0)


STRUCTURES = {
    "ordered": Structure(lambda n: (n,), vectors.constrain_ordered, vectors.unconstrain_ordered, checks.check_ordered),
    "positive_ordered": Structure(
        lambda n: (n,),
        vectors.constrain_positive_ordered,
        vectors.unconstrain_positive_ordered,
        checks.check_positive_ordered,
    ),
    "unit_vector": Structure(lambda n: (n,), vectors.constrain_unit, vectors.unconstrain_unit, checks.check_unit, 0),
    "simplex": Structure(
        lambda n: (_one_fewer(n),), vectors.constrain_simplex, vectors.unconstrain_simplex, checks.check_simplex, 0
    ),
    "sum_to_zero_vector": Structure(
        lambda n: (_one_fewer(n),),
        vectors.constrain_sum_to_zero,
        vectors.unconstrain_sum_to_zero,
        checks.check_sum_to_zero,
    ),
    "sum_to_zero_matrix": Structure(
        lambda m, n: (_one_fewer(m), _one_fewer(n)),
        vectors.constrain_sum_to_zero_matrix,
        vectors.unconstrain_sum_to_zero_matrix,
        checks.check_sum_to_zero_matrix,
    ),
    "column_stochastic_matrix": Structure(
        lambda m, n: (_one_fewer(m), n),
        vectors.constrain_stochastic_columns,
        vectors.unconstrain_stochastic_columns,
        checks.check_stochastic_columns,
        0,
    ),
    "row_stochastic_matrix": Structure(
        lambda m, n: (m, _one_fewer(n)),
        vectors.constrain_stochastic_rows,
        vectors.unconstrain_stochastic_rows,
        checks.check_stochastic_rows,
        1,
    ),
    "cholesky_factor_cov": Structure(
        lambda m, n: (trapezium(m, n),),
        matrices.constrain_cholesky_factor,
        matrices.unconstrain_cholesky_factor,
        checks.check_cholesky_factor,
    ),
    "cholesky_factor_corr": Structure(
        lambda n, _: (triangle(n - 1),),
        matrices.constrain_cholesky_correlation,
        matrices.unconstrain_cholesky_correlation,
        checks.check_cholesky_correlation,
    ),
    "cov_matrix": Structure(
        lambda n, _: (triangle(n),),
        matrices.constrain_covariance,
        matrices.unconstrain_covariance,
        checks.check_covariance,
    ),
    "corr_matrix": Structure(
        lambda n, _: (triangle(n - 1),),
        matrices.constrain_correlation,
        matrices.unconstrain_correlation,
        checks.check_correlation,
    ),
}


def _at(x: Numeric, index: Shape) -> Any:
    """The part of `x` at an index; a scalar stands for every element."""
    return x[index] if isinstance(x, Tensor) and index else x


class Declared:
    """A type with no constraint, and the base of the others.

    `constrain` and `unconstrain` work on a run of Stan's unconstrained vector; `from_free` and `to_free` do the
    same with a container of `free_kind` and `free_shape`. None of them checks its input.
    """

    def __init__(self, kind: str, shape: Shape) -> None:
        self.kind = self.free_kind = kind
        self.shape = self.free_shape = shape
        self.name: str = say.THE_VARIABLE

    @property
    def free_size(self) -> Integer:
        return math.prod(self.free_shape)

    def constrain(self, free: Buffer, add: Add) -> Any:
        """The value at these free coordinates; `add` gets each piece of the log Jacobian."""
        return self.from_free(Packed(self.free_kind, self.free_shape, free) if self.free_shape else free[0], add)

    def unconstrain(self, value: Numeric, free: Buffer) -> None:
        Packed(self.free_kind, self.free_shape, free).assign(self.to_free(value))

    def from_free(self, y: Numeric, add: Add) -> Any:
        return y

    def to_free(self, x: Numeric) -> Any:
        return x

    def check(self, value: Numeric, name: str, status: Status = Status.REJECTED) -> None:
        """Fail unless the value meets the constraint."""

    def check_sizes(self, name: str) -> None:
        """Fail if no value has these sizes, or the bounds have others. Later messages use the name too."""
        self.name = name


class Elementwise(Declared):
    """A type with bounds, or an offset and a multiplier, each a scalar or a container of the variable's shape."""

    def __init__(self, kind: str, shape: Shape, rule: type[Bounds | Affine], limits: dict[str, Numeric]) -> None:
        super().__init__(kind, shape)
        self.rule = rule
        self.limits = {role: dense(limit) for role, limit in limits.items()}

    def _rule(self, index: Shape) -> Bounds | Affine:
        return self.rule(**{role: _at(limit, index) for role, limit in self.limits.items()})

    def from_free(self, y: Numeric, add: Add) -> Any:
        def element(*index: Integer) -> Scalar:
            rule = self._rule(index)
            varies = any(isinstance(limit, Tensor) for limit in self.limits.values())
            rule.validate(element_name(self.name, index if varies else ()))
            return rule.constrain(_at(y, index), add)

        return dense(Tensor(self.kind, self.shape, element)) if self.shape else element()

    def to_free(self, x: Numeric) -> Any:
        def element(*index: Integer) -> Scalar:
            return self._rule(index).unconstrain(_at(x, index))

        return Tensor(self.kind, self.shape, element) if self.shape else element()

    def check(self, value: Numeric, name: str, status: Status = Status.REJECTED) -> None:
        def element(*index: Integer) -> None:
            self._rule(index).check(_at(value, index), element_name(name, index), status)

        each_index(self.kind, self.shape, element)

    def check_sizes(self, name: str) -> None:
        super().check_sizes(name)
        for role, limit in self.limits.items():
            for axis, size in enumerate(limit.shape if isinstance(limit, Tensor) else ()):
                what = extent_text(limit, axis, LIMIT_NAMES[role])
                wanted = self.shape[axis]
                check(
                    size == wanted,
                    say.LIMIT_SIZE_DIFFERS,
                    name=name,
                    wanted=wanted,
                    extent=what,
                    size=size,
                    status=Status.FAULT,
                )


class Integers(Elementwise):
    """An integer parameter's coordinates are its values."""

    def from_free(self, y: Tensor | Scalar, add: Add) -> Tensor | Scalar:
        value = dense(y.map(to_int, INT)) if isinstance(y, Tensor) else to_int(y)
        each_index(self.kind, self.shape, lambda *index: check(real(_at(value, index)) == _at(y, index), NOT_WHOLE))
        self.check(value, self.name)
        return value

    def to_free(self, x: Tensor | Scalar) -> Tensor | Scalar:
        return x.map(real, REAL) if isinstance(x, Tensor) else real(x)


class Structured(Declared):
    """An array, of any rank, of a constrained vector or matrix type."""

    def __init__(self, type_name: str, dimensions: Shape, sizes: Shape) -> None:
        super().__init__(DECLARED_BASES[type_name], (*dimensions, *sizes))
        self.type_name, self.dimensions, self.sizes = type_name, dimensions, sizes
        self.structure = STRUCTURES[type_name]
        free = self.structure.free_shape(*sizes)
        self.free_kind, self.free_shape = VECTOR if len(free) == 1 else MATRIX, (*dimensions, *free)

    def _each(self, body: Callable[[Shape], None]) -> None:
        each_index(SCALAR, self.dimensions, lambda *index: body(index))

    def from_free(self, y: Numeric, add: Add) -> Packed:
        x, y = empty(self.kind, self.shape), dense(y)
        self._each(lambda index: self.structure.constrain(_at(y, index), _at(x, index), add))
        return x

    def to_free(self, x: Numeric) -> Packed:
        y, x = empty(self.free_kind, self.free_shape), dense(x)
        self._each(lambda index: self.structure.unconstrain(_at(x, index), _at(y, index)))
        return y

    def check(self, value: Numeric, name: str, status: Status = Status.REJECTED) -> None:
        x = dense(value)
        self._each(lambda index: self.structure.check(_at(x, index), element_name(name, index), status))

    def check_sizes(self, name: str) -> None:
        super().check_sizes(name)
        if (axis := self.structure.nonempty_axis) is not None:
            possible = (self.sizes[axis] > 0) | (math.prod(self.dimensions) == 0)
            check(possible, say.CANNOT_BE_EMPTY, name=name, type=self.type_name, status=Status.FAULT)
        if self.type_name == "cholesky_factor_cov":
            rows, columns = self.sizes
            check(rows >= columns, say.WIDE_FACTOR_DECLARED, name=name, columns=columns, rows=rows, status=Status.FAULT)


def declared(
    type_name: str, dimensions: Sequence[Integer], sizes: Sequence[Integer], **limits: Numeric | None
) -> Declared:
    """`array[dimensions] type_name<limits>[sizes]`; the limits are `lower`, `upper`, `offset` and `multiplier`."""
    base = DECLARED_BASES[type_name]
    sizes = (*sizes, *sizes) if base == MATRIX and len(sizes) == 1 else tuple(sizes)
    if type_name in STRUCTURES:
        return Structured(type_name, tuple(dimensions), sizes)
    kind, shape = base if sizes else SCALAR, (*dimensions, *sizes)
    given = {role: limit for role, limit in limits.items() if limit is not None}
    if not given:
        return Declared(kind, shape)
    if type_name == "int":
        return Integers(kind, shape, Bounds, given)
    return Elementwise(kind, shape, Bounds if given.keys() & {"lower", "upper"} else Affine, given)
