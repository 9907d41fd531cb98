"""Rewriting a likelihood's other spellings as the few that prediction and cross-validation read.

| Written | Read as |
|---|---|
| `target += sum(log_lik)`, `reduce_sum`, or a user's function of built-in densities | a loop over each density |
| `C * normal_lccdf(U | m, s)`, or that in a loop | the tail of a vector of C limits |
| `vector<lower=U>[C] z; ... z ~ normal(m, s)` | the same, with z integrated out |
| `e[n] * f_lpdf(...) + (1 - e[n]) * f_lccdf(...)`, or with `?:` | an `if` for each |
| `normal_lpdf(log(y) | m, s) - log(y)` | the density alone; the Jacobian is found again where it is needed |

None changes the posterior of the remaining parameters, and that is verified at some draws.
"""

from __future__ import annotations

import copy
import dataclasses
import weakref

import numpy as np

from jigo.graph import Term
from jigo.graph.restating import restated
from jigo.graph.sums import is_density, is_fixed, summands
from jigo.inference.outputs import posterior_from
from jigo.library.distributions.table import FAMILIES
from jigo.lowering.simulation.censoring import tail_side
from jigo.lowering.simulation.outcomes import Outcomes, Stated, reads
from jigo.lowering.slots import slots
from jigo.messages.errors import JigoError
from jigo.model.compiled import CompiledModel
from jigo.model.density import Density
from jigo.posterior import Posterior
from jigo.syntax import tree
from jigo.syntax.tree import Call, Declaration, Expression, Increment, Statement
from jigo.typecheck import check
from jigo.workflow.running import points_of

_Models = weakref.WeakKeyDictionary[CompiledModel, CompiledModel | None]
_RESTATED, _REWRITTEN = _Models(), _Models()


def with_plain_densities(density: Density, posterior: Posterior, stated: Stated) -> tuple[Density, Posterior]:
    """As `standard_form`, but with only the first of the rewrites, which keeps the target as it is."""
    model = density.model
    if stated or model.integers:
        return density, posterior
    if model not in _RESTATED:
        _RESTATED[model] = _compiled(restated(model.graph))
    return _under(_RESTATED[model], density, posterior)


def standard_form(density: Density, posterior: Posterior, stated: Stated) -> tuple[Density, Posterior]:
    """The density and the draws of the rewritten program, if there is one. Stated roles keep a program as it is."""
    if stated:
        return density, posterior
    density, posterior = with_plain_densities(density, posterior, stated)
    if (model := density.model) not in _REWRITTEN:
        _REWRITTEN[model] = _compiled(_Rewriter(Outcomes(model, known=False)).program())
    return _under(_REWRITTEN[model], density, posterior)


def _under(model: CompiledModel | None, density: Density, posterior: Posterior) -> tuple[Density, Posterior]:
    if model is None:
        return density, posterior
    points = points_of(posterior)
    try:
        other = Density.of(model, density.data, density.seed)
    except JigoError:
        return density, posterior
    if other.dim == density.dim:
        probes = points[[0, 0, -1], [0, -1, -1]]
        gaps = other.log_densities(probes) - density.log_densities(probes)
        if not np.ptp(gaps) < 1e-7 * (1 + abs(gaps).max()):
            return density, posterior
        if "log_normaliser" in posterior.details:
            posterior = copy.copy(posterior)
            posterior.details = posterior.details | {"log_normaliser": posterior.details["log_normaliser"] + gaps[0]}
        return other, posterior
    kept = {output.name for output in other.parameters}
    columns = np.concatenate([np.empty(0, int), *(np.r_[x.free] for x in density.parameters if x.name in kept)])
    details = {key: value for key, value in posterior.details.items() if key != "log_normaliser"}
    method, seed = posterior.method if posterior.is_markov else "independent", posterior.seed or 0
    return other, posterior_from(
        other, method, points[..., columns], seed=seed, settings=posterior.settings, details=details
    )


def _compiled(program: tree.Program | None) -> CompiledModel | None:
    return CompiledModel(program) if program else None


class _Rewriter:
    def __init__(self, outcomes: Outcomes) -> None:
        self.outcomes = outcomes
        self.replaced: dict[tree.Node, list[Statement]] = {}
        self.limits: list[Declaration] = []  # new transformed data

    def program(self) -> tree.Program | None:
        outcomes, program = self.outcomes, self.outcomes.program
        is_computed = any(term.density and self._is_computed(term) for term in outcomes.likelihood)
        for term in outcomes.terms:
            if isinstance(term.statement, Increment) and not term.calls:
                self._rewrite(term, term.statement, is_computed)
        if censored := outcomes.censored():
            self._integrate_out(censored)
        if not self.replaced:
            return None
        twin = tree.clone(program)
        originals = dict(zip(tree.walk(twin), tree.walk(program), strict=True))
        tree.transform(twin, lambda node: self.replaced.get(originals.get(node, node)))
        is_lost = not reads(*program.generated_quantities).isdisjoint(self.replaced)
        generated = [] if is_lost else twin.generated_quantities
        data = [*twin.transformed_data, *self.limits]
        return check(dataclasses.replace(twin, transformed_data=data, generated_quantities=generated))

    def _is_computed(self, term: Term) -> bool:
        return any(part.variable in self.outcomes.data for part in term.variate_reach.computed)

    def _rewrite(self, term: Term, statement: Increment, is_computed: bool) -> None:
        span, value = statement.span, statement.value
        parts = [_weighted(part.value) for part in summands(value) if not part.is_negative]
        is_whole = len(parts) == len(summands(value)) and all(parts)
        if isinstance(value, tree.Conditional) and any(map(tail_side, (value.then, value.otherwise))):
            then, otherwise = (Increment(span, tree.clone(side)) for side in (value.then, value.otherwise))
            self.replaced[statement] = [tree.If(span, tree.clone(value.condition), then, otherwise)]
        elif is_whole and term.loops and any(tail_side(x) for x in tree.walk(term.loops[-1]) if isinstance(x, Call)):
            self.replaced[statement] = [
                tree.If(span, tree.clone(weight), Increment(span, tree.clone(call)))
                for weight, call in filter(None, parts)
            ]
        elif is_whole and len(parts) == 1 and parts[0] and term in self.outcomes.likelihood and not term.loops:
            self._repeat(statement, statement, *parts[0])
        elif term in self.outcomes.tails and len(term.loops) == 1 and isinstance(loop := term.loops[0], tree.For):
            is_alone = loop.body is statement or getattr(loop.body, "statements", None) == [statement]
            if is_alone and tree.literal_value(loop.low) == 1 and loop.variable not in reads(value):
                self._repeat(loop, statement, loop.high, self.outcomes.tails[term].call)
        elif is_computed and term in self.outcomes.likelihood:
            self._drop_jacobian(term, statement)

    def _repeat(self, old: Statement, statement: Increment, count: Expression, call: Call) -> None:
        count, limit, span = tree.unpromoted(count), call.arguments[0], statement.span
        is_data = all(variable.origin in tree.DATA_BLOCKS for variable in reads(count, limit))
        if tail_side(call) and is_data and count.type.base == "int" and all(x.type.is_scalar for x in call.arguments):
            name = f"censored_on_line_{span.line}" + "_too" * len(self.limits)
            declared = tree.DeclaredType(span, limit.type.base, 1, [tree.clone(count)])
            filled = Call(span, "rep_array", [tree.clone(limit), tree.clone(count)])
            self.limits.append(Declaration(span, name, declared, filled, "transformed data"))
            tail = tree.clone(call)
            tail.arguments[0] = tree.Variable(limit.span, name)
            self.replaced[old] = [Increment(span, tail)]

    def _drop_jacobian(self, term: Term, statement: Increment) -> None:
        touched = self.outcomes.touched
        if term.density and term.corrections and self._is_computed(term):
            if all(is_fixed(part.value) and touched(part.value) for part in term.corrections):
                self.replaced[statement] = [Increment(statement.span, tree.clone(term.density))]
        elif not (term.uses or term.reach.parameters or term.control.parameters or term.control.data_values):
            self.replaced[statement] = []

    def _integrate_out(self, term: Term) -> None:
        """∫ f(z) dz beyond a limit is the tail's probability."""
        root, call, program = (
            tree.root_variable(term.variate) if term.variate else None,
            term.density,
            self.outcomes.program,
        )
        if root is None or call is None or term.calls or term.family not in FAMILIES or not FAMILIES[term.family].tails:
            return
        variable, span = root.declaration, term.span
        (slot,) = slots(variable)
        uses = tree.walk(*program.parameters, *program.transformed_parameters, *program.model)
        is_alone = sum(getattr(node, "declaration", None) is variable for node in uses) == 1
        ends = {
            role: end
            for role, end in slot.bounds.items()
            if tree.literal_value(end) not in FAMILIES[term.family].support
        }
        if not is_alone or len(ends) != 1 or len(slot.axes) > 1 or not all(map(is_fixed, ends.values())):
            return
        ((role, end),) = ends.items()
        limit, declared = tree.clone(end), dataclasses.replace(tree.clone(slot.declared), lower=None, upper=None)
        if slot.axes and end.type.is_scalar:
            maker = "rep_array" if declared.rank else f"rep_{declared.name}"
            limit = Call(span, maker, [limit, tree.clone(slot.axes[0])])
        self.limits.append(Declaration(variable.span, variable.name, declared, limit, "transformed data"))
        name = f"{term.family}_{'lccdf' if role == 'lower' else 'lcdf'}"
        tail = Call(call.span, name, [*map(tree.clone, call.arguments)], has_bar=True)
        self.replaced |= {variable: [], term.statement: [Increment(span, tail)]}


def _weighted(node: Expression) -> tuple[Expression, Call] | None:
    """The data and the density or tail in their product."""
    if isinstance(node, Call) and node.operator == "*":
        for weight, call in (node.arguments, node.arguments[::-1]):
            if isinstance(call, Call) and (tail_side(call) or is_density(call)) and is_fixed(weight):
                return weight, call
    return None
