"""Choosing the language of a call, and of the errors that it raises."""

from __future__ import annotations

import functools
from collections.abc import Callable
from typing import ParamSpec, TypeVar

from jigo.messages.errors import JigoError, UsageError
from jigo.messages.text import LANGUAGES, Text, default_language

_Parameters = ParamSpec("_Parameters")
_Result = TypeVar("_Result")
_NO_SUCH_LANGUAGE = Text(
    "lang must be 'en' or 'ja', not {lang!r}.", "lang は 'en' か 'ja' です。{lang!r} は使えません。"
)


def chosen_language(lang: str | None) -> str:
    """A user's `lang=`, checked; None stands for the default, which JIGO_LANG sets."""
    if lang is None:
        return default_language()
    if lang not in LANGUAGES:
        raise UsageError(_NO_SUCH_LANGUAGE(lang=lang))
    return lang


def in_callers_language(call: Callable[_Parameters, _Result]) -> Callable[_Parameters, _Result]:
    """Makes a public call's errors print in its `lang=`, or else in the `lang` of the object that it belongs to."""

    @functools.wraps(call)
    def translated(*arguments: _Parameters.args, **keywords: _Parameters.kwargs) -> _Result:
        lang = keywords.get("lang")
        if lang is None and arguments:
            lang = getattr(arguments[0], "lang", None)
        checked = None if lang is None else chosen_language(str(lang))
        try:
            return call(*arguments, **keywords)
        except JigoError as error:
            error.lang = checked or error.lang
            raise

    return translated
