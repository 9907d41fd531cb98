"""Runs a program on forms in place of values, to prove how each term depends on some of the parameters."""

from __future__ import annotations

import math
from collections.abc import Collection, Sequence

import numpy as np

from jigo.graph import Term
from jigo.inference.conjugacy import forms
from jigo.inference.conjugacy.forms import FIXED, OPAQUE, Form, Subject, either, unknown
from jigo.inference.conjugacy.rules import TOTAL, function_form
from jigo.messages import exact as say
from jigo.messages.errors import NoAnswerError
from jigo.messages.text import Text
from jigo.model.density import Density
from jigo.model.outputs import Output
from jigo.syntax import tree
from jigo.syntax.tree import Call, Declaration, Expression, Statement

_ROUNDS = 8  # a loop whose forms still grow after this many passes is raising powers
_RANGES = {forms.REAL: (None, None), forms.POSITIVE: (0, None), forms.UNIT: (0, 1)}


def obstacle(node: tree.Node | Term, reason: Text) -> NoAnswerError:
    """The refusal that names a line."""
    return NoAnswerError(say.OBSTACLE(reason=reason, where=node.span.where, excerpt=node.span.excerpt()))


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
        analysis.require_fixed(node, *tree.children(node.declared))  # type: ignore[arg-type]
        if output.name in names and output.size:
            if (subject := subject_of(output)).support == forms.OTHER:
                raise obstacle(node, say.CUT_BY_DECLARATION(name=output.name))
            analysis.variables[node] = forms.parameter(subject)
    analysis.run(program.transformed_parameters)
    for node in program.declarations("transformed parameters"):
        analysis.require_loose(node)
    analysis.run(program.model)
    return analysis.found


class _Analysis:
    def __init__(self, density: Density) -> None:
        self.density = density
        self.terms = {term.key: term for term in density.model.terms}
        self.variables: dict[Declaration, Form | None] = {}  # None until assigned; absent if fixed
        self.found: dict[Term, Form] = {}
        self.calls: tuple[Call, ...] = ()
        self.returned: list[Form] = []
        self.depth = 0  # of branches and loops, inside which an assignment may or may not happen

    def require_fixed(self, node: tree.Node, *parts: tree.Node) -> None:
        for part in parts:
            if not isinstance(part, Expression):
                self.require_fixed(node, *tree.children(part))
            elif not self.value(part).is_fixed:
                raise obstacle(node, say.DEPENDS_ON_PARAMETER)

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

    def extremes(self, node: Expression | None, absent: float = math.nan) -> tuple[float, float]:
        """The least and the greatest value of a literal or of some data; NaN for anything else."""
        if node is None:
            return absent, absent
        values: float | np.ndarray | None = tree.written_number(node)
        if (root := tree.root_variable(node)) and root.declaration.origin in tree.DATA_BLOCKS:
            values = self.density.values.get(root.name)
        return (math.nan, math.nan) if values is None or not np.size(values) else (np.min(values), np.max(values))

    def run(self, statements: Sequence[Statement]) -> None:
        for statement in statements:
            self.execute(statement)

    def execute(self, node: Statement) -> None:
        match node:
            case Declaration():
                self.require_fixed(node, *(tree.children(node.declared) if node.declared else ()))
                self.variables[node] = self.value(node.value) if node.value else None
            case tree.Assign():
                self.assign(node.target, self.value(node.value))
            case tree.Tilde() | tree.Increment():
                self.term(node)
            case tree.CallStatement():
                self.value(node.call)
            case tree.Block():
                self.run(node.statements)
            case tree.If():
                self.require_fixed(node.condition, node.condition)
                self.perhaps([branch for branch in (node.then, node.otherwise) if branch])
            case tree.For() | tree.ForEach() | tree.While():
                self.loop(node)
            case tree.Return():
                self.returned.append(self.value(node.value) if node.value else FIXED)

    def term(self, node: tree.Tilde | tree.Increment) -> None:
        term = self.terms[self.calls, node]
        if term.index in self.density.skipped and not tree.holds_terms(node):
            return
        form = self.value(node.density if isinstance(node, tree.Tilde) else node.value)
        if term.truncation:
            ends = [self.value(end) for end in (term.truncation.lower, term.truncation.upper) if end]
            if not unknown(*ends, *map(self.value, node.density.arguments)).is_fixed:  # type: ignore[union-attr]
                raise obstacle(node, say.TRUNCATED)
        if term.index not in self.density.skipped and not form.is_fixed:
            if form.opaque:
                raise obstacle(node, say.NOT_CONJUGATE)
            self.found[term] = either(self.found.get(term, form), form)

    def perhaps(self, statements: Sequence[Statement]) -> None:
        self.depth += 1
        self.run(statements)
        self.depth -= 1

    def loop(self, node: tree.For | tree.ForEach | tree.While) -> None:
        for _ in range(_ROUNDS):
            before = self.variables.copy()
            if isinstance(node, tree.ForEach):
                self.variables[node.variable] = forms.rearranged(self.value(node.container))
            else:
                for control in (node.low, node.high) if isinstance(node, tree.For) else (node.condition,):
                    self.require_fixed(control, control)
            self.perhaps([node.body])
            if self.variables == before:
                return
        raise obstacle(node, say.NOT_CONJUGATE)

    def assign(self, target: Expression, form: Form) -> None:
        if isinstance(target, tree.TupleLiteral):
            for element in target.elements:
                self.assign(element, form)
            return
        root = tree.root_variable(target)
        assert root is not None
        self.value(target)  # its indices must be fixed
        old = self.variables.get(root.declaration)
        if root is not target and not (root.type.ndim > 2 == target.type.ndim):
            form = forms.rearranged(form)
        replaces = old is None or (root is target and not self.depth)
        self.variables[root.declaration] = form if replaces or old is None else either(old, form)

    def value(self, node: Expression) -> Form:
        match node:
            case tree.Variable():
                return self.variables.get(node.declaration) or FIXED
            case tree.Promote():
                return self.value(node.value)
            case tree.TupleIndex():
                return self.value(node.base)
            case tree.Index():
                self.require_fixed(node, *node.indices)
                form = self.value(node.base)
                return form if len(node.indices) <= node.base.type.ndim - 2 else forms.rearranged(form)
            case Call():
                return self.call(node, [self.value(argument) for argument in node.arguments])
            case tree.Conditional():
                branches = either(self.value(node.then), self.value(node.otherwise))
                return branches if self.value(node.condition).is_fixed else OPAQUE
            case tree.Logical():
                return unknown(self.value(node.left), self.value(node.right))
            case tree.ArrayLiteral() | tree.RowLiteral() | tree.TupleLiteral():
                return either(*map(self.value, node.elements))
            case tree.TargetValue():
                return OPAQUE
        return FIXED

    def call(self, node: Call, arguments: list[Form]) -> Form:
        is_users = tree.is_user_call(node)
        if unknown(*arguments).is_fixed and not (is_users and node.name.endswith(("_lp", "_jacobian"))):
            return FIXED
        if is_users and not node.resolved.recursive:
            return self.inline(node, arguments)
        if node.name == "uniform_lpdf" and not is_users:
            return self.uniform(node, *arguments)
        form = OPAQUE if is_users else function_form(node, arguments)
        if form.opaque and (is_users or not (node.operator or node.name in TOTAL)):
            raise obstacle(node, say.NOT_CONJUGATE)
        return form

    def uniform(self, node: Call, variate: Form, *ends: Form) -> Form:
        """It is a constant only if it spans the whole support."""
        low, high = self.extremes(node.arguments[1])[1], self.extremes(node.arguments[2])[0]
        if variate.is_probability and unknown(*ends).is_fixed and low <= 0 and high >= 1:
            return forms.summed(forms.log(variate))
        raise obstacle(node, say.CUT_BY_UNIFORM)

    def inline(self, node: Call, arguments: list[Form]) -> Form:
        outer = self.variables, self.calls, self.returned, self.depth
        self.variables = dict(zip(node.resolved.arguments, arguments, strict=True))
        self.calls, self.returned, self.depth = (*self.calls, node), [], 0
        self.execute(node.resolved.body)
        result = either(*self.returned)
        self.variables, self.calls, self.returned, self.depth = outer
        return result
