"""Running these entry points, whose faults are reasons for having no answer."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from contextlib import contextmanager

import numpy as np

from jigo.lowering.simulation.partition import Partition
from jigo.lowering.simulation.units import Survey
from jigo.messages import simulation as say
from jigo.messages.errors import DataError, EvaluationError, NoAnswerError
from jigo.messages.text import Text
from jigo.model.density import Density
from jigo.posterior import Posterior

Progress = Callable[[int, int, str], object]  # done, total, and the name of the work
APPROXIMATIONS = ("variational", "laplace")  # the methods whose draws are not from the posterior


@contextmanager
def refusing(frame: Text | None = None) -> Iterator[None]:
    """Inside, the program is known to run as it stands, so a failure is the `reason` that `frame` has no answer."""
    try:
        yield
    except (DataError, EvaluationError, NoAnswerError) as error:
        reason = say.ON_LINE(line=error.line, reason=error.problem) if error.line else error.message
        raise NoAnswerError(frame(reason=reason) if frame else reason) from None


def points_of(posterior: Posterior) -> np.ndarray:
    """The unconstrained draws, (chains, draws, dim)."""
    if (points := posterior.unconstrained) is None:
        raise NoAnswerError(say.NO_DRAWS)
    return points


def refit_options(posterior: Posterior) -> dict[str, object]:
    """The options of NUTS that the user chose for this fit, and so would choose for another like it."""
    chosen = posterior.details.get("options", {}) if posterior.method == "nuts" else {}
    return {key: value for key, value in posterior.settings.items() if key in chosen}


def survey(density: Density, partition: Partition, point: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The unit of each watched cell, in Stan's order, or -1; and for each unit, whether it adds to the target."""
    if source := partition.sole_vector():
        size = density.values[source.name].size
        return np.arange(size), np.ones(size, bool)
    prepared = density.prepare(Survey, partition)
    room = width = 1 + sum(density.values[source.name].size for source in partition.watched)
    while True:
        batch = density.run(prepared, point[None], width + room, [room])
        if batch.error:
            raise batch.error
        if (total := int(batch.out[0, 0])) <= room:
            break
        room = total
    may_differ = any(term.control.parameters for term in partition.likelihood)  # at another point
    return batch.out[0, 1:width].astype(np.int64), (batch.out[0, width : width + total] > 0) | may_differ


def named(progress: Progress | None, phase: str) -> Callable[[int, int], object] | None:
    """For work that reports only how much of it is done."""
    return None if progress is None else lambda done, total: progress(done, total, phase)
