"""One function for each rule of `stan.lark`: it takes the rule's span and children, and makes the node."""

from __future__ import annotations

import difflib
from typing import Any, NamedTuple

from jigo.messages import syntax as say
from jigo.messages.errors import LimitError, UnsupportedError
from jigo.syntax import tree
from jigo.syntax.lexer import COMPLEX_TYPES, TYPE_SIZES, Token
from jigo.syntax.limits import MAX_DIMENSIONS, check_nesting
from jigo.syntax.operators import BINARY, PREFIX
from jigo.syntax.tree import DeclaredType, Expression, Slice, Span, Statement

_BOUNDED = ("int", *tree.PLAIN_TYPES)
_MESSAGES = ("print", "reject", "fatal_error")
_LONGEST_CHAIN = 24  # terms of a sum; a longer one is added up in groups, which keeps the tree shallow

Indices = list[Expression | Slice]
# A rule for a statement makes a list, which may be empty or hold several declarations, or a function.
Statements = list[Any]


class _Type(NamedTuple):
    """A type as written, before it is known whether it should have sizes."""

    span: Span
    name: str
    bounds: dict[str, Expression]
    brackets: Indices | None = None
    dimensions: Indices | None = None
    members: tuple[_Type, ...] = ()


def only(span: Span, marker: Token, expression: Expression) -> Expression:
    return expression


def program(span: Span, *sections: tuple[str, Span, Statements]) -> tree.Program:
    result, last = tree.Program(span), -1
    for name, place, contents in sections:
        position = tree.BLOCKS.index(name)
        if position == last:
            raise place.error(say.REPEATED_BLOCK(block=name))
        if position < last:
            raise place.error(say.BLOCK_ORDER(block=name, later=tree.BLOCKS[last]))
        last = position
        result.block(name).extend(contents)
    return result


def section(span: Span, *parts: Any) -> tuple[str, Span, Statements]:
    words = [part for part in parts if isinstance(part, Token)]
    name, place = " ".join(word.text for word in words), words[0].span.to(words[-1].span)
    if name not in tree.BLOCKS:
        close = difflib.get_close_matches(name.lower()[:40], tree.BLOCKS, 1)
        advice = say.WRITE_BLOCK(block=close[0]) if close else say.THE_BLOCKS(blocks=", ".join(tree.BLOCKS))
        raise place.error(say.NO_SUCH_BLOCK(name=name, advice=advice))
    contents = [item for statements in parts[len(words) :] for item in statements]
    if name == "functions":
        for item in contents:
            if not isinstance(item, tree.FunctionDefinition):
                raise item.span.error(say.ONLY_FUNCTIONS)
        return name, place, contents
    for item in _without_functions(contents):
        if isinstance(item, tree.Declaration):
            item.origin = "local" if name == "model" else name
        if name in ("data", "parameters"):
            if not isinstance(item, tree.Declaration):
                home = "model" if isinstance(item, tree.Tilde | tree.Increment) else f"transformed {name}"
                raise item.span.error(say.ONLY_DECLARATIONS(block=name, home=home))
            if item.value is not None:
                raise item.value.span.error(say.CANNOT_BE_GIVEN_VALUE(block=name))
    return name, place, contents


def _without_functions(statements: Statements) -> Statements:
    for item in statements:
        if isinstance(item, tree.FunctionDefinition):
            raise item.span.error(say.MISPLACED_FUNCTION)
    return statements


def _body(span: Span, statements: Statements) -> Statement:
    """The one statement that a loop or a branch governs."""
    if statements and isinstance(statements[0], tree.Declaration):
        return tree.Block(statements[0].span, statements)
    return _without_functions(statements)[0] if statements else tree.Block(span, [])


# Types


def element(span: Span, name: Token, *parts: Any) -> _Type:
    if name.text in COMPLEX_TYPES:
        raise name.span.error(say.NO_COMPLEX, UnsupportedError)
    limits = next((part for part in parts if isinstance(part, dict)), {})
    if limits and name.text not in _BOUNDED:
        raise span.error(say.TYPE_TAKES_NO_BOUNDS(type=name.text))
    if name.text == "int" and limits.keys() & {"offset", "multiplier"}:
        raise span.error(say.INT_TAKES_NO_OFFSET)
    return _Type(span, name.text, limits, next((part for part in parts if isinstance(part, list)), None))


def tuple_type(span: Span, *members: _Type) -> _Type:
    return _Type(span, "tuple", {}, members=members)


def member(span: Span, *parts: Any) -> _Type:
    if len(parts) == 2:
        raise parts[0].span.error(say.DATA_BEFORE_MEMBER)
    return parts[0]


def array_type(span: Span, dimensions: Indices, inner: _Type) -> _Type:
    return inner._replace(span=span, dimensions=dimensions)


def bound(span: Span, name: Token, value: Expression) -> tuple[Token, Expression]:
    if name.text not in ("lower", "upper", "offset", "multiplier"):
        raise name.span.error(say.NO_SUCH_BOUND(name=name.text))
    return name, value


def bounds(span: Span, *pairs: tuple[Token, Expression]) -> dict[str, Expression]:
    found = {name.text: value for name, value in pairs}
    if len(found) < len(pairs):
        raise span.error(say.REPEATED_BOUND)
    if found.keys() & {"lower", "upper"} and found.keys() & {"offset", "multiplier"}:
        raise span.error(say.BOUNDS_WITH_OFFSET)
    return found


def _sizes(written: Indices | None, span: Span) -> list[Expression]:
    if any(isinstance(size, Slice) for size in written or ()):
        raise span.error(say.SIZE_MISSING)
    return [size for size in written or () if isinstance(size, Expression)]


def _rank(dimensions: Indices | list[Expression], span: Span) -> int:
    if len(dimensions) > MAX_DIMENSIONS:
        raise span.error(say.TOO_MANY_DIMENSIONS(limit=MAX_DIMENSIONS), LimitError)
    return len(dimensions)


def _sized(written: _Type, depth: int = 0) -> DeclaredType:
    span, name = written.span, written.name
    if name == "void":
        raise span.error(say.VOID_VARIABLE)
    dimensions, sizes = _sizes(written.dimensions, span), _sizes(written.brackets, span)
    counts = TYPE_SIZES.get(name, (0,))
    if len(sizes) not in counts:
        if counts == (0,):
            raise span.error(say.TAKES_NO_SIZE(type=name, sizes=_listed(sizes)))
        raise span.error(say.TAKES_ONE_SIZE(type=name) if counts[-1] == 1 else say.TAKES_TWO_SIZES(type=name))
    members = [_sized(inner, _deeper(depth, span)) for inner in written.members]
    return DeclaredType(span, name, _rank(dimensions, span), dimensions, sizes, elements=members, **written.bounds)


def _unsized(written: _Type, depth: int = 0) -> DeclaredType:
    span, name = written.span, written.name
    if written.bounds or name not in (*_BOUNDED, "tuple"):
        raise span.error(say.CONSTRAINED_ARGUMENT)
    dimensions = [*(written.dimensions or ()), *(written.brackets or ())]
    if any(not isinstance(size, Slice) or size.low or size.high for size in dimensions):
        raise span.error(say.SIZED_ARGUMENT)
    members = [_unsized(inner, _deeper(depth, span)) for inner in written.members]
    return DeclaredType(span, name, _rank(dimensions, span), elements=members)


def _deeper(depth: int, span: Span) -> int:
    if depth >= MAX_DIMENSIONS:
        raise span.error(say.TUPLES_TOO_DEEP(limit=MAX_DIMENSIONS), LimitError)
    return depth + 1


def _listed(expressions: list[Expression]) -> str:
    return ", ".join(expression.span.text for expression in expressions)


def _copy(node: tree.N) -> tree.N:
    check_nesting(node)
    return tree.clone(node)


# Statements


def declarator(span: Span, name: Token, *parts: Any) -> tuple[Token, Indices | None, Expression | None]:
    dimensions = next((part for part in parts if isinstance(part, list)), None)
    return name, dimensions, next((part for part in parts if isinstance(part, Expression)), None)


def declarations(span: Span, written: _Type, *declarators: Any) -> Statements:
    found: list[tree.Declaration] = []
    for name, dimensions, value in declarators:
        if dimensions and written.dimensions:
            raise span.error(say.DIMENSIONS_TWICE(name=name.text))
        declared = _sized(written._replace(dimensions=dimensions or written.dimensions))
        found.append(tree.Declaration(span, name.text, _copy(declared) if found else declared, value))
    return found


def argument(span: Span, *parts: Any) -> tree.Declaration:
    *marks, written, name = parts
    return tree.Declaration(span, name.text, _unsized(written), origin="argument", data_only=bool(marks))


def function(span: Span, written: _Type, name: Token, *parts: Any) -> Statements:
    *arguments, statements = parts
    is_void = written.name == "void" and not (written.dimensions or written.brackets)
    body = _body(span, statements) if statements else None
    return [tree.FunctionDefinition(span, name.text, None if is_void else _unsized(written), arguments, body)]


def assign(span: Span, target: Expression, *parts: Any) -> Statements:
    *marks, value = parts
    if not marks:
        return [tree.Assign(span, target, value)]
    symbol = marks[0].text[:-1]
    combined = tree.Call(target.span.to(value.span), BINARY[symbol][0], [_copy(target), value], symbol)
    return [tree.Assign(span, target, combined, symbol)]


def increment(span: Span, target: Token, mark: Token, value: Expression) -> Statements:
    if mark.text != "+=":
        raise mark.span.error(say.TARGET_ONLY_ADDED_TO)
    return [tree.Increment(span, value)]


def truncation(span: Span, ends: Indices) -> tree.Truncation:
    if len(ends) != 2 or any(isinstance(end, Slice) and end.span.text for end in ends):
        raise span.error(say.TRUNCATION_FORM)
    lower, upper = (end if isinstance(end, Expression) else None for end in ends)
    return tree.Truncation(span, lower, upper)


def tilde(span: Span, variate: Expression, family: Token, *parts: Any) -> Statements:
    cut = parts[-1] if parts and isinstance(parts[-1], tree.Truncation) else None
    density = tree.Call(span, family.text, [variate, *(parts[:-1] if cut else parts)], has_bar=True)
    return [tree.Tilde(span, family.text, density, cut if cut and (cut.lower or cut.upper) else None)]


def call_statement(span: Span, called: Expression) -> Statements:
    if not isinstance(called, tree.Call) or called.operator:
        raise span.error(say.UNUSED_VALUE)
    if called.name in _MESSAGES:
        if not called.arguments or called.has_bar:
            raise span.error(say.MESSAGE_FORM(name=called.name))
        return [tree.Message(span, called.name, called.arguments)]
    if called.name == "increment_log_prob" and len(called.arguments) == 1:
        return [tree.Increment(span, called.arguments[0])]
    return [tree.CallStatement(span, called)]


def profile(span: Span, head: Expression, body: Statements) -> Statements:
    match head:
        case tree.Call(name="profile", arguments=[tree.StringLiteral()]):
            return body
        case tree.Call(name="profile"):
            raise head.span.error(say.PROFILE_FORM)
        case tree.Call(name="elif" | "elseif" | "elsif"):
            raise head.span.error(say.WRITE_ELSE_IF)
        case tree.Variable(name=name) if name in tree.BLOCKS:
            raise head.span.error(say.BRACE_MISSING_BEFORE(block=name))
    raise head.span.error(say.BEFORE_BRACE)


def block(span: Span, *parts: Statements) -> Statements:
    return [tree.Block(span, _without_functions([item for statements in parts for item in statements]))]


def branch(span: Span, condition: Expression, then: Statements, otherwise: Statements | None = None) -> Statements:
    return [tree.If(span, condition, _body(span, then), _body(span, otherwise) if otherwise else None)]


def while_loop(span: Span, condition: Expression, body: Statements) -> Statements:
    return [tree.While(span, condition, _body(span, body))]


def for_loop(span: Span, name: Token, *parts: Any) -> Statements:
    counter, body = tree.Declaration(name.span, name.text, None, origin="loop"), _body(span, parts[-1])
    if len(parts) == 2:
        return [tree.ForEach(span, counter, parts[0], body)]
    return [tree.For(span, counter, parts[0], parts[1], body)]


def return_statement(span: Span, value: Expression | None = None) -> Statements:
    return [tree.Return(span, value)]


def jump(span: Span, word: Token) -> Statements:
    return [tree.Break(span) if word.text == "break" else tree.Continue(span)]


def nothing(span: Span) -> Statements:
    return []


# Expressions


def indices(span: Span, *parts: Expression | Slice) -> Indices:
    return list(parts)


def slice_between(span: Span, low: Expression, high: Expression) -> Slice:
    return Slice(span, low, high)


def slice_from(span: Span, low: Expression) -> Slice:
    return Slice(span, low, None)


def slice_to(span: Span, high: Expression) -> Slice:
    return Slice(span, None, high)


def slice_all(span: Span) -> Slice:
    return Slice(span, None, None)


def chain(span: Span, left: Expression, *rest: Any) -> Expression:
    for mark, right in zip(rest[::2], rest[1::2], strict=True):
        place, name = left.span.to(right.span), BINARY[mark.text][0]
        left = tree.Call(place, name, [left, right], mark.text) if name else tree.Logical(place, mark.text, left, right)
    return left


def long_sum(span: Span, *parts: Any) -> Expression:
    step = 2 * _LONGEST_CHAIN
    if len(parts) < step:
        return chain(span, *parts)
    groups: list[Any] = [chain(span, *parts[: step - 1])]
    for start in range(step - 1, len(parts), step):
        sign, first, *rest = parts[start : start + step]
        if sign.text == "-":
            first = prefix(sign.span.to(first.span), sign, first)
        groups += [sign._replace(text="+"), chain(span, first, *rest)]
    return long_sum(span, *groups)


def prefix(span: Span, mark: Token, operand: Expression) -> Expression:
    return tree.Call(span, PREFIX[mark.text], [operand], mark.text)


def transposed(span: Span, operand: Expression) -> Expression:
    return tree.Call(span, "transpose", [operand], "'")


def tuple_index(span: Span, base: Expression, digits: Token) -> Expression:
    return tree.TupleIndex(span, base, _integer(digits.text[1:], digits.span))


def variable(span: Span, name: Token) -> Expression:
    return tree.Variable(span, name.text)


def _integer(digits: str, span: Span) -> int:
    digits = digits.lstrip("0") or "0"
    if len(digits) > 19 or int(digits) >= 2**63:
        raise span.error(say.INT_TOO_LARGE)
    return int(digits)


def number(span: Span, token: Token) -> Expression:
    text = token.text.replace("_", "")
    if text.isdigit():
        return tree.IntLiteral(span, _integer(text, span))
    if float(text) == float("inf"):
        raise span.error(say.REAL_TOO_LARGE)
    return tree.RealLiteral(span, float(text))


def string(span: Span, token: Token) -> Expression:
    return tree.StringLiteral(span, token.text[1:-1])


def target_value(span: Span, word: Token) -> Expression:
    return tree.TargetValue(span)


def call(span: Span, name: Token, *arguments: Expression) -> Expression:
    if name.text == "get_lp" and not arguments:
        return tree.TargetValue(span)
    return tree.Call(span, name.text, list(arguments))


def conditional_call(span: Span, name: Token, *arguments: Expression) -> Expression:
    return tree.Call(span, name.text, list(arguments), has_bar=True)


def parenthesised(span: Span, *elements: Expression) -> Expression:
    if len(elements) > 1:
        return tree.TupleLiteral(span, list(elements))
    elements[0].span = span
    return elements[0]


def single_tuple(span: Span, only_member: Expression) -> Expression:
    return tree.TupleLiteral(span, [only_member])


def array_literal(span: Span, *elements: Expression) -> Expression:
    return tree.ArrayLiteral(span, list(elements))


def row_literal(span: Span, *elements: Expression) -> Expression:
    return tree.RowLiteral(span, list(elements))


conditional = tree.Conditional
indexed = tree.Index
