"""Write results beside the user's own columns, as CSV, xlsx or Parquet."""

import codecs
import io
import sys
from collections.abc import Callable, Iterable, Mapping
from functools import partial
from pathlib import Path
from typing import IO, Any, NamedTuple, cast

import numpy as np
import polars as pl

from encina.errors import EncinaError
from encina.runtime import files
from encina.runtime.language import _, exact
from encina.table import spelling
from encina.table.inference import clocks, numerals, values
from encina.table.table import Rows, Table

_CSV, _PARQUET, _XLSX = (".csv", ".tsv", ".txt", ""), (".parquet", ".pq"), ".xlsx"
# What a spreadsheet may run. Signed plain numbers, by far the commonest case, are let through.
_SUSPECT = r"^(?:[\t\r]|\s*(?:[=@＝＋－＠]|[-+].*[^0-9.,]|[-+](?:.*\n)))"


def check_format(destination: Path) -> None:
    if destination.suffix.lower() not in (*_CSV, *_PARQUET, _XLSX):
        message = _("Cannot write {path}: end its name in .csv, .tsv, .xlsx or .parquet.")
        raise EncinaError(message.format(path=destination))


class Output(NamedTuple):
    table: Table
    new: list[pl.Series]
    headings: list[str]  # of the table's columns, then of the new ones

    @classmethod
    def of(
        cls,
        table: Table,
        added: Mapping[str, pl.Series],
        rows: Rows | None,
        renamed: Mapping[str, str] | None = None,
    ) -> Output:
        renamed = renamed or {}
        own = [renamed.get(name, name) for name in table.names]
        names = spelling.distinct_names([*own, *added])[len(table.names) :]
        new = [series.alias(name) for name, series in zip(names, added.values(), strict=True)]
        given = zip(table.names, table.store.headings, strict=True)
        headings = [*(renamed.get(name, heading) for name, heading in given), *names]
        return cls(table if rows is None else table.take(rows), new, headings)

    def save(self, destination: Path | None, inputs: tuple[Path, ...]) -> None:
        if destination is None:
            sys.stdout.flush()
            _csv(*self, sys.stdout.buffer, None)
            sys.stdout.buffer.flush()
            return
        check_format(destination)
        with (
            files.atomic(destination, (*self.table.files, *inputs)) as temporary,
            temporary.open("wb") as file,
        ):
            self.write(file, destination.suffix.lower())

    def write(self, file: IO[bytes], suffix: str) -> None:
        if suffix in _PARQUET:
            # Through memory, so that a full disk is Python's error and not a Polars one.
            self.table.typed_frame().hstack(self.new).write_parquet(buffer := io.BytesIO())
            file.write(buffer.getbuffer())
        elif suffix == _XLSX:
            from encina.table.writers import xlsx

            file.write(xlsx.workbook(*self))
        else:
            file.write(codecs.BOM_UTF8)  # Without it, Excel garbles accents.
            _csv(*self, file, suffix)


def _csv(
    table: Table, new: list[pl.Series], headings: list[str], file: IO[bytes], suffix: str | None
) -> None:
    separator = "\t" if suffix == ".tsv" else table.store.separator or ","
    mark = table.store.decimal_mark() if table.store.separator else "."
    # With no decimals to go by, semicolons mean a spreadsheet that wants commas. But a pipe
    # more often leads to a program, so there the language decides.
    if mark is None and separator == ";":
        mark = "," if suffix is not None else exact(0.5)[1]
    header = _harmless(pl.Series(headings, dtype=pl.String)).to_frame().transpose()
    numeric = table.all_numbers()

    def safe(series: pl.Series) -> pl.Series:
        return series if series.name in numeric else _harmless(as_text(series))

    write = partial(_stream, file, separator, mark == ",")
    lines = table.lines() if table.store.separator == separator != mark else None
    if lines is None or any(safe(series) is not series for series in lines.unparsed):
        rows = _numbered(map(safe, (*table.frame, *new)))
        write(header.lazy())
        write(rows)
        return
    added = _numbered(_field(as_text(series), separator) for series in new)
    lines.confirm()
    write(header.lazy())
    try:
        write(pl.concat([lines.text, added], how="horizontal"), quoted=True)
    finally:
        lines.confirm()


def _stream(
    file: IO[bytes], separator: str, commas: bool, rows: pl.LazyFrame, *, quoted: bool = False
) -> None:
    """Cells may be `quoted` already. With `commas`, decimals have one."""
    sink = _Sink(file)
    zoned = any(getattr(dtype, "time_zone", None) for dtype in rows.collect_schema().dtypes())
    try:
        rows.sink_csv(
            cast("IO[bytes]", sink),
            include_header=False,
            separator=separator,
            quote_style="never" if quoted else "necessary",
            decimal_comma=commas,
            time_format="%H:%M:%S%.f",
            datetime_format=None if zoned else "%Y-%m-%d %H:%M:%S%.f",
        )
    finally:
        if sink.failure is not None:
            raise sink.failure


def _numbered(columns: Iterable[pl.Series]) -> pl.LazyFrame:
    return pl.LazyFrame({str(i): series for i, series in enumerate(columns)})


def _field(series: pl.Series, separator: str) -> pl.Series:
    """Made harmless and quoted, which is quick because added columns repeat a few texts."""
    if series.dtype != pl.String:
        return series
    codes, distinct = values.factorize(series)
    texts = _harmless(distinct)
    special = texts.str.contains_any([separator, '"', "\r", "\n"]) | (texts == "")
    texts = ('"' + texts.str.replace_all('"', '""', literal=True) + '"').zip_with(special, texts)
    return texts.extend_constant(None, 1).gather(codes)


class _Sink:
    """Lets Polars stream to a file, and keeps a full disk or a closed pipe as Python's error."""

    def __init__(self, file: IO[bytes]) -> None:
        self._file = file
        self.failure: OSError | None = None

    def write(self, data: bytes) -> int:
        try:
            return self._file.write(data)
        except OSError as error:
            self.failure = error
            raise

    def flush(self) -> None:
        """The file's owner does."""


def as_text(series: pl.Series) -> pl.Series:
    """A column of a type that CSV and xlsx lack, spelt out."""
    if series.dtype in (pl.Categorical, pl.Enum, pl.Null):
        return series.cast(pl.String)
    if series.dtype.is_nested() or series.dtype in (pl.Binary, pl.Duration, pl.Object):
        spell: Callable[[Any], str] = clocks.as_clock if series.dtype == pl.Duration else str
        cells = [None if cell is None else spell(cell) for cell in series.to_list()]
        return pl.Series(series.name, cells, pl.String)
    return series


def _harmless(series: pl.Series) -> pl.Series:
    """Put an apostrophe before any text that a spreadsheet would run as a formula."""
    if series.dtype != pl.String:
        return series
    # Polars would take a name like ^x$ for a pattern.
    given, series = series, series.alias("text")
    query = series.to_frame().lazy().select(pl.first().str.contains(_SUSPECT))
    rows = query.collect(engine="streaming").to_series().arg_true()
    if not rows.is_empty():
        rows = rows.filter(~_are_numbers(series.gather(rows)))
    if rows.is_empty():
        return given
    # Picking from a longer column copies no text but the escaped cells.
    picks = np.arange(len(series))
    picks[rows.to_numpy()] = len(series) + np.arange(len(rows))
    return pl.concat([series, "'" + series.gather(rows)]).gather(picks)


def _are_numbers(cells: pl.Series) -> pl.Series:
    """Which are like -1e-05 or -5 €. A comparison or a word rules most others out cheaply."""
    texts = cells.filter(~cells.str.contains(r"^[\t\r]|[<=>]|[a-z]{4}")).unique()
    point, comma = (numerals.parse(texts, mark).values.is_not_null() for mark in ".,")
    numbers = texts.filter(point | comma).to_list()
    return cells.is_in(numbers) if numbers else pl.repeat(False, len(cells), eager=True)
