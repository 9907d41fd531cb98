"""Mappings, words and merged sources become the declared arrays."""

import numpy as np
import pandas as pd
import polars as pl
import pytest

from jigo.data import Declared, gather, gather_by
from jigo.messages.errors import DataError

N, J = Declared("N", True), Declared("J", True)
G, Y = Declared("g", True, ("N",), 1, "J"), Declared("y", False, ("N",))
COUNTS, MATRIX = Declared("k", True, ("N",)), Declared("X", False, ("N", "J"))


def plain(data):
    return {name: values.tolist() for name, values in data.items()}


def test_words():
    assert plain(gather([N, COUNTS], ["k=1,0,３"])) == {"N": 3, "k": [1, 0, 3]}
    assert plain(gather([N], ["N=1,000"])) == {"N": 1000}
    assert plain(gather([N, J, MATRIX], "X=[[1,2,3],[4,5,6]]")) == {"N": 2, "J": 3, "X": [[1, 2, 3], [4, 5, 6]]}


def test_r_arrays_are_column_major(tmp_path):
    (path := tmp_path / "data.R").write_text("X <- structure(1:6, .Dim = c(2L, 3L))")
    assert gather([N, J, MATRIX], path)["X"].tolist() == [[1, 3, 5], [2, 4, 6]]


def test_empty_arrays_get_their_declared_shape():
    assert gather([N, J, MATRIX], {"N": 0, "J": 3, "X": []})["X"].shape == (0, 3)
    assert gather([N, Y], {"N": 0})["y"].shape == (0,)


def test_a_word_overrides_a_file(tmp_path):
    (path := tmp_path / "data.json").write_text('{"N": 5, "J": 2}')
    assert plain(gather([N, J], [path, "J=7"])) == {"N": 5, "J": 7}


def test_the_data_is_a_copy_with_exact_integers():
    given = np.array([1.0, 2.0])
    data = gather([N, Y, COUNTS], {"y": given, "k": [2**62 + 1, 1.0]})
    given[0] = 9
    assert plain(data) == {"N": 2, "y": [1, 2], "k": [2**62 + 1, 1]}


def test_levels_are_in_natural_order_unless_stated():
    labels = ["g10", "g2", "g10"]
    assert gather([N, J, G], {"g": labels}).labels["J"] == ("g2", "g10")
    assert plain(gather([N, J, G], {"g": labels}, levels={"g": ["g10", "g5", "g2"]})) == {
        "N": 3,
        "J": 3,
        "g": [1, 3, 1],
    }
    assert gather([N, J, G], {"g": [2024, 2023]}, levels={"g": [2023, 2024]})["g"].tolist() == [2, 1]
    ordered = pd.DataFrame({"g": pd.Categorical(["low", "high"], ["low", "mid", "high"], ordered=True)})
    assert plain(gather([N, J, G], ordered)) == {"N": 2, "J": 3, "g": [1, 3]}


def test_a_table_of_groups_is_matched_by_label():
    rows, groups = pl.DataFrame({"g": ["b", "a", "b"]}), pl.DataFrame({"g": ["b", "a"], "u": [20.0, 10.0]})
    data = gather([N, J, G, Declared("u", False, ("J",))], [rows, groups])
    assert data["u"][data["g"] - 1].tolist() == [20, 10, 20]


def test_splitting_by_a_column():
    parts = gather_by([N, Y], pl.DataFrame({"shop": ["b", "a", "b"], "y": [1.0, 2.0, 3.0]}), "shop")
    assert {shop: plain(data) for shop, data in parts.items()} == {"a": {"N": 1, "y": [2]}, "b": {"N": 2, "y": [1, 3]}}


@pytest.mark.parametrize(
    ("declared", "sources", "message"),
    [
        ([N, COUNTS], {"k": [1, 2.5]}, r"k\[2\] is 2.5"),
        ([N, COUNTS], {"k": [1, 2**70]}, r"k\[2\] .* too large"),
        ([N, Y], {"y": [1, None]}, r"y\[2\] is missing"),
        ([N, Y], {"y": pd.Series([1, None])}, r"y\[2\] is missing"),
        ([N, Y], {"y": np.ma.array([1, 2], mask=[0, 1])}, r"y\[2\] is missing"),
        ([N, Y], pd.DataFrame({"y": [1, None]}), "row 2, column 'y'. is missing"),
        ([N, J, MATRIX], {"X": [[1, 2], [3]]}, r"X\[2\] has 1 element"),
        ([N, Y, COUNTS], {"y": [1], "k": [1, 2]}, "disagrees about the size N"),
        ([N, Y], {"Y": [1]}, "no value for y.* Did you mean 'Y'"),
        ([N], ["n=1"], "no data variable 'n'. Did you mean 'N'"),
        ([N], [{"N": 1}, "N=2"], "given twice"),
        ([N, J, G], {"g": ["Osaka", "osaka"]}, "only in letter case"),
        ([N, J, G], {"g": ["Osaka", "Osaka."]}, "only in punctuation"),
        ([N, J, G, Declared("u", False, ("J",))], {"g": ["b", "a"], "u": [1, 2]}, "nothing says which is which"),
        ([N], "absent.csv", "Cannot read the data file absent.csv"),
    ],
)
def test_refusals(declared, sources, message):
    with pytest.raises(DataError, match=message):
        gather(declared, sources)
