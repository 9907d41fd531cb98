"""Wording for programs that cannot be read: their characters, includes, grammar and size."""

from jigo.messages.text import Text

WHERE = Text("{file}, line {line}", "{file} の {line} 行目")
