"""Every question that the kernels choose gains as much as the best that brute force finds."""

import numpy as np
import oracle
import pytest
from partitions import rows_at_nodes, same_groups
from sklearn.datasets import make_classification, make_regression
from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor

from encina.options import Options
from encina.predict.routing import route
from encina.sources import InMemory
from encina.table import read

TARGETS = [
    (2, "entropy"),
    (2, "gini"),
    (3, "entropy"),
    (7, "gini"),
    (7, "entropy"),
    (0, "variance"),
]


def problem(seed, classes, criterion, weighted, rows, categories=6, **settings):
    random = np.random.default_rng(seed)
    columns = oracle.random_columns(random, rows, categories)
    answers = oracle.random_answers(random, columns, classes)
    weights = (random.lognormal(size=rows) if weighted else np.ones(rows)).tolist()
    options = Options(
        target="y",
        weight="w",
        use=tuple(columns),
        task="classification" if classes else "regression",
        criterion=criterion if classes else "entropy",
        prune=False,
        assess=False,
        **settings,
    )
    return columns, answers, weights, read({**columns, "y": answers, "w": weights}), options


@pytest.mark.parametrize("weighted", [False, True])
@pytest.mark.parametrize(("classes", "criterion"), TARGETS)
@pytest.mark.parametrize("seed", range(6))
def test_every_node_asks_a_best_question(seed, classes, criterion, weighted):
    min_leaf, multiway = [1, 1, 4][seed % 3], seed % 2 == 1
    columns, answers, weights, table, options = problem(
        seed, classes, criterion, weighted, 90, min_samples_leaf=min_leaf, multiway=multiway
    )
    model = InMemory(table).fit(options)
    at = rows_at_nodes(model, table)
    for node, rows in enumerate(at):
        assert len(rows) == model.rows(node)
        groups = [at[child] for child in model.children(node)]
        oracle.assert_best_question(
            columns, rows, groups, answers, weights, criterion, min_leaf, multiway
        )


@pytest.mark.parametrize("weighted", [False, True])
@pytest.mark.parametrize(("classes", "criterion"), TARGETS)
@pytest.mark.parametrize("seed", range(2))
def test_skipping_blocks_loses_nothing_in_any_column(seed, classes, criterion, weighted):
    min_leaf = [1, 45][seed]
    columns, answers, weights, table, options = problem(
        seed + 50, classes, criterion, weighted, 400, min_samples_leaf=min_leaf
    )
    questions = InMemory(table).rank(options).questions
    assert len(questions) == len(columns)
    for scored in questions:
        alone = {scored.column: columns[scored.column]}
        best = oracle.best_gain(alone, range(400), answers, weights, criterion, min_leaf)
        assert scored.score == pytest.approx(best, abs=1e-9)


@pytest.mark.parametrize(("classes", "least_share"), [(2, 1), (0, 1), (4, 0.97)])
@pytest.mark.parametrize("seed", range(3))
def test_many_categories_are_exact_for_two_classes_and_close_for_more(seed, classes, least_share):
    criterion = "entropy" if classes else "variance"
    # Enough rows that no category is rare, and so pooled.
    columns, answers, weights, table, options = problem(seed, classes, criterion, False, 120, 11)
    best = oracle.best_gain({"text": columns["text"]}, range(120), answers, weights, criterion)
    found = next(q.gain for q in InMemory(table).rank(options).questions if q.column == "text")
    assert least_share * best - 1e-9 <= found <= best + 1e-9


@pytest.mark.parametrize("seed", range(4))
def test_gain_ratio_divides_each_columns_best_gain_by_its_split_information(seed):
    columns, answers, weights, table, options = problem(
        seed, 3, "gain_ratio", False, 80, multiway=seed % 2 == 1, max_depth=1
    )
    ratios = {}
    for name, values in columns.items():
        ways = oracle.divisions(values, range(80), options.multiway)
        groups = max(ways, key=lambda groups: oracle.gain(groups, answers, weights, "entropy"))
        information = oracle.cost(range(len(groups)), list(map(len, groups)), "entropy") / 80
        ratios[name] = oracle.gain(groups, answers, weights, "entropy") / information
    assert {q.column: q.score for q in InMemory(table).rank(options).questions} == pytest.approx(
        ratios
    )
    assert InMemory(table).fit(options).split(0).column == max(ratios, key=ratios.get)


@pytest.mark.parametrize("limits", [{"max_depth": 4}, {"max_leaf_nodes": 14}])
@pytest.mark.parametrize("weighted", [False, True])
@pytest.mark.parametrize(("classes", "criterion"), TARGETS)
def test_rows_are_divided_as_scikit_learn_divides_them(classes, criterion, weighted, limits):
    limits = {**limits, "min_samples_leaf": 25}
    if classes:
        x, y = make_classification(4000, 8, n_informative=6, n_classes=classes, random_state=1)
        peer = DecisionTreeClassifier(criterion=criterion, random_state=0, **limits)
    else:
        x, y = make_regression(4000, 8, noise=20, random_state=1)
        peer = DecisionTreeRegressor(random_state=0, **limits)
    x = x.astype(np.float32).astype(np.float64)  # scikit-learn rounds its input
    weights = np.random.default_rng(0).uniform(0.2, 3, 4000) if weighted else np.ones(4000)
    table = read({**{f"x{i}": x[:, i] for i in range(8)}, "y": y, "w": weights})
    criterion = criterion if classes else "entropy"
    options = Options("y", weight="w", criterion=criterion, prune=False, assess=False, **limits)
    assert same_groups(route(InMemory(table).fit(options), table), peer.fit(x, y, weights).apply(x))
