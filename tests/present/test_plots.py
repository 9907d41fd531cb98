"""What is drawn is held against SciPy's distributions, and the user's settings and text against any change."""

import os
import subprocess
import sys

import matplotlib
import numpy as np
import pytest
from matplotlib.figure import Figure
from matplotlib.text import Text
from scipy import stats

import jigo
from jigo import families as f
from jigo.marginals import Draws
from jigo.messages.errors import NoAnswerError, StorageError, UsageError
from jigo.posterior import Posterior, SamplerStats, Variable
from jigo.present.plots import calibration, chains, render

pytestmark = pytest.mark.filterwarnings("error::UserWarning")  # such as a missing glyph, or a collapsed layout


def drawn(figure, gid):
    return figure.findobj(lambda artist: artist.get_gid() == gid)


def intervals(figure, prob):
    """A row (low, high) for each piece."""
    segments = (one for lines in drawn(figure, f"interval-{prob}") for one in lines.get_segments())
    return np.array([one[:, 0] for one in segments if len(one)])


def words(figure):
    return {text.get_text() for text in figure.findobj(Text)}


def test_a_half_eye_has_the_density_the_point_and_nested_intervals(rating):
    truth, figure = stats.beta(18, 89), rating.plot(interval="eti", point="mean", prob=[0.5, 0.9])
    x, y = drawn(figure, "density")[0].get_data()
    assert y == pytest.approx(truth.pdf(x)) and truth.cdf(x[-1]) - truth.cdf(x[0]) > 0.995
    assert drawn(figure, "point")[0].get_xdata() == pytest.approx(truth.mean())
    for prob in (0.5, 0.9):
        assert intervals(figure, prob)[0] == pytest.approx(truth.interval(prob))
    assert {"pi", "mean", "50% ETI", "90% ETI"} <= words(figure)


def test_the_interval_splits_where_the_hdi_does():
    peaks = Draws(np.random.default_rng(1).normal([-5, 5], 1, (2000, 2)).ravel())
    assert intervals(peaks.plot(), 0.95) == pytest.approx(np.array([[-6.96, -3.04], [3.04, 6.96]]), abs=0.25)
    edge = stats.beta(0.5, 0.5).ppf(0.475)
    assert intervals(f.Beta(0.5, 0.5).plot(), 0.95) == pytest.approx(np.array([[0, edge], [1 - edge, 1]]), abs=1e-6)


def test_awkward_distributions():
    rng = np.random.default_rng(2)
    counts = jigo.marginals.NegBinomial(4, 1).plot().axes[0].patches
    assert [bar.get_height() for bar in counts] == pytest.approx(stats.nbinom(4, 0.5).pmf(range(len(counts))))
    assert np.abs(Draws(rng.standard_cauchy(4000)).plot().axes[0].get_xlim()).max() < 40
    assert "no finite values" in words(Draws(np.full(100, np.nan)).plot())
    assert "2.5" in words(Draws(np.full(100, 2.5)).plot())
    assert "30%" in words(Draws(np.r_[np.zeros(600), rng.exponential(size=1400)]).plot())


def test_a_forest_names_its_rows_and_a_long_one_is_sorted(sampled, labels):
    figure = sampled.plot("a", kind="forest", interval="eti")
    assert [one.get_text() for one in figure.axes[0].get_yticklabels()] == labels
    assert pytest.approx(np.quantile(sampled.draws("a"), [0.025, 0.975], axis=(0, 1))) == intervals(figure, 0.95).T
    means = np.random.default_rng(3).normal(size=10_000)
    figure = f.Normal(means, 1).plot(sort=True)
    x, rows = drawn(figure, "point")[0].get_data()
    assert (x.min(), x.max()) == pytest.approx((means.min(), means.max())) and (np.diff(x[rows.argsort()]) > 0).all()
    assert "150 of 10,000, sorted" in words(figure)


def test_prior_times_likelihood_is_the_posterior(rating):
    for figure in (rating.plot(kind="update"), f.Binomial(f.Beta(5, 2)).update(13, trials=100).plot()):
        (x, prior), (_, likelihood), (_, posterior) = (
            drawn(figure, gid)[0].get_data() for gid in ("prior", "likelihood", "posterior")
        )
        inside = (x > 0.01) & (x < 0.6)
        assert prior[inside] == pytest.approx(stats.beta(5, 2).pdf(x[inside]))
        assert posterior == pytest.approx(stats.beta(18, 89).pdf(x))
        ratio = likelihood[inside] / stats.binom(100, x[inside]).pmf(13)
        assert ratio == pytest.approx(ratio[0])
    assert "improper prior (scaled)" in words(f.Poisson(f.Gamma(0, 0)).update([3, 4]).plot())


def test_the_posterior_step_by_step(rating):
    y = np.array([3, 5, 2, 8, 4, 4, 1, 6])
    code = "data { int N; array[N] int y; } parameters { real<lower=0> r; } model { r ~ gamma(2, 1); y ~ poisson(r); }"
    for source in (f.Poisson(f.Gamma(2, 1)).update(y), jigo.Model(code=code).fit({"y": y})):
        figure = source.plot(kind="steps", at=[0, 2, 8], point="mean")
        assert [line.get_xdata()[0] for line in drawn(figure, "point")] == pytest.approx([2, 10 / 3, 35 / 9])
        assert {"prior", "n = 2", "n = 8"} <= words(figure)
    with pytest.raises(NoAnswerError, match="no rows"):
        rating.plot(kind="steps")
    figure = rating.plot(kind="steps", data=[{"N": 3, "K": 1}], point="mean")
    assert [line.get_xdata()[0] for line in drawn(figure, "point")] == pytest.approx([5 / 7, 6 / 10])


def test_overlays_and_sweeps(rating):
    figure = rating.plot(kind="sensitivity", priors={"pi": ["beta(1, 1)", "beta(50, 50)"]})
    for line, shape in zip(drawn(figure, "posterior"), [(18, 89), (14, 88), (63, 137)], strict=True):
        assert line.get_ydata() == pytest.approx(stats.beta(*shape).pdf(line.get_xdata()))
    result = rating.sensitivity("pi > 0.1", priors={"pi": "beta(a, 2)"}, sweep={"a": [10, 1, 100]})
    a, means = drawn(result.plot(), "mean")[0].get_data()
    assert list(a) == [1, 10, 100] and means == pytest.approx([14 / 103, 23 / 112, 113 / 202])
    assert drawn(result.plot(kind="conclusion"), "fitted")[0].get_ydata() == pytest.approx(stats.beta(18, 89).sf(0.1))


def test_chain_plots_show_what_went_wrong():
    rng = np.random.default_rng(4)
    x, divergent = rng.normal(size=(2, 200, 30)), np.zeros((2, 200), bool)
    x[1, :, 17] += 50
    divergent[0, [10, 20]] = True
    posterior = Posterior("nuts", [Variable("x", shape=(30,))], {"x": x}, stats=SamplerStats(divergent=divergent))
    figure = render(chains.trace, posterior, ())
    (stuck,) = (ax for ax in figure.axes if ax.get_title("left") == "x[18]")
    assert stuck.lines[1].get_ydata() == pytest.approx(x[1, :, 17]) and list(stuck.lines[2].get_xdata()) == [11, 21]
    first, second = (one.get_data().values for one in render(chains.rank, posterior, ["x[18]"]).axes[0].patches)
    assert list(first) == list(second[::-1]) == [20] * 10 + [0] * 10
    ax = Figure().subplots()
    render(chains.pairs, posterior, ["x[1]", "x[2]"], ax=ax)
    assert ax.lines[1].get_xydata() == pytest.approx(x[0, [10, 20], :2]) and "divergent (2)" in words(ax)


def test_predictive_checks(sampled, rating):
    prediction = sampled.predict(draws=50)
    x, shares = drawn(prediction.plot(), "observed")[0].get_data()
    assert shares == pytest.approx((sampled.data["y"] < x[:, None]).mean(axis=1))
    x, heights = drawn(prediction.plot(kind="density"), "observed")[0].get_data()
    assert np.trapezoid(heights, x) == pytest.approx(1, abs=0.05)
    assert drawn(prediction.plot(kind="intervals"), "observed")[0].get_ydata() == pytest.approx(sampled.data["y"])
    assert [line.get_xdata()[0] for line in drawn(prediction.check("mean", "max").plot(), "observed")] == [5, 10]
    assert drawn(rating.plot(kind="predictive"), "observed")[0].get_xdata()[0] == 13


def test_the_band_of_ranks_holds_as_often_as_it_claims():
    z, rng = np.linspace(0, 1, 21), np.random.default_rng(5)
    low, high = calibration.band(100, z, 0.95)
    counts = (rng.integers(0, 20, (4000, 100, 1)) < np.arange(21)).sum(axis=1)
    assert ((counts >= low) & (counts <= high)).all(axis=1).mean() == pytest.approx(0.95, abs=0.02)
    figure = render(calibration.rank_ecdf, {"even": np.arange(100) % 20, "low": np.arange(100) % 10}, 19)
    assert [len(line.get_xdata()) > 0 for line in drawn(figure, "outside")] == [False, True]
    assert drawn(figure, "ecdf")[1].get_ydata() == pytest.approx(np.minimum(2 * z, 1) - z)


def test_given_axes_are_used_and_settings_are_kept(sampled, labels):
    with matplotlib.rc_context({"font.family": "serif", "font.size": 14}):
        before, figure = dict.copy(matplotlib.rcParams), Figure()
        left, right = figure.subplots(1, 2)
        right.set_title("$x^2$")
        assert sampled.plot(ax=left, lang="ja") is figure and sampled["sigma"].plot(ax=right) is figure
        figure.draw_without_rendering()
        sampled.plot("sigma").draw_without_rendering()
        assert dict.copy(matplotlib.rcParams) == before
    assert len(figure.axes) == 2 and right.title.get_parse_math() and right.xaxis.label.get_fontsize() == 14
    assert {f"a[{labels[0]}]", "sigma", "事後中央値"} <= words(left)


def test_japanese_and_markup_survive_in_every_format(sampled, tmp_path):
    for form, start in (("png", b"\x89PNG"), ("svg", b"<?xml"), ("pdf", b"%PDF")):
        sampled.plot("a", file=tmp_path / f"図.{form}", lang="ja")
        assert (tmp_path / f"図.{form}").read_bytes().startswith(start)
    svg, pdf = (tmp_path / "図.svg").read_text(encoding="utf-8"), (tmp_path / "図.pdf").read_bytes()
    assert "IPAexGothic" in svg and "<text" not in svg and "<img" not in svg
    assert b"IPAexGothic" in pdf and b"/FontFile2" in pdf and b"/Type3" not in pdf


def test_the_fits_language_reaches_its_plots(rating):
    fit = rating.model.fit(rating.data, lang="ja", seed=1)
    figures = [fit.plot(), fit["pi"].plot(), fit.plot(kind="update"), fit.predict().plot(), fit.sensitivity().plot()]
    for figure in figures:
        labels = [text.get_text() for text in figure.legends[0].get_texts()]
        assert all(not label.isascii() or label.startswith("pi ~") for label in labels)


def test_the_command_needs_no_system_font_and_no_pyplot(tmp_path):
    script = (
        "import sys, matplotlib, matplotlib.font_manager as m; from jigo.cli.main import main\n"
        "m.fontManager.ttflist = [f for f in m.fontManager.ttflist if f.fname.startswith(matplotlib.get_data_path())]\n"
        "status = main(sys.argv[1:])\n"
        "sys.exit(status or 'matplotlib.pyplot' in sys.modules or matplotlib.rcParams['font.family'] != ['sans-serif'])"
    )
    rating = f"{__file__}/../../../examples/rating.stan"
    command = ["fit", os.path.normpath(rating), "N=9", "K=2", "--lang", "ja", "--plot", tmp_path / "a.svg"]
    result = subprocess.run([sys.executable, "-c", script, *command], capture_output=True)
    assert (result.returncode, result.stderr) == (0, b"") and b"IPAexGothic" in (tmp_path / "a.svg").read_bytes()


@pytest.mark.parametrize(
    ("options", "error", "message"),
    [
        ({"kind": "forrest"}, UsageError, "Did you mean 'forest'"),
        ({"probs": 0.9}, UsageError, "Did you mean 'prob'"),
        ({"prob": 95}, UsageError, "at most 1"),
        ({"interval": "hpd"}, UsageError, "'hdi', 'eti'"),
        ({"ax": "left"}, UsageError, "Matplotlib axes"),
        ({"lang": "fr"}, UsageError, "'en' or 'ja'"),
        ({"file": "plot.gif"}, UsageError, ".png, .svg or .pdf"),
        ({"file": "no/such/folder/plot.png"}, StorageError, "no folder"),
        ({"kind": "trace"}, NoAnswerError, "exact runs none"),
        ({"kind": "pairs"}, NoAnswerError, "at least two"),
    ],
)
def test_refusals(rating, options, error, message):
    with pytest.raises(error, match=message):
        rating.plot(**options)


def test_a_programs_own_replicates_serve_where_its_likelihood_cannot_be_simulated():
    code = """
    data { int N; array[N] int y; }
    parameters { real<lower=0, upper=1> p; }
    model { for (n in 1:N) target += -square(sum(y[:n]) - p); }
    generated quantities { array[N] int y_rep = rep_array(1, N); }"""
    ax = jigo.Model(code=code).fit({"y": [0, 0, 1]}, seed=1).plot(kind="predictive").axes[0]
    assert list(drawn(ax, "observed")[0].get_ydata()) == [2, 1] and [bar.get_y() for bar in ax.patches[:2]] == [0, 3]


def test_fits_side_by_side(rating):
    fits = rating.model.fit_many({"$a$": {"N": 3, "K": 1}, "b": {"N": 100, "K": 13}})
    figure = fits.plot(point="mean")
    assert drawn(figure, "point")[0].get_xdata() == pytest.approx([6 / 10, 18 / 107]) and {"$a$", "b"} <= words(figure)
