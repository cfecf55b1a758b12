"""The structure of an xls sheet, from xlrd."""

import io

import xlrd

from encina.table.readers.workbooks.structure import Structure, shows_percent


def read(data: bytes, name: str) -> Structure:
    book = xlrd.open_workbook(
        file_contents=data,
        formatting_info=True,
        on_demand=True,
        ragged_rows=True,
        logfile=io.StringIO(),
    )
    sheet, found = book.sheet_by_name(name), Structure()
    formats = (book.format_map[style.format_key].format_str for style in book.xf_list)
    percents = {
        at for at, number_format in enumerate(formats) if shows_percent(number_format or "")
    }
    found.hidden_rows = sorted(row for row, info in sheet.rowinfo_map.items() if info.hidden)
    for row in range(sheet.nrows):
        for column, stored in enumerate(sheet.row_types(row)):
            if stored not in (xlrd.XL_CELL_EMPTY, xlrd.XL_CELL_BLANK):
                found.fill(row, column)
                if percents and sheet.cell_xf_index(row, column) in percents:
                    found.percents.add((row, column))
    return found
