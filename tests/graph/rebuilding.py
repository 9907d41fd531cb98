"""A program written again from its graph, which must have the same density."""

import dataclasses

from jigo.model.compiled import CompiledModel
from jigo.syntax import tree
from jigo.syntax.unparse import unparse


def rebuilt(model):
    """The factors as the whole model block, printed as Stan and compiled from that text. May raise Inexpressible."""
    graph, program = model.graph, model.program
    statements, totals = graph.to_trees([graph.summed(factor) for factor in graph.factors])
    block = statements + [tree.Increment(program.span, total) for total in totals]
    return CompiledModel(unparse(dataclasses.replace(program, model=block, generated_quantities=[])))
