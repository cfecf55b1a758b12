from types import SimpleNamespace

import pytest
from gradebooks import gradebook
from served import Client, serving
from terminal import output


@pytest.fixture(scope="module")
def app():
    with serving() as running:
        yield running


@pytest.fixture
def client(app):
    return Client(app.address)


@pytest.fixture
def school(tmp_path, monkeypatch):
    """A tutor's files, in the working folder, and the command that learns from them in January."""
    monkeypatch.chdir(tmp_path)
    files = {
        "past.csv": gradebook(240, 0),
        "january.csv": gradebook(30, 1, filled=False),
        "june.csv": gradebook(30, 1),
    }
    for name, content in files.items():
        (tmp_path / name).write_bytes(content)

    def grow(*more):
        goal = ("-t", "Final<5", "--labels", "fails,passes", "--words", "yes")
        return output("grow", "past.csv", *goal, "--ignore", "Sexo,2ª Ev", *more)

    return SimpleNamespace(files=files, grow=grow)
