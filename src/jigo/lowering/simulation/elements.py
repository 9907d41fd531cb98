"""A vectorised call of a built-in density, as the independent elements that it sums."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from typing import cast

from jigo.compiler.dsl import Scalar, loop, real
from jigo.graph.sums import family_of, is_cdf
from jigo.library.arguments import calling, same_size
from jigo.library.distributions.linear_models import LINEAR_MODELS
from jigo.library.distributions.table import FAMILIES
from jigo.library.registry import overloads
from jigo.library.tensor import Tensor, dense
from jigo.messages.library import SIZE_OF
from jigo.syntax.tree import Call, is_user_call

# The number of axes that each argument has for one element, the variate first.
_RANKS = {
    **dict.fromkeys(("categorical", "categorical_logit"), (0, 1)),
    **dict.fromkeys(("ordered_logistic", "ordered_probit"), (0, 0, 1)),
    **dict.fromkeys(("multi_normal", "multi_normal_cholesky", "multi_normal_prec"), (1, 1, 2)),
    **dict.fromkeys(("multi_student_t", "multi_student_t_cholesky"), (1, 0, 1, 2)),
    "dirichlet": (1, 1),
    "wiener": (0,) * 9,  # its longest form
}


def base_family(call: Call) -> str:
    """The family's name; for a linear model, that of the distribution which its predictor feeds."""
    name = family_of(call)
    return LINEAR_MODELS[name].base if name in LINEAR_MODELS else name


def _ranks(family: str) -> Sequence[int] | None:
    return (0,) * (1 + len(FAMILIES[family].parameters)) if family in FAMILIES else _RANKS.get(family)


def is_vectorised(call: Call) -> bool:
    """Whether the call's variate holds many elements."""
    ranks = None if is_user_call(call) else _ranks(base_family(call))
    return ranks is not None and call.arguments[0].type.ndim > ranks[0]


class Elements:
    """The evaluated arguments of a built-in density. `count` is None if they make a single element."""

    def __init__(self, call: Call, arguments: Sequence[Scalar | Tensor]) -> None:
        self.call, self.family = call, base_family(call)
        self.texts = [argument.span.text for argument in call.arguments]
        if model := LINEAR_MODELS.get(family_of(call)):
            with self.naming():
                arguments, self.texts = model.reduce(arguments)
        ranks = (_ranks(self.family) or [3] * len(arguments))[: len(arguments)]
        self.is_split = [isinstance(x, Tensor) and len(x.shape) > n for x, n in zip(arguments, ranks, strict=True)]
        self.arguments = [x if split else dense(x) for x, split in zip(arguments, self.is_split, strict=True)]
        sizes = [
            (x.shape[0], text)
            for x, text, split in zip(arguments, self.texts, self.is_split, strict=True)
            if split and isinstance(x, Tensor)
        ]
        self.count = sizes[0][0] if sizes else None
        with self.naming():
            for size, text in sizes[1:]:
                same_size(sizes[0][0], size, SIZE_OF(name=sizes[0][1]), SIZE_OF(name=text))

    @contextmanager
    def naming(self, skipped: int = 0) -> Iterator[None]:
        """Inside, the library's messages use the program's own words for the arguments."""
        with calling(self.call.name, self.texts[skipped:]):
            yield

    def at(self, index: Scalar) -> list[Scalar | Tensor]:
        return [cast(Tensor, x)[index] if split else x for x, split in zip(self.arguments, self.is_split, strict=True)]

    def each(self, body: Callable[[Scalar], object]) -> None:
        if self.count is None:
            body(0)
        else:
            loop(self.count, body)

    def log_density(self, values: Sequence[Scalar | Tensor], checked: bool) -> Scalar:
        """Of one element. At points where the whole density is finite, single numbers need not be `checked`."""
        if not checked and not is_cdf(self.call) and (family := FAMILIES.get(self.family)):
            return family.log_density_anywhere(*typed(self.family, values))
        with self.naming():
            return overloads(f"{self.family}_{self.call.name.rpartition('_')[2]}")[0].implementation(*values)


def typed(family: str, values: Sequence[Scalar | Tensor]) -> list[Scalar]:
    """The last arguments of a family of single numbers, with reals where it takes reals."""
    arguments = (FAMILIES[family].variate, *FAMILIES[family].parameters)
    pairs = zip(arguments[len(arguments) - len(values) :], cast(Sequence[Scalar], values), strict=True)
    return [value if argument.domain.integer else real(value) for argument, value in pairs]
