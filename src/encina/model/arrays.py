"""The flat arrays that hold a tree, shared by the kernels and the model."""

import ctypes
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import DTypeLike, NDArray

from encina.model.splits import Form

Floats = NDArray[np.float64]
Ints = NDArray[np.int32]
Records = NDArray[np.void]

_CACHE_LINE, _WORTH_ALIGNING = 64, 10_000  # bytes; uses

# The sums of some rows: how many, their weight, then what the criterion adds up.
ROWS, WEIGHT, STATS = 0, 1, 2

# A node's children are `branches` consecutive nodes from `first_child`, always after it.
NODE = np.dtype(
    [
        ("cost", np.float64),  # impurity times weight
        ("weight", np.float64),
        ("mean", np.float64),  # or the median, if that is what the target asks for
        ("spread", np.float64),  # 0 if it is the root of the impurity, as a variance's is
        ("rows", np.int64),
        ("start", np.int64),  # its first row, when the training rows are in leaf order
        ("depth", np.int32),
        ("parent", np.int32),
        ("first_child", np.int32),
        ("branches", np.int32),
    ],
    align=True,
)

# Who chose a split: growth, the user by naming its column, or the user in full.
FREE, PINNED_COLUMN, PINNED = range(3)

# A `Split` in the kernels' units. Its categories are the ascending codes
# `members[first_member:][:member_count]`.
SPLIT = np.dtype(
    [
        ("threshold", np.float64),
        # The training values on each side of the threshold. They are rows' own, so never stored.
        ("below", np.float64),
        ("above", np.float64),
        ("gain", np.float64),  # the cost that it removes
        ("merit", np.float64),  # what splits are compared by: the score, less any penalty
        ("balance", np.float64),  # one branch's weight; with more than two, the split information
        ("given", np.int64),  # the bits of a pinned threshold, where `threshold` is only a level
        ("form", np.int32),
        ("column", np.int32),
        ("branches", np.int32),
        ("first_member", np.int32),
        ("member_count", np.int32),
        ("blank_branch", np.int32),
        ("blanks_seen", np.int32),
        ("other_branch", np.int32),
        ("choices", np.int32),  # how many values or categories the column offered
        ("pinned", np.int32),
    ],
    align=True,
)

# The little that most rows need of a node, packed so that a large tree stays in the cache.
STEP = np.dtype([("threshold", np.float64), ("column", np.uint32), ("next", np.uint32)])


class EncodedSplit(NamedTuple):
    """One `SPLIT` record, and the array that its `first_member` points into."""

    record: np.void
    members: Ints


class TreeArrays(NamedTuple):
    """A tree, with its root at 0. Make one with `of`, which leaves its arrays read-only."""

    nodes: Records  # of NODE
    splits: Records  # of SPLIT, one for each node; a leaf's form is LEAF
    members: Ints
    sums: Floats  # [node, sums]; from `STATS` on, each class's weight

    @classmethod
    def of(cls, nodes: Records, splits: Records, members: Ints, sums: Floats) -> TreeArrays:
        for array in (nodes, splits, members, sums):
            array.setflags(write=False)
        return cls(nodes, splits, members, sums)

    @classmethod
    def empty(cls, nodes: int, members: int, width: int) -> TreeArrays:
        """Room for a kernel to write one."""
        records = aligned(nodes, NODE, nodes), aligned(nodes, SPLIT, nodes)
        sums = aligned(nodes * width, np.float64, nodes).reshape(nodes, width)
        return cls(*records, np.empty(members, np.int32), sums)

    @classmethod
    def leaf(cls, node: Records, sums: Floats) -> TreeArrays:
        return cls.of(node, np.zeros(1, SPLIT), np.empty(0, np.int32), sums)

    @classmethod
    def stump(cls, split: EncodedSplit, nodes: Records, sums: Floats) -> TreeArrays:
        """A tree that asks only `split`. `nodes` are the root and its children; it links them."""
        record, splits = split.record, np.zeros(len(nodes), SPLIT)
        splits[0] = record
        splits["first_member"] = nodes["parent"] = 0
        nodes["first_child"][0], nodes["branches"][0] = 1, len(nodes) - 1
        nodes["depth"][1:] = nodes["depth"][0] + 1
        members = split.members[record["first_member"] :][: record["member_count"]].copy()
        return cls.of(nodes, splits, members, sums)

    def __reduce__(self) -> tuple[object, tuple[object, ...]]:
        return TreeArrays.of, tuple(self)

    @property
    def is_leaf(self) -> NDArray[np.bool_]:
        found: NDArray[np.bool_] = self.nodes["branches"] == 0
        return found

    @property
    def n_leaves(self) -> int:
        return int(np.count_nonzero(self.is_leaf))

    def split(self, node: int) -> EncodedSplit:
        return EncodedSplit(self.splits[node], self.members)

    def children(self, node: int) -> range:
        """The node that each branch leads to."""
        record = self.nodes[node]
        return range(record["first_child"], record["first_child"] + record["branches"])

    def path(self, node: int) -> list[tuple[int, int]]:
        """The (node, branch) steps from the root down to `node`."""
        steps = []
        while node:
            parent = int(self.nodes["parent"][node])
            steps.append((parent, node - int(self.nodes["first_child"][parent])))
            node = parent
        return steps[::-1]

    def steps(self) -> Records:
        """A row goes to `next`, or one further if it reaches the threshold. NaN is another form."""
        nodes, splits = self.nodes, self.splits
        asks, steps = nodes["branches"] > 0, np.empty(len(nodes), STEP)
        thresholds = np.where(splits["form"] == Form.AT_LEAST, splits["threshold"], np.nan)
        # Every value reaches a leaf's threshold, which leads back to the leaf.
        steps["threshold"] = np.where(asks, thresholds, -np.inf)
        steps["next"] = np.where(asks, nodes["first_child"], np.arange(-1, len(nodes) - 1))
        steps["column"] = np.where(asks, splits["column"], splits["column"][0])
        return steps

    def with_splits(self, splits: Records) -> TreeArrays:
        return TreeArrays.of(self.nodes, splits, self.members, self.sums)

    def graft(self, leaves: Sequence[int], parts: Sequence[TreeArrays]) -> TreeArrays:
        """Put each part in the place of a leaf, which may be one of an earlier part's."""
        nodes = _joined([self.nodes, *(part.nodes[1:] for part in parts)])
        splits = _joined([self.splits, *(part.splits[1:] for part in parts)])
        count, listed = len(self.nodes), len(self.members)
        for leaf, part in zip(leaves, parts, strict=True):
            root, rest = slice(leaf, leaf + 1), slice(count, count + len(part.nodes) - 1)
            parent, parents = nodes["parent"][leaf], nodes["parent"][rest]
            nodes[root], splits[root] = part.nodes[:1], part.splits[:1]
            nodes["parent"][leaf] = parent
            parents[:] = np.where(parents == 0, leaf, parents + count - 1)
            for moved in (root, rest):
                nodes["first_child"][moved] += count - 1
                splits["first_member"][moved] += listed
            count, listed = rest.stop, listed + len(part.members)
        members = np.concatenate([self.members, *(part.members for part in parts)])
        sums = np.concatenate([self.sums, *(part.sums[1:] for part in parts)])
        return TreeArrays.of(nodes, splits, members, sums)


def aligned(
    count: int, dtype: DTypeLike, uses: int, make: Callable[..., NDArray[Any]] = np.empty
) -> NDArray[Any]:
    """Like `make`; but with many `uses`, it starts a line of the processor's cache."""
    if uses < _WORTH_ALIGNING or not count:
        return make(count, dtype)
    space = make(count * np.dtype(dtype).itemsize + _CACHE_LINE, np.uint8)
    start = ctypes.addressof(ctypes.c_char.from_buffer(space))  # far quicker than `space.ctypes`
    return np.ndarray(count, dtype, space, -start % _CACHE_LINE)


def copied(records: Records) -> Records:
    return _joined([records])


def _joined(pieces: Sequence[Records]) -> Records:
    raw = np.dtype((np.void, pieces[0].itemsize))  # NumPy copies records field by field
    return np.concatenate([piece.view(raw) for piece in pieces]).view(pieces[0].dtype)
