"""Running these entry points, whose faults are reasons for having no answer."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager

import numpy as np

from jigo.messages.errors import DataError, EvaluationError, NoAnswerError
from jigo.posterior import Posterior


@contextmanager
def refusing(start: str, advice: str = "") -> Iterator[None]:
    """Inside, the program is known to run as it stands, so a failure says why this use of it is not possible."""
    try:
        yield
    except (DataError, EvaluationError, NoAnswerError) as error:
        reason = str(error)
        raise NoAnswerError(start + reason + ("\n" if "\n" in reason else " ") * bool(advice) + advice) from None


def points_of(posterior: Posterior) -> np.ndarray:
    """The unconstrained draws, (chains, draws, dim)."""
    if (points := posterior.unconstrained) is None:
        raise NoAnswerError("This fit holds no draws of the parameters. Fit again.")
    return points
