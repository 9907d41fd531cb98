"""Runs a program on forms in place of values, to prove how each term depends on some of the parameters."""

from __future__ import annotations

import math
from collections.abc import Collection

import numpy as np

from jigo.graph import Term
from jigo.graph.interpreter import Condition, Interpreter, Loop, Range, Step
from jigo.inference.conjugacy import forms
from jigo.inference.conjugacy.forms import FIXED, OPAQUE, Form, Subject, either, unknown
from jigo.inference.conjugacy.rules import TOTAL, function_form
from jigo.messages import exact as say
from jigo.messages.errors import NoAnswerError
from jigo.messages.text import Text
from jigo.model.density import Density
from jigo.model.outputs import Output
from jigo.syntax import tree
from jigo.syntax.tree import Call, Declaration, Expression

_MOST_PASSES = 8  # a loop whose forms still grow after this many passes is raising powers
_RANGES = {forms.REAL: (None, None), forms.POSITIVE: (0, None), forms.UNIT: (0, 1)}


def obstacle(node: tree.Node | Term, reason: Text) -> NoAnswerError:
    """The refusal that names a line."""
    error = NoAnswerError(say.OBSTACLE(reason=reason, where=node.span.where, excerpt=node.span.excerpt()))
    error.about(reason, node.span.line)
    return error


def require_plain_declarations(density: Density) -> None:
    """Refuse an offset, a multiplier, or a type that leaves its elements no freedom, as a simplex of one does."""
    for output in density.parameters:
        declared = output.declaration.declared
        if declared and (declared.offset or declared.multiplier or output.size > output.free_size == 0):
            raise obstacle(output.declaration, say.CUT_BY_DECLARATION(name=output.name))


def subject_of(output: Output) -> Subject:
    """A parameter, with its support if that is a conjugate prior's."""
    declared = output.declaration.declared
    assert declared is not None
    support = {"simplex": forms.SIMPLEX, "cov_matrix": forms.MATRIX}.get(declared.name, forms.OTHER)
    written = (declared.lower, output.lower), (declared.upper, output.upper)
    for name, ends in _RANGES.items():
        pairs = zip(written, ends, strict=True)
        fits = all(node is None if end is None else np.all(value == end) for (node, value), end in pairs)
        support = name if fits and declared.name in tree.PLAIN_TYPES else support
    return Subject(output.name, support, not output.shape)


def term_forms(density: Density, names: Collection[str]) -> dict[Term, Form]:
    """The form of each term that depends on the named parameters. NoAnswerError names a line that has none."""
    analysis, program = _Analysis(density), density.model.program
    for output in density.parameters:
        node = output.declaration
        analysis.require_fixed_type(node)
        if output.name in names and output.size:
            if (subject := subject_of(output)).support == forms.OTHER:
                raise obstacle(node, say.CUT_BY_DECLARATION(name=output.name))
            analysis.variables[node] = forms.parameter(subject)
    analysis.run(program.transformed_parameters)
    for node in program.declarations("transformed parameters"):
        analysis.require_loose(node)
    analysis.run(program.model)
    return analysis.found


class _Analysis(Interpreter[Form]):
    """Whatever chooses, counts or indexes must be fixed, so each branch and pass runs for all values or for none."""

    def __init__(self, density: Density) -> None:
        super().__init__()
        self.density = density
        self.terms = {term.key: term for term in density.model.terms}
        self.found: dict[Term, Form] = {}

    def require_fixed(self, node: tree.Node, *facts: Form) -> None:
        if not unknown(*facts).is_fixed:
            raise obstacle(node, say.DEPENDS_ON_PARAMETER)

    def require_fixed_type(self, node: Declaration) -> None:
        types = (part for part in tree.walk(node.declared or node) if isinstance(part, tree.DeclaredType))
        parts = (part for declared in types for part in tree.children(declared) if isinstance(part, Expression))
        self.require_fixed(node, *map(self.value, parts))

    def require_loose(self, node: Declaration) -> None:
        """A transformed parameter's constraint must hold wherever the parameters lie."""
        form, declared = self.variables.get(node) or FIXED, node.declared
        assert declared is not None
        low, high = self.extremes(declared.lower, -math.inf)[1], self.extremes(declared.upper, math.inf)[0]
        if declared.name in tree.PLAIN_TYPES:
            signed = (form.keeps_sign and low == 0) or low == -math.inf
            least = 0 if form.is_probability else -1 if form.plain == forms.GAP else math.nan
            holds = (signed and high == math.inf) or (low <= least and high >= 1)
        else:
            definite = not forms.log_determinant(form).opaque
            holds = definite and declared.name in ("cov_matrix", "cholesky_factor_cov")
        if not (holds or form.is_fixed):
            raise obstacle(node, say.CONSTRAINT_MAY_BIND(name=node.name))

    def constant(self, node: Expression) -> float | None:
        """The number that it is in normal form, whatever the data."""
        graph = self.density.model.graph
        return graph.expanded(graph.expression(node, self.calls)).number

    def extremes(self, node: Expression | None, absent: float = math.nan) -> tuple[float, float]:
        """The least and the greatest value of a number or of some data; NaN for anything else."""
        if node is None:
            return absent, absent
        value = self.density.model.graph.expression(node, self.calls)
        values = self.density.values.get(value.variable.name) if value.variable else value.number
        return (math.nan, math.nan) if values is None or not np.size(values) else (np.min(values), np.max(values))

    def number(self, value: float) -> Form:
        return FIXED

    def given(self, variable: Declaration) -> Form:
        return FIXED

    def declare(self, variable: Declaration) -> Form | None:
        self.require_fixed_type(variable)
        return super().declare(variable)

    def message(self, statement: tree.Message) -> None:
        """It changes nothing, and a `reject` stands under a fixed condition."""

    def choose(self, test: Form, then: Form, otherwise: Form) -> Form:
        return either(then, otherwise) if test.is_fixed else OPAQUE

    def branch(self, test: Form, node: tree.Node, then: Step | None, otherwise: Step | None) -> None:
        self.require_fixed(node, test)
        super().branch(test, node, then, otherwise)

    def item(self, loop: Loop, limits: list[Form]) -> tuple[Form, Form]:
        if isinstance(loop, tree.ForEach):
            return forms.rearranged(limits[0]), FIXED
        self.require_fixed(loop, *limits)
        return FIXED, FIXED

    def widened(self, loop: Loop, passes: int) -> None:
        if passes >= _MOST_PASSES:
            raise obstacle(loop, say.NOT_CONJUGATE)

    def index(self, node: tree.Index, container: Form, indices: list[Form | Range[Form]]) -> Form:
        self.require_fixed(node, *Range.ends(indices))
        return container if len(indices) <= node.base.type.ndim - 2 else forms.rearranged(container)

    def update(
        self, target: tree.Index | tree.TupleIndex, old: Form | None, indices: list[Form | Range[Form]], part: Form
    ) -> Form:
        self.require_fixed(target, *Range.ends(indices))
        is_whole_matrix = isinstance(target, tree.Index) and len(indices) <= target.base.type.ndim - 2
        part = part if is_whole_matrix else forms.rearranged(part)
        return part if old is None else either(old, part)

    def add(self, statement: tree.Tilde | tree.Increment) -> None:
        term = self.terms[self.calls, statement]
        if term.index in self.density.skipped and not tree.holds_terms(statement):
            return
        form = self.value(statement.density if isinstance(statement, tree.Tilde) else statement.value)
        if isinstance(statement, tree.Tilde) and (cut := statement.truncation):
            parts = [*filter(None, (cut.lower, cut.upper)), *statement.density.arguments]
            if not unknown(*map(self.value, parts)).is_fixed:
                raise obstacle(statement, say.TRUNCATED)
        if term.index not in self.density.skipped and not form.is_fixed:
            if form.opaque:
                raise obstacle(statement, say.NOT_CONJUGATE)
            self.found[term] = either(self.found.get(term, form), form)

    def value_if(self, node: Expression, condition: Condition[Form]) -> Form:
        if tree.holds_terms(node):
            self.require_fixed(condition.node, condition.test)
        return super().value_if(node, condition)

    def call(self, node: Call, arguments: list[Form]) -> Form:
        adds_terms = tree.is_user_call(node) and node.name.endswith(("_lp", "_jacobian"))
        return FIXED if unknown(*arguments).is_fixed and not adds_terms else super().call(node, arguments)

    def recursive_call(self, node: Call, function: tree.FunctionDefinition, arguments: list[Form]) -> Form:
        raise obstacle(node, say.NOT_CONJUGATE)

    def apply(self, node: Expression, operands: list[Form]) -> Form:
        match node:
            case Call(name="uniform_lpdf"):
                return self.uniform(node, *operands)
            case Call():
                form = function_form(node, operands, lambda position: self.constant(node.arguments[position]))
                if form.opaque and not (node.operator or node.name in TOTAL):
                    raise obstacle(node, say.NOT_CONJUGATE)
                return form
            case tree.Logical():
                return unknown(*operands)
            case tree.TargetValue():
                return OPAQUE
        return either(*operands)

    def uniform(self, node: Call, variate: Form, *ends: Form) -> Form:
        """It is a constant only if it spans the whole support."""
        low, high = self.extremes(node.arguments[1])[1], self.extremes(node.arguments[2])[0]
        if variate.is_probability and unknown(*ends).is_fixed and low <= 0 and high >= 1:
            return forms.summed(forms.log(variate))
        raise obstacle(node, say.CUT_BY_UNIFORM)
