"""Calibration passes right methods and catches wrong ones. Before its seed was fixed, each pass had a 1% risk."""

import itertools
import json
import multiprocessing
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

import numpy as np
import pytest
from scipy import stats

import jigo
from jigo.api.calibration import calibrate
from jigo.cli.main import main
from jigo.inference.outputs import posterior_from
from jigo.messages.errors import NoAnswerError, UsageError
from jigo.workflow.uniformity import Uniformity

PROGRAMS = Path(__file__).parents[2] / "benchmarks" / "calibration"
MEAN = "data { real y; } parameters { real mu; } model { mu ~ normal(0, 1); y ~ normal(mu, 1); }"


def test_p_values_are_exact():
    """Against all 4^6 sets of ranks, with the statistic from SciPy's binomial."""
    test, every = Uniformity(6, 3), np.array(list(itertools.product(range(4), repeat=6)))
    counts, law = (every[..., None] <= np.arange(3)).sum(axis=1), stats.binom(6, np.arange(1, 4) / 4)
    statistic = 2 * np.minimum(law.cdf(counts), law.sf(counts - 1)).min(axis=1)
    for row in np.unique(statistic, return_index=True)[1]:
        assert test.p_value(every[row]) == pytest.approx((statistic <= statistic[row] * (1 + 1e-9)).mean())
    level = test.level(0.05)
    assert (statistic < level * (1 - 1e-9)).mean() <= 0.05 < (statistic <= level * (1 + 1e-9)).mean()


@pytest.mark.parametrize(
    ("name", "method", "data", "simulations"),
    [
        ("proportion", "exact", {"N": 12}, 200),
        ("cauchy_location", "quadrature", {"N": 3}, 30),
        ("schools", "nuts", {"error": [2, 9, 18]}, 100),
        ("failure_rates", "gibbs", {"hours": [0.5, 2]}, 50),
    ],
)
def test_right_methods_pass(name, method, data, simulations):
    model = jigo.Model(PROGRAMS / f"{name}.stan")
    result = model.calibrate(data, method=method, simulations=simulations, draws=250, seed=1, cores=1)
    assert result.passed and result.warnings == () and result.facts["methods"] == {method: simulations}


@pytest.mark.parametrize(
    ("weight", "shift", "scale", "verdicts"),
    [
        (0.5, 0, 1, {"mu": "passes", "log likelihood": "passes"}),
        (0.5, 0.4, 1, {"mu": "too high"}),
        (0.5, 0, 0.6, {"mu": "too narrow"}),
        (0.5, 0, 1.7, {"mu": "too wide"}),
        (0, 0, 2**0.5, {"mu": "passes", "log likelihood": "too low"}),  # the prior
    ],
)
def test_a_biased_sampler_is_caught_and_described(weight, shift, scale, verdicts):
    def sampler(density, seed):
        draws = np.random.default_rng(seed).normal(weight * density.data["y"] + shift, scale / 2**0.5, (1, 99, 1))
        return posterior_from(density, "laplace", draws, seed=seed)

    result = calibrate(jigo.Model(code=MEAN), None, sampler, simulations=250, seed=1, cores=1)
    assert {name: result.row(name)["verdict"] for name in verdicts} == verdicts
    assert result.passed == (set(verdicts.values()) == {"passes"}) == (not result.warnings)
    if shift:
        marked = [
            len(line.get_xdata()) for ax in result.plot().axes for line in ax.lines if line.get_gid() == "outside"
        ]
        assert [count > 0 for count in marked] == [name in result.failed for name in result.ranks]


def test_processes_give_the_same_ranks():
    model, options = jigo.Model(code=MEAN), {"simulations": 20, "seed": 2}
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        np.testing.assert_equal(model.calibrate(executor=pool, **options).ranks, model.calibrate(**options).ranks)


def test_what_cannot_be_calibrated_is_refused():
    with pytest.raises(NoAnswerError, match="mu"):
        jigo.Model(code=MEAN.replace("mu ~ normal(0, 1);", "")).calibrate()
    with pytest.raises(NoAnswerError, match="no likelihood"):
        jigo.Model(code="parameters { real mu; } model { mu ~ normal(0, 1); }").calibrate()
    for options in ({"draws": 10}, {"simulations": 1}, {"thinn": 2}):
        with pytest.raises(UsageError):
            jigo.Model(code=MEAN).calibrate(**options)


def test_the_command_exits_by_its_verdict(capsys):
    words = ["calibrate", str(PROGRAMS / "proportion.stan"), "N=12", "--seed", "1", "--format", "json"]
    assert main([*words, "--simulations", "20"]) == 0
    assert json.loads(capsys.readouterr().out)["passed"] is True
    assert main([*words, "--simulations", "150", "--method", "laplace", "--draws", "25", "--variables", "p"]) == 3
    assert "miscalibrated" in capsys.readouterr().err
