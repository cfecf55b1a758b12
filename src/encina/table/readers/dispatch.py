"""Tell a file's format from its first bytes, and read one file or several as one table."""

import glob
import io
import json
import mmap
import os
import re
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

import polars as pl

from encina.errors import EncinaError
from encina.options import Reading
from encina.runtime import notices
from encina.runtime.language import _
from encina.runtime.notices import note
from encina.table import capacity, spelling
from encina.table.paths import TableFile
from encina.table.readers import joining
from encina.table.readers.decoding import Content, as_utf8
from encina.table.readers.grid import Grid, GridStore
from encina.table.readers.joining import Member

_PARQUET, _GZIP = b"PAR1", b"\x1f\x8b"
_WORKBOOKS = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")
_JSON = re.compile(rb'(?:\xef\xbb\xbf)?\s*(?:\[\s*)?\{\s*"')
_PAGE = re.compile(rb"(?i)(?:\xef\xbb\xbf)?\s*(?:%PDF|<(?:!doctype|html|table|\?xml))")
_BYTES_A_CELL = 8
_KEPT_BYTES = 1 << 20


def read(files: Sequence[TableFile], reading: Reading, echo: bool) -> GridStore:
    paths = [file.path for file in files]
    name = str(paths[0] if len(paths) == 1 else paths[0].parent)
    capacity.check_memory(name, sum(_size_in_memory(f.path) for f in files if f.data is None))
    members, heard = [], []
    for file in files:
        for title, load in _parts(file, reading, echo or len(files) > 1):
            with notices.collected() as notes:
                members.append(Member(title, joining.with_partition(load(), file.partition)))
            heard.append(notes)
    # The folder that they share need not be said of each.
    shared = (up for up in paths[0].parents if all(path.is_relative_to(up) for path in paths))
    folder = f"{next(shared, '.')}{os.sep}"
    members = [Member(each.name.removeprefix(folder), each.grid) for each in members]
    _say_once(heard, [member.name for member in members])
    if len(members) == 1:
        grid = members[0].grid
    else:
        message = _("Read {names} as one table.")
        note(message.format(names=spelling.some([member.name for member in members], 3)))
        grid = joining.join(members)
    if not grid.data.width:
        raise EncinaError(_("{name} is empty."), name=name)
    return GridStore(grid, reading)


def _say_once(heard: list[list[str]], names: list[str]) -> None:
    """A note that is not about every part says which."""
    about: dict[str, list[str]] = {}
    for notes, name in zip(heard, names, strict=True):
        for text in dict.fromkeys(notes):
            about.setdefault(text, []).append(name)
    for text, parts in about.items():
        note(text if len(parts) == len(names) else f"{spelling.some(parts, 3)}: {text}")


def _size_in_memory(path: Path) -> int:
    """What the file's values will take at the least, judged without reading them."""
    try:
        if not path.is_file():
            return 0
        with path.open("rb") as file:
            if file.read(4) != _PARQUET:
                return path.stat().st_size
        scan = pl.scan_parquet(path, glob=False)
        capacity.check_columns(width := len(scan.collect_schema()))
        return int(scan.select(pl.len()).collect().item()) * width * _BYTES_A_CELL
    except OSError, pl.exceptions.PolarsError:
        return 0  # Reading it will say what is wrong.


def _content(path: Path) -> Content:
    try:
        with path.open("rb") as file:
            large = path.stat().st_size > _KEPT_BYTES
            return mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) if large else file.read()
    except OSError as error:
        message = _("Cannot read {path}: {cause}.")
        raise EncinaError(message, path=path, cause=error.strerror) from error


def _parts(file: TableFile, reading: Reading, echo: bool) -> list[tuple[str, Callable[[], Grid]]]:
    """The name of each table in the file, and how to read it. Only a workbook has several."""
    name = str(file.path)
    path = file.path.absolute() if file.data is None and file.path.is_file() else None
    if path and _is_parquet(path):
        return [(name, partial(_parquet, path, name))]
    data = _content(file.path) if file.data is None else file.data
    if data[:2] == _GZIP:
        data, path = _unzipped(data[:], name), None
    if data[:4] in _WORKBOOKS:
        from encina.table.readers.workbooks import book

        sheets = book.sheets(data[:], name, reading)
        return [(sheet.name, partial(sheet.grid, reading)) for sheet in sheets]
    if data[:4] == _PARQUET and b"\x00" in data[-8:]:
        return [(name, partial(_parquet, data[:], name))]
    # A large file is opened again when needed, and so its bytes need not be kept.
    again = path if len(data) > _KEPT_BYTES else None
    return [(name, partial(_text, data, name, again, reading, echo))]


def _is_parquet(path: Path) -> bool:
    with suppress(OSError), path.open("rb") as file:
        return file.read(5) == _PARQUET + b"\x15"
    return False


def _parquet(source: Path | bytes, name: str) -> Grid:
    try:
        frame = pl.read_parquet(source, glob=False, hive_partitioning=False)
        pandas = json.loads(pl.read_parquet_metadata(_unglobbed(source)).get("pandas", "{}"))
    except (pl.exceptions.PolarsError, pl.exceptions.PanicException, OSError) as error:
        raise _damaged(name) from error
    index = frozenset(map(str, pandas.get("index_columns", ()))).intersection(frame.columns)
    return replace(as_typed(frame), aside=index)


def as_typed(frame: pl.DataFrame) -> Grid:
    return Grid(frame, frame.columns, literal=frozenset(frame.columns))


def _unglobbed(source: Path | bytes) -> Any:
    return glob.escape(str(source)) if isinstance(source, Path) else io.BytesIO(source)


def _text(data: Content, name: str, path: Path | None, reading: Reading, echo: bool) -> Grid:
    from encina.table.readers import arff, delimited, json_records

    if data[:5] == _PARQUET + b"\x15":
        raise _damaged(name)
    if _PAGE.match(data):
        message = _("{name} is a web page or a document. Save its table as CSV or xlsx.")
        raise EncinaError(message, name=name)
    text = as_utf8(data, name, reading.encoding)
    if _JSON.match(text) or name.lower().removesuffix(".gz").endswith((".jsonl", ".ndjson")):
        return json_records.read(text[:], name)
    if arff.START.match(text):
        rows, nominal = arff.convert(str(text, "utf-8-sig"), name)
        plain = replace(reading, separator=",", decimal=".", header_row=1)
        return replace(delimited.read(rows, name, None, plain, echo), nominal=nominal, mark=".")
    return delimited.read(text, name, path if text is data else None, reading, echo)


def _damaged(name: str) -> EncinaError:
    return EncinaError(_("{name} is damaged or cut short. Get a fresh copy.").format(name=name))


def _unzipped(data: bytes, name: str) -> bytes:
    import gzip
    import zlib

    unzipped = io.BytesIO()
    try:
        with gzip.open(io.BytesIO(data)) as file:
            while block := file.read(1 << 24):
                unzipped.write(block)
                capacity.check_memory(name, unzipped.tell())
    except (OSError, EOFError, zlib.error) as error:
        raise _damaged(name) from error
    return unzipped.getvalue()
