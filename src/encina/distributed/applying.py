"""Use a model on a table that stays on the cluster: score it, or write its answers part by part."""

import os
import shutil
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from encina import table
from encina.distributed.outline import divide
from encina.distributed.pieces import Part, named_parquet, say
from encina.errors import EncinaError, Option
from encina.learn.evaluation import HeldOut
from encina.model.model import Model
from encina.model.schema import Feature
from encina.model.statistics import Metrics
from encina.options import Reading
from encina.predict import scoring
from encina.predict.drift import Seen, doubt_about, seen_in, warn
from encina.runtime import files, language, notices
from encina.runtime.language import _
from encina.table import Table


class _Outcome(NamedTuple):
    """What one part gave, in a form that adds up, and what it held in the tree's columns."""

    scored: HeldOut
    seen: list[Seen]


def _used(model: Model) -> list[Feature]:
    return [model.features[position] for position in model.used]


def _seen_in(model: Model, rows: Table) -> list[Seen]:
    return [seen_in(feature, rows.column_like(feature)) for feature in _used(model)]


def _merge(one: _Outcome, other: _Outcome) -> _Outcome:
    seen = [
        Seen(
            a.rows + b.rows,
            a.filled + b.filled,
            min(a.low, b.low),
            max(a.high, b.high),
            a.familiar + b.familiar,
        )
        for a, b in zip(one.seen, other.seen, strict=True)
    ]
    return _Outcome(one.scored.joined(other.scored), seen)


def _heed_doubts(model: Model, seen: list[Seen], source: Any) -> None:
    """As in memory, Python warns and the commands stop. Only Python has Dask DataFrames."""
    for doubt in filter(None, map(partial(doubt_about, model), _used(model), seen, strict=True)):
        if not isinstance(source, str | os.PathLike | list | tuple):
            warn([doubt], stacklevel=5)
        elif doubt.fatal:
            raise EncinaError(doubt.message)
        else:
            notices.note(doubt.message)


def evaluate(model: Model, source: Any, reading: Reading) -> Metrics:
    divided, target = divide(source, reading), model.target
    needed = [feature.name for feature in (target.feature, *_used(model))]
    needed += [term.column for term in model.terms if term.column not in needed]
    needed += filter(None, [target.weight])
    divided = replace(divided, reader=replace(divided.reader, columns=needed))
    folded = divided.fold(partial(_tally, model), _merge, _("Scoring the tree"))
    say(folded.notes)
    _heed_doubts(model, folded.value.seen, source)
    return scoring.metrics_of(model, folded.value.scored)


def _tally(model: Model, part: Part) -> _Outcome:
    return _Outcome(scoring.score_table(model, part.table), _seen_in(model, part.table))


def predict_parts(
    model: Model,
    source: Any,
    reading: Reading,
    destination: Path,
    answer: Callable[[Table], Mapping[str, Any]],
) -> int:
    """Write a folder with one file for each piece of `source`. Returns the rows written."""
    if destination.suffix.lower() in (".xlsx", ".xls", ".ods"):
        raise EncinaError(_("A cluster writes a folder of CSV or Parquet files, not a workbook."))
    divided = divide(source, reading)
    named = named_parquet(destination) or destination.suffix.lower() == ".csv"
    parquet = named_parquet(destination if named else Path(divided.reader.first))
    suffix = ".parquet" if parquet else ".csv"
    with files.unwinding_on_termination(), _whole_folder(destination) as folder:
        work = partial(_write_part, model, answer, folder, suffix)
        folded = divided.fold(work, _merge, _("Writing the answers"))
        say(folded.notes)
        _heed_doubts(model, folded.value.seen, source)
    return sum(folded.rows)


def _write_part(
    model: Model,
    answer: Callable[[Table], Mapping[str, Any]],
    folder: Path,
    suffix: str,
    part: Part,
) -> _Outcome:
    table.write(part.table, answer(part.table), folder / f"part-{part.number:06}{suffix}")
    return _Outcome(HeldOut(np.empty(0)), _seen_in(model, part.table))


@contextmanager
def _whole_folder(path: Path) -> Iterator[Path]:
    """A hidden folder that becomes `path` only if the block finishes."""
    path = Path(os.path.realpath(path))
    if not path.exists():
        files.check_destination(path)
    elif not path.is_dir() or any(path.iterdir()):
        message = _("{path} already exists. A cluster writes a new folder: use another name.")
        raise EncinaError(message.format(path=path))
    draft = path.with_name(f".encina-{os.urandom(6).hex()}")
    try:
        draft.mkdir()
        if path.exists():
            shutil.copymode(path, draft)  # A private folder stays private.
        yield draft
        draft.replace(path)
    finally:
        shutil.rmtree(draft, ignore_errors=True)


def map_rows(source: Any, reading: Reading, function: Callable[[Table], NDArray[Any]]) -> Any:
    """A lazy Series of `function` on each partition, or a DataFrame if it gives rows of numbers."""
    if reading.where:
        message = _("{option} does not work on a Dask cluster. Pick the rows beforehand.")
        raise EncinaError(message, option=Option("where"))
    work = _RowFunction(function, reading, language.current())
    return source.map_partitions(work, meta=work(source._meta))


@dataclass(frozen=True)
class _RowFunction:
    function: Callable[[Table], NDArray[Any]]
    reading: Reading
    language: str

    def __call__(self, partition: Any) -> Any:
        import pandas as pd

        with language.speaking(self.language):
            values = self.function(table.read(partition, self.reading))
        holder = pd.Series if values.ndim == 1 else pd.DataFrame
        return holder(values, index=partition.index, dtype=values.dtype)
