"""From one Family, the built-ins for all its suffixes: vectorised, with sizes and arguments checked."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from functools import partial

from jigo.compiler.dsl import (
    INT,
    NAN,
    REAL,
    Integer,
    Part,
    Scalar,
    Status,
    exp,
    is_scalar,
    known,
    loop,
    phrase,
    real,
    select,
    stop_gradient,
    total,
)
from jigo.library.arguments import argument, same_extent
from jigo.library.arguments import require as require_that
from jigo.library.distributions.domains import ANGLE, INTEGER, NONNEGATIVE, NUMBER, PROBABILITY, Domain, require
from jigo.library.distributions.family import Argument, Family, Rule
from jigo.library.registry import function
from jigo.library.tensor import SCALAR, Tensor, dense, empty
from jigo.messages import distributions as say

_TO_TARGET: ContextVar[Sequence[bool]] = ContextVar("to_target", default=())


@contextmanager
def added_to_target(is_data: Sequence[bool]) -> Iterator[None]:
    """Inside, a density goes straight to the target, so an impossible outcome is rejected by name, not given -∞.

    `is_data` says which of the call's arguments depend on no parameter.
    """
    token = _TO_TARGET.set(is_data)
    try:
        yield
    finally:
        _TO_TARGET.reset(token)


class _Call:
    """The arguments of one call, of which each is a scalar or a one-dimensional container.

    `skipped` is 1 where the call has no outcome, since rules count positions from the outcome.
    """

    def __init__(
        self, arguments: Sequence[Argument], values: Sequence[Scalar | Tensor], rules: Sequence[Rule], skipped: int = 0
    ):
        self.arguments, self.rules, self.skipped = arguments, rules, skipped
        self.values = [
            value if isinstance(value, Tensor) else self._checked(k, value) for k, value in enumerate(values)
        ]
        containers = [(k, value) for k, value in enumerate(values) if isinstance(value, Tensor)]
        self.size = containers[0][1].shape[0] if containers else None
        for k, value in containers[1:]:
            first_position, first = containers[0]
            size = same_extent(first, 0, value, 0, (first_position, k))
            self.size = size if isinstance(size, int) else self.size

    def _checked(self, position: int, value: Scalar, *index: Integer) -> Scalar:
        _, domain, role = self.arguments[position]
        value = value if domain.integer else real(value)
        require(domain, value, position, *index, role=say.THE(role=role))
        return value

    def element(self, index: Integer) -> list[Scalar]:
        """The checked arguments at an index."""
        found = [self._checked(k, x[index], index) if isinstance(x, Tensor) else x for k, x in enumerate(self.values)]
        for rule in self.rules:
            self._enforce(rule, found, index)
        return found

    def _enforce(self, rule: Rule, found: list[Scalar], index: Integer) -> None:
        def name(k: int) -> list[Part]:
            return argument(k, index) if isinstance(self.values[k], Tensor) else argument(k)

        def shown(k: int) -> list[Part]:
            return [*name(k), " (", found[k], ")"] if known(found[k]) is None else [found[k]]

        blamed = rule.position - self.skipped
        others = {str(k + self.skipped): shown(k) for k in range(len(found))}
        require_that(
            rule.holds(*[None] * self.skipped, *found),
            say.OUTSIDE_DOMAIN,
            name=name(blamed),
            value=found[blamed],
            role=say.THE(role=self.arguments[blamed].role),
            domain=phrase(rule.wording, **others),
            status=Status.REJECTED,
        )

    def sum(self, formula: Callable[..., Scalar]) -> Scalar:
        if self.size is None:
            return real(formula(*self.element(0)))
        return total(self.size, lambda index: formula(*self.element(index)))


def _typical(y: Tensor, averaged: Callable[[Scalar], Scalar]) -> Scalar:
    """The mean, kept positive and finite; the density is the same whatever it is."""
    mean = total(y.size, lambda index: stop_gradient(averaged(real(y[index])))) / y.size
    return select((mean > 1e-200) & (mean < 1e200), mean, 0.5)


def _on_data(rule: Rule, is_data: Sequence[bool], *values: Scalar) -> Scalar:
    pairs = zip(values, is_data, strict=True)
    return rule.holds(*(value if fixed or known(value) is not None else NAN for value, fixed in pairs))


def log_density(family: Family, y: Scalar | Tensor, *parameters: Scalar | Tensor) -> Scalar:
    is_data = _TO_TARGET.get()
    formula = family.log_density if is_data else family.log_density_anywhere
    if family.averaged and isinstance(y, Tensor) and all(map(is_scalar, parameters)):
        y = dense(y)
        formula = partial(formula, typical=_typical(y, family.averaged))
    rules = [rule for rule in family.rules if rule.fatal or is_data]
    if is_data and is_data[0]:
        rules += [rule._replace(holds=partial(_on_data, rule, is_data)) for rule in family.observed]
    return _Call((family.variate, *family.parameters), (y, *parameters), rules).sum(formula)


def _tail_domain(family: Family) -> Domain:
    """As in Stan, a continuous distribution function rejects a point beyond a fixed end of the support."""
    fixed = {(domain.low, domain.high): domain for domain in (NONNEGATIVE, PROBABILITY, ANGLE)}
    return INTEGER if family.discrete else fixed.get(family.support, NUMBER)  # type: ignore[arg-type]


def _parameter_rules(family: Family) -> list[Rule]:
    return [rule for rule in family.rules if rule.position > 0]


def _log_tail(family: Family, side: int, *values: Scalar | Tensor) -> Scalar:
    variate = family.variate._replace(domain=_tail_domain(family))
    call = _Call((variate, *family.parameters), values, _parameter_rules(family))
    return call.sum(lambda *element: family.tails_anywhere(*element)[side])


def _cdf(family: Family, *values: Scalar | Tensor) -> Scalar:
    return exp(_log_tail(family, 0, *values))


def _draws(family: Family, *values: Scalar | Tensor) -> Scalar | Tensor:
    call, draw = _Call(family.parameters, values, _parameter_rules(family), skipped=1), family.draw
    assert draw is not None
    if call.size is None:
        return draw(*call.element(0))
    result = empty(SCALAR, (call.size,), INT if family.discrete else REAL)
    loop(call.size, lambda index: result.__setitem__(index, draw(*call.element(index))))
    return result


def register(family: Family) -> None:
    variate, *parameters = (
        "ints" if given.domain.integer else "reals" for given in (family.variate, *family.parameters)
    )
    summed = f"{', '.join([variate, *parameters])} -> real"
    suffixes: dict[str, tuple[str, Callable[..., Scalar | Tensor]]]
    suffixes = {"lpmf" if family.discrete else "lpdf": (summed, partial(log_density, family))}
    if family.tails:
        suffixes["cdf"] = summed, partial(_cdf, family)
        suffixes["lcdf"] = summed, partial(_log_tail, family, 0)
        suffixes["lccdf"] = summed, partial(_log_tail, family, 1)
    if family.draw:
        suffixes["rng"] = f"{', '.join(parameters)} -> draws {variate[:-1]}", partial(_draws, family)
    for suffix, (signature, implementation) in suffixes.items():
        if suffix not in family.without:
            function(f"{family.name}_{suffix}", signature)(implementation)
