"""Small line charts."""

import math
from collections.abc import Callable, Sequence
from fractions import Fraction
from functools import partial
from typing import NamedTuple

from encina.model.schema import DType
from encina.runtime.language import percent, rounded
from encina.views.summaries.parts import Chart
from encina.views.summaries.wording import value_text
from encina.views.svg.drawing import ACCENT, INK, LINE, PAPER, SOFT, document, tag, text
from encina.views.svg.lettering import Style, width

_STYLE = Style(13)
_STRONG = Style(13, bold=True)
_SIZE = (400, 240)
_TOP, _BOTTOM, _RIGHT = 30, 42, 14


class Axis(NamedTuple):
    low: float
    high: float
    ticks: Sequence[float]
    words: Callable[[float], str]
    name: str

    def share(self, value: float) -> float:
        # In fractions, because floats overflow on the widest ranges and blur wide integers.
        span = Fraction(self.high) - Fraction(self.low)
        return float((Fraction(value) - Fraction(self.low)) / span) if span else 0.5


def _round_step(low: float, high: float) -> float:
    """1, 2 or 5 times a power of ten, so that about five steps cover the range."""
    rough = max(high / 6 - low / 6, 1e-300)
    power = 10.0 ** math.floor(math.log10(rough))
    return next(power * factor for factor in (1, 2, 5, 10) if power * factor >= rough)


def round_ticks(low: float, high: float, least_step: float = 0) -> list[float]:
    step = max(_round_step(low, high), least_step)
    if step <= max(abs(low), abs(high)) * 1e-9 or low == high:
        return sorted({low, high})
    counts = range(math.ceil(low / step - 1e-9), math.floor(high / step + 1e-9) + 1)
    return [float(f"{count * step:.12g}") for count in counts]


def upright_axis(low: float, high: float, words: Callable[[float], str], name: str) -> Axis:
    """An axis that ends on round numbers."""
    high = high if high > low else low + 1
    step = _round_step(low, high)
    counts = range(math.floor(low / step + 1e-9), math.ceil(high / step - 1e-9) + 1)
    ticks = [count * step for count in counts]
    return Axis(ticks[0], ticks[-1], ticks, words, name)


class Plot:
    def __init__(self, across: Axis, up: Axis, size: tuple[int, int] = _SIZE) -> None:
        self.across, self.up, self.size = across, up, size
        self.left = 12 + max(width(up.words(tick), _STYLE) for tick in up.ticks)
        self.right, self.floor = size[0] - _RIGHT, size[1] - _BOTTOM

    def x(self, value: float) -> float:
        return self.left + 6 + (self.right - self.left - 6) * self.across.share(value)

    def y(self, value: float) -> float:
        return self.floor - (self.floor - _TOP) * self.up.share(value)

    def line(self, xs: Sequence[float], ys: Sequence[float], **look: str | float) -> str:
        points = " ".join(f"{self.x(x):.1f},{self.y(y):.1f}" for x, y in zip(xs, ys, strict=False))
        return tag("polyline", points=points, fill="none", stroke_linejoin="round", **look)

    def dot(self, x: float, y: float, radius: float, fill: str) -> str:
        return tag("circle", cx=self.x(x), cy=self.y(y), r=radius, fill=fill, stroke=PAPER)

    def upright(self, x: float) -> str:
        ends = (self.up.low, self.up.high)
        return self.line((x, x), ends, stroke=INK, stroke_dasharray="2 3", data_part="chosen")

    def _labels(self) -> list[str]:
        """Ticks along the floor, leaving out any label that would touch the one before."""
        parts, taken = [], -math.inf
        for tick in self.across.ticks:
            words, x = self.across.words(tick), self.x(tick)
            length = width(words, _STYLE)
            start = min(max(x - length / 2, 1), self.size[0] - length - 1)
            if start > taken:
                parts.append(tag("path", d=f"M{x:.1f} {self.floor}v4", stroke=SOFT))
                parts.append(text(words, start, self.floor + 14, _STYLE, SOFT, align=0))
                taken = start + length + 8
        return parts

    def draw(self, name: str, *marks: str) -> str:
        grid = []
        for tick in self.up.ticks:
            y, stroke = self.y(tick), SOFT if tick == self.up.low else LINE
            rule = f"M{self.left:.1f} {y:.1f}H{self.right}"
            grid.append(tag("path", d=rule, stroke=stroke, stroke_width=0.7))
            grid.append(text(self.up.words(tick), self.left - 6, y, _STYLE, SOFT, align=1))
        names = (
            text(self.up.name, 2, 10, _STYLE, SOFT, align=0),
            text(self.across.name, (self.left + self.right) / 2, self.size[1] - 9, _STYLE, SOFT),
        )
        return document(self.size, name, *grid, *self._labels(), *names, *marks)


def tick_text(tick: float, dtype: DType) -> str:
    plain = dtype is DType.NUMBER and abs(tick) < 1e15
    return rounded(tick, 17) if plain else value_text(tick, dtype)


def chart_svg(chart: Chart) -> str:
    x, y = chart.mark
    xs = [x, *(value for series in chart.series for value in series.xs)]
    ys = [*chart.y_reach, *(value for series in chart.series for value in series.ys)]
    ys += [] if y is None else [y]
    ticks: Sequence[float] = sorted({min(xs), max(xs)})
    if chart.x_dtype is DType.NUMBER:
        ticks = round_ticks(min(xs), max(xs), least_step=all(value == int(value) for value in xs))
    low, high = min(ys), max(ys)
    if not chart.y_reach and high - low < 0.05:  # finer ticks of a score would all read the same
        low = max(high - 0.05, min(low, 0))
        high = low + 0.05
    plot = Plot(
        Axis(min(xs), max(xs), ticks, partial(tick_text, dtype=chart.x_dtype), chart.x_name),
        upright_axis(low, high, percent if chart.percent else rounded, chart.y_name),
    )
    marks = []
    for series in chart.series:
        look = {"stroke": SOFT, "stroke_dasharray": "6 4"} if series.dashed else {"stroke": ACCENT}
        marks.append(plot.line(series.xs, series.ys, stroke_width=2.4, **look))
        if len(chart.series) == 1 and len(series.xs) <= 30:
            marks += [
                plot.dot(*point, 3, ACCENT) for point in zip(series.xs, series.ys, strict=True)
            ]
    marks += [plot.upright(x), "" if y is None else plot.dot(x, y, 6, INK)]
    if chart.mark_name:
        length, clear = width(chart.mark_name, _STRONG), width(chart.y_name, _STYLE) + 14
        start = min(max(plot.x(x) - length / 2, clear), _SIZE[0] - length - 1)
        marks.append(text(chart.mark_name, start, _TOP - 10, _STRONG, align=0))
    return plot.draw(chart.name, *marks)
