"""A table's headings keep their meaning after the fit: in new data, and as the names of coefficients."""

import numpy as np
import polars as pl
import pytest

import jigo

MODEL = jigo.Model(
    code="""
    data { int N, K; matrix[N, K] X; vector[N] offset_; vector[N] y; }
    parameters { vector[K] b; }
    model { b ~ normal(0, 1000); y ~ normal(offset_ + X * b, 0.001); }"""
)
COLUMNS = {"y": "sales", "offset_": "base", "X": [1, "price", "rain"]}
DAYS = pl.DataFrame({"price": [1.0, 2, 3, 5], "rain": [0.0, 4, 1, 2], "base": [7.0, 0, 3, 1]}).with_columns(
    sales=pl.col("base") + 100 + 10 * pl.col("price") - pl.col("rain")
)


def test_new_data_is_read_with_the_fits_columns(tmp_path):
    MODEL.fit(DAYS, columns=COLUMNS).save(tmp_path / "fit.nc")
    fit, new = jigo.load(tmp_path / "fit.nc"), {"rain": [3, 0], "base": [0, 50], "price": [1, 2]}
    for source in (new, pl.DataFrame(new)):
        assert fit.predict(source)["y"].mean() == pytest.approx([107, 170], abs=0.01)
    with pytest.raises(jigo.DataError, match="no column 'rain'"):
        fit.predict({"price": [1, 2], "base": [0, 0]})
    frame = pl.DataFrame({"one": [1, 1]} | new).select("one", "rain", "price")
    for source in ([pl.DataFrame(new), "X=1,rain,price"], {"X": frame, "base": [0, 0]}):
        with pytest.raises(jigo.DataError, match="fit's order"):
            fit.predict(source)
    assert fit.predict({"X": np.ones((1, 3)), "offset_": [0]})["y[1]"].mean() == pytest.approx(109, abs=0.01)


def test_a_prior_names_its_element_by_label():
    priors = {"b[rain]": "normal(5, 1e-6)"}
    assert MODEL.fit(DAYS, columns=COLUMNS, priors=priors)["b[3]"].mean() == pytest.approx(5, abs=0.01)
    other = MODEL.fit(DAYS, columns=COLUMNS).sensitivity(priors=priors).answers[1]
    assert other.marginal("b[3]").mean() == pytest.approx(5, abs=0.01)
