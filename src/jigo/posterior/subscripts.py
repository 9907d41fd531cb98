"""What stands between the brackets of a name: positions, labels, ranges and lists of them.

This is the one place where an index is given its meaning. A label wins over a position, wherever it is written.
"""

from __future__ import annotations

import functools
import re
from collections.abc import Collection, Sequence
from typing import NamedTuple

from jigo.data.declared import Labels
from jigo.data.spelling import NARROW, listing, same_width
from jigo.messages import results as say
from jigo.messages.errors import UsageError

_TO_NARROW = str.maketrans(NARROW | {"\u3000": " "})
_WHOLE_NUMBER = re.compile(r"[+-]?[0-9]{1,18}")
_INNER_BRACKETS = re.compile(r"\[[^\[\]]*\]")
_LONGEST_PADDING = 20  # quotation marks and stray spaces around a label


def narrowed(text: str) -> str:
    """With ASCII in place of full-width brackets, commas and digits."""
    return text.translate(_TO_NARROW)


def _key(label: str) -> str:
    return same_width(narrowed(label))


class LabelIndex(NamedTuple):
    positions: dict[str, int]
    longest: int
    is_ambiguous: bool  # some label is a number that is also the position of another element


@functools.lru_cache(maxsize=64)
def label_index(labels: Labels) -> LabelIndex:
    positions = {_key(label): position for position, label in enumerate(labels)}
    numbers = ((int(key), at) for key, at in positions.items() if _WHOLE_NUMBER.fullmatch(key))
    is_ambiguous = any(1 <= number <= len(labels) and number != at + 1 for number, at in numbers)
    return LabelIndex(positions, max(map(len, labels), default=0), is_ambiguous)


def are_distinct(labels: Labels) -> bool:
    """Whether each can be typed, and names one element."""
    positions = label_index(labels).positions
    return len(positions) == len(labels) and "" not in positions


def quoted(label: str) -> str:
    """A label as it is printed beside other indices."""
    return f'"{label}"' if re.search(r'[,\[\]"]', narrowed(label)) else label


class Axis(NamedTuple):
    """One dimension of a variable, or what is left of it: its elements' 0-based positions there, and their labels."""

    positions: Sequence[int]
    labels: Labels | None = None

    @property
    def is_ambiguous(self) -> bool:
        return bool(self.labels) and label_index(self.labels or ()).is_ambiguous

    def labelled(self, text: str) -> int | None:
        """The place of the element with this label, which may be in quotation marks."""
        if not self.labels:
            return None
        positions, key = label_index(self.labels).positions, _key(text)
        is_quoted = key not in positions and len(key) > 2 and key[0] == key[-1] and key[0] in "'\""
        return positions.get(key[1:-1].strip() if is_quoted else key)

    def take(self, places: Sequence[int]) -> Axis:
        labels = self.labels and tuple(self.labels[place] for place in places)
        return Axis([self.positions[place] for place in places], labels if labels and are_distinct(labels) else None)


class Subscript(NamedTuple):
    """`chosen` holds the 0-based places that it picks; or None where only running `stan`, its text, can tell."""

    stan: str
    chosen: int | Sequence[int] | None


def read_subscripts(
    text: str, start: int, axes: Sequence[Axis | None], variables: Collection[str] = ()
) -> tuple[list[Subscript], int]:
    """The subscripts of the bracket that opens at `start`, and the place after it. `variables` may serve as indices."""
    subscripts: list[Subscript] = []
    at = start
    while at < len(text) and (at == start or text[at] == ","):
        axis = axes[len(subscripts)] if len(subscripts) < len(axes) else None
        end = _label_end(text, at + 1, axis, len(subscripts) == len(axes) - 1) or _item_end(text, at + 1)
        item = text[at + 1 : end].strip()
        subscripts.append(Subscript(item, None) if axis is None else _subscript(item, axis, text, variables))
        at = end
    return subscripts, at + 1


def _label_end(text: str, start: int, axis: Axis | None, is_last: bool) -> int | None:
    """Where a label that starts here ends. It may itself hold commas and brackets."""
    if axis is None or not axis.labels:
        return None
    stop = start + label_index(axis.labels).longest + _LONGEST_PADDING
    ends = [at for at, sign in enumerate(text[start:stop], start) if sign == "]" or (sign == "," and not is_last)]
    return next((end for end in ends[:: -1 if is_last else 1] if axis.labelled(text[start:end]) is not None), None)


def _item_end(text: str, start: int) -> int:
    """The first comma or closing bracket that is inside no other brackets."""
    depth = 0
    for at, sign in enumerate(text[start:], start):
        if depth <= 0 and sign in ",]":
            return at
        depth += (sign in "([{") - (sign in ")]}")
    return len(text)


def _subscript(item: str, axis: Axis, name: str, variables: Collection[str]) -> Subscript:
    def place(word: str) -> int | None:
        return _place(word.strip(), axis, name, variables)

    if item in ("", ":"):
        return Subscript(":", range(len(axis.positions)))
    if (single := place(item)) is not None:
        return Subscript(str(single + 1), single)
    if item[0] + item[-1] == "{}":
        listed = [found for found in map(place, item[1:-1].split(",")) if found is not None]
        if len(listed) == item.count(",") + 1:
            return Subscript(f"{{{','.join(str(found + 1) for found in listed)}}}", listed)
    elif item.count(":") == 1 and "?" not in item:
        low, high = map(str.strip, item.split(":"))
        first, last = place(low) if low else 0, place(high) if high else len(axis.positions) - 1
        is_mixed = low and high and (axis.labelled(low) is None) != (axis.labelled(high) is None)
        if first is not None and last is not None and not (axis.is_ambiguous and (is_mixed or last < first)):
            return Subscript(f"{first + 1}:{last + 1}", range(first, last + 1))
    outermost, nested = _INNER_BRACKETS.subn("", item)
    while nested:
        outermost, nested = _INNER_BRACKETS.subn("", outermost)
    if axis.is_ambiguous and re.search(r"(?<!\w)[0-9]", outermost):
        raise ambiguous(name, item, axis)
    return Subscript(item, None)


def _place(word: str, axis: Axis, name: str, variables: Collection[str]) -> int | None:
    """Of a label or a position; None for what may be Stan's to compute."""
    length, is_number = len(axis.positions), _WHOLE_NUMBER.fullmatch(word)
    if (labelled := axis.labelled(word)) is not None:
        return labelled
    if is_number and 1 <= int(word) <= length:
        return int(word) - 1
    if not is_number and (word in variables or re.search(r"[-+*/%:?(){}\[\]]", word)):
        return None
    if axis.labels:
        raise UsageError(say.BAD_LABEL(name=name, index=word, length=length, labels=listing(axis.labels)))
    raise UsageError((say.OUT_OF_RANGE if is_number else say.BAD_INDEX)(name=name, index=word, length=length))


def ambiguous(name: str, index: str, axis: Axis) -> UsageError:
    return UsageError(say.LABEL_OR_POSITION(name=name, index=index, labels=listing(axis.labels or ())))


def split_names(text: str) -> list[str]:
    """The names in a list such as `a,b[1,2],fmax(a, c) - d`. Spaces also part them, where none is an expression."""
    names, start = list[str](), 0
    while start < len(text):
        depth, squares, end = 0, 0, start
        while end < len(text) and (narrowed(text[end]) != "," or depth > 0 or squares > 0):
            sign = narrowed(text[end])
            squares += (sign == "[") - (sign == "]")
            depth += 0 if squares else (sign in "({") - (sign in ")}")  # a label such as (0,10] need not balance
            end += 1
        name, plain = text[start:end].strip(), r"[A-Za-z][\w.]*(?:\[[^\]]*\])*"
        names += re.findall(plain, name) if re.fullmatch(rf"{plain}(?:\s+{plain})+", name) else [name]
        start = end + 1
    return [name for name in names if name]
