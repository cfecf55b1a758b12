import warnings

import numpy as np
import pandas as pd
import pytest
from sklearn.inspection import partial_dependence

import encina

MARKS = np.random.default_rng(0).uniform(0, 20, (3000, 2))


@pytest.mark.parametrize("rows", [10, 3000])
@pytest.mark.parametrize(("factor", "words"), [(np.nan, "blank"), (0.5, "scale"), (5, "scale")])
def test_an_array_gets_the_warnings_that_a_table_gets(rows, factor, words):
    model = encina.TreeClassifier().fit(MARKS, MARKS[:, 1] < 10)
    changed = MARKS[:rows] * [1, factor]
    for predict, given in [
        (model.predict, changed),
        (model.tree_.predict, changed),
        (model.tree_.predict, {"x1": changed[:, 1]}),
    ]:
        with pytest.warns(encina.EncinaWarning, match=f"x1.*{words}") as caught:
            predict(given)
        assert caught[0].filename == __file__


def test_more_rows_from_a_long_tail_raise_no_doubt():
    for seed in range(30):
        train, test = np.random.default_rng(seed).lognormal(0, 1.5, (2, 250))
        tree = encina.grow({"x": train, "y": train > 1}, "y", assess=False)
        with warnings.catch_warnings(action="error"):
            assert np.mean(tree.predict({"x": test}) == (test > 1)) > 0.9


def customers():
    random = np.random.default_rng(0)
    months, spent = random.integers(0, 73, 3000), random.lognormal(7, 1.2, 3000).round(2)
    table = pd.DataFrame({"months": months, "spent": spent, "age": random.integers(18, 96, 3000)})
    return table, (months < 20) | (spent > 3000) | (table["age"] > 80)


@pytest.mark.parametrize(
    "rows",
    ["months <= 1", "months <= 10", "months < 24", "spent < 200", "spent > 8000", "age <= 20"],
)
def test_a_slice_of_the_customers_is_on_the_same_scale(rows):
    table, left = customers()
    model = encina.TreeClassifier().fit(table, left)
    assert len(model.tree_.columns_used) == 3
    with warnings.catch_warnings(action="error"):
        assert model.score(table.query(rows), left[table.eval(rows)]) > 0.9


@pytest.mark.parametrize(
    ("column", "factor"), [("spent", 100), ("spent", 0.001), ("months", 30), ("age", 0.1)]
)
def test_other_units_are_noticed(column, factor):
    table, left = customers()
    with pytest.warns(encina.EncinaWarning, match=f"{column}.*scale"):
        encina.TreeClassifier().fit(table, left).predict(
            table.assign(**{column: table[column] * factor})
        )


def test_partial_dependence_raises_no_doubt():
    model = encina.TreeClassifier().fit(MARKS, MARKS[:, 1] < 10)
    with warnings.catch_warnings(action="error"):
        chances = partial_dependence(model, MARKS[:50], [1])["average"][0]
    assert chances[0] > 0.9 > 0.1 > chances[-1]
