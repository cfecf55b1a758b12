"""Random columns and cuts, light leaves and monotonic growth, against brute force and a peer."""

from collections import Counter

import numpy as np
import oracle
import pytest
from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor

import encina
from encina.kernels.arrays import Limits
from encina.kernels.search.limits import draw, turn_of
from encina.model import saved
from encina.predict.routing import route
from encina.table import read

pytestmark = pytest.mark.rare_kernel

TEXTBOOK = {"prune": False, "assess": False}


def numbers(seed, rows, classes, blanks=False):
    """Three sorted columns and a counted one, which scikit-learn's float32 holds exactly."""
    random = np.random.default_rng(seed)
    X = random.integers(0, 2**20, (rows, 4)) / 2**20
    X[:, 3] = random.integers(0, 6, rows)
    y = X[:, 0] - X[:, 1] + np.sin(6 * X[:, 2]) + X[:, 3] / 9 + random.normal(0, 0.6, rows)
    if blanks:
        X[random.random(X.shape) < 0.1] = np.nan
    return X, (y > 0.3).astype(int) if classes else y, random.lognormal(size=rows)


def grown(X, y, weights=None, **options):
    table = {f"x{i}": column for i, column in enumerate(X.T)} | {"y": y}
    if weights is not None:
        table, options = table | {"w": weights}, options | {"weight": "w"}
    return encina.grow(table, "y", **TEXTBOOK | options), table


@pytest.mark.parametrize("classes", [0, 2])
@pytest.mark.parametrize("blanks", [False, True])
@pytest.mark.parametrize("size", [{"max_depth": 6}, {"max_leaf_nodes": 20}], ids=str)
@pytest.mark.parametrize("signs", [(0, 0, 0, 0), (1, -1, 0, 1), (-1, -1, 1, -1)], ids=str)
def test_it_answers_as_scikit_learn_does(classes, blanks, size, signs):
    X, y, weights = numbers(1, 1500, classes, blanks)
    # Leaves this heavy are seldom pure, so two cuts do not tie.
    shared = {"min_weight_fraction_leaf": 0.02, **size}
    limits = {f"x{i}": sign for i, sign in enumerate(signs)}
    flag = {"flag": 1, "criterion": "gini"} if classes else {}
    ours, table = grown(X, y, weights, monotonic=limits, **flag, **shared)
    kind = DecisionTreeClassifier if classes else DecisionTreeRegressor
    theirs = kind(monotonic_cst=signs, random_state=0, **shared).fit(X, y, weights)
    assert ours.n_leaves > 5
    if classes:
        assert ours.predict_proba(table) == pytest.approx(theirs.predict_proba(X))
    else:
        assert ours.predict(table) == pytest.approx(theirs.predict(X))


@pytest.mark.parametrize("multiway", [False, True])
@pytest.mark.parametrize("weighted", [False, True])
def test_no_leaf_is_lighter_than_its_share(multiway, weighted):
    random = np.random.default_rng(0)
    columns = oracle.random_columns(random, 400, categories=14)
    weights = random.lognormal(size=400) if weighted else np.ones(400)
    table = columns | {"y": oracle.random_answers(random, columns, 2), "w": weights}
    tree = encina.grow(
        table, "y", weight="w", min_weight_fraction_leaf=0.04, multiway=multiway, **TEXTBOOK
    )
    shares = np.bincount(route(tree.model, read(table)), weights) / weights.sum()
    assert 0.04 <= shares[tree.model.tree.is_leaf].min() < 0.06


def test_a_leaf_may_weigh_exactly_its_share():
    X, weights = np.arange(4.0)[:, None] / 2, np.array([3.0, 1, 1, 1])
    tree, _table = grown(X, [0, 1, 1, 1], weights, min_weight_fraction_leaf=0.5)
    assert tree.n_leaves == 2


@pytest.mark.parametrize(
    ("y", "options", "gain"),
    [
        ([0, 0, 1, 1], {}, 1.0),
        ([0, 0, 0, 1], {"criterion": "gini"}, 0.375),
        ([0, 0, 1, 1, 1, 2], {"criterion": "gini"}, 11 / 18 - 0.25),
        ([0.1, 0.1, 0.8, 0.9], {"task": "regression"}, 0.375**2),
    ],
)
def test_a_gain_equal_to_the_least_allowed_splits(y, options, gain):
    X = np.arange(len(y))[:, None] / 2
    assert grown(X, y, min_impurity_decrease=gain, **options)[0].n_leaves == 2
    assert grown(X, y, min_impurity_decrease=gain * (1 + 1e-6), **options)[0].n_leaves == 1


@pytest.mark.parametrize("columns", [2, 3, 9])
def test_every_column_and_pair_is_drawn_as_often(columns):
    limits = Limits(np.zeros(columns, np.int64), False, 0.0, 1, False, 0)
    pairs, draws = Counter(), 40 * columns * (columns - 1)
    for node in range(draws):
        turns = [turn_of(limits, draw(5, node), position) for position in range(columns)]
        assert sorted(turns) == [*range(columns)]
        pairs[turns.index(0), turns.index(1)] += 1
    assert len(pairs) == columns * (columns - 1)
    assert 15 < min(pairs.values()) <= max(pairs.values()) < 75


def test_a_node_asks_the_best_of_the_columns_that_it_draws():
    X, y, _weights = numbers(0, 300, 0)
    alone = [grown(X[:, [i]], y, max_depth=1)[0].model.splits["gain"][0] for i in range(4)]
    roots = [grown(X, y, max_depth=1, max_features=2, seed=s)[0].model.splits[0] for s in range(90)]
    assert all(root["gain"] == pytest.approx(alone[root["column"]]) for root in roots)
    wins = Counter(int(root["column"]) for root in roots)
    # The best of four is in half of the pairs, and the worst wins none.
    assert [wins[i] for i in np.argsort(alone)] == pytest.approx([0, 15, 30, 45], abs=11)
    assert not wins[np.argmin(alone)]


@pytest.mark.parametrize("splitter", ["best", "random"])
@pytest.mark.parametrize("classes", [0, 3])
def test_it_looks_past_the_drawn_columns_until_one_splits(splitter, classes):
    random = np.random.default_rng(0)
    columns = oracle.random_columns(random, 200) | {"own": random.permutation(200) / 7}
    columns |= {f"rare{i}": np.arange(200) == i for i in range(20)}
    table = columns | {"y": oracle.random_answers(random, columns, classes)}
    options = {"max_features": 1, "splitter": splitter, "use": [*columns], **TEXTBOOK}
    model = encina.grow(table, "y", **options).model
    assert not model.nodes["cost"][model.tree.is_leaf].any()
    rows = np.bincount(route(model, read(table)))
    assert (rows == model.nodes["rows"] * model.tree.is_leaf).all()


@pytest.mark.parametrize("unit", [1, 0.37], ids=["counted", "sorted"])
def test_a_random_cut_is_even_over_the_range_and_not_over_the_rows(unit):
    X = np.array([0, 1, 2, 10, np.nan] * 2)[:, None] * unit
    trees = [
        grown(X, np.arange(10) % 5, splitter="random", max_depth=1, seed=s) for s in range(200)
    ]
    splits = [tree.model.split(0) for tree, _table in trees]
    gaps = Counter(int(np.sum(split.threshold > X)) for split in splits)
    assert [gaps[2], gaps[4], gaps[6]] == pytest.approx([20, 20, 160], abs=14)
    assert sum(split.blank_branch for split in splits) == pytest.approx(100, abs=20)


@pytest.mark.parametrize(
    "options",
    [
        {"max_features": "sqrt"},
        {"splitter": "random"},
        {"monotonic": {"x0": 1, "x1": -1, "x3": 1}},
        {"monotonic": {"x0": 1}, "first": "x0>=0.5", "min_weight_fraction_leaf": 0.001},
    ],
    ids=str,
)
def test_one_seed_gives_one_tree_on_any_number_of_threads(options):
    X, y, _weights = numbers(0, 70_000, 0)
    trees = [grown(X, y, max_depth=9, n_jobs=jobs, seed=3, **options)[0] for jobs in (1, 2, 5)]
    assert trees[0].n_leaves > 100
    assert len({saved.dumps(tree.model) for tree in trees}) == 1


@pytest.mark.parametrize(
    "options",
    [
        {"max_features": 0},
        {"max_features": 1.5},
        {"max_features": "half"},
        {"splitter": "worst"},
        {"min_weight_fraction_leaf": 0.6},
        {"monotonic": {"x0": 2}},
        {"monotonic": ["x0"]},
    ],
    ids=str,
)
def test_a_value_out_of_range_is_refused_by_name(options):
    with pytest.raises(encina.EncinaError, match=f"{next(iter(options))} must be"):
        grown(*numbers(0, 20, 0)[:2], **options)
