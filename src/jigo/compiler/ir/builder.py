"""The place where new operations go."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar

from jigo.compiler.ir.fold import fold
from jigo.compiler.ir.nodes import VOID, Op, Region, Site


class Builder:
    """Appends operations to `region`, marking each with `site`, the source that it came from."""

    def __init__(self, region: Region) -> None:
        self.region = region
        self.site: Site | None = None

    def pure(self, kind: str, type: str, *args: Op, attr: object = None) -> Op:
        return fold(self.pure, kind, type, args, attr) or self.place(kind, type, args, attr)

    def place(self, kind: str, type: str, args: tuple[Op, ...], attr: object) -> Op:
        return self.emit(kind, type, *args, attr=attr)

    def emit(self, kind: str, type: str, *args: Op, attr: object = None) -> Op:
        op = Op(kind, type, args, attr, self.site)
        self.region.append(op)
        return op

    def structure(self, kind: str, argument: Op, *regions: Region) -> Op:
        """Append an `if` or a `while`."""
        op = self.emit(kind, VOID, argument)
        op.regions = regions
        return op

    @contextmanager
    def inside(self, region: Region) -> Iterator[None]:
        outer, self.region = self.region, region
        try:
            yield
        finally:
            self.region = outer

    @contextmanager
    def active(self) -> Iterator[Builder]:
        """Make this the builder that staged values write to."""
        token = _CURRENT.set(self)
        try:
            yield self
        finally:
            _CURRENT.reset(token)


_CURRENT: ContextVar[Builder] = ContextVar("builder")
current = _CURRENT.get


@contextmanager
def at_site(site: Site) -> Iterator[None]:
    """Failures of the operations built inside are reported with this site."""
    builder = current()
    outer, builder.site = builder.site, site
    try:
        yield
    finally:
        builder.site = outer


def declare_cell(region: Region, type: str) -> Op:
    """A new cell, zero each time that `region` is entered."""
    cell = Op("cell", VOID, (), type)
    region.insert(0, cell)
    return cell
