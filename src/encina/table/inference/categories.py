"""A file's text cells as categories, with the spellings of one value brought together."""

from collections import Counter
from collections.abc import Iterable, Mapping
from dataclasses import replace

import numpy as np
import polars as pl
from numpy.typing import NDArray

from encina.errors import Option
from encina.model.schema import DType, Feature
from encina.options import Reading
from encina.runtime.language import _, ngettext, whole
from encina.table import building, spelling
from encina.table.column import Column
from encina.table.frames import Inferred
from encina.table.inference import matching, values
from encina.table.spelling import quoted

# With this many different texts, it pays to ask Polars whether any need merging at all.
_MANY_TEXTS = 2_000
_EXACT = "exact"  # the notation of text read with `exact_text`


def typed(name: str, codes: NDArray[np.int32], distinct: pl.Series, reading: Reading) -> Inferred:
    loose, notation = (False, _EXACT) if reading.exact_text else (True, "")
    if len(distinct) > _MANY_TEXTS and _nothing_to_merge(distinct):
        column = values.sorted_texts(name, codes, distinct)
        return Inferred(replace(column, loose=loose, notation=notation))
    raw = distinct.to_list()
    blank = _blank_texts(raw, reading)
    tally = np.bincount(codes + 1, minlength=len(raw) + 1)[1:].tolist()
    counts = {text: count for text, count in zip(raw, tally, strict=True) if text not in blank}
    shown = {text: text for text in counts} if reading.exact_text else spelling.merge(counts)
    dtype = DType.TEXT
    truths = {spelling.TRUTH_WORDS.get(spelling.folded(text)) for text in counts}
    if truths and None not in truths:
        dtype = DType.BOOLEAN
        shown = {text: spelling.TRUTH_WORDS[spelling.folded(text)] for text in counts}
    column = replace(
        building.of_labels(name, codes, [shown.get(text) for text in raw], dtype),
        spellings={text: label for text, label in sorted(shown.items()) if text != label},
        loose=loose,
        notation=notation,
        words={t: np.flatnonzero(codes == raw.index(t)) for t in sorted(blank) if t.strip()},
    )
    merged = () if dtype is DType.BOOLEAN or reading.exact_text else _merge_notes(name, shown)
    return Inferred(column, (*merged, *words_note(column)))


def _nothing_to_merge(distinct: pl.Series) -> bool:
    untidy = distinct.str.contains(r"^[ #]|[ .]$|  |[^ -~\p{L}]|[！-～]").any()
    return not untidy and distinct.str.to_lowercase().n_unique() == len(distinct)


def _blank_texts(texts: list[str], reading: Reading) -> set[str]:
    """Among categories, only spaces and spreadsheet errors are blank: `NA` may be a region."""
    errors = spelling.SPREADSHEET_ERROR
    return {
        text
        for text in texts
        if not text.strip() or (not reading.exact_text and errors.fullmatch(text.strip().lower()))
    }


def _merge_notes(name: str, shown: dict[str, str]) -> tuple[str, ...]:
    spellings = Counter(shown.values())
    notes = _merged_note(name, {t: label for t, label in shown.items() if spellings[label] > 1})
    notes += _lookalike_note(name, spellings)
    lowered = Counter(label.lower() for label in spellings)
    if twins := [quoted(label) for label in sorted(spellings) if lowered[label.lower()] > 1]:
        message = _("In {column}, {codes} look like different codes and were kept apart.")
        return (*notes, message.format(column=name, codes=spelling.some(twins)))
    return notes


def _lookalike_note(name: str, labels: Iterable[str]) -> tuple[str, ...]:
    """`si` beside `sí` is probably a slip, but `papa` beside `papá` is not: the user must say."""
    first: dict[str, str] = {}
    for label in sorted(labels):
        other = first.setdefault(spelling.bare(label), label)
        if spelling.folded(other) != spelling.folded(label):
            message = _(
                "In {column}, {one} and {other} count as different values. "
                "If they are the same, write them alike."
            )
            return (message.format(column=name, one=quoted(other), other=quoted(label)),)
    return ()


def _merged_note(name: str, shown: Mapping[str, str]) -> tuple[str, ...]:
    merges = [
        _("{spelling} as {value}").format(spelling=quoted(text), value=quoted(label))
        for text, label in sorted(shown.items())
        if text != label
    ]
    message = _("In {column}, read {merges}. {fix} keeps them apart.")
    fix = Option("exact_text", True)
    return (
        (message.format(column=name, merges=spelling.some(merges, 4), fix=fix),) if merges else ()
    )


def like(texts: pl.Series, feature: Feature, reading: Reading) -> Inferred:
    codes, distinct = values.factorize(texts)
    raw = distinct.to_list()
    blank = _blank_texts(raw, reading).difference(feature.categories)
    column = building.of_labels(feature.name, codes, [None if t in blank else t for t in raw])
    words = {t: np.flatnonzero(codes == raw.index(t)) for t in sorted(blank) if t.strip()}
    loose = not reading.exact_text and feature.notation != _EXACT
    column = matching.conform(replace(column, words=words), feature, loose=loose)
    respelt = {
        text: label
        for text, label in column.spellings.items()
        if label in feature.categories and text not in feature.spellings
    }
    merged = _merged_note(feature.name, respelt) if feature.dtype is DType.TEXT else ()
    new = set(column.categories).difference(feature.categories)
    if loose and 0 < len(new) <= _MANY_TEXTS:
        merged += _lookalike_note(feature.name, new.union(feature.categories))
    return Inferred(column, (*merged, *words_note(column)))


def words_note(column: Column) -> tuple[str, ...]:
    if not column.words:
        return ()
    count = sum(map(len, column.words.values()))
    listed = [f"{quoted(word)} ({whole(len(rows))})" for word, rows in column.words.items()]
    message = ngettext(
        "In {column}, {count} cell counts as blank: {words}.",
        "In {column}, {count} cells count as blank: {words}.",
        count,
    )
    return (message.format(column=column.name, count=whole(count), words=spelling.some(listed)),)
