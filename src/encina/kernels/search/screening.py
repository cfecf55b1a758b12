"""Cost every cut of the binned columns in one pass, so that only likely winners are searched.

Most nodes are small, and searching a column costs them more in setting out than in sums. A column's
bins run from each end toward its common value, so one side of every cut is a running total, and
the pass has no branch to mispredict between columns.
"""

import numpy as np

from encina.kernels.arrays import (
    LOOSE,
    RUN_BITS,
    SORTED,
    TIED,
    Bins,
    Columns,
    Entries,
    Parent,
    Scratch,
    Stretch,
)
from encina.kernels.criteria.base import KernelCriterion, clear, combine
from encina.kernels.jit.helpers import helper
from encina.kernels.jit.primitives import integer, local, nth, piece
from encina.kernels.search import bitsets
from encina.kernels.search.limits import leaves_enough
from encina.kernels.search.sorted_rows import all_equal, block_size, values_of


@helper
def screen(
    criterion: KernelCriterion,
    bins: Bins,
    scratch: Scratch,
    stretch: Stretch,
    parent: Parent,
    enough: float,
    wanted: bool,
) -> Stretch:
    """Fill `scratch.leasts` for a stretch of the occupied bins; with -inf, unless it is `wanted`.

    No split of a column costs less than the least of its bins'. The stretch ends early if a cut
    costs `enough` or less; that is -inf unless the cheapest cut is sure to win.
    """
    occupied, leasts, width = scratch.occupied, scratch.leasts, criterion.width()
    side, previous, cheapest = local(scratch.sums[0], width), -1, np.inf
    first, end, likeliest = stretch
    if not (wanted and bins.mean_length and criterion.adds_up()):
        for i in range(first, end):
            leasts[i] = -np.inf
        return stretch
    if len(bins.bitsets.rows):
        counts = criterion.as_counts()
        return bitsets.screen(counts, bins.bitsets, scratch, stretch, parent, enough)
    clear(criterion, side)
    for i in range(first, end):
        place = integer(occupied[i])
        run = integer(bins.runs[place])
        carried = 1.0 if run | TIED == previous else 0.0
        if run & LOOSE:
            # One such bin and the common one can be divided in only one way.
            beside = bins.runs[occupied[i + 1]] >> RUN_BITS
            if run & TIED or run >> RUN_BITS == beside or (run ^ previous) >> RUN_BITS == 0:
                leasts[i], previous = -np.inf, run | TIED
                continue
        previous = run | TIED
        if len(bins.entries):
            combine(criterion, side, side, side, carried - 1)
            criterion.add_row(side, 0, criterion.read_row(bins.entries[place], parent.centre))
            criterion.complete(side)
            cost = criterion.cut_cost(side, parent.total)
        else:
            sums = nth(scratch.histogram, integer(place), width)
            cost = criterion.next_cost(side, carried, sums, parent.total)
        leasts[i] = cost = cost if leaves_enough(side, parent) else np.inf
        if not run & (TIED | LOOSE):
            likeliest = i if cost < cheapest else likeliest
            cheapest = cost if cost < cheapest else cheapest
            if cost <= enough:
                return Stretch(first, i + 1, likeliest)
    return Stretch(first, end, likeliest)


@helper
def screen_sorted(
    criterion: KernelCriterion,
    columns: Columns,
    order: Entries,
    scratch: Scratch,
    node: np.void,
    stretch: Stretch,
    parent: Parent,
    enough: float,
) -> Stretch:
    """Add a small node's sorted columns to what `screen` found."""
    first, end, likeliest = stretch
    start, rows, leasts = node["start"], node["rows"], scratch.leasts
    cheapest = leasts[likeliest] if likeliest >= 0 else np.inf
    left = local(scratch.sums[0], criterion.width())
    if len(order) < 3 or not (criterion.adds_up() and 2 < rows <= block_size(criterion, rows)):
        return stretch
    for i in range(first, end):
        if leasts[i] > -np.inf:
            continue
        column = columns.info[columns.bins.runs[scratch.occupied[i]] >> RUN_BITS]
        if column["way"] != SORTED or column["blanks"]:
            continue
        entries = piece(order[column["slot"]], start, rows)
        if all_equal(entries, values_of(columns, column)):
            leasts[i] = np.inf
            continue
        clear(criterion, left)
        leasts[i] = cost = criterion.walk(
            piece(entries, 0, rows - 1), left, parent, cheapest + parent.step, scratch.costs
        )
        likeliest, cheapest = i if cost < cheapest else likeliest, min(cheapest, cost)
        if cost <= enough:
            break
    return Stretch(first, end, likeliest)
