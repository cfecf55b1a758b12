"""Add up the score that breaks ties, for the rows of a table or a matrix."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

from encina.errors import EncinaError
from encina.kernels.arrays import flatten
from encina.kernels.risk import add_curves, add_points, curves_of, place_in_bands
from encina.model.arrays import Floats, Ints
from encina.model.model import Model
from encina.model.risk import Bands, Term
from encina.runtime.threads import ThreadPool
from encina.table import Table
from encina.table.column import Column

_BATCH = 32_768

# Adds some terms' points to the scores of some rows.
Adder = Callable[[slice, Floats], None]


def term_columns(model: Model, table: Table) -> dict[str, Column]:
    """The score's columns, but for any that the table lacks or that now hold another kind."""
    features = {feature.name: feature for feature in model.features}

    def read(term: Term) -> Column | None:
        try:
            return table.column_like(features[term.column])
        except EncinaError:
            return None

    with ThreadPool.for_work(table.rows * len(model.terms), None) as pool:
        columns = zip(model.terms, pool.map(read, model.terms), strict=True)
    return {term.column: column for term, column in columns if column is not None}


def table_adders(model: Model, table: Table) -> list[Adder]:
    columns = term_columns(model, table)
    return [
        _column_adder(term, columns[term.column]) for term in model.terms if term.column in columns
    ]


def term_points(term: Term, column: Column) -> Floats:
    points = np.zeros(len(column.values))
    _column_adder(term, column)(slice(None), points)
    return points


def _column_adder(term: Term, column: Column) -> Adder:
    values = column.values
    if not column.dtype.numeric:
        points = np.array([*(term.points.get(name, 0.0) for name in column.categories), term.blank])
        return lambda rows, scores: add_points(points, values[rows].astype(np.int32), scores)
    if column.blank is not None:
        values = np.where(column.blank, np.nan, values)
    return partial(_add_curves, [(0, term)], values[:, None])


def matrix_adders(model: Model, matrix: NDArray[Any]) -> list[Adder]:
    """For a matrix that the model `takes` as it is."""
    positions = {feature.name: at for at, feature in enumerate(model.features)}
    return [partial(_add_curves, [(positions[term.column], term) for term in model.terms], matrix)]


def _add_curves(
    terms: Sequence[tuple[int, Term]], matrix: NDArray[Any], rows: slice, scores: Floats
) -> None:
    cells, row_step, column_step = flatten(np.asarray(matrix[rows], np.float64))
    add_curves(cells, row_step, curves_of([(at * column_step, one) for at, one in terms]), scores)


def risks(bands: Bands, ends: Ints, adders: Sequence[Adder]) -> Floats:
    """The risk of rows that end at these nodes."""
    out = np.zeros(len(ends))

    def add_share(share: range) -> None:
        for start in range(share.start, share.stop, _BATCH):
            rows = slice(start, min(start + _BATCH, share.stop))
            for add in adders:
                add(rows, out[rows])
            place_in_bands(bands.centre, bands.reach, ends[rows].copy(), out[rows])

    if len(ends) <= _BATCH:
        add_share(range(len(ends)))
    else:
        with ThreadPool.for_work(8 * len(ends), None) as pool:
            pool.share(add_share, len(ends))
    return out
