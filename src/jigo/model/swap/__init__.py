"""Giving a parameter another prior, as an edit of the program's text that keeps every line's number."""

from jigo.model.swap.choice import Choice, read_choice
from jigo.model.swap.places import Place, find_place, place_of
from jigo.model.swap.rewrite import Rewritten, Swap, declared_bounds, rewrite

__all__ = [
    "Choice",
    "Place",
    "Rewritten",
    "Swap",
    "declared_bounds",
    "find_place",
    "place_of",
    "read_choice",
    "rewrite",
]
