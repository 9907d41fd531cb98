"""Data for prediction, which may leave out the outcomes and whatever has not changed since the fit."""

from __future__ import annotations

from collections.abc import Collection, Mapping
from typing import TYPE_CHECKING, Any

import numpy as np

from jigo.data import Data, Origin, gather
from jigo.data.declared import Declared
from jigo.data.gather import supplied
from jigo.data.spelling import listing
from jigo.lowering.simulation.outcomes import quoted, reads, spread
from jigo.lowering.usage import is_user_call
from jigo.messages.errors import DataError, NoAnswerError
from jigo.model.density import Density
from jigo.syntax import tree

if TYPE_CHECKING:
    from jigo.model.compiled import CompiledModel

_SUMMARIES = ("mean", "sd", "variance", "min", "max", "sum", "quantile", "qr_", "svd_", "singular_values", "eigen")
# Stand-ins for an absent outcome, of which the first that the program accepts is used.
_STAND_INS = {True: (1, 0), False: (0.5, 1.0, 1e6)}


def bind_partly(
    model: CompiledModel,
    sources: Any,
    reading: Mapping[str, Any],
    optional: Collection[str],
    seed: Any,
    old: Data | None = None,
) -> tuple[Density, list[str]]:
    """The density, and those of the `optional` variables that the sources lack, which hold stand-ins."""
    declared = model.declared
    options: dict[str, Any] = {key: reading.get(key) for key in ("encoding", "sheet", "decimal")}
    levels = dict(reading.get("levels") or {})
    if old:
        levels = {
            one.name: old.labels[one.name] for one in declared if one.is_index and one.name in old.labels
        } | levels
    given, columns = supplied(declared, sources, levels, reading.get("columns"), old, **options)
    absent = [one for one in declared if one.name in optional and one.name not in given]
    sources = [*sources] if isinstance(sources, list | tuple) else [] if sources is None else [sources]
    if old:
        if not given:
            raise DataError("The new data has none of the program's variables.")
        resized = {size for one in declared if one.name in given for size in one.sizes}
        kept = [one for one in declared if one.name not in given and one not in absent and one.name not in resized]
        levels = {name: labels for name, labels in levels.items() if name in given}
        sources.append({one.name: old[one.name] for one in kept})
    data = gather([one for one in declared if one not in absent], sources, levels=levels, columns=columns, **options)
    for one in declared:
        if old and one.rank == 2 and one.name in given:
            _require_same_order(one, old, data)
    labels = {**(old.labels if old else {}), **data.labels}
    failures = []
    for attempt in range(4 if absent else 1):
        filled = {one.name: _stand_in(one, data, old, attempt) for one in absent}
        arrays = {one.name: filled[one.name] if one in absent else data[one.name] for one in declared}
        try:
            return model.bind(Data(arrays, labels, data.origins), seed), list(filled)
        except DataError as error:
            failures.append(error)
    hint = f"\nThe data lacks {absent[0].name}; any valid values for it will do." if absent else ""
    raise DataError(f"{failures[0]}{hint}")


def _require_same_order(matrix: Declared, old: Data, new: Data) -> None:
    """A coefficient would otherwise multiply another predictor than its own."""
    before, after = (
        one.origins.get(matrix.name, Origin()).columns or one.axis_labels(matrix.sizes)[1] or () for one in (old, new)
    )
    if any(name != other and name in before for name, other in zip(after, before, strict=False)):
        raise DataError(
            f"The new {matrix.name} has the columns {listing(after)}, but the fit had {listing(before)}. "
            "Give them in the fit's order."
        )


def _stand_in(variable: Declared, data: Data, old: Data | None, attempt: int) -> np.ndarray:
    def number(size: int | str | None, default: float) -> Any:
        return default if size is None else data.get(size, default) if isinstance(size, str) else size

    shape = [int(number(size, -1)) for size in variable.sizes]
    if -1 in shape:
        raise DataError(f"The data has no value for {variable.name}. Any valid values of the right size will do.")
    values = [*(old[variable.name].ravel()[:1] if old else ()), *_STAND_INS[variable.integer]]
    value = np.clip(values[attempt % len(values)], number(variable.lower, -np.inf), number(variable.upper, np.inf))
    return np.full(shape, value, np.int64 if variable.integer else np.float64)


def require_same_parameters(
    old: Density, new: Density, points: np.ndarray, blocks: Collection[str], ignored: Collection[str]
) -> None:
    """Refuse new data under which the draws would mean something else in these blocks.

    Changes to the `ignored` variables, which are outcomes, do not count.
    """
    for before, after in zip(old.parameters, new.parameters, strict=True):
        if before.shape != after.shape:
            raise NoAnswerError(
                f"The new data changes the shape of the parameter {before.name} from {list(before.shape)} to "
                f"{list(after.shape)}, and the fit has draws only of the first. "
                "Draw new groups in the generated quantities."
            )
    probe = points[0, :2]
    for (name, before_values), after_values in zip(
        old.constrain(probe, False).items(), new.constrain(probe, False).values(), strict=True
    ):
        if not np.allclose(before_values, after_values, rtol=1e-12, atol=0):
            raise NoAnswerError(f"The new data changes the bounds or the scale that {name} is declared with.")
    _require_same_summaries(old, new, blocks, ignored)


def _require_same_summaries(old: Density, new: Density, blocks: Collection[str], ignored: Collection[str]) -> None:
    """A predictor that is centred on its own mean would be centred on another, and the intercept would be wrong."""
    program = old.model.program

    def differs(variable: tree.Declaration) -> bool:
        return variable.name in old.values and not np.array_equal(old.values[variable.name], new.values[variable.name])

    changed = {one for one in program.data if differs(one) and one.name not in ignored and one.type.ndim}
    reached = spread(program, changed)
    derived = {one for one in program.declarations("transformed data") if one in reached and differs(one)}
    used = reads(*(statement for block in blocks for statement in program.block(block)))
    varying = spread(program, program.parameters).keys()
    advice = "so the parameters would not mean what they did in the fit. Predict in the generated quantities."
    statements = [*program.functions, *program.transformed_data, *program.transformed_parameters]
    statements += program.model if "model" in blocks else []
    for node in tree.walk(*statements):
        if _is_summary(node, varying) and reads(node) & reached.keys() and _reaches(program, node, used):
            raise NoAnswerError(f"The new data changes the summary on {quoted(node)}, {advice}")
    for variable in derived & used:
        if variable.type.is_scalar and variable.type.base != "int":
            raise NoAnswerError(f"The new data changes {variable.name} (line {variable.span.line}), {advice}")


def _is_summary(node: tree.Node, varying: Collection[tree.Declaration]) -> bool:
    """Whether it ties many rows of data together, as a mean or a Gaussian process does; `x[n]` is just one row."""
    if not isinstance(node, tree.Call) or is_user_call(node) or node.type.base == "int":
        return False
    if not node.name.startswith("gp_") and not (node.name.startswith(_SUMMARIES) and reads(node).isdisjoint(varying)):
        return False
    first = node.arguments[0]
    is_row = (
        isinstance(first, tree.Index) and isinstance(row := first.indices[0], tree.Expression) and row.type.is_scalar
    )
    return bool(first.type.ndim) and not is_row


def _reaches(program: tree.Program, node: tree.Node, used: set[tree.Declaration]) -> bool:
    """Whether a value may matter to the variables that are used; outside the transformed data, it is taken to."""
    for statement in tree.walk(*program.transformed_data):
        if isinstance(statement, tree.Assign | tree.Declaration) and node in tree.walk(statement):
            root = tree.root_variable(statement.target) if isinstance(statement, tree.Assign) else None
            return not used.isdisjoint(spread(program, [root.declaration if root else statement]))  # type: ignore[list-item]
    return True
