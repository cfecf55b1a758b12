"""Write results beside the user's own columns, as CSV, xlsx or Parquet."""

import codecs
import io
import sys
from collections.abc import Container, Mapping
from pathlib import Path
from typing import IO

import polars as pl

from encina import files
from encina.errors import EncinaError
from encina.language import _, exact
from encina.table import numerals, spelling
from encina.table.table import Table

_CSV, _PARQUET, _XLSX = (".csv", ".tsv", ".txt", ""), (".parquet", ".pq"), ".xlsx"
# What a spreadsheet may run. Signed plain numbers, by far the commonest case, are let through.
_SUSPECT = r"^(?:[\t\r]|\s*(?:[=@＝＋－＠]|[-+].*[^0-9.,]|[-+](?:.*\n)))"
_ROWS_AT_A_TIME = 50_000


def check_format(destination: Path) -> None:
    if destination.suffix.lower() not in (*_CSV, *_PARQUET, _XLSX):
        message = _("Cannot write {path}: end its name in .csv, .tsv, .xlsx or .parquet.")
        raise EncinaError(message.format(path=destination))


def write_table(
    table: Table, added: Mapping[str, pl.Series], destination: Path | None, inputs: tuple[Path, ...]
) -> None:
    names = spelling.distinct_names([*table.names, *added])[len(table.names) :]
    new = [series.alias(name) for name, series in zip(names, added.values(), strict=True)]
    headings = [*table.source.headings, *names]
    if destination is None:
        sys.stdout.flush()
        _csv(table, new, headings, sys.stdout.buffer, None)
        sys.stdout.buffer.flush()
        return
    check_format(destination)
    suffix = destination.suffix.lower()
    with (
        files.atomic(destination, (table.path, *inputs)) as temporary,
        temporary.open("wb") as file,
    ):
        if suffix in _PARQUET:
            # Through memory, so that a full disk is Python's error and not a Polars one.
            table.typed_frame().hstack(new).write_parquet(buffer := io.BytesIO())
            file.write(buffer.getbuffer())
        elif suffix == _XLSX:
            from encina.table import xlsx

            file.write(xlsx.workbook(table, new, headings))
        else:
            file.write(codecs.BOM_UTF8)  # Without it, Excel garbles accents.
            _csv(table, new, headings, file, suffix)


def _csv(
    table: Table, new: list[pl.Series], headings: list[str], file: IO[bytes], suffix: str | None
) -> None:
    separator = "\t" if suffix == ".tsv" else table.source.separator or ","
    mark = table.source.decimal_mark() if table.source.separator else "."
    # With no decimals to go by, semicolons mean a spreadsheet that wants commas. But a pipe
    # more often leads to a program, so there the language decides.
    if mark is None and separator == ";":
        mark = "," if suffix is not None else exact(0.5)[1]
    header = _harmless(pl.DataFrame({"": headings})).transpose()
    frame = table.frame.hstack(new)
    starts = range(0, frame.height, _ROWS_AT_A_TIME)
    for part in (header, *(frame.slice(start, _ROWS_AT_A_TIME) for start in starts)):
        buffer = io.BytesIO()
        (part if part is header else _harmless(part, table.all_numbers())).write_csv(
            buffer,
            include_header=False,
            separator=separator,
            decimal_comma=mark == ",",
            datetime_format="%Y-%m-%d %H:%M:%S%.f" if _all_naive(part) else None,
        )
        file.write(buffer.getbuffer())


def _all_naive(frame: pl.DataFrame) -> bool:
    return not any(getattr(dtype, "time_zone", None) for dtype in frame.dtypes)


def as_text(series: pl.Series) -> pl.Series:
    """A column of a type that CSV and xlsx lack, spelt out."""
    if series.dtype in (pl.Categorical, pl.Enum, pl.Null):
        return series.cast(pl.String)
    if series.dtype.is_nested() or series.dtype in (pl.Binary, pl.Duration, pl.Object):
        cells = [None if cell is None else str(cell) for cell in series.to_list()]
        return pl.Series(series.name, cells, pl.String)
    return series


def _harmless(frame: pl.DataFrame, numeric: Container[str | None] = ()) -> pl.DataFrame:
    """Put an apostrophe before any text that a spreadsheet would run as a formula."""
    columns = [as_text(series.alias(str(i))) for i, series in enumerate(frame)]
    safe = [name in numeric for name in frame.columns]
    texts = [i for i, series in enumerate(columns) if series.dtype == pl.String and not safe[i]]
    if not texts:
        return pl.DataFrame(columns)
    suspects = pl.DataFrame(columns).select(pl.nth(texts).str.contains(_SUSPECT))
    for i, suspect in zip(texts, suspects, strict=True):
        if suspect.any():
            rows = suspect.arg_true()
            cells = columns[i].gather(rows)
            escaped = cells.zip_with(cells.is_in(_numbers_among(cells)), "'" + cells)
            columns[i] = columns[i].clone().scatter(rows, escaped)
    return pl.DataFrame(columns)


def _numbers_among(cells: pl.Series) -> list[str]:
    """Those like -1e-05 or -5 €. Four letters in a row rule most others out cheaply."""
    distinct = cells.unique()
    texts = distinct.filter(~distinct.str.contains(r"^[\t\r]|[a-z]{4}"))
    point, comma = (numerals.parse(texts, mark).values.is_not_null() for mark in ".,")
    return texts.filter(point | comma).to_list()
