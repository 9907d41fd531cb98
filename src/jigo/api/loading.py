"""A saved fit, back as a Fit."""

from __future__ import annotations

import os

from jigo.api.fit import Fit
from jigo.api.model import Model
from jigo.api.saving import restore_draws
from jigo.formula.design import Design
from jigo.posterior import storage


def load(file: str | os.PathLike[str]) -> Fit:
    """The fit that `fit.save` wrote. It needs neither the Stan file nor the data files, and unpickles nothing."""
    posterior, data, context = storage.load(file)
    (name, code), *included = context["sources"]
    fit = Fit(Model(code=code, name=name, include_paths=dict(included)), data, posterior, lang=context["lang"])
    fit.model.design = Design.from_plain(context["design"]) if "design" in context else None
    fit.versions = context.get("versions")
    return restore_draws(fit)
