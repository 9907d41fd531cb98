"""Which terms of a program a new prior takes the place of."""

from __future__ import annotations

import re
from collections.abc import Sequence
from typing import NamedTuple

from jigo.data.spelling import listing, suggestion
from jigo.graph import Part, Role, Roles, Term, Verdict
from jigo.graph.verdicts import listed
from jigo.messages import swaps as say
from jigo.messages.errors import NoAnswerError, UsageError
from jigo.syntax import tree
from jigo.syntax.tree import Declaration
from jigo.syntax.unparse import unparse

_DISTRIBUTIONS = (Role.PRIOR, Role.LATENT)


class Place(NamedTuple):
    """With no `replaced` terms, the prior is a new statement at the start of the model."""

    name: str
    replaced: tuple[Term, ...] = ()  # these keep their variate, and get the new distribution
    removed: tuple[Term, ...] = ()
    parameter: Declaration | None = None  # if the prior is that of a whole parameter
    narrowed: tuple[Term, ...] = ()  # these leave out the element `position`
    position: tuple[int, ...] = ()


def find_place(program: tree.Program, roles: Roles, key: str | int) -> Place:
    """`key` is a parameter, an element, whatever else stands left of a `~`, or the number of a prior's line."""
    name = "".join(str(key).split())
    stated = [verdict for verdict in roles.verdicts if verdict.role in _DISTRIBUTIONS and verdict.subjects]
    parameters = {parameter.name: parameter for parameter in program.parameters}
    if name in parameters:
        return _whole(parameters[name], roles)
    if name.isdigit():
        found = [verdict.term for verdict in stated if verdict.term.density and int(name) in verdict.term.span.lines]
        if len(found) != 1:
            raise UsageError((say.SEVERAL_ON_LINE if found else say.NO_PRIOR_ON_LINE)(line=name, count=len(found)))
        return place_of(found[0], roles)
    if found := [verdict.term for verdict in stated if not verdict.term.calls and name in _spellings(verdict.term)]:
        return Place(name, tuple(found), _normalisers(found, roles))
    if (match := re.fullmatch(r"(\w+)\[([0-9]{1,9}(?:,[0-9]{1,9})*)\]", name)) and match[1] in parameters:
        return _element(name, parameters[match[1]], [int(digits) for digits in match[2].split(",")], roles)
    if any(variable.name == name for variable in program.declarations(*tree.BLOCKS[1:])):
        raise UsageError(say.NOT_A_PARAMETER(name=name, known=listing(parameters)))
    hint = suggestion(name, parameters) or (say.IT_HAS(known=listing(parameters)) if parameters else say.IT_HAS_NONE)
    raise UsageError(say.NO_SUCH_PARAMETER(name=repr(key), hint=hint))


def place_of(term: Term, roles: Roles) -> Place:
    """The place of one term that is a density."""
    assert term.variate is not None
    variable = getattr(term.variate, "declaration", None)
    parameter = variable if variable and variable.origin == "parameters" and not _is_conditional(term) else None
    return Place(unparse(term.variate), (term,), _normalisers([term], roles), parameter)


def _spellings(term: Term) -> set[str]:
    if term.variate is None:
        return set()
    variable = tree.root_variable(term.variate)
    return {"".join(unparse(term.variate).split()), *([variable.name] if variable else [])}


def _is_conditional(term: Term) -> bool:
    return bool(term.loops or term.calls or term.control.values or term.control.selectors)


def _normalisers(terms: Sequence[Term], roles: Roles) -> tuple[Term, ...]:
    return tuple(
        verdict.term for verdict in roles.verdicts if verdict.partner in terms and verdict.role is not Role.JACOBIAN
    )


def _about(part: Part, roles: Roles) -> list[Verdict]:
    """The terms that state the distribution of this part, and of no other parameter."""
    name = part.variable.name
    for verdict in roles.verdicts:
        term = verdict.term
        is_own = part.variable in (term.variate_reach if term.density else term.reach).parameters
        if verdict.role is Role.UNKNOWN and is_own:
            Roles((verdict,), (), (), (), ()).require_known()
    found = [verdict for verdict in roles.verdicts if part.overlaps(verdict.subjects)]
    for term, role, _, subjects, *_ in found:
        if role not in _DISTRIBUTIONS:
            raise NoAnswerError(say.PART_OF_LIKELIHOOD(name=name, line=term.span.line))
        if any(subject.variable is not part.variable for subject in subjects):
            raise NoAnswerError(say.JOINT_DISTRIBUTION(line=term.span.line, names=listed(subjects), name=name))
    return found


def _whole(parameter: Declaration, roles: Roles) -> Place:
    terms = [verdict.term for verdict in _about(Part(parameter), roles)]
    jacobians = [term for term in roles.terms(Role.JACOBIAN) if parameter in term.reach.parameters]
    if any(term.density and not term.variate_reach.computed for term in terms):
        # Beside a distribution of the parameter itself, one of a function of it is a soft constraint, and stays.
        terms = [term for term in terms if not term.variate_reach.computed]
    elif shared := [term for term in jacobians if len(term.reach.parameters) > 1]:
        raise NoAnswerError(say.SHARED_JACOBIAN(line=shared[0].span.line, name=parameter.name))
    else:
        terms += jacobians
    if len(terms) == 1 and terms[0].density and (place := place_of(terms[0], roles)).parameter:
        return place
    return Place(parameter.name, (), (*terms, *_normalisers(terms, roles)), parameter)


def _element(name: str, parameter: Declaration, index: list[int], roles: Roles) -> Place:
    if len(index) != parameter.type.ndim or min(index) < 1:
        raise UsageError(say.NOT_AN_ELEMENT(name=name, parameter=parameter.name))
    terms = [verdict.term for verdict in _about(Part(parameter, index[0]), roles)]
    for term in terms:
        # A normaliser that varies is written for all the elements, and would then count one too many.
        if any(other.reach.parameters for other in _normalisers([term], roles)):
            raise NoAnswerError(say.CANNOT_TAKE_OUT(name=name, line=term.span.line, parameter=parameter.name))
    return Place(name, narrowed=tuple(terms), position=tuple(index))
