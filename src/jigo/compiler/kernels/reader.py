"""The reader of Python kernels: it runs a function's source, and builds IR for whatever is not yet known.

Calling a `@kernel` inlines it. Expressions are ordinary Python over staged values, so a kernel may call
any Python function, and `if` on a constant picks its branch while compiling. Beyond that:

- `if`, `while`, `and`, `or`, `not`, `a if c else b` and `a < b < c` work on run-time values;
- `for i in range(...)` is a run-time loop, and `for` over anything else is unrolled;
- `break`, `continue` and `return` work anywhere, except run-time `break` and `continue` in unrolled loops;
- `min`, `max`, `abs`, `int` and `float` take staged scalars;
- a variable that a loop changes must be a scalar and keep its type, so start real sums at 0.0;
- a nested `def` or `lambda` sees the latest values of the variables around it, and cannot assign them.
"""

from __future__ import annotations

import ast
import functools
import inspect
import linecache
import operator
from collections.abc import Callable
from types import CodeType
from typing import Any, TypeVar, cast

from jigo.compiler.ir.nodes import BOOL, INT, REAL, Region
from jigo.compiler.kernels import expressions
from jigo.compiler.kernels.flow import Flow, merge
from jigo.compiler.kernels.memory import Cell
from jigo.compiler.kernels.values import Integer, divide, is_scalar, maximum, quotient, type_of

F = TypeVar("F", bound=Callable[..., Any])
_AUGMENTED: dict[type, Callable[[Any, Any], Any]] = {
    ast.Add: operator.add,
    ast.Sub: operator.sub,
    ast.Mult: operator.mul,
    ast.Div: divide,
    ast.FloorDiv: operator.floordiv,
    ast.Mod: operator.mod,
    ast.BitAnd: operator.and_,
    ast.BitOr: operator.or_,
    ast.BitXor: operator.xor,
    ast.LShift: operator.lshift,
    ast.RShift: operator.rshift,
}


def kernel(function: F) -> F:
    """Mark a function whose statements may branch and loop on run-time values."""
    code = function.__code__

    @functools.wraps(function)
    def call(*args: Any, **named: Any) -> Any:
        names = {**function.__globals__, **expressions.NAMES}
        for name, cell in zip(code.co_freevars, function.__closure__ or (), strict=True):
            names[name] = cell.cell_contents
        if named or len(args) != code.co_argcount or code.co_flags & (inspect.CO_VARARGS | inspect.CO_VARKEYWORDS):
            names.update(_bind(function, args, named))
        else:
            names.update(zip(code.co_varnames, args, strict=False))
            names.update(function.__kwdefaults__ or {})
        return _Frame(names, code.co_filename).run(_definition(code, code.co_filename))

    return cast(F, call)


def _bind(function: Callable[..., Any], args: tuple[Any, ...], named: dict[str, Any]) -> dict[str, Any]:
    bound = inspect.signature(function).bind(*args, **named)
    bound.apply_defaults()
    return bound.arguments


@functools.cache
def _definition(code: CodeType, filename: str) -> ast.FunctionDef:
    """Parse only the function's own lines, since most of a module goes unused."""
    lines = linecache.getlines(filename)
    last = max(end or 0 for _, end, _, _ in code.co_positions())
    text = "".join(lines[code.co_firstlineno - 1 : last])
    indented = text[0].isspace()
    tree = ast.parse("\n" * (code.co_firstlineno - 1 - indented) + "if 1:\n" * indented + text).body[0]
    return cast(ast.FunctionDef, tree.body[0] if isinstance(tree, ast.If) else tree)


@functools.cache
def _assigned(loop: ast.For | ast.While) -> list[str]:
    nodes = [node for statement in loop.body for node in ast.walk(statement)]
    counters = {node.target for node in nodes if isinstance(node, (ast.For, ast.comprehension))}
    stores = [node for node in nodes if isinstance(node, ast.Name) and isinstance(node.ctx, ast.Store)]
    return sorted({node.id for node in stores if node not in counters})


def _leaves(statements: list[ast.stmt], kinds: tuple[type, ...] = (ast.Break, ast.Return)) -> bool:
    """Whether the body of a loop can end the loop early."""
    return any(
        isinstance(node, kinds)
        or (isinstance(node, ast.If) and _leaves(node.body + node.orelse, kinds))
        or (isinstance(node, ast.With) and _leaves(node.body, kinds))
        or (isinstance(node, (ast.For, ast.While)) and _leaves(node.body, (ast.Return,)))
        for node in statements
    )


class _Frame:
    """One call of a kernel. `cells` holds the variables that an enclosing run-time loop changes."""

    def __init__(self, names: dict[str, Any], filename: str) -> None:
        self.names = names
        self.filename = filename
        self.cells: dict[str, Cell] = {}
        self.flow = Flow()
        self.unrolled: list[Region | None] = []
        self.unrolled_jump: type | None = None

    def run(self, definition: ast.FunctionDef) -> Any:
        self.block(definition.body)
        return self.flow.finish()

    def block(self, statements: list[ast.stmt]) -> None:
        for statement in statements:
            try:
                getattr(self, type(statement).__name__.lower() + "_")(statement)
            except (TypeError, NameError, AttributeError) as error:
                error.add_note(f"in the kernel at {self.filename}:{statement.lineno}")
                raise
            if self.flow.stopped or self.unrolled_jump:
                return

    def evaluate(self, node: ast.expr) -> Any:
        code, used = expressions.prepare(node, self.filename)
        for name, cell in self.cells.items():
            if name in used:
                self.names[name] = cell.get()
        return eval(code, self.names)

    def assign(self, target: ast.expr, value: Any) -> None:
        match target:
            case ast.Name(id=name) if name in self.cells:
                if self.cells[name].type == BOOL and type_of(value) != BOOL:
                    raise TypeError(f"{name} starts as a truth value and must stay one.")
                self.cells[name].set(value)
                self.names[name] = value
            case ast.Name(id=name):
                self.names[name] = value
            case ast.Tuple(elts=targets) | ast.List(elts=targets):
                for inner, item in zip(targets, value, strict=True):
                    self.assign(inner, item)
            case ast.Subscript():
                self.evaluate(target.value)[self.evaluate(target.slice)] = value
            case ast.Attribute():
                setattr(self.evaluate(target.value), target.attr, value)
            case _:
                raise TypeError(f"A kernel cannot assign to {ast.unparse(target)}.")

    def assign_(self, node: ast.Assign) -> None:
        value = self.evaluate(node.value)
        for target in node.targets:
            self.assign(target, value)

    def annassign_(self, node: ast.AnnAssign) -> None:
        if node.value:
            self.assign(node.target, self.evaluate(node.value))

    def augassign_(self, node: ast.AugAssign) -> None:
        value = self.evaluate(node.value)
        cell = self.cells.get(node.target.id) if isinstance(node.target, ast.Name) else None
        if cell and cell.type in (INT, REAL) and isinstance(node.op, (ast.Add, ast.Sub)):
            cell.add(value if isinstance(node.op, ast.Add) else -value)
        else:
            self.assign(node.target, _AUGMENTED[type(node.op)](self.evaluate(node.target), value))

    def expr_(self, node: ast.Expr) -> None:
        if not isinstance(node.value, ast.Constant):
            self.evaluate(node.value)

    def pass_(self, node: ast.Pass) -> None:
        """Nothing to build."""

    def assert_(self, node: ast.Assert) -> None:
        assert self.evaluate(node.test), f"{self.filename}:{node.lineno}"

    def raise_(self, node: ast.Raise) -> None:
        assert node.exc is not None
        raise self.evaluate(node.exc)

    def with_(self, node: ast.With) -> None:
        with self.evaluate(node.items[0].context_expr):
            self.block(node.body)

    def functiondef_(self, node: ast.FunctionDef) -> None:
        binder = self.evaluate(expressions.binder(node))

        def call(*args: Any, **named: Any) -> Any:
            latest = {name: cell.get() for name, cell in self.cells.items()}
            return _Frame({**self.names, **latest, **binder(*args, **named)}, self.filename).run(node)

        self.names[node.name] = call

    def return_(self, node: ast.Return) -> None:
        self.flow.return_(node.value and self.evaluate(node.value))

    def break_(self, node: ast.Break) -> None:
        self._jump(node, self.flow.break_)

    def continue_(self, node: ast.Continue) -> None:
        self._jump(node, self.flow.continue_)

    def _jump(self, node: ast.stmt, at_run_time: Callable[[], None]) -> None:
        if self.unrolled[-1] is None:
            at_run_time()
        elif self.unrolled[-1] is self.flow.builder.region:
            self.unrolled_jump = type(node)
        else:
            raise TypeError("An unrolled loop cannot break or continue on a run-time condition.")

    def if_(self, node: ast.If) -> None:
        condition = self.evaluate(node.test)
        if expressions.is_fixed(condition):
            self.block(node.body if expressions.fixed_truth(condition) else node.orelse)
            return
        before = dict(self.names)

        def side(statements: list[ast.stmt]) -> dict[str, Any]:
            self.names.update(before)
            self.block(statements)
            changed = {name: value for name, value in self.names.items() if before.get(name, self) is not value}
            for name in changed.keys() - before.keys():
                del self.names[name]
            return changed

        def join(outcomes: list[tuple[Region, dict[str, Any]]]) -> None:
            self.names.update(before)
            if len(outcomes) == 1:
                self.names.update(outcomes[0][1])
                return
            for name in sorted({name for _, changed in outcomes for name in changed} - self.cells.keys()):
                choices = [(region, changed.get(name, before.get(name))) for region, changed in outcomes]
                try:
                    self.names[name] = merge(choices)
                except TypeError:
                    self.names.pop(name, None)  # a temporary of each side; using it later is a NameError

        self.flow.if_(condition, lambda: side(node.body), lambda: side(node.orelse), join)

    def for_(self, node: ast.For) -> None:
        call = node.iter
        if not (isinstance(call, ast.Call) and isinstance(call.func, ast.Name) and call.func.id == "range"):
            self._unroll(node)
            return
        bounds = [self.evaluate(argument) for argument in call.args]
        start, stop, step = (0, bounds[0], 1) if len(bounds) == 1 else (*bounds, 1)[:3]
        falling = isinstance(step, int) and step < 0
        span, stride = (start - stop, -step) if falling else (stop - start, step)
        count = span if isinstance(stride, int) and stride == 1 else quotient(maximum(span, 0) + stride - 1, stride)

        def body(index: Integer) -> None:
            self.assign(node.target, start + index * step)
            self.block(node.body)

        self._carry(node, lambda: self.flow.for_(count, body, _leaves(node.body)))

    def while_(self, node: ast.While) -> None:
        self._carry(node, lambda: self.flow.while_(lambda: self.evaluate(node.test), lambda: self.block(node.body)))

    def _unroll(self, node: ast.For) -> None:
        for item in self.evaluate(node.iter):
            self.assign(node.target, item)
            self.unrolled.append(self.flow.builder.region)
            self.block(node.body)
            self.unrolled.pop()
            jump, self.unrolled_jump = self.unrolled_jump, None
            if self.flow.stopped or jump is ast.Break:
                return

    def _carry(self, node: ast.For | ast.While, build_loop: Callable[[], None]) -> None:
        """Build a loop with the scalars that it changes in cells, and forget its temporaries."""
        assigned = [name for name in _assigned(node) if name not in self.cells]
        carried = {name: Cell(self.names[name]) for name in assigned if is_scalar(self.names.get(name))}
        counters = {name: self.names[name] for name in _counters(node) if name in self.names}
        self.cells.update(carried)
        self.unrolled.append(None)
        build_loop()
        self.unrolled.pop()
        for name in (*assigned, *_counters(node)):
            self.names.pop(name, None)
        self.names.update(counters)
        for name in carried:
            self.names[name] = self.cells.pop(name).get()


def _counters(node: ast.For | ast.While) -> list[str]:
    return [node.target.id] if isinstance(node, ast.For) and isinstance(node.target, ast.Name) else []
