"""How the features stand in the kernels, and the one place that converts thresholds."""

import math
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from encina.errors import EncinaError
from encina.kernels.arrays import CLOCK, COLUMN, FEW_VALUES, MIDDLE, WHOLE
from encina.kernels.search.thresholds import threshold_between
from encina.model.arrays import PINNED, EncodedSplit, Records, TreeArrays, copied
from encina.model.model import encoded, plain_threshold, split_of
from encina.model.schema import DType, Feature, Scale
from encina.model.splits import Form, NodePath, Split
from encina.runtime.language import _

STYLES = {DType.DATE: MIDDLE} | dict.fromkeys((DType.MOMENT, DType.TIME, DType.DURATION), CLOCK)


def numeric_info(columns: int) -> Records:
    info = np.zeros(columns, COLUMN)
    info["style"] = WHOLE
    return info


@dataclass(frozen=True, eq=False)
class Encoding:
    features: Sequence[Feature]
    info: Records  # of COLUMN
    # The columns whose values stand as positions in these ascending levels: integers too wide for
    # float64, and on a cluster every ordered column.
    levels: Mapping[int, NDArray[Any]] = field(default_factory=dict)
    binned: Collection[int] = ()  # those whose levels are the starts of bins, not single values

    @cached_property
    def positions(self) -> dict[str, int]:
        return {feature.name: position for position, feature in enumerate(self.features)}

    def encode(self, split: Split) -> EncodedSplit:
        """A split that the user chose."""
        position = self.positions[split.column]
        feature = self.features[position]
        result = encoded(split, position, feature)
        record, threshold = result.record, split.threshold
        record["pinned"], record["choices"] = PINNED, split.branches
        if split.ordinal:
            record["form"], record["threshold"] = Form.AT_LEAST, result.members[0]
            record["member_count"] = 0
        elif (
            feature.scale is Scale.ORDINAL
            and split.categories
            and len(feature.categories) > FEW_VALUES
        ):
            raise EncinaError(
                _("{column} has a long scale, so ask about it with >=."), column=feature.name
            )
        if threshold is not None and (levels := self.levels.get(position)) is not None:
            if levels.dtype == np.int64:
                threshold = math.ceil(min(max(threshold, -(2**63)), 2**63 - 1))
            record["threshold"] = np.count_nonzero(levels < threshold)
            record["given"] = np.array(threshold, levels.dtype).view(np.int64)
        return result

    def decode(self, split: EncodedSplit) -> Split:
        position = int(split.record["column"])
        decoded = split_of(split, self.features[position])
        if position in self.levels and decoded.threshold is not None:
            return replace(decoded, threshold=self._threshold(split.record))
        return decoded

    def path_of(self, tree: TreeArrays, node: int) -> NodePath:
        steps = tree.path(node)
        return tuple(self.decode(tree.split(at)).branch_names[branch] for at, branch in steps)

    def _threshold(self, record: np.void) -> int | float:
        """The value that a threshold between two levels stands for."""
        position, low, high = (int(record[name]) for name in ("column", "below", "above"))
        levels = self.levels[position]
        below, above = levels[low].item(), levels[high].item()
        if record["pinned"] == PINNED:
            threshold = record["given"].view(levels.dtype).item()
        elif position in self.binned:
            threshold = levels[(low + high + 1) // 2].item()
        elif levels.dtype == np.int64:
            threshold = int(threshold_between(float(below), float(above), WHOLE))
            threshold = threshold if below < threshold <= above else (below + above + 1) // 2
        else:
            threshold = threshold_between(below, above, int(self.info["style"][position]))
        return plain_threshold(threshold, self.features[position].dtype)

    def thresholds(self, splits: Records, position: int) -> tuple[NDArray[np.intp], NDArray[Any]]:
        """The nodes with a threshold on a column of levels, and the values that those stand for."""
        nodes = np.flatnonzero((splits["column"] == position) & (splits["form"] == Form.AT_LEAST))
        gaps = splits[["below", "above", "given", "pinned"]][nodes].tolist()
        known = {
            gap: self._threshold(splits[at])
            for gap, at in dict(zip(gaps, nodes, strict=True)).items()
        }
        return nodes, np.array([known[gap] for gap in gaps], self.levels[position].dtype)

    def in_values(
        self, tree: TreeArrays, features: Sequence[Feature]
    ) -> tuple[TreeArrays, tuple[Feature, ...]]:
        """The tree that compares values instead of levels, and features to match."""
        if not self.levels:
            return tree, tuple(features)
        features, splits = list(features), copied(tree.splits)
        for position, levels in self.levels.items():
            nodes, thresholds = self.thresholds(splits, position)
            if levels.dtype == np.int64:
                cuts, places = np.unique(thresholds, return_inverse=True)
                features[position] = features[position].replace(cuts=tuple(cuts.tolist()))
                thresholds = places + 1
            splits["threshold"][nodes] = thresholds
        return tree.with_splits(splits), tuple(features)

    def in_categories(self, tree: TreeArrays) -> tuple[TreeArrays, dict[int, range]]:
        """Make each threshold on an ordinal feature list the categories that reach it.

        Also returns for each of those nodes the categories that do not reach it.
        """
        ordinal = [at for at, feature in enumerate(self.features) if feature.scale is Scale.ORDINAL]
        if not ordinal:
            return tree, {}
        splits = copied(tree.splits)
        asking = np.isin(splits["column"], ordinal) & (splits["form"] == Form.AT_LEAST)
        nodes = np.flatnonzero(asking)
        sizes = np.array([len(feature.categories) for feature in self.features])
        lowest = splits["threshold"][nodes].astype(np.intp)
        counts = sizes[splits["column"][nodes]] - lowest
        starts = counts.cumsum() - counts
        listed = np.arange(counts.sum()) + (lowest - starts).repeat(counts)
        splits["form"][nodes], splits["threshold"][nodes] = Form.AMONG, 0
        splits["first_member"][nodes] = len(tree.members) + starts
        splits["member_count"][nodes] = counts
        members = np.concatenate([tree.members, listed], dtype=np.int32)
        below = dict(zip(nodes.tolist(), map(range, lowest.tolist()), strict=True))
        return TreeArrays.of(tree.nodes, splits, members, tree.sums), below
