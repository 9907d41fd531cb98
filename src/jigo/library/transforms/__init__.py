"""The maps between Stan's constrained types and free coordinates."""

from jigo.library.transforms.declarations import Declared, declared

__all__ = ["Declared", "declared"]
