"""What a table or a sentence says is true of its numbers: in both directions, both languages and on any console."""

import io
import sys

import numpy as np
import pytest
from scipy import stats

import jigo
from jigo.marginals import Draws
from jigo.messages.text import translate
from jigo.posterior import Posterior, SamplerStats, Variable
from jigo.present.checks import Checks
from jigo.present.report import paragraph
from jigo.present.summary import Summary

NORMAL = stats.norm.ppf((np.arange(4000) + 0.5) / 4000)
REGRESSION = """data { int N; vector[N] x; vector[N] y; real scale; } parameters { real a; real b; real<lower=0> s; }
model { a ~ normal(0, 100); b ~ normal(0, scale); s ~ exponential(0.01); y ~ normal(a + b * x, s); }
generated quantities { real odds = exp(b); }"""


def sampled(values, **record):
    draws = np.random.default_rng(1).permutation(values).reshape(4, -1)
    return Posterior("nuts", [Variable("x")], {"x": draws}, seed=1, **record)


@pytest.mark.parametrize(
    ("observed", "en", "ja"), [(3, "smaller", "より小さい"), (-3, "larger", "より大きい"), (2, "", "")]
)
def test_a_check_says_on_which_side_the_predictions_lie(observed, en, ja):
    checks = Checks("y", np.array([observed]), NORMAL.reshape(4, -1, 1), np.ones(1, bool), ["mean"], "en")
    assert checks.p_value == pytest.approx(stats.norm.sf(observed), abs=1e-3)
    assert [(en in note, ja in note.ja) for note in checks.notes] == [(True, True)] * bool(en)


@pytest.mark.parametrize("count", [0, 7])
def test_the_paragraph_counts_divergences_and_admits_doubt(count):
    posterior = sampled(NORMAL, stats=SamplerStats(divergent=np.arange(4000).reshape(4, -1) < count))
    text = paragraph.sentences(paragraph.method(posterior, 1))
    phrases = ["numbered 7", "unreliable", "遷移は 7 回", "信頼できない", "No transition", "遷移はなかった"]
    assert [phrase in text + text.ja for phrase in phrases] == [bool(count)] * 4 + [not count] * 2


@pytest.mark.parametrize(("scale", "lang"), [(0.05, "en"), (100, "ja")])
def test_the_report_tells_a_prior_that_matters_from_one_that_does_not(tmp_path, scale, lang):
    x = np.linspace(-1, 1, 40)
    y = x / 2 + np.random.default_rng(1).permutation(NORMAL[50::100]) / 2
    fit = jigo.Model(code=REGRESSION).fit({"x": x, "y": y, "scale": scale}, seed=1, cores=1)
    text = paragraph.sentences(paragraph.sensitivity(study := fit.sensitivity(variables="b")))
    phrases = ["of b were sensitive", "b の推定値は事前分布の影響を受けていた", "None of", "影響は小さかった"]
    assert [phrase in text + text.ja for phrase in phrases] == [scale < 1] * 2 + [scale > 1] * 2
    page = fit.report(tmp_path / "r.html", sensitivity=study, lang=lang).read_text("utf-8")
    captions = {"en": ["y against x", "of the generated quantities"], "ja": ["x と y の関係", "生成量の周辺事後分布"]}
    assert all(caption in page for caption in captions[lang]) and translate(text, lang) in page
    jigo.api.report.report_path(tmp_path / "r.html", "")  # it may be written again


def test_arviz_gets_the_log_prior():
    fit = jigo.Model(code=REGRESSION).fit({"x": [1, 2, 3, 4], "y": [1, 3, 2, 5], "scale": 0.1}, seed=1, cores=1)
    exported = fit.to_arviz()
    np.testing.assert_allclose(exported["log_prior"]["b"], stats.norm.logpdf(fit.draws("b"), 0, 0.1))
    np.testing.assert_allclose(exported["log_prior"]["s"], stats.expon.logpdf(fit.draws("s"), scale=100))


@pytest.mark.parametrize(
    ("values", "prob", "expected"),
    [
        (np.maximum(NORMAL - 1.8, 0), 0.95, [(0, 0)]),
        (np.maximum(NORMAL, 0), 0.95, [(0, 1.645)]),
        (np.minimum(NORMAL, 0), 0.95, [(-1.645, 0)]),
        (np.r_[np.zeros(1000), NORMAL + 10], 0.96, [(0, 0), (8.04, 11.96)]),
        (np.r_[np.zeros(1000), NORMAL], 0.96, [(-1.96, 1.96)]),
        (NORMAL.clip(-0.2, 0.1), 0.8, [(-0.2, -0.2), (0.1, 0.1)]),
    ],
)
def test_a_highest_density_region_takes_point_masses_first(values, prob, expected):
    np.testing.assert_allclose(Draws(values).hdi(prob), expected, atol=0.03)


def test_a_point_mass_is_the_tallest_bar():
    for sign, place in ((1, 0), (-1, -1)):
        bars = Summary(sampled(sign * np.maximum(NORMAL - 1, 0))).page(None).rows[0][1]
        assert bars[place] == "█" and bars.count("█") == 1


def test_a_small_spread_about_a_large_value_is_kept():
    summary = Summary(sampled(1e12 + NORMAL / 50))
    assert summary["sd"][0] == pytest.approx(0.02, rel=0.01) and summary["rhat"][0] < 1.01
    assert "999999999999.96" in summary.to_text()


@pytest.mark.parametrize("encoding", ["cp932", "cp1252", "ascii"])
def test_a_table_prints_on_any_console(monkeypatch, encoding):
    monkeypatch.setattr(sys, "stdout", io.TextIOWrapper(io.BytesIO(), encoding))
    for lang in ("en", "ja"):
        checks = Checks("𠮷田é", np.ones(1), NORMAL.reshape(4, -1, 1), np.ones(1, bool), ["mean"], lang)
        print(checks, Summary(sampled(NORMAL), lang=lang), jigo.families.Poisson(jigo.families.Gamma(2, 1)).update([3]))
        assert ">=" in checks.to_text()


@pytest.mark.parametrize(("condition", "side"), [("p > 0.01", True), ("p > 0.9", False)])
def test_a_conclusion_that_no_prior_overturns_stays_on_its_own_side(condition, side):
    fit = jigo.Model(
        code="parameters { real<lower=0, upper=1> p; } model { p ~ beta(2, 2); 40 ~ binomial(100, p); }"
    ).fit()
    note = fit.sensitivity(condition).notes[-1]
    assert ("above" in note, "below" in note, "以上" in note.ja or "上回" in note.ja) == (side, not side, side)
