"""A tree is shared, so it must not learn a value that only one or two rows have."""

import math
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from encina.model.schema import OTHER, DType, Feature
from encina.table.column import BLANK_CODE, Column

# A smaller table is worked by hand, row by row.
FEWEST_ROWS = 30
# A value is nobody's own once this many rows share it.
CROWD = 3


def pooled(column: Column, rows: int) -> Column:
    """With its rare categories as one, `OTHER`. Off a scale, they join its lowest category."""
    if rows < FEWEST_ROWS or not column.categories or column.dtype is DType.BOOLEAN:
        return column
    counts = column.counts
    if min(counts) >= CROWD and OTHER not in column.categories:
        return column
    ranked = set(column.ranked)
    kept = [
        name
        for name, count in zip(column.categories, counts, strict=True)
        if (count >= CROWD and name != OTHER) or name in ranked
    ]
    if len(kept) == len(counts):
        return column
    positions, rare = {name: code for code, name in enumerate(kept)}, 0 if ranked else len(kept)
    codes = np.array([*(positions.get(name, rare) for name in column.categories), BLANK_CODE])
    return replace(
        column,
        values=codes.astype(np.int32)[column.values],
        categories=(*kept, *[OTHER] * (not ranked)),
        spellings={raw: name for raw, name in column.spellings.items() if name in positions},
    )


def _rounded(numbers: Sequence[float], digits: int) -> list[float]:
    """`round` with digits goes by way of text, which is slow. Small powers of ten are exact."""
    scale = 10.0 ** min(max(digits, 0), 15)
    return [
        round(scaled) / scale
        if 0 <= digits <= 15 and -1e15 < (scaled := number * scale) < 1e15 and scaled % 1 != 0.5
        else round(number, digits)
        for number in numbers
    ]


def with_range(
    feature: Feature, ends: Sequence[float], rows: int, blanks: int, fractions: bool
) -> Feature:
    """`ends` are the low, the high and the upper quartile, less the most extreme rows.

    They are rounded to the range's size.
    """
    low, high, upper = ends
    if not (feature.dtype.numeric and -math.inf < low <= high < math.inf):
        return feature.replace(blanks=blanks, fractions=fractions)
    span = high - low
    # Rounding is slow, and would leave whole numbers in a short range as they are.
    if (fractions or span >= 100) and rows >= FEWEST_ROWS and 1e-300 < span < math.inf:
        digits = 1 - math.floor(math.log10(span))
        digits = digits if feature.dtype is DType.NUMBER else min(digits, 0)
        low, high, upper = _rounded(ends, digits)
    quartile = upper if upper <= high else None
    return feature.replace(low=low, high=high, upper=quartile, blanks=blanks, fractions=fractions)
