"""The rows of a large CSV, read by Polars."""

import mmap
import re
from dataclasses import dataclass
from pathlib import Path

import polars as pl

Bytes = bytes | mmap.mmap
Cells = tuple[str, ...]

_WHOLE = re.compile(r"(-?(0|[1-9][0-9]{0,14}))?")


@dataclass(frozen=True)
class Bulk:
    """Each way of reading gives None for a file that is too irregular for Polars."""

    source: Path | Bytes  # in UTF-8
    head: str
    separator: str
    lines_above: int
    width: int

    def as_text(self) -> pl.DataFrame | None:
        return self._read({}, None)

    def with_numbers(
        self, first_rows: list[list[str]], chosen_mark: str | None
    ) -> tuple[pl.DataFrame | None, str | None]:
        """The rows with their plain numbers already parsed, and the decimal mark of those.

        The first rows only propose the columns. If a later cell is anything but a plain number
        this gives up, so the whole column still decides.
        """
        columns = list(zip(*(row for row in first_rows if len(row) == self.width), strict=True))
        floats, mark = _decimal_columns(columns, chosen_mark)
        types: dict[int, type[pl.DataType]] = dict.fromkeys(floats, pl.Float64)
        whole = [i for i, c in enumerate(columns) if any(c) and all(map(_WHOLE.fullmatch, c))]
        # Parsing would hide a late 08001. One search of the file pays off for many columns.
        if 2 * len(whole) > self.width and not self._has_leading_zero():
            types.update(dict.fromkeys(whole, pl.Int64))
        body = self._read(types, mark) if types else None
        # A cell that says NaN is a word, to be reported like any other.
        if body is None or (floats and any(body.select(pl.nth(floats).is_nan().any()).row(0))):
            return None, None
        return body, mark

    def _readable(self) -> Path | bytes:
        return self.source[:] if isinstance(self.source, mmap.mmap) else self.source

    def _has_leading_zero(self) -> bool:
        edge = rf"\x{ord(self.separator):02x}"
        code = pl.first().str.contains(rf'(?:^|{edge})[" ]?0[0-9]+(?:{edge}|[" \r]|$)')
        try:
            return bool(
                pl.scan_lines(self._readable(), glob=False).select(code.any()).collect().item()
            )
        except pl.exceptions.PolarsError:
            return True

    def _read(self, types: dict[int, type[pl.DataType]], mark: str | None) -> pl.DataFrame | None:
        if "\r" in self.head.replace("\r\n", ""):
            return None
        try:
            return pl.read_csv(
                self._readable(),
                has_header=False,
                separator=self.separator,
                skip_lines=self.lines_above,
                schema={str(i): types.get(i, pl.String) for i in range(self.width)},
                decimal_comma=mark == ",",
                null_values="" if '""' in self.head else None,
                missing_columns="insert",
                glob=False,
            )
        except pl.exceptions.PolarsError:
            return None


def _decimal_columns(columns: list[Cells], chosen_mark: str | None) -> tuple[list[int], str | None]:
    """The columns of plain decimals in which some value, unlike 1.234, proves the mark."""
    for mark in chosen_mark or ".,":
        point = re.escape(mark)
        plain = re.compile(rf"(-?[0-9]{{1,15}}({point}[0-9]+)?([eE][-+]?[0-9]+)?)?")
        telling = re.compile(rf"-?(?![1-9][0-9]{{0,2}}{point}[0-9]{{3}}$)[0-9]+{point}")
        if found := [
            i
            for i, cells in enumerate(columns)
            if any(map(telling.match, cells)) and all(map(plain.fullmatch, cells))
        ]:
            return found, mark
    return [], None
