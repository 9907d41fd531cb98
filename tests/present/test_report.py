"""The report: every section for every method, in both languages, with the user's text kept as text."""

import os
import re
import shutil
import subprocess
from html.parser import HTMLParser
from pathlib import Path

import numpy as np
import pytest
from PIL import Image
from scipy import stats

import jigo
from jigo.api import report as sections
from jigo.cli.main import main
from jigo.messages.errors import UsageError
from jigo.present.report.page import Block

RATING = str(Path(__file__).parents[2] / "examples" / "rating.stan")
KEYS = ["model", "data", "priors", "prior-predictive", "method", "estimates", "sensitivity", "checks", "paragraph"]
BROWSER = next(filter(None, map(shutil.which, ("chromium", "chromium-browser", "google-chrome", "chrome"))), None)


class Page(HTMLParser):
    """`text` has each section's words, and `tags` every element with its attributes."""

    def __init__(self, source):
        super().__init__()
        self.text, self.tags, self._section = {}, [], "head"
        self.feed(source if isinstance(source, str) else source.read_text(encoding="utf-8"))

    def handle_starttag(self, tag, attributes):
        self.tags.append((tag, dict(attributes)))
        self._section = dict(attributes)["id"] if tag == "section" else "lead" if tag == "header" else self._section

    def handle_data(self, data):
        if not self.tags or self.tags[-1][0] != "style":
            self.text[self._section] = f"{self.text.get(self._section, '')} {data}"

    def missing(self):
        return sum("missing" in attributes.get("class", "") for _, attributes in self.tags)


@pytest.fixture
def no_figures(monkeypatch):
    """Most of a report's time goes to its figures, which other tests look at."""
    monkeypatch.setattr(sections, "figure_block", lambda caption, *_, **__: Block("note", caption))


@pytest.fixture(scope="module")
def japanese(sampled, tmp_path_factory):
    text = "</p><script>document.title = 'ran'</script>"
    return sampled.report(tmp_path_factory.mktemp("報告") / "a b.html", lang="ja", title=text, justification=text)


def test_the_numbers_and_the_paragraph(rating, tmp_path):
    page, truth = Page(rating.report(tmp_path / "r.html", prob=0.9)), stats.beta(18, 89)
    assert list(page.text)[2:] == [*KEYS, "repeat"] and not page.missing()
    low, high = truth.interval(0.9)
    assert f"{truth.mean():.4f}" in page.text["estimates"] and f"[{low:.4f}, {high:.4f}]" in page.text["estimates"]
    assert "For the author to write" in page.text["priors"]
    for part in ("K ~ binomial(N, pi)", "pi ~ beta(5, 2).", "[Say why", "closed form", "90%", "pi were sensitive"):
        assert part in page.text["paragraph"]
    assert f"NumPy {np.__version__}" in page.text["repeat"] and "R-hat" not in page.text["paragraph"]


@pytest.mark.parametrize(
    ("method", "named"),
    [
        ("quadrature", "数値積分"),
        ("nuts", "NUTS"),
        ("gibbs", "ギブス"),
        ("metropolis", "メトロポリス"),
        ("variational", "変分推論"),
        ("laplace", "ラプラス近似"),
    ],
)
def test_every_method_has_every_section(rating, tmp_path, no_figures, method, named):
    fit = rating.model.fit(rating.data, method=method, seed=1, lang="ja")
    page = Page(fit.report(tmp_path / "r.html"))
    assert list(page.text)[2:] == [*KEYS, "repeat"] and not page.missing()
    assert named in page.text["paragraph"]
    assert ("R-hat は最大で" in page.text["paragraph"]) == (method in ("nuts", "gibbs", "metropolis"))


def test_the_printed_call_repeats_a_saved_fit(sampled, tmp_path, monkeypatch, no_figures):
    sampled.save(tmp_path / "fit.nc")
    monkeypatch.setattr("jigo.api.record.__version__", "99.0")
    text = Page(jigo.load(tmp_path / "fit.nc").report(tmp_path / "r.html")).text
    assert "jigo 99.0," in text["repeat"] and "jigo 99.0" not in text["paragraph"]
    assert "sigma ~ normal(0, 2), restricted to (0, ∞)" in text["paragraph"]
    (tmp_path / "groups.stan").write_text(sampled.model.code, encoding="utf-8")
    monkeypatch.chdir(tmp_path)
    again = eval(re.search(r"fit = (.*\))", text["repeat"])[1], {"jigo": jigo, "data": sampled.data})
    assert np.array_equal(again.draws("a"), sampled.draws("a"))


def test_a_section_without_an_answer_says_why_and_warnings_lead(sampled, tmp_path, no_figures):
    fit = sampled.model.fit(sampled.data, priors={"a": "flat"}, method="nuts", draws=10, seed=1)
    page = Page(fit.report(tmp_path / "r.html"))
    assert page.missing() == 1 and "improper" in page.text["prior-predictive"]
    assert fit.warnings and all(warning in page.text["lead"] for warning in fit.warnings)
    assert "may be unreliable" in page.text["paragraph"] and "a ~ flat" in page.text["paragraph"]


def test_japanese_has_the_fields_terms_and_no_english_sentence(japanese):
    text = " ".join(Page(japanese).text.values())
    assert all(term in text for term in ("事前分布", "事後期待値", "確信区間", "最高事後密度区間", "感度分析"))
    assert not re.findall(r"\b(?:the|of|and|is|are|with|from|in)\b", text)


def test_it_stands_alone_and_keeps_text_as_text(japanese, sampled, labels):
    page = Page(japanese)
    links = [value for _, attributes in page.tags for key, value in attributes.items() if key in ("src", "href")]
    assert len(links) > 15 and all(link.startswith(("#", "data:image/")) for link in links)
    assert not {"script", "link", "iframe"} & {tag for tag, _ in page.tags}
    assert all(f"a[{label}]" in page.text["estimates"] for label in labels)
    assert "shops.csv：売上 $<b>$" in page.text["data"] and "{{ 7 * 7 }}" in page.text["model"]
    source = japanese.read_text(encoding="utf-8")
    assert str(Path(sampled.model.name).parent) not in source and "data:font/woff" in source and len(source) < 1.5e6


@pytest.mark.skipif(not BROWSER and not os.environ.get("JIGO_REQUIRE_BROWSER"), reason="no Chromium is installed")
def test_a_browser_shows_it(japanese, tmp_path, labels):
    offline = ["--host-resolver-rules=MAP * ~NOTFOUND", "--no-proxy-server", "--disable-background-networking"]
    quiet = ["--disable-gpu", "--disable-quic", "--no-first-run", "--disable-component-update", "--disable-sync"]
    as_root = ["--no-sandbox"] if hasattr(os, "geteuid") and os.geteuid() == 0 else []
    wanted = ["--dump-dom", f"--screenshot={tmp_path / 'page.png'}", "--window-size=900,3000"]
    command = [BROWSER, "--headless", *offline, *quiet, *as_root, f"--user-data-dir={tmp_path / 'profile'}", *wanted]
    page = Page(
        subprocess.run([*command, japanese.as_uri()], capture_output=True, check=True, timeout=120).stdout.decode()
    )
    assert list(page.text)[2:] == [*KEYS, "repeat"] and "script" not in {tag for tag, _ in page.tags}
    assert page.text["head"].strip().startswith("</p><script>") and f"a[{labels[1]}]" in page.text["estimates"]
    # Only the trace plot has the second chain's orange, so the images were decoded and drawn.
    pixels = np.asarray(Image.open(tmp_path / "page.png").convert("RGB")).astype(int)
    assert (np.abs(pixels - (220, 120, 50)).max(axis=2) < 45).sum() > 2000


def test_the_command(tmp_path, monkeypatch, capsys, no_figures):
    monkeypatch.chdir(tmp_path)
    assert main(["report", RATING, "N=100", "K=13", "--lang", "ja", "--conclusion", "pi > 0.1"]) == 0
    assert capsys.readouterr().out == "rating-report.html に書き出しました。\n"
    assert f"{stats.beta(14, 88).sf(0.1):.4g}" in Page(tmp_path / "rating-report.html").text["sensitivity"]
    (tmp_path / "data.csv").write_text("N,K\n9,2\n")
    assert main(["report", RATING, "data.csv", "-o", "data.csv"]) == 2
    assert (tmp_path / "data.csv").read_text() == "N,K\n9,2\n"


def test_another_fits_sensitivity_is_refused(rating, tmp_path):
    other = rating.model.fit({"N": 10, "K": 1}).sensitivity()
    with pytest.raises(UsageError, match="same fit"):
        rating.report(tmp_path / "r.html", sensitivity=other)
