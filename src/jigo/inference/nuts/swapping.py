"""Recognising modes that are one solution with its components' labels swapped."""

from __future__ import annotations

import itertools
from collections.abc import Sequence

import numpy as np

from jigo.messages import sampler as say
from jigo.messages.text import Text
from jigo.model.density import Density
from jigo.model.outputs import Output

_DIFFERENT, _ALIKE = 2.5, 1.0  # distances between two means, in sds
_MOST_ELEMENTS = 2000  # of a variable; their pairs are compared
_MOST_DRAWS = 200


def label_swapping(density: Density, groups: Sequence[np.ndarray]) -> Text | None:
    """A warning, if two of these sets of unconstrained draws are equally high and differ by a permutation."""
    groups = [rows[:: -(-len(rows) // _MOST_DRAWS)] for rows in groups]
    heights = [density.log_densities(rows, gradients=True)[0] for rows in groups]
    values = [density.constrain(rows, transformed=False) for rows in groups]
    scalars = [output for output in density.parameters if not output.shape]
    candidates = [[output] for output in density.parameters if 1 < output.size <= _MOST_ELEMENTS] + [scalars]
    for a, b in itertools.combinations(range(len(groups)), 2):
        if abs(heights[a].mean() - heights[b].mean()) > heights[a].std():
            continue
        swaps = [_swap(outputs, values[a], values[b]) for outputs in candidates if outputs]
        # The best advice is to order the variable that tells the components apart most clearly.
        _, swapped = max(swaps, key=lambda swap: swap[0], default=(0.0, []))
        if swapped:
            return _advice(swapped)
    return None


def _swap(
    outputs: list[Output], first: dict[str, np.ndarray], second: dict[str, np.ndarray]
) -> tuple[float, list[Output]]:
    """The largest distance that an element moves to another's place, and the variables with such elements."""
    a, b = (np.hstack([rows[o.name].reshape(-1, o.size) for o in outputs]) for rows in (first, second))
    distances = abs(a.mean(0)[:, None] - b.mean(0)) / np.maximum(a.std(0)[:, None], b.std(0))
    moved = np.flatnonzero(distances.diagonal() > _DIFFERENT)
    is_near = distances < _ALIKE
    swapped = moved[is_near[moved].any(1) & is_near[:, moved].any(0)]
    # Among scalars, a weight p becomes 1 - p. In one variable, every element that moves must take another's place.
    if len(swapped) < 2 or (len(outputs) == 1 and len(swapped) < len(moved)):
        return 0.0, []
    furthest = swapped[distances.diagonal()[swapped].argmax()]
    partner = int(distances[furthest].argmin())
    pair = outputs if len(outputs) == 1 else [outputs[k] for k in sorted({furthest, partner})]
    return float(distances[furthest, furthest]), pair


def _advice(outputs: list[Output]) -> Text:
    last = outputs[-1]
    span = last.declaration.span
    fields = {"names": ", ".join(output.name for output in outputs), "line": span.line, "text": span.text}
    is_free = np.all(np.isinf(last.upper)) and (np.all(np.isinf(last.lower)) or np.all(last.lower == 0))
    if len(outputs) > 1:
        advice = say.BOUND_BY_OTHER(first=outputs[0].name, second=last.name, **fields)
    elif len(last.shape) == 1 and is_free:
        kind = "ordered" if np.all(np.isinf(last.lower)) else "positive_ordered"
        advice = say.DECLARE_ORDERED(declaration=f"{kind}[{last.sizes[0] or last.size}] {last.name};", **fields)
    else:
        advice = say.ORDER_SOMETHING(**fields)
    return say.LABEL_SWAPPING(advice=advice, **fields)
