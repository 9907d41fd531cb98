"""The contributions to a program's target, each with the facts that analyses need."""

from jigo.model.terms.classify import roles
from jigo.model.terms.flow import find_terms
from jigo.model.terms.reach import Part, Reach
from jigo.model.terms.split import split_terms
from jigo.model.terms.term import DensityUse, Term
from jigo.model.terms.verdicts import Role, Roles, Verdict

__all__ = ["DensityUse", "Part", "Reach", "Role", "Roles", "Term", "Verdict", "find_terms", "roles", "split_terms"]
