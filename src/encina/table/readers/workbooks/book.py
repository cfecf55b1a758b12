"""Open a workbook safely, and choose its sheets."""

import io
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from python_calamine import CalamineWorkbook, SheetTypeEnum, SheetVisibleEnum

from encina.errors import EncinaError, Option
from encina.options import Reading
from encina.runtime.language import _, whole
from encina.runtime.notices import note
from encina.table import capacity, spelling
from encina.table.readers.workbooks import screening
from encina.table.readers.workbooks.sheet import Worksheet
from encina.table.readers.workbooks.structure import Merge, Structure
from encina.table.spelling import quoted

_EVERY_SHEET = ("all", "todas")
# Calamine keeps a whole rectangle. Past this many cells, one in so many of them must be filled.
_FREE_CELLS, _SPARSEST = 1_000_000, 200


def sheets(data: bytes, name: str, reading: Reading) -> list[Worksheet]:
    with _opening(name):
        book = _Book(data, name)
        names = book.values.sheet_names
        if not reading.sheet and len(names) == 1:
            return [book.sheet(names[0])]
        matcher = spelling.Matcher(names)
        found = {wanted: _named(wanted, names, matcher) for wanted in reading.sheet}
        for wanted, title in found.items():
            if title is None and wanted.lower() not in _EVERY_SHEET:
                message = _("{name} has no sheet {sheet}. Its sheets are {sheets}.")
                raise EncinaError(message, name=name, sheet=quoted(wanted), sheets=_list(names))
        if found and None not in found.values():
            return [book.sheet(title) for title in dict.fromkeys(found.values()) if title]
        tables = {
            title: sheet
            for title in names
            if title in found.values() or title in book.visible
            if (sheet := book.sheet(title)).holds_table()
        }
    if not tables or (len(tables) > 1 and not reading.sheet):
        message = _(
            "{name} has several sheets: {sheets}. Choose one, as in {one}, or join them with {all}."
        )
        titles = list(tables) or names
        fixes = {"one": Option("sheet", titles[0]), "all": Option("sheet", _EVERY_SHEET[0])}
        # The app offers a button for each, though the message names only the first.
        fixes |= {f"other{at}": Option("sheet", title) for at, title in enumerate(titles[1:12])}
        raise EncinaError(message, name=name, sheets=_list(titles), **fixes)
    if not reading.sheet:
        message = _("Read the sheet {sheet}, the only one with a table. {option} chooses another.")
        note(message.format(sheet=quoted(*tables), option=Option("sheet")))
    elif left_out := [title for title in names if title not in tables]:
        message = _("Left out the sheets that are hidden or hold no table: {sheets}.")
        note(message.format(sheets=_list(left_out)))
    return list(tables.values())


def _named(wanted: str, names: list[str], matcher: spelling.Matcher) -> str | None:
    found = wanted if wanted in names else matcher.name(wanted)
    if found is None and wanted.isdecimal() and 1 <= int(wanted) <= len(names):
        return names[int(wanted) - 1]
    return found


def _list(names: list[str]) -> str:
    return spelling.some([quoted(name) for name in names], 12)


@contextmanager
def _opening(name: str) -> Iterator[None]:
    """The parsers raise errors of many types, and even panic, at a file that they cannot follow."""
    try:
        yield
    except EncinaError, MemoryError, ImportError, KeyboardInterrupt, SystemExit:
        raise
    except BaseException as error:
        message = _(
            "Cannot open {name} as a workbook: it is damaged, has a password or is another kind "
            "of file. Save it again as xlsx or CSV."
        )
        raise EncinaError(message, name=name) from error


class _Book:
    def __init__(self, data: bytes, name: str) -> None:
        self._data, self._name = data, name
        self._zipped, self._plain = data.startswith(b"PK"), False
        self._ods: dict[str, Structure] | None = None
        if self._zipped:
            self._unpack()
        self.values = CalamineWorkbook.from_filelike(io.BytesIO(data))
        self.visible = [
            sheet.name
            for sheet in self.values.sheets_metadata
            if sheet.visible == SheetVisibleEnum.Visible and sheet.typ == SheetTypeEnum.WorkSheet
        ]

    def _unpack(self) -> None:
        with zipfile.ZipFile(io.BytesIO(self._data)) as archive:
            capacity.check_unpacked(self._name, sum(part.file_size for part in archive.infolist()))
            # Reading every part also checks that none is damaged.
            plain = [screening.is_plain(archive.read(part)) for part in archive.infolist()]
            self._plain = all(plain)
            if "xl/workbook.bin" in archive.namelist():
                raise zipfile.BadZipFile("xlsb, whose number formats no library reads")
            if "content.xml" in archive.namelist():
                from encina.table.readers.workbooks import open_document

                self._ods = open_document.read(archive.open("content.xml"))
        # Calamine reads all the sheets of an ods file as it opens it.
        for title, structure in (self._ods or {}).items():
            _refuse_strays(structure, f"{self._name} ({title})")

    def _structure(self, title: str, **settings: Any) -> Structure:
        if self._ods is not None:
            return self._ods[title]
        if self._plain:
            return Structure()
        if self._zipped:
            from encina.table.readers.workbooks import office_xml

            return office_xml.read(self._data, title, **settings)
        from encina.table.readers.workbooks import office_binary

        return office_binary.read(self._data, title)

    def sheet(self, title: str) -> Worksheet:
        name = self._name if len(self.values.sheet_names) == 1 else f"{self._name} ({title})"
        structure = self._structure(title)
        _refuse_strays(structure, name)
        values = self.values.get_sheet_by_name(title, load_merged_cells=self._ods is None)
        rows = values.to_python(preserve_errors=True, empty_as_none=True)
        sheet = Worksheet(name, rows, values.start or (0, 0), structure)
        if not sheet.percentages_add_up():
            sheet.structure = self._structure(title, whole=True)
        if self._ods is None:
            sheet.structure.merges = [
                Merge(range(top, bottom + 1), range(left, right + 1))
                for (top, left), (bottom, right) in values.merged_cell_ranges
            ]
        return sheet


def _refuse_strays(structure: Structure, name: str) -> None:
    height, width = structure.lowest[0] + 1, structure.rightmost[1] + 1
    if height * width > max(_FREE_CELLS, _SPARSEST * structure.filled):
        from xlsxwriter.utility import xl_rowcol_to_cell

        message = _(
            "{name} has only {count} filled cells, and some lie as far off as {cells}. "
            "Delete the stray ones, or copy the table to a new sheet."
        )
        far = [structure.lowest] if height > structure.filled else []
        far += [structure.rightmost] if width > 256 or not far else []
        cells = spelling.some([xl_rowcol_to_cell(*address) for address in dict.fromkeys(far)])
        raise EncinaError(message, name=name, count=whole(structure.filled), cells=cells)
