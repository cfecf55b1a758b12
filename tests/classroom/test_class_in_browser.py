"""A teacher and three pupils on phones, from joining to the marks, with the server killed twice."""

import math

import openpyxl
import pytest
from browser import PHONE, scrolls_sideways
from class_load import ClassProcess
from playwright.sync_api import expect

HOSTILE = "<img src=x>{0}"


@pytest.fixture
def served(tmp_path):
    served = ClassProcess(tmp_path / "clase.sqlite", "--lang", "es", "--versions", 2)
    yield served
    served.kill()


@pytest.fixture
def device(chromium):
    contexts, errors = [], []

    def new_device(size=PHONE):
        context = chromium.new_context(viewport={"width": size[0], "height": size[1]})
        context.set_default_timeout(60_000)
        context.on("weberror", lambda error: errors.append(error.error))
        context.on("dialog", lambda dialog: dialog.accept())
        contexts.append(context)
        return context.new_page()

    yield new_device
    for context in contexts:
        context.close()
    assert errors == []


def shows(locator, text):
    expect(locator).to_contain_text(text, timeout=60_000)


def type_in(page, label, text):
    cell = page.get_by_label(label, exact=True)
    cell.fill(text)
    cell.press("Enter")


def by_calculator(counts):
    """As the sheet says: log p ÷ log 2, and three decimals at every step."""
    shares = [round(count / sum(counts), 3) for count in counts if count]
    parts = [round(-p * round(math.log10(p) / math.log10(2), 3), 3) + 0.0 for p in shares]
    return shares, parts, round(sum(parts), 3)


def work_the_sheet(page):
    """Every number of the first two exercises, from nothing but what the page prints."""
    rows = page.locator("#rows tr").evaluate_all(
        "rows => rows.map(row => [...row.cells].map(cell => cell.textContent))"
    )
    *columns, (_target, *labels) = zip(*rows, strict=True)
    columns, names = {name: cells for name, *cells in columns}, sorted(set(labels))
    counts = [labels.count(name) for name in names]
    shares, parts, before = by_calculator(counts)
    written = [by_calculator((10 - n, n))[2] for n in (0, 1, 2, 4, 5)]
    written += [*(n for line in zip(counts, shares, parts, strict=True) for n in line), before]
    gains = {}
    for question in page.locator("#gain .card caption").all_inner_texts():
        column, _sign, threshold = question.strip("¿?").replace(",", ".").partition(" >= ")
        cells = columns[column]
        if threshold:
            cells = [float(cell.replace(",", ".")) < float(threshold) for cell in cells]
        after, pairs = 0, list(zip(cells, labels, strict=True))
        for answer in sorted(set(cells)):
            counts = [pairs.count((answer, name)) for name in names]
            written += [*counts, sum(counts), entropy := by_calculator(counts)[2]]
            after += round(sum(counts) / len(labels) * entropy, 3)
        gains[question] = round(before - after, 3)
        written += [round(after, 3), gains[question]]
    for cell, number in zip(page.locator(".cell input").all(), written, strict=True):
        cell.fill(str(number).replace(".", ","))
    page.get_by_role("radio", name=max(gains, key=gains.get)).check()
    page.locator("#gain textarea").fill("Sus grupos son más puros")
    page.locator("#explore .choice").first.get_by_label("4").check()
    page.locator("#explore .choice").last.get_by_label("6").check()


def test_a_whole_class(served, device):
    base = f"http://127.0.0.1:{served.port}"
    teacher = device((1280, 720))
    teacher.goto(served.address)
    projector = teacher.context.new_page()
    projector.goto(f"{base}/teacher/projector")
    assert "token" not in teacher.url
    ana, ben, eva = (device() for _pupil in range(3))
    for pupil, nickname in ((ana, "Ana"), (ben, "Ben"), (eva, HOSTILE)):
        pupil.goto(f"http://{projector.inner_text('#address').removeprefix('http://')}")
        pupil.get_by_label("Código de la clase").fill(projector.inner_text("#code"))
        pupil.get_by_label("Apodo").fill(nickname)
        pupil.get_by_role("button", name="Entrar").click()
        pupil.get_by_role("link", name="Abre tu ficha").click()
        shows(pupil.locator("#progress b"), "Aciertos: 0 de 35")
    shows(projector.locator(".tally"), "3 estudiantes")

    # The worksheet. Ben has the second version.
    work_the_sheet(ben)
    shows(ben.locator("#progress b"), "Aciertos: 35 de 35")
    assert not scrolls_sideways(ben)
    for wrong in ("0,5", "0,6"):
        type_in(eva, "¿asistencia? Ganancia", wrong)
        shows(eva.locator("#progress"), "Todavía no")
    shows(teacher.locator("#stuck"), f"{HOSTILE} 2 · ¿asistencia? Ganancia")
    assert teacher.locator("main img").count() == 0

    # Ana answers while the server is down, and closes her tab before it is back.
    type_in(ana, "¿prácticas? Ganancia", "0,610")
    shows(ana.locator("#progress b"), "Aciertos: 1 de")
    served.kill()
    type_in(ana, "¿asistencia? Ganancia", "0,124")
    shows(ana.locator("#progress"), "Sin conexión")
    ana, closed = ana.context.new_page(), ana
    closed.close()
    served.start()
    ana.goto(f"{base}/sheet")
    shows(ana.locator("#progress b"), "Aciertos: 2 de")
    shows(teacher.locator("tr:has(#pupil-1)"), "2/35")

    # The contest.
    projector.get_by_role("button", name="Empezar el concurso").click()
    for pupil in (ana, ben):
        pupil.get_by_role("link", name="Ha empezado el concurso").click()
        pupil.locator("#split").click()
        shows(pupil.locator("#figures"), "2 hojas")
    ben.locator('[id="box-0"]').click()
    expect(ben.locator("#prune")).to_be_disabled(timeout=60_000)
    ben.locator("#split").click()
    shows(ben.locator("#figures"), "3 hojas")
    served.kill()
    served.start()
    ben.reload()
    shows(ben.locator("#figures"), "3 hojas")
    assert not scrolls_sideways(ben)

    # The reveal, and the marks.
    shows(projector.locator("#live"), "Árboles hasta ahora: 2.")
    projector.get_by_role("button", name="Destapar las filas ocultas").click()
    shows(projector.locator("figure"), "Encina")
    assert projector.locator('[data-part="hidden"]').count() == 2
    assert projector.evaluate("document.documentElement.scrollHeight <= innerHeight")
    ben.get_by_role("link", name="Se han destapado").click()
    with teacher.expect_download() as download:
        teacher.locator("#marks").click()
    with download.value.path().open("rb") as file:
        headings, *rows = openpyxl.load_workbook(file).active.values
    marks = {row[0]: dict(zip(headings, row, strict=True)) for row in rows}
    assert [marks[name]["Aciertos"] for name in ("Ana", "Ben", HOSTILE)] == [2, 35, 0]
    assert [marks[name]["Hojas"] for name in ("Ana", "Ben", HOSTILE)] == [2, 3, None]
    assert marks["Ben"]["2. Con sus palabras"] == "Sus grupos son más puros"
    hidden = f"{marks['Ben']['Filas ocultas, % de aciertos']:.1f}".replace(".", ",")
    shows(ben.locator("#result tr", has_text="El tuyo"), hidden)
    shows(projector.locator("#podium tr", has_text="Ben"), hidden)
