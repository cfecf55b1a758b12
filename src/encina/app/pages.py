"""From a request to a page: the language, the form, the shell and its files."""

from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from urllib.parse import parse_qsl, quote, urlencode

from starlette.concurrency import run_in_threadpool
from starlette.datastructures import ImmutableMultiDict, QueryParams
from starlette.requests import ClientDisconnect, Request
from starlette.responses import HTMLResponse, RedirectResponse, Response
from starlette.routing import BaseRoute, Mount, Route
from starlette.staticfiles import StaticFiles

from encina.app import controls
from encina.errors import EncinaError, options_worded_by
from encina.runtime import language, notices
from encina.runtime.language import _
from encina.views.html.templating import render

STATIC = Path(__file__).parent / "static"
_LANGUAGE_COOKIE = "encina-language"
_MOST_FIELDS = 50_000


@dataclass(frozen=True)
class Call:
    """A request, with its body in memory."""

    request: Request
    body: bytes

    @property
    def query(self) -> QueryParams:
        return self.request.query_params

    @cached_property
    def fields(self) -> ImmutableMultiDict[str, str]:
        """A posted form's fields, or else the query's."""
        if self.request.method != "POST":
            return self.query
        text = self.body.decode(errors="replace")
        if text.count("&") > _MOST_FIELDS:
            raise unusable()
        return ImmutableMultiDict(parse_qsl(text, keep_blank_values=True))

    @property
    def window(self) -> tuple[int, int]:
        """The browser's width and height, as its page last told them."""
        width, _by, height = self.request.cookies.get("encina-window", "").partition("x")
        return min(count_in(width, 1366), 1536), min(count_in(height, 800), 1200)

    def number(self, name: str, default: int = 0) -> int:
        return count_in(self.fields.get(name, ""), default)


def count_in(text: str, default: int = 0) -> int:
    return int(text) if text.isdecimal() and len(text) < 16 else default


def unusable() -> EncinaError:
    return EncinaError(_("That request makes no sense here. Go back and try again."))


class _Unheard(notices.Listener):
    def note(self, text: str) -> None:
        """Notes can quote cells, so they go to a page that gathers them or nowhere."""


class Detour(Exception):
    """Ends a handler early, with this response."""

    def __init__(self, response: Response) -> None:
        self.response = response


def redirect(address: str, **query: object) -> Response:
    return RedirectResponse(link(address, **query), 303)


def link(address: str, **query: object) -> str:
    given = {name: value for name, value in query.items() if value not in (None, "")}
    return f"{address}?{urlencode(given)}" if given else address


def page(call: Call, template: str, status: int = 200, **values: object) -> Response:
    """Fill in a template of app/templates/. `fix_address` among `values` makes fixes buttons."""
    other = next(name for name in language.LANGUAGES if name != language.current())
    url = call.request.url.remove_query_params("token").include_query_params(lang=other)
    here = f"?{url.query}" if call.request.method == "GET" else f"/?lang={other}"
    shell = {"fix_address": None, "problem": None, "project": None, "link": link}
    html = render(f"app/{template}", **shell | values, other_language=(other, here))
    return HTMLResponse(controls.with_buttons(html, live=bool(values.get("fix_address"))), status)


def download(content: str | bytes, name: str) -> Response:
    headers = {"Content-Disposition": f"attachment; filename*=UTF-8''{quote(name, safe='')}"}
    return Response(content, headers=headers, media_type="application/octet-stream")


def endpoint(handler: Callable[[Call], Response]) -> Callable[[Request], Awaitable[Response]]:
    """Run `handler` on a thread, in the visitor's language, with options worded as controls."""

    def respond(call: Call) -> Response:
        asked = (call.query.get("lang"), call.request.cookies.get(_LANGUAGE_COOKIE))
        spoken = next((name for name in asked if name in language.LANGUAGES), None)
        wording = options_worded_by(controls.as_buttons("table"))
        with language.speaking(spoken), wording, notices.heard_by(_Unheard()):
            try:
                response = handler(call)
            except Detour as detour:
                response = detour.response
            except EncinaError as error:
                response = page(call, "problem.html", 400, problem=str(error))
        if spoken and spoken == asked[0]:
            response.set_cookie(_LANGUAGE_COOKIE, spoken, max_age=365 * 86_400, samesite="lax")
        return response

    async def serve(request: Request) -> Response:
        try:
            return await run_in_threadpool(respond, Call(request, await request.body()))
        except ClientDisconnect:
            return Response(status_code=400)

    return serve


def get(path: str, handler: Callable[[Call], Response]) -> Route:
    return Route(path, endpoint(handler), methods=["GET"])


def post(path: str, handler: Callable[[Call], Response]) -> Route:
    return Route(path, endpoint(handler), methods=["POST"])


def shell_routes() -> list[BaseRoute]:
    """The style sheet, the script and the icon that `shell.html` asks for."""
    style = Response(render("app/style.css"), media_type="text/css")
    return [
        get("/static/style.css", lambda _call: Response(style.body, media_type="text/css")),
        Mount("/static", StaticFiles(directory=STATIC)),
    ]
