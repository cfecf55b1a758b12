"""CSV and its relatives. Polars reads the cells, once any irregular text has been rewritten."""

import csv
import io
import re
from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial
from itertools import chain, islice
from pathlib import Path

import polars as pl

from encina.errors import EncinaError
from encina.options import Reading
from encina.runtime import notices
from encina.runtime.language import _, ngettext, whole
from encina.runtime.notices import note
from encina.table.readers import header, orange, region
from encina.table.readers.decoding import Content
from encina.table.readers.delimited_rows import DelimitedRows, Records, stamp_of
from encina.table.readers.grid import Grid
from encina.table.readers.header import Header

# From this many bytes it pays to have Polars parse plain numbers as it reads.
LARGE = 1 << 20

_SEPARATORS = ",;\t|"
_SEPARATOR_LINE = re.compile(r'"?sep=(.)"?[,;\t|]*(?:\r\n|\r|\n)', re.IGNORECASE)
_END = "\x00end"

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
    rows = DelimitedRows(source, separator, above, width, stamp_of(source))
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
    lines = partial(rows.as_written, name, table, unparsed, body[:, -1].has_nulls())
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


def _note_short(lines: list[int]) -> None:
    if lines:
        message = ngettext(
            "Line {line} has fewer cells than the header; the missing ones are blank.",
            "{count} lines have fewer cells than the header, from line {line}; "
            "the missing ones are blank.",
            len(lines),
        )
        note(message.format(count=whole(len(lines)), line=whole(lines[0])))
