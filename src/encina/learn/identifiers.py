"""The one rule for columns that name a row, or the person or site that several rows are about.

It goes by the values and never by the column's name. docs/how-it-works.md gives it in words.
"""

import math
import zlib
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from encina.model.arrays import Floats
from encina.model.diagnostics import Why
from encina.model.schema import DType
from encina.table.column import Column

Keys = NDArray[np.uint64]

FEWEST_COUNTED_ROWS = 20
_FEWEST_ROWS, _FEWEST_OWNERS = 8, 10
# Text names its rows when this share of its values are different.
_DIFFERENT = 0.8
# A larger table is judged on about this many rows.
_SAMPLE = 20_000
# Kolmogorov's statistic at 1%, and at 0.01%.
_TREND, _CLEAR_TREND = 1.63, 2.23


class Identifier(NamedTuple):
    why: Why | None = Why.IDENTIFIER  # None for a measurement that only tells people apart
    # If its rows belong together: the target's spread within a value, over that between values.
    spread: float | None = None
    # Numbers that only look like codes are asked about when nothing else can be.
    certain: bool = True
    # Whether its values' equal numbers of rows are the only sign that those belong together.
    only_even: bool = False


def mixed(keys: Keys) -> Keys:
    """SplitMix64's finaliser: every bit of the result depends on every bit of the key."""
    keys = keys + np.uint64(0x9E3779B97F4A7C15)
    for shift, factor in ((30, 0xBF58476D1CE4E5B9), (27, 0x94D049BB133111EB)):
        keys = (keys ^ keys >> np.uint64(shift)) * np.uint64(factor)
    return keys ^ keys >> np.uint64(31)


def portable(column: Column) -> NDArray[Any]:
    """Numbers that mean the same in every file of a table: for text, a checksum. NaN is blank."""
    if column.dtype.numeric:
        return column.values
    texts = (text.casefold() if column.loose else text for text in column.categories)
    sums = [zlib.crc32(text.encode(errors="replace")) for text in texts]
    return np.array([*sums, np.nan]).take(column.values)


def mostly_different(dtype: DType, distinct: int, filled: int) -> bool:
    if dtype is DType.CODE:
        return filled >= FEWEST_COUNTED_ROWS and distinct >= _DIFFERENT * filled
    # Among a handful of rows, any honest column has mostly different values.
    fewest = _DIFFERENT * filled if filled >= _FEWEST_ROWS else max(filled, 4)
    return dtype is DType.TEXT and distinct >= fewest


def may_identify(dtype: DType, most_values: float, rows: int) -> bool:
    """A quick test that spares most columns a closer look."""
    kinds = (DType.NUMBER, DType.TEXT, DType.CODE)
    return dtype in kinds and rows >= _FEWEST_ROWS and most_values**2 >= 3 * rows


def sampled_share(rows: int) -> float:
    return min(_SAMPLE / rows, 1.0)


def sampled(column: Column, rows: int) -> NDArray[np.intp]:
    """All the rows of some of its values. `rows` is the whole table's."""
    filled, share = ~column.is_blank(), sampled_share(rows)
    if share < 1:
        values = np.where(filled, portable(column), 0).astype(np.int64)
        # Numbers are drawn in stretches, so that each keeps its neighbours.
        keys = (values >> 4 if column.dtype.numeric else values).view(np.uint64)
        filled &= mixed(keys) < np.uint64(share * 2.0**64)
    return np.flatnonzero(filled)


@dataclass(frozen=True, eq=False)
class ColumnSample:
    """A column's filled rows, or those of `share` of its values, in the table's order."""

    dtype: DType
    values: NDArray[Any]
    answers: Floats  # class positions or numbers; NaN if blank
    classes: bool
    others: Callable[[], Iterable[NDArray[Any]]]  # the other columns, on these rows
    share: float
    filled: float  # the share of the table's rows that have a value
    leading: bool  # whether no column of numbers comes before it

    @cached_property
    def _order(self) -> NDArray[np.intp]:
        return np.argsort(self.values, stable=True)

    @cached_property
    def _same(self) -> NDArray[np.bool_]:
        """Whether each row, in sorted order, has the value of the next."""
        return np.asarray(np.diff(self.values[self._order]) == 0)

    @cached_property
    def _starts(self) -> NDArray[np.intp]:
        return np.flatnonzero(np.append(True, ~self._same))

    @cached_property
    def points(self) -> NDArray[Any]:
        return self.values[self._order[self._starts]]

    @cached_property
    def counts(self) -> NDArray[np.intp]:
        return np.diff(self._starts, append=len(self.values))

    @cached_property
    def _scores(self) -> Floats:
        """[row in sorted order, score]: the commonest classes' indicators, or a number's rank."""
        answers = self.answers[self._order]
        known = ~np.isnan(answers)
        if self.classes:
            common = np.argsort(-np.bincount(answers[known].astype(np.intp), minlength=1))[:8]
            scores = (answers[:, None] == common).astype(np.float64)
        else:
            scores = np.sort(answers).searchsorted(answers)[:, None].astype(np.float64)
        centred: Floats = (scores - scores[known].sum(axis=0) / max(known.sum(), 1)) * known[
            :, None
        ]
        return centred

    @cached_property
    def trend(self) -> float:
        """Kolmogorov's statistic for the target against the values, each counted once."""
        sums = np.add.reduceat(self._scores, self._starts)
        reach = np.abs(sums.cumsum(axis=0)).max(axis=0)
        return float((reach / np.sqrt(np.square(sums).sum(axis=0) + 1e-300)).max())

    @cached_property
    def spread(self) -> float:
        """How much the target differs within a value, over how much between neighbouring ones."""
        steps = np.square(np.diff(self._scores, axis=0)).sum(axis=1)
        within, between = steps[self._same], steps[~self._same]
        if not (len(within) and between.any()):
            return 1.0
        doubt = steps.std() * math.sqrt(1 / len(within) + 1 / len(between))
        clear = between.mean() - within.mean() > 3 * doubt
        return float(within.mean() / between.mean()) if clear else 1.0

    @property
    def even(self) -> bool:
        """Whether the values have more nearly equal numbers of rows than chance would deal."""
        return bool(self.counts.var() < (self.counts.mean() - 1) / 3)

    @property
    def in_runs(self) -> bool:
        return bool(np.mean(np.diff(self._order)[self._same] == 1) > 0.9)

    @cached_property
    def _changes(self) -> list[NDArray[np.bool_]]:
        """For each other column, whether each row in sorted order differs from the next."""
        lines = (other[self._order] for other in self.others())
        return [(line[1:] != line[:-1]) & (line[1:] == line[1:]) for line in lines]

    @property
    def copied(self) -> bool:
        """Whether rows of one value are mostly alike in every other column too."""
        return not self._changes or bool(np.any(self._changes, axis=0)[self._same].mean() < 0.5)

    @cached_property
    def described(self) -> bool:
        """Whether other columns stay fixed within each of its values, as a birthplace does."""
        fixed = []
        for changes in self._changes:
            if changes.mean() > 0 and (between := changes[~self._same].mean()) > 0.2:
                fixed.append(bool(changes[self._same].mean() < between / 20))
        return sum(fixed) >= (2 if len(fixed) > 2 else 1)


def identify(sample: ColumnSample) -> Identifier | None:
    if len(sample.values) < _FEWEST_ROWS or len(sample.points) < 4:
        return None
    if sample.dtype is DType.NUMBER:
        return _among_numbers(sample)
    if mostly_different(sample.dtype, len(sample.points), len(sample.values)) or _owners(sample):
        return _named(sample, certain=True)
    return None


def _owners(sample: ColumnSample) -> bool:
    """Whether the values are too many, for the rows that each has, to be kinds of thing."""
    counts = sample.counts
    values, each = len(counts) / sample.share, float(counts @ counts / counts.sum())
    if values < _FEWEST_OWNERS or values <= 3 * each or sample.filled < 0.8:
        return False
    return (
        values >= 3 * each * each
        or (sample.classes and sample.spread == 0)
        or (values > 6 * each and sample.spread < 0.1)
        or (values > 6 * each and each <= 60 and (sample.even or sample.described))
        or (values > 10 * each and each <= 60 and sample.in_runs)
    )


def _named(sample: ColumnSample, *, certain: bool) -> Identifier:
    different = len(sample.counts) / len(sample.values)
    why = Why.IDENTIFIER if different >= _DIFFERENT else Why.REPEATED_IDENTIFIER
    alike = different < 0.98 and (sample.spread < 1 or sample.in_runs or sample.described)
    # Otherwise a value repeats by coincidence, as a first name does.
    together = alike or (different < 0.98 and sample.even)
    return Identifier(why, sample.spread if together else None, certain, not alike)


def _among_numbers(sample: ColumnSample) -> Identifier | None:
    points, rows = sample.points, len(sample.values)
    if points[0] < 0 or not np.isfinite(points[-1]) or (points % 1).any() or is_calendar(points):
        return None
    gaps, low = np.diff(points), points[0]
    neighbours, repeats = int(np.count_nonzero(gaps == 1)), rows - len(points)
    # Row numbers have neighbours and no repeats. A measurement has half as many repeats.
    if neighbours >= FEWEST_COUNTED_ROWS - 1 and repeats <= neighbours / 50:
        rising = bool((np.diff(sample.values) > 0).all())
        from_start = low <= 5 * gaps.mean() / sample.share**2
        ranks = low == 1 and neighbours == len(gaps) and not (rising or sample.leading)
        if low >= 1000 or (from_start and not ranks) or sample.trend < _TREND:
            return Identifier(Why.COUNTER if rising else Why.IDENTIFIER, certain=False)
        return None
    different = len(points) >= 0.98 * rows
    if _codes(sample):
        named = different or len(points) < _FEWEST_OWNERS or points[0] >= 10**6 or _owners(sample)
    else:
        # People or sites numbered in turn, unless it is a measurement that takes every value.
        numbered = neighbours >= 0.85 * len(gaps) and not different and _owners(sample)
        alike = numbered and (sample.described or sample.spread < 1)
        if numbered and sample.trend < _CLEAR_TREND:
            named = alike or sample.even or sample.in_runs
        else:
            named = alike and sample.leading and sample.in_runs
    if named:
        return _named(sample, certain=False)
    if len(points) > _DIFFERENT * rows or not _owners(sample):
        return None
    if not sample.described or sample.copied:
        return None
    # Each person has one value, so it ties their rows together even if it is a measurement.
    found = _named(sample, certain=False)
    return found if _spread_evenly(points) and sample.trend < _TREND else found._replace(why=None)


def _spread_evenly(points: NDArray[Any]) -> bool:
    """Amounts bunch up, where codes spread over their range."""
    places = (points - points[0]) / (points[-1] - points[0])
    uneven = np.abs(places - np.linspace(0, 1, len(points))).max() * math.sqrt(len(points))
    return bool(uneven < _TREND)


def _codes(sample: ColumnSample) -> bool:
    """Card, phone or pupil numbers: of one length, not rounded, and no guide to the target."""
    points = sample.points
    digits, gaps = len(str(int(points[-1]))), np.diff(points)
    full = points >= 10 ** (digits - 1)
    if digits < 4 or full.mean() < (0.85 if digits >= 7 else 1) or np.mean(points % 5 == 0) > 0.7:
        return False
    if len(points) ** 2 < 3 * len(sample.values) * sample.share**2:
        return False
    if digits >= 5 and ((gaps == gaps[0]).all() or (digits in (8, 9) and full.all())):
        return True
    if digits >= 7:
        return sample.trend < _CLEAR_TREND
    # Amounts often have four to six digits, so calling these codes takes more evidence.
    plain = (
        len(points) >= 2 * _FEWEST_ROWS and _spread_evenly(points) and points[-1] > 2 * points[0]
    )
    return bool(sample.leading and plain and sample.trend < _TREND)


def is_calendar(points: NDArray[Any]) -> bool:
    """Whether ascending whole numbers are all years, or written as 202401 or 20240131."""
    for limits in ((), (12,), (31, 12)):
        years = 100 ** len(limits)
        if 1900 * years <= points[0] and points[-1] < 2100 * years:
            parts = [(points // 100**at % 100, most) for at, most in enumerate(limits)]
            return all(((part >= 1) & (part <= most)).all() for part, most in parts)
    return False


def is_serial(column: Column) -> bool:
    """Whether its values are whole, all different and nearly consecutive, in whatever order."""
    values = column.values[~column.is_blank()]
    if column.dtype is not DType.NUMBER or not np.isfinite(values).all() or (values % 1).any():
        return False
    return bool(len(np.unique(values)) == len(values) > 5 and np.ptp(values) < 1.25 * len(values))


def _most_values(column: Column) -> float:
    if not column.dtype.numeric:
        return len(column.categories)
    first = column.values[:64]
    if np.any(first > np.floor(first)):
        return 0
    high, low = float(np.fmax.reduce(column.values)), float(np.fmin.reduce(column.values))
    return high - low + 1 if 0 <= low <= high < 2.0**63 else 0


def find_identifiers(
    columns: Sequence[Column], answers: NDArray[Any], classes: bool
) -> dict[str, Identifier]:
    """Among columns in memory, which come in the table's order."""
    found, rows, leading = {}, len(answers), True
    for column in columns:
        suspect = may_identify(column.dtype, _most_values(column), rows)
        if suspect and (one := identify(_sample(column, columns, answers, classes, leading))):
            found[column.name] = one
        elif column.dtype is DType.NUMBER:
            leading = False
    return found


def as_numbers(answers: NDArray[Any], classes: bool) -> Floats:
    return np.where(answers < 0, np.nan, answers) if classes else answers


def _sample(
    column: Column, columns: Sequence[Column], answers: NDArray[Any], classes: bool, leading: bool
) -> ColumnSample:
    rows = sampled(column, len(answers))
    return ColumnSample(
        column.dtype,
        column.values[rows],
        as_numbers(answers[rows], classes),
        classes,
        lambda: (other.values[rows] for other in columns if other is not column),
        sampled_share(len(answers)),
        1 - float(column.is_blank().mean()),
        leading,
    )
