"""A fit to a file, with the program that made it."""

from __future__ import annotations

import functools
import os
from typing import TYPE_CHECKING, TypeVar

from jigo.api.fitted import Fitted
from jigo.messages.errors import NoAnswerError
from jigo.messages.results import NOT_KEPT
from jigo.posterior.variables import GENERATED
from jigo.version import __version__

if TYPE_CHECKING:
    from jigo.posterior import Posterior

_Fit = TypeVar("_Fit", bound=Fitted)


def attributes(fit: Fitted) -> dict[str, str]:
    return {"inference_library": "jigo", "inference_library_version": __version__, "method": fit.method}


def save(fit: Fitted, file: str | os.PathLike[str]) -> None:
    from jigo.api import record
    from jigo.posterior import storage

    sources = [(source.name, source.text) for source in fit.model.compiled.program.sources]
    context: dict[str, object] = {"sources": sources, "lang": fit.lang, "versions": fit.versions or record.versions()}
    if fit.model.design:
        context["design"] = fit.model.design.of(fit.data).to_plain()
    storage.save(file, storage.Saved(fit.posterior, fit.data, context), attributes(fit))


def restore_draws(fit: _Fit) -> _Fit:
    """Let a fit from a file or another process make again, when asked, the draws that were too large to bring."""

    @functools.cache
    def remade() -> Posterior:
        from jigo.inference.outputs import posterior_from

        if fit.posterior.unconstrained is None or fit.seed is None:
            raise NoAnswerError(NOT_KEPT)
        return posterior_from(fit.density, fit.method, fit.posterior.unconstrained, seed=fit.seed)

    fit.posterior.supply(lambda name: remade().draws(name))
    for name in fit.model.compiled.summed:
        if name in fit.posterior.variables and fit.posterior.variables[name].block == GENERATED:
            fit.posterior.summed.setdefault(name, functools.partial(lambda name: remade().summed[name](), name))
    fit.posterior.find_density = fit.posterior.find_density or (lambda: fit.density)
    return fit
