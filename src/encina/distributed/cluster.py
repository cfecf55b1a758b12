"""Reach a Dask cluster, and run work on it in a way that no timing can affect.

Every task is a function of its inputs alone, so Dask recomputes whatever a lost worker held.
"""

import logging
import warnings
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from functools import partial, reduce
from importlib import metadata, util
from typing import Any

from encina.errors import EncinaError, Option
from encina.runtime import language, notices
from encina.runtime.language import _
from encina.runtime.threads import thread_count

Future = Any

SECONDS_TO_CONNECT, SECONDS_FOR_A_WORKER = 5, 20
# Past this many results, workers merge them in groups before any goes to the client.
_MOST_FETCHED, _MERGED_AT_ONCE = 16, 8


@contextmanager
def connect(address: str, workers: int | None = None) -> Iterator[None]:
    """Make the scheduler at `address` the current one. "local" starts one, with `workers`."""
    if util.find_spec("distributed") is None:
        raise EncinaError(
            _('{option} needs Dask. Install it with: pip install "encina[dask]"'),
            option=Option("scheduler"),
        )
    if address != "local" and workers is not None:
        raise EncinaError(
            _("{option} cannot size a cluster that is already running. Leave it out."),
            option=Option("n_jobs"),
        )
    if not address.strip():
        raise EncinaError(
            _("{option} needs an address such as tcp://HOST:8786, or local."),
            option=Option("scheduler"),
        )
    from distributed import Client

    with ExitStack() as stack:
        # What goes wrong is said once, by `Cluster`, and not also in Dask's own tracebacks.
        for logger in map(logging.getLogger, ("distributed", "distributed.client")):
            stack.callback(logger.setLevel, logger.level)
            logger.setLevel(logging.CRITICAL)
        where = stack.enter_context(local_cluster(workers)) if address == "local" else address
        try:
            stack.enter_context(Client(where, timeout=SECONDS_TO_CONNECT))
        except (OSError, ValueError) as error:
            message = _(
                "No Dask scheduler answers at {address}. "
                "Check the address, or start one here with {fix}."
            )
            raise EncinaError(message, address=address, fix=Option("scheduler", "local")) from error
        yield


def local_cluster(workers: int | None, memory_limit: str = "auto") -> Any:
    """Worker processes of one thread each, that listen on loopback only."""
    from distributed import LocalCluster

    return LocalCluster(
        n_workers=thread_count(workers),
        threads_per_worker=1,
        memory_limit=memory_limit,
        host="127.0.0.1",
        # Dask opens a web port even with no dashboard: this one is free, private and empty.
        dashboard_address="127.0.0.1:0",
        scheduler_kwargs={"dashboard": False},
        silence_logs=logging.CRITICAL,
        # Ctrl-C reaches the workers too. The client stops them, without a traceback from each.
        preload=["import signal\nsignal.signal(signal.SIGINT, signal.SIG_IGN)"],
        env={"POLARS_MAX_THREADS": "1"},
    )


class Notebook(notices.Listener):
    """Keeps notes instead of saying them."""

    def __init__(self, prefix: str, notes: list[str]) -> None:
        self.prefix, self.notes = prefix, notes

    def note(self, text: str) -> None:
        self.notes.append(self.prefix + text)


@dataclass(frozen=True)
class _Job:
    """A function to run in the user's language. Dask does not look inside it for task keys."""

    work: Callable[..., Any]
    language: str

    def run(self, *arguments: Any) -> Any:
        # Nobody reads a worker's terminal. Notes that matter travel in results.
        with language.speaking(self.language), notices.heard_by(Notebook("", [])):
            return self.work(*arguments)


def _merge_all[Result](merge: Callable[[Result, Result], Result], *results: Result) -> Result:
    return reduce(merge, results)


class Cluster:
    """The current Dask client."""

    def __init__(self) -> None:
        from distributed import Client

        try:
            self.client = Client.current()
        except ValueError:
            message = _("A Dask DataFrame needs a cluster. Create a dask.distributed.Client first.")
            raise EncinaError(message) from None
        try:
            self.client.wait_for_workers(1, SECONDS_FOR_A_WORKER)
        except TimeoutError:
            message = _("The Dask cluster has no workers. Start some with: dask worker ADDRESS")
            raise EncinaError(message) from None
        version = metadata.version("encina")
        found = self.client.run(metadata.version, "encina", on_error="return")
        if others := [worker for worker, theirs in found.items() if theirs != version]:
            message = _("The worker {worker} needs Encina {version}. Install it on every worker.")
            raise EncinaError(message.format(worker=others[0], version=version))

    def start(self, work: Callable[..., Any], calls: Sequence[Sequence[Any]]) -> list[Future]:
        """Start `work(*arguments)` for each call. Arguments may be futures or delayed values."""
        from dask import delayed, is_dask_collection

        client = self.client
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", "Sending large graph")
            # The function may carry a whole tree, so it is sent once and not with each call.
            job = client.submit(partial(_Job, work, language.current()), pure=False)
        if calls and is_dask_collection(calls[0][0]):
            return list(client.compute([delayed(_Job.run)(job, *call) for call in calls]))
        if len({len(call) for call in calls}) == 1:
            return list(
                client.map(_Job.run, [job] * len(calls), *zip(*calls, strict=True), pure=False)
            )
        return [client.submit(_Job.run, job, *call, pure=False) for call in calls]

    def results(self, futures: Sequence[Future], task: str) -> Iterator[Any]:
        """Each future's result, in order. The first to fail stops the rest."""
        self.wait(futures, task)
        with self._stopping(futures):
            for future in futures:
                yield future.result()

    def wait(self, futures: Sequence[Future], task: str) -> None:
        from distributed import as_completed

        notices.progress(task, 0, len(futures))
        with self._stopping(futures):
            for done, future in enumerate(as_completed(futures), 1):
                if future.status == "error":
                    future.result()
                notices.progress(task, done, len(futures))

    def fold[Result](
        self,
        work: Callable[..., Result],
        items: Sequence[Any],
        merge: Callable[[Result, Result], Result],
        task: str,
    ) -> Result:
        """Merge `work(item)` over the items. They group by position, so even rounding repeats."""
        futures = self.merged(self.start(work, [(item,) for item in items]), merge, _MOST_FETCHED)
        folded: Result = reduce(merge, self.results(futures, task))
        return folded

    def merged(self, futures: list[Future], merge: Callable[..., Any], most: int) -> list[Future]:
        """Merge neighbours on the workers, until `most` are left at most."""
        while len(futures) > most:
            starts = range(0, len(futures), _MERGED_AT_ONCE)
            groups = [futures[start : start + _MERGED_AT_ONCE] for start in starts]
            futures = self.start(partial(_merge_all, merge), groups)
        return futures

    @contextmanager
    def _stopping(self, futures: Sequence[Future]) -> Iterator[None]:
        from concurrent.futures import CancelledError

        from distributed import KilledWorker
        from distributed.comm import CommClosedError

        try:
            yield
        except KilledWorker as error:
            message = _(
                "Workers keep dying on one part of the table. "
                "Give them more memory, or use smaller files or row groups."
            )
            raise EncinaError(message) from error
        except (CancelledError, CommClosedError) as error:
            raise EncinaError(
                _("The Dask scheduler went away. Restart it and try again.")
            ) from error
        except EncinaError:
            # Dask drops work that nobody holds. Cancelling it can race with its own clean-up.
            for future in futures:
                future.release()
            raise
