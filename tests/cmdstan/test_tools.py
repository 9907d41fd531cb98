"""stanc, stansummary, diagnose and grep."""

import csv
import json
from pathlib import Path

import numpy as np
import pytest
from scipy import stats

import jigo
from jigo.cmdstan.diagnose import diagnose
from jigo.cmdstan.grep import grep
from jigo.cmdstan.stanc import stanc
from jigo.cmdstan.stansummary import stansummary

EXAMPLES = sorted((Path(__file__).parents[2] / "examples").glob("*.stan"))
UNTIDY = """# 古い書き方
functions{
#include f.stan
}
data{int N;real<lower=-1,upper=1>y[N];   // the outcome


}
parameters{real a,b;}
model{for(n in 1:N)if(y[n]>0)y[n]~normal(((a)),/* fixed */1e0)T[-1,];else target+=-f(b)*(n>1?2:3);}
"""


@pytest.fixture
def formatted(tmp_path, capsys):
    (tmp_path / "f.stan").write_text("real f(real x) { return x^2; }", "utf-8")

    def run(code, *flags):
        (tmp_path / "m.stan").write_bytes(code if isinstance(code, bytes) else code.encode())
        stanc([str(tmp_path / "m.stan"), *flags])
        return capsys.readouterr().out

    return run


def test_formatting_keeps_comments_includes_and_spelling(formatted):
    assert formatted(UNTIDY, "--auto-format") == (
        "// 古い書き方\n"
        "functions {\n  #include f.stan\n}\n"
        "data {\n  int N;\n  real<lower=-1, upper=1> y[N]; // the outcome\n\n}\n"
        "parameters {\n  real a, b;\n}\n"
        "model {\n"
        "  for (n in 1:N) if (y[n] > 0) y[n] ~ normal(((a)), /* fixed */ 1e0) T[-1,];\n"
        "  else target += -f(b) * (n > 1 ? 2 : 3);\n"
        "}\n"
    )


def test_the_canonical_form_is_in_todays_syntax(formatted):
    text = formatted(UNTIDY, "--print-canonical")
    assert "array[N] real<lower=-1, upper=1> y; // the outcome" in text
    assert "  real f(real x) {\n    return x ^ 2;\n  }" in text
    assert "    if (y[n] > 0) {\n      /* fixed */\n      y[n] ~ normal(a, 1.0) T[-1,];\n    } else {" in text


@pytest.mark.parametrize("file", EXAMPLES, ids=lambda file: file.stem)
def test_formatting_again_changes_nothing(formatted, file):
    once = formatted(file.read_bytes(), "--auto-format", "--max-line-length=40")
    assert formatted(once, "--auto-format", "--max-line-length=40") == once


def test_formatting_damages_no_comment(formatted):
    with pytest.raises(jigo.UsageError, match="not in UTF-8"):
        formatted(UNTIDY.encode("cp932"), "--auto-format")


def test_info_is_as_stanc_gives_it(formatted, tmp_path):
    code = "functions {\n#include f.stan\n} data { array[2] tuple(int, cov_matrix[2]) t; }"
    code += "model { exp(1) ~ normal(0, 1); }"
    info = json.loads(formatted(code, "--info"))
    members = [{"type": "int", "dimensions": 0}, {"type": "real", "dimensions": 2}]
    assert info["inputs"] == {"t": {"type": members, "dimensions": 1}}
    assert (info["functions"], info["distributions"]) == (["exp"], ["normal_lupdf"])
    assert Path(*info["included_files"]).samefile(tmp_path / "f.stan")
    with pytest.raises(jigo.UnsupportedError, match="--warn-pedantic"):
        formatted(code, "--warn-pedantic")
    with pytest.raises(jigo.ProgramError, match="no integer parameters"):
        formatted("parameters { int<lower=0, upper=1> z; } model { z ~ bernoulli(0.3); }")


@pytest.fixture
def chains(tmp_path):
    """Two files with two rows of saved warm-up, in which m[2,1] has not mixed and one transition diverged."""
    draws = np.random.default_rng(1).normal(size=(2, 502, 4))
    draws[..., 0], draws[:, :2], draws[1, :, 2] = 0, 1000, draws[1, :, 2] + 3
    draws[0, 9, 0] = 1
    opening = "# save_warmup = true\n# num_warmup = 4\n# thin = 2\ndivergent__,treedepth__,m.2.1,m.1.2"
    for k in range(2):
        np.savetxt(tmp_path / f"{k}.csv", draws[k], delimiter=",", header=opening, comments="")
    return [str(tmp_path / f"{k}.csv") for k in range(2)], draws[:, 2:]


def test_the_summary_leaves_out_the_warm_up(chains, tmp_path):
    files, draws = chains
    stansummary([*files, "--percentiles= 2.5,50", "-i", "m", f"--csv_filename={tmp_path / 'table.csv'}"])
    first, second = list(csv.DictReader((tmp_path / "table.csv").read_text("utf-8").splitlines()))[:2]
    assert (first["name"], second["name"]) == ("m[1,2]", "m[2,1]")
    values = draws[..., 3].ravel()
    expected = values.mean(), np.quantile(values, 0.025), stats.median_abs_deviation(values, scale="normal")
    assert [float(first[key]) for key in ("Mean", "2.5%", "MAD")] == pytest.approx(expected, rel=1e-4)
    assert float(second["R_hat"]) > 1.5


def test_diagnose_names_the_faults(chains, capsys):
    diagnose(chains[0])
    text = capsys.readouterr().out
    assert "1 of 1,000" in text and "m[2,1]" in text and "no problems" not in text


def test_grep_reads_as_cmdstanr_asks(home, tmp_path, capsysbinary):
    (tmp_path / "a.csv").write_bytes(b"# a\nlp__\n-1\n# b\n")
    grep(home, ["-v", "^#", "--color=never", str(tmp_path / "a.csv")])
    grep(home, ["^[#a-zA-Z]", "--color=never", str(tmp_path / "a.csv")])
    assert capsysbinary.readouterr().out == b"lp__\n-1\n" + b"# a\nlp__\n# b\n"
