"""Notes and progress on standard error."""

import sys
import threading
import time
from contextlib import suppress
from typing import TYPE_CHECKING, Self

import click

from encina.runtime.notices import Listener, printable

if TYPE_CHECKING:
    from rich.progress import Progress, TaskID

# Work that ends sooner than this many seconds shows no bar, which would only flicker.
PATIENCE = 0.5


class ErrorStream(Listener):
    """Prints each note once, and draws a bar for long work when someone is watching."""

    def __init__(self) -> None:
        self._said: set[str] = set()
        self._watched = sys.stderr.isatty()
        self._lock = threading.Lock()
        self._began: dict[str, float] = {}
        self._bars: dict[str, TaskID] = {}
        self._display: Progress | None = None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *failure: object) -> None:
        with self._lock:
            self._watched = False
            self._clear()

    def note(self, text: str) -> None:
        with self._lock:
            if text not in self._said:
                self._said.add(text)
                self._clear()
                with suppress(OSError):  # Nobody is listening: that must not stop the work.
                    click.echo(printable(text), err=True)

    def progress(self, task: str, done: float, total: float) -> None:
        with self._lock:
            if not self._watched:
                return
            now = time.monotonic()
            if done >= total:
                self._began.pop(task, None)
                self._clear()
            elif now - self._began.setdefault(task, now) >= PATIENCE:
                self._draw(task, done, total)

    def _draw(self, task: str, done: float, total: float) -> None:
        from rich.console import Console
        from rich.progress import BarColumn, Progress, TaskProgressColumn, TextColumn

        if self._display is None:
            self._display = Progress(
                TextColumn("{task.description}", markup=False),
                BarColumn(),
                TaskProgressColumn(),
                console=Console(stderr=True),
                transient=True,
                redirect_stdout=False,
                redirect_stderr=False,
            )
            self._display.start()
        if task not in self._bars:
            self._bars[task] = self._display.add_task(printable(task))
        self._display.update(self._bars[task], completed=done, total=total)

    def _clear(self) -> None:
        """Take the bars down. Those of unfinished work come back with its next step."""
        if self._display is not None:
            self._display.stop()
        self._display = None
        self._bars.clear()
