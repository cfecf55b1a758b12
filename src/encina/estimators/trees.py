"""`TreeClassifier` and `TreeRegressor`."""

import warnings
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from functools import cache
from typing import Any, ClassVar, Self

import numpy as np
from joblib.parallel import get_active_backend
from numpy.typing import NDArray
from scipy import sparse
from sklearn.base import BaseEstimator, ClassifierMixin, RegressorMixin, clone
from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor
from sklearn.utils import Bunch, metadata_routing
from sklearn.utils.validation import check_is_fitted

from encina.conversion import to_sklearn
from encina.errors import EncinaError, EncinaWarning
from encina.estimators.fitted import FittedTree, path_matrix
from encina.estimators.folds import given_ties
from encina.estimators.inputs import (
    Inputs,
    by_position,
    few_numbers,
    read_classes,
    read_inputs,
    read_numbers,
    split_outputs,
)
from encina.kernels.matrices import dense
from encina.learn.fit import fit
from encina.learn.memory import assemble, pool_for
from encina.learn.outputs import fit_outputs
from encina.learn.pruning import weakest_links
from encina.learn.target import with_flag
from encina.learn.weights import given_weights
from encina.model.arrays import Floats
from encina.model.model import Model
from encina.model.schema import Label, Target
from encina.options import CRITERIA, NUMERIC_CRITERIA, Options, as_tuple, check_option, seed_of
from encina.predict import drift, routing
from encina.predict.dependence import dependence
from encina.runtime.language import _, listing
from encina.table import Table
from encina.tree import Tree

# scikit-learn's other names for criteria that choose the same splits.
_SAME_CRITERIA = {"log_loss": "entropy", "friedman_mse": "squared_error"}


class _TreeEstimator(BaseEstimator):  # type: ignore[misc]
    tree_: FittedTree
    _criteria: ClassVar[Sequence[str]]

    # Pipelines need not pass it around.
    __metadata_request__predict: ClassVar = {"check_input": metadata_routing.UNUSED}
    __metadata_request__predict_proba: ClassVar = __metadata_request__predict

    def __init__(
        self,
        *,
        criterion: str = "squared_error",
        splitter: str = "best",
        max_depth: int | None = None,
        min_samples_split: int | float = 2,
        min_samples_leaf: int | float = 1,
        min_weight_fraction_leaf: float = 0.0,
        max_features: int | float | str | None = None,
        max_leaf_nodes: int | None = None,
        min_impurity_decrease: float = 0.0,
        ccp_alpha: float = 0.0,
        monotonic_cst: Any = None,
        prune: bool = True,
        multiway: bool = False,
        categorical: Iterable[str | int] = (),
        order: Mapping[str | int, Sequence[Label]] | None = None,
        search: bool | str = "auto",
        cv: Any = None,
        random_state: Any = None,
        n_jobs: int | None = None,
    ) -> None:
        self.criterion = criterion
        self.splitter = splitter
        self.max_depth = max_depth
        self.min_samples_split = min_samples_split
        self.min_samples_leaf = min_samples_leaf
        self.min_weight_fraction_leaf = min_weight_fraction_leaf
        self.max_features = max_features
        self.max_leaf_nodes = max_leaf_nodes
        self.min_impurity_decrease = min_impurity_decrease
        self.ccp_alpha = ccp_alpha
        self.monotonic_cst = monotonic_cst
        self.prune = prune
        self.multiway = multiway
        self.categorical = categorical
        self.order = order
        self.search = search
        self.cv = cv
        self.random_state = random_state
        self.n_jobs = n_jobs

    def __setstate__(self, state: dict[str, Any]) -> None:
        """One that 0.1.0 pickled lacks the later parameters, and kept its columns' names itself."""
        if "_names" in state:
            state["tree_"] = FittedTree(state["tree_"].model, state.pop("_names"))
            state["n_outputs_"] = 1
        super().__setstate__(vars(type(self)()) | state)

    @classmethod
    @cache
    def _get_param_names(cls) -> Any:
        """An ensemble asks several times for each tree, and reading the signature is slow."""
        return super()._get_param_names()

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = tags.input_tags.sparse = tags.input_tags.string = True
        tags.target_tags.multi_output = True
        return tags

    @property
    def _threads(self) -> int | None:
        """Inside joblib's threads or processes, the caller has already spent the CPUs."""
        nested = self.n_jobs is None and get_active_backend()[0].nesting_level
        return 1 if nested else self.n_jobs

    def _options(self, inputs: Inputs, **particular: Any) -> Options:
        order: Any = self.order
        criterion = _SAME_CRITERIA.get(str(self.criterion), self.criterion)
        if criterion not in self._criteria:
            check_option("criterion", criterion, listing(self._criteria, either=True))
        if isinstance(order, Mapping):
            order = {inputs.name_of(column): levels for column, levels in order.items()}
        return Options(
            splitter=self.splitter,
            max_features=self.max_features,
            min_weight_fraction_leaf=self.min_weight_fraction_leaf,
            monotonic=inputs.directions(self.monotonic_cst),
            max_depth=self.max_depth,
            max_leaf_nodes=self.max_leaf_nodes,
            min_samples_leaf=self.min_samples_leaf,
            min_samples_split=self.min_samples_split,
            min_impurity_decrease=self.min_impurity_decrease,
            ccp_alpha=self.ccp_alpha,
            criterion=criterion,
            prune=self.prune,
            multiway=self.multiway,
            categorical=tuple(map(inputs.name_of, as_tuple(self.categorical))),
            order=order,
            search=self.search,
            assess=False,
            seed=seed_of(self.random_state),
            n_jobs=self._threads,
            **particular,
        )

    def _grow(
        self,
        inputs: Inputs,
        targets: Sequence[Target],
        lines: Sequence[NDArray[Any]],
        weights: Any,
        groups: Any,
        options: Options,
    ) -> None:
        """`lines` has each target's answers."""
        weights, target, answers = given_weights(weights, inputs.rows), targets[0], lines[0]
        with pool_for(inputs.rows * len(inputs.names), options) as pool:
            features, ties = inputs.features(target, answers, options, pool)
            if options.prune:
                ties = given_ties(ties, self.cv, groups, answers)
            models: Sequence[Model]
            if len(targets) == 1:
                models = [
                    fit(assemble(features, target, answers, weights, options, pool, ties), {})
                ]
            else:
                answers = np.column_stack(lines)
                models = fit_outputs(features, targets, answers, weights, options, pool, ties)
        self.tree_ = FittedTree(models[0], inputs.names, *models[1:])
        self.n_outputs_, self.max_features_ = len(models), options.columns_drawn(len(inputs.names))
        self.n_features_in_ = len(inputs.names)
        if inputs.named:
            self.feature_names_in_ = np.array(inputs.names, object)
        elif hasattr(self, "feature_names_in_"):
            del self.feature_names_in_

    @property
    def trees_(self) -> list[Tree]:
        """An `encina.Tree` for each output. They all ask the same questions."""
        check_is_fitted(self, "tree_")
        return [FittedTree(model, self.tree_.names) for model in self.tree_.outputs]

    @property
    def _model(self) -> Model:
        if "tree_" not in vars(self):
            check_is_fitted(self, "tree_")
        return self.tree_.model

    def _route(self, X: Any, check: bool, answers: NDArray[Any] | None = None) -> NDArray[Any]:
        """Columns are matched by name if both tables have names, and otherwise by position.

        Without `check`, nothing is said of columns that seem blank, rescaled or out of order.
        """
        model, names = self._model, self.tree_.names
        if model.takes(np.empty((0, self.n_features_in_))):
            array = few_numbers(X, names)
            X = array if model.takes(array) else X
        inputs = read_inputs(X)
        data = inputs.data
        knows_names = "feature_names_in_" in vars(self)
        by_name = inputs.named and (knows_names or set(names) <= set(inputs.names))
        if not (isinstance(data, Table) and by_name):
            if len(inputs.names) != self.n_features_in_:
                # scikit-learn's checks look for these very words.
                raise EncinaError(
                    f"X has {len(inputs.names)} features, but {type(self).__name__} is expecting "
                    f"{self.n_features_in_} features as input."
                )
            if model.takes(data):
                drift.warn(drift.array_doubts(model, data) if check else [], stacklevel=3)
                return routing.route_array(model, data, self._threads, answers)
            if sparse.issparse(data) and model.takes(glimpse := _glimpse(data)):
                drift.warn(drift.array_doubts(model, glimpse) if check else [], stacklevel=3)
                return routing.route_sparse(model, data, answers)
            if inputs.named and check:
                message = _(
                    "X has feature names, but the tree was fitted without them, so its columns "
                    "are taken in order. To match them by name, fit on a frame."
                )
                warnings.warn(message, EncinaWarning, stacklevel=3)
            data = by_position(X, names)
        drift.warn(drift.doubts(model, data) if check else [], stacklevel=3)
        return routing.route(model, data, self._threads, answers)

    def apply(self, X: Any, check_input: bool = True) -> NDArray[np.intp]:
        """The number of the leaf that each row reaches."""
        return self._route(X, check_input).astype(np.intp)

    def decision_path(self, X: Any, check_input: bool = True) -> Any:
        """A sparse matrix with a one for each node that each row passes through."""
        return path_matrix(self._model, self._route(X, check_input), self._threads)

    @property
    def feature_importances_(self) -> Floats:
        """Each column's share of all that the tree's questions gain."""
        model = self._model
        shares = dict(zip((f.name for f in model.features), model.importances, strict=True))
        return np.array([shares.get(name, 0.0) for name in self.tree_.names])

    def get_depth(self) -> int:
        return self._model.depth

    def get_n_leaves(self) -> int:
        return self._model.n_leaves

    def cost_complexity_pruning_path(self, X: Any, y: Any, sample_weight: Any = None) -> Any:
        """The `ccp_alphas` at which the unpruned tree loses a branch, and its `impurities` then."""
        full = clone(self)
        full.prune, full.search, full.ccp_alpha = False, False, 0.0
        tree = full.fit(X, y, sample_weight=sample_weight).tree_
        shares = tree.weighted_n_node_samples / tree.weighted_n_node_samples[0]
        alphas, impurities = weakest_links(tree.model.tree, tree.impurity * shares)
        return Bunch(ccp_alphas=alphas, impurities=impurities)

    def to_sklearn(self) -> Any:
        """scikit-learn's own tree with the same answers; with categories, in a pipeline."""
        check_is_fitted(self, "tree_")
        return to_sklearn(self.tree_.outputs, self.tree_.names, getattr(self, "classes_", None))


def _glimpse(matrix: Any) -> NDArray[Any]:
    """An even spread of a sparse matrix's rows, of about a million cells, made dense."""
    rows, columns = matrix.shape
    return dense(matrix[:: rows * columns // 1_000_000 + 1])


class TreeClassifier(ClassifierMixin, _TreeEstimator):  # type: ignore[misc]
    """A classification tree whose size is chosen by cross-validation.

    It takes arrays, and frames with text, dates and blanks. `prune=False` gives scikit-learn's
    tree, and is the setting for ensembles. `tree_` is an `encina.Tree`, which draws, explains
    and saves. `flag` and `miss_cost` say how much worse it is to miss one class. `cv`, and
    `groups` in `fit`, say which rows are held out to choose its size.
    """

    n_classes_: Any  # a number, or one for each output
    _criteria = tuple(name for name in CRITERIA if name not in NUMERIC_CRITERIA)

    def __init__(
        self,
        *,
        criterion: str = "entropy",
        splitter: str = "best",
        max_depth: int | None = None,
        min_samples_split: int | float = 2,
        min_samples_leaf: int | float = 1,
        min_weight_fraction_leaf: float = 0.0,
        max_features: int | float | str | None = None,
        max_leaf_nodes: int | None = None,
        min_impurity_decrease: float = 0.0,
        ccp_alpha: float = 0.0,
        monotonic_cst: Any = None,
        class_weight: dict[Label, float] | str | None = None,
        flag: Label | None = None,
        miss_cost: float = 1.0,
        prune: bool = True,
        multiway: bool = False,
        categorical: Iterable[str | int] = (),
        order: Mapping[str | int, Sequence[Label]] | None = None,
        search: bool | str = "auto",
        cv: Any = None,
        random_state: Any = None,
        n_jobs: int | None = None,
    ) -> None:
        super().__init__(
            criterion=criterion,
            splitter=splitter,
            max_depth=max_depth,
            min_samples_split=min_samples_split,
            min_samples_leaf=min_samples_leaf,
            min_weight_fraction_leaf=min_weight_fraction_leaf,
            max_features=max_features,
            max_leaf_nodes=max_leaf_nodes,
            min_impurity_decrease=min_impurity_decrease,
            ccp_alpha=ccp_alpha,
            monotonic_cst=monotonic_cst,
            prune=prune,
            multiway=multiway,
            categorical=categorical,
            order=order,
            search=search,
            cv=cv,
            random_state=random_state,
            n_jobs=n_jobs,
        )
        self.class_weight = class_weight
        self.flag = flag
        self.miss_cost = miss_cost

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.classifier_tags.multi_label = True
        return tags

    def fit(self, X: Any, y: Any, sample_weight: Any = None, groups: Any = None) -> Self:
        inputs = read_inputs(X)
        options = self._options(
            inputs,
            class_weight=self.class_weight,
            flag=self.flag,
            miss_cost=self.miss_cost,
        )
        read = [read_classes(one, inputs.rows) for one in split_outputs(y)]
        targets, positions, classes = map(list, zip(*read, strict=True))
        targets = [with_flag(target, options) for target in targets]
        if options.monotonic and targets[0].flag == 0 and len(classes[0]) == 2:
            # Our directions are of the flagged class, and scikit-learn's of the second.
            turned = {name: -way for name, way in options.monotonic.items()}
            options = replace(options, monotonic=turned)
        self._grow(inputs, targets, positions, sample_weight, groups, options)
        answers = [
            own[model.answers] for own, model in zip(classes, self.tree_.outputs, strict=True)
        ]
        if len(targets) == 1:
            self.classes_, self.n_classes_, self._answers = classes[0], len(classes[0]), answers[0]
        else:
            self.classes_, self.n_classes_ = classes, self.tree_.n_classes
            # NumPy would turn numbers beside text into text.
            alike = len({own.dtype.kind for own in classes}) == 1
            self._answers = np.stack(answers, axis=1, dtype=None if alike else object)
        return self

    def predict(self, X: Any, check_input: bool = True) -> NDArray[Any]:
        return self._route(X, check_input, vars(self).get("_answers"))

    def predict_proba(self, X: Any, check_input: bool = True) -> Any:
        """With several outputs, a list of arrays."""
        estimates = self._model.estimates
        if self.n_outputs_ == 1:
            return self._route(X, check_input, estimates)
        ends = self._route(X, check_input)
        return [model.estimates[ends] for model in self.tree_.outputs]

    def predict_log_proba(self, X: Any) -> Any:
        chances = self.predict_proba(X)
        with np.errstate(divide="ignore"):
            return np.log(chances) if self.n_outputs_ == 1 else [*map(np.log, chances)]


class TreeRegressor(RegressorMixin, _TreeEstimator):  # type: ignore[misc]
    """A regression tree whose size is chosen by cross-validation. See `TreeClassifier`."""

    _criteria = NUMERIC_CRITERIA

    def fit(self, X: Any, y: Any, sample_weight: Any = None, groups: Any = None) -> Self:
        inputs = read_inputs(X)
        read = [read_numbers(one, inputs.rows) for one in split_outputs(y)]
        targets, numbers = zip(*read, strict=True)
        self._grow(inputs, targets, numbers, sample_weight, groups, self._options(inputs))
        return self

    def predict(self, X: Any, check_input: bool = True) -> Floats:
        estimates = self._model.estimates
        answers = estimates[:, 0] if self.n_outputs_ == 1 else self.tree_.value[:, :, 0]
        return self._route(X, check_input, answers)

    def _compute_partial_dependence_recursion(self, grid: Any, target_features: Any) -> Floats:
        """What `partial_dependence` calls for any `DecisionTreeRegressor`."""
        table = by_position(grid, tuple(self.tree_.names[at] for at in target_features))
        return np.array([dependence(model, table)[:, 0] for model in self.tree_.outputs])


# `plot_tree`, `export_text` and dtreeviz check for these classes, and then only read `tree_`.
DecisionTreeClassifier.register(TreeClassifier)
DecisionTreeRegressor.register(TreeRegressor)
