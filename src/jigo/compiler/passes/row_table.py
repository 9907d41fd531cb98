"""The code that hands a loop's rows to the host, block by block, and reads the shortened table; see compress.py."""

from __future__ import annotations

from jigo.compiler.ir.dependence import INDEPENDENT
from jigo.compiler.ir.nodes import INT, REAL, ZERO, Op
from jigo.compiler.kernels.flow import branch, loop
from jigo.compiler.kernels.foreign import call_host
from jigo.compiler.kernels.memory import Buffer, Cell, allocate, buffer_at
from jigo.compiler.kernels.values import Integer, lift, maximum, minimum, quotient, wrap
from jigo.compiler.passes.compress import Columns
from jigo.compiler.passes.rows import BLOCK, Role, finish_rows, padded, take_rows
from jigo.compiler.passes.tape import Tape


class RowTable:
    """Adds the recording to the preparation. `loop` is the run's loop over the table, with no body yet."""

    def __init__(self, tape: Tape, columns: Columns) -> None:
        self.tape, self.columns = tape, columns
        self.starts: dict[Op, Op] = {}  # each value's first column; column 0 holds the weights
        first, layout = columns.nest[0], tape.layout
        around, innermost = layout.around(first), layout.home[columns.nest[-1]]
        with tape.earlier(tape.before[first], around):
            roles = self._roles()
            rows: Integer = 1
            for level in columns.nest:
                rows = rows * maximum(wrap(level.args[0]), 0)
            capacity = minimum(maximum(quotient(BLOCK, roles.size), 8 * roles.size), rows)
            block, filled = _filled(allocate(capacity * roles.size, INT), 0), Cell(0)
            result = allocate(2, INT)
        for value, start in self.starts.items():
            scope = max(layout.scope_of(value), innermost, key=lambda scope: scope.depth)
            with tape.inside(tape.tails[scope]):
                column = wrap(start) + wrap(columns.spread.get(value, ZERO))
                index = lift(column * capacity + filled.get(), INT)
            tape.record(value, block.pointer, index, scope)

        def hand_over() -> None:
            call_host(take_rows, block, filled.get(), capacity, roles, roles.size, writes=(0,), repeatable=True)
            filled.set(0)

        with tape.inside(tape.tails[innermost]):
            filled.add(1)
            branch(filled.get() == capacity, hand_over)
        with tape.earlier(tape.after[first], around):
            hand_over()
            call_host(finish_rows, block, roles, roles.size, result, writes=(3,), repeatable=True)
            self.kept, address = lift(result[0]), buffer_at(result[1], REAL).pointer
        self.address = tape.fetch(address)
        self.loop = Op("for", INT, (tape.fetch(self.kept),), INDEPENDENT, first.site)
        with tape.inside(tape.later_code(layout.home[first])):
            self.weight = tape.emit("load", REAL, self.address, self.loop)

    def _roles(self) -> Buffer:
        width: Integer = 1
        spans = []
        for value, role in self.columns.roles.items():
            inner = self.columns.spread.get(value)
            count = maximum(wrap(inner.args[0]), 0) if inner else 1
            self.starts[value] = lift(width, INT)
            spans.append((width, count, role))
            width = width + count
        roles = allocate(width, INT)
        for start, count, role in [(0, 1, Role.LABEL), *spans]:
            _filled(roles.view(start, count), int(role))
        return roles

    def read(self, value: Op) -> Op:
        """A column's value in the present row."""
        tape, inner = self.tape, self.columns.spread.get(value)
        start = tape.fetch(self.starts[value])
        with tape.inside(tape.later[tape.layout.scope_of(value)]):
            column = wrap(start) + wrap(tape.values[inner] if inner else ZERO)
            index = lift(column * padded(wrap(self.loop.args[0])) + wrap(self.loop), INT)
            return tape.recorded(value.type, self.address, index)


def _filled(buffer: Buffer, value: int) -> Buffer:
    loop(buffer.size, lambda index: buffer.__setitem__(index, value))
    return buffer
