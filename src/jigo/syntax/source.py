"""Source text, and spans of it that can point the user at a place."""

from __future__ import annotations

import re
from dataclasses import dataclass

from jigo.messages import syntax as say
from jigo.messages.errors import JigoError, ProgramError
from jigo.messages.text import display_width, joined

_SHOWN_WIDTH = 120


@dataclass(slots=True, eq=False, repr=False)
class Source:
    """One file's text, with `\\n` line ends."""

    name: str
    text: str


@dataclass(slots=True, eq=False, repr=False)
class Span:
    """The characters `start` to `end` (exclusive) of a source. Lines and columns count from 1."""

    source: Source
    start: int
    end: int

    @property
    def file(self) -> str:
        return self.source.name

    @property
    def line(self) -> int:
        return self.source.text.count("\n", 0, self.start) + 1

    @property
    def lines(self) -> range:
        return range(self.line, self.source.text.count("\n", 0, self.end) + 2)

    @property
    def column(self) -> int:
        return self.start - self.source.text.rfind("\n", 0, self.start)

    @property
    def text(self) -> str:
        """The source text, on one line and without comments."""
        return " ".join(without_comments(self.source.text[self.start : self.end]).split())

    @property
    def where(self) -> str:
        """As in "model.stan, line 3"."""
        return say.WHERE(file=self.file, line=self.line)

    def to(self, last: Span) -> Span:
        """From the start of this span to the end of `last`."""
        return Span(self.source, self.start, last.end) if last.source is self.source else self

    def excerpt(self) -> str:
        """The source line, and under it carets that mark the span."""
        text = self.source.text
        line_end = text.find("\n", self.start)
        line_end = len(text) if line_end < 0 else line_end
        before = text[self.start - self.column + 1 : self.start].lstrip()
        after = text[self.start : line_end].rstrip()
        if len(before) > _SHOWN_WIDTH:
            before = "..." + before[-_SHOWN_WIDTH // 2 :]
        if len(after) > _SHOWN_WIDTH:
            after = after[:_SHOWN_WIDTH] + "..."
        shown = "".join(c if c.isprintable() or c == "\u3000" else " " for c in before + after)
        carets = "^" * max(1, display_width(after[: self.end - self.start]))
        return f"    {shown}\n    {' ' * display_width(before)}{carets}"

    def show(self, message: str) -> str:
        """`message` with its place, the source line and the carets."""
        return joined([self.where, ": ", message, "\n", self.excerpt()], "")

    def error(self, message: str, kind: type[JigoError] = ProgramError) -> JigoError:
        """An error to raise about this place."""
        return kind(self.show(message)).about(message, self.line)

    def __repr__(self) -> str:
        return f"<{self.where}>"


def without_comments(text: str) -> str:
    return re.sub(r'("[^"\n]*")|/\*.*?\*/|(?://|#)[^\n]*', lambda match: match[1] or " ", text, flags=re.DOTALL)
