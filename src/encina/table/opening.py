"""The one way in: whatever the user calls a table becomes a `Table`."""

from os import PathLike
from typing import Any

from encina.options import Reading
from encina.runtime import forks
from encina.table import conditions, paths
from encina.table.frames import store_of
from encina.table.paths import NamedBytes, TableFile
from encina.table.table import Table

_AS_WRITTEN = Reading()
_FILES = (str, PathLike, NamedBytes, TableFile)


def read(source: object, reading: Reading = _AS_WRITTEN, *, echo: bool = False) -> Table:
    """Read a path, folder or pattern, a list of those, "-", "example:NAME", a frame or a dict.

    `echo` says that `Table.frame` will be wanted, which saves parsing a large CSV twice.
    """
    return conditions.where(_whole(source, reading, echo), reading.where)


def _whole(source: object, reading: Reading, echo: bool) -> Table:
    if isinstance(source, Table):
        return source
    given: Any = source if type(source) in (list, tuple) else [source]
    if not given or not all(isinstance(each, _FILES) for each in given):
        return Table(store_of(source))
    forks.require_polars()
    from encina.table.readers import dispatch

    files = paths.locate(given)
    example = None
    if isinstance(source, str) and source.startswith(paths.EXAMPLE):
        from encina import examples

        example = examples.find(source.removeprefix(paths.EXAMPLE))
    opened = tuple(file.path.absolute() for file in files if file.data is None)
    return Table(dispatch.read(files, reading, echo), opened, example)
