"""Files as R, accountants and other locales write them."""

import pytest

import jigo

MODEL = jigo.Model(code="data { int N, J; array[N] int<lower=1, upper=J> g; vector[N] y; }")
ONE_COLUMN = jigo.Model(code="data { int N; vector[N] y; }")


def read(folder, text, model=MODEL, name="table.txt", encoding="utf-8"):
    (folder / name).write_bytes(text.encode(encoding))
    return model.read(folder / name)


@pytest.mark.parametrize("separator", [" ", "\t", ",", ";"])
@pytest.mark.parametrize("copies", [1, 80])
def test_row_names_without_a_heading(tmp_path, separator, copies):
    rows = [['"g"', '"y"']] + [[f'"{n + 1}"', f'"New {"AB"[n % 2]}"', f"{n % 2}.5"] for n in range(2 * copies)]
    data = read(tmp_path, "".join(separator.join(row) + "\n" for row in rows))
    assert (data.labels["J"], data["y"].tolist()) == (("New A", "New B"), [0.5, 1.5] * copies)


def test_row_names_are_told_from_decimal_commas(tmp_path):
    for text in ('"y"\n"1" 0.5\n"2" 7\n', "y\n1 0.5\n2 7\n", "y\nMazda\t0.5\nFiat\t7\n"):
        assert read(tmp_path, text, ONE_COLUMN)["y"].tolist() == [0.5, 7]
    with pytest.raises(jigo.DataError, match="3 cells"):
        read(tmp_path, "g,y\n1,2,5\n2,3,5\n")


def test_accounting_negatives(tmp_path):
    data = read(tmp_path, 'g,y\n(1),(0.5)\n(2),"$(1,200.25)"\n(2),($3)\n(1),（４）\n(1),$5\n')
    assert (data.labels["J"], data["y"].tolist()) == (("(1)", "(2)"), [-0.5, -1200.25, -3, -4, 5])
    assert read(tmp_path, "g;y\na;(0,5)\nb;1,25\n")["y"].tolist() == [-0.5, 1.25]
    with pytest.raises(jigo.DataError, match="not a number"):
        read(tmp_path, "g,y\na,(-1)\n")


def test_empty_vectors_and_matrices(tmp_path):
    assert read(tmp_path, "y <- logical(0)", ONE_COLUMN, "data.R")["N"] == 0
    model = jigo.Model(code="data { int N, K; matrix[N, K] X; matrix[N - 1, K] Z; vector[N] y; }")
    for given in ({"N": 3, "K": 0}, {"K": 0}, {}):
        assert model.bind({"X": [], "Z": [], "y": [1, 2, 3], **given}).data["X"].shape == (3, 0)
    with pytest.raises(jigo.DataError, match="X"):
        model.bind({"K": 1, "X": [], "Z": [[1], [2]], "y": [1, 2, 3]})


@pytest.mark.parametrize(
    ("labels", "encoding"),
    [
        (["北京", "上海"], "gbk"),
        (["男", "女"], "gbk"),
        (["男", "女"], "cp932"),
        (["あり", "なし"], "cp932"),
        (["①群", "②群"], "cp932"),
    ],
)
@pytest.mark.parametrize("copies", [1, 60])
def test_few_labels_in_an_older_encoding(tmp_path, labels, encoding, copies):
    text = "g,y\n" + "".join(f"{label},1\n" for label in labels * copies)
    assert set(read(tmp_path, text, encoding=encoding).labels["J"]) == set(labels)


@pytest.mark.parametrize("encoding", ["cp932", "utf-8-sig", "utf-16"])
def test_a_program_keeps_its_comments(tmp_path, encoding):
    (tmp_path / "m.stan").write_bytes((code := "data { int N; } // 人数の表\n").encode(encoding))
    assert jigo.Model(tmp_path / "m.stan").code == code


def test_an_error_is_in_japanese_down_to_its_place(tmp_path):
    with pytest.raises(jigo.DataError) as caught:
        read(tmp_path, "g,y\na,1\nb,x\n")
    assert caught.value.message.ja.endswith("3 行目、列 'y'） は 'x' で、数ではありません。")
