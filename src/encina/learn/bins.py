"""Lay out the columns that are not sorted as `Bins`, from a dense table or a sparse one."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from encina.kernels import listing
from encina.kernels.arrays import COUNTED, DECIMAL, SPARSE, Bins, Cells
from encina.kernels.matrices import Matrix
from encina.model.arrays import Records
from encina.runtime.threads import ThreadPool

_SAMPLE_ROWS = 16
# A histogram of this many sums stays in the processor's cache.
_SMALL_HISTOGRAM = 1 << 17
_NO_ENTRIES = np.empty(0, np.uint32)


def dense_bins(matrix: NDArray[Any], cells: Cells, info: Records, pool: ThreadPool) -> Bins:
    """Fills in `info` for the columns that are counted."""
    rows = len(matrix)
    sample = np.array(matrix[:: rows // _SAMPLE_ROWS + 1].T, np.float64, order="C")
    sample.sort()
    for position in np.isnan(sample[:, 0]).nonzero()[0]:
        sample[position, 0] = np.fmin.reduce(matrix[:, position])
    windows = np.empty(len(info), listing.WINDOW)
    count, slots = listing.open_windows(sample, info, windows)
    windows = windows[:count]
    # Pages that are never written cost nothing, so there is room for every cell.
    spans, listed = np.empty((rows if count else 0, 2), np.int64), np.empty(rows * count, np.uint32)
    tallies = []

    def list_share(share: range) -> None:
        tallies.append(counts := np.zeros(slots, np.int64))
        listing.list_slots(cells, windows, share.start, share.stop, spans, listed, counts)

    pool.share(list_share, len(spans))
    most, bin_of_slot = slots + len(info), np.full(slots, -1, np.int32)
    levels, columns = np.empty(most), np.empty(most, np.int32)
    bins = Bins(
        spans, listed, 0.0, levels, columns, np.zeros(most // 64 + 1, np.int64), _NO_ENTRIES
    )
    placed, total = listing.place_bins(
        info, windows, sum(tallies[1:], tallies[0]), bins, bin_of_slot
    )
    pool.share(
        lambda share: listing.list_bins(spans[share.start : share.stop], listed, bin_of_slot),
        len(spans),
    )
    return bins._replace(mean_length=total / rows, levels=levels[:placed], columns=columns[:placed])


def sparse_bins(matrix: Matrix, info: Records, entries: NDArray[np.uint32], width: int) -> Bins:
    """The same for a SciPy CSR matrix with no stored zeros or repeats. Zero is the common value."""
    (rows, count), stored = matrix.shape, matrix.nnz
    # Each column gets one more cell, to stand for its zeros.
    values = np.concatenate([matrix.data, np.zeros(count)])
    columns = np.concatenate([matrix.indices, np.arange(count)], dtype=np.int64)
    by_value = values.argsort()
    keys = columns[by_value] << 32 | np.arange(len(values))
    keys.sort()
    order = by_value[keys & 0xFFFFFFFF]
    values, columns = values[order], (keys >> 32).astype(np.int32)
    lengths = np.bincount(columns)
    firsts, blank = lengths.cumsum() - lengths, np.isnan(values)
    new = np.append(True, (values[1:] != values[:-1]) & ~blank[:-1])
    new[firsts] = True

    real = ~blank & ((values != 0) | (lengths <= rows)[columns])
    finite = np.where(real & np.isfinite(values), values, np.nan)
    low, high = np.fmin.reduceat(finite, firsts), np.fmax.reduceat(finite, firsts)
    info["low"], info["high"] = np.fmin(low, np.inf), np.fmax(high, -np.inf)
    info["blanks"] = np.add.reduceat(blank, firsts)
    info["size"] = np.add.reduceat(new & real, firsts)
    info["style"][np.logical_or.reduceat(values > np.floor(values), firsts)] = DECIMAL
    few = (info["style"] != DECIMAL) & (high - low < listing.FEW_VALUES)
    info["way"] = np.where(few & ~np.logical_or.reduceat(np.isinf(values), firsts), COUNTED, SPARSE)

    bin_entries = _NO_ENTRIES
    if np.count_nonzero(new) * width > max(_SMALL_HISTOGRAM, stored):
        new[:] = True
        bin_entries = entries.repeat(np.diff(matrix.indptr)).take(order, mode="clip")
    places, listed = new.cumsum() - 1, np.empty(len(values), np.uint32)
    listed[order] = places
    info["first_bin"], info["end_bin"] = places[firsts], places[firsts + lengths - 1] + 1
    info["common_bin"] = listed[stored:]
    spans = np.stack([matrix.indptr[:-1], matrix.indptr[1:]], axis=1, dtype=np.int64)
    none_sorted = np.zeros(places[-1] // 64 + 2, np.int64)
    return Bins(spans, listed, stored / rows, values[new], columns[new], none_sorted, bin_entries)
