import threading
from contextlib import contextmanager
from ipaddress import IPv4Address

import pytest
from class_load import HOST, Visitor

from encina.app.classroom.content import content_for
from encina.app.classroom.serving import ClassServer
from encina.app.classroom.store import Store
from encina.lesson.plan import SheetPlan
from encina.options import Options
from encina.runtime.language import speaking
from encina.table import read


@pytest.fixture(scope="session")
def content():
    with speaking("en"):
        return content_for(read("example:lesson"), Options(), SheetPlan(versions=2))


@pytest.fixture
def store(content, tmp_path):
    store = Store.create(tmp_path / "class.sqlite", content)
    yield store
    store.close()


@contextmanager
def _running(server):
    thread = threading.Thread(target=server.run)
    thread.start()
    try:
        yield server
    finally:
        server.stop()
        thread.join()


@pytest.fixture
def running():
    """`with running(server)` serves on a thread."""
    return _running


@pytest.fixture
def teacher(store):
    with _running(ClassServer(store, IPv4Address(HOST), 0)) as server:
        visitor = Visitor(server.port)
        visitor.ask(f"/teacher/?token={store.state.token}")
        yield visitor


@pytest.fixture
def join(teacher, store):
    def pupil(nickname):
        visitor = Visitor(teacher.port)
        assert visitor.ask("/", {"code": store.state.code, "nickname": nickname}).status == 200
        visitor.checker = visitor.attribute("/sheet", "data-server")
        return visitor

    return pupil
