"""Generated programs against stanli, and the faults that such programs have found."""

import numpy as np
import pytest

import jigo
from generated.judge import AGREES, Judge, Verdict
from generated.programs import generate
from generated.settings import setting_for

PROGRAMS, BATCH = 300, 50


@pytest.fixture(scope="module")
def judge():
    with Judge() as judge:
        yield judge


@pytest.mark.parametrize("first", range(0, PROGRAMS, BATCH))
def test_generated_programs(judge, first):
    """To see why a seed fails: python benchmarks/generated.py --shrink SEED."""
    verdicts = {seed: judge(generate(seed), setting_for(seed)) for seed in range(first, first + BATCH)}
    assert {seed: verdict for seed, verdict in verdicts.items() if not verdict.is_sound} == {}
    assert list(verdicts.values()).count(Verdict(AGREES)) >= 0.8 * BATCH


def test_the_judge_sees_a_wrong_number_and_the_shrinker_keeps_it():
    class Rounding(Judge):
        """jigo gets data that is off in the seventh digit."""

        def __call__(self, case):
            real, wrong = (
                self.jigo,
                {name: value * (1 + 1e-7) for name, value in case.data().items() if name[0] in "xyz"},
            )
            self.jigo = lambda function, sections, data, setting: real(function, sections, data | wrong, setting)
            try:
                return super().__call__(case)
            finally:
                self.jigo = real

    case = generate(10)
    length = len(case.code())
    with Rounding() as judge:
        case.shrink(lambda smaller: judge(smaller).kind == "differs from stanli and its interpreter")
        assert not judge(case).is_sound
    assert len(case.code()) < length


@pytest.mark.parametrize("cpu", ["native", "avx2", "baseline"])
def test_a_masked_load_stays_ahead_of_the_store_that_clears_its_slots(cpu, monkeypatch):
    """The backward pass of each fill sums the adjoints and clears them, in part of a vector."""
    monkeypatch.setenv("JIGO_CPU", cpu)
    sizes = [7, 9, 15]
    code = "".join(
        f"{{ vector[{n}] w = rep_vector(c[{k}], {n}); target += sin(w[1]) + 2 * sin(w[{n}]); }}"
        for k, n in enumerate(sizes, 1)
    )
    q = np.array([0.1, 0.2, 0.3])
    _, gradient = jigo.Model(code=f"parameters {{ vector[3] c; }} model {{ {code} }}").bind().log_density_gradient(q)
    assert gradient == pytest.approx(3 * np.cos(q), rel=1e-14)
