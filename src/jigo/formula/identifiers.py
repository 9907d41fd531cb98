"""Stan identifiers for a table's columns, which may be Japanese, hold spaces or be words that Stan reserves."""

from __future__ import annotations

import itertools
import re

_RESERVED = """
    array auto break cholesky_factor_corr cholesky_factor_cov column_stochastic_matrix complex complex_matrix
    complex_row_vector complex_vector continue corr_matrix cov_matrix data else export extern false fatal_error for
    functions fvar generated if in int jacobian lower matrix model multiplier offset ordered parameters
    positive_ordered print profile quantities real reject repeat return row_stochastic_matrix row_vector simplex static
    struct sum_to_zero_matrix sum_to_zero_vector target then transformed true tuple typedef unit_vector until upper var
    vector void while
""".split()  # noqa: SIM905
# The names that the written programs use for themselves.
_OURS = re.compile(
    r"(N|K|J|X|Z|C|b|r|sd|sds|s|cor|mu|eta|Intercept|offsets)(_.*)?|[njc]|trials|censored|sigma|shape|phi|nu|zi|.*_lu?p[dm]f"
)


class Identifiers:
    """Gives each title an identifier of its own."""

    def __init__(self) -> None:
        self._taken: set[str] = set(_RESERVED)

    def new(self, title: str, fallback: str) -> str:
        """The title if Stan allows it, with `_` for each run of punctuation; or else the fallback."""
        spelt = re.sub(r"[\W_]+", "_", title).strip("_")
        is_usable = spelt.isascii() and spelt[:1].isalpha() and spelt not in _RESERVED
        if is_usable and _OURS.fullmatch(spelt):
            stem = f"{fallback}_{spelt}".removesuffix("f" if "_l" in spelt else "")
        else:
            stem = spelt if is_usable else fallback
        candidates = itertools.chain([stem], (f"{stem}{number}" for number in itertools.count(2)))
        self._taken.add(name := next(candidate for candidate in candidates if candidate not in self._taken))
        return name
