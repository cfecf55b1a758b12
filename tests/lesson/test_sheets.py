import pytest
from classroom import entropy, gain, groups_of, only, pupils, sheets_of, usual_sheet

from encina.errors import EncinaError
from encina.lesson.pages import page


def with_blanks(table):
    return table | {
        "mark": [None if row % 5 == 0 else v for row, v in enumerate(table["mark"])],
        "homework": [None if row % 7 == 0 else v for row, v in enumerate(table["homework"])],
        "result": [None if row % 11 == 0 else v for row, v in enumerate(table["result"])],
    }


TABLES = {
    "mixed": pupils(),
    "numbers": only(pupils(), "mark", "absences"),
    "one number": only(pupils(), "mark"),
    "text": only(pupils(), "homework", "seat"),
    "blanks": with_blanks(pupils()),
    "three labels": pupils(labels=("fail", "pass", "merit")),
    "five labels": pupils(labels=tuple("abcde")),
    "thousandths": pupils() | {"mark": [1 + round(v * 10) / 1000 for v in pupils()["mark"]]},
    "six rows": pupils(6),
}


def assert_by_hand(working, sample):
    values, threshold = sample.columns[working.split.column], working.split.threshold
    groups = groups_of(values, sample.outcomes, threshold)
    if threshold is not None:
        groups = {"yes": groups[True], "no": groups[False]}
    expected = {name: tuple(map(group.count, sample.labels)) for name, group in groups.items()}
    assert {group.name: group.counts for group in working.groups} == expected
    assert working.before.entropy == pytest.approx(entropy(sample.outcomes))
    assert working.gain == pytest.approx(gain(values, sample.outcomes, threshold), abs=1e-9)
    assert working.after == pytest.approx(working.before.entropy - working.gain, abs=1e-9)


def figures(workings):
    return {w.split.column: (round(w.after, 3), round(w.gain, 3)) for w in workings}


def test_the_usual_sheet_has_the_textbook_numbers():
    sheet = usual_sheet()
    assert round(sheet.sample.everyone.entropy, 3) == 0.971
    assert figures(sheet.first) == {"asistencia": (0.846, 0.125), "prácticas": (0.361, 0.610)}
    assert (sheet.change.row, sheet.change.new) == (10, "aprueba")
    assert round(sheet.change.workings[0].before.entropy, 3) == 0.881
    assert [round(working.gain, 3) for working in sheet.change.workings] == [0.035, 0.396]
    assert [figures(b.workings) for b in sheet.branches] == [{}, {"asistencia": (0.4, 0.322)}]
    assert sheet.thresholds.rival.before.counts == (131, 234)


@pytest.mark.parametrize("kind", TABLES)
def test_every_answer_agrees_with_hand_arithmetic(kind):
    (sheet,) = sheets_of(TABLES[kind])
    sample = sheet.sample
    assert len(sheet.first) == 2
    for working in sheet.first + (sheet.thresholds.workings if sheet.thresholds.line else []):
        assert_by_hand(working, sample)
    assert sample.outcomes[sheet.change.row - 1] == sheet.change.old != sheet.change.new
    for old, new in zip(sheet.first, sheet.change.workings, strict=True):
        assert (new.split.column, new.split.threshold) == (
            old.split.column,
            old.split.threshold,
        )
        assert_by_hand(new, sample.relabelled(sheet.change.row - 1, sheet.change.new))
    for branch in sheet.branches:
        for working in branch.workings:
            assert_by_hand(working, sample.take(row - 1 for row in branch.rows))
    winner = max(sheet.first, key=lambda working: working.gain)
    assert [b.group.counts for b in sheet.branches] == [g.counts for g in winner.groups]


@pytest.mark.parametrize("seed", range(4))
def test_a_sample_has_both_labels_and_a_clear_but_imperfect_winner(seed):
    table = pupils(300) | {"result": ["fail" if r % 20 == 0 else "pass" for r in range(300)]}
    (sheet,) = sheets_of(table, rows=10, seed=seed)
    sample = sheet.sample
    loser, winner = sorted(
        gain(sample.columns[w.split.column], sample.outcomes, w.split.threshold)
        for w in sheet.first
    )
    assert len(sample.outcomes) == 10
    assert min(sample.outcomes.count("fail"), sample.outcomes.count("pass")) >= 3
    assert loser + 0.08 <= winner < entropy(sample.outcomes) - 0.01


def test_a_sample_holds_whole_rows_of_the_table():
    table = TABLES["blanks"]
    sample = sheets_of(table, rows=20)[0].sample
    rows = list(zip(*sample.columns.values(), sample.outcomes, strict=True))
    assert len(rows) == 20
    assert set(rows) <= set(zip(*only(table, *sample.columns).values(), strict=True))
    assert not any(None in row for row in rows)


def test_the_best_threshold_is_among_the_three_tried():
    sheet = sheets_of(TABLES["mixed"])[0]
    values, labels = sheet.sample.columns[sheet.thresholds.column], sheet.sample.outcomes
    assert len({working.split.threshold for working in sheet.thresholds.workings}) == 3
    assert max(working.gain for working in sheet.thresholds.workings) == pytest.approx(
        max(gain(values, labels, value) for value in values)
    )


@pytest.mark.parametrize("kind", ["mixed", "six rows"])
def test_the_deepest_tree_wins_on_seen_rows_and_loses_on_unseen_ones(kind):
    part = sheets_of(TABLES[kind])[0].memorising
    *others, deepest = part.trials
    assert part.material.simulated == (kind == "six rows")
    assert part.seen >= deepest.right_seen > max(trial.right_seen for trial in others)
    assert deepest.right_unseen < part.best.right_unseen <= part.unseen


@pytest.mark.parametrize("source", [(TABLES["mixed"], "result"), ("example:lesson", None)])
def test_versions_have_different_answers(source):
    sheets = sheets_of(source[0], target=source[1], versions=3)
    assert len({tuple(figures(sheet.first).values()) for sheet in sheets}) == 3
    assert len({sheet.code for sheet in sheets}) == 3


def test_versions_of_a_table_with_no_rows_to_spare_say_so(caplog):
    first, second = sheets_of(pupils(10), versions=2)
    assert first.sample.outcomes != second.sample.outcomes
    assert "Every version holds the whole table" in caplog.text


def test_more_rows_than_the_usual_ten_come_from_the_simulated_pupils():
    (sheet,) = sheets_of("example:lesson", target=None, rows=14)
    assert len(sheet.sample.outcomes) == 14
    assert "These rows are simulated." in page(sheet, key=False)


def test_the_seed_alone_decides_the_sheet():
    first, again, other = (sheets_of(TABLES["mixed"], seed=seed)[0] for seed in (1, 1, 2))
    assert page(first, key=True) == page(again, key=True)
    assert first.sample.columns != other.sample.columns


def test_a_small_table_is_used_whole_and_in_order():
    table = pupils(14)
    assert list(sheets_of(table)[0].sample.outcomes) == table["result"]


@pytest.mark.parametrize("ignore", [(), ("name",)])
def test_a_class_list_loses_its_order_along_with_its_names(ignore):
    table = pupils(14) | {"name": [f"Pupil {row}" for row in range(14)]}
    marks = list(sheets_of(table, ignore=ignore)[0].sample.columns["mark"])
    assert marks != table["mark"]
    assert sorted(marks) == sorted(table["mark"])


def test_a_textbook_column_that_counts_up_is_still_asked_about():
    table = {"hours": list(range(1, 11)), "result": list("nnnynyyyyy")}
    assert [working.split.column for working in sheets_of(table)[0].first] == ["hours"] * 2


@pytest.mark.parametrize("rows", [12, 150])
def test_identifiers_stay_off_the_sheets_even_when_they_predict_best(rows):
    table = pupils(rows)
    order = sorted(range(rows), key=lambda row: table["result"][row])
    place = [order.index(row) for row in range(rows)]
    secrets = {
        "name": [f"Pupil {n}" for n in place],
        "surname": [f"Family {n // 2}" for n in place],
        "roll": [n + 1 for n in place],
        "card": [20_240 + 7 * n for n in place],
        "phone": [600_123_457 + 1_013 * (n // 2) for n in place],
    }
    (sheet,) = sheets_of(secrets | table)
    assert not secrets.keys() & sheet.sample.columns.keys()
    for text in (page(sheet, key=False), page(sheet, key=True)):
        assert not any(part in text for part in ("Pupil ", "Family ", "20240", "600123"))


def test_a_condition_shows_its_answer_but_not_the_mark_behind_it():
    sample = sheets_of(TABLES["mixed"], target="mark<5")[0].sample
    assert sample.labels == ("mark < 5", "mark >= 5")
    assert "mark" not in sample.columns


def test_use_picks_the_columns():
    sample = sheets_of(TABLES["mixed"], use=("seat", "absences"))[0].sample
    assert set(sample.columns) == {"seat", "absences"}


@pytest.mark.parametrize(
    ("table", "options", "cause"),
    [
        (pupils(5), {}, "at least 6 rows"),
        (pupils(8) | {"result": ["a", "a", "b", "b"] + [None] * 4}, {}, "this table has 4"),
        (pupils(20) | {"result": ["pass"] * 20}, {}, "same label"),
        (only(pupils(), "homework"), {}, "two questions"),
        (pupils(), {"target": "mark"}, '--target "mark>='),
        (pupils(), {"rows": 3}, "--rows must be from 6 to 30"),
        (pupils(), {"versions": 0}, "--versions must be from 1 to 50"),
    ],
)
def test_a_table_that_cannot_teach_is_refused_with_the_cause(table, options, cause):
    with pytest.raises(EncinaError, match=cause):
        sheets_of(table, **options)
