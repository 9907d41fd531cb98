"""A fit to a file and back, with the program that made it."""

from __future__ import annotations

import functools
import os
from typing import TYPE_CHECKING

import jigo
from jigo.api.fit import Fit
from jigo.api.model import Model
from jigo.messages.errors import NoAnswerError

if TYPE_CHECKING:
    import numpy as np

    from jigo.posterior import Posterior


def attributes(fit: Fit) -> dict[str, str]:
    return {"inference_library": "jigo", "inference_library_version": jigo.__version__, "method": fit.method}


def save(fit: Fit, file: str | os.PathLike[str]) -> None:
    from jigo.posterior import storage

    sources = [(source.name, source.text) for source in fit.model.compiled.program.sources]
    storage.save(file, storage.Saved(fit.posterior, fit.data, {"sources": sources, "lang": fit.lang}), attributes(fit))


def load(file: str | os.PathLike[str]) -> Fit:
    """The fit that `fit.save` wrote. It needs neither the Stan file nor the data files, and unpickles nothing."""
    from jigo.posterior import storage

    @functools.cache
    def remade() -> Posterior:
        from jigo.inference.outputs import posterior_from

        if posterior.unconstrained is None or fit.seed is None:
            raise NoAnswerError(f"These draws were too large to save in {file}, and cannot be made again. Fit again.")
        return posterior_from(fit.density, fit.method, posterior.unconstrained, seed=fit.seed)

    def remake(name: str) -> np.ndarray:
        return remade().draws(name)

    posterior, data, context = storage.load(file, remake)
    (name, code), *included = context["sources"]
    fit = Fit(Model(code=code, name=name, include_paths=dict(included)), data, posterior, lang=context["lang"])
    return fit
