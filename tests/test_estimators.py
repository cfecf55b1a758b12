import datetime
import pickle
import subprocess
import sys
import tracemalloc

import numpy as np
import oracle
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from sklearn.calibration import CalibratedClassifierCV
from sklearn.datasets import make_classification, make_friedman1
from sklearn.ensemble import AdaBoostClassifier, BaggingClassifier
from sklearn.feature_selection import SelectKBest
from sklearn.inspection import partial_dependence
from sklearn.metrics import log_loss
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler
from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor, export_text
from sklearn.utils.estimator_checks import parametrize_with_checks

import encina
from encina import TreeClassifier, TreeRegressor

X, Y = make_classification(900, 6, n_informative=4, class_sep=1.5, random_state=3)
X = X.astype(np.float32).astype(np.float64)  # scikit-learn rounds its input


def expected_failures(estimator):
    reason = "Weights are relative: folds and shrinkage count rows, so pruning differs."
    names = [f"check_sample_weight_equivalence_on_{form}_data" for form in ("dense", "sparse")]
    return dict.fromkeys(names, reason) if estimator.prune else {}


@parametrize_with_checks(
    [TreeClassifier(), TreeRegressor(), TreeClassifier(prune=False), TreeRegressor(prune=False)],
    expected_failed_checks=expected_failures,
)
def test_scikit_learns_own_checks(estimator, check):
    check(estimator)


@pytest.mark.parametrize(
    "model",
    [
        make_pipeline(
            StandardScaler(), SelectKBest(encina.information_gain, k=4), TreeClassifier()
        ),
        GridSearchCV(TreeClassifier(), {"max_depth": [1, 5]}, cv=3, n_jobs=2),
        BaggingClassifier(TreeClassifier(prune=False), random_state=0),
        AdaBoostClassifier(TreeClassifier(prune=False, max_depth=2), random_state=0),
        CalibratedClassifierCV(TreeClassifier()),
    ],
    ids=lambda model: type(model).__name__,
)
def test_it_works_inside_other_estimators_and_through_pickle(model):
    model.fit(X[:600], Y[:600])
    assert model.score(X[600:], Y[600:]) > 0.85
    assert np.array_equal(
        pickle.loads(pickle.dumps(model)).predict_proba(X), model.predict_proba(X)
    )


@pytest.mark.parametrize(
    "settings",
    [
        {"max_depth": 3},
        {"min_samples_leaf": 0.06},
        {"min_samples_split": 200},
        {"min_impurity_decrease": 0.02},
        {"ccp_alpha": 0.02},
        {"max_depth": 3, "class_weight": {0: 1, 1: 4}},
        {"max_depth": 3, "class_weight": "balanced"},
    ],
    ids=str,
)
def test_parameters_mean_what_they_mean_in_scikit_learn(settings):
    ours = TreeClassifier(prune=False, **settings).fit(X, Y)
    peer = DecisionTreeClassifier(criterion="entropy", random_state=0, **settings).fit(X, Y)
    assert (ours.get_n_leaves(), ours.get_depth()) == (peer.get_n_leaves(), peer.get_depth())
    # Tied questions may move different rows, but they fit equally well.
    assert log_loss(Y, ours.predict_proba(X)) == pytest.approx(log_loss(Y, peer.predict_proba(X)))
    assert ours.decision_path(X).sum(axis=1).tolist() == peer.decision_path(X).sum(axis=1).tolist()


def test_the_regressor_matches_scikit_learn():
    x, y = make_friedman1(800, random_state=0)
    ours = TreeRegressor(prune=False, ccp_alpha=0.2).fit(x, y)
    peer = DecisionTreeRegressor(ccp_alpha=0.2, random_state=0).fit(x, y)
    assert ours.predict(x) == pytest.approx(peer.predict(x))
    assert ours.feature_importances_ == pytest.approx(peer.feature_importances_)


def test_a_path_runs_from_the_root_to_the_rows_leaf():
    model = TreeClassifier(prune=False).fit(X, Y)
    paths = model.decision_path(X[:50]).tolil().rows
    for leaf, path in zip(model.apply(X[:50]), paths, strict=True):
        assert path == [*(node for node, _ in model.tree_.model.path(leaf)), leaf]


def pupils():
    random = np.random.default_rng(0)
    town = random.choice(["norte", "sur", "este"], 200)
    day = random.integers(0, 100, 200)
    columns = {
        "name": [f"pupil {row}" for row in range(200)],
        "row": list(range(200)),
        "town": [None if row % 17 == 0 else str(name) for row, name in enumerate(town)],
        "joined": [datetime.date(2026, 1, 1) + datetime.timedelta(int(days)) for days in day],
    }
    late = [name == "sur" and days >= 40 for name, days in zip(columns["town"], day, strict=True)]
    return columns, np.where(late, "late", "fine")


@pytest.mark.parametrize("frame", [pd.DataFrame, pl.DataFrame, pa.table])
def test_frames_need_no_encoding_and_match_by_name(frame):
    columns, labels = pupils()
    model = TreeClassifier().fit(frame(columns), labels)
    assert model.feature_names_in_.tolist() == list(columns)
    assert [feature.name for feature in model.tree_.model.features] == ["town", "joined"]
    assert (model.feature_importances_ > 0).tolist() == [False, False, True, True]
    shuffled = frame({"extra": [1] * 200, "joined": columns["joined"], "town": columns["town"]})
    assert model.predict(shuffled).tolist() == labels.tolist()
    assert model.predict(list(zip(*columns.values(), strict=True))).tolist() == labels.tolist()
    assert "<svg" in model.tree_.export("svg")


def test_a_sparse_one_hot_pipeline_keeps_working():
    columns, _labels = pupils()
    towns = pd.DataFrame(columns)[["town"]].fillna("none")
    model = make_pipeline(OneHotEncoder(), TreeClassifier()).fit(towns, towns["town"] == "sur")
    assert model.score(towns, towns["town"] == "sur") == 1


def test_wide_integers_in_an_array_keep_their_precision():
    x = 2**60 + np.array([[0], [2], [4], [6]])
    assert TreeClassifier(prune=False).fit(x, list("aabb")).predict(x).tolist() == list("aabb")


def test_a_float64_array_is_not_copied():
    x = np.random.default_rng(0).normal(size=(20_000, 100))
    model = TreeClassifier(prune=False, max_depth=2, n_jobs=1).fit(x, x[:, 0] > 0)
    tracemalloc.start()
    model.fit(x, x[:, 0] > 0).predict(x)
    _now, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert peak < 0.75 * x.nbytes


def test_information_gain_is_each_columns_best_gain_in_bits():
    x, y = X[:120], Y[:120].tolist()
    wanted = [oracle.best_gain({"x": c}, range(120), y, [1] * 120, "entropy") for c in x.T.tolist()]
    assert encina.information_gain(x, y) == pytest.approx(wanted, abs=1e-9)
    assert encina.information_gain(np.ones((120, 1)), y).tolist() == [0]


def test_a_missing_scikit_learn_gets_a_clear_message():
    program = "import sys, encina; sys.modules['sklearn'] = None; encina.TreeClassifier"
    failed = subprocess.run([sys.executable, "-c", program], capture_output=True, text=True)
    assert "pip install scikit-learn" in failed.stderr


def test_class_weights_follow_scikit_learn_with_sample_weights_and_absent_classes():
    x, y, weights = np.zeros((4, 1)), [0, 0, 1, 1], [3, 3, 1, 1]
    for setting in ("balanced", {0: 1, 1: 2, 2: 5}):
        ours = TreeClassifier(class_weight=setting).fit(x, y, weights)
        peer = DecisionTreeClassifier(class_weight=setting).fit(x, y, weights)
        assert ours.predict_proba(x) == pytest.approx(peer.predict_proba(x))


def test_masked_values_are_blanks():
    x = np.ma.masked_equal([[1.0], [2.0], [-999], [-999]], -999)
    assert "is blank" in str(TreeClassifier(prune=False).fit(x, list("aabb")).tree_)


@pytest.mark.parametrize("dtype", ["T", "datetime64[D]"])
def test_a_tree_with_any_kind_of_label_saves(dtype, tmp_path):
    labels = np.array(["2026-01-01", "2026-01-01", "2026-06-01", "2026-06-01"], dtype)
    model = TreeClassifier(prune=False).fit(X[:4], labels)
    model.tree_.save(tmp_path / "tree.json")
    assert np.array_equal(model.predict(X[:4]), labels)
    assert encina.load(tmp_path / "tree.json").classes == ["2026-01-01", "2026-06-01"]


def test_the_arrays_are_scikit_learns_for_the_same_tree():
    weights = np.random.default_rng(0).choice([1, 4], len(Y))
    ours = TreeClassifier(prune=False, max_depth=3).fit(X, Y, weights).tree_
    peer = DecisionTreeClassifier(criterion="entropy", max_depth=3).fit(X, Y, weights).tree_
    assert isinstance(ours, encina.Tree)
    for name in ("node_count", "max_depth", "n_leaves", "n_features", "n_outputs", "n_classes"):
        assert getattr(ours, name) == getattr(peer, name)
    pairs = [(0, 0)]
    for own, their in pairs:
        for name in ("value", "impurity", "n_node_samples", "weighted_n_node_samples", "feature"):
            assert getattr(ours, name)[own] == pytest.approx(getattr(peer, name)[their])
        if peer.children_left[their] >= 0:
            pairs.append((ours.children_left[own], peer.children_left[their]))
            pairs.append((ours.children_right[own], peer.children_right[their]))
    assert len(pairs) == ours.node_count


def dummies(seed):
    """Whole numbers, decimals with blanks, and true/false, after a column that is set aside."""
    random = np.random.default_rng(seed)
    frame = pd.DataFrame(
        {
            "name": [f"pupil {row}" for row in range(400)],
            "absences": random.integers(0, 6, 400),
            "mark": np.where(random.random(400) < 0.2, np.nan, random.normal(size=400).round(1)),
            "repeats": random.random(400) < 0.5,
        }
    )
    return frame, random.normal(size=400) + frame["absences"] / 2 + frame["repeats"] > 1.5


def test_following_the_arrays_by_hand_reaches_the_same_leaves():
    model, (rows, _labels) = TreeClassifier(prune=False).fit(*dummies(0)), dummies(1)
    tree, ends = model.tree_, []
    for row in rows.to_numpy():
        node = 0
        while tree.children_left[node] >= 0:
            value = row[tree.feature[node]]
            left = value <= tree.threshold[node] or (
                value != value and tree.missing_go_to_left[node]
            )
            node = (tree.children_left if left else tree.children_right)[node]
        ends.append(node)
    assert ends == model.apply(rows).tolist() == tree.apply(rows.to_numpy()).tolist()
    assert set(tree.feature) == {-2, 1, 2, 3}


def test_scikit_learn_draws_it_and_whole_numbers_read_right():
    model = TreeClassifier(prune=False).fit([[0], [0], [1], [1]], list("aabb"))
    for tree in (model, model.to_sklearn()):
        assert export_text(tree).startswith("|--- feature_0 <= 0.99\n|   |--- class: a")


def test_a_question_about_categories_has_no_threshold_and_says_so():
    columns, labels = pupils()
    model = TreeClassifier().fit(pd.DataFrame(columns), labels)
    assert model.tree_.n_node_samples[0] == 200
    with pytest.raises(encina.EncinaError, match=r"(town|joined).*to_sklearn"):
        export_text(model)


@pytest.mark.parametrize("prune", [True, False])
@pytest.mark.parametrize("first", [0, 1])
def test_to_sklearn_takes_the_same_rows_and_gives_the_same_labels(prune, first):
    (frame, labels), rows = dummies(0), dummies(1)[0].iloc[:, first:]
    labels = np.where(labels, *np.array(["2026-01-01", "2026-06-01"], "datetime64[D]"))
    model = TreeClassifier(prune=prune).fit(frame.iloc[:, first:], labels)
    converted = model.to_sklearn()
    assert (type(converted) is DecisionTreeClassifier) == bool(first)
    assert np.array_equal(converted.predict_proba(rows), model.predict_proba(rows))
    assert np.array_equal(converted.predict(rows), model.predict(rows))


def test_the_pruning_path_is_scikit_learns_and_each_alpha_closes_its_branch():
    x, y = make_friedman1(300, random_state=0)
    ours = TreeRegressor(max_depth=5).cost_complexity_pruning_path(x, y)
    peer = DecisionTreeRegressor(max_depth=5).cost_complexity_pruning_path(x, y)
    assert ours.ccp_alphas == pytest.approx(peer.ccp_alphas)
    assert ours.impurities == pytest.approx(peer.impurities)
    for alpha, impurity in zip(ours.ccp_alphas, ours.impurities, strict=True):
        model = TreeRegressor(prune=False, max_depth=5, ccp_alpha=alpha).fit(x, y)
        assert np.mean((model.predict(x) - y) ** 2) == pytest.approx(impurity)


def test_columns_are_made_categories_or_ordered_by_name_or_position():
    codes = np.random.default_rng(0).integers(0, 6, (200, 1))
    odd = codes[:, 0] % 2
    assert TreeClassifier(max_depth=1, categorical=[0]).fit(codes, odd).score(codes, odd) == 1
    frame = pd.DataFrame({"code": codes[:, 0]})
    model = TreeClassifier(max_depth=1, order={"code": [0, 2, 4, 1, 3, 5]}).fit(frame, odd)
    assert model.tree_.model.split(0).ordinal and model.score(frame, odd) == 1
    with pytest.raises(encina.EncinaError, match="position 3"):
        TreeClassifier(categorical=[3]).fit(codes, odd)


def test_a_frame_given_to_a_tree_that_knows_no_names_gets_a_warning():
    model = TreeClassifier(prune=False).fit(X, Y)
    with pytest.warns(encina.EncinaWarning, match="taken in order"):
        model.predict(pd.DataFrame(X, columns=list("fedcba")))
    own = pd.DataFrame(X, columns=model.tree_.names)
    assert model.predict(own.iloc[:, ::-1]).tolist() == Y.tolist()


def test_partial_dependence_is_scikit_learns():
    x, y = make_friedman1(500, random_state=0)
    x = x.round(1)
    ours, peer = (
        partial_dependence(model.fit(x, y), x, [(0, 3)])["average"]
        for model in (TreeRegressor(prune=False, max_depth=3), DecisionTreeRegressor(max_depth=3))
    )
    assert ours == pytest.approx(peer)
    frame = pd.DataFrame({"town": ["sur", "este"] * 50, "x": x[:100, 0]})
    model = TreeRegressor().fit(frame, [3.0, 1.0] * 50)
    found = partial_dependence(model, frame, ["town"], categorical_features=["town"])
    assert found["average"].tolist() == [[1, 3]]


def test_several_outputs_are_scikit_learns():
    x, y = make_friedman1(300, random_state=0)
    numbers = np.column_stack([y, 10 * x[:, 7]])
    ours = TreeRegressor(prune=False, max_depth=3).fit(x, numbers)
    peer = DecisionTreeRegressor(max_depth=3).fit(x, numbers)
    for model in (ours, ours.to_sklearn(), pickle.loads(pickle.dumps(ours))):
        assert model.predict(x) == pytest.approx(peer.predict(x))
        assert sorted(model.tree_.impurity) == pytest.approx(sorted(peer.tree_.impurity))
    assert ours.trees_[1].predict(x) == pytest.approx(peer.predict(x)[:, 1])

    labels = pd.DataFrame({"high": np.digitize(y, [14]), "third": np.digitize(x[:, 7], [0.3, 0.6])})
    ours = TreeClassifier(prune=False, max_depth=2).fit(x, labels)
    peer = DecisionTreeClassifier(criterion="entropy", max_depth=2).fit(x, labels)
    for model in (ours, ours.to_sklearn()):
        assert np.array_equal(model.predict(x), peer.predict(x))
        for own, their in zip(model.predict_proba(x), peer.predict_proba(x), strict=True):
            assert own == pytest.approx(their)


@pytest.mark.parametrize("flag", [None, 0])
@pytest.mark.parametrize("limits", [[0, -1, 0, 0, 0, 0], {1: -1}])
def test_monotonic_limits_are_about_the_second_class_whatever_is_flagged(limits, flag):
    model = TreeClassifier(prune=False, monotonic_cst=limits, flag=flag).fit(X, Y)
    changes = (model.predict_proba(X + np.eye(6)[1] / 2) - model.predict_proba(X))[:, 1]
    assert changes.max() == 0 > changes.min()


def test_random_columns_follow_the_random_state():
    def asked(seed):
        model = TreeClassifier(prune=False, max_features="sqrt", random_state=seed).fit(X, Y)
        assert model.max_features_ == 2
        return model.tree_.feature.tolist()

    assert asked(1) == asked(1) != asked(2)


def test_the_same_tree_pickles_to_the_same_bytes_whether_or_not_it_has_predicted():
    one, other = (TreeClassifier(prune=False).fit(X[:60], Y[:60]) for _ in range(2))
    other.predict(X)
    assert pickle.dumps(one) == pickle.dumps(other)


def test_a_printed_tree_suggests_only_what_an_estimator_can_be_given():
    frame = pd.DataFrame({"sex": ["f", "m"] * 4})
    text = str(TreeRegressor(prune=False).fit(frame, [1.5, 3.5] * 4).tree_)
    assert "X.drop(columns=['sex']) leaves it out" in text
    assert "TreeClassifier takes its values as classes" in text
