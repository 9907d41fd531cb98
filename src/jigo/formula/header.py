"""The comments by which a program names the formula that makes its data from a table."""

from __future__ import annotations

import re
from typing import NamedTuple

_HEADER = re.compile(r"^[ \t]*//[ \t]*jigo (formula|family):(.*)$", re.MULTILINE)


class Specification(NamedTuple):
    """A model as its user states it, such as ("y ~ x; sigma ~ x", "student")."""

    formula: str
    family: str

    def header(self) -> list[str]:
        return [
            f"// jigo formula: {self.formula}",
            f"// jigo family: {self.family}",
            "// From those two lines jigo makes the data below out of a table. Edit the rest as you like.",
        ]


def specification_in(code: str) -> Specification | None:
    stated = {key: text.strip() for key, text in _HEADER.findall(code)}
    return Specification(stated["formula"], stated.get("family", "gaussian")) if "formula" in stated else None
