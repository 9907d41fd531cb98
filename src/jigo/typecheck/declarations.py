"""The rules for declaring a variable."""

from __future__ import annotations

from jigo.library.types import DECLARED_BASES, Type, promotion_cost
from jigo.syntax import tree
from jigo.syntax.tree import Declaration, DeclaredType, Expression
from jigo.typecheck.expressions import check_int, check_value
from jigo.typecheck.scope import Scope, a, promoted


def type_of(declared: DeclaredType) -> Type:
    return Type(DECLARED_BASES[declared.name], declared.rank, tuple(map(type_of, declared.elements)))


def check_declaration(node: Declaration, scope: Scope) -> None:
    assert node.declared is not None
    node.type = type_of(node.declared)
    _check_type(node.declared, node, scope, 0)
    if node.value is not None:
        node.value = assignable(check_value(node.value, scope), node.type, f"'{node.name}'")
    scope.declare(node)


def assignable(value: Expression, wanted: Type, target: str) -> Expression:
    """A checked value as the type of what it is assigned to."""
    given: Type = value.type
    if promotion_cost(given, wanted) is not None:
        return promoted(value, wanted)
    advice = ""
    if given == wanted.as_real:
        advice = " A real does not turn into an int by itself: declare a real, or use to_int on data."
    elif {given, wanted} == {Type("vector"), Type("row_vector")}:
        advice = " Transpose it with '."
    elif given.is_scalar and wanted.is_numeric and wanted.ndim:
        advice = f" Fill it with rep_{'array' if wanted.rank else wanted.base}."
    elif given.is_numeric and wanted.is_numeric and given.ndim == wanted.ndim and wanted.base != "int":
        converter = f"to_array_{wanted.rank}d" if wanted.rank else f"to_{wanted.base}"
        advice = f" Convert it with {converter}." if wanted.ndim <= 2 and wanted.rank in (0, wanted.ndim) else ""
    raise value.span.error(f"{target} is {a(wanted)}, but this is {a(given)}.{advice}")


def _check_type(declared: DeclaredType, node: Declaration, scope: Scope, outer_rank: int) -> None:
    if declared.name == "int" and node.origin in ("parameters", "transformed parameters"):
        advice = "Sum a discrete parameter out of the model" if node.origin == "parameters" else "Put it in braces"
        raise node.span.error(f"The {node.origin} block cannot declare an int. {advice}, or declare a real.")
    base = DECLARED_BASES[declared.name]
    if node.origin == "local" and (declared.name != base or any(getattr(declared, name) for name in tree.LIMITS)):
        raise declared.span.error(f"A local variable cannot have constraints. Declare '{node.name}' as a plain {base}.")
    for sizes in (declared.dimensions, declared.sizes):
        sizes[:] = [check_int(size, scope, "A size") for size in sizes]
        if node.origin != "local":
            _require_fixed(sizes, node)
    whole = type_of(declared)
    for name in tree.LIMITS:
        if limit := getattr(declared, name):
            limit = check_value(limit, scope)
            shapes = dict.fromkeys((whole.scalar, whole, whole.with_rank(whole.rank + outer_rank)))
            wanted = next((shape for shape in shapes if promotion_cost(limit.type, shape) is not None), None)
            if wanted is None:
                what = f"{name} bound" if name in ("lower", "upper") else name
                allowed = " or ".join(map(a, shapes))
                raise limit.span.error(f"The {what} of '{node.name}' must be {allowed}, but this is {a(limit.type)}.")
            setattr(declared, name, promoted(limit, wanted))
    for member in declared.elements:
        _check_type(member, node, scope, outer_rank + declared.rank)


def _require_fixed(sizes: list[Expression], node: Declaration) -> None:
    """A block's variable has the same size in every draw."""
    for part in tree.walk(*sizes):
        varies = isinstance(part, tree.Variable) and part.declaration.origin not in tree.DATA_BLOCKS
        is_impure = isinstance(part, tree.Call) and part.name.endswith(("_rng", "_lp"))
        if varies or is_impure or isinstance(part, tree.TargetValue):
            raise part.span.error(
                f"The size of '{node.name}' can depend only on data. Compute it in the transformed data block first."
            )
