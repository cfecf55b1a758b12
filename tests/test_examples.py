import csv

import pytest
import simulate_examples

from encina import examples, grow, rank
from encina.errors import EncinaError
from encina.runtime.language import speaking


def rows_of(name):
    with examples.find(name).path.open(encoding="utf-8", newline="") as file:
        return list(csv.DictReader(file))


def test_the_simulated_files_are_what_the_script_writes():
    shipped = {
        example.path.name: example.path.read_text(encoding="utf-8")
        for example in examples.EXAMPLES
        if example.simulated
    }
    assert shipped == simulate_examples.files()


def test_the_ten_rows_give_the_textbook_gains():
    ranking = rank("example:lesson")
    assert round(ranking.entropy, 3) == 0.971
    gains = {question.column: round(question.gain, 3) for question in ranking}
    assert gains == {"prácticas": 0.610, "asistencia": 0.125}


def test_bikes_has_131_busy_days_and_temperature_beats_weather():
    ranking = rank("example:bikes", ask=["weather", "temp_c>=12"])
    assert [ranking.to_dict()[key] for key in ("classes", "counts")] == [
        ["quiet", "busy"],
        [234, 131],
    ]
    temperature, weather = ranking
    assert (temperature.column, len(weather.groups)) == ("temp_c", 3)
    assert temperature.gain > weather.gain > 0.05


@pytest.mark.parametrize(
    ("english", "spanish"), [("tennis", "tenis"), ("bikes", "bicis"), ("pupils", "students")]
)
def test_a_translation_has_the_same_gains_and_a_name_keeps_its_columns(english, spanish):
    with speaking("es"):
        one, other = (rank(f"example:{name}", multiway=True) for name in (english, spanish))
        assert examples.find(english).translated.name == spanish
    assert [question.gain for question in other] == pytest.approx([q.gain for q in one])
    assert one[0].column in ("outlook", "temp_c", "midterm")
    assert other[0].column in ("cielo", "temperatura", "nota_parcial")


def test_students_has_codes_blanks_and_an_imperfect_signal():
    ranking = rank("example:students")
    assert (ranking.rows, [entry.column for entry in ranking.set_aside]) == (360, ["código"])
    assert 0 < sum("" in row.values() for row in rows_of("students")) < 36
    assert ranking[0].column == "nota_parcial"
    assert 0.1 < ranking[0].gain < 0.5


def test_students_grows_a_small_tree_that_beats_the_baseline():
    tree = grow("example:students")
    assert 4 <= tree.n_leaves <= 7
    assert tree.unseen.accuracy > tree.unseen.baseline + 0.1


def test_an_unknown_example_lists_the_known_ones():
    with pytest.raises(
        EncinaError, match="example:lesson, example:students, example:bikes, example:tennis"
    ):
        examples.find("alumnos")
