"""An argument parser whose help and errors are in English or in Japanese."""

from __future__ import annotations

import argparse
import os
import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any

from jigo.messages import commands as say
from jigo.messages.text import LANGUAGES, default_language, display_width, translate


def in_language(text: str) -> str:
    return translate(text, default_language())


@contextmanager
def language_of(words: Sequence[str]) -> Iterator[None]:
    """Makes --lang the default language, before parsing can fail, and for worker processes too.

    argparse takes its own phrases from gettext's `_`, which has no Japanese catalogue, so ours stands in.
    """
    asked = re.findall(r"(?:^|\0)--lang[=\0]([^\0]*)", "\0".join(words))
    setting, gettext = os.environ.get("JIGO_LANG"), vars(argparse)["_"]
    if asked and asked[-1] in LANGUAGES:
        os.environ["JIGO_LANG"] = asked[-1]
    if default_language() == "ja":
        vars(argparse)["_"] = lambda phrase: say.ARGPARSE.get(phrase, phrase)
    try:
        yield
    finally:
        vars(argparse)["_"] = gettext
        os.environ.pop("JIGO_LANG", None)
        if setting is not None:
            os.environ["JIGO_LANG"] = setting


class _Formatter(argparse.RawDescriptionHelpFormatter):
    def _split_lines(self, text: str, width: int) -> list[str]:
        """A Japanese character takes two cells. A line may break after any of them, but not before punctuation."""
        if text.isascii():
            return super()._split_lines(text, width)
        lines = [""]
        for piece in re.findall(r"（?(?:[!-~]+|.)[、。）:]*", text):
            if lines[-1] and display_width(lines[-1] + piece) > width:
                lines.append("")
            lines[-1] = (lines[-1] + piece).lstrip()
        return lines


class Parser(argparse.ArgumentParser):
    def __init__(self, prog: str, description: str | None = None, **inherited: Any) -> None:
        settings: dict[str, Any] = {"epilog": say.EXIT_CODES, "formatter_class": _Formatter, "allow_abbrev": False}
        super().__init__(prog, description=description, **(inherited | settings))

    def format_help(self) -> str:
        self.description, self.epilog = in_language(self.description or ""), in_language(self.epilog or "")
        for group in self._action_groups:
            group.title = in_language(say.GROUPS.get(group.title or "", group.title or ""))
        for action in self._actions:
            for described in (action, *getattr(action, "_choices_actions", ())):
                described.help = described.help and in_language(described.help)
        return super().format_help()
