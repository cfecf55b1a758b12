"""Lines for a terminal. Everything passes through `printable`, so users' text stays text."""

import io
import re
import textwrap
from functools import cached_property
from typing import TYPE_CHECKING

from encina.runtime.notices import printable
from encina.views.summaries.parts import Span, TextTable, Tone

if TYPE_CHECKING:  # Rich is slow to import, and piped lines do not need it
    from rich.console import Console, RenderableType
    from rich.text import Text

_STYLES = {"": "", "strong": "bold", "quiet": "dim", "warning": "yellow"}
_UNLIMITED = 1_000_000
_HEADING_WIDTH = 14
# An option with its quoted value, which must paste whole; or a comparison.
_PHRASE = re.compile(r"""(?<!\S)(?:--[a-z-]+ (["']).*?\1|\S+(?: (?:[<>!]?=|[<>±]) \S+)+)""")
# Rich breaks lines at any space. These stand in for the spaces that must hold: in such a phrase,
# and inside a number. They cannot be the user's, as `printable` spells them out.
_RESTORED = str.maketrans("\ufffe\uffff", " \N{NO-BREAK SPACE}")


def _spans(pieces: tuple[str | Span, ...]) -> list[Span]:
    return [Span(piece) if isinstance(piece, str) else piece for piece in pieces]


def _text(*pieces: str | Span, room: int) -> "Text":
    """A phrase stays on one line if it fits `room`."""
    from rich.text import Text

    def hold(match: re.Match[str]) -> str:
        return match[0].replace(" ", "\ufffe") if len(match[0]) <= room else match[0]

    text = Text(overflow="fold")
    for span in _spans(pieces):
        held = _PHRASE.sub(hold, printable(span.text))
        text.append(held.replace("\N{NO-BREAK SPACE}", "\uffff"), _STYLES[span.tone])
    return text


class Screen:
    """Collects text. Without a `width`, nothing is wrapped or coloured."""

    def __init__(self, width: int | None = None, *, colour: bool = False) -> None:
        self._width = width
        self._colour = colour
        self._lines: list[str] = []

    def __str__(self) -> str:
        return "\n".join(self._lines).rstrip("\n")

    @cached_property
    def _console(self) -> "Console":
        from rich.console import Console

        return Console(
            file=io.StringIO(),
            width=self._width or _UNLIMITED,
            height=_UNLIMITED,
            color_system="standard" if self._colour else None,
            force_jupyter=False,
            legacy_windows=False,
        )

    def _rendered(self, content: "RenderableType", width: int | None = None) -> list[str]:
        with self._console.capture() as capture:
            self._console.print(content, width=width)
        lines = capture.get().translate(_RESTORED).removesuffix("\n").split("\n")
        return [line.rstrip(" ") for line in lines]

    def gap(self) -> None:
        if self._lines and self._lines[-1]:
            self._lines.append("")

    def say(self, *sentences: str, tone: Tone = "", hang: int = 0) -> None:
        """Start a line for each sentence. Its further lines are indented by `hang`."""
        for sentence in filter(None, sentences):
            self.line(Span(sentence, tone), hang=" " * hang)

    def line(self, *pieces: str | Span, lead: str = "", hang: str = "") -> None:
        """One line after `lead`, wrapped after `hang` where it is too long."""
        if self._width is None:
            self._lines.append(lead + "".join(printable(span.text) for span in _spans(pieces)))
            return
        room = max(self._width - max(len(lead), len(hang)), 20)
        first, *rest = self._rendered(_text(*pieces, room=room), room)
        self._lines += [lead + first, *(hang + row for row in rest)]

    def table(self, grid: TextTable) -> None:
        from rich.cells import cell_len
        from rich.table import Table

        room = (self._width or 0) // 3
        table = Table(box=None, pad_edge=False, header_style=None)
        for at, heading in enumerate(grid.headings):
            title = _text(Span(heading, "strong"), room=_HEADING_WIDTH)
            table.add_column(
                title, justify="right" if at in grid.numbers else "left", overflow="fold"
            )
        for row in grid.rows:
            table.add_row(*(_text(cell, room=room) for cell in row))
        unwrapped = self._console.options.update_width(_UNLIMITED)
        if self._width and self._console.measure(table, options=unwrapped).maximum > self._width:
            for column in table.columns:  # headings fold before cells do
                folded = textwrap.wrap(str(column.header), _HEADING_WIDTH, break_long_words=False)
                column.max_width = max(map(cell_len, [" ", *folded, *map(str, column.cells)]))
        self._lines += self._rendered(table)
