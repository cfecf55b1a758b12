from itertools import combinations

import numpy as np
import pytest

from encina.views.svg.lettering import Style, width, wrap
from encina.views.svg.tidy_tree import Slot, arrange


def random_slots(seed):
    random = np.random.default_rng(seed)
    parents = [None, *(int(random.integers(max(0, box - 6), box)) for box in range(1, 60))]
    return [Slot(parent, *random.uniform(10, 200, 3)) for parent in parents]


@pytest.mark.parametrize("seed", range(20))
def test_boxes_and_their_labels_never_meet(seed):
    slots = random_slots(seed)
    layout = arrange(slots, gap=12)
    areas = [
        (
            place.middle - slot.breadth / 2,
            place.middle + slot.breadth / 2,
            place.start - (0 if slot.parent is None else slot.label_length),
            place.start + slot.length,
        )
        for slot, place in zip(slots, layout.places, strict=True)
    ]
    for a, b in combinations(areas, 2):
        assert a[1] < b[0] or b[1] < a[0] or a[3] < b[2] or b[3] < a[2]
    assert min(area[0] for area in areas) == pytest.approx(0)
    assert max(area[1] for area in areas) == pytest.approx(layout.breadth)
    assert max(area[3] for area in areas) == pytest.approx(layout.length)


@pytest.mark.parametrize("seed", range(5))
def test_children_keep_their_order_around_their_parent(seed):
    slots = random_slots(seed)
    places = arrange(slots, gap=12).places
    for parent in {slot.parent for slot in slots[1:]}:
        middles = [places[box].middle for box, slot in enumerate(slots) if slot.parent == parent]
        assert middles == sorted(middles)
        assert places[parent].middle == pytest.approx((middles[0] + middles[-1]) / 2)


def test_a_subtree_tucks_under_a_shallow_neighbour():
    slots = [Slot(parent, 100, 40, 20) for parent in (None, 0, 0, 2, 2)]
    assert arrange(slots, gap=12).breadth < 3 * 100


@pytest.mark.parametrize(
    "text", ["word " * 40 + "end", "x" * 300, "a_long_name_" * 9, "成績" * 30, "a  b " * 20 + "c"]
)
def test_wrapping_loses_nothing(text):
    paragraph = wrap(text, Style(14))
    assert len(paragraph.lines) > 1
    assert "".join(paragraph.lines).replace(" ", "") == text.replace(" ", "")
    assert paragraph.width < 320


def test_a_comparison_stays_with_its_value():
    limit = width("hours of study >= ", Style(14))
    assert wrap("hours of study >= 12000?", Style(14), limit).lines[-1] == ">= 12000?"


def test_wide_letters_take_an_em_and_accents_nothing():
    assert width("成績", Style(10)) == 20
    assert width("e\u0301", Style(10)) == width("é", Style(10)) == width("e", Style(10))
