"""Trees of counts and of medians, as a user meets them."""

import json
import statistics

import numpy as np
import pytest

import encina
from encina.errors import EncinaError
from encina.views.exports import export

NEW = ["poisson", "absolute_error"]


def shop(rows=120):
    """Simulated days: nobody comes when it is shut, and more when it is warm."""
    random = np.random.default_rng(0)
    state, warmth = random.choice(["open", "open", "shut"], rows), random.normal(size=rows).round(1)
    visits = random.poisson(np.where(warmth > 0, 12, 2)) * (state == "open")
    noise = np.where(random.random(rows) < 0.1, np.nan, random.normal(size=rows).round(1))
    return {"state": state, "warmth": warmth, "noise": noise, "visits": visits}


@pytest.fixture(scope="module", params=NEW)
def tree(request):
    return encina.grow(shop(), target="visits", criterion=request.param, search=False)


def test_a_default_tree_finds_the_rule_and_may_answer_zero(tree):
    days = {"state": ["shut", "open", "open"], "warmth": [1.0, -1.0, 1.0], "noise": [0.0] * 3}
    assert list(tree.predict(days)) == pytest.approx([0, 2, 12], rel=0.25)
    assert tree.model.n_leaves == 3
    assert tree.model.diagnostics.unseen.beats_baseline


def test_it_reads_the_same_once_saved(tree, tmp_path):
    tree.save(tmp_path / "tree.json")
    loaded = encina.load(tmp_path / "tree.json")
    assert str(loaded) == str(tree)
    assert loaded.model.spreads.tolist() == tree.model.spreads.tolist()
    assert export(loaded.model, "sql") == export(tree.model, "sql")


def test_a_builder_keeps_the_criterion_of_the_tree_that_it_edits(tree):
    edited = encina.Builder(shop(), tree=tree).tree.model
    assert edited.method.criterion == tree.model.method.criterion
    assert edited.estimates == pytest.approx(tree.model.estimates)


def test_a_median_is_never_called_a_mean(tree):
    median, text = tree.model.target.median, str(tree)
    assert ("the median of visits is" in text) is ("mean absolute error" in text) is median
    assert ("averages" in text) is ("standard deviation" in text) is ("RMSE" in text) is not median


def test_the_score_of_medians_is_their_mean_absolute_error():
    days = shop()
    tree = encina.grow(days, target="visits", criterion="absolute_error", max_depth=1, assess=False)
    score, visits = tree.evaluate(days), days["visits"]
    assert score.mae == pytest.approx(np.abs(np.array(tree.predict(days)) - visits).mean())
    assert score.baseline == pytest.approx(np.abs(np.median(visits) - visits).mean())
    assert score.low < score.mae < score.high


def test_a_shared_tree_holds_no_median_that_is_one_rows_own_value(tmp_path):
    random = np.random.default_rng(0)
    years = np.arange(45) // 15
    pay = (1000 + 500 * years + random.uniform(0, 90, 45)).round(3)
    table = {"years": years, "noise": random.integers(0, 4, 45), "pay": pay}
    medians = np.median(pay.reshape(3, 15), axis=1)

    tree = encina.grow(table, "pay", criterion="absolute_error")
    tree.save(tmp_path / "tree.json")
    kept = []
    json.loads((tmp_path / "tree.json").read_text(), parse_float=lambda x: kept.append(float(x)))
    assert not set(kept) & set(pay)
    assert tree.predict(table)[::15] == pytest.approx(medians, abs=10)

    exact = encina.grow(table, "pay", criterion="absolute_error", prune=False, use=["years"])
    assert list(exact.predict(table)[::15]) == list(medians)


def test_whole_weights_give_the_median_of_repeated_rows():
    table = {"x": [1, 1, 1, 2, 2, 2], "y": [1, 5, 9, 20, 30, 70], "w": [3, 2, 1, 1, 1, 5]}
    ranking = encina.rank(table, target="y", weight="w", criterion="absolute_error")
    tree = encina.grow(table, target="y", weight="w", criterion="absolute_error", prune=False)
    expected = [statistics.median([1, 1, 1, 5, 5, 9]), 70]
    assert [group.mean for group in ranking[0].groups] == expected == [3, 70]
    assert list(tree.predict({"x": [1, 2]})) == expected


@pytest.mark.parametrize("criterion", NEW)
def test_a_ranking_marks_noise_and_names_its_figures(criterion):
    ranking = encina.rank(shop(), target="visits", criterion=criterion)
    assert {one.column: one.by_chance for one in ranking if one.column != "warmth"} == {
        "state": False,
        "noise": True,
    }
    shut = next(one for one in ranking if one.column == "state").groups[1]
    assert (shut.mean, shut.entropy) == (0, 0)
    keys = {"mean", "half_deviance"} if criterion == "poisson" else {"median", "absolute_error"}
    record = json.loads(json.dumps(ranking.to_dict()))
    assert keys <= record.keys()
    assert "variance" not in record


@pytest.mark.parametrize("criterion", NEW)
def test_a_split_by_hand_has_the_criterions_answers(criterion):
    days, average = shop(), np.mean if criterion == "poisson" else np.median
    builder = encina.Builder(days, target="visits", criterion=criterion)
    builder.split((), "warmth>=0.5")
    expected = [average(days["visits"][(days["warmth"] >= 0.5) == side]) for side in (False, True)]
    assert list(builder.tree.predict({"warmth": [0.0, 1.0]})) == pytest.approx(expected)


@pytest.mark.parametrize(
    ("visits", "options", "words"),
    [
        ([3, -2, 0, 1], {}, "visits are negative, such as .2"),
        ([0, 0, 0, 0], {}, "sum of visits is not positive"),
        (["a", "b", "a", "b"], {}, "needs a target of numbers"),
        ([1, 2, 1, 2], {"task": "classification"}, "this one has classes"),
    ],
)
def test_poisson_refuses_what_is_not_counts(visits, options, words):
    with pytest.raises(EncinaError, match=words):
        encina.grow({"x": [1, 2, 3, 5], "visits": visits}, "visits", criterion="poisson", **options)


def test_a_condition_names_the_criterion_that_it_cannot_go_with():
    with pytest.raises(EncinaError, match="criterion='poisson' is for numbers"):
        encina.grow({"x": [1, 2, 3], "visits": [0, 4, 5]}, "visits>1", criterion="poisson")
