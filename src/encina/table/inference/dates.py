"""Dates and times as people write them, in English or Spanish."""

import re
from typing import Any

import numpy as np
import polars as pl
from numpy.typing import NDArray

from encina.options import DATE_ORDERS

Moments = NDArray[np.datetime64]

_MONTH_NAMES = (
    "january enero|february febrero|march marzo|april abril|may mayo|june junio|july julio|"
    "august agosto|september septiembre setiembre sept|october octubre|november noviembre|"
    "december diciembre"
)
_MONTHS = {
    name[:length]: number
    for number, names in enumerate(_MONTH_NAMES.split("|"), 1)
    for name in names.split()
    for length in (3, None)
}
_PART = r"[0-9]{1,4}|[a-z]{3,10}"
_BETWEEN = r"(?:st|nd|rd|th)?(?:\.?[-/]|\.|\.?,? +(?:del? +)?)"
_PATTERN = (
    r"^\s*(?:(?:mon|tue|wed|thu|fri|sat|sun|lun|martes|mi[eé]|jue|vie|s[aá]b|dom)[a-z]*,? +)?"
    rf"(?P<a>{_PART}){_BETWEEN}(?P<b>{_PART}){_BETWEEN}(?P<c>[0-9]{{1,4}})"
    r"(?:(?:t|,? +)(?P<hour>[0-9]{1,2}):(?P<minute>[0-9]{2})"
    r"(?::(?P<second>[0-9]{2})(?:[.,](?P<fraction>[0-9]+))?)?"
    r"(?:\s*(?P<half>[ap])\.?\s?m\.?)?"
    r"\s*(?:z|utc|gmt)?(?:(?P<zone>[-+][0-9]{1,2}?):?(?P<zone_minute>[0-9]{2})?)?)?\s*$"
)
_SHAPE = re.compile(_PATTERN)
_ISO = (
    (re.compile(r"\d{4}-\d\d-\d\d"), "%Y-%m-%d"),
    (re.compile(r"\d{4}-\d\d-\d\d \d\d:\d\d:[\d.]+"), "%Y-%m-%d %H:%M:%S%.f"),
    (re.compile(r"\d{4}-\d\d-\d\dT\d\d:\d\d:[\d.]+"), "%Y-%m-%dT%H:%M:%S%.f"),
)
# Two-digit years below this are in the 2000s, as in Excel.
_CENTURY_TURN = 50
_NEVER = np.datetime64("NaT", "us")


def looks_like_date(text: str) -> bool:
    found = _SHAPE.match(text.lower())
    return found is not None and all(
        part.isdigit() or part in _MONTHS for part in found.group("a", "b")
    )


def have_zones(texts: pl.Series) -> bool:
    return texts.str.contains(
        r"(?i):[0-9]{2}[^:]*(?:z|utc|gmt|[-+][0-9]{1,2}(?::?[0-9]{2})?)\s*$"
    ).any()


def readings(texts: pl.Series, orders: tuple[str, ...]) -> dict[str, Moments]:
    """The texts as moments under each order, with NaT where one is not a date.

    A leading four-digit year or a month's name settles a text whatever the order.
    """
    if (moments := _iso(texts)) is not None:
        return dict.fromkeys(orders, moments)
    parts = texts.str.to_lowercase().str.extract_groups(_PATTERN).struct.unnest()
    clock, on_the_clock = _clock(parts)
    return {order: np.where(on_the_clock, _days(parts, order) + clock, _NEVER) for order in orders}


def _iso(texts: pl.Series) -> Moments | None:
    """The common clean forms, which Polars reads far faster than the pattern can."""
    first = texts.first(ignore_nulls=True)
    for shape, form in _ISO:
        if isinstance(first, str) and shape.fullmatch(first):
            moments = texts.str.to_datetime(form, time_unit="us", strict=False)
            if moments.null_count() == texts.null_count() and texts.str.contains(r"^\d{4}").all():
                return moments.to_numpy()
    return None


def _integers(texts: pl.Series, missing: int = 0) -> NDArray[np.int64]:
    return texts.cast(pl.Int64, strict=False).fill_null(missing).to_numpy()


def _days(parts: pl.DataFrame, order: str) -> Moments:
    a, b, c = (_integers(parts[name], -1) for name in "abc")
    a_digits, c_digits = (_integers(parts[name].str.len_bytes()) for name in "ac")
    a_month, b_month = (
        _integers(parts[name].replace_strict(_MONTHS, default=None, return_dtype=pl.Int64))
        for name in "ab"
    )
    year_first = (a_digits == 4) & (a >= 0)
    if order == "ymd":
        year_first |= (a >= 0) & (c_digits < 4)
    month_first = (a_month > 0) | ((order == "mdy") & (b_month == 0) & ~year_first)
    year, digits = np.where(year_first, a, c), np.where(year_first, a_digits, c_digits)
    month = np.where(month_first, np.maximum(a, a_month), np.where(b_month > 0, b_month, b))
    day = np.where(year_first, c, np.where(month_first, b, a))
    year = year + np.where(digits == 2, np.where(year < _CENTURY_TURN, 2000, 1900), 0)
    months = ((year - 1970) * 12 + month - 1).astype("datetime64[M]")
    days = months.astype("datetime64[D]") + (day - 1)
    valid = (digits % 2 == 0) & (year >= 1000) & (month >= 1) & (month <= 12)
    valid &= days.astype("datetime64[M]") == months
    return np.where(valid, days.astype("datetime64[us]"), _NEVER)


def _clock(parts: pl.DataFrame) -> tuple[NDArray[Any], NDArray[np.bool_]]:
    """Time since midnight in UTC, and whether a clock can show it."""
    hour, minute, second = (_integers(parts[name]) for name in ("hour", "minute", "second"))
    valid = (hour < 24) & (minute < 60) & (second <= 60)
    afternoon = (parts["half"] == "p").fill_null(False).to_numpy()
    hour = np.where(parts["half"].is_null().to_numpy(), hour, hour % 12 + 12 * afternoon)
    west = parts["zone"].str.starts_with("-").fill_null(False).to_numpy()
    offset = _integers(parts["zone"]) * 60 + _integers(parts["zone_minute"]) * (1 - 2 * west)
    fraction = _integers(parts["fraction"].str.pad_end(6, "0").str.head(6))
    ticks = ((hour * 60 + minute - offset) * 60 + second) * 1_000_000 + fraction
    return ticks.astype("timedelta64[us]"), valid


def possible(texts: pl.Series) -> dict[str, Moments]:
    """The readings that make dates of the most texts. Year-first is the last resort."""
    found = readings(texts, DATE_ORDERS)
    counts = {order: int((~np.isnat(moments)).sum()) for order, moments in found.items()}
    best = [order for order in DATE_ORDERS if counts[order] == max(counts.values())]
    return {order: found[order] for order in best if order != "ymd" or len(best) == 1}


def agree(found: dict[str, Moments]) -> bool:
    first, *others = (moments.view(np.int64) for moments in found.values())
    return all(np.array_equal(first, other) for other in others)
