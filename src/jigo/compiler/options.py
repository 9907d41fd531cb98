"""What the environment says about compiling. No choice here changes a result beyond rounding."""

from __future__ import annotations

import os
from typing import NamedTuple

from jigo.messages import runtime as say
from jigo.messages.errors import UsageError

OPTIMISATIONS = ("simplify", "unroll", "fuse", "stage", "compress", "joint", "vectorise")
# The sampler's devices, which inference/nuts/devices.py explains. They change the draws, so `all` leaves them on.
DEVICES = (
    "lbfgs", "multistart", "standardise", "blocks", "warp", "lowrank", "depth", "halving", "repeats", "tails", "jumps",
    "resampling",
)  # fmt: skip
CPUS = ("native", "avx2", "baseline")


class Options(NamedTuple):
    """`JIGO_CPU` is one of CPUS; `JIGO_DISABLE` lists OPTIMISATIONS with commas, or is `all`.

    With `JIGO_VERIFY=1`, the IR is verified after every pass.
    """

    cpu: str = "native"
    disabled: tuple[str, ...] = ()
    verify: bool = False

    def allows(self, optimisation: str) -> bool:
        return optimisation not in self.disabled

    @classmethod
    def from_environment(cls) -> Options:
        cpu, listed = os.environ.get("JIGO_CPU") or "native", os.environ.get("JIGO_DISABLE", "")
        disabled = OPTIMISATIONS if listed == "all" else tuple(sorted(set(listed.split(",")) - {"", *DEVICES}))
        if cpu not in CPUS:
            raise UsageError(say.BAD_CPU(choices=", ".join(CPUS), given=cpu))
        if not set(disabled) <= set(OPTIMISATIONS):
            raise UsageError(say.BAD_DISABLE(choices=", ".join(OPTIMISATIONS + DEVICES), given=listed))
        return cls(cpu, disabled, verify=os.environ.get("JIGO_VERIFY") == "1")


def disabled_devices() -> set[str]:
    return set(os.environ.get("JIGO_DISABLE", "").split(",")) & set(DEVICES)
