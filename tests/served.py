"""The app on a real server on loopback, and a plain client for it."""

import html
import http.client
import re
import threading
from contextlib import contextmanager
from typing import NamedTuple
from urllib.parse import urlencode, urlsplit

from encina.app.server import App


@contextmanager
def serving():
    app = App()
    thread = threading.Thread(target=app.run, kwargs={"warm": False}, daemon=True)
    thread.start()
    try:
        yield app
    finally:
        app.stop()
        thread.join()


class Reply(NamedTuple):
    status: int
    path: str
    text: str
    headers: http.client.HTTPMessage

    @property
    def words(self):
        return " ".join(html.unescape(re.sub(r"<[^>]*>", " ", self.text)).split())

    @property
    def work(self):
        """The address of the piece of work that this page belongs to."""
        return re.match(r"/work/\d+", self.path)[0]

    def attributes(self, pattern):
        return [html.unescape(found) for found in re.findall(pattern, self.text)]


class Client:
    """Does what the page's script does: follows redirects, and asks again while work goes on."""

    def __init__(self, address):
        parts = urlsplit(address)
        self.host, self.token = parts.netloc, parts.query.removeprefix("token=")
        self.headers = {
            "Cookie": f"encina-{parts.port}={self.token}",
            "Origin": f"http://{self.host}",
        }

    def once(self, method, path, body=None, **headers):
        """One request. A header given as None is left out."""
        given = self.headers | {name.replace("_", "-"): value for name, value in headers.items()}
        connection = http.client.HTTPConnection(self.host, timeout=300)
        try:
            connection.request(method, path, body, {k: v for k, v in given.items() if v})
            response = connection.getresponse()
            text = response.read().decode(errors="replace")
            return Reply(response.status, path, text, response.headers)
        finally:
            connection.close()

    def get(self, path):
        return self._settled(self.once("GET", path))

    def post(self, path, **fields):
        return self._settled(self.once("POST", path, urlencode(fields, doseq=True)))

    def upload(self, files, to="/files"):
        query = urlencode({"name": [*files], "size": [*map(len, files.values())]}, doseq=True)
        address = f"{to}{'&' if '?' in to else '?'}{query}"
        return self._settled(self.once("POST", address, b"".join(files.values())))

    def _settled(self, reply):
        while reply.status == 303 or "data-ask-again" in reply.text:
            reply = self.once("GET", reply.headers.get("Location", reply.path))
        return reply
