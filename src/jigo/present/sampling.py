"""The notes in which a summary says what NUTS did unasked."""

from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING

from jigo.messages import sampler as say
from jigo.messages.text import Text, joined

if TYPE_CHECKING:
    from jigo.posterior import Posterior


def sampler_notes(posterior: Posterior) -> Iterator[Text]:
    details, comma = posterior.details, Text(", ", "、")
    if (modes := details.get("modes")) and not details.get("doubts"):
        shares = joined((f"{mode['probability']:.2g}" for mode in modes), comma)
        yield say.MODES_WEIGHED(count=len(modes), shares=shares)
    if remedies := details.get("remedies"):
        fields = {"depth": posterior.settings["max_treedepth"], "repeats": details["repeats"]}
        yield say.REMEDIED(
            remedies=joined(
                (say.REMEDIES[name](**fields) for name in sorted(remedies, key=list(say.REMEDIES).index)), comma
            )
        )
