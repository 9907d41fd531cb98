"""Wording that exists in English and in Japanese."""

from __future__ import annotations

import os
import unicodedata
from collections.abc import Iterable

LANGUAGES = ("en", "ja")


class Text(str):
    """An English string that carries its Japanese twin."""

    ja: str

    def __new__(cls, en: str, ja: str) -> Text:
        text = super().__new__(cls, en)
        text.ja = ja
        return text

    def __reduce__(self) -> tuple[type[Text], tuple[str, str]]:
        return Text, (str(self), self.ja)

    def __call__(self, **fields: object) -> Text:
        """Fill the `{fields}` of both languages; a field that is a Text follows the language."""
        japanese = {key: value.ja if isinstance(value, Text) else value for key, value in fields.items()}
        return Text(self.format(**fields), self.ja.format(**japanese))

    def __add__(self, other: str) -> Text:
        return joined((self, other), "")

    def __radd__(self, other: str) -> Text:
        return joined((other, self), "")


def default_language() -> str:
    """Japanese if JIGO_LANG is "ja" or a locale's name such as "ja_JP.UTF-8", and otherwise English."""
    return "ja" if os.environ.get("JIGO_LANG", "").strip().lower().startswith("ja") else "en"


def translate(text: str, lang: str) -> str:
    """The wording of `text` in `lang`. A plain string is the user's own, and stays as it is."""
    return text.ja if lang == "ja" and isinstance(text, Text) else str(text)


def joined(texts: Iterable[str], between: str = "; ") -> Text:
    """As `between.join(texts)`, in both languages."""
    parts = list(texts)
    return Text(between.join(parts), translate(between, "ja").join(translate(part, "ja") for part in parts))


def display_width(text: str) -> int:
    """The terminal cells that the text takes: two for a wide character, none for a combining one."""
    if text.isascii():
        return len(text)
    return sum(0 if unicodedata.combining(c) else 2 if unicodedata.east_asian_width(c) in "WF" else 1 for c in text)
