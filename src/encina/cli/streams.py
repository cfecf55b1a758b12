"""How a command takes its table and gives its result."""

import os
import shutil
import sys
from collections.abc import Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Any

from encina.cli.shared import Tables
from encina.cli.typed import reading_from
from encina.errors import EncinaError
from encina.runtime.language import _

if TYPE_CHECKING:
    from encina.model.model import Model
    from encina.sources import Source
    from encina.views.terminal.screen import Screen


@contextmanager
def opened(table: Tables, values: Mapping[str, Any], *, echo: bool = False) -> Iterator["Source"]:
    """The table, read here or left to the cluster that `--scheduler` names."""
    from encina.sources import open_source

    address = values.get("scheduler")
    with ExitStack() as stack:
        if address is not None:
            from encina.distributed import connect

            stack.enter_context(connect(address, values["n_jobs"]))
        yield open_source(table, reading_from(values), cluster=address is not None, echo=echo)


def heed_doubts(source: "Source", model: "Model") -> None:
    from encina.runtime.notices import note

    doubts = source.doubts(model)
    for doubt in doubts:
        if doubt.fatal:
            raise EncinaError(doubt.message)
    for doubt in doubts:
        note(doubt.message)


def inputs_of(*sources: Tables | Path | None) -> list[Path]:
    """The files that no output may replace: each `Path`, and the files behind each TABLE."""
    found = [source for source in sources if isinstance(source, Path)]
    if tables := [source for source in sources if source and not isinstance(source, Path)]:
        from encina.table import files_of

        found += files_of(tables)
    return found


def check_outputs(outputs: Sequence[Path | None], inputs: Sequence[Path]) -> None:
    """Refuse now what could not be written after the work."""
    from encina.runtime import files

    paths = [path for path in outputs if path is not None]
    if len({os.path.realpath(path) for path in paths}) < len(paths):
        message = _("Two results would be written to {path}. Give each its own name.")
        raise EncinaError(message.format(path=paths[0]))
    for path in paths:
        files.check_destination(path, inputs)


def write_file(path: Path, text: str, inputs: Sequence[Path]) -> None:
    from encina.runtime import files

    files.write_text(path, text, inputs)
    note_written(path)


def note_written(path: Path) -> None:
    from encina.runtime.notices import note

    note(_("Wrote {path}.").format(path=path))


def watched() -> bool:
    return sys.stdout.isatty()


def terminal() -> "Screen":
    """A screen as wide as the terminal. What is piped is neither wrapped nor coloured."""
    from encina.views.terminal.screen import Screen

    if not watched():
        return Screen()
    plain = bool(os.environ.get("NO_COLOR")) or os.environ.get("TERM") == "dumb"
    return Screen(max(shutil.get_terminal_size().columns, 40), colour=not plain)


def print_json(record: dict[str, Any]) -> None:
    from encina.views.summaries.records import dumps

    print(dumps(record))
