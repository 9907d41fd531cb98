"""Differentiable matrix algebra on Tensors. Callers check the sizes.

Tiny constant sizes are inlined. Others call routines with their own adjoints, which hand large matrices to LAPACK.
The adjoint of X is written X̄, or `x_bar`. Where no other source is named, its formula is in Giles (2008), "Collected
matrix derivative results for forward and reverse mode algorithmic differentiation".
"""

from jigo.library.linear_algebra.general import determinants, invert, solve
from jigo.library.linear_algebra.products import dot, multiply, outer_gram
from jigo.library.linear_algebra.symmetric import cholesky, invert_cholesky, log_diagonal, solve_cholesky
from jigo.library.linear_algebra.triangular import invert_lower, solve_lower, solve_lower_transposed
from jigo.library.linear_algebra.views import (
    Diagonal,
    as_matrix,
    column,
    identity,
    lower_triangle,
    mirror_lower,
    transpose,
)

__all__ = [
    "Diagonal",
    "as_matrix",
    "cholesky",
    "column",
    "determinants",
    "dot",
    "identity",
    "invert",
    "invert_cholesky",
    "invert_lower",
    "log_diagonal",
    "lower_triangle",
    "mirror_lower",
    "multiply",
    "outer_gram",
    "solve",
    "solve_cholesky",
    "solve_lower",
    "solve_lower_transposed",
    "transpose",
]
