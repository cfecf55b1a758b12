"""A tree as chains of "if this, then that; otherwise go on", for writing it as code.

Parsers refuse deep nesting. A chain always goes on down the branch with the most leaves, so only
smaller branches nest: never more than log2(leaves) deep, however deep the tree is.
"""

from dataclasses import dataclass
from typing import Literal

from encina.model.model import Model
from encina.model.schema import Feature, Label
from encina.model.splits import YES, Form, Split


@dataclass(frozen=True)
class Check:
    """What is true of exactly the rows that take one branch."""

    feature: Feature
    # What a value must do, if it is not blank. "any" and "none" leave only blankness to decide.
    operator: Literal[">=", "<", "in", "not in", "any", "none"]
    or_blank: bool
    threshold: int | float = 0
    categories: tuple[str, ...] = ()


def check_for(question: Split, branch: int, feature: Feature) -> Check:
    or_blank = question.blank_branch == branch
    listed = question.categories
    if question.threshold is not None:
        return Check(feature, ">=" if branch == YES else "<", or_blank, question.threshold)
    if question.form is Form.BLANK:
        return Check(feature, "none" if branch == YES else "any", or_blank)
    if question.form is Form.AMONG:
        return Check(feature, "in" if branch == YES else "not in", or_blank, categories=listed)
    if branch == question.other_branch:
        others = listed[:branch] + listed[branch + 1 :]
        return Check(feature, "not in" if others else "any", or_blank, categories=others)
    own = listed[branch : branch + 1]
    return Check(feature, "in" if own else "none", or_blank, categories=own)


class Chains:
    def __init__(self, model: Model) -> None:
        self.model = model
        self.leaves: list[int] = (model.nodes["branches"] == 0).astype(int).tolist()
        parents = model.nodes["parent"].tolist()
        for node in range(len(parents) - 1, 0, -1):
            self.leaves[parents[node]] += self.leaves[node]

    def starting_at(self, node: int) -> tuple[list[tuple[Check, int]], int]:
        """Each check with the node that passing it leads to, and the leaf for passing none."""
        model, links = self.model, []
        while question := model.split(node):
            feature = model.features[model.splits["column"][node]]
            children, order = model.children(node), model.branch_order(node)
            onward = max(reversed(order), key=lambda branch: self.leaves[children[branch]])
            links += [
                (check_for(question, branch, feature), children[branch])
                for branch in order
                if branch != onward
            ]
            node = children[onward]
        return links, node


def answer_of(model: Model, node: int) -> Label:
    """What `predict` gives at a node."""
    if model.target.numeric:
        return float(model.estimates[node, 0])
    return model.target.classes[int(model.answers[node])]


def number_of(code: str) -> int | float:
    """The number that a category of a column of codes stands for."""
    return int(code) if code.lstrip("-").isdecimal() else float(code)


def spellings_of(feature: Feature, categories: tuple[str, ...]) -> list[str]:
    """These categories, in every spelling that training saw."""
    wanted = set(categories)
    return [*categories, *(text for text, meant in feature.spellings.items() if meant in wanted)]
