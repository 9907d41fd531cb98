"""How a function of scalars becomes a built-in that applies to containers element by element."""

from __future__ import annotations

from collections.abc import Callable

from jigo.compiler.dsl import INT, REAL, Integer, Scalar, real, type_of
from jigo.library.arguments import argument_text, calling, function_name, same_shape
from jigo.library.distributions.domains import Domain, require
from jigo.library.effects import ELEMENTWISE, Effect
from jigo.library.registry import function
from jigo.library.tensor import SCALAR, Tensor

UNARY = "numeric -> $1"
BINARY = "numeric, numeric -> elementwise"


def elementwise(
    name: str,
    signature: str,
    formula: Callable[..., Scalar],
    *domains: Domain | None,
    type: str = REAL,
    kind: str = "",
    effect: Effect = ELEMENTWISE,
) -> None:
    """Register `formula`, whose results are of `type`. Arguments outside their `domains` are rejected.

    A container result is like the arguments, unless `kind` says what it is.
    """

    def apply(*values: Scalar | Tensor) -> Scalar | Tensor:
        called, texts = function_name(), [argument_text(k) for k in range(len(values))]

        def element(*index: Integer) -> Scalar:
            found = [value[index] if isinstance(value, Tensor) else value for value in values]
            found = [real(x) if type_of(x) == REAL else x for x in found]
            with calling(called, texts):  # an element may be built long after the call
                for k, domain in enumerate(domains):
                    if domain:
                        require(domain, found[k], k, *(index if isinstance(values[k], Tensor) else ()))
                result = formula(*found)
            return result if type == INT else real(result)

        containers = {k: value for k, value in enumerate(values) if isinstance(value, Tensor)}
        if not containers:
            return element()
        first, *others = containers
        shapes = [same_shape(containers[first], containers[k], (first, k)) for k in others] or [containers[first].shape]
        own = next((container.kind for container in containers.values() if container.kind != SCALAR), SCALAR)
        return Tensor(kind or own, shapes[-1], element, type)

    function(name, signature, effect=effect)(apply)
