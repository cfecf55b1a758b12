"""Settle once how each column is written, for a table whose files are read apart.

Each file gives a sample of its rows. The samples are joined and typed as one table would be.
"""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import polars as pl
from numpy.typing import NDArray

from encina.errors import EncinaError
from encina.model.schema import Feature
from encina.options import Reading
from encina.runtime import notices
from encina.table.readers import joining
from encina.table.readers.grid import GridStore, Settled
from encina.table.table import Table

_SHAPES = 20  # of cell in a column, each of which gives a row


def sample(table: Table, name: str, rows: int) -> joining.Member:
    """Evenly spaced rows, and one for each shape of cell, since one cell can settle a column."""
    assert isinstance(table.store, GridStore)
    grid, picked = table.store.grid, [np.arange(0, table.rows, 1 + table.rows // rows)]
    if table.rows >= rows:
        picked += map(_of_each_shape, table.store.texts())
    data = grid.data[np.unique(np.concatenate(picked))]
    return joining.Member(name, replace(grid, data=data, original=None, lines=lambda: None))


def _of_each_shape(texts: pl.Series) -> NDArray[np.intp]:
    # Numbers from 13 up are no months, and a leading zero makes a code or rules out thousands.
    shapes = (
        texts.gather(first := texts.arg_unique())
        .str.replace_all(r"\b(?:1[3-9]|[2-9][0-9])\b", "#")
        .str.replace_all(r"\B0|[1-9]", "9")
        .str.replace_all(r"\p{L}+", "a")
    )
    return first.gather(shapes.arg_unique().head(_SHAPES)).to_numpy().astype(np.intp)


def settle(samples: Sequence[joining.Member], reading: Reading) -> Settled:
    settled: dict[str, Feature | EncinaError] = {}
    with notices.collected():  # Each file has notes of its own, with true counts.
        grid = joining.join(samples)
        store = GridStore(grid, reading)
        for texts in store.texts():
            try:
                column = store.column(texts.name, categorical=False).column
                settled[texts.name] = Feature(texts.name, column.dtype, notation=column.notation)
            except EncinaError as error:
                settled[texts.name] = error
    return settled
