"""Make real rows fit to hand out: k-anonymity, by rounding numbers and passing over rare rows."""

import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import combinations, count

import numpy as np
from numpy.typing import NDArray

from encina.learn.privacy import CROWD
from encina.model.arrays import Ints
from encina.table.column import Column

Mask = NDArray[np.bool_]

# Rounding stops once this share of each label's rows is in a crowd.
_ENOUGH = 0.4
_MOST_VALUES = 60


@dataclass(frozen=True)
class Crowds:
    columns: list[Column]
    steps: Mapping[str, float]  # the width of the bands whose middles a rounded column shows
    rows: Mask  # those that may be shown


@dataclass(frozen=True)
class _Rounding:
    column: Column
    step: float | None
    codes: NDArray[np.intp]  # equal for equal values
    unchanged: Mask  # rows whose own value this is

    @classmethod
    def of(cls, column: Column, step: float | None = None) -> _Rounding:
        values = column.values
        if step is not None:
            middles = (np.floor(values / step + 1e-9) + 0.5) * step
            values = np.round(middles, 1 - _exponent(step))
        codes = np.unique(values, return_inverse=True)[1]
        return cls(replace(column, values=values), step, codes, values == column.values)

    @property
    def common_values(self) -> int:
        return int(np.count_nonzero(np.bincount(self.codes[~self.column.is_blank()]) >= CROWD))


def in_crowds(
    columns: Sequence[Column], outcomes: Ints, usable: Mask, most: int, *, with_label: bool
) -> Crowds | None:
    """Up to `most` of `columns`, as many and as finely as leaves enough rows in a crowd.

    `with_label` asks that a crowd shares its label too. None if some label would have no rows.
    """
    best, best_share = None, 0.0
    totals = np.bincount(outcomes[usable])
    present = totals > 0
    for kept in _ever_fewer(columns, most):
        filled = usable & ~np.any([column.is_blank() for column in kept], axis=0)
        for roundings in _ever_coarser(kept):
            rows = filled & _crowded(roundings, outcomes if with_label else None)
            shown = np.bincount(outcomes[rows], minlength=len(totals))[present]
            varied = [one for one in roundings if len(np.unique(one.codes[rows])) > 1]
            if shown.min() < CROWD or not _offer_two_questions(varied, rows):
                continue
            if (share := float((shown / totals[present]).min())) > best_share:
                steps = {one.column.name: one.step for one in varied if one.step}
                best, best_share = Crowds([one.column for one in varied], steps, rows), share
            if share >= _ENOUGH:
                return best
    return best


def _ever_fewer(columns: Sequence[Column], most: int) -> Iterator[Sequence[Column]]:
    yield from (columns[:kept] for kept in range(min(most, len(columns)), 2, -1))
    yield from combinations(columns, 2)
    yield from ([column] for column in columns if column.dtype.numeric)


def _offer_two_questions(roundings: list[_Rounding], rows: Mask) -> bool:
    numeric = (one for one in roundings if one.column.dtype.numeric)
    return len(roundings) > 1 or any(len(np.unique(one.codes[rows])) > 2 for one in numeric)


def _crowded(roundings: list[_Rounding], outcomes: Ints | None) -> Mask:
    unchanged = np.all([one.unchanged for one in roundings], axis=0)
    cells = roundings[0].codes
    for one in roundings[1:]:
        cells = np.unique(cells * (one.codes.max() + 1) + one.codes, return_inverse=True)[1]
    checks = [(cells, unchanged), *((one.codes, one.unchanged) for one in roundings)]
    if outcomes is not None:
        checks.append((cells * (outcomes.max() + 2) + outcomes + 1, unchanged))
    rows = np.ones(len(cells), dtype=np.bool_)
    for codes, own in checks:
        # A rounded row may happen to be exactly someone's, and would be taken for theirs.
        exactly = np.bincount(codes, own)
        rows &= ((np.bincount(codes) >= CROWD) & ((exactly == 0) | (exactly >= CROWD)))[codes]
    return rows


def _ever_coarser(columns: Sequence[Column]) -> Iterator[list[_Rounding]]:
    """Each time, the column with most values is rounded one step further."""
    ladders = [_roundings(column) for column in columns]
    now = [next(ladder) for ladder in ladders]
    left = set(range(len(columns)))
    yield now
    while left:
        finest = max(sorted(left), key=lambda at: now[at].codes.max())
        if (coarser := next(ladders[finest], None)) is None:
            left.remove(finest)
        else:
            yield (now := [coarser if at == finest else one for at, one in enumerate(now)])


def _roundings(column: Column) -> Iterator[_Rounding]:
    """As it is, and then to ever larger round steps, while two common values remain."""
    yield (last := _Rounding.of(column))
    finite = column.values[np.isfinite(column.values) & ~column.is_blank()]
    if not column.dtype.numeric or not len(finite):
        return
    low, high = np.quantile(finite, (0.02, 0.98))
    spread = float(high - low or np.ptp(finite))
    if not 1e-12 < spread < 1e15:
        return
    for power in count(_exponent(spread / _MOST_VALUES)):
        for step in (float(f"{digit}e{power}") for digit in (1, 2, 3, 4, 5, 6)):
            if step > spread:
                return
            one = _Rounding.of(column, step)
            if one.codes.max() < last.codes.max() and one.common_values > 1:
                yield (last := one)


def _exponent(value: float) -> int:
    return math.floor(math.log10(value))
