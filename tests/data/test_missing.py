"""missing="drop" leaves out the incomplete rows, says how many, and never shifts one row against another."""

import numpy as np
import pandas as pd
import polars as pl
import pytest

import jigo
from jigo.cli.main import main

CODE = """data { int N, J, K; array[N] int<lower=1, upper=J> g; matrix[N, K] X; vector[N] y; }
parameters { vector[J] a; vector[K] b; } model { a ~ normal(0, 5); b ~ normal(0, 5); y ~ normal(a[g] + X * b, 1); }"""
MODEL = jigo.Model(code=CODE)
CSV = "g,x,y,other\na,1,1.5,\nb,NA,2.5,1\n,3,3.5,1\nc,4,-,1\nb,5,5.5,\n"
COLUMNS = {
    "g": ["a", "b", None, "c", "b"],
    "x": [1, np.nan, 3, 4, 5],
    "y": [1.5, 2.5, 3.5, None, 5.5],
    "other": [None] * 5,
}
EXPECTED = {"N": 2, "J": 2, "K": 1, "g": [1, 2], "X": [[1], [5]], "y": [1.5, 5.5]}


@pytest.fixture
def table(tmp_path):
    (path := tmp_path / "table.csv").write_text(CSV)
    return path


def test_every_kind_of_source_loses_the_same_rows(table):
    frame = pd.DataFrame(COLUMNS)
    for source in (table, frame, pl.DataFrame(COLUMNS, strict=False), COLUMNS, dict(frame), [table, "N=5"]):
        data = MODEL.read(source, columns={"X": ["x"]}, missing="drop")
        assert ({name: values.tolist() for name, values in data.items()}, data.dropped) == (EXPECTED, 3)
        with pytest.raises(jigo.DataError, match="missing='drop' or --missing drop"):
            MODEL.read(source, columns={"X": ["x"]})


def test_the_count_is_shown_and_saved(table, tmp_path, capsys):
    (tmp_path / "m.stan").write_text(CODE)
    saved = str(tmp_path / "fit.nc")
    main(["fit", str(tmp_path / "m.stan"), str(table), "X=x", "--missing", "drop", "--save", saved])
    assert "Dropped 3 of 5 rows for missing values in 'g', 'x', 'y'." in capsys.readouterr().out
    main(["summary", saved, "--lang", "ja"])
    assert "全 5 行のうち 3 行を除きました" in capsys.readouterr().out


def test_a_stated_level_is_no_gap():
    data = MODEL.read({"g": ["NA", "EU"], "X": [[1], [2]], "y": [1, 2]}, levels={"g": ["EU", "NA"]}, missing="drop")
    assert (data["g"].tolist(), data.dropped) == ([2, 1], 0)


def test_rows_that_others_count_on_are_not_dropped():
    series = jigo.Model(
        code="data { int N; vector[N] y; } parameters { real b; } model { y[2:] ~ normal(b * y[:(N - 1)], 1); }"
    )
    assert series.read({"y": [None, 1, 2, None]}, missing="drop")["y"].tolist() == [1, 2]
    with pytest.raises(jigo.DataError, match=r"y\[2\].*close the gap"):
        series.read({"y": [1, None, 2]}, missing="drop")
    groups = jigo.Model(code="data { int N, J; array[N] int<lower=1, upper=J> g; vector[J] u; }")
    with pytest.raises(jigo.DataError, match="cannot be dropped"):
        groups.read({"g": [1, 2], "u": [None, 1, 2]}, missing="drop")


def test_formulas_and_many_fits_drop_rows_too(table):
    assert jigo.Model(formula="y ~ x").read(table, missing="drop")["y"].tolist() == [1.5, 3.5, 5.5]
    mean = jigo.Model(code="data { int N; vector[N] y; } parameters { real m; } model { y ~ normal(m, 1); }")
    summary = mean.fit(table, by="g", missing="drop").summary()
    assert summary["mean"].tolist() == [1.5, 4.0] and "Dropped 2 of 5" in summary.to_text()
