import warnings

import numpy as np
import pytest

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
