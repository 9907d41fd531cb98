"""The transforms as functions: `*_constrain`, `*_jacobian` and `*_unconstrain`."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from jigo.compiler.dsl import Integer, Scalar
from jigo.library import types
from jigo.library.arguments import add_jacobian, argument, argument_text, require, valid_size
from jigo.library.registry import function
from jigo.library.signatures import Signature
from jigo.library.tensor import MATRIX, SCALAR, Tensor, dense
from jigo.library.transforms import Declared, declared
from jigo.library.transforms.checks import check_square
from jigo.messages import library as say

_LIMITS = {
    "lower_bound": ("lower",),
    "upper_bound": ("upper",),
    "lower_upper_bound": ("lower", "upper"),
    "offset_multiplier": ("offset", "multiplier"),
}
# A function's stem, its type, and how much larger each constrained size is than the free one.
_RESIZED = (
    ("ordered", "ordered", (0,)),
    ("positive_ordered", "positive_ordered", (0,)),
    ("unit_vector", "unit_vector", (0,)),
    ("simplex", "simplex", (1,)),
    ("sum_to_zero", "sum_to_zero_vector", (1,)),
    ("sum_to_zero", "sum_to_zero_matrix", (1, 1)),
    ("stochastic_column", "column_stochastic_matrix", (1, 0)),
    ("stochastic_row", "row_stochastic_matrix", (0, 1)),
)
# The types whose free values are one vector, and how many sizes their functions take.
_FLATTENED = {"cholesky_factor_corr": 1, "corr_matrix": 1, "cov_matrix": 1, "cholesky_factor_cov": 2}


def _register(
    stem: str,
    forward: tuple[Signature, Callable[..., Declared]],
    backward: tuple[Signature, Callable[..., Declared]],
) -> None:
    """Each direction has a signature, and a function from the call's arguments to the type."""

    def constrain(add: Callable[[Scalar], object]) -> Callable[..., Any]:
        def apply(y: Any, *rest: Any) -> Any:
            declaration = forward[1](y, *rest)
            declaration.check_sizes(argument_text(0))
            return declaration.from_free(y, add)

        return apply

    def unconstrain(x: Any, *rest: Any) -> Any:
        declaration, x = backward[1](x, *rest), dense(x)
        declaration.check_sizes(argument_text(0))
        declaration.check(x, declaration.name)
        return declaration.to_free(x)

    function(f"{stem}_constrain", forward[0])(constrain(lambda term: None))
    function(f"{stem}_jacobian", forward[0])(constrain(add_jacobian))
    function(f"{stem}_unconstrain", backward[0])(unconstrain)


def _register_limits(stem: str, roles: tuple[str, ...]) -> None:
    def signature(given: tuple[types.Type, ...]) -> Any:
        """A real or a container of reals, and limits that are reals or of its type."""
        wanted = tuple(argument.as_real for argument in given)
        fits = len(given) == len(roles) + 1 and given[0].is_numeric and set(wanted) <= {wanted[0], types.REAL}
        return (wanted[0], wanted) if fits else None

    def declare(x: Any, *limits: Any) -> Declared:
        kind, shape, rank = (x.kind, x.shape, x.array_rank) if isinstance(x, Tensor) else (SCALAR, (), 0)
        named = dict(zip(roles, limits, strict=True))
        return declared("real" if kind == SCALAR else kind, shape[:rank], shape[rank:], **named)

    _register(stem, (signature, declare), (signature, declare))


def _declare_like(type_name: str, x: Tensor, growth: tuple[int, ...] = (0, 0)) -> Declared:
    sizes = [size + more for size, more in zip(x.shape[x.array_rank :], growth, strict=False)]
    return declared(type_name, x.shape[: x.array_rank], sizes)


def _register_resized(stem: str, type_name: str, growth: tuple[int, ...]) -> None:
    signature = f"array[*] {types.DECLARED_BASES[type_name]} -> $1"
    _register(
        stem,
        (signature, lambda y: _declare_like(type_name, y, growth)),
        (signature, lambda x: _declare_like(type_name, x)),
    )


def _register_flattened(type_name: str, size_count: int) -> None:
    def signature(given_base: str, result_base: str, sizes: int) -> Signature:
        def match(given: tuple[types.Type, ...]) -> types.Type | None:
            fits = given and given[0].base == given_base and given[1:] == (types.INT,) * sizes
            return given[0]._replace(base=result_base) if fits else None

        match.__doc__ = f"array[*] {given_base}{', int' * sizes} -> array[*] {result_base}"
        return match

    def declare_free(y: Tensor, *sizes: Integer) -> Declared:
        declaration = declared(type_name, y.shape[:-1], [valid_size(size, k) for k, size in enumerate(sizes, 1)])
        given, needed = y.shape[-1], declaration.free_shape[-1]
        require(given == needed, say.BAD_FREE_COUNT, name=argument(0), given=given, needed=needed)
        return declaration

    def declare(x: Tensor) -> Declared:
        if size_count == 1:
            check_square(x, argument(0))
        return _declare_like(type_name, x)

    _register(
        type_name, (signature("vector", MATRIX, size_count), declare_free), (signature(MATRIX, "vector", 0), declare)
    )


for _stem, _roles in _LIMITS.items():
    _register_limits(_stem, _roles)
for _entry in _RESIZED:
    _register_resized(*_entry)
for _stem, _count in _FLATTENED.items():
    _register_flattened(_stem, _count)
