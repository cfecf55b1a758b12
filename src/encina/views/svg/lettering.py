"""How much room text needs, and where it breaks into lines, without a font at hand."""

import math
import re
import unicodedata
from functools import cache
from typing import NamedTuple

from encina.runtime.notices import printable

# Widths in ems, as in Helvetica. `drawing` holds other fonts to them.
_BY_WIDTH = {
    0.23: "ijl'|",
    0.28: " ftI!,./:;[]\\",
    0.34: 'r()-"*{}`¡',
    0.50: "ckszvxyJ",
    0.56: "0123456789abdeghnopquL?#$_",
    0.67: "ABEKPSVXY&",
    0.73: "CDHNRUw",
    0.79: "GOQ",
    0.85: "Mm%",
    0.98: "W@…▲",
}
_EMS = {letter: ems for ems, letters in _BY_WIDTH.items() for letter in letters}
_LINE_WIDTH = 150
# A comparison stays on the line of its value, so "age" / ">= 30?" and never "age >=" / "30?".
_WORD = re.compile(r"(?:[<>!]?= |[<>] )?[^ ]+ *| +")


class Style(NamedTuple):
    size: float
    bold: bool = False

    @property
    def leading(self) -> float:
        return round(self.size * 1.25)


class Paragraph(NamedTuple):
    lines: tuple[str, ...]
    style: Style

    @property
    def width(self) -> float:
        return max(width(line, self.style) for line in self.lines)

    @property
    def height(self) -> float:
        return len(self.lines) * self.style.leading


@cache
def _ems(letter: str, bold: bool) -> float:
    if unicodedata.category(letter) in ("Mn", "Me", "Cf"):
        return 0.0
    if unicodedata.east_asian_width(letter) in "WF":
        return 1.0
    plain = unicodedata.normalize("NFD", letter)[0]
    return _EMS.get(plain, 0.6) + (0.045 if bold and plain.islower() else 0.0)


def width(text: str, style: Style) -> float:
    return style.size * sum(_ems(letter, style.bold) for letter in text)


def _pieces(word: str, style: Style, limit: float) -> list[str]:
    """A word too long for a line parts after its hyphens and underscores, or else anywhere."""
    if width(word.rstrip(), style) <= limit:
        return [word]
    return [
        piece
        for part in re.split(r"(?<=[-_/])", word)
        for piece in ([part] if width(part.rstrip(), style) <= limit * 1.25 else part)
    ]


def wrap(text: str, style: Style, limit: float = _LINE_WIDTH) -> Paragraph:
    """All of `text`, in lines about `limit` wide. A very long text gets longer lines."""
    text = printable(text)
    length = width(text, style)
    if length <= limit * 1.2:  # a slightly long line reads better than a broken one
        return Paragraph((text,), style)
    limit = max(limit, math.sqrt(2.5 * length * style.leading))
    lines, used = [""], 0.0
    for word in _WORD.findall(text):
        for piece in _pieces(word, style, limit):
            needed = width(piece.rstrip(), style)
            if used and needed and used + needed > limit:
                lines.append("")
                used = 0.0
            lines[-1] += piece
            used += width(piece, style)
    return Paragraph(tuple(line.rstrip(" ") for line in lines), style)
