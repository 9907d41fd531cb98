"""Which data the likelihood is a distribution of, and every variable that is computed from it."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from functools import cached_property
from typing import Protocol

from jigo.graph import ModelGraph, Role, Roles, Term
from jigo.graph.slices import needed_for, site_of
from jigo.graph.sums import family_of
from jigo.graph.usage import usage
from jigo.library.distributions.table import FAMILIES
from jigo.lowering.simulation.censoring import find_censoring, returned_calls, tail_side
from jigo.lowering.simulation.elements import is_vectorised
from jigo.lowering.slots import slots
from jigo.messages import simulation as say
from jigo.messages.errors import NoAnswerError
from jigo.syntax import tree
from jigo.syntax.tree import Declaration, Node

DATA_BLOCKS = ("data", "transformed data")
FITTED = "fitted "  # starts the name of a variable that keeps its value from a fit, beside new rows
Stated = Mapping[int | str, str] | None


class Analysed(Protocol):
    """A checked program with its terms, as a CompiledModel has them."""

    program: tree.Program
    terms: list[Term]

    @property
    def graph(self) -> ModelGraph: ...
    def roles(self, stated: Stated = None) -> Roles: ...


def quoted(node: Node | Term) -> str:
    """As in `line 7 (y ~ normal(mu, sigma))`."""
    text = " ".join(node.span.text.split()).rstrip(";")
    return say.LINE(line=node.span.line, text=text if len(text) <= 70 else text[:67] + "...")


def reads(*nodes: Node) -> set[Declaration]:
    """The variables whose values, and not merely sizes, the nodes read."""
    return {variable for variable, count in usage(*nodes).reads.items() if count}


class Outcomes:
    """A program's likelihood. It serves as an option of entry points, so its `repr` says all that sets it apart."""

    def __init__(self, model: Analysed, stated: Stated = None, known: bool = True, guess: str | None = None) -> None:
        """`guess` names the data to take as the outcome of a formula, which itself names none."""
        self.model, self.program, self.terms = model, model.program, model.terms
        self.stated, self.guess, self.is_guessed = stated, guess, guess is not None
        self.roles = model.roles(stated or None)
        if known:
            self.roles.require_known()
        self.likelihood = self.roles.terms(Role.LIKELIHOOD)
        self.others = [term for term in self.terms if term not in self.likelihood]
        self.tails, self.tobits = find_censoring(self.program, self.likelihood)
        self.data = self._find_data() if guess is None else frozenset(x for x in self.program.data if x.name == guess)

    def _find_data(self) -> frozenset[Declaration]:
        """The limits and the indicators of censored observations are no outcomes, unless they stand in for them."""
        found = {outcome for term in self.likelihood if term not in self.tails for outcome in self.roles[term].outcomes}
        for term, tail in self.tails.items():
            if tail.variate is tree.unpromoted(tail.call.arguments[0]):
                own = {variable for variable in term.uses[0].variate.data_values if variable.type.ndim}
                filled = {variable for variable in reads(tail.variate) if variable.origin == "transformed data"}
                found |= own or {variable for variable in filled if variable.type.ndim} or self.roles[term].outcomes
        return frozenset(variable for variable in found if not variable.name.startswith(FITTED))

    @property
    def censored_families(self) -> set[str]:
        """Those of the tails, whether they are terms or a user's density returns them."""
        returned = [call for term in self.likelihood if term.density for call in returned_calls(term.density)]
        return {family_of(call) for call in (*returned, *(x.call for x in self.tails.values())) if tail_side(call)}

    @property
    def has_latent_times(self) -> bool:
        """Whether a simulation gives values of which the data has only limits. A Tobit model gives the limits too."""
        return bool(self.censored_families) and not self.tobits

    @property
    def may_be_censored(self) -> bool:
        """Whether the likelihood has any tail in it, or is a formula that weighs a real outcome by indicators."""
        formulas = {x for term in self.likelihood if not term.uses for x in term.reach.data | term.control.data}
        has_tail = any(
            use.is_cdf for x in self.likelihood if not self.roles[x].partner and not x.corrections for use in x.uses
        )
        return has_tail or {"int", "real"} <= {variable.type.scalar.base for variable in formulas if variable.type.ndim}

    @property
    def indicators(self) -> set[Declaration]:
        """The data that says which observations are censored, and where."""
        read = {variable for term in self.tails for variable in term.control.data | term.uses[0].variate.data}
        return {variable for variable in read - self.data if variable.type.ndim}

    def call_of(self, term: Term) -> tree.Call | None:
        """The term's one density, or the log probability of its tail; or the vectorised one that a user's returns."""
        if term.is_plain and term.density and len(inner := returned_calls(term.density)) == 1:
            return inner[0] if is_vectorised(inner[0]) and not tail_side(inner[0]) else term.density
        return self.tails[term].call if term in self.tails else term.density

    def are_same(self, term: Term, first: Sequence[tree.Expression], second: Sequence[tree.Expression]) -> bool:
        """Whether two lists of expressions in a term have the same values."""
        graph = self.model.graph
        values = [[graph.expression(tree.unpromoted(node), term.calls) for node in side] for side in (first, second)]
        return len(first) == len(second) and all(map(graph.algebra.same, *values))

    def __repr__(self) -> str:
        return f"{[term.index for term in self.likelihood]} of {sorted(outcome.name for outcome in self.data)}"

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
        return self.model.graph.influenced(self.data, self.structure)

    @cached_property
    def structure(self) -> set[Declaration]:
        """Transformed data that sizes the parameters: though `K = max(y)` reads y, it is part of the model."""
        sizes = [axis for slot in slots(*self.program.parameters) for axis in slot.axes]
        return {variable for variable in reads(*sizes) if variable.origin == "transformed data"}

    def touched(self, *nodes: Node) -> set[Declaration]:
        """The outcomes, and variables computed from them, that the nodes read."""
        return reads(*nodes) & self.origins.keys()

    @cached_property
    def sources(self) -> list[Declaration]:
        """The data and transformed data through which the outcomes enter the model."""
        used = self.touched(*self.program.transformed_parameters, *self.program.model)
        found = [source for source in self.program.declarations(*DATA_BLOCKS) if source in used]
        if tuples := [source.name for source in found if not source.type.is_numeric]:
            raise NoAnswerError(say.TUPLE_OUTCOME(name=tuples[0]))
        return found

    @cached_property
    def statements(self) -> list[tree.Statement]:
        """The part of the transformed parameters and the model that the likelihood needs."""
        return self.needed_by(self.likelihood, self.derivations if self.derived else ())

    def needed_by(self, terms: Iterable[Term], earlier: Sequence[tree.Statement] = ()) -> list[tree.Statement]:
        blocks = [*earlier, *self.program.transformed_parameters, *self.program.model]
        return needed_for(blocks, [site_of(term) for term in terms])

    @cached_property
    def derived(self) -> list[Declaration]:
        """The likelihood's sources that must be computed anew from another of them, as a matrix of lags must."""
        given = {source for source in self._read_by_likelihood if source.origin == "data"}
        return [x for x in self._read_by_likelihood if x not in given and not given.isdisjoint(self.rivals(x))]

    @cached_property
    def simulated(self) -> list[Declaration]:
        """The likelihood's other sources."""
        return [source for source in self._read_by_likelihood if source not in self.derived]

    @cached_property
    def _read_by_likelihood(self) -> list[Declaration]:
        used = reads(*self.needed_by(self.likelihood))
        return [source for source in self.sources if source in used]

    @cached_property
    def derivations(self) -> list[tree.Statement]:
        """The part of the transformed data that computes the derived sources."""
        derived, block = self.derived, self.program.transformed_data
        others = [x for x in block if not self.structure.issuperset(usage(x).writes or [x])]
        statements = needed_for(others, (), derived)
        if not self.structure.isdisjoint({*usage(*statements).writes, *statements}):
            raise NoAnswerError(self.derived_source(derived[0]))
        return statements

    @cached_property
    def has_residuals(self) -> bool:
        """Whether the likelihood is of local variables that are computed from one series and the parameters."""
        roots = [tree.root_variable(term.variate) if term.variate else None for term in self.likelihood]
        return (
            [(source.type.ndim, source.type.scalar.base) for source in self.simulated] == [(1, "real")]
            and all(root and root.declaration.origin in ("local", "transformed parameters") for root in roots)
            and all(term.variate_reach.parameters and not self.roles[term].subjects for term in self.likelihood)
        )

    @property
    def conditioned_on(self) -> frozenset[Declaration]:
        """The outcomes on which the distribution of other outcomes depends, as that of a series does on its past."""
        arguments = [argument for term in self.likelihood for use in term.uses for argument in use.arguments]
        return self.data if self.has_residuals else self.data & {x for argument in arguments for x in argument.data}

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
        return [other for other in self.sources if other is not source and self.origins[other] & self.origins[source]]

    def origin_names(self, source: Declaration) -> str:
        return ", ".join(sorted(outcome.name for outcome in self.origins[source]))

    def derived_source(self, source: Declaration) -> str:
        """Where the model reads a variable that is computed from the outcomes."""
        every = tree.walk(*self.program.transformed_parameters, *self.program.model)
        line = next(node.span.line for node in every if getattr(node, "declaration", None) is source)
        return say.DERIVED_SOURCE(line=line, name=source.name, origins=self.origin_names(source))

    def prior_on_outcome(self) -> str | None:
        """How the prior depends on the outcomes, if it does."""
        for term in self.others:
            used = (term.reach.data | term.control.data) & self.data
            if used and (not self.structure or self.touched(*self.needed_by([term]))):
                return say.PRIOR_READS_OUTCOME(where=quoted(term), name=min(outcome.name for outcome in used))
        for variable in self.program.declarations("parameters", "transformed parameters"):
            types = [node for node in tree.walk(variable) if isinstance(node, tree.DeclaredType)]
            if touched := self.touched(*(end for type in types for end in (type.lower, type.upper) if end)):
                name = min(outcome.name for source in touched for outcome in self.origins[source])
                return say.BOUND_READS_OUTCOME(variable=variable.name, line=variable.span.line, name=name)
        return None


def _is_natural(bound: tree.Expression, term: Term) -> bool:
    """Whether it is just an end of the distribution's own support."""
    return term.family not in FAMILIES or tree.literal_value(bound) in FAMILIES[term.family].support
