"""Signs that a table's columns do not mean what they meant in training."""

import math
import warnings
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from encina.errors import EncinaWarning, Option
from encina.model.model import Model
from encina.model.schema import DType, Feature
from encina.runtime.language import _, rounded
from encina.table import Table
from encina.table.column import Column

# Fewer rows than this can be blank, or close together, by coincidence.
_FEWEST_BLANK, _FEWEST_NARROW = 5, 8
# A column on another scale, or left blank, shows in any even spread of this many of its rows.
_GLIMPSE = 1_000
# The tops of two scales that marks and shares are often moved between.
_MARK_SCALES = ((20, 10), (100, 20), (100, 10), (100, 1), (10, 1))


class Drift(NamedTuple):
    column: str
    message: str
    fatal: bool


class Seen(NamedTuple):
    """What a table holds in one of the tree's columns."""

    rows: int
    filled: int
    low: float
    high: float
    familiar: int  # rows whose category training saw, or whose number is within its range


def seen_in(feature: Feature, column: Column) -> Seen:
    values, rows = column.values, len(column.values)
    blank = column.is_blank()
    values = values[~blank] if blank.any() else values
    if not len(values):
        return Seen(rows, 0, np.inf, -np.inf, 0)
    if not feature.dtype.numeric:
        known = np.isin(column.categories, feature.categories)[values]
        return Seen(rows, len(values), np.inf, -np.inf, int(np.count_nonzero(known)))
    within = (values >= (feature.low or 0)) & (values <= (feature.high or 0))
    ends = float(values.min()), float(values.max())
    return Seen(rows, len(values), *ends, int(np.count_nonzero(within)))


def doubts(model: Model, table: Table) -> list[Drift]:
    if table.rows < _FEWEST_BLANK:
        return []
    features = [model.features[position] for position in model.used]
    found = (_doubt(model, feature, table.column_like(feature)) for feature in features)
    return [doubt for doubt in found if doubt]


def array_doubts(model: Model, array: NDArray[Any]) -> list[Drift]:
    """`doubts` for a matrix whose columns are the model's features, all of them numbers."""
    if len(array) < _FEWEST_BLANK or not model.used:
        return []
    # Most columns are cleared together by their ends alone, as if no row were familiar.
    glimpse = array[:: len(array) // _GLIMPSE + 1].take(model.used, axis=1).astype(np.float64)
    ends = np.fmin.reduce(glimpse).tolist(), np.fmax.reduce(glimpse).tolist()
    found = []
    for position, low, high in zip(model.used, *ends, strict=True):
        feature = model.features[position]
        if low != low or _rescaled(feature, Seen(len(array), len(array), low, high, 0)):
            values = np.asarray(array[:, position], np.float64)
            found.append(_doubt(model, feature, Column(feature.name, feature.dtype, values)))
    return [doubt for doubt in found if doubt]


def _doubt(model: Model, feature: Feature, column: Column) -> Drift | None:
    rows = len(column.values)
    if rows > _GLIMPSE:
        glimpse = column.take(np.arange(0, rows, rows // _GLIMPSE + 1))
        if not doubt_about(model, feature, seen_in(feature, glimpse)):
            return None
    return doubt_about(model, feature, seen_in(feature, column))


def warn(found: list[Drift], stacklevel: int) -> None:
    """Python warns where the commands would stop. `stacklevel` is as the caller would give it."""
    for doubt in found:
        warnings.warn(doubt.message, EncinaWarning, stacklevel=stacklevel + 1)


def doubt_about(model: Model, feature: Feature, seen: Seen) -> Drift | None:
    name = feature.name
    if seen.rows < _FEWEST_BLANK:
        return None
    if not seen.filled:
        if (feature.blanks / model.rows(0)) ** seen.rows > 0.01:
            return None
        message = _(
            "The tree asks about {column}, which was filled in training and is blank on every "
            "row here. Fill it in, or grow a tree with {fix}."
        )
        return Drift(name, message.format(column=name, fix=Option("ignore", [name])), fatal=True)
    if not feature.dtype.numeric and not seen.familiar and seen.filled >= _FEWEST_BLANK:
        message = _("No value of {column} was seen in training. Is it written another way now?")
        return Drift(name, message.format(column=name), fatal=False)
    if feature.dtype is DType.NUMBER and _rescaled(feature, seen):
        message = _(
            "{column} ran from {low} to {high} in training and runs from {new_low} to {new_high} "
            "here. Is it on the same scale?"
        )
        ends = map(rounded, (feature.low or 0, feature.high or 0, seen.low, seen.high))
        fields = dict(zip(("low", "high", "new_low", "new_high"), ends, strict=True))
        return Drift(name, message.format(column=name, **fields), fatal=False)
    return None


def _rescaled(feature: Feature, seen: Seen) -> bool:
    """Any slice of the rows, such as the newest customers, is narrow without being rescaled."""
    low, high, upper = feature.low, feature.high, feature.upper
    if low is None or high is None or low == high or not math.isfinite(seen.high - seen.low):
        return False
    span, familiar = high - low, seen.familiar / seen.filled
    if seen.high > high + 0.8 * span or seen.low < low - 0.8 * span:
        # A long tail overshoots too, but with few of its rows, or else with only its top ones.
        top = upper is not None and seen.low > upper and familiar >= 0.25
        return familiar < 0.85 and not top
    # In a column with a long tail, a few rows seldom come near its top.
    if seen.filled < _FEWEST_NARROW or upper is None or not seen.high < min(upper, 0.6 * high):
        return False
    if seen.low < low - 0.1 * span and familiar < 0.5:
        return True
    marks = any(
        0.8 * old <= high <= old and 0.6 * new <= seen.high <= new and seen.low < upper * new / old
        for old, new in _MARK_SCALES
    )
    # Cents to euros, or euros to thousands. The lowest slice keeps training's floor, and small
    # whole numbers are just the lowest counts.
    shrunk = seen.high <= upper / 25 and 0 <= seen.low <= upper / 1000
    units = shrunk and (seen.high >= 10 or seen.high % 1 > 0)
    return seen.low < seen.high and (marks or units)
