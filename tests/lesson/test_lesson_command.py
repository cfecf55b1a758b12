import json
from pathlib import Path

import polars as pl
import pytest
from classroom import pupils
from click.testing import CliRunner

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
    assert "<input" not in key
    assert "simulada" in worksheet


def test_each_version_has_its_key():
    result = lesson("marks.csv --target result --rows 12 --versions 3 -o sheets --json")
    record = json.loads(result.stdout)
    assert record["withheld"] == ["name"]
    assert len(list(Path("sheets").iterdir())) == 6
    for sheet in record["sheets"]:
        key = Path(sheet["key"]).read_text(encoding="utf-8")
        assert sheet["rows"] == 12
        assert f">{sheet['code']}<" in Path(sheet["worksheet"]).read_text(encoding="utf-8")
        assert f">{sheet['code']}<" in key
        assert f">{sheet['questions'][0]['gain']:.3f}<" in key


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
        ("marks.csv --target result -o marks.csv", "Give -o a folder"),
        ("--target result -o sheets", "needs a table"),
        ("marks.csv -o sheets", "--target"),
    ],
)
def test_a_mistake_is_named_and_writes_nothing(arguments, cause):
    result = lesson(arguments)
    assert result.exit_code != 0
    assert cause in result.stderr
    assert list(Path().iterdir()) == [Path("marks.csv")]
