import csv
import io
from datetime import date, datetime

import openpyxl
import polars as pl
import pytest

from encina import table
from encina.errors import EncinaError
from encina.model.schema import Feature

ADDED = {"prediction": pl.Series(["sí", "no"]), "probability": pl.Series([0.75, 0.125])}
SPANISH = " código ;nota;nota;peso\n007;7,50;NP;1.200,5\n012;4;3;-2\n"


def test_csv_comes_back_as_it_was_with_a_mark_for_excel(load, tmp_path):
    table.write(load(SPANISH.encode("cp1252")), ADDED, tmp_path / "out.csv")
    assert (tmp_path / "out.csv").read_text(encoding="utf-8") == (
        "\ufeff código ;nota;nota;peso;prediction;probability\n"
        "007;7,50;NP;1.200,5;sí;0,75\n012;4;3;-2;no;0,125\n"
    )


def test_standard_output_takes_chosen_rows_and_no_mark(load, capsysbinary):
    table.write(load("a;prediction\n1.5;x\n2;y\n3;z\n"), ADDED, None, rows=[2, 0])
    expected = "a;prediction;prediction_2;probability\n3;z;sí;0.75\n1.5;x;no;0.125\n"
    assert capsysbinary.readouterr().out.decode() == expected


FORMULAS = ["=1+1", "+A1", "-2+3", "-cmd|x", "@SUM(A1)", "\t=1", "\r1", " =1", "-1\n+A1"]
HARMLESS = ["-3", "-3,5", "-1e-05", "+4", "-5 €", "-", "a=b", "-inf"]


def test_csv_escapes_formulas_and_leaves_numbers(tmp_path):
    cells = FORMULAS + HARMLESS
    read = table.read({"=h": cells, "c": pl.Series(cells, dtype=pl.Categorical)})
    table.write(read, {"reason": pl.Series(cells)}, tmp_path / "out.csv")
    with (tmp_path / "out.csv").open(encoding="utf-8-sig", newline="") as file:
        header, *rows = csv.reader(file)
    assert header == ["'=h", "c", "reason"]
    assert rows == [["'" + cell] * 3 for cell in FORMULAS] + [[cell] * 3 for cell in HARMLESS]
    assert read.frame["=h"].to_list() == cells


def test_a_formula_among_numbers_that_were_read_is_still_escaped(load, capsysbinary):
    read = load("x,y\n-1,-1\n-2,-2\n-3,=A1\n")
    read.column_like(Feature("x")), read.column_like(Feature("y"))
    table.write(read, {}, None)
    assert capsysbinary.readouterr().out == b"x,y\n-1,-1\n-2,-2\n-3,'=A1\n"


def test_xlsx_keeps_numbers_as_numbers_and_text_as_text(load, tmp_path):
    table.write(load(SPANISH), ADDED, tmp_path / "out.xlsx")
    assert list(openpyxl.load_workbook(tmp_path / "out.xlsx").active.values) == [
        (" código ", "nota", "nota", "peso", "prediction", "probability"),
        ("007", 7.5, "NP", 1200.5, "sí", 0.75),
        ("012", 4, 3, -2, "no", 0.125),
    ]


def test_xlsx_runs_nothing_and_rounds_nothing(tmp_path):
    frame = {
        "=text": ["=1+1", "{=A1}"],
        "id": [2**53 + 1, 5],
        "x": [float("inf"), float("nan")],
        "day": [date(2026, 3, 1), date(1850, 1, 1)],
    }
    table.write(table.read(frame), {}, tmp_path / "out.xlsx")
    sheet = openpyxl.load_workbook(tmp_path / "out.xlsx").active
    assert list(sheet.values)[1:] == [
        ("=1+1", "9007199254740993", "inf", datetime(2026, 3, 1)),
        ("{=A1}", 5, None, "1850-01-01"),
    ]
    assert {cell.data_type for cell in sheet["A"]} == {"s"}


def test_parquet_is_typed(load, tmp_path):
    table.write(load(SPANISH), ADDED, tmp_path / "out.parquet")
    assert pl.read_parquet(tmp_path / "out.parquet").row(0) == (
        "007",
        7.5,
        "NP",
        1200.5,
        "sí",
        0.75,
    )


def test_a_table_with_no_rows_gives_its_header(load, capsysbinary):
    table.write(load("a,b\n"), {"p": pl.Series([], dtype=pl.Float64)}, None)
    assert capsysbinary.readouterr().out == b"a,b,p\n"


@pytest.mark.parametrize(
    ("name", "cause"), [("table.csv", "is an input"), ("out.pdf", "end its name in")]
)
def test_a_wrong_destination_loses_nothing(name, cause, load, tmp_path):
    read = load(SPANISH)
    for attempt in (
        lambda: table.check_destination(tmp_path / name, [read.files[0]]),
        lambda: table.write(read, ADDED, tmp_path / name),
    ):
        with pytest.raises(EncinaError, match=cause):
            attempt()
    assert [path.read_text(encoding="utf-8") for path in tmp_path.iterdir()] == [SPANISH]


def test_what_excel_cannot_hold_is_refused(tmp_path):
    for frame in ({"x": ["a" * 40_000]}, pl.select(x=pl.int_range(1_048_576))):
        with pytest.raises(EncinaError, match="Write CSV or Parquet"):
            table.write(table.read(frame), {}, tmp_path / "out.xlsx")
    assert not list(tmp_path.iterdir())


def test_a_closed_pipe_is_a_plain_broken_pipe(load, monkeypatch):
    class Closed(io.BytesIO):
        def write(self, data):
            raise BrokenPipeError

    monkeypatch.setattr("sys.stdout", io.TextIOWrapper(Closed()))
    with pytest.raises(BrokenPipeError):
        table.write(load(SPANISH), ADDED, None)


def test_names_that_polars_takes_for_patterns(load, capsysbinary):
    for read in (load("^x$,*\n=a,b\n"), table.read(pl.DataFrame({"^x$": ["=a"], "*": ["b"]}))):
        assert [column.categories for column in read.columns(read.names)] == [("=a",), ("b",)]
        table.write(read, {}, None)
        assert capsysbinary.readouterr().out == b"^x$,*\n'=a,b\n"
