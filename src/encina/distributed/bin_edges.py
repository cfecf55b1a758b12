"""Divide an ordered column into the few bins whose sums the workers send."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from encina.distributed.summaries import Summary
from encina.kernels.arrays import DECIMAL, WHOLE
from encina.kernels.layout.binned import find_bins
from encina.kernels.search.thresholds import threshold_between
from encina.learn.encoding import STYLES
from encina.model.schema import Feature, Scale
from encina.table.column import Column

# With one more code for a blank, a value takes one byte.
MOST_BINS = 255
_LANES = 256


class BinEdges(NamedTuple):
    # The least value of each bin. If they are `exact`, that is the only value in it.
    starts: NDArray[Any]
    exact: bool
    style: int


def bins_of(summary: Summary, thresholds: Sequence[int | float]) -> BinEdges:
    """Bins of about equal rows. None straddles one of the `thresholds` that the user asks about."""
    points = summary.points
    style = STYLES.get(summary.dtype, WHOLE if summary.whole else DECIMAL)
    if summary.exact and len(points) <= MOST_BINS:
        return BinEdges(points, True, style)
    # Measured at its middle, a value that fills a bin by itself is parted from both neighbours.
    middles = (summary.counts.cumsum() - summary.counts / 2) / summary.counts.sum()
    places = np.flatnonzero(np.diff(np.minimum(middles * MOST_BINS, MOST_BINS - 1) // 1)) + 1
    edges: list[Any] = points[places].tolist()
    if points.dtype != np.int64:
        gaps = zip(points[places - 1].tolist(), edges, strict=True)
        edges = [threshold_between(below, above, style) for below, above in gaps]
    for threshold in thresholds:
        # One edge for `>=`, and the next possible value for `>`.
        if summary.whole and points[0] <= threshold <= points[-1] and np.isfinite(threshold):
            edges += [-int(-threshold // 1), int(threshold // 1) + 1]
        elif points.dtype != np.int64:
            edges += [threshold, np.nextafter(threshold, np.inf)]
    inside = [edge for edge in edges if points[0] < edge <= points[-1]]
    return BinEdges(np.unique(np.array([points[0], *inside], points.dtype)), False, style)


def write_codes(
    column: Column, feature: Feature, bins: BinEdges | None, codes: NDArray[Any]
) -> bool:
    """Each row's bin or category, then one more code for blanks. False if a category is new."""
    if bins is None:
        known = feature.codes(column.categories)
        if feature.scale is Scale.ORDINAL:
            known = [max(code, 0) for code in known]  # as `privacy.pooled` places a rare one
        found = np.array([*known, len(feature.categories)])[column.values]
        codes[:] = found
        return bool(found.min(initial=0) >= 0)
    blank, values = column.is_blank(), column.values
    if values.dtype != bins.starts.dtype:
        values = np.where(blank, 0, values).astype(bins.starts.dtype)
    # Read-only and writable arrays would each compile a kernel.
    values, starts = np.ascontiguousarray(values).view(), bins.starts.copy()
    values.flags.writeable = False
    find_bins(values, starts, np.empty(_LANES, np.int64), codes)
    codes[blank] = len(starts)
    return True
