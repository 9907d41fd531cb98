"""Reverse-mode differentiation.

Each cell and buffer that depends on the inputs has a shadow, which holds its adjoint. A loop or branch that only
adds to objectives knows its adjoints beforehand, so each of its iterations runs forward and at once backward
("jointly"), and records nothing. All else is reversed after the whole forward pass, from the tape.
The terms are those of Griewank and Walther (2008), "Evaluating Derivatives".
"""

from __future__ import annotations

from collections.abc import Callable, Mapping

from jigo.compiler.autodiff.derivatives import PARTIALS, SIGNS, activity
from jigo.compiler.ir.dependence import independent
from jigo.compiler.ir.layout import Layout, Scope, contents
from jigo.compiler.ir.nodes import INT, ONE, POINTER, REAL, VOID, ZERO, Function, Op, const, read, root, walk, written
from jigo.compiler.kernels.flow import copy, loop
from jigo.compiler.kernels.memory import Buffer
from jigo.compiler.kernels.routines import describe_effects
from jigo.compiler.kernels.values import Value, lift, to_int, wrap
from jigo.compiler.passes.tape import COSTLY, Tape

_ZERO_ADJOINT = const(0, REAL)
Improve = Callable[[Function], Function]  # gives an optimised copy of a routine


def differentiate(function: Function, wrt: Mapping[int, int], improve: Improve, joint: bool = True) -> Function:
    """Make the function, in place, also add the objectives' gradient for each parameter in `wrt` to another."""
    shadows = {function.params[source]: function.params[target] for source, target in wrt.items()}
    _Reverse(function, shadows, list(shadows), improve, joint).run(lambda: None, lambda: None)
    describe_effects(function)
    return function


def pullback(function: Function, active: tuple[bool, ...], improve: Improve) -> Function:
    """A routine that runs `function` again, and then backward.

    After the same arguments it takes the shadow of each active buffer, the result's adjoint, and a buffer that
    receives the adjoint of each active scalar.
    """
    if (active, improve) in function.derived:
        return function.derived[active, improve]
    sources = [param for param, is_active in zip(function.params, active, strict=True) if is_active]
    buffers = [param for param in sources if param.type == POINTER]
    types = [POINTER] * len(buffers) + [POINTER if function.returns == POINTER else REAL, POINTER]
    extra = [Op("param", type, (), len(function.params) + k) for k, type in enumerate(types)]
    result = function.derived[active, improve] = Function(f"{function.name}_pullback", (*function.params, *extra))
    result.writes = function.writes | {param.attr for param in extra if param.type == POINTER}
    result.recursive = function.recursive
    forward = improve(function)
    for op in walk(forward.body):
        if op.kind == "foreign" and op.type == VOID and not (op.attr.repeatable or op.attr.writes):
            op.kind, op.args = "poll", ()  # it printed the first time
    reverse = _Reverse(forward, dict(zip(buffers, extra, strict=False)), sources, improve, joint=False)

    def seed() -> None:
        returned = forward.result
        if returned in reverse.live and returned is not None:
            if returned.type == REAL:
                reverse.contribute(returned, extra[-2])
            else:
                shadow, given = Buffer(reverse.shadow(returned), REAL), Buffer(extra[-2], REAL)
                loop(to_int(Buffer(returned, REAL)[0]) + 1, lambda k: shadow.__setitem__(k, given[k]))

    def deliver() -> None:
        for k, param in enumerate(param for param in sources if param.type == REAL):
            reverse.emit("store", VOID, extra[-1], const(k, INT), reverse.adjoint(param) or _ZERO_ADJOINT)

    reverse.run(seed, deliver)
    result.body = forward.body
    return result


class _Reverse(Tape):
    def __init__(
        self, function: Function, shadows: dict[Op, Op], sources: list[Op], improve: Improve, joint: bool
    ) -> None:
        super().__init__(function, Layout(function))
        self.improve, self.joint = improve, joint
        self.live = activity(self.layout.ops, sources)
        self.shadows = shadows
        self.forward_shadows: dict[Op, Op] = {}
        self.bases: set[Scope] = set()
        self.sums: dict[Op, Op] = {}
        self.cells: dict[Op, Op] = {}
        self.nonzero: set[Op] = set()  # adjoints that are a multiple of an objective's weight

    def run(self, seed: Callable[[], None], deliver: Callable[[], None]) -> None:
        top = self.layout.top
        self.bases.add(top)
        with self.active(), self.inside(self.later_code(top)):
            seed()
            self.sweep(top)
            deliver()
        for scope in self.bases:
            self.tails[scope] += self.later[scope]
        self.finish()
        for op in self.layout.ops:
            if op.kind == "objective":
                op.kind, op.args = "cell", ()

    def is_base(self, scope: Scope) -> bool:
        return scope in self.bases

    def recomputes(self, op: Op) -> bool:
        return self.layout.scope_of(op) not in self.bases and op.kind not in COSTLY and self.repeats(op)

    def recall_from_base(self, op: Op, base: Scope) -> Op:
        scope = self.layout.scope_of(op)
        if scope is base:
            return op
        cell = self.cell(base, op.type)
        self.tails[scope].append(Op("set", VOID, (cell, op)))
        return self.emit("get", op.type, cell)

    def cell(self, scope: Scope, type: str = REAL) -> Op:
        """A new cell for all the later code of a scope."""
        with self.inside(self.heads[scope] if scope in self.bases else self.later[scope]):
            return self.emit("cell", VOID, attr=type)

    # Adjoints of values

    def contribute(self, op: Op, amount: Op) -> None:
        if op not in self.live or amount is _ZERO_ADJOINT:
            return
        scope = self.layout.scope_of(op)
        if self.region is self.later[scope]:
            self.sums[op] = self.pure("add", REAL, self.sums[op], amount) if op in self.sums else amount
        else:
            if op not in self.cells:
                self.cells[op] = self.cell(scope)
            self.emit("add_to", VOID, self.cells[op], amount)

    def adjoint(self, op: Op) -> Op | None:
        if op in self.cells:
            self.contribute(op, self.emit("get", REAL, self.cells[op]))
        return self.sums.get(op)

    def times(self, adjoint: Op, partial: Op) -> Op:
        product = self.pure("mul" if adjoint in self.nonzero else "scale", REAL, adjoint, partial)
        if adjoint in self.nonzero and partial.kind == "const" and partial.attr:
            self.nonzero.add(product)
        return product

    # Adjoints of memory

    def shadow(self, reference: Op) -> Op:
        if reference.kind == "offset":
            return self.pure("offset", POINTER, self.shadow(reference.args[0]), self.fetch(reference.args[1]))
        if reference not in self.shadows:
            scope = self.layout.scope_of(reference)
            if reference.kind == "cell":
                self.shadows[reference] = self.cell(scope)
            elif reference.kind != "alloc" or scope in self.bases or reference in self.layout.escapes:
                self.shadows[reference] = self.fetch(self.forward_shadow(reference))
            else:
                with self.inside(self.later[scope]):
                    self.shadows[reference] = self.zeros(self.fetch(reference.args[0]))
        return self.shadows[reference]

    def forward_shadow(self, op: Op) -> Op:
        """A shadow made in the forward pass, where it can travel with its buffer."""
        if op not in self.forward_shadows:
            with self.earlier(self.after[op], self.layout.scope_of(op)):
                if op.kind == "cell":
                    made = self.emit("cell", VOID, attr=POINTER)
                elif op.kind == "get":
                    made = self.emit("get", POINTER, self.forward_shadow(op.args[0]))
                else:
                    made = self.zeros(op.args[0] if op.kind == "alloc" else lift(to_int(Buffer(op, REAL)[0]) + 1))
            self.forward_shadows[op] = made
            for user in self.layout.ops if op.kind == "cell" else ():
                if user.kind == "set" and user.args[0] is op:
                    self.after[user].append(Op("set", VOID, (made, self.forward_shadow(user.args[1]))))
        return self.forward_shadows[op]

    def zeros(self, size: Op) -> Op:
        buffer = Buffer(self.emit("alloc", POINTER, size), REAL)
        loop(wrap(size), lambda index: buffer.__setitem__(index, 0.0))
        return buffer.pointer

    # The backward sweep

    def sweep(self, scope: Scope) -> None:
        for op in reversed(scope.region):
            self.site = op.site
            if op.regions:
                self.structure_backward(op, scope)
            elif op in self.live:
                if op.kind in ("call", "foreign"):
                    self.call_backward(op)
                elif op.type == VOID:
                    if op.args and op.kind != "objective" and op.args[-1].type == REAL:
                        self.write_backward(op)
                elif op.type == REAL and (adjoint := self.adjoint(op)):
                    self.value_backward(op, adjoint)

    def write_backward(self, op: Op) -> None:
        target, value = op.args[0], op.args[-1]
        if target.kind == "objective":
            self.nonzero.add(target.args[0])
            self.contribute(value, target.args[0])
            return
        address = [self.shadow(target), *map(self.fetch, op.args[1:-1])]
        if value in self.live:
            self.contribute(value, self.emit("load" if address[1:] else "get", REAL, *address))
        if op.kind in ("set", "store"):
            self.emit(op.kind, VOID, *address, _ZERO_ADJOINT)

    def value_backward(self, op: Op, adjoint: Op) -> None:
        if op.kind == "get":
            self.emit("add_to", VOID, self.shadow(op.args[0]), adjoint)
        elif op.kind == "load":
            self.emit("add_at", VOID, self.shadow(op.args[0]), self.fetch(op.args[1]), adjoint)
        elif op.kind == "select":
            condition = self.fetch(op.args[0])
            self.contribute(op.args[1], self.pure("select", REAL, condition, adjoint, _ZERO_ADJOINT))
            self.contribute(op.args[2], self.pure("select", REAL, condition, _ZERO_ADJOINT, adjoint))
        elif op.kind in SIGNS:
            for arg, sign in zip(op.args, SIGNS[op.kind], strict=True):
                if arg in self.live:
                    self.contribute(arg, self.times(adjoint, const(sign, REAL)))
        elif op.kind == "mul" and op.args[0] is op.args[1]:
            self.contribute(op.args[0], self.times(self.times(adjoint, const(2, REAL)), self.fetch(op.args[0])))
        else:
            for arg, partial in zip(op.args, self.partials(op), strict=True):
                if partial:
                    self.contribute(arg, self.times(adjoint, partial))

    def partials(self, op: Op) -> list[Op | None]:
        """The needed partial derivatives. The rule is written on earlier values, so only those it uses are fetched."""
        rule, scratch = op.attr.partials if op.kind == "apply" else PARTIALS[op.kind], list[Op]()
        with self.inside(scratch):
            found = [lift(partial, REAL) for partial in rule(Value(op), *map(Value, op.args))]
        wanted = [partial if arg in self.live else None for arg, partial in zip(op.args, found, strict=True)]
        own = dict.fromkeys(walk(scratch))
        if not any(inner.regions for inner in scratch):
            needed = set(wanted)
            for inner in reversed(scratch):
                if inner in needed or inner.type == VOID or inner.kind == "call":
                    needed.update((inner, *inner.args))
            scratch = [inner for inner in scratch if inner in needed]
        for inner in walk(scratch):
            inner.args = tuple(arg if arg in own else self.fetch(arg) for arg in inner.args)
        self.region += scratch
        return [partial and (partial if partial in own else self.fetch(partial)) for partial in wanted]

    def call_backward(self, op: Op) -> None:
        adjoint = self.adjoint(op) if op.type == REAL else self.shadow(op) if op.type == POINTER else None
        if not adjoint and not op.attr.writes:
            return
        if op.kind == "foreign":
            raise TypeError(f"{op.attr.symbol} has no derivative: give the routine that calls it an adjoint.")
        active = tuple(arg.type in (REAL, POINTER) and root(arg) in self.live for arg in op.args)
        args = [self.argument(op, position) for position in range(len(op.args))]
        shadows = [self.shadow(a) if a.type == POINTER and on else None for a, on in zip(op.args, active, strict=True)]
        if op.attr.adjoint:
            op.attr.adjoint(args, [s if arg.type == POINTER else arg for arg, s in zip(args, shadows, strict=True)])
            return
        scalars = [arg for arg, on in zip(op.args, active, strict=True) if on and arg.type == REAL]
        received = self.emit("alloc", POINTER, const(len(scalars), INT))
        self.emit(
            "call",
            VOID,
            *args,
            *filter(None, shadows),
            adjoint or _ZERO_ADJOINT,
            received,
            attr=pullback(op.attr, active, self.improve),
        )
        for k, scalar in enumerate(scalars):
            self.contribute(scalar, self.emit("load", REAL, received, const(k, INT)))

    def argument(self, call: Op, position: int) -> Op:
        """An argument as the call saw it or, for a hand-written adjoint, left it."""
        arg = call.args[position]
        rerun = position in call.attr.writes and not call.attr.adjoint
        if arg.type != POINTER or (self.layout.is_final(arg, call) and not rerun):
            return self.fetch(arg)
        size = call.args[position + 1]
        if size.kind == "const" and size.attr < 0:
            raise TypeError(f"To be differentiated, {call.attr.name} needs buffers that know their size.")
        with self.earlier((self.after if call.attr.adjoint else self.before)[call], self.layout.home[call]):
            snapshot = copy(Buffer(arg, INT, wrap(size)))
        return self.fetch(snapshot.pointer)

    def structure_backward(self, op: Op, scope: Scope) -> None:
        inside, inner = contents(op), self.layout.inner[op]
        if self.live.isdisjoint(inside):
            return
        if self.joint and scope in self.bases and self.is_self_contained(inside):
            self.bases.update(inner)
            for body in inner:
                with self.inside(self.later_code(body)):
                    self.sweep(body)
            return
        regions = tuple(map(self.later_code, inner))
        if op.kind == "if":
            backward = Op("if", VOID, (self.fetch(op.args[0]),))
        elif op.kind == "while":
            backward = self.while_backward(op, scope)
        else:
            backward = Op("for", INT, (self.fetch(op.args[0]),), op.attr)
            with self.inside(regions[0]):
                last = self.pure("sub", INT, backward.args[0], ONE)
                self.values[op] = backward if independent(op) else self.pure("sub", INT, last, backward)
        for body in inner:
            with self.inside(self.later[body]):
                self.sweep(body)
        backward.regions = regions
        self.region.append(backward)

    def while_backward(self, op: Op, scope: Scope) -> Op:
        """Each iteration's record starts with the address of the one before."""
        body = self.layout.inner[op][0]
        with self.earlier(self.before[op], scope):
            latest, counter = self.emit("cell", VOID, attr=POINTER), self.emit("cell", VOID, attr=INT)
        with self.earlier(self.heads[body], body):
            record = self.records[op] = self.emit("alloc", POINTER, ONE)
            self.emit("store", VOID, record, ZERO, self.emit("get", POINTER, latest))
            self.emit("set", VOID, latest, record)
            self.emit("add_to", VOID, counter, ONE)
        with self.earlier(self.after[op], scope):
            last, count = self.emit("get", POINTER, latest), self.emit("get", INT, counter)
        cursor = self.emit("cell", VOID, attr=POINTER)
        self.emit("set", VOID, cursor, self.fetch(last))
        backward = Op("for", INT, (self.fetch(count),))
        with self.inside(self.later[body]):
            self.values[record] = self.emit("get", POINTER, cursor)
            self.emit("set", VOID, cursor, self.emit("load", POINTER, self.values[record], ZERO))
        return backward

    def is_self_contained(self, ops: list[Op]) -> bool:
        """Whether these operations only add to objectives, from values that never change again."""
        own = set(ops)
        for op in self.live.intersection(ops):
            for target in written(op):
                if target not in own and target in self.live and target.kind != "objective":
                    return False
            for source in read(op):
                if source not in own and source in self.live and not self.layout.is_final(source, op):
                    return False
        return True
