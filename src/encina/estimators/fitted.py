"""An estimator's `tree_`: an `encina.Tree` that also has scikit-learn's arrays."""

from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import sparse
from sklearn.tree._tree import TREE_LEAF, TREE_UNDEFINED

from encina import conversion
from encina.errors import EncinaError, Option, as_keyword, options_worded_by
from encina.estimators.inputs import by_position
from encina.model.arrays import Floats
from encina.model.model import Model
from encina.predict import routing
from encina.runtime.language import _
from encina.tree import Tree

Positions = NDArray[np.intp]


def _for_estimators(option: Option) -> str:
    """What to type instead of those keywords of `grow` that the estimators lack."""
    if option.name == "task":
        return "TreeRegressor" if option.value == "regression" else "TreeClassifier"
    if option.name == "ignore":
        return f"X.drop(columns={option.value!r})"
    return as_keyword(option)


class FittedTree(Tree):
    """Nodes are numbered as in `apply`, and columns as in `X`, whose `names` it keeps.

    The arrays cover all of its `outputs`. As an `encina.Tree` it is the first.
    """

    def __init__(self, model: Model, names: tuple[str, ...], *others: Model) -> None:
        super().__init__(model)
        self.names, self.outputs = names, (model, *others)

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (self.model, self.names, *self.outputs[1:])

    def __str__(self) -> str:
        with options_worded_by(_for_estimators):
            return super().__str__()

    def _named(self, table: Any) -> Any:
        """A matrix has all the columns of `X`, also those that were set aside."""
        matrix = isinstance(table, np.ndarray) or sparse.issparse(table)
        if matrix and table.shape[1:] == (self.n_features,):
            return by_position(table, self.names)
        return super()._named(table)

    def decision_path(self, table: Any, **reading: Any) -> Any:
        """A sparse matrix with a one for each node that each row passes through."""
        return path_matrix(self.model, self.apply(table, **reading))

    @property
    def node_count(self) -> int:
        return len(self.model.nodes)

    capacity = node_count

    @property
    def max_depth(self) -> int:
        return self.depth

    @property
    def n_features(self) -> int:
        return len(self.names)

    @property
    def n_outputs(self) -> int:
        return len(self.outputs)

    @property
    def max_n_classes(self) -> int:
        return int(self.value.shape[2])

    @property
    def n_classes(self) -> Positions:
        return conversion.class_counts(self.outputs)

    @cached_property
    def value(self) -> Floats:
        return _frozen(conversion.node_values(self.outputs))

    @cached_property
    def impurity(self) -> Floats:
        return _frozen(conversion.impurities(self.outputs))

    @cached_property
    def n_node_samples(self) -> Positions:
        return _frozen(self.model.nodes["rows"].astype(np.intp))

    @cached_property
    def weighted_n_node_samples(self) -> Floats:
        return _frozen(self.model.nodes["weight"] * self.model.method.weight_scale)

    @cached_property
    def feature(self) -> Positions:
        positions = {name: at for at, name in enumerate(self.names)}
        places = np.array([*(positions[one.name] for one in self.model.features), 0], np.intp)
        return self._at_splits(places[self.model.splits["column"]], TREE_UNDEFINED)

    @cached_property
    def children_left(self) -> Positions:
        return self._at_splits(self.model.nodes["first_child"] + self._left, TREE_LEAF)

    @cached_property
    def children_right(self) -> Positions:
        return self._at_splits(self.model.nodes["first_child"] + 1 - self._left, TREE_LEAF)

    @cached_property
    def missing_go_to_left(self) -> NDArray[np.uint8]:
        left = self.model.splits["blank_branch"] == self._left
        return self._at_splits(left.astype(np.uint8), 0)

    @cached_property
    def threshold(self) -> Floats:
        """A row goes left if its value is at most this."""
        thresholds = conversion.upper_limits(self.model, np.float64)
        if len(unfit := np.flatnonzero(np.isnan(thresholds) & ~self.model.tree.is_leaf)):
            raise self._no_arrays(int(unfit[0]))
        return self._at_splits(thresholds, TREE_UNDEFINED)

    @cached_property
    def _left(self) -> Positions:
        if len(wide := np.flatnonzero(self.model.nodes["branches"] > 2)):
            raise self._no_arrays(int(wide[0]))
        return conversion.left_branches(self.model)

    def _at_splits(self, values: NDArray[Any], at_leaves: int) -> NDArray[Any]:
        return _frozen(np.where(self.model.tree.is_leaf, at_leaves, values))

    def _no_arrays(self, node: int) -> EncinaError:
        message = _(
            "scikit-learn's arrays hold only thresholds, and the question about {column} is not "
            'one. Draw this tree with tree_.export("svg"), or convert it with to_sklearn().'
        )
        column = self.model.features[self.model.splits["column"][node]].name
        return EncinaError(message, column=column)


def path_matrix(model: Model, ends: NDArray[Any], n_jobs: int | None = None) -> Any:
    parts = routing.paths(model, ends, n_jobs)
    return sparse.csr_matrix(parts, shape=(len(ends), len(model.nodes)))


def _frozen(array: NDArray[Any]) -> NDArray[Any]:
    """Writing to scikit-learn's arrays edits its tree. Here that must fail, not do nothing."""
    array.setflags(write=False)
    return array
