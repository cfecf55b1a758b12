"""The one way in: whatever the user calls a table becomes a `Table`."""

import glob
import os
from pathlib import Path

from encina.errors import EncinaError
from encina.options import Reading
from encina.runtime.language import _
from encina.table import spelling
from encina.table.frames import store_of
from encina.table.table import Table

_EXAMPLE = "example:"
_PART_SUFFIXES = ((".parquet", ".pq"), (".csv", ".tsv", ".csv.gz", ".tsv.gz"))
_AS_WRITTEN = Reading()


def read(source: object, reading: Reading = _AS_WRITTEN, *, echo: bool = False) -> Table:
    """Read a path, a folder or pattern of files, "-", "example:NAME", a frame or a dict.

    `echo` says that `Table.frame` will be wanted, which saves parsing a large CSV twice.
    """
    if isinstance(source, Table):
        return source
    if not isinstance(source, str | os.PathLike):
        return Table(store_of(source))
    from encina.table.readers import dispatch

    name = os.fspath(source)
    if name == "-":
        return Table(dispatch.read_standard_input(reading, echo))
    if name.startswith(_EXAMPLE):
        from encina import examples

        example = examples.find(name.removeprefix(_EXAMPLE))
        return Table(dispatch.read_files([example.path], reading, echo), example.path, example)
    return Table(dispatch.read_files(parts(name), reading, echo), Path(name).expanduser())


def parts(source: str | os.PathLike[str]) -> list[Path]:
    """The files behind a path, a folder or a pattern, in the order of their names."""
    name = os.fspath(source)
    if "://" in name:
        raise EncinaError(_("{path} is an address. Download the file first.").format(path=name))
    try:
        path = Path(name).expanduser()
        if name and path.is_dir():
            return _in_folder(path)
        if name and path.exists():
            return [path]
        # Unlike `Path.glob`, this takes absolute patterns and leaves hidden files out.
        matches = map(Path, glob.glob(str(path), recursive=True))  # noqa: PTH207
        if found := sorted(match for match in matches if match.is_file()):
            return found
        neighbours = [other.name for other in path.parent.glob("*")]
    except (OSError, RuntimeError) as error:
        cause = getattr(error, "strerror", error)
        message = _("Cannot read {path}: {cause}.")
        raise EncinaError(message.format(path=name, cause=cause)) from error
    if name and (close := spelling.nearest(path.name, neighbours)):
        message = _("There is no file {path}. Did you mean {close}?")
        raise EncinaError(message.format(path=name, close=path.parent / close))
    raise EncinaError(_("There is no file {path}. Check its name and folder.").format(path=name))


def _in_folder(folder: Path) -> list[Path]:
    # Spark and Dask leave their bookkeeping in files that start with these marks.
    files = sorted(
        path
        for path in folder.iterdir()
        if path.is_file() and not path.name.startswith((".", "_", "~"))
    )
    found = [[f for f in files if f.name.lower().endswith(ends)] for ends in _PART_SUFFIXES]
    if all(found):
        message = _("{path} holds both CSV and Parquet files. Choose with a pattern: {pattern}")
    elif not any(found):
        message = _("{path} is a folder with no CSV or Parquet files. Name a file instead.")
    else:
        return found[0] or found[1]
    raise EncinaError(message.format(path=folder, pattern=f'"{folder / "*.parquet"}"'))
