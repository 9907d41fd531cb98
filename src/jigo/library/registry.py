"""The one table of Stan's built-in functions, operators and distributions.

    @function("dot_product", "vectors, vectors -> real", "array[] real, array[] real -> real")
    def dot_product(x, y): ...

`signatures` describes the type language. A name may be registered many times. The signature that needs the fewest
promotions wins, and among equals the one registered first. Operators go under Stan's function names (`add`, `minus`,
`elt_multiply`, `logical_lt`...: see `jigo.syntax.operators`), and distributions under full names (`normal_lpdf`).
"""

from __future__ import annotations

import importlib
import importlib.util
import pkgutil
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cache, lru_cache
from typing import Any, NamedTuple, TypeVar

from jigo.library.effects import OTHER, Effect
from jigo.library.signatures import Signature, match_signature
from jigo.library.tensor import Tensor
from jigo.library.types import Type

_PACKAGES = ("jigo.library.functions", "jigo.library.distributions")

F = TypeVar("F", bound=Callable[..., Any])


class Overload(NamedTuple):
    signature: Signature
    implementation: Callable[..., Any]


class Resolution(NamedTuple):
    """The built-in that a call means."""

    name: str
    implementation: Callable[..., Any]
    result: Type
    arguments: tuple[Type, ...]  # after promotion
    data_only: tuple[int, ...] = ()  # positions, from 0, that must not depend on parameters


Factorise = Callable[[Tensor], tuple[Tensor, ...]]


@dataclass(frozen=True)
class PartOf:
    """The implementation of a function that gives one part of a matrix's factorisation."""

    factorise: Factorise
    position: int

    def __call__(self, matrix: Tensor) -> Tensor:
        return self.factorise(matrix)[self.position]


_table: dict[str, list[Overload]] = {}
_effects: dict[str, Effect] = {}


def function(name: str, *signatures: Signature, effect: Effect | None = None) -> Callable[[F], F]:
    """Register the decorated implementation under `name` for each signature, and leave it unchanged.

    `effect` says what the function does to dependence. It holds for all overloads, so one of them states it.
    """
    if effect:
        _effects[name] = effect

    def register(implementation: F) -> F:
        _table.setdefault(name, []).extend(Overload(signature, implementation) for signature in signatures)
        _resolve.cache_clear()
        return implementation

    return register


@cache
def _load() -> None:
    for package in _PACKAGES:
        if spec := importlib.util.find_spec(package):
            for module in pkgutil.iter_modules(spec.submodule_search_locations):
                importlib.import_module(f"{package}.{module.name}")


def names() -> list[str]:
    """Every built-in's name, sorted."""
    _load()
    return sorted(_table)


def overloads(name: str) -> Sequence[Overload]:
    """Everything registered under a name; empty if it is not a built-in."""
    _load()
    return _table.get(name, ())


def effect_of(name: str) -> Effect:
    _load()
    return _effects.get(name, OTHER)


def resolve(name: str, argument_types: Sequence[Type]) -> Resolution | None:
    """The overload that needs the fewest promotions, or None if the name is unknown or nothing fits."""
    _load()
    return _resolve(name, tuple(argument_types))


@lru_cache(maxsize=8192)
def _resolve(name: str, given: tuple[Type, ...]) -> Resolution | None:
    best, least = None, len(given) * 100 + 1
    for signature, implementation in _table.get(name, ()):
        match = match_signature(signature, given)
        if match is not None and match.cost < least:
            best, least = Resolution(name, implementation, match.result, match.arguments, match.data_only), match.cost
            if least == 0:
                break
    return best
