"""How a likelihood divides into units, as far as the program's text can show. A run then checks the cells."""

from __future__ import annotations

from collections.abc import Sequence

from jigo.graph import Term
from jigo.graph.usage import usage
from jigo.library.distributions.table import FAMILIES
from jigo.lowering.simulation.elements import base_family, is_vectorised
from jigo.lowering.simulation.outcomes import Outcomes, quoted, reads
from jigo.messages import comparing as say
from jigo.messages.errors import NoAnswerError
from jigo.syntax import tree
from jigo.syntax.tree import Declaration, Node, is_user_call

Loop = tree.For | tree.ForEach


class Partition:
    """Each pass of one of `loops` is a unit, since its terms together make one observation's density.

    `watched` lists the variables whose cells belong to units, and `rows` maps a summary such as `s[i] = sum(y[i])` to
    the variable whose rows it sums up. With `trusted`, the user answers for the units, and nothing is watched.
    """

    def __init__(self, outcomes: Outcomes, trusted: bool = False) -> None:
        self.outcomes, self.likelihood, self.trusted = outcomes, outcomes.likelihood, trusted
        innermost = (term.loops[-1] for term in self.likelihood if term.loops and not self._stands_alone(term))
        self.loops = [loop for loop in dict.fromkeys(innermost) if isinstance(loop, Loop)]
        self.rows = {} if trusted else self._row_summaries()
        self.watched = [] if trusted else [source for source in outcomes.sources if source not in self.rows]
        for term in self.likelihood:
            if any(call.resolved.recursive for call in term.calls):
                raise NoAnswerError(say.NO_OWN_OUTCOME(where=quoted(term)))
        if not trusted:
            self._require_separable()

    def __repr__(self) -> str:
        return f"{self.outcomes!r}, trusted={self.trusted}"

    def __eq__(self, other: object) -> bool:
        return repr(self) == repr(other)

    def __hash__(self) -> int:
        return hash(repr(self))

    def _stands_alone(self, term: Term) -> bool:
        """Whether it is one built-in density that alone reads its outcomes."""
        call = self.outcomes.call_of(term)
        if call is None or term.corrections or is_user_call(call):
            return False
        if (self.trusted or term in self.outcomes.tails) and is_vectorised(call):
            return True
        if term in self.outcomes.tails:
            return False
        partners = [verdict.partner for verdict in self.outcomes.roles.verdicts]
        is_tied = (term.control.data | term.argument_reach.data) & self.outcomes.data or term.control.parameters
        if term.calls and term.variate and term.variate.type.is_scalar and term.loops:
            return False  # the caller reads the cell, before the term begins
        is_copied = any(variable.origin in ("local", "loop") for variable in self.outcomes.touched(term.statement))
        return not (is_tied or is_copied or term in partners)

    def is_split(self, term: Term) -> bool:
        """Whether, outside the loops, each of its elements is a unit."""
        if (call := self.outcomes.call_of(term)) is None:
            return self.trusted and isinstance(term.statement, tree.Increment) and term.statement.value.type.ndim == 1
        is_plain = not term.corrections and (term.truncation is None or base_family(call) in FAMILIES)
        return is_plain and is_vectorised(call)

    def sole_vector(self) -> Declaration | None:
        """The outcome, if the likelihood is just `y ~ family(...)` and nothing else reads it, so no run is needed."""
        (term, *others), program = self.likelihood, self.outcomes.program
        if others or term.calls or term.statement not in program.model or not self.is_split(term):
            return None
        source = getattr(term.variate, "declaration", None)
        is_sole = self.watched == [source] and usage(*program.transformed_parameters, *program.model).reads[source] == 1  # type: ignore[index]
        return self.watched[0] if is_sole and self.watched[0].type.ndim == 1 else None

    def loop_of(self, term: Term) -> Loop | None:
        return next((loop for loop in term.loops if loop in self.loops), None)  # type: ignore[misc]

    def _row_summaries(self) -> dict[Declaration, Declaration]:
        outcomes, found = self.outcomes, {}
        for source in outcomes.sources:
            if source.origin == "data" or not (rivals := outcomes.rivals(source)):
                continue
            (origin, *others), statements = outcomes.origins[source], outcomes.program.transformed_data
            if others or origin not in rivals or not _sums_up_rows(outcomes, source, origin, statements):
                raise NoAnswerError(outcomes.derived_source(source))
            found[source] = origin
        return found

    def _require_separable(self) -> None:
        outcomes = self.outcomes
        if reason := outcomes.prior_on_outcome():
            raise NoAnswerError(reason)
        is_derived = any(source.origin != "data" for source in self.watched)
        for term in self.likelihood:
            verdict, loop = outcomes.roles[term], self.loop_of(term)
            fellows = [other for other in self.likelihood if loop and self.loop_of(other) is loop] or [term]
            if verdict.subjects:
                raise NoAnswerError(say.PARTLY_MISSING(where=quoted(term)))
            is_hidden = not outcomes.data and (term.reach.data or term.control.data)  # as in `1 ~ bernoulli(f(y))`
            is_named = outcomes.is_guessed or any(other.uses or outcomes.roles[other].outcomes for other in fellows)
            if is_hidden or not is_named:
                raise NoAnswerError(say.BY_HAND(where=quoted(term)))
            # `1 ~ bernoulli(psi)` beside real outcomes is a factor of their density, and no observation of its own.
            is_read = any(
                outcomes.touched(other.statement, *other.calls) or other.control.data & outcomes.data
                for other in fellows
            )
            if outcomes.data and not is_read and not all(use.is_cdf for other in fellows for use in other.uses):
                raise NoAnswerError(say.NO_OWN_OUTCOME(where=quoted(term)))
            call = outcomes.call_of(term)
            is_whole = call is not None and (self.is_split(term) or not is_vectorised(call))
            if (verdict.partner and verdict.partner not in fellows) or not (loop or is_whole):
                is_all = len(self.likelihood) == 1
                raise NoAnswerError((say.ALL_AT_ONCE if is_all else say.NO_OWN_OUTCOME)(where=quoted(term)))
            # Transformed data may hold a value twice, as a matrix of lags does.
            if is_derived and any(argument.data & outcomes.data for use in term.uses for argument in use.arguments):
                raise NoAnswerError(say.IN_ARGUMENTS(where=quoted(term)))
            if loop is None and term.loops and isinstance(term.loops[-1], tree.While) and not self._stands_alone(term):
                raise NoAnswerError(say.NO_OWN_OUTCOME(where=quoted(term)))
        for loop in self.loops:
            self._require_nothing_carried(loop)

    def _require_nothing_carried(self, loop: Loop) -> None:
        """A variable from outside that the loop fills from the outcomes must be scratch for one pass."""
        inside = set(tree.walk(loop))
        for variable in (usage(loop.body).writes & self.outcomes.origins.keys()) - inside:
            program = self.outcomes.program
            every = tree.walk(*program.functions, *program.transformed_parameters, *program.model)
            leaves = any(_names(node, variable) and node not in inside for node in every)
            if leaves or not (_is_indexed_by(loop.body, variable, loop.variable) or _is_renewed(loop, variable)):
                raise NoAnswerError(say.CARRIED(name=variable.name, line=loop.span.line))


def _names(node: Node, variable: Declaration) -> bool:
    return isinstance(node, tree.Variable) and node.declaration is variable


def _is_indexed_by(body: Node, variable: Declaration, counter: Declaration) -> bool:
    """Whether the variable appears only as `variable[counter, ...]`."""
    nodes = list(tree.walk(body))
    indexed = [node.base for node in nodes if isinstance(node, tree.Index) and _names(node.indices[0], counter)]
    return all(node in indexed for node in nodes if _names(node, variable))


def _is_renewed(loop: Loop, variable: Declaration) -> bool:
    """Whether each pass begins by writing the same cells of the variable, without reading it."""
    statement: Node = loop.body
    varying = {node for node in tree.walk(loop) if isinstance(node, Declaration)} | usage(loop).writes
    while not isinstance(statement, tree.Assign):
        if isinstance(statement, tree.For) and varying.isdisjoint(reads(statement.low, statement.high)):
            varying.discard(statement.variable)
            statement = statement.body
        elif isinstance(statement, tree.Block):
            statement = next(
                inner for inner in statement.statements if any(_names(n, variable) for n in tree.walk(inner))
            )
        else:
            return False
    is_written = variable in usage(statement).writes and variable not in reads(statement.value)
    return is_written and varying.isdisjoint(reads(statement.target) - {variable})


def _sums_up_rows(outcomes: Outcomes, summary: Declaration, source: Declaration, statements: Sequence[Node]) -> bool:
    """Whether `summary[i]` is only ever computed from `source[i]`."""
    loops = [node for node in tree.walk(*statements) if isinstance(node, tree.For) and summary in usage(node).writes]
    outer = [loop for loop in loops if loop in statements]
    elsewhere = [statement for statement in statements if statement not in outer and summary in usage(statement).writes]
    if (
        summary.value
        or summary.type.ndim != 1
        or any(outcomes.touched(statement) - {summary} for statement in elsewhere)
    ):
        return False
    for loop in outer:
        writers = [
            statement
            for statement in getattr(loop.body, "statements", [loop.body])
            if summary in usage(statement).writes
        ]
        if not outcomes.touched(loop.low, loop.high, *writers) <= {summary, source}:
            return False
        if not all(
            _is_indexed_by(statement, variable, loop.variable)
            for statement in writers
            for variable in (summary, source)
        ):
            return False
    return True
