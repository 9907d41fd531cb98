"""A series keeps its order and its dates, a matrix's columns their own axes, and a ratio a log axis."""

import numpy as np
import pytest
from matplotlib.dates import date2num

import jigo
from jigo.cli.main import main

WALK = """data { int N; vector[N] y; } parameters { vector[N] level; }
model { level[2:] ~ normal(level[:(N - 1)], 1); y ~ normal(level, 0.01); }"""
DAYS = np.datetime64("2023-12-01") + 7 * np.arange(80)
Y = 10 * np.sin(np.arange(80) / 5)


def line(ax):
    (found,) = [line for line in ax.lines if line.get_gid() == "point"]
    return found.get_xydata().T


@pytest.fixture(scope="module")
def walk():
    births = np.random.default_rng(1).permutation(DAYS)
    return jigo.Model(code=WALK).fit({"y": Y, "date": DAYS.astype(str).tolist(), "born": births}, seed=1, draws=200)


def test_a_series_is_never_sorted_by_value(walk):
    np.testing.assert_allclose(line(walk.plot().axes[0]), [np.arange(1, 81), Y], atol=0.01)
    np.testing.assert_allclose(line(walk.plot("level[11:]").axes[0]), [np.arange(11, 81), Y[10:]], atol=0.01)


def test_a_series_against_a_column_that_the_program_does_not_read(walk, tmp_path):
    walk.save(tmp_path / "fit.nc")
    saved = jigo.load(tmp_path / "fit.nc")
    for fit, name, rows in ((walk, "level", slice(None)), (saved, "level[71:]", slice(70, None))):
        np.testing.assert_allclose(line(fit.plot(name, x="date").axes[0]), [date2num(DAYS[rows]), Y[rows]], atol=0.01)
    assert (list(walk.data.spare), list(saved.data.spare)) == (["date", "born"], ["date"])
    with pytest.raises(jigo.UsageError, match="one value for each element"):
        walk.plot("level", x=[1, 2])
    words = ["summary", str(tmp_path / "fit.nc"), "--variables", "level", "--plot", str(tmp_path / "a.svg")]
    assert main([*words, "--plot-x", "date"]) in (0, 3) and (tmp_path / "a.svg").exists()


def test_levels_are_plotted_against_their_index_and_groups_are_sorted():
    model = jigo.Model(
        code="""data { int N, T; array[N] int<lower=1, upper=T> t; vector[N] y; } parameters { vector[T] a; }
        model { y ~ normal(a[t], 0.01); }"""
    )
    dated = model.fit({"t": [*DAYS[::-1], *DAYS], "y": [*Y[::-1], *Y], "week": [*range(80, 0, -1), *range(1, 81)]})
    for options, x in (({}, date2num(DAYS)), ({"x": "t"}, date2num(DAYS)), ({"x": "week"}, np.arange(1, 81))):
        np.testing.assert_allclose(line(dated.plot("a", **options).axes[0]), [x, Y], atol=0.01)
    values, rows = line(model.fit({"t": np.arange(1, 81), "y": Y}).plot().axes[0])
    assert (np.diff(values[np.argsort(rows)]) > 0).all()


def test_columns_ratios_and_the_rope():
    fit = jigo.Model(
        code="""parameters { matrix[3, 2] b; } model { b[, 1] ~ normal(250, 1); b[, 2] ~ normal(0.5, 0.5); }
        generated quantities { real odds = exp(b[1, 2]); real share = odds / (odds + 1); }"""
    ).fit(seed=1, cores=1)
    first, second = fit.plot("b").axes
    assert (first.get_xlabel(), first.get_xlim()[0] > 240, second.get_xlim()[1] < 3) == ("b[,1]", True, True)
    names = ("odds", "b[1,1] / b[2,1]", "share", "b[1,1] / b[2,2]")
    assert [ax.get_xscale() for ax in fit.plot(*names).axes] == ["log", "log", "linear", "linear"]
    assert fit["odds"].plot().axes[0].get_xscale() == "log" != fit.plot("odds", log=False).axes[0].get_xscale()
    # On the log axis the peak is the median, exp(0.5), and not the mode of the ratio, exp(0.25).
    (density,) = [line for line in fit.plot("odds").axes[0].lines if line.get_gid() == "density"]
    assert density.get_xdata()[density.get_ydata().argmax()] == pytest.approx(np.exp(0.5), rel=0.1)
    for name, side in (("b[1,2]", ">"), ("-b[1,2]", "<")):
        remark = fit.plot(name, rope=(-0.5, 0.5)).axes[0].texts[0].get_text()
        rope, direction = (float(word.strip("%,")) for word in remark.split() if "%" in word)
        assert f"P({side} 0)" in remark and (rope, direction) == pytest.approx((47.7, 84.1), abs=2)
