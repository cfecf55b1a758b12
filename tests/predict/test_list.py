"""The list to print, `would_change`, and the year's end."""

import itertools
import re

import numpy as np
import polars as pl
import pytest
from terminal import output, record, refusal, run, write_csv

import encina


@pytest.fixture
def school(tmp_path):
    """Those who have under 5 and were often absent fail, as do half of the others under 5."""
    rows = list(itertools.product([1, 2, 3, 4, 6, 7, 8, 9], [0, 2, 10, 12], range(4)))
    columns = {
        "Alumno": [f"Antiguo {row}" for row in range(len(rows))],
        "nota": [mark for mark, _absences, _turn in rows],
        "faltas": [absences for _mark, absences, _turn in rows],
        "Final": [
            2 if mark < 5 and (absences > 5 or not turn) else 7 for mark, absences, turn in rows
        ],
    }
    old, tree = write_csv(tmp_path / "old.csv", columns), tmp_path / "tree.json"
    output(
        "grow", old, "-t", "Final<5", "--labels", "suspendieron,aprobaron", "--shuffle", "-o", tree
    )
    new = {
        "Nombre": ["Ana", "Ana", "<b>Luis</b>", "Eva", "Gil", "Paz"],
        "Apellidos": ["Ruiz", "Sanz", "Mora", "Paz", "Rey", "Sol"],
        "grupo": list("AAABBB"),
        "nota": [4, 1, 2, "NP", 9, 6],
        "faltas": [12, 12, 0, 3, 0, 2],
        "Final": [2, 7, 2, 2, 7, 7],
    }
    return tree, write_csv(tmp_path / "new.csv", new)


def test_the_list_has_full_names_a_sentence_and_a_page_for_each(school, tmp_path):
    page = tmp_path / "list.html"
    result = run("predict", *school, "--top", 2, "-o", page, "--noun", "alumnos", "--lang", "es")
    assert "Eva Paz" in result.stderr
    overview, *pages = page.read_text().split('<section class="risk-page"')
    assert re.findall(r'<a href="#row-\d">(.*?)</a>', overview) == [
        "Ana Sanz",
        "Ana Ruiz",
        "Eva Paz",
    ]
    assert "32 de 32 alumnos así suspendieron" in overview
    assert overview.index("Para revisar a mano") < overview.index("Eva Paz")
    assert ["Sanz" in one for one in pages] == [True, False, False]
    assert "Con nota de 5 o más y lo demás igual" in pages[1]
    assert "«NP»" in pages[2]
    assert "Antiguo" not in page.read_text()


def test_names_stay_text_and_a_long_list_is_refused(school, tmp_path):
    output("predict", *school, "-o", tmp_path / "list.html")
    assert "&lt;b&gt;Luis" in (tmp_path / "list.html").read_text()
    assert "<b>" not in (tmp_path / "list.html").read_text()
    many = write_csv(tmp_path / "many.csv", {"nota": [1, 9] * 300, "faltas": [1, 12] * 300})
    assert "--top" in refusal("predict", school[0], many, "-o", tmp_path / "many.html")


def test_the_screen_lists_apart_those_to_check(school):
    above, below = output("predict", *school, width=120).split("To check by hand")
    assert ("Eva" in above, "Eva" in below, "Gil" in below) == (False, True, False)


def test_the_years_end_by_hand(school):
    result = record("evaluate", *school, "--top", 2, "--by", "grupo")
    assert result["top"] == {
        "rows": 2,
        "found": 1,
        "cases": 3,
        "by_chance": 1.0,
        "column": "nota",
        "by_column": 1.0,
        "missed": ["Eva Paz", "<b>Luis</b> Mora"],
        "missed_rows": [4, 3],
    }
    errors = [(one["group"], one["missed"], one["false_alarms"]) for one in result["by"]]
    assert errors == [("A", 1, 1), ("B", 1, 0)]
    review = encina.load(school[0]).evaluate(school[1], top=2, by="grupo")
    assert (review.top.found, [one.missed for one in review.by]) == (1, [1, 1])
    assert "It missed: Eva Paz and" in output("evaluate", *school, "--top", 2)


@pytest.mark.parametrize("name", ["list.html", "list.xlsx", "list.csv"])
def test_a_list_saved_earlier_is_scored_as_it_was(name, school, tmp_path):
    tree, new = school
    output("predict", tree, new, "--top", 2, "-o", tmp_path / name)
    june = pl.read_csv(new, infer_schema=False).reverse().with_columns(faltas=pl.lit("0"))
    june.write_csv(tmp_path / "june.csv")
    top = record("evaluate", tree, tmp_path / "june.csv", "--list", tmp_path / name)["top"]
    assert (top["rows"], top["found"], sorted(top["missed"])) == (
        2,
        1,
        ["<b>Luis</b> Mora", "Eva Paz"],
    )


@pytest.mark.parametrize("seed", range(6))
def test_would_change_is_the_smallest_change_by_brute_force(seed, tmp_path):
    random = np.random.default_rng(seed)
    grid = pl.DataFrame(
        list(itertools.product(range(6), range(6), "pqr")), ["a", "b", "c"], orient="row"
    )
    odds = grid["a"] - grid["b"] + 2 * (grid["c"] == "q").cast(int) + random.normal(0, 2, len(grid))
    table = grid.with_columns(y=odds > 2)
    tree = encina.grow(table, "y", prune=False, assess=False, max_depth=5, multiway=seed > 3)
    tree.save(tmp_path / "tree.json")
    grid.write_csv(tmp_path / "grid.csv")
    cells, answers = grid.to_numpy(), tree.predict(grid)
    for row, result in enumerate(record("predict", tmp_path / "tree.json", tmp_path / "grid.csv")):
        differs = (cells != cells[row])[answers != answers[row]]
        conditions, answer = re.fullmatch(
            "If (.*), the answer would be (.*)", result["would_change"]
        ).groups()
        named = [bool(re.search(rf"\b{name}\b", conditions)) for name in "abc"]
        assert answer == str(not answers[row]).lower()
        assert sum(named) == differs.sum(axis=1).min()
        assert (differs == named).all(axis=1).any()


def test_would_change_takes_the_nearer_way_or_none(school, tmp_path):
    new = write_csv(tmp_path / "near.csv", {"nota": [4, 1], "faltas": [12, 7]})
    assert [row["would_change"] for row in record("predict", school[0], new)] == [
        "If nota >= 5, the answer would be aprobaron",
        "If faltas < 6, the answer would be aprobaron",
    ]
    encina.grow({"nota": [1, 2, 3], "y": list("aab")}, "y").save(tmp_path / "leaf.json")
    assert record("predict", tmp_path / "leaf.json", new)[0]["would_change"] is None


@pytest.mark.parametrize(
    ("language", "labels", "phrases"),
    [
        ("es", "suspende,aprueba", ["riesgo de suspender?", "30 de 30 alumnos así suspendieron."]),
        ("en", "fail,pass", ["risk of failing?", "30 of 30 alumnos like this failed."]),
        ("es", "refuerzo,no", ["riesgo de «refuerzo»?", "así acabaron en «refuerzo»."]),
    ],
)
def test_a_page_reads_aloud_without_a_gradebooks_headings(language, labels, phrases, tmp_path):
    marks = {"Tarea:Tema 1 (Real)": [2, 3, "-", 7, 8, 9] * 10, "Final": [2, 2, 2, 7, 7, 7] * 10}
    table, tree = write_csv(tmp_path / "marks.csv", marks), tmp_path / "tree.json"
    output("grow", table, "-t", "Final<5", "--labels", labels, "--shuffle", "-o", tree)
    page = tmp_path / "list.html"
    output("predict", tree, table, "--top", 1, "--noun", "alumnos", "--lang", language, "-o", page)
    text = page.read_text()
    assert [phrase for phrase in phrases if phrase not in text] == []
    assert re.search(r"Tema 1 (below|por debajo de) 5 (or blank|o en blanco)\.", text)
    assert "(Real)" not in text


def test_the_screen_gives_a_shared_reason_once(school):
    screen = output("predict", *school, "--top", 2, width=160)
    assert (screen.count("32 of 32"), screen.count("as above")) == (1, 1)


def test_pooled_categories_earn_no_points_and_are_worded_as_others(tmp_path):
    random = np.random.default_rng(0)
    club = [*(f"rare {row // 2}" for row in range(40)), *random.choice(["a", "b"], 260).tolist()]
    old = pl.DataFrame({"club": club, "mark": random.uniform(0, 10, 300).round(1)})
    old = old.with_columns(y=(pl.col("mark") < 3) | (pl.int_range(300) < 40))
    stump = encina.grow(old, "y", flag=True, first="mark>=3", max_depth=1)
    assert {name for term in stump.model.terms for name in term.points} == {"a", "b"}
    encina.grow(old, "y", flag=True).save(tree := tmp_path / "tree.json")
    new = write_csv(tmp_path / "new.csv", {"club": ["rare 1", "a"], "mark": [8, 9.9]})
    rare, _common = record("predict", tree, new)
    assert rare["would_change"] == "If club = a or b, the answer would be false"
    output("predict", tree, new, "-o", tmp_path / "list.html")
    assert "club other than a or b" in (tmp_path / "list.html").read_text()
