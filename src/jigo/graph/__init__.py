"""The model graph: a program's terms, their roles, and its expressions in normal form."""

from jigo.graph.algebra import Algebra
from jigo.graph.classify import Stated, find_roles
from jigo.graph.dependence import Coefficient, Dependence
from jigo.graph.expression import Expr, Inexpressible, Stored, walk
from jigo.graph.factors import Factor
from jigo.graph.flow import find_terms
from jigo.graph.model_graph import ModelGraph, Read
from jigo.graph.reach import Part, Reach
from jigo.graph.split import split_terms
from jigo.graph.term import DensityUse, Term
from jigo.graph.verdicts import Role, Roles, Verdict

__all__ = [
    "Algebra", "Coefficient", "DensityUse", "Dependence", "Expr", "Factor", "Inexpressible", "ModelGraph", "Part",
    "Reach", "Read", "Role", "Roles", "Stated", "Stored", "Term", "Verdict", "find_roles", "find_terms",
    "split_terms", "walk",
]  # fmt: skip
