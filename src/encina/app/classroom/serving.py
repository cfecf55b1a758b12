"""Serve one class: pupils' pages to the network, and the teacher's to this computer alone."""

import socket
from contextlib import suppress
from ipaddress import IPv4Address, ip_address

from starlette.applications import Starlette
from starlette.routing import Mount, Router
from starlette.types import ASGIApp, Receive, Scope, Send

from encina.app.classroom.addresses import reachable_at
from encina.app.classroom.contest import Judge
from encina.app.classroom.pupils import PupilPages
from encina.app.classroom.store import Store
from encina.app.classroom.teacher import HOME, TeacherPages
from encina.app.classroom.throttling import MOST_BYTES, MOST_CONNECTIONS
from encina.app.guard import Guard, TokenGate, refusal
from encina.app.jobs import Job
from encina.app.pages import get, shell_routes
from encina.app.server import LOOPBACK, failed, listen, missing, server_of
from encina.errors import EncinaError
from encina.runtime import notices
from encina.runtime.language import _, speaking

USUAL_PORT = 8400


class ClassServer:
    """`address` opens the teacher's page. `run` serves until Ctrl-C, `stop` or its own button."""

    def __init__(self, store: Store, host: IPv4Address, port: int | None = None) -> None:
        self._store, self._host, self._judge = store, host, Judge(store.content.contest)
        self._listeners = [_listener(host, port if port is not None else store.state.port)]
        self.port = port = self._listeners[0].getsockname()[1]
        if not host.is_unspecified and str(host) != LOOPBACK:
            self._listeners.append(listen(LOOPBACK, port))
        store.change(port=port)
        self.address = f"http://{LOOPBACK}:{port}{HOME}?token={store.state.token}"
        teacher = TeacherPages(
            store, self._judge, self.pupils_addresses, self.stop, public=self.public
        )
        gate = TokenGate(Router(teacher.routes()), store.state.token, f"encina-teacher-{port}")
        pages = Starlette(
            routes=[
                Mount(HOME.rstrip("/"), OnlyHere(gate)),
                *shell_routes(),
                *PupilPages(store, self._judge).routes(),
                get("/{rest:path}", missing),
            ],
            exception_handlers={Exception: failed},
        )
        self._server = server_of(Guard(pages, self._is_ours, MOST_BYTES))
        self._server.config.limit_concurrency = MOST_CONNECTIONS

    @property
    def public(self) -> bool:
        return not self._host.is_loopback

    def pupils_addresses(self) -> list[str]:
        return [f"{address}:{self.port}" for address in reachable_at(self._host)]

    def _is_ours(self, host: str) -> bool:
        """Any numeric address will do: it takes a name for another site to pose as this one."""
        name, _colon, port = host.partition(":")
        with suppress(ValueError):
            return int(port or 80) == self.port and bool(name == "localhost" or IPv4Address(name))
        return False

    def run(self) -> None:
        quiet = Job("", "")
        with speaking(self._store.content.language), notices.heard_by(quiet):
            try:
                quiet.run(self._warm_up)
                self._server.run(self._listeners)
            finally:
                self._store.close()

    def stop(self) -> None:
        self._server.should_exit = True

    def _warm_up(self, _job: Job) -> None:
        """Load the kernels first: while they load, every request would wait."""
        builder = self._judge.builder(None)
        questions = builder.rank()
        for question in questions:
            if question.split.threshold is not None:
                builder.rank(column=question.column)
        builder.split((), questions[0])
        self._judge.entry(self._judge.contest.automatic)


def _listener(host: IPv4Address, port: int | None) -> socket.socket:
    if port is None:
        with suppress(EncinaError):
            return listen(str(host), USUAL_PORT)
    return listen(str(host), port or 0)


class OnlyHere:
    """Refuses every other computer, whatever token it shows."""

    def __init__(self, app: ASGIApp) -> None:
        self.app = app

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope.get("client") and ip_address(scope["client"][0]).is_loopback:
            await self.app(scope, receive, send)
        else:
            message = _("The teacher’s pages open only on the teacher’s computer.")
            await refusal(message, 403)(scope, receive, send)
