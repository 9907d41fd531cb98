"""The addresses of the functions that compiled code calls, by name.

    c.NAME          the C library
    python.NAME     Python's C API
    special.NAME    the version of scipy.special.cython_special.NAME that takes and returns doubles
    blas.NAME, lapack.NAME    SciPy's Cython BLAS and LAPACK; every argument is a pointer
    host.MODULE.NAME._TYPES   a Python function

Pass BLAS integers and characters in 8-byte slots: on a little-endian machine that suits either integer width.
"""

from __future__ import annotations

import ctypes
import functools
import importlib
import re
import sys
from typing import Any

from jigo.compiler.ir.nodes import Status
from jigo.compiler.runtime.context import Context, RejectedError

_CAPSULES = {
    "special": "scipy.special.cython_special",
    "blas": "scipy.linalg.cython_blas",
    "lapack": "scipy.linalg.cython_lapack",
}


@functools.cache
def resolve(symbol: str) -> tuple[int, object]:
    """The symbol's address, and an object that keeps the code there alive."""
    source, _, name = symbol.partition(".")
    if source in _CAPSULES:
        return _from_capsule(source, name), None
    library = ctypes.pythonapi if source == "python" else _c_library()
    function = _callback(name) if source == "host" else getattr(library, name)
    address = ctypes.cast(function, ctypes.c_void_p).value
    assert address is not None
    return address, function


@functools.cache
def implicit_symbols() -> dict[str, int]:
    """The functions that LLVM may call unasked, where a search of the process cannot be trusted to find them.

    On Windows several libraries export these names, and a search would take the first that happens to be loaded.
    """
    if sys.platform != "win32":
        return {}
    names = ("ceil", "floor", "fma", "round", "sqrt", "trunc", "memcpy", "memmove", "memset")
    stack_probe = ctypes.cast(ctypes.CDLL("ntdll")["__chkstk"], ctypes.c_void_p).value  # for frames over one page
    assert stack_probe is not None
    return {name: resolve(f"c.{name}")[0] for name in names} | {"__chkstk": stack_probe}


@functools.cache
def _c_library() -> ctypes.CDLL:
    return ctypes.CDLL("ucrtbase" if sys.platform == "win32" else None)


def _from_capsule(source: str, name: str) -> int:
    signature_of = ctypes.PYFUNCTYPE(ctypes.c_char_p, ctypes.py_object)(("PyCapsule_GetName", ctypes.pythonapi))
    pointer_of = ctypes.PYFUNCTYPE(ctypes.c_void_p, ctypes.py_object, ctypes.c_char_p)(
        ("PyCapsule_GetPointer", ctypes.pythonapi)
    )
    for key, capsule in importlib.import_module(_CAPSULES[source]).__pyx_capi__.items():
        if re.fullmatch(rf"(__pyx_fuse_[\d_]+)?{name}", key):
            signature = signature_of(capsule)
            if source != "special" or re.fullmatch(rb"double \((double, )+int __pyx_skip_dispatch\)", signature):
                return pointer_of(capsule, signature)
    raise LookupError(f"SciPy has no {source} function {name} on doubles.")


def _callback(name: str) -> Any:
    module, function_name, letters = name.rsplit(".", 2)
    function = getattr(importlib.import_module(module), function_name)

    def guarded(address: int, *args: float) -> int:
        context = Context.at(address)
        try:
            function(context, *args)
        except BaseException as error:  # nothing may unwind through compiled frames
            context.hand_over(error)
            return Status.REJECTED if isinstance(error, RejectedError) else Status.FAULT
        return Status.OK

    types = [ctypes.c_double if letter == "d" else ctypes.c_int64 for letter in letters[1:]]
    return ctypes.CFUNCTYPE(ctypes.c_int64, ctypes.c_int64, *types)(guarded)
