"""Look ahead: judge a split by the whole subtree that greedy growth finds below it.

From the root down, each node tries its most promising splits, grows and prunes a subtree
under each, and keeps the best. The subtree in hand is always one of the choices. Work is
counted in table cells visited, never by a clock, so the result repeats.
"""

import heapq
import math
from dataclasses import dataclass, replace
from functools import cached_property, partial
from itertools import chain, zip_longest
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from encina.kernels.arrays import CATEGORIES, GrowthParams
from encina.kernels.criteria.base import KernelCriterion
from encina.kernels.search.groups import FEW_CATEGORIES
from encina.kernels.trees.growth import may_split
from encina.learn import growth, pruning, sizing
from encina.learn.memory import MemoryBackend
from encina.learn.pins import Pins
from encina.learn.sorted_index import SortedIndex
from encina.model.arrays import EncodedSplit, Floats, Records, TreeArrays
from encina.options import Options

# By default the effort is that of growing full trees on this many rows in all.
_ROWS_OF_EFFORT = 160_000
_MOST_TREES = 60
# A table of more rows than `_LARGE` gets the effort of only a few trees.
_LARGE, _TREES_IF_LARGE = 10_000, 3
_MOST_CELLS = 1_000_000  # above this, default growth stays greedy: a few trials seldom change it
# When it is asked for, every node is visited, and this many cells set how many splits each tries.
_THOROUGH_EFFORT = 1e9
# What a tree, and a visit to a node, cost besides their cells.
_TREE_OVERHEAD, _VISIT_OVERHEAD = 30_000, 120_000
# The fewest and most splits that a node tries: by default, and when it is asked for.
_TRIALS, _THOROUGH_TRIALS = (4, 12), (6, 60)
# Each column's best split is tried with at least each of these shares of the rows on both sides.
_BALANCES = (0.0, 0.2, 0.4)
# A subtree is grown to this many times the leaves that it may keep.
_OVERGROWTH, _LIMITED_OVERGROWTH = 1.25, 3
# With pruning, a subtree must win by this many standard errors, since many are tried. The first
# split is the one that a ranking recommends, so another must win clearly.
_MARGIN, _FIRST_MARGIN = 0.25, 1.0
# Alpha, as a share of the greedy tree's. Under a limit the user has already asked
# for a small tree, so leaves are cheaper.
_FREE_ALPHA, _LIMITED_ALPHA = 0.95, 0.35


class _Choice(NamedTuple):
    """A split to try, and the node's rows with the criterion to grow by below it."""

    rows: SortedIndex
    split: EncodedSplit


class _Visit(NamedTuple):
    """A node that waits its turn. Those with the most to gain sort first."""

    priority: float
    at: int
    node: Records
    held: TreeArrays  # the best subtree so far
    ranking: TreeArrays | None  # the top of it that must stay


@dataclass(frozen=True, eq=False)
class Lookahead:
    data: MemoryBackend
    params: GrowthParams
    pins: Pins
    grown: TreeArrays
    greedy: TreeArrays  # `grown`, cut back
    greedy_alpha: float  # as a share of the root's loss
    ranking: TreeArrays | None  # the top of `greedy` that is there to rank a rare class

    @staticmethod
    def suits(data: MemoryBackend) -> bool:
        """By default, not a textbook's table, nor one so large that any trial is dear."""
        dataset, options = data.dataset, data.dataset.options
        if options.search != "auto":
            return options.looks_ahead
        cells = dataset.rows * len(dataset.encoding.features)
        return options.looks_ahead and not dataset.textbook and cells <= _MOST_CELLS

    @property
    def options(self) -> Options:
        return self.data.dataset.options

    @property
    def thorough(self) -> bool:
        return self.options.search != "auto"

    @property
    def limited(self) -> bool:
        return bool(self.options.max_leaf_nodes or self.options.max_depth)

    @cached_property
    def index(self) -> SortedIndex:
        return self.data.index()

    @cached_property
    def criteria(self) -> list[KernelCriterion]:
        others = self.data.dataset.criterion.alternatives()
        return [self.index.criterion, *(other.kernel(self.data.targets) for other in others)]

    @cached_property
    def alpha(self) -> float:
        share = self.greedy_alpha * (_LIMITED_ALPHA if self.limited else _FREE_ALPHA)
        return float(max(share, sizing.ALPHAS[0]) * self._losses(self.greedy)[0])

    @cached_property
    def effort(self) -> float:
        if self.thorough:
            return _THOROUGH_EFFORT
        rows = self.data.dataset.rows
        trees = min(_ROWS_OF_EFFORT / rows, _MOST_TREES) if rows <= _LARGE else _TREES_IF_LARGE
        nodes = self.grown.nodes
        return float(
            trees * (self._work(nodes["rows"][~self.grown.is_leaf].sum()) + _TREE_OVERHEAD)
        )

    @cached_property
    def trials(self) -> int:
        """How many splits each node can afford to try."""
        below = pruning.totals(self.greedy, self.greedy.nodes["rows"])[~self.greedy.is_leaf]
        one_each = self._work(below.sum()) + _TREE_OVERHEAD * len(below)
        return int(np.clip(self.effort / one_each, *_THOROUGH_TRIALS if self.thorough else _TRIALS))

    def _work(self, rows: float) -> float:
        """Of a tree whose rated nodes have this many rows in all."""
        return float(rows) * len(self.data.dataset.encoding.features) + _TREE_OVERHEAD

    def run(self) -> tuple[TreeArrays, tuple[int, ...]]:
        """The tree, and the nodes where it passes over the greedy split."""
        found, looked_ahead = self._descend()
        rivals = [self.greedy] * (self.limited or self.greedy.n_leaves <= found.n_leaves)
        if self.ranking is None:
            same_size = self.params._replace(max_leaves=found.n_leaves)
            rivals.append(self.data.grow(same_size, self.pins))
        # Never worse on the training rows than greedy growth.
        best = min([found, *rivals], key=self._errors)
        return best, looked_ahead if best is found else ()

    def _errors(self, tree: TreeArrays) -> float:
        wrong = self.data.dataset.criterion.errors(tree)
        return round(float(wrong[tree.is_leaf].sum() / (wrong[0] or 1)), 10)

    def _descend(self) -> tuple[TreeArrays, tuple[int, ...]]:
        index, pool, scratch = self.index, self.data.pool, self.index.scratch()
        top = growth.describe(index, pool, scratch)
        spare = (self.params.max_leaves or index.rows) - self.greedy.n_leaves
        waiting = [_Visit(0.0, 0, top.nodes, self.greedy, self.ranking)]
        parts, passed, made, effort = {}, [], 1, self.effort
        while waiting and (effort > 0 or self.thorough):
            _priority, at, node, held, ranking = heapq.heappop(waiting)
            most = held.n_leaves + min(spare, held.n_leaves + 2)
            best, greedy = held, None
            ranks = ranking is not None and len(ranking.nodes) > 1
            if not ranks and self._worth_trying(node, held, most):
                best, greedy = self._best_subtree(node, held, most)
                effort -= self.trials * self._work(held.nodes["rows"].sum())
                effort -= len(_BALANCES) * len(self.criteria) * self._work(node["rows"][0])
            spare -= best.n_leaves - held.n_leaves
            if len(best.nodes) == 1:
                continue
            effort -= _VISIT_OVERHEAD
            stump = growth.measured(growth.divide(index, node, best.split(0), pool, scratch))
            if greedy is not None and _passes_over(greedy, stump):
                passed.append(at)
            values = pruning.totals(best, (self._losses(best) + self.alpha) * best.is_leaf)
            for child in stump.children(0):
                below = pruning.cut(best, root=child)
                kept = pruning.cut(ranking, root=child) if ranking and ranks else None
                visit = _Visit(-values[child], made, stump.nodes[child:][:1], below, kept)
                heapq.heappush(waiting, visit)
                made += 1
            parts[at] = stump
        parts |= {visit.at: _moved(visit.held, visit.node) for visit in waiting}
        tree = top.graft([*parts], [*parts.values()])
        found, sources = pruning.cut_with_sources(tree)
        # Some subtrees were grown by another criterion.
        nodes = found.nodes.copy()
        nodes["cost"] = self.data.dataset.criterion.costs(found)
        return pruning.with_nodes(found, nodes), tuple(
            np.flatnonzero(np.isin(sources, passed)).tolist()
        )

    def _worth_trying(self, node: Records, held: TreeArrays, most: int) -> bool:
        free = not held.splits["pinned"][0]
        # No subtree does better than two leaves with no loss.
        promising = self._value(held) - _MARGIN * self._standard_error(held) > 2 * self.alpha
        return bool(free and most > 1 and promising and may_split(node[0], self.params))

    def _best_subtree(
        self, node: Records, held: TreeArrays, most: int
    ) -> tuple[TreeArrays, np.void | None]:
        """The best subtree at a node, and the split that greedy growth asks there."""
        rows = self.index.stretch(int(node["start"][0]), int(node["rows"][0]))
        root = node.copy()
        root["start"] = 0
        choices = self._choices(rows, root)
        if not choices:
            return held, None
        greedy, error = choices[0].split.record, self._standard_error(held)
        bar = self._value(held) - _MARGIN * error - 1e-10 * self._losses(held)[0]
        # Threads pay only on large nodes: the rest of a trial holds the interpreter's lock.
        pool = self.data.pool if rows.cells > _TREE_OVERHEAD else self.data.pool.alone()
        best = held
        for trial in filter(None, pool.map(partial(self._try, root, most, bar), choices)):
            value = self._value(trial)
            if not node["depth"][0] and not _same(trial.splits[0], greedy):
                value += (_FIRST_MARGIN - _MARGIN) * error
            if value < bar:
                best, bar = trial, value
        return best, greedy

    def _choices(self, rows: SortedIndex, root: Records) -> list[_Choice]:
        """The best of each balance and criterion, then their second best. The first is greedy."""
        pool, params = self.data.pool.alone(), self.params
        fewest = sorted({max(params.min_leaf, int(share * rows.rows)) for share in _BALANCES})
        lists = []
        for criterion in self.criteria:
            index = replace(rows, criterion=criterion)
            for least in fewest:
                rated = growth.rate(index, root, params._replace(min_leaf=least), pool, every=True)
                found = rated.candidates[self._usable(rated.candidates)]
                found = found[np.argsort(-found["merit"], stable=True)[: self.trials]]
                lists.append([_Choice(index, EncodedSplit(one, rated.members)) for one in found])
        choices: dict[tuple[int, int, float], _Choice] = {}
        for choice in filter(None, chain(*zip_longest(*lists))):
            record = choice.split.record
            choices.setdefault((id(choice.rows), record["column"], record["gain"]), choice)
            if len(choices) == self.trials:
                break
        return [*choices.values()]

    def _usable(self, splits: Records) -> NDArray[np.bool_]:
        """Those that divide the rows, unless they group many categories and cannot pay for it."""
        grouping = self.index.columns.info["way"][splits["column"]] == CATEGORIES
        many = grouping & (splits["choices"] > FEW_CATEGORIES)
        return np.asarray(np.where(many, splits["merit"] >= 0, splits["merit"] > -np.inf))

    def _try(self, root: Records, most: int, bar: float, choice: _Choice) -> TreeArrays | None:
        """The best subtree under a split, if it may have a value below `bar`."""
        index, split = choice
        leaves = most * (_LIMITED_OVERGROWTH if self.limited else _OVERGROWTH)
        params = self.params._replace(max_leaves=int(leaves + split.record["branches"]))
        tree = growth.grow_from(index.stretch(), root, params, self.data.pool, split)
        asks, value = pruning.cheapest(tree, self._losses(tree), self.alpha)
        if value >= bar:
            return None
        tree = pruning.cut(tree, asks)
        if tree.n_leaves > most:
            tree = pruning.within(tree, self._losses(tree) + self.alpha, most)
        # Whether the node asks anything at all was settled on held-out rows.
        return tree if len(tree.nodes) > 1 else None

    def _losses(self, tree: TreeArrays) -> Floats:
        return self.data.dataset.criterion.lookahead_losses(tree)

    def _value(self, tree: TreeArrays) -> float:
        leaves, dataset = tree.is_leaf, self.data.dataset
        value = float(self._losses(tree)[leaves].sum()) + self.alpha * np.count_nonzero(leaves)
        luck = float(dataset.penalties(tree).sum()) * self.options.prune
        # Each bit spent on choosing a split fits about half a training row by luck.
        return value + luck * dataset.criterion.row_loss(tree) / 2

    def _standard_error(self, held: TreeArrays) -> float:
        """Of a subtree's loss. Zero if the tree is not pruned."""
        loss = max(self._losses(held)[held.is_leaf].sum(), 0)
        return math.sqrt(loss * self.data.dataset.criterion.row_loss(held)) * self.options.prune


def _same(one: np.void, other: np.void) -> bool:
    return all(one[name] == other[name] for name in ("column", "threshold", "balance"))


def _passes_over(greedy: np.void, stump: TreeArrays) -> bool:
    """Whether to say so: always of the first split, and of others if they gain less."""
    node, split = stump.nodes[0], stump.splits[0]
    if not node["depth"]:
        return not _same(split, greedy)
    return bool(split["gain"] < greedy["gain"] - 1e-9 * node["cost"])


def _moved(tree: TreeArrays, node: Records) -> TreeArrays:
    """A subtree that was grown on a copy of a node's rows, with their places in the whole."""
    nodes = tree.nodes.copy()
    nodes["start"] += node["start"][0] - nodes["start"][0]
    return tree._replace(nodes=nodes)
