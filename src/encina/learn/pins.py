"""Splits that the user chooses, such as `weather`, `temp_c>=12` or `weather=sunny`."""

from collections.abc import Mapping
from dataclasses import replace

import numpy as np

from encina.errors import EncinaError, Option
from encina.kernels.arrays import FEW_VALUES
from encina.kernels.search.thresholds import threshold_between
from encina.learn.criteria import Criterion
from encina.learn.dataset import Dataset
from encina.learn.node_data import NodeData
from encina.learn.target import category_code, unordered
from encina.model.arrays import PINNED_COLUMN, ROWS, WEIGHT, EncodedSplit, Floats
from encina.model.model import plain_threshold
from encina.model.schema import Scale
from encina.model.splits import NO, YES, Form, NodePath, Split
from encina.model.statistics import ScoredSplit
from encina.runtime.language import _
from encina.table import Table, scales
from encina.table.conditions import Expression, categories_in

# A whole split; or a column's name, which stands for its best threshold or a branch per category.
Pin = Split | str
# A pin takes effect only if every node above it is pinned too. Pruning never removes one.
Pins = Mapping[NodePath, Pin]


def read_pin(expression: Expression, table: Table, node: NodeData) -> Pin:
    """`table` is only for reading the expression's value."""
    encoding, name, operator = node.dataset.encoding, expression.column, expression.operator
    if name not in encoding.positions:
        raise EncinaError(_("{column} has too many categories to ask about."), column=name)
    if operator is None:
        return name
    feature = encoding.features[encoding.positions[name]]
    if feature.dtype.numeric and operator in ("=", "!="):
        message = _("{column} is ordered, so ask with >=, or take it as codes with {fix}.")
        raise EncinaError(message, column=name, fix=Option("categorical", [name]))
    if not feature.dtype.numeric and operator not in ("=", "!="):
        if not feature.scale.ordered:
            raise unordered(name, feature.categories, operator)
        ranked = feature.categories[feature.unranked :]
        lowest = ranked.index(scales.level(ranked, name, expression.value, operator))
        if not (top := ranked[lowest + (operator in (">", "<=")) :]):
            raise cannot_divide(name)
        return Split(name, feature.dtype, Form.AMONG, categories=top, ordinal=True)
    value = table.parse(name, expression.value) if feature.dtype.numeric else expression.value
    if isinstance(value, str):
        known = feature.categories
        codes = {category_code(name, known, c) for c in categories_in(value, name, known, table)}
        return Split(
            name, feature.dtype, Form.AMONG, categories=tuple(known[c] for c in sorted(codes))
        )
    if operator in (">", "<="):
        value = _just_above(value, node, encoding.positions[name])
    return Split(name, feature.dtype, Form.AT_LEAST, plain_threshold(value, feature.dtype))


def _just_above(value: int | float, node: NodeData, column: int) -> int | float:
    """The threshold that says `> value` with `>=`."""
    encoding = node.dataset.encoding
    values = encoding.levels[column] if column in encoding.levels else node.lines(column)
    if values.dtype == np.int64:
        return int(value // 1) + 1
    above = float(values[values > value].min(initial=np.inf))
    above = min(above, max(value + 1, np.nextafter(value, above)))
    return threshold_between(float(value), above, int(encoding.info["style"][column]))


def resolve(pin: Pin, node: NodeData) -> EncodedSplit | None:
    """The pin's split on these rows; None if it names a column that cannot divide them."""
    dataset = node.dataset
    if isinstance(pin, str) and (each := _each_level(pin, node)):
        pin = each
    if isinstance(pin, str):
        column = dataset.encoding.positions[pin]
        params = dataset.params(penalized=False)._replace(multiway=True, min_leaf=1)
        found = node.best_splits(params, column)
        if found and found[0].record["choices"] == 2 and not dataset.options.multiway:
            found = node.best_splits(params._replace(multiway=False), column)
        if not found:
            return None
        found[0].record["pinned"] = PINNED_COLUMN
        return found[0]
    _check_order(pin, dataset)
    if pin.form in (Form.AT_LEAST, Form.AMONG):
        # A third branch collects the blanks.
        sums = node.branch_sums(dataset.encoding.encode(replace(pin, blank_branch=2)), 3)
        pin = place_blanks(pin, node.criterion, *sums).split
    return dataset.encoding.encode(pin)


def _check_order(split: Split, dataset: Dataset) -> None:
    """A limited scale may be cut in two, or set apart from what is off it, but not regrouped."""
    column = dataset.encoding.positions[split.column]
    if split.ordinal or not split.categories or not dataset.directions[column]:
        return
    feature = dataset.encoding.features[column]
    ranked = set(feature.categories[feature.unranked :])
    if split.form is Form.EACH or not ranked.issubset(split.categories):
        message = _("{column} has a monotonic limit, so ask about it with >=.")
        raise EncinaError(message, column=split.column)


def _each_level(name: str, node: NodeData) -> Split | None:
    """A branch for each category of an ordinal column, whose own search is for a threshold."""
    column = node.dataset.encoding.positions[name]
    feature = node.dataset.encoding.features[column]
    limited = node.dataset.directions[column]
    if feature.scale is not Scale.ORDINAL or len(feature.categories) > FEW_VALUES or limited:
        return None
    codes, groups = np.unique(node.lines(column), return_inverse=True)
    names = tuple(feature.categories[int(code)] for code in codes if code == code)
    if len(names) < 3:
        return None
    largest = int(node.line_sums(column, groups, len(codes))[:, ROWS].argmax())
    blanks = len(names) < len(codes)
    return Split(
        name,
        feature.dtype,
        Form.EACH,
        None,
        names,
        len(names) if blanks else largest,
        blanks,
        largest,
    )


def place_blanks(
    split: Split, criterion: Criterion, no: Floats, yes: Floats, blanks: Floats, fewest: int = 0
) -> ScoredSplit:
    """Score a yes/no split with its blanks on the side where they gain most.

    A side that leaves `fewest` rows on each branch comes first.
    """
    if not blanks[ROWS]:
        larger = YES if yes[ROWS] >= no[ROWS] + (split.threshold is None) else NO
        split = replace(split, blank_branch=larger, blanks_seen=False)
        return criterion.score(split, np.array([no, yes]))
    ways = {NO: [no + blanks, yes], YES: [no, yes + blanks]}
    scores = [
        criterion.score(replace(split, blank_branch=side, blanks_seen=True), np.array(branches))
        for side, branches in ways.items()
    ]
    return max(
        scores,
        key=lambda one: (
            one.fewest_rows >= fewest,
            one.score if criterion.name == "gini" else one.gain,
        ),
    )


def pinned_split(pin: Pin | None, node: NodeData) -> EncodedSplit | None:
    """The pin's split, if it leaves enough rows on each branch."""
    split = None if pin is None else resolve(pin, node)
    if split is None:
        return None
    sums, dataset = node.branch_sums(split), node.dataset
    heavy = sums[:, WEIGHT].min() >= dataset.min_weight * (1 - 1e-12)
    return split if heavy and sums[:, ROWS].min() >= dataset.options.min_samples_leaf else None


def check_pin(pin: Pin, node: NodeData) -> None:
    """Refuse a pin that growth would have to pass over at this node."""
    split, options = pinned_split(pin, node), node.dataset.options
    limited = isinstance(pin, str) and (options.monotonic or {}).get(pin)
    if split is None and limited:
        message = _(
            "No question about {column} divides these rows the way that {limit} asks. "
            "Give a threshold to ask it anyway."
        )
        raise EncinaError(message, column=pin, limit=Option("monotonic"))
    if split is None and (options.min_samples_leaf > 1 or options.min_weight_fraction_leaf):
        message = _("That question leaves fewer rows on a branch than {limit} allows.")
        name = "min_samples_leaf" if options.min_samples_leaf > 1 else "min_weight_fraction_leaf"
        raise EncinaError(message, limit=Option(name))
    if split is None:
        raise cannot_divide(pin if isinstance(pin, str) else pin.column)
    if split.record["branches"] > (options.max_leaf_nodes or np.inf):
        message = _("That question has more branches than {limit} allows.")
        raise EncinaError(message, limit=Option("max_leaf_nodes"))


def cannot_divide(column: str) -> EncinaError:
    message = _("That question about {column} leaves every row on the same side. Try another.")
    return EncinaError(message, column=column)
