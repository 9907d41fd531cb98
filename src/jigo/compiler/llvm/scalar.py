"""One function as LLVM text. Each takes the context first and returns a Status; a result goes to a last pointer."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from contextlib import contextmanager

from jigo.compiler.ir.layout import escaped
from jigo.compiler.ir.nodes import (
    BOOL,
    INT,
    POINTER,
    PURE,
    REAL,
    VOID,
    Failure,
    Function,
    Op,
    Region,
    Site,
    Status,
    root,
    walk,
)
from jigo.compiler.llvm.helpers import POLLS_PER_LOOK
from jigo.compiler.llvm.module import Module
from jigo.compiler.llvm.text import Code, literal
from jigo.compiler.runtime.context import MOST_STACK, Slot
from jigo.compiler.runtime.failures import encode_failure
from jigo.messages import runtime as say

_MOST_ON_STACK, _STACK_BUDGET = 512, 8192  # slots in one buffer, and in one function
_TOO_DEEP = Failure(Status.LIMIT, say.RECURSION_TOO_DEEP, say.RECURSION_TOO_DEEP(kibibytes=MOST_STACK >> 10))


class Writer:
    """Writes one function as scalar code. The method `KIND_` writes an operation of that kind, and gives its value."""

    def __init__(self, module: Module, function: Function) -> None:
        self.module = module
        self.function = function
        self.code = Code(module.globals)
        self.names: dict[Op, str] = {param: f"%p{k}" for k, param in enumerate(function.params)}
        self.status = self.code.slot(INT)
        self.repeated = False  # whether the code being written runs many times in a call
        self.on_stack = self._stack_buffers()

    def _stack_buffers(self) -> set[Op]:
        ops, budget, chosen = list(walk(self.function.body)), _STACK_BUDGET, set()
        escapes = escaped(ops, self.function.result)
        for op in () if self.function.recursive else ops:
            small = op.kind == "alloc" and op.args[0].kind == "const" and 0 <= op.args[0].attr <= _MOST_ON_STACK
            if small and op not in escapes and (budget := budget - op.args[0].attr) > 0:
                chosen.add(op)
        return chosen

    def name(self, op: Op) -> str:
        if op.kind == "const":
            return literal(op.attr, op.type)
        if op.kind == "string":
            return self.module.globals.string(op.attr)
        return "%context" if op.kind == "context" else self.names[op]

    def field(self, slot: int) -> str:
        return self.code.element("%context", int(slot))

    def write(self, header: str, entry: bool) -> str:
        code, function = self.code, self.function
        code.store(INT, "0", self.status)
        self.repeated = not entry
        # An entry point frees even what a failed routine left behind.
        frees = not self.module.keeps(function) and (entry or self.allocates(function.body))
        mark = frees and code.load(INT, self.field(Slot.TOP))
        outermost = function.recursive and self.watch_stack()
        self.region(function.body)
        if function.result:
            code.store(function.returns, self.name(function.result), "%result")
        code.do("br label %exit\nexit:")
        if outermost:
            code.store(INT, outermost, self.field(Slot.STACK))
        if mark:
            code.call("@release", VOID, (POINTER, "%context"), (INT, mark), declare=False)
        code.do(f"ret i64 {code.load(INT, self.status)}")
        return "\n".join([header + " {", *code.slots, *code.lines, "}\n"])

    def watch_stack(self) -> str:
        """Fail if the stack is too far below where recursion began. Gives the value to restore at the end."""
        code = self.code
        before = code.load(INT, self.field(Slot.STACK))
        here = code.value(f"ptrtoint ptr {code.slot(INT)} to i64")
        began = code.select(code.value(f"icmp eq i64 {before}, 0"), INT, here, before)
        code.store(INT, began, self.field(Slot.STACK))
        with self.leaving(code.value(f"icmp sgt i64 {code.value(f'sub i64 {began}, {here}')}, {MOST_STACK}")):
            self.describe(_TOO_DEEP, None, [])
        return before

    def allocates(self, region: Region) -> bool:
        return any(
            (op.kind == "alloc" and op not in self.on_stack) or (op.kind == "call" and op.type == POINTER)
            for op in walk(region)
        )

    def region(self, region: Region) -> None:
        names, code = self.names, self.code
        for op in region:
            if op.kind == "apply":
                names[op] = self.apply(op, [self.name(arg) for arg in op.args])
            elif op.kind in PURE:
                names[op] = code.compute(op, [self.name(arg) for arg in op.args])
            else:
                names[op] = getattr(self, op.kind + "_")(op, *map(self.name, op.args))

    def apply(self, op: Op, args: list[str]) -> str:
        typed = [(REAL, arg) for arg in args]
        if symbol := op.attr.symbol:
            padding = [("i32", "0")] * symbol.startswith("special.")  # Cython's skip_dispatch
            return self.code.call(self.module.symbol(symbol), REAL, *typed, *padding)
        result = self.code.slot(REAL)
        self.code.store(REAL, literal(float("nan"), REAL), result)
        callee = self.module.routine(op.attr.function(len(args)))
        self.code.call(callee, INT, (POINTER, "%context"), *typed, (POINTER, result), declare=False)
        return self.code.load(REAL, result)

    # Memory

    def cell_(self, op: Op, *weight: str) -> str:
        slot = self.code.slot(op.attr)
        self.code.store(op.attr, literal(0, op.attr), slot)
        return slot

    objective_ = cell_

    def get_(self, op: Op, cell: str) -> str:
        return self.code.load(op.type, cell)

    def set_(self, op: Op, cell: str, value: str) -> None:
        self.code.store(op.args[1].type, value, cell)

    def add_to_(self, op: Op, cell: str, value: str) -> None:
        self.code.increase(op.args[1].type, cell, value)

    def alloc_(self, op: Op, size: str) -> str:
        if op in self.on_stack:
            return self.code.slot(f"[{max(op.args[0].attr, 1)} x i64]", ", align 64" * (op.args[0].attr >= 8))
        return self.allocate(size)

    def allocate(self, size: str) -> str:
        memory = self.code.call("@allocate", POINTER, (POINTER, "%context"), (INT, size), declare=False)
        with self.leaving(self.code.value(f"icmp eq ptr {memory}, null")):
            self.code.store(INT, str(int(Status.LIMIT)), self.status)
        return memory

    def load_(self, op: Op, pointer: str, index: str) -> str:
        return self.code.load(op.type, self.code.element(pointer, index))

    def store_(self, op: Op, pointer: str, index: str, value: str) -> None:
        self.code.store(op.args[2].type, value, self.code.element(pointer, index))

    def add_at_(self, op: Op, pointer: str, index: str, value: str) -> None:
        self.code.increase(op.args[2].type, self.code.element(pointer, index), value)

    # Failure

    @contextmanager
    def leaving(self, condition: str) -> Iterator[None]:
        """If the condition holds, run the block, which sets the status, and leave the function."""
        fail, after = self.code.label(), self.code.label()
        self.code.do(f"br i1 {condition}, label %{fail}, label %{after}, !prof !0\n{fail}:")
        yield
        self.code.do(f"br label %exit\n{after}:")

    def describe(self, failure: Failure, site: Site | None, values: list[tuple[str, str]]) -> None:
        code = self.code
        message = self.module.globals.string(encode_failure(failure, [type for type, _ in values]))
        code.store(POINTER, message, self.field(Slot.MESSAGE))
        code.store(POINTER, self.module.site(site), self.field(Slot.SITE))
        for k, (type, value) in enumerate(values):
            code.store(type, value, self.field(Slot.VALUES + k))
        code.store(INT, str(int(failure.status)), self.status)

    def check_(self, op: Op, condition: str, *values: str) -> None:
        with self.leaving(self.code.value(f"xor i1 {condition}, true")):
            self.describe(op.attr, op.site, [(arg.type, value) for arg, value in zip(op.args[1:], values, strict=True)])

    def poll_(self, op: Op) -> None:
        code = self.code
        polls = code.value(f"add i64 {code.load(INT, self.field(Slot.POLLS))}, 1")
        code.store(INT, polls, self.field(Slot.POLLS))
        asked = code.value(f"load volatile i64, ptr {self.field(Slot.INTERRUPT)}")
        # Due when the count wraps, and always once the host has asked.
        left = code.value(f"and i64 {polls}, {POLLS_PER_LOOK - 1}")
        due = code.select(code.value(f"icmp ne i64 {asked}, 0"), BOOL, "true", code.value(f"icmp eq i64 {left}, 0"))
        attend, after = code.label(), code.label()
        code.do(f"br i1 {due}, label %{attend}, label %{after}, !prof !0\n{attend}:")
        self.pass_on(code.call("@attend", INT, (POINTER, "%context"), declare=False), None)
        code.do(f"br label %{after}\n{after}:")

    def pass_on(self, status: str, site: Site | None) -> None:
        with self.leaving(self.code.value(f"icmp ne i64 {status}, 0")):
            if site is not None:
                self.code.call("@locate", VOID, (POINTER, "%context"), (POINTER, self.module.site(site)), declare=False)
            self.code.store(INT, status, self.status)

    # Calls

    def call_(self, op: Op, *args: str) -> str | None:
        typed = [(POINTER, "%context"), *((arg.type, name) for arg, name in zip(op.args, args, strict=True))]
        result = op.attr.returns != VOID and self.code.slot(op.attr.returns)
        typed += [(POINTER, result)] if result else []
        self.pass_on(self.code.call(self.module.routine(op.attr), INT, *typed, declare=False), op.site)
        return self.code.load(op.attr.returns, result) if result else None

    def foreign_(self, op: Op, *args: str) -> str:
        target, code = op.attr, self.code
        typed = [
            (INT, code.value(f"zext i1 {name} to i64")) if arg.type == BOOL else (arg.type, name)
            for arg, name in zip(op.args, args, strict=True)
        ]
        if target.symbol is None:
            callee = code.value(f"inttoptr i64 {args[0]} to ptr")
            result = code.call(callee, INT if target.status else op.type, *typed[1:], declare=False)
            if target.status:
                self.pass_on(result, None)
            return result
        typed += [("i32", "0")] * target.symbol.startswith("special.")
        if target.status:
            self.pass_on(code.call("@signals", INT, (POINTER, "%context"), (BOOL, "false"), declare=False), None)
        result = code.call(self.module.symbol(target.symbol), INT if target.status else op.type, *typed)
        if target.status:
            self.pass_on(result, None)
        return result

    # Control

    def iteration(self, region: Region) -> None:
        """A loop's body, which frees its memory unless an address leaves it."""
        frees = self.allocates(region)
        if frees:
            own = set(ops := list(walk(region)))
            kept = [op for op in ops if op.kind in ("set", "store") and op.args[-1].type == POINTER]
            frees = all(root(op.args[0]) in own for op in kept) and not any(op.kind == "to_address" for op in ops)
        outer, self.repeated = self.repeated, True
        with self.freeing(frees):
            self.region(region)
        self.repeated = outer

    @contextmanager
    def freeing(self, needed: bool) -> Iterator[None]:
        mark = needed and self.code.load(INT, self.field(Slot.TOP))
        yield
        if mark:
            self.code.call("@release", VOID, (POINTER, "%context"), (INT, mark), declare=False)

    def for_(self, op: Op, count: str) -> None:
        with self.code.counting(count) as self.names[op]:
            self.iteration(op.regions[0])

    def while_(self, op: Op, cell: str) -> None:
        code = self.code
        test, body, after = code.label(), code.label(), code.label()
        code.do(f"br label %{test}\n{test}:")
        code.do(f"br i1 {code.load(BOOL, cell)}, label %{body}, label %{after}\n{body}:")
        self.iteration(op.regions[0])
        code.do(f"br label %{test}\n{after}:")

    def if_(self, op: Op, condition: str) -> None:
        self.either(condition, op, self.region)

    def either(self, condition: str, op: Op, write: Callable[[Region], None]) -> None:
        code = self.code
        then, otherwise, after = code.label(), code.label(), code.label()
        code.do(f"br i1 {condition}, label %{then}, label %{otherwise}")
        for label, region in zip((then, otherwise), op.regions, strict=True):
            code.do(f"{label}:")
            write(region)
            code.do(f"br label %{after}")
        code.do(f"{after}:")
