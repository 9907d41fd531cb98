"""Keep the tests out of the user's own cache and language, and see that each error they cause is in both languages."""

import os
import sys
import tempfile

import pytest

from jigo import JigoError
from jigo.messages.text import Text


def pytest_configure(config):
    os.environ.pop("JIGO_LANG", None)
    os.environ.setdefault("JIGO_VERIFY", "1")
    if "JIGO_CACHE_DIR" not in os.environ:
        folder = tempfile.TemporaryDirectory(prefix="jigo-tests-")
        config.add_cleanup(folder.cleanup)
        os.environ["JIGO_CACHE_DIR"] = folder.name


@pytest.fixture(autouse=True)
def errors_have_twins(monkeypatch):
    plain, initialise = [], JigoError.__init__

    def record(error, *arguments):
        is_ours = sys._getframe(1).f_globals["__name__"].startswith("jigo.")
        if is_ours and arguments and not isinstance(arguments[0], Text):
            plain.append(arguments[0])
        initialise(error, *arguments)

    monkeypatch.setattr(JigoError, "__init__", record)
    yield
    assert plain == []
