from functools import partial

import polars as pl
import pytest
from terminal import csv_rows, output, record, refusal, run, write_csv


def test_piped_output_is_the_json_as_csv(tree, marks):
    rows, records = csv_rows(output("predict", tree, marks)), record("predict", tree, marks)
    assert list(rows[0]) == [
        "name",
        "G1",
        "group",
        "G3",
        "prediction",
        "probability",
        "reason",
        "risk",
        "needs_review",
        "would_change",
    ]
    assert rows == [
        {key: str(value).replace("False", "false") for key, value in row.items()} for row in records
    ]
    assert records[0]["reason"] == "G1 < 8: 18 of 18 such rows had G3 < 10"
    assert (records[0]["prediction"], records[0]["probability"]) == ("yes", 1)
    assert (records[9]["prediction"], records[9]["probability"]) == ("no", 0)


def test_only_the_sentences_change_with_the_language(tree, marks):
    english, spanish = (record("predict", tree, marks, "--lang", n)[0] for n in ("en", "es"))
    assert spanish == english | {
        "reason": "G1 < 8: 18 de 18 filas así tenían G3 < 10",
        "would_change": "Si 8 <= G1 < 9, la respuesta sería G3 >= 10",
    }


def test_top_takes_the_riskiest_and_says_how_ties_fell(tree, marks):
    result = run("predict", tree, marks, "--top", 4)
    assert [row["row"] for row in csv_rows(result.stdout)] == ["1", "11", "21", "31"]
    assert "2 more rows tie" in result.stderr
    assert "tie" not in run("predict", tree, marks, "--top", 18).stderr
    assert len(record("predict", tree, marks, "--top", 99)) == 60


def test_a_terminal_gets_a_table_that_names_the_rows(tree, marks):
    text = output("predict", tree, marks, "--top", 2, width=80)
    assert max(map(len, text.splitlines())) <= 80
    assert all(part in text for part in ("Chance of", "pupil 1", "100%", "4 more rows tie"))


def test_top_asks_for_a_label_when_none_is_flagged(tmp_path):
    table = write_csv(tmp_path / "t.csv", {"x": [1, 2, 8, 9], "y": list("aabb")})
    tree = tmp_path / "tree.json"
    output("grow", table, "-t", "y", "--no-prune", "-o", tree)
    assert "--flag with one of a and b" in refusal("predict", tree, table, "--top", 1)
    assert record("predict", tree, table, "--top", 1, "--flag", "B")[0]["x"] == 9
    assert "b" in refusal("predict", tree, table, "--flag", "c")


def test_another_flag_changes_no_answer_under_a_miss_cost(marks, tmp_path):
    tree = tmp_path / "tree.json"
    output("grow", marks, "-t", "G3<10", "--use", "G1", "--no-prune", "--miss-cost", 5, "-o", tree)
    own, other = record("predict", tree, marks), record("predict", tree, marks, "--flag", "no")
    assert [row["prediction"] for row in own] == [row["prediction"] for row in other]
    assert [1 - row["probability"] for row in own] == [row["probability"] for row in other]


def test_top_ranks_a_numeric_target_from_either_end(marks, tmp_path):
    tree = tmp_path / "tree.json"
    output("grow", marks, "-t", "G3", "-o", tree)
    estimates = [row["prediction"] for row in record("predict", tree, marks)]
    assert record("predict", tree, marks, "--top", 1)[0]["prediction"] == max(estimates)
    assert record("predict", tree, marks, "--top", 1, "--lowest")[0]["prediction"] == min(estimates)
    assert "averaged" in output("predict", tree, marks, "--top", 1, width=100)


def test_columns_named_like_the_results_are_kept(tree, tmp_path):
    table = write_csv(tmp_path / "t.csv", {"G1": [5], "reason": ["ill"], "prediction": ["old"]})
    result = run("predict", tree, table)
    for row in (csv_rows(result.stdout)[0], record("predict", tree, table)[0]):
        assert (row["reason_input"], row["prediction_input"]) == ("ill", "old")
        assert (row["prediction"], row["reason"][:2]) == ("yes", "G1")
    assert "prediction_input" in result.stderr
    assert "prediction_2" in run("predict", tree, table, "-o", tmp_path / "o.csv").stderr
    row = pl.read_csv(tmp_path / "o.csv").row(0, named=True)
    assert (row["reason"], row["prediction"], row["prediction_2"]) == ("ill", "old", "yes")


@pytest.mark.parametrize(
    ("name", "read"),
    [
        ("o.csv", pl.read_csv),
        ("o.xlsx", partial(pl.read_excel, engine="openpyxl")),
        ("o.parquet", pl.read_parquet),
    ],
)
def test_output_files(name, read, tree, marks, tmp_path):
    assert output("predict", tree, marks, "--top", 20, "-o", tmp_path / name) == ""
    assert read(tmp_path / name).to_dicts() == record("predict", tree, marks, "--top", 20)


def test_an_output_never_replaces_the_table_or_the_tree(tree, marks):
    before = marks.read_bytes(), tree.read_bytes()
    assert "input" in refusal("predict", tree, marks, "-o", marks)
    assert "input" in refusal("predict", tree, marks, "-o", tree)
    assert "input" in refusal("show", tree, "--format", "sql", "-o", tree)
    assert (marks.read_bytes(), tree.read_bytes()) == before


def test_infinite_cells_leave_the_json_valid(tree, tmp_path):
    pl.DataFrame({"G1": [float("inf"), float("nan")]}).write_parquet(tmp_path / "t.parquet")
    first, second = record("predict", tree, tmp_path / "t.parquet")
    assert first["prediction"] == "no"
    assert second["reason"].startswith("G1 is blank")


@pytest.mark.parametrize(
    "options", [["--top", 0], ["--lowest"], ["--scheduler", "local", "--top", 3]]
)
def test_choices_that_make_no_sense_are_refused(options, tree, marks):
    assert options[0] in refusal("predict", tree, marks, *options)


def test_words_takes_the_spanish_that_its_message_offers(tmp_path):
    table = write_csv(tmp_path / "t.csv", {"x": range(12), "nota": ["NP", *range(11)]})
    assert "--words sí" in refusal("rank", table, "-t", "nota<5", "--lang", "es")
    for typed, counts in {"sí": [6, 6], "SI": [6, 6], "yes": [6, 6], "omitir": [6, 5]}.items():
        assert record("rank", table, "-t", "nota<5", "--words", typed)["counts"] == counts
