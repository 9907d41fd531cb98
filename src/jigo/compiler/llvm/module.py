"""A module of LLVM text: entry points, and the routines that they reach."""

from __future__ import annotations

from collections.abc import Callable, Sequence

from jigo.compiler.ir.nodes import POINTER, VOID, Function, Op, Site, root, walk
from jigo.compiler.llvm.plan import choose_loops
from jigo.compiler.llvm.runtime import HELPERS, SYMBOLS
from jigo.compiler.llvm.scalar import Writer
from jigo.compiler.llvm.text import Globals
from jigo.compiler.llvm.vector import write_vector_loop
from jigo.compiler.runtime.failures import encode_site


class Module:
    """`width` is the number of lanes in vector loops, or 0 for none. `improve` optimises a routine."""

    def __init__(self, width: int, improve: Callable[[Function], Function]) -> None:
        self.width = width
        self.improve = improve
        self.globals = Globals()
        self.symbols = set(SYMBOLS)
        self.routines: dict[Function, str] = {}
        self.pending: list[Function] = []
        self.sites: dict[int, tuple[Site, str]] = {}

    def write(self, entries: Sequence[Function], cold: int = 0) -> str:
        """The entry points are `entry0`, `entry1`... The first `cold` of them run once, so they compile quickly."""
        parts = [self.function(entry, f"@entry{k}", True, k < cold) for k, entry in enumerate(entries)]
        while self.pending:
            routine = self.pending.pop()
            parts.append(self.function(self.improve(routine), self.routines[routine], False, False))
        for symbol in SYMBOLS:
            self.globals.declarations.pop(f'@"{symbol}"', None)
        attributes = 'attributes #0 = { nounwind "prefer-vector-width"="512" "min-legal-vector-width"="512" }'
        return "\n".join([HELPERS, *self.globals.declarations.values(), *parts, attributes])

    def function(self, function: Function, name: str, entry: bool, cold: bool) -> str:
        params = ["ptr %context", *(f"{param.type} %p{k}" for k, param in enumerate(function.params))]
        params += ["ptr %result"] * (function.returns != VOID)
        header = f"define {'' if entry else 'internal '}i64 {name}({', '.join(params)}){' noinline optnone' * cold} #0"
        loops = choose_loops(function.body, self.width) if self.width and not cold else set()
        return Writer(self, function, loops).write(header, entry)

    def vectorise(self, writer: Writer, loop: Op, count: str) -> None:
        write_vector_loop(writer, loop, count)

    def routine(self, function: Function) -> str:
        if function not in self.routines:
            self.routines[function] = f'@"{function.name.encode("ascii", "ignore").decode()}.{len(self.routines)}"'
            self.pending.append(function)
        return self.routines[function]

    def symbol(self, symbol: str) -> str:
        self.symbols.add(symbol)
        return f'@"{symbol}"'

    def site(self, site: Site | None) -> str:
        if site is None:
            return "null"
        if id(site) not in self.sites:
            self.sites[id(site)] = site, self.globals.string(encode_site(site))
        return self.sites[id(site)][1]

    def keeps(self, function: Function) -> bool:
        """Whether memory that the function allocates outlives it."""
        if function.returns == POINTER:
            return True
        return any(
            (op.kind == "to_address" and root(op.args[0]).kind != "param")
            or (op.kind == "store" and op.args[2].type == POINTER and root(op.args[0]).kind not in ("alloc", "get"))
            for op in walk(function.body)
        )
