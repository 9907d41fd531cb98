"""Statements that take parts of one factorisation share it, unless the matrix changes between them."""

import numpy as np
import pytest

import jigo

POINT = np.array([0.3, -1.2, 0.8, 2.0, 0.1, -0.4, 1.1, 0.5, -0.7])
HEAD = "parameters { matrix[3, 3] B; } model { matrix[3, 3] A = tcrossprod(B); matrix[3, 3] Q; vector[3] w;"
USE = "target += diag_post_multiply(Q, w)[1] * Q[2]'; }"


def expected(point, change):
    matrix = point.reshape(3, 3).T @ point.reshape(3, 3)
    vectors, values = np.linalg.eigh(matrix)[1], np.linalg.eigvalsh(matrix + change)
    return vectors[0] * values @ vectors[1]


@pytest.mark.parametrize(
    ("statements", "change"),
    [
        ("Q = eigenvectors_sym(A); w = eigenvalues_sym(A);", 0),
        ("matrix[3, 3] P = eigenvectors_sym(A); P[1, 1] = 9; w = eigenvalues_sym(A); Q = eigenvectors_sym(A);", 0),
        ("if (B[1, 1] > 9) Q = eigenvectors_sym(A); w = eigenvalues_sym(A); Q = eigenvectors_sym(A);", 0),
        ("w = B[1, 1] > 9 ? eigenvalues_sym(A) : B[:, 1]; Q = eigenvectors_sym(A); w = eigenvalues_sym(A);", 0),
        ("Q = eigenvectors_sym(A); A[1, 1] += 2; w = eigenvalues_sym(A);", np.diag([2, 0, 0])),
        ("Q = eigenvectors_sym(A); A += 1; w = eigenvalues_sym(A);", 1),
        ("Q = eigenvectors_sym(A); for (k in 1:2) { w = eigenvalues_sym(A); A[k, k] += 2; }", np.diag([2, 0, 0])),
    ],
)
def test_each_part_is_of_the_matrix_as_it_then_is(statements, change):
    value, gradient = jigo.Model(code=HEAD + statements + USE).bind({}).log_density_gradient(POINT)
    slopes = [(expected(POINT + step, change) - expected(POINT - step, change)) / 2e-6 for step in 1e-6 * np.eye(9)]
    assert value == pytest.approx(expected(POINT, change))
    assert gradient == pytest.approx(slopes, abs=1e-6)
