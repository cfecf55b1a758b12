"""Divide a table into pieces that a worker can read at once, and read them there.

The division depends on the files alone, and never on the cluster.
"""

import operator
import os
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import polars as pl

from encina import table
from encina.distributed.cluster import Cluster, Notebook
from encina.errors import EncinaError, Option
from encina.model.diagnostics import Why
from encina.model.schema import Feature
from encina.options import Reading
from encina.runtime import notices
from encina.runtime.language import _, whole
from encina.table import Table, spelling
from encina.table.conditions import Filter
from encina.table.paths import TableFile, locate
from encina.table.readers import dispatch, joining, samples
from encina.table.readers.grid import GridStore, Settled
from encina.table.readers.joining import Headers

# Row groups are read together up to this many cells.
PIECE_CELLS = 5_000_000
# One task works through a shard of pieces. Each shard sends its own sums, so there are few.
SHARDS, SHARD_CELLS = 8, 70_000_000
_BYTES_A_CELL = 8
_MOST_NOTES = 12
# The rows that settle how columns are written: of all the files, and at least of each.
_SAMPLE_ROWS, _FEWEST_SAMPLED = 50_000, 50


@dataclass(frozen=True)
class Piece:
    """A file, or some rows of a Parquet file."""

    number: int
    file: TableFile
    cells: int
    rows: range | None = None

    @property
    def path(self) -> Path:
        return self.file.path

    def read(self, reading: Reading, columns: Collection[str] | None) -> Table:
        if self.rows is None:
            return table.read(self.file, reading, echo=columns is None)
        try:
            scan = pl.scan_parquet(self.path, glob=False).slice(self.rows.start, len(self.rows))
            if columns:
                wanted = set(map(spelling.folded, columns))
                names = map(spelling.folded, scan.collect_schema())
                scan = scan.select(pl.nth([i for i, n in enumerate(names) if n in wanted] or 0))
            grid = dispatch.as_typed(scan.collect())
            return Table(GridStore(joining.with_partition(grid, self.file.partition), reading))
        except (OSError, pl.exceptions.PolarsError) as error:
            raise _unreadable(self.path, error) from error


@dataclass(frozen=True)
class Shard:
    pieces: tuple[Piece, ...]


class Part(NamedTuple):
    """A piece, or a Dask DataFrame's partition, once it is read."""

    table: Table
    name: str
    number: int


@dataclass(frozen=True)
class ShardReader:
    """How a worker reads its share of the table."""

    reading: Reading
    first: str = ""  # the first file's name
    names: tuple[str, ...] = ()  # the columns of all the files
    columns: Collection[str] | None = None  # those that are needed, if not all
    aside: Mapping[str, Why] = field(default_factory=dict)  # as in `Table`
    settled: Settled = field(default_factory=dict)
    uneven: bool = False  # whether some file lacks a column
    where: tuple[tuple[Filter, Feature], ...] = ()  # each with its column in the whole table

    def _read(self, piece: Piece) -> Table:
        columns = self.columns and [*self.columns, *(each.column for each, _like in self.where)]
        rows = piece.read(self.reading, columns)
        store = rows.store
        assert isinstance(store, GridStore)
        if self.uneven:
            lacking = [(name, None) for name in columns or self.names if not rows.find(name)]
            store = GridStore(joining.with_partition(store.grid, lacking), self.reading)
        store.settle(self.settled)
        return self._picked(Table(store, rows.files))

    def _picked(self, rows: Table) -> Table:
        if not self.where:
            return rows
        with notices.collected():  # Notes are about the rows that stay.
            passing = [each.passes(rows.column_like(like)) for each, like in self.where]
        store = rows.store.filtered(np.flatnonzero(np.all(passing, axis=0)))
        if isinstance(store, GridStore):
            store.settle(self.settled)
        return Table(store, rows.files)

    def each[Result](
        self, shard: Any, work: Callable[[Part], Result], notes: list[str] | None = None
    ) -> Iterator[Result]:
        """`work` on each part. Notes and errors say which file they are about."""
        if not isinstance(shard, Shard):
            with _about("", notes):
                yield work(Part(self._picked(table.read(shard)), _("one partition"), 0))
            return
        for piece in shard.pieces:
            with _about(piece.path.name, notes):
                rows = self._read(piece)
                result = work(Part(rows, piece.path.name, piece.number))
            del rows
            yield result


@contextmanager
def _about(name: str, notes: list[str] | None) -> Iterator[None]:
    try:
        with notices.heard_by(Notebook(name and f"{name}: ", [] if notes is None else notes)):
            yield
    except EncinaError as error:
        if name in str(error):
            raise
        if error.fields:
            raise EncinaError("{file}: " + error.args[0], **error.fields, file=name) from None
        raise EncinaError(f"{name}: {error}") from None


@dataclass
class Folded[Result]:
    """What a pass found, the notes that it made, and how many rows each shard had."""

    value: Result
    notes: list[str] = field(default_factory=list)
    rows: list[int] = field(default_factory=list)


def _fold_shard[Result](
    reader: ShardReader,
    work: Callable[[Part], Result],
    merge: Callable[[Result, Result], Result],
    shard: Any,
) -> Folded[Result]:
    notes: list[str] = []
    results = reader.each(shard, lambda part: (work(part), part.table.rows), notes)
    value, rows = next(results)
    for other, more in results:
        value, rows = merge(value, other), rows + more
    return Folded(value, notes, [rows])


def _merge_folded[Result](
    merge: Callable[[Result, Result], Result], one: Folded[Result], other: Folded[Result]
) -> Folded[Result]:
    return Folded(merge(one.value, other.value), one.notes + other.notes, one.rows + other.rows)


@dataclass(frozen=True)
class Divided:
    """A table that stays where it is: shards of files, or a Dask DataFrame's partitions."""

    cluster: Cluster
    shards: Sequence[Any]
    reader: ShardReader

    @classmethod
    def of(cls, source: Any, reading: Reading) -> Divided:
        if not isinstance(source, str | os.PathLike | list | tuple):
            if not hasattr(source, "columns"):
                raise EncinaError(_("A table on Dask must be a DataFrame with named columns."))
            empty = table.read(source._meta)
            reader = ShardReader(reading, names=empty.names, aside=empty.aside)
            return cls(Cluster(), source.to_delayed(), reader)
        given = map(str, source if isinstance(source, list | tuple) else [source])
        if any(name == "-" or name.startswith("example:") for name in given):
            raise EncinaError(
                _("{option} needs files that the workers can open. Leave it out."),
                option=Option("scheduler"),
            )
        # Workers have working folders of their own.
        files = [file._replace(path=file.path.absolute()) for file in locate(source)]
        pieces, layouts = _pieces_of(files)
        cluster, layout = Cluster(), layouts.get(files[0].path)
        if layout is None:
            first = [[Shard((pieces[0],))]]
            futures = cluster.start(partial(_layout_in, ShardReader(reading)), first)
            layout = next(cluster.results(futures, _("Reading the table")))
        reader = ShardReader(reading, files[0].path.name, layout.names, aside=layout.aside)
        divided = cls(cluster, _shards_of(pieces), reader)
        settled, sampled = divided._settled(files, len(pieces))
        known: Headers = [(path.name, each.names) for path, each in layouts.items()]
        known = known if len(known) == len(files) else sampled or [("", layout.names)]
        names = tuple(joining.matched(known)[0])
        uneven = any(len(own) < len(names) for _file, own in known)
        return replace(divided, reader=replace(reader, names=names, settled=settled, uneven=uneven))

    def _settled(self, files: Sequence[TableFile], pieces: int) -> tuple[Settled, Headers]:
        """One meaning for each column of text, whichever file a cell is in; and their columns."""
        keys = [key for key, _value in files[0].partition]
        typed = all(named_parquet(file.path) for file in files)
        if len(files) == 1 or (typed and not keys):
            return {}, []
        rows = max(_SAMPLE_ROWS // pieces, _FEWEST_SAMPLED)
        sampling = replace(self, reader=replace(self.reader, columns=keys if typed else None))
        finish = partial(_settle, self.reader.reading)
        found = sampling.fold(partial(_sample, rows), operator.add, _("Reading the table"), finish)
        settled, headers = found.value
        return settled, headers

    def fold[Result](
        self,
        work: Callable[[Part], Result],
        merge: Callable[[Result, Result], Result],
        task: str,
        finish: Callable[[Folded[Result]], Folded[Result]] | None = None,
    ) -> Folded[Result]:
        """Read every part, and merge `work` on each. Even `finish` runs on a worker."""
        cluster, calls = self.cluster, [(shard,) for shard in self.shards]
        parts = cluster.start(partial(_fold_shard, self.reader, work, merge), calls)
        last = cluster.merged(parts, partial(_merge_folded, merge), 1)
        last = cluster.start(finish, [last]) if finish else last
        cluster.wait(parts, task)
        folded: Folded[Result] = next(cluster.results(last, task))
        return folded


def say(notes: Sequence[str]) -> None:
    distinct = list(dict.fromkeys(notes))
    for text in distinct[:_MOST_NOTES]:
        notices.note(text)
    if len(distinct) > _MOST_NOTES + 1:
        message = _("There are {count} more notes like these.")
        notices.note(message.format(count=whole(len(distinct) - _MOST_NOTES)))
    elif distinct[_MOST_NOTES:]:
        notices.note(distinct[-1])


def _sample(rows: int, part: Part) -> Any:
    return [samples.sample(part.table, part.name, rows)]


def _settle(reading: Reading, folded: Folded[Any]) -> Folded[Any]:
    headers = [(member.name, member.grid.data.columns) for member in folded.value]
    return Folded((samples.settle(folded.value, reading), headers))


class _Layout(NamedTuple):
    names: tuple[str, ...]
    aside: Mapping[str, Why]


def _layout_in(reader: ShardReader, shard: Shard) -> _Layout:
    return next(reader.each(shard, lambda part: _Layout(part.table.names, part.table.aside)))


def named_parquet(path: Path) -> bool:
    return path.suffix.lower() in (".parquet", ".pq")


def _pieces_of(files: Sequence[TableFile]) -> tuple[list[Piece], dict[Path, _Layout]]:
    """The pieces, and the columns of each file that need not be read to know them."""
    pieces: list[Piece] = []
    layouts = {}
    for file in files:
        path = file.path
        if not named_parquet(path):
            pieces.append(Piece(len(pieces), file, path.stat().st_size // _BYTES_A_CELL))
            continue
        layouts[path], groups = _layout_of(file)
        names, start = layouts[path].names, 0
        for run in runs([rows * len(names) for rows in groups], PIECE_CELLS):
            rows = sum(groups[run])
            pieces.append(Piece(len(pieces), file, rows * len(names), range(start, start + rows)))
            start += rows
    return pieces, layouts


def _layout_of(source: TableFile) -> tuple[_Layout, list[int]]:
    """A Parquet file's columns, and the rows in each of its row groups."""
    from pyarrow import ArrowException, parquet

    try:
        with parquet.ParquetFile(source.path) as file:
            groups = [file.metadata.row_group(i).num_rows for i in range(file.num_row_groups)]
            schema = file.schema_arrow
    except (OSError, ArrowException) as error:
        raise _unreadable(source.path, error) from error
    names = tuple(dict.fromkeys([*schema.names, *(key for key, _value in source.partition)]))
    index = (schema.pandas_metadata or {}).get("index_columns", ())
    return _Layout(names, {name: Why.COUNTER for name in names if name in index}), groups or [0]


def _shards_of(pieces: Sequence[Piece]) -> list[Shard]:
    sizes = [piece.cells for piece in pieces]
    most = min(sum(sizes) // SHARDS, SHARD_CELLS)
    return [Shard(tuple(pieces[run])) for run in runs(sizes, most)]


def runs(sizes: Sequence[int], most: int) -> Iterator[slice]:
    """Group neighbours while they add up to `most` at most."""
    start = total = 0
    for position, size in enumerate(sizes):
        if position > start and total + size > most:
            yield slice(start, position)
            start, total = position, 0
        total += size
    yield slice(start, len(sizes))


def _unreadable(path: Path, error: Exception) -> EncinaError:
    message = _(
        "Cannot read {path} as Parquet: {cause}\n"
        "It must be whole, and at the same path on every worker."
    )
    return EncinaError(message.format(path=path, cause=str(error).partition("\n")[0][:200]))
