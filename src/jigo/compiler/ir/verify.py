"""The rules that every function must follow, before and after each pass. The tests check them all the time.

A pass that breaks one would otherwise show only as LLVM's complaint about the final text, or as a wrong number.
"""

from __future__ import annotations

from jigo.compiler.ir.nodes import (
    BOOL,
    CELLS,
    INT,
    LEAVES,
    MOST_FAILURE_VALUES,
    POINTER,
    REAL,
    ROUNDINGS,
    VOID,
    Function,
    Op,
    Region,
    written,
)

Signature = tuple[str, ...]  # the arguments' types, and then the result's
_NUMBERS, _IN_MEMORY = (INT, REAL), (INT, REAL, POINTER)
_VALUES = (BOOL, *_IN_MEMORY)

# The signatures of each kind of operation whose types do not depend on its `attr`. As an argument, a cell is VOID.
_SIGNATURES: dict[str, list[Signature]] = {
    **{kind: [(type, type, type) for type in _NUMBERS] for kind in ("add", "sub", "mul")},
    **{kind: [(REAL, REAL, REAL)] for kind in ("div", "copysign", "scale")},
    **{kind: [(REAL, REAL)] for kind in ("neg", "sqrt", "abs", "stop", *ROUNDINGS)},
    **{kind: [(INT, INT, INT)] for kind in ("quotient", "remainder", "shl", "shr")},
    **{kind: [(INT, INT, INT), (BOOL, BOOL, BOOL)] for kind in ("and", "or", "xor")},
    **{kind: [(type, type, BOOL) for type in _NUMBERS] for kind in ("lt", "le", "eq", "ne")},
    "below": [(INT, INT, BOOL)],
    "not": [(BOOL, BOOL)],
    "select": [(BOOL, type, type, type) for type in _VALUES],
    "to_real": [(INT, REAL)],
    "to_int": [(REAL, INT)],
    "widen": [(BOOL, INT)],
    "bits": [(REAL, INT)],
    "from_bits": [(INT, REAL)],
    "to_pointer": [(INT, POINTER)],
    "to_address": [(POINTER, INT)],
    "offset": [(POINTER, INT, POINTER)],
    "cell": [(VOID,)],
    "objective": [(REAL, VOID)],
    "alloc": [(INT, POINTER)],
    "load": [(POINTER, INT, type) for type in _IN_MEMORY],
    "store": [(POINTER, INT, type, VOID) for type in _IN_MEMORY],
    "add_at": [(POINTER, INT, type, VOID) for type in _NUMBERS],
    "poll": [(VOID,)],
    "for": [(INT, INT)],
    "if": [(BOOL, VOID)],
}
_REGION_COUNTS = {"for": 1, "while": 1, "if": 2}


class InvalidFunctionError(AssertionError):
    """A bug in jigo: one of its passes, or a kernel, made a function that breaks the IR's rules."""


def verify(function: Function, after: str) -> None:
    """Raise InvalidFunctionError, naming the pass that ran last, unless the function follows every rule."""
    visible = set(function.params)
    try:
        _verify_region(function.body, function, visible, set())
        result = function.result
        if result is not None and result.kind not in LEAVES and result not in visible:
            raise InvalidFunctionError("the result is not computed at the top level")
        if (VOID if result is None else result.type) != function.returns:
            raise InvalidFunctionError(f"the result is not of the declared type, {function.returns}")
    except InvalidFunctionError as error:
        raise InvalidFunctionError(f"After {after}, {error}:\n{function}") from None


def _verify_region(region: Region, function: Function, visible: set[Op], seen: set[Op]) -> None:
    """Adds the region's values to `visible`, the set of those that an operation may use."""
    for op in region:
        if op in seen:
            raise InvalidFunctionError(f"{op} stands in two places")
        seen.add(op)
        if broken := _broken_rule(op, function, visible, region is function.body):
            raise InvalidFunctionError(f"{op} {broken}")
        if op.kind == "for":
            visible.add(op)  # its value is the index, which only its body can use
        for inner in op.regions:
            _verify_region(inner, function, visible, seen)
            visible.difference_update(inner)
        if op.kind == "for":
            visible.remove(op)
        else:
            visible.add(op)


def _broken_rule(op: Op, function: Function, visible: set[Op], at_top_level: bool) -> str | None:
    for arg in op.args:
        if arg not in visible and (arg.kind not in LEAVES or arg.kind == "param"):
            return f"uses {arg}, which is not computed before it in a region around it"
    signature = (*(arg.type for arg in op.args), op.type)
    if signature not in _signatures(op):
        return f"cannot have the signature {signature}"
    if len(op.regions) != _REGION_COUNTS.get(op.kind, 0):
        return f"has {len(op.regions)} regions"
    if op.kind == "objective" and not at_top_level:
        return "is inside a loop or a branch"
    if op.kind == "set" and op.args[0].kind == "objective":
        return "overwrites an objective, which may only be added to"
    if any(target.kind == "param" and target.attr not in function.writes for target in written(op)):
        return "writes a parameter that the function does not declare it writes"
    return None


def _signatures(op: Op) -> list[Signature]:
    """The signatures that this operation may have; none if its kind is unknown."""
    if op.kind in _SIGNATURES:
        return _SIGNATURES[op.kind]
    given = tuple(arg.type for arg in op.args)
    if op.kind in ("get", "set", "add_to", "while") and op.args and op.args[0].kind in CELLS:
        held = op.args[0].attr
        if op.kind == "while":
            return [(VOID, VOID)] if held == BOOL else []
        return [(VOID, held)] if op.kind == "get" else [(VOID, held, VOID)]
    if op.kind == "apply":
        return [(*[REAL] * len(given), REAL)]
    if op.kind == "call":
        return [(*(param.type for param in op.attr.params), op.attr.returns)]
    if op.kind == "foreign" and VOID not in given:
        return [(*given, op.type)]
    if op.kind == "check" and len(given) <= 1 + MOST_FAILURE_VALUES and set(given[1:]) <= set(_NUMBERS):
        return [(BOOL, *given[1:], VOID)]
    return []
