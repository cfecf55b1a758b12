"""Polars' threads do not survive a fork, and a child that needs them would wait for ever."""

import os
import sys
from contextlib import suppress
from pathlib import Path

from encina.errors import EncinaError
from encina.runtime.language import _

_started_in: int | None = None  # the process in which they were seen running


def _before_fork() -> None:
    global _started_in
    if _started_in is None and "polars" in sys.modules:
        for thread in Path("/proc/self/task").glob("*/comm"):
            with suppress(OSError):
                if thread.read_text().startswith(("polars-0", "async-executor")):
                    _started_in = os.getpid()


def require_polars() -> None:
    if _started_in not in (None, os.getpid()):
        raise EncinaError(
            _(
                "A forked process cannot read files or Polars frames once its parent has. Start it "
                'with multiprocessing.get_context("spawn"), or give it a pandas frame or an array.'
            )
        )


if hasattr(os, "register_at_fork"):
    os.register_at_fork(before=_before_fork)
