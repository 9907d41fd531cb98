"""The entry point that draws new outcomes from the likelihood's own terms, in the order in which they run."""

from __future__ import annotations

from collections.abc import Hashable
from typing import cast

from jigo.compiler.dsl import (
    INT,
    NAN,
    REAL,
    Buffer,
    Scalar,
    Status,
    branch,
    check,
    loop,
    maximum,
    minimum,
    real,
    select,
    total,
)
from jigo.library.distributions.categories import draw_category
from jigo.library.distributions.multivariate import factor_of, given_factor
from jigo.library.special import draw_normal
from jigo.library.tensor import VECTOR, Tensor, empty
from jigo.lowering import storage
from jigo.lowering.points import write_rows
from jigo.lowering.simulation.cells import Drawn, in_memory, watched
from jigo.lowering.simulation.mixtures import Mixture
from jigo.lowering.simulation.outcomes import Outcomes
from jigo.lowering.simulation.terms import ByElement, Element
from jigo.lowering.simulation.variates import draw_element
from jigo.messages import simulation as say

_FACTORISERS = {"multi_normal": factor_of, "multi_normal_cholesky": given_factor}


class Replicate(ByElement):
    """`out` gets each source of outcomes in row-major order, with NaN in the cells that no term draws.

    The inputs hold 1 for each cell, in Stan's order, that is given and so is not drawn. The entry point succeeds only
    if the likelihood is a chain of normalised distributions, each of cells not yet read.
    """

    def build(self, inputs: Buffer, q: Buffer, out: Buffer, *options: Hashable) -> None:
        variables = self.watch_outcomes(inputs, q, options[0], Drawn)
        self.run(self.outcomes.statements)
        write_drawn(out, variables)

    def watch_outcomes(self, inputs: Buffer, q: Buffer, outcomes: Hashable, kind: type[Drawn]) -> list[Drawn]:
        """Bind the parameters, and put in place of each outcome a copy whose reads and writes are seen."""
        assert isinstance(outcomes, Outcomes)
        self.start(outcomes, outcomes.likelihood)
        self.constrain(q)
        variables = []
        for source in outcomes.simulated:
            values = in_memory(self.variables[source], INT if source.type.base == "int" else REAL)
            variables.append(kind(source.name, values, inputs))
            self.variables[source], inputs = watched(values, variables[-1]), inputs.view(values.size)
        return variables

    def mix(self, mixture: Mixture, weights: Tensor) -> None:
        self.run_component(mixture, draw_category(weights))

    def emit(self, element: Element) -> None:
        branch(is_wanted(element), lambda: draw(element))


def last_cell(element: Element) -> Scalar:
    cells = element.cells
    return cells[tuple(size - 1 for size in cells.shape)] if isinstance(cells, Tensor) else cells


def is_wanted(element: Element) -> Scalar:
    """Whether the element has cells that are not given. Those that are given come first."""
    if isinstance(element.cells, Tensor):
        return branch(element.cells.size > 0, lambda: element.variable.is_open(last_cell(element)), lambda: False)
    return element.variable.is_open(element.cells)


def draw(element: Element) -> None:
    """Write one draw into the element's cells."""
    variable, cells = element.variable, element.cells
    if isinstance(cells, Tensor) and element.density.family in _FACTORISERS:
        values = conditional_normal(element, is_random=True)
        loop(cells.shape[0], lambda k: branch(variable.is_open(cells[k]), lambda: variable.write(cells[k], values[k])))
        return
    if isinstance(cells, Tensor):
        require_open(element, cells[(0,) * len(cells.shape)])
    draw_element(element.density, variable, [cells, *element.arguments], *element.truncation)
    cell = cast(Scalar, cells)  # only a single number is transformed or clipped
    memory = variable.values.buffer
    if element.recovery:
        memory[cell] = element.recovery(memory[cell])
    if element.clipping:
        memory[cell] = minimum(maximum(memory[cell], element.clipping[0]), element.clipping[1])


def require_open(element: Element, cell: Scalar) -> None:
    fields = {"family": element.density.family, "name": element.variable.name}
    check(element.variable.is_open(cell), say.NO_CONDITIONAL, **fields, status=Status.FAULT)


def conditions_on_given(element: Element) -> bool:
    return element.density.family in _FACTORISERS


def conditional_normal(element: Element, is_random: bool) -> Tensor:
    """A draw, or the mean, of a multivariate normal vector whose first cells may be given.

    With y = μ + L z and L lower triangular, the given cells fix the first elements of z, and the rest stay standard
    normal. This is the prediction of a Gaussian process (Rasmussen and Williams 2006, section 2.2).
    """
    variable, cells, (mean, matrix) = element.variable, element.cells, element.arguments
    assert isinstance(cells, Tensor) and isinstance(mean, Tensor) and isinstance(matrix, Tensor)
    size = cells.shape[0]
    check((mean.shape[0] == size) & (matrix.shape[0] == size), say.UNEQUAL_SIZES, status=Status.FAULT)
    with element.density.naming():
        factor = _FACTORISERS[element.density.family](matrix, 2)
    noise, values = empty(VECTOR, (size,)), empty(VECTOR, (size,))

    def step(k: Scalar) -> None:
        centre = mean[k] + total(k, lambda j: factor[k, j] * noise[j])

        def solve() -> Scalar:
            branch(k > 0, lambda: _require_given(element, cells[k - 1]))
            return (variable.values.buffer[cells[k]] - centre) / factor[k, k]

        noise[k] = branch(variable.is_open(cells[k]), draw_normal if is_random else lambda: real(0.0), solve)
        values[k] = centre + factor[k, k] * noise[k]

    loop(size, step)
    return values


def _require_given(element: Element, cell: Scalar) -> None:
    fields = {"family": element.density.family, "name": element.variable.name}
    check(element.variable.is_open(cell) == 0, say.NO_CONDITIONAL, **fields, status=Status.FAULT)


def write_drawn(out: Buffer, variables: list[Drawn]) -> None:
    for variable in variables:
        values = variable.values

        def element(*index: Scalar, variable: Drawn = variable) -> Scalar:
            cell = variable.values.position(*index)
            return select(variable.is_drawn[cell] == 1, real(variable.values.buffer[cell]), NAN)

        out = write_rows(out, storage.load(Tensor(values.kind, values.shape, element)))
