"""JSON Lines, or a JSON list of objects: from bytes to a grid of cells."""

import io
import json
from typing import Any

import polars as pl

from encina.errors import EncinaError
from encina.options import Reading
from encina.runtime.language import _, whole
from encina.table import delimited, layout, limits, spelling
from encina.table.frames import series_of
from encina.table.sheet import Grid


def read(data: bytes, name: str, reading: Reading) -> Grid:
    frame = _by_polars(data) if len(data) > delimited.LARGE and not reading.encoding else None
    mark = None
    if frame is None:
        text = delimited.decoded(data, reading.encoding or delimited.encoding_of(data, name), name)
        records = _records(text, name)
        keys = list(dict.fromkeys(key for record in records for key in record))
        limits.check_columns(len(keys))
        frame = pl.DataFrame(
            [_series(key, [record.get(key) for record in records]) for key in keys]
        )
        # A word makes text of a column of numbers, which JSON writes with a point.
        texts = [series.name for series in frame if series.dtype == pl.String]
        mark = "." if any(type(r.get(key)) is float for key in texts for r in records) else None
    headings = frame.columns
    frame.columns = layout.usable_names([spelling.tidy(key) for key in headings])
    return Grid(frame, headings, separator=",", mark=mark)


def _by_polars(data: bytes) -> pl.DataFrame | None:
    """Polars is quicker, but takes no NaN, which Python writes, and cannot name a faulty line."""
    try:
        return pl.read_ndjson(io.BytesIO(data), infer_schema_length=None)
    except (pl.exceptions.PolarsError, pl.exceptions.PanicException):
        return None


def _records(text: str, name: str) -> list[dict[str, Any]]:
    listed = text.lstrip().startswith("[")
    records: list[dict[str, Any]] = []
    for number, line in enumerate([text] if listed else io.StringIO(text, newline=None), 1):
        try:
            found = json.loads(line) if line.strip() else []
        except (ValueError, RecursionError) as error:
            raise _faulty(name, getattr(error, "lineno", 1) if listed else number) from error
        found = found if listed or not line.strip() else [found]
        if not all(isinstance(record, dict) for record in found):
            raise _faulty(name, number)
        records += found
    return records


def _series(key: str, cells: list[Any]) -> pl.Series:
    if any(isinstance(cell, list | dict) for cell in cells):
        cells = [None if cell is None else json.dumps(cell, ensure_ascii=False) for cell in cells]
    return series_of(key, cells)


def _faulty(name: str, line: int) -> EncinaError:
    message = _("Line {line} of {name} is not a JSON object. Correct it or remove it.")
    return EncinaError(message.format(line=whole(line), name=name))
