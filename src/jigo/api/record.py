"""What it takes to repeat a fit: the call, the versions, and fingerprints of the program and the data."""

from __future__ import annotations

import hashlib
import platform
from importlib.metadata import version

import numpy as np

from jigo.data import Data
from jigo.formula.header import Specification
from jigo.posterior import Posterior
from jigo.syntax.tree import Program
from jigo.version import __version__


def versions() -> dict[str, str]:
    """Of all that the numbers depend on."""
    libraries = {name: version(name.lower()) for name in ("NumPy", "SciPy", "llvmlite")}
    machine = f"{platform.system()} {platform.machine()}"
    return {"jigo": __version__, "Python": platform.python_version(), **libraries, "platform": machine}


def call(posterior: Posterior, title: str, stated: Specification | None, data: Data) -> str:
    """Python that repeats the fit, for a model with this title and, if it has one, this formula."""
    chains, draws = posterior.shape
    given = {"method": posterior.method, "chains": chains, "draws": draws, "seed": posterior.seed}
    words = [f"{key}={value!r}" for key, value in given.items()]
    words += [f"{key}={text}" for key, text in posterior.details.get("options", {}).items()]
    if data.dropped:
        words.append("missing='drop'")
    source = repr(title)
    if stated and title == stated.formula:
        source = f"formula={stated.formula!r}, family={stated.family!r}"
    return f"import jigo\n\nfit = jigo.Model({source}).fit(data, {', '.join(words)})"


def program_hash(program: Program) -> str:
    """Of the program's text, followed by that of the files it includes."""
    return hashlib.sha256("".join(source.text for source in program.sources).encode()).hexdigest()


def data_hash(data: Data) -> str:
    """Of the names, shapes and values, so it is the same whatever kind of file they came from."""
    digest = hashlib.sha256()
    for name in sorted(data):
        digest.update(f"{name}{data[name].shape}".encode())
        digest.update(np.ascontiguousarray(data[name], "<f8").ravel().data)
    return digest.hexdigest()
