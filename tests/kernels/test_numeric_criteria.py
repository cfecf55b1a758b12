"""Poisson and absolute-error trees, against brute force and against scikit-learn."""

import numpy as np
import oracle
import pytest
from partitions import rows_at_nodes, same_groups
from scipy.sparse import csr_array
from sklearn.datasets import make_regression
from sklearn.tree import DecisionTreeRegressor

from encina import TreeRegressor
from encina.options import Options
from encina.predict.routing import route
from encina.sources import InMemory
from encina.table import read

pytestmark = pytest.mark.rare_kernel

CRITERIA = ["poisson", "absolute_error"]


def problem(seed, criterion, weighted, rows, categories=5, **settings):
    random = np.random.default_rng(seed)
    columns = oracle.random_columns(random, rows, categories)
    signal = np.array(oracle.random_answers(random, columns, 0))
    rates = np.exp((signal - signal.mean()) / 2)
    # Counts, with their zeros and ties; or amounts that all differ.
    answers = (rates if seed % 4 == 3 else random.poisson(rates) + 0.0).tolist()
    weights = (random.lognormal(size=rows) if weighted else np.ones(rows)).tolist()
    options = Options(
        "y",
        weight="w",
        use=tuple(columns),
        criterion=criterion,
        prune=False,
        assess=False,
        **settings,
    )
    return columns, answers, weights, read({**columns, "y": answers, "w": weights}), options


@pytest.mark.parametrize("weighted", [False, True])
@pytest.mark.parametrize("criterion", CRITERIA)
@pytest.mark.parametrize("seed", range(6))
def test_every_node_asks_a_best_question_and_gives_the_best_answer(seed, criterion, weighted):
    min_leaf, multiway = [1, 1, 4][seed % 3], seed % 2 == 1
    columns, answers, weights, table, options = problem(
        seed, criterion, weighted, 60, min_samples_leaf=min_leaf, multiway=multiway
    )
    model = InMemory(table).fit(options)
    at = rows_at_nodes(model, table)
    for node, rows in enumerate(at):
        values, weighing = np.take(answers, rows), np.take(weights, rows)
        cost, answer = oracle.cost(values, weighing, criterion), model.estimates[node, 0]
        assert model.impurity(node) == pytest.approx(cost / weighing.sum(), abs=1e-9)
        if criterion == "poisson":
            assert answer == pytest.approx(np.average(values, weights=weighing))
            variance = np.average((values - answer) ** 2, weights=weighing)
            assert model.spread(node) == pytest.approx(variance**0.5, abs=1e-9)
        else:
            assert weighing @ abs(values - answer) == pytest.approx(cost)
            assert weighted or answer == np.median(values)
        groups = [at[child] for child in model.children(node)]
        oracle.assert_best_question(
            columns, rows, groups, answers, weights, criterion, min_leaf, multiway
        )


@pytest.mark.parametrize("weighted", [False, True])
@pytest.mark.parametrize("criterion", CRITERIA)
@pytest.mark.parametrize(("seed", "min_leaf"), [(50, 1), (53, 30)])
def test_a_ranking_has_each_columns_best_gain(seed, min_leaf, criterion, weighted):
    columns, answers, weights, table, options = problem(
        seed, criterion, weighted, 200, min_samples_leaf=min_leaf
    )
    questions = InMemory(table).rank(options).questions
    assert len(questions) == len(columns)
    for scored in questions:
        alone = {scored.column: columns[scored.column]}
        best = oracle.best_gain(alone, range(200), answers, weights, criterion, min_leaf)
        assert scored.score == pytest.approx(best, abs=1e-9)


@pytest.mark.parametrize("limits", [{"max_depth": 3}, {"max_leaf_nodes": 8}, {"ccp_alpha": 0.05}])
@pytest.mark.parametrize("criterion", CRITERIA)
def test_rows_are_divided_as_scikit_learn_divides_them(criterion, limits):
    limits = {"min_samples_leaf": 25, "max_depth": 4, **limits}
    x, y = make_regression(1500, 5, noise=20, random_state=1)
    x, y = x.astype(np.float32).astype(np.float64), np.exp(y / y.std())
    # Without weights, absolute errors tie wherever a row is a median.
    weights = np.random.default_rng(0).uniform(0.2, 3, 1500)
    table = read({**{f"x{i}": x[:, i] for i in range(5)}, "y": y, "w": weights})
    options = Options("y", weight="w", criterion=criterion, prune=False, assess=False, **limits)
    model = InMemory(table).fit(options)
    peer = DecisionTreeRegressor(criterion=criterion, random_state=0, **limits).fit(x, y, weights)
    leaves = route(model, table)
    assert model.n_leaves > 2
    assert same_groups(leaves, peer.apply(x))
    assert model.estimates[leaves, 0] == pytest.approx(peer.predict(x))


@pytest.mark.parametrize("categories", [14, 60])
def test_many_categories_do_at_least_as_well_as_the_order_of_their_medians(categories):
    random = np.random.default_rng(categories)
    codes = np.arange(4 * categories) % categories
    y = random.normal(size=categories)[codes] + random.normal(size=len(codes))
    table = read({"text": [f"c{code}" for code in codes], "y": y})
    settings = {"use": ("text",), "prune": False, "assess": False, "max_depth": 1}
    options = Options("y", criterion="absolute_error", **settings)
    model, ones = InMemory(table).fit(options), np.ones(len(y))
    # Of four values, the second is the lower median.
    places = np.argsort(np.argsort([np.sort(y[codes == code])[1] for code in range(categories)]))
    prefixes = [
        oracle.gain(groups, y, ones, "absolute_error")
        for groups in oracle.divisions(places[codes].tolist(), range(len(y)))
    ]
    found = oracle.gain(rows_at_nodes(model, table)[1:], y, ones, "absolute_error")
    assert model.splits["gain"][0] / len(y) == pytest.approx(found)
    assert found >= max(prefixes) - 1e-9


@pytest.mark.parametrize("criterion", CRITERIA)
def test_a_sparse_table_gives_the_tree_of_a_dense_one(criterion):
    random = np.random.default_rng(0)
    x = random.normal(size=(60, 4)) * (random.random((60, 4)) < 0.5)
    x[:, 0], x[:6, 1] = x[:, 0].round(), np.nan
    y = random.poisson(np.exp(1 + x[:, 0] / 2 + x[:, 2] / 2))
    dense, stored = (
        TreeRegressor(criterion=criterion, prune=False).fit(given, y) for given in (x, csr_array(x))
    )
    assert dense.get_n_leaves() > 10
    assert (dense.apply(x) == stored.apply(x)).all()
