import io
import zipfile

import openpyxl
import xlsxwriter

from encina import table
from encina.model.schema import Feature


def workbook(cells, form="0%"):
    book = xlsxwriter.Workbook(buffer := io.BytesIO())
    sheet, style = book.add_worksheet(), book.add_format({"num_format": form})
    sheet.write_row(1, 1, ["id", "x"])
    for row, cell in enumerate(cells, 2):
        sheet.write(row, 1, f"r{row}")
        sheet.write(row, 2, cell, style)
    book.close()
    return buffer.getvalue()


def test_a_percentage_cell_reads_as_in_the_sheets_csv(load, shown):
    read = load(workbook([0.57, 0.01234, "NP", None, 1]), "t.xlsx")
    assert shown(read.column("x")) == [57, 1.234, None, None, 100]
    assert shown(load(workbook([-0.955], "0.0 %"), "t.xlsx").column_like(Feature("x"))) == [-95.5]


def test_a_percent_sign_that_is_only_a_label_scales_nothing(load, shown):
    assert shown(load(workbook([57, 8], '0"%"'), "t.xlsx").column("x")) == [57, 8]


def test_percentages_are_written_back_as_percentages(load, tmp_path):
    for read in (load(workbook([0.57, 0.125]), "t.xlsx"), load("id;x\na;57%\nb;12,5 %\n")):
        table.write(read, {}, tmp_path / "out.xlsx")
        cells = openpyxl.load_workbook(tmp_path / "out.xlsx").active["B"][1:]
        assert [(cell.value, cell.number_format[-1]) for cell in cells] == [
            (0.57, "%"),
            (0.125, "%"),
        ]


def test_a_percentage_cell_in_ods(load, shown):
    def text(word):
        inside = f"<text:p>{word}</text:p>"
        return f'<table:table-cell office:value-type="string">{inside}</table:table-cell>'

    spaces = " ".join(
        f'xmlns:{name}="urn:oasis:names:tc:opendocument:xmlns:{name}:1.0"'
        for name in ("office", "table", "text")
    )
    content = (
        f"<office:document-content {spaces}><office:body><office:spreadsheet>"
        '<table:table table:name="a"><table:table-row><table:table-cell/></table:table-row>'
        f"<table:table-row><table:table-cell/>{text('x')}{text('y')}</table:table-row>"
        '<table:table-row table:number-rows-repeated="2"><table:table-cell/>'
        '<table:table-cell table:number-columns-repeated="2" office:value-type="percentage" '
        'office:value="0.57"/></table:table-row>'
        "</table:table></office:spreadsheet></office:body></office:document-content>"
    )
    with zipfile.ZipFile(buffer := io.BytesIO(), "w") as archive:
        archive.writestr("mimetype", "application/vnd.oasis.opendocument.spreadsheet")
        archive.writestr("META-INF/manifest.xml", "<manifest/>")
        archive.writestr("content.xml", content)
    read = load(buffer.getvalue(), "t.ods")
    assert shown(read.column("x")) == shown(read.column("y")) == [57, 57]
