"""Deal rows into folds, so that each fold is like the whole."""

import numpy as np
from numpy.typing import NDArray

from encina.learn.weights import Truth

Rows = NDArray[np.uint32]


def deal(rows: Rows, truth: Truth, count: int, random: np.random.Generator) -> list[Rows]:
    """`count` folds, each with its share of every class, or of high and low numbers."""
    shuffled = random.permutation(rows)
    values = truth.values[shuffled]
    if truth.classes:
        # Sixteen-bit keys get NumPy's linear-time stable sort.
        order = np.argsort(values.astype(np.int16), stable=True)
    else:
        # Sorting numbers undoes the shuffle, so each deal of neighbours is shuffled again.
        order = np.argsort(values, stable=True)
        deals = order[: len(order) // count * count].reshape(-1, count)
        random.permuted(deals, axis=1, out=deals)
    return [np.sort(shuffled[order[fold::count]]) for fold in range(min(count, len(rows)))]
