"""Checking a program and its data without fitting."""

from __future__ import annotations

from jigo.messages import tables as say
from jigo.model.compiled import CompiledModel
from jigo.model.density import Density
from jigo.present.inputs import data_table
from jigo.present.structure import Check
from jigo.workflow.planning import plan


def check_program(model: CompiledModel, name: str, lang: str) -> Check:
    return Check(data_table(model.declared, None, say.PROGRAM_IS_VALID(file=name), lang), model.joint.roles(), None)


def check_with_data(density: Density, name: str, lang: str) -> Check:
    density.prepare_outputs()
    title = say.DATA_IS_VALID(file=name, dim=density.dim) if density.model.declared else say.PROGRAM_IS_VALID(file=name)
    return Check(
        data_table(density.model.declared, density.data, title, lang), density.model.joint.roles(), plan(density)
    )
