"""Not knowing is not safety: a row stops at a question that never saw its value."""

import numpy as np
import polars as pl
import pytest
from terminal import record, write_csv

import encina
from encina.model.splits import Form

pytestmark = pytest.mark.filterwarnings("ignore::encina.EncinaWarning")


def school(random, rows):
    """Some towns have only high marks, and only low marks are ever without absences."""
    mark = random.integers(0, 10, rows)
    town = np.where(mark < 5, random.choice(list("abc"), rows), random.choice(list("bcde"), rows))
    absences = random.integers(0, 20, rows)
    odds = 3.0 * (mark < 5) + 3.0 * np.isin(town, ["b", "e"]) + 3.0 * (absences > 9) - 4.5
    blank = (mark < 5) & (random.random(rows) < 0.2)
    return {
        "mark": mark.tolist(),
        "town": town.tolist(),
        "absences": np.where(blank, None, absences).tolist(),
        "y": np.where(odds + random.logistic(size=rows) > 0, "fail", "pass").tolist(),
    }


def branch_of(split, value):
    if value is None:
        return split.blank_branch
    if split.form is Form.BLANK:
        return 0
    if split.form is Form.EACH:
        return split.categories.index(value)
    return int(value in split.categories if split.categories else value >= split.threshold)


def by_hand(model, training, row):
    """Take the training rows down the tree beside `row`, and stop where none is like it."""
    node = 0
    while split := model.split(node):
        value, seen = row[split.column], {other[split.column] for other in training}
        if (value is None or split.categories) and value not in seen:
            break
        branch = branch_of(split, value)
        training = [other for other in training if branch_of(split, other[split.column]) == branch]
        node = model.children(node)[branch]
    return node


@pytest.mark.parametrize("multiway", [False, True])
def test_rows_stop_where_training_had_nothing_like_them(multiway, tmp_path):
    table = school(np.random.default_rng(0), 1500)
    tree = encina.grow(table, "y", multiway=multiway, first="mark>=5", assess=False)
    training = pl.DataFrame(table).to_dicts()
    rows = [
        {"mark": mark, "town": town, "absences": absences}
        for mark in (2, 8, None)
        for town in (*"abcdez", None)
        for absences in (1, 15, None)
    ]
    new, nodes = pl.DataFrame(rows), [by_hand(tree.model, training, row) for row in rows]
    stopped = [tree.model.split(node) is not None for node in nodes]
    assert stopped[rows.index({"mark": 8, "town": "a", "absences": 15})]
    assert not stopped[rows.index({"mark": 2, "town": "a", "absences": None})]
    tree.save(tmp_path / "tree.json")
    for one in (tree, encina.load(tmp_path / "tree.json")):
        assert one.predict_proba(new).tolist() == tree.model.estimates[nodes].tolist()
    new.with_row_index().write_csv(tmp_path / "new.csv")
    listed = record("predict", tmp_path / "tree.json", tmp_path / "new.csv")
    assert [row["needs_review"] for row in listed] == stopped
    assert ["never saw" in row["reason"] for row in listed] == stopped
    assert "never saw a" in tree.export("text")


@pytest.mark.parametrize("prune", [True, False])
def test_a_missed_exam_is_marked_and_only_a_default_tree_stops_it(prune, tmp_path):
    table = {"mark": [2] * 20 + [8] * 40, "y": ["fail"] * 20 + ["pass"] * 40}
    encina.grow(table, "y", flag="fail", prune=prune).save(tmp_path / "tree.json")
    new = write_csv(tmp_path / "new.csv", {"n": range(9), "mark": ["NP", "", 2, *[8] * 6]})
    rows = record("predict", tmp_path / "tree.json", new)
    assert [row["needs_review"] for row in rows] == [True, True, *[False] * 7]
    assert rows[0]["probability"] == pytest.approx(1 / 3 if prune else 0)


def test_a_new_word_is_not_one_of_trainings_blanks(tmp_path):
    marks = [1, 2, 3, 4] * 15 + [5, 5.5, 6, 6.5, 7, 7.5, 8, 9] * 15 + [""] * 6 + ["exento"] * 4
    columns = {"mark": marks, "y": ["fail"] * 60 + ["pass"] * 130}
    encina.grow(write_csv(tmp_path / "old.csv", columns), "y").save(tmp_path / "tree.json")
    marks = ["3*", "", "-", "Exento", *[2, 8] * 10]
    new = write_csv(tmp_path / "new.csv", {"n": range(24), "mark": marks})
    rows = record("predict", tmp_path / "tree.json", new)
    assert [row["needs_review"] for row in rows] == [True, *[False] * 23]
    assert rows[0]["reason"].startswith("mark = 3*")


def test_the_unseen_score_stops_rows_too():
    """The one blank is never in its own fold's training. The larger branch gets it wrong."""
    marks = [1.0] * 40 + [5.0] * 30 + [9.0] * 30 + [None]
    table = {"mark": marks, "y": ["a"] * 40 + ["b"] * 30 + ["c"] * 30 + ["a"]}
    assert encina.grow(table, "y").unseen.accuracy == 1
    assert encina.grow(table, "y", prune=False).unseen.accuracy == pytest.approx(100 / 101)
