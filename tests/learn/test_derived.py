import numpy as np
import pytest

import encina


def marks(rows=80):
    random = np.random.default_rng(0)
    ability = random.normal(5.5, 1.6, rows)
    names = ("task", "quiz", "exam")
    return {name: (ability + random.normal(size=rows)).clip(0.5, 10).round(1) for name in names}


def derived(table, target="exam<5", **options):
    found = encina.rank(table, target, **options).set_aside
    return [entry.column for entry in found if entry.why == "derived"]


TASK, QUIZ, EXAM = marks().values()
MEAN, ABSENT = 0.2 * TASK + 0.3 * QUIZ + 0.5 * EXAM, np.arange(80) % 2 == 0
FORMULAS = {
    "a sum": TASK + QUIZ + EXAM,
    "a weighted mean": MEAN.round(2),
    "rounded to whole marks": MEAN.round(),
    "a difference": EXAM - QUIZ,
    "a ratio": (EXAM / QUIZ).round(3),
    "a percentage": EXAM * 10,
    "bands": np.array(["low", "fair", "high"])[np.digitize(EXAM, [5, 7])],
}


@pytest.mark.parametrize("target", ["exam<5", "exam"])
@pytest.mark.parametrize("kind", FORMULAS)
def test_a_column_computed_from_the_target_is_set_aside(kind, target):
    assert derived(marks() | {"it": FORMULAS[kind]}, target) == ["it"]


def test_totals_are_found_wherever_they_stand_and_whatever_is_blank_or_ignored():
    assert derived({"it": MEAN} | marks()) == ["it"]
    assert derived(marks() | {"it": MEAN}, ignore="quiz") == ["it"]
    assert derived(marks() | {"it": MEAN, "sum": TASK + QUIZ + EXAM}) == ["it", "sum"]
    blanks = {"task": np.where(ABSENT, np.nan, TASK), "it": MEAN - 0.2 * TASK * ABSENT}
    assert derived(marks() | blanks) == ["it"]
    assert not derived(marks() | {"it": MEAN}, use=["it", "quiz"])


def test_strong_predictors_and_other_columns_totals_stay():
    near = (EXAM + np.random.default_rng(1).normal(0, 0.3, 80)).round(1)
    assert not derived(marks() | {"mock": near, "coursework": TASK + QUIZ})
    cause = {"y": 10 * ABSENT + EXAM / 10, "absent": ABSENT, "quiz": QUIZ}
    assert not derived(cause, "y")


@pytest.mark.parametrize("formula", [TASK + QUIZ, 4 * TASK - 2 * QUIZ, TASK * QUIZ])
def test_a_target_computed_from_columns_names_them(formula):
    tree = encina.grow(marks() | {"y": formula}, "y")
    assert not tree.model.diagnostics.set_aside
    assert "y is computed from task and quiz" in " ".join(str(tree).split())
