"""The files behind what the user names: a path, a folder, a pattern, or a list of those."""

import glob
import os
import sys
from collections.abc import Iterator, Sequence
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple
from urllib.parse import unquote

from encina.errors import EncinaError
from encina.runtime.language import _
from encina.runtime.notices import note
from encina.table import spelling

Name = str | os.PathLike[str]

EXAMPLE = "example:"
_PARQUET, _TEXT = (".parquet", ".pq"), (".csv", ".tsv", ".csv.gz", ".tsv.gz")
_WORKBOOKS = (".xlsx", ".xlsm", ".xls", ".ods")
_NO_VALUE = "__HIVE_DEFAULT_PARTITION__"


class TableFile(NamedTuple):
    path: Path
    # The columns that its folders give it, as region=N does.
    partition: tuple[tuple[str, str | None], ...] = ()
    data: bytes | None = None  # its contents, if it is not on disk


class NamedBytes(NamedTuple):
    """A file that is held in memory, such as an upload."""

    name: str
    data: bytes


def locate(
    source: Name | Sequence[Name | NamedBytes | TableFile], *, quiet: bool = False
) -> list[TableFile]:
    """Each file once. Those of a folder or a pattern come in the order of their names."""
    found: dict[object, TableFile] = {}
    for name in [source] if isinstance(source, str | os.PathLike) else source:
        if isinstance(name, NamedBytes):
            found[name] = TableFile(Path(name.name), data=name.data)
        elif isinstance(name, TableFile):
            found[name.path] = name
        else:
            found |= {file.path.absolute(): file for file in _locate(os.fspath(name), quiet)}
    return list(found.values())


def parts(source: Name | Sequence[Name]) -> list[Path]:
    return [file.path for file in locate(source)]


def files_of(source: object) -> list[Path]:
    """The files that reading `source` opens, and that no output may replace. `< file` is one."""
    if isinstance(source, list | tuple) and not isinstance(source, NamedBytes):
        return [path for each in source for path in files_of(each)]
    if not isinstance(source, str | os.PathLike):
        return []
    if source == "-":
        return [Path("/dev/stdin")]
    with suppress(EncinaError):  # Reading it will say what is wrong.
        return [file.path.absolute() for file in locate(source, quiet=True)]
    return []


def _locate(name: str, quiet: bool) -> list[TableFile]:
    if name == "-":
        if sys.stdin is None or sys.stdin.isatty():
            message = _('"-" reads a table piped to standard input. Pipe one, or name a file.')
            raise EncinaError(message)
        return [TableFile(Path(_("standard input")), data=sys.stdin.buffer.read())]
    if name.startswith(EXAMPLE):
        from encina import examples

        return [TableFile(examples.find(name.removeprefix(EXAMPLE)).path)]
    if "://" in name:
        raise EncinaError(_("{path} is an address. Download the file first."), path=name)
    try:
        path = Path(name).expanduser()
        if name and path.is_dir():
            return [_partitioned(file, path) for file in _in_folder(path, quiet)]
        if name and path.exists():
            return [TableFile(path)]
        # Unlike `Path.glob`, this takes absolute patterns and leaves hidden files out.
        matches = map(Path, glob.glob(str(path), recursive=True))  # noqa: PTH207
        if found := sorted(m for m in matches if m.is_file() and not m.name.startswith("~$")):
            base = next(folder for folder in path.parents if not glob.has_magic(str(folder)))
            return [_partitioned(file, base) for file in found]
        neighbours = [other.name for other in path.parent.glob("*")]
    except (OSError, RuntimeError) as error:
        cause = getattr(error, "strerror", error)
        raise EncinaError(_("Cannot read {path}: {cause}."), path=name, cause=cause) from error
    if name and (close := spelling.nearest(path.name, neighbours)):
        message = _("There is no file {path}. Did you mean {close}?")
        raise EncinaError(message, path=name, close=path.parent / close)
    raise EncinaError(_("There is no file {path}. Check its name and folder."), path=name)


def _partitioned(path: Path, base: Path) -> TableFile:
    pairs = (folder.split("=", 1) for folder in path.relative_to(base).parts[:-1] if "=" in folder)
    keys = ((unquote(key), None if text == _NO_VALUE else unquote(text)) for key, text in pairs)
    return TableFile(path, tuple(keys))


def _files_under(folder: Path) -> Iterator[Path]:
    for path in sorted(folder.iterdir()):
        if path.is_dir() and "=" in path.name:
            yield from _files_under(path)
        # Spark, Dask and Excel leave their bookkeeping in files that start with these marks.
        elif path.is_file() and not path.name.startswith((".", "_", "~")):
            yield path


def _in_folder(folder: Path, quiet: bool) -> list[Path]:
    files = list(_files_under(folder))
    parquet, text, books = (
        [file for file in files if file.name.lower().endswith(ends)]
        for ends in (_PARQUET, _TEXT, _WORKBOOKS)
    )
    if parquet and text:
        message = _("{path} holds both CSV and Parquet files. Choose with a pattern: {pattern}")
        raise EncinaError(message, path=folder, pattern=f'"{folder / "*.parquet"}"')
    if not (found := parquet or text or books):
        message = _("{path} is a folder with no CSV, Excel or Parquet files. Name a file instead.")
        raise EncinaError(message, path=folder)
    if books and found is not books and not quiet:
        message = _("Left out the workbooks in {path}: {names}. Name them to read them too.")
        note(message.format(path=folder, names=spelling.some([book.name for book in books], 3)))
    return found
