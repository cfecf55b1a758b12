"""The sizes past which a table is refused."""

import os
from contextlib import suppress
from pathlib import Path

from encina.errors import EncinaError, Option
from encina.runtime.language import _, fixed, whole

MOST_COLUMNS = 20_000
MOST_UNPACKED = 2_000_000_000  # bytes, of a workbook

_CONTAINER_LIMITS = ("/sys/fs/cgroup/memory.max", "/sys/fs/cgroup/memory/memory.limit_in_bytes")
# Growing a tree holds a table's values and at least as much again in sorted keys.
_COPIES = 2


def check_columns(count: int) -> None:
    if count > MOST_COLUMNS:
        raise EncinaError(
            _(
                "The table has {count} columns and the limit is {most}. "
                "Keep the ones that matter, or check that rows and columns are not swapped."
            ).format(count=whole(count), most=whole(MOST_COLUMNS))
        )


def check_unpacked(name: str, size: int) -> None:
    if size > MOST_UNPACKED:
        message = _("{name} unpacks to {size} GB, and the limit is {most} GB. Save it as CSV.")
        raise EncinaError(
            message, name=name, size=fixed(size / 1e9, 1), most=fixed(MOST_UNPACKED / 1e9, 0)
        )
    check_memory(name, size)


def memory() -> float:
    """The bytes that this machine, or this container, has."""
    found = [float("inf")]
    with suppress(AttributeError, ValueError, OSError):
        found.append(os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE"))
    for path in _CONTAINER_LIMITS:
        with suppress(ValueError, OSError):
            found.append(int(Path(path).read_text()))
    return min(found)


def check_memory(name: str, size: int) -> None:
    """Refuse a table whose values take `size` bytes, if it clearly cannot fit."""
    if size * _COPIES > (available := memory()):
        raise EncinaError(
            _(
                "{name} needs at least {needed} GB of memory and this machine has {available} GB. "
                "Use a sample, or work through it in parts with {fix}."
            ),
            fix=Option("scheduler", "local"),
            name=name,
            needed=fixed(size * _COPIES / 1e9, 1),
            available=fixed(available / 1e9, 1),
        )
