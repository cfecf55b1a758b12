"""CSV and its relatives: from bytes to a grid of cells."""

import codecs
import csv
import io
import mmap
import re
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice
from pathlib import Path

import polars as pl

from encina.errors import EncinaError
from encina.language import _, ngettext, whole
from encina.notices import note
from encina.options import Reading
from encina.table import extras, layout, limits
from encina.table.sheet import Grid

Bytes = bytes | mmap.mmap

# Up to this size Python's forgiving parser is quick enough. Past it, Polars goes first.
LARGE = 1 << 20

_ENCODINGS = ["utf_8", "utf_16", "utf_16_le", "utf_16_be", "cp1252"]
_SEPARATOR_NAMES = {"tab": "\t", "\\t": "\t", "space": " "}
_SEPARATOR_LINE = re.compile(r'"?sep=(.)"?[,;\t|]*(?:\r\n|\r|\n)', re.IGNORECASE)
_SAMPLE_LINES, _SAMPLE_CHARACTERS = 40, 4_000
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
        return self.head if len(self.data) <= LARGE else _decoded(self.data, "utf-8", self.name)


def read(data: Bytes, name: str, path: Path | None, reading: Reading, echo: bool) -> Grid:
    text = _text(data, name, path, reading)
    wanted = max(layout.HEAD_ROWS, (reading.header_row or 0) + 1)
    first = list(islice(_records(text.head, text, complete=len(text.data) <= LARGE), wanted))
    declared = _SEPARATOR_LINE.match(text.head) is not None
    head = [[] if declared and not i else row for i, (_line, row) in enumerate(first)]
    limits.check_columns(max((sum(map(bool, row)) for row in head), default=0))
    at = layout.header_position(head, reading.header_row, name)
    header, lines_above = head[at], first[at][0]
    body, mark = None, None
    if len(text.data) > LARGE and not text.padded:
        for floats, mark in [_floats(head[at + 1 :], len(header), reading), ([], None)][echo:]:
            if (body := _by_polars(text, lines_above, len(header), floats, mark)) is not None:
                break
    if body is None:
        body, mark = _by_python(text, at + 1, len(header)), None
    raw_names = body.columns
    body, headings, kept = layout.named(body, header)
    keep = extras.data_rows(body, headings)

    def original() -> pl.DataFrame:
        cells = _by_polars(text, lines_above, len(header), [], None)
        if cells is None or cells.height != len(keep):
            raise EncinaError(_("{name} changed while it was being read.").format(name=name))
        names = {raw_names[i]: new for i, new in zip(kept, body.columns, strict=True)}
        return cells.select(*names).rename(names).filter(keep)

    rows = body if keep.all() else body.filter(keep)
    return Grid(rows, headings, text.separator, mark, original=original if mark else None)


def _text(data: Bytes, name: str, path: Path | None, reading: Reading) -> _Text:
    encoding = reading.encoding or encoding_of(data, name)
    if encoding != "utf_8":
        data, path = _decoded(data, encoding, name).encode(errors="replace"), None
    # Enough whole lines to hold the header and some rows, however wide they are.
    end = data.find(b"\n", LARGE)
    for _line in range(3 + (reading.header_row or 0)):
        end = data.find(b"\n", end + 1) if end >= 0 else end
    head = _decoded(data[: end + 1 if end >= 0 else len(data)], "utf-8", name)
    if "\x00" in head:
        raise _not_text(name)
    return _Text(name, data, path, head, _separator(head, reading))


def encoding_of(data: Bytes, name: str) -> str:
    from charset_normalizer import from_bytes

    best = from_bytes(_telling_block(data), cp_isolation=_ENCODINGS, threshold=1).best()
    if best is None:
        raise _not_text(name)
    return best.encoding


def _telling_block(data: Bytes) -> bytes:
    """The sample to judge: a small file whole, or a large one's first block that is not ASCII."""
    if len(data) <= LARGE:
        return data[:]
    start, block = 0, b""
    while start < len(data) and block.isascii() and b"\x00" not in block[:2]:
        end = data.find(b"\n", start + LARGE // 4) + 1 or len(data)
        start, block = end, data[start:end]
    return block.ljust(len(block) + len(block) % 2)  # Whole pairs of bytes, for UTF-16.


def _decoded(data: Bytes, encoding: str, name: str) -> str:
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

    lines: list[str] = []
    for line in islice(filter(str.strip, io.StringIO(head, newline=None)), _SAMPLE_LINES):
        if len(lines) > 10 and sum(map(len, lines)) > _SAMPLE_CHARACTERS:
            break
        lines.append(line)
    sample = "".join(lines)
    # In a lone column of 7,5 and 8,25 the commas separate nothing.
    lone = bool(lines) and "," not in lines[0] and not re.search(r"(?<!\d),|,(?!\d)", sample)
    dialect = Detector().detect(sample, delimiters=";\t|" if lone else ",;\t|")
    found: str | None = dialect and dialect.delimiter
    return found or (";" if "," in sample else ",")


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


def _floats(rows: list[list[str]], width: int, reading: Reading) -> tuple[list[int], str | None]:
    """The columns whose first rows prove that they hold plain decimals, and their mark.

    Polars parses these as it reads. If a later cell is anything else it fails, and the file is
    read again as text, so the whole column still decides.
    """
    columns = list(zip(*(row for row in rows if len(row) == width), strict=True))
    for mark in reading.decimal or ".,":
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


def _by_polars(
    text: _Text, skip: int, width: int, floats: list[int], mark: str | None
) -> pl.DataFrame | None:
    """The body, or None if it is too irregular for Polars."""
    if "\r" in text.head.replace("\r\n", ""):
        return None
    schema: dict[str, type[pl.DataType]] = dict.fromkeys(map(str, range(width)), pl.String)
    schema.update(dict.fromkeys(map(str, floats), pl.Float64))
    try:
        body = pl.read_csv(
            text.path or text.data[:],
            has_header=False,
            separator=text.separator,
            skip_lines=skip,
            schema=schema,
            decimal_comma=mark == ",",
            null_values="",
            glob=False,
        )
    except pl.exceptions.PolarsError:
        return None
    # A cell that says NaN is a word, to be reported like any other.
    return None if any(body.to_series(i).is_nan().any() for i in floats) else body
