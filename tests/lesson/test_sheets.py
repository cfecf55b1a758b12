import re

import pytest
from schoolwork import entropy, gain, gini, groups_of, only, pupils, sheets_of, usual_sheet

from encina.errors import EncinaError
from encina.lesson.folder import contents
from encina.lesson.html import page
from encina.lesson.plan import TITLES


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
    mixture = gini if sample.measure.gini else entropy
    values, threshold = sample.columns[working.split.column], working.split.threshold
    groups = groups_of(values, sample.outcomes, threshold)
    if len(groups) == 1:
        groups = {"": sample.outcomes}
    elif threshold is not None:
        groups = {"yes": groups[True], "no": groups[False]}
    expected = {name: tuple(map(group.count, sample.labels)) for name, group in groups.items()}
    gained = gain(values, sample.outcomes, threshold, mixture)
    assert {group.name: group.counts for group in working.groups} == expected
    assert working.before.impurity == pytest.approx(mixture(sample.outcomes))
    assert working.gain == pytest.approx(gained, abs=1e-9)
    assert working.after == pytest.approx(mixture(sample.outcomes) - gained, abs=1e-9)


def figures(workings):
    return {w.split.column: (round(w.after, 3), round(w.gain, 3)) for w in workings}


def test_the_usual_sheet_has_the_textbook_numbers():
    sheet = usual_sheet()
    assert round(sheet.sample.everyone.impurity, 3) == 0.971
    assert figures(sheet.first) == {"asistencia": (0.846, 0.125), "prácticas": (0.361, 0.610)}
    assert (sheet.change.row, sheet.change.new) == (10, "aprueba")
    assert round(sheet.change.workings[0].before.impurity, 3) == 0.881
    assert [round(working.gain, 3) for working in sheet.change.workings] == [0.035, 0.396]
    assert [figures(b.workings) for b in sheet.branches] == [
        {"asistencia": (0.4, 0.322), "prácticas": (0.722, 0)}
    ]
    assert sheet.thresholds.rival.before.counts == (131, 234)


def test_tennis_is_as_in_the_textbook():
    (sheet,) = sheets_of("example:tennis", target=None)
    assert sheet.material.order == ("outlook", "temperature", "humidity", "windy")
    assert "".join(label[0] for label in sheet.sample.outcomes) == "nnyyynynyyyyyn"
    assert figures(sheet.first) == {"outlook": (0.694, 0.247), "humidity": (0.788, 0.152)}
    assert sheet.tree.n_leaves == 5
    best = [max(branch.workings, key=lambda working: working.gain) for branch in sheet.branches]
    assert figures(best) == {"humidity": (0, 0.971), "windy": (0, 0.971)}


@pytest.mark.parametrize("table", ["example:lesson", "example:tennis", TABLES["three labels"]])
def test_the_default_fits_a_period_and_ends_with_play(table):
    (sheet,) = sheets_of(table, target=None if isinstance(table, str) else "result", exercises=())
    times = [int(n) for n in re.findall(r'class="time">(\d+) min', page(sheet, key=False))]
    assert len(times) == len(sheet.exercises) + 1 > 4
    assert sum(times) == sheet.total_minutes <= 50
    assert sheet.exercises[-1] == "explore"


@pytest.mark.parametrize("name", TITLES)
def test_any_exercise_can_stand_alone(name):
    (sheet,) = sheets_of(TABLES["mixed"], exercises=(name,))
    assert ('id="rows"' in page(sheet, key=False)) == (name not in ("depth", "explore"))
    assert f'id="{name}"' in page(sheet, key=True)


def test_the_branches_do_not_tell_which_question_won():
    text = re.search('id="branches".*?</section>', page(usual_sheet(), key=False), re.S)[0]
    text = re.sub("<details.*</details>|<[^>]*>", "", text, flags=re.S)
    assert text.count("prácticas") == text.count("asistencia") > 0
    assert "completas" not in text


def test_long_decimals_are_rounded():
    table = pupils(12) | {"mark": [(809 + 37 * row) / 60 for row in range(12)]}
    assert sheets_of(table)[0].sample.columns["mark"][:2] == (13.48, 14.1)


@pytest.mark.parametrize(
    ("kind", "criterion"),
    [*((kind, "entropy") for kind in TABLES), ("mixed", "gini"), ("three labels", "gini")],
)
def test_every_answer_agrees_with_hand_arithmetic(kind, criterion):
    (sheet,) = sheets_of(TABLES[kind], criterion=criterion, exercises=tuple("12345"))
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
    mixed = sorted(group.counts for group in winner.groups if not group.pure)
    assert sorted(branch.group.counts for branch in sheet.branches) == mixed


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


@pytest.mark.parametrize(
    "table", [TABLES["blanks"], TABLES["thousandths"], pupils(32), pupils(600, seed=1)]
)
def test_each_row_shown_is_true_of_three_rows_and_is_exactly_nobodys(table):
    for sheet in sheets_of(table, rows=12, versions=3, exercises=("gain",)):
        steps, shown = (
            sheet.material.steps,
            sheet.sample.columns | {"result": sheet.sample.outcomes},
        )

        def alike(name, value, other, steps=steps):
            if name in steps and other is not None:
                return -1e-9 <= other - value + steps[name] / 2 < steps[name] - 1e-9
            return other == value

        real = list(zip(*(table[name] for name in shown), strict=True))
        for row in zip(*shown.values(), strict=True):
            assert sum(all(map(alike, shown, row, other, strict=True)) for other in real) >= 3
            assert real.count(row) not in (1, 2)
            assert [other[:-1] for other in real].count(row[:-1]) not in (1, 2)
            assert all(table[n].count(v) not in (1, 2) for n, v in zip(shown, row, strict=True))


def test_what_one_or_two_rows_have_is_on_no_page():
    table = only(pupils(60), "mark", "homework")
    table["homework"][:3] = ["in hospital", "in hospital", "bereaved"]
    table["mark"][3], table["result"][4] = 987.6, "expelled"
    pages = "".join(contents(sheets_of(table, rows=30, versions=2)).values())
    assert "homework" in pages
    assert not any(secret in pages for secret in ("hospital", "bereaved", "987.6", "expelled"))


def test_sensitive_columns_stay_off_unless_named():
    table = pupils()
    table |= {"Nacionalidad": table.pop("homework")}
    table |= {"q7": [{"back": "hombre"}.get(seat, "mujer") for seat in table.pop("seat")]}
    (sheet,) = sheets_of(table)
    assert set(sheet.material.sensitive) == {"Nacionalidad", "q7"}
    assert not re.search("Nacionalidad|mujer", "".join(contents([sheet]).values()))
    assert "Nacionalidad" in sheets_of(table, use=("Nacionalidad", "mark"))[0].sample.columns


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
    assert (part.table.example is not None) == (kind == "six rows")
    assert part.seen.rows >= deepest.right_seen > max(trial.right_seen for trial in others)
    assert deepest.right_unseen < part.best.right_unseen <= part.unseen.rows


@pytest.mark.parametrize("source", [(TABLES["mixed"], "result"), ("example:lesson", None)])
def test_versions_have_different_answers(source):
    sheets = sheets_of(source[0], target=source[1], versions=3)
    assert len({frozenset(figures(sheet.first).values()) for sheet in sheets}) == 3
    assert len({sheet.code for sheet in sheets}) == 3


def test_the_winners_place_does_not_give_it_away():
    sheets = sheets_of("example:pupils", target=None, versions=10)
    assert 3 <= sum(sheet.first[0].gain > sheet.first[1].gain for sheet in sheets) <= 7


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
        (pupils(), {"target": "mark"}, "target='mark>="),
        (pupils(40) | {"result": ["fail"] * 2 + ["pass"] * 38}, {}, "single people out"),
        (pupils(), {"criterion": "gain_ratio"}, "entropy or Gini"),
        (pupils(), {"rows": 3}, "rows must be from 6 to 30"),
        (pupils(), {"versions": 0}, "versions must be from 1 to 50"),
    ],
)
def test_a_table_that_cannot_teach_is_refused_with_the_cause(table, options, cause):
    with pytest.raises(EncinaError, match=cause):
        sheets_of(table, **options)
