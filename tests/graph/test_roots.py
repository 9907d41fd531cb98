"""A Cholesky factor that only multiplies a vector may be that of a singular matrix; any other may not."""

import numpy as np
import pytest

import jigo

X = np.linspace(0, 1, 40)
COVARIANCE = np.exp(-((X[:, None] - X) ** 2) / 2)  # half of its eigenvalues are rounding errors
FUNCTIONS = "functions { vector coloured(matrix K, vector z) { return cholesky_decompose(K) * z; } }"


def density_of(statements):
    code = f"""{FUNCTIONS} data {{ matrix[40, 40] C; }} parameters {{ real<lower=0> s; vector[40] z; }}
        model {{ matrix[40, 40] K = s * C; {statements} }}"""
    return jigo.Model(code=code).bind({"C": COVARIANCE})


@pytest.mark.parametrize(
    "statements",
    [
        "target += sum(cholesky_decompose(K) * z);",
        "matrix[40, 40] L = cholesky_decompose(K); target += sum(z' * L');",
        "matrix[40, 40] L = 2 * cholesky_decompose(K); target += sum(L * z) / 2 + rows(L) - 40;",
        "target += sum(coloured(K, z));",
    ],
)
def test_a_product_with_a_singular_root_has_its_covariance(statements):
    """The gradient for z is L' 1, whose square is 1' K 1."""
    _, gradient = density_of(statements).log_density_gradient(np.zeros(41))
    assert gradient[1:] @ gradient[1:] == pytest.approx(COVARIANCE.sum(), rel=1e-9)


@pytest.mark.parametrize(
    "use",
    [
        "z ~ multi_normal_cholesky(0 * z, L);",
        "target += sum(L * z) + sum(log(diagonal(L)));",
        "target += sum(L * z) + sum(mdivide_left_tri_low(L, z));",
        "if (L[40, 40] > 0) target += sum(L * z);",
    ],
)
def test_a_singular_factor_with_any_other_use_is_rejected(use):
    with pytest.raises(jigo.EvaluationError, match="positive definite"):
        density_of(f"matrix[40, 40] L = cholesky_decompose(K); {use}").log_density_gradient(np.zeros(41))


def test_a_matrix_with_a_negative_eigenvalue_is_rejected():
    with pytest.raises(jigo.EvaluationError, match="positive definite"):
        density_of("target += sum(coloured(add_diag(K, -1e-8), z));").log_density_gradient(np.zeros(41))
