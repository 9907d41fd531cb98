"""A table gives the same data however it was saved, or a message that names the cause."""

import csv
import io
import json

import numpy as np
import openpyxl
import pandas as pd
import polars as pl
import pytest

from jigo.data import Declared, gather
from jigo.messages.errors import DataError, UsageError

DECLARED = [
    Declared("N", True),
    Declared("J", True),
    Declared("g", True, ("N",), 1, "J"),
    Declared("x", False, ("N",)),
    Declared("y", True, ("N",)),
]
HEADER = ["g", "x", "売上"]
ROWS = [["東京", 1.5, 1200], ["大阪", -0.25, 3], ["東京", 1234.125, 45000]]
WIDE = str.maketrans("0123456789.-", "０１２３４５６７８９．－")


def written(rows, cell=str, separator=",", header=HEADER, **dialect):
    text = io.StringIO()
    csv.writer(text, delimiter=separator, **dialect).writerows([header, *([g, cell(x), cell(y)] for g, x, y in rows)])
    return text.getvalue()


def european(number):
    return f"{number:,}".translate(str.maketrans(",.", ".,"))


SAVED = {
    "clean": lambda rows: written(rows).encode(),
    "cp932": lambda rows: written(rows).encode("cp932"),
    "utf-16 tabs": lambda rows: written(rows, separator="\t").encode("utf-16"),
    "byte-order mark": lambda rows: written(rows).encode("utf-8-sig"),
    "old Mac lines": lambda rows: written(rows, lineterminator="\r").encode(),
    "all quoted": lambda rows: written(rows, quoting=csv.QUOTE_ALL).encode(),
    "decimal commas": lambda rows: written(rows, lambda n: str(n).replace(".", ","), ";").encode(),
    "thousands commas": lambda rows: written(rows, "{:,}".format).encode(),
    "thousands points": lambda rows: written(rows, european, ";").encode(),
    "full-width digits": lambda rows: written(rows, lambda n: str(n).translate(WIDE)).encode(),
    "title": lambda rows: ("売上調査, 2024\n\n" + written(rows)).encode(),
    "empty rows": lambda rows: written(rows).replace("45000\r\n", "45000\r\n,,\r\n\r\n  \r\n").encode(),
    "stray spaces": lambda rows: written(rows).replace(",", " , ").encode(),
    "letter case": lambda rows: written(rows, header=["G", "Ｘ", "売上"]).encode(),
}


def assert_clean(data, copies=1):
    assert {name: values.tolist() for name, values in data.items()} == {
        "N": 3 * copies,
        "J": 2,
        "g": [2, 1, 2] * copies,
        "x": [1.5, -0.25, 1234.125] * copies,
        "y": [1200, 3, 45000] * copies,
    }
    assert data.labels["J"] == ("大阪", "東京")


def read(folder, content, name="data.csv", declared=DECLARED, words=("y=売上",), **options):
    (folder / name).write_bytes(content.encode() if isinstance(content, str) else content)
    return gather(declared, [folder / name, *words], **options)


def workbook(**sheets):
    book = openpyxl.Workbook()
    book.remove(book.active)
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        for row in rows:
            sheet.append(row)
    book.save(content := io.BytesIO())
    return content.getvalue()


@pytest.mark.parametrize("copies", [1, 50], ids=["short", "long"])
@pytest.mark.parametrize("way", SAVED)
def test_each_way_of_saving_gives_the_clean_data(tmp_path, way, copies):
    assert_clean(read(tmp_path, SAVED[way](ROWS * copies)), copies)


@pytest.mark.parametrize(
    ("labels", "encoding"),
    [
        (["Köln", "Daë Téfô-Diçtôlä"], "utf-8"),
        (["Лулу", "😀"], "utf-8"),
        (["Sië Gâtô-Teçbörü"] * 70, "utf-8"),
        (["はい", "いいえ"], "cp932"),
        (["髙橋", "年齢"], "cp932"),
        (["café", "Zürich"], "cp1252"),
    ],
)
def test_labels_survive_in_a_short_file(tmp_path, labels, encoding):
    content = "g,x,y\n" + "".join(f"{label},1.5,2\n" for label in labels)
    assert set(read(tmp_path, content.encode(encoding), words=()).labels["J"]) == set(labels)


def test_a_named_encoding_is_obeyed(tmp_path):
    assert_clean(read(tmp_path, written(ROWS).encode("euc_jp"), encoding="euc_jp"))
    with pytest.raises(DataError, match="not in the encoding utf-8"):
        read(tmp_path, SAVED["cp932"](ROWS), encoding="utf-8")
    with pytest.raises(UsageError, match="no encoding 'klingon'"):
        read(tmp_path, written(ROWS), encoding="klingon")


def test_frames_and_the_other_formats(tmp_path):
    frame = pl.DataFrame(ROWS, schema=HEADER, orient="row")
    frame.write_parquet(parquet := io.BytesIO())
    dump = 'g <- c("東京", "大阪", "東京")\nx <-\nc(1.5, -0.25, 1234.125)\n"y" <- c(1200L, 3L, 45000L)'
    assert_clean(gather(DECLARED, [frame, "y=売上"]))
    assert_clean(gather(DECLARED, pd.DataFrame(ROWS, columns=HEADER), columns={"y": "売上"}))
    assert_clean(read(tmp_path, parquet.getvalue(), "data.parquet"))
    assert_clean(read(tmp_path, json.dumps(frame.to_dict(as_series=False)), "data.json"))
    assert_clean(read(tmp_path, dump, "data.R", words=()))
    assert_clean(read(tmp_path, workbook(notes=[["see next"]], data=[["調査"], [], HEADER, *ROWS]), "data.xlsx"))


def test_workbooks(tmp_path):
    two = workbook(a=[HEADER, *ROWS * 2], b=[HEADER, *ROWS])
    with pytest.raises(DataError, match="several sheets"):
        read(tmp_path, two, "data.xlsx")
    assert_clean(read(tmp_path, two, "data.xlsx", sheet="b"))
    assert_clean(read(tmp_path, two, "data.xlsx", sheet=1), 2)
    precise = read(tmp_path, workbook(a=[HEADER, ["a", 0.123456789012345, 1]]), "data.xlsx")
    assert precise["x"].tolist() == [0.123456789012345]
    typed = workbook(a=[HEADER, *([g, european(x), european(y)] for g, x, y in ROWS)])
    assert_clean(read(tmp_path, typed, "data.xlsx"))


@pytest.mark.parametrize("copies", [1, 50], ids=["short", "long"])
@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("大阪,,3", "row {row}, column 'x'. is missing"),
        ("大阪,NA,3", "row {row}, column 'x'. is missing"),
        (",1.5,3", "row {row}, column 'g'. is missing"),
        ("大阪,1.5", "row {row}, column '売上'. is missing"),
        ("大阪,about 2,3", "row {row}, column 'x'. is 'about 2'"),
        ("大阪,1.5,2.5", "row {row}, column '売上'. is 2.5, but the program declares it an int"),
        ('大阪,"1,5",3', "row {row}, column 'x'. is '1,5'"),
        ("大阪,1.5,1,200", "row {row} has 4 cells"),
        ('"大阪,1.5,3', "row {row} has a misplaced quotation mark"),
        ("合計,1235.375,46203", "row {row} is marked '合計'"),
    ],
)
def test_a_bad_cell_is_named_by_file_row_and_column(tmp_path, line, message, copies):
    content = written(ROWS * copies) + "\r\n" + line + "\r\n大阪,1.5,3\r\n"
    with pytest.raises(DataError, match="data.csv, " + message.format(row=3 * copies + 3)):
        read(tmp_path, content)


def test_an_ambiguous_number_needs_the_decimal_mark(tmp_path):
    content = "g;x;売上\na;1.234;1\nb;2.500;2\n"
    with pytest.raises(DataError, match=r"can mean 1234 or 1\.234"):
        read(tmp_path, content)
    assert read(tmp_path, content, decimal=",")["x"].tolist() == [1234, 2500]
    assert read(tmp_path, content, decimal=".")["x"].tolist() == [1.234, 2.5]


@pytest.mark.parametrize("copies", [1, 150])
def test_a_gap_in_a_lone_column_is_not_dropped(tmp_path, copies):
    with pytest.raises(DataError, match=f"row {copies + 2} is empty"):
        read(tmp_path, "x\n" + "1.5\n" * copies + "\n2.5\n", declared=[DECLARED[0], DECLARED[3]], words=())


@pytest.mark.parametrize(("content", "message"), [("", "is empty"), ("g,x,売上\n", "no rows of data")])
def test_a_failed_export_is_not_an_empty_data_set(tmp_path, content, message):
    with pytest.raises(DataError, match=message):
        read(tmp_path, content)


def test_columns_make_a_matrix(tmp_path):
    declared = [Declared("N", True), Declared("K", True), Declared("X", False, ("N", "K"))]
    data = read(tmp_path, written(ROWS), declared=declared, words=["X=1,x,売上"])
    np.testing.assert_array_equal(data["X"], [[1, x, y] for _, x, y in ROWS])
    assert data.labels["K"] == ("1", "x", "売上")
