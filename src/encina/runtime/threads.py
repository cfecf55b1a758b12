"""Threads for kernels that release the GIL. Numba's own pools do not survive a fork."""

import math
import os
from collections.abc import Callable, Iterable
from concurrent.futures import CancelledError, Future, ThreadPoolExecutor
from contextlib import suppress
from contextvars import copy_context
from functools import cache
from pathlib import Path
from typing import Self

from encina.runtime import notices

# Below this many table cells, handing work to a thread costs more than it saves.
WORTH_A_THREAD = 100_000


# The threads of the last job that ended well, by size. Starting them again would slow a small fit.
_RESTING: dict[int, ThreadPoolExecutor] = {}
if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_RESTING.clear)


def _executor(size: int) -> ThreadPoolExecutor:
    return _RESTING.pop(size, None) or ThreadPoolExecutor(size)


@cache
def _quota() -> int | None:
    with suppress(OSError, ValueError):
        quota, period = Path("/sys/fs/cgroup/cpu.max").read_text().split()
        return math.ceil(int(quota) / int(period))
    return None


def usable_cpus() -> int:
    """The CPUs that this process may use: its affinity, within its container's quota."""
    cpus = os.process_cpu_count() or 1
    return min(cpus, _quota() or cpus)


def thread_count(n_jobs: int | None) -> int:
    if n_jobs is not None:
        return n_jobs if n_jobs > 0 else max(1, usable_cpus() + 1 + n_jobs)
    # A caller that runs several processes, as joblib and Dask do, states each one's share here.
    share = os.environ.get("OMP_NUM_THREADS", "")
    return max(1, min(usable_cpus(), int(share))) if share.isdecimal() else usable_cpus()


class ThreadPool:
    """The threads of one job. Leaving the block, as Ctrl-C does, stops them all."""

    def __init__(self, size: int = 1, leader: ThreadPool | None = None) -> None:
        self.size = size
        self._leader = leader or self
        self._stopped = False
        self._pool = _executor(size) if size > 1 else None

    @classmethod
    def for_work(cls, cells: int, n_jobs: int | None) -> Self:
        return cls(thread_count(n_jobs) if cells >= WORTH_A_THREAD else 1)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, error: object, *_details: object) -> None:
        self._stopped, executor, self._pool = True, self._pool, None
        if executor and error:
            executor.shutdown(cancel_futures=True)
        elif executor:
            _RESTING.clear()  # an executor's threads end when it is dropped
            _RESTING[self.size] = executor

    def alone(self) -> ThreadPool:
        """A pool of one, for work that is already on one of these threads."""
        return ThreadPool(1, self._leader)

    def for_step(self, cells: int) -> ThreadPool:
        """This pool, if a pass over so many cells is worth sharing."""
        return self if cells >= WORTH_A_THREAD else self.alone()

    def check(self) -> None:
        """Long work calls this between steps, to end soon after the job is abandoned."""
        if self._leader._stopped:
            raise CancelledError
        notices.check()

    def map[Item, Result](
        self, work: Callable[[Item], Result], items: Iterable[Item]
    ) -> list[Result]:
        """A lone item runs on the caller's thread, and so may use the pool itself."""
        items = list(items)
        if not self._pool or len(items) == 1:
            return [work(item) for item in items]
        tasks = [self._start(work, item) for item in items]
        return [task.result() for task in tasks]

    def share[Result](self, work: Callable[[range], Result], count: int) -> list[Result]:
        """Divide `range(count)` evenly. The caller takes a part, which saves waking a thread."""
        if (parts := min(self.size, count)) <= 1:
            return [work(range(count))]
        own, *others = [range(count * i // parts, count * (i + 1) // parts) for i in range(parts)]
        tasks = [self._start(work, part) for part in others]
        return [work(own), *(task.result() for task in tasks)]

    def _start[Item, Result](self, work: Callable[[Item], Result], item: Item) -> Future[Result]:
        assert self._pool
        # The context carries the caller's language, listener and wording of options.
        return self._pool.submit(copy_context().run, work, item)


ALONE = ThreadPool()
