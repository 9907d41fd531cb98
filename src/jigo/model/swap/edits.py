"""Changes to a program's sources that leave every line where it is."""

from __future__ import annotations

import itertools
import re

from jigo.messages import swaps as say
from jigo.messages.errors import UsageError
from jigo.syntax.lexer import Lexer, Token
from jigo.syntax.tree import BLOCKS, Program, Span


class Edits:
    def __init__(self, program: Program) -> None:
        self.texts = {source.name: source.text for source in program.sources}
        self.changes: dict[tuple[str, int, int], str] = {}
        self.added: dict[str, list[str]] = {}
        self.taken = {word.removesuffix("_lpdf") for text in self.texts.values() for word in re.findall(r"\w+", text)}

    def fresh(self, stem: str) -> str:
        """A name that the program does not use."""
        name = next(name for k in itertools.count(1) if (name := f"{stem}_{k}") not in self.taken)
        self.taken.add(name)
        return name

    def replace(self, span: Span, text: str) -> None:
        text += "\n" * span.source.text.count("\n", span.start, span.end)
        if self.changes.setdefault((span.file, span.start, span.end), text) != text:
            raise UsageError(say.SAME_LINE(line=span.line))

    def add(self, block: str, text: str) -> None:
        """At the start of a block, which is made if the program lacks it."""
        self.added.setdefault(block, []).append(text)

    def sources(self) -> tuple[tuple[str, str], ...]:
        texts, changes = dict(self.texts), [*self._insertions(), *self.changes.items()]
        for (name, start, end), text in sorted(changes, key=lambda change: change[0])[::-1]:
            texts[name] = texts[name][:start] + text + texts[name][end:]
        return tuple(texts.items())

    def _insertions(self) -> list[tuple[tuple[str, int, int], str]]:
        blocks, end = self._blocks() if self.added else ({}, ("", 0))
        found = []
        for rank, block in enumerate(BLOCKS):
            if text := " ".join(self.added.get(block, ())):
                if block in blocks:
                    name, position = blocks[block][1].file, blocks[block][1].end
                else:
                    later = [blocks[following][0] for following in BLOCKS[rank:] if following in blocks]
                    name, position = (later[0].file, later[0].start) if later else end
                    text = f"{block} {{ {text} }}"
                found.append(((name, position, position), f" {text} "))
        return found

    def _blocks(self) -> tuple[dict[str, tuple[Span, Span]], tuple[str, int]]:
        """Each block's first word and opening brace, and the end of the last token."""
        (name, text), *included = self.texts.items()
        found, heading, depth, end = {}, list[Token](), 0, (name, 0)
        for token in Lexer(dict(included)).tokens(text, name):
            if not depth and token.text == "{":
                found[" ".join(word.text for word in heading)] = heading[0].span, token.span
                heading = []
            elif not depth:
                heading.append(token)
            depth += (token.text == "{") - (token.text == "}")
            end = token.span.file, token.span.end
        return found, end
