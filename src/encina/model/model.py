"""What was learnt, as immutable data."""

from bisect import bisect_right
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, fields
from functools import cached_property
from typing import Any, TypeGuard

import numpy as np
from numpy.typing import NDArray

from encina.model import pickles
from encina.model.arrays import SPLIT, STATS, EncodedSplit, Floats, Records, TreeArrays
from encina.model.diagnostics import Diagnostics, Method
from encina.model.risk import Term
from encina.model.schema import DType, Feature, Scale, Target
from encina.model.splits import Form, NodePath, Split
from encina.model.statistics import NodeStats, ScoredSplit
from encina.model.stops import stopping


def plain_threshold(threshold: int | float, dtype: DType) -> int | float:
    """A whole threshold as an integer, as splits hold it."""
    exact = abs(threshold) <= 2**53 or dtype is not DType.NUMBER
    return int(threshold) if exact and threshold % 1 == 0 else threshold


def split_of(encoded: EncodedSplit, feature: Feature) -> Split:
    """Spell out a split about `feature`."""
    record, threshold = encoded.record, None
    form = Form(record["form"])
    codes = encoded.members[record["first_member"] :][: record["member_count"]].tolist()
    ordinal, size = feature.scale is Scale.ORDINAL, len(feature.categories)
    if form is Form.AT_LEAST and ordinal:
        form, codes = Form.AMONG, [*range(int(record["threshold"]), size)]
    elif form is Form.AT_LEAST:
        threshold = plain_threshold(float(record["threshold"]), feature.dtype)
        threshold = feature.cuts[int(threshold) - 1] if feature.cuts else threshold
    top = ordinal and form is Form.AMONG and feature.unranked < codes[0] == size - len(codes)
    return Split(
        column=feature.name,
        dtype=feature.dtype,
        form=form,
        threshold=threshold,
        categories=tuple(feature.categories[code] for code in codes),
        blank_branch=int(record["blank_branch"]),
        blanks_seen=bool(record["blanks_seen"]),
        other_branch=int(record["other_branch"]),
        zoned=feature.zoned,
        ordinal=top,
    )


def encoded(split: Split, column: int, feature: Feature) -> EncodedSplit:
    """The reverse of `split_of`. Categories that `feature` lacks are left out."""
    record = np.zeros(1, SPLIT)[0]
    codes = sorted({code for code in feature.codes(split.categories) if code >= 0})
    record["column"], record["member_count"] = column, len(codes)
    for name in ("form", "branches", "blank_branch", "blanks_seen", "other_branch"):
        record[name] = getattr(split, name)
    if (threshold := split.threshold) is not None:
        record["threshold"] = bisect_right(feature.cuts, threshold) if feature.cuts else threshold
    return EncodedSplit(record, np.array(codes, np.int32))


def cheapest_answers(probabilities: Floats, target: Target) -> NDArray[np.intp]:
    """The most probable class of each row, once a missed flag is given its cost."""
    if target.flag is not None and target.miss_cost != 1:
        probabilities = probabilities.copy()
        probabilities[:, target.flag] *= target.miss_cost
    answers: NDArray[np.intp] = probabilities.argmax(axis=1)
    return answers


@dataclass(frozen=True, eq=False, repr=False)
class Model:
    """A tree in flat arrays. Node 0 is the root, and nodes are numbered level by level."""

    # The columns that could be asked about; `splits["column"]` points into this.
    features: tuple[Feature, ...]
    target: Target
    tree: TreeArrays  # its costs and means are in the target's own units
    counts: NDArray[np.int64]  # [node, class]: training rows; no columns for a numeric target
    # [node, class]: the probabilities that it reports; [node, 1]: the number that it answers.
    estimates: Floats
    method: Method = field(default_factory=Method)
    diagnostics: Diagnostics = field(default_factory=Diagnostics)
    # If it `method.stops`: the categories that training sent down each `Form.AMONG` node's `NO`.
    others: Mapping[int, tuple[str, ...]] = field(default_factory=dict)
    # The score that orders the rows of a leaf, strongest term first.
    terms: tuple[Term, ...] = ()

    def __reduce__(self) -> tuple[object, ...]:
        state = {one.name: getattr(self, one.name) for one in fields(self)}
        state["tree"] = pickles.packed(self.tree)
        return pickles.unfilled, (Model, pickles.VERSION), state

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state, tree=pickles.unpacked(*state["tree"]))

    def split(self, node: int) -> Split | None:
        """What `node` asks; None at a leaf."""
        if not self.nodes["branches"][node]:
            return None
        return split_of(self.tree.split(node), self.features[self.splits["column"][node]])

    @property
    def splits(self) -> Records:
        return self.tree.splits

    @property
    def nodes(self) -> Records:
        return self.tree.nodes

    def stats(self, node: int) -> NodeStats:
        """A node's training rows, summed, in the user's units."""
        unit = self.method.weight_scale
        if self.target.classes:
            weights = self.tree.sums[node, STATS:][: len(self.target.classes)].tolist()
            return NodeStats.of_classes(self.counts[node].tolist(), weights, unit)
        weight, mean = float(self.nodes["weight"][node]) * unit, float(self.nodes["mean"][node])
        impurity, spread = self.impurity(node), float(self.nodes["spread"][node])
        return NodeStats(self.rows(node), weight, entropy=impurity, mean=mean, spread=spread)

    def scored(self, node: int) -> ScoredSplit | None:
        """What `node` asks and what that gains; None at a leaf."""
        split, groups = self.split(node), [*map(self.stats, self.children(node))]
        if split is None:
            return None
        return ScoredSplit.of(split, self.stats(node), groups, self.method.criterion)

    def children(self, node: int) -> range:
        """The node that each branch leads to."""
        return self.tree.children(node)

    def rows(self, node: int) -> int:
        return int(self.nodes["rows"][node])

    def impurity(self, node: int) -> float:
        """By the tree's criterion: bits, Gini impurity, variance and so on."""
        return float(self.nodes["cost"][node] / self.nodes["weight"][node])

    def spread(self, node: int) -> float:
        return float(self.spreads[node])

    @cached_property
    def spreads(self) -> Floats:
        """At each node, a number's standard deviation; or its mean distance from the median."""
        nodes = self.nodes
        return np.where(nodes["spread"], nodes["spread"], np.sqrt(nodes["cost"] / nodes["weight"]))

    def path(self, node: int) -> list[tuple[int, int]]:
        """The (node, branch) steps from the root down to `node`."""
        return self.tree.path(node)

    def node_path(self, node: int) -> NodePath:
        """The names of the branches from the root down to `node`."""
        splits = ((self.split(parent), branch) for parent, branch in self.path(node))
        return tuple(split.branch_names[branch] for split, branch in splits if split)

    def branch_order(self, node: int) -> range:
        """A node's branches as people read them: yes before no, categories in order."""
        branches = range(self.nodes["branches"][node])
        return branches if self.splits["form"][node] == Form.EACH else branches[::-1]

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
    def evened(self) -> frozenset[int]:
        """The nodes whose estimate was moved to keep a monotonic limit."""
        return frozenset(self.diagnostics.evened)

    @cached_property
    def n_leaves(self) -> int:
        return self.tree.n_leaves

    @property
    def depth(self) -> int:
        return int(self.nodes["depth"][-1])

    @cached_property
    def used(self) -> tuple[int, ...]:
        """Positions in `features` of the columns that it asks about, first question first."""
        return tuple(dict.fromkeys(self.splits["column"][self.nodes["branches"] > 0].tolist()))

    @cached_property
    def steps(self) -> Records:
        return self.tree.steps()

    @cached_property
    def checked(self) -> TreeArrays:
        """For routing: the tree in which a row stops at a question that never saw its value."""
        codes = {}
        for node, names in self.others.items():
            found = self.features[self.splits["column"][node]].codes(names)
            codes[node] = [code for code in found if code >= 0]
        return stopping(self.tree, codes)

    def stops_blanks(self, node: int) -> bool:
        return self.method.stops and not self.splits["blanks_seen"][node]

    def unseen_categories(self, node: int) -> tuple[str, ...]:
        """Those that stop at `node`, though training had them and they can get that far."""
        split = self.split(node)
        if not (self.method.stops and split and split.categories):
            return ()
        arriving = self.features[self.splits["column"][node]].categories
        for parent, branch in self.path(node):
            if (above := self.split(parent)) and above.categories and above.column == split.column:
                sides = (self.others.get(parent, arriving), above.categories)
                each = above.form is Form.EACH
                arriving = above.categories[branch : branch + 1] if each else sides[branch]
        seen = {*split.categories, *self.others.get(node, ())}
        return tuple(name for name in arriving if name not in seen)

    def takes(self, array: object) -> TypeGuard[NDArray[Any]]:
        """Whether this is a matrix of its features, which its nodes compare just as they are."""
        if type(array) is not np.ndarray or array.shape[1:] != (len(self.features),):
            return False
        if array.dtype == np.float32 and any(feature.decimal32 for feature in self.features):
            return False
        return array.dtype.kind in "fiub" and self._plain_numbers

    @cached_property
    def _plain_numbers(self) -> bool:
        return all(feature.dtype is DType.NUMBER and not feature.cuts for feature in self.features)

    @cached_property
    def importances(self) -> Floats:
        """Each feature's share of all that the tree's questions gain."""
        asked = self.splits[self.nodes["branches"] > 0]
        gains = np.bincount(
            asked["column"], asked["gain"] / (asked["gain"].max(initial=0) or 1), len(self.features)
        )
        shares: Floats = gains / (gains.sum() or 1.0)
        return shares
