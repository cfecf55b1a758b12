"""Add up the score that orders a leaf's rows. `model.risk` has the formulas."""

from collections.abc import Sequence

import numpy as np

from encina.kernels.jit.compiling import kernel
from encina.kernels.jit.helpers import helper
from encina.model.arrays import Floats, Ints, Records
from encina.model.risk import Term

_SHAPE = ("weight", "centre", "spread", "blank")
CURVE = np.dtype([("offset", np.int64), *((name, np.float64) for name in _SHAPE)])
_BLOCK = 128  # rows that stay in the nearest cache while every term visits them


def curves_of(terms: Sequence[tuple[int, Term]]) -> Records:
    """From each numeric term, and where its column's first cell is."""
    return np.array([(at, *(getattr(one, name) for name in _SHAPE)) for at, one in terms], CURVE)


@helper
def _points(value: float, weight: float, centre: float, spread: float, blank: float) -> float:
    offset = min(max(value - centre, -1e300), 1e300)
    return weight * offset / (abs(offset) + spread) if value == value else blank


@kernel
def add_curves(cells: Floats, step: int, curves: Records, scores: Floats) -> None:
    """A row's value is `cells[offset + row * step]`."""
    for start in range(0, len(scores), _BLOCK):
        sums = scores[start : start + _BLOCK]
        for curve in curves:
            weight, centre, spread = curve["weight"], curve["centre"], curve["spread"]
            line, blank = cells[curve["offset"] + start * step :], curve["blank"]
            if step == 1:  # written apart, so that it takes several rows at a time
                for row in range(len(sums)):
                    sums[row] += _points(line[row], weight, centre, spread, blank)
            else:
                for row in range(len(sums)):
                    sums[row] += _points(line[row * step], weight, centre, spread, blank)


@kernel
def add_points(points: Floats, codes: Ints, scores: Floats) -> None:
    """A blank's code, -1, takes the last of the points."""
    for row in range(len(scores)):
        scores[row] += points[codes[row] + len(points) * (codes[row] < 0)]


@kernel
def place_in_bands(centre: Floats, reach: Floats, ends: Ints, scores: Floats) -> None:
    """Turn the scores of rows that end at these nodes into risks."""
    for row in range(len(scores)):
        scores[row] = centre[ends[row]] + reach[ends[row]] * scores[row]
