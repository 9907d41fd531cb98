"""The contributions to a program's target, each with the facts that analyses need."""

from jigo.graph.classify import roles
from jigo.graph.flow import find_terms
from jigo.graph.reach import Part, Reach
from jigo.graph.split import split_terms
from jigo.graph.term import DensityUse, Term
from jigo.graph.verdicts import Role, Roles, Verdict

__all__ = ["DensityUse", "Part", "Reach", "Role", "Roles", "Term", "Verdict", "find_terms", "roles", "split_terms"]
