"""The command line: results on stdout, the rest on stderr, and an exit code for each outcome."""

import csv
import json
import subprocess
import sys
from pathlib import Path

import pytest
from scipy import stats

from jigo.cli import options
from jigo.cli.main import main

RATING = str(Path(__file__).parents[2] / "examples" / "rating.stan")
NUTS = ["fit", RATING, "N=100", "K=13", "--method", "nuts", "--seed", "1"]


@pytest.fixture
def jigo(capsys):
    def run(*words):
        try:
            status = main([str(word) for word in words])
        except SystemExit as stop:
            status = stop.code
        return status, *capsys.readouterr()

    return run


def test_the_rating_example(jigo):
    status, out, err = jigo(*NUTS, "--format", "json", "--prob", "pi > 0.15")
    result, truth = json.loads(out), stats.beta(14, 88)
    (row,) = result["rows"]
    assert (status, err, result["method"], result["seed"], result["warnings"]) == (0, "", "nuts", 1, [])
    assert [row["mean"], row["eti_low"], row["eti_high"]] == pytest.approx(
        [truth.mean(), *truth.interval(0.95)], abs=0.008
    )
    assert result["probabilities"]["pi > 0.15"] == pytest.approx(truth.sf(0.15), abs=0.04)
    (line,) = csv.DictReader(jigo(*NUTS, "--format", "csv")[1].splitlines())
    assert float(line["mean"]) == row["mean"]
    assert f"| {row['mean']:.3f} |" in jigo(*NUTS, "--format", "markdown")[1]
    assert "事後期待値" in jigo(*NUTS, "--lang", "ja")[1]


def test_a_whole_process_imports_no_large_library_and_survives_an_ascii_terminal(jigo, monkeypatch):
    jigo(*NUTS)
    monkeypatch.setenv("PYTHONIOENCODING", "ascii")
    done = subprocess.run([sys.executable, "-X", "importtime", "-m", "jigo", *NUTS], capture_output=True, text=True)
    imported = {line.split("|")[-1].strip().split(".")[0] for line in done.stderr.splitlines()}
    assert done.returncode == 0 and "95% ETI" in done.stdout and "?" not in done.stdout
    assert "numpy" in imported and not imported & {"scipy", "polars", "matplotlib", "rich", "xarray", "h5py", "pandas"}


def test_a_saved_fit_prints_as_it_did(jigo, tmp_path):
    first = jigo(*NUTS, "--save", tmp_path / "fit.nc", "--cmdstan-csv", tmp_path / "draws")
    assert first == jigo("summary", tmp_path / "fit.nc", "--variables", "pi")
    assert len(list(tmp_path.glob("draws/rating_?.csv"))) == 4


def test_failed_diagnostics_still_give_the_table(jigo):
    status, out, err = jigo(*NUTS, "--draws", "20")
    assert status == 3 and "95% ETI" in out and "Warning" not in out and "ESS is" in err


def test_check_says_what_each_variable_got(jigo, tmp_path):
    (model := tmp_path / "m.stan").write_text("data { int N; int J; array[N] int<lower=1, upper=J> g; vector[N] y; }")
    (data := tmp_path / "d.csv").write_bytes("店;売上\n東京;1.500\n大阪;2.250\n".encode("euc_jp"))
    words = ["g=店", "--encoding", "euc_jp", "y=売上", "--decimal", ",", "--levels", "g=東京,京都,大阪"]
    status, out, _ = jigo("check", model, data, *words, "--format", "json")
    assert status == 0
    assert [row["values"] for row in json.loads(out)["rows"]] == [
        "2",
        "3",
        "3 levels: '東京', '京都', '大阪'",
        "1500 to 2250",
    ]
    assert "is a valid Stan program" in jigo("check", model)[1]


@pytest.mark.parametrize(
    ("words", "expected", "message"),
    [
        (["fit", RATING, "N=100", "K=130"], 2, "K is 130"),
        (["fit", RATING, "N=100"], 2, "K=VALUE"),
        (["check", RATING, "absent.csv"], 2, "absent.csv"),
        (["check", __file__], 2, "line 1"),
        ([*NUTS, "--adapt-delta", "2"], 2, "adapt_delta"),
        ([*NUTS, "--variables", "p"], 2, "no variable 'p'"),
        ([*NUTS, "--interval", "95"], 2, "0.95"),
        ([*NUTS, "--format", "xml"], 2, "markdown"),
        ([RATING], 2, "jigo fit"),
        ([*NUTS, "--save", "absent/fit.nc"], 5, "no folder"),
        (["summary", RATING], 5, "not a saved fit"),
    ],
)
def test_faults_get_a_message_and_no_result(jigo, words, expected, message):
    status, out, err = jigo(*words)
    assert (status, out) == (expected, "") and message in err


@pytest.mark.parametrize(("fault", "expected"), [(ZeroDivisionError, 1), (KeyboardInterrupt, 130)])
def test_no_traceback(jigo, monkeypatch, fault, expected):
    def fail(_):
        raise fault

    monkeypatch.delenv("JIGO_TRACEBACK", raising=False)
    monkeypatch.setattr(options, "fit_from", fail)
    status, _, err = jigo(*NUTS)
    assert status == expected and len(err.splitlines()) == 1


@pytest.mark.parametrize(
    ("words", "message"),
    [
        (["fit", "--variables", "pie"], "Did you mean"),
        (["fit", "--variables", "pi[2]", "--prior", "pi=beta(2, 2)"], "too many indices"),
        (["fit", "--prob", "p > 0.1"], "p > 0.1"),
        (["fit", "--prob", "0.9"], "--interval 0.9"),
        (["sensitivity", "--conclusion", "0 < pi < 1"], "chain"),
        (["report", "--variables", "rho"], "no variable 'rho'"),
        (["predict", "--interval", "90"], "0.95"),
    ],
)
def test_a_misspelt_question_is_refused_before_the_fit(jigo, monkeypatch, words, message):
    monkeypatch.setattr("jigo.api.methods.infer", lambda *_: pytest.fail("The fit began."))
    status, out, err = jigo(words[0], RATING, "N=100", "K=13", *words[1:])
    assert (status, out) == (2, "") and message in err


def test_an_improper_posterior_is_a_question_with_no_answer(jigo, tmp_path):
    (model := tmp_path / "m.stan").write_text("parameters { real x; } model { target += -log1p_exp(x); }")
    status, _, err = jigo("fit", model)
    assert status == 4 and "improper" in err


def test_a_saved_fit_takes_no_fitting_options(jigo, tmp_path):
    jigo(*NUTS, "--save", saved := tmp_path / "any-name")
    assert "is a saved fit" in jigo("fit", saved)[2]
    status, _, err = jigo("evidence", saved, "--draws", "4000")
    assert status == 2 and "--draws needs the Stan program" in err
    status, out, _ = jigo(
        "compare", saved, RATING, "N=100", "K=13", "--method", "exact", "--role", f"{RATING}:10=prior"
    )
    assert status == 0 and "-4.6" in out  # a flat prior gives each count the probability 1 / 101


def test_the_prior_command_takes_another_prior(jigo):
    out = jigo("prior", RATING, "N=100", "--prior", "pi=beta(30, 10)", "--seed", "1", "--format", "json")[1]
    assert json.loads(out)["rows"][0]["mean"] == pytest.approx(0.75, abs=0.01)
