"""CmdStanPy on our installation, through real launchers. The posterior is beta(3, 9)."""

import os
import subprocess

import cmdstanpy
import numpy as np
import pytest
from scipy import stats

from jigo.cli.main import main
from jigo.cmdstan.launchers import EXTENSION

CODE = """// 視聴率
data { int N; array[N] int y; }
parameters { real<lower=0, upper=1> theta; }
model {
#include "likelihood.stan"
}
generated quantities { real odds = theta / (1 - theta); int next = bernoulli_rng(theta); }
"""
DATA = {"N": 10, "y": [0, 1, 0, 0, 0, 0, 0, 0, 0, 1]}
TRUTH = stats.beta(3, 9)


@pytest.fixture
def program(selected, tmp_path):
    folder = tmp_path / "my models"
    folder.mkdir()
    (folder / "likelihood.stan").write_text("y ~ bernoulli(theta);", "utf-8")
    (folder / "numpy.py").write_text("raise SystemExit('a file of the user was imported')", "utf-8")
    (folder / "coin.stan").write_text(CODE.replace("視聴率", "rate" if os.name == "nt" else "視聴率"), "utf-8")
    return folder / "coin.stan"


def test_a_whole_analysis(program):
    model = cmdstanpy.CmdStanModel(stan_file=program)
    assert model.src_info()["parameters"] == {"theta": {"type": "real", "dimensions": 0}}
    fit = model.sample(DATA, chains=2, seed=1, save_warmup=True, iter_warmup=200, show_progress=False)
    assert fit.draws(inc_warmup=True).shape == (1200, 2, 10)
    row = fit.summary().loc["theta"]
    assert row["Mean"] == pytest.approx(TRUTH.mean(), abs=5 * row["MCSE"])
    assert row["StdDev"] == pytest.approx(fit.stan_variable("theta").std(ddof=1), rel=1e-5)
    assert "no problems detected" in fit.diagnose()
    # The variance of logit(theta) is a sum of trigammas.
    assert fit.inv_metric.ravel() == pytest.approx([0.3949 + 0.1175] * 2, rel=0.25)
    again = model.generate_quantities(DATA, fit, seed=2)
    assert again.stan_variable("odds") == pytest.approx(fit.stan_variable("odds"), rel=1e-6)


def test_estimates_and_approximations(program):
    model = cmdstanpy.CmdStanModel(stan_file=program)
    assert model.optimize(DATA, seed=1).stan_variable("theta") == pytest.approx(0.2, abs=1e-6)
    laplace = model.laplace_sample(DATA, seed=1, draws=4000)
    logits = np.log(laplace.stan_variable("odds"))
    assert (logits.mean(), logits.var()) == pytest.approx((np.log(1 / 3), 1 / 3 + 1 / 9), abs=0.05)
    variational = model.variational(DATA, seed=1)
    assert variational.stan_variable("theta", mean=False).mean() == pytest.approx(TRUTH.mean(), abs=0.02)
    table = model.log_prob({"theta": 0.4}, DATA, jacobian=False)
    assert table.to_numpy()[0] == pytest.approx([np.log(0.4**2 * 0.6**8), 2 - 10 * 0.4])


def test_failures_reach_the_user_by_name(program):
    with pytest.raises(ValueError, match="STAN_OPENCL"):
        cmdstanpy.CmdStanModel(stan_file=program, cpp_options={"STAN_OPENCL": "TRUE"})
    model = cmdstanpy.CmdStanModel(stan_file=program)
    with pytest.raises(RuntimeError, match="cannot honour `method=pathfinder`"):
        model.pathfinder(DATA)
    with pytest.raises(RuntimeError, match="cannot honour `adapt window=30`"):
        model.sample(DATA, chains=1, adapt_metric_window=30, show_progress=False)
    program.write_text("parameters { real x } model { }", "utf-8")
    with pytest.raises(ValueError, match=r"Syntax error: coin\.stan, line 1"):
        cmdstanpy.CmdStanModel(stan_file=program, force_compile=True)


def test_a_real_installation_is_left_alone(tmp_path, capsys):
    (tmp_path / "makefile").write_text("CMDSTAN_VERSION := 2.39.0\n", "utf-8")
    assert main(["cmdstan", str(tmp_path)]) == 5
    assert "left as it is" in capsys.readouterr().err
    assert os.listdir(tmp_path) == ["makefile"]
    for _ in range(2):
        assert main(["cmdstan", str(tmp_path / "ours"), "--lang", "ja"]) == 0
    assert 'JIGO_LANG = "ja"' in capsys.readouterr().out


def test_make_serves_cmdstanr_in_our_folder_and_gives_way_elsewhere(selected, tmp_path, monkeypatch):
    def make(*words, cwd):
        return subprocess.run([os.environ["MAKE"], *words], cwd=cwd, capture_output=True, text=True, check=False)

    assert make("-s", "print-STANCFLAGS", cwd=selected).stdout.strip() == "STANCFLAGS ="
    assert "no C++" in make("-s", "print-CXXFLAGS", cwd=selected).stderr
    # Any executable serves as the system's make.
    (tmp_path / f"make{EXTENSION}").write_bytes((selected / "bin" / f"stanc{EXTENSION}").read_bytes())
    (tmp_path / f"make{EXTENSION}").chmod(0o755)
    monkeypatch.setenv("PATH", os.pathsep.join([str(selected / "tools"), str(tmp_path), os.environ["PATH"]]))
    assert make("--version", cwd=tmp_path).stdout.startswith("stanc3")
