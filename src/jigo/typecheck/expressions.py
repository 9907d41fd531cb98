"""The types of expressions."""

from __future__ import annotations

from jigo.library.types import INT, MATRIX, REAL, ROW_VECTOR, VECTOR, VOID, Type, array_of, common_type, tuple_of
from jigo.messages import typecheck as say
from jigo.syntax import tree
from jigo.syntax.tree import Expression
from jigo.typecheck.calls import refuse_unsupported, resolve_call
from jigo.typecheck.scope import Scope, a, promoted


def check_value(node: Expression, scope: Scope) -> Expression:
    """The typed form of an expression that must have a value."""
    match node:
        case tree.Variable():
            if (declaration := scope.variables.get(node.name)) is None:
                raise scope.undeclared(node)
            node.declaration, node.type = declaration, declaration.type
        case tree.IntLiteral():
            node.type = INT
        case tree.RealLiteral():
            node.type = REAL
        case tree.Call(name="if_else", arguments=[condition, then, otherwise]) if "if_else" not in scope.functions:
            choice = check_value(tree.Conditional(node.span, condition, then, otherwise), scope)
            return promoted(choice, choice.type.as_real)
        case tree.Call():
            check_arguments(node, scope)
            resolve_call(node, scope)
            if node.type == VOID:
                raise node.span.error(say.VOID_HAS_NO_VALUE(name=node.name))
        case tree.Index():
            node.type = _indexed(node, scope)
        case tree.TupleIndex():
            node.type = _member(node, scope)
        case tree.Logical():
            what = say.EACH_SIDE(operator=node.operator)
            node.left, node.right = check_scalar(node.left, scope, what), check_scalar(node.right, scope, what)
            node.type = INT
        case tree.Conditional():
            node.condition = check_scalar(node.condition, scope, say.A_CONDITION)
            if node.condition.type == REAL:
                test = tree.Call(node.condition.span, "logical_neq", [node.condition, _zero(node)], "!=")
                node.condition = resolve_call(test, scope)
            node.then, node.otherwise = _alike([node.then, node.otherwise], scope, say.BOTH_RESULTS)
            node.type = node.then.type
        case tree.ArrayLiteral():
            node.elements = _alike(node.elements, scope, say.ARRAY_ELEMENTS)
            node.type = array_of(node.elements[0].type)
        case tree.RowLiteral():
            node.type = _row(node, scope)
        case tree.TupleLiteral():
            node.elements = [check_value(element, scope) for element in node.elements]
            node.type = tuple_of(*(element.type for element in node.elements))
        case tree.Promote():
            return promoted(check_value(node.value, scope), node.type)
        case tree.TargetValue():
            scope.require("target", "target()", node.span)
            node.type = REAL
        case _:
            raise node.span.error(say.MISPLACED_STRING)
    return node


def check_arguments(call: tree.Call, scope: Scope) -> None:
    """Type a call's arguments, except for names of functions, whose types depend on the overload."""
    refuse_unsupported(call, scope)
    for place, argument in enumerate(call.arguments):
        if isinstance(argument, tree.Variable) and argument.name not in scope.variables and not call.operator:
            name = argument.name.replace("_lupdf", "_lpdf").replace("_lupmf", "_lpmf")
            if name in scope.functions:
                argument = call.arguments[place] = tree.FunctionReference(argument.span, name)
        if not isinstance(argument, tree.FunctionReference):
            call.arguments[place] = check_value(argument, scope)


def check_scalar(node: Expression, scope: Scope, what: str) -> Expression:
    node = check_value(node, scope)
    if not node.type.is_scalar:
        raise node.span.error(say.MUST_BE_SCALAR(what=what, type=a(node.type)))
    return node


def check_int(node: Expression, scope: Scope, what: str) -> Expression:
    node = check_value(node, scope)
    if node.type != INT:
        raise node.span.error(say.MUST_BE_INT(what=what, type=a(node.type)))
    return node


def _zero(node: Expression) -> Expression:
    return tree.RealLiteral(node.span, 0.0, type=REAL)


def _alike(nodes: list[Expression], scope: Scope, what: str) -> list[Expression]:
    """The expressions, promoted to one type."""
    nodes = [check_value(node, scope) for node in nodes]
    shared = nodes[0].type
    for node in nodes[1:]:
        if (wider := common_type(shared, node.type)) is None:
            raise node.span.error(say.MUST_BE_ALIKE(what=what, type=a(node.type), earlier=a(shared)))
        shared = wider
    return [promoted(node, shared) for node in nodes]


def _row(node: tree.RowLiteral, scope: Scope) -> Type:
    if not node.elements:
        return ROW_VECTOR
    node.elements = _alike(node.elements, scope, say.ROW_ELEMENTS)
    first = node.elements[0]
    if first.type == ROW_VECTOR:
        return MATRIX
    if not first.type.is_scalar:
        advice = say.TRANSPOSE_IT if first.type == VECTOR else say.WRITE_ARRAY
        raise first.span.error(say.BAD_ROW_ELEMENT(type=a(first.type), advice=advice))
    node.elements = [promoted(element, REAL) for element in node.elements]
    return ROW_VECTOR


def _member(node: tree.TupleIndex, scope: Scope) -> Type:
    node.base = check_value(node.base, scope)
    base: Type = node.base.type
    if base.base != "tuple" or base.rank:
        raise node.span.error(say.NOT_A_TUPLE(position=node.position, type=a(base)))
    if not 1 <= node.position <= len(base.elements):
        raise node.span.error(say.NO_SUCH_MEMBER(count=len(base.elements), position=node.position))
    return base.elements[node.position - 1]


def _indexed(node: tree.Index, scope: Scope) -> Type:
    node.base = check_value(node.base, scope)
    base: Type = node.base.type
    if len(node.indices) > base.ndim:
        wording = {0: say.TAKES_NO_INDEX, 1: say.TAKES_ONE_INDEX}.get(base.ndim, say.TAKES_FEWER_INDICES)
        raise node.span.error(wording(name=node.base.span.text, type=a(base), count=base.ndim))
    kept = [True] * base.ndim  # an int removes its dimension
    for place, index in enumerate(node.indices):
        if isinstance(index, tree.Slice):
            index.low = index.low and check_int(index.low, scope, say.RANGE_START)
            index.high = index.high and check_int(index.high, scope, say.RANGE_END)
            continue
        index = node.indices[place] = check_value(index, scope)
        if index.type not in (INT, array_of(INT)):
            raise index.span.error(say.BAD_INDEX(type=a(index.type)))
        kept[place] = index.type != INT
    inner = base.with_rank(0)
    if not all(own := kept[base.rank :]):
        inner = REAL if not any(own) else VECTOR if own[0] else ROW_VECTOR
    return array_of(inner, sum(kept[: base.rank]))
