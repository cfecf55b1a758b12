"""xlsx, xls and ods: from a workbook to a grid of cells."""

import re
from collections import defaultdict

import fastexcel
import polars as pl

from encina.errors import EncinaError, Option
from encina.options import Reading
from encina.runtime.language import _
from encina.runtime.notices import note
from encina.table import limits, spelling
from encina.table.readers import cases, header
from encina.table.readers.grid import Grid
from encina.table.readers.markup import Markup, markup_of
from encina.table.spelling import quoted

_MIDNIGHT = re.escape(" 00:00:00") + "$"
# Excel keeps a time of day as a moment on the day before its calendar starts.
_NO_DAY = r"^1899-12-3[01] "
# A fourth decimal says that a number cell's 1.234 is not a typed 1.234, which may be thousands.
_THREE_DECIMALS = r"(\.[0-9]{3})$"

_DTYPES: tuple[fastexcel.DType, ...] = ("string", "float", "boolean", "datetime")


def read(data: bytes, name: str, reading: Reading) -> Grid:
    try:
        book = fastexcel.read_excel(data)
        chosen = _chosen(book, name, reading.sheet)
        # The reader gives one type a column, so each is asked for in turn to learn each cell's.
        sheets = [
            book.load_sheet(chosen, header_row=None, skip_rows=0, dtypes=dtype) for dtype in _DTYPES
        ]
        limits.check_columns(sheets[0].width)
        strings, floats, truths, moments = (sheet.to_polars() for sheet in sheets)
    except fastexcel.FastExcelError as error:
        message = _(
            "Cannot open {name} as a workbook: it is damaged, has a password or is another kind "
            "of file. Save it again as xlsx or CSV."
        )
        raise EncinaError(message.format(name=name)) from error
    if strings.width:
        left = sheets[0].selected_columns[0].absolute_index
        shown = _shown_texts(markup_of(data, chosen), floats, left)
        strings = _overwritten(strings, shown)
        floats, moments = (_overwritten(frame, shown, erase=True) for frame in (floats, moments))
    where = name if len(book.sheet_names) == 1 else f"{name} ({chosen})"
    return _grid(strings, floats, truths, moments, where, reading)


def _chosen(book: fastexcel.ExcelReader, name: str, wanted: str | None) -> str:
    names = book.sheet_names
    if wanted is not None:
        found = wanted if wanted in names else spelling.Matcher(names).name(wanted)
        if found is None and wanted.isdecimal() and 1 <= int(wanted) <= len(names):
            found = names[int(wanted) - 1]
        if found is None:
            message = _("{name} has no sheet {sheet}. Its sheets are {sheets}.")
            raise EncinaError(message.format(name=name, sheet=quoted(wanted), sheets=_list(names)))
        return found
    if len(names) == 1:
        return names[0]
    plausible = [sheet for sheet in names if _holds_table(book, sheet)]
    if len(plausible) != 1:
        message = _("{name} has several sheets: {sheets}. Choose one, as in {fix}.")
        fix = Option("sheet", (plausible or names)[0])
        raise EncinaError(message, name=name, sheets=_list(plausible or names), fix=fix)
    message = _("Read the sheet {sheet}, the only one with a table. {option} chooses another.")
    note(message.format(sheet=quoted(plausible[0]), option=Option("sheet")))
    return plausible[0]


def _list(names: list[str]) -> str:
    return spelling.some([quoted(name) for name in names], 12)


def _holds_table(book: fastexcel.ExcelReader, name: str) -> bool:
    sheet = book.load_sheet(name, header_row=None, n_rows=header.HEAD_ROWS, dtypes="string")
    wide = [row for row in sheet.to_polars().rows() if sum(map(bool, row)) > 1]
    return sheet.visible == "visible" and len(wide) > 1


def _shown_texts(markup: Markup, floats: pl.DataFrame, left: int) -> dict[int, dict[int, str]]:
    """By column and row, the #N/A and 75% that the sheet shows, and that its CSV would hold."""
    texts: defaultdict[int, dict[int, str]] = defaultdict(dict)
    columns = floats.get_columns()
    for row, column in (*markup.percents, *markup.errors):
        if row >= floats.height or not 0 <= column - left < floats.width:
            continue
        if error := markup.errors.get((row, column)):
            texts[column - left][row] = error
        elif (share := columns[column - left][row]) is not None:
            texts[column - left][row] = (
                re.sub(_THREE_DECIMALS, r"\g<1>0", f"{share * 100:.15g}") + "%"
            )
    return texts


def _overwritten(
    frame: pl.DataFrame, texts: dict[int, dict[int, str]], *, erase: bool = False
) -> pl.DataFrame:
    return frame.with_columns(
        frame.to_series(column).scatter(list(cells), None if erase else list(cells.values()))
        for column, cells in texts.items()
    )


def _grid(
    strings: pl.DataFrame,
    floats: pl.DataFrame,
    truths: pl.DataFrame,
    moments: pl.DataFrame,
    name: str,
    reading: Reading,
) -> Grid:
    # Only a cell that really holds a number converts to all three.
    numbers = [
        number.set(truth.is_null() | text.is_in(["true", "false"]).fill_null(False), None)
        for number, truth, text in zip(floats, truths, strings, strict=True)
    ]
    texts = pl.DataFrame([_texts(*cells) for cells in zip(strings, numbers, moments, strict=True)])
    head = texts.head(max(header.HEAD_ROWS, reading.header_row or 0)).rows()
    at = header.position(head, reading.header_row, name)
    body, headings, kept = header.named(texts[at + 1 :], head[at])
    keep = cases.mask(body, headings)
    body = body.filter(keep)
    numbers = [numbers[i][at + 1 :].filter(keep) for i in kept]
    pairs = [
        _typed(cells, found, moments[at + 1 :, i].filter(keep))
        for cells, found, i in zip(body, numbers, kept, strict=True)
    ]
    data, original = (pl.DataFrame(list(columns)) for columns in zip(*pairs, strict=True))
    mixed = (name for name, found in zip(body.columns, numbers, strict=True) if found.count())
    return Grid(data, headings, mixed=frozenset(mixed), original=lambda: original)


def _texts(strings: pl.Series, numbers: pl.Series, moments: pl.Series) -> pl.Series:
    """Every cell as text, with numbers in full and dates in ISO form."""
    if numbers.count():
        strings = (
            numbers.cast(pl.String).str.strip_suffix(".0").zip_with(numbers.is_not_null(), strings)
        )
    if moments.count() > numbers.count():
        shorter = strings.str.replace(_NO_DAY, "").str.replace(_MIDNIGHT, "")
        strings = shorter.zip_with(moments.is_not_null(), strings)
    return strings


def _typed(texts: pl.Series, numbers: pl.Series, moments: pl.Series) -> tuple[pl.Series, pl.Series]:
    """A column to learn from, and the same column to echo."""
    filled, name = texts.count(), texts.name
    if filled and numbers.count() == filled:
        whole = texts.cast(pl.Int64, strict=False)
        numbers = whole if whole.count() == filled else numbers.alias(name)
        return numbers, numbers
    if filled and moments.count() == filled and not numbers.count():
        if not texts.str.contains("-", literal=True).all():
            return texts, texts
        timed = texts.str.contains(":", literal=True).any()
        moments = (moments if timed else moments.dt.date()).alias(name)
        return moments, moments
    if filled and texts.is_in(["true", "false"]).all():
        return texts == "true", texts == "true"
    certain = texts.str.replace(_THREE_DECIMALS, "${1}0").zip_with(numbers.is_not_null(), texts)
    return certain, texts
