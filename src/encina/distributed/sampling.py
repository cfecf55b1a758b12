"""Judge columns on samples that the workers draw. The samples stay on the workers."""

import operator
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from encina.distributed.outline import Survey
from encina.distributed.pieces import Divided, Folded, Part
from encina.distributed.summaries import Summary
from encina.learn import identifiers
from encina.learn.identifiers import Identifier, Sample
from encina.learn.target import answers_of
from encina.model.arrays import Floats
from encina.model.diagnostics import Why
from encina.model.schema import DType, Target
from encina.runtime.language import _
from encina.table.column import Column

# From one part, for each suspect: its sampled rows' answers, and then their value in each column.
Drawn = dict[str, list[NDArray[Any]]]
# A value with more of a part's rows than this is no identifier, so the rest are not sent.
_MOST_DRAWN = 100_000


def find_identifiers(
    divided: Divided, seen: Survey, target: Target, columns: Sequence[Column]
) -> dict[str, Identifier]:
    """It takes a pass over the table only if some column could be one."""
    found = {column.name: seen.found[column.name] for column in columns}
    suspects = [name for name, summary in found.items() if _suspect(summary)]
    if not suspects:
        return {}
    kinds = {name: (each.dtype, each.filled / each.rows) for name, each in found.items()}
    sampler = _Sampler(target, kinds, suspects, seen.table.rows)
    divided = replace(
        divided, reader=replace(divided.reader, columns=[target.feature.name, *found])
    )
    folded: Any = divided.fold(sampler.draw, operator.add, _("Reading the table"), sampler.finish)
    return dict(folded.value)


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
    rows: int

    def draw(self, part: Part) -> list[Drawn]:
        table, target = part.table, self.target
        answers = answers_of(target, table.column_like(target.feature))
        answers = identifiers.as_numbers(answers, not target.numeric)
        columns = {
            name: table.column(name, not dtype.numeric) for name, (dtype, _f) in self.kinds.items()
        }
        lines: list[Floats] = [answers, *map(identifiers.portable, columns.values())]
        drawn = {name: identifiers.sampled(columns[name], self.rows) for name in self.suspects}
        return [{name: [line[at[:_MOST_DRAWN]] for line in lines] for name, at in drawn.items()}]

    def finish(self, folded: Folded[Any]) -> Folded[Any]:
        found, leading = {}, True
        for name, (dtype, _filled) in self.kinds.items():
            sample = self._sample(name, folded.value, leading) if name in self.suspects else None
            if sample and (identifier := identifiers.identify(sample)):
                found[name] = identifier
            elif dtype is DType.NUMBER:
                leading = False
        return replace(folded, value=found)

    def _sample(self, name: str, parts: Sequence[Drawn], leading: bool) -> Sample:
        answers, *lines = map(np.concatenate, zip(*(part[name] for part in parts), strict=True))
        others = dict(zip(self.kinds, lines, strict=True))
        values, (dtype, filled) = others.pop(name), self.kinds[name]
        share, classes = identifiers.sampled_share(self.rows), not self.target.numeric
        return Sample(dtype, values, answers, classes, others.values, share, filled, leading)
