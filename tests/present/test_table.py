"""Tables in each format, and the summary's numbers."""

import csv
import io
import json
from html.parser import HTMLParser

import numpy as np
import pytest
from scipy import stats

from jigo.marginals import Beta
from jigo.messages.errors import UsageError
from jigo.messages.text import Text, display_width
from jigo.posterior import GENERATED, Posterior, Variable
from jigo.present import progress
from jigo.present.columns import Column, rounded
from jigo.present.summary import Summary
from jigo.present.table import Table

LABELS = ["=1+1", " @a", "x;-2+3", "<script>alert(1)</script>", "a|b\r\x1b[2J", "[x](y) $a$", "東京"]
VALUES = [-1.5, np.nan, np.inf, 0.1 + 0.2, 1e-300, 0, 7]


def table(lang="en"):
    columns = [Column.text("name", Text("name", "名前"), LABELS), Column.numbers("value", Text("value", "値"), VALUES)]
    return Table(columns, title=LABELS[3], notes=[LABELS[3]], warnings=[Text("Low <b>.", "低い")], lang=lang)


def sampled(method="nuts", exact=None, **draws):
    variables = [Variable(name, shape=x.shape[2:], integer=x.dtype.kind == "i") for name, x in draws.items()]
    return Posterior(method, variables, draws, seed=7, exact=exact)


def cells(summary, name):
    line = next(line for line in summary.to_markdown().splitlines() if line.startswith(f"| {name} |"))
    return line.strip("| ").split(" | ")[1:]


@pytest.mark.parametrize(
    ("value", "error", "text"),
    [
        (0.137255, 0.0009, "0.137"),
        (0.21, 0.0009, "0.210"),
        (-0.0004, 0.01, "0.00"),
        (12345.6, 90, "12300"),
        (1e9 + 0.123, 0.01, "1000000000.12"),
        (1.2345e-12, 1e-14, "1.23e-12"),
        (1.2345e20, 1e18, "1.23e+20"),
        (3.0, np.nan, "3"),
        (np.nan, 1, "-"),
        (-np.inf, 1, "-inf"),
    ],
)
def test_the_last_digit_is_about_as_large_as_the_error(value, error, text):
    assert rounded(value, error) == text


def test_csv_holds_full_precision_and_no_formula():
    _, *rows = csv.reader(io.StringIO(table().to_csv(), newline=""))
    assert [name for name, _ in rows] == ["'=1+1", "' @a", "x;'-2+3", *LABELS[3:]]
    np.testing.assert_array_equal([float(value or "nan") for _, value in rows], VALUES)


def test_json_is_strict_and_follows_the_language():
    content = json.loads(table("ja").to_json(), parse_constant=pytest.fail)
    assert [row["value"] for row in content["rows"]] == [-1.5, None, "Infinity", *VALUES[3:]]
    assert [row["name"] for row in content["rows"]] == LABELS
    assert content["warnings"] == ["低い"]


def test_labels_stay_text_in_html_markdown_and_a_terminal():
    tags, texts, parser = set(), [], HTMLParser()
    parser.handle_starttag, parser.handle_data = lambda tag, _: tags.add(tag), texts.append
    parser.feed(table()._repr_html_())
    assert not tags & {"script", "b"} and texts.count(LABELS[3]) == 3
    assert r"| a\|b  [2J |" in table().to_markdown() and r"[x\](y) \$a\$" in table().to_markdown()
    assert not {"\x1b", "\r"} & set(str(table()))


def test_wide_characters_line_up():
    lines = str(table("ja")).split("\n\n")[1].splitlines()
    assert lines[0].startswith("名前") and len(set(map(display_width, lines))) == 1


def test_frames_and_look_ups():
    assert table().to_pandas().loc["東京", "value"] == table().to_polars()["value"][-1] == table()["value"][-1] == 7
    assert table().row("東京") == {"name": "東京", "value": 7}
    with pytest.raises(UsageError, match="Did you mean 'value'"):
        table()["values"]
    with pytest.raises(UsageError, match="lang"):
        table("fr")


def test_a_long_table_shows_its_ends():
    lines = Table([Column.numbers("i", "i", range(100))]).to_text(max_rows=4).splitlines()
    assert [line.strip() for line in lines[2:7]] == ["0", "1", "2", "... 96 more", "99"]


def test_the_summary_of_draws():
    generator, shape = np.random.default_rng(1), (4, 1000)
    two = generator.normal(size=shape) + generator.choice([-6, 6], shape)
    draws = {"pi": generator.beta(14, 88, shape), "k": generator.poisson(2, shape), "two": two, "one": np.ones(shape)}
    summary = Summary(sampled(**draws), prob=0.9)
    for name, values in draws.items():
        row = summary.row(name)
        expected = [values.mean(), values.std(ddof=1), np.median(values), *np.quantile(values, [0.05, 0.95])]
        assert [row[key] for key in ("mean", "sd", "median", "eti_low", "eti_high")] == pytest.approx(expected)
    assert cells(summary, "pi")[1:4] == [f"{summary.row('pi')[key]:.3f}" for key in ("mean", "median", "sd")]
    assert cells(summary, "k")[2] == "2" and cells(summary, "k")[4] == "[0, 5]"
    assert cells(summary, "one") == ["1", "1", "1", "0", "[1, 1]", "[1, 1]", "-", "-", "-", "-"]
    assert "∪" in cells(summary, "two")[5]
    assert summary.row("two")["hdi_gap1_high"] == pytest.approx(6 - 1.645, abs=0.15)
    assert "NUTS: 4 x 1,000 draws, seed 7" in str(summary) and "90% HDI" in str(summary) and "█" in str(summary)
    assert max(map(display_width, summary.to_text(width=60).splitlines())) <= 60


def test_exact_rows_need_no_draws_and_stand_beside_point_estimates():
    exact = Posterior("exact", [Variable("pi")], {"pi": pytest.fail}, exact={"pi": Beta(14, 88)})
    summary = Summary(exact, points={"mle": {"pi": 0.13}.get, "map": {}.get}, lang="ja")
    assert summary.row("pi")["eti_high"] == pytest.approx(stats.beta(14, 88).ppf(0.975), rel=1e-12)
    assert cells(summary, "pi")[:4] == ["0.1300", "0.1300", "0.1373", "0.1349"]
    assert "厳密な事後分布" in str(summary) and "rhat" not in summary.to_dict()


def test_derived_rows_of_an_exact_fit_carry_their_error():
    values = np.random.default_rng(1).beta(14, 88, (4, 1000))
    summary = Summary(sampled("exact", {"pi": Beta(14, 88)}, pi=values, twice=2 * values))
    np.testing.assert_allclose(summary["mcse"], [np.nan, 2 * values.std(ddof=1) / np.sqrt(4000)])


def test_ten_thousand_parameters_fit_on_a_page():
    values = np.random.default_rng(1).normal(size=(1, 50, 10_002))
    draws = {"mu": values[..., 0], "z": values[..., 2:], "tau": values[..., 1]}
    variables = [Variable(name, shape=x.shape[2:]) for name, x in draws.items()]
    fit = Posterior("laplace", [*variables, Variable("huge", GENERATED, (10**8,))], draws)
    lines = str(Summary(fit)).splitlines()
    assert len(lines) < 72 and "'huge'" in lines[-2] and "60 of 10,002 rows" in lines[-1]
    assert lines[-5] == "... 9,942 more" and lines[-4].startswith("tau ")
    np.testing.assert_allclose(Summary(fit, ["z[9000]"])["mean"], values[..., 9001].mean())


def test_a_bar_appears_on_stderr_only_when_a_run_is_long_and_watched(capsys, monkeypatch):
    with progress.progress_bar(None) as report:
        assert report is None
    for patience, shown in ((1e9, False), (0, True)):
        monkeypatch.setattr(progress, "PATIENCE", patience)
        with progress.progress_bar(True, "ja") as report:
            report(1, 4, Text("Warm-up", "準備"))
        out, err = capsys.readouterr()
        assert not out and ("準備" in err and "25%" in err) == shown
