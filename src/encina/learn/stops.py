"""Which categories each question saw, so that a row with another can stop there."""

from collections import Counter
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from encina.kernels.arrays import MOST_CATEGORIES
from encina.model.arrays import Floats, Ints, TreeArrays
from encina.model.schema import Feature
from encina.model.splits import NO, Form

# Each distinct (column, leaf, category) among some rows, packed as one number.
# That of a column's last category, which may be `OTHER`, comes once a row, up to `_ENOUGH_RARE`.
Sightings = NDArray[np.int64]
# Fewer rows than this with rare categories say nothing of a new one.
_ENOUGH_RARE = 10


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
    found = merged(found[found % size < size - 1], pairs[known == size - 1])
    packed: Sightings = (column * len(tree.nodes) + found // size) * MOST_CATEGORIES + found % size
    return packed


def merged(one: Sightings, other: Sightings) -> Sightings:
    distinct, counts = np.unique(np.append(one, other), return_counts=True)
    return distinct.repeat(np.minimum(counts, _ENOUGH_RARE))


def others_of(
    tree: TreeArrays, seen: Sightings, features: Sequence[Feature]
) -> dict[int, list[int]]:
    """For each `Form.AMONG` node, the categories that went down its `NO` branch."""
    grouping, nodes = _grouping(tree), tree.nodes
    others = {node: Counter[int]() for node in np.flatnonzero(grouping).tolist()}
    places, codes = np.divmod(seen, MOST_CATEGORIES)
    columns, below = np.divmod(places, len(nodes))
    # Every sighting climbs from its leaf, a level at a time.
    while len(below) and others:
        above = nodes["parent"][below]
        asked = grouping[above] & (tree.splits["column"][above] == columns)
        asked &= below == nodes["first_child"][above] + NO
        for node, code in zip(above[asked].tolist(), codes[asked].tolist(), strict=True):
            others[node][code] += 1
        climbing = above > 0
        below, columns, codes = above[climbing], columns[climbing], codes[climbing]
    for node, found in others.items():
        feature = features[tree.splits["column"][node]]
        rare = len(feature.categories) - 1
        # A branch that only rare categories take is theirs, however few.
        if feature.pooled and len(found) > 1 and 0 < found[rare] < _ENOUGH_RARE:
            del found[rare]
    return {node: sorted(found) for node, found in others.items()}


def _grouping(tree: TreeArrays) -> NDArray[np.bool_]:
    found: NDArray[np.bool_] = ~tree.is_leaf & (tree.splits["form"] == Form.AMONG)
    return found
