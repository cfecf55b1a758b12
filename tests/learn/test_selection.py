"""Ordered categories, wildcards, and asking only what is known today."""

import numpy as np
import pandas as pd
import polars as pl
import pytest

import encina

MARKS = ["IN", "SU", "BI", "NT", "SB"]
SIZES = ["tiny", "small", "large", "huge"]


def graded(scale, fails_below, seen=None):
    levels = np.arange(seen or len(scale)).repeat(12)
    return {"x": [scale[at] for at in levels], "y": np.where(levels < fails_below, "fail", "pass")}


@pytest.mark.parametrize(
    "scale",
    [
        MARKS,
        ["Muy bajo", "Bajo", "Medio", "Alto", "Muy alto"],
        ["IN 3", "SU 5", "BI 6", "NT 7", "SB 10"],
    ],
)
def test_a_level_that_training_lacked_goes_where_its_scale_says(scale, tmp_path):
    encina.grow(graded(scale, 2, seen=4), "y").save(tmp_path / "tree.json")
    tree = encina.load(tmp_path / "tree.json")
    assert f"x >= {scale[2]}?" in str(tree)
    assert tree.predict({"x": scale}).tolist() == ["fail", "fail", "pass", "pass", "pass"]


@pytest.mark.parametrize("way", ["option", "pandas", "polars"])
def test_a_given_order_allows_only_thresholds(way):
    table = {"x": SIZES * 10, "y": ["a", "b", "a", "b"] * 10}
    assert encina.rank(table, "y")[0].gain == 1
    order = {"x": SIZES} if way == "option" else None
    if way == "pandas":
        table["x"] = pd.Series(pd.Categorical(table["x"], SIZES, ordered=True))
    elif way == "polars":
        table["x"] = pl.Series(table["x"], dtype=pl.Enum(SIZES))
    # One level against three: 1 - 3/4 H(1/3).
    assert encina.rank(table, "y", order=order)[0].gain == pytest.approx(0.3113, abs=1e-4)
    tree = encina.grow(table, "y", order=order, prune=False)
    assert (tree.n_leaves, tree.predict(table).tolist()) == (4, table["y"])


def test_rules_on_a_scale_hold_only_the_levels_that_get_there():
    table = {"x": MARKS * 10, "y": list("aabcc") * 10}
    rules = encina.grow(table, "y", prune=False).export("rules")
    assert all(rule in rules for rule in ("x < BI", "x = BI", "x >= NT"))


def test_every_kind_of_question_can_be_asked_of_a_scale():
    ranking = encina.rank(graded(MARKS, 2), "y", ask=["x", "x=SU", "x>SU", "x>=SU"])
    sizes = sorted([group.rows for group in question.groups] for question in ranking)
    assert sizes == [[12] * 5, [12, 48], [24, 36], [48, 12]]


@pytest.mark.parametrize(
    ("finals", "target"),
    [
        (MARKS, "final<SU"),
        (["IN 4", "SU 5", "BI 6", "NT 8", "SB 9"], "final<SU"),
        (["IN 4", "SU 5", "BI 6", "NT 8", "SB 9"], "final<5"),
        (["IN 4", "SU 5", "BI 6", "NT 8", "SB 9"], "final<=in"),
    ],
)
def test_a_condition_on_a_scale(finals, target):
    table = {"mark": [2, 5, 6, 8, 9] * 8, "final": finals * 8}
    tree = encina.grow(table, target)
    assert tree.predict({"mark": [2, 5]}).tolist() == ["yes", "no"]
    assert tree.evaluate(table).confusion == ((32, 0), (0, 8))


def test_a_value_off_the_scale_is_a_word_in_a_target():
    table = {"mark": range(6), "final": [*MARKS, "NP"]}
    with pytest.raises(encina.EncinaError, match="NP"):
        encina.rank(table, "final<SU")
    assert encina.rank(table, "final<SU", words="yes").to_dict()["counts"] == [4, 2]
    assert encina.rank(table, "final<SU", words="skip").rows == 5


def test_comparing_plain_text_says_how_to_give_an_order():
    with pytest.raises(encina.EncinaError, match="order="):
        encina.rank({"mark": range(4), "size": SIZES}, "size<large")


TASKS = {name: [1, 2, 3, 4] for name in ("Task 1", "task 2 (%)", "exam", "a*")} | {
    "Task final": list("aabb")
}


@pytest.mark.parametrize(
    ("options", "asked"),
    [
        ({"ignore": "task*"}, {"exam", "a*"}),
        ({"use": ["Task ?", "*(%)"]}, {"Task 1", "task 2 (%)"}),
        ({"use": "a*"}, {"a*"}),
        ({"for_table": {"EXAM": [1, 2], "Task 1": ["-", "-"], "a*": [None, None]}}, {"exam"}),
        ({"for_table": {"exam": [1] * 9, "Task 1": [5] + [None] * 8}}, {"exam"}),
    ],
)
def test_which_columns_are_asked_about(options, asked):
    assert {one.column for one in encina.rank(TASKS, "Task final", **options)} == asked


def test_a_wildcard_that_matches_nothing_is_a_mistake():
    with pytest.raises(encina.EncinaError, match="No column matches"):
        encina.rank(TASKS, "Task final", ignore="quiz*")


def test_how_this_years_table_was_read_is_not_said(tmp_path, caplog):
    today = tmp_path / "today.csv"
    today.write_text("Marks so far\n\nfirst,second\n4,-\nNP,-\n6,-\n7,-\n")
    old = {"first": [1, 2, 8, 9] * 9, "second": [1, 2, 8, 9] * 9, "y": list("aabb") * 9}
    tree = encina.grow(old, "y", for_table=today, shuffle=True)
    assert [feature.name for feature in tree.model.features] == ["first"]
    assert not caplog.text
