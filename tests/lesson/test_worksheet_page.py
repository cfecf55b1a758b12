import re

import pytest
from browser import DESKTOP, PHONE, overlaps, scrolls_sideways
from schoolwork import entropy, gain, groups_of, pupils, sheets_of, usual_sheet

from encina.lesson.html import all_worksheets, page, short_key
from encina.runtime.language import speaking

HOSTILE = ("</script><img src=x onerror=alert(1)>", 'R&D <5% "net" {0}', "a>=b")


@pytest.fixture(scope="module")
def usual():
    with speaking("es"):
        sheet = usual_sheet(exercises=())
        return page(sheet, key=False), page(sheet, key=True)


def answer(cell, text):
    cell.fill(text)
    cell.press("Enter")
    return cell.evaluate("input => input.parentNode.classList.contains('right')")


def pages_of(pdf):
    return len(re.findall(rb"/Type\s*/Page\b", pdf))


def test_cells_accept_commas_and_carried_answers_but_not_near_misses(visit, usual):
    sheet = visit(usual[0])
    cell = sheet.locator("#gain").get_by_label("¿asistencia? Ganancia")
    right = ["0,125", "0.125", " ,125 ", "0,1245", "0,12", "0,124"]
    wrong = ["0,126", "0,123", "0,120", "0,1", "125", "0,125x", "-0,125", "1/0"]
    assert [text for text in wrong + right if answer(cell, text)] == right
    assert "Sin redondear por el camino sale 0,125" in sheet.locator("#progress span").inner_text()
    assert sheet.locator("#progress b").inner_text().startswith("Aciertos: 1 de ")
    share = sheet.get_by_label("aprueba: Proporción p")
    assert [answer(share, text) for text in ("6/10", "60 %", "60", "0,6 %")] == [1, 1, 0, 0]
    assert not answer(sheet.get_by_label("aprueba: Filas"), "6,2")


def test_choices_check_themselves_and_answers_outlive_the_tab_until_they_are_cleared(visit, usual):
    sheet = visit(usual[0])
    sheet.locator("#gain").get_by_role("radio", name="¿asistencia?").check()
    assert sheet.locator(".choice.wrong").count() == 1
    sheet.keyboard.press("ArrowRight")
    answer(sheet.get_by_label("Entropía antes de preguntar"), "0,971")
    sheet.get_by_label("Nombre").fill("Ana")
    sheet.evaluate("sessionStorage.clear()")  # as closing the tab does
    sheet.reload()
    assert (sheet.locator(".right").count(), sheet.locator(".wrong").count()) == (2, 0)
    assert "Si no son tuyas" in sheet.locator("#progress span").inner_text()
    sheet.locator("#clear").click()
    assert sheet.get_by_label("Nombre").input_value() == "Ana"
    sheet.locator("#clear").click()
    sheet.reload()
    assert sheet.locator(".right, :checked").count() == 0
    assert sheet.get_by_label("Nombre").input_value() == ""


def test_the_gains_move_with_a_label_and_with_the_threshold(visit, usual):
    area = visit(usual[0]).locator(".playground")
    watered, sun, labels = "yyyyynnn", [7, 4, 8, 2, 6, 5, 1, 3], list("ssssssdd")
    for acorn, threshold in ((1, 5), (5, 2), (6, 8), (7, 4)):
        area.get_by_role("button").nth(acorn).click()
        labels[acorn] = "d" if labels[acorn] == "s" else "s"
        area.get_by_role("slider").fill(str(threshold))
        gains = (gain(watered, labels), gain(sun, labels, threshold))
        assert area.locator(".meter output").all_inner_texts() == [
            f"{value:z.3f}".replace(".", ",") for value in gains
        ]
        assert area.locator(".meter b").last.inner_text() == f"¿Sol >= {threshold}?"


def test_on_paper_cells_are_blank_unless_the_pupil_asks(visit, usual):
    sheet = visit(usual[0])
    cell = sheet.get_by_label("Entropía antes de preguntar")
    answer(cell, "0,971")
    sheet.emulate_media(media="print")
    assert not cell.is_visible()
    assert cell.locator("..").is_visible()
    assert not sheet.locator("#progress").is_visible()
    sheet.emulate_media(media="screen")
    sheet.get_by_label("Imprimir mis respuestas").check()
    sheet.emulate_media(media="print")
    assert cell.is_visible()
    narrow = sheet.locator("#depth input").first
    answer(narrow, "74,17")
    assert narrow.evaluate("input => input.scrollWidth <= input.clientWidth")


def test_the_usual_sheet_and_key_each_print_on_two_sheets_of_paper(visit, usual):
    assert max(pages_of(visit(text).pdf(prefer_css_page_size=True)) for text in usual) <= 4


def test_fifty_versions_have_their_answers_on_one_page_and_start_on_their_own(visit):
    with speaking("es"):
        sheets = sheets_of(pupils(), versions=2)
        key, to_print = short_key(sheets * 25), [all_worksheets(sheets[:n]) for n in (1, 2)]
    sheet = visit(key, size=(688, 900))  # the width of A4 within its margins
    assert pages_of(sheet.pdf(prefer_css_page_size=True)) == 1
    sheet.emulate_media(media="print")
    assert sheet.evaluate("document.querySelector('table').offsetWidth <= innerWidth")
    one, two = (pages_of(visit(text).pdf(prefer_css_page_size=True)) for text in to_print)
    assert two == 2 * one


def test_without_scripts_the_lesson_is_all_there_and_gives_no_answer(visit, usual):
    text = visit(usual[0], javascript=False).inner_text("main")
    assert all(term in text for term in ("Árbol", "Hoja", "Entropía", "División", "Ganancia"))
    assert "¿Es mejor un árbol más profundo?" in text
    assert "Si la bellota 2 no brotara" in text
    assert not any(value in text for value in ("0,610", "0,125", "0,322"))


def card_by_hand(question, columns, labels, names):
    """What a pupil writes on one card, rounding every step."""
    column, _sign, threshold = question.removesuffix("?").partition(" >= ")
    if threshold:
        groups = groups_of(map(float, columns[column]), labels, float(threshold))
        groups = [groups[True], groups[False]]
    else:
        groups = [group for _name, group in sorted(groups_of(columns[column], labels).items())]
    written, after = [], 0
    for group in groups:
        written += [*map(group.count, names), len(group), round(entropy(group), 3)]
        after += round(len(group) / len(labels) * round(entropy(group), 3), 3)
    return [*written, round(after, 3), round(round(entropy(labels), 3) - after, 3)]


@pytest.mark.parametrize("names", [("fail", "pass"), ("fail", "merit", "pass")])
def test_a_pupil_who_works_from_the_printed_table_is_marked_right(visit, names):
    sheet = visit(page(sheets_of(pupils(labels=names), rows=13)[0], key=False))
    rows = sheet.locator("#rows tr").evaluate_all(
        "rows => rows.map(row => [...row.cells].map(cell => cell.textContent))"
    )
    columns = {name: cells for name, *cells in zip(*rows, strict=True)}
    cards = sheet.locator("#gain .card, #thresholds .card").all()
    written = []
    for card in cards:
        question = card.locator("caption").inner_text()
        written += card_by_hand(question, columns, columns["result"], names)
    sheet.locator("#gain .cell input, #thresholds .cell input").evaluate_all(
        """(cells, written) => cells.forEach((cell, index) => {
          cell.focus();
          cell.value = written[index];
          cell.blur();
        })""",
        written,
    )
    assert len(cards) == 5
    assert sheet.locator(".cell.right").count() == len(written)


@pytest.mark.parametrize("key", [False, True])
def test_hostile_and_long_names_stay_text_and_stay_on_the_page(visit, key):
    table = pupils(labels=("<b>15</b>", "dir\\" + "w" * 40))
    columns = dict(zip(HOSTILE, (table["mark"], table["homework"], table["seat"]), strict=True))
    sheet = visit(page(sheets_of(columns | {"result": table["result"]})[0], key=key), size=PHONE)
    assert sheet.locator("#rows thead th").all_inner_texts()[1:4] == list(HOSTILE)
    assert "<b>15</b>" in sheet.inner_text("#rows")
    assert sheet.locator("img").count() == 0
    assert not scrolls_sideways(sheet)


def test_nothing_overlaps(visit, usual):
    with speaking("es"):
        (three,) = sheets_of(pupils(labels=("suspenso", "aprobado", "sobresaliente")), rows=12)
        (tennis,) = sheets_of("example:tenis", target=None, exercises=("entropy", "gain"))
        others = [page(three, key=False), page(three, key=True), page(tennis, key=False)]
    for text, size in [*((text, PHONE) for text in (*usual, *others)), (others[0], DESKTOP)]:
        sheet = visit(text, size=size)
        assert overlaps(sheet, ".card, #rows, .reference table, .choice, .words, h2") == []
        assert overlaps(sheet, ".cell, b.answer, .card .label, .sums, .option") == []
        assert not scrolls_sideways(sheet)
        assert sheet.evaluate(
            "[...document.querySelectorAll('.scroll')].every(e => e.scrollWidth <= e.clientWidth)"
        )
