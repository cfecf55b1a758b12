"""Inputs with known answers: the lesson's numbers, and faults reported in other tree tools."""

from itertools import product

import numpy as np
import pandas as pd
import polars as pl
import pytest
from terminal import output, record, refusal, run, strict_json, write_csv

import encina
from encina import examples

AABB = ["a", "a", "b", "b"]


def textbook(x, y=AABB, **options):
    return encina.grow({"x": x, "y": y}, "y", prune=False, assess=False, **options)


def gains(ranking):
    return {scored.column: round(scored.gain, 3) for scored in ranking}


@pytest.mark.parametrize(("a", "bits"), [(10, 0), (9, 0.469), (8, 0.722), (6, 0.971), (5, 1)])
def test_entropy_of_groups_of_ten(a, bits):
    assert round(record("entropy", a, 10 - a)["entropy"], 3) == bits
    assert round(encina.entropy(["a"] * a + ["b"] * (10 - a)), 3) == bits


def test_entropy_of_busy_and_quiet_days():
    assert round(record("entropy", 131, 234)["entropy"], 3) == 0.942


def test_the_lesson_table():
    ranking = record("rank", "example:lesson")
    assert round(ranking["entropy"], 3) == 0.971
    assert [
        (question["column"], round(question["entropy_after"], 3), round(question["gain"], 3))
        for question in ranking["questions"]
    ] == [("prácticas", 0.361, 0.610), ("asistencia", 0.846, 0.125)]
    assert record("grow", "example:lesson")["columns_used"][0] == "prácticas"


def test_the_lesson_table_with_its_last_label_changed():
    columns = pl.read_csv(examples.find("lesson").path).to_dict(as_series=False)
    columns["resultado"][-1] = "aprueba"
    ranking = encina.rank(columns, "resultado")
    assert round(ranking.entropy, 3) == 0.881
    assert gains(ranking) == {"prácticas": 0.396, "asistencia": 0.035}


@pytest.mark.parametrize(
    ("counts", "gain"),
    [
        ([(2, 3), (4, 0), (3, 2)], 0.2467),
        ([(3, 4), (6, 1)], 0.1518),
        ([(6, 2), (3, 3)], 0.0481),
        ([(2, 2), (4, 2), (3, 1)], 0.0292),
    ],
    ids=["outlook", "humidity", "windy", "temperature"],
)
def test_gains_of_quinlans_tennis_counts(counts, gain):
    x = [f"v{at}" for at, (yes, no) in enumerate(counts) for _row in range(yes + no)]
    y = [label for yes, no in counts for label in ["yes"] * yes + ["no"] * no]
    ranking = encina.rank({"x": x, "y": y}, "y", multiway=True)
    assert (round(ranking.entropy, 4), round(ranking[0].gain, 4)) == (0.9403, gain)


def test_the_simulated_bikes():
    ranking = record("rank", "example:bikes", "--ask", "weather", "--ask", "temp_c>=12")
    assert (ranking["rows"], round(ranking["entropy"], 3)) == (365, 0.942)
    assert [question["column"] for question in ranking["questions"]] == ["temp_c", "weather"]


def neighbours(value):
    return (np.float64(value).view(np.int64) + np.arange(4)).view(np.float64)


@pytest.mark.parametrize(
    "x",
    [
        [1767225600, 1767225602, 1767225605, 1767225607],
        [2**53 + 1, 2**53 + 3, 2**53 + 5, 2**53 + 7],
        [2**62, 2**62 + 2, 2**62 + 4, 2**62 + 6],
        [1e-9, 2e-9, 8e-9, 9e-9],
        neighbours(1.1),
        [1e308, 1.2e308, 1.6e308, 1.7e308],
        [-np.inf, 1.0, 5.0, np.inf],
    ],
)
def test_awkward_numbers_make_two_pure_leaves(x, tmp_path):
    tree = textbook(x)
    assert tree.n_leaves == 2
    assert x[1] < tree.model.split(0).threshold <= x[2]
    tree.save(tmp_path / "tree.json")
    strict_json((tmp_path / "tree.json").read_text())
    assert list(encina.load(tmp_path / "tree.json").predict({"x": x})) == AABB


@pytest.mark.parametrize("y", [[1e-9, 1e-9, 5e-9, 5e-9], [1e9, 1e9, 1e9 + 1, 1e9 + 1]])
def test_regression_tells_tiny_differences(y):
    tree = textbook([1, 2, 3, 4], y, task="regression")
    assert tree.n_leaves == 2
    assert tree.predict({"x": [1, 2, 3, 4]}) == pytest.approx(y, rel=1e-14, abs=0)


def test_regression_on_a_constant_is_one_leaf():
    assert textbook(list(range(10)), [1234.56] * 10, task="regression").n_leaves == 1


@pytest.mark.parametrize("rows", [1, 6])
@pytest.mark.parametrize("pruning", [[], ["--no-prune"]])
def test_one_class_is_one_leaf(rows, pruning, tmp_path):
    table = write_csv(tmp_path / "t.csv", {"x": range(rows), "y": ["a"] * rows})
    tree = tmp_path / "tree.json"
    assert "nan" not in output("grow", table, "-t", "y", "-o", tree, *pruning).lower().split()
    assert record("show", tree)["leaves"] == 1
    assert encina.load(tree).predict_proba(table).tolist() == [[1.0]] * rows


def test_the_scale_of_weights_changes_no_question():
    random = np.random.default_rng(0)
    table = {"u": random.normal(size=60), "v": random.normal(size=60)}
    table["y"] = random.choice(["a", "b"], 60)
    trees = [
        encina.grow(table | {"w": [weight] * 60}, "y", weight="w", prune=False, assess=False)
        for weight in (1.0, 0.3, 1e-200)
    ]
    assert len({tree.export("rules") for tree in trees}) == 1


def test_tied_columns_go_to_the_earlier_one():
    table = {"second": [1, 2, 8, 9], "first": [1, 2, 8, 9], "y": AABB}
    ranking = encina.rank(table, "y")
    assert [(scored.column, scored.tied) for scored in ranking] == [
        ("second", False),
        ("first", True),
    ]
    assert "The earlier column wins" in str(ranking)
    assert encina.grow(table, "y", prune=False).columns_used == ["second"]


def test_blank_can_be_the_question():
    assert "x is blank?" in str(textbook([7, 7, None, None]))


def test_blanks_go_where_training_found_best():
    tree = textbook([1, 2, 8, 9, None, None], [*AABB, "a", "a"])
    assert list(tree.predict({"x": [None, 9]})) == ["a", "b"]
    assert [tree.model.rows(child) for child in tree.model.children(0)] == [4, 2]
    assert "no, or blank → a" in str(tree)


def test_empty_and_constant_columns_never_come_first():
    ranking = encina.rank({"e": [None] * 4, "c": [1] * 4, "x": [1, 2, 8, 9], "y": AABB}, "y")
    assert ranking[0].column == ranking.recommended.column == "x"
    assert all(scored.gain == 0 for scored in ranking[1:])


def test_columns_are_matched_by_name():
    u, v = [1, 2, 8, 9], [9, 1, 8, 2]
    tree = encina.grow({"u": u, "v": v, "y": AABB}, "y", prune=False)
    assert list(tree.predict({"extra": v, "v": v, "u": u})) == AABB


def test_a_new_category_takes_the_larger_branch_and_says_so():
    tree = textbook(["red"] * 3 + ["blue"] * 2, ["a"] * 3 + ["b"] * 2)
    assert list(tree.predict({"x": ["green"]})) == ["a"]
    assert "green is new" in tree.explain({"x": ["green"]})[0]


def test_pandas_categories_are_matched_by_value():
    def frame(order):
        return pd.DataFrame({"x": pd.Categorical(["p", "p", "q", "q"], order), "y": AABB})

    tree = encina.grow(frame(["p", "q"]), "y", prune=False)
    assert list(tree.predict(frame(["z", "q", "p"]))) == AABB


def test_na_and_none_are_text_except_among_numbers(tmp_path):
    columns = {"region": ["NA", "NA", "EU", "EU"], "n": [1, "NA", 8, 9]}
    table = write_csv(tmp_path / "t.csv", columns | {"risk": ["None", "None", "High", "High"]})
    ranking = encina.rank(table, "risk", ask=["region", "n>=5"])
    questions = {scored.column: scored.split for scored in ranking}
    assert ranking.ranked.target.classes == ("High", "None")
    assert not questions["region"].blanks_seen
    assert questions["n"].blanks_seen


def test_awkward_names_are_shown_exactly():
    name, classes = 'R&D <5% "net"', ["<15", "a,b", "dir\\"]
    table = {name: [1, 2, 5, 6, 8, 9], "y": [label for label in classes for _twice in "12"]}
    tree = encina.grow(table, "y", prune=False)
    for text in (tree.export("text"), tree.export("rules"), " ".join(tree.explain(table))):
        assert all(exact in text for exact in (name, *classes))


def test_the_text_names_the_class_that_predict_gives():
    tree = textbook([1, 2, 8, 9], ["yes", "yes", "no", "no"])
    assert list(tree.predict({"x": [1, 9]})) == ["yes", "no"]
    assert "If x < 5 → y = yes" in tree.export("rules")


def test_an_identifier_is_set_aside_for_its_values():
    table = {"colour": [f"p{row}" for row in range(8)], "smoker": [0] * 5 + [1] * 3}
    ranking = encina.rank(table | {"y": list("aaaabbbb")}, "y")
    assert ranking.recommended.column == "smoker"
    assert [(entry.column, entry.why) for entry in ranking.set_aside] == [("colour", "identifier")]


def test_the_printed_threshold_is_the_threshold():
    tree = textbook([0.001, 0.002, 0.004, 0.005])
    assert "If x >= 0.003 → b" in tree.export("rules")
    assert list(tree.predict({"x": [np.nextafter(0.003, 0), 0.003]})) == ["a", "b"]


def test_xor_is_learnt_although_the_first_gain_is_zero():
    u, v = zip(*product([0, 1], repeat=2), strict=True)
    table = {"u": list(u), "v": list(v), "y": list("abba")}
    tree = encina.grow(table, "y", prune=False)
    assert tree.n_leaves == 4
    assert list(tree.predict(table)) == table["y"]


def test_a_tree_thousands_deep_grows_saves_loads_and_prints(tmp_path):
    x = np.cumsum(np.random.default_rng(0).uniform(1, 9, 5000))
    y = ["a", "b"] * 2500
    textbook(x, y).save(tmp_path / "tree.json")
    tree = encina.load(tmp_path / "tree.json")
    assert tree.depth > 2000
    assert list(tree.predict({"x": x})) == y
    assert len(set(tree.explain({"x": x}))) == 5000
    for form in ("text", "rules"):
        text = output("show", tmp_path / "tree.json", "--format", form)
        assert text.count("(1 of 1)") == 5000
        assert len(text) < 5000 * 200


def test_pure_noise_usually_gives_one_leaf_and_no_better_score():
    trees = []
    for seed in range(10):
        random = np.random.default_rng(seed)
        table = {f"x{at}": random.normal(size=300) for at in range(5)}
        trees.append(encina.grow(table | {"y": random.choice(["a", "b"], 300)}, "y"))
    assert sum(tree.n_leaves == 1 for tree in trees) >= 7
    assert np.mean([tree.unseen.accuracy - tree.unseen.baseline for tree in trees]) < 0.01
    assert sum("does not clearly beat" in str(tree) for tree in trees) >= 9


@pytest.fixture
def marks_tree(tmp_path):
    marks = [mark for mark in range(21) for _pupil in range(3)]
    table = {"G2": marks, "y": ["pass" if mark >= 10 else "fail" for mark in marks]}
    encina.grow(table, "y", prune=False).save(tmp_path / "tree.json")
    return tmp_path / "tree.json"


def test_a_needed_column_that_is_now_blank_stops_commands_and_warns_python(marks_tree, tmp_path):
    table = write_csv(tmp_path / "t.csv", {"G2": [""] * 5, "y": ["pass"] * 5})
    assert "G2" in refusal("predict", marks_tree, table)
    assert "G2" in refusal("evaluate", marks_tree, table)
    with pytest.warns(encina.EncinaWarning, match="G2"):
        assert len(encina.load(marks_tree).predict(table)) == 5


def test_marks_on_another_scale_get_a_warning_with_both_ranges(marks_tree, tmp_path):
    table = write_csv(tmp_path / "t.csv", {"G2": [2, 3, 4, 5, 6, 7, 8, 9, 10] * 4})
    result = run("predict", marks_tree, table)
    assert result.exit_code == 0
    assert all(part in result.stderr for part in ("G2", "20", "10"))
    with pytest.warns(encina.EncinaWarning, match="G2"):
        encina.load(marks_tree).predict(table)
