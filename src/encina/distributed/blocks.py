"""What a worker keeps of its rows, and the sums that it makes from them."""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from encina.distributed.bin_edges import BinEdges, write_codes
from encina.distributed.cluster import Cluster, Future
from encina.distributed.pieces import Part, ShardReader
from encina.errors import EncinaError
from encina.kernels.arrays import flatten
from encina.kernels.layout import binned
from encina.kernels.layout.binned import Positions
from encina.kernels.routing import find_leaves
from encina.learn import intervals, stops
from encina.learn.criteria import Criterion, Targets
from encina.learn.criteria.classification import class_sums
from encina.learn.cross_validation import CrossValidator
from encina.learn.row_sample import RowSample, picked
from encina.learn.target import answers_of
from encina.model.arrays import Floats, Ints, TreeArrays
from encina.model.schema import Feature
from encina.runtime.language import _
from encina.table import Table

_BATCH = 16_384
# A numeric target's line holds its sums, then its greatest value and its least, negated.
NUMBER_SUMS, NUMBER_WIDTH = 4, 6


class Weighing(NamedTuple):
    """Turns the table's weights into working ones, whose mean is one."""

    heaviest: float
    by_class: Floats  # a single factor for a numeric target


@dataclass(frozen=True, eq=False)
class Recoding:
    """How every worker encodes its rows."""

    features: Sequence[Feature]
    bins: Sequence[BinEdges | None]
    criterion: Criterion
    weighing: Weighing | None
    validator: CrossValidator
    parts: int  # rows are dealt into this many, to hold some out

    @property
    def sizes(self) -> Positions:
        """How many codes each column has for its values, which is also the code of a blank."""
        pairs = zip(self.features, self.bins, strict=True)
        return np.array([len(b.starts if b else f.categories) for f, b in pairs], np.int64)

    @property
    def first_lines(self) -> Positions:
        """Where each column starts in a table of sums; and last, the table's length."""
        return np.append(0, (self.sizes + 1).cumsum())

    @property
    def line_shape(self) -> tuple[int, int]:
        """A line has, for each class, its rows and perhaps their weight."""
        classes = self.criterion.classes
        return (classes, 2 if self.weighing else 1) if classes else (1, NUMBER_WIDTH)

    @property
    def counted(self) -> bool:
        return bool(self.criterion.classes) and not self.weighing


class Spread(NamedTuple):
    """A table's rows, as blocks on the workers."""

    recoding: Recoding
    cluster: Cluster
    blocks: Sequence[Future]


@dataclass(frozen=True, eq=False)
class Block:
    """The rows of one shard that have an answer and some weight."""

    codes: NDArray[Any]  # [column, row]
    values: NDArray[Any]
    weights: Floats  # empty if rows weigh the same
    parts: NDArray[np.uint8]
    blank_targets: int = 0

    def __sizeof__(self) -> int:
        """Dask places work and spills to disk by this."""
        return sum(each.nbytes for each in (self.codes, self.values, self.weights, self.parts))

    @classmethod
    def joining(cls, blocks: Sequence[Block]) -> Block:
        arrays = zip(*((b.codes, b.values, b.weights, b.parts) for b in blocks), strict=True)
        codes, values, weights, parts = (np.concatenate(each, axis=-1) for each in arrays)
        return cls(codes, values, weights, parts, sum(block.blank_targets for block in blocks))

    def take(self, rows: NDArray[np.integer]) -> Block:
        weights = self.weights[rows] if len(self.weights) else self.weights
        codes, parts = self.codes.take(rows, axis=1), self.parts[rows]
        return Block(codes, self.values[rows], weights, parts, self.blank_targets)

    @property
    def targets(self) -> Targets:
        return Targets(self.values, self.weights if len(self.weights) else None)


def read_answers(
    table: Table, criterion: Criterion
) -> tuple[NDArray[Any], NDArray[np.bool_], Floats]:
    """Each row's answer, whether it has one, and its own weight."""
    target = criterion.target
    answers = answers_of(target, table.column_like(target.feature))
    known = criterion.known(answers)
    if target.weight is None:
        return answers, known, np.ones(table.rows)
    return answers, known, table.column(target.weight).values.astype(np.float64)


def load(recoding: Recoding, reader: ShardReader, shard: Any, first_row: int, rows: int) -> Block:
    """Read and encode a shard. Which part a row is in depends on its place in the whole table."""
    done = 0

    def encode(part: Part) -> Block:
        nonlocal done
        done += part.table.rows
        return _encode(recoding, part.table, first_row + done - part.table.rows)

    blocks = list(reader.each(shard, encode))
    if done != rows:
        raise _changed()
    return Block.joining(blocks)


def _encode(recoding: Recoding, table: Table, first_row: int) -> Block:
    code_type = np.uint8 if recoding.sizes.max(initial=0) < 256 else np.uint16
    codes = np.empty((len(recoding.features), table.rows), code_type)
    for feature, bins, line in zip(recoding.features, recoding.bins, codes, strict=True):
        if not write_codes(table.column_like(feature), feature, bins, line):
            raise _changed()
    answers, kept, own = read_answers(table, recoding.criterion)
    blank_targets, weights, classes = int((~kept).sum()), np.empty(0), recoding.criterion.classes
    if recoding.weighing:
        factors = recoding.weighing.by_class[np.maximum(answers, 0) if classes else 0]
        kept &= (own > 0) & (factors > 0)
        weights = np.maximum(own / recoding.weighing.heaviest * factors, 1e-150)
    values = (
        answers.astype(np.min_scalar_type(classes))
        if classes
        else answers / recoding.criterion.scale
    )
    block = Block(
        codes,
        values,
        weights,
        recoding.validator.deal_stream(recoding.parts, first_row, table),
        blank_targets,
    )
    return block if kept.all() else block.take(np.flatnonzero(kept))


def _changed() -> EncinaError:
    return EncinaError(_("The table changed while it was being read. Try again once it is still."))


def census(recoding: Recoding, block: Block) -> Positions:
    """The rows with no answer, then the rows in each part, then the blanks in each column."""
    blanks = [
        np.count_nonzero(line == size)
        for line, size in zip(block.codes, recoding.sizes.tolist(), strict=True)
    ]
    return np.array(
        [block.blank_targets, *np.bincount(block.parts, minlength=recoding.parts), *blanks]
    )


def routed(
    recoding: Recoding, tree: TreeArrays, parts: Collection[int], block: Block
) -> Iterator[tuple[Positions, Ints]]:
    """Batches of the rows in these parts, each with the leaves that they reach."""
    sizes, playing = recoding.sizes, np.isin(np.arange(recoding.parts), list(parts))
    used = np.unique(tree.splits["column"][~tree.is_leaf]).astype(np.int64)
    places = np.zeros(len(sizes), np.int64)
    places[used] = np.arange(len(used))
    for start in range(0, len(block.parts), _BATCH):
        own = block.parts[start : start + _BATCH]
        rows = np.arange(len(own)) if playing.all() else np.flatnonzero(playing[own])
        leaves = np.zeros(len(rows), np.int32)
        if len(used):
            numbers = np.empty((len(used), len(own)))
            binned.decode(block.codes, start, used, sizes, numbers)
            find_leaves(tree, flatten(numbers)[0], places * len(own), rows, leaves)
        yield rows + start, leaves


def histograms(
    recoding: Recoding,
    tree: TreeArrays,
    wanted: Sequence[int],
    parts: Collection[int],
    block: Block,
) -> NDArray[Any]:
    """[node, line, class, amount] for the `wanted` leaves, about their own means if numeric."""
    first_lines, (classes, amounts) = recoding.first_lines, recoding.line_shape
    shape = (len(wanted), first_lines[-1], classes, amounts)
    sums: NDArray[Any] = np.zeros(shape, np.uint32 if recoding.counted else np.float64)
    if recoding.criterion.target.numeric:
        sums[..., NUMBER_SUMS:] = -np.inf
    node_places = np.full(len(tree.nodes), -1)
    node_places[list(wanted)] = np.arange(len(wanted)) * sums[0].size
    for rows, leaves in routed(recoding, tree, parts, block):
        places = node_places[leaves]
        if not (inside := places >= 0).all():
            rows, leaves, places = rows[inside], leaves[inside], places[inside]
        if recoding.criterion.classes:
            places += block.values[rows] * np.int64(amounts)
        where = (block.codes, rows, places, first_lines, classes * amounts, sums.ravel())
        if recoding.counted:
            binned.count_rows(*where)
        else:
            added = _amounts(recoding, block, rows, tree.nodes["mean"][leaves])
            binned.add_amounts(*where, added, min(amounts, NUMBER_SUMS))
    return sums


def _amounts(recoding: Recoding, block: Block, rows: Positions, centres: Floats) -> Floats:
    ones = np.ones(len(rows))
    weights = block.weights[rows] if recoding.weighing else ones
    if recoding.criterion.classes:
        return np.column_stack([ones, weights])
    values = recoding.criterion.capped(block.values[rows])
    weighted = weights * (values - centres)
    return np.column_stack(
        [ones, weights, weighted, weighted * (values - centres), values, -values]
    )


def merge_sums(one: NDArray[Any], other: NDArray[Any]) -> Floats:
    merged: Floats = np.add(one, other, dtype=np.float64)
    merged[..., NUMBER_SUMS:] = np.maximum(one[..., NUMBER_SUMS:], other[..., NUMBER_SUMS:])
    return merged


def as_sums(histograms: Floats) -> Floats:
    """One node's histograms as `SummedNode` takes them."""
    if histograms.shape[-1] == NUMBER_WIDTH:
        return histograms[:, 0].copy()
    return class_sums(histograms[..., 0], histograms[..., -1])


def all_routed(
    recoding: Recoding, tree: TreeArrays, parts: Collection[int], block: Block
) -> tuple[Positions, Ints]:
    nothing = (np.empty(0, np.int64), np.empty(0, np.int32))
    rows, leaves = zip(nothing, *routed(recoding, tree, parts, block), strict=True)
    return np.concatenate(rows), np.concatenate(leaves)


def leaf_sums(recoding: Recoding, tree: TreeArrays, parts: Collection[int], block: Block) -> Floats:
    rows, leaves = all_routed(recoding, tree, parts, block)
    return recoding.criterion.sums(block.targets.take(rows), leaves, len(tree.nodes))


def sightings(
    recoding: Recoding,
    tree: TreeArrays,
    columns: Sequence[int],
    parts: Collection[int],
    block: Block,
) -> stops.Sightings:
    rows, leaves = all_routed(recoding, tree, parts, block)
    sizes, found = recoding.sizes, []
    for at in columns:
        codes = block.codes[at][rows]
        found.append(stops.sightings(tree, at, leaves, np.where(codes < sizes[at], codes, np.nan)))
    return np.concatenate(found)


def tally(
    recoding: Recoding,
    tree: TreeArrays,
    answers: NDArray[Any],
    parts: Collection[int],
    block: Block,
) -> Floats:
    rows, leaves = all_routed(recoding, tree, parts, block)
    return recoding.criterion.tally(_scored(recoding, block, rows), answers[leaves])


def cluster_sums(
    recoding: Recoding,
    tree: TreeArrays,
    answers: NDArray[Any],
    parts: Collection[int],
    block: Block,
) -> Floats:
    rows, leaves = all_routed(recoding, tree, parts, block)
    actual = _scored(recoding, block, rows)
    return intervals.cluster_sums(actual, answers[leaves], block.parts[rows], recoding.parts)


def sample(recoding: Recoding, rates: Floats, parts: Collection[int], block: Block) -> RowSample:
    rows = np.flatnonzero(np.isin(block.parts, list(parts)))
    rows = rows[picked(block.values[rows], rates)]
    codes, (answers, weights) = block.codes[:, rows], _scored(recoding, block, rows)
    cells = np.where(codes < recoding.sizes[:, None], codes, np.nan)
    return RowSample(cells, answers, np.ones(len(rows)) if weights is None else weights)


def _scored(recoding: Recoding, block: Block, rows: Positions) -> Targets:
    """A score goes by each row's own weight, and not its class's."""
    criterion, actual = recoding.criterion, block.values[rows]
    if not recoding.weighing or criterion.target.weight is None:
        return Targets(actual)
    by_class = recoding.weighing.by_class[actual if criterion.classes else 0]
    return Targets(actual, block.weights[rows] / by_class)
