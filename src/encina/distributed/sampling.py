"""Look for identifiers, formulas, copies and date order. The rows stay on the workers."""

import operator
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial, reduce
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from encina.distributed.blocks import Block, Spread
from encina.distributed.outline import Survey
from encina.distributed.pieces import Divided, Folded, Part
from encina.distributed.summaries import Summary
from encina.learn import copies, identifiers
from encina.learn.cross_validation import CrossValidator
from encina.learn.derived import Derived, derived_among
from encina.learn.identifiers import ColumnSample, Identifier
from encina.learn.target import answers_of
from encina.learn.ties import Steps, tells_time
from encina.model.arrays import Floats
from encina.model.diagnostics import Why
from encina.model.schema import DType, Target
from encina.runtime.language import _
from encina.table.column import Column

# A value with more of a part's rows than this is no identifier, so the rest are not sent.
_MOST_DRAWN = 100_000


class _Drawn(NamedTuple):
    """From one part."""

    # For each suspect: its sampled rows' answers, and then their value in each column.
    samples: dict[str, list[NDArray[Any]]]
    steps: dict[str, Steps]


class Findings(NamedTuple):
    identifiers: dict[str, Identifier]
    in_order: list[str]  # the columns of dates that the rows follow


def examine(divided: Divided, seen: Survey, target: Target, columns: Sequence[Column]) -> Findings:
    """It takes a pass over the table only if some column could be an identifier or a date."""
    found = {column.name: seen.found[column.name] for column in columns}
    suspects = [name for name, summary in found.items() if _suspect(summary)]
    dated = [name for name, summary in found.items() if tells_time(summary.dtype, summary.points)]
    if not (suspects or dated):
        return Findings({}, [])
    kinds = {name: (each.dtype, each.filled / each.rows) for name, each in found.items()}
    sampler = _Sampler(target, kinds, suspects, dated, seen.table.rows)
    needed = [target.feature.name, *(found if suspects else dated)]
    divided = replace(divided, reader=replace(divided.reader, columns=needed))
    folded: Any = divided.fold(sampler.draw, operator.add, _("Reading the table"), sampler.finish)
    return Findings(*folded.value)


def _suspect(summary: Summary) -> bool:
    if summary.why_useless() not in (None, Why.CROWDED, Why.IDENTIFIER):
        return False
    most = float(summary.distinct)
    if summary.dtype.numeric:
        low, high = float(summary.points[0]), float(summary.points[-1])
        most = high - low + 1 if summary.whole and 0 <= low <= high < 2.0**63 else 0
    return identifiers.may_identify(summary.dtype, most, summary.rows)


@dataclass(frozen=True)
class _Sampler:
    target: Target
    kinds: Mapping[str, tuple[DType, float]]  # each column's type, and its share of filled rows
    suspects: Sequence[str]
    dated: Sequence[str]
    rows: int

    def draw(self, part: Part) -> list[_Drawn]:
        table, target = part.table, self.target
        steps = {name: Steps.of(table.column(name)) for name in self.dated}
        if not self.suspects:
            return [_Drawn({}, steps)]
        answers = answers_of(target, table.column_like(target.feature))
        answers = identifiers.as_numbers(answers, not target.numeric)
        columns = {
            name: table.column(name, not dtype.numeric) for name, (dtype, _f) in self.kinds.items()
        }
        lines: list[Floats] = [answers, *map(identifiers.portable, columns.values())]
        drawn = {name: identifiers.sampled(columns[name], self.rows) for name in self.suspects}
        samples = {name: [line[at[:_MOST_DRAWN]] for line in lines] for name, at in drawn.items()}
        return [_Drawn(samples, steps)]

    def finish(self, folded: Folded[Any]) -> Folded[Any]:
        found, leading, parts = {}, True, folded.value
        for name, (dtype, _filled) in self.kinds.items():
            sample = self._sample(name, parts, leading) if name in self.suspects else None
            if sample and (identifier := identifiers.identify(sample)):
                found[name] = identifier
            elif dtype is DType.NUMBER:
                leading = False
        steps = {
            name: reduce(Steps.then, (one.steps[name] for one in parts)) for name in self.dated
        }
        in_order = [name for name in steps if steps[name].in_order(self.kinds[name][0], self.rows)]
        return replace(folded, value=Findings(found, in_order))

    def _sample(self, name: str, parts: Sequence[_Drawn], leading: bool) -> ColumnSample:
        drawn = zip(*(part.samples[name] for part in parts), strict=True)
        answers, *lines = map(np.concatenate, drawn)
        others = dict(zip(self.kinds, lines, strict=True))
        values, (dtype, filled) = others.pop(name), self.kinds[name]
        share, classes = identifiers.sampled_share(self.rows), not self.target.numeric
        return ColumnSample(dtype, values, answers, classes, others.values, share, filled, leading)


def find_derived(divided: Divided, seen: Survey, target: Target, names: Sequence[str]) -> Derived:
    """A formula holds on every row, so one part of the largest shard is enough to find it."""
    if seen.found[target.feature.name].dtype is not DType.NUMBER:
        return Derived()
    needed = {target.feature.name, *names}
    reader = replace(divided.reader, columns=[name for name in seen.table.names if name in needed])

    def work(shard: Any) -> Derived:
        def among(part: Part) -> Derived:
            return derived_among(part.table, target, part.table.columns(names))

        return next(reader.each(shard, among))

    futures = divided.cluster.start(work, [(divided.shards[int(np.argmax(seen.shard_rows))],)])
    derived: Derived = next(divided.cluster.results(futures, _("Reading the table")))
    return derived


def has_copies(spread: Spread, rows: int) -> bool:
    """Judged on the binned rows."""
    cluster, classes = spread.cluster, bool(spread.recoding.criterion.classes)
    samples = cluster.start(partial(_sampled_rows, rows), [(block,) for block in spread.blocks])
    verdict = cluster.start(partial(_has_copies, classes, rows), [samples])
    return bool(next(cluster.results(verdict, _("Counting the rows"))))


def _sampled_rows(rows: int, block: Block) -> Block:
    # Far cheaper than `row_keys`, and enough to draw a row together with its copies.
    keys = np.zeros(len(block.parts), np.uint32)
    for codes in block.codes:
        keys *= np.uint32(0x9E3779B1)
        keys += codes
    drawn = copies.sampled_rows(identifiers.mixed(keys.astype(np.uint64)), rows)
    return block.take(drawn[:_MOST_DRAWN])


def _has_copies(classes: bool, rows: int, *samples: Block) -> bool:
    block = Block.joining(samples)
    return copies.find_copies([*block.codes, block.values], classes, rows) is not None


def dealt_by_content(validator: CrossValidator, block: Block) -> Block:
    return replace(block, parts=validator.deal_keys(copies.row_keys([*block.codes, block.values])))
