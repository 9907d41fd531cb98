"""Kernel expressions as Python code in which the operators that cannot be overloaded are calls."""

from __future__ import annotations

import ast
import functools
from collections.abc import Callable
from types import CodeType
from typing import Any

from jigo.compiler.ir.builder import current
from jigo.compiler.ir.nodes import BOOL, PURE, Region
from jigo.compiler.kernels.flow import merge
from jigo.compiler.kernels.values import (
    Scalar,
    Value,
    divide,
    is_scalar,
    known,
    lift,
    maximum,
    minimum,
    negate,
    real,
    select,
    to_int,
    truth,
)


def is_fixed(condition: object) -> bool:
    return not isinstance(condition, Value) or known(condition) is not None


def fixed_truth(condition: Scalar) -> bool:
    return bool(known(condition))


def choose(condition: Scalar, then: Callable[[], Any], otherwise: Callable[[], Any]) -> Any:
    """Like `branch`, but a choice between cheap, safe scalars computes both and needs no jump."""
    if is_fixed(condition):
        return then() if fixed_truth(condition) else otherwise()
    builder, test = current(), lift(condition, BOOL)
    outcomes: list[tuple[Region, Any]] = []
    for body in (then, otherwise):
        region: Region = []
        with builder.inside(region):
            outcomes.append((region, body()))
    (first, a), (second, b) = outcomes
    cheap = all(op.kind == "get" or (op.kind in PURE and op.kind != "apply") for op in first + second)
    if cheap and is_scalar(a) and is_scalar(b):
        builder.region.extend(first + second)
        return select(Value(test), a, b)
    builder.structure("if", test, first, second)
    return merge(outcomes)


def _truth(x: Scalar) -> Scalar:
    return fixed_truth(x) if is_fixed(x) else truth(x)


def _and(left: Scalar, right: Callable[[], Scalar]) -> Scalar:
    if is_fixed(left):
        return right() if fixed_truth(left) else left
    return choose(left, lambda: _truth(right()), lambda: False)


def _or(left: Scalar, right: Callable[[], Scalar]) -> Scalar:
    if is_fixed(left):
        return left if fixed_truth(left) else right()
    return choose(left, lambda: True, lambda: _truth(right()))


def _extreme(staged: Callable[[Any, Any], Any], plain: Callable[..., Any]) -> Callable[..., Any]:
    def pick(*args: Any, **named: Any) -> Any:
        return functools.reduce(staged, args) if any(isinstance(x, Value) for x in args) else plain(*args, **named)

    return pick


NAMES: dict[str, Callable[..., object]] = {
    "__and": _and,
    "__or": _or,
    "__not": lambda x: not fixed_truth(x) if is_fixed(x) else negate(x),
    "__choose": choose,
    "__divide": lambda a, b: a / b if isinstance(b, (int, float)) and b != 0 else divide(a, b),
    "__min": _extreme(minimum, min),
    "__max": _extreme(maximum, max),
    "__int": lambda x: to_int(x) if isinstance(x, Value) else int(x),
    "__float": lambda x: real(x) if isinstance(x, Value) else float(x),
}
_NO_ARGUMENTS = ast.arguments(posonlyargs=[], args=[], kwonlyargs=[], kw_defaults=[], defaults=[])


def _call(name: str, *args: ast.expr) -> ast.expr:
    return ast.Call(ast.Name(name, ast.Load()), list(args), [])


def _later(body: ast.expr) -> ast.expr:
    return ast.Lambda(_NO_ARGUMENTS, body)


def _chain(name: str, values: list[ast.expr]) -> ast.expr:
    return functools.reduce(lambda left, right: _call(name, left, _later(right)), values)


def _rewrite(node: Any, used: set[str]) -> Any:
    """A rewritten copy of the tree; the original may be in use on another thread."""
    if isinstance(node, list):
        return [_rewrite(item, used) for item in node]
    if not isinstance(node, ast.AST) or not node._fields:
        return node
    new: Any = type(node)(*[_rewrite(getattr(node, name, None), used) for name in node._fields])
    match new:
        case ast.Name():
            used.add(new.id)
        case ast.BoolOp():
            new = _chain("__and" if isinstance(new.op, ast.And) else "__or", new.values)
        case ast.UnaryOp(op=ast.Not()):
            new = _call("__not", new.operand)
        case ast.BinOp(op=ast.Div()):
            new = _call("__divide", new.left, new.right)
        case ast.IfExp():
            new = _call("__choose", new.test, _later(new.body), _later(new.orelse))
        case ast.Compare(ops=[_, _, *_]):
            sides = [new.left, *new.comparators]
            new = _chain("__and", [ast.Compare(sides[k], [op], [sides[k + 1]]) for k, op in enumerate(new.ops)])
        case ast.Call(func=ast.Name(id="min" | "max" | "int" | "float" as name)):
            new.func = ast.Name("__" + name, ast.Load())
    return ast.copy_location(new, node)


@functools.cache
def prepare(node: ast.expr, filename: str) -> tuple[CodeType, set[str]]:
    """The code of an expression, and the names that it uses."""
    used: set[str] = set()
    body = _rewrite(node, used)
    if hasattr(body, "ctx"):
        body.ctx = ast.Load()  # the target of an augmented assignment is read too
    return compile(ast.fix_missing_locations(ast.Expression(body)), filename, "eval"), used


@functools.cache
def binder(definition: ast.FunctionDef) -> ast.expr:
    """A lambda with a nested function's parameters, which gives them as a mapping."""
    arguments = _rewrite(definition.args, set())
    for node in ast.walk(arguments):
        if isinstance(node, ast.arg):
            node.annotation = None
    return ast.copy_location(ast.Lambda(arguments, _call("locals")), definition)
