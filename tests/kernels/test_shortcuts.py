"""Each way of saving time leaves the tree as it would be without it."""

import multiprocessing
import os
from concurrent.futures import ThreadPoolExecutor
from functools import partial

import numpy as np
import pandas as pd
import pytest
from scipy.sparse import csr_array

import encina
from encina.kernels import arrays
from encina.learn import bins, growing, growth
from encina.runtime import threads

TARGETS = [0, 2, 5]  # classes; none for a number


def mixed_table(classes, rows=2_500):
    random = np.random.default_rng(classes)
    tenths = random.integers(-60, 60, rows) / 10
    columns = {
        "tenths": tenths,
        "hundreds": random.integers(0, 90, rows) * 100,
        "rare": np.where(random.random(rows) < 0.9, 0.0, random.normal(size=rows).round(2)),
        "holed": np.where(random.random(rows) < 0.2, np.nan, random.integers(0, 70, rows) / 2),
        "edges": random.choice([-np.inf, -0.0, 0.0, 5e-324, 0.5, np.inf], rows),
        # It repeats enough to be tried, and then overflows its table.
        "crowded": np.where(random.random(rows) < 0.5, tenths.round(), random.normal(size=rows)),
        "smooth": random.normal(size=rows),
        "flag": random.integers(0, 2, rows),
    }
    kinds = random.integers(0, 6, rows)
    signal = sum(np.nan_to_num(one).clip(-3, 3) * random.normal() for one in columns.values())
    signal += random.normal(size=6)[kinds] + 2 * random.normal(size=rows)
    frame = pd.DataFrame(columns).assign(kind=np.array(list("uvwxyz"))[kinds])
    return frame, signal.argsort().argsort() * classes // rows if classes else signal


def questions(classes, table=None, **settings):
    kind = encina.TreeClassifier if classes else encina.TreeRegressor
    settings = {"prune": False, "max_depth": 9} | settings
    model = kind(**settings).fit(*table or mixed_table(classes)).tree_.model
    return [(model.split(node), model.rows(node)) for node in model.walk()]


@pytest.fixture
def eager_threads(monkeypatch):
    """However small the table, every step is shared."""
    monkeypatch.setattr(threads, "WORTH_A_THREAD", 1)
    monkeypatch.setattr(growth, "_WORTH_A_THREAD", 1)
    monkeypatch.setattr(growth, "_WORTH_SHARING", 1)


@pytest.mark.parametrize("prune", [False, True])
@pytest.mark.parametrize("classes", TARGETS)
def test_ranking_a_column_asks_what_sorting_it_does(classes, prune, monkeypatch):
    ranked = questions(classes, prune=prune, search=False)
    monkeypatch.setattr(bins, "_MOST_RANKED", 0)
    assert len(ranked) > 10 and ranked == questions(classes, prune=prune, search=False)


def test_marks_packed_as_bits_move_the_same_rows(monkeypatch):
    wanted = questions(2, multiway=True)
    monkeypatch.setattr(arrays, "_MOST_UNPACKED", 0)
    assert questions(2, multiway=True) == wanted


@pytest.mark.usefixtures("eager_threads")
@pytest.mark.parametrize("multiway", [False, True])
@pytest.mark.parametrize("classes", TARGETS)
def test_threads_that_run_out_of_room_grow_the_same_tree(classes, multiway, monkeypatch):
    wanted = questions(classes, multiway=multiway, n_jobs=1)
    monkeypatch.setattr(growing, "_MOST_SUMS_AT_FIRST", 1)
    for jobs in (1, 2, 7):
        assert questions(classes, multiway=multiway, n_jobs=jobs) == wanted


@pytest.mark.usefixtures("eager_threads")
def test_fits_at_the_same_time_keep_their_threads_apart():
    table = mixed_table(2)
    with ThreadPoolExecutor(3) as callers:
        found = list(callers.map(lambda _turn: questions(2, table, n_jobs=2), range(6)))
    assert found == [questions(2, table, n_jobs=1)] * 6


def leaves_on_two_threads():
    x = np.random.default_rng(0).normal(size=(3_000, 5))
    return encina.TreeRegressor(prune=False, max_depth=4, n_jobs=2).fit(x, x[:, 0]).get_n_leaves()


@pytest.mark.skipif(not hasattr(os, "fork"), reason="needs fork")
@pytest.mark.filterwarnings("ignore:.*fork")
def test_a_forked_child_does_not_wait_for_its_parents_resting_threads():
    assert leaves_on_two_threads() == 16
    with multiprocessing.get_context("fork").Pool(1) as children:
        assert children.apply_async(leaves_on_two_threads).get(timeout=120) == 16


@pytest.mark.usefixtures("eager_threads")
@pytest.mark.parametrize("seed", range(6))
def test_a_few_very_light_rows_are_still_set_apart(seed):
    random = np.random.default_rng(seed)
    x, weights = random.normal(size=(5_000, 4)), random.uniform(0.5, 1.5, 5_000)
    x[:, 2], weights[:3] = np.arange(5_000) < 3, weights[:3] / 1_000
    for jobs in (1, 2):
        tree = encina.TreeRegressor(prune=False, n_jobs=jobs).fit(x, x[:, 2], weights)
        assert tree.tree_.feature.tolist() == [2, -2, -2]


@pytest.mark.parametrize("seed", range(3))
def test_a_sparse_column_with_no_zeros_is_pruned_as_a_dense_one_is(seed):
    random = np.random.default_rng(seed)
    x = random.integers([100, 0, 200], [130, 5, 204], (400, 3)).astype(float)
    y = np.sin(x[:, 0] / 3) + x[:, 1] / 2 + x[:, 2] - 202 + random.normal(size=400) > 1
    wanted, found = (encina.TreeClassifier().fit(one, y).tree_.model for one in (x, csr_array(x)))
    assert found.splits["merit"].tolist() == wanted.splits["merit"].tolist()


def test_small_whole_numbers_are_counted_however_little_room_there_is_to_rank(monkeypatch):
    random = np.random.default_rng(0)
    x = random.integers(1, 31, (3_000, 40)) * (random.random((3_000, 40)) < 0.04)
    table = x, x[:, :20].sum(axis=1) + 5 * random.normal(size=3_000) > 12
    fit = partial(encina.TreeClassifier(search=False).fit, *table)
    wanted = fit().tree_.model.splits["choices"].tolist()
    monkeypatch.setattr(bins, "_MOST_RANKED", 4)
    assert fit().tree_.model.splits["choices"].tolist() == wanted


def test_a_sparse_pandas_column_is_read_as_its_numbers():
    frame, y = mixed_table(2)
    thin = frame.astype({"rare": pd.SparseDtype(float, 0.0)})
    assert questions(2, (thin, y)) == questions(2)
