"""A tidy layout for boxes in a tree: each parent centred on its children, none overlapping.

It knows only sizes. Boxes are numbered so that every parent comes before its children.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import accumulate
from typing import NamedTuple


class Slot(NamedTuple):
    """The room for one box and for the label of the branch that reaches it."""

    parent: int | None
    breadth: float  # across the direction in which the tree grows
    length: float  # of the box, along that direction
    label_length: float


class Place(NamedTuple):
    middle: float  # across
    start: float  # along: where the box begins
    # The open stretch before this level's labels, where branches may bend without meeting a box.
    bend: tuple[float, float]


class Layout(NamedTuple):
    places: list[Place]
    breadth: float
    length: float


@dataclass
class _Contour:
    """The two edges of a subtree at each level, deepest first, measured from `offset`."""

    edges: list[tuple[float, float]]
    offset: float = 0.0

    def at(self, level: int) -> tuple[float, float]:
        low, high = self.edges[-1 - level]
        return low + self.offset, high + self.offset


def _join(first: _Contour, second: _Contour, gap: float) -> tuple[_Contour, float]:
    """Slide `second` up against `first`. Gives their joint contour and how far it slid."""
    shared = range(min(len(first.edges), len(second.edges)))
    shift = gap + max(first.at(level)[1] - second.at(level)[0] for level in shared)
    second.offset += shift
    # Reusing the deeper contour keeps the whole layout linear, however deep the tree.
    joint = max(first, second, key=lambda contour: len(contour.edges))
    for level in shared:
        low, high = first.at(level)[0], second.at(level)[1]
        joint.edges[-1 - level] = (low - joint.offset, high - joint.offset)
    return joint, shift


def _middles(slots: Sequence[Slot], gap: float) -> list[float]:
    children: list[list[int]] = [[] for _slot in slots]
    for box, slot in enumerate(slots):
        if slot.parent is not None:
            children[slot.parent].append(box)
    middles = [0.0] * len(slots)  # from the parent's, until the last loop
    contours: dict[int, _Contour] = {}
    for box in reversed(range(len(slots))):
        contour = _Contour([])
        if children[box]:
            contour = contours.pop(children[box][0])
            for child in children[box][1:]:
                contour, middles[child] = _join(contour, contours.pop(child), gap)
            centre = middles[children[box][-1]] / 2
            contour.offset -= centre
            for child in children[box]:
                middles[child] -= centre
        half = slots[box].breadth / 2
        contour.edges.append((-half - contour.offset, half - contour.offset))
        contours[box] = contour
    for box, slot in enumerate(slots):
        if slot.parent is not None:
            middles[box] += middles[slot.parent]
    return middles


def arrange(slots: Sequence[Slot], gap: float) -> Layout:
    """Neighbours on one level are at least `gap` apart."""
    middles = _middles(slots, gap)
    low = min(middle - slot.breadth / 2 for middle, slot in zip(middles, slots, strict=True))
    high = max(middle + slot.breadth / 2 for middle, slot in zip(middles, slots, strict=True))
    levels: list[int] = []
    for slot in slots:
        levels.append(0 if slot.parent is None else levels[slot.parent] + 1)
    bends, labels, boxes = ([0.0] * (max(levels) + 1) for _part in range(3))
    for middle, slot, level in zip(middles, slots, levels, strict=True):
        boxes[level] = max(boxes[level], slot.length)
        if slot.parent is not None:
            labels[level] = max(labels[level], slot.label_length)
            # A branch that reaches far sideways needs longer to turn.
            reach = abs(middle - middles[slot.parent])
            bends[level] = max(bends[level], min(18 + reach / 12, 70))
    ends = [0.0, *accumulate(map(sum, zip(bends, labels, boxes, strict=True)))]
    places = [
        Place(middle - low, ends[at + 1] - boxes[at], (ends[at], ends[at] + bends[at]))
        for middle, at in zip(middles, levels, strict=True)
    ]
    return Layout(places, high - low, ends[-1])
