"""What a worker keeps of its rows, and the sums that it makes from them."""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from encina.distributed.bins import Bins, write_codes
from encina.distributed.pieces import Part, Reader
from encina.errors import EncinaError
from encina.kernels import binned
from encina.kernels.arrays import flatten
from encina.kernels.binned import Positions
from encina.kernels.routing import find_leaves
from encina.learn import metrics
from encina.learn.growth import Grown
from encina.learn.target import answers_of
from encina.learn.weights import Truth
from encina.model.arrays import Floats, Ints
from encina.model.schema import Feature, Target
from encina.runtime.language import _
from encina.table import Table

_BATCH = 16_384
# A numeric target's line holds its `Truth.totals`, then its greatest value and its least, negated.
NUMBER_TOTALS, NUMBER_WIDTH = 4, 6


class Weighing(NamedTuple):
    """Turns the table's weights into working ones, whose mean is one."""

    heaviest: float
    by_class: Floats  # a single factor for a numeric target


@dataclass(frozen=True, eq=False)
class Plan:
    """How every worker encodes its rows."""

    features: Sequence[Feature]
    bins: Sequence[Bins | None]
    target: Target
    truth: Truth  # with no rows: only its units
    weighing: Weighing | None
    hands: int  # rows are dealt into this many hands, to hold some out
    seed: int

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
        classes = self.truth.classes
        return (classes, 2 if self.weighing else 1) if classes else (1, NUMBER_WIDTH)

    @property
    def counted(self) -> bool:
        return bool(self.truth.classes) and not self.weighing


@dataclass(frozen=True, eq=False)
class Block:
    """The rows of one shard that have an answer and some weight."""

    codes: NDArray[Any]  # [column, row]
    values: NDArray[Any]
    weights: Floats  # empty if rows weigh the same
    hands: NDArray[np.uint8]
    blank_targets: int = 0

    def __sizeof__(self) -> int:
        """Dask places work and spills to disk by this."""
        return sum(each.nbytes for each in (self.codes, self.values, self.weights, self.hands))

    @classmethod
    def joining(cls, blocks: Sequence["Block"]) -> "Block":
        arrays = zip(*((b.codes, b.values, b.weights, b.hands) for b in blocks), strict=True)
        codes, values, weights, hands = (np.concatenate(each, axis=-1) for each in arrays)
        return cls(codes, values, weights, hands, sum(block.blank_targets for block in blocks))

    def take(self, rows: NDArray[np.integer]) -> "Block":
        weights = self.weights[rows] if len(self.weights) else self.weights
        codes, hands = self.codes.take(rows, axis=1), self.hands[rows]
        return Block(codes, self.values[rows], weights, hands, self.blank_targets)

    def truth(self, plan: Plan) -> Truth:
        return replace(
            plan.truth, values=self.values, weights=self.weights if plan.weighing else None
        )


def read_answers(table: Table, target: Target) -> tuple[NDArray[Any], NDArray[np.bool_], Floats]:
    """Each row's answer, whether it has one, and its own weight."""
    answers = answers_of(target, table.column_like(target.feature))
    known = ~np.isnan(answers) if target.numeric else answers >= 0
    if target.weight is None:
        return answers, known, np.ones(table.rows)
    return answers, known, table.column(target.weight).values.astype(np.float64)


def load(plan: Plan, reader: Reader, shard: Any, first_row: int, rows: int) -> Block:
    """Read and encode a shard. Which hand a row is in depends on its place in the whole table."""
    done = 0

    def encode(part: Part) -> Block:
        nonlocal done
        done += part.table.rows
        return _encode(plan, part.table, first_row + done - part.table.rows)

    blocks = list(reader.each(shard, encode))
    if done != rows:
        raise _changed()
    return Block.joining(blocks)


def _encode(plan: Plan, table: Table, first_row: int) -> Block:
    code_type = np.uint8 if plan.sizes.max(initial=0) < 256 else np.uint16
    codes = np.empty((len(plan.features), table.rows), code_type)
    for feature, bins, line in zip(plan.features, plan.bins, codes, strict=True):
        if not write_codes(table.column_like(feature), feature, bins, line):
            raise _changed()
    answers, kept, own = read_answers(table, plan.target)
    blank_targets, weights, classes = int((~kept).sum()), np.empty(0), plan.truth.classes
    if plan.weighing:
        factors = plan.weighing.by_class[np.maximum(answers, 0) if classes else 0]
        kept &= (own > 0) & (factors > 0)
        weights = np.maximum(own / plan.weighing.heaviest * factors, 1e-150)
    values = answers.astype(np.min_scalar_type(classes)) if classes else answers / plan.truth.scale
    block = Block(codes, values, weights, _deal(plan, first_row, table.rows), blank_targets)
    return block if kept.all() else block.take(np.flatnonzero(kept))


def _changed() -> EncinaError:
    return EncinaError(_("The table changed while it was being read. Try again once it is still."))


def _deal(plan: Plan, first_row: int, rows: int) -> NDArray[np.uint8]:
    # This generator can jump to any row's draw without making the earlier ones.
    draws = np.random.PCG64(plan.seed).advance(first_row).random_raw(rows)
    return (draws % np.uint64(plan.hands)).astype(np.uint8)


def census(plan: Plan, block: Block) -> Positions:
    """The rows with no answer, then the rows in each hand, then the blanks in each column."""
    blanks = [
        np.count_nonzero(line == size)
        for line, size in zip(block.codes, plan.sizes.tolist(), strict=True)
    ]
    return np.array([block.blank_targets, *np.bincount(block.hands, minlength=plan.hands), *blanks])


def routed(
    plan: Plan, tree: Grown, hands: Collection[int], block: Block
) -> Iterator[tuple[Positions, Ints]]:
    """Batches of the rows in these hands, each with the leaves that they reach."""
    nodes, sizes, playing = tree.nodes, plan.sizes, np.isin(np.arange(plan.hands), list(hands))
    used = np.unique(nodes["column"][nodes["branches"] > 0]).astype(np.int64)
    places = np.zeros(len(sizes), np.int64)
    places[used] = np.arange(len(used))
    for start in range(0, len(block.hands), _BATCH):
        own = block.hands[start : start + _BATCH]
        rows = np.arange(len(own)) if playing.all() else np.flatnonzero(playing[own])
        leaves = np.zeros(len(rows), np.int32)
        if len(used):
            numbers = np.empty((len(used), len(own)))
            binned.decode(block.codes, start, used, sizes, numbers)
            find_leaves(nodes, tree.members, flatten(numbers)[0], places * len(own), rows, leaves)
        yield rows + start, leaves


def sums_by_code(
    plan: Plan, tree: Grown, wanted: Sequence[int], hands: Collection[int], block: Block
) -> NDArray[Any]:
    """[node, line, class, amount] for the `wanted` leaves, about their own means if numeric."""
    first_lines, (classes, amounts) = plan.first_lines, plan.line_shape
    shape = (len(wanted), first_lines[-1], classes, amounts)
    sums: NDArray[Any] = np.zeros(shape, np.uint32 if plan.counted else np.float64)
    if plan.target.numeric:
        sums[..., NUMBER_TOTALS:] = -np.inf
    node_places = np.full(len(tree.nodes), -1)
    node_places[list(wanted)] = np.arange(len(wanted)) * sums[0].size
    for rows, leaves in routed(plan, tree, hands, block):
        places = node_places[leaves]
        if not (inside := places >= 0).all():
            rows, leaves, places = rows[inside], leaves[inside], places[inside]
        if plan.truth.classes:
            places += block.values[rows] * np.int64(amounts)
        where = (block.codes, rows, places, first_lines, classes * amounts, sums.ravel())
        if plan.counted:
            binned.count_rows(*where)
        else:
            added = _amounts(plan, block, rows, tree.nodes["mean"][leaves])
            binned.add_amounts(*where, added, min(amounts, NUMBER_TOTALS))
    return sums


def _amounts(plan: Plan, block: Block, rows: Positions, centres: Floats) -> Floats:
    ones = np.ones(len(rows))
    weights = block.weights[rows] if plan.weighing else ones
    if plan.truth.classes:
        return np.column_stack([ones, weights])
    values = block.values[rows]
    weighted = weights * (values - centres)
    return np.column_stack(
        [ones, weights, weighted, weighted * (values - centres), values, -values]
    )


def merge_sums(one: NDArray[Any], other: NDArray[Any]) -> Floats:
    merged: Floats = np.add(one, other, dtype=np.float64)
    merged[..., NUMBER_TOTALS:] = np.maximum(one[..., NUMBER_TOTALS:], other[..., NUMBER_TOTALS:])
    return merged


def all_routed(
    plan: Plan, tree: Grown, hands: Collection[int], block: Block
) -> tuple[Positions, Ints]:
    nothing = (np.empty(0, np.int64), np.empty(0, np.int32))
    rows, leaves = zip(nothing, *routed(plan, tree, hands, block), strict=True)
    return np.concatenate(rows), np.concatenate(leaves)


def leaf_totals(plan: Plan, tree: Grown, hands: Collection[int], block: Block) -> Floats:
    return block.truth(plan).totals(*all_routed(plan, tree, hands, block), len(tree.nodes))


def score_tally(
    plan: Plan, tree: Grown, answers: Floats, hands: Collection[int], block: Block
) -> Floats:
    """The `judging.tally` of these hands, by each row's own weight and not its class's."""
    rows, leaves = all_routed(plan, tree, hands, block)
    actual, weights = block.values[rows].astype(np.float64), None
    if plan.weighing and plan.target.weight is not None:
        factors = plan.weighing.by_class[block.values[rows] if plan.truth.classes else 0]
        weights = block.weights[rows] / factors
    return metrics.tally(plan.target, actual, answers[leaves], weights, plan.truth.centre)
