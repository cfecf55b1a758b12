"""Look ahead: judge a split by the whole subtree that greedy growth finds below it.

From the root down, each node tries its most promising splits, grows and prunes a subtree
under each, and keeps the best. The subtree in hand is always one of the choices.
"""

import math
from collections import deque
from dataclasses import dataclass, replace
from functools import cached_property, partial
from itertools import count

import numpy as np

from encina.kernels.arrays import CATEGORIES, GrowthParams
from encina.kernels.criteria import KernelCriterion
from encina.kernels.groups import FEW_CATEGORIES
from encina.kernels.growth import may_split
from encina.learn import growth, pruning
from encina.learn.memory import MemoryBackend
from encina.learn.node_data import dividing
from encina.learn.pins import Pins
from encina.learn.sorted_index import SortedIndex
from encina.model import impurity
from encina.model.arrays import EncodedSplit, Floats, Records, TreeArrays
from encina.options import Options

# The effort allowed, in table cells visited, and what one trial costs besides its cells.
_EFFORT, _DEFAULT_EFFORT, _TRIAL_OVERHEAD = 1e9, 2e7, 100_000
_MOST_COLUMNS = 10
# Each column's best split is tried with at least each of these shares of the rows on both sides.
_BALANCES = (0.0, 0.2, 0.4)
# A subtree is grown to this many times the leaves that it may keep.
_OVERGROWTH = 3
# With pruning, a subtree must win by this many standard errors, since many are tried.
_MARGIN = 0.25
# Alpha, as a share of the greedy tree's. Under a limit the user has already split
# for a small tree, so leaves are cheaper.
_FREE_ALPHA, _LIMITED_ALPHA = 0.95, 0.35


@dataclass(frozen=True, eq=False)
class Lookahead:
    data: MemoryBackend
    pins: Pins
    greedy: TreeArrays
    greedy_alpha: float  # as a share of the root's loss

    @property
    def options(self) -> Options:
        return self.data.dataset.options

    @cached_property
    def params(self) -> GrowthParams:
        return self.data.dataset.params(penalized=self.options.prune)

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
        return float(max(share, pruning.ALPHAS[0]) * self._losses(self.greedy)[0])

    @cached_property
    def width(self) -> int:
        """How many columns each node can afford to try."""
        nodes = self.greedy.nodes
        levels = np.minimum(nodes["depth"].max() + 2 - nodes["depth"], np.log2(nodes["rows"]) + 1)
        cells = nodes["rows"] * levels * len(self.index.columns.info) + _TRIAL_OVERHEAD
        one_column = len(_BALANCES) * len(self.criteria) * cells[nodes["branches"] > 0].sum()
        effort = _DEFAULT_EFFORT if self.options.search == "auto" else _EFFORT
        return int(np.clip(effort / max(one_column, 1), 1, _MOST_COLUMNS))

    def run(self) -> tuple[TreeArrays, tuple[int, ...]]:
        """The tree, and the nodes where it passes over the greedy split."""
        found, looked_ahead = self._descend()
        rivals = [self.greedy] * (self.limited or self.greedy.n_leaves <= found.n_leaves)
        same_size = self.params._replace(max_leaves=found.n_leaves)
        rivals.append(pruning.cut(self.data.grow(same_size, self.pins)))
        # Never worse on the training rows than greedy growth.
        best = min([found, *rivals], key=self._errors)
        return best, looked_ahead if best is found else ()

    def _errors(self, tree: TreeArrays) -> float:
        wrong = self.data.dataset.criterion.errors(tree)
        return round(float(wrong[tree.is_leaf].sum() / (wrong[0] or 1)), 10)

    def _descend(self) -> tuple[TreeArrays, tuple[int, ...]]:
        index, pool, scratch = self.index, self.data.pool, self.index.scratch()
        tree = growth.describe(index, pool, scratch)
        spare = (self.params.max_leaves or index.rows) - self.greedy.n_leaves
        # First in, first out: the nodes are numbered level by level as they are made.
        waiting, looked_ahead, stumps = deque([(tree.nodes, self.greedy)]), [], {}
        for at in count():
            if not waiting:
                break
            node, held = waiting.popleft()
            most = held.n_leaves + min(spare, held.n_leaves + 2)
            best, top_gain = held, 0.0
            if self._worth_trying(node, held, most):
                best, top_gain = self._best_subtree(node, held, most)
            spare -= best.n_leaves - held.n_leaves
            if len(best.nodes) == 1:
                continue
            stump = growth.measured(growth.divide(index, node, best.split(0), pool, scratch))
            if stump.splits["gain"][0] < top_gain - 1e-9 * stump.nodes["cost"][0]:
                looked_ahead.append(at)
            for child in range(1, len(stump.nodes)):
                waiting.append((stump.nodes[child : child + 1], pruning.cut(best, root=child)))
            stumps[at] = stump
        return pruning.cut(tree.graft([*stumps], [*stumps.values()])), tuple(looked_ahead)

    def _worth_trying(self, node: Records, held: TreeArrays, most: int) -> bool:
        free = not held.splits["pinned"][0]
        promising = len(held.nodes) > 1 or self._losses(held)[0] > self.alpha
        return bool(free and most > 1 and promising and may_split(node[0], self.params))

    def _best_subtree(self, node: Records, held: TreeArrays, most: int) -> tuple[TreeArrays, float]:
        """The best subtree at a node, and what the split that greedy growth asks there gains."""
        rows = self.index.stretch(int(node["start"][0]), int(node["rows"][0]))
        root = node.copy()
        root["start"] = 0
        choices = self._choices(rows, root)
        if not choices:
            return held, 0.0
        trials = self.data.pool.map(partial(self._try, root, most), choices)
        # Whether the node asks anything at all was settled on held-out rows.
        trials = [trial for trial in trials if len(trial.nodes) > 1]
        best = min(trials, key=self._value, default=held)
        won = self._value(best) < self._value(held) - self._margin(held)
        return best if won else held, float(choices[0][1].record["gain"])

    def _choices(self, rows: SortedIndex, root: Records) -> list[tuple[SortedIndex, EncodedSplit]]:
        """Splits to try, each with the criterion to grow by. The first is the greedy one."""
        pool, params = self.data.pool.alone(), self.params
        fewest = sorted({max(params.min_leaf, int(share * rows.rows)) for share in _BALANCES})
        choices = {}
        for way, criterion in enumerate(self.criteria):
            index = replace(rows, criterion=criterion)
            for limits in (params._replace(min_leaf=least) for least in fewest):
                found = dividing(growth.rate(index, root, limits, pool, every=True))
                found = [split for split in found if not self._memorises(split)]
                for split in sorted(found, key=lambda one: -one.record["merit"])[: self.width]:
                    key = (way, int(split.record["column"]), float(split.record["gain"]))
                    choices[key] = (index, split)
        return list(choices.values())

    def _memorises(self, split: EncodedSplit) -> bool:
        """Whether it groups many categories and gains less than that choice costs."""
        record = split.record
        grouped = self.index.columns.info["way"][record["column"]] == CATEGORIES
        return bool(grouped and record["choices"] > FEW_CATEGORIES and record["merit"] < 0)

    def _try(
        self, root: Records, most: int, choice: tuple[SortedIndex, EncodedSplit]
    ) -> TreeArrays:
        index, split = choice
        params = self.params._replace(max_leaves=_OVERGROWTH * most + int(split.record["branches"]))
        tree = growth.grow_from(index.stretch(), root, params, self.data.pool, split)
        losses = self._losses(tree)
        pruned = pruning.at_alpha(tree, losses, self.alpha)
        if pruned.n_leaves <= most:
            return pruned
        return pruning.within(pruned, self._losses(pruned) + self.alpha, most)

    def _losses(self, tree: TreeArrays) -> Floats:
        return self.data.dataset.criterion.lookahead_losses(tree)

    def _row_loss(self, tree: TreeArrays) -> float:
        return self.data.dataset.criterion.row_loss(tree)

    def _value(self, tree: TreeArrays) -> float:
        leaves = tree.is_leaf
        value = float(self._losses(tree)[leaves].sum()) + self.alpha * np.count_nonzero(leaves)
        # Placing one more category freely puts one more row right about half the time.
        asking = tree.splits[~leaves]
        grouped = asking["choices"][self.index.columns.info["way"][asking["column"]] == CATEGORIES]
        classes = self.index.criterion.classes
        luck = sum(impurity.chance_bits(n, False, self.params.multiway, classes) for n in grouped)
        return value + self.params.grouping_penalty * luck * self._row_loss(tree) / 2

    def _margin(self, held: TreeArrays) -> float:
        losses = self._losses(held)
        loss = losses[held.is_leaf].sum()
        doubt = _MARGIN * math.sqrt(max(loss, 0) * self._row_loss(held)) * self.options.prune
        return float(doubt + 1e-10 * losses[0])
