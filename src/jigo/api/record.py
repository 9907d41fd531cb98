"""What it takes to repeat a fit: the call, the versions, and fingerprints of the program and the data."""

from __future__ import annotations

import hashlib
import platform
from importlib.metadata import version
from typing import TYPE_CHECKING

import numpy as np

import jigo
from jigo.data import Data

if TYPE_CHECKING:
    from jigo.api.fit import Fit


def versions() -> dict[str, str]:
    """Of all that the numbers depend on."""
    libraries = {name: version(name.lower()) for name in ("NumPy", "SciPy", "llvmlite")}
    machine = f"{platform.system()} {platform.machine()}"
    return {"jigo": jigo.__version__, "Python": platform.python_version(), **libraries, "platform": machine}


def call(fit: Fit) -> str:
    chains, draws = fit.posterior.shape
    given = {"method": fit.method, "chains": chains, "draws": draws, "seed": fit.seed}
    words = [f"{key}={value!r}" for key, value in given.items()]
    words += [f"{key}={text}" for key, text in fit.posterior.details.get("options", {}).items()]
    source, stated = repr(fit.model.title), fit.model.specification
    if stated and fit.model.title == stated.formula:
        source = f"formula={stated.formula!r}, family={stated.family!r}"
    return f"import jigo\n\nfit = jigo.Model({source}).fit(data, {', '.join(words)})"


def program_hash(fit: Fit) -> str:
    """Of the program's text, followed by that of the files it includes."""
    return hashlib.sha256("".join(one.text for one in fit.model.compiled.program.sources).encode()).hexdigest()


def data_hash(data: Data) -> str:
    """Of the names, shapes and values, so it is the same whatever kind of file they came from."""
    digest = hashlib.sha256()
    for name in sorted(data):
        digest.update(f"{name}{data[name].shape}".encode())
        digest.update(np.ascontiguousarray(data[name], "<f8").ravel().data)
    return digest.hexdigest()
