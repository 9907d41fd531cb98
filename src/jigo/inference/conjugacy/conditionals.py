"""The parameters whose distribution given all the others is a conjugate one."""

from __future__ import annotations

from jigo.inference.conjugacy.matching import Match, find_matches
from jigo.messages.errors import NoAnswerError
from jigo.model.density import Density


def conditional_matches(density: Density, most_joined: int, strict: bool = False) -> list[Match]:
    """One match for each such parameter, the normal ones first. With `strict`, any other parameter is refused.

    Normal parameters that are jointly normal share a match, up to `most_joined` elements, as they are often correlated.
    """
    sizes = {output.name: output.free_size for output in density.parameters if output.free_size and not output.integer}
    found: dict[str, Match] = {}
    for name in reversed(sizes):  # scales tend to come last, and are most often the obstacle
        try:
            (found[name],) = find_matches(density, {name})
        except NoAnswerError:
            if strict:
                raise
    normals: list[Match] = []
    others: list[Match] = []
    for match in reversed(found.values()):
        if match.bounded:
            others.append(match)
            continue
        for earlier in normals.copy():
            names = {subject.name for subject in (*earlier.locations, *match.locations)}
            if sum(sizes[joined] for joined in names) <= most_joined and (joint := _joined(density, names)):
                normals.remove(earlier)
                match = joint
        normals.append(match)
    return normals + others


def _joined(density: Density, names: set[str]) -> Match | None:
    try:
        matches = find_matches(density, names)
    except NoAnswerError:
        return None
    return matches[0] if len(matches) == 1 else None
