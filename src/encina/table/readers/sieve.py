"""Which rows are cases. The rest are empty, repeat the header, describe it or sum up the others."""

import re
from collections.abc import Sequence
from itertools import islice
from typing import NamedTuple

import numpy as np
import polars as pl

from encina.errors import EncinaError, Option
from encina.options import Reading
from encina.runtime.language import _, ngettext, whole
from encina.runtime.notices import note
from encina.table.inference import numerals
from encina.table.inference.notation import mostly
from encina.table.readers.suspects import MEAN, TOTAL, Evidence, Mask, Suspect, Verdict
from encina.table.spelling import quoted, some

_LONGEST_FOOT = 20
_FOOTNOTE = re.compile(
    r"(?i)\s*(?:[*#©]|\(\W?\d?\) |(?:fuentes?|sources?|notas?|notes?)\s*:"
    r"|(?:generated|exported|generado|exportado) |\(?\d+ (?:rows|filas))"
)
# How many rows may be other than cases: under the header, at the end, and in between.
_AT_THE_TOP, _AT_THE_END, _SUBTOTALS = 5, 10, 200
_UNDER_A_TOTAL = 6  # rows that may be further summaries, such as a pass rate
# Looking for subtotals in every column of a large table would cost as much as reading it.
_LABEL_COLUMNS, _LABEL_CELLS = 20, 1_000_000


class Origin(NamedTuple):
    """Where the rows under a header are."""

    name: str
    first_row: int  # as the user counts, from one
    reading: Reading


def mask(body: pl.DataFrame, headings: Sequence[str], origin: Origin) -> Mask:
    """Which rows to keep. What is left out, or kept though it looks like a total, is said."""
    empty = empty_rows(body)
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
    if body.width > 1 and keep.any():
        _drop_footnotes(body, keep)
        if keep.sum() > 1:
            sieve = _Sieve(Evidence(body, np.flatnonzero(keep)), keep, empty, origin)
            sieve.top()
            marked = sieve.subtotals()
            sieve.end()
            sieve.point_out(marked)
    return keep


class _Sieve:
    """Takes out of `keep` the rows that the evidence shows to be no cases."""

    def __init__(self, evidence: Evidence, keep: Mask, empty: Mask, origin: Origin) -> None:
        self.evidence, self.keep, self.empty, self.origin = evidence, keep, empty, origin

    def top(self) -> None:
        rows = np.flatnonzero(self.keep)
        edge = rows[: min(_AT_THE_TOP, len(rows) // 3)].tolist()
        for row in edge:
            if Suspect(self.evidence, row, self.keep).is_ordinary():
                return
            others = self.keep.copy()
            others[row] = False
            # Full marks are measured against the cases, and not against a second row like this.
            for each in (*edge, *rows[-_AT_THE_END:].tolist()):
                if each != row and len(rows) > 8 and self._may_be_no_case(each):
                    others[each] = False
            suspect = Suspect(self.evidence, row, others)
            skipped = bool(row != rows[0])
            verdict = suspect.verdict(top=True, after_gap=False, after_summary=skipped)
            if not self._skips(row, suspect, verdict):
                return

    def _may_be_no_case(self, row: int) -> bool:
        suspect = Suspect(self.evidence, row, self.keep)
        return suspect.worded or suspect.nameless

    def end(self) -> None:
        rows = np.flatnonzero(self.keep)
        others, found = self.keep.copy(), list[tuple[int, Suspect, Verdict]]()
        edge = rows[2:][-_AT_THE_END:].tolist()
        others[edge] = False
        for row in edge:
            suspect = Suspect(self.evidence, row, others.copy())
            summed = any(verdict is Verdict.SUMMARY for _row, _suspect, verdict in found)
            gap = bool(self.empty[(found[0][0] if found else row) - 1])
            verdict = suspect.verdict(top=False, after_gap=gap, after_summary=summed)
            open_to_doubt = (
                verdict is not Verdict.SUMMARY and not found and not suspect.is_ordinary()
            )
            if open_to_doubt and (lead := self._lead(row, others)):
                others[[earlier for earlier, _suspect in lead[:-1]]] = False
                found += [(each, judged, Verdict.SUMMARY) for each, judged in lead]
                continue
            if verdict is Verdict.SUMMARY:
                found = [
                    (each, judged, verdict if judged.is_attained() else before)
                    for each, judged, before in found
                ]
            if verdict is not Verdict.CASE:
                found.append((row, suspect, verdict))
                continue
            # With cases below them, only the rows that surely sum up are left out.
            for earlier, other, judged in found:
                if (
                    judged is Verdict.SUMMARY
                    and other.chance() < 1
                    and (other.worded or other.nameless)
                ):
                    self._skips(earlier, other, judged)
                else:
                    others[earlier] = True
            found.clear()
            others[row] = True
        for row, suspect, verdict in found:
            self._skips(row, suspect, verdict)

    def _lead(self, row: int, others: Mask) -> list[tuple[int, Suspect]]:
        """Maxima or minima, and then this row, if it sums up the others only without them."""
        lead: list[tuple[int, Suspect]] = []
        others = others.copy()
        for earlier in np.flatnonzero(others[:row])[:-4:-1].tolist():
            others[earlier] = False
            suspect = Suspect(self.evidence, earlier, others.copy())
            if suspect.is_ordinary() or not suspect.is_attained():
                break
            lead.insert(0, (earlier, suspect))
            last = Suspect(self.evidence, row, others.copy())
            if last.verdict(top=False, after_gap=False, after_summary=False) is Verdict.SUMMARY:
                return [*lead, (row, last)]
        return []

    def _skips(self, row: int, suspect: Suspect, verdict: Verdict) -> bool:
        fields = {"row": whole(self.origin.first_row + row), "label": quoted(suspect.label)}
        choice = self.origin.reading.odd_rows
        if verdict is Verdict.CASE or (verdict is Verdict.UNSURE and choice == "keep"):
            return False
        if verdict is Verdict.UNSURE and choice is None:
            message = _(
                "Row {row} of {name} ({label}) is unlike the others, and may not be a case. "
                "Say what to do with {skip} or {keep}."
            )
            fixes = {each: Option("odd_rows", each) for each in ("skip", "keep")}
            raise EncinaError(message, name=self.origin.name, **fields, **fixes)
        messages = {
            Verdict.SUMMARY: _("Skipped row {row} ({label}), which sums up other rows."),
            Verdict.DESCRIPTION: _("Skipped row {row} ({label}), which describes the columns."),
            Verdict.UNSURE: _("Skipped row {row} ({label}), which is unlike the others."),
        }
        note(messages[verdict].format(**fields))
        self.keep[row] = False
        return True

    def subtotals(self) -> list[int]:
        """Skip rows that sum up the run above or below them. Gives the totals that do not."""
        worded = self._marked(f"{TOTAL}|{MEAN}")
        marked = worded | self._unnamed()
        rows = np.flatnonzero(marked & self.keep).tolist()
        if 2 * len(rows) > self.keep.sum():
            return []
        plain, skipped = self.keep & ~marked, []
        bounds = [-1, *rows, len(plain)]
        for before, row, after in zip(bounds, rows[:_SUBTOTALS], bounds[2:], strict=False):
            for run in (slice(before + 1, row), slice(row + 1, after), slice(0, row)):
                others = np.zeros_like(plain)
                others[run] = plain[run]
                if others.any() and Suspect(self.evidence, row, others).is_subtotal():
                    skipped.append(row)
                    break
        # Where the word nearly always marks a subtotal, the rest are totals of totals.
        if worded[skipped].sum() >= max(3, 0.8 * worded[rows[:_SUBTOTALS]].sum()):
            skipped = sorted({*skipped, *np.flatnonzero(worded & self.keep).tolist()})
        # The last rows are for `end`, which needs to see them together.
        below = int(plain[skipped[0] :].sum()) if skipped else 0
        if below > (_UNDER_A_TOTAL if len(skipped) == 1 else 0):
            self.keep[skipped] = False
            message = ngettext(
                "Skipped {count} row that sums up others: row {rows}.",
                "Skipped {count} rows that sum up others: rows {rows}.",
                len(skipped),
            )
            numbers = some([whole(self.origin.first_row + row) for row in skipped])
            note(message.format(count=whole(len(skipped)), rows=numbers))
        return rows

    def _marked(self, words: str) -> Mask:
        body = self.evidence.body
        texts = (
            at
            for at, series in enumerate(body)
            if series.dtype == pl.String
            and (not at or not mostly(series.head(12), _starts_with_digit))
        )
        columns = list(islice(texts, min(_LABEL_COLUMNS, 1 + _LABEL_CELLS // (body.height + 1))))
        marked = np.zeros(body.height, np.bool_)
        for found in body.select(pl.nth(columns).str.contains(rf"(?i-u)^\s*(?:{words})\b")):
            if 0 < 4 * found.sum() <= body.height + 4:  # Any more, and it is a category.
                marked |= found.fill_null(False).to_numpy()
        return marked

    def _unnamed(self) -> Mask:
        """The rows that lack a name, in a column that is otherwise all different names."""
        unnamed = np.zeros(len(self.keep), np.bool_)
        for series, column in zip(self.evidence.body[:, :3], self.evidence.columns, strict=False):
            different = len(column.counts) >= 0.8 * column.counts.total()
            if column.holds == "text" and different and 4 * series.null_count() < len(series):
                unnamed |= series.is_null().to_numpy()
        return unnamed

    def point_out(self, rows: list[int]) -> None:
        cells = (self.evidence.cells(row).values() for row in rows if self.keep[row])
        labels = [next(filter(re.compile(rf"(?i)(?:{TOTAL})\b").match, each), "") for each in cells]
        if labels := list(filter(None, labels)):
            message = ngettext(
                "{count} row is marked {label}, but does not add up the others, and was kept.",
                "{count} rows are marked {label}, but do not add up the others, and were kept.",
                len(labels),
            )
            note(message.format(count=whole(len(labels)), label=quoted(labels[0])))


def empty_rows(body: pl.DataFrame) -> Mask:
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


def _repeats_header(body: pl.DataFrame, headings: Sequence[str]) -> Mask:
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


def _drop_footnotes(body: pl.DataFrame, keep: Mask) -> None:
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


def _starts_with_digit(text: str) -> bool:
    return text.lstrip(" -")[:1].isdigit()
