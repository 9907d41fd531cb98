"""The folder in which jigo keeps what it can rebuild."""

import os
from pathlib import Path


def cache_directory() -> Path:
    """`JIGO_CACHE_DIR`, or else the user's cache folder. It may not exist yet, and may not be writable."""
    if chosen := os.environ.get("JIGO_CACHE_DIR"):
        return Path(chosen)
    import platformdirs

    return platformdirs.user_cache_path("jigo", appauthor=False)
