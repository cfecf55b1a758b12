"""Add up the score that orders a leaf's rows."""

import numpy as np

from encina.kernels.compiling import helper, kernel
from encina.model.arrays import Floats
from encina.model.risk import curve

helper(curve)


@helper
def _points(value: float, term: tuple[float, float, float, float]) -> float:
    weight, centre, spread, blank = term
    offset = min(max(value - centre, -1e300), 1e300)
    return weight * curve(offset, spread) if value == value else blank


@kernel
def add_curve(
    cells: Floats, step: int, term: tuple[float, float, float, float], scores: Floats
) -> None:
    """A row's value is `cells[row * step]`; `term` is (weight, centre, spread, blank)."""
    if step == 1:  # written apart, so that it takes several rows at a time
        for row in range(len(scores)):
            scores[row] += _points(cells[row], term)
    else:
        for row in range(len(scores)):
            scores[row] += _points(cells[np.uint64(row * step)], term)
