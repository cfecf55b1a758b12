"""Which categories each question saw, so that a row with another can stop there."""

import numpy as np
from numpy.typing import NDArray

from encina.kernels.arrays import MOST_CATEGORIES
from encina.model.arrays import Floats, Ints, TreeArrays
from encina.model.splits import NO, Form

# Each distinct (column, leaf, category) among some rows, packed as one number.
Sightings = NDArray[np.int64]


def grouped_columns(tree: TreeArrays) -> list[int]:
    """The columns whose categories some question divides in two."""
    columns: list[int] = np.unique(tree.splits["column"][_grouping(tree)]).tolist()
    return columns


def sightings(tree: TreeArrays, column: int, leaves: Ints, codes: Floats) -> Sightings:
    """`codes` are the rows' categories in this column, with NaN for a blank."""
    filled = codes == codes
    known = codes[filled].astype(np.int64)
    size = int(known.max(initial=0)) + 1
    pairs = leaves[filled] * np.int64(size) + known
    few = size * len(tree.nodes) <= 4 * len(pairs)
    found = np.flatnonzero(np.bincount(pairs)) if few else np.unique(pairs)
    packed: Sightings = (column * len(tree.nodes) + found // size) * MOST_CATEGORIES + found % size
    return packed


def others_of(tree: TreeArrays, seen: Sightings) -> dict[int, list[int]]:
    """For each `Form.AMONG` node, the categories that went down its `NO` branch."""
    grouping, nodes = _grouping(tree), tree.nodes
    others: dict[int, set[int]] = {node: set() for node in np.flatnonzero(grouping).tolist()}
    places, codes = np.divmod(seen, MOST_CATEGORIES)
    columns, below = np.divmod(places, len(nodes))
    # Every sighting climbs from its leaf, a level at a time.
    while len(below) and others:
        above = nodes["parent"][below]
        asked = grouping[above] & (tree.splits["column"][above] == columns)
        asked &= below == nodes["first_child"][above] + NO
        for node, code in zip(above[asked].tolist(), codes[asked].tolist(), strict=True):
            others[node].add(code)
        climbing = above > 0
        below, columns, codes = above[climbing], columns[climbing], codes[climbing]
    return {node: sorted(found) for node, found in others.items()}


def _grouping(tree: TreeArrays) -> NDArray[np.bool_]:
    found: NDArray[np.bool_] = ~tree.is_leaf & (tree.splits["form"] == Form.AMONG)
    return found
