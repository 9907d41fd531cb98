"""What the distributions of vectors and matrices share: checks of whole arguments, and arrays of vectors."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from jigo.compiler.dsl import Integer, Part, Scalar, loop, total
from jigo.library.arguments import argument, function_name, same_extent, square_size
from jigo.library.distributions.domains import Domain, require
from jigo.library.linear_algebra import cholesky
from jigo.library.tensor import Tensor, dense
from jigo.library.transforms.checks import check_cholesky_factor, check_symmetric


def named(position: int, *index: Integer) -> list[Part]:
    """The start of a message about an argument."""
    return [function_name(), ": ", *argument(position, *index)]


def checked(domain: Domain, x: Scalar | Tensor, position: int) -> Any:
    """A scalar or a container, ready to be read again, once all of it is known to lie in `domain`."""
    if not isinstance(x, Tensor):
        require(domain, x, position)
        return x
    x = dense(x)
    x.each(lambda *index: require(domain, x[index], position, *index))
    return x


def factor_of(matrix: Tensor, position: int) -> Tensor:
    """The Cholesky factor of an argument that must be symmetric and positive definite."""
    matrix = dense(matrix)
    check_symmetric(matrix, named(position))
    return cholesky(matrix, *named(position))


def given_factor(factor: Tensor, position: int) -> Tensor:
    """An argument that must be a square Cholesky factor."""
    factor = dense(factor)
    square_size(factor, position)
    check_cholesky_factor(factor, named(position))
    return factor


def member(x: Tensor, n: Integer) -> Tensor:
    """Vector n of an array of vectors; a single vector serves every n."""
    return x[n] if x.array_rank else x


def member_count(a: Tensor, b: Tensor, positions: tuple[int, int]) -> Integer:
    """How many pairs two vectors or arrays of vectors make."""
    if a.array_rank and b.array_rank:
        return same_extent(a, 0, b, 0, positions)
    return a.shape[0] if a.array_rank else b.shape[0] if b.array_rank else 1


def each_member(x: Tensor, position: int, check: Callable[[Tensor, list[Part]], object]) -> None:
    """Run `check(vector, name)` on a vector, or on each of an array of them."""
    if x.array_rank:
        loop(x.shape[0], lambda n: check(x[n], named(position, n)))
    else:
        check(x, named(position))


def matrix_sum(rows: Integer, columns: Integer, element: Callable[[Integer, Integer], Scalar]) -> Scalar:
    return total(columns, lambda j: total(rows, lambda i: element(i, j)))
