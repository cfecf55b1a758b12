"""One column's best split at a node. Each search returns its cost in steps, or infinity."""

import numpy as np

from encina.kernels.arrays import (
    CATEGORIES,
    RANKED,
    Columns,
    Entries,
    GrowthParams,
    Limits,
    Parent,
    Scratch,
)
from encina.kernels.criteria.base import KernelCriterion
from encina.kernels.jit.helpers import apart, helper
from encina.kernels.jit.primitives import integer
from encina.kernels.search import histograms
from encina.kernels.search.groups import best_grouping, best_threshold, every_category
from encina.kernels.search.limits import (
    ANY_CUT,
    drawn_cut,
    drawn_group_cut,
    drawn_threshold,
    for_column,
)
from encina.kernels.search.merits import Bar, dearest_for
from encina.kernels.search.sorted_rows import all_equal, best_cut, count_below, value_of, values_of
from encina.model.arrays import ROWS


@helper
@apart
def search_sorted(
    criterion: KernelCriterion,
    columns: Columns,
    params: GrowthParams,
    scratch: Scratch,
    entries: Entries,
    least: float,
    parent: Parent,
    bar: Bar,
    split: np.void,
    limits: Limits | None,
) -> float:
    """`entries` are in the order of the column that `split` names."""
    position, rows = integer(split["column"]), len(entries)
    column = columns.info[position]
    values = values_of(columns, column)
    if all_equal(entries, values):
        return np.inf
    filled = count_below(entries, values, np.nan) if column["blanks"] else rows
    split["choices"] = min(filled, column["size"]) + (filled < rows)
    dearest = dearest_for(criterion, column, params, split, bar, parent.step)
    if least > (dearest + 0.75) * parent.step:
        return np.inf
    if limits is not None:
        cut, key = ANY_CUT, parent.limits.key
        if limits.random and filled:
            low, high = value_of(values, entries[0]), value_of(values, entries[filled - 1])
            below = count_below(entries, values, drawn_threshold(key, position, low, high))
            cut = drawn_cut(key, position, below, filled, filled < rows)
        parent = for_column(limits, parent, position, cut)
    criterion.prepare(columns, column, entries, filled, scratch, 0)
    return best_cut(criterion, scratch, entries, filled, values, parent, dearest, split, limits)


@helper
@apart
def search_bins(
    criterion: KernelCriterion,
    columns: Columns,
    params: GrowthParams,
    scratch: Scratch,
    entries: Entries,
    own: tuple[int, int, float],
    parent: Parent,
    bar: Bar,
    split: np.void,
    limits: Limits | None,
) -> float:
    """`own` is the column's stretch of the occupied bins, and the least that the screen found."""
    position, bins, (first, end, least) = integer(split["column"]), columns.bins, own
    column, step = columns.info[position], parent.step
    split["choices"] = 2 if len(bins.entries) or len(bins.bitsets.rows) else end - first
    if column["way"] == RANKED and not column["blanks"]:
        split["choices"] = min(len(entries), column["size"])
    dearest = dearest_for(criterion, column, params, split, bar, step)
    if least > (dearest + 0.75) * step:
        return np.inf
    count = histograms.take_groups(criterion, bins, scratch, column, first, end, parent)
    if criterion.prepare(columns, column, entries, count, scratch, 0) > (dearest + 1) * step:
        return np.inf
    blanks = bool(np.isnan(bins.levels[scratch.present[count - 1]]))
    if limits is not None:
        cut = ANY_CUT
        if limits.random:
            cut = drawn_group_cut(parent.limits.key, position, scratch, bins.levels, count, blanks)
        parent = for_column(limits, parent, position, cut)
    cost = best_of_groups(
        criterion, column, params, scratch, count, blanks, parent, dearest, split, limits
    )
    if column["way"] == RANKED:
        filled = len(entries) - integer(scratch.table[count - 1, ROWS]) * blanks
        split["choices"] = min(filled, column["size"]) + blanks
    # The screen rounds differently. A column that it would pass over under one bar must not beat
    # that bar when it is searched under another, or threads could change the winner.
    return max(cost, float(np.rint(least / step)))


@helper
def best_of_groups(
    criterion: KernelCriterion,
    column: np.void,
    params: GrowthParams,
    scratch: Scratch,
    count: int,
    blanks: bool,
    parent: Parent,
    dearest: float,
    split: np.void,
    limits: Limits | None,
) -> float:
    """From the sums in `scratch.table`. One that costs over `dearest` may be abandoned."""
    cost = np.inf
    split["choices"], split["first_member"] = count, column["first_member"]
    if count < 2:
        pass
    elif column["way"] != CATEGORIES:
        cost = best_threshold(criterion, scratch, count, blanks, parent, dearest, split, limits)
    else:
        last = scratch.present[count - blanks - 1] - column["first_bin"]
        pooled = bool(column["pooled"] and last == column["size"] - 1)
        if params.multiway and count - blanks > 1:
            cost = every_category(criterion, scratch, count, blanks, pooled, parent, split)
        else:
            cost = best_grouping(criterion, scratch, count, blanks, pooled, parent, split, limits)
    return cost
