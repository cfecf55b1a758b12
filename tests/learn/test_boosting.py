"""The rounds of boosting share one sorting, and are none the worse for it."""

import numpy as np
import pytest
from sklearn.ensemble import AdaBoostClassifier

import encina
from encina.learn import boosting


def table():
    random = np.random.default_rng(0)
    x = np.hstack([random.normal(size=(400, 3)), random.integers(0, 5, (400, 4))])
    return x, x[:, 0] + x[:, 4] + random.normal(size=400) > 2, random.uniform(0.5, 2, 400)


def asked(x, y, weights, kind=encina.TreeClassifier):
    tree = kind(prune=False, max_depth=3).fit(x, y, weights).tree_
    return tree.feature.tolist(), tree.threshold.tolist(), tree.value.tolist()


@pytest.fixture
def sortings(monkeypatch):
    calls, presort = [], boosting.presort
    monkeypatch.setattr(boosting, "presort", lambda *given: calls.append(1) or presort(*given))
    return calls


@pytest.mark.parametrize(("order", "dtype"), [("C", float), ("F", np.float32), ("C", int)])
def test_twenty_rounds_sort_once_and_give_the_same_ensemble(order, dtype, sortings, monkeypatch):
    x, y, weights = table()
    x = np.array(100 * x, dtype, order=order)
    booster = AdaBoostClassifier(encina.TreeClassifier(prune=False, max_depth=2), n_estimators=20)
    shared = booster.fit(x, y, weights).decision_function(x)
    monkeypatch.setattr(boosting, "_DEEPEST", 0)
    assert (shared == booster.fit(x, y, weights).decision_function(x)).all()
    assert len(sortings) == 1


@pytest.mark.parametrize("kind", [encina.TreeClassifier, encina.TreeRegressor])
@pytest.mark.parametrize("changed", [0, 1])
def test_cells_or_answers_changed_in_place_are_noticed(kind, changed, monkeypatch):
    given = table()
    before = asked(*given, kind)
    given[changed][:200] = given[changed][200:]
    after = asked(*given, kind)
    monkeypatch.setattr(boosting, "_DEEPEST", 0)
    assert before != after == asked(*given, kind)


def test_nothing_of_an_array_is_kept_once_it_is_dropped():
    given = table()
    asked(*given)
    assert boosting._KEPT
    del given
    assert not boosting._KEPT
