"""Rows that were copied, told from rows that repeat by nature.

Rows that repeat by nature are likely ones, or have near twins that differ in one column. A row
that is neither, and still appears twice, was copied.
"""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from encina.learn.identifiers import Keys, mixed

# Fewer copies than this move a score by less than its standard error.
_LEAST_SHARE, _FEWEST = 0.05, 10
# A row is unlikely if independent columns would give it this few times.
_UNLIKELY = 0.05
# No row is copied this many times more often than the usual copied one.
_MOST_TIMES = 10
# If this many different rows all come in twos, or all in threes, they were pasted, however likely.
_FEWEST_PASTED = 100
SAMPLE = 30_000

Lines = Sequence[NDArray[Any]]  # a table's columns, with its target last


class Copies(NamedTuple):
    originals: NDArray[np.intp]  # for each row, the first that it is a copy of, or itself
    # The rows to leave out, in any class that was copied wholesale.
    surplus: NDArray[np.bool_]


def _cell_keys(line: NDArray[Any], position: int) -> Keys:
    if line.dtype.kind == "f":
        # Every blank gets the same bits, and so do both zeros.
        line = np.where(np.isnan(line), np.nan, line + 0.0).view(np.uint64)
    return mixed(
        line.astype(np.uint64, copy=False) ^ np.uint64(position * 0x9E3779B97F4A7C1 % 2**64)
    )


def row_keys(lines: Lines) -> Keys:
    keys = np.zeros(len(lines[0]), np.uint64)
    for position, line in enumerate(lines):
        keys += _cell_keys(line, position)
    return keys


def sampled_rows(keys: Keys, rows: int) -> NDArray[np.intp]:
    """About `SAMPLE` of a table's `rows`, each with all its copies."""
    return np.flatnonzero(keys <= np.uint64((2**64 - 1) // max(rows // SAMPLE, 1)))


def _few_repeat(keys: Keys) -> bool:
    return bool(
        np.count_nonzero(np.diff(np.sort(keys)) == 0) < max(_LEAST_SHARE * len(keys), _FEWEST)
    )


def find_copies(lines: Lines, classes: bool, rows: int | None = None) -> Copies | None:
    """`rows` is the whole table's, if these are only its `sampled_rows`."""
    # A few columns are enough to clear most tables.
    if _few_repeat(row_keys(lines[:: len(lines) // 4 + 1])) or _few_repeat(keys := row_keys(lines)):
        return None
    if rows is None and len(keys) >= 2 * SAMPLE:
        some = sampled_rows(keys, len(keys))
        if not len(some) or not find_copies([line[some] for line in lines], classes, len(keys)):
            return None
    distinct, firsts, kinds, counts = np.unique(keys, True, True, True)
    rare = _rare([line[firsts] for line in lines], distinct, counts, rows or len(keys))
    copied, kept = rare & (counts > 1), counts.copy()
    labels = lines[-1][firsts] if classes else np.zeros(len(firsts))
    for label in np.unique(labels[counts > 1]):
        own = labels == label
        if own.sum() >= _FEWEST_PASTED and (times := np.gcd.reduce(counts[own])) in (2, 3):
            kept[own] //= times
            copied |= own
        elif (copied & own).sum() >= max(_FEWEST, 0.6 * (rare & own).sum()):
            times = int(np.median(counts[copied & own]))
            kept[own] = np.where(rare[own], 1, -(-counts[own] // times))
    extra = (counts[copied] - 1).sum()
    if copied.sum() < _FEWEST or extra < _LEAST_SHARE * counts[rare | copied].sum():
        return None
    if (kept < counts).any() and (times := np.gcd.reduce(counts)) > 1:
        # The whole table was pasted, even the classes too small to show it.
        kept = counts // times
    natural = counts > _MOST_TIMES * np.median(counts[copied])
    originals = np.where(natural[kinds], np.arange(len(keys)), firsts[kinds])
    order, turns = np.argsort(kinds, stable=True), np.empty(len(keys), np.intp)
    turns[order] = np.arange(len(keys)) - (counts.cumsum() - counts).repeat(counts)
    return Copies(originals, turns >= kept[kinds])


def _rare(lines: Lines, keys: Keys, counts: NDArray[np.intp], rows: int) -> NDArray[np.bool_]:
    """Which of these distinct rows are unlikely and have no near twin."""
    alone, expected = np.ones(len(keys), np.bool_), np.full(len(keys), np.log(rows))
    for position, line in enumerate(lines):
        cells = _cell_keys(line, position)
        values = np.unique(cells, return_inverse=True)[1]
        expected += np.log(np.bincount(values, counts) / counts.sum())[values]
        rest = np.sort(keys - cells)
        alone &= ~np.isin(keys - cells, rest[1:][rest[1:] == rest[:-1]])
    rare: NDArray[np.bool_] = alone & (expected < np.log(_UNLIKELY))
    # Where most rows have a near twin, the lone ones repeat by nature too.
    return rare if rare.mean() > 0.5 else np.zeros_like(rare)
