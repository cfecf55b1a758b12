"""Notes and progress: what is said beside a result, never in it."""

import logging
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar


class Listener:
    """Hears notes and progress. This one logs notes, which reach standard error by default."""

    def note(self, text: str) -> None:
        logging.getLogger("encina").warning(printable(text))

    def progress(self, task: str, done: float, total: float) -> None:
        """`task` is finished once `done` reaches `total`. Any thread may call this."""

    def check(self) -> None:
        """Long work calls this between steps, from any thread. Raise to abandon the work."""


_LOGGER = Listener()
_listener: ContextVar[Listener] = ContextVar("listener", default=_LOGGER)


@contextmanager
def heard_by(listener: Listener) -> Iterator[None]:
    """Inside the block, this caller's notes and progress go to `listener`."""
    token = _listener.set(listener)
    try:
        yield
    finally:
        _listener.reset(token)


class _Collector(Listener):
    def __init__(self) -> None:
        self.notes: list[str] = []

    def note(self, text: str) -> None:
        self.notes.append(text)


@contextmanager
def collected() -> Iterator[list[str]]:
    """Inside the block, notes are kept in a list instead of being said."""
    with heard_by(collector := _Collector()):
        yield collector.notes


def note(text: str) -> None:
    _listener.get().note(text)


def note_once(text: str) -> None:
    """Say it unless this caller's listener has heard it already."""
    heard = vars(_listener.get()).setdefault("_heard_once", set())
    if text not in heard:
        heard.add(text)
        note(text)


def progress(task: str, done: float, total: float) -> None:
    _listener.get().progress(task, done, total)


def check() -> None:
    _listener.get().check()


_CONTROLS = (
    *range(0x20),
    *range(0x7F, 0xA0),
    *range(0x2028, 0x202F),
    *range(0x2066, 0x206A),
    0xFFFE,
    0xFFFF,
)
_ESCAPES = {code: ascii(chr(code))[1:-1] for code in _CONTROLS}


def printable(text: str) -> str:
    """Spell out line breaks, terminal escapes and direction marks, so that they stay text."""
    return text.translate(_ESCAPES)
