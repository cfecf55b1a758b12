"""Divide a table into pieces that a worker can read at once, and read them there.

The division depends on the files alone, and never on the cluster.
"""

import os
from collections.abc import Callable, Collection, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import Any, Generic, NamedTuple, TypeVar

from encina import table
from encina.distributed.cluster import Cluster, Notebook
from encina.errors import EncinaError, Option
from encina.options import Reading
from encina.runtime import notices
from encina.runtime.language import _, whole
from encina.table import Table, spelling

Result = TypeVar("Result")

# Row groups are read together up to this many cells.
PIECE_CELLS = 5_000_000
# One task works through a shard of pieces. Each shard sends its own sums, so there are few.
SHARDS, SHARD_CELLS = 8, 70_000_000
_BYTES_A_CELL = 8
_MOST_NOTES = 12


@dataclass(frozen=True)
class Piece:
    """A file, or some rows of a Parquet file."""

    number: int
    path: Path
    cells: int
    rows: range | None = None

    def read(self, reading: Reading, columns: Collection[str] | None) -> Table:
        if self.rows is None:
            return table.read(self.path, reading, echo=columns is None)
        import polars as pl

        try:
            scan = pl.scan_parquet(self.path, glob=False).slice(self.rows.start, len(self.rows))
            if columns:
                wanted = set(map(spelling.folded, columns))
                names = map(spelling.folded, scan.collect_schema())
                scan = scan.select(pl.nth([i for i, n in enumerate(names) if n in wanted] or 0))
            return table.read(scan.collect())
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
class Reader:
    """How a worker reads its share of the table."""

    reading: Reading
    # The first file and its columns, which every other file must have.
    first: str = ""
    names: tuple[str, ...] = ()
    columns: Collection[str] | None = None  # those that are needed, if not all

    def each(
        self, shard: Any, work: Callable[[Part], Result], notes: list[str] | None = None
    ) -> Iterator[Result]:
        """`work` on each part. Notes and errors say which file they are about."""
        if not isinstance(shard, Shard):
            with _about("", notes):
                yield work(Part(table.read(shard), _("one partition"), 0))
            return
        for piece in shard.pieces:
            with _about(piece.path.name, notes):
                rows = piece.read(self.reading, self.columns)
                if piece.rows is None and self.names:
                    _check_names(rows.names, piece.path.name, self.names, self.first)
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
        raise EncinaError(f"{name}: {error}") from None


@dataclass
class Folded(Generic[Result]):
    """What a pass found, the notes that it made, and how many rows each shard had."""

    value: Result
    notes: list[str] = field(default_factory=list)
    rows: list[int] = field(default_factory=list)


def _fold_shard(
    reader: Reader,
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


def _merge_folded(
    merge: Callable[[Result, Result], Result], one: Folded[Result], other: Folded[Result]
) -> Folded[Result]:
    return Folded(merge(one.value, other.value), one.notes + other.notes, one.rows + other.rows)


@dataclass(frozen=True)
class Divided:
    """A table that stays where it is: shards of files, or a Dask DataFrame's partitions."""

    cluster: Cluster
    shards: Sequence[Any]
    reader: Reader

    @classmethod
    def of(cls, source: Any, reading: Reading) -> "Divided":
        if not isinstance(source, str | os.PathLike):
            if not hasattr(source, "columns"):
                raise EncinaError(_("A table on Dask must be a DataFrame with named columns."))
            reader = Reader(reading, names=table.read(source._meta).names)
            return cls(Cluster(), source.to_delayed(), reader)
        if str(source) == "-" or str(source).startswith("example:"):
            raise EncinaError(
                _("{option} needs files that the workers can open. Leave it out."),
                option=Option("scheduler"),
            )
        # Workers have working folders of their own.
        paths = [path.absolute() for path in table.parts(source)]
        pieces, names = _pieces_of(paths)
        cluster = Cluster()
        if names is None:
            futures = cluster.start(partial(_names_in, Reader(reading)), [[Shard((pieces[0],))]])
            names = next(cluster.results(futures, _("Reading the table")))
        return cls(cluster, _shards_of(pieces), Reader(reading, paths[0].name, names))

    def fold(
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


def _names_in(reader: Reader, shard: Shard) -> tuple[str, ...]:
    return next(reader.each(shard, lambda part: part.table.names))


def is_parquet(path: Path) -> bool:
    return path.suffix.lower() in (".parquet", ".pq")


def _pieces_of(paths: Sequence[Path]) -> tuple[list[Piece], tuple[str, ...] | None]:
    """The pieces, and the first file's columns if they can be known without reading it."""
    pieces: list[Piece] = []
    first = None
    for path in paths:
        if not is_parquet(path):
            pieces.append(Piece(len(pieces), path, path.stat().st_size // _BYTES_A_CELL))
            continue
        names, groups = _layout_of(path)
        if path == paths[0]:
            first = names
        elif first is not None:
            _check_names(names, path.name, first, paths[0].name)
        start = 0
        for run in runs([rows * len(names) for rows in groups], PIECE_CELLS):
            rows = sum(groups[run])
            pieces.append(Piece(len(pieces), path, rows * len(names), range(start, start + rows)))
            start += rows
    return pieces, first


def _layout_of(path: Path) -> tuple[tuple[str, ...], list[int]]:
    """A Parquet file's columns, and the rows in each of its row groups."""
    from pyarrow import ArrowException, parquet

    try:
        with parquet.ParquetFile(path) as file:
            groups = [file.metadata.row_group(i).num_rows for i in range(file.num_row_groups)]
            return tuple(file.schema_arrow.names), groups or [0]
    except (OSError, ArrowException) as error:
        raise _unreadable(path, error) from error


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


def _check_names(names: Sequence[str], file: str, expected: Sequence[str], first: str) -> None:
    own, others = ({spelling.folded(name): name for name in each} for each in (names, expected))
    if odd := sorted(own.keys() ^ others.keys()):
        has, lacks = (file, first) if odd[0] in own else (first, file)
        message = _("{has} has a column {column} that {lacks} lacks. Every file needs the same.")
        column = spelling.quoted((own | others)[odd[0]])
        raise EncinaError(message.format(has=has, column=column, lacks=lacks))


def _unreadable(path: Path, error: Exception) -> EncinaError:
    message = _(
        "Cannot read {path} as Parquet: {cause}\n"
        "It must be whole, and at the same path on every worker."
    )
    return EncinaError(message.format(path=path, cause=str(error).partition("\n")[0][:200]))
