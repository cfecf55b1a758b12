"""CSV and its relatives. Polars reads the cells, once any irregular text has been rewritten."""

import csv
import io
import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import partial
from itertools import chain, islice
from pathlib import Path

import numpy as np
import polars as pl

from encina.errors import EncinaError, Option
from encina.options import Reading
from encina.runtime import notices
from encina.runtime.language import _, ngettext, whole
from encina.runtime.notices import note
from encina.table.frames import Lines
from encina.table.readers import header, orange, region
from encina.table.readers.decoding import Content
from encina.table.readers.grid import Grid
from encina.table.readers.header import Header

# From this many bytes it pays to have Polars parse plain numbers as it reads.
LARGE = 1 << 20

_SEPARATORS = ",;\t|"
_SEPARATOR_LINE = re.compile(r'"?sep=(.)"?[,;\t|]*(?:\r\n|\r|\n)', re.IGNORECASE)
_WHOLE = re.compile(r"(-?(0|[1-9][0-9]{0,14}))?")
_END = "\x00end"

Records = Iterator[tuple[int, list[str]]]  # each with the number of its last line
Short = list[tuple[int, int]]  # rows with too few cells, each with the number of its line
Schema = dict[int, type[pl.DataType]]

csv.field_size_limit(2**31 - 1)


def read(data: Content, name: str, path: Path | None, reading: Reading, echo: bool) -> Grid:
    """`data` is in UTF-8, and `path` is where the same bytes lie."""
    start = data[:4096].decode("utf-8-sig", "ignore")
    stated = _SEPARATOR_LINE.match(start)
    separator = reading.separator or (stated[1] if stated else _detected(start))
    padded = f'{separator} "' in start
    source = path or data[:]
    records = partial(_records, source, name, separator, padded)
    numbered = islice(enumerate(row for _line, row in records()), bool(stated), None)
    head = header.head_of(numbered, reading.header_row)
    if separator == "," and not reading.separator and header.is_one_column_of_decimals(head):
        return read(data, name, path, replace(reading, separator=";"), echo)
    opening = [row for _line, row in islice(records(), 3)]
    declared = orange.declared(opening) if separator == "\t" else None
    found, width = _header(head, declared is not None, reading, name, separator, start)
    above = [0, *(line for line, _row in islice(records(), found.row + 1))][-1]
    rows = _Rows(source, separator, above, width)
    body, mark = None, None
    if not padded and not re.search("\r[^\n]", start):
        if len(data) > LARGE and not echo:
            first = [row for at, row in head.items() if at > found.row]
            body, mark = rows.with_numbers(first, reading.decimal)
        body = rows.parse() if body is None else body
    if body is None or (short := rows.short_lines(body)) is None:
        rows, short = rows.rewritten(islice(records(), found.row + 1, None), name)
        body, mark = rows.texts(name), None
    table = region.locate(body, found, name, reading)
    _note_short([line for row, line in short if table.rows[row]])
    cells = table.of(body)
    if declared:
        cells = cells.with_columns(pl.col(pl.String).replace(["?", "~"], None))
    elif start.startswith('"'):
        again = partial(read, name=name, path=None, reading=reading, echo=True)
        cells = _without_bare_na(cells, data, separator, again)
    names, height = dict(zip(table.columns, table.names, strict=True)), body.height
    nominal, aside = (
        frozenset(names[at] for at in each if at in names) for each in declared or ((), ())
    )
    grid = Grid(cells, table.headings, separator, mark, nominal=nominal, aside=aside)
    if all(dtype == pl.String for dtype in body.dtypes):
        return replace(grid, original=partial(table.of, body))
    unparsed = [series for series in table.of(body) if series.dtype == pl.String]
    lines = partial(
        rows.as_written, table, unparsed, data.find(b'"') >= 0 or body[:, -1].has_nulls()
    )
    return replace(grid, original=lambda: table.of(rows.texts(name, height)), lines=lines)


def _header(
    head: dict[int, header.Row],
    is_orange: bool,
    reading: Reading,
    name: str,
    separator: str,
    start: str,
) -> tuple[Header, int]:
    """The header, and how many cells a row may have."""
    if is_orange and reading.header_row in (None, 1):
        note(_("Skipped rows 2 and 3, in which Orange describes the columns."))
        return header.find(head, 1, name)._replace(row=2), len(head[0])
    # R writes row names with no heading. Between commas, an unquoted 7,5 would look the same.
    if (separator != "," or start.startswith('"')) and header.lacks_row_names(head):
        top = min(head)
        return Header(top, dict(enumerate(map(str, head[top]), 1))), len(head[top]) + 1
    found = header.find(head, reading.header_row, name)
    return found, max(len(head.get(found.row, ())), max(found.cells) + 1)


def _without_bare_na(
    cells: pl.DataFrame, data: Content, separator: str, read_again: Callable[[bytes], Grid]
) -> pl.DataFrame:
    """R quotes its text, and writes a blank as NA with no quotes."""
    holding = [series for series in cells if series.dtype == pl.String and (series == "NA").any()]
    others = {series.name: series.filter(series != "NA").first() for series in holding}
    quoted = [
        name
        for name, text in others.items()
        if isinstance(text, str) and not header.is_value(text)
        if text in ("TRUE", "FALSE")
        or data.find('"{}"'.format(text.replace('"', '""')).encode()) >= 0
    ]
    if quoted and data.find(b'"NA"') >= 0:
        edge = re.escape(separator).encode()
        bare = rb'("[^"]*")|(?<=[%b\n])NA(?=[%b\r\n]|\Z)' % (edge, edge)
        blanked = re.sub(bare, rb"\1", data)
        if len(blanked) == len(data):
            return cells
        with notices.collected():
            return cells.with_columns(read_again(blanked).data[quoted])
    return cells.with_columns(cells[name].replace("NA", None) for name in quoted)


def _detected(start: str) -> str:
    first, *lines = start.split("\n")[:-1] or [""]
    found = [mark for mark in _SEPARATORS if mark in first]
    if len(found) == 1 and {line.count(found[0]) for line in lines} == {first.count(found[0])}:
        return found[0]  # Nothing is in doubt, and weighing dialects takes a tenth of a second.
    from clevercsv import Detector

    dialect = Detector().detect(start.replace("\x00", ""), delimiters=_SEPARATORS)
    return (dialect and dialect.delimiter) or ","


def _records(source: Path | bytes, name: str, separator: str, padded: bool) -> Records:
    """Python's forgiving parser: a stray quote stays, and an open one is refused."""
    held: list[str] = []

    def lines() -> Iterator[str]:
        file = source.open("rb") if isinstance(source, Path) else io.BytesIO(source)
        with io.TextIOWrapper(file, "utf-8-sig", newline="") as text:
            for line in chain(text, [_END]):
                held.append(line)
                yield line

    reader = csv.reader(lines(), delimiter=separator, skipinitialspace=padded)
    for row in reader:
        if held == [_END]:
            return
        try:
            if len(held) > 1:
                list(csv.reader(held, delimiter=separator, skipinitialspace=padded, strict=True))
        except csv.Error as error:
            message = _(
                'Line {line} of {name} opens a quote (") that is not closed. Remove or close it.'
            )
            line = whole(reader.line_num - len(held) + 1)
            raise EncinaError(message, line=line, name=name) from error
        held.clear()
        yield reader.line_num, row


@dataclass(frozen=True)
class _Rows:
    """The lines under the header."""

    source: Path | bytes  # in UTF-8
    separator: str
    lines_above: int
    width: int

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
        if cells is None or height not in (None, cells.height):
            raise EncinaError(_("{name} changed while it was being read."), name=name)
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
        self, table: region.Region, unparsed: list[pl.Series], doubtful: bool
    ) -> Lines | None:
        """None unless each row is one regular line. Quotes and short rows are `doubtful`."""
        if len(table.columns) < self.width:
            return None
        edge = rf"\x{ord(self.separator):02x}"
        cell = rf'(?:[^"\r{edge}]*|"(?:[^"]|"")*")'
        shape = pl.first().str.contains(rf"^(?:{cell}(?:{edge}{cell}){{{self.width - 1}}})?$")
        doubtful = doubtful or any(one.str.contains("\r", literal=True).any() for one in unparsed)
        try:
            # Counting also shows whether the file has changed since it was read.
            count = pl.scan_lines(self.source, glob=False).select(pl.len()).collect().item()
            if count != self.lines_above + len(table.rows):
                return None
            if doubtful and not self._lines().select(shape.all()).collect().item():
                return None
        except pl.exceptions.PolarsError, OSError:
            return None
        lines = Lines(self._lines(), unparsed)
        return lines if table.rows.all() else lines.take(np.flatnonzero(table.rows))

    def _has_leading_zero(self) -> bool:
        edge = rf"\x{ord(self.separator):02x}"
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

    def rewritten(self, records: Records, name: str) -> tuple[_Rows, Short]:
        """The same rows, well quoted and of one width; and the lines that were short."""
        text, short = io.StringIO(), []
        writer = csv.writer(text, delimiter=self.separator, quoting=csv.QUOTE_ALL)
        for at, (line, row) in enumerate(records):
            if "".join(row[self.width :]).strip():
                raise self._too_long(line, len(row), name)
            if 1 < len(row) < self.width and any(row):
                short.append((at, line))
            writer.writerow((row + [""] * (self.width - len(row)))[: self.width])
        return replace(self, source=text.getvalue().encode(), lines_above=0), short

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


def _note_short(lines: list[int]) -> None:
    if lines:
        message = ngettext(
            "Line {line} has fewer cells than the header; the missing ones are blank.",
            "{count} lines have fewer cells than the header, from line {line}; "
            "the missing ones are blank.",
            len(lines),
        )
        note(message.format(count=whole(len(lines)), line=whole(lines[0])))
