"""Write the README's pictures of the app: `python scripts/picture_app.py`. Needs Chromium."""

import io
import sys
from pathlib import Path

from PIL import Image
from playwright.sync_api import sync_playwright

ROOT = Path(__file__).parents[1]
sys.path.insert(0, str(ROOT / "tests"))

import catalogues  # noqa: E402
from browser import NAMES, installed, settle  # noqa: E402
from served import serving  # noqa: E402


def picture(browser, address):
    """The simulated pupils' tree, as the workbench opens on it."""
    page = browser.new_page(viewport={"width": 1280, "height": 800}, device_scale_factor=1.25)
    page.goto(address)
    for control in (".examples button", "nav [href$=build]"):
        page.locator(control).first.click()
        settle(page)
    page.mouse.move(0, 0)
    image = Image.open(io.BytesIO(page.screenshot())).convert("RGB")
    return image.quantize(256, kmeans=20, dither=Image.Dither.NONE)


def main():
    catalogues.compile_catalogue()
    with serving() as app, sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=installed("Chromium", *NAMES))
        for language in ("en", "es"):
            image = picture(browser, f"{app.address}&lang={language}")
            image.save(ROOT / "docs" / "images" / f"app-{language}.png", optimize=True)


if __name__ == "__main__":
    main()
