"""The colours of classes. They differ in lightness, so they survive grey print and any eye."""

from typing import NamedTuple

from encina.model.model import Model
from encina.model.schema import Target
from encina.views.summaries.wording import is_warned
from encina.views.svg.drawing import ACCENT


class Colour(NamedTuple):
    solid: str
    wash: str  # a ground for dark text
    border: str


WARNING = Colour("#b84500", "#fdeadb", "#b84500")
MAIN = Colour(ACCENT, "#e1edf6", ACCENT)
PALE = Colour("#b4c8d4", "#f7f9fa", "#8fa5b2")
REST = "#d9dfe2"
SPREAD = "#8fb8d6"
# No red, orange or green: a colour says nothing good or bad of a class unless the user does.
_SEVERAL = (
    Colour("#17456b", "#e1e9f1", "#17456b"),
    Colour("#8ccbee", "#ebf6fd", "#5aa9d6"),
    Colour("#9468b0", "#f2ebf7", "#9468b0"),
    Colour("#e6d98a", "#fbf8e6", "#b3a344"),
    Colour("#8b9296", "#f1f2f3", "#7a8185"),
)


def has_own_colours(target: Target) -> bool:
    return len(target.classes) <= len(_SEVERAL)


def class_colour(target: Target, position: int) -> Colour:
    if is_warned(target, position):
        return WARNING
    if len(target.classes) == 2:
        return MAIN if position == target.watched else PALE
    return _SEVERAL[position] if has_own_colours(target) else MAIN


def class_order(target: Target) -> list[int]:
    if len(target.classes) == 2:
        return [0, 1] if target.watched == 0 else [1, 0]
    return list(range(len(target.classes)))


def bar_parts(model: Model, node: int) -> list[tuple[float, str]]:
    """The share and colour of each stretch of a node's bar.

    Two classes keep one order, so that risks compare at a glance. Among more, the answer leads.
    """
    target, answer = model.target, int(model.answers[node])
    order = class_order(target)
    if len(order) > 2:
        order.sort(key=lambda position: position != answer)
    if not has_own_colours(target):
        order = [at for at in order if at == answer or is_warned(target, at)]
    counts = model.counts[node].tolist()
    return [
        (counts[position] / model.rows(node), class_colour(target, position).solid)
        for position in order
        if counts[position]
    ]
