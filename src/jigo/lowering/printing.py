"""`print`, `reject` and `fatal_error`."""

from __future__ import annotations

import ctypes
import sys
import threading
from collections.abc import Sequence

import numpy as np

from jigo.compiler.dsl import INT, Buffer, Integer, Scalar, Status, call_host, check, is_scalar, loop, string, type_of
from jigo.compiler.ir.nodes import MOST_FAILURE_VALUES, Site
from jigo.compiler.runtime.context import Context, array_at
from jigo.compiler.runtime.failures import encode_site, located_error
from jigo.library.tensor import SCALAR, Record, Tensor, copy

Printable = str | Scalar | Tensor | Record
_STATUSES = {"reject": Status.REJECTED, "fatal_error": Status.FAULT}
_line = threading.local()


def message(kind: str, parts: Sequence[Printable], site: Site) -> None:
    """Print the texts and values on one line or, for the other kinds, fail with them."""
    plain = [part for part in parts if not isinstance(part, Tensor | Record)]
    if kind != "print" and len(plain) == len(parts) and sum(map(is_scalar, plain)) <= MOST_FAILURE_VALUES:
        check(False, *plain, status=_STATUSES[kind])
        return
    for part in parts:
        _write(part)
    if kind == "print":
        call_host(print_line)
    else:
        call_host(fail_with_line, _STATUSES[kind].value, Buffer(string(encode_site(site)).op, INT))


def _write(part: Printable) -> None:
    if isinstance(part, str):
        call_host(add_text, Buffer(string(part).op, INT))
    elif isinstance(part, Record) and part.shape:
        _write("[")
        loop(part.shape[0], lambda index: _write_item(part, index))
        _write("]")
    elif isinstance(part, Record):
        for position, field in enumerate(part.fields):
            _write("," if position else "(")
            _write(field)
        _write(")")
    else:
        tensor = part if isinstance(part, Tensor) else Tensor(SCALAR, (), lambda: part, type_of(part))
        rows = copy(Tensor(SCALAR, tensor.shape, tensor.element, tensor.type))
        call_host(add_numbers, rows.buffer, int(tensor.type == INT), *tensor.shape)


def _write_item(array: Record, index: Integer) -> None:
    call_host(add_comma, index)
    _write(array[index])


def _add(text: str) -> None:
    vars(_line).setdefault("pieces", []).append(text)


def add_text(context: Context, address: int) -> None:
    _add(ctypes.string_at(address).decode())


def add_comma(context: Context, index: int) -> None:
    _add("," if index else "")


def add_numbers(context: Context, address: int, integer: int, *shape: int) -> None:
    def show(item: object) -> str:
        return f"[{','.join(map(show, item))}]" if isinstance(item, list) else str(item) if integer else f"{item:g}"

    _add(show(array_at(address, int(np.prod(shape)), np.int64 if integer else np.float64).reshape(shape).tolist()))


def _take_line() -> str:
    return "".join(vars(_line).pop("pieces", ()))


def print_line(context: Context) -> None:
    """Printed lines go to standard error, since standard output carries results."""
    (context.write or sys.stderr.write)(_take_line() + "\n")


def fail_with_line(context: Context, status: int, site: int) -> None:
    raise located_error(Status(status), _take_line(), ctypes.string_at(site))
