"""JSON Lines, or a JSON list of objects. Polars reads them, once irregular text is rewritten."""

import codecs
import io
import json
import re
from typing import Any

import polars as pl

from encina.errors import EncinaError
from encina.runtime.language import _, whole
from encina.table import capacity, spelling
from encina.table.readers import header
from encina.table.readers.grid import Grid

_CONSTANTS = {"NaN": None, "Infinity": "inf", "-Infinity": "-inf"}


def read(data: bytes, name: str) -> Grid:
    data = data.removeprefix(codecs.BOM_UTF8)
    try:
        frame = pl.read_ndjson(data, infer_schema_length=None)
    except pl.exceptions.PolarsError, pl.exceptions.PanicException:
        lines = _rewritten(data.decode(), name)
        frame = pl.read_ndjson(lines, infer_schema_length=None) if lines else pl.DataFrame()
    capacity.check_columns(frame.width)
    headings = frame.columns
    frame.columns = header.usable_names([spelling.tidy(key) for key in headings])
    frame = frame.with_columns(
        pl.Series(series.name, map(_flat, series.to_list()), pl.String)
        for series in frame
        if series.dtype.is_nested()
    )
    # A word makes text of a column of numbers, which JSON writes with a point.
    mark = "." if re.search(rb'":\s*-?[0-9]+\.', data) else None
    return Grid(frame, headings, separator=",", mark=mark)


def _rewritten(text: str, name: str) -> bytes:
    """One flat object a line, with none of the NaN that Python writes. Names a faulty line."""
    listed = text.lstrip().startswith("[")
    lines = []
    for number, line in enumerate([text] if listed else io.StringIO(text, newline=None), 1):
        try:
            found: Any = json.loads(line, parse_constant=_CONSTANTS.get) if line.strip() else []
            for record in found if listed or not line.strip() else [found]:
                lines.append(json.dumps({key: _flat(cell) for key, cell in record.items()}))
        except (ValueError, RecursionError, AttributeError) as error:
            message = _("Line {line} of {name} is not a JSON object. Correct it or remove it.")
            faulty = getattr(error, "lineno", 1) if listed else number
            raise EncinaError(message, line=whole(faulty), name=name) from error
    return "\n".join(lines).encode()


def _flat(cell: Any) -> Any:
    return json.dumps(cell, ensure_ascii=False) if isinstance(cell, list | dict) else cell
