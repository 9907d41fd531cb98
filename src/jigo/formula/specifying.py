"""What a user says of a formula model, made regular; and whether data is a table or the program's own variables."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from pathlib import Path

from jigo.data.declared import Declared
from jigo.data.files import read_json
from jigo.formula.header import Specification
from jigo.messages import formula as say
from jigo.messages.errors import UsageError


def specify(formula: str | Sequence[str], family: str | None, link: str | None) -> Specification:
    """Refuses all that is wrong whatever the table."""
    from jigo.formula.families import FAMILIES
    from jigo.formula.reading import checked
    from jigo.formula.syntax import narrowed

    formulas = formula if isinstance(formula, list | tuple) else [formula]
    if not all(isinstance(text, str) for text in (*formulas, family or "", link or "")):
        raise UsageError(say.FORMULA_IS_TEXT)
    text, family = "; ".join(narrowed(str(text)) for text in formulas), family or "gaussian"
    _, found = checked(Specification(text, f"{family}({link})" if link else family))
    is_default = found.link == FAMILIES[found.name].link
    return Specification(text, found.name if is_default else f"{found.name}({found.link})")


def is_program_data(data: object, declared: Sequence[Declared]) -> bool:
    """Whether it already has the program's variables, as `fit.data` has, and so is not a table of columns."""
    from jigo.data.table import DataTable

    names = {variable.name for variable in declared}
    for source in data if isinstance(data, list | tuple) else [data]:
        if isinstance(source, str | Path) and Path(source).suffix.lower() == ".json":
            source = read_json(Path(source), None)
        if isinstance(source, DataTable) or (isinstance(source, Mapping) and "N" in source and names >= source.keys()):
            return True
    return False
