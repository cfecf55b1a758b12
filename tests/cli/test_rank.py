import numpy as np
import pytest
from terminal import output, record, refusal, run, write_csv


def test_the_screen_gives_the_question_its_groups_and_what_was_left_out(marks):
    text = output("rank", marks, "--target", "G3<10")
    assert text.startswith(
        "60 rows; G3 < 10 in 27 (45%). Entropy 0.993 bits.\nAsk first: G1 >= 11?"
    )
    assert "G1 >= 11? 0 of 24 27 of 36 0.506" in " ".join(text.split())
    assert "G3 (it defines the target)" in text
    assert "name (nearly every row has a different value)" in text


def test_spanish_has_its_question_marks_and_decimal_commas(marks):
    text = output("rank", marks, "-t", "G3<10", "--steps", "--lang", "es")
    assert "Pregunta primero: ¿G1 >= 11?" in text
    assert "Ganancia = 0,993 − 0,487 = 0,506" in text


def test_only_reasons_change_with_the_language(marks):
    english, spanish = (record("rank", marks, "-t", "G3<10", "--lang", n) for n in ("en", "es"))
    for one, other in zip(english["set_aside"], spanish["set_aside"], strict=True):
        assert one.pop("reason") != other.pop("reason")
    assert english == spanish
    assert (english["recommended"], english["questions"][0]["threshold"]) == ("G1", 11)


@pytest.mark.parametrize(("typed", "read"), [("12,8, 10", [12, 8, 10]), ("8,5;10", [8.5, 10])])
def test_thresholds_with_either_separator(typed, read):
    ranking = record("rank", "example:bikes", "--column", "temp_c", "--thresholds", typed)
    assert [question["threshold"] for question in ranking["questions"]] == read


def test_a_listed_column_may_hold_a_comma(tmp_path):
    columns = {name: [1, 2, 8, 9] for name in ("surname, name", "a", "b", "c")}
    table = write_csv(tmp_path / "t.csv", columns | {"y": list("aabb")})
    ranking = record("rank", table, "-t", "y", "--ignore", "a, Surname, name", "--ignore", "b")
    assert [question["column"] for question in ranking["questions"]] == ["c"]


def test_the_screen_says_why_the_highest_gain_is_not_recommended(tmp_path):
    random = np.random.default_rng(0)
    y = random.integers(0, 2, 300)
    signal = np.where(random.random(300) < 0.64, y, 1 - y)
    noise = [f"c{code}" for code in random.integers(0, 50, 300)]
    table = write_csv(tmp_path / "t.csv", {"noise": noise, "signal": signal, "y": y})
    text = output("rank", table, "-t", "y", "--multiway")
    assert "Ask first: signal >= 1?" in text
    assert "noise scores higher" in text
    assert "chance: a column of pure noise" in text


@pytest.mark.parametrize("language", ["en", "es"])
def test_long_names_and_many_classes_fit_eighty_columns(language, tmp_path):
    random = np.random.default_rng(0)
    columns = {
        "how many hours of study the pupil reported in the first term": random.integers(0, 9, 300),
        "school": [f"a school with a long name {code}" for code in random.integers(0, 30, 300)],
        "y": [f"grade number {code}" for code in random.integers(0, 26, 300)],
    }
    table = write_csv(tmp_path / "t.csv", columns)
    for extra in ([], ["--multiway", "--steps", "--criterion", "gain_ratio"]):
        text = output("rank", table, "-t", "y", "--lang", language, *extra, width=80)
        assert max(map(len, text.splitlines())) <= 80
        assert "term" in text


def test_a_long_ranking_is_cut_unless_all_is_asked(tmp_path):
    columns = {f"x{at}": [1, 2, 8, 9] for at in range(20)}
    table = write_csv(tmp_path / "t.csv", columns | {"y": list("aabb")})
    assert "5 more questions" in output("rank", table, "-t", "y")
    assert "x19 >= 5?" in output("rank", table, "-t", "y", "--all")


def test_the_screen_says_which_task_a_numeric_target_was_taken_for(marks):
    assert "(regression)" in output("rank", marks, "-t", "G3")
    assert "(classification)" in output("rank", marks, "-t", "G3", "--task", "classification")


def test_reading_options_and_standard_input():
    text = "x|y\n1,5|a\n2,5|a\n3,5|b\n4,5|b\n"
    ranking = record("rank", "-", "-t", "y", "--separator", "|", "--decimal", ",", stdin=text)
    assert ranking["questions"][0]["threshold"] == 3


def test_words_under_a_condition_need_a_decision(tmp_path):
    columns = {"x": [1, 2, 3, 4] * 5, "mark": [*range(19), "NP"]}
    arguments = ("rank", write_csv(tmp_path / "t.csv", columns), "-t", "mark<5")
    assert "--words" in run(*arguments).stderr
    counts = [record(*arguments, "--words", rule)["counts"] for rule in ("yes", "no", "skip")]
    assert counts == [[14, 6], [15, 5], [14, 5]]


def test_the_report_is_written_but_never_over_the_table(marks, tmp_path):
    before = marks.read_bytes()
    assert "input" in refusal("rank", marks, "-t", "G3<10", "--report", marks)
    assert marks.read_bytes() == before
    output("rank", marks, "-t", "G3<10", "--report", tmp_path / "rank.html")
    assert "G1 &gt;= 11" in (tmp_path / "rank.html").read_text()
