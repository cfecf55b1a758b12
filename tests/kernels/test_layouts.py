"""However a table is stored, and whichever way its cells are summed, the tree is the same."""

import tracemalloc

import numpy as np
import pandas as pd
import pytest
from scipy import sparse

import encina
from encina.learn import bins


def mostly_zeros(seed, rows=300):
    random = np.random.default_rng(seed)
    odd = random.choice([0.5, 40, np.inf, np.nan], rows)
    columns = [
        random.random(rows) < 0.1,
        random.random(rows) < 0.9,
        random.poisson(0.5, rows),
        random.integers(-40, 40, rows) / 4 * (random.random(rows) < 0.3),
        np.where(random.random(rows) < 0.2, np.nan, random.integers(-2, 3, rows)),
        # A sample of these looks like small whole numbers.
        np.where(random.random(rows) < 0.02, odd, random.integers(0, 3, rows)),
        np.zeros(rows),
        np.full(rows, np.nan),
    ]
    x = np.column_stack(columns)
    return x, np.nan_to_num(x).clip(-2, 2) @ random.normal(size=8) + random.normal(size=rows)


def tree_for(signal, classes, **settings):
    if not classes:
        return encina.TreeRegressor(prune=False, **settings), signal
    labels = signal.argsort().argsort() * classes // len(signal)
    return encina.TreeClassifier(prune=False, **settings), labels


@pytest.mark.parametrize("by_cell", [False, True])
@pytest.mark.parametrize("classes", [0, 2, 5])
def test_sparse_single_and_double_precision_give_one_tree(classes, by_cell, monkeypatch):
    x, signal = mostly_zeros(classes)
    if by_cell:
        monkeypatch.setattr(bins, "_SMALL_HISTOGRAM", 0)
        x[:, :3] *= np.random.default_rng(0).integers(1, 999, (len(x), 3)) / 8
    tree, y = tree_for(signal, classes, max_depth=6)
    wanted = tree.fit(x, y).tree_.model
    leaves = tree.apply(x)
    for given in (x.astype(np.float32, order="F"), sparse.csr_array(x), sparse.coo_matrix(x)):
        found = tree.fit(given, y).tree_.model
        assert found.features == wanted.features
        assert [*map(found.split, found.walk())] == [*map(wanted.split, wanted.walk())]
        assert np.array_equal(tree.apply(given), leaves)


@pytest.mark.parametrize("classes", [0, 2, 5])
def test_counting_divides_rows_as_sorting_does(classes, monkeypatch):
    monkeypatch.setattr(bins, "_MOST_RANKED", 0)
    x, signal = mostly_zeros(10 + classes, 600)
    tree, y = tree_for(signal, classes)
    # Fractions are then never counted.
    assert np.array_equal(tree.fit(x, y).apply(x), tree.fit(x + 0.25, y).apply(x + 0.25))


def test_repeated_and_zero_cells_of_a_sparse_matrix_add_up():
    x = sparse.csr_matrix(([1.0, 2.0, 0.0, 1.0, -1.0, 3.0], [0] * 6, [0, 2, 3, 5, 6]), (4, 1))
    tree = encina.TreeClassifier(prune=False).fit(x, [1, 0, 0, 1])
    assert (tree.get_n_leaves(), tree.predict(x).tolist(), x.nnz) == (2, [1, 0, 0, 1], 6)


def test_a_sparse_matrix_is_never_made_dense():
    rows = np.arange(20_000)
    x = sparse.csr_matrix((np.ones(100), (rows[:100], rows[:100] % 2)), (len(rows), 5_000))
    tree = encina.TreeClassifier(prune=False).fit(x, rows < 100)
    tracemalloc.start()
    assert np.array_equal(tree.fit(x, rows < 100).predict(x), rows < 100)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < x.shape[0] * x.shape[1] / 2


def test_with_every_column_set_aside_the_tree_is_one_leaf():
    table = {"same": [1] * 30, "y": ["a", "b", "b"] * 10}
    assert encina.grow(table, "y").predict({"same": [1]}).tolist() == ["b"]


def test_a_few_pandas_rows_are_still_matched_by_name():
    x, signal = mostly_zeros(0)
    frame = pd.DataFrame(x).add_prefix("c")
    tree = encina.TreeRegressor(prune=False, max_depth=4).fit(frame, signal)
    for few in (frame[:3], frame.iloc[:3, ::-1]):
        assert np.array_equal(tree.predict(few), tree.predict(x)[:3])
