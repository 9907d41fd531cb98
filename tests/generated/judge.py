"""The verdict on one generated program. Where stanli and jigo differ, three other opinions must all side with jigo."""

import re
from typing import NamedTuple

from generated.answers import MISSING, difference, from_interpreter, from_jigo, from_stanli
from generated.child import Child
from generated.settings import DEFAULT, PLAIN

AGREES = "agrees with stanli"
TOO_STEEP = "agrees with stanli, where finite differences do not"
STANLI_DECLINES = "stanli cannot run it"
NO_ORACLE = "neither stanli nor its interpreter can run it"
OVERFLOWS = "both refuse it, since its transformed data overflows"
STANLI_IS_WRONG = "stanli is outvoted"


class Verdict(NamedTuple):
    kind: str
    detail: str = ""

    @property
    def is_sound(self):
        return self.kind in (AGREES, TOO_STEEP, STANLI_DECLINES, NO_ORACLE, OVERFLOWS, STANLI_IS_WRONG)

    @property
    def signature(self):
        """What must stay the same while a failing case shrinks."""
        return self.kind, re.sub(r"(?s)(: off by|\n).*|\d+", "", self.detail)[:70]


class Judge:
    def __init__(self):
        self.jigo, self.stanli = Child(), Child()

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.jigo.close()
        self.stanli.close()

    def __call__(self, case, setting=DEFAULT):
        """Judge the default code and, if given, that of another setting."""
        ours, theirs, data = case.sections(), case.sections(absolute=True), case.data()
        answer = self.jigo(from_jigo, ours, data, DEFAULT)
        reference = self.stanli(from_stanli, theirs, data)
        if isinstance(answer, str):
            overflows = all(isinstance(one, str) and re.search(r" is -?(nan|inf)", one) for one in (answer, reference))
            return Verdict(OVERFLOWS if overflows and answer.startswith("DataError") else "jigo fails", answer)
        dispute = difference(answer, reference)
        for one in [PLAIN] * bool(dispute and setting != PLAIN) + [setting] * bool(setting):
            other = self.jigo(from_jigo, ours, data, one)
            if found := difference(answer, other) or difference(other, answer):
                return Verdict(f"differs from {one}", found)
        if not dispute:
            return Verdict(AGREES if answer.slopes else TOO_STEEP)
        if not answer.slopes:
            return Verdict("differs from stanli and finite differences", dispute)
        interpreted = self.stanli(from_interpreter, theirs, data)
        silent = isinstance(reference, str) or not any(reference.points) or dispute.startswith(MISSING)
        if silent and isinstance(interpreted, str):
            return Verdict(NO_ORACLE, f"{interpreted}\n{dispute}")
        if found := difference(answer, interpreted):
            return Verdict("differs from stanli and its interpreter", f"{found}\n{dispute}")
        return Verdict(STANLI_DECLINES if silent else STANLI_IS_WRONG, dispute)
