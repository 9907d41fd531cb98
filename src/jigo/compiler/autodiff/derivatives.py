"""The derivative of each pure operation, and which values have derivatives at all."""

from __future__ import annotations

from collections.abc import Callable, Iterable

from jigo.compiler.ir.nodes import CALLS, POINTER, PURE, REAL, ROUNDINGS, WRITES, Op, root, written
from jigo.compiler.kernels.elementary import copysign
from jigo.compiler.kernels.values import Scalar, select

_FLAT = ROUNDINGS | {"stop", "from_bits", "to_real"}
_OWN = frozenset({"cell", "objective", "alloc"})

# Each rule takes the result y and the arguments, and gives the partial derivative for each argument.
PARTIALS: dict[str, Callable[..., list[Scalar]]] = {
    "mul": lambda y, a, b: [b, a],
    "scale": lambda y, a, b: [b, a],
    "div": lambda y, a, b: [1 / b, -y * (1 / b)],
    "sqrt": lambda y, x: [0.5 / y],
    "abs": lambda y, x: [select(x == 0, 0.0, copysign(1.0, x))],
    "copysign": lambda y, a, b: [copysign(1.0, a) * copysign(1.0, b), 0.0],
}
SIGNS = {"add": (1, 1), "sub": (1, -1), "neg": (-1,)}


def activity(ops: list[Op], sources: Iterable[Op]) -> set[Op]:
    """The real values, cells and buffers that may depend on `sources`, and the statements that pass them on.

    The host's memory counts as constant unless it is among the sources.
    """
    active = set(sources)
    size = -1
    while size != len(active):
        size = len(active)
        for op in ops:
            if op in active or active.isdisjoint(op.args):
                continue
            kind = op.kind
            if kind == "set" and op.args[1].type == POINTER:
                active.update((op, *op.args))  # both ways, so that every choice of buffer has an adjoint
            elif kind in ("get", "load", "offset"):
                if op.type in (REAL, POINTER) and op.args[0] in active and op.args[0].kind != "objective":
                    active.add(op)
            elif kind in WRITES:
                target = root(op.args[0])
                if op.args[-1].type == REAL and (target in active or (op.args[-1] in active and target.kind in _OWN)):
                    active.update((op, target))
            elif any(arg in active and arg.type in (REAL, POINTER) for arg in op.args):
                if kind in CALLS:
                    active.update((op, *(target for target in written(op) if target.kind in _OWN)))
                elif kind in PURE and op.type == REAL and kind not in _FLAT:
                    active.add(op)
    return active
