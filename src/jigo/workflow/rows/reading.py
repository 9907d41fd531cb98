"""Reading data that may leave out the outcomes, and whatever has not changed since the fit."""

from __future__ import annotations

from collections.abc import Callable, Collection, Mapping, Sequence
from typing import NamedTuple, TypedDict, TypeVar, cast

import numpy as np

from jigo.data import Data, Origin, gather
from jigo.data.binding import available_names, bind
from jigo.data.declared import Declared, Labels
from jigo.data.gather import supplied
from jigo.data.levels import Coded, positions_in
from jigo.data.sources import Sources, open_sources
from jigo.data.spelling import fold, listing, suggestion, tidy
from jigo.lowering.slots import slots
from jigo.messages import prediction as say
from jigo.messages.errors import DataError
from jigo.model.compiled import CompiledModel
from jigo.model.data_checks import as_size
from jigo.syntax import tree

T = TypeVar("T")
Reading = Mapping[str, object]  # the options of `Model.read`
# For an absent integer or real outcome; the first that the program accepts is used.
_STAND_INS = {True: (1, 0), False: (0.5, 1.0, 1e6)}


class _FileOptions(TypedDict):
    encoding: str | None
    sheet: str | int | None
    decimal: str | None


class PartialData(NamedTuple):
    """`data` lacks the `absent` variables. Of the rest, the sources gave `given`, and `kept` have the fit's values."""

    data: Data
    given: frozenset[str]
    absent: tuple[str, ...]
    kept: tuple[str, ...] = ()


def read_partly(
    model: CompiledModel,
    sources: object,
    reading: Reading,
    optional: Collection[str],
    old: Data | None = None,
    new_levels: bool = False,
) -> PartialData:
    """The data, of which the `optional` variables may be absent. `old` supplies whatever else is left out."""
    declared, options = (
        model.declared,
        cast(_FileOptions, {key: reading.get(key) for key in _FileOptions.__annotations__}),
    )
    stated = cast(dict[str, Labels], reading.get("levels") or {})  # `supplied` refuses any other
    levels = {x.name: old.labels[x.name] for x in declared if old and x.is_index and x.name in old.labels}
    levels = levels | dict(stated) if isinstance(stated, Mapping) else stated
    given, columns = supplied(declared, sources, levels, reading.get("columns"), old, **options)
    absent = [variable for variable in declared if variable.name in optional and variable.name not in given]
    sources = [*sources] if isinstance(sources, list | tuple) else [] if sources is None else [sources]
    kept: list[Declared] = []
    if old:
        opened = open_sources(declared, sources, columns, **options)
        resized = {size for variable in declared if variable.name in given for size in variable.sizes}
        kept = [x for x in declared if x.name not in given and x not in absent and x.name not in resized]
        _require_all_bound(declared, opened, given, kept)
        levels = {name: labels for name, labels in levels.items() if name in given}
        levels, counts = _with_new_levels(model, opened, levels, old, new_levels)
        sources.append({variable.name: counts.get(variable.name, old[variable.name]) for variable in kept})
    missing = cast(str | None, reading.get("missing"))
    wanted = [variable for variable in declared if variable not in absent]
    data = gather(wanted, sources, levels=levels, columns=columns, missing=missing, **options)
    for variable in declared:
        if old and variable.rank == 2 and variable.name in given:
            _require_same_order(variable, old, data)
    labels = {**(old.labels if old else {}), **data.labels}
    absent_names, kept_names = (tuple(variable.name for variable in part) for part in (absent, kept))
    return PartialData(Data(data.arrays, labels, data.origins), frozenset(given), absent_names, kept_names)


def _require_all_bound(declared: Sequence[Declared], opened: Sources, given: set[str], kept: list[Declared]) -> None:
    """A name that binds to nothing may be meant for a variable that would otherwise keep its old values."""
    bindings = [[columns] if isinstance(columns, str) else columns for columns in opened.columns.values()]
    used = {fold(name) for names in (*bindings, [x.name.partition(".")[0] for x in declared]) for name in names}
    unbound = [name for name in available_names(opened) if fold(name) not in used]
    if not given:
        hint = suggestion(unbound[0], [variable.name for variable in declared]) if unbound else ""
        raise DataError(say.NOTHING_GIVEN + hint)
    sizes = {size for variable in declared for size in (*variable.sizes, variable.upper)}
    rows = {variable.sizes[0] for variable in declared if variable.name in given and variable.rank}
    typed = {str(name) for source in opened.named if source.typed for name in source.values}
    for name in unbound:
        hint = suggestion(name, [variable.name for variable in kept])
        stale = [x.name for x in kept if (x.rank and x.sizes[0] in rows) or (name in typed and x.name not in sizes)]
        if stale or (hint and name in typed):
            raise DataError(say.UNBOUND(name=name, kept=listing(stale or [x.name for x in kept])) + hint)


def _with_new_levels(
    model: CompiledModel, opened: Sources, levels: Mapping[str, Labels], old: Data, is_allowed: bool
) -> tuple[dict[str, Labels], dict[str, int]]:
    """The levels with unseen labels after the fit's, and the sizes that grow with them."""
    sizes, counts, by_size = _index_sizes(model), dict[str, int](), dict[str, list[str]]()
    try:
        found = bind([x for x in model.declared if x.name in (*sizes, *sizes.values())], opened, levels)
    except DataError:  # reading the whole data will name the fault, or drop its row
        return dict(levels), counts
    sizes = {name: size for name, size in sizes.items() if name in found}
    for name, size in sizes.items():
        value, before = found[name].value, int(old[size])
        if isinstance(value, Coded) and name in levels:
            known = by_size.setdefault(size, list(levels[name]))
            used = [tidy(value.labels[code]) for code in dict.fromkeys(value.codes.ravel().tolist())]
            unseen = [label for label in used if label and positions_in(tuple(known), [label])[0] < 0]
            known += unseen
            count = len(known)
        elif isinstance(value, np.ndarray) and value.size and size not in found:
            count = max(int(value.max()), counts.get(size, before))
            unseen = [str(count)] if count > before else []
        else:
            continue
        if unseen and not is_allowed:
            raise DataError(say.UNSEEN_LEVEL(name=found[name].origin.describe(name), label=unseen[0]))
        counts[size] = count
    return {name: tuple(by_size.get(sizes.get(name, ""), labels)) for name, labels in levels.items()}, counts


def _index_sizes(model: CompiledModel) -> dict[str, str]:
    """For each data array that picks out groups, the data that counts them: its upper bound, or the size it indexes."""
    names = {variable.name for variable in model.declared if not variable.rank}
    found = {x.name: x.upper for x in model.declared if x.is_index and isinstance(x.upper, str)}
    for node in tree.walk(*model.program.transformed_parameters, *model.program.model):
        if isinstance(node, tree.Index) and isinstance(node.base, tree.Variable):
            axes = [axis for slot in slots(node.base.declaration)[:1] for axis in slot.axes]
            for index, axis in zip(node.indices, axes, strict=False):
                root, size = tree.root_variable(index) if isinstance(index, tree.Expression) else None, as_size(axis)
                if root and root.declaration.origin == "data" and root.declaration.type.ndim and isinstance(size, str):
                    found.setdefault(root.name, size)
    outcomes = {root.name for term in model.terms if term.variate and (root := tree.root_variable(term.variate))}
    return {name: size for name, size in found.items() if size in names and name not in outcomes}


def _require_same_order(matrix: Declared, old: Data, new: Data) -> None:
    """A coefficient would otherwise multiply another predictor than its own."""
    before, after = (
        data.origins.get(matrix.name, Origin()).columns or data.axis_labels(matrix.sizes)[1] or ()
        for data in (old, new)
    )
    if any(name != other and name in before for name, other in zip(after, before, strict=False)):
        raise DataError(say.COLUMN_ORDER(name=matrix.name, new=listing(after), old=listing(before)))


def with_stand_ins(declared: Sequence[Declared], partial: PartialData, old: Data | None, use: Callable[[Data], T]) -> T:
    """`use(data)`, with the first values for the absent variables at which it raises no DataError."""
    data, failures = partial.data, []
    for attempt in range(4 if partial.absent else 1):
        arrays = {
            x.name: _stand_in(x, data, old, attempt) if x.name in partial.absent else data[x.name] for x in declared
        }
        try:
            return use(Data(arrays, data.labels, data.origins))
        except DataError as error:
            failures.append(error)
    if not partial.absent:
        raise failures[0]
    raise DataError(failures[0].message + say.ANY_VALUES_DO(name=partial.absent[0]))


def _stand_in(variable: Declared, data: Data, old: Data | None, attempt: int) -> np.ndarray:
    def number(size: int | str | None, default: float) -> float | np.ndarray:
        return default if size is None else data.get(size, default) if isinstance(size, str) else size

    shape = [int(number(size, -1)) for size in variable.sizes]
    if -1 in shape:
        raise DataError(say.NO_SIZE(name=variable.name))
    if old and not attempt and old[variable.name].size:
        return np.resize(old[variable.name], shape)
    values = _STAND_INS[variable.integer]
    value = values[(attempt - bool(old)) % len(values)]
    value = np.clip(value, number(variable.lower, -np.inf), number(variable.upper, np.inf))
    return np.full(shape, value, np.int64 if variable.integer else np.float64)
