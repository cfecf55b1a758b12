"""The rows at a node, known only by the sums that the workers sent for each column's codes."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from encina.distributed.blocks import NUMBER_TOTALS
from encina.kernels.arrays import ROWS, STATS, WEIGHT, Rules, flatten
from encina.kernels.growth import adopt
from encina.kernels.routing import find_leaves
from encina.kernels.splitter import rate_sums
from encina.learn.dataset import Problem
from encina.learn.growth import Asked, Grown
from encina.learn.node_data import Place, dividing, stump_of
from encina.model.arrays import NODE, Floats, Ints, Records
from encina.runtime.threads import ThreadPool


def summed_place(problem: Problem, node: Records, sums: Floats) -> "SummedPlace":
    """`sums` are [line, class, amount]. A number's are deviations from the mean in `node`."""
    if problem.target.numeric:
        problem = replace(problem, truth=replace(problem.truth, centre=float(node["mean"][0])))
        return SummedPlace(problem, ThreadPool(), node, sums[:, 0])
    return SummedPlace(
        problem, ThreadPool(), node, np.concatenate([sums[..., 0], sums[..., -1]], axis=1)
    )


@dataclass(frozen=True, eq=False)
class SummedPlace(Place):
    node: Records
    # Each column's codes in turn: their `Truth.totals`, then a numeric target's extremes.
    table: Floats

    def _lines_of(self, position: int) -> Floats:
        lengths = self.problem.candidates.info["size"] + 1
        lines: Floats = self.table[lengths[:position].sum() :][: lengths[position]]
        return lines

    def _grouped(self, lines: Floats, groups: NDArray[np.integer], count: int) -> Floats:
        totals = np.zeros((count, lines.shape[1]))
        np.add.at(totals, groups, lines)
        if self.problem.target.numeric:
            totals[:, NUMBER_TOTALS:] = -np.inf
            np.maximum.at(totals[:, NUMBER_TOTALS:], groups, lines[:, NUMBER_TOTALS:])
        return totals

    def _plain(self, totals: Floats) -> Floats:
        return totals[..., :NUMBER_TOTALS] if self.problem.target.numeric else totals

    @cached_property
    def _whole(self) -> Floats:
        lines = self._lines_of(0)
        return self._grouped(lines, np.zeros(len(lines), np.int32), 1)

    def total(self) -> Floats:
        return self._plain(self._whole[0])

    def totals(self, asked: Asked, branches: int) -> Floats:
        return self._plain(self._branches(asked, branches))

    def _branches(self, asked: Asked, branches: int) -> Floats:
        position = int(asked.trial["column"])
        lines = self._lines_of(position)
        codes = np.append(np.arange(len(lines) - 1), np.nan)[:, None]
        leaves: Ints = np.empty(len(lines), np.int32)
        where = flatten(codes)[0], np.zeros(position + 1, np.int64), np.arange(len(lines))
        find_leaves(stump_of(asked, branches), asked.members, *where, leaves)
        return self._grouped(lines, leaves, 1 + branches)[1:]

    def _present(self, position: int) -> NDArray[np.intp]:
        return np.flatnonzero(self._plain(self._lines_of(position)).any(axis=1))

    def lines(self, position: int) -> Floats:
        codes = self._present(position)
        return np.where(codes == self.problem.candidates.info["size"][position], np.nan, codes)

    def line_totals(self, position: int, groups: NDArray[np.integer], count: int) -> Floats:
        lines = self._lines_of(position)[self._present(position)]
        return self._plain(self._grouped(lines, groups, count))

    def rate(self, rules: Rules, only: int | None = None) -> list[Asked]:
        sample = self.problem.sample if only is None else self.problem.sample.only(only)
        leaf, scratch = self.leaf, sample.scratch()
        lines = self.table if only is None else self._lines_of(only)
        sums = self._as_sums(lines, leaf.nodes["mean"][0])
        rate_sums(
            sample.outcome, sample.columns.info, rules, scratch, leaf.nodes, 0, leaf.sums[0], sums
        )
        return dividing(scratch, only)

    @cached_property
    def leaf(self) -> Grown:
        """The node as a tree that asks nothing."""
        nodes = self.node.copy()
        return Grown(nodes, self._describe(nodes, self._whole), np.empty(0, np.int32))

    def split(self, asked: Asked) -> Grown:
        """The node as a tree that asks this, and nothing more."""
        branches, members = int(asked.trial["branches"]), asked.trial["member_count"]
        nodes, listed = np.zeros(1 + branches, NODE), np.empty(members, np.int32)
        nodes[0] = self.leaf.nodes[0]
        adopt(nodes[0], asked.trial, asked.members, listed, 0)
        nodes["first_child"][0], nodes["depth"][1:] = 1, nodes["depth"][0] + 1
        sums = self._describe(nodes[1:], self._branches(asked, branches))
        return Grown(nodes, np.concatenate([self.leaf.sums, sums]), listed)

    def _as_sums(self, totals: Floats, means: Floats) -> Floats:
        """Totals as the kernels keep them, with numbers as deviations from `means`."""
        truth = self.problem.truth
        sums = np.zeros((len(totals), self.problem.sample.width))
        if truth.classes:
            sums[:, STATS : STATS + truth.classes] = weights = totals[:, truth.classes :]
            sums[:, ROWS], sums[:, WEIGHT] = totals[:, : truth.classes].sum(1), weights.sum(1)
        else:
            sums[:, ROWS], sums[:, WEIGHT] = totals[:, 0], totals[:, 1]
            sums[:, STATS] = totals[:, 2] - totals[:, 1] * (means - truth.centre)
        return sums

    def _describe(self, nodes: Records, totals: Floats) -> Floats:
        """Fill in nodes from their totals, and return their sums. A pure one costs exactly 0."""
        truth = self.problem.truth
        if not truth.classes:
            plain, greatest, least = self._plain(totals), totals[:, -2], -totals[:, -1]
            nodes["mean"] = np.clip(truth.centre + plain[:, 2] / plain[:, 1], least, greatest)
            # Rounding must not make a mixed node look pure: its own sums will measure it better.
            errors = np.maximum(truth.squared_errors(plain, nodes["mean"]), 1e-300)
            nodes["cost"] = errors * (least < greatest)
        sums = self._as_sums(totals, nodes["mean"])
        nodes["rows"], nodes["weight"] = sums[:, ROWS], sums[:, WEIGHT]
        if truth.classes:
            costs = np.maximum([*map(self.problem.sample.outcome.cost, sums)], 0.0)
            nodes["cost"] = costs * (np.count_nonzero(sums[:, STATS:], axis=1) > 1)
        return sums
