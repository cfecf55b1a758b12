"""A table's own cells, as text."""

import polars as pl

from encina.views.summaries.parts import TextTable

MOST_COLUMNS = 150
_LONGEST = 60


def cell_text(cell: object) -> str:
    return "" if cell is None else str(cell)


def cells_of(frame: pl.DataFrame) -> TextTable:
    frame = frame[:, :MOST_COLUMNS]
    texts = ([cell_text(cell) for cell in row] for row in frame.rows())
    rows = [[text[:_LONGEST] + "…" * (len(text) > _LONGEST) for text in row] for row in texts]
    return TextTable(frame.columns, rows)
