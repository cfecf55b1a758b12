"""The contest's chart: each tree's size against its accuracy on seen and on hidden rows."""

import math
from collections import Counter
from collections.abc import Sequence

from markupsafe import Markup

from encina.app.classroom.contest import Entry
from encina.runtime.language import _, percent, rounded
from encina.views.svg.charts import Axis, Plot, round_ticks, upright_axis
from encina.views.svg.drawing import ACCENT, INK, LINE, PAPER, SOFT, tag, text
from encina.views.svg.lettering import Style, width

_SIZE = (520, 350)
_HIDDEN = "#c4500a"
_LABEL = Style(14, bold=True)


def scatter_svg(entries: Sequence[Entry], named: Sequence[tuple[str, Entry]], reach: int) -> Markup:
    """`named` trees are labelled. A `hidden` score that is NaN is not revealed yet."""
    every = [*entries, *(entry for _name, entry in named)]
    scores = [score for one in every for score in (one.seen, one.hidden) if not math.isnan(score)]
    most = max([reach, *(one.leaves for one in every)]) + 1
    plot = Plot(
        Axis(0, most, round_ticks(0, most, least_step=1), rounded, _("Leaves")),
        upright_axis(min([0.65, *scores]) - 0.03, 1, percent, _("Right answers")),
        _SIZE,
    )
    stems, dots = [], []
    sizes, placed = Counter(one.leaves for one in entries), Counter[int]()
    for one in sorted(entries, key=lambda entry: entry.seen):
        # Trees of one size stand side by side, within half a leaf of their place.
        across = one.leaves + 0.8 * ((placed[one.leaves] + 0.5) / sizes[one.leaves] - 0.5)
        placed[one.leaves] += 1
        dots.append(_dot(plot, across, one.seen, seen=True))
        if not math.isnan(one.hidden):
            stems.append(plot.line((across,) * 2, (one.seen, one.hidden), stroke=LINE))
            dots.append(_dot(plot, across, one.hidden, seen=False))
    for name, one in named:
        stems.append(plot.line((one.leaves,) * 2, (one.seen, one.hidden), stroke=INK))
        x, length = plot.x(one.leaves), width(name, _LABEL)
        for score, fill, size in ((one.seen, PAPER, 9), (one.hidden, _HIDDEN, 7)):
            shape = (
                f"M{x:.1f} {plot.y(score) - size:.1f}l{size} {size}l-{size} {size}l-{size}-{size}z"
            )
            dots.append(tag("path", d=shape, fill=fill, stroke=INK, stroke_width=1.6))
        # The label stands clear of the dots, on the floor of the chart.
        low = min(one.seen, one.hidden)
        leader = f"M{x:.1f} {plot.y(low):.1f}V{plot.floor - 22}"
        stems.append(tag("path", d=leader, stroke=SOFT, stroke_dasharray="2 3"))
        start = min(max(x - length / 2, plot.left + 2), _SIZE[0] - length - 2)
        dots.append(text(name, start, plot.floor - 12, _LABEL, align=0))
    return Markup(plot.draw(_("Each tree’s size and its right answers"), *stems, *dots))


def _dot(plot: Plot, across: float, score: float, *, seen: bool) -> str:
    look = {"fill": PAPER, "stroke": ACCENT} if seen else {"fill": _HIDDEN, "stroke": PAPER}
    place = {"cx": plot.x(across), "cy": plot.y(score), "r": 4.2 if seen else 5.2}
    part = "seen" if seen else "hidden"
    return tag("circle", **place, **look, stroke_width=1.8 if seen else 0.5, data_part=part)
