"""Listen on loopback, and answer only the browser that holds the token."""

import secrets
import socket
import threading
import webbrowser

import uvicorn
from starlette.applications import Starlette
from starlette.requests import Request
from starlette.responses import Response
from starlette.types import ASGIApp

from encina.app.guard import Guard, TokenGate
from encina.app.jobs import Job
from encina.app.pages import Call, get, page, post
from encina.app.project import Projects
from encina.app.routes import routes
from encina.app.uploads import MOST_BYTES, Upload
from encina.errors import EncinaError, Option
from encina.runtime.language import _

LOOPBACK = "127.0.0.1"


def listen(host: str, port: int) -> socket.socket:
    """Port 0 is any free one."""
    try:
        listener = socket.create_server((host, port))
    except OSError as error:
        message = _("Port {port} cannot be used: {cause}. Choose another with {option}.")
        cause = (error.strerror or "").partition(" (")[0]
        raise EncinaError(message, port=port, cause=cause, option=Option("port")) from error
    # Its connections inherit this. Without it, each page would wait for a delayed acknowledgement.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener


def server_of(app: ASGIApp) -> uvicorn.Server:
    """It logs no requests, whose addresses hold the token and the names of files."""
    config = uvicorn.Config(
        app,
        lifespan="off",
        ws="none",
        log_config=None,
        access_log=False,
        proxy_headers=False,
        server_header=False,
        timeout_graceful_shutdown=2,
    )
    return uvicorn.Server(config)


def open_in_browser(address: str) -> None:
    # Opening some browsers does not return until they close.
    threading.Thread(target=webbrowser.open, args=(address,), daemon=True).start()


class App:
    """`address` opens it. `run` serves until Ctrl-C, `stop` or the page's own button."""

    def __init__(self, port: int = 0, tables: list[str] | str | None = None) -> None:
        self._listener = listen(LOOPBACK, port)
        port, token = self._listener.getsockname()[1], secrets.token_urlsafe(24)
        self.projects, first = Projects(), "/"
        if tables:
            first = f"{self.projects.of_table(Upload('table', tables)).address}/table"
        self.address = f"http://{LOOPBACK}:{port}{first}?token={token}"
        pages = Starlette(
            routes=[
                *routes(self.projects),
                post("/quit", self._quit),
                get("/{rest:path}", missing),
            ],
            exception_handlers={Exception: failed},
        )
        hosts = {f"{name}:{port}" for name in (LOOPBACK, "localhost")}
        # Browsers share a host's cookies among its ports, so each server names its own.
        gate = TokenGate(pages, token, f"encina-{port}")
        self._server = server_of(Guard(gate, hosts.__contains__, MOST_BYTES))

    def run(self, *, warm: bool = True) -> None:
        if warm:
            threading.Thread(target=Job("", "").run, args=(_warm_up,), daemon=True).start()
        self._server.run([self._listener])

    def stop(self) -> None:
        self._server.should_exit = True

    def _quit(self, call: Call) -> Response:
        self.stop()
        return page(call, "stopped.html")


def missing(call: Call) -> Response:
    return page(call, "problem.html", 404, problem=_("There is no such page."))


async def failed(request: Request, _error: Exception) -> Response:
    """The server then logs the error itself."""
    problem = _("Something went wrong inside Encina. Your work is still here.")
    return page(Call(request, b""), "problem.html", 500, problem=problem)


def _warm_up(_job: Job) -> None:
    """Compile or load the kernels while the user picks a file, likeliest target first."""
    from encina.api import grow

    for target in ("resultado", "nota_parcial", "grupo"):
        grow("example:students", target).predict("example:students")
