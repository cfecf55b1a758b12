"""Files and frames in, typed columns out; and writing results beside the user's own columns."""

import io
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import TYPE_CHECKING

from encina.runtime import files
from encina.table.building import code_text
from encina.table.column import BLANK_CODE, Column
from encina.table.opening import read
from encina.table.paths import NamedBytes, files_of, parts
from encina.table.table import Rows, Table

if TYPE_CHECKING:
    import polars as pl

__all__ = [
    "BLANK_CODE",
    "Column",
    "NamedBytes",
    "Table",
    "check_destination",
    "code_text",
    "files_of",
    "parts",
    "read",
    "to_bytes",
    "write",
]


def check_destination(destination: Path, inputs: Iterable[Path | None] = ()) -> None:
    """Refuse, before any long work, a place or a format that `write` would refuse."""
    from encina.table.writers.output import check_format

    files.check_destination(destination, inputs)
    check_format(destination)


def write(
    table: Table,
    added: Mapping[str, "pl.Series"],
    destination: Path | None,
    rows: Rows | None = None,
    inputs: tuple[Path, ...] = (),
    renamed: Mapping[str, str] | None = None,
) -> None:
    """Write the table's columns and `added`: CSV, xlsx or Parquet by suffix, or CSV to stdout.

    `rows` picks and orders rows. `added` has a value for each row picked.
    `inputs` are further files that must not be replaced, besides the table's own.
    `renamed` gives some of the table's columns other headings.
    """
    from encina.table.writers.output import Output

    Output.of(table, added, rows, renamed).save(destination, inputs)


def to_bytes(
    table: Table, added: Mapping[str, "pl.Series"], suffix: str, rows: Rows | None = None
) -> bytes:
    """What `write` would put in a file whose name ends in `suffix`."""
    from encina.table.writers.output import Output

    Output.of(table, added, rows).write(buffer := io.BytesIO(), suffix)
    return buffer.getvalue()
