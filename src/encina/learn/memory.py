"""Rows in memory, as a backend."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, partial
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from encina.kernels import matrices
from encina.kernels.arrays import DECIMAL, GrowthParams
from encina.learn import boosting, growth, intervals, privacy, stops
from encina.learn.backend import Backend
from encina.learn.criteria import Criterion, Targets, criterion_for
from encina.learn.cross_validation import CrossValidator, FoldPlan
from encina.learn.dataset import Dataset
from encina.learn.features import FeatureMatrix
from encina.learn.node_data import NodeData, dividing
from encina.learn.pins import Pins, pinned_split
from encina.learn.row_sample import RowSample, picked
from encina.learn.sorted_index import SortedIndex, presort
from encina.learn.target import all_blank
from encina.learn.ties import UNTIED, Rows, Ties, with_copies
from encina.learn.weights import checked_weights, class_weights
from encina.model.arrays import EncodedSplit, Floats, Ints, Records, TreeArrays
from encina.model.schema import Feature, Target
from encina.model.splits import NodePath
from encina.options import Options
from encina.runtime.threads import ThreadPool


@dataclass(frozen=True, eq=False)
class MemoryBackend(Backend):
    # The next four cover all of the dataset's rows, and are shared by its subsets.
    matrix: matrices.Matrix
    targets: Targets
    score_weights: Floats | None  # what a row counts for in a score: not its class's weight
    presorted: SortedIndex
    # This subset's rows. With None it has them all, and its last growth may use up `presorted`.
    kept: NDArray[np.bool_] | None = None
    sources: Rows | None = None  # each row's place in the table, unless that is its own number
    margins: Floats | None = None  # as in `RowSample`

    @cached_property
    def row_numbers(self) -> Rows:
        return np.arange(self.rows) if self.kept is None else np.flatnonzero(self.kept)

    @cached_property
    def rows(self) -> int:
        return self.dataset.rows if self.kept is None else int(np.count_nonzero(self.kept))

    def subset(self, rows: Rows) -> Self:
        kept = np.zeros(self.dataset.rows, np.bool_)
        kept[rows] = True
        return replace(self, kept=kept)

    def index(self, *, last: bool = False) -> SortedIndex:
        """These rows in sorted order, for growth to rearrange."""
        if self.kept is not None:
            return self.presorted.subset(self.kept)
        return self.presorted if last else self.presorted.stretch()

    def table_rows(self, rows: NDArray[np.integer]) -> NDArray[np.integer]:
        """Where these of the dataset's rows are in the table that it came from."""
        return rows if self.sources is None else self.sources[rows]

    def folds(self, plan: FoldPlan) -> list[tuple[Self, Self]]:
        dealt = self.validator.deal(plan, self.row_numbers, self.targets)
        # Several folds run side by side, each on one thread.
        pool = self.pool if len(dealt) == 1 else self.pool.alone()
        mine = np.ones(self.rows, np.bool_) if self.kept is None else self.kept
        pairs = []
        for fold in dealt:
            held = self.subset(fold.held)
            seen = mine != held.kept if fold.seen is None else self.subset(fold.seen).kept
            pairs.append((replace(self, kept=seen, pool=pool), replace(held, pool=pool)))
        return pairs

    def with_criterion(self, criterion: Criterion) -> Self:
        presorted = replace(self.presorted, criterion=criterion.kernel(self.targets))
        dataset = replace(self.dataset, criterion=criterion)
        return replace(self, dataset=dataset, presorted=presorted)

    def root(self) -> SortedNode:
        # Rating leaves the order as it is.
        return self._root_of(self.index(last=True))

    def _root_of(self, index: SortedIndex) -> SortedNode:
        return SortedNode(self.dataset, self.pool, self, index, growth.root_of(index))

    def nodes(self, tree: TreeArrays, count: int) -> Iterator[tuple[int, NodeData]]:
        root = self.root()
        scratch = root.index.scratch()
        for at in np.flatnonzero(~tree.is_leaf)[:count].tolist() or [0]:
            node = tree.nodes[at:][:1]
            yield at, replace(root, node=node)
            if node["branches"][0]:
                growth.divide(root.index, node, tree.split(at), self.pool, scratch)

    def grow(self, params: GrowthParams, pins: Pins, *, last: bool = False) -> TreeArrays:
        index = self.index(last=last)
        return growth.grow(index, params, self.pool, self._pinned(index, pins) if pins else None)

    def _pinned(self, index: SortedIndex, pins: Pins) -> TreeArrays:
        """The tree of the pins alone. Its leaves' rows are left in sorted order in `index`."""
        root, scratch = self._root_of(index), index.scratch()
        tree = growth.describe(index, self.pool, scratch)
        paths: list[NodePath] = [()]  # of each node; the loop extends it
        for at, path in enumerate(paths):
            node = tree.nodes[at:][:1]
            if split := pinned_split(pins.get(path), replace(root, node=node)):
                stump = growth.divide(index, node, split, self.pool, scratch)
                tree = tree.graft([at], [growth.measured(stump)])
                paths += [
                    (*path, name) for name in self.dataset.encoding.decode(split).branch_names
                ]
        return tree

    def leaves(self, tree: TreeArrays) -> Ints:
        """Where each of these rows ends up."""
        return matrices.leaves_of(tree, self.matrix, self.row_numbers, self.pool)

    def node_sums(self, tree: TreeArrays) -> Floats:
        targets = self.targets if self.kept is None else self.targets.take(self.row_numbers)
        return self.dataset.criterion.node_sums(targets, self.leaves(tree), tree)

    def tally(self, tree: TreeArrays, answers: NDArray[Any]) -> Floats:
        actual = self.targets._replace(weights=self.score_weights).take(self.row_numbers)
        return self.dataset.criterion.tally(actual, answers[self.leaves(tree)])

    def sightings(self, tree: TreeArrays, columns: Sequence[int]) -> stops.Sightings:
        leaves, rows = self.leaves(tree), self.row_numbers
        return np.concatenate(
            [
                stops.sightings(tree, at, leaves, matrices.column(self.matrix, at, rows))
                for at in columns
            ]
        )

    def cluster_sums(self, tree: TreeArrays, answers: NDArray[Any]) -> Floats | None:
        if (clusters := self.validator.clusters(self.row_numbers)) is None:
            return None
        actual = self.targets._replace(weights=self.score_weights).take(self.row_numbers)
        return intervals.cluster_sums(actual, answers[self.leaves(tree)], clusters)

    def sample(self, rates: Floats) -> RowSample:
        rows = self.row_numbers[picked(self.targets.values[self.row_numbers], rates)]
        cells = np.ascontiguousarray(matrices.dense(self.matrix[rows]).T, np.float64)
        weights = np.ones(len(rows)) if self.score_weights is None else self.score_weights[rows]
        margins = np.empty(0) if self.margins is None else self.margins[rows]
        return RowSample(cells, self.targets.values[rows], weights, margins)

    def described_features(self, columns: Iterable[int]) -> Sequence[Feature]:
        encoding, rows = self.dataset.encoding, self.dataset.rows
        features, columns = list(encoding.features), list(columns)
        trim = (privacy.CROWD - 1) * (rows >= privacy.FEWEST_ROWS)
        blanks, styles = encoding.info["blanks"].tolist(), encoding.info["style"].tolist()
        numeric = [at for at in columns if features[at].dtype.numeric]
        for at in columns if len(numeric) < len(columns) else ():
            if blanks[at]:
                features[at] = features[at].replace(blanks=blanks[at])
        found = matrices.order_statistics(self.matrix, numeric, trim).tolist() if numeric else []
        for at, ends in zip(numeric, found, strict=True):
            if at in encoding.levels and ends[0] <= ends[1]:
                ends[:] = *(float(encoding.levels[at][int(end)]) for end in ends[:2]), np.nan
            features[at] = privacy.with_range(
                features[at], ends, rows, blanks[at], styles[at] == DECIMAL
            )
        return features


@dataclass(frozen=True, eq=False)
class SortedNode(NodeData):
    """A node whose rows are in sorted order in `index`. Each row is a line."""

    backend: MemoryBackend
    index: SortedIndex
    node: Records  # of one NODE

    @cached_property
    def row_numbers(self) -> NDArray[np.integer]:
        return self.index.row_numbers(int(self.node["start"][0]), int(self.node["rows"][0]))

    @cached_property
    def _targets(self) -> Targets:
        return self.backend.targets.take(self.row_numbers)

    def best_splits(self, params: GrowthParams, only: int | None = None) -> list[EncodedSplit]:
        index = self.index if only is None else self.index.only(only)
        return dividing(growth.rate(index, self.node, params, self.pool, every=True), only)

    def total(self) -> Floats:
        total: Floats = self.line_sums(0, np.zeros(len(self.row_numbers), np.int32), 1)[0]
        return total

    def lines(self, column: int) -> Floats:
        return matrices.column(self.backend.matrix, column, self.row_numbers)

    def line_sums(self, column: int, groups: NDArray[np.integer], count: int) -> Floats:
        return self.criterion.sums(self._targets, groups, count)


def pool_for(cells: int, options: Options) -> ThreadPool:
    """A whole tree is shared at little cost. Choosing a size grows many, with Python between."""
    passes = (10 if options.assess else 5) if options.prune else 15
    return ThreadPool.for_work(cells * passes, options.n_jobs)


def assemble(
    features: FeatureMatrix,
    target: Target | tuple[Target, ...],
    answers: NDArray[Any],
    own_weights: Floats | None,
    options: Options,
    pool: ThreadPool,
    ties: Ties = UNTIED,
) -> MemoryBackend:
    """Leave out the rows with no answer or no weight, and any surplus copies. Sort the rest."""
    criterion = criterion_for(target, options.criterion, textbook=not options.prune)
    target, kept = criterion.target, criterion.known(answers)
    options = options.for_rows(len(answers))
    blank_targets = len(kept) - int(np.count_nonzero(kept))
    if blank_targets == len(kept):
        raise all_blank(target.feature.name)
    copied = 0
    if (options.prune or options.assess) and not (options.shuffle or options.count or ties.folds):
        counted = kept if own_weights is None else kept & (own_weights > 0)
        drop = options.prune and own_weights is None
        lines = [*matrices.lines(features.matrix), *np.atleast_2d(answers.T)]
        ties, surplus = with_copies(ties, lines, counted, classes=bool(target.classes), drop=drop)
        kept, copied = kept & ~surplus, int(np.count_nonzero(surplus))
    weights = own_weights
    if options.class_weight is not None:
        counted = kept if own_weights is None else kept & (own_weights > 0)
        rows = np.bincount(answers[counted] if target.classes else [0], minlength=criterion.classes)
        weights = class_weights(options, target, rows.astype(np.float64))[answers]
        weights = weights if own_weights is None else weights * own_weights
    if weights is not None:
        kept &= weights > 0
        if options.class_weight is not None or not kept.any():
            checked_weights(weights * kept)
    encoding, matrix, set_aside, source = features
    sources = None
    if (blank_targets or copied or weights is not None) and not kept.all():
        matrix, answers, ties = matrix[kept], answers[kept], ties.take(kept)
        sources = np.flatnonzero(kept)
        weights, own_weights = (None if w is None else w[kept] for w in (weights, own_weights))
    criterion, targets = criterion.fitted(answers, weights)
    validator = CrossValidator(options, ties=ties)
    if (effect := validator.inflation(targets)) > 1:
        criterion = replace(criterion, inflation=criterion.inflation * effect)
    dataset = Dataset(
        encoding, criterion, options, len(answers), set_aside, blank_targets, copies=copied
    )
    boosted = own_weights is not None and boosting.is_round(source, options)
    sort = partial(boosting.presort_once, source) if boosted else presort
    index = sort(matrix, encoding.info, criterion.kernel(targets), pool)
    score_weights = None if own_weights is None else own_weights / own_weights.max()
    return MemoryBackend(
        dataset,
        validator,
        pool,
        matrix,
        targets,
        score_weights,
        index,
        sources=sources,
    )
