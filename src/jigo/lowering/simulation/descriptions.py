"""Entry points that give each outcome one number about its distribution, given the observed other cells."""

from __future__ import annotations

from collections.abc import Hashable
from typing import cast

from jigo.compiler.dsl import NAN, Buffer, Cell, Scalar, branch, exp, loop, real, select, to_int, total
from jigo.library.distributions.table import FAMILIES
from jigo.library.tensor import VECTOR, Packed, Tensor, dense, filled
from jigo.lowering import storage
from jigo.lowering.points import write_rows
from jigo.lowering.simulation.cells import Drawn
from jigo.lowering.simulation.elements import typed
from jigo.lowering.simulation.means import MEANS, VECTOR_MEANS, clipped_normal_mean, has_mean_within, mean_within
from jigo.lowering.simulation.mixtures import Mixture
from jigo.lowering.simulation.outcomes import quoted
from jigo.lowering.simulation.recursive import fingerprint
from jigo.lowering.simulation.replicate import Replicate, conditional_normal, conditions_on_given, is_wanted
from jigo.lowering.simulation.terms import Element
from jigo.lowering.simulation.variates import Range, is_cut
from jigo.messages import simulation as say
from jigo.messages.errors import NoAnswerError
from jigo.syntax.tree import Call


class Described(Drawn):
    """A variable that keeps its values, and gathers a result for each cell."""

    def __init__(self, name: str, values: Packed, given: Buffer) -> None:
        super().__init__(name, values, given)
        self.results = filled(VECTOR, (values.size,))

    def read(self, cell: Scalar) -> None:
        pass


class Description(Replicate):
    """The inputs and `out` are as for Replicate. Over a mixture's components, the result is the weighted mean."""

    def build(self, inputs: Buffer, q: Buffer, out: Buffer, *options: Hashable) -> None:
        variables = self.watch_outcomes(inputs, q, options[0], Described)
        self.options, self.weight = options[1:], Cell(1.0)
        self.setting = inputs.view(sum(variable.values.size for variable in variables))
        if self.outcomes.has_residuals:
            self.count_residuals(variables[0], self.outcomes.statements)
        self.run(self.outcomes.statements)
        for variable in variables:
            out = write_rows(out, storage.load(_results(variable)))

    def describe(self, element: Element) -> Scalar | Tensor:
        """Hook: the result for the element's cell, or for each of its cells."""
        raise NotImplementedError

    def mix(self, mixture: Mixture, weights: Tensor) -> None:
        def component(k: Scalar) -> None:
            self.weight.set(weights[k])
            self.run_component(mixture, k)

        loop(weights.shape[0], component)
        self.weight.set(1.0)

    def emit(self, element: Element) -> None:
        variable, cells = element.variable, element.cells
        assert isinstance(variable, Described)

        def add(cell: Scalar, value: Scalar) -> None:
            variable.is_drawn[cell] = 1
            variable.results[cell] += self.weight.get() * real(value)

        def describe() -> None:
            found = self.describe(element)
            if isinstance(cells, Tensor):
                cells.each(lambda *index: add(cells[index], found[index] if isinstance(found, Tensor) else found))
            else:
                add(cells, cast(Scalar, found))

        branch(is_wanted(element), describe)


def _results(variable: Drawn) -> Tensor:
    assert isinstance(variable, Described)
    values, results = variable.values, variable.results

    def element(*index: Scalar) -> Scalar:
        cell = values.position(*index)
        return select(variable.is_drawn[cell] == 1, results[cell], NAN)

    return Tensor(values.kind, values.shape, element)


class Means(Description):
    """Each cell's mean."""

    def describe(self, element: Element) -> Scalar | Tensor:
        name, cells, recovery = element.density.family, element.cells, element.recovery
        if isinstance(cells, Tensor):
            return self._of_vector(element, cells)
        given = cast(list[Scalar], element.arguments)
        arguments = typed(name, given) if name in FAMILIES else given
        is_truncated = name in FAMILIES and is_cut(FAMILIES[name], *element.truncation)
        if name == "normal" and not is_truncated:
            if element.clipping and not recovery:
                return clipped_normal_mean(arguments[0], arguments[1], *element.clipping)
            if recovery and recovery.inverse is exp and not element.clipping:
                mu, sigma = arguments
                return recovery(mu + 0.5 * recovery.scale * sigma * sigma)  # as for a lognormal
        if element.clipping or (recovery and recovery.inverse) or name not in MEANS:
            raise NoAnswerError(say.NO_MEAN(where=quoted(self.term)))
        if is_truncated and not has_mean_within(name):
            raise NoAnswerError(say.NO_MEAN(where=quoted(self.term)))
        within = Range(FAMILIES[name], arguments, *element.truncation) if is_truncated else None
        mean = mean_within(within) if within else MEANS[name](*arguments)
        return recovery(mean) if recovery else mean

    def _of_vector(self, element: Element, cells: Tensor) -> Tensor:
        if (formula := VECTOR_MEANS.get(element.density.family)) is None:
            raise NoAnswerError(say.NO_MEAN(where=quoted(self.term)))
        observed = total(cells.shape[0], lambda k: real(element.variable.values.buffer[cells[k]]))
        if not conditions_on_given(element):
            return dense(formula(observed, *element.arguments))
        return branch(
            element.variable.is_open(cells[0]),
            lambda: Tensor(VECTOR, cells.shape, cast(Tensor, element.arguments[0]).element),
            lambda: conditional_normal(element, is_random=False),
        )


class Chances(Description):
    """Each cell's probability of being the integer that follows the other inputs."""

    def describe(self, element: Element) -> Scalar:
        return exp(element.density.log_density([to_int(self.setting[0]), *element.arguments], checked=True))


class Arguments(Description):
    """One argument of each cell's distribution. The second option is its place."""

    def describe(self, element: Element) -> Scalar:
        (place,) = self.options
        assert isinstance(place, int)
        return cast(Scalar, element.arguments[place])


class Fingerprints(Description):
    """A number that changes with the cell's distribution. Of a normal vector, only the mean and variance count."""

    def describe(self, element: Element) -> Scalar | Tensor:
        if not conditions_on_given(element):
            return fingerprint(element)
        mean, matrix = cast(list[Tensor], element.arguments)
        return Tensor(VECTOR, mean.shape, lambda k: mean[k] + 0.7 * matrix[k, k] + 0.3 * matrix[k, 0])


class LogSlopes(Description):
    """The log Jacobian from each cell to its variate, as -log y is for `log(y)`. A censored cell needs none."""

    def describe(self, element: Element) -> Scalar:
        if element.recovery is None or element.censoring:
            return 0.0
        value = element.variable.values.buffer[cast(Scalar, element.cells)]
        is_inside = (element.clipping[0] < value) & (value < element.clipping[1]) if element.clipping else True
        return select(is_inside, element.recovery.log_slope(value), 0.0)


class Censoring(Description):
    """Each cell's side of censoring, which is 0 for an observed one; or, if the second option is true, its limit."""

    def _censoring_limit(self, call: Call, index: Scalar) -> Scalar:
        limit = self.evaluate(call.arguments[0])
        return real(limit[index] if isinstance(limit, Tensor) else limit)

    def describe(self, element: Element) -> Scalar:
        if element.censoring is None:
            return 0.0
        side, limit = element.censoring
        if not self.options[0]:
            return float(side)
        return element.recovery(limit) if element.recovery else limit
