"""What is typed to a `Builder`: a node's path, a question, or the target of an earlier tree."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from encina.errors import EncinaError
from encina.learn.dataset import Dataset
from encina.learn.editing import Editor
from encina.learn.memory import MemoryBackend
from encina.learn.node_data import NodeData
from encina.learn.pins import Pin, read_pin
from encina.learn.target import category_code
from encina.model.arrays import TreeArrays
from encina.model.model import Model, plain_threshold
from encina.model.schema import DType, Target
from encina.model.splits import YES, Form, Split
from encina.model.statistics import ScoredSplit
from encina.options import as_tuple
from encina.runtime.language import _, listing
from encina.table import Table
from encina.table.conditions import Expression, read_expression
from encina.views.summaries.wording import value_text, why_text

Node = Iterable[Any] | str
Threshold = float | str | None
Categories = Sequence[str | None] | None


def find_node(editor: Editor, tree: TreeArrays, path: Node) -> int:
    node = 0
    for name in as_tuple(path):
        split = editor.split_at(tree, node)
        if split is None:
            message = _("The node {path} is a leaf, so it has no branch {name}.")
            raise EncinaError(
                message, path=repr(editor.encoding.path_of(tree, node)), name=repr(name)
            )
        names = split.branch_names
        spelt = name if name is None or name in names else str(name).lower()
        if spelt not in names:
            raise EncinaError(
                _("The node {path} has no branch {name}. Use {names}."),
                path=repr(editor.encoding.path_of(tree, node)),
                name=repr(name),
                names=listing(map(repr, names[:12]), either=True),
            )
        node = tree.children(node)[names.index(spelt)]
    return node


def require_feature(dataset: Dataset, column: str) -> None:
    if column not in dataset.encoding.positions:
        reasons = {entry.column: why_text(entry.why) for entry in dataset.set_aside}
        why = reasons.get(column, _("it defines the target"))
        raise EncinaError(_("{column} cannot be asked about: {why}."), column=column, why=why)


def pin_of(
    question: str, at_least: Threshold, among: Categories, table: Table, data: NodeData
) -> Pin:
    asked = read_expression(question, table)
    require_feature(data.dataset, name := asked.column)
    if sum(part is not None for part in (asked.operator, at_least, among)) > 1:
        raise EncinaError(_("Give one condition for each question."))
    encoding = data.dataset.encoding
    feature = encoding.features[encoding.positions[name]]
    if among is not None:
        if (values := as_tuple(among)) == (None,):
            return Split(name, feature.dtype, Form.BLANK, blank_branch=YES, blanks_seen=True)
        codes = {category_code(name, feature.categories, str(value)) for value in values}
        categories = tuple(feature.categories[code] for code in sorted(codes))
        return Split(name, feature.dtype, Form.AMONG, categories=categories)
    if isinstance(at_least, int | float) and feature.dtype is DType.NUMBER:
        if not np.isfinite(float(at_least)):
            raise EncinaError(_("A threshold must be a finite number."))
        return Split(name, feature.dtype, Form.AT_LEAST, plain_threshold(at_least, feature.dtype))
    if at_least is not None:
        asked = Expression(name, ">=", str(at_least))
    return read_pin(asked, table, data)


def spelt(
    question: str | ScoredSplit | Split, at_least: Threshold, among: Categories
) -> tuple[str, Threshold, Categories]:
    """A question as the arguments that would be typed for it."""
    if isinstance(question, str):
        return question, at_least, among
    split = question.split if isinstance(question, ScoredSplit) else question
    if (threshold := split.threshold) is not None:
        plain = split.dtype is DType.NUMBER
        return split.column, threshold if plain else value_text(threshold, split.dtype), None
    if split.ordinal:
        return split.column, split.categories[0], None
    if split.form is Form.EACH:
        return split.column, None, None
    return split.column, None, [None] if split.form is Form.BLANK else [*split.categories]


def target_options(target: Target) -> dict[str, Any]:
    """The options that ask what a tree answers."""
    name, condition = target.feature.name, target.condition
    options: dict[str, Any] = {"miss_cost": target.miss_cost, "weight": target.weight}
    if target.flag is not None and target.flag_chosen:
        options["flag"] = target.classes[target.flag]
    if condition is None:
        task = "regression" if target.numeric else "classification"
        return options | {"target": name, "task": task}
    value = condition.value
    if target.feature.dtype in (DType.DATE, DType.MOMENT):
        value = value_text(value, target.feature.dtype)
    return options | {
        "target": f"{name}{condition.operator}{value}",
        "labels": target.classes[::-1],
        "words": target.words,
    }


def with_limits_of(model: Model, data: MemoryBackend) -> MemoryBackend:
    """A tree's limits are on its flagged class, so they turn round if the other is flagged."""
    old, new, options = model.target, data.dataset.criterion.target, data.dataset.options
    if old.classes != new.classes or old.watched == new.watched:
        return data
    turned = {name: -way for name, way in (options.monotonic or {}).items()}
    return replace(data, dataset=replace(data.dataset, options=replace(options, monotonic=turned)))
