"""The sizes and the elements of containers, and reductions as sums over a counter."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import NamedTuple

from jigo.graph.binders import Binders
from jigo.graph.expression import Expr
from jigo.library import registry
from jigo.library.types import INT, Type, array_of

_CONVERSIONS = ("to_vector", "to_row_vector", "to_array_1d", "to_matrix", "to_array_2d")


class View(NamedTuple):
    """A container as its sizes and a formula for the scalar at all its indices."""

    shape: Sequence[Expr]
    at: Callable[..., Expr]


def element(algebra: Binders, container: Expr, indices: Sequence[Expr]) -> Expr:
    kind = container.type
    for _ in indices:
        kind = kind.element
    match container.op:
        case "element":
            return algebra.element(*container.args, *indices)
        case "choice":
            condition, *branches = container.args
            return algebra.choice(condition, *(algebra.element(branch, *indices) for branch in branches))
        case "undefined":
            return algebra.undefined(kind, container.args[len(indices) :])
        case "literal" if isinstance(place := indices[0].number, int) and 1 <= place <= len(container.args):
            return algebra.element(container.args[place - 1], *indices[1:])
        case "updated":
            old, part, *places = container.args
            if len(places) <= len(indices) and all(place.type.is_scalar for place in places):
                is_there = algebra.all_of(map(algebra.equal, indices, places))
                new = algebra.element(part, *indices[len(places) :])
                return new if is_there is algebra.one else algebra.choice(is_there, new, algebra.element(old, *indices))
    if not kind.is_numeric or (view := _view(algebra, container)) is None:
        return algebra.node("element", (container, *indices), kind)
    counters = [algebra.counter(size) for size in view.shape[len(indices) :]]
    return algebra.array(counters, view.at(*indices, *counters), kind)


def shape(algebra: Binders, container: Expr) -> tuple[Expr, ...]:
    parts = container.args
    if container.op == "element":
        return algebra.shape(parts[0])[len(parts) - 1 :]
    if container.op == "undefined":
        return parts
    if container.op == "updated" or (container.name and registry.effect_of(container.name).keeps_shape):
        return algebra.shape(parts[0])
    if container.op == "literal":
        return algebra.number(len(parts)), *(algebra.shape(parts[0]) if parts else ())
    if container.op == "choice":
        pairs = zip(algebra.shape(parts[1]), algebra.shape(parts[2]), strict=True)
        return tuple(algebra.choice(parts[0], *pair) for pair in pairs)
    if (stored := container.stored) and stored.shape is not None:
        return tuple(algebra.substitute(size, dict(zip(stored.counters, parts, strict=True))) for size in stored.shape)
    if container.type.is_numeric and (view := _view(algebra, container)):
        return tuple(view.shape)
    if container.name and container.name.startswith("gp_"):
        points = [algebra.shape(part)[0] for part in parts[:2] if part.type.rank]
        return points[0], points[-1]
    return algebra.declared_shapes.get(container) or _measured(algebra, container)


def _measured(algebra: Binders, container: Expr) -> tuple[Expr, ...]:
    """The sizes, as calls that ask for them. `dims` counts a row vector's single row too."""
    kind = container.type
    if kind.ndim == 1:
        return (algebra.node("call", (container,), INT, "size"),)
    dims = algebra.node("call", (container,), array_of(INT), "dims")
    places = [axis + 1 + (kind.base == "row_vector" and axis == kind.rank) for axis in range(kind.ndim)]
    return tuple(algebra.node("element", (dims, algebra.number(place)), INT) for place in places)


def update(algebra: Binders, container: Expr, indices: Sequence[Expr], part: Expr, kind: Type) -> Expr:
    """The container after `container[indices] = part`."""
    if all(index.type.is_scalar for index in indices):
        if part.op == "updated" and part.args[0] is algebra.element(container, *indices):  # x[i][j] = ...
            return update(algebra, container, (*indices, *part.args[2:]), part.args[1], kind)
    elif kind.is_numeric and all(index.type.is_scalar or _offset(algebra, index) for index in indices):
        counters = [algebra.counter(size) for size in algebra.shape(container)]
        tests, inner = [], []
        for counter, index in zip(counters, indices, strict=False):
            if offset := _offset(algebra, index):
                inner.append(algebra.subtract(counter, offset))
                tests.append(within(algebra, inner[-1], index.args[0].args[1]))
            else:
                tests.append(algebra.equal(counter, index))
        new = algebra.element(part, *inner, *counters[len(indices) :])
        old = algebra.element(container, *counters)
        return algebra.array(counters, algebra.choice(algebra.all_of(tests), new, old), kind)
    return algebra.node("updated", (container, part, *indices), kind)


def within(algebra: Binders, index: Expr, count: Expr) -> Expr:
    """Whether 1 ≤ index ≤ count."""
    return algebra.all_of((algebra.at_most(algebra.one, index), algebra.at_most(index, count)))


def _offset(algebra: Binders, index: Expr) -> Expr | None:
    """The c of an index that is the range c + 1, c + 2, ..."""
    if index.op != "array":
        return None
    (counter,), value = algebra.opened(index)
    offset = algebra.subtract(value, counter)
    return None if counter in offset.counters else offset


def select(algebra: Binders, container: Expr, indices: Sequence[Expr], kind: Type) -> Expr:
    """`container[indices]`, of type `kind`, where an index may be an array of ints."""
    if all(index.type.is_scalar for index in indices):
        return algebra.element(container, *indices)
    counters = [algebra.counter(algebra.shape(index)[0]) for index in indices if index.type.ndim]
    unused = iter(counters)
    places = [algebra.element(index, next(unused)) if index.type.ndim else index for index in indices]
    rest = [algebra.counter(size) for size in algebra.shape(container)[len(indices) :]]
    return algebra.array(counters + rest, algebra.element(container, *places, *rest), kind)


def flattened(container: Expr) -> Expr:
    """The container whose elements it lists, for a use that ignores their order."""
    return flattened(container.args[0]) if container.name in _CONVERSIONS and len(container.args) == 1 else container


def reduced(algebra: Binders, name: str, arguments: Sequence[Expr]) -> Expr | None:
    """The scalar that a built-in makes of containers, if it is a size or a sum."""
    first = arguments[0]
    match name:
        case "size" if first.type.rank:
            return algebra.shape(first)[0]
        case "size" | "num_elements":
            return algebra.multiply(*algebra.shape(first))
        case "rows" | "cols":
            return _as_matrix(algebra, first).shape[name == "cols"]
        case "sum" | "mean":
            first = flattened(first)
            total = algebra.sum_over(algebra.shape(first), lambda *at: algebra.element(first, *at))
            return total if name == "sum" else algebra.divide(total, algebra.multiply(*algebra.shape(first)))
        case "dot_self":
            return algebra.call("sum", algebra.call("square", flattened(first)))
        case "squared_distance":
            second, two = arguments[1], algebra.number(2)
            return algebra.sum_over(
                algebra.shape(first),
                lambda k: algebra.power(algebra.subtract(algebra.element(first, k), algebra.element(second, k)), two),
            )
    if name == "dot_product" or (name == "multiply" and [x.type.base for x in arguments] == ["row_vector", "vector"]):
        return algebra.sum_over(
            algebra.shape(first), lambda k: algebra.multiply(*(algebra.element(x, k) for x in arguments))
        )
    return None


def _as_matrix(algebra: Binders, value: Expr) -> View:
    """A vector is one column, a row vector one row, and a scalar one cell."""
    sizes, one = algebra.shape(value), algebra.one
    if len(sizes) == 2:
        return View(sizes, lambda i, j: algebra.element(value, i, j))
    if not sizes:
        return View((one, one), lambda i, j: value)
    if value.type.base == "row_vector":
        return View((one, *sizes), lambda i, j: algebra.element(value, j))
    return View((*sizes, one), lambda i, j: algebra.element(value, i))


def _as_type(algebra: Binders, matrix: View, kind: Type) -> View:
    if kind.base == "vector":
        return View(matrix.shape[:1], lambda i: matrix.at(i, algebra.one))
    return View(matrix.shape[1:], lambda j: matrix.at(algebra.one, j)) if kind.base == "row_vector" else matrix


def _view(algebra: Binders, container: Expr) -> View | None:
    if container.op == "array":
        *counters, body = container.args
        sizes = [algebra.count(counter) for counter in counters]
        return View(sizes, lambda *at: algebra.substitute(body, dict(zip(counters, at, strict=True))))
    if container.op == "updated" and all(index.type.is_scalar for index in container.args[2:]):
        return View(algebra.shape(container.args[0]), lambda *at: algebra.element(container, *at))
    if (name := container.name) is None:
        return None
    parts = container.args
    is_scaled = name in ("multiply", "divide") and any(part.type.is_scalar for part in parts)
    if is_scaled or registry.effect_of(name).is_elementwise:
        return View(
            algebra.shape(next(part for part in parts if part.type.ndim)),
            lambda *at: algebra.call(name, *(algebra.element(part, *at) if part.type.ndim else part for part in parts)),
        )
    if view := _sequence_view(algebra, name, parts, container.type):
        return view
    matrix = _matrix_view(algebra, name, parts) if parts and not container.type.rank else None
    return matrix and _as_type(algebra, matrix, container.type)


def _sequence_view(algebra: Binders, name: str, parts: Sequence[Expr], kind: Type) -> View | None:
    """Functions that repeat a value, or that move along the first dimension."""
    one, take = algebra.one, algebra.element

    def moved(count: Expr, source: Callable[[Expr], Expr]) -> View:
        return View((count, *algebra.shape(parts[0])[1:]), lambda i, *rest: take(parts[0], source(i), *rest))

    match name, parts:
        case "plus", [x]:
            return moved(algebra.shape(x)[0], lambda i: i)
        case _, [x] if name in _CONVERSIONS and x.type.ndim == kind.ndim:
            return moved(algebra.shape(x)[0], lambda i: i)
        case "head", [x, count]:
            return moved(count, lambda i: i)
        case "tail", [x, count]:
            return moved(count, lambda i: algebra.add(i, algebra.subtract(algebra.shape(x)[0], count)))
        case "segment", [x, first, count]:
            return moved(count, lambda i: algebra.add(i, algebra.subtract(first, one)))
        case "append_array", [x, y]:
            first, *inner = algebra.shape(x)
            return View(
                (algebra.add(first, algebra.shape(y)[0]), *inner),
                lambda i, *rest: algebra.choice(
                    algebra.less(first, i), take(y, algebra.subtract(i, first), *rest), take(x, i, *rest)
                ),
            )
        case "reverse", [x]:
            return moved(algebra.shape(x)[0], lambda i: algebra.subtract(algebra.add(algebra.shape(x)[0], one), i))
        case "rep_vector" | "rep_row_vector" | "rep_array" | "rep_matrix", [x, *sizes] if (
            name != "rep_matrix" or x.type.is_scalar
        ):
            return View((*sizes, *algebra.shape(x)), lambda *at: take(x, *at[len(sizes) :]))
        case _, [size] if name.startswith(("zeros_", "ones_")):
            return View((size,), lambda i: one if name.startswith("ones_") else algebra.zero)
    return None


def _matrix_view(algebra: Binders, name: str, parts: Sequence[Expr]) -> View | None:
    """Functions of vectors and matrices, with the result as a matrix."""
    if any(part.type.rank or not part.type.is_numeric for part in parts):
        return None
    one, times, take = algebra.one, algebra.multiply, algebra.element

    def after(first: Expr, index: Expr) -> Expr:
        return algebra.add(index, algebra.subtract(first, one))

    def diagonal(i: Expr, j: Expr, value: Expr) -> Expr:
        return algebra.choice(algebra.equal(i, j), value, algebra.zero)

    (rows, columns), a = _as_matrix(algebra, parts[0])
    (more_rows, more_columns), b = _as_matrix(algebra, parts[-1])
    match name, parts:
        case "transpose", _:
            return View((columns, rows), lambda i, j: a(j, i))
        case "multiply", _:
            if columns is one:
                return View((rows, more_columns), lambda i, j: times(a(i, one), b(one, j)))
            return View(
                (rows, more_columns), lambda i, j: algebra.sum_over([columns], lambda k: times(a(i, k), b(k, j)))
            )
        case "rows_dot_product", _:
            return View((rows, one), lambda i, j: algebra.sum_over([columns], lambda k: times(a(i, k), b(i, k))))
        case "columns_dot_product", _:
            return View((one, columns), lambda i, j: algebra.sum_over([rows], lambda k: times(a(k, j), b(k, j))))
        case "diag_pre_multiply", [scales, _]:
            return View((more_rows, more_columns), lambda i, j: times(take(scales, i), b(i, j)))
        case "diag_post_multiply", [_, scales]:
            return View((rows, columns), lambda i, j: times(a(i, j), take(scales, j)))
        case "quad_form_diag", [_, scales]:
            return View((rows, columns), lambda i, j: times(a(i, j), take(scales, i), take(scales, j)))
        case "diag_matrix", _:
            return View((rows, rows), lambda i, j: diagonal(i, j, a(i, one)))
        case "identity_matrix", [size]:
            return View((size, size), lambda i, j: diagonal(i, j, one))
        case "add_diag", [_, x]:
            return View(
                (rows, columns), lambda i, j: algebra.add(a(i, j), diagonal(i, j, take(x, i) if x.type.ndim else x))
            )
        case "diagonal", _ if rows is columns:
            return View((rows, one), lambda i, j: a(i, i))
        case "rep_matrix", [x, count]:
            return View((rows, count) if x.type.base == "vector" else (count, columns), a)
        case "row", [_, row]:
            return View((one, columns), lambda i, j: a(row, j))
        case "col", [_, column]:
            return View((rows, one), lambda i, j: a(i, column))
        case "sub_row", [_, row, first, count]:
            return View((one, count), lambda i, j: a(row, after(first, j)))
        case "sub_col", [_, first, column, count]:
            return View((count, one), lambda i, j: a(after(first, i), column))
        case "block", [_, top, left, height, width]:
            return View((height, width), lambda i, j: a(after(top, i), after(left, j)))
        case "append_row", _:
            return View(
                (algebra.add(rows, more_rows), columns),
                lambda i, j: algebra.choice(algebra.less(rows, i), b(algebra.subtract(i, rows), j), a(i, j)),
            )
        case "append_col", _:
            return View(
                (rows, algebra.add(columns, more_columns)),
                lambda i, j: algebra.choice(algebra.less(columns, j), b(i, algebra.subtract(j, columns)), a(i, j)),
            )
    return None
