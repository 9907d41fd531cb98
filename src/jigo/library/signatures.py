"""The small language in which built-ins state their types.

A signature is `"argument, argument -> result"`, or `"-> real"` for no arguments. It matches classes of types and is
never expanded. Where a pattern wants reals, ints match at the cost of a promotion, and arrive as reals.

Arguments:

    int  real  vector  row_vector  matrix
    array[] X   array[,] X      an array of exactly that rank
    array[?] X                  X, or a one-dimensional array of X
    array[+] X   array[*] X     an array of rank 1 or more; of rank 0 or more
    X | Y                       either; it binds loosest, so write array[] (X | Y)
    tuple(X, Y)
    data X                      X, and the checker requires that it does not depend on parameters
    reals                       real | vector | row_vector | array[] real
    ints                        int | array[] int
    vectors                     vector | row_vector  (Stan's manual also means arrays: write array[?] vectors)
    numeric                     array[*] (real | vector | row_vector | matrix)
    integers                    array[*] int
    any                         any value, as it is
    T  U  V                     any value; all uses of a letter are promoted to one type, as in "array[] T, T"

Results:

    a plain type, tuple(...), void, or a type made from T, as in array[] T
    $1  $2                      the type of that argument, after promotion; array[] $1 works too
    elementwise                 reals, in the shape of the container arguments, which must agree; scalars broadcast,
                                and an int array may stand beside a vector or matrix of as many dimensions
    elementwise int             the same with ints, for scalars and arrays
    draws X                     X if every argument is a scalar, and otherwise array[] X

Examples:

    exp           "numeric -> $1"
    pow           "numeric, numeric -> elementwise"
    abs           "integers -> $1", "numeric -> $1"
    normal_lpdf   "reals, reals, reals -> real"
    poisson_rng   "reals -> draws int"
    head          "vectors | array[+] any, int -> $1"
    append_array  "array[] T, array[] T -> array[] T"
    qr_thin       "matrix -> tuple(matrix, matrix)"

A signature may instead be a Python function, for variadic and higher-order built-ins. It takes the tuple of argument
types and returns None for no match, the result type, or `(result type, promoted argument types)`. A user function
passed as an argument has a Type whose `base` is "function", with `elements` and `returns`. The function's docstring, if
any, is shown to a user whose call does not match.
"""

from __future__ import annotations

import re
from collections.abc import Callable, Sequence
from functools import cache
from typing import Any, NamedTuple

from jigo.library.types import INT, Type, array_of, common_type, promotion_cost, total_promotion_cost, tuple_of

Signature = str | Callable[[tuple[Type, ...]], Any]

_CLASSES = {
    "reals": "real | vector | row_vector | array[] real",
    "ints": "int | array[] int",
    "vectors": "vector | row_vector",
    "numeric": "array[*] (real | vector | row_vector | matrix)",
    "integers": "array[*] int",
}
_PLAIN = ("int", "real", "vector", "row_vector", "matrix", "void")
_RANKS = {"?": (0, 1), "+": (1, 64), "*": (0, 64)}


class Match(NamedTuple):
    cost: int
    result: Type
    arguments: tuple[Type, ...]
    data_only: tuple[int, ...] = ()


class _Pattern(NamedTuple):
    kind: str
    parts: tuple[_Pattern, ...] = ()
    value: Any = None


class _Reader:
    """Recursive descent over the words of one signature."""

    def __init__(self, text: str) -> None:
        self.text = text
        self.words = ["", *reversed(re.findall(r"array\[[^\]]*\]|->|\$?\w+|\S", text))]

    def take(self, word: str) -> bool:
        return self.words[-1] == word and self.words.pop() == word

    def patterns(self, closer: str) -> tuple[_Pattern, ...]:
        found = []
        while not self.take(closer):
            found.append(self.pattern())
            self.take(",")
        return tuple(found)

    def pattern(self) -> _Pattern:
        if self.take("data"):
            return _Pattern("data", (self.pattern(),))
        options = [self.atom()]
        while self.take("|"):
            options.append(self.atom())
        return options[0] if len(options) == 1 else _Pattern("either", tuple(options))

    def atom(self) -> _Pattern:
        word = self.words.pop()
        if word in _PLAIN:
            return _Pattern("plain", value=Type(word))
        if word in _CLASSES:
            return _class(word)
        if word.startswith("array["):
            inside = word[6:-1].replace(" ", "")
            return _Pattern("array", (self.atom(),), _RANKS.get(inside, (len(inside) + 1,) * 2))
        if word == "(":
            return self.patterns(")")[0]
        if word == "tuple" and self.take("("):
            return _Pattern("tuple", self.patterns(")"))
        if word == "any":
            return _Pattern("any")
        if word in ("T", "U", "V"):
            return _Pattern("variable", value=word)
        if word.startswith("$"):
            return _Pattern("argument", value=int(word[1:]) - 1)
        if word == "elementwise":
            return _Pattern("elementwise", value="int" if self.take("int") else "real")
        if word == "draws":
            return _Pattern("draws", (self.atom(),))
        raise ValueError(f"Cannot read {word!r} in the signature {self.text!r}.")


@cache
def _class(name: str) -> _Pattern:
    return _Reader(_CLASSES[name]).pattern()


@cache
def read_signature(text: str) -> tuple[tuple[_Pattern, ...], _Pattern]:
    """The argument patterns and the result pattern. Raises ValueError for a malformed signature."""
    reader = _Reader(text)
    arguments, result = reader.patterns("->"), reader.pattern()
    if len(reader.words) != 1:
        raise ValueError(f"Cannot read the end of the signature {text!r}.")
    return arguments, result


def _fit(pattern: _Pattern, given: Type, variables: dict[str, Type]) -> Type | None:
    """The type to which `given` must be promoted to match; type variables widen on the way."""
    match pattern.kind:
        case "plain":
            return pattern.value if promotion_cost(given, pattern.value) is not None else None
        case "data":
            return _fit(pattern.parts[0], given, variables)
        case "either":
            fits = [fit for part in pattern.parts if (fit := _fit(part, given, variables)) is not None]
            return given if given in fits else fits[0] if fits else None
        case "array":
            least, most = pattern.value
            for rank in range(min(most, given.rank), least - 1, -1):
                if (inner := _fit(pattern.parts[0], given.with_rank(given.rank - rank), variables)) is not None:
                    return array_of(inner, rank)
        case "tuple" if given.base == "tuple" and not given.rank and len(given.elements) == len(pattern.parts):
            members = [
                _fit(part, member, variables) for part, member in zip(pattern.parts, given.elements, strict=True)
            ]
            return None if None in members else tuple_of(*(member for member in members if member is not None))
        case "any" if given.base != "function":
            return given
        case "variable" if given.base != "function":
            if (joined := common_type(variables.get(pattern.value, given), given)) is not None:
                variables[pattern.value] = joined
            return joined
    return None


def _elementwise(given: Sequence[Type], cell: str) -> Type | None:
    containers = [kind for kind in given if not kind.is_scalar]
    if not containers:
        return Type(cell)
    shape = next((kind for kind in containers if kind.base != "int"), containers[0])
    if any(kind != shape and not (kind.base == "int" and kind.ndim == shape.ndim) for kind in containers):
        return None
    return array_of(INT, shape.ndim) if cell == "int" else shape.as_real


def _result(pattern: _Pattern, given: Sequence[Type], promoted: Sequence[Type], variables: dict[str, Type]) -> Any:
    parts = [_result(part, given, promoted, variables) for part in pattern.parts]
    match pattern.kind:
        case "plain":
            return pattern.value
        case "variable":
            return variables[pattern.value]
        case "argument":
            return promoted[pattern.value]
        case "array":
            return array_of(parts[0], pattern.value[0])
        case "tuple":
            return tuple_of(*parts)
        case "elementwise":
            return _elementwise(given, pattern.value)
        case "draws":
            return parts[0] if all(kind.is_scalar for kind in given) else array_of(parts[0])
    raise ValueError(f"A result cannot be a class of types ({pattern.kind}).")


def match_signature(signature: Signature, given: tuple[Type, ...]) -> Match | None:
    """How a call with these argument types fits the signature, or None if it does not."""
    if not isinstance(signature, str):
        answer = signature(given)
        if answer is None:
            return None
        returned, wanted = (answer, given) if isinstance(answer, Type) else answer
        cost = total_promotion_cost(given, wanted)
        return None if cost is None else Match(cost, returned, tuple(wanted))
    patterns, result_pattern = read_signature(signature)
    if len(patterns) != len(given):
        return None
    variables: dict[str, Type] = {}
    promoted: list[Type] = []
    # A second pass promotes the earlier uses of a type variable that a later use widened.
    for _ in range(2):
        promoted = []
        for pattern, kind in zip(patterns, given, strict=True):
            if (fit := _fit(pattern, kind, variables)) is None:
                return None
            promoted.append(fit)
        if not variables:
            break
    result = _result(result_pattern, given, promoted, variables)
    if result is None:
        return None
    data_only = tuple(position for position, pattern in enumerate(patterns) if pattern.kind == "data")
    return Match(total_promotion_cost(given, promoted) or 0, result, tuple(promoted), data_only)
