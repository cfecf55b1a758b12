"""The tree's picture, with boxes that can be chosen."""

import re
from typing import NamedTuple

from markupsafe import Markup, escape

from encina.app.pages import Call, count_in, link
from encina.model.model import Model
from encina.views.summaries import wording
from encina.views.svg.picture import Picture

# A picture is shown between these sizes, where 1 gives its text 13 pixels.
_SMALLEST, _LARGEST = 0.85, 1.3
_KEY = 70  # the height of its margins and its key
_CATEGORIES = 4
_BOX = re.compile(r'<g data-node="(\d+)"[^>]*')


class NodeAddress(NamedTuple):
    """A node, by the branches that lead to it, which outlast an edit as its number does not."""

    branches: tuple[int, ...] = ()
    top: int = 0  # how many of them lie above the picture

    @classmethod
    def asked(cls, call: Call, model: Model) -> NodeAddress:
        """As far along the way that the request names as the tree goes."""
        node, branches = 0, []
        for part in call.fields.get("at", "").split("."):
            if (branch := count_in(part, -1)) not in range(len(model.children(node))):
                break
            node = model.children(node)[branch]
            branches.append(branch)
        return cls(tuple(branches), min(call.number("top"), len(branches)))

    @classmethod
    def of(cls, model: Model, node: int, top: int) -> NodeAddress:
        return cls(tuple(branch for _node, branch in model.path(node)), top)

    def node(self, model: Model) -> int:
        node = 0
        for branch in self.branches:
            node = model.children(node)[branch]
        return node

    @property
    def query(self) -> dict[str, object]:
        return {"at": ".".join(map(str, self.branches)) or "root", "top": self.top or None}


class Diagram(NamedTuple):
    picture: Markup
    trail: list[tuple[str, str]]  # each answer on the way to the node, and the link to its question
    whole_link: str  # empty unless the picture starts below the root
    width: int  # the least that keeps it readable
    zoom: float
    linked: bool


def _room(call: Call) -> tuple[float, float]:
    """What screens.css leaves for the picture in the visitor's window."""
    width, height = call.window
    beside = 0 if width <= 896 else 352 if width <= 1088 else 448
    down = height - 270 if beside else height / 2  # a panel below it must stay in sight
    return max(width - beside - 110, 300), max(down - _KEY, 330)


def diagram(call: Call, model: Model, place: NodeAddress | None, address: str = "") -> Diagram:
    """Each box links to `address`. A dashed one also moves the picture down to it.

    With no address, nothing is linked and the way to the node is lit.
    """
    chosen, place = place and place.node(model), place or NodeAddress()
    picture = Picture(model, None if address else chosen, most=_CATEGORIES)
    steps = model.path(chosen or 0)
    way = [*(node for node, _branch in steps), chosen or 0]
    wanted = {*way[place.top :], *model.children(way[-1])[:12]}
    across, down = _room(call)
    room = (across / _SMALLEST, down / _SMALLEST)
    plan = None if place.top else picture.fitted(room, room)
    if plan is None or not wanted <= set(plan.nodes):
        plan = picture.top(room, way[place.top], wanted)
    opened = {item.node: plan.opens(item) for item in plan.items}

    def linked(box: re.Match[str]) -> str:
        node, below = int(box[1]), opened[int(box[1])]
        top = place.top if below is None else int(model.nodes["depth"][below])
        there = NodeAddress.of(model, node, top)
        return (
            f'{box[0]} id="box-{there.query["at"]}" role="link" tabindex="0" '
            f'data-href="{escape(link(address, **there.query))}"'
            + ' aria-current="true"'
            * (node == chosen)
        )

    def up(depth: int) -> str:
        return link(address, **NodeAddress(place.branches[:depth], min(depth, place.top)).query)

    drawn = _BOX.sub(linked, picture.draw(plan, role="group")) if address else picture.draw(plan)
    return Diagram(
        Markup(drawn),
        [(_answered(model, *step), up(depth)) for depth, step in enumerate(steps)],
        up(0) if place.top else "",
        round(plan.size[0] * _SMALLEST),
        round(max(min(across / plan.size[0], down / plan.size[1], _LARGEST), _SMALLEST), 2),
        bool(address),
    )


def _answered(model: Model, node: int, branch: int) -> str:
    split = model.split(node)
    assert split is not None
    return f"{wording.question_text(split, 2)} {wording.branch_text(split, branch)}"
