"""Matrices in compressed sparse rows: the nonzero values, their columns, and where each row starts, all from 1."""

from __future__ import annotations

from jigo.compiler.dsl import INT, Integer, Scalar, in_range, kernel, phrase, to_int, total
from jigo.library.arguments import argument, require, same_extent, valid_size
from jigo.library.effects import Action, Effect
from jigo.library.functions.reductions import sum_of
from jigo.library.registry import function
from jigo.library.tensor import MATRIX, SCALAR, VECTOR, Record, Tensor, dense, empty, filled
from jigo.messages import distributions as domain_wording
from jigo.messages import library as say

_SPARSE = "int, int, vector, array[] int, array[] int"


@function("csr_extract", "matrix -> tuple(vector, array[] int, array[] int)")
@kernel
def csr_extract(matrix: Tensor) -> Record:
    a = dense(matrix)
    count = to_int(sum_of(a.map(lambda value: value != 0, INT)))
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
def _check_sparse(m: Integer, n: Integer, values: Tensor, columns: Tensor, starts: Tensor) -> None:
    valid_size(m, 0)
    valid_size(n, 1)
    count, size = same_extent(values, 0, columns, 0, (2, 3)), starts.shape[0]
    require(size - 1 == m, say.BAD_ROW_STARTS, name=argument(4), size=size, rows=m, needed=m + 1)
    require(starts[0] >= 1, say.MUST_BE, name=argument(4, 0), value=starts[0], domain=domain_wording.AT_LEAST(low=1))
    require(
        starts[m] == count + 1, say.BAD_LAST_START, name=argument(4, m), value=starts[m], count=count, needed=count + 1
    )
    for i in range(m):
        require(starts[i] <= starts[i + 1], say.FALLING_STARTS, name=argument(4, i + 1), value=starts[i + 1])
    for k in range(count):
        require(in_range(columns[k] - 1, n), say.BEYOND_COLUMNS, name=argument(3, k), value=columns[k], columns=n)


@function("csr_to_dense_matrix", f"{_SPARSE} -> matrix")
@kernel
def csr_to_dense_matrix(m: Integer, n: Integer, values: Tensor, columns: Tensor, starts: Tensor) -> Tensor:
    _check_sparse(m, n, values, columns, starts)
    result = filled(MATRIX, (m, n))
    for i in range(m):
        for k in range(starts[i] - 1, starts[i + 1] - 1):
            result[i, columns[k] - 1] = values[k]
    return result


@function("csr_matrix_times_vector", f"{_SPARSE}, vector -> vector", effect=Effect(Action.CONTRACTS, (2, 5)))
def csr_matrix_times_vector(
    m: Integer, n: Integer, values: Tensor, columns: Tensor, starts: Tensor, x: Tensor
) -> Tensor:
    _check_sparse(m, n, values, columns, starts)
    require(
        x.shape[0] == n, say.BEYOND_COLUMNS, name=phrase(say.SIZE_OF, name=argument(5)), value=x.shape[0], columns=n
    )
    x = dense(x)

    def row(i: Integer) -> Scalar:
        first = starts[i] - 1
        return total(starts[i + 1] - starts[i], lambda k: values[first + k] * x[columns[first + k] - 1])

    # Rows differ in length, so this loop would keep a consumer's from running on all lanes.
    return dense(Tensor(VECTOR, (m,), row))
