"""The command, the teacher's guides that use it, and the app's way to it."""

import io
import re
import time
import zipfile
from pathlib import Path
from urllib.parse import urlsplit
from urllib.request import ProxyHandler, Request, build_opener

import polars as pl
import pytest
from class_load import Visitor
from click.testing import CliRunner
from guides import follow, missing_controls
from schoolwork import pupils

from encina.app.classroom import serving
from encina.app.classroom.store import Store
from encina.app.server import App
from encina.cli import main

HERE = ("--host", "127.0.0.1", "--no-browser", "--port", "0")


@pytest.fixture(autouse=True)
def stops_at_once(tmp_path, monkeypatch):
    def run(server):
        for opened in (*server._listeners, server._store):
            opened.close()

    monkeypatch.setattr(serving.ClassServer, "run", run)
    monkeypatch.chdir(tmp_path)


def encina(*arguments):
    return CliRunner().invoke(main, [*arguments, *(HERE if arguments[0] == "classroom" else ())])


def test_the_same_command_carries_on_and_another_leaves_the_class_be():
    command = ("classroom", "example:tennis", "--versions", "1")
    first = encina(*command)
    assert re.fullmatch(r"http://127\.0\.0\.1:\d+/teacher/\?token=\S+\n", first.stdout)
    Store(Path("class-tennis.sqlite")).admit("Ana")
    assert "Carrying on, with 1 pupil." in encina(*command).stderr
    assert "Change --output." in encina(*command, "--criterion", "gini").stderr
    assert "Carrying on, with 1 pupil." in encina("classroom", "class-tennis.sqlite").stderr
    assert "There is no class" in encina("classroom", "class-tenis.sqlite").stderr
    Path("class-tennis.sqlite").rename("4A")
    assert "Carrying on, with 1 pupil." in encina("classroom", "4A").stderr


def test_it_says_when_it_listens_beyond_this_computer(store, monkeypatch):
    (host,) = (one for one in main.get_command(None, "classroom").params if one.name == "host")
    assert host.default == "0.0.0.0"
    assert "Only this computer can join." in encina("classroom", str(store.path)).stderr
    monkeypatch.setattr(serving.ClassServer, "public", True)
    assert "listening beyond this computer" in encina("classroom", str(store.path)).stderr


@pytest.mark.parametrize(("name", "language"), [("teachers.md", "en"), ("es/docentes.md", "es")])
def test_the_teachers_guide(name, language):
    def run(*arguments):
        result = encina(*arguments, "--lang", language)
        assert result.exit_code == 0, result.output
        return result.output

    follow(name, run)
    assert not missing_controls(name, language)


def test_the_app_makes_worksheets_and_starts_a_class(running, tmp_path, monkeypatch):
    for name in ("HOME", "USERPROFILE"):
        monkeypatch.setenv(name, str(tmp_path))
    table = pupils(60) | {"name": [f"Pupil {row}" for row in range(60)]}
    pl.DataFrame(table).write_csv("marks.csv")

    def settled(path, form=None):
        text = visitor.ask(path, form).text
        for _wait in range(1200):
            if "data-ask-again" not in text:
                return text
            time.sleep(0.1)
            text = visitor.ask("/work/1/teach").text
        raise TimeoutError

    with running(App(0, "marks.csv")) as app:
        port = urlsplit(app.address).port
        visitor = Visitor(port)
        settled(f"/work/1/teach?{urlsplit(app.address).query}")
        form = {"exercise": "gain", "criterion": "gini", "versions": 2, "reach": "here"}
        assert "singles out nobody" in settled("/work/1/teach?step=teach", form | {"sheets": 1})
        request = Request(
            f"http://127.0.0.1:{port}/work/1/worksheets?{urlsplit(app.address).query}"
        )
        archive = zipfile.ZipFile(io.BytesIO(build_opener(ProxyHandler({})).open(request).read()))
        assert len(archive.namelist()) == 7
        assert "Gini impurity" in archive.read("worksheet-2.html").decode()
        assert "Name the class" in settled("/work/1/teach?step=teach", form | {"name": "../x"})
        page = settled("/work/1/teach?step=teach", form | {"name": "Group A"})
        address = urlsplit(re.search(r'href="(http://127[^"]+)"', page)[1])
        teacher = Visitor(address.port)
        assert "Only this computer can join." in teacher.ask(f"/teacher/?{address.query}").text
        assert "The class has stopped" in teacher.ask("/teacher/stop", {}).text
    assert [path.name for path in (tmp_path / "Encina").iterdir()] == ["Group A.sqlite"]
