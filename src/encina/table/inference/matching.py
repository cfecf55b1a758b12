"""Bring a typed column into line with the feature that a tree was trained on."""

import re
from dataclasses import replace

import numpy as np

from encina.errors import EncinaError
from encina.model.schema import CLOCKS, DType, Feature
from encina.runtime.language import _
from encina.table import building, spelling
from encina.table.column import Column

_TIMES = (DType.DATE, DType.MOMENT)
_TRUTHS = {**spelling.TRUTH_WORDS, "1": "true", "0": "false"}
_NUMBER = re.compile(r"-?[0-9]+([.,][0-9]+)?")


def conform(column: Column, feature: Feature, *, loose: bool) -> Column:
    if not feature.dtype.numeric:
        return _respelt(building.as_categories(column), feature, loose)
    if column.dtype is feature.dtype:
        return column
    if column.dtype in _TIMES and feature.dtype in _TIMES:
        return building.in_time_unit(column, feature.dtype)
    if column.dtype in CLOCKS and feature.dtype in CLOCKS:
        return replace(column, dtype=feature.dtype)
    if column.dtype is DType.DURATION and feature.dtype is DType.NUMBER:
        return building.in_seconds(column)
    if column.is_blank().all():
        return building.all_blank(feature.name, feature.dtype, len(column.values))
    if feature.dtype is DType.NUMBER and column.dtype in (DType.CODE, DType.BOOLEAN):
        texts = ("0", "1") if column.dtype is DType.BOOLEAN else column.categories
        whole = all(text.lstrip("-").isdigit() for text in texts)
        numbers = np.array([int(text) if whole else float(text) for text in texts])
        return building.spread(building.of_numbers(feature.name, numbers), column.values)
    raise mismatch(feature, building.as_categories(column).categories[0])


def mismatch(feature: Feature, found: str) -> EncinaError:
    if feature.dtype in _TIMES:
        message = _(
            "The tree expects dates in {column}, but it holds {found}. "
            "Write them like 2026-03-01, or leave those cells empty."
        )
    elif feature.dtype in CLOCKS:
        message = _(
            "The tree expects times in {column}, but it holds {found}. "
            "Write them like 8:30 or 1 h 5 min, or leave those cells empty."
        )
    else:
        message = _(
            "The tree expects numbers in {column}, but it holds {found}. "
            "Correct those cells or leave them empty."
        )
    return EncinaError(message.format(column=feature.name, found=spelling.quoted(found)))


def _respelt(column: Column, feature: Feature, loose: bool) -> Column:
    known = set(feature.categories)
    if column.dtype is feature.dtype and known.issuperset(column.categories):
        return column
    if column.dtype is feature.dtype is DType.CODE:
        return column
    labels = trained_spellings(column, feature, loose)
    spellings = {a: b for a, b in zip(column.categories, labels, strict=True) if a != b}
    respelt = building.of_labels(feature.name, column.values, labels, feature.dtype)
    return replace(respelt, spellings=spellings, loose=loose, words=column.words)


def trained_spellings(column: Column, feature: Feature, loose: bool) -> list[str]:
    """Each of the column's categories as training spelt it, or as it is if it is new."""
    known = {**feature.spellings, **{category: category for category in feature.categories}}
    strangers = [text for text in column.categories if text not in known]
    if strangers and (feature.dtype is DType.BOOLEAN or column.dtype is DType.BOOLEAN):
        truths = {_TRUTHS.get(spelling.folded(text)): text for text in feature.categories}
        for text in strangers:
            if (truth := _TRUTHS.get(spelling.folded(text))) and truth in truths:
                known[text] = truths[truth]
    if strangers and (loose or column.dtype is DType.CODE):
        matcher = spelling.Matcher(feature.categories)
        by_number = _by_number(feature.categories)
        for text in strangers:
            neat = spelling.tidy(text)
            found = matcher.category(text)
            # Spreadsheets and frames drop the zeros of 08001, and turn 4 into 4.0.
            if found is None and not re.match("0[0-9]", neat):
                found = by_number.get(_number_key(neat))
            known.setdefault(text, neat if found is None else found)
    return [known.get(text, text) for text in column.categories]


def _number_key(text: str) -> str:
    if not _NUMBER.fullmatch(text):
        return ""
    whole, _point, fraction = text.replace(",", ".").partition(".")
    return f"{whole.lstrip('0')}.{fraction.rstrip('0')}"


def _by_number(categories: tuple[str, ...]) -> dict[str, str | None]:
    """The categories that are numbers, by value. None where two share one."""
    found: dict[str, str | None] = {}
    for category in categories:
        if key := _number_key(category):
            found[key] = None if key in found else category
    return found
