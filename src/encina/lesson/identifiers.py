"""Columns that could name a person. A sheet prints rows, so it must hide more than `rank` does."""

import numpy as np
from numpy.typing import NDArray

from encina.model.diagnostics import RankedSplits, Why
from encina.model.schema import DType
from encina.options import Options
from encina.table import Table
from encina.table.column import Column

# Below this many rows, 1, 2, 3, ... may be a textbook's hours of study.
TEXTBOOK_ROWS = 20


def without_identifiers(
    table: Table, options: Options, ranked: RankedSplits
) -> tuple[list[Column], tuple[str, ...]]:
    """The ranked columns that may be shown, best first, and the names of those that may not."""
    columns = table.columns([scored.column for scored in ranked.questions], options.categorical)
    aside = [item.column for item in ranked.set_aside if item.why in (Why.IDENTIFIER, Why.COUNTER)]
    if not options.use:
        aside += [column.name for column in columns if _long_codes(_integers(column))]
        rolls = [column.name for column in columns if _roll_numbers(_integers(column))]
        others = [column for column in columns if column.name not in aside + rolls]
        can_spare = len(others) > 1 or any(column.dtype is DType.NUMBER for column in others)
        if can_spare or table.rows >= TEXTBOOK_ROWS:
            aside += rolls
    return [column for column in columns if column.name not in aside], tuple(dict.fromkeys(aside))


def _integers(column: Column) -> NDArray[np.float64]:
    """The column's values if they are all whole numbers, or else none."""
    values = column.values[~column.is_blank()].astype(np.float64)
    whole = column.dtype is DType.NUMBER and np.isfinite(values).all() and not (values % 1).any()
    return values if whole else values[:0]


def _roll_numbers(values: NDArray[np.float64]) -> bool:
    """All different and nearly consecutive, in whatever order."""
    return bool(len(np.unique(values)) == len(values) > 5 and np.ptp(values) < 1.25 * len(values))


def _long_codes(values: NDArray[np.float64]) -> bool:
    """Card or phone numbers: long, and not rounded as amounts are."""
    different = np.unique(values)
    if not len(different) or (different % 5 == 0).mean() > 0.7:
        return False
    low, high = different[0], different[-1]
    # One person may fill several rows, so the longest count even where they repeat.
    if np.median(different) >= 1_000_000:
        return True
    long = low >= 10_000 or (low >= 1000 and high < 2 * low)
    return bool(long and len(different) > 0.9 * len(values))
