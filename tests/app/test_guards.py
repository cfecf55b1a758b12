"""Who may use the app, how much they may send, and what it leaves on disk."""

import os
import subprocess
import sys
import tempfile
from urllib.parse import urlsplit

import pytest
from gradebooks import gradebook
from served import Client
from terminal import refusal

from encina.app.uploads import MOST_BYTES


@pytest.mark.parametrize("path", ["/", "/?token=wrong", "/?token=%C3%B1", "/static/app.js"])
@pytest.mark.parametrize("cookie", [None, "wrong"])
def test_nothing_opens_without_the_token(client, path, cookie):
    name = client.headers["Cookie"].partition("=")[0]
    reply = client.once("GET", path, Cookie=cookie and f"{name}={cookie}")
    assert reply.status == 403
    assert client.token not in reply.text + str(reply.headers)


def test_the_token_becomes_a_cookie_that_no_script_or_other_site_can_use(client):
    reply = client.once("GET", f"/?token={client.token}", Cookie=None)
    assert reply.status == 200
    assert reply.headers["Set-Cookie"].endswith(
        f"={client.token}; Path=/; HttpOnly; SameSite=Strict"
    )
    assert reply.headers["Cache-Control"] == "no-store"
    assert reply.headers["Content-Security-Policy"].startswith("default-src 'none'")


def test_only_its_own_names_are_answered(client):
    port = client.host.partition(":")[2]
    statuses = [
        client.once("GET", "/", Host=host, Origin=None).status
        for host in (f"localhost:{port}", f"other.invalid:{port}", "127.0.0.1:1", "localhost")
    ]
    assert statuses == [200, 403, 403, 403]


@pytest.mark.parametrize("origin", [None, "null", "http://other.invalid", "http://127.0.0.1:1"])
def test_only_its_own_page_can_change_anything(app, client, origin):
    before = len(app.projects.open)
    assert client.once("POST", "/example", "name=tennis", Origin=origin).status == 403
    assert len(app.projects.open) == before


def test_too_large_an_upload_is_refused_before_any_of_it_is_sent(client):
    reply = client.once("POST", "/files", Content_Length=str(MOST_BYTES + 1))
    assert reply.status == 413
    assert "500 MB" in reply.words
    assert "500 MB" in client.get("/").words


def test_an_upload_must_state_its_length(client):
    assert client.once("POST", "/files", Transfer_Encoding="chunked").status == 411


def test_no_path_that_a_request_names_is_read(client, tmp_path):
    path = tmp_path / "kept.csv"
    path.write_text("hidden,result\n1,a\n2,b\n")
    replies = [
        client.upload({str(path): b""}),
        client.post("/cells", cells=str(path)),
        client.post("/example", name=str(path)),
        client.get("/static/../guard.py"),
    ]
    assert not [one.path for one in replies if "hidden" in one.words or "TokenGate" in one.text]
    assert replies[-1].status == 404


def test_pupils_rows_are_not_written_to_disk(client, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("HOME", str(tmp_path))
    # Any temporary file, even one that is at once unlinked, would now fail.
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path / "absent"))
    work = client.upload({"past.csv": gradebook(200, 0)}).work
    client.post(f"{work}/goal", words="yes")
    listed = client.upload({"now.csv": gradebook(30, 1)}, f"{work}/files?about=current&step=list")
    assert "8 of 30" in listed.words
    assert client.get(f"{work}/list/save/xlsx").text.startswith("PK")
    assert [*tmp_path.iterdir()] == []


def test_the_command_prints_its_address_first_and_the_page_can_close_it():
    command = [sys.executable, "-m", "encina", "app", "example:tennis", "--no-browser"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as process:
        try:
            address = process.stdout.readline().strip()
            client = Client(address)
            assert urlsplit(address).hostname == "127.0.0.1"
            assert client.get("/").attributes(r'href="(/work/\d+)"') == ["/work/1"]
            assert client.post("/quit").status == 200
            assert process.wait(60) == 0
        finally:
            process.kill()


def test_a_port_in_use_is_named(app):
    port = urlsplit(app.address).port
    assert f"Port {port} cannot be used" in refusal("app", "--port", port, "--no-browser")


@pytest.mark.skipif(sys.platform != "linux", reason="reads a Linux desktop entry")
def test_the_shortcut_opens_it_without_a_terminal(tmp_path):
    (tmp_path / "Desktop").mkdir()
    environment = {name: value for name, value in os.environ.items() if name != "SUDO_USER"}
    command = [sys.executable, "-m", "encina", "app", "--shortcut", "--lang", "es"]
    subprocess.run(command, env=environment | {"HOME": str(tmp_path)}, check=True)
    entry = (tmp_path / "Desktop" / "Encina.desktop").read_text()
    assert "Terminal=false" in entry
    assert f'Exec="{sys.executable}" -m encina app --lang es' in entry
