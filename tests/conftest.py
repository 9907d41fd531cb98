"""Keep the tests out of the user's own cache, and have the compiler verify its IR after every pass."""

import os
import tempfile


def pytest_configure(config):
    os.environ.setdefault("JIGO_VERIFY", "1")
    if "JIGO_CACHE_DIR" not in os.environ:
        folder = tempfile.TemporaryDirectory(prefix="jigo-tests-")
        config.add_cleanup(folder.cleanup)
        os.environ["JIGO_CACHE_DIR"] = folder.name
