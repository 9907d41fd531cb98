"""Which loops run on all lanes at once, and how each value differs between lanes."""

from __future__ import annotations

from jigo.compiler.ir.dependence import independent
from jigo.compiler.ir.fold import split_constant
from jigo.compiler.ir.nodes import CALLS, CELLS, INT, POINTER, Op, Region, walk

# Each value's step from one lane to the next: None if it has no fixed step; absent or 0 if the lanes agree.
Steps = dict[Op, int | None]
_OUTER_TRIPS, _INNER_TRIPS, _RAGGED_TRIPS = 100, 16, 6  # guesses where the count is not known
# Costs are counted in scalar operations on reals.
_ENTRY_COST = 12  # of a vector loop: its broadcasts, masks and sums across lanes
# The costliest bodies that are written for several vectors at once, and that get an unmasked copy at all. Each copy
# adds to LLVM's time.
_MOST_INTERLEAVED, _MOST_COPIED = 200, 1000


def lane_steps(region: Region, given: Steps) -> Steps:
    steps = dict(given)
    for op in walk(region):
        if op.kind in CELLS or op.kind in CALLS or op.kind == "alloc":
            steps[op] = None
        elif not op.regions and any(steps.get(arg, 0) != 0 for arg in op.args):
            steps[op] = _step(op, steps)
    return steps


def _step(op: Op, steps: Steps) -> int | None:
    if op.type != INT or op.kind not in ("add", "sub", "mul"):
        return None
    a, b = (steps.get(arg, 0) for arg in op.args)
    if a is None or b is None:
        return None
    if op.kind == "mul":
        return a * op.args[1].attr if op.args[1].kind == "const" and abs(a * op.args[1].attr) < 2**40 else None
    return a + b if op.kind == "add" else a - b


def in_lanes(op: Op, steps: Steps) -> bool:
    """Whether an operation can stand in vector code. A buffer made there has a vector for each of its slots."""
    if op.kind == "if":
        return all(all(in_lanes(inner, steps) for inner in side) or _separable(side, steps) for side in op.regions)
    if op.kind in ("for", "alloc"):
        return all(in_lanes(inner, steps) for region in op.regions for inner in region)
    if op.kind == "while" or (op.kind == "cell" and op.attr == POINTER):
        return False
    passed = op.args[1:] if op.kind in ("load", "store", "add_at") else op.args
    return all(value.type != POINTER or steps.get(value, 0) == 0 for value in (op, *passed))


def _separable(region: Region, steps: Steps) -> bool:
    """Whether a region can run lane by lane, as scalar code."""
    own = set(walk(region))
    return all(arg in own or arg.type != POINTER or steps.get(arg, 0) == 0 for op in own for arg in op.args)


def choose_loops(region: Region, width: int) -> set[Op]:
    chosen: set[Op] = set()
    _best(region, width, _OUTER_TRIPS, chosen)
    return chosen


def _trips(loop: Op, guess: int) -> int:
    count = split_constant(loop.args[0])[0]
    ragged = count.kind == "load" and count.args[1].kind != "const"  # such loops are mostly short
    return max(loop.args[0].attr, 0) if loop.args[0].kind == "const" else _RAGGED_TRIPS if ragged else guess


def _best(region: Region, width: int, guess: int, chosen: set[Op]) -> float:
    """The estimated cost of a region, with the best choice of loops in it."""
    cost = 0.0
    for op in region:
        if op.kind != "for":
            inner_guess = guess if op.kind == "if" else _INNER_TRIPS
            cost += _scalar_cost(op) + sum(_best(inner, width, inner_guess, chosen) for inner in op.regions)
            continue
        within: set[Op] = set()
        trips = _trips(op, guess)
        best = trips * (1 + _best(op.regions[0], width, _INNER_TRIPS, within))
        steps = lane_steps(op.regions[0], {op: 1})
        if in_lanes(op, steps) and independent(op):
            together = _ENTRY_COST + -(-trips // width) * (2 + _vector_cost(op.regions[0], steps, width))
            if together < best:
                best, within = together, {op}
        chosen |= within
        cost += best
    return cost


def interleaving(loop: Op, width: int) -> int:
    """How many vectors the unmasked copy of a loop takes at once, so that their latencies overlap; 0 for no copy."""
    ops, steps = list(walk(loop.regions[0])), lane_steps(loop.regions[0], {loop: 1})
    size = sum(_scalar_cost(op) for op in ops)
    plain = not any(op.kind in ("if", "alloc") or op.kind in CALLS or _is_scattered(op, steps) for op in ops)
    if _trips(loop, 4 * width) < 4 * width or size > _MOST_INTERLEAVED or not plain:
        return int(width < 8 and size < _MOST_COPIED)  # without AVX-512, masks are slow
    return 4 if size < 8 or any(op.kind == "for" for op in ops) else 2


def _is_scattered(op: Op, steps: Steps) -> bool:
    if op.kind not in ("load", "store", "add_at"):
        return op.kind == "for" and steps.get(op.args[0], 0) != 0
    return steps.get(op.args[1], 0) not in ((0,) if steps.get(op.args[0], 0) is None else (0, 1, -1))


def _scalar_cost(op: Op) -> float:
    return 30 if op.kind == "apply" or op.kind in CALLS else 8 if op.kind == "alloc" else 0.3 if op.type == INT else 1


def _vector_cost(region: Region, steps: Steps, width: int) -> float:
    cost = 0.0
    for op in region:
        if op.kind == "for":
            trips = _trips(op, _INNER_TRIPS) * (1.5 if _is_scattered(op, steps) else 1)
            cost += trips * (1 + _vector_cost(op.regions[0], steps, width))
        elif op.kind == "if":
            for side in op.regions:
                supported = all(in_lanes(inner, steps) for inner in side)
                cost += 2 + (_vector_cost(side, steps, width) if supported else width * _best(side, 1, 16, set()))
        elif _is_scattered(op, steps):
            cost += width * (1.5 if op.kind == "load" else 2.5)
        elif op.kind in CALLS or (op.kind == "apply" and not op.attr.vector):
            cost += width * (_scalar_cost(op) + 2) if steps.get(op, 0) != 0 else _scalar_cost(op)
        else:
            cost += _scalar_cost(op) * 1.3
    return cost
