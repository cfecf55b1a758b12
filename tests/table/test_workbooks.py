import io
import re
import zipfile
from datetime import time, timedelta

import openpyxl
import pytest
import xlwt
from odf import table as odf
from odf.opendocument import OpenDocumentSpreadsheet
from odf.text import P

from encina.errors import EncinaError
from encina.model.schema import DType
from encina.table import capacity
from encina.table.readers.workbooks import office_xml

MARKS = [["name", "mark"], ["Ana", 7], ["Eva", 4], ["Luis", 9]]


def saved(rows, change=lambda sheet: None):
    book = openpyxl.Workbook()
    for row in rows:
        book.active.append(row)
    change(book.active)
    book.save(buffer := io.BytesIO())
    return buffer.getvalue()


def rewritten(data, change):
    with zipfile.ZipFile(io.BytesIO(data)) as old, zipfile.ZipFile(out := io.BytesIO(), "w") as new:
        for name in old.namelist():
            new.writestr(name, change(old.read(name)) if "sheet1" in name else old.read(name))
    return out.getvalue()


def as_percentages(cells):
    def change(sheet):
        for (cell,) in sheet[cells]:
            cell.number_format = "0%"

    return change


@pytest.mark.parametrize(
    "change",
    [
        lambda xml: re.sub(rb' r="[A-Z]*\d+"', b"", xml),
        lambda xml: re.sub(rb"<(/?)(?=\w)", rb"<\1x:", xml).replace(b"xmlns=", b"xmlns:x="),
    ],
)
def test_percentages_however_the_xml_is_spelt(change, load, shown):
    data = saved([["name", "p"], ["Ana", 0.95], ["Eva", 0.1]], as_percentages("B2:B3"))
    assert shown(load(rewritten(data, change)).column("p")) == [95, 10]


def test_an_old_workbook_has_the_same_structure(load, shown, notes):
    book = xlwt.Workbook()
    sheet, percent = book.add_sheet("a"), xlwt.easyxf(num_format_str="0.0%")
    sheet.write(0, 0, "group"), sheet.write(0, 1, "p")
    sheet.write_merge(1, 2, 0, 0, "A")
    sheet.write(1, 1, 0.95, percent), sheet.write(2, 1, 0.1, percent)
    sheet.row(2).hidden = True
    book.save(buffer := io.BytesIO())
    read = load(buffer.getvalue())
    assert [shown(column) for column in read.columns(read.names)] == [["A", "A"], [95, 10]]
    assert "hidden in the sheet, row 3" in notes[0]


@pytest.mark.parametrize(
    ("cells", "first", "last"),
    [("B2:B301", 0.5, 0.5), ("B2:B201", 0.5, 50), ("B202:B301", 50, 0.5)],
)
def test_percentages_far_down_a_long_sheet(cells, first, last, load, shown, monkeypatch):
    monkeypatch.setattr(office_xml, "ENOUGH_CELLS", 10)
    rows = [["g", "p"], *[["a", first]] * 200, *[["b", last]] * 100]
    assert shown(load(saved(rows, as_percentages(cells))).column("p")) == [50] * 300


def test_merged_cells_in_the_header_and_the_body(load):
    rows = [
        ["Marks of the year"],
        ["group", "name", "Term 1", None, "Final"],
        [None, None, "Maths", "Art", None],
        ["A", "Ana", 1, 2, 3],
        [None, "Eva", 4, 5, 6],
        [None, "Luis", 9, 3, 8],
    ]

    def merge(sheet):
        for cells in ("A1:E1", "A2:A3", "B2:B3", "C2:D2", "E2:E3", "A4:A5"):
            sheet.merge_cells(cells)

    read = load(saved(rows, merge))
    assert read.names == ("group", "name", "Term 1 Maths", "Term 1 Art", "Final")
    assert read.frame["group"].to_list() == ["A", "A", None]


def test_a_table_far_down_the_sheet(load):
    assert load(saved([[]] * 500 + MARKS)).frame.rows() == [("Ana", 7), ("Eva", 4), ("Luis", 9)]


def test_a_stray_cell_is_named_before_it_fills_the_memory(load):
    with pytest.raises(EncinaError, match="XFD1048576"):
        load(saved(MARKS, lambda sheet: sheet.cell(1_048_576, 16_384, ".")))


def test_a_changed_byte_or_a_huge_sheet_is_refused(load, monkeypatch):
    data = rewritten(saved(MARKS), lambda xml: xml)
    with pytest.raises(EncinaError, match="damaged"):
        load(data.replace(b"<v>7</v>", b"<v>6</v>"))
    monkeypatch.setattr(capacity, "MOST_UNPACKED", 1000)
    with pytest.raises(EncinaError, match="unpacks to"):
        load(data)


def test_formulas_with_no_result_are_named_and_hidden_rows_are_said(load, notes):
    def hide(sheet):
        sheet.row_dimensions[3].hidden = True

    read = load(saved([["x", "y", "twice"], [1, "a", "=A2*2"], [5, "b", "=A3*2"]], hide))
    assert read.column("x").values.tolist() == [1, 5]
    assert "hidden in the sheet, row 3" in notes[0]
    with pytest.raises(EncinaError, match="twice holds formulas whose results were never saved"):
        read.column("twice")


def test_an_error_of_a_newer_excel_is_a_blank(load, shown):
    data = saved([*MARKS, ["Zoe", "#REF!"]])
    read = load(rewritten(data, lambda xml: xml.replace(b"#REF!", b"#SPILL!")))
    assert shown(read.column("mark")) == [7, 4, 9, None]


def test_times_and_durations(load):
    rows = [["at", "took"], [time(8, 30), timedelta(hours=2)], [time(9), timedelta(hours=25)]]
    at, took = load(saved(rows)).columns(["at", "took"])
    assert (at.dtype, (at.values / 3600e6).tolist()) == (DType.TIME, [8.5, 9])
    assert (took.dtype, (took.values / 3600e6).tolist()) == (DType.DURATION, [2, 25])


def test_an_open_document_has_the_same_structure(load, shown, notes):
    def text(word, **spans):
        cell = odf.TableCell(valuetype="string", **spans)
        cell.addElement(P(text=word))
        return cell

    book, sheet = OpenDocumentSpreadsheet(), odf.Table(name="a")
    rows = [
        ("visible", text("group"), text("took")),
        (
            "visible",
            text("A", numberrowsspanned=2),
            odf.TableCell(valuetype="time", timevalue="PT02H00M00S"),
        ),
        (
            "collapse",
            odf.CoveredTableCell(),
            odf.TableCell(valuetype="time", timevalue="PT28H30M00S"),
        ),
    ]
    for visibility, *cells in rows:
        sheet.addElement(row := odf.TableRow(visibility=visibility))
        for cell in cells:
            row.addElement(cell)
    book.spreadsheet.addElement(sheet)
    book.write(buffer := io.BytesIO())
    read = load(buffer.getvalue())
    assert shown(read.column("group")) == ["A", "A"]
    assert shown(read.column("took")) == ["2:00:00", "1 day, 4:30:00"]
    assert "hidden in the sheet, row 3" in notes[0]


def test_a_percent_style_of_one_column_that_turns_up_late_in_another(load, shown):
    def change(sheet):
        as_percentages("A2:A701")(sheet), as_percentages("B602:B701")(sheet)

    rows = [["p", "q"], *[[0.1, 50]] * 600, *[[0.1, 0.5]] * 100]
    assert shown(load(saved(rows, change)).column("q")) == [50] * 700


def test_a_formula_with_no_result_far_down_a_sheet(load):
    rows = [["p", "q"], *[[1, 2]] * 700, [3, "=A2*2"], [4, 5]]
    with pytest.raises(EncinaError, match="never saved"):
        load(saved(rows)).column("q")
