"""Matrices in compressed sparse rows: the nonzero values, their columns, and where each row starts, all from 1."""

from __future__ import annotations

from jigo.compiler.dsl import INT, Scalar, in_range, kernel, total
from jigo.library.arguments import argument, require, same_extent, valid_size
from jigo.library.functions.reductions import sum_of
from jigo.library.registry import function
from jigo.library.tensor import MATRIX, SCALAR, VECTOR, Record, Tensor, dense, empty, filled

_SPARSE = "int, int, vector, array[] int, array[] int"


@function("csr_extract", "matrix -> tuple(vector, array[] int, array[] int)")
@kernel
def csr_extract(matrix: Tensor) -> Record:
    a = dense(matrix)
    count = sum_of(a.map(lambda value: value != 0, INT))
    values, columns = empty(VECTOR, (count,)), empty(SCALAR, (count,), INT)
    starts = filled(SCALAR, (a.shape[0] + 1,), 1, INT)
    found = 0
    for i in range(a.shape[0]):
        for j in range(a.shape[1]):
            if a[i, j] != 0:
                values[found], columns[found] = a[i, j], j + 1
                found = found + 1
        starts[i + 1] = found + 1
    return Record((values, columns, starts))


function("csr_extract_w", "matrix -> vector")(lambda a: csr_extract(a).fields[0])
function("csr_extract_v", "matrix -> array[] int")(lambda a: csr_extract(a).fields[1])
function("csr_extract_u", "matrix -> array[] int")(lambda a: csr_extract(a).fields[2])


@kernel
def _check_sparse(m: Scalar, n: Scalar, values: Tensor, columns: Tensor, starts: Tensor) -> None:
    valid_size(m, 0)
    valid_size(n, 1)
    count, size = same_extent(values, 0, columns, 0, (2, 3)), starts.shape[0]
    require(size - 1 == m, "the size of ", *argument(4), " is ", size, ", but ", m, " rows need ", m + 1)
    require(starts[0] >= 1, *argument(4, 0), " is ", starts[0], ", but must be at least 1")
    require(starts[m] == count + 1, *argument(4, m), " is ", starts[m], ", but ", count, " values need ", count + 1)
    for i in range(m):
        require(starts[i] <= starts[i + 1], *argument(4, i + 1), " is ", starts[i + 1], ", less than the one before")
    for k in range(count):
        require(in_range(columns[k] - 1, n), *argument(3, k), " is ", columns[k], ", but there are ", n, " columns")


@function("csr_to_dense_matrix", f"{_SPARSE} -> matrix")
@kernel
def csr_to_dense_matrix(m: Scalar, n: Scalar, values: Tensor, columns: Tensor, starts: Tensor) -> Tensor:
    _check_sparse(m, n, values, columns, starts)
    result = filled(MATRIX, (m, n))
    for i in range(m):
        for k in range(starts[i] - 1, starts[i + 1] - 1):
            result[i, columns[k] - 1] = values[k]
    return result


@function("csr_matrix_times_vector", f"{_SPARSE}, vector -> vector")
def csr_matrix_times_vector(m: Scalar, n: Scalar, values: Tensor, columns: Tensor, starts: Tensor, x: Tensor) -> Tensor:
    _check_sparse(m, n, values, columns, starts)
    require(x.shape[0] == n, "the size of ", *argument(5), " is ", x.shape[0], ", but there are ", n, " columns")
    x = dense(x)

    def row(i: Scalar) -> Scalar:
        first = starts[i] - 1
        return total(starts[i + 1] - starts[i], lambda k: values[first + k] * x[columns[first + k] - 1])

    # Rows differ in length, so this loop would keep a consumer's from running on all lanes.
    return dense(Tensor(VECTOR, (m,), row))
