"""All that the author of a kernel needs, in one namespace.

@kernel
def sum_of_squares(x: Buffer, n: Integer, out: Buffer) -> None:
    result: Scalar = 0.0
    for i in range(n):
        check(is_finite(x[i]), NOT_FINITE, index=i + 1, value=x[i])  # a Text; see kernels/checks.py
        result += x[i] ** 2
    out[0] = result

native = compile_function(trace("sum_of_squares", sum_of_squares, [REALS, INT, REALS]))
native(Context(), x, len(x), out)
"""

from jigo.compiler.ir.builder import at_site
from jigo.compiler.ir.nodes import BOOL, INT, POINTER, REAL, Status
from jigo.compiler.kernels.checks import Part, check, phrase
from jigo.compiler.kernels.elementary import (
    INF,
    NAN,
    ceil,
    copysign,
    exp,
    expm1,
    floor,
    is_finite,
    is_nan,
    log,
    log1p,
    polynomial,
    power,
    round_away,
    sqrt,
    trunc,
)
from jigo.compiler.kernels.expressions import choose
from jigo.compiler.kernels.flow import Flow, branch, loop, total
from jigo.compiler.kernels.foreign import call_address, call_host, call_symbol, context, random_bits, random_uniform
from jigo.compiler.kernels.memory import Buffer, Cell, Objective, address_of, allocate, buffer_at
from jigo.compiler.kernels.reader import kernel
from jigo.compiler.kernels.routines import INTS, REALS, Primitive, Routine, primitive, routine, trace
from jigo.compiler.kernels.values import (
    Integer,
    Scalar,
    Value,
    bits,
    divide,
    from_bits,
    in_range,
    is_scalar,
    known,
    maximum,
    minimum,
    negate,
    poll,
    quotient,
    real,
    remainder,
    scale,
    select,
    stop_gradient,
    string,
    to_int,
    truth,
    type_of,
)

__all__ = [
    "BOOL",
    "INF",
    "INT",
    "INTS",
    "NAN",
    "POINTER",
    "REAL",
    "REALS",
    "Buffer",
    "Cell",
    "Flow",
    "Integer",
    "Objective",
    "Part",
    "Primitive",
    "Routine",
    "Scalar",
    "Status",
    "Value",
    "address_of",
    "allocate",
    "at_site",
    "bits",
    "branch",
    "buffer_at",
    "call_address",
    "call_host",
    "call_symbol",
    "ceil",
    "check",
    "choose",
    "context",
    "copysign",
    "divide",
    "exp",
    "expm1",
    "floor",
    "from_bits",
    "in_range",
    "is_finite",
    "is_nan",
    "is_scalar",
    "kernel",
    "known",
    "log",
    "log1p",
    "loop",
    "maximum",
    "minimum",
    "negate",
    "phrase",
    "poll",
    "polynomial",
    "power",
    "primitive",
    "quotient",
    "random_bits",
    "random_uniform",
    "real",
    "remainder",
    "round_away",
    "routine",
    "scale",
    "select",
    "sqrt",
    "stop_gradient",
    "string",
    "to_int",
    "total",
    "trace",
    "trunc",
    "truth",
    "type_of",
]
