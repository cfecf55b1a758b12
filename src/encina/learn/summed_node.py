"""The rows at a node, known only by their histograms: the sums in each bin of each column."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from encina.kernels.arrays import GrowthParams, Scratch
from encina.kernels.search.splitter import rate_sums
from encina.learn.criteria import Criterion
from encina.learn.node_data import NodeData, dividing
from encina.model.arrays import NODE, ROWS, WEIGHT, EncodedSplit, Floats, Records, TreeArrays


@dataclass(frozen=True, eq=False)
class SummedNode(NodeData):
    node: Records  # of one NODE; a number's deviations are measured from its mean
    # [bin, sums], each column's bins in turn and its blanks last. After the sums come a numeric
    # target's greatest value and its least, negated.
    histograms: Floats

    @cached_property
    def criterion(self) -> Criterion:
        return replace(self.dataset.criterion, centre=float(self.node["mean"][0]))

    def _histogram(self, column: int) -> Floats:
        lengths = self.dataset.encoding.info["size"] + 1
        bins: Floats = self.histograms[lengths[:column].sum() :][: lengths[column]]
        return bins

    def _grouped(self, column: int, groups: NDArray[np.integer] | int, count: int) -> Floats:
        bins, width = self._histogram(column), self.criterion.width
        bins = bins[bins[:, ROWS] > 0]
        sums, groups = np.zeros((count, bins.shape[1])), np.broadcast_to(groups, len(bins))
        sums[:, width:] = -np.inf
        np.add.at(sums[:, :width], groups, bins[:, :width])
        np.maximum.at(sums[:, width:], groups, bins[:, width:])
        return sums

    def total(self) -> Floats:
        total: Floats = self._grouped(0, 0, 1)[0, : self.criterion.width]
        return total

    def lines(self, column: int) -> Floats:
        bins = self._histogram(column)
        codes = np.flatnonzero(bins[:, ROWS])
        return np.where(codes == len(bins) - 1, np.nan, codes)

    def line_sums(self, column: int, groups: NDArray[np.integer], count: int) -> Floats:
        return self._grouped(column, groups, count)[:, : self.criterion.width]

    def best_splits(self, params: GrowthParams, only: int | None = None) -> list[EncodedSplit]:
        criterion, info, leaf = self.criterion, self.dataset.encoding.info, self.leaf
        groups, members = int(info["size"].max()) + 1, int(info["size"].sum())
        info = info if only is None else info[only:][:1]
        scratch = Scratch.fitting(0, criterion.kernel_width, len(info), groups, members)
        bins = self.histograms if only is None else self._histogram(only)
        sums = criterion.kernel_sums(bins, leaf.nodes["mean"])
        kernel, limits = criterion.summed_kernel, params.limits
        if limits and only is not None:
            limits = limits._replace(directions=limits.directions[only:][:1])
        rate_sums(kernel, info, params, scratch, leaf.nodes, 0, leaf.sums[0], sums, limits)
        return dividing(scratch, only)

    @cached_property
    def leaf(self) -> TreeArrays:
        nodes = self.node.copy()
        return TreeArrays.leaf(nodes, self._describe(nodes, self._grouped(0, 0, 1)))

    def divide(self, split: EncodedSplit) -> TreeArrays:
        """The node as a tree that makes this split, and no more."""
        column, count = int(split.record["column"]), int(split.record["branches"])
        nodes = np.zeros(1 + count, NODE)
        nodes[0] = self.leaf.nodes[0]
        sums = self._describe(nodes[1:], self._grouped(column, self.branches(split, count), count))
        return TreeArrays.stump(split, nodes, np.concatenate([self.leaf.sums, sums]))

    def _describe(self, nodes: Records, sums: Floats) -> Floats:
        """Fill in `nodes`, and return their sums as the kernels keep them."""
        nodes["rows"], nodes["weight"] = sums[:, ROWS], sums[:, WEIGHT]
        self.criterion.describe(nodes, sums)
        return self.criterion.kernel_sums(sums, nodes["mean"])
