import csv
import math
from collections import Counter, defaultdict

import pytest
import simulate_examples

from encina import examples, grow
from encina.errors import EncinaError


def rows_of(name):
    with examples.find(name).path.open(encoding="utf-8", newline="") as file:
        return list(csv.DictReader(file))


def entropy(labels):
    shares = [count / len(labels) for count in Counter(labels).values()]
    return -sum(share * math.log2(share) for share in shares)


def gain(labels, answers):
    groups = defaultdict(list)
    for label, answer in zip(labels, answers, strict=True):
        groups[answer].append(label)
    return entropy(labels) - sum(len(g) * entropy(g) for g in groups.values()) / len(labels)


def test_the_simulated_files_are_what_the_script_writes():
    shipped = {
        example.path.name: example.path.read_text(encoding="utf-8")
        for example in examples.EXAMPLES
        if example.simulated
    }
    assert shipped == simulate_examples.files()


def test_the_ten_rows_give_the_textbook_gains():
    rows = rows_of("lesson")
    labels = [row["resultado"] for row in rows]
    assert Counter(labels) == {"aprueba": 6, "suspende": 4}
    assert round(gain(labels, [row["prácticas"] for row in rows]), 3) == 0.610
    assert round(gain(labels, [row["asistencia"] for row in rows]), 3) == 0.125


def test_bikes_has_131_busy_days_and_temperature_beats_weather():
    rows = rows_of("bikes")
    busy = [int(row["hires"]) >= 300 for row in rows]
    weather = [row["weather"] for row in rows]
    assert (len(rows), sum(busy)) == (365, 131)
    assert list(rows[0]) == ["hires", "weather", "temp_c"]
    assert set(weather) == {"sunny", "cloudy", "rainy"}
    assert gain(busy, [float(row["temp_c"]) >= 12 for row in rows]) > gain(busy, weather) > 0.05


def test_students_has_codes_blanks_and_an_imperfect_signal():
    rows = rows_of("students")
    labels = [row["resultado"] for row in rows]
    assert len({row["código"] for row in rows}) == len(rows) == 360
    assert 0 < sum("" in row.values() for row in rows) < 36
    assert 0.1 < gain(labels, [float(row["nota_parcial"]) >= 5 for row in rows]) < 0.5


def test_students_grows_a_small_tree_that_beats_the_baseline():
    tree = grow("example:students")
    assert 4 <= tree.n_leaves <= 7
    assert tree.unseen.accuracy > tree.unseen.baseline + 0.1


def test_an_unknown_example_lists_the_known_ones():
    with pytest.raises(EncinaError, match="example:lesson, example:students or example:bikes"):
        examples.find("alumnos")
