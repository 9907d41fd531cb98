"""A table's finished cells, laid out as plain text, Markdown or HTML.

Rich would take 22 ms to import and 44 ms to lay out a summary of 60 rows, against 1.5 ms here, and it squeezes
the columns that do not fit where we continue them below.
"""

from __future__ import annotations

import os
import re
import sys
import unicodedata
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from jigo.messages.text import display_width

BARS = " ▁▂▃▄▅▆▇█"
GAP = "  "
_STAND_INS = {
    "∪": "U",
    "≥": ">=",
    "≤": "<=",
    "−": "-",
    "–": "-",
    "—": "-",
    "²": "^2",
    "×": "x",
    "±": "+/-",
    "…": "...",
    "∞": "inf",
    "≈": "~",
    "〜": "~",
}
_MARKUP = re.compile(r"[\\`*<>|&~$#!]|(?<![^\W_])_|_(?![^\W_])|\](?=[(\[:])|(?<=\w):(?=//)")
# An interval breaks at its comma if the page is narrow, and a table that is still too wide scrolls.
_STYLE = (
    "<style>.jigo{max-width:100%;overflow-x:auto}"
    ".jigo table{border-collapse:collapse;font-size:12px;font-variant-numeric:tabular-nums}"
    ".jigo caption{caption-side:top;text-align:left;font-weight:600;padding:.3em 0;color:inherit}"
    ".jigo th,.jigo td{padding:.2em .45em;text-align:right}"
    ".jigo thead th{border-bottom:1px solid #888;vertical-align:bottom}"
    ".jigo .text{text-align:left}.jigo tbody th{font-weight:600}"
    ".jigo .gap{text-align:left;opacity:.6}.jigo svg{fill:#4477aa;vertical-align:middle}"
    ".jigo p{margin:.4em 0;max-width:60em}.jigo .warning{border-left:3px solid #d55e00;padding-left:.6em}</style>"
)


class Page(NamedTuple):
    """A row is a list of cells, or one string that stands for the rows left out."""

    title: str
    headings: Sequence[str]
    kinds: Sequence[str]
    rows: Sequence[list[str] | str]
    notes: Sequence[str]
    warnings: Sequence[str]
    lang: str


def printable(text: str) -> str:
    """One line, free of the control characters by which a label could move a terminal's cursor."""
    if text.isprintable():
        return text
    return "".join(c if c.isprintable() or unicodedata.category(c) == "Zs" else " " for c in text)


def as_text(page: Page, width: int | None) -> str:
    width = width or _terminal_width()
    page, has_bars = _for_console(page), _can_print(BARS)
    headings = [list(map(printable, heading.split("\n"))) for heading in page.headings]
    height = max(map(len, headings))
    head = [list(line) for line in zip(*([""] * (height - len(lines)) + lines for lines in headings), strict=True)]
    body = [row if isinstance(row, str) else list(map(printable, row)) for row in page.rows]
    full = head + [row for row in body if not isinstance(row, str)]
    widths = [max(map(display_width, column)) for column in zip(*full, strict=True)]
    shown = [i for i, kind in enumerate(page.kinds) if has_bars or kind != "bars"]

    def line(row: list[str] | str, panel: Sequence[int]) -> str:
        if isinstance(row, str):
            return row
        pads = ((i, " " * (widths[i] - display_width(row[i]))) for i in panel)
        return GAP.join(pad + row[i] if page.kinds[i] == "number" else row[i] + pad for i, pad in pads).rstrip()

    rule = ["-" * cells for cells in widths]
    blocks = [printable(page.title)]
    for panel in _panels(shown, widths, width) if page.rows else ():
        blocks.append("\n".join(filter(None, (line(row, panel) for row in [*head, rule, *body]))))
    blocks.append("\n".join(map(printable, [*page.notes, *page.warnings])))
    return "\n\n".join(filter(None, blocks))


def _terminal_width() -> int | None:
    try:
        return os.get_terminal_size(sys.stdout.fileno()).columns or None
    except (AttributeError, OSError, ValueError):
        return None


def _can_print(text: str) -> bool:
    encoding = getattr(sys.stdout, "encoding", None) or "utf-8"
    return text.encode(encoding, "ignore").decode(encoding) == text


def _for_console(page: Page) -> Page:
    """With stand-ins for the characters that stdout's encoding lacks, as CP932 lacks ≥, so that it prints."""

    def shown(text: str) -> str:
        if text.isascii() or _can_print(text):
            return text
        return "".join(sign if _can_print(sign) else _STAND_INS.get(sign) or ascii(sign)[1:-1] for sign in text)

    rows = [shown(row) if isinstance(row, str) else list(map(shown, row)) for row in page.rows]
    headings, notes, warnings = (list(map(shown, texts)) for texts in (page.headings, page.notes, page.warnings))
    return page._replace(title=shown(page.title), headings=headings, rows=rows, notes=notes, warnings=warnings)


def _panels(columns: Sequence[int], widths: Sequence[int], width: int | None) -> Iterator[list[int]]:
    """Runs of columns that fit the width, each led by the first column."""
    panel = [columns[0]]
    for column in columns[1:]:
        if width and len(panel) > 1 and sum(widths[i] + len(GAP) for i in panel) + widths[column] > width:
            yield panel
            panel = [columns[0]]
        panel.append(column)
    yield panel


def as_markdown(page: Page) -> str:
    shown = [i for i, kind in enumerate(page.kinds) if kind != "bars"]

    def escaped(text: str) -> str:
        return _MARKUP.sub(r"\\\g<0>", printable(text))

    def line(cells: Sequence[str]) -> str:
        return f"| {' | '.join(cells)} |"

    # Japanese has no spaces between words, so a heading that wraps between two wide characters is joined.
    headings = [re.sub(r"(?<=[^\x00-\x7f])\n(?=[^\x00-\x7f])", "", page.headings[i]) for i in shown]
    table = [line(list(map(escaped, headings))), line(["--:" if page.kinds[i] == "number" else ":--" for i in shown])]
    table += [line([row] if isinstance(row, str) else [escaped(row[i]) for i in shown]) for row in page.rows]
    blocks = [escaped(page.title), "\n".join(table) if page.rows else "", *map(escaped, [*page.notes, *page.warnings])]
    return "\n\n".join(filter(None, blocks)) + "\n"


def as_html(page: Page) -> str:
    from html import escape

    def cell(tag: str, kind: str, content: str) -> str:
        return f'<{tag} class="text">{content}</{tag}>' if kind == "text" else f"<{tag}>{content}</{tag}>"

    def line(row: list[str] | str) -> str:
        if isinstance(row, str):
            return f'<tr><td class="gap" colspan="{len(page.kinds)}">{escape(row)}</td></tr>'
        cells = (
            cell("td" if i else "th", kind, _histogram(text) if kind == "bars" else escape(text))
            for i, (kind, text) in enumerate(zip(page.kinds, row, strict=True))
        )
        return f"<tr>{''.join(cells)}</tr>"

    head = "".join(
        cell("th", kind, escape(heading).replace("\n", "<br>"))
        for kind, heading in zip(page.kinds, page.headings, strict=True)
    )
    # The two classes keep a notebook from reading a label's dollar signs as mathematics.
    parts = [f'<div class="jigo tex2jax_ignore mathjax_ignore" lang="{page.lang}">', _STYLE, "<table>"]
    parts += [f"<caption>{escape(page.title)}</caption>"] if page.title else []
    parts += [f"<thead><tr>{head}</tr></thead>", "<tbody>", *map(line, page.rows), "</tbody></table>"]
    parts += [f"<p>{escape(note)}</p>" for note in page.notes]
    parts += [f'<p class="warning">{escape(warning)}</p>' for warning in page.warnings]
    return "\n".join([*parts, "</div>"])


def _histogram(bars: str) -> str:
    top = len(BARS) - 1
    steps = "".join(f"V{top - BARS.index(bar)}h1" for bar in bars)
    return (
        f'<svg width="56" height="16" viewBox="0 0 {len(bars) or 1} {top}" preserveAspectRatio="none" '
        f'aria-hidden="true"><path d="M0 {top}{steps}V{top}z"/></svg>'
    )
