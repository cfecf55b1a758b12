"""The rows at one node, as what can be summed over them. Rankings and rivals need no more."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from encina.kernels.arrays import Rules, Scratch
from encina.learn import growth
from encina.learn.dataset import Problem
from encina.learn.growth import Asked, Grown
from encina.learn.significance import score
from encina.learn.sorted_index import Sample
from encina.model.arrays import NODE, Floats, Records
from encina.model.statistics import NodeStats, ScoredSplit
from encina.runtime.threads import ThreadPool


@dataclass(frozen=True, eq=False)
class Place(ABC):
    problem: Problem
    pool: ThreadPool

    @abstractmethod
    def rate(self, rules: Rules, only: int | None = None) -> list[Asked]:
        """The best question of each column that can divide the rows, or of `only` one."""

    @abstractmethod
    def total(self) -> Floats:
        """The `Truth.totals` of all the rows."""

    @abstractmethod
    def totals(self, asked: Asked, branches: int) -> Floats:
        """The totals of each branch of a question."""

    @abstractmethod
    def lines(self, position: int) -> Floats:
        """A column's value on each line, where a line is a row or some equal rows."""

    @abstractmethod
    def line_totals(self, position: int, groups: NDArray[np.integer], count: int) -> Floats:
        """The totals of `count` groups, where line `i` of that column is in `groups[i]`."""

    def everyone(self) -> NodeStats:
        return self.problem.truth.group(self.total())

    def score(self, asked: Asked) -> ScoredSplit:
        problem, totals = self.problem, self.totals(asked, int(asked.trial["branches"]))
        return score(problem.question(asked), totals, problem.truth, problem.criterion)


def stump_of(asked: Asked, branches: int) -> Records:
    """The nodes of a tree that asks just this."""
    nodes = np.zeros(1 + branches, NODE)
    nodes[0] = asked.trial
    nodes["first_child"][0] = 1
    return nodes


def dividing(rated: Scratch, only: int | None = None) -> list[Asked]:
    if only is not None:
        rated.trials["column"] = only
    return [Asked(trial, rated.members) for trial in rated.trials[rated.trials["merit"] > -np.inf]]


@dataclass(frozen=True, eq=False)
class SortedPlace(Place):
    """Rows in memory: a whole sample, or a node of a tree whose rows are still in sorted order."""

    sample: Sample
    tree: Grown | None = None
    index: int = 0

    @cached_property
    def _rows(self) -> NDArray[np.integer]:
        if self.tree is None:
            return self.sample.row_numbers()
        node = self.tree.nodes[self.index]
        return self.sample.row_numbers(int(node["start"]), int(node["rows"]))

    def rate(self, rules: Rules, only: int | None = None) -> list[Asked]:
        sample, pool = self.sample, self.pool
        node = self.tree.nodes[self.index :][:1] if self.tree else growth.root_of(sample)
        columns = sample if only is None else sample.only(only)
        return dividing(growth.rate(columns, node, rules, pool, every=True), only)

    def total(self) -> Floats:
        total: Floats = self.line_totals(0, np.zeros(len(self._rows), np.int32), 1)[0]
        return total

    def totals(self, asked: Asked, branches: int) -> Floats:
        stump = Grown(stump_of(asked, branches), np.empty((0, 0)), asked.members)
        return self.line_totals(0, stump.leaves_of(self.sample, self._rows), 1 + branches)[1:]

    def lines(self, position: int) -> Floats:
        values: Floats = self.problem.candidates.matrix[:, position][self._rows]
        return values

    def line_totals(self, position: int, groups: NDArray[np.integer], count: int) -> Floats:
        return self.problem.truth.totals(self._rows, groups, count)
