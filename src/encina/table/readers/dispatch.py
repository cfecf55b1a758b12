"""Tell a file's format from its first bytes, and read one file or several as one table."""

import io
import re
from collections.abc import Sequence
from pathlib import Path

import polars as pl

from encina.errors import EncinaError
from encina.options import Reading
from encina.runtime.language import _, ngettext, whole
from encina.runtime.notices import note
from encina.table import limits, spelling
from encina.table.frames import ColumnStore, store_of
from encina.table.paths import TableFile
from encina.table.readers.grid import Grid, GridStore

_PARQUET, _GZIP = b"PAR1", b"\x1f\x8b"
_WORKBOOKS = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")
_JSON = re.compile(rb'(?:\xef\xbb\xbf)?\s*(?:\[\s*)?\{\s*"')
_PAGE = re.compile(rb"(?i)(?:\xef\xbb\xbf)?\s*(?:%PDF|<(?:!doctype|html|table|\?xml))")
_BYTES_A_CELL = 8
_KEPT_BYTES = 1 << 20

Content = Grid | pl.DataFrame


def read(files: Sequence[TableFile], reading: Reading, echo: bool) -> ColumnStore:
    paths = [file.path for file in files]
    name = str(paths[0] if len(paths) == 1 else paths[0].parent)
    limits.check_memory(name, sum(map(_size_in_memory, paths)))
    if len(paths) == 1:
        return _store(_read(files[0], reading, echo), name, reading)
    joined = _joined(paths, [_read(file, reading, echo=True) for file in files])
    message = ngettext("Read {count} file.", "Read {count} files as one table.", len(paths))
    note(message.format(count=whole(len(paths))))
    return _store(joined, name, reading)


def _store(content: Content, name: str, reading: Reading) -> ColumnStore:
    store = GridStore(content, reading) if isinstance(content, Grid) else store_of(content)
    if not store.names:
        raise EncinaError(_("{name} is empty.").format(name=name))
    return store


def _size_in_memory(path: Path) -> int:
    """What the file's values will take at the least, judged without reading them."""
    try:
        if not path.is_file():
            return 0
        with path.open("rb") as file:
            if file.read(4) != _PARQUET:
                return path.stat().st_size
        scan = pl.scan_parquet(path, glob=False)
        limits.check_columns(width := len(scan.collect_schema()))
        return int(scan.select(pl.len()).collect().item()) * width * _BYTES_A_CELL
    except (OSError, pl.exceptions.PolarsError):
        return 0  # Reading it will say what is wrong.


def _read(file: TableFile, reading: Reading, echo: bool) -> Content:
    path = file.path
    if file.data is not None:
        return _parse(file.data, str(path), None, reading, echo)
    try:
        data = path.read_bytes()
    except OSError as error:
        message = _("Cannot read {path}: {cause}.")
        raise EncinaError(message, path=path, cause=error.strerror) from error
    # A large file is opened again when needed, and so its bytes need not be kept.
    again = path.absolute() if path.is_file() and len(data) > _KEPT_BYTES else None
    return _parse(data, str(path), again, reading, echo)


def _parse(data: bytes, name: str, path: Path | None, reading: Reading, echo: bool) -> Content:
    if data[:2] == _GZIP:
        data, path = _unzipped(data, name), None
    start = data[:256]
    if start.startswith(_WORKBOOKS):
        from encina.table.readers import workbook

        return workbook.read(data, name, reading)
    if start.startswith(_PARQUET) and b"\x00" in data[-8:]:
        try:
            return pl.read_parquet(path or data, glob=False)
        except (pl.exceptions.PolarsError, pl.exceptions.PanicException, OSError) as error:
            raise _damaged(name) from error
    if start.startswith(_PARQUET + b"\x15"):
        raise _damaged(name)
    if _PAGE.match(start):
        message = _("{name} is a web page or a document. Save its table as CSV or xlsx.")
        raise EncinaError(message.format(name=name))
    if _JSON.match(start) or name.lower().removesuffix(".gz").endswith((".jsonl", ".ndjson")):
        from encina.table.readers import json_records

        return json_records.read(data, name, reading)
    from encina.table.readers import delimited

    return delimited.read(data, name, path, reading, echo)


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
                limits.check_memory(name, unzipped.tell())
    except (OSError, EOFError, zlib.error) as error:
        raise _damaged(name) from error
    return unzipped.getvalue()


def _joined(paths: Sequence[Path], contents: list[Content]) -> Content:
    frames = [part.data if isinstance(part, Grid) else part for part in contents]
    names = frames[0].columns
    aligned = [
        _aligned(frame, names, path, paths[0]) for frame, path in zip(frames, paths, strict=True)
    ]
    for name in names:
        families = {_family(frame[name]): path for frame, path in zip(aligned, paths, strict=True)}
        families.pop(None, None)
        if len(families) > 1:
            first, second = list(families.values())[:2]
            message = _("{column} holds one type of value in {first} and another in {second}.")
            raise EncinaError(message.format(column=name, first=first, second=second))
    data = pl.concat(aligned, how="vertical_relaxed")
    if isinstance(grid := contents[0], Grid):
        mixed = frozenset().union(*(part.mixed for part in contents if isinstance(part, Grid)))
        return Grid(data, grid.headings, grid.separator, mixed=mixed)
    return data


def _family(series: pl.Series) -> str | None:
    if not series.count():
        return None
    if series.dtype in (pl.String, pl.Categorical, pl.Enum):
        return "text"
    return "number" if series.dtype.is_numeric() else str(series.dtype.base_type())


def _aligned(frame: pl.DataFrame, names: list[str], path: Path, first: Path) -> pl.DataFrame:
    """The frame's columns under the first file's names and in its order."""
    if frame.columns != names:
        matcher = spelling.Matcher(names)
        found = [name if name in names else matcher.name(name) or name for name in frame.columns]
        if odd := sorted(set(found) ^ set(names)) or len(found) != len(names):
            message = _(
                "{first} and {second} do not have the same columns: they differ in {columns}. "
                "Make them agree, or read one file."
            )
            columns = spelling.some(odd if isinstance(odd, list) else frame.columns)
            raise EncinaError(message.format(first=first, second=path, columns=columns))
        frame = frame.rename(dict(zip(frame.columns, found, strict=True)))[names]
    # An empty column takes the type that it has in the other files.
    return pl.DataFrame([s if s.count() else pl.Series(s.name, [None] * len(s)) for s in frame])
