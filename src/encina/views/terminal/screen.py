"""Lines for a terminal. Everything passes through `printable`, so users' text stays text."""

import re
import textwrap
from collections.abc import Collection, Container, Iterable, Sequence
from itertools import zip_longest

from rich.cells import cell_len

from encina.runtime.notices import printable

_STYLES = {"bold": "1", "dim": "2", "yellow": "33"}
_GUTTER = "  "
_COMPARISON = re.compile(r" ([<>!]?=|[<>±]) ")

Piece = str | tuple[str, str | None]  # some text, perhaps with one of `_STYLES`
_Styled = tuple[str, str | None]


def _safe(piece: Piece) -> _Styled:
    text, style = (piece, None) if isinstance(piece, str) else piece
    return printable(text), style


def _wrapped(text: str, room: int) -> list[str]:
    """Break at spaces, but inside a comparison only where it cannot fit a line."""
    if cell_len(text) <= room:
        return [text]
    # A null cannot be the user's: `printable` has spelt those out.
    tied = _COMPARISON.sub("\0\\1\0", text)
    lines = textwrap.wrap(tied, room, break_long_words=False, break_on_hyphens=False)
    return [part for line in lines for part in textwrap.wrap(line.replace("\0", " "), room)]


class Screen:
    """Collects text. Without a `width`, nothing is wrapped."""

    def __init__(self, width: int | None = None, *, colour: bool = False) -> None:
        self._width = width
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
        parts = [_safe(piece) for piece in pieces]
        plain = "".join(text for text, _style in parts)
        rows = [plain]
        if self._width is not None and len(lead) + len(plain) > self._width:
            rows = _wrapped(plain, max(self._width - max(len(lead), len(hang)), 20))
        end = 0
        for number, row in enumerate(rows):
            start = plain.index(row, end)
            end = start + len(row)
            self._lines.append((hang if number else lead) + self._excerpt(parts, start, end))

    def _excerpt(self, parts: Sequence[_Styled], start: int, end: int) -> str:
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
        flexible: Collection[int] = (0,),
    ) -> None:
        """Aligned columns. When space is short, headings fold and `flexible` columns give way."""
        titles = [_safe((heading, "bold")) for heading in headings]
        cells = [[*map(_safe, row), *[("", None)] * (len(titles) - len(row))] for row in rows]
        widths = self._column_widths([title for title, _style in titles], cells, flexible)
        for number, row in enumerate([titles, *cells]):
            stacks = [
                _wrapped(text, width) for (text, _style), width in zip(row, widths, strict=True)
            ]
            if not number:
                height = max(map(len, stacks))
                stacks = [[""] * (height - len(stack)) + stack for stack in stacks]
            for texts in zip_longest(*stacks, fillvalue=""):
                aligned = []
                for at, text in enumerate(texts):
                    padding = " " * (widths[at] - cell_len(text))
                    styled = self._styled(text, row[at][1])
                    aligned.append(padding + styled if at in right else styled + padding)
                self._lines.append(_GUTTER.join(aligned).rstrip(" "))

    def _column_widths(
        self, titles: list[str], cells: list[list[_Styled]], flexible: Collection[int]
    ) -> list[int]:
        widest = [
            max((cell_len(row[at][0]) for row in cells), default=0) for at in range(len(titles))
        ]
        widths = [max(cell_len(title), width) for title, width in zip(titles, widest, strict=True)]
        if self._width is None:
            return widths
        room = self._width - len(_GUTTER) * (len(widths) - 1)
        if sum(widths) > room:
            for at, title in enumerate(titles):
                folded = max(map(cell_len, _wrapped(title, 20 if widest[at] > 8 else 14)))
                if at not in flexible:
                    widths[at] = min(max(widest[at], folded), max(room // 4, 8))
        # The widest column gives way, sparing the others while a flexible one has room to give.
        for spared, floor in ((True, 24), (False, 8)):
            giving = [at for at in range(len(widths)) if at in flexible or not spared]
            while sum(widths) > room and widths[at := max(giving, key=widths.__getitem__)] > floor:
                widths[at] = max(floor, min(widths[at] - 1, room))
        return widths


def bar(share: float, width: int = 10) -> str:
    eighths = round(8 * width * min(max(share, 0.0), 1.0))
    return "█" * (eighths // 8) + " ▏▎▍▌▋▊▉"[eighths % 8].strip()
