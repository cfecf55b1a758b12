"""Lay out the columns that are not sorted as `Bins`, from a dense table or a sparse one."""

import math
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from encina.kernels.arrays import FEW_VALUES, Bins, Bitsets, Cells
from encina.kernels.criteria.base import KernelCriterion
from encina.kernels.layout import bitsets, listing, placing
from encina.kernels.matrices import Matrix
from encina.model.arrays import Floats, Ints, Records, aligned
from encina.runtime.threads import ThreadPool

# A column is ranked instead of sorted if it has at most this many values, and this many rows each.
_MOST_RANKED, _ROWS_A_VALUE = 256, 8
_FEWEST_LISTED = 4  # with fewer columns, finding each row's list costs more than ranking saves
# A histogram of this many sums stays in the processor's cache.
_SMALL_HISTOGRAM = 1 << 17
_ROWS_AT_ONCE = 64
_NO_ENTRIES, _NO_SPANS = np.empty(0, np.uint32), np.empty((0, 2), np.int64)
_NO_BITSETS = Bitsets(np.empty((0, 0), np.int64), *np.empty((2, 0), np.int32))
# Bitsets are the quicker up to this many bits for each cell that a row lists, and in all.
_BITS_A_CELL, _MOST_BITS = 20, 1024
_MOST_IN_SINGLES = 2**24  # rows that single precision counts exactly


class Widths(NamedTuple):
    uncommon: int  # the bins that rows may list
    most: int  # the bins in one column
    members: int  # the categories in all the columns


def dense_bins(
    matrix: NDArray[Any],
    cells: Cells,
    step: int,
    info: Records,
    criterion: KernelCriterion,
    pool: ThreadPool,
) -> tuple[Bins, Widths]:
    """Fills in `info` for the columns that are not to be sorted. `step` is between columns."""
    rows, count = matrix.shape
    plan, slots, tried = _planned(matrix, info, criterion)
    if not tried:
        nothing = np.empty(0, np.int32), np.zeros(count + 1, np.int32)
        bins, _places, widths = _placed(plan.commons, nothing, plan.commons, info, merged=True)
        return bins, widths
    keys = np.full(slots, listing.EMPTY)
    # Pages that are never written cost nothing, so there is room for every cell.
    spans, listed = np.empty((rows, 2), np.int64), np.empty(rows * tried, np.uint32)

    def list_share(share: range) -> tuple[NDArray[np.int64], int]:
        blanks, stretch = np.zeros(count, np.int64), (share.start, share.stop)
        first, room = share.start * tried, np.empty((len(plan.tried), _ROWS_AT_ONCE), np.int64)
        own = stretch, first, spans, listed, blanks, room
        return blanks, listing.list_slots(cells, step, plan, keys, *own) - first

    shares = pool.for_step(matrix.size // 3).share(list_share, rows)
    info["blanks"], length = map(sum, zip(*shares, strict=True))
    values, (positions, sources) = np.empty(slots), np.empty((2, slots), np.int32)
    found = listing.gather_values(plan, info, keys, values, positions, sources)
    grouped = _grouped(values[:found], positions[:found], count)
    bins, places, widths = _placed(values, grouped, plan.commons, info, merged=True)
    bins = bins._replace(spans=spans, listed=listed, mean_length=length / rows)
    bin_of_slot = np.full(slots, -1, np.int32)
    bin_of_slot[sources[:found]] = places
    pool = pool.for_step(length // 6)
    if criterion.as_counts() is not None and (
        packed := _as_bitsets(bins, bin_of_slot, widths.uncommon, info, pool)
    ):
        return packed, widths
    lengths = pool.share(
        lambda share: listing.list_bins(spans[share.start : share.stop], listed, bin_of_slot), rows
    )
    return bins._replace(mean_length=sum(lengths) / rows), widths


def _as_bitsets(
    bins: Bins, bin_of_slot: Ints, count: int, info: Records, pool: ThreadPool
) -> Bins | None:
    """In place of lists that still hold slots, if that is the quicker."""
    rows, words = len(bins.spans), (count + 63) // 64
    if not 0 < count <= min(_BITS_A_CELL * bins.mean_length, _MOST_BITS) or rows > _MOST_IN_SINGLES:
        return None
    bits = aligned(rows * words, np.int64, rows).reshape(rows, words)
    runs = np.zeros(64 * words + 2, np.int32)
    runs[0], own = -1, Bitsets(bits, np.empty(count + 1, np.int32), runs)
    packed = bins._replace(spans=_NO_SPANS, listed=_NO_ENTRIES, bitsets=own)
    # The last line stays empty, for the slots that have no bin.
    masks = np.zeros((len(bins.levels) + 1, words + -words % 4), np.int64)
    bitsets.place_bits(packed, info, masks)
    masks = masks.take(bin_of_slot, axis=0)

    def set_share(share: range) -> None:
        own = slice(share.start, share.stop)
        bitsets.set_bits(bins.spans[own], bins.listed, masks, bits[own], np.empty(4, np.int64))

    pool.share(set_share, rows)
    return packed


def _planned(
    matrix: NDArray[Any], info: Records, criterion: KernelCriterion
) -> tuple[listing.Tables, int, int]:
    """Hash tables for the columns that a sample suggests; their slots, and how many columns."""
    rows, count = matrix.shape
    room = 8 * _SMALL_HISTOGRAM // criterion.width() // max(count, 1)
    most = min(_MOST_RANKED, rows // _ROWS_A_VALUE, room) if criterion.adds_up() else 0
    most = 1 << most.bit_length() >> 1  # a power of two
    # Among this many rows, a column of `most` values repeats about four.
    drawn = math.isqrt(8 * max(most, FEW_VALUES))
    sample = np.array(matrix[:: rows // drawn + 1].T, np.float64, order="C")
    sample.sort()
    for position in np.isnan(sample[:, 0]).nonzero()[0]:
        sample[position, 0] = np.fmin.reduce(matrix[:, position])
    tables = np.empty(count, listing.TABLE)
    for ranked in (most, 0):
        plan = listing.Tables(tables, np.empty(count), np.zeros(count // 64 + 1, np.int64))
        slots, tried = listing.plan_tables(sample, rows, info, ranked, plan)
        if not 0 < tried < _FEWEST_LISTED:
            break
    return plan, slots, tried


def sparse_bins(
    matrix: Matrix, info: Records, entries: NDArray[np.uint32], width: int
) -> tuple[Bins, Widths]:
    """The same for a SciPy CSR matrix with no stored zeros or repeats. Zero is the common value."""
    (rows, count), stored = matrix.shape, matrix.nnz
    # A column that has zeros gets one more cell, to stand for them.
    full = np.bincount(matrix.indices, minlength=count) == rows
    commons, zeros = np.where(full, np.nan, 0.0), np.flatnonzero(~full)
    values = np.concatenate([matrix.data, np.zeros(len(zeros))])
    positions = np.concatenate([matrix.indices, zeros], dtype=np.int32)
    info["blanks"] = np.bincount(positions[np.isnan(values)], minlength=count)
    grouped = _grouped(values, positions, count)
    bins, places, widths = _placed(values, grouped, commons, info, merged=True)
    if len(bins.levels) * width > max(_SMALL_HISTOGRAM, stored):
        bins, places, widths = _placed(values, grouped, commons, info, merged=False)
        bins = bins._replace(entries=np.zeros(len(places), np.uint32))
        bins.entries[places[:stored]] = entries.repeat(np.diff(matrix.indptr))
    spans = np.stack([matrix.indptr[:-1], matrix.indptr[1:]], axis=1, dtype=np.int64)
    return bins._replace(
        spans=spans, listed=places.view(np.uint32), mean_length=stored / rows
    ), widths


def _grouped(values: Floats, positions: Ints, columns: int) -> tuple[Ints, Ints]:
    """The values' order by column and then by value, and where each column ends in it."""
    order, ends = np.empty(len(values), np.int32), np.zeros(columns + 1, np.int32)
    placing.group_by_column(values.argsort(), positions, ends, order)
    return order, ends


def _placed(
    values: Floats, grouped: tuple[Ints, Ints], commons: Floats, info: Records, *, merged: bool
) -> tuple[Bins, Ints, Widths]:
    """Bins that no row lists yet, and each value's bin."""
    most, places = len(grouped[0]) + len(info), np.empty(len(grouped[0]), np.int32)
    levels, runs = np.empty(most), np.empty(most + 1, np.int32)
    words = np.zeros(most // 64 + 1, np.int64)
    bins = Bins(_NO_SPANS, _NO_ENTRIES, 0.0, levels, runs, words, _NO_ENTRIES, _NO_BITSETS)
    count, uncommon, widest, members = placing.place_bins(
        values, *grouped, commons, info, merged, bins, places
    )
    bins = bins._replace(levels=levels[:count], runs=runs[: count + 1])
    return bins, places, Widths(uncommon, max(widest, 2), members)
