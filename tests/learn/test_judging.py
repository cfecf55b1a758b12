import honesty
import numpy as np
import pytest
from scipy import stats
from sklearn import metrics

import encina


def test_the_unseen_score_is_unbiased_and_its_interval_covers_the_truth():
    bias, covered = np.mean([honesty.study(name, 200, 40) for name in honesty.TRUTHS], axis=0)
    assert abs(bias) < 0.01
    assert 0.89 <= covered <= 0.995


def noisy(seed, rows=400):
    random = np.random.default_rng(seed)
    x = random.normal(size=rows)
    return {"x": x, "w": random.uniform(0, 3, rows), "mark": 3 * x + random.normal(size=rows)}


def test_class_scores_agree_with_scikit_learn_and_scipy():
    tree, table = encina.grow(noisy(0), "mark<1", ignore=["w"]), noisy(1)
    actual, predicted = table["mark"] < 1, tree.predict(table) == "yes"
    score = tree.evaluate(table)
    assert np.array_equal(score.confusion, metrics.confusion_matrix(actual, predicted))
    assert score.recall == metrics.recall_score(actual, predicted)
    assert score.precision == metrics.precision_score(actual, predicted)
    assert score.baseline == max(actual.mean(), 1 - actual.mean())
    interval = stats.binomtest(int(np.sum(actual == predicted)), 400).proportion_ci(method="wilson")
    assert (score.low, score.high) == pytest.approx(interval, abs=1e-5)
    assert score.beats_baseline


def test_weighted_numeric_scores_agree_with_scikit_learn():
    tree, table = encina.grow(noisy(0), "mark", weight="w"), noisy(1)
    pair, weighed = (table["mark"], tree.predict(table)), {"sample_weight": table["w"]}
    score = tree.evaluate(table)
    assert score.rmse == pytest.approx(metrics.root_mean_squared_error(*pair, **weighed))
    assert score.r2 == pytest.approx(metrics.r2_score(*pair, **weighed))
    assert score.low < score.rmse < score.high < score.baseline


def test_the_depth_curve_shows_memorising():
    curve = encina.grow(noisy(0), "mark<1").model.diagnostics.depth_curve
    assert list(curve.seen) == sorted(curve.seen)
    assert curve.seen[-1] == 1
    assert curve.unseen[0] < curve.unseen[-1] < curve.unseen[1]


def test_a_column_that_gives_the_answer_away_is_named():
    table = noisy(0)
    assert encina.grow(table, "mark<1").model.diagnostics.leakage is None
    table = {"x": table["x"], "refund": table["mark"], "left": table["mark"] < 1}
    assert encina.grow(table, "left").model.diagnostics.leakage == "refund"


@pytest.mark.parametrize(("unit", "weight"), [(1e-170, 1), (1e160, 1), (1, 1e-200), (1, 1e200)])
def test_scores_do_not_depend_on_the_units(unit, weight):
    def score(unit, weight):
        train, test = (
            {**t, "mark": t["mark"] * unit, "w": t["w"] * weight} for t in map(noisy, (0, 1))
        )
        found = encina.grow(train, "mark", weight="w", assess=False).evaluate(test)
        return found.r2, found.rmse / unit, found.high / unit

    assert score(unit, weight) == pytest.approx(score(1, 1))


def test_one_light_row_with_the_only_error_still_gets_an_interval():
    table = {"x": [0, 1] * 20 + [0], "y": [1, 5] * 20 + [2], "w": [1e7] * 40 + [1]}
    unseen = encina.grow(table, "y", task="regression", weight="w").unseen
    assert 0 < unseen.low < unseen.rmse < unseen.high < np.inf
