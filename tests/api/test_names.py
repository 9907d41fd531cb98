"""A name means one thing to every caller, every printed name can be typed back, and any expression is a name."""

import pickle

import numpy as np
import pytest
from scipy import stats

import jigo
from jigo.posterior.subscripts import split_names

MEANS = jigo.Model(
    code="""
    data { int N, J; array[N] int<lower=1, upper=J> g; vector[N] y; }
    parameters { vector[J] a; }
    model { y ~ normal(a[g], 1); }
    generated quantities { array[2] vector[J] m = {a, -a}; }
    """
)
CELLS = jigo.Model(
    code="""
    data { int N, J, K; array[N] int<lower=1, upper=J> g; array[N] int<lower=1, upper=K> h; vector[N] y; }
    parameters { matrix[J, K] a; }
    model { for (n in 1:N) y[n] ~ normal(a[g[n], h[n]], 0.01); }
    """
)
AWKWARD = ["a", "a,b", "Austin, TX", "(0,10]", "[0,10)", "x]", 'say "no"', "10:00", "１，２", "-1", "N", "2"]


def means(levels, method="nuts", **options):
    """The posterior of each level's `a` is normal(10, 1), normal(20, 1) and so on."""
    data = {"g": levels, "y": 10.0 * np.arange(1, len(levels) + 1)}
    return MEANS.fit(data, levels={"g": levels}, method=method, seed=1, cores=1, **options)


@pytest.fixture(scope="module")
def fit():
    return means(["OJ", "VC", "東京"])


@pytest.mark.parametrize("method", ["nuts", "exact"])
def test_a_numeric_label_is_the_same_element_in_every_spelling(method):
    fit = means([0, 1, 2], method)
    spellings = ["a[2]", "m[1,2]", "m[1][2]", "-m[2, 2]", "mean(m[:1,2])", "max(a[1:2])", "sum(a[{2}])", "(a + 0)[2]"]
    for name in [*spellings, "a[g[3]]", "a[J]", "a'[2]", "m[J - 2][2]", "ａ［２］"]:
        assert fit[name].mean() == pytest.approx(30, abs=0.2), name
        assert fit.prob(f"{name} > 25") == pytest.approx(1, abs=1e-5), name
    assert fit.prob("a[2] > a[1] + 10") == pytest.approx(0.5, abs=0.04)
    for name in ("a[1 + 1]", "segment(a, 1, 2)", "a[1:3]"):
        with pytest.raises(jigo.UsageError, match="positions or name labels"):
            fit[name]


def test_every_printed_name_can_be_typed_back():
    fit = means(AWKWARD, "exact")
    for names in ([], ["m[,2]"], ["m[2]"], ["a - 1"], ["exp(a / 100)"]):
        for row in list(fit.summary(*names))[:: 1 if not names else 5]:
            assert fit[row["variable"]].mean() == pytest.approx(row["mean"]), row["variable"]
    for position, name in enumerate(fit.summary("a")["variable"]):
        assert fit.prob(f"{name} > {10 * position + 9}") == pytest.approx(stats.norm.cdf(1)), name


def test_labels_with_commas_tell_a_matrix_s_cells_apart():
    data = {"g": ["a", "a", "a,b", "a,b"], "h": ["b,c", "c", "b,c", "c"], "y": [1.0, 2, 3, 4]}
    fit = CELLS.fit(data, seed=1, cores=1)
    names = fit.summary()["variable"].tolist()
    assert names == ['a[a,"b,c"]', "a[a,c]", 'a["a,b","b,c"]', 'a["a,b",c]']
    assert [fit[name].mean() for name in names] == pytest.approx([1, 2, 3, 4], abs=0.01)
    assert split_names(",".join(names)) == names


def test_an_expression_serves_as_a_name(fit):
    a = fit.draws("a")
    np.testing.assert_allclose(fit.draws("a[VC] - a[OJ]"), a[..., 1] - a[..., 0])
    np.testing.assert_allclose(fit.draws("m[,東京]"), a[..., 2:] * [1, -1])
    np.testing.assert_array_equal(fit.draws("a[OJ] > y[1]"), a[..., 0] > 10)
    row = fit.summary("a[VC] - a[OJ]").row("a[VC] - a[OJ]")
    assert (row["mle"], row["mean"], row["sd"]) == pytest.approx((10, 10, 2**0.5), abs=0.1)
    assert row["ess_bulk"] > 1000
    assert list(fit.to_polars("a - mean(a)").columns)[2:] == [f"(a - mean(a))[{g}]" for g in ("OJ", "VC", "東京")]
    assert fit.summary("sort_desc(a)")["variable"][0] == "sort_desc(a)[1]"
    assert fit.summary("m[2,VC:]")["variable"].tolist() == ["m[2,VC]", "m[2,東京]"]


def test_a_slice_of_an_exact_variable_is_exact():
    assert means(["x", "y", "z"], "exact")["a[{z,x}]"].quantile(0.975) == pytest.approx(stats.norm.ppf(0.975, [30, 10]))


def test_expressions_work_on_saved_and_pickled_fits(fit, tmp_path):
    expected = fit.draws("exp(a[VC] / 20)")
    fit.save(tmp_path / "fit.nc")
    for other in (jigo.load(tmp_path / "fit.nc"), pickle.loads(pickle.dumps(fit))):
        np.testing.assert_array_equal(other.draws("exp(a[VC] / 20)"), expected)


def test_sensitivity_follows_an_expression(fit):
    # Under normal(0, 1) each mean is halved, so the difference falls from 10 to 5.
    table = fit.sensitivity(variables="a[VC] - a[OJ]", priors={"a": "normal(0, 1)"}).estimates()
    assert table["mean"] == pytest.approx([10, 5], abs=0.1)


@pytest.mark.parametrize(
    ("name", "fault"),
    [
        ("aa", "no variable 'aa'"),
        ("a[Kyoto] - 1", "one of 'OJ'"),
        ("y[1]", "no posterior"),
        ("a +", "expression"),
        ("a[OJ", "expression"),
        ("exp(b)", "b"),
    ],
)
def test_a_bad_name_is_a_usage_error(fit, name, fault):
    with pytest.raises(jigo.UsageError, match=fault):
        fit[name]


def test_a_list_of_names_is_split_outside_brackets():
    assert split_names("a,L[1,2], fmax(a, b) - c,x[(0,1]],d e[1]") == [
        "a",
        "L[1,2]",
        "fmax(a, b) - c",
        "x[(0,1]]",
        "d",
        "e[1]",
    ]


def test_rope_and_direction_match_the_normal_distribution():
    fit = means(["x", "y"], "exact")
    row = fit.summary("a", rope=(9.5, 11), reference=11).row("a[x]")
    assert (row["rope"], row["p_direction"]) == pytest.approx(
        (stats.norm.cdf(1) - stats.norm.cdf(-0.5), stats.norm.cdf(1))
    )
    # The ends of a range count, and a value equal to the reference is on neither side.
    row = fit.summary("a[x] > 11", rope=(0, 0)).row("a[x] > 11")
    assert (row["rope"], row["p_direction"]) == pytest.approx((stats.norm.cdf(1), stats.norm.sf(1)), abs=0.02)
    with pytest.raises(jigo.UsageError, match="increasing order"):
        fit.summary(rope=(1, 0))


def test_a_page_never_holds_a_large_generated_array():
    code = """parameters { real a; } model { a ~ student_t(9, 0, 1); } generated quantities {
      real b = normal_rng(a, 1); array[2000] real y = normal_rng(rep_vector(a, 2000), 1);
      if (a > 1) y[1999] = not_a_number(); }"""
    fit = jigo.Model(code=code).fit(method="nuts", seed=1, draws=300, cores=1)
    shown, small = fit.summary().page(60).rows[2], fit.draws("b")
    assert "y[1999]" in fit.warnings[-1] and callable(fit.posterior._draws["y"])
    assert fit.draws("y").shape == (4, 300, 2000) and fit.summary().page(60).rows[2] == shown
    np.testing.assert_array_equal(fit.draws("b"), small)


def test_the_program_s_positions_are_not_taken_for_labels():
    code = """data { int N, J; array[N] int<lower=1, upper=J> g; vector[N] y; } parameters { vector[J] a; }
    model { a[1] ~ normal(0, 0.1); a[2] ~ normal(20, 5); y ~ normal(a[g], 1); }
    generated quantities { array[J] tuple(real, int) pairs; for (j in 1:J) pairs[j] = (a[j], j); }"""
    fit = jigo.Model(code=code).fit({"g": [2, 1], "y": [10, 20]}, levels={"g": [2, 1]}, seed=1, cores=1)
    assert [fault.element for fault in fit.priors().priors[0].faults] == ["a[2]"]
    assert [fit.prob(f"{name} > 15") for name in fit.summary("pairs.1")["variable"]] == [0, 1]
    with pytest.raises(jigo.UsageError, match="positions or name labels"):
        fit["a[1:2]"]
