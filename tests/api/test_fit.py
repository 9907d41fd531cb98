"""The public names, from a program to its answers."""

import pickle
import subprocess
import sys

import numpy as np
import pytest
from scipy import stats

import jigo
from jigo.messages.errors import NoAnswerError, ProgramError, UsageError


def test_importing_jigo_imports_nothing_heavy():
    code = "import sys, jigo; print(sorted(name for name in sys.modules if name.startswith(('jigo', 'numpy'))))"
    found = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True).stdout
    assert (
        found.strip()
        == "['jigo', 'jigo.figures', 'jigo.messages', 'jigo.messages.errors', 'jigo.messages.text', 'jigo.version']"
    )


def test_the_posterior(fit):
    assert (fit.method, fit.seed, fit.warnings) == ("nuts", 1, ())
    assert list(fit) == ["a", "none", "chain", "M", "k", "log_lik"]
    np.testing.assert_allclose(fit["a"].mean(), [1, 2], atol=0.1)
    assert fit["a[東京]"].sd() == pytest.approx(3**-0.5, rel=0.1)
    assert fit.draws("M").shape == (4, 1000, 2, 3) and fit.draws("k").dtype == np.int64
    assert fit.summary("a", "M[2]")["variable"].tolist() == ["a[Osaka]", "a[東京]", "M[2,1]", "M[2,2]", "M[2,3]"]
    assert "a[東京]" in repr(fit) and "<svg" in fit._repr_html_()


def test_a_seed_repeats_the_fit_and_one_is_always_recorded(fit, data):
    first = fit.model.fit(data, method="nuts", draws=20, lang="ja")
    np.testing.assert_array_equal(
        first.draws("k"), fit.model.fit(data, method="nuts", draws=20, seed=first.seed).draws("k")
    )
    assert any("有効サンプルサイズ" in warning for warning in first.warnings)


def test_a_fit_can_be_sent_to_another_process(fit):
    assert pickle.loads(pickle.dumps(fit)).summary().to_csv() == fit.summary().to_csv()


def test_the_probability_of_a_condition(fit):
    a = fit.draws("a")
    assert fit.prob("a[東京] > a[Osaka]") == (a[..., 1] > a[..., 0]).mean()
    assert fit.prob("a[2] > a[1]") == pytest.approx(stats.norm.cdf(1 / np.sqrt(4 / 3)), abs=0.04)
    assert fit.prob("k && twice(max(a)) > y[4]") == (fit.draws("k") & (2 * a.max(axis=2) > 3)).mean()


@pytest.mark.parametrize(
    ("condition", "error", "words"),
    [
        ("0 < a[1] < 2", UsageError, r"0 < a\[1\] && a\[1\] < 2"),
        ("a[1]", UsageError, "not a condition"),
        ("b > 0", ProgramError, "b"),
        ("a[3] > 0", jigo.JigoError, "3"),
        (0.5, UsageError, "string"),
    ],
)
def test_what_is_no_condition_is_refused(fit, condition, error, words):
    with pytest.raises(error, match=words):
        fit.prob(condition)


def test_draws_in_which_the_generated_quantities_fail_are_not_numbers():
    code = "parameters { real x; } model { x ~ normal(1, 1); }"
    code += "generated quantities { int k = poisson_rng(x); real r; }"
    fit = jigo.Model(code=code).fit(seed=1)
    assert np.isnan(fit.draws("k")).mean() == pytest.approx(stats.norm.cdf(-1), abs=0.03)
    assert "poisson_rng" in fit.warnings[0] and np.isnan(fit.summary("k")["mean"]).all()
    for name in "kr":
        with pytest.raises(NoAnswerError, match=f"{name} is NaN"):
            fit.prob(f"{name} > 0")
    assert fit.prob("is_nan(r)") == 1


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({"method": "nut"}, "Did you mean 'nuts'"),
        ({"iter_sampling": 10}, "Did you mean 'draws'"),
        ({"adapt_detla": 0.9}, "Did you mean 'adapt_delta'"),
        ({"chains": 0}, "chains must be a whole number"),
        ({"draws": 10.5}, "draws must be a whole number"),
        ({"seed": -1}, "seed must be a whole number"),
        ({"lang": "fr"}, "lang"),
    ],
)
def test_bad_options(fit, data, options, words):
    with pytest.raises(UsageError, match=words):
        fit.model.fit(data, **options)


@pytest.mark.parametrize("arguments", [(), ("parameters { real x; }",), (3,), ("absent.stan",)])
def test_what_is_no_program_is_refused(arguments):
    with pytest.raises(jigo.JigoError):
        jigo.Model(*arguments)
