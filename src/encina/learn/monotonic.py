"""Monotonic limits: as a limited column rises, a tree's answer may go only one way.

Growth only avoids the splits that go the wrong way. The guarantee comes from `kept`, which works
on a finished tree, however that was grown, cut back or edited.
"""

import heapq
from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping
from graphlib import TopologicalSorter

import numpy as np
from numpy.typing import NDArray

from encina.errors import EncinaError, Option
from encina.kernels.search.limits import clip_answers
from encina.learn.encoding import Encoding
from encina.model.arrays import Floats, TreeArrays
from encina.model.schema import Target
from encina.model.splits import NO, YES, Form
from encina.runtime.language import _
from encina.table import spelling

Directions = NDArray[np.int64]

# A set of one column's values is an integer with a bit for each of these, and then one for each
# category, or for each stretch between the tree's thresholds.
_BLANK, _STRANGE, _FIRST = 1, 2, 2
_ALL, _VALUES = -1, -1 << _FIRST


def directions_of(
    limits: Mapping[str, int], encoding: Encoding, target: Target, set_aside: Collection[str]
) -> Directions:
    """For each feature, the way that the estimate, or the second class's chance, may go."""
    directions = np.zeros(len(encoding.features), np.int64)
    if limits and len(target.classes) > 2:
        message = _(
            "{option} needs a number or two classes to answer, and {column} has {count} classes. "
            "Make the target a condition, such as {example}."
        )
        name = target.feature.name
        raise EncinaError(
            message,
            option=Option("monotonic"),
            column=name,
            count=len(target.classes),
            example=Option("target", f"{name}={target.classes[target.flag or 0]}"),
        )
    for name, direction in limits.items():
        if name in set_aside:
            continue
        if name not in encoding.positions:
            message = _("{option} names {column}, which is not a column to ask about.")
            raise EncinaError(message, option=Option("monotonic"), column=spelling.quoted(name))
        feature = encoding.features[encoding.positions[name]]
        if not feature.scale.ordered:
            message = _("{column} has no order for {option} to follow. Give one with {fix}.")
            fix = Option("order", {name: [*feature.categories[:12]]})
            raise EncinaError(message, column=name, option=Option("monotonic"), fix=fix)
        directions[encoding.positions[name]] = -direction if target.watched == 0 else direction
    return directions * (len(target.classes) != 1)


def kept(
    tree: TreeArrays, estimates: Floats, directions: Directions, encoding: Encoding, *, stops: bool
) -> Floats:
    """The estimates, moved where they break a limit.

    A tree in which rows may stop is a default one: its leaves that are out of order share one
    answer, which moves them least. Any other is bounded as scikit-learn's are.
    """
    answers = estimates[:, -1].copy()
    if stops:
        _even_out(tree, answers, _lower_ends(tree, directions, encoding))
    else:
        clip_answers(tree.nodes, tree.splits, directions, answers, np.empty((len(answers), 2)))
    return np.column_stack([1 - answers, answers][-estimates.shape[1] :])


def _lower_ends(
    tree: TreeArrays, directions: Directions, encoding: Encoding
) -> dict[int, set[int]]:
    """For each node, those whose answer must not be above its own.

    Two nodes are so tied if a row that ends at one would end at the other after the least change
    in one limited column. Longer changes pass from one such neighbour to the next.
    """
    columns, cuts = tree.splits["column"].tolist(), _cuts(tree, encoding)
    # What can reach each place, by column. The place `~node` is for the rows that stop at `node`.
    reach: dict[int, dict[int, int]] = {0: {}}
    places: dict[int, list[int]] = {}
    for node in np.flatnonzero(~tree.is_leaf).tolist():
        places[node] = [*tree.children(node), ~node]
        column, above = columns[node], reach[node]
        for place, values in zip(places[node], _branch_values(tree, node, cuts), strict=True):
            reach[place] = above | {column: above.get(column, _ALL) & values}

    def beside(place: int, other: int, column: int, value: int) -> Iterator[int]:
        asked = columns[place]
        shared = value if asked == column else reach[other].get(asked, _ALL)
        return (below for below in places[place] if reach[below][asked] & shared)

    lower_ends = defaultdict(set)
    for node, cut in cuts.items():
        column = columns[node]
        if not directions[column] or cut <= encoding.features[column].unranked:
            continue
        pairs, top = [(places[node][NO], places[node][YES])], 1 << _FIRST + cut
        while pairs:
            no, yes = pairs.pop()
            if no in places:
                pairs += [(below, yes) for below in beside(no, yes, column, top >> 1)]
            elif yes in places:
                pairs += [(no, below) for below in beside(yes, no, column, top)]
            else:
                lower, upper = (max(no, ~no), max(yes, ~yes))[:: directions[column]]
                lower_ends[upper].add(lower)
    return lower_ends


def _cuts(tree: TreeArrays, encoding: Encoding) -> dict[int, int]:
    """For each threshold, the first category or stretch of its column that reaches it."""
    splits, cuts = tree.splits, dict[int, int]()
    asking = ~tree.is_leaf & (splits["form"] == Form.AT_LEAST)
    for column in np.unique(splits["column"][asking]).tolist():
        nodes = np.flatnonzero(asking & (splits["column"] == column))
        thresholds = splits["threshold"][nodes]
        if column in encoding.levels:
            nodes, thresholds = encoding.thresholds(splits, column)
        if not encoding.features[column].categories:
            thresholds = np.unique(thresholds, return_inverse=True)[1] + 1
        cuts.update(zip(nodes.tolist(), map(int, thresholds), strict=True))
    return cuts


def _branch_values(tree: TreeArrays, node: int, cuts: Mapping[int, int]) -> list[int]:
    """The values that may take each branch, and last those that may stop at the node."""
    split, members = tree.split(node)
    codes = members[split["first_member"] :][: split["member_count"]].tolist()
    each = [1 << _FIRST + code for code in codes]
    rest = _VALUES & ~sum(each)
    if split["form"] == Form.EACH:
        values = [*each, *[0] * split["blanks_seen"], _STRANGE | rest]
    elif split["form"] == Form.AMONG:
        values = [rest, sum(each), _STRANGE | rest]
    else:
        yes = _VALUES << cuts[node] if node in cuts else 0
        values = [_VALUES & ~yes, yes, _STRANGE]
    values[split["blank_branch"] if split["blanks_seen"] else -1] |= _BLANK
    return values


def _even_out(tree: TreeArrays, answers: Floats, lower_ends: Mapping[int, set[int]]) -> None:
    """Pool the leaves that are out of order; then fit the nodes where rows stop between them."""
    values, is_leaf = answers.tolist(), tree.is_leaf.tolist()
    order = _pool(values, tree.nodes["weight"].tolist(), is_leaf, lower_ends)
    highest = {node: values[node] if is_leaf[node] else np.inf for node in order}
    for node in reversed(order):
        for lower in lower_ends.get(node, ()):
            highest[lower] = min(highest[lower], highest[node])
    for node in order:
        lowest = max((values[lower] for lower in lower_ends.get(node, ())), default=-np.inf)
        values[node] = min(max(values[node], lowest), highest[node])
    answers[:] = values


def _pool(
    values: list[float],
    weights: list[float],
    is_leaf: list[bool],
    lower_ends: Mapping[int, set[int]],
) -> list[int]:
    """Generalised pool-adjacent-violators on the leaves, in place. Returns the nodes, lowest first.

    Each leaf in turn joins the highest pool below it, for as long as that is above its own.
    """
    sorter, order, ready = TopologicalSorter(lower_ends), [], list[tuple[float, int]]()
    sorter.prepare()
    joined: dict[int, int] = {}
    under: dict[int, set[int]] = {}  # the nearest leaves below each node or pool

    def pool_of(leaf: int) -> int:
        while leaf in joined:
            joined[leaf] = joined.get(joined[leaf], joined[leaf])
            leaf = joined[leaf]
        return leaf

    while sorter.is_active():
        for node in sorter.get_ready():
            heapq.heappush(ready, (values[node] if is_leaf[node] else -np.inf, node))
        order.append(node := heapq.heappop(ready)[1])
        sorter.done(node)
        lowers = lower_ends.get(node, ())
        leaves = set[int]().union(*([one] if is_leaf[one] else under[one] for one in lowers))
        pools = under[node] = set(map(pool_of, leaves))
        while is_leaf[node] and pools:
            top = max(pools, key=values.__getitem__)
            if values[top] <= values[node]:
                break
            weights[node] += weights[top]
            rise = (values[top] - values[node]) * weights[top] / weights[node]
            values[node], joined[top] = min(values[node] + rise, values[top]), node
            pools.update(map(pool_of, under.pop(top) - pools))
            pools -= {top, node}
    for leaf in joined:
        values[leaf] = values[pool_of(leaf)]
    return order
