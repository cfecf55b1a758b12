"""Several outputs: a split gains the mean of what it gains each of them."""

import numpy as np
import oracle
import pytest
from partitions import rows_at_nodes, same_groups
from sklearn.datasets import make_regression
from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor

from encina.errors import EncinaError
from encina.learn.features import lay_out
from encina.learn.outputs import fit_outputs
from encina.model.schema import DType, Feature, Target
from encina.options import NUMERIC_CRITERIA, Options
from encina.predict.routing import route
from encina.runtime.threads import ThreadPool
from encina.table import read

pytestmark = pytest.mark.rare_kernel

CRITERIA = ["gini", "squared_error", "poisson", "absolute_error"]


def fitted(table, answers, criterion, weights=None, **settings):
    def target_of(line):
        if criterion in NUMERIC_CRITERIA:
            return Target(Feature("y"))
        names = tuple(map(str, range(line.max() + 1)))
        return Target(Feature("y", DType.TEXT, names), names)

    pool = ThreadPool()
    features = lay_out(table.columns(table.names), table.rows, (), pool)
    options = Options(criterion=criterion, **{"prune": False, "assess": False, **settings})
    return fit_outputs(features, [*map(target_of, answers.T)], answers, weights, options, pool)


def answers_from(signals, criterion):
    signals = (signals - signals.mean(axis=0)) / signals.std(axis=0)
    if criterion in NUMERIC_CRITERIA:
        return np.exp(signals)
    # Each output has one class more than the last.
    lines = enumerate(signals.T)
    return np.transpose([np.digitize(line, np.linspace(-0.5, 1, k + 1)) for k, line in lines])


@pytest.mark.parametrize("criterion", CRITERIA)
@pytest.mark.parametrize("seed", range(3))
def test_every_node_asks_a_best_question(seed, criterion):
    random, min_leaf, multiway = np.random.default_rng(seed), [1, 3, 1][seed], seed == 2
    columns = oracle.random_columns(random, 45, 5)
    signals = np.transpose([oracle.random_answers(random, columns, 0) for _ in range(2)])
    answers, table = answers_from(signals, criterion), read(columns)
    weights = random.lognormal(size=45) if seed == 1 else np.ones(45)
    models = fitted(
        table, answers, criterion, weights, min_samples_leaf=min_leaf, multiway=multiway
    )
    name = "variance" if criterion == "squared_error" else criterion

    def gain(groups):
        return np.mean([oracle.gain(groups, line, weights, name) for line in answers.T.tolist()])

    at = rows_at_nodes(models[0], table)
    for node, rows in enumerate(at):
        for model, line in zip(models, answers.T, strict=True):
            cost = oracle.cost(line[rows], weights[rows], name)
            assert model.impurity(node) == pytest.approx(cost / weights[rows].sum(), abs=1e-9)
        ways = [way for one in columns.values() for way in oracle.divisions(one, rows, multiway)]
        gains = [gain(way) for way in ways if min(map(len, way)) >= min_leaf]
        if groups := [at[child] for child in models[0].children(node)]:
            assert gain(groups) == pytest.approx(max(gains), abs=1e-9)
        else:
            assert not gains or (answers[rows] == answers[rows[0]]).all()


def numbers(criterion, rows):
    x, signals = make_regression(rows, 4, n_targets=3, noise=20, random_state=2)
    x = x.astype(np.float32).astype(np.float64)
    return x, read({f"x{i}": x[:, i] for i in range(4)}), answers_from(signals, criterion)


@pytest.mark.parametrize("criterion", CRITERIA)
def test_rows_are_divided_and_answered_as_in_scikit_learn(criterion):
    x, table, answers = numbers(criterion, 1000)
    weights = np.random.default_rng(0).uniform(0.2, 3, 1000)
    limits = {"max_leaf_nodes": 12, "min_samples_leaf": 25, "ccp_alpha": 0.002}
    if criterion == "gini":
        limits["class_weight"] = [{0: 1, 1: 2}, {0: 1, 1: 1, 2: 0.5}, {0: 3, 1: 1, 2: 1, 3: 1}]
    kind = DecisionTreeClassifier if criterion == "gini" else DecisionTreeRegressor
    peer = kind(criterion=criterion, random_state=0, **limits).fit(x, answers, weights)
    models = fitted(table, answers, criterion, weights, **limits)
    leaves = route(models[0], table)
    assert same_groups(leaves, peer.apply(x))
    expected = peer.predict_proba(x) if criterion == "gini" else peer.predict(x).T[..., None]
    for model, estimates in zip(models, expected, strict=True):
        assert model.estimates[leaves] == pytest.approx(estimates)
        assert model.importances == pytest.approx(peer.feature_importances_)


@pytest.mark.parametrize("criterion", CRITERIA)
def test_pruning_keeps_the_question_that_each_output_needs_and_no_other(criterion):
    random = np.random.default_rng(0)
    columns = {name: random.integers(0, 2, 200) for name in "abcd"}
    signals = np.transpose([columns["a"], columns["c"]])
    if criterion == "gini":
        answers = signals ^ (random.random(signals.shape) < 0.05)
    else:
        answers = 5 + 4 * signals + random.normal(size=signals.shape)
    first, second = fitted(read(columns), answers, criterion, prune=True)
    assert sorted(first.used) == sorted(second.used) == [0, 2]
    assert first.n_leaves == 4


def test_class_weights_must_be_given_for_each_output():
    _x, table, answers = numbers("gini", 40)
    with pytest.raises(EncinaError, match="should match number of outputs"):
        fitted(table, answers, "gini", class_weight=[{0: 1, 1: 2}])
