"""A fit of large crossed effects by sweeps over their blocks: the warm-up, the draws, and when to give that up."""

from __future__ import annotations

import math

import numpy as np

from jigo.inference.hierarchy.blocks import Blocks
from jigo.inference.hierarchy.collapsing import Block, marginal_density
from jigo.inference.hierarchy.native import table_of
from jigo.inference.nuts import constants
from jigo.inference.nuts.assessment import assess, constrained_draws
from jigo.inference.nuts.chain import Draws, Geometry, Tuning, compiled_sampler
from jigo.inference.nuts.ensemble import Ensemble
from jigo.inference.nuts.layout import Statistic
from jigo.inference.nuts.metric import Metric, estimate_metric
from jigo.inference.nuts.plan import Plan
from jigo.inference.nuts.remedies import Outcome, Remedy, continued, lengthening_for
from jigo.inference.nuts.search import search
from jigo.inference.nuts.skew import MOST_SKEWED, Skews, scale_warps
from jigo.inference.nuts.stationarity import separation
from jigo.inference.nuts.sweeps import Sweep, Tally, Update, run_sweeps
from jigo.inference.nuts.tails import plateaus
from jigo.inference.nuts.trajectories import depth_for, shaped
from jigo.inference.nuts.transform import Conditional, Identity, bounded_coordinates
from jigo.inference.nuts.warmup import Adaptation
from jigo.model.density import Native

_WINDOWS = (6, 8, 12, 20)  # sweeps; with gradients, a few dozen transitions fix the metric of a few hyperparameters
_MOST_WINDOWS = 10  # the last is repeated while the chains drift
_MOST_REJECTED = 0.25  # of the sweeps; more show that a prior which is not normal matters
_WIDE, _LONG_TAIL = 0.5, 2.0  # a wider coordinate may have a tail that so short a warm-up misses; its reach
_LEAST_WARPED = 0.15  # the sd of a scale's logarithm; one that is better known does not come near zero
_WELL_KNOWN = 0.05  # with sds under this, each transition gives an independent draw, so every second sweep has enough
_MOST_LENGTHENING = 8  # beyond this, NUTS on all the coordinates is quicker


class _Block:
    """A block, with each chain's copy of it, and the geometry and the step size that the chains share."""

    def __init__(self, ensemble: Ensemble, block: Block, names: list[str], chains: int) -> None:
        self.ensemble, self.hypers, density = ensemble, block.hypers[block.moved], ensemble.density
        self._copies = [block.for_a_chain() for _ in range(chains)]
        self._tables, address = [table_of(own) for own in self._copies], marginal_density.code().address
        self.transforms = [
            Conditional(density, Native(address, table.ctypes.data, density.weights, self), self.hypers, names)
            for table in self._tables
        ]
        self.metric, self.step_size = Metric(np.ones(len(self.hypers))), 0.1
        self.skews: Skews | None = None
        self.period = 1  # sweeps, for each transition
        self.reach = 1.0  # in whitened sds, how far a trajectory must go

    def update(self, chain: int, tuning: Tuning, moves: Draws, transitions: int) -> tuple[Update, Geometry]:
        """The geometry must outlive the use of the update."""
        geometry = Geometry(self.transforms[chain], self.metric, self.skews)
        nuts, numbers = (
            self.ensemble.chains(geometry)[chain],
            np.array(tuning._replace(step_size=self.step_size), float),
        )
        sampler = geometry.table[0], numbers, nuts.memory, nuts.origin, transitions
        return Update(
            self._tables[chain], len(self.hypers), self.hypers, self.period, *sampler, *moves.of(chain)
        ), geometry

    def learn(self, moves: Draws) -> None:
        """From pairs of transitions with the other blocks fixed, whose differences show the conditional spread."""
        x, g = (part.reshape(-1, len(self.hypers)) for part in (moves.points, moves.gradients))
        scales = bounded_coordinates(self.ensemble.density, self.transforms[0])
        scales = scales[_differences(x)[:, scales].std(0) > _LEAST_WARPED][:MOST_SKEWED]
        self.skews = scale_warps(x, scales) if len(scales) else None
        x, g = self.skews.invert_draws(x, g) if self.skews else (x, g)
        rank = min(len(self.hypers), constants.FULL_RANK) if self.ensemble.options.metric != "diag_e" else 0
        self.metric, self.step_size = estimate_metric(_differences(x), _differences(g), rank, 1e30), 0.5
        self.reach = max(self.metric.slowest, _LONG_TAIL if self.skews or self.metric.scale.max() > _WIDE else 1.0)


def _differences(rows: np.ndarray) -> np.ndarray:
    return (rows[1::2] - rows[::2]) / math.sqrt(2)


class _Sweeper:
    """The chains' points, and the blocks."""

    def __init__(self, ensemble: Ensemble, blocks: Blocks, initial: np.ndarray) -> None:
        self.ensemble, self.hypers = ensemble, blocks.blocks[0].hypers
        self.blocks = [_Block(ensemble, *pair, len(initial)) for pair in zip(blocks.blocks, blocks.names, strict=True)]
        self.points = np.column_stack([initial, np.ones(len(initial))])
        self.tallies = np.zeros((len(initial), Tally.SIZE))
        self.tallies[:, Tally.LOG_WEIGHT] = -np.inf
        self.target, self.sweeps = ensemble.options.adapt_delta or constants.TARGET_ACCEPTANCE, 0

    def run(
        self, chains: int, count: int, thin: int, tunings: list[Tuning], is_corrected: bool
    ) -> tuple[np.ndarray, np.ndarray, list[Draws]]:
        """The points, their statistics, and each block's transitions. Without the correction an update makes two."""
        density, transitions = self.ensemble.density, 1 if is_corrected else 2
        points, statistics = np.empty((chains, count, density.dim)), np.empty((chains, count, Statistic.SIZE))
        moves = [Draws.empty(chains, count * transitions, len(block.hypers)) for block in self.blocks]
        program, parts = density.native_without_gradient, list(zip(self.blocks, tunings, moves, strict=True))
        updates = [[block.update(k, tuning, own, transitions) for block, tuning, own in parts] for k in range(chains)]

        def advance(k: int) -> None:
            tables = [table_of(update) for update, _ in updates[k]]
            sweep = Sweep(
                density=program.address,
                state=program.state,
                weights=density.weights,
                total_count=len(density.weights) + 1,
                sampler=compiled_sampler().address,
                dim=density.dim,
                point=self.points[k],
                tally=self.tallies[k],
                is_corrected=int(is_corrected),
                block_count=len(tables),
                updates=table_of(tables),
            )
            run_sweeps.code()(self.ensemble.team.contexts[k], table_of(sweep), count, thin, points[k], statistics[k])

        self.ensemble.team.each(advance, range(chains))
        self.sweeps += count * thin
        return points, statistics, moves

    def start(self, radius: float) -> None:
        """Take the hyperparameters to dispersed points of typical density, as the usual search does, block by block."""
        for block in self.blocks:
            self.run(len(self.points), 1, 1, [Tuning(0, usual_depth=1)] * len(self.blocks), is_corrected=False)
            found = search(self.ensemble, block.transforms[0], self.points[:, :-1], radius).starts[0]
            _, self.points[:, block.hypers], scales = found.for_chains(len(self.points))
            block.metric = Metric(np.exp(np.log(scales).mean(0)))

    def adapt(self, length: int, gain: float) -> np.ndarray:
        """One window, and new geometries from it. Gives the hyperparameters' draws in its second half."""
        tuning = Tuning(0, gain=gain, least_depth=2, usual_depth=min(4, self.ensemble.options.depth))
        points, _, moves = self.run(len(self.points), length, 1, [tuning] * len(self.blocks), is_corrected=False)
        for block, own in zip(self.blocks, moves, strict=True):
            block.learn(own.of((slice(None), slice(2 * (length // 3), None))))
        return points[:, length // 2 :, self.hypers]

    def tunings(self) -> list[Tuning]:
        options = self.ensemble.options
        halvings = constants.HALVINGS * self.ensemble.devices.halving
        free = Tuning(0, self.target, usual_depth=options.depth, most_depth=options.depth, halvings=halvings)
        return [shaped(free, depth_for(block.step_size, block.reach)) for block in self.blocks]

    def tune_step_sizes(self, length: int) -> np.ndarray:
        """Gives the chains' points."""
        for block in self.blocks:
            block.period = 1
        tunings = [tuning._replace(gain=1.0, explore=0) for tuning in self.tunings()]
        points, _, moves = self.run(len(self.points), length, 1, tunings, is_corrected=True)
        for block, own in zip(self.blocks, moves, strict=True):
            block.step_size = math.exp(np.log(own.statistics[:, length // 3 :, Statistic.STEP_SIZE]).mean())
        return points


def alternate(ensemble: Ensemble, blocks: Blocks, initial: np.ndarray, radius: float, draws: int) -> Outcome | None:
    """The draws; or None on any sign of trouble, which NUTS on all the coordinates can then cure or explain."""
    sweeper, options = _Sweeper(ensemble, blocks, initial), ensemble.options
    sweeper.start(radius)
    if not (_warm_up(sweeper) and _has_one_mode(sweeper, initial, radius)):
        return None
    geometry, steps = Geometry(Identity(ensemble.density), sweeper.blocks[-1].metric), np.ones(len(initial))
    state = Adaptation([geometry], sweeper.points[:, :-1], steps, sweeper.target, options.depth, 0)
    plan = Plan([state._replace(iterations=sweeper.sweeps)], None)

    def sampled(plan: Plan, count: int) -> Outcome:
        thin = options.thin * plan.lengthening
        for block in sweeper.blocks:
            block.period = 2 if block.metric.scale.max() < _WELL_KNOWN else 1
        ensemble.expect(int(count * thin * sum(1 / block.period for block in sweeper.blocks)))
        points, statistics, _ = sweeper.run(ensemble.kept, count, thin, sweeper.tunings(), is_corrected=True)
        return Outcome(plan, points[:, -1], points, statistics, 0, np.zeros(0))

    outcome = sampled(plan, draws)
    while options.extra_gradients != 0:
        values = constrained_draws(ensemble.density, outcome.points)
        if (found := assess(outcome.points, outcome.statistics, options.depth, values=values)).is_sound:
            break
        if found.divergences and sweeper.target < (careful := options.adapt_delta or constants.CAREFUL_ACCEPTANCES[0]):
            sweeper.target = careful
            sweeper.tune_step_sizes(4 * constants.TRIAL)
            plan = plan._replace(states=[plan.states[0]._replace(target=careful)])
            outcome = sampled(plan, draws)._replace(remedies=(*outcome.remedies, Remedy.STEPS))
            continue
        factor = lengthening_for(outcome.plan, found, _MOST_LENGTHENING // outcome.plan.lengthening - 1)
        if factor <= 1 or found.divergences or found.is_saturated:
            return None
        plan = plan._replace(lengthening=plan.lengthening * factor)
        outcome = continued(outcome, sampled(plan, draws - draws // factor), factor)
    return outcome


def _warm_up(sweeper: _Sweeper) -> bool:
    """Whether the chains came to agree, the program accepts most sweeps, and no scale has an improper tail."""
    ensemble = sweeper.ensemble
    for window in range(_MOST_WINDOWS):
        hypers = sweeper.adapt(_WINDOWS[min(window, len(_WINDOWS) - 1)], gain=2.5 if window < 2 else 1.0)
        if window + 1 >= len(_WINDOWS) and separation(hypers) < constants.DISAGREEMENT / 2:
            break
    else:
        return False
    length = max(constants.TRIAL, (ensemble.options.iter_warmup or 0) - sweeper.sweeps)
    points = sweeper.tune_step_sizes(length)[::-1]  # so that the last row is the first chain's
    if sweeper.tallies[:, Tally.REJECTIONS].mean() > _MOST_REJECTED * length:
        return False
    for block in sweeper.blocks:
        rows = points[..., block.hypers].reshape(-1, len(block.hypers))
        if any(mask.any() for mask in plateaus(ensemble, Geometry(block.transforms[0], block.metric), rows)):
            return False
    return True


def _has_one_mode(sweeper: _Sweeper, initial: np.ndarray, radius: float) -> bool:
    """Whether the usual search finds only one, in the density of the hyperparameters that each block leaves."""
    searches = (search(sweeper.ensemble, block.transforms[0], initial, radius) for block in sweeper.blocks)
    return all(len(found.starts) == 1 for found in searches)
