"""The rows at one node, as what can be summed over them. Ranking and pinning need no more."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from encina.kernels.arrays import GrowthParams, Scratch, flatten
from encina.kernels.routing import find_leaves
from encina.learn.criteria import Criterion
from encina.learn.dataset import Dataset
from encina.learn.significance import with_chance
from encina.model.arrays import NODE, EncodedSplit, Floats, TreeArrays
from encina.model.statistics import NodeStats, ScoredSplit
from encina.runtime.threads import ThreadPool


@dataclass(frozen=True, eq=False)
class NodeData(ABC):
    """A *line* of a column is one row, or all the rows in one of its bins."""

    dataset: Dataset
    pool: ThreadPool

    @abstractmethod
    def best_splits(self, params: GrowthParams, only: int | None = None) -> list[EncodedSplit]:
        """The best split of each column that can divide the rows, or of `only` one."""

    @abstractmethod
    def total(self) -> Floats:
        """The sums of all the rows."""

    @abstractmethod
    def lines(self, column: int) -> Floats:
        """The column's value on each line, in the kernels' units."""

    @abstractmethod
    def line_sums(self, column: int, groups: NDArray[np.integer], count: int) -> Floats:
        """The sums of `count` groups, where line `i` of the column is in `groups[i]`."""

    @property
    def criterion(self) -> Criterion:
        return self.dataset.criterion

    @cached_property
    def stats(self) -> NodeStats:
        return self.criterion.stats(self.total())

    def branches(self, split: EncodedSplit, count: int) -> NDArray[np.int32]:
        """The branch, of `count`, that each line of the split's column takes."""
        column = int(split.record["column"])
        cells = flatten(self.lines(column)[:, None])[0]
        stump = TreeArrays.stump(split, np.zeros(1 + count, NODE), np.empty((0, 0)))
        leaves = np.empty(len(cells), np.int32)
        find_leaves(stump, cells, np.zeros(column + 1, np.int64), np.arange(len(cells)), leaves)
        return leaves - 1

    def branch_sums(self, split: EncodedSplit, count: int = 0) -> Floats:
        count = count or int(split.record["branches"])
        return self.line_sums(int(split.record["column"]), self.branches(split, count), count)

    def score(self, split: EncodedSplit, columns: int = 1) -> ScoredSplit:
        """With whether chance could match it, when it was the best of `columns`."""
        scored = self.criterion.score(self.dataset.encoding.decode(split), self.branch_sums(split))
        return self.with_chance(scored, int(split.record["choices"]), columns)

    def with_chance(self, scored: ScoredSplit, choices: int, columns: int) -> ScoredSplit:
        bits = self.criterion.evidence_bits(scored, self.stats)
        return with_chance(scored, self.stats, bits, choices, columns)


def dividing(rated: Scratch, only: int | None = None) -> list[EncodedSplit]:
    """The candidates that divide the rows. `only` is the column of a lone candidate."""
    found = rated.candidates[rated.candidates["merit"] > -np.inf]
    if only is not None:
        found["column"] = only
    return [EncodedSplit(record, rated.members) for record in found]
