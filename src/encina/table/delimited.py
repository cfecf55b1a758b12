"""CSV and its relatives: from bytes to a grid of cells."""

import codecs
import csv
import io
import re
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice
from pathlib import Path

import polars as pl

from encina.errors import EncinaError
from encina.options import Reading
from encina.runtime.language import _, ngettext, whole
from encina.runtime.notices import note
from encina.table import extras, layout, limits
from encina.table.bulk import Bulk, Bytes
from encina.table.sheet import Grid

# Up to this size Python's forgiving parser is quick enough. Past it, Polars goes first.
LARGE = 1 << 20

_ENCODINGS = ["utf_8", "utf_16", "cp1252"]
_SEPARATOR_NAMES = {"tab": "\t", "\\t": "\t", "space": " "}
_SEPARATOR_LINE = re.compile(r'"?sep=(.)"?[,;\t|]*(?:\r\n|\r|\n)', re.IGNORECASE)
# Enough lines to get past a title block, and fewer when they are long: detection is slow.
_SAMPLE_LINES, _SAMPLE_CHARACTERS = 40, 1_500
# A name with no comma over cells such as 7,5: the one place where a comma is surely no separator.
_ONE_COLUMN_OF_DECIMALS = re.compile(r"[^,\n]*\n(?:[^,]*\d,(?=\d))+[^,]*")
_BINARY = re.compile(r"[\x01-\x06]|\x00[^\x00]\x00[^\x00]\x00|\A\x00")
_HEAD_BYTES = 1 << 16
_END = "\x00end"

csv.field_size_limit(2**31 - 1)


@dataclass(frozen=True)
class _Text:
    """A file in UTF-8, and what its first lines say about the rest."""

    name: str
    data: Bytes
    path: Path | None  # where the same bytes lie, for Polars to map
    head: str
    separator: str

    @property
    def padded(self) -> bool:
        return f'{self.separator} "' in self.head

    def whole(self) -> str:
        return self.head if len(self.data) <= LARGE else decoded(self.data, "utf-8", self.name)


def read(data: Bytes, name: str, path: Path | None, reading: Reading, echo: bool) -> Grid:
    text = _text(data, name, path, reading)
    large = len(text.data) > LARGE
    wanted = max(layout.HEAD_ROWS, (reading.header_row or 0) + 1)
    first = list(islice(_records(text.head, text, complete=not large), wanted))
    head = [row for _line, row in first]
    if _SEPARATOR_LINE.match(text.head):
        head[0] = []
    limits.check_columns(max((sum(map(bool, row)) for row in head), default=0))
    at = layout.header_position(head, reading.header_row, name)
    width = len(head[at])
    bulk = Bulk(text.path or text.data, text.head, text.separator, first[at][0], width)
    body, mark = None, None
    if large and not text.padded:
        if not echo:
            body, mark = bulk.with_numbers(head[at + 1 :], reading.decimal)
        body = bulk.as_text() if body is None else body
    if body is None:
        body = _by_python(text, at + 1, width)
    body, headings, kept = layout.named(body, head[at])
    keep = extras.data_rows(body, headings)
    names = body.columns

    def original() -> pl.DataFrame:
        cells = bulk.as_text()
        if cells is None or cells.height != len(keep):
            raise EncinaError(_("{name} changed while it was being read.").format(name=name))
        return cells[:, kept].rename(dict(zip(map(str, kept), names, strict=True))).filter(keep)

    parsed = any(dtype != pl.String for dtype in body.dtypes)
    rows = body if keep.all() else body.filter(keep)
    return Grid(rows, headings, text.separator, mark, original=original if parsed else None)


def _text(data: Bytes, name: str, path: Path | None, reading: Reading) -> _Text:
    encoding = reading.encoding or encoding_of(data, name)
    if encoding != "utf_8":
        data, path = decoded(data, encoding, name).encode(errors="replace"), None
    # Enough whole lines to hold the header and some rows, however wide they are.
    end = data.find(b"\n", _HEAD_BYTES) if len(data) > LARGE else -1
    for _line in range(12 + (reading.header_row or 0)):
        end = data.find(b"\n", end + 1) if end >= 0 else end
    head = decoded(data[: end + 1 if end >= 0 else len(data)], "utf-8", name)
    if _BINARY.search(head):
        raise _not_text(name)
    return _Text(name, data, path, head, _separator(head, reading))


def encoding_of(data: Bytes, name: str) -> str:
    from charset_normalizer import from_bytes

    # Names and codes are not prose: judge by what decodes, and not by how messy it looks.
    match = from_bytes(
        _telling_block(data),
        cp_isolation=_ENCODINGS,
        steps=1,
        chunk_size=1,
        threshold=100,
        preemptive_behaviour=False,
    ).best()
    if match is None:
        raise _not_text(name)
    return match.encoding


def _telling_block(data: Bytes) -> bytes:
    """The sample to judge: a small file whole, or a large one's first block that is not ASCII."""
    if len(data) <= LARGE:
        return data[:]
    start, block = 0, b""
    while start < len(data) and block.isascii():
        end = data.find(b"\n", start + _HEAD_BYTES) + 1 or len(data)
        start, block = end, data[start:end]
    return block.ljust(len(block) + len(block) % 2)  # Whole pairs of bytes, for UTF-16.


def decoded(data: Bytes, encoding: str, name: str) -> str:
    try:
        return codecs.decode(data, encoding).lstrip("\ufeff").removesuffix("\x1a")
    except (LookupError, TypeError, AttributeError) as error:
        message = _("There is no encoding {encoding}. Try utf-8, cp1252 or utf-16.")
        raise EncinaError(message.format(encoding=encoding)) from error
    except UnicodeError as error:
        message = _(
            "Line {line} of {name} is not {encoding} text. "
            "Save the file again as UTF-8, or name its encoding with --encoding."
        )
        line = data[: getattr(error, "start", 0)].count(b"\n") + 1
        shown = encoding.replace("_", "-")
        raise EncinaError(message.format(line=line, name=name, encoding=shown)) from error


def _not_text(name: str) -> EncinaError:
    message = _(
        "{name} is not a table that Encina reads. "
        "Save it as CSV, xlsx or Parquet; if it is text, name its encoding with --encoding."
    )
    return EncinaError(message.format(name=name))


def _separator(head: str, reading: Reading) -> str:
    if reading.separator is not None:
        chosen = _SEPARATOR_NAMES.get(reading.separator.lower(), reading.separator)
        if len(chosen.encode()) != 1 or chosen in '"\r\n':
            raise EncinaError(_('--separator takes one plain character, such as ";", or tab.'))
        return chosen
    if declared := _SEPARATOR_LINE.match(head):
        return declared[1]
    from clevercsv import Detector

    sample = _sample(head)
    marks = ";\t|" if _ONE_COLUMN_OF_DECIMALS.fullmatch(sample) else ",;\t|"
    dialect = Detector().detect(sample, delimiters=marks)
    return dialect.delimiter if dialect and dialect.delimiter else marks[0]


def _sample(head: str) -> str:
    lines: list[str] = []
    for line in islice(filter(str.strip, io.StringIO(head, newline=None)), _SAMPLE_LINES):
        size = sum(map(len, lines))
        if size > _SAMPLE_CHARACTERS * (1 if len(lines) > 10 else 30) and len(lines) > 2:
            break
        lines.append(line)
    return "".join(lines).replace("\x00", "")


def _records(content: str, text: _Text, complete: bool = True) -> Iterator[tuple[int, list[str]]]:
    """Each record with the number of its last line. A stray quote stays; an open one is refused."""
    lines = [*io.StringIO(content, newline=""), _END]
    reader = csv.reader(lines, delimiter=text.separator, skipinitialspace=text.padded)
    done = 0
    for row in reader:
        start, done = done, reader.line_num
        if done == len(lines) and (row == [_END] or not complete):
            return
        if done > start + 1:
            _check_quotes(lines[start:done], start + 1, text)
        yield done, row


def _check_quotes(lines: list[str], first: int, text: _Text) -> None:
    try:
        list(csv.reader(lines, delimiter=text.separator, skipinitialspace=text.padded, strict=True))
    except csv.Error as error:
        message = _(
            'Line {line} of {name} opens a quote (") that is not closed. Remove or close it.'
        )
        raise EncinaError(message.format(line=whole(first), name=text.name)) from error


def _by_python(text: _Text, skip: int, width: int) -> pl.DataFrame:
    schema = dict.fromkeys(map(str, range(width)), pl.String)
    records = islice(_records(text.whole(), text), skip, None)
    chunks, short = [pl.DataFrame(schema=schema)], []
    while batch := list(islice(records, 20_000)):
        for line, row in batch:
            if len(row) != width:
                if len(row) > 1 and len(row) < width and any(row):
                    short.append(line)
                _fit(row, width, line, text)
        columns = zip(*(row for _line, row in batch), strict=True)
        cells = {str(i): [cell or None for cell in column] for i, column in enumerate(columns)}
        chunks.append(pl.DataFrame(cells, schema=schema))
    if short:
        message = ngettext(
            "Line {line} has fewer cells than the header; the missing ones are blank.",
            "{count} lines have fewer cells than the header, from line {line}; "
            "the missing ones are blank.",
            len(short),
        )
        note(message.format(count=whole(len(short)), line=whole(short[0])))
    return chunks[-1] if len(chunks) <= 2 else pl.concat(chunks)


def _fit(row: list[str], width: int, line: int, text: _Text) -> None:
    if "".join(row[width:]).strip():
        message = _(
            "Line {line} of {name} has {found} cells and the header has {expected}. "
            "Put quotes round any cell that holds {separator}, "
            "or check --separator and --header-row."
        )
        raise EncinaError(
            message.format(
                line=whole(line),
                name=text.name,
                found=whole(len(row)),
                expected=whole(width),
                separator=repr(text.separator),
            )
        )
    row[:] = (row + [""] * width)[:width]
