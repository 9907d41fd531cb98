"""Workbooks, Parquet files and data frames."""

from __future__ import annotations

import io
import itertools
from collections.abc import Collection
from typing import Any

import polars as pl

from jigo.data.extent import check_extent
from jigo.data.layout import HEAD_ROWS, find_header, tidy_table
from jigo.data.levels import label_of
from jigo.data.numbers import Notation, marks_in
from jigo.data.spelling import fold, listing
from jigo.data.table import DataTable
from jigo.messages import data as say
from jigo.messages.errors import DataError


def read_workbook(
    content: bytes, source: str, wanted: Collection[str], sheet: str | int | None, decimal: str | None
) -> DataTable:
    """The sheet named (or numbered from 1), or else the only visible one that has wanted columns."""
    import fastexcel

    check_extent(content, source)
    try:
        book = fastexcel.read_excel(content)
        names = book.sheet_names if sheet is None else [_named_sheet(book.sheet_names, sheet, source)]
        sheets = [book.load_sheet(name, header_row=None, skip_rows=0, dtypes="string") for name in names]
        grids = {page.name: page.to_polars() for page in sheets if page.height and (sheet or page.visible == "visible")}
        if not grids:
            raise DataError((say.EMPTY if sheet is None else say.EMPTY_SHEET)(source=source, sheet=sheet))
        heads = {name: grid.head(HEAD_ROWS).fill_null("").rows() for name, grid in grids.items()}
        headers = {name: find_header(head, wanted) for name, head in heads.items()}
        name = max(headers, key=lambda name: headers[name][1])
        rivals = [other for other in headers if headers[other][1] == headers[name][1]]
        if len(rivals) > 1:
            raise DataError(say.WHICH_SHEET(source=source, names=listing(rivals), first=rivals[0]))
        numbers = book.load_sheet(name, header_row=None, skip_rows=0, dtypes="float").to_polars()
        header = headers[name][0]
        grid = grids[name][header + 1 :]
        texts = (column.head(HEAD_ROWS).drop_nulls() for column in grid)
        notation = Notation(seen=marks_in(itertools.chain(*texts)), stated=decimal)
        columns = list(map(_full_precision, grid, numbers[header + 1 :]))
        if decimal == "," or "," in notation.seen:
            # Among decimal commas a cell typed as the text 1.200 is not 1.2, so a column with any text stays text.
            typed = book.load_sheet(name, header_row=None, skip_rows=header + 1, schema_sample_rows=None).to_polars()
            columns = [
                text if dtype == pl.String and column.dtype != pl.String else column
                for text, column, dtype in zip(grid, columns, typed.dtypes, strict=False)
            ]
    except (fastexcel.FastExcelError, pl.exceptions.PanicException) as error:
        raise DataError(say.BAD_WORKBOOK(source=source, reason=str(error).splitlines()[0])) from None
    place = source if len(book.sheet_names) == 1 else f"{source}, sheet {name!r}"
    return tidy_table(place, heads[name][header], pl.DataFrame(columns), header + 2, notation)


def _named_sheet(names: list[str], sheet: str | int, source: str) -> str:
    numbered = {str(i + 1): name for i, name in enumerate(names)}
    named = {fold(name): name for name in names} if isinstance(sheet, str) else {}
    if name := (numbered | named).get(fold(str(sheet))):
        return name
    raise DataError(say.NO_SHEET(source=source, sheet=sheet, names=listing(names)))


def _full_precision(text: pl.Series, numbers: pl.Series) -> pl.Series:
    """A number read as text is rounded, and a date read as a number is a day count, so both readings are needed."""
    shown = text.cast(pl.Float64, strict=False)
    padded = text.str.contains(r"^0[0-9]")  # a code such as 007 is text
    is_number = shown.is_not_null() & numbers.is_not_null() & ~padded
    if is_number.sum() == text.count():
        return numbers
    exact = numbers.cast(pl.String).str.strip_suffix(".0")
    return pl.select(pl.when(is_number).then(exact).otherwise(text).alias(text.name)).to_series()


def read_parquet(content: bytes, source: str, decimal: str | None) -> DataTable:
    try:
        frame = pl.read_parquet(io.BytesIO(content))
    except (pl.exceptions.PolarsError, pl.exceptions.PanicException, OSError) as error:
        raise DataError(say.BAD_PARQUET(source=source, reason=str(error).splitlines()[0])) from None
    return read_frame(frame, source, decimal)


def read_frame(frame: Any, source: str, decimal: str | None) -> DataTable:
    """A Polars or pandas frame, or an Arrow table. Rows are numbered from 1."""
    if isinstance(frame, pl.LazyFrame):
        frame = frame.collect()
    if hasattr(frame, "iloc"):
        if named := [name for name in frame.index.names if name is not None and name not in frame.columns]:
            frame = frame.reset_index(named)
        names = [str(name) for name in frame.columns]
        columns = [_from_pandas(frame.iloc[:, i]) for i in range(len(names))]
    else:
        frame = frame if isinstance(frame, pl.DataFrame) else pl.DataFrame(frame)
        names, columns = frame.columns, frame.get_columns()
    return DataTable(source, names, columns, range(1, len(frame) + 1), Notation(stated=decimal))


def _from_pandas(column: Any) -> pl.Series:
    """Through NumPy, since Polars' own conversion needs PyArrow, which pandas users may not have."""
    gaps = column.isna().to_numpy()
    if column.dtype.name == "category":
        labels = [label_of(label) for label in column.cat.categories]
        text = pl.Series(labels, dtype=pl.String).gather(pl.Series(column.cat.codes.to_numpy()).replace(-1, None))
        # pandas sorts the categories it finds itself, so only another order, or the flag, is the user's choice.
        chosen = (
            column.cat.ordered or not column.cat.categories.is_monotonic_increasing or column.nunique() < len(labels)
        )
        return text.cast(pl.Enum(list(dict.fromkeys(labels)))) if chosen else text.cast(pl.Categorical)
    values = column.to_numpy()
    if values.dtype.kind in "biuf":
        return pl.Series(values.astype(float) if values.dtype.kind == "f" else values, nan_to_null=True)
    if values.dtype.kind == "M":
        return pl.Series(values.astype("datetime64[us]"))
    return pl.Series([None if gap else label_of(cell) for cell, gap in zip(column, gaps, strict=True)], dtype=pl.String)
