"""What was learnt, as immutable data."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, TypeGuard

import numpy as np
from numpy.typing import NDArray

from encina.model.arrays import Floats, Ints, Records, steps_of
from encina.model.diagnostics import Diagnostics, Method
from encina.model.schema import DType, Feature, Target
from encina.model.splits import Form, Split
from encina.model.statistics import NodeStats, ScoredSplit


def split_of(node: np.void, members: Ints, feature: Feature) -> Split:
    """Spell out the question that a node record asks about `feature`."""
    form = Form(node["form"])
    threshold: int | float | None = None
    if form is Form.AT_LEAST:
        threshold = float(node["threshold"])
        if feature.cuts:
            threshold = feature.cuts[int(threshold) - 1]
        elif threshold.is_integer() and (abs(threshold) <= 2**53 or feature.dtype != DType.NUMBER):
            threshold = int(threshold)
    codes = members[node["first_member"] :][: node["member_count"]]
    return Split(
        column=feature.name,
        dtype=feature.dtype,
        form=form,
        threshold=threshold,
        categories=tuple(feature.categories[code] for code in codes),
        blank_branch=int(node["blank_branch"]),
        blanks_seen=bool(node["blanks_seen"]),
        other_branch=int(node["other_branch"]),
    )


def cheapest_answers(probabilities: Floats, target: Target) -> NDArray[np.intp]:
    """The most probable class of each row, once a missed flag is given its cost."""
    if target.flag is not None and target.miss_cost != 1:
        probabilities = probabilities.copy()
        probabilities[:, target.flag] *= target.miss_cost
    answers: NDArray[np.intp] = probabilities.argmax(axis=1)
    return answers


@dataclass(frozen=True, eq=False)
class Model:
    """A tree in flat arrays. Node 0 is the root, and nodes are numbered level by level."""

    # The columns that could be asked about; `nodes["column"]` points into this.
    features: tuple[Feature, ...]
    target: Target
    nodes: Records  # of `nodes.NODE`; costs and means are in the target's own units
    members: Ints
    counts: NDArray[np.int64]  # [node, class]: training rows; no columns for a numeric target
    # [node, class]: the probabilities that it reports; [node, 1]: the number that it answers.
    estimates: Floats
    sums: Floats
    method: Method = field(default_factory=Method)
    diagnostics: Diagnostics = field(default_factory=Diagnostics)

    def split(self, node: int) -> Split | None:
        """What `node` asks; None at a leaf."""
        record = self.nodes[node]
        if not record["branches"]:
            return None
        return split_of(record, self.members, self.features[record["column"]])

    @property
    def splits(self) -> Records:
        return self.nodes

    def stats(self, node: int) -> NodeStats:
        """A node's training rows, summed, in the user's units."""
        unit = self.method.weight_scale
        if self.target.classes:
            weights = self.sums[node, 2:][: len(self.target.classes)].tolist()
            return NodeStats.of_classes(self.counts[node].tolist(), weights, unit)
        weight, mean = float(self.nodes["weight"][node]) * unit, float(self.nodes["mean"][node])
        return NodeStats(self.rows(node), weight, entropy=self.impurity(node), mean=mean)

    def scored(self, node: int) -> ScoredSplit | None:
        """What `node` asks and what that gains; None at a leaf."""
        split, groups = self.split(node), [*map(self.stats, self.children(node))]
        if split is None:
            return None
        return ScoredSplit.of(split, self.stats(node), groups, self.method.criterion)

    def children(self, node: int) -> range:
        """The node that each branch leads to."""
        record = self.nodes[node]
        return range(record["first_child"], record["first_child"] + record["branches"])

    def rows(self, node: int) -> int:
        return int(self.nodes["rows"][node])

    def impurity(self, node: int) -> float:
        """By the tree's criterion: bits, Gini impurity or variance."""
        return float(self.nodes["cost"][node] / self.nodes["weight"][node])

    def spread(self, node: int) -> float:
        """The standard deviation of a numeric target among the node's training rows."""
        return float(np.sqrt(self.impurity(node)))

    def path(self, node: int) -> list[tuple[int, int]]:
        """The (node, branch) steps from the root down to `node`."""
        steps = []
        while node:
            parent = int(self.nodes["parent"][node])
            steps.append((parent, node - int(self.nodes["first_child"][parent])))
            node = parent
        return steps[::-1]

    def branch_order(self, node: int) -> range:
        """A node's branches as people read them: yes before no, categories in order."""
        branches = range(self.nodes["branches"][node])
        return branches if self.nodes["form"][node] == Form.EACH else branches[::-1]

    def walk(self) -> Iterator[int]:
        """Every node in reading order, each before its children."""
        waiting = [0]
        while waiting:
            node = waiting.pop()
            yield node
            children = self.children(node)
            waiting.extend(children[branch] for branch in reversed(self.branch_order(node)))

    @cached_property
    def answers(self) -> NDArray[np.intp]:
        """The class that each node answers."""
        return cheapest_answers(self.estimates, self.target)

    @cached_property
    def n_leaves(self) -> int:
        return int(np.count_nonzero(self.nodes["branches"] == 0))

    @property
    def depth(self) -> int:
        return int(self.nodes["depth"][-1])

    @cached_property
    def used(self) -> tuple[int, ...]:
        """Positions in `features` of the columns that it asks about, first question first."""
        return tuple(dict.fromkeys(self.nodes["column"][self.nodes["branches"] > 0].tolist()))

    @cached_property
    def steps(self) -> Records:
        return steps_of(self.nodes)

    def takes(self, array: object) -> TypeGuard[NDArray[Any]]:
        """Whether this is a matrix of its features, which its nodes compare just as they are."""
        if type(array) is not np.ndarray or array.shape[1:] != (len(self.features),):
            return False
        return array.dtype.kind in "fiub" and self._plain_numbers

    @cached_property
    def _plain_numbers(self) -> bool:
        return all(feature.dtype is DType.NUMBER and not feature.cuts for feature in self.features)

    @cached_property
    def importances(self) -> Floats:
        """Each feature's share of all that the tree's questions gain."""
        asked = self.nodes[self.nodes["branches"] > 0]
        gains = np.bincount(
            asked["column"], asked["gain"] / (asked["gain"].max(initial=0) or 1), len(self.features)
        )
        shares: Floats = gains / (gains.sum() or 1.0)
        return shares
