"""Operators and array functions against NumPy and SciPy, on non-square and empty shapes."""

import numpy as np
import pytest
from library.calls import Calls
from scipy import sparse, special

from jigo.compiler.runtime.context import RejectedError
from jigo.messages.errors import EvaluationError

CALLS, CASES = Calls(), []
INF, NAN = np.inf, np.nan
random = np.random.default_rng(2)
U, V, W, NONE = random.normal(size=11), random.normal(size=11), random.normal(size=3), np.empty(0)
A, B, SQUARE = random.normal(size=(11, 3)), random.normal(size=(11, 3)), random.normal(size=(11, 11))
STACK, COUNTS = random.normal(size=(4, 2, 3)), np.array([3, -1, 4, 1, 3, 9, 2])
CSR = sparse.csr_array(np.where(A > 0.3, A, 0))
SPARSE = (11, 3, CSR.data, CSR.indices + 1, CSR.indptr + 1)


def case(name, signature, oracle, *inputs, smooth=True):
    call = CALLS.add(name, signature)
    CASES.append(pytest.param(call, oracle, inputs, smooth, id=f"{name}({signature})"))


case("add", "matrix, matrix", np.add, (A, B), (A[:0], B[:0]))
case("subtract", "real, vector", np.subtract, (2.5, U))
case("elt_divide", "row_vector, row_vector", np.divide, (U, V))
case("divide", "int, int", lambda x, y: int(x / y), (7, 2), (-7, 2), (7, -2))
case("modulus", "int, int", np.fmod, (7, 3), (-7, 3), (7, -3))
case("multiply", "int, int", np.multiply, (3_000_000, 5_000_000))
case("multiply", "matrix, vector", np.matmul, (A, W), (A[:, :0], NONE), (A[:0], W))
case("multiply", "row_vector, matrix", np.matmul, (U, A))
case("multiply", "row_vector, vector", np.matmul, (U, V), (NONE, NONE))
case("multiply", "vector, row_vector", np.outer, (U, W))
case("minus", "array[] int", np.negative, (COUNTS,))
case("transpose", "matrix", np.transpose, (A,))
case("logical_neq", "real, real", np.not_equal, (NAN, NAN), (1.0, 1.0), smooth=False)
case("logical_gte", "int, int", np.greater_equal, (2**60, 2**60 + 1), (1, 1))
case("logical_negation", "int", np.logical_not, (0,), (2,))

case("size", "matrix", np.size, (A,))
case("size", "array[] matrix", len, (STACK,))
case("dims", "array[] matrix", lambda x: list(x.shape), (STACK,))
case("dims", "array[] row_vector", lambda x: [11, 1, 3], (A,))
case("cols", "row_vector", len, (U,))
case("segment", "array[] matrix, int, int", lambda x, i, n: x[i - 1 :][:n], (STACK, 2, 3), (STACK, 5, 0))
case("tail", "vector, int", lambda x, n: x[len(x) - n :], (U, 4), (U, 11), (NONE, 0))
case("reverse", "array[] matrix", lambda x: x[::-1], (STACK,))
case("col", "matrix, int", lambda a, j: a[:, j - 1], (A, 3))
case("row", "matrix, int", lambda a, i: a[i - 1], (A, 11))
case("block", "matrix, int, int, int, int", lambda a, *_: a[3:8, 1:3], (A, 4, 2, 5, 2))
case("sub_row", "matrix, int, int, int", lambda a, *_: a[3, 1:3], (A, 4, 2, 2))
case("diagonal", "matrix", np.diagonal, (A,), (A.T,))
case("to_vector", "matrix", lambda a: a.ravel("F"), (A,))
case("to_array_1d", "array[,] real", np.ravel, (A,))
case("to_array_2d", "matrix", np.array, (A,))
case("to_matrix", "array[] row_vector", np.array, (A,))
case("to_matrix", "matrix, int, int", lambda a, m, n: a.reshape(m, n, order="F"), (A, 3, 11))
case(
    "to_matrix",
    "vector, int, int, int",
    lambda x, m, n, f: x.reshape(m, n, order="CF"[f]),
    (U[:6], 2, 3, 0),
    (U[:6], 2, 3, 1),
)

case("rep_array", "matrix, int", lambda a, n: np.tile(a, (n, 1, 1)), (A, 2), (A, 0))
case("rep_matrix", "row_vector, int", lambda x, n: np.tile(x, (n, 1)), (W, 2))
case("rep_vector", "real, int", lambda x, n: np.full(n, x), (1.5, 9))
case("append_row", "real, vector", np.append, (1.5, U), (1.5, NONE))
case("append_row", "matrix, row_vector", lambda a, x: np.vstack([a, x]), (A, W))
case("append_col", "vector, matrix", lambda x, a: np.column_stack([x, a]), (U, A))
case(
    "append_array",
    "array[] matrix, array[] matrix",
    lambda *x: np.concatenate(x),
    (STACK, STACK[:1]),
    (STACK[:0], STACK),
)
case(
    "linspaced_vector",
    "int, real, real",
    lambda n, a, b: np.linspace(b, a, n)[::-1],
    (7, -1.0, 2.5),
    (1, 1.0, 2.0),
    (0, 1.0, 2.0),
)
LINSPACED = {(4, 1, 4): [1, 2, 3, 4], (3, 0, 5): [0, 2, 4], (5, 1, 2): [1, 1, 1, 2, 2], (1, 3, 5): [5]}
case("linspaced_int_array", "int, int, int", lambda *key: LINSPACED[key], *LINSPACED)
case("one_hot_row_vector", "int, int", lambda n, k: np.eye(n)[k - 1], (4, 4))
case("uniform_simplex", "int", lambda n: np.full(n, 1 / n), (3,))
case("diag_matrix", "vector", np.diag, (W,))

case("sum", "matrix", np.sum, (A,), (A[:0],))
case("sum", "array[] int", np.sum, (COUNTS * 2**40,))
case("prod", "vector", np.prod, (U,), (NONE,), (np.array([2.0, 0.0, 3.0]),))
case("mean", "vector", np.mean, (U,))
case("sd", "matrix", lambda a: np.std(a, ddof=1) if a.size > 1 else 0, (A,), (A[:1, :1],))
case("variance", "vector", lambda x: np.var(U, ddof=1), (U + 1e5,), smooth=False)
case("max", "vector", lambda x: np.max(x, initial=-INF), (U,), (NONE,), (np.array([1, NAN, 3]),), smooth=False)
case("min", "matrix", np.min, (A,))
case("min", "array[] int", np.min, (COUNTS,))
case("norm1", "vector", lambda x: np.abs(x).sum(), (U,))
case("norm2", "vector", np.linalg.norm, (U,), (np.zeros(3),))
case("distance", "vector, row_vector", lambda x, y: np.linalg.norm(x - y), (U, V), (U, U))
case("cumulative_sum", "vector", np.cumsum, (U,), (NONE,))
case("cumulative_sum", "array[] int", np.cumsum, (COUNTS,))
case("log_sum_exp", "vector", special.logsumexp, (U,), (U + 900,), (np.array([-INF, 0.5, 2.0]),))
case("softmax", "array[] vector", lambda x: special.softmax(x, axis=1), (A,), (A - 900,))
case("log_softmax", "row_vector", special.log_softmax, (U,), (U * 400,))

case("sort_asc", "vector", np.sort, (U,), (NONE,), (SQUARE.ravel(),))
case("sort_indices_desc", "array[] int", lambda x: np.argsort(-x, kind="stable") + 1, (COUNTS,))
case("rank", "array[] int, int", lambda x, k: (x < x[k - 1]).sum(), (COUNTS, 1))
case("quantile", "vector, array[] real", np.quantile, (U, np.array([0.03, 0.55, 0.98])))
case("quantile", "vector, real", np.quantile, (U, 0.0), (U, 1.0), (U[:1], 0.3), smooth=False)

case("dot_product", "array[] real, array[] real", np.dot, (U, V))
case("rows_dot_product", "matrix, matrix", lambda a, b: (a * b).sum(1), (A, B))
case("columns_dot_self", "matrix", lambda a: (a * a).sum(0), (A,))
case("diag_pre_multiply", "vector, matrix", lambda x, a: np.diag(x) @ a, (U, A))
case("diag_post_multiply", "matrix, vector", lambda a, x: a @ np.diag(x), (A, W))
case("quad_form_diag", "matrix, vector", lambda a, x: np.diag(x) @ a @ np.diag(x), (SQUARE, U))
case("quad_form", "matrix, vector", lambda a, x: x @ a @ x, (SQUARE, U))
case(
    "add_diag",
    "matrix, vector",
    lambda a, x: a + np.eye(*a.shape) @ np.eye(a.shape[1], 3) @ np.diag(x) @ np.eye(3, a.shape[1]),
    (A, W),
    (A.T, W),
)
case("symmetrize_from_lower_tri", "matrix", lambda a: np.tril(a) + np.tril(a, -1).T, (SQUARE,))
case("trace_dot", "matrix, matrix", lambda a, b: np.trace(a @ b), (A, B.T))

PAIR = CALLS.add("log_sum_exp", "vector", ((2,),))
SPARSE_TYPES = "int, int, vector, array[] int, array[] int"
case("csr_extract", "matrix", lambda a: SPARSE[2:], (CSR.toarray(),), smooth=False)
case("csr_to_dense_matrix", SPARSE_TYPES, lambda *_: CSR.toarray(), SPARSE)
case("csr_matrix_times_vector", f"{SPARSE_TYPES}, vector", lambda *_: CSR @ W, (*SPARSE, W))


@pytest.mark.parametrize(("call", "oracle", "inputs", "smooth"), CASES)
def test_value_and_gradient(call, oracle, inputs, smooth):
    for values in inputs:
        CALLS.check(call, values, oracle(*values), smooth)


@pytest.mark.parametrize(
    ("values", "expected"),
    [
        ([], -INF),
        ([-INF, 1.0], 1.0),
        ([INF, INF], INF),
        ([-INF, NAN], NAN),
        ([-INF, -INF], -INF),
        ([1.0, INF], INF),
        ([NAN, -INF], NAN),
        ([1.0, NAN], NAN),
    ],
)
def test_log_sum_exp_at_the_edges(values, expected):
    for call in [CALLS.add("log_sum_exp", "vector"), *[PAIR] * (len(values) == 2)]:
        [result], _, [gradient] = CALLS.run(call, np.array(values))
        np.testing.assert_equal(result, expected)
        assert np.isnan(expected) or np.isfinite(gradient).all()


FAULTS = [
    ("add", "matrix, matrix", (A, B.T), "add: the number of rows of a is 11, but the number of rows of b is 3."),
    ("multiply", "matrix, vector", (A, U), "multiply: the number of columns of a is 3, but the size of b is 11."),
    ("divide", "int, int", (1, 0), "An integer is divided by zero."),
    ("modulus", "int, int", (1, 0), "An integer is divided by zero."),
    ("col", "matrix, int", (A, 0), "col: the index is 0, but the number of columns of a is 3."),
    ("tail", "vector, int", (W, 4), "tail: the range is 0:3, but the size of a is 3."),
    ("rep_vector", "real, int", (1.0, -1), "rep_vector: the size in argument 2 is -1, but must be at least 0."),
    ("mean", "vector", (NONE,), "mean: a is empty."),
    ("min", "array[] int", (NONE,), "min: a is empty."),
    ("sort_asc", "vector", ([1.0, NAN],), "sort_asc: a[2] is NaN."),
    (
        "to_matrix",
        "matrix, int, int",
        (A[:0], 2**32, 2**32),
        "to_matrix: a has 0 elements, which do not fill 4294967296 rows by 4294967296 columns.",
    ),
    (
        "csr_to_dense_matrix",
        SPARSE_TYPES,
        (1, 2, [1.0], [3], [1, 2]),
        "csr_to_dense_matrix: d[1] is 3, but there are 2 columns.",
    ),
]


@pytest.mark.parametrize(("name", "signature", "values", "message"), FAULTS)
def test_faults_are_named(name, signature, values, message):
    with pytest.raises(EvaluationError) as raised:
        CALLS.run(CALLS.add(name, signature), *values)
    assert str(raised.value) == message
    assert isinstance(raised.value, RejectedError) == (name in ("divide", "modulus", "sort_asc"))
