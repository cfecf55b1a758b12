"""Writing a file whole or not at all, and never over an input."""

import os
import signal
import stat
import threading
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from encina.errors import EncinaError
from encina.runtime.language import _

PathLike = str | os.PathLike[str]


def check_destination(path: PathLike, inputs: Iterable[PathLike | None] = ()) -> None:
    """Refuse a place that cannot take the output. Call it early to fail before long work."""
    path = Path(path)
    try:
        with suppress(FileNotFoundError, NotADirectoryError):
            path.stat()  # raises for a loop of links
        if path.is_dir():
            message = _("{path} is a folder. Give the name of a file to write.")
        elif not path.parent.is_dir():
            message = _("Cannot write {path}: its folder does not exist. Create it first.")
        elif not path.is_file():
            return
        elif any(_same(Path(source), path) for source in inputs if source is not None):
            message = _("{path} is an input, and an output never replaces one. Use another name.")
        elif not os.access(path, os.W_OK):
            message = _("{path} is read-only. Use another name.")
        else:
            return
    except OSError as error:
        raise _failure(path, error) from error
    raise EncinaError(message.format(path=path))


def _same(source: Path, path: Path) -> bool:
    """Whether two names, through any links, are one file."""
    return source.exists() and source.samefile(path)


@contextmanager
def atomic(path: PathLike, inputs: Iterable[PathLike | None] = ()) -> Iterator[Path]:
    """Give a temporary path that takes the place of `path` only if the block finishes."""
    path = Path(path)
    check_destination(path, inputs)
    try:
        if path.exists() and not path.is_file():
            yield path  # A device or a pipe is written to, never replaced.
        else:
            with unwinding_on_termination(), _replacing(path.resolve()) as temporary:
                yield temporary
    except BrokenPipeError:
        raise
    except OSError as error:
        raise _failure(path, error) from error


class _Terminated(BaseException):
    """Carries the signal's number."""


def _terminate(number: int, _frame: object) -> None:
    raise _Terminated(number)


@contextmanager
def unwinding_on_termination() -> Iterator[None]:
    """Let the block clean up before SIGTERM or SIGHUP ends the process."""
    in_main = threading.current_thread() is threading.main_thread()
    endings = [each for each in signal.Signals if in_main and each.name in ("SIGTERM", "SIGHUP")]
    taken = [each for each in endings if signal.getsignal(each) is signal.SIG_DFL]
    try:
        try:
            for each in taken:
                signal.signal(each, _terminate)
            yield
        finally:
            for each in taken:
                signal.signal(each, signal.SIG_DFL)
    except _Terminated as ending:
        signal.raise_signal(ending.args[0])
        raise


@contextmanager
def _replacing(path: Path) -> Iterator[Path]:
    temporary = path.with_name(f".encina-{os.urandom(6).hex()}{path.suffix}")
    try:
        # A private file stays private, even while its replacement is being written.
        mode = stat.S_IMODE(path.stat().st_mode) if path.exists() else None
        temporary.touch(0o666 if mode is None else 0o600, exist_ok=False)
        yield temporary
        with temporary.open("rb+") as written:
            os.fsync(written.fileno())
        if mode is not None:
            temporary.chmod(mode)
        temporary.replace(path)
    finally:
        with suppress(OSError):
            temporary.unlink()


def _failure(path: Path, error: OSError) -> EncinaError:
    return EncinaError(
        _(
            "Cannot write {path}: {cause}. "
            "Check that the disk has room, the folder is yours and the file is not open elsewhere."
        ).format(path=path, cause=error.strerror or error)
    )


def write_text(path: PathLike, text: str, inputs: Iterable[PathLike | None] = ()) -> None:
    with atomic(path, inputs) as temporary:
        temporary.write_text(text, encoding="utf-8", newline="\n")
