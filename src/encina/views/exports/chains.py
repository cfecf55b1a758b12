"""A tree as chains of "if this, then that; otherwise go on", for writing it as code.

Parsers refuse deep nesting. A chain always goes on down the branch with the most leaves, so only
smaller branches nest: never more than log2(leaves) deep, however deep the tree is.
"""

from dataclasses import dataclass
from typing import Literal, NamedTuple

from encina.model.model import Model
from encina.model.schema import OTHER, Feature
from encina.model.splits import YES, Form, Split


@dataclass(frozen=True)
class Check:
    """What is true of exactly the rows that take one branch, or that stop."""

    feature: Feature
    # What a value must do, if it is not blank. "any" and "none" leave only blankness to decide.
    # "new word" is for the blanks that are really a word which training never saw.
    operator: Literal[">=", "<", "in", "not in", "any", "none", "new word"]
    or_blank: bool
    threshold: int | float = 0
    categories: tuple[str, ...] = ()


class Link(NamedTuple):
    check: Check
    node: int  # where passing it leads
    ends: bool  # whether the row stays there


def check_for(split: Split, branch: int, feature: Feature, blanks_stop: bool) -> Check:
    or_blank = split.blank_branch == branch and not blanks_stop
    listed = split.categories
    if split.threshold is not None:
        return Check(feature, ">=" if branch == YES else "<", or_blank, split.threshold)
    if split.form is Form.BLANK:
        return Check(feature, "none" if branch == YES else "any", or_blank)
    if split.form is Form.AMONG:
        return Check(feature, "in" if branch == YES else "not in", or_blank, categories=listed)
    if branch == split.other_branch:
        others = listed[:branch] + listed[branch + 1 :]
        return Check(feature, "not in" if others else "any", or_blank, categories=others)
    own = listed[branch : branch + 1]
    return Check(feature, "in" if own else "none", or_blank, categories=own)


class Chains:
    def __init__(self, model: Model) -> None:
        self.model = model
        self.leaves: list[int] = model.tree.is_leaf.astype(int).tolist()
        parents = model.nodes["parent"].tolist()
        for node in range(len(parents) - 1, 0, -1):
            self.leaves[parents[node]] += self.leaves[node]
        # For each node, the columns asked about above it, and whether blanks stopped at any.
        self._above: dict[int, dict[str, bool]] = {0: {}}

    def starting_at(self, node: int) -> tuple[list[Link], int]:
        """The links of a chain, and the leaf for passing none of their checks."""
        model, links = self.model, []
        while split := model.split(node):
            feature = model.features[model.splits["column"][node]]
            children, order = model.children(node), model.branch_order(node)
            above, blanks_stop = self._above[node], model.stops_blanks(node)
            if model.method.stops:
                links += [Link(c, node, True) for c in self._stops(node, split, feature)]
                above = above | {feature.name: blanks_stop or above.get(feature.name, False)}
            self._above.update(dict.fromkeys(children, above))
            onward = max(reversed(order), key=lambda branch: self.leaves[children[branch]])
            links += [
                Link(
                    check_for(split, branch, feature, blanks_stop), child, not model.children(child)
                )
                for branch in order
                if branch != onward and (child := children[branch])
            ]
            node = children[onward]
        return links, node

    def _stops(self, node: int, split: Split, feature: Feature) -> list[Check]:
        """The checks for a value that this question never saw."""
        model, above = self.model, self._above[node]
        blanks = model.stops_blanks(node) and not above.get(feature.name)
        if split.categories:
            rest = () if split.form is Form.EACH else model.others.get(node, feature.categories)
            seen = tuple(dict.fromkeys((*split.categories, *rest)))
            if feature.pooled and OTHER in seen:
                unseen = tuple(sorted(set(feature.categories).difference(seen)))
                return [Check(feature, "in" if unseen else "none", blanks, categories=unseen)] * (
                    blanks or bool(unseen)
                )
            return [Check(feature, "not in", blanks, categories=seen)]
        if blanks:
            return [Check(feature, "none", True)]
        first = feature.dtype.numeric and feature.name not in above
        return [Check(feature, "new word", False)] if first else []
