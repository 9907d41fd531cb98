"""The blocks that a report is made of, and their page. All text passes through the template, which escapes it."""

from __future__ import annotations

import base64
import html
import io
import re
from collections.abc import Callable, Collection, Sequence
from importlib.resources import files
from typing import Any, NamedTuple

from jigo.messages import pages
from jigo.messages import report as say
from jigo.messages.text import translate
from jigo.present.columns import MISSING
from jigo.present.pictures import japanese_font
from jigo.present.plots.canvas import draw_figure
from jigo.present.plots.style import encoded
from jigo.present.table import PAGE_ROWS, Table

_RASTER_DPI = 200
_MOST_CELL = 400  # characters
_PATH = re.compile(rb' d="[^"]*"')
_JAPANESE = re.compile("[\u3000-\u9fff\uf900-\ufaff\uff00-\uffef]")


class Block(NamedTuple):
    """`kind` names a macro of the template. Only a table's `text` is markup."""

    kind: str
    text: str = ""
    more: Any = None


class Section(NamedTuple):
    key: str
    blocks: Sequence[Block]


def table_block(table: Table, lang: str, without: Collection[str] = (), title: bool = False) -> Block:
    """A page of the table, less its warnings, its empty columns and those with these headings."""
    page = table.page(PAGE_ROWS, warnings=False, lang=lang)
    dropped = {translate(heading, lang) for heading in without}
    full = [row for row in page.rows if not isinstance(row, str)]
    kept = [
        place
        for place, heading in enumerate(page.headings)
        if not place or (heading not in dropped and any(row[place] not in ("", MISSING) for row in full))
    ]

    def cells(row: Sequence[str]) -> list[str]:
        return [row[place][:_MOST_CELL] + "…" * (len(row[place]) > _MOST_CELL) for place in kept]

    rows = [row if isinstance(row, str) else cells(row) for row in page.rows]
    page = page._replace(title=page.title * title, headings=cells(page.headings), kinds=cells(page.kinds), rows=rows)
    return Block("table", pages.as_html(page), len(rows))


def figure_block(caption: str, lang: str, draw: Callable[..., None], *arguments: Any, **options: Any) -> Block:
    """As an image it can run no script, and an SVG's letters are outlines, which need no font."""
    figure = draw_figure(draw, *arguments, lang=lang, **options)
    if any(line.get_rasterized() for ax in figure.axes for line in ax.lines):
        from PIL import Image

        # Thousands of points take a tenth of the room as pixels of few colours.
        pixels = Image.open(io.BytesIO(encoded(figure, "png", _RASTER_DPI))).convert("RGB")
        pixels.quantize(128, Image.Quantize.MAXCOVERAGE).save(stream := io.BytesIO(), "png")
        form, content = "png", stream.getvalue()
    else:
        form, content = "svg+xml", _PATH.sub(_shortened, encoded(figure, "svg"))
    source = f"data:image/{form};base64,{base64.b64encode(content).decode()}"
    return Block("figure", caption, {"source": source, "inches": round(figure.get_figwidth(), 2)})


def _shortened(path: re.Match[bytes]) -> bytes:
    """A hundredth of a point is finer than any printer, and takes half the room."""
    return b" " + re.sub(rb"(?<=\.\d\d)\d+|\s+(?=[A-Za-z])|(?<=[A-Za-z]) ", b"", path[0])


def as_page(title: str, lead: Sequence[Block], sections: Sequence[Section], lang: str) -> str:
    import jinja2

    def shown(value: Any) -> Any:
        return translate(value, lang) if isinstance(value, str) and not hasattr(value, "__html__") else value

    environment = jinja2.Environment(autoescape=True, finalize=shown, trim_blocks=True, lstrip_blocks=True)
    template = environment.from_string(files(__package__).joinpath("page.html").read_text("utf-8"))
    parts = {"title": title, "lead": lead, "sections": sections, "lang": lang, "say": say}
    page = template.render(parts)
    return template.render(parts, font=_font_for(html.unescape(page))) if _JAPANESE.search(page) else page


def _font_for(text: str) -> str:
    """Just the page's Japanese characters, for a reader whose machine has no font with them."""
    from fontTools import subset, ttLib

    options = subset.Options(hinting=False, layout_features=[], drop_tables=["GSUB", "vhea", "vmtx", "gasp", "DSIG"])
    with ttLib.TTFont(japanese_font(), recalcTimestamp=False, recalcBBoxes=False) as font:
        cutter = subset.Subsetter(options)
        cutter.populate(text="".join(_JAPANESE.findall(text)))
        cutter.subset(font)
        font.flavor = "woff"
        font.save(stream := io.BytesIO())
    return base64.b64encode(stream.getvalue()).decode()
