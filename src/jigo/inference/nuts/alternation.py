"""A fit of large crossed effects by sweeps over their blocks: the warm-up, the draws, and when to give that up."""

from __future__ import annotations

import math

import numpy as np

from jigo.inference.hierarchy.blocks import Blocks
from jigo.inference.hierarchy.collapsing import marginal_density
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
from jigo.inference.nuts.skew import misfit
from jigo.inference.nuts.stationarity import separation
from jigo.inference.nuts.sweeps import Sweep, Tally, run_sweeps
from jigo.inference.nuts.tails import plateaus
from jigo.inference.nuts.trajectories import depth_for, shaped
from jigo.inference.nuts.transform import Conditional, Identity
from jigo.inference.nuts.warmup import Adaptation
from jigo.model.density import Native

_WINDOWS = (6, 8, 12, 20)  # sweeps; with gradients, a few dozen transitions fix the metric of a few hyperparameters
_MOST_WINDOWS = 10  # the last is repeated while the chains drift
_MOST_REJECTED = 0.25  # of the sweeps; more show that a prior which is not normal matters
_NEARLY_NORMAL = 1.4  # a whitened sd that the changing conditional and so short a window can explain
_WIDE, _LONG_TAIL = 0.5, 2.0  # the sd of a coordinate that is taken to have such a tail, and the reach that it needs
_MOST_LENGTHENING = 8  # beyond this, NUTS on all the coordinates is quicker


class _Sweeper:
    """The chains, and each block's metric and step size, which they share."""

    def __init__(self, ensemble: Ensemble, blocks: Blocks, initial: np.ndarray) -> None:
        self.ensemble, self.hypers, density = ensemble, blocks.hypers, ensemble.density
        self.points = np.column_stack([initial, np.ones(len(initial))])
        self.tallies = np.zeros((len(initial), Tally.SIZE))
        self.tallies[:, Tally.LOG_WEIGHT] = -np.inf
        self._blocks = [[block.for_a_chain() for block in blocks.blocks] for _ in initial]
        self._tables = [[table_of(block) for block in row] for row in self._blocks]
        address = marginal_density.code().address
        self._conditionals = [
            [
                Conditional(density, Native(address, table.ctypes.data, density.weights, self), blocks.hypers, names)
                for table, names in zip(row, blocks.names, strict=True)
            ]
            for row in self._tables
        ]
        self.metrics = [Metric(np.ones(len(blocks.hypers)))] * len(blocks.blocks)
        self.reaches = [1.0] * len(blocks.blocks)
        self.steps = np.full((len(initial), len(blocks.blocks)), 0.1)
        self.target = ensemble.options.adapt_delta or constants.TARGET_ACCEPTANCE
        self.sweeps = 0

    def geometries(self, chain: int) -> list[Geometry]:
        return [Geometry(*pair) for pair in zip(self._conditionals[chain], self.metrics, strict=True)]

    def run(
        self, chains: int, count: int, thin: int, tunings: list[Tuning], is_corrected: bool
    ) -> tuple[np.ndarray, np.ndarray, Draws]:
        """The points and their statistics; and the hyperparameters' moves, as (chains, draws, blocks, transitions).

        Without the correction an update makes two transitions, from whose difference the metric is learnt.
        """
        density, transitions, width = self.ensemble.density, 1 if is_corrected else 2, len(self.hypers)
        points, statistics = np.empty((chains, count, density.dim)), np.empty((chains, count, Statistic.SIZE))
        shape = (chains, count, len(tunings), transitions)
        moves = Draws(np.empty((*shape, width)), np.empty((*shape, width)), np.empty((*shape, Statistic.SIZE)))
        program, members = density.native_without_gradient, self.ensemble.chains(self.geometries(0)[0])

        def advance(k: int) -> None:
            geometries, own = self.geometries(k), np.array(tunings, float)
            own[:, 0] = self.steps[k]
            sweep = Sweep(
                density=program.address,
                state=program.state,
                weights=density.weights,
                total_count=len(density.weights) + 1,
                dim=density.dim,
                point=self.points[k],
                tally=self.tallies[k],
                is_corrected=int(is_corrected),
                hyper_count=width,
                hypers=self.hypers,
                sampler=compiled_sampler().address,
                memory=members[k].memory,
                origin=members[k].origin,
                transitions=transitions,
                block_count=len(tunings),
                blocks=table_of(self._tables[k]),
                geometries=table_of(geometry.table[0] for geometry in geometries),
                tunings=own,
                moves=moves.points[k],
                move_gradients=moves.gradients[k],
                move_statistics=moves.statistics[k],
            )
            run_sweeps.code()(members[k].context, table_of(sweep), count, thin, points[k], statistics[k])

        self.ensemble.team.each(advance, range(chains))
        self.sweeps += count * thin
        return points, statistics, moves

    def start(self, radius: float) -> None:
        """Take the hyperparameters to dispersed points of typical density, as the usual search does, block by block."""
        still = [Tuning(0, usual_depth=1)] * len(self.metrics)
        for block in range(len(self.metrics)):
            self.run(len(self.points), 1, 1, still, is_corrected=False)
            transform = self.geometries(0)[block].transform
            found = search(self.ensemble, transform, self.points[:, :-1], radius).starts[0]
            _, self.points[:, self.hypers], scales = found.for_chains(len(self.points))
            self.metrics[block] = Metric(np.exp(np.log(scales).mean(0)))

    def adapt(self, length: int, gain: float) -> np.ndarray:
        """One window, and new metrics from it. Gives the hyperparameters' draws in its second half."""
        depth = min(4, self.ensemble.options.depth)
        tunings = [Tuning(0, gain=gain, least_depth=2, usual_depth=depth)] * len(self.metrics)
        points, _, moves = self.run(len(self.points), length, 1, tunings, is_corrected=False)
        late = moves.of((slice(None), slice(length // 3, None)))
        # Within one update the other blocks are fixed, so these have the spread of the conditional distribution.
        x, g = (np.diff(part, axis=3)[..., 0, :] / math.sqrt(2) for part in (late.points, late.gradients))
        width = len(self.hypers)
        rank = min(width, constants.FULL_RANK) if self.ensemble.options.metric != "diag_e" else 0
        rows = [(x[:, :, k].reshape(-1, width), g[:, :, k].reshape(-1, width)) for k in range(len(self.metrics))]
        self.metrics = [estimate_metric(*pair, rank, 1e30) for pair in rows]
        widest = np.max([metric.scale for metric in self.metrics], 0)
        self.reaches = [_reach(metric, widest, *pair) for metric, pair in zip(self.metrics, rows, strict=True)]
        self.steps[:] = 0.5
        return points[:, length // 2 :, self.hypers]

    def tunings(self) -> list[Tuning]:
        options = self.ensemble.options
        halvings = constants.HALVINGS * self.ensemble.devices.halving
        free = Tuning(0, self.target, usual_depth=options.depth, most_depth=options.depth, halvings=halvings)
        depths = map(depth_for, self.steps[0], self.reaches)
        return [shaped(free, depth) for depth in depths]

    def tune_step_sizes(self, length: int) -> np.ndarray:
        """Gives the hyperparameters' draws."""
        tunings = [tuning._replace(gain=1.0, explore=0) for tuning in self.tunings()]
        points, _, moves = self.run(len(self.points), length, 1, tunings, is_corrected=True)
        self.steps[:] = np.exp(np.log(moves.statistics[:, length // 3 :, :, 0, Statistic.STEP_SIZE]).mean((0, 1)))
        return points[..., self.hypers]


def _reach(metric: Metric, widest: np.ndarray, x: np.ndarray, g: np.ndarray) -> float:
    """In whitened sds, how far a block's trajectories must go, for the coordinates that no other block moves better.

    A scale that may be near zero has a long tail in its logarithm, which so short a warm-up seldom sees.
    """
    is_own = metric.scale > widest / 2
    correlations = 1 - misfit(metric.whiten(x).T, metric.whiten_gradient(g).T)
    slowest = float(np.fmax(correlations[is_own], 0.1).min(initial=1)) ** -0.5
    if metric.scale.max() > _WIDE:
        return max(slowest, _LONG_TAIL)
    return slowest if slowest > _NEARLY_NORMAL else 1.0


def alternate(ensemble: Ensemble, blocks: Blocks, initial: np.ndarray, radius: float, draws: int) -> Outcome | None:
    """The draws; or None on any sign of trouble, which NUTS on all the coordinates can then cure or explain."""
    sweeper, options = _Sweeper(ensemble, blocks, initial), ensemble.options
    sweeper.start(radius)
    if not (_warm_up(sweeper) and _has_one_mode(sweeper, initial, radius)):
        return None
    geometry = Geometry(Identity(ensemble.density), sweeper.metrics[-1])
    state = Adaptation([geometry], sweeper.points[:, :-1], sweeper.steps[:, -1], sweeper.target, options.depth, 0)
    plan = Plan([state._replace(iterations=sweeper.sweeps)], None)

    def sampled(plan: Plan, count: int) -> Outcome:
        thin = options.thin * plan.lengthening
        ensemble.expect(count * thin * len(sweeper.metrics))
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
    hypers = sweeper.tune_step_sizes(length)
    if sweeper.tallies[:, Tally.REJECTIONS].mean() > _MOST_REJECTED * length:
        return False
    rows = hypers[::-1].reshape(-1, hypers.shape[2])  # the last is the first chain's
    return not any(mask.any() for geometry in sweeper.geometries(0) for mask in plateaus(ensemble, geometry, rows))


def _has_one_mode(sweeper: _Sweeper, initial: np.ndarray, radius: float) -> bool:
    """Whether the usual search finds only one, in the density of the hyperparameters that each block leaves."""
    transforms = (geometry.transform for geometry in sweeper.geometries(0))
    return all(len(search(sweeper.ensemble, transform, initial, radius).starts) == 1 for transform in transforms)
