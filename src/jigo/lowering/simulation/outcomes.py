"""Which data the likelihood is a distribution of, and every variable that is computed from it."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from functools import cached_property
from typing import Any

from jigo.graph import Role, Term
from jigo.library.distributions.table import FAMILIES
from jigo.lowering.simulation.slices import needed_for, site_of
from jigo.lowering.slots import slots
from jigo.lowering.usage import is_user_call, usage
from jigo.messages import simulation as say
from jigo.messages.errors import NoAnswerError
from jigo.syntax import tree
from jigo.syntax.tree import Declaration, Node

DATA_BLOCKS = ("data", "transformed data")


def quoted(node: Node | Term) -> str:
    """As in `line 7 (y ~ normal(mu, sigma))`."""
    text = " ".join(node.span.text.split()).rstrip(";")
    return say.LINE(line=node.span.line, text=text if len(text) <= 70 else text[:67] + "...")


def reads(*nodes: Node) -> set[Declaration]:
    """The variables whose values, and not merely sizes, the nodes read."""
    return {variable for variable, count in usage(*nodes).reads.items() if count}


class Outcomes:
    """A program's likelihood. It serves as an option of entry points, so its `repr` says all that sets it apart."""

    def __init__(self, model: Any, stated: Any = None, known: bool = True) -> None:
        self.program: tree.Program = model.program
        self.terms: list[Term] = model.terms
        self.roles = model.roles(stated)
        if known:
            self.roles.require_known()
        self.likelihood = self.roles.terms(Role.LIKELIHOOD)
        self.others = [term for term in self.terms if term not in self.likelihood]
        self.data = self.roles.outcomes

    def __repr__(self) -> str:
        return f"{[term.index for term in self.likelihood]} of {sorted(one.name for one in self.data)}"

    def __eq__(self, other: object) -> bool:
        return repr(self) == repr(other)

    def __hash__(self) -> int:
        return hash(repr(self))

    def require_likelihood(self) -> None:
        if not self.likelihood:
            raise NoAnswerError(say.NO_LIKELIHOOD)

    @cached_property
    def origins(self) -> dict[Declaration, frozenset[Declaration]]:
        """For each variable that outcomes may reach, by value or through a condition, those outcomes."""
        return spread(self.program, self.data)

    def touched(self, *nodes: Node) -> set[Declaration]:
        """The outcomes, and variables computed from them, that the nodes read."""
        return reads(*nodes) & self.origins.keys()

    @cached_property
    def sources(self) -> list[Declaration]:
        """The data and transformed data through which the outcomes enter the model."""
        used = self.touched(*self.program.transformed_parameters, *self.program.model)
        found = [one for one in self.program.declarations(*DATA_BLOCKS) if one in used]
        if tuples := [one.name for one in found if not one.type.is_numeric]:
            raise NoAnswerError(say.TUPLE_OUTCOME(name=tuples[0]))
        return found

    @cached_property
    def statements(self) -> list[tree.Statement]:
        """The part of the transformed parameters and the model that the likelihood needs."""
        blocks = [*self.program.transformed_parameters, *self.program.model]
        return needed_for(blocks, [site_of(term) for term in self.likelihood])

    def constraint_on_outcome(self) -> str | None:
        """A check that the outcomes reach, and that may therefore cut the prior where the data says."""
        blocks = (*self.program.functions, *self.program.transformed_parameters, *self.program.model)
        checks: list[Node] = [
            slot.declaration
            for slot in slots(*self.program.declarations("transformed parameters"))
            if (slot.bounds or slot.is_structured) and slot.declaration in self.origins
        ]
        for node in tree.walk(*blocks):
            if isinstance(node, tree.If) and self.touched(node.condition):
                checks += [inner for inner in tree.walk(node) if getattr(inner, "kind", "") == "reject"]
        return say.CONSTRAINT_READS_OUTCOME(where=quoted(checks[0])) if checks else None

    def censored(self) -> Term | None:
        """A term for unseen values that nothing else uses, and whose bounds are thus all that was observed of them."""
        for variable in self.roles.latents if self.likelihood else ():
            users = [term for term in self.terms if variable in term.reach.parameters | term.control.parameters]
            ends = [end for slot in slots(variable) for end in slot.bounds.values()]
            is_leaf = all(
                term.is_plain and term in self.others and variable not in term.argument_reach.parameters
                for term in users
            )
            if users and is_leaf and any(not _is_natural(end, term) for end in ends for term in users):
                return users[0]
        return None

    def rivals(self, source: Declaration) -> list[Declaration]:
        """The other sources that hold some of the same outcomes."""
        return [one for one in self.sources if one is not source and self.origins[one] & self.origins[source]]

    def origin_names(self, source: Declaration) -> str:
        return ", ".join(sorted(one.name for one in self.origins[source]))

    def derived_source(self, source: Declaration) -> str:
        """Where the model reads a variable that is computed from the outcomes."""
        every = tree.walk(*self.program.transformed_parameters, *self.program.model)
        line = next(node.span.line for node in every if getattr(node, "declaration", None) is source)
        return say.DERIVED_SOURCE(line=line, name=source.name, origins=self.origin_names(source))

    def prior_on_outcome(self) -> str | None:
        """How the prior depends on the outcomes, if it does."""
        for term in self.others:
            if used := (term.reach.data | term.control.data) & self.data:
                return say.PRIOR_READS_OUTCOME(where=quoted(term), name=min(one.name for one in used))
        for variable in self.program.declarations("parameters", "transformed parameters"):
            types = [node for node in tree.walk(variable) if isinstance(node, tree.DeclaredType)]
            if touched := self.touched(*(end for one in types for end in (one.lower, one.upper) if end)):
                name = min(one.name for source in touched for one in self.origins[source])
                return say.BOUND_READS_OUTCOME(variable=variable.name, line=variable.span.line, name=name)
        return None


def _is_natural(bound: tree.Expression, term: Term) -> bool:
    """Whether it is just an end of the distribution's own support."""
    return term.family not in FAMILIES or tree.literal_value(bound) in FAMILIES[term.family].support


def spread(program: tree.Program, starts: Iterable[Declaration]) -> dict[Declaration, frozenset[Declaration]]:
    """For each variable that some of `starts` may reach, in any order of the statements, those that do."""
    blocks = (program.functions, program.transformed_data, program.transformed_parameters, program.model)
    flows = [flow for block in blocks for node in block for flow in _flows(node, set())]
    found = {one: frozenset([one]) for one in starts}
    while True:
        before = dict(found)
        for variable, inputs in flows:
            if reached := [found[one] for one in inputs if one in found]:
                found[variable] = found.get(variable, frozenset()).union(*reached)
        if found == before:
            return found


def _flows(node: Node, control: set[Declaration]) -> Iterator[tuple[Declaration, set[Declaration]]]:
    """Each variable that is given a value under the node, with the variables that the value may depend on."""
    match node:
        case tree.If() | tree.While():
            control = control | reads(node.condition)
        case tree.For():
            control = control | reads(node.low, node.high)
        case tree.ForEach():
            yield node.variable, reads(node.container)
        case Declaration(value=value) if value:
            yield node, control | reads(value)
        case tree.Assign():
            yield from ((variable, control | reads(node)) for variable in usage(node).writes)
        case tree.Call() if is_user_call(node):
            yield from zip(node.resolved.arguments, map(reads, node.arguments), strict=True)
    for child in tree.children(node):
        yield from _flows(child, control)
