"""LLVM's text: modules, function bodies, and the instruction for each pure operation."""

from __future__ import annotations

import itertools
import struct
from collections.abc import Iterator
from contextlib import contextmanager

from jigo.compiler.ir.nodes import BOOL, INT, POINTER, REAL, Op

_SUFFIX = {REAL: "f64", INT: "i64", BOOL: "i1", POINTER: "p0"}
_ON_REALS = {"add": "fadd contract", "sub": "fsub contract", "mul": "fmul contract", "div": "fdiv"}
_ON_REALS |= {"lt": "fcmp olt", "le": "fcmp ole", "eq": "fcmp oeq", "ne": "fcmp une"}
_ON_INTEGERS = {kind: kind for kind in ("add", "sub", "mul", "and", "or", "xor")}
_ON_INTEGERS |= {"lt": "icmp slt", "le": "icmp sle", "eq": "icmp eq", "ne": "icmp ne", "below": "icmp ult"}
_CASTS = {"to_real": "sitofp", "widen": "zext", "bits": "bitcast", "from_bits": "bitcast"}
_CASTS |= {"to_pointer": "inttoptr", "to_address": "ptrtoint"}
_INTRINSICS = {kind: kind for kind in ("sqrt", "copysign", "floor", "ceil", "trunc", "round")} | {"abs": "fabs"}


def literal(value: float, type: str, width: int = 0) -> str:
    """A constant; a vector of it if `width` is not 0."""
    if type == REAL:
        text = "0x" + struct.pack(">d", value).hex().upper()
    else:
        text = str(bool(value)).lower() if type == BOOL else "null" if type == POINTER else str(value)
    return f"<{', '.join([f'{type} {text}'] * width)}>" if width else text


def wide(type: str, width: int) -> str:
    return f"<{width} x {type}>" if width else type


def suffix(type: str, width: int) -> str:
    return f"v{width}{_SUFFIX[type]}" if width else _SUFFIX[type]


class Globals:
    """What a module declares outside its functions."""

    def __init__(self) -> None:
        self.declarations: dict[str, str] = {}
        self.strings: dict[str, str] = {}

    def string(self, text: str) -> str:
        if text not in self.strings:
            name = self.strings[text] = f"@s{len(self.strings)}"
            data = text.replace("\0", " ").encode(errors="replace") + b"\0"
            escaped = "\\" + data.hex("\\")
            self.declarations[name] = f'{name} = private unnamed_addr constant [{len(data)} x i8] c"{escaped}"'
        return self.strings[text]


class Code:
    """One function's instructions. Variables are stack slots, which LLVM turns into registers."""

    def __init__(self, shared: Globals) -> None:
        self.globals = shared
        self.slots: list[str] = []
        self.lines: list[str] = []
        self.do = self.lines.append
        self.numbers = itertools.count()

    def value(self, instruction: str) -> str:
        name = f"%v{next(self.numbers)}"
        self.do(f"{name} = {instruction}")
        return name

    def slot(self, type: str, alignment: str = "") -> str:
        name = f"%v{next(self.numbers)}"
        self.slots.append(f"{name} = alloca {type}{alignment}")
        return name

    def label(self) -> str:
        return f"b{next(self.numbers)}"

    def load(self, type: str, pointer: str) -> str:
        return self.value(f"load {type}, ptr {pointer}")

    def store(self, type: str, value: str, pointer: str) -> None:
        self.do(f"store {type} {value}, ptr {pointer}")

    def element(self, pointer: str, index: str | int) -> str:
        return self.value(f"getelementptr i64, ptr {pointer}, i64 {index}")

    def call(self, name: str, returns: str, *args: tuple[str, str], declare: bool = True) -> str:
        if declare and name not in self.globals.declarations:
            self.globals.declarations[name] = f"declare {returns} {name}({', '.join(type for type, _ in args)})"
        text = f"call {returns} {name}({', '.join(f'{type} {value}' for type, value in args)})"
        if returns != "void":
            return self.value(text)
        self.do(text)
        return ""

    @contextmanager
    def when(self, condition: str, rarely: bool = False) -> Iterator[None]:
        then, after = self.label(), self.label()
        self.do(f"br i1 {condition}, label %{then}, label %{after}{', !prof !0' * rarely}\n{then}:")
        yield
        self.do(f"br label %{after}\n{after}:")

    @contextmanager
    def counting(self, count: str, step: int = 1, start: str = "0") -> Iterator[str]:
        """A loop over start, start + step, ... below `count`."""
        entry, body, latch, after = (self.label() for _ in range(4))
        index, following = f"%{body}.i", f"%{body}.next"
        self.do(f"br i1 {self.value(f'icmp slt i64 {start}, {count}')}, label %{entry}, label %{after}")
        self.do(f"{entry}:\nbr label %{body}\n{body}:")
        self.do(f"{index} = phi i64 [{start}, %{entry}], [{following}, %{latch}]")
        yield index
        self.do(f"br label %{latch}\n{latch}:\n{following} = add nsw i64 {index}, {step}")
        self.do(f"br i1 {self.value(f'icmp slt i64 {following}, {count}')}, label %{body}, label %{after}\n{after}:")

    def add(self, type: str, a: str, b: str, width: int = 0) -> str:
        return self.value(f"{'fadd contract' if type == REAL else 'add'} {wide(type, width)} {a}, {b}")

    def increase(self, type: str, pointer: str, amount: str) -> None:
        self.store(type, self.add(type, self.load(type, pointer), amount), pointer)

    def select(self, condition: str, type: str, a: str, b: str, width: int = 0) -> str:
        type = wide(type, width)
        return self.value(f"select {wide(BOOL, width)} {condition}, {type} {a}, {type} {b}")

    def compute(self, op: Op, args: list[str], width: int = 0) -> str:
        """Any pure operation but `apply`, on scalars or on vectors of `width` lanes."""
        kind, given = op.kind, op.args[0].type
        type, a, b = wide(given, width), args[0], args[-1]
        if instruction := (_ON_REALS if given == REAL else _ON_INTEGERS).get(kind):
            return self.value(f"{instruction} {type} {a}, {b}")
        if kind == "select":
            return self.select(a, op.type, args[1], b, width)
        if kind == "scale":
            zero = literal(0, REAL, width)
            live = self.value(f"fcmp une {type} {a}, {zero}")
            return self.select(live, REAL, self.value(f"fmul contract {type} {a}, {b}"), zero, width)
        if kind in _CASTS:
            return self.value(f"{_CASTS[kind]} {type} {a} to {wide(op.type, width)}")
        if kind in _INTRINSICS:
            return self.call(f"@llvm.{_INTRINSICS[kind]}.{suffix(REAL, width)}", type, *[(type, arg) for arg in args])
        if kind == "to_int":
            return self.call(
                f"@llvm.fptosi.sat.{suffix(INT, width)}.{suffix(REAL, width)}", wide(INT, width), (type, a)
            )
        if kind in ("shl", "shr"):
            amount = self.value(f"and {type} {b}, {literal(63, INT, width)}")
            return self.value(f"{'shl' if kind == 'shl' else 'lshr'} {type} {a}, {amount}")
        if kind in ("quotient", "remainder"):
            return self.divide(kind, a, b, width)
        if kind == "offset":
            return self.element(a, b)
        if kind == "stop":
            return a
        return self.value(f"fneg {type} {a}" if kind == "neg" else f"xor {type} {a}, {literal(-1, given, width)}")

    def divide(self, kind: str, a: str, b: str, width: int) -> str:
        """Integer division that never traps: by 0 or -1 it multiplies instead, and leaves no remainder."""
        type, unit = wide(INT, width), literal(1, INT, width)
        risky = self.value(f"icmp ule {type} {self.value(f'add {type} {b}, {unit}')}, {unit}")
        divisor = self.select(risky, INT, unit, b, width)
        if kind == "remainder":
            return self.value(f"srem {type} {a}, {divisor}")
        return self.select(
            risky, INT, self.value(f"mul {type} {a}, {b}"), self.value(f"sdiv {type} {a}, {divisor}"), width
        )
