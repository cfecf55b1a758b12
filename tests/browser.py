"""Real Chromium for the tests of pages, through the `visit` fixture."""

import os
import shutil
from pathlib import Path

import pytest

DESKTOP = (1200, 900)
PHONE = (360, 740)
NAMES = ("chromium", "chromium-browser", "google-chrome", "chrome")
AXE = Path(__file__).parents[1] / "node_modules" / "axe-core" / "axe.min.js"


def installed(what, *names):
    """The first of these programs or files. Without any, a test is skipped, or fails in CI."""
    for name in names:
        if found := shutil.which(name) or (Path(name).is_file() and name):
            return found
    end = pytest.fail if os.environ.get("CI") == "true" else pytest.skip
    return end(f"{what} is missing: install it to test the pages in a browser")


@pytest.fixture(scope="module")
def chromium():
    program = installed("Chromium", *NAMES)
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=program)
        yield browser
        browser.close()


@pytest.fixture
def visit(chromium, tmp_path):
    """`visit(html)` opens that text as a file and gives its Playwright page.

    The test then fails if any page logged an error, opened a dialog or asked for another file.
    """
    pages, faults = [], []

    def open_page(html, size=DESKTOP, javascript=True):
        path = tmp_path / f"page-{len(pages)}.html"
        path.write_text(html, encoding="utf-8")
        page = chromium.new_page(
            viewport={"width": size[0], "height": size[1]},
            java_script_enabled=javascript,
            offline=True,
        )
        pages.append(page)
        watch(page, path.as_uri(), faults)
        page.goto(path.as_uri())
        return page

    yield open_page
    for page in pages:
        page.close()
    assert faults == []


def watch(page, address, faults):
    """Note each error, dialog, or request that does not start with `address`."""

    def logged(message):
        if message.type in ("error", "warning"):
            faults.append(f"console: {message.text}")

    def requested(request):
        if not request.url.startswith(address):
            faults.append(f"request: {request.url}")

    def interrupted(dialog):
        faults.append(f"dialog: {dialog.message}")
        dialog.dismiss()

    page.set_default_timeout(10_000)
    page.on("console", logged)
    page.on("request", requested)
    page.on("dialog", interrupted)
    page.on("pageerror", lambda error: faults.append(f"script: {error}"))


def settle(page):
    """Wait until the app has answered, and any long work has ended."""
    page.wait_for_selector("html:not(.busy):not(:has([data-ask-again]))", timeout=300_000)


def barriers(page):
    """What axe-core finds serious or critical."""
    if not page.evaluate("'axe' in window"):
        page.evaluate(Path(installed("axe-core (npm install)", AXE)).read_text(encoding="utf-8"))
    found = page.evaluate("axe.run({resultTypes: ['violations'], preload: false})")["violations"]
    grave = (one for one in found if one["impact"] in ("serious", "critical"))
    return [(one["id"], node["html"][:200]) for one in grave for node in one["nodes"]]


def scrolls_sideways(page):
    return page.evaluate("document.documentElement.scrollWidth > window.innerWidth")


def overlaps(page, selector):
    """The pairs of visible elements matching `selector` that cover one another, as their texts."""
    return page.eval_on_selector_all(
        selector,
        """elements => {
          const boxes = elements.map(element => [element, element.getBoundingClientRect()]);
          const meet = (a, b) =>
            Math.min(a.right, b.right) - Math.max(a.left, b.left) > 0.5 &&
            Math.min(a.bottom, b.bottom) - Math.max(a.top, b.top) > 0.5;
          const name = element => (element.textContent || element.parentNode.textContent).trim();
          return boxes.flatMap(([first, a], index) => boxes.slice(index + 1)
            .filter(([, b]) => meet(a, b)).map(([second]) => [name(first), name(second)]));
        }""",
    )
