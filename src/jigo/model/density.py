"""A program with its data: the log density, and all else that is computed from a point q."""

from __future__ import annotations

import copy
import ctypes
import math
import threading
from collections.abc import Collection, Hashable, Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from jigo.compiler.runtime.context import Context
from jigo.compiler.runtime.native import Prepared
from jigo.data import Data
from jigo.lowering.entry import Entry
from jigo.lowering.points import Gradient, LogDensity, Outputs
from jigo.messages import running as say
from jigo.messages.errors import NoAnswerError, UsageError
from jigo.messages.integers import ONLY_SAMPLED
from jigo.model.batches import Batch, interruptibly, run_batch
from jigo.model.binding import Binding, blaming_data
from jigo.model.compiled import CompiledModel
from jigo.model.outputs import Generated, describe_outputs, split_columns
from jigo.model.shards import Sharded, shard_count

TRANSFORMED, GENERATED = "transformed parameters", "generated quantities"
# Compiling the density without its gradient pays only for about this many points.
_WORTH_COMPILING = 256
_ENTRY = ctypes.CFUNCTYPE(ctypes.c_int64, *[ctypes.c_void_p] * 6)


class Native(NamedTuple):
    """status = f(context, state, weights, q, gradient, out), for the C function f at `address`.

    It overwrites `gradient`, and writes out[0] = the weighted log density and out[1 + k] = the total of term k. The
    constraints' Jacobian is the last term, so `out` has len(weights) + 1 slots. Keep this object while you call f.
    """

    address: int
    state: int
    weights: np.ndarray
    owner: object


class _Scratch(threading.local):
    """Each thread's own memory for one point, with the addresses ready to pass."""

    def __init__(self, dim: int, native: Native) -> None:
        context, q, gradient, out = Context(), np.empty(dim), np.empty(dim), np.empty(len(native.weights) + 1)
        addresses = context.address, native.state, *(array.ctypes.data for array in (native.weights, q, gradient, out))
        self.parts = context, q, gradient, out, _ENTRY(native.address), tuple(map(ctypes.c_void_p, addresses))


class Density:
    """The log density on Stan's unconstrained scale, with the Jacobian and all constants. Safe to share by threads.

    A batch of points has shape (..., dim), and its results have the same leading dimensions.
    `Density.of(model, density.data, density.seed)` gives the same transformed data again.
    """

    def __init__(self, model: CompiledModel, binding: Binding, seed: Any) -> None:
        self.model, self.data, self.seed = model, binding.data, seed
        self.outputs, self.order = describe_outputs(binding)
        self.parameters = tuple(output for output in self.outputs if output.free is not None)
        self.dim = sum(output.free_size for output in self.parameters)
        self.values = binding.values  # data and transformed data, which the table points into
        self.transformed_data = {slot.name: binding.values[slot.name] for slot in binding.setup.transformed}
        table = model.layout.fill(binding.values, {size: int(binding.value(size)) for size in model.layout.sizes})
        self._table = np.append(table, self.order.ctypes.data)
        self._constants = model.layout.constants(table)
        self._prepared: dict[tuple[type[Entry], tuple[Hashable, ...]], Prepared] = {}
        self._weigh(np.ones(len(model.terms) + 1), ())

    @staticmethod
    def of(model: CompiledModel, data: Data, seed: int | None = None) -> Density:
        """Check the data and run the transformed data block, whose random numbers come from `seed`."""
        if model.integers and model.joint is not model:
            # This also checks the indices and the sizes, which the sums take for granted.
            joint = Density.of(model.joint, data, seed)
            if not model.integers.can_sum(joint.parameters, joint.values):
                return joint
            seed = joint.seed
        # The spawn key keeps these numbers apart from any that a method draws with the same seed.
        sequence = np.random.SeedSequence(seed, spawn_key=(2**32 - 1,))
        density = Density(model, model.set_up(data, np.random.PCG64(sequence)), sequence.entropy)
        if model.integers:
            model.integers.require_values(density.parameters)
        return density

    def __reduce__(self) -> tuple[object, ...]:
        return _rebuild, (self.model, self.data, self.seed, self.weights, self.skipped)

    @property
    def has_integers(self) -> bool:
        """Whether some coordinates are the values of integer parameters, which no gradient can move."""
        return any(output.integer for output in self.parameters)

    def require_reals(self) -> None:
        """Refuse, for a method that treats every coordinate as continuous."""
        if self.has_integers:
            raise NoAnswerError(ONLY_SAMPLED(names=", ".join(p.name for p in self.parameters if p.integer)))

    def _weigh(self, weights: np.ndarray, skipped: tuple[int, ...]) -> None:
        self.weights, self.skipped = weights, skipped
        self.native = self._native(Gradient)
        self._scratch = _Scratch(self.dim, self.native)

    def _native(self, kind: type[Entry]) -> Native:
        prepared = self.prepare(kind, *self.skipped)
        return Native(prepared.address, prepared.state, self.weights, (prepared, self._table, self.values, self.order))

    @property
    def native_without_gradient(self) -> Native:
        """As `native`, but f leaves `gradient` alone."""
        return self._native(LogDensity)

    def shared(self, cores: int, chains: int) -> Density:
        """For a very large likelihood, a twin whose `native` lets each chain use its share of the idle cores."""
        shards = shard_count(self.prepare(Gradient, *self.skipped).divisible, self.dim)
        if shards == 1:
            return self
        run = self.model.entry(Gradient, self._constants, self.skipped, sharded=True).run
        sharded = Sharded(run, shards, self.dim, len(self.weights) + 1, max(cores // chains, 1), chains)
        other = copy.copy(self)
        other.native = self.native._replace(address=sharded.address, owner=(self.native.owner, sharded))
        return other

    def weighted(self, weights: Sequence[float], jacobian: float = 1.0, skip: Collection[int] = ()) -> Density:
        """The density with a weight for each term; the terms with the indices `skip` are not run at all.

        Nor is a term of weight 0, so that it cannot reject a point. Other weights need no new code.
        `jacobian` weighs the constraints' Jacobian, and multiplies the weights of `jacobian +=` terms.
        """
        terms = self.model.terms
        if np.shape(weights) != (len(terms),):
            raise UsageError(say.WRONG_WEIGHT_COUNT(terms=len(terms), given=np.size(weights)))
        scaled = [
            weight * jacobian if term.is_jacobian else weight for term, weight in zip(terms, weights, strict=True)
        ]
        skipped = {*map(int, skip), *(index for index, weight in enumerate(weights) if weight == 0)}
        other = copy.copy(self)
        other._weigh(np.array([*scaled, jacobian], float), tuple(sorted(skipped)))
        return other

    def __copy__(self) -> Density:
        other = object.__new__(Density)
        vars(other).update(vars(self))
        return other

    def prepare(self, kind: type[Entry], *options: Hashable) -> Prepared:
        """An entry point, compiled and with its data-only work done. It lives as long as this density."""
        # Threads may each do the work, but all take the first result. A lock could be left held by a fork.
        if (kind, options) not in self._prepared:
            staged, context = self.model.entry(kind, self._constants, options), Context()
            with blaming_data():
                prepared = interruptibly(context, lambda: staged.prepare(self._table, context))
            self._prepared.setdefault((kind, options), prepared)
        return self._prepared[kind, options]

    def run(
        self,
        prepared: Prepared,
        points: np.ndarray,
        width: int,
        inputs: ArrayLike = (),
        generator: np.random.Generator | None = None,
        gradients: bool = False,
    ) -> Batch:
        """Call a prepared entry point on each row of `points`; it must write no more than `width` numbers."""
        # An entry point that draws no random numbers never looks at the generator.
        context = Context(None if generator is None else generator.bit_generator)
        inputs, points = np.ascontiguousarray(inputs, float), np.ascontiguousarray(points, float)
        return run_batch(prepared, context, inputs, points, width, gradients)

    def log_density(self, q: np.ndarray) -> float:
        """Raises RejectedError where the program rejects q."""
        return self.log_density_gradient(q)[0]

    def log_density_gradient(self, q: np.ndarray) -> tuple[float, np.ndarray]:
        context, point, gradient, out, function, addresses = self._scratch.parts
        point[...] = q if type(q) is np.ndarray and q.shape == point.shape else self.rows(q, single=True)[0]
        if status := function(*addresses):
            raise context.failure(status)
        return out.item(0), gradient.copy()

    def names(self, chosen: np.ndarray) -> str:
        """The parameters that own the coordinates in this mask."""
        return ", ".join(parameter.name for parameter in self.parameters if chosen[parameter.free].any())

    def rows(self, points: ArrayLike, single: bool = False) -> np.ndarray:
        """The points as a matrix, after a check of their shape."""
        try:
            array = np.asarray(points, float)
        except (TypeError, ValueError):
            raise UsageError(say.POINT_NOT_NUMBERS) from None
        if array.shape[-1:] != (self.dim,) or (single and array.ndim > 1):
            raise UsageError(say.WRONG_POINT_SHAPE(dim=self.dim, shape=list(array.shape)))
        return array.reshape(math.prod(array.shape[:-1]), self.dim)

    def _totals(self, points: np.ndarray, gradients: bool) -> Batch:
        rows = self.rows(points)
        prepared = self.prepare(Gradient if gradients or len(rows) < _WORTH_COMPILING else LogDensity, *self.skipped)
        return self.run(prepared, rows, len(self.weights) + 1, self.weights, gradients=gradients)

    def log_densities(self, points: np.ndarray, gradients: bool = False) -> Any:
        """The values, or (values, gradients). A rejected point gives -inf and a NaN gradient."""
        batch = self._totals(points, gradients)
        values = np.where(batch.rejected, -np.inf, batch.out[:, 0]).reshape(np.shape(points)[:-1])
        return (values, batch.gradients.reshape(np.shape(points))) if gradients else values

    def term_totals(self, points: np.ndarray) -> np.ndarray:
        """Each term's total with no weight, then the constraints' Jacobian. A rejected point gives NaN."""
        return self._totals(points, False).out[:, 1:].reshape(*np.shape(points)[:-1], len(self.weights))

    def prepare_outputs(self, *blocks: str) -> Prepared:
        """Call this with no blocks before a long run, so that data which the last block cannot use is refused early."""
        return self.prepare(Outputs, *(block for block in blocks or (TRANSFORMED, GENERATED) if self._has(block)))

    def _has(self, block: str) -> bool:
        return block != "parameters" and bool(self.model.program.block(block))

    def _outputs(self, rows: np.ndarray, *blocks: str, generator: np.random.Generator | None = None) -> Batch:
        width = sum(output.size for output in self.outputs if output.block in blocks)
        return self.run(self.prepare_outputs(*blocks), rows, width, generator=generator)

    def constrain(self, points: np.ndarray, transformed: bool = True) -> dict[str, np.ndarray]:
        """Parameters and, unless declined, transformed parameters, each of shape (..., *shape); NaN if rejected."""
        blocks = ("parameters", TRANSFORMED)[: 1 + transformed]
        out = self._outputs(self.rows(points), *blocks).out
        outputs = [output for output in self.outputs if output.block in blocks]
        return split_columns(out.reshape(*np.shape(points)[:-1], out.shape[1]), outputs)

    def generate(self, points: np.ndarray, generator: np.random.Generator) -> Generated:
        """All outputs, as float64."""
        rows = self.rows(points)
        out, _, rejected, error = self._outputs(rows, "parameters", TRANSFORMED, GENERATED, generator=generator)
        if error:
            earlier = self._outputs(rows[rejected], "parameters", TRANSFORMED).out
            out[rejected, : earlier.shape[1]] = earlier
        values = split_columns(out.reshape(*np.shape(points)[:-1], out.shape[1]), self.outputs)
        return Generated(values, int(rejected.sum()), error.message if error else None)


def _rebuild(model: CompiledModel, data: Data, seed: int, weights: np.ndarray, skipped: tuple[int, ...]) -> Density:
    density = Density.of(model, data, seed)
    density._weigh(weights, skipped)
    return density
