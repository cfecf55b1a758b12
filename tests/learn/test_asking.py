import pytest

import encina

WIDE = 2**60


def test_a_forced_threshold_on_wide_integers_stays_as_typed():
    table = {"x": [WIDE, WIDE + 10, WIDE + 1000, WIDE + 1010], "y": list("aabb")}
    tree = encina.grow(table, "y", first=f"x>={WIDE + 11}", prune=False)
    assert tree.predict({"x": [WIDE + 10, WIDE + 11]}).tolist() == ["a", "b"]
    table = {"x": [WIDE, WIDE + 5, None, None], "y": list("aabb")}
    tree = encina.grow(table, "y", first=f"x>{WIDE + 5}", prune=False)
    assert tree.predict(table).tolist() == table["y"]


@pytest.mark.parametrize("first", ["c", "c=c"])
def test_a_forced_question_must_respect_the_smallest_leaf(first):
    table = {"c": list("aaaabbbbc"), "y": list("xxxxyyyyy")}
    with pytest.raises(encina.EncinaError, match="fewer rows on a branch than min_samples_leaf"):
        encina.grow(table, "y", first=first, min_samples_leaf=2)


@pytest.mark.parametrize(
    ("mistake", "cause"),
    [
        ({"first": 0}, "first must be text, not 0"),
        ({"prune": "no"}, "prune must be True or False"),
        ({"class_weight": {"x": "heavy"}}, "Weights must be finite"),
        ({"class_weight": {"x": 0}}, "class of weight zero"),
    ],
    ids=str,
)
def test_a_senseless_option_is_refused(mistake, cause):
    with pytest.raises(encina.EncinaError, match=cause):
        encina.grow({"c": list("aabb"), "y": list("xxyy")}, "y", **mistake)


def test_a_ranking_refuses_the_options_of_a_tree():
    with pytest.raises(encina.EncinaError, match="no option first") as caught:
        encina.rank({"c": list("aabb"), "y": list("xxyy")}, "y", first="c")
    assert [option.name for option in caught.value.options] == ["first"]
