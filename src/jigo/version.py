"""The release, apart from `jigo/__init__.py`, so that reading it imports nothing above."""

__version__ = "0.2.0"
