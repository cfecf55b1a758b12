"""Deal rows into folds, so that each fold is like the whole."""

import numpy as np
from numpy.typing import NDArray

from encina.learn.truth import Truth

Rows = NDArray[np.uint32]


def deal(rows: Rows, truth: Truth, count: int, random: np.random.Generator) -> list[Rows]:
    """`count` folds, each with its share of every class, or of high and low numbers."""
    shuffled = random.permutation(rows)
    values = truth.values[shuffled]
    # Sixteen-bit keys get NumPy's linear-time stable sort.
    shuffled = shuffled[
        np.argsort(values.astype(np.int16) if truth.classes else values, stable=True)
    ]
    return [np.sort(shuffled[fold::count]) for fold in range(min(count, len(rows)))]
