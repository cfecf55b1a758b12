"""A table kept as bitsets grows the tree that its lists do."""

import numpy as np
import pandas as pd
import pytest

import encina
from encina.kernels.search import bitsets
from encina.learn import bins
from encina.model.impurity import term

SETTINGS = [
    {},
    {"criterion": "gini"},
    {"criterion": "gain_ratio", "multiway": True},
    {"min_samples_leaf": 9},
    {"max_leaf_nodes": 25},
    {"prune": True},
]


def questionnaire(classes, rows=900):
    random = np.random.default_rng(classes)
    scores = random.integers(0, 11, (6, rows))
    columns = {f"q{at}": score for at, score in enumerate(scores)} | {
        "twin": scores[0],
        "mostly_five": np.where(random.random(rows) < 0.7, 5, scores[1]),
        "skipped": np.where(random.random(rows) < 0.2, np.nan, scores[2]),
        "long": random.integers(0, 50, rows) / 4,  # its bits run into another word
        "ticked": random.integers(0, 2, rows),
        "smooth": random.normal(size=rows),
    }
    kinds = random.integers(0, 4, rows)
    signal = sum(np.nan_to_num(one) * random.normal() for one in columns.values())
    signal += 5 * kinds % 7 + 3 * random.normal(size=rows)
    frame = pd.DataFrame(columns).assign(kind=np.array(list("wxyz"))[kinds])
    return frame, signal.argsort().argsort() * classes // rows


def both_ways(monkeypatch, table, **settings):
    packed, pack = [], bins._as_bitsets
    monkeypatch.setattr(
        bins, "_as_bitsets", lambda *given: packed.append(pack(*given)) or packed[-1]
    )
    for room in (1_000, 0):
        monkeypatch.setattr(bins, "_BITS_A_CELL", room)
        model = encina.TreeClassifier(**{"prune": False} | settings).fit(*table).tree_.model
        assert bool(packed[-1]) == bool(room) and model.n_leaves > 2
        yield [(model.split(node), model.rows(node)) for node in model.walk()]


@pytest.mark.parametrize("settings", SETTINGS, ids=str)
@pytest.mark.parametrize("classes", [2, 7])
def test_the_same_questions_are_asked(classes, settings, monkeypatch):
    found, wanted = both_ways(monkeypatch, questionnaire(classes), search=False, **settings)
    assert found == wanted


@pytest.mark.parametrize(
    "settings", [{"max_features": 3}, {"splitter": "random"}, {"monotonic_cst": {"q0": 1}}], ids=str
)
def test_limits_allow_the_same_questions(settings, monkeypatch):
    found, wanted = both_ways(monkeypatch, questionnaire(2), **settings)
    assert found == wanted


def test_a_class_with_more_rows_than_a_byte_holds_is_counted_in_full():
    x = np.repeat([[0, 0, 1, 1], [1, 0, 1, 1], [2, 1, 0, 1]], [700, 300, 256], axis=0)
    tree = encina.TreeClassifier(prune=False).fit(x, x[:, 0]).tree_
    assert tree.n_node_samples.tolist() == [1256, 700, 556, 300, 256]


def test_a_rough_term_is_within_the_error_that_the_screen_allows():
    for count in np.unique(np.geomspace(1, 2**24, 3_000).round()):
        rough = float(bitsets._rough_term(np.float32(count), False))
        assert abs(rough - term(count, False)) <= count * bitsets._ERROR / 2
