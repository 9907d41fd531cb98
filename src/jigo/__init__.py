"""Bayesian estimation from Stan programs: exact where possible, sampled fast otherwise."""

from __future__ import annotations

from importlib import import_module

from jigo import figures
from jigo.messages.errors import (
    DataError,
    EvaluationError,
    ImproperError,
    JigoError,
    LimitError,
    NoAnswerError,
    ProgramError,
    StorageError,
    UnsupportedError,
    UsageError,
)
from jigo.version import __version__ as __version__

TYPE_CHECKING = False  # Importing `typing` would take longer than all the rest of `import jigo`.
if TYPE_CHECKING:
    from jigo.api.comparing import compare as compare
    from jigo.api.fit import Fit as Fit
    from jigo.api.loading import load as load
    from jigo.api.model import Model as Model
    from jigo.api.priors import elicit as elicit


# Each public name's module, imported on first use.
_HOMES = {
    "Fit": "jigo.api.fit",
    "Model": "jigo.api.model",
    "elicit": "jigo.api.priors",
    "compare": "jigo.api.comparing",
    "load": "jigo.api.loading",
}
__all__ = [
    "DataError",
    "EvaluationError",
    "Fit",
    "ImproperError",
    "JigoError",
    "LimitError",
    "Model",
    "NoAnswerError",
    "ProgramError",
    "StorageError",
    "UnsupportedError",
    "UsageError",
    "compare",
    "elicit",
    "load",
]
_PACKAGES = ("families", "marginals")
figures.draw_with(lambda *given, **options: import_module("jigo.present.plots.families").plot(*given, **options))


def __getattr__(name: str) -> object:
    if name in _PACKAGES:
        return import_module(f"jigo.{name}")
    if name not in _HOMES:
        raise AttributeError(f"module 'jigo' has no attribute {name!r}")
    return getattr(import_module(_HOMES[name]), name)


def __dir__() -> list[str]:
    return sorted({*globals(), *_HOMES, *_PACKAGES})
