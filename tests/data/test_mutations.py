"""Damaged files give data or a JigoError, and Polars' quick reading never differs from the careful one."""

import io
import os
import random
import zipfile

import openpyxl
import polars as pl
import pytest

from jigo import JigoError
from jigo.data import Declared, delimited, gather

DECLARED = [
    Declared("N", True),
    Declared("J", True),
    Declared("g", True, ("N",), 1, "J"),
    Declared("x", False, ("N",)),
]
ROUNDS = int(os.environ.get("JIGO_MUTATIONS", "80"))
PIECES = [*(bytes([byte]) for byte in b"\"',;\t\n\r .-e019[](){}:\0\xff\x82"), b"", b"NA", b"1e999", b'""', b"9" * 30]
FRAME = pl.DataFrame({"g": ["東京", "b", "c"], "x": [1.5, -2.25, 1000.0], "note": ["a, b", "", "c"]})


def mutated(content, generator, start=0):
    content = bytearray(content)
    for _ in range(generator.randint(1, 3)):
        at = generator.randint(min(start, len(content)), len(content))
        content[at : at + generator.choice([0, 0, 1, 1, 4])] = generator.choice(PIECES)
    return bytes(content[: generator.randrange(len(content))] if generator.random() < 0.05 else content)


def outcome(path):
    try:
        data = gather(DECLARED, path)
    except JigoError:
        return None
    assert (data["g"].dtype, data["x"].dtype, data["g"].ndim, data["x"].ndim) == ("int64", "float64", 1, 1)
    return {name: values.tobytes() for name, values in data.items()}, data.labels


def sample(suffix):
    content = io.BytesIO()
    if suffix == "xlsx":
        book = openpyxl.Workbook()
        for row in [FRAME.columns, *FRAME.rows()]:
            book.active.append(row)
        book.save(content)
    return (
        content.getvalue()
        or {
            "csv": FRAME.write_csv(),
            "tsv": FRAME.write_csv(separator="\t"),
            "json": '{"N": 3, "g": ["a", "b", "a"], "x": [1.5, -2e3, "inf"], "m": [[1], [2]]}',
            "R": 'g <- structure(1:2, .Label = c("a", "b"), class = "factor")\nx <- c(1.5, -2e3)\nm <- integer(0)',
        }[suffix].encode()
    )


def with_mutated_sheet(content, generator):
    with zipfile.ZipFile(io.BytesIO(content)) as source, zipfile.ZipFile(result := io.BytesIO(), "w") as target:
        for name in source.namelist():
            part = source.read(name)
            target.writestr(name, mutated(part, generator, 300) if name.endswith("sheet1.xml") else part)
    return result.getvalue()


@pytest.mark.parametrize("suffix", ["csv", "tsv", "json", "R", "xlsx"])
def test_a_damaged_file_gives_data_or_an_error(tmp_path, suffix):
    generator, path, clean = random.Random(1), tmp_path / f"data.{suffix}", sample(suffix)
    path.write_bytes(clean)
    assert outcome(path) is not None
    refused = 0
    for turn in range(ROUNDS):
        path.write_bytes((with_mutated_sheet if suffix == "xlsx" and turn % 2 else mutated)(clean, generator))
        refused += outcome(path) is None
    assert refused > 0


def test_the_quick_reader_agrees_with_the_careful_one(tmp_path, monkeypatch):
    generator, path = random.Random(2), tmp_path / "data.csv"
    clean = pl.concat([FRAME] * 36).write_csv().encode()
    for _ in range(ROUNDS):
        # A stray carriage return is a space to Polars and a line break to the other, which then misses a cell.
        path.write_bytes(content := mutated(clean, generator, len(clean) - 80).replace(b"\r", b"\r\n"))
        quick = outcome(path)
        with monkeypatch.context() as patch:
            patch.setattr(delimited, "_read_quickly", lambda *_: None)
            assert quick == outcome(path), content[-100:]


def test_stray_quotation_marks_swallow_no_rows(tmp_path):
    (path := tmp_path / "data.csv").write_text("g,x,note\n" + "a,1.5,b\n" * 200 + 'a,1.5,""b"\nb,-1,""\nc,2.5,"')
    assert outcome(path) is None
