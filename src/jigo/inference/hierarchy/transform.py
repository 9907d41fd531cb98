"""The change of variables that the sampler sees.

Given the hyperparameters θ, the moved coordinates x are normal or nearly so, with precision A(θ) = U D U' and mean
m(θ). The sampler moves θ and z, where x = m(θ) + U'⁻¹ D^(-1/2) z, so that no funnel is left whatever θ does (Kleppe
2019, Dynamically rescaled Hamiltonian Monte Carlo). The density is always the program's own times the exact Jacobian.

Where x is exactly normal, z is standard normal and independent of θ. It is then held at a fixed value, which gives the
marginal density of the rest, and is drawn afterwards. That alone relies on A being right, so it is checked twice: at
every evaluation the gradient for z must be -z, and at the draws and just beyond them the density must fall by z² / 2.
"""

from __future__ import annotations

from collections.abc import Callable
from functools import cached_property
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from jigo.compiler.runtime.context import Context
from jigo.inference.hierarchy import kernels
from jigo.inference.hierarchy.native import Flags, Ints, Reals, table_of
from jigo.inference.hierarchy.structure import Structure
from jigo.messages import hierarchy as say
from jigo.messages.errors import EvaluationError
from jigo.messages.text import Text
from jigo.model.batches import interruptibly
from jigo.model.density import Native

if TYPE_CHECKING:
    from jigo.model.density import Density

# In the log density of a draw, beyond its rounding. It is a tenth of the error at which an evaluation is rejected, so
# that the draws show a loss of precision before it can keep the chains out of a region.
_MOST_ERROR = 1e-3
_ROUNDING = 1e-12
_PROBES, _BEYOND = 64, 1.05  # how many draws are moved outward, besides the extreme ones, and how far
_NEWTON_STEPS, _NEWTON_GAIN = 20, 0.25  # it stops at this gain in log density for each coordinate
# The line search's trials, from the whole step to none. Under a log link a whole step overshoots a large count.
_STEP_LENGTHS = np.array([[1, 1, 1, 1, 0.3, 0.03, 1e-3, 1e-5, 0]]).T
_STEP_LIMITS = np.array([[np.inf, 2, 1, 0.3, *[np.inf] * 5]]).T
_SOFTNESS, _SOFTENING_STEPS = 0.02, 8  # a share of the width between two bounds; each step gains at least a digit
_ROOM = 3.0  # times the softness
_NEAR_MEAN = 0.01  # the size of the fixed z where x has bounds to stay within


def _allowed(log_densities: Reals) -> Reals:
    return _MOST_ERROR + _ROUNDING * abs(log_densities)


def _softened(q: Reals, lower: Reals, upper: Reals, softness: Reals) -> Reals:
    """The x whose distances to two soft bounds have the log ratio q. The nearer is iterated to a fixed point."""
    odds, gap = np.exp(-abs(q)), np.zeros(q.shape)
    for _ in range(_SOFTENING_STEPS):
        far = upper - lower - gap
        # With the far distance held at its sum with the near one, the iteration contracts at any odds.
        near = odds * (far + softness * np.logaddexp(0, gap / softness)) / (1 + odds) / softness
        gap = softness * (near + np.log(-np.expm1(-near)))
    return np.where(q < 0, lower + gap, upper - gap)


class NotGaussianError(Exception):
    """The latents are not normal where the transform relies on it. Sample again with `fallback`."""

    def __init__(self, fallback: Conditioning | None) -> None:
        super().__init__()
        self.fallback = fallback


class Hierarchy(NamedTuple):
    """What all the refits of one transform share."""

    density: Density
    structure: Structure
    nanoseconds: float  # of the program's own gradient
    residuals: Flags  # see `Sites.residuals`
    fallback: Callable[[], Conditioning | None]  # finds a transform that leaves bounded latents as they are


class Conditioning:
    """The sampler's `Transform` for one structure. It is immutable, and safe to share by threads."""

    def __init__(self, hierarchy: Hierarchy, integrates: bool, numbers: Reals | None = None) -> None:
        """`numbers` are those of A, if they have been fitted."""
        self._hierarchy, self._density, self._structure = hierarchy, hierarchy.density, hierarchy.structure
        density, structure = hierarchy.density, hierarchy.structure
        self.nanoseconds, self.out_size = hierarchy.nanoseconds + structure.nanoseconds, len(density.weights) + 1
        self._is_integrated = structure.is_normal & integrates
        is_hyper = np.ones(density.dim, bool)
        is_hyper[structure.positions] = False
        self._hypers, free = np.flatnonzero(is_hyper), np.count_nonzero(~self._is_integrated)
        self.source = np.concatenate([self._hypers, np.full(free, -1)])
        self.dim, self.standard = len(self.source), self.source < 0
        self._layout = self._laid_out(structure.unfitted if numbers is None else numbers)
        self._table = table_of(self._layout)
        self.native = Native(kernels.log_density.code().address, self._table.ctypes.data, density.weights, self)

    @property
    def names(self) -> list[str]:
        """The variables that are standardised or integrated out, in the program's order."""
        variables = sorted(self._structure.variables, key=lambda variable: variable.positions[0])
        return [variable.name for variable in variables if variable.is_latent]

    @cached_property
    def integrated(self) -> list[str]:
        is_integrated = np.zeros(self._density.dim, bool)
        is_integrated[self._structure.positions] = self._is_integrated
        whole = {variable.name for variable in self._structure.variables if is_integrated[variable.positions].all()}
        return [name for name in self.names if name in whole]

    def simpler(self) -> Conditioning | None:
        """A transform that assumes less, or None for the program's own coordinates."""
        simpler = Conditioning(self._hierarchy, False, self._layout.numbers) if self._is_integrated.any() else None
        if self._structure.is_bounded and not (simpler and self._structure.has_widths and simpler._has_room()):
            return self._hierarchy.fallback()
        return simpler

    def _has_room(self) -> bool:
        """Whether the soft bounds leave the latents alone, as they do not if all lie by one end of a wide range."""
        layout = self._layout
        lower, upper, softness = layout.bounds.T
        x = _softened(self._mode(np.zeros(self._density.dim))[layout.positions[layout.bounded]], lower, upper, softness)
        return bool((abs(np.minimum(x - lower, upper - x)) > _ROOM * softness).any())

    def refitted(self, points: Reals) -> Conditioning:
        """A transform whose approximations are fitted to these rows of the sampler's coordinates."""
        structure = self._structure
        if not structure.is_fitted:
            return self
        count = min(structure.sites.draws_needed, len(points))
        points = points[np.linspace(0, len(points) - 1, count).round().astype(int)]
        drawn, _, _ = self._to_program(points, np.random.default_rng(0), checked=False)
        new = self._with(structure.numbers(drawn, self._hierarchy.residuals))
        return new if np.isfinite(new.from_unconstrained(drawn)).all() else self

    def started(self, point: Reals) -> Conditioning:
        """With the sites fitted at the mode of x, given the hyperparameters of this point of the program's.

        The mode is found by Newton's method with a line search. The residuals keep their unit scale, since the
        hyperparameters are yet to be learnt.
        """
        structure, residuals, transform = self._structure, self._hierarchy.residuals, self
        if residuals.all() or structure.is_bounded:
            return self
        point, height = self._mode(point), -np.inf
        for _ in range(_NEWTON_STEPS):
            new = self._with(structure.numbers(point[None], residuals, fits_residuals=False))
            step = new._mode(point) - point
            trials = point + np.clip(_STEP_LENGTHS * step, -_STEP_LIMITS, _STEP_LIMITS)
            heights = self._density.log_densities(trials)
            best = int(np.argmax(np.where(heights < np.inf, heights, -np.inf)))
            if not heights[best] > height:
                break
            if heights[0] > heights[best] - len(structure.positions):
                transform = new
            if heights[best] - heights[-1] < _NEWTON_GAIN * len(structure.positions):
                break
            point, height = trials[best], heights[best]
        return transform

    def _mode(self, point: Reals) -> Reals:
        """The point with z = 0."""
        centred = np.where(self.standard, 0.0, point[self.source])
        return self._to_program(centred[None], None, checked=False)[0][0]

    def _with(self, numbers: Reals) -> Conditioning:
        return Conditioning(self._hierarchy, bool(self._is_integrated.any()), numbers)

    def is_valid_at(self, points: Reals) -> bool:
        """Whether the density exists, in the form that was integrated out, at each row's hyperparameters.

        The form is also tried at their negatives, where a branch that the tape did not see may be taken.
        """
        if any(self._failure(point) for point in points):
            return False
        return not (self._is_integrated.any() and say.NOT_NORMAL in map(self._failure, -points))

    def _failure(self, point: Reals) -> Text | None:
        gradient, out = np.empty(self.dim), np.empty(self.out_size)
        centred = np.where(self.standard, 0.0, point[self.source])
        try:
            kernels.log_density(self._table, self._density.weights, centred, gradient, out)
        except EvaluationError as error:
            return say.NOT_NORMAL if error.reason == say.NOT_NORMAL else say.NO_CONDITIONAL
        return None if np.isfinite(out[0]) and np.isfinite(gradient).all() else say.NO_CONDITIONAL

    def from_unconstrained(self, points: Reals) -> Reals:
        points = np.ascontiguousarray(points, float)
        values, results = np.ones((len(points), self._layout.size + 1)), np.empty((len(points), self.dim))
        values[:, :-1] = self._structure.values(points)
        if (layout := self._layout).bounds[:, 2].any():
            values[:, layout.bounded] = _softened(points[:, layout.positions[layout.bounded]], *layout.bounds.T)
        kernels.from_program(self._table, len(points), points, values, results)
        return results

    def to_unconstrained(
        self, points: Reals, generator: np.random.Generator, check: bool = True
    ) -> tuple[Reals, Reals]:
        """The program's points, and by how much the sampler's log density exceeds the program's there."""
        checked = check and bool(self._is_integrated.any())
        results, excess, errors = self._to_program(points, generator, checked)
        if checked and not (abs(errors) < _allowed(excess)).all():
            raise NotGaussianError(self.simpler())
        if check and len(points):
            self._check_beyond(points, results, generator)
        return results, excess

    def _check_beyond(self, points: Reals, drawn: Reals, generator: np.random.Generator) -> None:
        """Look just beyond the draws. If the transform fails there, that may be why none lies further."""
        count, spaced = len(self._hypers), np.arange(0, len(points), len(points) // _PROBES + 1)
        hypers = points[:, : min(count, _PROBES)]
        rows = np.concatenate([hypers.argmin(0), hypers.argmax(0), spaced])
        probes, centre = points[rows], points[:, :count].mean(0)
        probes[:, :count] = centre + _BEYOND * (probes[:, :count] - centre)
        checked = bool(self._is_integrated.any())
        placed, excess, errors = self._to_program(probes, generator, checked)
        if checked and (abs(errors) > _allowed(excess)).any():
            raise NotGaussianError(self.simpler())
        if (is_lost := ~np.isfinite(placed).all(1)).any():
            others = drawn[rows[is_lost]]
            others[:, self._hypers] = probes[is_lost, :count]
            if np.isfinite(self._density.log_densities(others)).any():  # else the program itself stops there
                raise NotGaussianError(self._hierarchy.fallback())

    def _to_program(
        self, points: Reals, generator: np.random.Generator | None, checked: bool
    ) -> tuple[Reals, Reals, Reals]:
        count, integrated = len(points), self._layout.integrated_count
        results, excess, errors = np.empty((count, self._density.dim)), np.empty(count), np.empty(count)
        results[:, :integrated] = generator.standard_normal((count, integrated)) if generator else 0.0
        arguments = self._table, count, np.ascontiguousarray(points, float), results, excess, errors, int(checked)
        running, code = Context(), kernels.to_program.code()
        interruptibly(running, lambda: code(running, *arguments))
        return results, excess, errors

    def _softness(self, bounded: Ints) -> Reals:
        """Bounds are rounded off where trajectories could run into them."""
        widths = np.diff(self._structure.bounds[bounded])[:, 0]
        return np.zeros(len(bounded)) if self._is_integrated.any() else _SOFTNESS * widths

    def _laid_out(self, numbers: Reals) -> kernels.Layout:
        density, structure, pattern = self._density, self._structure, self._structure.pattern
        free, integrated = np.flatnonzero(~self._is_integrated), np.flatnonzero(self._is_integrated)
        bounded, tape = np.flatnonzero(np.isfinite(structure.bounds).any(1)), structure.coefficients
        # Irregular values, so that no error in A cancels by symmetry.
        fixed = np.sin(1.0 + np.arange(len(structure.positions)) ** 2.0) * (_NEAR_MEAN if len(bounded) else 1.0)
        return kernels.Layout(
            density=density.native.address,
            state=density.native.state,
            weights=density.weights,
            total_count=self.out_size,
            dim=density.dim,
            hyper_count=len(self._hypers),
            hypers=self._hypers,
            positions=structure.positions,
            free_count=len(free),
            free=free,
            integrated_count=len(integrated),
            integrated=integrated,
            fixed=fixed,
            bounded_count=len(bounded),
            bounded=bounded,
            bounds=np.column_stack([structure.bounds[bounded], self._softness(bounded)]),
            function_address=int(tape.functions.address),
            function_state=int(tape.functions.state),
            node_count=len(tape.nodes),
            nodes=tape.nodes,
            numbers=numbers,
            size=len(structure.positions),
            auxiliary=pattern.auxiliary,
            entry_count=len(pattern.rows),
            round_count=len(pattern.starts) - 1,
            starts=pattern.starts,
            **structure.triples._asdict(),
        )
