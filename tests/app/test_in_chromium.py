"""The app as people use it: a real browser on a real server."""

import math
import re
from pathlib import Path

import pytest
from browser import barriers, scrolls_sideways, settle, watch
from gradebooks import gradebook
from served import serving
from terminal import output, record

import encina

TABLET = (820, 1100)
_DROP = """files => {
  const dataTransfer = new DataTransfer();
  for (const [name, text] of files) dataTransfer.items.add(new File([text], name));
  document.documentElement.classList.add("busy");
  document.body.dispatchEvent(new DragEvent("drop", {dataTransfer, bubbles: true}));
}"""


class Visitor:
    def __init__(self, page):
        self.page, self.clicks = page, 0

    def settle(self):
        settle(self.page)

    def click(self, selector):
        self.page.locator(selector).first.click()
        self.clicks += 1
        self.settle()

    def press(self, key):
        self.page.keyboard.press(key)
        self.settle()

    def drop(self, name, content=None):
        self.page.evaluate(_DROP, [[name, (content or Path(name).read_bytes()).decode()]])
        self.settle()

    def text(self, selector):
        return " ".join(self.page.inner_text(selector).split())

    def texts(self, selector):
        return self.page.locator(selector).all_inner_texts()

    def download(self, words):
        self.click("#save summary")
        with self.page.expect_download() as started:
            self.page.click(f"#save >> text={words}")
        started.value.save_as(name := started.value.suggested_filename)
        return name

    def reach_the_tree(self):
        """With January's file given at the goal."""
        self.drop("past.csv")
        self.click("#next")
        self.drop("january.csv")
        self.click(".question button")
        self.click("#next")


@pytest.fixture
def arrive(chromium, app):
    """The test fails if a page logs an error, opens a dialog or asks anything of another host."""
    pages, faults = [], []

    def open_app(language="en", size=(1366, 800), **manner):
        page = chromium.new_page(viewport={"width": size[0], "height": size[1]}, **manner)
        pages.append(page)
        watch(page, re.match("http://[^/]*/", app.address)[0], faults)
        page.goto(f"{app.address}&lang={language}")
        return Visitor(page)

    yield open_app
    for page in pages:
        page.close()
    assert faults == []


def test_from_a_dropped_gradebook_to_the_printed_list_and_the_years_review(arrive, school):
    tutor = arrive()
    page = tutor.page
    page.evaluate("addEventListener('beforeprint', () => { window.printed = true })")
    tutor.drop("past.csv")
    tutor.click("text=Yes, continue")
    tutor.click("text=Count as fails")
    tutor.click("text=Grow the tree")
    tutor.click("text=Get the list")
    tutor.drop("january.csv")
    tutor.click("text=Grow it again with what is known")
    tutor.click("button:has-text('Print')")
    page.wait_for_function("() => window.printed")
    assert tutor.clicks <= 8

    grown = " ".join(school.grow("-o", "tree.json").split())
    listed = record("predict", "tree.json", "january.csv", "--top", 8)
    page.emulate_media(media="print")
    assert tutor.texts(".risk-list tbody a") == [row["Alumno"] for row in listed]
    assert [cell.strip() for cell in tutor.texts(".risk-list .figure")] == [
        f"{row['probability']:.0%}" for row in listed
    ]
    assert page.locator("button:visible, nav:visible, input:visible").count() == 0
    page.emulate_media(media="screen")
    saved = tutor.download("The list, with a page for each")

    tutor.click(".risk-list tbody a")
    assert tutor.text("h1") == listed[0]["Alumno"]
    assert listed[0]["Alumno"] not in page.title()
    page.get_by_label("1ª Ev").fill("9,5")
    tutor.press("Enter")
    aula, absences = listed[0]["Aula"], listed[0]["Faltas"]
    Path("changed.csv").write_text(f"Aula,Faltas,1ª Ev\n{aula},{absences},9.5", encoding="utf-8")
    chance = record("predict", "tree.json", "changed.csv")[0]["probability"]
    assert tutor.text("#outcome .risk-figure strong") == f"{chance:.0%}"
    assert f"The real values give {listed[0]['probability']:.0%}" in tutor.text("#outcome")
    tutor.click("#following")
    assert tutor.text("h1") == listed[1]["Alumno"]

    tutor.click("nav >> text=Tree")
    assert [line for line in tutor.texts("#score p") if line not in grown] == []
    tutor.click("#why")
    goal = ("-t", "Final<5", "--words", "yes", "--ignore", "Sexo,2ª Ev")
    ranked = encina.rank("past.csv", "Final<5", words="yes", ignore=goal[-1].split(","))
    gains = [f"{question.gain:.3f}" for question in ranked]
    assert tutor.texts(".rivals li > :last-child") == gains
    assert all(gain in output("rank", "past.csv", *goal) for gain in gains)

    tutor.click("nav >> text=Review")
    tutor.drop("june.csv")
    told = " ".join(output("evaluate", "tree.json", "june.csv", "--list", saved).split())
    lines = tutor.texts(".review section p")
    assert lines
    assert [line for line in lines if line not in told] == []


def entropy(*counts):
    return -sum(count * math.log2(count / sum(counts)) for count in counts if count) / sum(counts)


def shown_gain(visitor):
    """The gain on the page, checked against the counts beside it."""
    counts = [[*map(int, re.findall(r"\d+", text))] for text in visitor.texts(".groups li")]
    failing, rows = map(sum, zip(*counts, strict=True))
    after = sum(total * entropy(some, total - some) for some, total in counts) / rows
    gain = visitor.text("#gain")
    assert float(gain) == pytest.approx(entropy(failing, rows - failing) - after, abs=0.0011)
    return gain


def test_building_by_hand(arrive, school):
    teacher = arrive()
    page = teacher.page
    teacher.reach_the_tree()
    teacher.click("text=Edit by hand")
    automatic = teacher.texts("#figures b")[-1]
    teacher.click("#clear")
    assert teacher.texts("#figures b")[0] == "1 leaf"

    best, question = shown_gain(teacher), teacher.text("#asked")
    area = page.locator(".histogram svg").bounding_box()
    page.mouse.move(area["x"] + area["width"] * 0.7, area["y"] + 100)
    page.mouse.down()
    page.mouse.move(area["x"] + area["width"] * 0.75, area["y"] + 100, steps=3)
    page.mouse.up()
    teacher.settle()
    assert float(shown_gain(teacher)) < float(best)
    assert (dragged := teacher.text("#asked")) != question
    for key in ("ArrowLeft", "ArrowRight"):
        page.focus("#cut")
        teacher.press(key)
        assert (teacher.text("#asked") == dragged) == (key == "ArrowRight")
    teacher.click("#split")
    assert dragged in page.text_content("#box-root")
    assert teacher.text("#split") == "Already asked here"

    teacher.click("[id='box-0']")
    teacher.click(".ranked a:has-text('Aula')")
    before = shown_gain(teacher)
    teacher.click(".bins fieldset:has(.chip + .chip) .chip")
    assert shown_gain(teacher) != before
    teacher.click("#split")
    teacher.click("#rows")
    assert teacher.texts(".sheet th")[:2] == ["Alumno", "Sexo"]
    built = teacher.texts("#figures b")
    assert (built[0], built[-1]) == ("3 leaves", automatic)

    teacher.click("#prune")
    assert teacher.texts("#figures b")[0] == "2 leaves"
    teacher.click("#grow")
    page.locator("#depth").fill("8")
    teacher.settle()
    _size, seen, unseen, _automatic = teacher.texts("#figures b")
    assert int(seen[:-1]) > int(unseen[:-1])
    for key in ("Control+z",) * 4 + ("Control+y",):
        teacher.press(key)
    page.reload()
    assert teacher.texts("#figures b") == built

    exec(page.text_content("#script"), names := {})
    assert f"{names['tree'].unseen.accuracy:.0%}" == built[2] != automatic
    teacher.click("text=Use this tree")
    assert str(encina.load(teacher.download("The tree, to open later"))) == str(names["tree"])
    page.go_back()
    page.wait_for_selector("#figures")
    assert teacher.texts("#figures b") == built


def screens(visitor):
    """Go through them all, from the start."""
    yield "start"
    visitor.drop("past.csv")
    yield "table"
    visitor.click("#next")
    visitor.click("#settings summary")
    yield "goal"
    visitor.click(".question button")
    visitor.click("#next")
    visitor.page.evaluate("for (const one of document.querySelectorAll('.more')) one.open = true")
    yield "tree"
    visitor.click("#box-root")
    yield "box"
    visitor.click("nav [href$=build]")
    yield "threshold"
    visitor.click(".ranked a:has-text('Aula')")
    visitor.click("#rows")
    yield "categories"
    visitor.click("nav [href$=list]")
    visitor.drop("june.csv")
    yield "list"
    visitor.click(".risk-list tbody a")
    yield "row"
    visitor.click("nav [href$=review]")
    visitor.drop("june.csv")
    yield "review"


@pytest.mark.parametrize(
    "manner",
    [{}, {"language": "es", "size": TABLET, "color_scheme": "dark", "has_touch": True}],
    ids=["english-light-desktop", "spanish-dark-tablet"],
)
def test_every_screen_fits_and_has_no_serious_barrier(arrive, school, manner):
    visitor, found = arrive(**manner), {}
    for screen in screens(visitor):
        found[screen] = barriers(visitor.page) + ["too wide"] * scrolls_sideways(visitor.page)
    assert {screen: faults for screen, faults in found.items() if faults} == {}


def test_users_text_stays_text(arrive, school):
    markup = "<img src=x onerror=alert(1)></script>{{7*7}}'&amp"
    for name, rows in (("past.csv", 240), ("june.csv", 30)):
        text = gradebook(rows, 0).decode().replace("\n", f"\n{markup}")
        for word in ("Aula", "sur", "2ª Ev", "Final"):
            text = text.replace(word, f"{word} {markup.replace('=', ' ') * (word == 'Final')}")
            text = text.replace(f"{word} ;", f"{word} {markup};")
        Path(name).write_text(text, encoding="utf-8")
    visitor = arrive()
    for screen in screens(visitor):
        assert visitor.page.locator("main img, main script").count() == 0, screen
        assert screen == "start" or "{{7*7}}" in visitor.page.text_content("main"), screen
    visitor.drop("<i>x.csv", b"\0")
    assert "<i>x.csv" in visitor.text("main")


def test_a_box_is_chosen_by_keyboard_stays_readable_and_escape_closes_it(arrive, school):
    visitor = arrive(size=(1024, 768))
    visitor.reach_the_tree()
    for _step in range(12):
        if visitor.page.evaluate("document.activeElement.id") == "box-root":
            break
        visitor.press("Tab")
    visitor.press("Enter")
    assert "Before asking: 240 rows" in visitor.text("#panel")
    heights = "texts => texts.map(text => text.getBoundingClientRect().height)"
    assert min(visitor.page.eval_on_selector_all("#canvas text", heights)) >= 11
    visitor.press("Escape")
    assert "How well does it do?" in visitor.text("#panel")


def test_a_stopped_server_is_told_plainly(chromium):
    page = chromium.new_page()
    with serving() as app:
        page.goto(app.address)
        page.wait_for_url(lambda address: "token" not in address)
    page.click(".examples button")
    page.wait_for_selector("text=Encina has been closed")
    page.close()
