"""The contributions to a program's target, each with the facts that analyses need."""

from jigo.model.terms.flow import find_terms
from jigo.model.terms.reach import Part, Reach
from jigo.model.terms.split import split_terms
from jigo.model.terms.term import DensityUse, Term

__all__ = ["DensityUse", "Part", "Reach", "Term", "find_terms", "split_terms"]
