"""Columns from arrays, and from one type to another."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from encina.model.schema import MICROSECONDS_A_DAY, DType
from encina.table.column import BLANK_CODE, Column

EXACT_INTEGERS = 2**53
TRUTHS = ("false", "true")


def of_numbers(name: str, values: NDArray[Any], blank: NDArray[np.bool_] | None = None) -> Column:
    """Numbers of any width. Where `blank` is set, `values` may hold any filler."""
    if values.dtype.kind in "iu" and values.itemsize == 8 and len(values):
        # On a short column, finding the place of an extreme is quicker than finding its value.
        widest = max(-values.item(values.argmin()) - 1, values.item(values.argmax()))
        if EXACT_INTEGERS <= widest < 2**63:
            blank = np.zeros(len(values), np.bool_) if blank is None else blank
            return Column(name, DType.NUMBER, values.astype(np.int64, copy=False), blank)
    floats = values.astype(np.float64, copy=False)
    return Column(name, DType.NUMBER, floats if blank is None else np.where(blank, np.nan, floats))


def of_moments(name: str, moments: NDArray[np.datetime64]) -> Column:
    """Moments that all fall at midnight are dates, which is how pandas and Excel keep those."""
    blank = np.isnat(moments)
    ticks = moments.astype("datetime64[us]").view(np.int64)
    if (ticks[~blank] % MICROSECONDS_A_DAY).any():
        return Column(name, DType.MOMENT, np.where(blank, np.nan, ticks))
    return Column(name, DType.DATE, np.where(blank, np.nan, ticks // MICROSECONDS_A_DAY))


def of_durations(name: str, lengths: NDArray[Any], dtype: DType = DType.DURATION) -> Column:
    ticks = lengths.astype("timedelta64[us]")
    return Column(name, dtype, np.where(np.isnat(ticks), np.nan, ticks.view(np.int64)))


def in_seconds(column: Column) -> Column:
    """A duration as a plain number."""
    return replace(column, dtype=DType.NUMBER, values=column.values / 1e6)


def of_labels(
    name: str, codes: NDArray[Any], labels: Sequence[str | None], dtype: DType = DType.TEXT
) -> Column:
    """Categories from positions in `labels`, which may repeat, be unsorted or be None (blank)."""
    present: set[Any] = set(labels) - {None}
    if dtype is DType.BOOLEAN:
        categories = (*TRUTHS, *sorted(present.difference(TRUTHS)))
    else:
        categories = tuple(sorted(present))
    position: dict[str | None, int] = {label: at for at, label in enumerate(categories)}
    position[None] = BLANK_CODE
    lookup = np.array([position[label] for label in (*labels, None)], np.int32)
    return Column(name, dtype, lookup.take(codes), None, categories)


def spread(distinct: Column, codes: NDArray[Any]) -> Column:
    """A whole ordered column, from its distinct values and each row's position among them."""
    if distinct.blank is None:
        return replace(distinct, values=np.append(distinct.values, np.nan).take(codes))
    blank = np.append(distinct.blank, True).take(codes)
    return replace(distinct, values=np.append(distinct.values, 0).take(codes), blank=blank)


def code_text(number: float) -> str:
    """A number as a category: the same text whether it came as an integer or as a float."""
    whole = isinstance(number, int) or (number.is_integer() and abs(number) < 2**63)
    return str(int(number)) if whole else repr(number)


def as_categories(column: Column) -> Column:
    """Numbers and seconds as codes, and dates and times as their ISO text."""
    if not column.dtype.numeric:
        return column
    filled = ~column.is_blank()
    distinct, positions = np.unique(column.values[filled], return_inverse=True)
    codes = np.full(len(filled), BLANK_CODE, np.int32)
    codes[filled] = positions
    if column.dtype is DType.NUMBER:
        dtype, labels = DType.CODE, [code_text(number) for number in distinct.tolist()]
    elif column.dtype is DType.DURATION:
        dtype, labels = DType.CODE, [code_text(ticks / 1e6) for ticks in distinct.tolist()]
    elif column.dtype is DType.TIME:
        moments = distinct.astype(np.int64).astype("datetime64[us]")
        dtype, labels = DType.TEXT, [str(moment.time()) for moment in moments.tolist()]
    else:
        unit = "datetime64[D]" if column.dtype is DType.DATE else "datetime64[us]"
        moments = distinct.astype(np.int64).astype(unit)
        dtype, labels = DType.TEXT, [str(moment) for moment in moments.tolist()]
    return replace(column, dtype=dtype, values=codes, blank=None, categories=tuple(labels))


def in_time_unit(column: Column, dtype: DType) -> Column:
    """Dates as moments at midnight, or moments as the day on which they fall."""
    if column.dtype is dtype:
        return column
    if dtype is DType.MOMENT:
        return replace(column, dtype=dtype, values=column.values * MICROSECONDS_A_DAY)
    return replace(column, dtype=dtype, values=np.floor(column.values / MICROSECONDS_A_DAY))


def all_blank(name: str, dtype: DType, rows: int) -> Column:
    if dtype.numeric:
        return Column(name, dtype, np.full(rows, np.nan))
    return of_labels(name, np.full(rows, BLANK_CODE), [], dtype)
