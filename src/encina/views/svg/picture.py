"""A tree as a picture. It grows downwards, or sideways where that shows more of it."""

from bisect import bisect_left
from collections import deque
from collections.abc import Iterable
from functools import cache
from itertools import islice
from typing import NamedTuple

from encina.model.model import Model
from encina.runtime.language import _
from encina.views.summaries import wording
from encina.views.summaries.folding import Shown, shown, unfolding
from encina.views.svg.cards import Card, Cards
from encina.views.svg.drawing import INK, LINE, document, moved, tag
from encina.views.svg.legend import legend
from encina.views.svg.tidy_tree import Layout, Slot, arrange

Size = tuple[float, float]

_MARGIN = 12.0
_STEM = 4.0  # of branch, between a label and its box
_AIRY_WIDTH = 760  # a tree with room to spare spreads out to about this
_MOST_NODES, _MOST_LEVELS = 127, 12
_MOST_CATEGORIES = 50
_POSTER_WIDTH = 2400
_SCREEN: Size = (1300, 1100)


class Plan(NamedTuple):
    """Which boxes are drawn, and where."""

    items: list[Shown]
    layout: Layout
    sideways: bool

    def point(self, across: float, along: float) -> tuple[float, float]:
        return (along, across) if self.sideways else (across, along)

    @property
    def size(self) -> Size:
        return self.point(self.layout.breadth, self.layout.length)

    @property
    def nodes(self) -> list[int]:
        return [item.node for item in self.items if not item.others]

    @property
    def folded(self) -> bool:
        return any(item.folded or item.others for item in self.items)

    def opens(self, item: Shown) -> int | None:
        """The node whose branches a dashed box hides."""
        if item.others and item.parent is not None:
            return self.items[item.parent].node
        return item.node if item.folded else None

    def fits(self, room: Size) -> bool:
        return self.size[0] <= room[0] and self.size[1] <= room[1]


class Picture:
    """Plans and draws one model. `lit` is a node whose path stands out, and is never folded."""

    def __init__(self, model: Model, lit: int | None = None, most: int = _MOST_CATEGORIES) -> None:
        self.model = model
        self.cards = Cards(model, most)
        self.path = set() if lit is None else {lit, *(node for node, _branch in model.path(lit))}
        self._box = cache(self.cards.box)
        self._label = cache(self.cards.label)

    def _parts(self, items: list[Shown], item: Shown) -> tuple[Card, Card]:
        """An item's box and its label, drawn once however many plans are tried."""
        anywhere = item._replace(parent=None)
        if item.parent is None:
            return self._box(anywhere), Card(0, 0, "")
        return self._box(anywhere), self._label(items[item.parent].node, anywhere)

    def plan(self, nodes: Iterable[int], sideways: bool, top: int = 0) -> Plan:
        """Any `nodes` that hang from `top`. What lies beyond them is folded."""
        items = shown(self.model, [*nodes, *self.path], top)
        slots = []
        for item in items:
            box, label = (_turned(card, sideways) for card in self._parts(items, item))
            slots.append(Slot(item.parent, max(box[0], label[0]), box[1], label[1] + 2 * _STEM))
        layout = arrange(slots, gap=12)
        if not sideways and layout.breadth < _AIRY_WIDTH:
            layout = arrange(slots, gap=min(12 + 100 * (_AIRY_WIDTH / layout.breadth - 1), 64))
        return Plan(items, layout, sideways)

    def top(self, room: Size, node: int = 0, kept: Iterable[int] = ()) -> Plan:
        """As much below `node` as fits `room`: at least its question, and the `kept` nodes."""
        order = list(islice(unfolding(self.model, _MOST_LEVELS, node), _MOST_NODES))

        def largest(sideways: bool) -> Plan:
            def plan(count: int) -> Plan:
                return self.plan([*kept, *order[:count]], sideways, node)

            counts = range(len(order) + 1)
            return plan(bisect_left(counts, True, lo=3, key=lambda n: not plan(n).fits(room)) - 1)

        down, turned = largest(False), largest(True)
        # People expect a tree to grow downwards, so turning it has to be worth it.
        gains = down.folded and (len(turned.items) > 1.3 * len(down.items) or not turned.folded)
        return turned if (gains and turned.fits(room)) or down.size[0] > room[0] else down

    def fitted(self, whole_room: Size, top_room: Size) -> Plan:
        """The whole tree if it fits the first room, or else a top that fits the second."""
        everything = range(len(self.model.nodes))
        if len(everything) <= _MOST_NODES:
            plans = [self.plan(everything, sideways) for sideways in (False, True)]
            if fitting := [plan for plan in plans if plan.fits(whole_room)]:
                return min(fitting, key=lambda plan: max(plan.size[0], top_room[0]))
        return self.top(top_room)

    def whole(self) -> Plan:
        everything = range(len(self.model.nodes))
        down = self.plan(everything, sideways=False)
        return down if down.size[0] <= _POSTER_WIDTH else self.plan(everything, sideways=True)

    def branches(self, first: Plan, room: Size, most_nodes: int, deepest: int) -> dict[int, Plan]:
        """What each fold of `first` opens into, and each of theirs, by the node at the top."""
        plans: dict[int, Plan] = {}
        waiting = deque([first])
        while waiting and most_nodes > 0:
            plan = waiting.popleft()
            for top in map(plan.opens, plan.items):
                if top is None or top in plans or self.model.nodes["depth"][top] >= deepest:
                    continue
                if len(children := self.model.children(top)) <= most_nodes:
                    plans[top] = self.top(room, top, children)
                    most_nodes -= len(plans[top].items) - 1
                    waiting.append(plans[top])
        return plans

    def draw(self, plan: Plan, role: str = "img") -> str:
        width, height = plan.size
        key = legend(self.cards, min(max(width, 430), 900), plan.folded)
        full = max(width, key.width)
        positions = range(len(plan.items))
        lit_last = sorted(positions[1:], key=lambda at: self._is_lit(plan.items[at]))
        tree = (
            tag("g", *(self._branch(plan, at) for at in lit_last), fill="none", stroke=LINE),
            *(self._node(plan, at) for at in positions),
        )
        return document(
            (full + 2 * _MARGIN, height + key.height + 2 * _MARGIN + 16),
            _("Decision tree for {target}").format(target=wording.target_text(self.model.target)),
            moved(_MARGIN + (full - width) / 2, _MARGIN, *tree),
            moved(_MARGIN + (full - key.width) / 2, _MARGIN + height + 16, key.drawing),
            role=role,
        )

    def _is_lit(self, item: Shown) -> bool:
        return item.node in self.path and not item.others

    def _branch(self, plan: Plan, position: int) -> str:
        item = plan.items[position]
        assert item.parent is not None
        source, end = plan.layout.places[item.parent], plan.layout.places[position]
        box = self._parts(plan.items, plan.items[item.parent])[0]
        turn, turned = end.bend
        halfway = (turn + turned) / 2
        corners = (
            (source.middle, source.start + _turned(box, plan.sideways)[1]),
            *((source.middle, along) for along in (turn, halfway)),
            *((end.middle, along) for along in (halfway, turned, end.start)),
        )
        points = ("{:.1f} {:.1f}".format(*plan.point(*corner)) for corner in corners)
        rows = sum(map(self.model.rows, item.others or [item.node]))
        return tag(
            "path",
            d="M{}L{}C{} {} {}L{}".format(*points),
            stroke_width=1.2 + 14 * rows / self.model.rows(plan.items[0].node),
            stroke=INK if self._is_lit(item) else None,
            data_branch=item.node,
        )

    def _node(self, plan: Plan, position: int) -> str:
        item, place = plan.items[position], plan.layout.places[position]
        box, label = self._parts(plan.items, item)
        box_at = plan.point(place.middle - _turned(box, plan.sideways)[0] / 2, place.start)
        opacity = 0.5 if self.path and not self._is_lit(item) else None
        parts = [moved(*box_at, box.drawing, data_part="card", opacity=opacity)]
        if label.drawing:
            breadth, length = _turned(label, plan.sideways)
            label_at = plan.point(place.middle - breadth / 2, place.start - _STEM - length)
            parts.insert(0, moved(*label_at, label.drawing))
        return tag(
            "g",
            *parts,
            data_node=item.node,
            data_kind=item.kind(self.model),
            data_opens=plan.opens(item),
        )


def _turned(card: Card, sideways: bool) -> Size:
    """A card's size across and along the direction of growth."""
    return (card.height, card.width) if sideways else (card.width, card.height)


def tree_svg(model: Model, lit: int | None = None, *, whole: bool = False) -> str:
    """The tree as an SVG file. `lit` is a leaf whose path is lit up.

    Unless `whole`, a tree of more than 64 leaves is folded to fit a screen.
    """
    picture = Picture(model, lit)
    return picture.draw(
        picture.whole() if whole or len(model.nodes) <= _MOST_NODES else picture.top(_SCREEN)
    )
