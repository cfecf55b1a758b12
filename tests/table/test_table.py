from datetime import date, datetime

import pandas as pd
import polars as pl
import pytest

from encina import table
from encina.errors import EncinaError
from encina.model.schema import DType, Feature
from encina.runtime.language import speaking


def test_names_match_whatever_their_case_padding_or_accent_form():
    read = table.read({"Prácticas": [1], "x": [1], "X": [2]})
    assert read.find(" PRA\u0301CTICAS") == "Prácticas"
    assert (read.find("x"), read.find("X "), read.find("y")) == ("x", "X", None)
    with pytest.raises(EncinaError, match='Did you mean "Prácticas"'):
        read.require("practicas")
    with pytest.raises(EncinaError, match="The columns are Prácticas, x and X"):
        read.require("resultado")


def test_notes_are_said_once(load, notes):
    read = load("x;y\n1;a\nNP;b\n2;c\n")
    read.column("x"), read.columns(["X"]), read.take([0]).column("x", categorical=True)
    assert len(notes) == 1


def test_take_keeps_the_types_of_the_whole(load, shown):
    read = load("x;y;z\n2;7;a\nmore;NP;b\n4;5;c\n").take([2, 1, 0]).take([True, True, False])
    assert shown(read.column("x")) == ["4", "more"]
    assert read.column("y").words["NP"].tolist() == [1]
    assert (read.rows, read.frame["z"].to_list()) == (2, ["c", "b"])


def test_threads_give_the_same_columns(shown):
    read = table.read(pl.DataFrame({"a": ["u", "v"] * 20_000, "b": range(40_000)}))
    a, b = read.columns(["a", "b"], n_jobs=2)
    assert (shown(a)[:3], shown(b)[-1]) == (["u", "v", "u"], 39_999)


def test_typed_frame_converts_only_what_loses_nothing(load):
    read = load("a;b;c;d;e;f\n7,5;3;007;NP;45%;+34600\n8;4;012;5;5%;+34601\n")
    assert read.typed_frame().row(0) == (7.5, 3, "007", "NP", "45%", "+34600")


@pytest.mark.parametrize(
    ("name", "typed", "expected"),
    [
        ("nota", "8,5", 8.5),
        ("nota", " 8.5", 8.5),
        ("nota", "7.125", 7.125),
        ("nota", "9007199254740993", 2**53 + 1),
        ("renta", "12.500", 12500),
        ("renta", "1.200,50 €", 1200.5),
        ("día", "2026-03-01", (date(2026, 3, 1) - date(1970, 1, 1)).days),
        ("día", "01/03/2026", (date(2026, 3, 1) - date(1970, 1, 1)).days),
        ("cielo", "Soleado ", "soleado"),
        ("cielo", "nublado", "nublado"),
        ("beca", "Verdadero", "true"),
    ],
)
def test_values_typed_by_the_user(name, typed, expected, load):
    read = load("nota;renta;día;cielo;beca\n7,5;9.000;25/03/2026;soleado;TRUE\n4;20.000;;lluvia;\n")
    assert read.parse(name, typed) == expected


def test_a_printed_threshold_reads_back():
    read = table.read({"x": [0.0, 5000.0]})
    assert read.parse("x", "1.234") == 1.234
    assert read.parse("x", "1,234") == 1234
    with speaking("es"):
        assert read.parse("x", "1,234") == 1.234


def test_a_typed_value_of_the_wrong_kind_is_named():
    read = table.read({"x": [1], "day": [date(2026, 1, 1)]})
    with pytest.raises(EncinaError, match='x holds numbers, and "high" is not one'):
        read.parse("x", "high")
    with pytest.raises(EncinaError, match="year-month-day"):
        read.parse("day", "03/04/2026")


class TestPrediction:
    @pytest.mark.parametrize(
        ("training", "cell", "expected"),
        [
            (["2", "4", "more"], "4", "4"),
            (["08001", "28001"], "28001", "28001"),
            (["08001", "28001"], "8001", "08001"),
            (["7", "12"], "007", 7),
            (["7.5", "3"], "8,25", 8.25),
            (["7.5", "3"], "NP", None),
            (["7.5", "3"], "", None),
            (["1,5", "3,25"], "1.234", 1.234),
            (["950", "12.000,5"], "1.234", 1234),
            (["0", "12.000,5"], "1.234", 1234),
            (["25/03/2026"], "03/04/2026", "2026-04-03"),
            (["03/25/2026"], "03/04/2026", "2026-03-04"),
            (["03/25/2026"], "13/04/2026", "2026-04-13"),
            (["2026-03-25"], "2026-04-03 18:00", "2026-04-03"),
            (["Aprueba", "suspende"], " APRUEBA", "Aprueba"),
            (["AA", "Aa", "BB"], "bb", "bb"),
            (["NA", "EU"], "NA", "NA"),
            (["TRUE", "FALSE"], "Verdadero", "true"),
            (["TRUE", "FALSE"], "0", "false"),
        ],
    )
    def test_a_one_row_file_is_read_as_training_was(
        self, training, cell, expected, column_of, trained, load, shown
    ):
        feature = trained(column_of(*training))
        column = load(f" X\tid\n{cell}\tr\n").column_like(feature)
        assert (column.name, column.dtype, shown(column)) == ("x", feature.dtype, [expected])

    def test_a_file_is_matched_loosely_unless_training_was_exact(
        self, column_of, trained, load, notes
    ):
        from_frame = trained(table.read({"x": ["alto"]}).column("x"))
        exact = trained(column_of("alto", exact_text=True))
        read = load("x,id\nAlto ,r\n")
        assert read.column_like(from_frame).categories == ("alto",)
        assert '"Alto " as "alto"' in notes[0]
        assert read.column_like(exact).categories == ("Alto ",)

    def test_training_does_not_settle_a_file_of_another_style(self, column_of, trained, load):
        with pytest.raises(EncinaError, match="decimal"):
            load("x;id\n1.234;r\n").column_like(trained(column_of("0", "12.000,5")))
        with pytest.raises(EncinaError, match="date_order"):
            load("x;id\n03/04/2026;r\n").column_like(trained(column_of("2026-03-25")))

    @pytest.mark.parametrize(
        ("feature", "values", "expected"),
        [
            (Feature("x", DType.CODE, ("2", "7")), [7.0, 3.0, None], ["7", "3", None]),
            (Feature("x", DType.CODE, ("2", "7")), ["07", "x", "NA"], ["7", "x", None]),
            (Feature("x", DType.TEXT, ("08001", "4")), [8001, 4], ["08001", "4"]),
            (Feature("x", DType.TEXT, ("a",), {"A ": "a"}, True), ["A ", "A"], ["a", "a"]),
            (Feature("x", DType.TEXT, ("a",)), ["A", "a"], ["A", "a"]),
            (Feature("x", DType.TEXT, ("False", "True")), [True], ["True"]),
            (Feature("x", DType.TEXT, ("a", "b")), pd.Categorical(["b"], ["b", "a"]), ["b"]),
            (Feature("x", DType.BOOLEAN, ("false", "true")), [1, 0], ["true", "false"]),
            (Feature("x"), ["7,5", None, "NP"], [7.5, None, None]),
            (Feature("x"), pd.Categorical([10, 2]), [10, 2]),
            (Feature("x"), [True, False], [1, 0]),
            (Feature("x", DType.DATE), ["2026-03-01"], ["2026-03-01"]),
            (Feature("x", DType.DATE), [datetime(1969, 12, 31, 23)], ["1969-12-31"]),
            (Feature("x", DType.MOMENT), [date(2026, 3, 1)], ["2026-03-01 00:00:00"]),
        ],
    )
    def test_a_frame_is_read_as_training_was(self, feature, values, expected, shown):
        column = table.read({"x": values}).column_like(feature)
        assert (column.dtype, shown(column)) == (feature.dtype, expected)

    @pytest.mark.parametrize("kind", DType)
    @pytest.mark.parametrize("dtype", [pl.Null, pl.String, pl.Float64, pl.Boolean, pl.Date])
    def test_an_empty_column_of_any_type_is_blank(self, kind, dtype, shown):
        column = table.read({"x": pl.Series([None, None], dtype=dtype)}).column_like(
            Feature("x", kind)
        )
        assert (column.dtype, shown(column)) == (kind, [None, None])

    def test_the_wrong_column_is_named(self, load):
        read = load("nota,día,nivel\nalto,46000,1\nbajo,46001,2\n")
        with pytest.raises(EncinaError, match='expects numbers in nota, but it holds "alto"'):
            read.column_like(Feature("nota"))
        with pytest.raises(EncinaError, match='expects dates in día, but it holds "46000"'):
            read.column_like(Feature("día", DType.DATE))
        with pytest.raises(EncinaError, match=r'needs a column "niveles"\. If that is "nivel"'):
            read.column_like(Feature("niveles"))
