"""The lines under a delimited file's header: parsed by Polars, rewritten or copied."""

import csv
import io
import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

import numpy as np
import polars as pl

from encina.errors import EncinaError, Option
from encina.runtime.language import _, whole
from encina.table.frames import Lines
from encina.table.readers import header, region

_WHOLE = re.compile(r"(-?(0|[1-9][0-9]{0,14}))?")

Records = Iterator[tuple[int, list[str]]]  # each with the number of its last line
Short = list[tuple[int, int]]  # rows with too few cells, each with the number of its line
Schema = dict[int, type[pl.DataType]]
Stamp = tuple[int, ...]


def stamp_of(source: Path | bytes) -> Stamp:
    if isinstance(source, Path):
        with suppress(OSError):
            status = source.stat()
            return status.st_ino, status.st_size, status.st_mtime_ns
    return ()


def _changed(name: str) -> EncinaError:
    return EncinaError(_("{name} changed while it was being read."), name=name)


@dataclass(frozen=True)
class DelimitedRows:
    source: Path | bytes  # in UTF-8
    separator: str
    lines_above: int
    width: int
    stamp: Stamp  # of the source, before any row was read

    def confirm(self, name: str) -> None:
        """What is read from a file again must be what was read at first."""
        if stamp_of(self.source) != self.stamp:
            raise _changed(name)

    def parse(self, schema: Schema | None = None, mark: str | None = None) -> pl.DataFrame | None:
        """None if the text is too irregular for Polars, or a cell does not fit `schema`."""
        try:
            return pl.read_csv(
                self.source,
                has_header=False,
                separator=self.separator,
                skip_lines=self.lines_above,
                schema={str(i): (schema or {}).get(i, pl.String) for i in range(self.width)},
                decimal_comma=mark == ",",
                null_values="",
                missing_columns="insert",
                raise_if_empty=False,
                glob=False,
            )
        except pl.exceptions.PolarsError, OSError:
            return None

    def texts(self, name: str, height: int | None = None) -> pl.DataFrame:
        cells = self.parse()
        self.confirm(name)
        if cells is None or height not in (None, cells.height):
            raise _changed(name)
        return cells

    def with_numbers(
        self, first_rows: list[header.Row], chosen_mark: str | None
    ) -> tuple[pl.DataFrame | None, str | None]:
        """The rows with their plain numbers already parsed, and the decimal mark of those.

        The first rows only propose the columns. If a later cell is anything but a plain number
        this gives up, so the whole column still decides.
        """
        columns = list(
            zip(*(map(str, row) for row in first_rows if len(row) == self.width), strict=True)
        )
        floats, mark = _decimal_columns(columns, chosen_mark)
        schema: Schema = dict.fromkeys(floats, pl.Float64)
        integers = [i for i, c in enumerate(columns) if any(c) and all(map(_WHOLE.fullmatch, c))]
        # Parsing would hide a late 08001. One search of the file pays off for many columns.
        if 2 * len(integers) > self.width and not self._has_leading_zero():
            schema.update(dict.fromkeys(integers, pl.Int64))
        body = self.parse(schema, mark) if schema else None
        # A cell that says NaN is a word, to be reported like any other.
        if body is None or (floats and any(body.select(pl.nth(floats).is_nan().any()).row(0))):
            return None, None
        return body, mark

    def _lines(self) -> pl.LazyFrame:
        return pl.scan_lines(self.source, name="text", glob=False).slice(self.lines_above)

    def as_written(
        self, name: str, table: region.Region, unparsed: list[pl.Series], padded: bool
    ) -> Lines | None:
        """None unless each row is one regular line. If `padded`, any may have lacked some cells."""
        if len(table.columns) < self.width:
            return None
        line, edge = pl.first(), self._edge
        cell = rf'(?:[^"\r\t{edge}]*|"(?:[^"\r\t]|"")*")'
        shape = rf"^(?:{cell}(?:{edge}{cell}){{{self.width - 1}}})?$"
        odd = line.str.contains_any([*{'"', "\r", "\t"} - {self.separator}])
        doubtful = line if padded else line.filter(odd | line.str.ends_with(self.separator))
        try:
            query = self._lines().select(pl.len(), doubtful.str.contains(shape).all())
            if query.collect().row(0) != (len(table.rows), True):
                return None
        except pl.exceptions.PolarsError, OSError:
            return None
        lines = Lines(self._lines(), unparsed, partial(self.confirm, name))
        return lines if table.rows.all() else lines.take(np.flatnonzero(table.rows))

    @property
    def _edge(self) -> str:
        """The separator, in a pattern."""
        return rf"\x{ord(self.separator):02x}"

    def _has_leading_zero(self) -> bool:
        edge = self._edge
        code = pl.first().str.contains(rf'(?:^|{edge})[" ]?0[0-9]+(?:{edge}|[" \r]|$)')
        return bool(self._lines().select(code.any()).collect().item())

    def short_lines(self, body: pl.DataFrame) -> Short | None:
        """The rows that Polars filled out with blanks. None if a cell runs over several lines."""
        if not body[:, -1].has_nulls():
            return []
        lines = self._lines().collect().with_row_index("row")
        if lines.height != body.height:
            return None
        cells = pl.col("text").str.replace_all('"[^"]*"', "x")
        count = cells.str.count_matches(self.separator, literal=True) + 1
        filled = cells.str.strip_chars(self.separator) != ""
        # A line that ends in a separator, after a filled last cell but one, is whole.
        ended = (
            lines["text"].str.ends_with(self.separator) & body[:, -min(2, self.width)].is_not_null()
        )
        suspects = lines.filter(body[:, -1].is_null() & ~ended)
        short = suspects.filter(count.is_between(2, self.width - 1) & filled)["row"]
        return [(row, row + self.lines_above + 1) for row in short]

    def rewritten(self, records: Records, name: str) -> tuple[DelimitedRows, Short]:
        """The same rows, well quoted and of one width; and the lines that were short."""
        text, short = io.StringIO(), []
        writer = csv.writer(text, delimiter=self.separator, quoting=csv.QUOTE_ALL)
        for at, (line, row) in enumerate(records):
            if "".join(row[self.width :]).strip():
                raise self._too_long(line, len(row), name)
            if 1 < len(row) < self.width and any(row):
                short.append((at, line))
            writer.writerow((row + [""] * (self.width - len(row)))[: self.width])
        return replace(self, source=text.getvalue().encode(), lines_above=0, stamp=()), short

    def _too_long(self, line: int, found: int, name: str) -> EncinaError:
        message = _(
            "Line {line} of {name} has {found} cells and the header has {expected}. "
            "Put quotes round any cell that holds {mark}, or check {separator} and {header_row}."
        )
        counts = {"line": whole(line), "found": whole(found), "expected": whole(self.width)}
        options = {option: Option(option) for option in ("separator", "header_row")}
        return EncinaError(message, name=name, mark=repr(self.separator), **counts, **options)


def _decimal_columns(
    columns: list[tuple[str, ...]], chosen_mark: str | None
) -> tuple[list[int], str | None]:
    """The columns of plain decimals in which some value, unlike 1.234, proves the mark."""
    for mark in chosen_mark or ".,":
        point = re.escape(mark)
        plain = re.compile(rf"(-?[0-9]{{1,15}}({point}[0-9]+)?([eE][-+]?[0-9]+)?)?")
        telling = re.compile(rf"-?(?![1-9][0-9]{{0,2}}{point}[0-9]{{3}}$)[0-9]+{point}")
        if found := [
            i
            for i, cells in enumerate(columns)
            if any(map(telling.match, cells)) and all(map(plain.fullmatch, cells))
        ]:
            return found, mark
    return [], None
