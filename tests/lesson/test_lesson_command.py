import json
import re
from pathlib import Path

import polars as pl
import pytest
from click.testing import CliRunner
from schoolwork import pupils

from encina.cli import main


@pytest.fixture(autouse=True)
def marks_file(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    names = {"name": [f"Pupil {row}" for row in range(150)]}
    pl.DataFrame(names | pupils()).write_csv("marks.csv")


def lesson(arguments):
    return CliRunner().invoke(main, ["lesson", *arguments.split()])


def test_without_a_table_it_writes_the_usual_worksheet_and_key():
    result = lesson("-o new/sheets --lang es")
    assert "Mejor primera pregunta: ¿prácticas?" in result.stdout
    worksheet = Path("new/sheets/worksheet.html").read_text(encoding="utf-8")
    key = Path("new/sheets/answer-key.html").read_text(encoding="utf-8")
    assert "0,847 y 0,124" in key
    assert "0,847 y 0,124" not in worksheet
    assert "data-blank=" not in key
    assert "simulados" in worksheet


def test_each_version_has_its_key():
    result = lesson("marks.csv --target result --rows 12 --versions 3 -o sheets --json")
    record = json.loads(result.stdout)
    assert record["withheld"] == ["name"]
    assert len(list(Path("sheets").iterdir())) == 6 + 3
    for sheet in record["sheets"]:
        key = Path(sheet["key"]).read_text(encoding="utf-8")
        assert sheet["rows"] == 12
        assert f">{sheet['code']}<" in Path(sheet["worksheet"]).read_text(encoding="utf-8")
        assert f">{sheet['code']}<" in key
        assert f">{sheet['questions'][0]['gain']:.3f}<" in key


def test_versions_have_an_index_a_file_to_print_and_one_key():
    record = json.loads(lesson("marks.csv --target result --versions 3 -o sheets --json").stdout)
    index, to_print, key = (
        Path(record[name]).read_text(encoding="utf-8")
        for name in ("index", "all_worksheets", "all_keys")
    )
    linked = set(re.findall(r'href="([^"]+\.html)"', index))
    assert linked | {"index.html"} == {path.name for path in Path("sheets").iterdir()}
    assert "data-verdicts" not in to_print
    for sheet in record["sheets"]:
        assert f">{sheet['code']}<" in to_print
        assert re.search(f"{sheet['code']}<[^\0]*?<b>{sheet['questions'][0]['gain']:.3f}<", key)


def test_an_earlier_lesson_goes_from_the_folder_and_nothing_else_does():
    lesson("--versions 3 --exercises entropy -o sheets")
    for name in ("notes.html", "worksheet-9.html"):
        Path("sheets", name).write_text("my own")
    result = lesson("marks.csv --target result -o sheets")
    assert "Removed 9 pages" in result.stderr
    assert sorted(path.name for path in Path("sheets").iterdir()) == [
        *("answer-key.html", "notes.html", "worksheet-9.html", "worksheet.html")
    ]


def test_someone_elses_index_is_not_replaced():
    Path("index.html").write_text("my site")
    result = lesson("--versions 2 --exercises entropy -o .")
    assert "index.html is not from a lesson" in result.stderr
    assert Path("index.html").read_text() == "my site"
    assert len(list(Path().iterdir())) == 2


def test_the_teacher_chooses_exercises_and_gini():
    result = lesson("example:tennis --exercises 4,explore --criterion gini -o sheets --json")
    record = json.loads(result.stdout)
    assert record["exercises"] == ["gain", "branches", "explore"]
    assert record["sheets"][0]["gini"] == pytest.approx(1 - (9 / 14) ** 2 - (5 / 14) ** 2)
    text = re.sub(r"<style>.*</style>", "", Path("sheets/answer-key.html").read_text(), flags=re.S)
    assert not re.search("entropy|log₂|bits", text, re.IGNORECASE)


def test_the_teacher_is_told_what_pupils_will_see():
    said = lesson("marks.csv --target result --use mark,seat -o sheets").stdout
    assert "real rows of your table, with only these columns: mark, seat and result." in said


def test_the_table_is_never_overwritten_and_nothing_is_half_written():
    table = Path("marks.csv").rename("answer-key.html")
    before = table.read_bytes()
    result = lesson("answer-key.html --target result -o .")
    assert result.exit_code != 0
    assert table.read_bytes() == before
    assert list(Path().iterdir()) == [table]


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("marks.csv --target result -o marks.csv", "Give --output a folder"),
        ("--target result -o sheets", "needs a table"),
        ("--exercises 9 -o sheets", "--exercises takes 1 to 7"),
        ("marks.csv -o sheets", "--target"),
    ],
)
def test_a_mistake_is_named_and_writes_nothing(arguments, cause):
    result = lesson(arguments)
    assert result.exit_code != 0
    assert cause in result.stderr
    assert list(Path().iterdir()) == [Path("marks.csv")]
