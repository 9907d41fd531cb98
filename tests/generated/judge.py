"""The verdict on one generated program. Where stanli and jigo differ, three other opinions must all side with jigo."""

import re
from typing import NamedTuple

from generated.answers import difference, from_interpreter, from_jigo, from_stanli
from generated.child import Child

PLAIN = {"JIGO_DISABLE": "all"}
SETTINGS = [PLAIN, {"JIGO_CPU": "avx2"}, PLAIN, {"JIGO_CPU": "baseline"}] + [
    {"JIGO_DISABLE": name} for name in ("simplify", "unroll", "fuse", "stage", "compress", "joint", "vectorise")
]

AGREES = "agrees with stanli"
TOO_STEEP = "agrees with stanli, where finite differences do not"
STANLI_DECLINES = "stanli cannot run it"
STANLI_IS_WRONG = "stanli is outvoted"


class Verdict(NamedTuple):
    kind: str
    detail: str = ""

    @property
    def is_sound(self):
        return self.kind in (AGREES, TOO_STEEP, STANLI_DECLINES, STANLI_IS_WRONG)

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

    def __call__(self, case, setting=None):
        """Judge the default code and, if given, that of another setting."""
        ours, theirs, data = case.sections(), case.sections(absolute=True), case.data()
        answer = self.jigo(from_jigo, ours, data, {})
        if isinstance(answer, str):
            return Verdict("jigo fails", answer)
        reference = self.stanli(from_stanli, theirs, data)
        dispute = difference(answer, reference)
        for one in [PLAIN] * bool(dispute and setting != PLAIN) + [setting] * bool(setting):
            other = self.jigo(from_jigo, ours, data, one)
            if found := difference(answer, other) or difference(other, answer):
                return Verdict(f"differs from {' '.join(map('='.join, one.items()))}", found)
        if not dispute:
            return Verdict(AGREES if answer.slopes else TOO_STEEP)
        if not answer.slopes:
            return Verdict("differs from stanli and finite differences", dispute)
        if found := difference(answer, self.stanli(from_interpreter, theirs, data)):
            return Verdict("differs from stanli and its interpreter", f"{found}\n{dispute}")
        return Verdict(STANLI_DECLINES if isinstance(reference, str) else STANLI_IS_WRONG, dispute)


def setting_for(seed):
    """Every fourth program is compiled a second time, in another way."""
    return None if seed % 4 else SETTINGS[seed // 4 % len(SETTINGS)]
