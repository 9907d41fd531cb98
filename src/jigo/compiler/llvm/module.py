"""What the functions of one module share: its constants, its outside symbols, and the routines still to write."""

from __future__ import annotations

from collections.abc import Callable

from jigo.compiler.ir.nodes import POINTER, Function, Site, root, walk
from jigo.compiler.llvm.text import Globals
from jigo.compiler.runtime.failures import encode_site


class Module:
    """`width` is the number of lanes in vector loops, or 0 for none. `improve` optimises a routine."""

    def __init__(self, width: int, improve: Callable[[Function], Function]) -> None:
        self.width = width
        self.improve = improve
        self.globals = Globals()
        self.symbols = set[str]()
        self.routines: dict[Function, str] = {}
        self.pending: list[Function] = []
        self.sites: dict[int, tuple[Site, str]] = {}

    def routine(self, function: Function) -> str:
        """The name by which to call a routine, which is then written in its turn."""
        if function not in self.routines:
            self.routines[function] = f'@"{function.name.encode("ascii", "ignore").decode()}.{len(self.routines)}"'
            self.pending.append(function)
        return self.routines[function]

    def symbol(self, symbol: str) -> str:
        self.symbols.add(symbol)
        return f'@"{symbol}"'

    def site(self, site: Site | None) -> str:
        """A pointer to the site's description."""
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
