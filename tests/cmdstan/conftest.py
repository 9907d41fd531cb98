"""An installation that CmdStanPy drives, and the executable's own code called in this process."""

import os

import pytest

from jigo.cmdstan.executable import execute
from jigo.cmdstan.installation import install, lines_for_python


@pytest.fixture(scope="session")
def home(tmp_path_factory):
    return install(tmp_path_factory.mktemp("installation") / "jigo の cmdstan")


@pytest.fixture
def selected(home, monkeypatch):
    """The printed lines have been run, and there is neither `make` nor a compiler on the path."""
    for name in ("CMDSTAN", "MAKE", "STAN_NUM_THREADS"):
        monkeypatch.setenv(name, "")
    if os.name != "nt":  # where the path also leads to Python's own libraries
        monkeypatch.setenv("PATH", "")
    exec("\n".join(lines_for_python(home, "en")), {})
    return home


@pytest.fixture
def launch(tmp_path, monkeypatch):
    """Runs a program with CmdStan's arguments, in a folder of its own."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.delenv("STAN_NUM_THREADS", raising=False)

    def run(code, words):
        built = {"name": "m_model", "file": "m.stan", "code": code, "includes": {}, "threads": False, "stancflags": ""}
        return execute(built, words.split())

    return run
