"""Rows that are not data: empty ones, repeats of the header, units, totals and footnotes."""

import math
import re
from collections.abc import Sequence
from itertools import islice

import numpy as np
import polars as pl
from numpy.typing import NDArray

from encina.runtime.language import _, ngettext, whole
from encina.runtime.notices import note
from encina.table.inference import numerals
from encina.table.inference.notation import mostly
from encina.table.readers.header import is_value
from encina.table.spelling import means_blank, quoted, some

_LONGEST_FOOT = 20
_TOTAL = r"(?i)^\s*(?:(?:grand? |sub-?)?total(?:es|s)?|sumas?|sum)\b"
_MEAN = r"(?i)^\s*(?:(?:nota )?media|promedio|average|mean)\b"
_FOOTNOTE = re.compile(
    r"(?i)\s*(?:[*#©]|\(\W?\d?\) |(?:fuentes?|sources?|notas?|notes?)\s*:"
    r"|(?:generated|exported|generado|exportado) |\(?\d+ (?:rows|filas))"
)
# Looking for totals in every column of a large table would cost as much as reading it.
_LABEL_COLUMNS, _LABEL_CELLS = 20, 1_000_000


def mask(body: pl.DataFrame, headings: Sequence[str]) -> NDArray[np.bool_]:
    """Which rows to keep. What is left out, or kept though it looks like a total, is said."""
    empty = _empty(body)
    keep = ~empty & ~_repeats_header(body, headings)
    if repeats := int((~keep & ~empty).sum()):
        message = ngettext(
            "Skipped {count} row that repeats the header.",
            "Skipped {count} rows that repeat the header.",
            repeats,
        )
        note(message.format(count=whole(repeats)))
    last = len(keep) - int(keep[::-1].argmax()) if keep.any() else 0
    if body.width == 1:
        keep[:last] |= empty[:last]  # In a lone column, an empty line is a blank cell.
    elif gaps := int(empty[:last].sum()):
        message = ngettext("Skipped {count} empty row.", "Skipped {count} empty rows.", gaps)
        note(message.format(count=whole(gaps)))
    if body.width > 1:
        _drop_units(body, keep)
        _drop_footnotes(body, keep)
        _drop_totals(body, keep)
        _point_out_totals(body, keep)
    return keep


def _empty(body: pl.DataFrame) -> NDArray[np.bool_]:
    empty = np.ones(body.height, np.bool_)
    # Each column is asked only about the rows that are still in doubt.
    for series in sorted(body, key=lambda series: series.dtype == pl.String):
        doubt = np.flatnonzero(empty)
        if not len(doubt):
            break
        cells = series if len(doubt) == len(empty) else series.gather(doubt)
        if cells.dtype == pl.String:
            empty[doubt] = cells.str.contains(r"^\s*$").fill_null(True).to_numpy()
        else:
            empty[doubt] = cells.is_null().to_numpy()
    return empty


def _repeats_header(body: pl.DataFrame, headings: Sequence[str]) -> NDArray[np.bool_]:
    same = np.full(body.height, body.width > 1)
    for series, heading in zip(body, headings, strict=True):
        if not same.any() or series.dtype != pl.String:
            return np.zeros(body.height, np.bool_)
        same &= series.eq_missing(heading or None).to_numpy()
    return same


def _cells(body: pl.DataFrame, row: int) -> dict[str, str]:
    cells = body.row(row, named=True).items()
    return {
        name: str(cell).strip() for name, cell in cells if cell is not None and str(cell).strip()
    }


def _drop_units(body: pl.DataFrame, keep: NDArray[np.bool_]) -> None:
    """A first row with nothing but a word over each column of numbers, such as kg and cm."""
    first = int(keep.argmax()) if keep.any() else body.height
    if first + 2 >= body.height:
        return
    cells = _cells(body, first)
    if len(cells) < 2 or any(map(is_value, cells.values())):
        return
    below = body[first + 1 : first + 20]
    measures = {s.name for s in below if s.dtype == pl.String and mostly(s, is_value)}
    # A row of NP is a pupil, unless it also lacks what the other rows have in their text columns.
    absent = all(map(means_blank, cells.values())) and len(measures) == body.width
    if cells.keys() <= measures and not absent:
        keep[first] = False
        units = some([quoted(unit) for unit in dict.fromkeys(cells.values())], 3)
        note(_("Skipped the row of units under the header ({units}).").format(units=units))


def _drop_footnotes(body: pl.DataFrame, keep: NDArray[np.bool_]) -> None:
    """Lone texts at the end are notes if they read like one, or are sentences below a gap."""
    start = None
    for row in np.flatnonzero(keep)[1:][: -_LONGEST_FOOT - 1 : -1].tolist():
        cells = _cells(body, row)
        text = next(iter(cells.values()))
        if len(cells) > 1 or numerals.looks_like_number(text):
            break
        in_first = body.columns[0] in cells
        sentence = not keep[row - 1] and (":" in text or len(text.split()) > 4)
        rule = len(text) > 2 and not any(map(str.isalnum, text))
        if in_first and (sentence or rule or (_FOOTNOTE.match(text) and " " in text)):
            start = (row, text)
    if start is not None:
        keep[start[0] :] = False
        note(_("Skipped the notes below the table, from {text} on.").format(text=quoted(start[1])))


def _drop_totals(body: pl.DataFrame, keep: NDArray[np.bool_]) -> None:
    """Summary rows at the end. There may be a few, such as a total and a mean."""
    rows = np.flatnonzero(keep)
    tail: list[tuple[int, str]] = []
    for row in rows[2:][:-4:-1].tolist():
        labels = [cell for cell in _cells(body, row).values() if _is_summary_label(cell)]
        if not labels:
            break
        tail.insert(0, (row, labels[0]))
    if not tail and len(rows) > 3 and _is_bare_total(body, keep, int(rows[-1])):
        keep[rows[-1]] = False
        note(_("Skipped the last row, which adds up the others."))
    for first, (row, label) in enumerate(tail):
        if _summarises(body[:row].filter(keep[:row]), _cells(body, row), label):
            keep[row:] = False
            for _row, skipped in tail[first:]:
                note(_("Skipped the totals row at the end ({label}).").format(label=skipped))
            return


def _is_bare_total(body: pl.DataFrame, keep: NDArray[np.bool_], row: int) -> bool:
    """A row with no label, and nothing but the sums of two or more columns."""
    cells = _cells(body, row)
    if len(cells) in (1, body.width) or not all(map(numerals.looks_like_number, cells.values())):
        return False
    sums = (
        _sums_up(body[name][:row].filter(keep[:row]), cell, or_mean=False)
        for name, cell in cells.items()
    )
    return all(sums) and sum(bool(cell.strip("0.,")) for cell in cells.values()) > 1


def _is_summary_label(text: str) -> bool:
    return bool(re.match(_TOTAL, text) or re.match(_MEAN, text))


def _summarises(above: pl.DataFrame, cells: dict[str, str], label: str) -> bool:
    """A label alone proves nothing: Total is a company, and "media" is Spanish for medium."""
    home = next(name for name, cell in cells.items() if cell == label)
    if (above[home].cast(pl.String).str.strip_chars() == label).any():
        return False
    others = {name: cell for name, cell in cells.items() if name != home}
    if any(_sums_up(above[name], cell) for name, cell in others.items()):
        return not any(_is_word(cell) for cell in others.values()) or bool(re.match(_TOTAL, label))
    bare = re.fullmatch(_TOTAL + r"(?: general)?:?", label) is not None
    return bare and not any(_is_word(cell) for cell in others.values())


def _is_word(cell: str) -> bool:
    return any(map(str.isalpha, cell)) and not _is_summary_label(cell)


def _sums_up(series: pl.Series, cell: str, or_mean: bool = True) -> bool:
    """Whether the cell is the column's sum, or its mean to the decimals shown."""
    for mark in ".,":
        texts = series.cast(pl.String)
        numbers = series if series.dtype.is_numeric() else numerals.parse(texts, mark).values
        shown = numerals.parse(pl.Series([cell]), mark).values[0]
        if shown is None or numbers.count() < 2:
            continue
        total = float(numbers.sum())
        decimals = len(cell.partition(mark)[2])
        slack = 0.51 * 10.0**-decimals if decimals else 1e-9
        if math.isclose(shown, total, abs_tol=slack) or (
            or_mean and abs(shown - total / numbers.count()) <= slack and numbers.n_unique() > 1
        ):
            return True
    return False


def _starts_with_digit(text: str) -> bool:
    return text.lstrip(" -")[:1].isdigit()


def _point_out_totals(body: pl.DataFrame, keep: NDArray[np.bool_]) -> None:
    labels = (
        i
        for i, series in enumerate(body)
        if series.dtype == pl.String and (not i or not mostly(series.head(12), _starts_with_digit))
    )
    positions = list(islice(labels, min(_LABEL_COLUMNS, 1 + _LABEL_CELLS // (body.height + 1))))
    marked, label, columns = np.zeros(body.height, np.bool_), "", []
    for found in body.select(pl.nth(positions).str.contains(_TOTAL)):
        if found.any() and (rows := found.fill_null(False).to_numpy() & keep).any():
            label = label or body[found.name][int(rows.argmax())].strip()
            marked |= rows
            columns.append(found.name)
    if count := int(marked.sum()):
        message = ngettext(
            "{count} row is marked {label} in {columns} and was kept. "
            "If it adds up other rows, remove it from the file.",
            "{count} rows are marked {label} in {columns} and were kept. "
            "If they add up other rows, remove them from the file.",
            count,
        )
        note(message.format(count=whole(count), label=quoted(label), columns=some(columns, 3)))
