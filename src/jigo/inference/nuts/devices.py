"""The sampler's departures from Stan, each of which `JIGO_DISABLE` can switch off to show what it buys."""

from __future__ import annotations

from typing import NamedTuple

from jigo.compiler.options import disabled_devices


class Devices(NamedTuple):
    """Which are switched on."""

    lbfgs: bool = True  # find the scale and the typical set by optimising first
    multistart: bool = True  # optimise from more starts than there are chains
    standardise: bool = True  # move latents in standardised coordinates
    blocks: bool = True  # update large crossed effects in blocks
    warp: bool = True  # make skewed coordinates more nearly Gaussian
    lowrank: bool = True  # let the metric hold correlations
    depth: bool = True  # fix the depth of most trees near a Gaussian
    halving: bool = True  # halve a step that does not conserve the energy
    repeats: bool = True  # make several cheap transitions for each draw
    tails: bool = True  # probe the tails, and make radial moves in heavy ones
    jumps: bool = True  # jump between separate modes
    resampling: bool = True  # give the slowest coordinates new values from a proposal fitted to earlier draws

    @classmethod
    def from_environment(cls) -> Devices:
        return cls(**dict.fromkeys(disabled_devices(), False))
