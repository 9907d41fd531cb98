"""One model and many data sets, on threads, processes and a Dask cluster."""

import json
import multiprocessing
import pickle
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor

import numpy as np
import polars as pl
import pytest
from scipy import stats
from workflow import many_tasks

import jigo
from jigo.cli.main import main
from jigo.messages.errors import DataError, UsageError
from jigo.posterior import posterior
from jigo.workflow.many import WorkerError, run_each

COIN = """data { int N; array[N] int<lower=0, upper=1> y; } parameters { real<lower=0, upper=1> p; }
model { p ~ beta(2, 2); y ~ bernoulli(p); }"""
LINE = """data { int N; int J; array[N] int<lower=1, upper=J> g; vector[N] y; }
parameters { vector[J] a; real<lower=0> s; } model { a ~ student_t(5, 0, 5); s ~ exponential(1); y ~ normal(a[g], s); }
generated quantities { real fresh = normal_rng(a[1], s); }"""
OPTIONS = {"by": "shop", "seed": 3, "chains": 2, "draws": 300, "method": "nuts"}


@pytest.fixture(scope="module")
def sales():
    shop = np.repeat(["s1", "s2", "s3", "s10", "bad"], 24)
    y = np.random.default_rng(0).normal(np.repeat([0, 3, 6, 9, 0], 24)).tolist()
    y[100] = None
    g = [("b", "c")[i % 2] if name == "s2" else "abc"[i % 3] for i, name in enumerate(shop)]
    return pl.DataFrame({"shop": shop, "g": g, "y": y})


@pytest.fixture(scope="module")
def line():
    return jigo.Model(code=LINE)


@pytest.fixture(scope="module")
def local(line, sales):
    return line.fit(sales, **OPTIONS)


def assert_same(fits, others):
    assert list(fits) == list(others) == ["s1", "s2", "s3", "s10"], fits.failures
    assert (fits.warnings, fits.summary().to_csv()) == (others.warnings, others.summary().to_csv())
    for name, fit in fits.items():
        for variable in ("a", "s", "fresh"):
            np.testing.assert_array_equal(fit.draws(variable), others[name].draws(variable))
        np.testing.assert_array_equal(fit.posterior.stats.energy, others[name].posterior.stats.energy)
    assert fits["s3"].prob("a[1] * s > 5") == others["s3"].prob("a[1] * s > 5")


def test_each_data_set_gets_its_own_answer_and_a_bad_one_its_error():
    data = {"few": {"y": [1, 0, 0]}, "wrong": {"y": [1, 2]}, "lost": "no such file.csv", "more": {"y": [1] * 9}}
    fits = jigo.Model(code=COIN).fit_many(data, seed=1)
    assert (list(fits), list(fits.failures)) == (["few", "more"], ["wrong", "lost"])
    assert fits.summary()["mean"] == pytest.approx([3 / 7, 11 / 13])
    assert fits.prob("p > 0.5")["few"] == pytest.approx(stats.beta(3, 4).sf(0.5))
    assert fits.warnings[0].startswith("wrong has no fit. y[2] is 2")
    with pytest.raises(DataError, match=r"y\[2\]"):
        fits["wrong"]
    with pytest.raises(UsageError, match="'few'"):
        fits["fwe"]
    assert "wrong" not in fits and fits.get("other") is None


def test_equal_data_sets_have_independent_draws():
    fits = jigo.Model(code=COIN).fit_many([{"y": [1, 0]}] * 2, seed=1)
    assert abs(np.corrcoef(fits[0].draws("p").ravel(), fits[1].draws("p").ravel())[0, 1]) < 0.06  # 3.8 errors


def test_faults_of_the_whole_call_are_raised():
    model, one = jigo.Model(code=COIN), {"y": [1]}
    closed = ThreadPoolExecutor()
    closed.shutdown()
    for call, message in [
        (lambda: model.fit_many([]), "no data sets"),
        (lambda: model.fit_many("a.csv"), "Give a list"),
        (lambda: model.fit_many([{"y": [2]}]), "No data set has a fit. For 0: y"),
        (lambda: model.fit_many([one], executor=4), "executor must be"),
        (lambda: model.fit_many([one], executor=closed), "takes no work"),
        (lambda: model.fit(one, executor=closed), "by=COLUMN"),
        (lambda: model.fit(pl.DataFrame(one), by="shop"), "no column 'shop'"),
    ]:
        with pytest.raises(jigo.JigoError, match=message):
            call()


def test_a_group_is_fitted_as_it_would_be_alone(line, sales, local):
    part = sales.filter(shop="s3")
    alone = line.fit(part, seed=local["s3"].seed, chains=2, draws=300, method="nuts")
    np.testing.assert_array_equal(alone.draws("a"), local["s3"].draws("a"))
    np.testing.assert_array_equal(line.fit(part, **OPTIONS)["s3"].draws("a"), alone.draws("a"))
    assert "row 101" in str(local.failures["bad"])


def test_the_table_lines_up_elements_by_their_labels(local):
    table = local.summary("a")
    rows = list(zip(table["variable"], table["group"], strict=True))
    assert rows[:5] == [("a[a]", "s1"), ("a[a]", "s3"), ("a[a]", "s10"), ("a[b]", "s1"), ("a[b]", "s2")]
    assert table["mean"] == pytest.approx([local[group][name].mean() for name, group in rows])
    assert list(local.summary("a[a]")["group"]) == ["s1", "s3", "s10"]
    whole, page = (table.to_text(max_rows=most, warnings=False).splitlines() for most in (None, 4))
    assert page[-3].split() == whole[-1].split()
    with pytest.raises(UsageError, match="no variable"):
        local.summary("b")


def test_draws_too_large_to_send_are_made_again(line, sales, monkeypatch):
    fit = line.fit(sales.filter(shop="s1"), seed=1, draws=50)
    monkeypatch.setattr(posterior, "MOST_VALUES", 10)
    sent = pickle.dumps(fit)
    assert fit.draws("fresh").tobytes() not in sent
    np.testing.assert_array_equal(pickle.loads(sent).draws("fresh"), fit.draws("fresh"))


def test_processes_agree_and_a_broken_pool_loses_nothing(line, sales, local, tmp_path):
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        assert_same(line.fit(sales, executor=pool, **OPTIONS), local)
        results = run_each(many_tasks.unsendable, None, range(300), executor=pool)
        assert isinstance(results.pop(2), WorkerError) and results == [0, 1, *range(3, 300)]
        assert run_each(many_tasks.dies_once, tmp_path / "died", range(9), executor=pool) == [i * i for i in range(9)]
    assert (tmp_path / "died").exists()


def test_a_dask_cluster_agrees_compiles_once_and_survives_a_death(line, sales, local, tmp_path, capsys):
    distributed = pytest.importorskip("distributed")
    place = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0", "local_directory": tmp_path}
    quiet = {"scheduler_kwargs": {"dashboard": False}, "silence_logs": 50}
    with (
        distributed.LocalCluster(n_workers=2, threads_per_worker=2, processes=True, **place, **quiet) as cluster,
        distributed.Client(cluster, set_as_default=False) as client,
    ):
        client.run(many_tasks.count_loads)
        assert_same(line.fit(sales, executor=client, **OPTIONS), local)
        counts = list(client.run(many_tasks.loaded).values())
        assert all(total == distinct for total, distinct in counts) and max(counts)[0] > 0

        (tmp_path / "coin.stan").write_text(COIN)
        (tmp_path / "tosses.csv").write_text("coin,y\n=1+1,1\n=1+1,1\nb,0\nc,7\n")
        words = ["fit", str(tmp_path / "coin.stan"), str(tmp_path / "tosses.csv"), "--by", "coin", "--format"]
        assert main([*words, "json", "--executor", cluster.scheduler_address]) == 3
        answer = json.loads(capsys.readouterr().out)
        assert {row["group"]: row["mean"] for row in answer["rows"]} == pytest.approx({"=1+1": 4 / 6, "b": 2 / 5})
        assert "row 5" in answer["failures"]["c"]
        assert main([*words, "csv"]) == 3 and ",'=1+1," in capsys.readouterr().out
        assert main([*words, "csv", "--save", str(tmp_path / "fit.nc")]) == 2

        squares = run_each(many_tasks.dies_once, tmp_path / "died", range(9), executor=client.get_executor())
        assert squares == [i * i for i in range(9)] and (tmp_path / "died").exists()
