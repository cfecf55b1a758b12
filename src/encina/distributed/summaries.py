"""What a column holds, in a form that stays small and can be merged from piece to piece."""

from collections import Counter
from dataclasses import dataclass, field, replace
from itertools import islice
from typing import Any

import numpy as np
from numpy.typing import NDArray

from encina.errors import EncinaError, Option
from encina.kernels.arrays import MOST_CATEGORIES
from encina.learn.features import why_too_varied
from encina.learn.identifiers import FEWEST_COUNTED_ROWS
from encina.model.arrays import Floats
from encina.model.diagnostics import Why
from encina.model.schema import MICROSECONDS_A_DAY, DType
from encina.runtime.language import _
from encina.table.column import Column

# An ordered column lists up to this many distinct values, and past that as many quantiles.
MOST_POINTS = 2048
_SAMPLE = 16_384


@dataclass(frozen=True)
class Summary:
    dtype: DType
    part: str  # where its kind was first seen
    rows: int
    filled: int
    notation: str = ""
    signs: tuple[str, ...] = ()
    heading: str = ""
    zoned: bool = False
    words: Counter[str] = field(default_factory=Counter)
    # Of an ordered column: ascending values that include both extremes, and the rows at each.
    points: NDArray[Any] = field(default_factory=lambda: np.empty(0))
    counts: Floats = field(default_factory=lambda: np.empty(0))
    exact: bool = True  # whether `points` are all its values
    whole: bool = True
    counts_from: float | None = None  # its first value, if each row adds one to the last
    # Of categories: the rows of each. Past the limit, `distinct` only adds up each piece's.
    categories: Counter[str] = field(default_factory=Counter)
    distinct: int = 0
    spellings: dict[str, str] = field(default_factory=dict)
    loose: bool = False
    ranked: tuple[str, ...] = ()

    def why_useless(self) -> Why | None:
        if not self.filled:
            return Why.EMPTY
        if self.filled == self.rows and len(self.points) + self.distinct == 1:
            return Why.CONSTANT
        if self.counts_from in (0, 1) and self.rows >= FEWEST_COUNTED_ROWS:
            return Why.COUNTER
        return why_too_varied(self.dtype, self.distinct, self.filled)

    def quantiles(self, shares: Any) -> NDArray[Any]:
        places = self.counts.cumsum().searchsorted(np.multiply(shares, self.counts.sum()))
        found: NDArray[Any] = self.points[np.minimum(places, len(self.points) - 1)]
        return found


def summarise(column: Column, part: str) -> Summary:
    blank = column.is_blank()
    values = column.values[~blank] if blank.any() else column.values
    summary = Summary(column.dtype, part, len(blank), len(values), column.notation)
    summary = replace(summary, signs=column.signs, heading=column.heading, zoned=column.zoned)
    summary = replace(summary, words=Counter({w: len(at) for w, at in column.words.items()}))
    if not len(values):
        return summary
    if not column.dtype.numeric:
        held = np.bincount(values, minlength=len(column.categories)).tolist()
        found = Counter({name: n for name, n in zip(column.categories, held, strict=True) if n})
        summary = replace(
            summary, spellings=dict(column.spellings), loose=column.loose, ranked=column.ranked
        )
        return _with_categories(summary, found, len(found))
    points, counts, exact = _points_of(values)
    whole = bool((points == np.floor(points)).all() and (values == np.floor(values)).all())
    steps = whole and summary.filled == summary.rows and (values[1:] == values[:-1] + 1).all()
    summary = replace(summary, exact=exact, whole=whole, counts_from=values[0] if steps else None)
    return _with_points(summary, points, counts)


def _points_of(values: NDArray[Any]) -> tuple[NDArray[Any], Floats, bool]:
    """Distinct values and their rows. Where a sample shows them to be many, the sample's."""
    if len(values) > _SAMPLE:
        some = values[np.random.default_rng(0).integers(len(values), size=_SAMPLE)]
        points, counts = np.unique(np.append(some, _extremes(values)), return_counts=True)
        if len(points) > MOST_POINTS:
            return points, counts * (len(values) / counts.sum()), False
    points, counts = np.unique(values, return_counts=True)
    return points, counts.astype(np.float64), True


def _extremes(values: NDArray[Any]) -> NDArray[Any]:
    """The least and the greatest; and if either is infinite, the finite ones too."""
    ends = np.array([values.min(), values.max()])
    if np.isfinite(ends).all() or not len(finite := values[np.isfinite(values)]):
        return ends
    return np.append(ends, _extremes(finite))


def _with_points(summary: Summary, points: NDArray[Any], counts: Floats) -> Summary:
    summary = replace(summary, points=points, counts=counts)
    if len(points) <= MOST_POINTS:
        return summary
    kept = summary.quantiles((np.arange(MOST_POINTS) + 0.5) / MOST_POINTS)
    kept = np.unique(np.append(kept, _extremes(points)))
    # Each point that is kept stands for those dropped since the last one.
    rows = np.diff(counts.cumsum()[points.searchsorted(kept)], prepend=0.0)
    return replace(summary, points=kept, counts=rows, exact=False)


def _with_categories(summary: Summary, found: Counter[str], distinct: int) -> Summary:
    if len(found) <= MOST_CATEGORIES:
        return replace(summary, categories=found, distinct=len(found))
    some = Counter(dict(islice(found.items(), MOST_CATEGORIES + 1)))
    return replace(summary, categories=some, distinct=distinct, spellings={})


def merge(name: str, one: Summary, other: Summary) -> Summary:
    rows, words = one.rows + other.rows, one.words + other.words
    if not (one.filled and other.filled):
        kept = replace(one if one.filled else other, words=words)
        return replace(kept, rows=rows, counts_from=kept.counts_from if kept.rows == rows else None)
    dtype = _common_kind(name, one, other)
    both = replace(one, dtype=dtype, rows=rows, filled=one.filled + other.filled)
    both = replace(both, notation=one.notation or other.notation, words=words)
    both = replace(both, signs=tuple(dict.fromkeys(one.signs + other.signs)))
    if not dtype.numeric:
        both = replace(
            both, spellings=other.spellings | one.spellings, loose=one.loose or other.loose
        )
        found = one.categories + other.categories
        return _with_categories(both, found, one.distinct + other.distinct)
    whole = one.whole and other.whole
    joined = [_in_units(each, dtype) for each in (one, other)]
    if whole and any(each.dtype == np.int64 for each in joined) and all(map(_fit_integers, joined)):
        joined = [each.astype(np.int64) for each in joined]
    points, places = np.unique(np.concatenate(joined), return_inverse=True)
    goes_on = one.counts_from is not None and other.counts_from == float(one.counts_from) + one.rows
    both = replace(both, exact=one.exact and other.exact, whole=whole)
    both = both if goes_on else replace(both, counts_from=None)
    counts = np.bincount(places, np.append(one.counts, other.counts))
    return _with_points(both, points, counts.astype(np.float64))


def _fit_integers(points: NDArray[Any]) -> bool:
    return points.dtype == np.int64 or bool(np.abs(points).max() < 2.0**63)


def _in_units(summary: Summary, dtype: DType) -> NDArray[Any]:
    days = summary.dtype is DType.DATE and dtype is DType.MOMENT
    return summary.points * MICROSECONDS_A_DAY if days else summary.points


def _common_kind(name: str, one: Summary, other: Summary) -> DType:
    kinds = {one.dtype, other.dtype}
    if one.zoned != other.zoned and kinds <= {DType.DATE, DType.MOMENT}:
        message = _("{column} has a time zone in only one of {first} and {second}.")
        raise EncinaError(message, column=name, first=one.part, second=other.part)
    if kinds == {DType.TIME, DType.DURATION}:
        return DType.DURATION
    if len(kinds) == 1:
        return one.dtype
    if kinds == {DType.DATE, DType.MOMENT}:
        return DType.MOMENT
    if kinds <= {DType.TEXT, DType.CODE, DType.BOOLEAN}:
        return DType.TEXT
    held = {DType.TEXT: _("text"), DType.BOOLEAN: _("true and false")}
    held |= dict.fromkeys((DType.NUMBER, DType.CODE), _("numbers"))
    held |= dict.fromkeys((DType.DATE, DType.MOMENT), _("dates"))
    held |= dict.fromkeys((DType.TIME, DType.DURATION), _("times"))
    message = _(
        "{column} holds {kind} in {part} but {other_kind} in {other_part}. "
        "Make them agree, or use {codes} or {ignore}."
    )
    where = {"part": one.part, "other_part": other.part}
    raise EncinaError(
        message,
        column=name,
        kind=held[one.dtype],
        other_kind=held[other.dtype],
        **where,
        codes=Option("categorical", [name]),
        ignore=Option("ignore", [name]),
    )
