"""The starter notebooks run in IPython, which is the kernel of Jupyter and of Colab, and errors there are short."""

import json
import re
from pathlib import Path

import pytest
from IPython.core.interactiveshell import InteractiveShell
from IPython.utils.capture import capture_output
from scipy import stats
from traitlets.config import Config

EXAMPLES = Path(__file__).parents[1] / "examples"


@pytest.fixture
def shell(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("IPYTHONDIR", str(tmp_path / "ipython"))
    monkeypatch.setenv("JIGO_LANG", "")  # so that a notebook's own setting is undone afterwards
    shell = InteractiveShell.instance(config=Config({"HistoryManager": {"enabled": False}}))
    yield shell
    shell.cleanup()
    InteractiveShell.clear_instance()


def displayed(shell, notebook):
    """Runs every cell, and gives each one's result in all the forms that a front end could show."""
    results = []
    for cell in json.loads((EXAMPLES / notebook).read_text(encoding="utf-8"))["cells"]:
        if cell["cell_type"] == "code":
            outcome = shell.run_cell("".join(cell["source"]))
            outcome.raise_error()
            if outcome.result is not None:
                results.append(shell.display_formatter.format(outcome.result)[0])
    return results


@pytest.mark.parametrize(("notebook", "title"), [("start.ipynb", "Exact posterior"), ("start.ja.ipynb", "事後分布")])
def test_a_starter_notebook_runs_with_no_other_file(shell, tmp_path, notebook, title):
    share, probability, update, sensitivity, _, line, slope, prediction = displayed(shell, notebook)
    assert title in share["text/html"] and "0.1373" in share["text/html"]  # the mean of beta(14, 88)
    assert shell.user_ns["fit"].prob("p > 0.1") == pytest.approx(stats.beta(14, 88).sf(0.1))
    assert "0.8" in probability["text/plain"]
    assert "image/png" in update and "image/png" in slope
    assert all("<table" in result["text/html"] for result in (sensitivity, line, prediction))
    low, high = shell.user_ns["line"]["b"].eti(0.99)
    assert low < 1.2 < high
    assert (tmp_path / "sales.html").exists() and (tmp_path / "sales.nc").exists()


@pytest.mark.parametrize(("lang", "words"), [("en", "Did you mean 'mu'?"), ("ja", "'mu' の誤りではありませんか。")])
def test_an_error_shows_its_message_and_no_traceback(shell, monkeypatch, lang, words):
    monkeypatch.setenv("JIGO_LANG", lang)
    with capture_output() as captured:
        shell.run_cell("import jigo\njigo.Model(code='parameters { real mu; } model { muu ~ normal(0, 1); }')")
    heading, source, carets = re.sub(r"\x1b\[[\d;]*m", "", captured.stdout).strip().splitlines()
    assert heading.startswith("ProgramError: ") and heading.endswith(words)
    assert source[carets.index("^") :].startswith("muu")
