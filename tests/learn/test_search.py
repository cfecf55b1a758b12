import numpy as np
import oracle
import pytest

import encina
from encina.model import impurity


def hidden_pair():
    """`a` and `b` decide together and gain nothing alone; `lure` gains a little."""
    random = np.random.default_rng(0)
    a, b = random.random((2, 600)) < 0.5
    return {"lure": (a ^ b) ^ (random.random(600) < 0.35), "a": a, "b": b, "y": a ^ b}


@pytest.mark.parametrize("limit", [{"max_depth": 2}, {"max_leaf_nodes": 4}, {}], ids=str)
@pytest.mark.parametrize("search", [True, "auto"])
def test_it_passes_over_the_highest_gain_for_a_better_tree_and_says_so(limit, search):
    table = hidden_pair()
    tree = encina.grow(table, "y", search=search, **limit)
    assert encina.grow(table, "y", search=False, **limit).columns_used[0] == "lure"
    assert (tree.n_leaves, sorted(tree.columns_used)) == (4, ["a", "b"])
    assert tree.predict(table).tolist() == table["y"].tolist()
    assert tree.model.diagnostics.looked_ahead == (0,)
    assert "ooking ahead" in str(tree)


def test_the_textbook_tree_stays_greedy():
    tree = encina.grow(hidden_pair(), "y", prune=False, assess=False)
    assert (tree.model.split(0).column, tree.model.method.searched) == ("lure", False)


def test_the_first_question_is_the_recommended_one_or_else_it_is_said():
    same = []
    for seed in range(20):
        random = np.random.default_rng(seed)
        table = oracle.random_columns(random, 300)
        table["y"] = oracle.random_answers(random, table, 3)
        model = encina.grow(table, "y", assess=False).model
        if model.depth:
            same.append(model.split(0) == encina.rank(table, "y").recommended.split)
            assert same[-1] != (0 in model.diagnostics.looked_ahead)
    assert sum(same) >= 15


@pytest.mark.parametrize("criterion", ["entropy", "gini"])
def test_nodes_that_the_effort_did_not_reach_are_measured_like_the_rest(criterion):
    random = np.random.default_rng(0)
    a, b, c = random.random((3, 11_000))
    table = {"a": a, "b": b, "c": c, "y": a + b > 2 * c}
    model = encina.grow(table, "y", criterion=criterion).model
    measure = getattr(impurity, criterion)
    assert model.nodes["cost"] == pytest.approx([sum(n) * measure(n) for n in model.counts])
    assert len(model.diagnostics.competitors) > 30
    for node, listed in model.diagnostics.competitors.items():
        assert sum(group.rows for group in listed[0].groups) == model.rows(node)


def test_an_unknown_kind_of_search_is_refused():
    with pytest.raises(encina.EncinaError, match='True, False or "auto"'):
        encina.grow(hidden_pair(), "y", search="deep")


def test_a_forced_first_question_stays():
    tree = encina.grow(hidden_pair(), "y", search=True, first="lure", assess=False)
    assert tree.columns_used[0] == "lure"


@pytest.mark.parametrize("prune", [False, True])
@pytest.mark.parametrize("classes", [0, 2, 5])
@pytest.mark.parametrize("seed", range(4))
def test_on_training_rows_it_is_never_worse_than_greedy_growth(seed, classes, prune):
    random = np.random.default_rng(seed)
    table = oracle.random_columns(random, 300)
    y = table["y"] = np.array(oracle.random_answers(random, table, classes))
    limit = {"max_depth": 3} if seed % 2 else {"max_leaf_nodes": 7}
    settings = {
        "prune": prune,
        "assess": False,
        "multiway": seed > 1,
        "min_samples_leaf": 3,
        **limit,
    }
    greedy, searched = (encina.grow(table, "y", search=s, **settings) for s in (False, True))

    def loss(tree):
        return np.sum(tree.predict(table) != y if classes else (tree.predict(table) - y) ** 2)

    assert loss(searched) <= loss(greedy) + 1e-9
    assert searched.depth <= limit.get("max_depth", 99)
    assert searched.n_leaves <= limit.get("max_leaf_nodes", 999)
    assert searched.model.nodes["rows"].min() >= 3
