"""What a sampler records beside its draws."""

from __future__ import annotations

from dataclasses import dataclass, fields

import numpy as np


@dataclass(frozen=True, eq=False)
class SamplerStats:
    """What a sampler recorded, each of shape (chains, draws); `step_size` may be (chains,)."""

    lp: np.ndarray | None = None
    divergent: np.ndarray | None = None
    energy: np.ndarray | None = None
    tree_depth: np.ndarray | None = None
    steps: np.ndarray | None = None
    step_size: np.ndarray | None = None
    acceptance: np.ndarray | None = None

    def recorded(self) -> dict[str, np.ndarray]:
        """The statistics that are present, by name."""
        return {
            field.name: np.asarray(value) for field in fields(self) if (value := getattr(self, field.name)) is not None
        }

    def per_draw(self, shape: tuple[int, int]) -> dict[str, np.ndarray]:
        """As `recorded`, with a value for every draw."""
        return {name: np.broadcast_to(values.reshape(shape[0], -1), shape) for name, values in self.recorded().items()}
