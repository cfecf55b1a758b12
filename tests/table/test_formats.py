import gzip
import io
import sys
from datetime import date, datetime, time

import polars as pl
import pytest
from spreadsheets import xlsx

from encina import table
from encina.errors import EncinaError
from encina.model.schema import DType, Feature
from encina.options import Reading
from encina.runtime.language import speaking
from encina.table import capacity
from encina.table.readers import delimited


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
@pytest.mark.parametrize("word", ["año", "€", "°C", "Á", "sí", "“a”"])
def test_a_single_accent_is_enough(encoding, word, load):
    assert load(f"a;b\n{word};1\n".encode(encoding)).frame["a"][0] == word


def test_options_override_detection(load):
    read = load("a:b\nŁódź:1\n".encode("cp1250"), encoding="cp1250", separator=":")
    assert read.frame.row(0) == ("Łódź", "1")


@pytest.mark.parametrize(
    ("content", "reading", "cause"),
    [
        (b"a\n\xf1\n", {"encoding": "utf-8"}, "Line 2 .* is not utf-8"),
        (b"a\n1\n", {"encoding": "klingon"}, "encoding must be .* not 'klingon'"),
        (b"a\n1\n", {"separator": "::"}, "separator"),
        (b"a\n1\n", {"decimal": ";"}, "decimal"),
        ("a,b\n1,2\n".encode("utf-16-le"), {}, "encoding"),
        (b"\x89PNG\r\n\x1a\n\x00\x00\x00\rIHDR\x00\x00\x00\x01", {}, "not a table"),
        (b"<html><table>", {}, "web page"),
        (gzip.compress(b"a,b\n1,2\n")[:-6], {}, "cut short"),
        (b"PAR1\x15\x04 and no more", {}, "cut short"),
        (b"PK\x03\x04 and no more", {}, "Cannot open .* as a workbook"),
        (b'{"a": 1}\n{"a": 2,}\n', {}, "Line 2 .* JSON"),
    ],
)
def test_an_unreadable_file_is_named(content, reading, cause, load):
    with pytest.raises(EncinaError, match=cause):
        load(content, **reading)


def test_messages_follow_the_language(load):
    with speaking("es"), pytest.raises(EncinaError, match="¿Querías decir"):
        load("nota\n1\n").require("notas")


def test_standard_input(monkeypatch):
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO("año;b\n1;2\n".encode("cp1252"))))
    read = table.read("-")
    assert (read.names, read.files) == (("año", "b"), ())


def test_an_example_knows_its_target():
    read = table.read("example:lesson")
    assert (read.rows, read.example.target) == (10, "resultado")


def test_a_missing_file_gets_a_suggestion(tmp_path):
    (tmp_path / "notas.csv").touch()
    with pytest.raises(EncinaError, match=r"Did you mean .*notas\.csv"):
        table.read(tmp_path / "nota.csv")


def test_json_lines_take_nan_and_missing_keys(load, shown):
    read = load('{"x": 1.234, "y": "sol"}\n\n{"x": NaN}\n{"x": "NP", "y": "Sol "}\n{"x": 950}\n')
    assert shown(read.column("x")) == [1.234, None, None, 950]
    assert read.column("y").values.tolist() == [0, -1, 0, -1]


def test_workbook_cells_keep_their_own_type(load, shown, notes):
    rows = [
        ["Notas"],
        [],
        [None, "tiny", "mixed", "code", "when", "hour", "risk"],
        [None, 1e-12, 1.234, "007", datetime(2026, 4, 3), time(10, 30), "None"],
        [None, 0.123456789012345, "7,5", "012", date(2026, 5, 6), time(9), "NULL"],
        [None, 3, "#DIV/0!", "100", "2026-07-08", time(9), "NA"],
    ]
    read = load(xlsx(a=rows), "book.xlsx")
    assert [shown(column) for column in read.columns(read.names)] == [
        [1e-12, 0.123456789012345, 3],
        [1.234, 7.5, None],
        ["007", "012", "100"],
        ["2026-04-03", "2026-05-06", "2026-07-08"],
        ["10:30:00", "9:00:00", "9:00:00"],
        ["None", "NULL", "NA"],
    ]
    assert read.frame["mixed"].to_list() == ["1.234", "7,5", "#DIV/0!"]
    assert "which is row 3" in notes[0]
    assert any('"#DIV/0!" (1)' in note for note in notes)


def test_choosing_a_sheet(load):
    first, second = [["a", "b"], [1, 2]], [["c", "d"], [3, 4]]
    assert load(xlsx(Léeme=[["Just a remark"]], Datos=second)).names == ("c", "d")
    both = xlsx(Uno=first, Dos=second)
    with pytest.raises(EncinaError, match=r'"Uno" and "Dos". Choose one, as in sheet='):
        load(both)
    assert load(both, sheet="dos").names == load(both, sheet="2").names == ("c", "d")
    with pytest.raises(EncinaError, match='no sheet "Tres"'):
        load(both, sheet="Tres")
    with pytest.raises(EncinaError, match="is empty"):
        load(xlsx(Uno=[]))


def test_a_folder_or_pattern_is_one_table(tmp_path, shown):
    (tmp_path / "a.csv").write_text("x,y\n1.5,u\n2,\n")
    (tmp_path / "b.csv").write_text("Y;x\nv;3,5\n")
    (tmp_path / "_SUCCESS").touch()
    assert table.parts(tmp_path) == [tmp_path / "a.csv", tmp_path / "b.csv"]
    for source in (tmp_path, tmp_path / "*.csv"):
        read = table.read(source)
        assert [shown(c) for c in read.columns(read.names)] == [[1.5, 2, 3.5], ["u", None, "v"]]


def test_parts_that_disagree_are_named(tmp_path, shown):
    pl.DataFrame({"x": [1]}).write_parquet(tmp_path / "a.parquet")
    pl.DataFrame({"x": [2.5]}).write_parquet(tmp_path / "b.parquet")
    assert shown(table.read(tmp_path).column("x")) == [1, 2.5]
    for odd, cause in (({"z": [1]}, "share too few columns"), ({"x": ["a"]}, "x holds one type")):
        pl.DataFrame(odd).write_parquet(tmp_path / "c.parquet")
        with pytest.raises(EncinaError, match=cause) as refusal:
            table.read(tmp_path)
        assert "c.parquet" in str(refusal.value)


def test_a_table_too_large_for_memory_is_refused(tmp_path, monkeypatch, load):
    monkeypatch.setattr(capacity, "memory", lambda: 100_000)
    frame = pl.DataFrame({"x": [0] * 60_000})
    frame.write_parquet(buffer := io.BytesIO())
    text = frame.write_csv().encode()
    for content in (buffer.getvalue(), text, gzip.compress(text)):
        with pytest.raises(EncinaError, match="scheduler"):
            load(content)


def test_too_many_columns_are_refused(load):
    with pytest.raises(EncinaError, match="the limit is 20,000"):
        load(",".join(f"c{i}" for i in range(20_001)) + "\n", separator=",")


@pytest.mark.parametrize("text", ["±,y\n1,a\n", "°C\n1\n", "€\n1\n", "ÁÉ;b\n1;2\n"])
@pytest.mark.parametrize("encoding", ["utf-8", "cp1252"])
def test_a_tiny_file_of_symbols_is_decoded(text, encoding, load):
    assert text.startswith(load(text.encode(encoding)).names[0])


@pytest.fixture
def large(monkeypatch):
    """Send files of a few lines the way of large ones."""
    monkeypatch.setattr(delimited, "LARGE", 200)


@pytest.mark.usefixtures("large")
@pytest.mark.parametrize(
    ("last", "expected"),
    [
        ("2.5,7,8,9,a", [2.5, 7, 8, 9, "a"]),
        ("NP,7,8,9,a", [None, 7, 8, 9, "a"]),
        ("2.5,007,8,9,a", [2.5, "007", 8, 9, "a"]),
        ("2.5,7.5,8,9,ñ", [2.5, 7.5, 8, 9, "ñ"]),
        ('2.5,7,8,9,5" disk', [2.5, 7, 8, 9, '5" disk']),
        ("2.5,7,8,9007199254740993,a", [2.5, 7, 8, 2**53 + 1, "a"]),
    ],
)
def test_the_last_row_of_a_large_file_still_counts(last, expected, load, shown):
    read = load(("a,b,c,d,e\n" + "0.50,1,2,3,b\n" * 500 + last).encode("cp1252"))
    assert [shown(column)[-1] for column in read.columns(read.names)] == expected
    assert read.frame.row(0) == ("0.50", "1", "2", "3", "b")


@pytest.mark.usefixtures("large")
def test_a_large_file_is_tidied_like_a_small_one(load, shown, tmp_path):
    text = "Title\n\n;a;b\n" + ";x;0,50\n\n" * 300 + ";Total;150\n"
    for read in (load(text), table.read(tmp_path / "table.csv", Reading(), echo=True)):
        assert shown(read.column("b")) == [0.5] * 300
        assert read.frame.rows() == [("x", "0,50")] * 300
        assert read.column_like(Feature("b", DType.TEXT)).categories == ("0,50",)
    assert list(load("a,b\n" + "x,0.5\n" * 300 + "x,NaN\n").column("b").words) == ["NaN"]
    with pytest.raises(EncinaError, match=r"Line 302 .* 3 cells"):
        load("a,b\n" + "x,0.5\n" * 300 + "x,0,5\n")


def test_a_wrong_separator_is_named_as_the_cause(load):
    read = load("grupo;Importe, €\nA;1,5\n", separator=",")
    with pytest.raises(EncinaError, match="separator"):
        read.column("grupo")
    with pytest.raises(EncinaError, match="separator"):
        read.column_like(Feature("importe, €"))


@pytest.mark.usefixtures("large")
def test_a_short_row_is_said_at_any_size(load, notes):
    load("a,b,c\n" + "x,0.5,1\ny,0.5,\n" * 200 + '"z,z",0.5\n' + "x,0.5,1\n")
    assert notes == ["Line 402 has fewer cells than the header; the missing ones are blank."]


def test_an_encoding_that_was_assumed_is_said(load, notes):
    load("año,b\n1,2\n")
    load("año,b\n1,2\n".encode("mac-roman"), encoding="mac-roman")
    assert notes == []
    load("año,b\n1,2\n".encode("mac-roman"))
    assert notes == ["Read the text as Windows-1252. If accents look wrong, see encoding."]
