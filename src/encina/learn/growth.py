"""Drive the growing kernel: give it room, share a large tree among threads, and join the parts."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from encina.kernels import growth, pruning
from encina.kernels.arrays import RATE_BEST, RATE_EVERY, Rules, Scratch
from encina.kernels.growth import Sapling
from encina.kernels.routing import find_leaves
from encina.learn.sorted_index import Sample
from encina.model.arrays import NODE, Floats, Ints, Records
from encina.model.splits import Form
from encina.runtime.threads import WORTH_A_THREAD, ThreadPool

# Threads share a node's columns until there are about this many subtrees for each of them. Each
# shared node has a fixed cost, so a small table makes do with fewer.
_SUBTREES_A_THREAD, _FEWEST_A_THREAD, _SMALL_NODE_CELLS = 4, 1.5, 1_000_000
_MOST_SUMS_AT_FIRST = 1 << 20


class Grown(NamedTuple):
    """A tree as the kernels leave it: the nodes, each one's sums, and the categories listed."""

    nodes: Records
    sums: Floats
    members: Ints

    @property
    def leaves(self) -> int:
        return int(np.count_nonzero(self.nodes["branches"] == 0))

    def cut(self, asks: NDArray[np.bool_] | None = None, root: int = 0) -> "Grown":
        """Keep only the questions of the nodes in `asks`, and number the nodes level by level."""
        size = len(self.nodes)
        wanted = np.ones(size, np.int32) if asks is None else asks.astype(np.int32)
        nodes, members = np.empty(size, NODE), np.empty_like(self.members)
        sources = np.empty(size, np.int32)
        sources[0] = root
        count, listed = pruning.arrange(self.nodes, self.members, wanted, nodes, members, sources)
        if count < size:
            nodes, members = nodes[:count].copy(), members[:listed].copy()
        return Grown(nodes, self.sums.take(sources[:count], axis=0), members[:listed])

    def leaves_of(self, sample: Sample, rows: NDArray[np.integer]) -> Ints:
        """Where these rows of the sample's table end up."""
        columns, leaves = sample.columns, np.empty(len(rows), np.int32)
        starts = np.multiply(rows, columns.row_step, dtype=np.int64)
        offsets = columns.info["offset"].copy()
        find_leaves(self.nodes, self.members, columns.cells, offsets, starts, leaves)
        return leaves


class Asked(NamedTuple):
    """A question in the kernels' form. `trial["first_member"]` points into `members`."""

    trial: np.void
    members: Ints


def root_of(sample: Sample) -> Records:
    root = np.zeros(1, NODE)
    root["rows"] = sample.rows
    return root


def grow_from(
    sample: Sample,
    root: Records,
    rules: Rules,
    pool: ThreadPool,
    first: Asked | None = None,
    scratch: Scratch | None = None,
) -> Grown:
    """Grow, on this thread, the subtree of the one node in `root`."""
    scratch = scratch or sample.scratch()
    rows, depth = int(root["rows"][0]), int(root["depth"][0])
    # Pages that are never written cost nothing, so most trees get all the room they could need.
    leaves = min(rows, 1 << min(rules.max_depth - depth, 30), rules.max_leaves or rows)
    room = min(2 * leaves, _MOST_SUMS_AT_FIRST // sample.width) + 2
    tree = _sapling(room, sample.width, 4 * len(scratch.table))
    tree.nodes[:1] = root
    tree.nodes["parent"][0] = 0
    tree.tally[growth.NODES] = tree.tally[growth.LEAVES] = 1
    if first:
        growth.adopt(tree.nodes[0], first.trial, first.members, tree.members, 0)
        tree.tally[growth.MEMBERS] = first.trial["member_count"]
    data = (sample.outcome, sample.columns, sample.order, rules, scratch)
    while (status := growth.grow(*data, tree)) != growth.DONE:
        pool.check()
        if status == growth.FULL:
            tree = _enlarged(tree, len(scratch.table))
    count, listed = tree.tally[growth.NODES], tree.tally[growth.MEMBERS]
    return Grown(tree.nodes[:count], tree.sums[:count], tree.members[:listed])


def _sapling(nodes: int, width: int, members: int) -> Sapling:
    return Sapling(
        np.zeros(nodes, NODE),
        np.empty((nodes, width)),
        np.empty(members, np.int32),
        np.empty(nodes, np.int32),
        np.zeros(5, np.int64),
    )


def _enlarged(tree: Sapling, groups: int) -> Sapling:
    nodes = max(len(tree.nodes), 2 * (int(tree.tally[growth.NODES]) + groups))
    members = max(len(tree.members), 2 * (int(tree.tally[growth.MEMBERS]) + groups))
    larger = _sapling(nodes, tree.sums.shape[1], members)
    for name, old in tree._asdict().items():
        # As bytes: NumPy copies records field by field.
        getattr(larger, name)[: len(old)].view(np.uint8)[...] = old.view(np.uint8)
    return larger


def describe(
    sample: Sample, root: Records, pool: ThreadPool, scratch: Scratch | None = None
) -> Grown:
    """The node in `root` as a leaf, with its sums."""
    return grow_from(sample, root, Rules(max_depth=int(root["depth"][0])), pool, scratch=scratch)


def rate(sample: Sample, node: Records, rules: Rules, pool: ThreadPool, *, every: bool) -> Scratch:
    """Rate the columns at a node whose rows are still in sorted order. See `Scratch.trials`."""
    shared, leaf = sample.scratch(), node.copy()
    leaf["form"] = Form.LEAF
    rules = rules._replace(task=RATE_EVERY if every else RATE_BEST, max_leaves=1)

    def rate_share(share: range) -> None:
        scratch = shared if share.start == 0 else sample.scratch()
        trials = shared.trials[share.start : share.stop]
        scratch = scratch._replace(trials=trials, members=shared.members)
        grow_from(sample.only(share.start, len(share)), leaf, rules, pool, scratch=scratch)

    pool.share(rate_share, len(shared.trials))
    shared.trials["column"] = np.arange(len(shared.trials))
    return shared


def split(
    sample: Sample, root: Records, question: Asked, pool: ThreadPool, scratch: Scratch | None = None
) -> Grown:
    """Ask one question at the node in `root`, leaving its children's rows in sorted order."""
    scratch = scratch or sample.scratch()
    start, rows, depth = (int(root[field][0]) for field in ("start", "rows", "depth"))
    stump = grow_from(sample, root, Rules(max_depth=depth + 1), pool, question, scratch)

    def partition_share(share: range) -> None:
        spare = scratch.spare if share.start == 0 else np.empty(rows + 1, np.uint32)
        lines = (share.start + 1, share.stop + 1)
        growth.partition(sample.order, *lines, start, start + rows, scratch.marks, spare)

    pool.share(partition_share, len(sample.order) - 1)
    return stump


def grow(sample: Sample, rules: Rules, pool: ThreadPool, first: Asked | None = None) -> Grown:
    """Grow a whole tree. Its nodes' order depends on the threads until it is `cut`."""
    if pool.size == 1 or rules.max_leaves or sample.cells < 2 * WORTH_A_THREAD:
        return grow_from(sample, root_of(sample), rules, pool, first)
    columns = len(sample.columns.info)
    each = sample.rows / pool.size
    large = np.clip(_SMALL_NODE_CELLS / columns, each / _SUBTREES_A_THREAD, each / _FEWEST_A_THREAD)
    scratch = sample.scratch()
    tree = describe(sample, root_of(sample), pool, scratch)
    waiting, subtrees = [0], []
    while waiting:
        index = waiting.pop()
        node = tree.nodes[index]
        if first is None:
            if not growth.may_split(node, rules):
                continue
            if node["rows"] < large:
                subtrees.append(index)
                continue
            rated = rate(sample, tree.nodes[index : index + 1], rules, pool, every=False)
            best = rated.trials[rated.trials["merit"].argmax()]
            if best["merit"] == -np.inf or best["gain"] < rules.min_gain:
                continue
            first = Asked(best, rated.members)
        stump = split(sample, tree.nodes[index : index + 1], first, pool, scratch)
        waiting.extend(range(len(tree.nodes), len(tree.nodes) + len(stump.nodes) - 1))
        tree, first = graft(tree, [index], [stump]), None

    subtrees.sort(key=lambda index: -tree.nodes["rows"][index])
    parts = pool.map(lambda i: grow_from(sample, tree.nodes[i : i + 1], rules, pool), subtrees)
    return graft(tree, subtrees, parts)


def graft(tree: Grown, leaves: Sequence[int], parts: Sequence[Grown]) -> Grown:
    """Put each part in the place of a leaf, which may be one of an earlier part's."""
    raw = np.dtype((np.void, NODE.itemsize))  # NumPy copies records field by field
    pieces = [tree.nodes, *(part.nodes[1:] for part in parts)]
    nodes = np.concatenate([piece.view(raw) for piece in pieces]).view(NODE)
    count, listed = len(tree.nodes), len(tree.members)
    for leaf, part in zip(leaves, parts, strict=True):
        root, rest = nodes[leaf : leaf + 1], nodes[count:][: len(part.nodes) - 1]
        parent = root["parent"][0]
        root[:] = part.nodes[:1]
        root["parent"] = parent
        rest["parent"] = np.where(rest["parent"] == 0, leaf, rest["parent"] + count - 1)
        for moved in (root, rest):
            moved["first_child"] += count - 1
            moved["first_member"] += listed
        count += len(rest)
        listed += len(part.members)
    return Grown(
        nodes,
        np.concatenate([tree.sums, *(part.sums[1:] for part in parts)]),
        np.concatenate([tree.members, *(part.members for part in parts)]),
    )
