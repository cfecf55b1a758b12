import numpy as np
import pytest
from terminal import output, record, refusal, write_csv

from encina.views.rendering import FORMATS


def test_the_screen_has_the_tree_and_its_score_beside_the_baseline(marks):
    text = output("grow", marks, "-t", "G3<10")
    unseen = record("grow", marks, "-t", "G3<10")["unseen"]
    assert "G1 >= 11?  (60 rows)\n├─ yes → G3 >= 10  (24 of 24)" in text
    assert f"On rows it did not see it is right {unseen['accuracy']:.0%} of the time" in text
    assert f'always answering "G3 >= 10" is right {unseen["baseline"]:.0%}' in text


def test_limits_and_a_forced_question_reach_the_learner(marks):
    def grown(*options):
        return record("grow", marks, "-t", "G3<10", "--no-prune", *options)

    assert grown()["leaves"] > 3
    assert grown("--max-depth", 1)["depth"] == 1
    assert grown("--max-leaves", 3)["leaves"] == 3
    assert grown("--min-leaf", 31)["leaves"] == 1
    assert grown("--first", "group")["columns_used"][0] == "group"


def test_a_numeric_target_shows_means_and_errors(marks):
    text = output("grow", marks, "-t", "G3")
    assert all(part in text for part in ("(regression)", "±", "RMSE", "R²"))
    unseen = record("grow", marks, "-t", "G3")["unseen"]
    assert unseen["rmse"] < unseen["baseline"]


def test_a_miss_cost_changes_answers_and_is_said(marks):
    text = output("grow", marks, "-t", "G3<10", "--use", "G1", "--no-prune", "--miss-cost", "2,5")
    assert "G3 < 10  (3 of 6)  chance of G3 < 10: 50%" in text
    assert "G3 >= 10  (3 of 6)" not in text
    assert "counts as 2.5 false alarms" in text


def test_looking_ahead_is_said(tmp_path):
    random = np.random.default_rng(0)
    u, v = random.integers(0, 2, (2, 400))
    hint = np.where(random.random(400) < 0.7, u ^ v, 1 - (u ^ v))
    table = write_csv(tmp_path / "t.csv", {"hint": hint, "u": u, "v": v, "y": u ^ v})
    assert "Looking ahead" in output("grow", table, "-t", "y", "--search", "--max-depth", 2)
    assert "Looking ahead" in output("grow", table, "-t", "y", "--max-depth", 2)
    assert "Looking ahead" not in output("grow", table, "-t", "y", "--no-search", "--max-depth", 2)


def test_cautions_about_a_small_table_and_a_giveaway(tmp_path):
    assert "too small to judge" in output("grow", "example:lesson")
    table = write_csv(tmp_path / "t.csv", {"copy": ["p", "q"] * 50, "y": ["a", "b"] * 50})
    assert "copy alone gives the answer away" in output("grow", table, "-t", "y")


def test_a_large_tree_folds_in_grow_and_is_whole_in_show(tmp_path):
    random = np.random.default_rng(0)
    columns = {name: random.normal(size=600) for name in "uvw"}
    table = write_csv(tmp_path / "t.csv", columns | {"y": random.choice(["a", "b"], 600)})
    text = output("grow", table, "-t", "y", "--no-prune", "-o", tmp_path / "tree.json")
    assert "shortened" in text
    assert len(text.splitlines()) < 80
    leaves = record("show", tmp_path / "tree.json")["leaves"]
    assert output("show", tmp_path / "tree.json").count("%\n") == leaves > 100


def test_outputs_are_checked_before_the_table_is_read(tmp_path):
    table = write_csv(tmp_path / "t.csv", {"x": [1]})
    same = tmp_path / "out"
    assert "input" in refusal("grow", table, "-t", "missing", "-o", table)
    assert "folder" in refusal("grow", table, "-t", "missing", "--report", same / "r.html")
    assert "own name" in refusal("grow", table, "-t", "missing", "-o", same, "--report", same)


@pytest.mark.parametrize("form", FORMATS)
def test_show_prints_or_writes_every_format(form, tree, tmp_path):
    printed = output("show", tree, "--format", form)
    path = tmp_path / f"shown{FORMATS[form] or ''}"
    output("show", tree, "-o", path, *([] if FORMATS[form] else ["--format", form]))
    assert ("sizes" if form == "sizes" else "G1") in printed
    assert path.read_text().strip() == printed.strip()


def test_show_lights_the_path_of_one_row(tree, marks):
    low, same, high = (output("show", tree, "--light", marks, "--row", row) for row in (1, 2, 10))
    assert low == same
    assert len({low, high, output("show", tree, "--format", "svg")}) == 3
    assert "1 to 60" in refusal("show", tree, "--light", marks, "--row", 61)
    assert "svg" in refusal("show", tree, "--light", marks, "--format", "sql")


def test_evaluate_counts_the_right_answers(tree, marks):
    score = record("evaluate", tree, marks)
    assert (score["rows"], score["accuracy"]) == (60, pytest.approx(51 / 60))
    assert score["baseline"] == pytest.approx(33 / 60)
    assert "On these 60 rows it is right 85%" in output("evaluate", tree, marks)
