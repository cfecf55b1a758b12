"""Words among a column's numbers are read as blanks, but a new one is not known to be a blank."""

import numpy as np
from numpy.typing import NDArray

from encina.model.arrays import Ints
from encina.model.model import Model
from encina.table import Table
from encina.table.spelling import folded, means_blank

Strange = list[tuple[int, NDArray[np.intp]]]  # a feature's position, and some rows


def strange_words(model: Model, table: Table) -> Strange:
    """The rows that stop wherever a column is asked about, because of the word that they hold."""
    features = {at: model.features[at] for at in model.used if model.method.stops}
    return [
        (at, rows)
        for at, feature in features.items()
        for word, rows in table.column_like(feature).words.items()
        if not means_blank(word) and folded(word) not in feature.words
    ]


def stop_at_words(model: Model, ends: Ints, strange: Strange) -> Ints:
    """Move those rows back up to the first question about that column, in place."""
    for column, rows in strange:
        above = ends[rows]
        while len(rows := rows[above > 0]):
            above = model.nodes["parent"][above[above > 0]]
            asks = model.splits["column"][above] == column
            ends[rows[asks]] = above[asks]
    return ends
