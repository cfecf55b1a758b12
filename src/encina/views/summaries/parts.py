"""What summaries are made of. Each medium lays out all of these, and escapes their text."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from typing import Literal, NamedTuple

from encina.model.schema import DType

Tone = Literal["", "strong", "quiet", "warning"]


class Span(NamedTuple):
    """Some text with emphasis."""

    text: str
    tone: Tone = ""
    shade: float = 0.0  # from 0 to 1: how dark its ground is, as a cell of a heat map


class TextTable(NamedTuple):
    """A table of text."""

    headings: Sequence[str]
    rows: Sequence[Sequence[str | Span]]
    numbers: Collection[int] = ()  # the columns to align right


class Bar(NamedTuple):
    name: str
    share: float  # of the full length
    value: str


class Series(NamedTuple):
    xs: Sequence[float]
    ys: Sequence[float]
    name: str = ""  # for the key
    dashed: bool = False


@dataclass(frozen=True)
class Chart:
    """A line chart with one place marked."""

    name: str  # for a screen reader
    caption: str
    x_name: str
    y_name: str
    series: Sequence[Series]
    mark: tuple[float, float | None]  # an upright line at x, with a dot at y
    mark_name: str = ""
    x_dtype: DType = DType.NUMBER
    y_reach: tuple[float, ...] = ()  # values that the y axis must also cover
    percent: bool = False


@dataclass(frozen=True)
class Section:
    """A titled piece of evidence. A terminal prints `lines` and `grid`, unless `pages_only`."""

    key: str  # its id in a page
    title: str
    about: str = ""  # how to read it
    lines: Sequence[str] = ()
    bars: Sequence[Bar] = ()
    grid: TextTable | None = None
    charts: Sequence[Chart] = ()
    pages_only: bool = False
