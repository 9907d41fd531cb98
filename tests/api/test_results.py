"""Fits as other libraries read them, and as files."""

import errno
import os
from pathlib import Path

import arviz
import cmdstanpy
import h5py
import numpy as np
import pytest

import jigo
from jigo.marginals import Normal
from jigo.messages.errors import StorageError
from jigo.messages.text import Text
from jigo.posterior import Posterior
from jigo.posterior import posterior as posterior_module
from jigo.posterior.groups import make_groups


@pytest.fixture(scope="module")
def saved(fit, tmp_path_factory):
    fit.save(path := tmp_path_factory.mktemp("saved") / "fit.nc")
    return path


def with_exact_marginals(fit):
    draws = {name: fit.draws(name)[:2, :10] for name in fit}
    exact, warnings = {"a": Normal([1, 2], [1, 3**-0.5])}, [Text("A note.", "注意。")]
    record = {"seed": 2**63 - 1, "log_evidence": -1.5, "details": {"grid": np.eye(2), "pair": (1, "a"), 2: np.inf}}
    posterior = Posterior("exact", fit.posterior.variables.values(), draws, exact=exact, warnings=warnings, **record)
    return jigo.Fit(fit.model, fit.data, posterior, lang="ja")


def test_tidy_draws(fit):
    wide, long = fit.to_polars(), fit.to_pandas("a", "k", long=True)
    assert wide.columns[:6] == ["chain", "draw", "a[Osaka]", "a[東京]", "chain_", "M[1,1]"]
    assert wide.filter(chain=2, draw=5)["M[2,3]"].item() == fit.draws("a")[1, 4, 1]
    assert long.query("chain == 2 and draw == 5 and variable == 'a'")["value"].tolist() == fit.draws("a")[1, 4].tolist()
    assert fit.to_polars("a", "k", long=True).to_dict(as_series=False) == long.to_dict("list")


def test_arviz_reads_the_fit_and_the_saved_file(fit, saved):
    for result in (fit.to_arviz(), arviz.from_netcdf(saved)):
        np.testing.assert_array_equal(result.posterior["a"].sel(a_dim_0="東京"), fit.draws("a[2]"))
        np.testing.assert_array_equal(result.posterior["M"].sel(M_dim_0=2, M_dim_1=3), fit.draws("M[2,3]"))
        np.testing.assert_allclose(arviz.ess(result, var_names=["a"])["a"], fit.summary("a")["ess_bulk"])
        assert result.sample_stats["diverging"].dtype == bool and result.sample_stats["energy"].shape == (4, 1000)
        assert result.log_likelihood["log_lik"].shape == (4, 1000, 4)
        assert result.constant_data["N"] == 4
    assert fit.to_arviz().observed_data["y"].values.tolist() == [1, 1, 2, 3]


def test_further_groups_share_their_dimensions_with_the_data(fit):
    extra = {"posterior_predictive": {"y": np.zeros((4, 1000, 4))}, "prior": {"a": np.zeros((1, 5, 2))}}
    groups = make_groups(fit.posterior, fit.data, [], extra, observed=["y"])
    assert groups["posterior_predictive"]["y"][0][2:] == groups["observed_data"]["y"][0]
    assert groups["prior"]["a_dim_0"][1].tolist() == ["Osaka", "東京"]


@pytest.mark.parametrize("exact", [False, True])
def test_cmdstanpy_reads_the_csv(fit, tmp_path, exact):
    fit = with_exact_marginals(fit) if exact else fit
    paths = fit.to_cmdstan_csv(tmp_path / "draws")
    theirs = getattr(cmdstanpy, "from_output_files", cmdstanpy.from_csv)(tmp_path / "draws")
    order = [paths.index(Path(file)) for file in getattr(theirs, "csv_files", None) or theirs.runset.csv_files]
    for name in ("a", "M", "k", "chain"):
        np.testing.assert_array_equal(theirs.stan_variable(name), np.concatenate(fit.draws(name)[order]))
    if not exact:
        np.testing.assert_array_equal(theirs.method_variables()["energy__"].T, fit.posterior.stats.energy[order])
        with pytest.raises(StorageError, match=r"groups_3\.csv"):
            with_exact_marginals(fit).to_cmdstan_csv(tmp_path / "draws")


def test_a_loaded_fit_does_all_that_the_original_did(fit, saved):
    loaded = jigo.load(saved)
    assert loaded.summary().to_json() == fit.summary().to_json()
    assert loaded.to_polars().equals(fit.to_polars())
    assert loaded.prob("a[東京] > a[Osaka]") == fit.prob("a[東京] > a[Osaka]")
    assert loaded.density.transformed_data["noise"] == fit.density.transformed_data["noise"]
    assert loaded.posterior.settings == fit.posterior.settings
    again = loaded.model.fit(loaded.data, method="nuts", seed=loaded.seed)
    assert again.summary("a").to_csv() == fit.summary("a").to_csv()


def test_exact_marginals_and_details_are_saved(fit, tmp_path):
    with_exact_marginals(fit).save(tmp_path / "fit.nc")
    for path in (tmp_path / "fit.nc", Path(__file__).with_name("version1.nc")):
        loaded = jigo.load(path)
        assert (loaded.method, loaded.seed, loaded.warnings) == ("exact", 2**63 - 1, ("注意。",))
        assert loaded["a[東京]"].sd() == 3**-0.5 and loaded.posterior.log_evidence == -1.5
        np.testing.assert_equal(loaded.posterior.details, {"grid": np.eye(2), "pair": (1, "a"), 2: np.inf})
        np.testing.assert_array_equal(loaded.draws("chain"), 2 * loaded.draws("a[1]"))


def test_draws_too_large_to_save_are_made_again(fit, data, tmp_path, monkeypatch):
    monkeypatch.setattr(posterior_module, "MOST_VALUES", 1)
    fit.model.fit(data, method="nuts", seed=1).save(tmp_path / "fit.nc")
    assert "k" not in arviz.from_netcdf(tmp_path / "fit.nc").posterior
    np.testing.assert_array_equal(jigo.load(tmp_path / "fit.nc").draws("k"), fit.draws("k"))


def test_damaged_files(saved, tmp_path):
    content, path = saved.read_bytes(), tmp_path / "damaged.nc"
    flipped = (content[:at] + bytes([content[at] ^ 1]) + content[at + 1 :] for at in range(8, len(content) - 20, 9973))
    for damaged in (*(content[:length] for length in (0, 5, 100, len(content) // 2, -100)), *flipped):
        path.write_bytes(damaged)
        with pytest.raises(StorageError, match="truncated or damaged"):
            jigo.load(path)


def test_other_files(saved, tmp_path):
    (path := tmp_path / "other.nc").write_bytes(saved.read_bytes())
    with h5py.File(path, "r+") as file:
        file.attrs["jigo_format"] = 2
    with pytest.raises(StorageError, match="format 2, from a newer jigo"):
        jigo.load(path)
    h5py.File(path, "w").close()
    for other, words in ((path, "not a fit saved by jigo"), (__file__, "not a saved fit"), (tmp_path, "Cannot read")):
        with pytest.raises(StorageError, match=words):
            jigo.load(other)


def test_a_full_disk_leaves_the_earlier_file_as_it_was(fit, tmp_path, monkeypatch):
    def full(_):
        raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))

    fit.save(path := tmp_path / "fit.nc")
    earlier = path.read_bytes()
    monkeypatch.setattr(os, "fsync", full)
    with pytest.raises(StorageError, match=r"fit\.nc: No space left"):
        fit.save(path)
    assert list(tmp_path.iterdir()) == [path] and path.read_bytes() == earlier
