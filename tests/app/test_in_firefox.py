"""The main path in Firefox as people install it, which Playwright cannot drive."""

import socket

import pytest
from browser import installed
from terminal import record


@pytest.fixture
def firefox(tmp_path):
    program = installed("Firefox", "firefox-esr", "firefox")
    from marionette_driver.marionette import Marionette

    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    browser = Marionette(bin=program, port=port, headless=True, gecko_log=str(tmp_path / "log"))
    try:
        browser.start_session()
        browser.timeout.implicit = 120
        yield browser
    finally:
        browser.cleanup()


def test_a_gradebook_gives_the_list_and_its_tree_can_be_edited(firefox, app, school, tmp_path):
    def find(selector):
        return firefox.find_element("css selector", f"html:not(.busy) {selector}")

    firefox.navigate(app.address)
    find("[data-upload]").send_keys(str(tmp_path / "past.csv"))
    find("#next[href$=goal]").click()
    find("#goal [data-upload]").send_keys(str(tmp_path / "january.csv"))
    find("main:has(.given) .question button").click()
    find("main:has(#words) #next").click()
    find("#next[href$=list]").click()
    school.grow("-o", "tree.json")
    [first] = record("predict", "tree.json", "january.csv", "--top", 1)
    assert find(".risk-list tbody a").text == first["Alumno"]
    find("nav [href$=build]").click()
    find("#clear").click()
    find("main:has(#clear:disabled) #split").click()
    assert find("main:has(#clear:enabled) #figures b").text == "2 leaves"
