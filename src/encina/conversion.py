"""A model in scikit-learn's terms: its arrays, and a fitted tree that gives the same answers."""

from collections import deque
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray
from sklearn.base import BaseEstimator, TransformerMixin
from sklearn.pipeline import Pipeline
from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor, _tree

from encina import table as tables
from encina.errors import EncinaError, Option
from encina.kernels.routing import find_branches
from encina.model.arrays import Floats
from encina.model.model import Model
from encina.model.schema import DType, Feature
from encina.model.splits import NO, YES, Form
from encina.model.stops import STOP
from encina.predict.routing import value_reader
from encina.predict.words import strange_words
from encina.runtime.language import _
from encina.views.summaries.wording import statement


def node_values(outputs: Sequence[Model]) -> Floats:
    """[node, output, class]. The models have the same nodes and splits."""
    values = np.zeros((len(outputs[0].nodes), len(outputs), class_counts(outputs).max()))
    for at, model in enumerate(outputs):
        values[:, at, : model.estimates.shape[1]] = model.estimates
    return values


def class_counts(outputs: Sequence[Model]) -> NDArray[np.intp]:
    """A number counts as one class."""
    return np.array([model.estimates.shape[1] for model in outputs], np.intp)


def impurities(outputs: Sequence[Model]) -> Floats:
    each = [model.nodes["cost"] / model.nodes["weight"] for model in outputs]
    return np.asarray(np.mean(each, axis=0))


def left_branches(model: Model) -> NDArray[np.intp]:
    """Each node's branch for the lower values: `NO`, unless it asks "is it false?"."""
    left = np.full(len(model.nodes), NO, np.intp)
    for node in np.flatnonzero(_asks_about(model, _is_boolean) & ~model.tree.is_leaf).tolist():
        if (split := model.split(node)) and split.form is Form.AMONG:
            left[node] = YES if split.categories == ("false",) else NO
    return left


def upper_limits(model: Model, precision: type[np.floating[Any]]) -> Floats:
    """The most that goes left at each node, as scikit-learn asks `<=` where we ask `>=`.

    It is NaN where no threshold can ask the question.
    """
    splits = model.splits
    with np.errstate(over="ignore"):
        limits = np.nextafter(splits["threshold"].astype(precision), precision(-np.inf))
        # Tools round what they draw, and `x <= 1.0` would misstate a question about zeros and ones.
        whole = _asks_about(model, _is_whole) & (splits["threshold"] == splits["threshold"].round())
        drawn = np.minimum(limits, (splits["threshold"] - 0.01).astype(precision))
    numbers, booleans = _asks_about(model, _is_number), _asks_about(model, _is_boolean)
    parted = splits["member_count"] == np.where(splits["form"] == Form.EACH, 2, 1)
    cases = [splits["form"] == Form.BLANK, numbers & whole, numbers, booleans & parted]
    return np.select(cases, [np.inf, drawn, limits, 0.5], np.nan).astype(np.float64)


def _asks_about(model: Model, test: Callable[[Feature], bool]) -> NDArray[np.bool_]:
    passed: NDArray[np.bool_] = np.array([*map(test, model.features), False])
    return passed.take(model.splits["column"])


def _is_number(feature: Feature) -> bool:
    return feature.dtype is DType.NUMBER and not feature.cuts


def _is_whole(feature: Feature) -> bool:
    ends = (feature.low, feature.high)
    return not feature.fractions and all(end is not None and end % 1 == 0 for end in ends)


def _is_boolean(feature: Feature) -> bool:
    """Only with both values seen: otherwise a threshold could not say where the other goes."""
    return feature.dtype is DType.BOOLEAN and feature.categories == ("false", "true")


class _Input(NamedTuple):
    """A column that scikit-learn's tree sees: a feature's own numbers, or the branch at a node."""

    feature: int
    node: int | None = None


class _Test(NamedTuple):
    """A row goes left if its value is at most `threshold`."""

    column: int
    threshold: float
    blanks_left: bool


class SplitEncoder(TransformerMixin, BaseEstimator):  # type: ignore[misc]
    """Reads a table as Encina does. A question that is no plain threshold becomes a column.

    That column holds the number of the row's branch, or NaN if the row stops at the question.
    """

    def __init__(self, model: Model, names: tuple[str, ...], inputs: tuple[_Input, ...]) -> None:
        self.model, self.names, self.inputs = model, names, inputs

    def __sklearn_is_fitted__(self) -> bool:
        return True

    def fit(self, X: Any, y: Any = None) -> Self:
        return self

    def transform(self, X: Any) -> Floats:
        model, names = self.model, self.names
        table = tables.read(dict(zip(names, X.T, strict=True)) if isinstance(X, np.ndarray) else X)
        tree, strange = (
            model.checked if model.method.stops else model.tree,
            strange_words(model, table),
        )
        out, branches = np.empty((len(self.inputs), table.rows)), np.empty(table.rows, np.int32)
        for (at, node), line in zip(self.inputs, out, strict=True):
            feature = model.features[at]
            line[:] = value_reader(feature, table.column_like(feature))(slice(None))
            if node is not None:
                find_branches(tree.splits, node, tree.members, line, branches)
                line[:] = np.where(branches == STOP, np.nan, branches)
            for rows in (rows for column, rows in strange if column == at):
                line[rows] = np.nan
        return out.T

    def get_feature_names_out(self, input_features: Any = None) -> NDArray[Any]:
        def name(at: int, node: int | None) -> str:
            split = None if node is None else self.model.split(node)
            return statement(split) if split else self.model.features[at].name

        return np.array([name(*column) for column in self.inputs], object)


def to_sklearn(outputs: Sequence[Model], names: Sequence[str] = (), classes: Any = None) -> Any:
    """A bare tree if float32 can compare every feature; otherwise a pipeline.

    `names` are the columns that it will be given, if not just the features. `classes` are the
    caller's own labels.
    """
    if any(
        one.target.classes and (one.answers != one.estimates.argmax(1)).any() for one in outputs
    ):
        message = _(
            "scikit-learn's trees always answer the likeliest class, and this one does not. "
            "Grow it without {option}."
        )
        raise EncinaError(message, option=Option("miss_cost"))
    model = outputs[0]
    converted = _converted(outputs, tuple(names or (feature.name for feature in model.features)))
    if model.target.classes:
        fitted = converted[-1] if isinstance(converted, Pipeline) else converted
        fitted.classes_ = np.array(model.target.classes) if classes is None else classes
        fitted.n_classes_ = class_counts(outputs)[slice(None) if len(outputs) > 1 else 0]
    return converted


def _converted(outputs: Sequence[Model], names: tuple[str, ...]) -> Any:
    model = outputs[0]
    asking = np.flatnonzero(~model.tree.is_leaf).tolist()
    columns = model.splits["column"].tolist()
    plain = [_is_number(feature) or _is_boolean(feature) for feature in model.features]
    unfit = np.isnan(upper_limits(model, np.float32)) | (model.nodes["branches"] > 2)
    for node in asking:
        threshold = float(model.splits["threshold"][node])
        plain[columns[node]] &= not unfit[node] and _fits_float32(threshold)
    if all(plain) and len(plain) == len(names):
        # Guarding every node against blanks would double a tree whose table never had one.
        guarded = {
            at for at in asking if model.stops_blanks(at) and model.features[columns[at]].blanks
        }
        inputs = [_Input(at) for at in range(len(plain))]
        fitted = _fitted(outputs, inputs, {at: columns[at] for at in asking}, guarded)
        if names != tuple(f"x{at}" for at in range(len(names))):
            fitted.feature_names_in_ = np.array(names, object)
        return fitted

    def input_at(node: int) -> _Input:
        at = columns[node]
        # Where training had blanks, a blank and a new word part ways, so one NaN cannot serve.
        own = plain[at] and not (model.method.stops and model.features[at].blanks)
        return _Input(at, None if own else node)

    # A tree of one leaf still needs a column to count rows by.
    inputs = list(dict.fromkeys(map(input_at, asking))) or [_Input(0)]
    places = {column: place for place, column in enumerate(inputs)}
    guarded = set(asking) if model.method.stops else set()
    fitted = _fitted(outputs, inputs, {at: places[input_at(at)] for at in asking}, guarded)
    return Pipeline([("encoder", SplitEncoder(model, names, tuple(inputs))), ("tree", fitted)])


def _fits_float32(threshold: float) -> bool:
    """A threshold has the fewest digits that its gap allows, so few digits mean a wide gap."""
    return abs(threshold) < 2**24 and float(str(np.float32(threshold))) == threshold


def _fitted(
    outputs: Sequence[Model], inputs: list[_Input], places: dict[int, int], guarded: set[int]
) -> Any:
    """`places` has each asking node's position in `inputs`. Blanks stop at the `guarded` nodes."""
    model = outputs[0]
    nodes, weights = model.nodes, model.nodes["weight"] * model.method.weight_scale
    records, sources, deepest = list[tuple[Any, ...]](), list[int](), 0
    limits, lefts, impurity = (
        upper_limits(model, np.float32),
        left_branches(model),
        impurities(outputs),
    )
    # Each of scikit-learn's nodes is one of ours, with the branches still to be told apart. With
    # `STOP` alone it is the leaf of the rows that stop there.
    waiting = deque([(0, _branches(model, 0, guarded), 0)])
    while waiting:
        node, branches, depth = waiting.popleft()
        if len(branches) == 1 and branches != [STOP]:
            node = model.children(node)[branches[0]]
            branches = _branches(model, node, guarded)
        below = [model.children(node)[branch] for branch in branches if branch != STOP]
        covered = below if branches else [node]
        # Tools divide by a node's weight, so the leaf of stopped rows gets a trace.
        sums = nodes["rows"][covered].sum(), weights[covered].sum() or 1e-12 * weights[node]
        left, right, test = (
            _tree.TREE_LEAF,
            _tree.TREE_LEAF,
            _Test(_tree.TREE_UNDEFINED, -2.0, False),
        )
        if len(branches) > 1:
            place = places[node]
            if STOP in branches:
                test = _Test(place, np.inf, blanks_left=False)
            elif inputs[place].node is not None:
                test = _Test(place, branches[len(branches) // 2] - 0.5, blanks_left=False)
            else:
                branches = [lefts[node], 1 - lefts[node]]
                test = _Test(place, limits[node], model.splits["blank_branch"][node] == branches[0])
            left = len(records) + len(waiting) + 1
            right, half = left + 1, len(below) if STOP in branches else len(below) // 2
            waiting += [(node, part, depth + 1) for part in (branches[:half], branches[half:])]
        records.append((left, right, *test, impurity[node], *sums))
        sources.append(node)
        deepest = max(deepest, depth)
    return _estimator(outputs, len(inputs), records, node_values(outputs)[sources], deepest)


def _branches(model: Model, node: int, guarded: set[int]) -> list[int]:
    return [*range(model.nodes["branches"][node]), *[STOP] * (node in guarded)]


_FIELDS = (
    *("left_child", "right_child", "feature", "threshold", "missing_go_to_left"),
    *("impurity", "n_node_samples", "weighted_n_node_samples"),
)


def _estimator(
    outputs: Sequence[Model],
    features: int,
    records: list[tuple[Any, ...]],
    values: Floats,
    depth: int,
) -> Any:
    model = outputs[0]
    # A stump fitted to two rows has every attribute and node field that this release expects.
    kind = DecisionTreeClassifier if model.target.classes else DecisionTreeRegressor
    fitted = kind().fit(np.arange(2).repeat(features).reshape(2, -1), [0, 1])
    rebuild, (_features, _classes, _outputs, *rest), state = fitted.tree_.__reduce__()
    nodes = state["nodes"][[int(record[0] == _tree.TREE_LEAF) for record in records]]
    for name, column in zip(_FIELDS, zip(*records, strict=True), strict=True):
        nodes[name] = column
    fitted.tree_ = rebuild(features, class_counts(outputs), len(outputs), *rest)
    state |= {"max_depth": depth, "node_count": len(nodes), "nodes": nodes}
    fitted.tree_.__setstate__(state | {"values": values})
    name = model.method.criterion
    fitted.criterion = {"gain_ratio": "entropy", "variance": "squared_error"}.get(name, name)
    fitted.n_outputs_ = len(outputs)
    return fitted
