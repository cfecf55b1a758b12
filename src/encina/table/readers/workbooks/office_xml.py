"""The structure of an xlsx sheet, from openpyxl's streaming parser."""

import io
import warnings
from collections import defaultdict

from openpyxl.reader.excel import ExcelReader
from openpyxl.styles.numbers import BUILTIN_FORMATS, BUILTIN_FORMATS_MAX_SIZE
from openpyxl.styles.stylesheet import apply_stylesheet
from openpyxl.worksheet._reader import WorkSheetParser

from encina.table.readers.workbooks import screening
from encina.table.readers.workbooks.structure import Structure, shows_percent

# The parser is ten times slower than Calamine. Past this many cells and rows, it goes on only
# in a sheet whose first rows may not speak for the rest.
ENOUGH_CELLS, ENOUGH_ROWS = 1_000, 30


def read(data: bytes, sheet: str, *, whole: bool = False) -> Structure:
    with warnings.catch_warnings(action="ignore"):  # of features that openpyxl would not save
        xml, percent_styles, book = _parts(data, sheet)
        found = Structure(uncalculated=b'fullCalcOnLoad="1"' in book)
        parser = WorkSheetParser(io.BytesIO(xml), defaultdict(lambda: "text"))
        seen, whole = 0, whole or 0 in percent_styles or screening.may_surprise(xml)
        for count, (number, cells) in enumerate(parser.parse()):
            if parser.row_dimensions.pop(str(number), {}).get("hidden") in ("1", "true"):
                found.hidden_rows.append(number - 1)
            for cell in (cell for cell in cells if cell["value"] is not None):
                found.fill(*(address := (cell["row"] - 1, cell["column"] - 1)))
                if cell["data_type"] == "f":
                    found.formulas.add(address)
                if cell["style_id"] in percent_styles:
                    found.percents.add(address)
            seen += len(cells)
            if not whole and seen > ENOUGH_CELLS and count > ENOUGH_ROWS:
                found.percent_columns = {column: number for _row, column in found.percents}
                found.later_percents = screening.styled(xml, percent_styles) - len(found.percents)
                break
    return found


def _parts(data: bytes, sheet: str) -> tuple[bytes, set[int], bytes]:
    """The sheet's XML, the styles that show percentages, and the workbook's XML.

    `load_workbook` would also parse every shared text, and open every other sheet.
    """
    reader = ExcelReader(io.BytesIO(data), read_only=True, keep_links=False)
    reader.read_manifest()
    reader.read_workbook()
    apply_stylesheet(reader.archive, reader.wb)
    formats = BUILTIN_FORMATS | dict(enumerate(reader.wb._number_formats, BUILTIN_FORMATS_MAX_SIZE))
    styles = enumerate(reader.wb._cell_styles)
    percents = {at for at, style in styles if shows_percent(formats.get(style.numFmtId) or "")}
    target = next(link.target for each, link in reader.parser.find_sheets() if each.name == sheet)
    book = reader.archive.read(reader.parser.workbook_part_name)
    return reader.archive.read(target), percents, book
