"""A value that the user typed, as in `G3<10`, in the terms of its column."""

import math
import re

import numpy as np

from encina.errors import EncinaError
from encina.model.schema import MICROSECONDS_A_DAY, DType, Feature
from encina.runtime.language import _, exact
from encina.table import building, spelling
from encina.table.column import Column
from encina.table.frames import ColumnStore
from encina.table.inference import clocks, matching

_WHOLE = re.compile(r"[-+]?[0-9]{1,30}")
# Three decimals after a short whole part could be thousands instead, and take the long way.
_DECIMAL = re.compile(r"[-+]?(?![1-9][0-9]{0,2}[.,][0-9]{3}$)[0-9]*[.,][0-9]+")


def parse(column: Column, text: str, store: ColumnStore) -> int | float | str:
    if column.dtype is DType.NUMBER:
        number = _number(column, text.strip(), store)
        if number is None:
            message = _("{column} holds numbers, and {value} is not one.")
            raise EncinaError(message.format(column=column.name, value=spelling.quoted(text)))
        return number
    if column.dtype in (DType.TIME, DType.DURATION):
        return _time(column, text.strip(), store)
    if column.dtype.numeric:
        return _moment(column, text, store)
    if column.dtype is DType.CODE and (number := _number(column, text.strip(), store)) is not None:
        return building.code_text(number)
    feature = Feature(column.name, column.dtype, column.categories, column.spellings)
    typed = building.of_labels(column.name, np.zeros(1, np.int32), [text])
    return matching.trained_spellings(typed, feature, loose=True)[0]


def _number(column: Column, text: str, store: ColumnStore) -> int | float | None:
    if _WHOLE.fullmatch(text):
        return int(text)
    if _DECIMAL.fullmatch(text):
        return float(text.replace(",", "."))
    import polars as pl

    from encina.table.inference import notation, numerals

    texts = pl.Series([text])
    mark = numerals.proven_mark(texts)
    if mark is None and not numerals.doubtful(texts).is_empty():
        mark = notation.mark_within_range(texts, _range_of(column)) or _habitual_mark(text, store)
    number: int | float | None = numerals.parse(texts, mark or ".").values[0]
    return number


def _range_of(column: Column) -> Feature | None:
    finite = column.values[np.isfinite(column.values) & ~column.is_blank()]
    if column.dtype is not DType.NUMBER or not len(finite):
        return None
    return Feature(column.name, low=float(finite.min()), high=float(finite.max()))


def _habitual_mark(text: str, store: ColumnStore) -> str:
    """The typed mark is the decimal one if the file writes it so, or if Encina prints it so."""
    printed = exact(0.5)[1]
    written = store.decimal_mark() or "."
    return written if written in text else printed


def _time(column: Column, text: str, store: ColumnStore) -> int:
    """A bare number is a duration's seconds."""
    if (ticks := clocks.duration(text, typed=True)) is not None:
        return ticks
    if (
        column.dtype is DType.DURATION
        and (seconds := _number(column, text, store)) is not None
        and math.isfinite(seconds)
    ):
        return round(seconds * 1_000_000)
    message = _("{column} holds times. Write {value} like 8:30 or 1 h 5 min.")
    raise EncinaError(message, column=column.name, value=spelling.quoted(text))


def _moment(column: Column, text: str, store: ColumnStore) -> int | float:
    import polars as pl

    from encina.table.inference import dates

    order = store.reading.date_order or column.notation
    found = dates.possible(pl.Series([text]))
    moment = found.get(order, next(iter(found.values())))[0]
    if np.isnat(moment) or not (order in found or dates.agree(found)):
        message = _("{column} holds dates. Write {value} as year-month-day, like 2026-03-01.")
        raise EncinaError(message.format(column=column.name, value=spelling.quoted(text)))
    ticks = int(moment.astype(np.int64))
    if column.dtype is DType.MOMENT:
        return ticks
    days, rest = divmod(ticks, MICROSECONDS_A_DAY)
    return ticks / MICROSECONDS_A_DAY if rest else days
