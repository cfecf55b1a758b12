import pytest

from encina.errors import EncinaError
from encina.model.schema import DType, Feature

INF = float("inf")


@pytest.mark.parametrize(
    ("cells", "expected"),
    [
        (["7,5", "10", "-0,25", ""], [7.5, 10, -0.25, None]),
        (["1.234,5", "987", "12.000"], [1234.5, 987, 12000]),
        (["1,234.5", "987", "12,000"], [1234.5, 987, 12000]),
        (["1.234.567", "1.234"], [1234567, 1234]),
        (["1.234", "0.987"], [1.234, 0.987]),
        (["1 234,5", "1\u00a0000", "1'000"], [1234.5, 1000, 1000]),
        (["45%", "7,5 %"], [45, 7.5]),
        (["1.200,50 €", "-3 €", "(4,00 €)"], [1200.5, -3, -4]),
        (["$1,200.50", "-$3", "USD 4"], [1200.5, -3, 4]),
        (["−2", "3-", "+4", " 5 "], [-2, -3, 4, 5]),
        (["1e-9", "2.5E+3"], [1e-9, 2500]),
        (["1,5E-3", "2"], [0.0015, 2]),
        (["-inf", "1,5", "inf"], [-INF, 1.5, INF]),
        (["7,5", "8.25", "6'5"], [7.5, 8.25, 6.5]),
        (["9007199254740993", "", "9007199254740995"], [2**53 + 1, None, 2**53 + 3]),
        (["9007199254740993", "NA"], [2**53 + 1, None]),
        (["0", "0,5", "08,5"], [0, 0.5, 8.5]),
        ([*["NP"] * 60, "7"], [*[None] * 60, 7]),
    ],
)
def test_numbers(cells, expected, column_of, shown):
    column = column_of(*cells)
    assert (column.dtype, shown(column)) == (DType.NUMBER, expected)


@pytest.mark.parametrize(
    "cells",
    [
        ["28001", "08001", "8001"],
        ["28001", "08001", "NA"],
        ["21000418450200051332", "21000418450200051333"],
        ["2", "4", "more"],
        ["2", "3", "4", "5more"],
        ["0", "1", "2", "3", "4", "5", "6+"],
        ["NA", "EU", "None"],
        ["NA", "None"],
        ["1.2.3", "1.2.4"],
        ["1-2", "3-4"],
        ["sí", "no"],
    ],
)
def test_categories(cells, column_of, shown):
    column = column_of(*cells)
    assert (column.dtype, shown(column)) == (DType.TEXT, cells)


def test_words_among_marks_are_blanks_and_are_counted(column_of, shown, notes):
    column = column_of("7", "NP", "-", "4", "#N/A", "NP ", "NaN")
    assert shown(column) == [7, None, None, 4, None, None, None]
    rows = {word: held.tolist() for word, held in column.words.items()}
    assert rows == {"NP": [1, 5], "-": [2], "#N/A": [4], "NaN": [6]}
    assert notes == [
        'In x, 5 cells count as blank: "NP" (2), "#N/A" (1), "-" (1) and "NaN" (1).',
    ]


def test_an_unknown_word_among_many_numbers_is_blank(column_of):
    assert list(column_of("3", "4", "5", "7", "9", "enfermo").words) == ["enfermo"]


def test_a_spreadsheet_error_among_categories_is_blank(column_of, shown):
    assert shown(column_of("a", "#¡REF!", "  ", "#1")) == ["a", None, None, "#1"]


@pytest.mark.parametrize(
    ("cells", "separator"),
    [
        (["1.234", "2.500"], ";"),
        (["1,234", "2,500"], "\t"),
        (["1.234", "950"], ","),
        (["1.234", "7,5", "8.5"], ";"),
    ],
)
def test_an_ambiguous_number_stops(cells, separator, column_of):
    with pytest.raises(EncinaError, match=r'In x, "1.234" .* decimal'):
        column_of(*cells, separator=separator)


def test_what_settles_an_ambiguous_number(load, column_of, shown, notes):
    assert shown(column_of("1.234", "950", decimal=",")) == [1234, 950]
    assert shown(column_of("1.234", "950", decimal=".")) == [1.234, 950]
    assert shown(column_of("1.234", "2.500", separator=",")) == [1.234, 2.5]
    assert shown(load("x;y\n1.234;0.5\n950;1\n").column("x")) == [1.234, 950]
    assert shown(load("x;y\n1.234;0,5\n950;1\n").column("x")) == [1234, 950]
    assert notes[-1].startswith('In x, "1.234" was read as 1234.')


def test_ambiguity_that_cannot_matter_does_not_stop(load):
    read = load("x;same;y\n1.234;03/04/2026;a\n2.500;03/04/2026;b\n")
    assert read.column("y").categories == ("a", "b")
    assert read.column("same").categories == ("03/04/2026",)
    assert read.column("x", categorical=True).categories == ("1.234", "2.500")


def test_percentages_among_fractions_stop(column_of, shown):
    assert shown(column_of("45%", "30", "0")) == [45, 30, 0]
    with pytest.raises(EncinaError, match="mixes percentages with fractions"):
        column_of("45%", "0.3")


def test_a_decimal_option_that_the_column_contradicts_stops(column_of):
    with pytest.raises(EncinaError, match="does not fit the decimal mark"):
        column_of("7.5", "8.25", decimal=",")


@pytest.mark.parametrize(
    ("cells", "expected"),
    [
        (["2026-04-03", ""], ["2026-04-03", None]),
        (["2026/4/3", "2026-04-05"], ["2026-04-03", "2026-04-05"]),
        (["03/04/2026", "13/04/2026"], ["2026-04-03", "2026-04-13"]),
        (["03/04/2026", "04/13/2026"], ["2026-03-04", "2026-04-13"]),
        (["3.4.26", "31.12.99"], ["2026-04-03", "1999-12-31"]),
        (["3 de abril de 2026", "05-ene-26"], ["2026-04-03", "2026-01-05"]),
        (["Apr 3, 2026", "Friday, 1 May 2026"], ["2026-04-03", "2026-05-01"]),
        (["03/03/2026", "04/04/2026"], ["2026-03-03", "2026-04-04"]),
        (["2026-04-03 00:00:00", "-"], ["2026-04-03", None]),
        (["13/04/2026 1:05 p. m."], ["2026-04-13 13:05:00"]),
        (["4/13/2026 12:05 AM"], ["2026-04-13 00:05:00"]),
        (["2026-04-03T10:00:00.25-03:30"], ["2026-04-03 13:30:00.250000"]),
        ([*["28/02/2026"] * 4, "30/02/2026"], [*["2026-02-28"] * 4, None]),
    ],
)
def test_dates(cells, expected, column_of, shown):
    assert shown(column_of(*cells)) == expected


def test_an_ambiguous_date_stops_unless_something_settles_it(column_of, load, shown):
    cells = ("03/04/2026", "05/06/2026")
    with pytest.raises(EncinaError, match=r'In x, "03/04/2026" .* date_order'):
        column_of(*cells)
    assert shown(column_of(*cells, date_order="mdy")) == ["2026-03-04", "2026-05-06"]
    assert shown(column_of("26-03-04", date_order="ymd")) == ["2026-03-04"]
    both = load("x,y\n03/04/2026,25/12/2026\n05/06/2026,01/01/2026\n")
    assert shown(both.column("x")) == ["2026-04-03", "2026-06-05"]


@pytest.mark.parametrize("order", [None, "dmy"])
def test_dates_in_both_orders_stop(order, column_of):
    with pytest.raises(EncinaError, match='"04/13/2026" does not fit the date order dmy'):
        column_of("13/04/2026", "14/04/2026", "04/13/2026", date_order=order)


def test_spellings_merge_into_the_commonest(column_of, shown, notes):
    cells = ["Aprobó", "aprobó ", "Aprobó", "Aprobo\u0301", "no", "NO", "no"]
    column = column_of(*cells)
    assert shown(column) == [*["Aprobó"] * 4, *["no"] * 3]
    assert column.spellings == {"aprobó ": "Aprobó", "Aprobo\u0301": "Aprobó", "NO": "no"}
    assert column.loose
    assert '"aprobó " as "Aprobó"' in notes[0]
    exact = column_of(*cells, exact_text=True)
    assert (shown(exact), exact.loose) == (cells, False)


def test_row_order_does_not_choose_the_spelling(column_of):
    assert column_of("Alto", "alto").categories == column_of("alto", "Alto").categories


def test_codes_that_differ_by_case_stay_apart(column_of):
    assert column_of("AA", "Aa", "aa", "Aa ").categories == ("AA", "Aa", "aa")
    assert column_of("AaBb", "AABB", "aabb").categories == ("AABB", "AaBb", "aabb")
    assert column_of("M", "m", "M", "F", "f", "F").categories == ("F", "M")
    assert column_of(*["GP"] * 20, "gp", "MS").categories == ("GP", "MS")
    assert column_of("año", "ano").categories == ("ano", "año")


def test_many_different_texts_still_merge(column_of):
    names = [f"name{i}" for i in range(2500)]
    assert column_of(*names).categories == tuple(sorted(names))
    assert column_of(*names, "NAME7").categories == tuple(sorted(names))


def test_true_and_false_keep_their_spellings(column_of, shown):
    column = column_of("VERDADERO", "FALSO", "true", "")
    assert (column.dtype, shown(column)) == (DType.BOOLEAN, ["true", "false", "true", None])
    assert column.spellings == {"VERDADERO": "true", "FALSO": "false"}


@pytest.mark.parametrize(("usual", "slip"), [("sí", "si"), ("a.m", "a.m.")])
def test_values_that_look_alike_are_pointed_out(usual, slip, column_of, load, notes):
    assert len(column_of(usual, usual, slip, "no").categories) == 3
    load(f"x\n{slip}\n").column_like(Feature("x", DType.TEXT, categories=("no", usual)))
    assert len(notes) == 2
    assert all(f'"{slip}"' in note and "count as different" in note for note in notes)


def test_a_final_full_stop_and_full_width_forms_are_spellings(column_of, shown):
    assert set(shown(column_of("pass", "pass", "pass.", "ｐａｓｓ", "fail"))) == {"pass", "fail"}
    assert shown(column_of("1.5", "２．５", "３")) == [1.5, 2.5, 3]


def test_numbers_that_may_be_excels_dates_are_pointed_out(column_of, notes):
    column_of(*range(900, 40_000, 999))
    assert not notes
    column_of(*range(45_700, 45_900, 7))
    assert "45700 is Excel's number for a date" in notes[0]
