"""A syntax tree back to Stan text, in today's syntax."""

from __future__ import annotations

import math
from collections.abc import Iterable
from textwrap import indent

from jigo.syntax import tree
from jigo.syntax.operators import BINARY, CONDITIONAL_PRECEDENCE, POSTFIX_PRECEDENCE, PREFIX_PRECEDENCE

_SUM_PRECEDENCE = BINARY["+"][1]


def unparse(node: tree.Node) -> str:
    """The text of a program, function, statement, type or expression, checked or not."""
    match node:
        case tree.Program():
            return "".join(f"{name} {_braces(node.block(name))}\n" for name in tree.BLOCKS if node.block(name))
        case tree.FunctionDefinition(name=name, returns=returns, arguments=arguments, body=body):
            head = f"{_type(returns) if returns else 'void'} {name}({', '.join(map(_declaration, arguments))})"
            return f"{head} {_body(body)}" if body else f"{head};"
        case tree.Statement():
            return _statement(node)
        case tree.DeclaredType():
            return _type(node)
    return _expression(node)


def _braces(nodes: list[tree.Node] | list[tree.Statement]) -> str:
    return "{\n" + "".join(indent(unparse(node), "  ") + "\n" for node in nodes) + "}"


def _body(statement: tree.Statement) -> str:
    return _braces(statement.statements if isinstance(statement, tree.Block) else [statement])


def _listed(nodes: Iterable[tree.Node | None]) -> str:
    return ", ".join(unparse(node) if node else "" for node in nodes)


def _members(nodes: list[tree.Expression] | list[tree.DeclaredType]) -> str:
    return f"({_listed(nodes)}{',' * (len(nodes) == 1)})"


def _type(declared: tree.DeclaredType) -> str:
    text = declared.name + (_members(declared.elements) if declared.elements else "")
    limits = {name: getattr(declared, name) for name in ("lower", "upper", "offset", "multiplier")}
    if given := [f"{name}={_expression(value, _SUM_PRECEDENCE)}" for name, value in limits.items() if value]:
        text += f"<{', '.join(given)}>"
    if declared.sizes:
        text += f"[{_listed(declared.sizes)}]"
    return f"array[{_listed(declared.dimensions) or ',' * (declared.rank - 1)}] {text}" if declared.rank else text


def _declaration(node: tree.Declaration) -> str:
    text = f"{'data ' * node.data_only}{_type(node.declared)} {node.name}" if node.declared else node.name
    return f"{text} = {unparse(node.value)}" if node.value else text


def _statement(node: tree.Statement) -> str:
    match node:
        case tree.Declaration():
            return f"{_declaration(node)};"
        case tree.Assign(value=tree.Call(arguments=[_, change]), operator=str(operator)):
            return f"{unparse(node.target)} {operator}= {unparse(change)};"
        case tree.Assign():
            return f"{unparse(node.target)} = {unparse(node.value)};"
        case tree.Tilde(truncation=cut):
            variate, *arguments = node.density.arguments
            ends = f" T[{_listed([cut.lower, cut.upper])}]" if cut else ""
            return f"{unparse(variate)} ~ {node.family}({_listed(arguments)}){ends};"
        case tree.Increment():
            return f"{'jacobian' if node.jacobian else 'target'} += {unparse(node.value)};"
        case tree.CallStatement():
            return f"{unparse(node.call)};"
        case tree.If(otherwise=otherwise):
            text = f"if ({unparse(node.condition)}) {_body(node.then)}"
            if otherwise is None:
                return text
            return f"{text} else {_statement(otherwise) if isinstance(otherwise, tree.If) else _body(otherwise)}"
        case tree.For():
            return f"for ({node.variable.name} in {unparse(node.low)}:{unparse(node.high)}) {_body(node.body)}"
        case tree.ForEach():
            return f"for ({node.variable.name} in {unparse(node.container)}) {_body(node.body)}"
        case tree.While():
            return f"while ({unparse(node.condition)}) {_body(node.body)}"
        case tree.Break() | tree.Continue():
            return "break;" if isinstance(node, tree.Break) else "continue;"
        case tree.Return():
            return f"return {unparse(node.value)};" if node.value else "return;"
        case tree.Message():
            return f"{node.kind}({_listed(node.arguments)});"
    return _body(node)


def _expression(node: tree.Node, least: int = 0) -> str:
    """The text, in parentheses if it binds less tightly than `least`."""
    match node:
        case tree.Promote():
            return _expression(node.value, least)
        case tree.Conditional():
            precedence = CONDITIONAL_PRECEDENCE
            text = f"{_expression(node.condition, precedence + 1)} ? {unparse(node.then)} : {unparse(node.otherwise)}"
        case tree.Call(operator=str(symbol), arguments=[left, right]) | tree.Logical(_, symbol, left, right):
            precedence = BINARY[symbol][1]
            if precedence > PREFIX_PRECEDENCE:  # powers group to the right
                text = f"{_expression(left, precedence + 1)} {symbol} {_expression(right, PREFIX_PRECEDENCE)}"
            else:
                text = f"{_expression(left, precedence)} {symbol} {_expression(right, precedence + 1)}"
        case tree.Call(operator="-" | "+" | "!" as symbol, arguments=[operand]):
            precedence, text = PREFIX_PRECEDENCE, symbol + _expression(operand, PREFIX_PRECEDENCE)
        case _:
            text = _postfix(node)
            precedence = PREFIX_PRECEDENCE if text.startswith("-") else POSTFIX_PRECEDENCE
    return f"({text})" if precedence < least else text


def _postfix(node: tree.Node) -> str:
    match node:
        case tree.RealLiteral(value=value) if math.isinf(value):
            return "positive_infinity()" if value > 0 else "negative_infinity()"
        case tree.IntLiteral() | tree.RealLiteral():
            return str(node.value)
        case tree.StringLiteral():
            return f'"{node.value}"'
        case tree.Variable() | tree.FunctionReference():
            return node.name
        case tree.Call(operator="'", arguments=[operand]):
            return _expression(operand, POSTFIX_PRECEDENCE) + "'"
        case tree.Call(has_bar=True, arguments=[variate, *rest]) if rest:
            return f"{node.name}({unparse(variate)} | {_listed(rest)})"
        case tree.Call():
            return f"{node.name}({_listed(node.arguments)})"
        case tree.Slice():
            return ":".join(unparse(end) if end else "" for end in (node.low, node.high))
        case tree.Index():
            return f"{_expression(node.base, POSTFIX_PRECEDENCE)}[{_listed(node.indices)}]"
        case tree.TupleIndex():
            return f"{_expression(node.base, POSTFIX_PRECEDENCE)}.{node.position}"
        case tree.ArrayLiteral():
            return f"{{{_listed(node.elements)}}}"
        case tree.RowLiteral():
            return f"[{_listed(node.elements)}]"
        case tree.TupleLiteral():
            return _members(node.elements)
    return "target()"
