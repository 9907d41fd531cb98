"""Matrix division, inverses, determinants, factorisations and matrix powers."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial

from jigo.compiler.dsl import Integer, Scalar, Status, is_finite
from jigo.library import effects
from jigo.library import linear_algebra as algebra
from jigo.library.arguments import argument, require, same_extent, square_size
from jigo.library.effects import Action, Effect
from jigo.library.linear_algebra import powers, spectral
from jigo.library.linear_algebra.householder import decompose_qr
from jigo.library.registry import Factorise, PartOf, function
from jigo.library.tensor import Packed, Record, Tensor, dense, packed
from jigo.library.transforms.checks import check_lower_triangular, check_symmetric
from jigo.messages import distributions as domain_wording
from jigo.messages import library as say

_LEFT = "matrix, vector | matrix -> $2"
_RIGHT = "row_vector | matrix, matrix -> $1"


def _square(a: Tensor, position: int = 0) -> Tensor:
    square_size(a, position)
    return a


def _symmetric(a: Tensor, position: int = 0) -> Tensor:
    a = dense(_square(a, position))
    check_symmetric(a, argument(position))
    return a


def _finite(a: Tensor) -> Packed:
    def check_element(i: Integer, j: Integer) -> None:
        require(
            is_finite(a[i, j]),
            say.MUST_BE,
            name=argument(0, i, j),
            value=a[i, j],
            domain=domain_wording.FINITE,
            status=Status.REJECTED,
        )

    a = packed(a)
    a.each(check_element)
    return a


@function("cholesky_decompose", "matrix -> matrix", effect=effects.CUBIC_SAME_SHAPE)
def cholesky_decompose(a: Tensor, position: int = 0, may_be_singular: bool = False) -> Packed:
    return algebra.cholesky(_symmetric(a, position), *argument(position), may_be_singular=may_be_singular)


@function("chol2inv", "matrix -> matrix", effect=effects.CUBIC_SAME_SHAPE)
def chol2inv(factor: Tensor) -> Tensor:
    factor = dense(_square(factor))
    check_lower_triangular(factor, argument(0))
    return algebra.invert_cholesky(factor)


function("inverse", "matrix -> matrix", effect=effects.CUBIC_SAME_SHAPE)(lambda a: algebra.invert(_square(a)))
function("inverse_spd", "matrix -> matrix", effect=effects.CUBIC_SAME_SHAPE)(
    lambda a: algebra.invert_cholesky(cholesky_decompose(a))
)
function("generalized_inverse", "matrix -> matrix", effect=effects.CUBIC)(lambda a: spectral.pseudoinverse(_finite(a)))
function("determinant", "matrix -> real", effect=effects.CUBIC)(lambda a: algebra.determinants(_square(a))[0])
function("log_determinant", "matrix -> real", effect=effects.CUBIC)(lambda a: algebra.determinants(_square(a))[1])
function("log_determinant_spd", "matrix -> real", effect=effects.CUBIC)(
    lambda a: 2 * algebra.log_diagonal(cholesky_decompose(a))
)


def _divide_left(prepare: Callable[..., Tensor], solve: Callable[..., Tensor], a: Tensor, b: Tensor) -> Tensor:
    same_extent(a, 1, b, 0)
    return solve(prepare(a, 0), b)


def _divide_right(prepare: Callable[..., Tensor], solve: Callable[..., Tensor], b: Tensor, a: Tensor) -> Tensor:
    """B A⁻¹ = (A'⁻¹ B')', where `solve` applies A'⁻¹."""
    same_extent(b, len(b.shape) - 1, a, 0)
    return algebra.transpose(solve(prepare(a, 1), algebra.transpose(b)))


_divide = partial(_divide_right, _square, lambda a, b: algebra.solve(algebra.transpose(a), b))
function("divide", _RIGHT)(_divide)
function("mdivide_right", _RIGHT, effect=effects.SOLVES_RIGHT)(_divide)
function("mdivide_right_spd", _RIGHT, effect=effects.SOLVES_RIGHT)(
    partial(_divide_right, cholesky_decompose, algebra.solve_cholesky)
)
function("mdivide_right_tri_low", _RIGHT, effect=effects.DIVIDES)(
    partial(_divide_right, _square, algebra.solve_lower_transposed)
)
function("mdivide_left", _LEFT, effect=effects.SOLVES_LEFT)(partial(_divide_left, _square, algebra.solve))
function("mdivide_left_spd", _LEFT, effect=effects.SOLVES_LEFT)(
    partial(_divide_left, cholesky_decompose, algebra.solve_cholesky)
)
function("mdivide_left_tri_low", _LEFT, effect=Effect(Action.DIVIDES, (1, 0)))(
    partial(_divide_left, _square, algebra.solve_lower)
)


def _factorisation(whole: str, parts: dict[str, str], factorise: Factorise) -> None:
    """Register a function that gives a tuple, and one for each member."""
    function(whole, f"matrix -> tuple({', '.join(parts.values())})", effect=effects.CUBIC)(
        lambda a: Record(factorise(a))
    )
    for position, (name, result) in enumerate(parts.items()):
        function(name, f"matrix -> {result}", effect=effects.CUBIC)(PartOf(factorise, position))


_factorisation(
    "eigendecompose_sym",
    {"eigenvectors_sym": "matrix", "eigenvalues_sym": "vector"},
    lambda a: spectral.decompose_symmetric(_symmetric(_finite(a))),
)
_factorisation(
    "svd",
    {"svd_U": "matrix", "singular_values": "vector", "svd_V": "matrix"},
    lambda a: spectral.decompose_singular(_finite(a)),
)
_factorisation("qr", {"qr_Q": "matrix", "qr_R": "matrix"}, partial(decompose_qr, thin=False))
_factorisation("qr_thin", {"qr_thin_Q": "matrix", "qr_thin_R": "matrix"}, partial(decompose_qr, thin=True))

function("matrix_exp", "matrix -> matrix", effect=effects.CUBIC_SAME_SHAPE)(lambda a: powers.exponential(_square(a)))


@function("matrix_exp_multiply", "matrix, matrix -> matrix", effect=effects.CUBIC)
def matrix_exp_multiply(a: Tensor, b: Tensor, position: int = 0) -> Tensor:
    same_extent(a, 1, b, 0, (position, position + 1))
    return algebra.multiply(powers.exponential(_square(a, position)), b)


@function("scale_matrix_exp_multiply", "real, matrix, matrix -> matrix", effect=effects.CUBIC)
def scale_matrix_exp_multiply(time: Scalar, a: Tensor, b: Tensor) -> Tensor:
    return matrix_exp_multiply(a.map(lambda value: time * value), b, 1)


@function("matrix_power", "matrix, int -> matrix", effect=effects.CUBIC_SAME_SHAPE)
def matrix_power(a: Tensor, exponent: Integer) -> Tensor:
    require(exponent >= 0, say.MUST_BE, name=say.THE_EXPONENT, value=exponent, domain=domain_wording.AT_LEAST(low=0))
    return powers.integer_power(_finite(_square(a)), exponent)
