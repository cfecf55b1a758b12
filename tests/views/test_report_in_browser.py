import re

import pictured
import pytest
from browser import DESKTOP, PHONE, overlaps, scrolls_sideways
from pictured import HOSTILE, grown, pupils, tutors_tree

from encina.options import Options
from encina.predict.routing import route
from encina.runtime.language import speaking
from encina.sources import InMemory
from encina.table import read
from encina.views.html.report import ranking_fragment, ranking_page, tree_page
from encina.views.summaries.wording import answer_text, question_text, support_text

A4_TEXT_AREA = (688, 1016)  # in CSS pixels, inside the margins
TREES = {
    "tutor": lambda: tutors_tree(flag="yes", miss_cost=3),
    "numeric": pictured.numeric_tree,
    "wordy": pictured.wordy_tree,
    "multiway": lambda: pictured.multiway_tree(46),
    "letters": lambda: pictured.noisy_tree(2000, classes=26),
}


def box(page, node):
    return page.locator(f'#picture [data-node="{node}"] [data-part="card"]')


@pytest.mark.parametrize("name", TREES)
def test_the_page_fits_a_phone_and_its_summary_one_legible_sheet(visit, name):
    with speaking("es"):
        page = visit(tree_page(TREES[name]()), size=PHONE)
    assert not scrolls_sideways(page)
    assert overlaps(page, "rect[data-part]") == []
    assert overlaps(page, ".charts svg text") == []
    assert pictured.spilt_text(page) == []

    page.emulate_media(media="print")
    page.set_viewport_size(dict(zip(("width", "height"), A4_TEXT_AREA, strict=True)))
    verdict = page.locator(".verdict").bounding_box()
    assert verdict["y"] + verdict["height"] <= A4_TEXT_AREA[1]
    scale = page.locator("#picture svg").evaluate("svg => svg.getScreenCTM().a")
    assert 14 * scale * 72 / 96 >= 6.5  # points
    page.add_style_tag(content="main > :not(#summary) { display: none }")
    assert len(re.findall(rb"/Type /Page\b", page.pdf(prefer_css_page_size=True))) == 1


@pytest.mark.parametrize("size", [DESKTOP, PHONE])
def test_a_node_shows_its_runners_up_and_arithmetic(visit, size):
    model = tutors_tree()
    page = visit(tree_page(model), size=size)
    box(page, 0).click()
    assert 0 < page.locator("#inspected table").bounding_box()["y"] < size[1] - 100
    assert overlaps(page, "#inspector, .selected") == []
    shown = page.inner_text("#inspector")
    assert len(model.diagnostics.competitors[0]) > 1
    for rival in model.diagnostics.competitors[0]:
        assert question_text(rival.split) in shown
    assert f"= {model.diagnostics.competitors[0][0].gain:.3f}" in shown


def test_branches_fold_and_unfold(visit):
    model = tutors_tree(max_depth=3)
    page = visit(tree_page(model))
    child = next(node for node in model.children(0) if model.children(node))
    below = model.children(child)[0]
    box(page, child).click()
    page.click("#fold")
    hidden = {node for node in model.walk() if not box(page, node).is_visible()}
    assert hidden == {node for node in model.walk() if child in dict(model.path(node))}
    page.click("#fold")
    assert box(page, below).is_visible()


# Opens every dashed box, and gives the leaves seen and the gain shown for each question.
UNFOLD_ALL = """() => {
  const leaves = new Set(), gains = {}, opened = new Set();
  const all = (selector) => [...document.querySelectorAll(`#picture ${selector}`)];
  const click = (box) => box.dispatchEvent(new MouseEvent("click", { bubbles: true }));
  (function explore() {
    for (const box of all('[data-kind="leaf"]')) leaves.add(+box.dataset.node);
    for (const box of all('[data-kind="question"]')) {
      click(box);
      gains[box.dataset.node] = document.querySelector("#inspected p").textContent.split(" · ")[1];
    }
    for (const top of all("[data-opens]").map((box) => box.dataset.opens)) {
      if (opened.has(top)) continue;
      opened.add(top);
      click(all(`[data-opens="${top}"]`)[0]);
      explore();
      document.getElementById("go-up").click();
    }
  })();
  return [[...leaves], gains];
}"""


@pytest.mark.parametrize("model", [lambda: pictured.noisy_tree(100), TREES["multiway"]])
def test_every_branch_opens_to_its_leaves_in_the_picture(visit, model):
    model = model()
    page = visit(tree_page(model))
    assert page.locator("#picture [data-opens]").count()
    leaves, gains = page.evaluate(UNFOLD_ALL)
    assert set(leaves) == {node for node in model.walk() if not model.children(node)}
    assert gains == {
        str(node): f"Gain (bits): {model.scored(node).gain:.3f}"
        for node in model.walk()
        if model.children(node)
    }
    assert page.is_hidden("#ascent")


def test_the_picture_stays_readable_beside_a_panel_which_escape_closes(visit):
    page = visit(tree_page(pictured.noisy_tree(100)))
    box(page, 0).click()
    for width in (800, 1024, 1200, 1400):
        page.set_viewport_size({"width": width, "height": 768})
        assert page.locator("#picture text").first.bounding_box()["height"] >= 11
    page.locator('#picture [data-node="1"]').focus()
    page.keyboard.press("Escape")
    assert page.is_hidden("#inspector")


def test_a_double_tap_answers_one_question(visit):
    page = visit(tree_page(pictured.noisy_tree(100)), size=PHONE)
    page.click("#start-walk")
    page.locator("#asking button").first.dblclick(delay=60)
    assert page.locator("#answered li").count() == 1


@pytest.mark.parametrize("size", [DESKTOP, PHONE])
def test_walking_a_case_ends_where_it_is_predicted(visit, size):
    model, case = tutors_tree(), {"first": 9, "absences": 20, "bus": "east"}
    page = visit(tree_page(model), size=size)
    page.click("#start-walk")
    while asked := re.fullmatch(r"(\w+) (>?=) (\w+)\?", page.inner_text("#asking h3")):
        value, sign, named = case[asked[1]], asked[2], asked[3]
        answer = "yes" if (value == named if sign == "=" else value >= int(named)) else "no"
        page.get_by_role("button", name=answer, exact=True).click()
    leaf = int(route(model, read({name: [value] for name, value in case.items()}))[0])
    assert answer_text(model, leaf) in page.inner_text("#asking h3")
    assert support_text(model, leaf) in page.inner_text("#asking p")
    lit = page.eval_on_selector_all("g.lit", "boxes => boxes.map(box => +box.dataset.node)")
    assert lit == [*(node for node, _branch in model.path(leaf)), leaf]
    page.click("#step-back")
    assert page.inner_text("#asking h3") == question_text(model.split(lit[-2]))


def test_everything_works_by_keyboard(visit):
    model = tutors_tree()
    page = visit(tree_page(model))

    def press(*keys):
        for key in keys:
            page.keyboard.press(key)

    press("Tab", "Tab", "Enter")
    assert page.inner_text("#inspected h3") == question_text(model.split(0))
    press("Tab", "Enter")
    assert not box(page, 1).is_visible()
    press("Escape", "Shift+Tab", "Enter", "Tab", "Enter")
    assert page.is_hidden("#inspector")
    assert page.inner_text("#answered") == f"{question_text(model.split(0))} yes"


def test_the_content_is_there_without_javascript(visit):
    page = visit(tree_page(tutors_tree()), javascript=False)
    assert page.is_visible("#picture svg")
    assert page.is_hidden("#start-walk")
    page.locator(".why > summary").first.click()
    assert "Entropy after" in page.inner_text("#outline")
    page.locator("summary.line").first.click()
    assert page.is_hidden('[data-entry="1"]')


@pytest.mark.parametrize("multiway", [False, True])
def test_hostile_names_stay_text(visit, multiway):
    columns, target = pictured.hostile_columns(), HOSTILE[2]
    ranked = InMemory(read(columns)).rank(Options(target=target, multiway=multiway))
    model = grown(columns, target, multiway=multiway, flag=HOSTILE[0])
    fragment = f'<!DOCTYPE html><meta charset="utf-8">{ranking_fragment(ranked)}'
    for html in (fragment, ranking_page(ranked), tree_page(model)):
        page = visit(html)
        assert all(text in page.inner_text("body") for text in (*HOSTILE, "bell\\x07\\u202e"))
        assert page.locator("img").count() == 0
    box(page, 0).click()
    assert HOSTILE[0] in page.inner_text("#inspected h3")
    page.click("#start-walk")
    page.locator("#asking button").first.click()
    assert HOSTILE[0] in page.inner_text("#answered")
    assert page.locator("img").count() == 0


def test_a_ranking_fits_a_phone(visit):
    page = visit(
        ranking_page(InMemory(read(pupils())).rank(Options(target="final<10"))), size=PHONE
    )
    assert page.locator("#thresholds svg").count() == 2
    assert not scrolls_sideways(page)
    assert pictured.spilt_text(page) == []
