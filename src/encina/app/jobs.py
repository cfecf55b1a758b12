"""Work that may take long: it runs on its own thread, shows progress and can be cancelled."""

import logging
import threading
from collections.abc import Callable
from concurrent.futures import CancelledError
from contextvars import copy_context

from starlette.responses import Response

from encina.app.pages import Call, Detour, page, redirect
from encina.errors import EncinaError
from encina.runtime import notices
from encina.runtime.language import _

# Work that ends within this many seconds shows no page of its own.
PATIENCE = 0.6


class Job(notices.Listener):
    def __init__(self, title: str, back: str) -> None:
        self.title = title
        self.back = back  # where to go if it fails or is cancelled
        self.task, self.share = "", 0.0
        self.problem: str | None = None
        self.cancelled = False
        self.ended = threading.Event()

    def note(self, text: str) -> None:
        """Work that wants its notes shown gathers them with `Notes`."""

    def progress(self, task: str, done: float, total: float) -> None:
        self.task, self.share = (task, done / total) if done < total else ("", 0.0)
        self.check()

    def check(self) -> None:
        if self.cancelled:
            raise CancelledError

    def run(self, work: Callable[[Job], object]) -> None:
        try:
            with notices.heard_by(self):
                work(self)
        except CancelledError:
            pass
        except EncinaError as error:
            self.problem = str(error)
        except MemoryError:
            self.problem = _("The memory ran out. Try a smaller table.")
        except Exception:
            logging.getLogger("encina").exception(self.title)
            self.problem = _("Something went wrong inside Encina. Your work is still here.")
        finally:
            self.ended.set()


class Notes(notices.Listener):
    """Keeps each note once, and passes the rest on to a job."""

    def __init__(self, job: Job | None = None) -> None:
        self.lines: list[str] = []
        self._job = job or Job("", "")

    def note(self, text: str) -> None:
        if text not in self.lines:
            self.lines.append(text)

    def progress(self, task: str, done: float, total: float) -> None:
        self._job.progress(task, done, total)

    def check(self) -> None:
        self._job.check()


class Worker:
    """One job at a time on one piece of work. Handlers hold `lock`, and call `settle` first."""

    def __init__(self, cancel_address: str) -> None:
        self.lock = threading.RLock()
        self.cancel_address = cancel_address
        self.problem: str | None = None  # why the last thing that was asked for did not happen
        self._job: Job | None = None

    def start(self, title: str, work: Callable[[Job], object], back: str) -> None:
        self._job = job = Job(title, back)
        threading.Thread(target=copy_context().run, args=(job.run, work), daemon=True).start()

    def run(self, call: Call, title: str, work: Callable[[Job], object], back: str) -> None:
        """Return once `work` has succeeded, or detour. The page asks again until it has."""
        self.start(title, work, back)
        self.settle(call)

    def settle(self, call: Call) -> None:
        """Detour while a job is running, and once if it has failed."""
        if (job := self._job) is None:
            return
        if not job.ended.wait(PATIENCE):
            if call.request.method == "POST":
                self.problem = _("Encina was busy, so that was not done. Try again.")
                raise Detour(redirect(job.back))
            raise Detour(page(call, "waiting.html", job=job, cancel=self.cancel_address))
        self._job = None
        if job.problem and job.back == "/":
            raise Detour(page(call, "problem.html", 400, problem=job.problem))
        if job.problem:
            self.problem = job.problem
            raise Detour(redirect(job.back))

    def cancel(self, otherwise: str) -> Response:
        if (job := self._job) is None:
            return redirect(otherwise)
        job.cancelled = True
        return redirect(job.back)
