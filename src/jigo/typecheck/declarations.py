"""The rules for declaring a variable."""

from __future__ import annotations

from jigo.library.types import DECLARED_BASES, Type, promotion_cost
from jigo.messages import integers
from jigo.messages import typecheck as say
from jigo.messages.text import joined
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
        advice = say.REAL_IS_NOT_INT
    elif {given, wanted} == {Type("vector"), Type("row_vector")}:
        advice = say.TRANSPOSE_VALUE
    elif given.is_scalar and wanted.is_numeric and wanted.ndim:
        advice = say.FILL_IT(container="array" if wanted.rank else wanted.base)
    elif given.is_numeric and wanted.is_numeric and given.ndim == wanted.ndim and wanted.base != "int":
        converter = f"to_array_{wanted.rank}d" if wanted.rank else f"to_{wanted.base}"
        advice = say.CONVERT_IT(converter=converter) if wanted.ndim <= 2 and wanted.rank in (0, wanted.ndim) else ""
    raise value.span.error(say.WRONG_TYPE_ASSIGNED(target=target, wanted=a(wanted), given=a(given), advice=advice))


def _check_type(declared: DeclaredType, node: Declaration, scope: Scope, outer_rank: int) -> None:
    if declared.name == "int" and node.origin == "transformed parameters" and not _has_integer_parameter(scope):
        raise node.span.error(say.INT_TRANSFORMED_PARAMETER)
    base = DECLARED_BASES[declared.name]
    if node.origin == "local" and (declared.name != base or any(getattr(declared, name) for name in tree.LIMITS)):
        raise declared.span.error(say.CONSTRAINED_LOCAL(name=node.name, type=base))
    for sizes in (declared.dimensions, declared.sizes):
        sizes[:] = [check_int(size, scope, say.A_SIZE) for size in sizes]
        if node.origin != "local":
            _require_fixed(sizes, node)
    whole = type_of(declared)
    for name in tree.LIMITS:
        if limit := getattr(declared, name):
            limit = check_value(limit, scope)
            shapes = dict.fromkeys((whole.scalar, whole, whole.with_rank(whole.rank + outer_rank)))
            wanted = next((shape for shape in shapes if promotion_cost(limit.type, shape) is not None), None)
            if wanted is None:
                what = say.BOUND(end=name) if name in ("lower", "upper") else name
                allowed = joined(map(a, shapes), say.OR)
                raise limit.span.error(
                    say.BAD_LIMIT_TYPE(limit=what, name=node.name, allowed=allowed, given=a(limit.type))
                )
            setattr(declared, name, promoted(limit, wanted))
    for member in declared.elements:
        _check_type(member, node, scope, outer_rank + declared.rank)
    if declared.name == "int" and node.origin == "parameters":
        _require_finite(declared, node)


def _has_integer_parameter(scope: Scope) -> bool:
    return any(known.origin == "parameters" and known.type.base == "int" for known in scope.variables.values())


def _require_finite(declared: DeclaredType, node: Declaration) -> None:
    """The values of an integer parameter must be a list that the data fixes."""
    if declared is not node.declared:
        raise node.span.error(integers.IN_TUPLE(name=node.name))
    if declared.lower is None or declared.upper is None:
        raise node.span.error(integers.NEEDS_BOUNDS(name=node.name))
    for part in tree.walk(declared.lower, declared.upper):
        if isinstance(part, tree.Variable) and part.declaration.origin not in tree.DATA_BLOCKS:
            raise part.span.error(integers.BOUND_VARIES(name=node.name))


def _require_fixed(sizes: list[Expression], node: Declaration) -> None:
    """A block's variable has the same size in every draw."""
    for part in tree.walk(*sizes):
        varies = isinstance(part, tree.Variable) and part.declaration.origin not in tree.DATA_BLOCKS
        is_impure = isinstance(part, tree.Call) and part.name.endswith(("_rng", "_lp"))
        if varies or is_impure or isinstance(part, tree.TargetValue):
            raise part.span.error(say.SIZE_NOT_DATA(name=node.name))
