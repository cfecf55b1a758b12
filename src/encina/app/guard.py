"""What a request must pass before any page sees it."""

import secrets
from collections.abc import Callable
from html import escape

from starlette.datastructures import Headers, MutableHeaders
from starlette.requests import Request
from starlette.responses import HTMLResponse, Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from encina.runtime.language import _, current, whole

_HEADERS = {
    "Content-Security-Policy": (
        "default-src 'none'; script-src 'self'; style-src 'self' 'unsafe-inline'; img-src 'self' "
        "data:; connect-src 'self'; form-action 'self'; base-uri 'none'; frame-ancestors 'none'"
    ),
    "Cache-Control": "no-store",  # a browser would otherwise keep pupils' rows on disk
    "Cross-Origin-Resource-Policy": "same-origin",
    "Referrer-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
}


def refusal(message: str, status: int) -> Response:
    """A page that needs no other file, for someone who may not be allowed any."""
    style = "font: 1.2rem/1.5 system-ui, sans-serif; max-width: 34em; margin: 20vh auto"
    return HTMLResponse(
        f'<!DOCTYPE html><html lang="{current()}"><meta name="color-scheme" content="light dark">'
        f'<title>Encina</title><main id="refusal" style="{style}">{escape(message)}</main></html>',
        status,
    )


def too_large_text(most_bytes: int) -> str:
    line = _("That is more than the {limit} MB that can be sent at once.")
    return line.format(limit=whole(max(most_bytes // 1_000_000, 1)))


class Guard:
    """Refuses another site's requests and oversized ones, and adds protective headers.

    `known_host` judges a Host header, which stops a name that is made to point at this machine.
    """

    def __init__(self, app: ASGIApp, known_host: Callable[[str], bool], most_bytes: int) -> None:
        self.app, self.known_host, self.most_bytes = app, known_host, most_bytes

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def protected(message: Message) -> None:
            if message["type"] == "http.response.start":
                for name, value in _HEADERS.items():
                    MutableHeaders(scope=message).setdefault(name, value)
            await send(message)

        if scope["type"] == "http":
            await (self._refusal(scope) or self.app)(scope, receive, protected)

    def _refusal(self, scope: Scope) -> Response | None:
        headers = Headers(scope=scope)
        host, origin = headers.get("host", ""), headers.get("origin")
        reads = scope["method"] in ("GET", "HEAD")
        if not self.known_host(host) or not (origin == f"http://{host}" or (reads and not origin)):
            return refusal(_("This request did not come from Encina’s own page."), 403)
        # The server reads no more than the length that a request states, so it must state one.
        if "transfer-encoding" in headers:
            return refusal(_("This request does not say how long it is."), 411)
        if int(headers.get("content-length", 0)) > self.most_bytes:
            return refusal(too_large_text(self.most_bytes), 413)
        return None


class TokenGate:
    """Lets in a browser that has once shown the token in its address."""

    def __init__(self, app: ASGIApp, token: str, cookie: str) -> None:
        self.app, self.token, self.cookie = app, token, cookie

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def remembered(message: Message) -> None:
            if message["type"] == "http.response.start":
                cookie = f"{self.cookie}={self.token}; Path=/; HttpOnly; SameSite=Strict"
                MutableHeaders(scope=message).append("Set-Cookie", cookie)
            await send(message)

        request = Request(scope)
        if self._is_token(request.query_params.get("token", "")):
            await self.app(scope, receive, remembered)
        elif self._is_token(request.cookies.get(self.cookie, "")):
            await self.app(scope, receive, send)
        else:
            message = _("Open Encina from its icon, or from the address that it printed.")
            await refusal(message, 403)(scope, receive, send)

    def _is_token(self, given: str) -> bool:
        return secrets.compare_digest(given.encode(errors="replace"), self.token.encode())
