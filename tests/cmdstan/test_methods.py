"""A model's executable, against closed forms and the behaviour that CmdStan's guide describes."""

import json
import re
from pathlib import Path

import numpy as np
import pytest

import jigo
from jigo.cmdstan.reading import read_csv

NORMAL = """
transformed data { real shift = normal_rng(0, 1); }
parameters { vector[2] x; }
model { x ~ multi_normal([shift, 0], [[4, 0.18], [0.18, 0.01]]); }
generated quantities { real seen = shift; real noise = normal_rng(0, 1); }"""
CONSTRAINED = """
parameters { simplex[3] s; array[2] tuple(real<lower=0>, matrix[2, 2]) t; }
model {
  s ~ dirichlet([2, 3, 4]');
  for (i in 1:2) { t[i].1 ~ gamma(3, i); to_vector(t[i].2) ~ normal([1, 2, 3, 4], i); }
}
generated quantities { real mixed = s[3] + 10 * t[2].1 + t[1].2[2, 1]; int k = categorical_rng(s); }"""


def column(name, file="output.csv"):
    return read_csv(Path(file)).columns([name])[:, 0]


def test_chains_of_one_seed_share_transformed_data_and_nothing_else(launch):
    for file, chain in (("a", 1), ("b", 2), ("again", 2)):
        launch(NORMAL, f"id={chain} random seed=5 output file={file}.csv sample")
    assert column("seen", "a.csv")[0] == column("seen", "b.csv")[0]
    for name in ("x.1", "noise"):
        assert abs(np.corrcoef(column(name, "a.csv"), column(name, "b.csv"))[0, 1]) < 0.15  # over 4 sds
        assert (column(name, "again.csv") == column(name, "b.csv")).all()


def test_several_chains_in_one_process(launch, capsys):
    for chain in (3, 4):
        Path(f"init_{chain}.json").write_text(json.dumps({"x": [chain, 0], "lp__": 1, "z": 2}), "utf-8")
    launch(NORMAL, "id=3 init=init.json sample algorithm=fixed_param num_samples=5 thin=2 num_chains=2")
    assert [column("x.1", f"output_{chain}.csv").tolist() for chain in (3, 4)] == [[3, 3, 3], [4, 4, 4]]
    assert "has values for z, which the program does not declare" in capsys.readouterr().out
    launch(NORMAL, "id=3 sample num_samples=7 num_warmup=50 save_warmup=1 thin=3 num_chains=2 output refresh=25")
    lines = Path("output_4.csv").read_text("utf-8").splitlines()
    kinds = "".join("#" if line.startswith("#") else "r" for line in lines)
    assert re.fullmatch("#+rr{17}#{4}r{3}#{5}", kinds)
    assert "# id = 4" in lines
    assert re.findall(r"Chain \[4\] Iteration: +(\d+) / 57", capsys.readouterr().out) == ["1", "25", "50", "51", "57"]


@pytest.mark.parametrize("metric", ["diag_e", "dense_e"])
def test_a_reported_metric_and_step_size_serve_a_run_without_adaptation(launch, metric):
    launch(NORMAL, f"random seed=1 sample algorithm=hmc metric={metric} adapt save_metric=1")
    saved, covariance = json.loads(Path("output_metric.json").read_text("utf-8")), np.array([[4, 0.18], [0.18, 0.01]])
    assert np.array(saved["inv_metric"]) == pytest.approx(covariance if metric == "dense_e" else [4, 0.01], rel=0.25)
    given = f"metric={metric} metric_file=output_metric.json stepsize={saved['stepsize']}"
    launch(NORMAL, f"random seed=2 init=0 output file=b.csv sample num_warmup=50 algorithm=hmc {given} adapt engaged=0")
    assert column("stepsize__", "b.csv") == pytest.approx(saved["stepsize"])
    assert 0.8 < column("accept_stat__", "b.csv").mean() < 0.98
    assert column("x.2", "b.csv").std() == pytest.approx(0.1, rel=0.2)
    launch(NORMAL, f"random seed=3 output file=c.csv sample num_warmup=19 algorithm=hmc {given} adapt save_metric=1")
    assert json.loads(Path("c_metric.json").read_text("utf-8"))["inv_metric"] == saved["inv_metric"]
    assert column("x.2", "c.csv").std() == pytest.approx(0.1, rel=0.2)


def test_quantities_are_generated_from_rounded_draws(launch):
    launch(CONSTRAINED, "random seed=1 sample num_samples=50 num_warmup=100 output sig_figs=4")
    launch(CONSTRAINED, "generate_quantities fitted_params=output.csv output file=g.csv")
    assert column("mixed", "g.csv") == pytest.approx(
        column("s.3") + 10 * column("t.2:1") + column("t.1:2.2.1"), abs=1e-3
    )
    assert set(column("k", "g.csv")) <= {1, 2, 3}


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("s.1,s.2\n0.5,0.5", "no value for s.3"),
        ("s.1,s.2,s.3,s.4\n0.25,0.25,0.25,0.25", r"has s\[4\]"),
        ("s.1,s.2,s.3\n0.2,0.3,0.5\n0.5,0.5,0.5", "In draw 2"),
        ("s.1,s.2,s.3\n0.2,0.3", "not a Stan CSV"),
    ],
)
def test_draws_of_another_model_are_refused(launch, text, message):
    Path("draws.csv").write_text(text, "utf-8")
    with pytest.raises(jigo.DataError, match=message):
        launch(
            "parameters { simplex[3] s; } generated quantities { real a = s[1]; }",
            "generate_quantities fitted_params=draws.csv",
        )


def test_a_gradient_has_its_coordinates_name(launch):
    Path("at.json").write_text(json.dumps({"params_r": [0] * 12}), "utf-8")
    launch(CONSTRAINED, "log_prob unconstrained_params=at.json")
    assert (column("g_t.2:1"), column("g_t.2:2.1.2"), column("g_t.1:2.2.1")) == pytest.approx((3 - 2, 3 / 4, 2))


def test_optimize_keeps_to_the_mode_near_its_start_and_to_its_limit(launch):
    code = "parameters { real x; } model { target += log_mix(0.3, normal_lpdf(x | -9, 1), normal_lpdf(x | 9, 1)); }"
    Path("init.R").write_text("x <- -6", "utf-8")
    launch(code, "init=init.R optimize save_iterations=1")
    assert column("x")[[0, -1]] == pytest.approx([-6, -9])
    assert column("converged__")[[0, -1]].tolist() == [0, 20]
    launch(CONSTRAINED, "optimize iter=2")
    assert column("converged__").tolist() == [40]


def test_optimize_finds_a_kink_and_refuses_a_density_with_no_maximum(launch, capsys):
    launch("parameters { real x; } model { x ~ double_exponential(3, 1); }", "random seed=1 optimize")
    assert column("x") == pytest.approx(3, abs=1e-5)
    funnel = """
        parameters { real<lower=0> s; vector[3] a; }
        model { a ~ normal(1, s); [0.9, 1, 1.1] ~ normal(a, 5); s ~ normal(0, 1); }"""
    assert launch(funnel, "random seed=1 optimize") == 1
    assert column("converged__").tolist() == [-1]
    assert "unbounded" in capsys.readouterr().out


def test_laplace_has_the_curvature_on_any_scale(launch):
    code = "parameters { real a; real b; } model { a ~ student_t(3, 1000, 1e-5); b ~ student_t(3, 0, 1e6); }"
    Path("mode.json").write_text('{"a": 1000, "b": 0}', "utf-8")
    launch(code, "laplace mode=mode.json output diagnostic_file=h.json")
    hessian = json.loads(Path("h.json").read_text("utf-8"))["Hessian"]
    assert np.diag(hessian) == pytest.approx([-4 / 3 * 1e10, -4 / 3 * 1e-12], rel=1e-4, abs=0)


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ("sample algorithm=hmc engine=static", "`engine=static`"),
        ("sample algorithm=hmc stepsize_jitter=0.5", "`stepsize_jitter=0.5`"),
        ("sample output diagnostic_file=d.csv", "`output diagnostic_file`"),
        ("sample opencl device=0", "`opencl`"),
        ("optimize algorithm=newton", "`algorithm=newton`"),
        ("variational adapt iter=9", "`adapt iter=9`"),
        ("sample delta=0.9", "`delta=0.9` is not an argument"),
        ("sample thin=0", "1 <= thin"),
        ("sample adapt delta=nan", "0 < delta < 1"),
        ("sample optimize", "`method=optimize` is not an argument"),
        ("id=1", "Name a method"),
    ],
)
def test_no_argument_is_silently_ignored(launch, words, message):
    with pytest.raises(jigo.JigoError, match=message):
        launch(NORMAL, words)
    assert not list(Path().iterdir())


def test_a_failed_chain_never_prints_the_line_that_means_success(launch, capsys):
    with pytest.raises(jigo.EvaluationError, match="broken"):
        launch(
            NORMAL.replace("real noise", 'if (x[1] < 99) fatal_error("broken"); real noise'), "sample num_samples=10"
        )
    assert "100%" not in capsys.readouterr().out


@pytest.mark.parametrize(
    ("warmup", "words"), [(1000, "num_chains=3"), (1, ""), (7, ""), (150, ""), (150, "algorithm=hmc metric=unit_e")]
)
def test_the_saved_warm_up_has_its_stated_length_even_with_two_modes(launch, warmup, words):
    code = "parameters { real x; } model { target += log_mix(0.3, normal_lpdf(x | -5, 1), normal_lpdf(x | 5, 1)); }"
    launch(code, f"random seed=1 sample num_warmup={warmup} num_samples=400 save_warmup=1 {words}")
    for file in Path().glob("*.csv"):
        before, after = file.read_text("utf-8").split("# Adaptation terminated")
        assert [len(re.findall(r"^-?\d", part, re.MULTILINE)) for part in (before, after)] == [warmup, 400]


def test_a_lone_chain_weighs_separate_modes(launch):
    code = "parameters { real x; } model { target += log_mix(0.3, normal_lpdf(x | -8, 1), normal_lpdf(x | 8, 1)); }"
    for chain in range(1, 5):
        launch(code, f"id={chain} random seed=1 sample")
        assert (column("x") < 0).mean() == pytest.approx(0.3, abs=0.1)
