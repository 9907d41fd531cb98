"""Keep the tests out of the user's own cache."""

import os
import tempfile


def pytest_configure(config):
    if "JIGO_CACHE_DIR" not in os.environ:
        folder = tempfile.TemporaryDirectory(prefix="jigo-tests-")
        config.add_cleanup(folder.cleanup)
        os.environ["JIGO_CACHE_DIR"] = folder.name
