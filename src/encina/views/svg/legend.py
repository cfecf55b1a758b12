"""The key under a tree's picture: what its colours, bars and dashes mean."""

from encina.runtime.language import _, rounded, whole
from encina.views.summaries import wording
from encina.views.svg import palette
from encina.views.svg.cards import Card, Cards
from encina.views.svg.drawing import SOFT, moved, paragraph, tag
from encina.views.svg.lettering import Style, wrap

_STYLE = Style(13)
_SWATCH = 12.0


def _entries(cards: Cards) -> list[tuple[str | None, str]]:
    """Each entry's colour, if it has one, and its words."""
    target = cards.model.target
    if target.numeric:
        low, high = (rounded(end, 3) for end in cards.scale)
        distance = _("± the mean distance from the median")
        return [
            (palette.MAIN.solid, _("estimate of {column}").format(column=target.feature.name)),
            (palette.SPREAD, distance if target.median else _("± one standard deviation")),
            (None, _("Bars run from {low} to {high}.").format(low=low, high=high)),
        ]
    named = palette.class_order(target)
    entries: list[tuple[str | None, str]] = []
    if not palette.has_own_colours(target):
        named = [position for position in named if wording.is_warned(target, position)]
        entries += [
            (palette.MAIN.solid, _("rows of the class that the leaf answers")),
            (palette.REST, _("rows of other classes")),
        ]
    for position in named:
        words = wording.outcome_text(target, position)
        if target.condition and (name := wording.class_text(target, position)) != words:
            words = f"{name} ({words})"
        if wording.is_warned(target, position):
            words = "▲ " + _("{outcome} (flagged)").format(outcome=words)
        entries.append((palette.class_colour(target, position).solid, words))
    return entries


def legend(cards: Cards, limit: float, folded: bool) -> Card:
    """The entries side by side, in as many lines of width `limit` as they need."""
    entries = _entries(cards)
    if folded:
        line = _("Dashed boxes are folded branches; the whole tree has {leaves} leaves.")
        entries.append((None, line.format(leaves=whole(cards.model.n_leaves))))
    if cards.model.diagnostics.simulated:
        entries.append((None, _("Simulated data.")))
    parts = []
    x = top = width = height = 0.0
    for colour, text in entries:
        words = wrap(text, _STYLE, limit - 2 * _SWATCH)
        indent = _SWATCH + 5 if colour else 0
        if x and x + indent + words.width > limit:
            x, top = 0.0, height + 4
        swatch = tag("rect", y=2, width=_SWATCH, height=_SWATCH, rx=2, fill=colour)
        parts.append(moved(x, top, swatch if colour else "", paragraph(words, indent, 0, SOFT, 0)))
        x += indent + words.width
        width, height = max(width, x), max(height, top + words.height)
        x += 18
    return Card(width, height, "".join(parts))
