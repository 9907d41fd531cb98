"""No output replaces an input, or a file of another kind."""

import pytest

import jigo
from jigo.cli.main import main

TABLE = b"y\n1\n0\n1\n"
COIN = """data { int N; array[N] int<lower=0, upper=1> y; }
parameters { real<lower=0, upper=1> p; } model { y ~ bernoulli(p); }"""
WRITERS = {
    "fit.nc": lambda fit, path: fit.save(path),
    "plot.png": lambda fit, path: fit.plot(file=path),
    "plot.svg": lambda fit, path: fit.plot(file=path),
    "plot.pdf": lambda fit, path: fit.plot(file=path),
    "model_1.csv": lambda fit, path: fit.to_cmdstan_csv(path.parent),
    "model_1_config.json": lambda fit, path: fit.to_cmdstan_csv(path.parent),
}


@pytest.fixture(scope="module")
def coin():
    return jigo.Model(code=COIN).fit({"y": [1, 0, 1]}, seed=1, draws=20)


@pytest.mark.parametrize("name", WRITERS)
def test_a_file_is_replaced_only_by_one_of_its_kind(coin, tmp_path, name):
    (path := tmp_path / name).write_bytes(TABLE)
    with pytest.raises(jigo.StorageError, match="another kind"):
        WRITERS[name](coin, path)
    assert [file.read_bytes() for file in tmp_path.iterdir()] == [TABLE]
    path.write_bytes(b"")
    for _ in range(2):
        WRITERS[name](coin, path)
    assert path.stat().st_size > 100


def test_a_report_does_not_replace_another_page(coin, tmp_path):
    (path := tmp_path / "index.html").write_text("<!doctype html><p>My page")
    with pytest.raises(jigo.StorageError, match="another kind"):
        coin.report(path)


def test_a_command_keeps_what_it_reads(coin, tmp_path, capsys):
    program, table, saved = (str(tmp_path / name) for name in ("coin.stan", "coin.csv", "fit.nc"))
    (tmp_path / "coin.stan").write_text(COIN)
    (tmp_path / "coin.csv").write_bytes(TABLE)
    coin.save(saved)
    before = {file: file.read_bytes() for file in tmp_path.iterdir()}
    for words in (["fit", program, table, "--save", table], ["fit", program, table, "--save", program]):
        assert main(words) == 5
    assert main(["summary", saved, "--save", saved]) == 5
    assert capsys.readouterr().err.count("this command reads it") == 3
    assert {file: file.read_bytes() for file in tmp_path.iterdir()} == before
    assert main(["summary", saved, "--variables", "p / (1 - p),p", "--rope", "-0.1,0.5", "--format", "csv"]) == 0
    assert "p / (1 - p)" in capsys.readouterr().out
