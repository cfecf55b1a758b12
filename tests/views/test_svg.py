from xml.etree import ElementTree

import pictured
import pytest
from browser import overlaps
from pictured import textbook, tutors_tree

from encina.predict.routing import route
from encina.runtime.language import speaking
from encina.table import read
from encina.views.svg.palette import MAIN, PALE, WARNING
from encina.views.svg.picture import tree_svg

SVG = "{http://www.w3.org/2000/svg}"
SHAPES = {
    "tutor": tutors_tree,
    "numeric": pictured.numeric_tree,
    "wordy": pictured.wordy_tree,
    "multiway": lambda: pictured.multiway_tree(46),
    "crowded": lambda: pictured.multiway_tree(200),
    "letters": lambda: pictured.noisy_tree(30, classes=26),
    "huge": lambda: pictured.noisy_tree(2000, classes=26),
    "chain": pictured.chain_tree,
    "stump": lambda: textbook({"x": [1], "y": ["a"]}),
}


def parsed(model, lit=None):
    return ElementTree.fromstring(tree_svg(model, lit))


def lines(element):
    return [text.text for text in element.iter(f"{SVG}text")]


def boxes(picture, kind=None):
    return {
        int(group.get("data-node")): group
        for group in picture.iterfind(".//*[@data-node]")
        if kind in (None, group.get("data-kind"))
    }


def test_questions_branches_and_leaves_are_in_words():
    model = textbook({"x": [1] * 5 + [9] * 3, "y": list("aaaabbbb")})
    assert [lines(box) for box in boxes(parsed(model)).values()] == [
        ["x >= 5?", "8 rows"],
        ["yes", "b", "chance 100%", "right in 3 of 3"],
        ["no", "a", "chance 80%", "right in 4 of 5"],
    ]


def test_spanish_has_its_marks():
    model = textbook({"x": [1.2, 1.2, 1.8, 1.8], "y": list("aabb")})
    with speaking("es"):
        assert {"¿x >= 1,5?", "sí", "acierta en 2 de 2"} <= set(lines(parsed(model)))


def test_branch_width_follows_rows():
    model = tutors_tree()
    widths = {
        model.rows(int(path.get("data-branch"))): float(path.get("stroke-width"))
        for path in parsed(model).iter(f"{SVG}path")
    }
    by_rows = [widths[rows] for rows in sorted(widths)]
    assert by_rows == sorted(by_rows)
    assert by_rows[-1] > 1.5 * by_rows[0]


def test_awkward_names_show_exactly():
    shown = lines(parsed(pictured.awkward_tree()))
    assert set(pictured.AWKWARD_CLASSES) <= set(shown)
    assert f"{pictured.AWKWARD_COLUMN} >= 3?" in " ".join(shown)


def test_control_characters_leave_the_file_valid():
    model = textbook({"a\x00\n\x1b": [1, 9], "y": ["\ufffe", "b"]})
    assert "a\\x00\\n\\x1b >= 5?" in lines(parsed(model))


def test_leaves_name_the_class_that_is_predicted():
    columns = {"x": [1, 2, 8, 9], "y": ["yes", "yes", "no", "no"]}
    model = textbook(columns)
    leaves = boxes(parsed(model), "leaf")
    assert [lines(leaves[leaf])[1] for leaf in route(model, read(columns))] == columns["y"]


def test_each_leaf_gives_the_chance_of_the_flagged_class_by_its_label():
    columns = {"x": [1] * 4 + [9] * 5, "mark": [2, 2, 2, 8, 2, 8, 8, 8, 8]}
    model = textbook(columns, target="mark<5", labels=("low", "ok"))
    assert [lines(box)[1:] for box in boxes(parsed(model), "leaf").values()] == [
        ["ok", "chance of low: 20%", "right in 4 of 5"],
        ["▲ low", "chance of low: 75%", "right in 3 of 4"],
    ]


def test_any_tree_can_be_drawn_whole():
    assert len(boxes(parsed(pictured.noisy_tree(64)), "leaf")) == 64
    large = ElementTree.fromstring(tree_svg(pictured.noisy_tree(100), whole=True))
    assert len(boxes(large, "leaf")) == 100


def test_only_what_the_user_looks_for_has_the_warning_colour_and_sign():
    assert WARNING.solid not in tree_svg(textbook({"x": [1, 2, 3, 9], "y": list("aaab")}))
    model = tutors_tree()
    for leaf, box in boxes(parsed(model), "leaf").items():
        flagged = model.answers[leaf] == model.target.flag
        assert (box.find(".//*[@data-part='box']").get("fill") == WARNING.wash) == flagged
        assert lines(box)[1].startswith("▲") == flagged


@pytest.mark.parametrize("dark", [MAIN, WARNING])
def test_two_classes_differ_in_grey(dark):
    def luminance(colour):
        channels = [(value / 255) ** 2.2 for value in bytes.fromhex(colour.solid[1:])]
        return 0.2126 * channels[0] + 0.7152 * channels[1] + 0.0722 * channels[2]

    assert (luminance(PALE) + 0.05) / (luminance(dark) + 0.05) >= 3


def test_numeric_leaves_show_mean_and_spread():
    model = textbook({"x": [1, 1, 9, 9], "y": [1.0, 3.0, 10.0, 20.0]}, task="regression")
    assert [lines(box)[1:] for box in boxes(parsed(model), "leaf").values()] == [
        ["15", "± 5 · 2 rows"],
        ["2", "± 1 · 2 rows"],
    ]


@pytest.mark.parametrize("shape", ["huge", "chain"])
def test_a_large_tree_folds_to_a_screen_and_accounts_for_every_leaf(shape):
    model = SHAPES[shape]()
    picture = parsed(model)
    assert model.n_leaves >= 2000
    assert float(picture.get("width")) <= 1330
    assert float(picture.get("height")) <= 1200
    folded = [int(lines(box)[-1].split()[1]) for box in boxes(picture, "folded").values()]
    assert sum(folded) + len(boxes(picture, "leaf")) == model.n_leaves


def test_many_branches_are_all_drawn_and_too_many_are_counted():
    assert len(boxes(parsed(SHAPES["multiway"]()), "leaf")) == 46
    crowded = parsed(SHAPES["crowded"]())
    assert f"{200 - len(boxes(crowded, 'leaf'))} more branches" in lines(crowded)


@pytest.mark.parametrize("shape", ["tutor", "huge", "crowded"])
def test_a_lit_path_reaches_its_leaf_through_folds(shape):
    model = SHAPES[shape]()
    leaf = len(model.nodes) - 1
    bright = {
        node for node, box in boxes(parsed(model, leaf)).items() if box.find("*[@opacity]") is None
    }
    assert bright == {leaf, *(node for node, _branch in model.path(leaf))}


def test_pictures_can_share_a_page():
    for element in parsed(tutors_tree()).iter():
        assert element.tag != f"{SVG}style"
        assert not {"id", "class"} & set(element.attrib)


@pytest.mark.parametrize("font", ["Helvetica, Arial", "'DejaVu Sans', Verdana", "monospace"])
def test_nothing_overlaps_or_spills_in_any_font(visit, font):
    pictures = "".join(f"<div>{tree_svg(shape())}</div>" for shape in SHAPES.values())
    style = f"<style>svg text {{ font-family: {font} }}</style>"
    page = visit(f'<!DOCTYPE html><meta charset="utf-8">{style}{pictures}', size=(2500, 900))
    assert page.locator("svg").count() == len(SHAPES)
    assert overlaps(page, "rect[data-part]") == []
    assert pictured.spilt_text(page) == []
