"""Matrix functions against NumPy and SciPy: inlined, in our own loops, and through LAPACK."""

import numpy as np
import pytest
from library.calls import Calls
from scipy import linalg

from jigo.compiler.runtime.context import RejectedError
from jigo.library.linear_algebra import Diagonal, multiply, spectral, transpose
from jigo.library.linear_algebra.blocks import LARGE

CALLS, CASES = Calls(), []
random = np.random.default_rng(3)
SMALL = (0, 1, 2, 5, 19)
ALL = (*SMALL, LARGE + 3)


def general(m, n):
    return random.normal(size=(m, n)) / np.sqrt(max(m, 1))


def square(n):
    """Well conditioned, but in need of pivoting."""
    return (general(n, n) + 3 * np.eye(n))[random.permutation(n)]


def definite(n):
    a = general(n, n)
    return (a @ a.T + (a @ a.T).T) / 2 + np.eye(n)


def lower(n):
    return np.linalg.cholesky(definite(n))


def case(name, signature, oracle, make, sizes=SMALL, inlined=False):
    inputs = [make(n) for n in sizes]
    CASES.append(pytest.param(CALLS.add(name, signature), oracle, inputs, id=f"{name}({signature})"))
    if inlined:
        values = make(3)
        call = CALLS.add(name, signature, tuple(map(np.shape, values)))
        CASES.append(pytest.param(call, oracle, [values], id=f"{name}({signature}) inlined"))


def with_vector(make):
    return lambda n: (make(n), random.normal(size=n))


def with_columns(make):
    return lambda n: (make(n), general(n, n // 2 + 2))


def alone(make):
    return lambda n: (make(n),)


def divide_right(b, a):
    return np.linalg.solve(a.T, b.T).T


def positive_qr(a, mode):
    q, r = np.linalg.qr(a, mode)
    signs = np.ones(len(r))
    signs[: min(a.shape)] = np.sign(np.diagonal(r))
    return q * signs, r * signs[:, None]


def oblong(shape):
    return (general(*shape),)


OBLONGS = ((7, 3), (3, 7), (4, 4), (0, 2))
MATRICES = "matrix, matrix"
case("multiply", MATRICES, np.matmul, lambda n: (general(n + 2, n), general(n, n + 5)), ALL, inlined=True)
case("multiply_lower_tri_self_transpose", "matrix", lambda a: np.tril(a) @ np.tril(a).T, oblong, OBLONGS)
case("crossprod", "matrix", lambda a: a.T @ a, oblong, (*OBLONGS, (700, 5), (5, 300)))
case("quad_form_sym", MATRICES, lambda a, b: b.T @ a @ b, with_columns(definite))
case(
    "trace_gen_quad_form",
    f"matrix, {MATRICES}",
    lambda d, a, b: np.trace(d @ b.T @ a @ b),
    lambda n: (square(2), square(n), general(n, 2)),
)
case("cholesky_decompose", "matrix", np.linalg.cholesky, alone(definite), ALL, inlined=True)
case("chol2inv", "matrix", lambda a: np.linalg.inv(a @ a.T), alone(lower), ALL, inlined=True)
case("log_determinant_spd", "matrix", lambda a: np.linalg.slogdet(a)[1], alone(definite))
case("mdivide_left_spd", "matrix, vector", np.linalg.solve, with_vector(definite), inlined=True)
case(
    "mdivide_left_tri_low",
    MATRICES,
    lambda a, b: np.linalg.solve(np.tril(a), b),
    with_columns(definite),
    ALL,
    inlined=True,
)
case(
    "mdivide_right_tri_low",
    MATRICES,
    lambda b, a: divide_right(b, np.tril(a)),
    lambda n: (general(n + 2, n), definite(n)),
    ALL,
)
case("mdivide_left", MATRICES, np.linalg.solve, with_columns(square), ALL, inlined=True)
case("divide", "row_vector, matrix", divide_right, lambda n: with_vector(square)(n)[::-1])
case("inverse", "matrix", np.linalg.inv, alone(square))
case("determinant", "matrix", np.linalg.det, alone(square), inlined=True)
case("log_determinant", "matrix", lambda a: np.linalg.slogdet(a)[1], alone(square))
case("matrix_exp", "matrix", linalg.expm, lambda scale: (scale * general(5, 5) - scale * np.eye(5),), (0, 0.1, 2, 30))
case("matrix_exp", "matrix", linalg.expm, lambda n: (5 * general(n, n),), (0, 2), inlined=True)
case("matrix_power", "matrix, int", np.linalg.matrix_power, lambda n: (general(4, 4), n), (0, 1, 6, 13))
case("qr_thin", "matrix", lambda a: positive_qr(a, "reduced"), oblong, OBLONGS)
case("qr", "matrix", lambda a: positive_qr(a, "complete"), oblong, OBLONGS)
case("eigenvalues_sym", "matrix", np.linalg.eigvalsh, alone(definite), (*SMALL, 70))
case("singular_values", "matrix", linalg.svdvals, oblong, (*OBLONGS, (70, 5)))
case("generalized_inverse", "matrix", np.linalg.pinv, oblong, OBLONGS)


def inverse_by_eigenvectors(a):
    vectors, values = spectral.decompose_symmetric(a)
    return multiply(multiply(vectors, Diagonal(values.map(lambda value: 1 / value))), transpose(vectors))


REBUILT = CALLS.add(inverse_by_eigenvectors, "matrix")
EIGEN, SVD = CALLS.add("eigendecompose_sym", "matrix"), CALLS.add("svd", "matrix")


@pytest.mark.parametrize(("call", "oracle", "inputs"), CASES)
def test_value_and_gradient(call, oracle, inputs):
    for values in inputs:
        CALLS.check(call, values, oracle(*values))


def test_eigenvectors_rebuild_the_matrix():
    a = definite(6)
    (vectors, values), _, gradients = CALLS.run(EIGEN, a)
    np.testing.assert_allclose(vectors * values @ vectors.T, a, atol=1e-12)
    CALLS.check_gradients(EIGEN, [a], gradients)


@pytest.mark.parametrize("shape", OBLONGS)
def test_singular_vectors_rebuild_the_matrix(shape):
    a = general(*shape)
    (u, s, v), _, gradients = CALLS.run(SVD, a)
    np.testing.assert_allclose(u * s @ v.T, a, atol=1e-12)
    CALLS.check_gradients(SVD, [a], gradients)


def test_equal_eigenvalues_have_a_finite_gradient():
    _, _, [gradient] = CALLS.run(CALLS.add("eigenvalues_sym", "matrix"), np.eye(3))
    assert np.isfinite(gradient).all()


def test_close_eigenvalues_keep_the_gradient_of_a_length_scale():
    squares = np.subtract.outer(*[np.linspace(0, 1, 25)] * 2) ** 2
    a, slope = np.exp(-squares) + 0.01 * np.eye(25), -squares * np.exp(-squares)
    _, _, [gradient] = CALLS.run(REBUILT, a)
    change = -np.linalg.solve(a, slope) @ np.linalg.inv(a)
    assert (gradient * slope).sum() == pytest.approx(change.ravel("F") @ CALLS.weights[: a.size], rel=1e-6)


def test_singular_matrices():
    a = np.outer([1.0, 2.0, 4.0], [2.0, 1.0, 3.0])
    CALLS.check(CALLS.add("determinant", "matrix"), [a], 0.0, smooth=False)
    CALLS.check(CALLS.add("generalized_inverse", "matrix"), [a], np.linalg.pinv(a), smooth=False)


@pytest.mark.parametrize("size", [3, 9, LARGE + 3])
def test_cholesky_names_the_failing_pivot(size):
    a = definite(size)
    a[2, 2] = -1
    with pytest.raises(RejectedError, match=r"^a is not positive definite, from its row and column 3 on"):
        CALLS.run(CALLS.add("cholesky_decompose", "matrix", ((3, 3),) if size == 3 else None), a)


def test_cholesky_refuses_an_asymmetric_matrix():
    with pytest.raises(RejectedError, match=r"^a is not symmetric: element \[2,1\] is 0.5 and element \[1,2\] is 0\.$"):
        CALLS.run(CALLS.add("cholesky_decompose", "matrix"), [[1, 0], [0.5, 1]])
