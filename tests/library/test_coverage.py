"""The manual's list of built-ins is the registry's. Run this file to rewrite it."""

import re
import textwrap
from collections import defaultdict
from pathlib import Path

from jigo.library import registry

PAGE = Path(__file__).parents[2] / "docs" / "language.md"
HEADING = "## Coverage\n"
SUFFIXES = ("lpdf", "lpmf", "cdf", "lcdf", "lccdf", "rng")


def coverage():
    names = registry.names()
    families = {name[:-5] for name in names if name.endswith(("_lpdf", "_lpmf"))}
    rows, listed = [], set()
    for family in sorted(families):
        suffixes = [suffix for suffix in SUFFIXES if f"{family}_{suffix}" in names]
        listed.update(f"{family}_{suffix}" for suffix in suffixes)
        rows.append(f"| `{family}` | {' '.join(f'`_{suffix}`' for suffix in suffixes)} |")
    letters = defaultdict(list)
    for name in sorted(set(names) - listed, key=str.lower):
        letters[name[0].upper()].append(f"`{name}`")
    lists = [textwrap.fill(f"- {', '.join(group)}", 120, subsequent_indent="  ") for group in letters.values()]
    lines = [
        "`python tests/library/test_coverage.py` writes this section from the library. Every `_lpdf` and `_lpmf` also",
        "serves `~` and `_lupdf` or `_lupmf`.",
        *("", "### Distributions", "", "| Distribution | Suffixes |", "|---|---|", *rows),
        *("", "### Functions", "", *lists),
    ]
    return "\n" + "\n".join(lines) + "\n"


def test_the_manual_lists_every_built_in():
    written = PAGE.read_text("utf-8").partition(HEADING)[2]
    assert written == coverage(), "Run `python tests/library/test_coverage.py`."
    assert {"multi_normal", "ode_bdf", "exp"} <= set(re.findall(r"`(\w+)`", written))


if __name__ == "__main__":
    PAGE.write_text(PAGE.read_text("utf-8").partition(HEADING)[0] + HEADING + coverage(), "utf-8")
