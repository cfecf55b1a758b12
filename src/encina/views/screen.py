"""Lines for a terminal. Everything passes through `printable`, so users' text stays text."""

import io
import textwrap
from collections.abc import Container, Iterable, Sequence

from encina.notices import printable

_UNLIMITED = 1_000_000
_STYLES = {"bold": "1", "dim": "2", "yellow": "33"}

Piece = str | tuple[str, str | None]  # some text, perhaps with one of `_STYLES`


class Screen:
    """Collects text. Without a `width`, nothing is wrapped."""

    def __init__(self, width: int | None = None, *, colour: bool = False) -> None:
        self.width = width
        self._colour = colour
        self._lines: list[str] = []

    def __str__(self) -> str:
        return "\n".join(self._lines).rstrip("\n")

    def _styled(self, text: str, style: str | None) -> str:
        return f"\x1b[{_STYLES[style]}m{text}\x1b[0m" if style and text and self._colour else text

    def gap(self) -> None:
        if self._lines and self._lines[-1]:
            self._lines.append("")

    def say(self, *sentences: str, style: str | None = None, hang: int = 0) -> None:
        """Start a line for each sentence. Its further lines are indented by `hang`."""
        for sentence in sentences:
            self.line((sentence, style), hang=" " * hang)

    def line(self, *pieces: Piece, lead: str = "", hang: str = "") -> None:
        """One line after `lead`, wrapped after `hang` where it is too long."""
        parts = [(piece, None) if isinstance(piece, str) else piece for piece in pieces]
        parts = [(printable(text), style) for text, style in parts]
        plain = "".join(text for text, _style in parts)
        rows = [plain]
        if self.width is not None and len(lead) + len(plain) > self.width:
            room = max(self.width - max(len(lead), len(hang)), 20)
            rows = textwrap.wrap(plain, room, break_long_words=False, break_on_hyphens=False)
        end = 0
        for number, row in enumerate(rows):
            start = plain.index(row, end)
            end = start + len(row)
            self._lines.append((hang if number else lead) + self._excerpt(parts, start, end))

    def _excerpt(self, parts: Sequence[tuple[str, str | None]], start: int, end: int) -> str:
        styled = []
        for text, style in parts:
            styled.append(self._styled(text[max(start, 0) : max(end, 0)], style))
            start, end = start - len(text), end - len(text)
        return "".join(styled)

    def table(
        self,
        headings: Sequence[str],
        rows: Iterable[Sequence[Piece]],
        *,
        right: Container[int] = (),
        wrap: Container[int] = (0,),
    ) -> None:
        """Aligned columns. When space is short, those in `wrap` give way."""
        from rich.console import Console
        from rich.table import Table
        from rich.text import Text

        def cell(piece: Piece) -> Text:
            text, style = (piece, None) if isinstance(piece, str) else piece
            return Text(printable(text), style or "")

        cells = [[cell(piece) for piece in row] for row in rows]
        table = Table(box=None, pad_edge=False, padding=(0, 1))
        share = (self.width or _UNLIMITED) // 5
        for at, heading in enumerate(headings):
            # A heading folds to the width of its cells before any cell has to.
            widths = [row[at].cell_len for row in cells if at < len(row)]
            needed = max(*widths, min(cell(heading).cell_len, share), 1)
            table.add_column(
                cell(heading),
                justify="right" if at in right else "left",
                overflow="fold",
                width=None if at in wrap else min(needed, max(share + 4, 12)),
            )
        for row in cells:
            table.add_row(*row)
        page = io.StringIO()
        Console(
            file=page,
            width=self.width or _UNLIMITED,
            color_system="standard" if self._colour else None,
            force_terminal=self._colour,
            force_jupyter=False,
        ).print(table)
        self._lines += [line.rstrip(" ") for line in page.getvalue().removesuffix("\n").split("\n")]


def bar(share: float, width: int = 10) -> str:
    eighths = round(8 * width * min(max(share, 0.0), 1.0))
    return "█" * (eighths // 8) + " ▏▎▍▌▋▊▉"[eighths % 8].strip()
